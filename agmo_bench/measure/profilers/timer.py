"""A script that stands between a profiler and the command, and times the command alone.

It writes the command's exit code, wall time and CPU time, and its own process id, to a file. Being
a Python that lasts as long as the command, it also keeps py-spy from giving up while no other
Python runs. It runs under `python -I -S`.
"""

import posix
import sys
import time

# Python ignores these signals, and the command must not.
_SIGPIPE = 13
_SIGXFSZ = 25


def run(usage_file: str, arguments: list[str]) -> None:
    """Run a program, and write its usage to a file."""
    # stdout and stderr lead to the profiler's log. The real ones were saved as 3 and 4.
    for saved, stream in ((3, 1), (4, 2)):
        posix.dup2(saved, stream)
        posix.close(saved)
    environment = dict(posix.environ)
    if sudo_uid := environment.pop(b"AGMO_SUDO_UID", None):  # hidden from the profiler only
        environment[b"SUDO_UID"] = sudo_uid
    started = time.perf_counter()
    child = posix.posix_spawn(arguments[0], arguments, environment, setsigdef=(_SIGPIPE, _SIGXFSZ))
    _, status, usage = posix.wait4(child, 0)
    wall = time.perf_counter() - started
    cpu = usage.ru_utime + usage.ru_stime
    code = posix.waitstatus_to_exitcode(status)
    if code < 0:  # killed by a signal, which a shell reports as 128 plus its number
        code = 128 - code
    with open(usage_file, "w") as file:  # noqa: PTH123 (pathlib would show in the profile)
        print(code, wall, cpu, posix.getpid(), file=file)


if __name__ == "__main__":
    run(sys.argv[1], sys.argv[2:])
