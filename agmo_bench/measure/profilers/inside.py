"""Runs a program under a profiler, and writes down its exit code and its times without the
profiler's own.

As a Python that lasts as long as the program, it also keeps py-spy from giving up while no other
Python runs. It runs under `python -I -S`.
"""

import posix
import sys
import time

# Python ignores these signals, and the program must not.
_BROKEN_PIPE = 13
_FILE_TOO_LARGE = 25


def run(report: str, arguments: list[str]) -> None:
    for saved, stream in ((3, 1), (4, 2)):
        posix.dup2(saved, stream)
        posix.close(saved)
    environment = dict(posix.environ)
    if user := environment.pop(b"AGMO_SUDO_UID", None):
        environment[b"SUDO_UID"] = user
    started = time.perf_counter()
    child = posix.posix_spawn(
        arguments[0], arguments, environment, setsigdef=(_BROKEN_PIPE, _FILE_TOO_LARGE)
    )
    _, status, usage = posix.wait4(child, 0)
    wall = time.perf_counter() - started
    code = posix.waitstatus_to_exitcode(status)
    with open(report, "w") as file:  # noqa: PTH123 (pathlib would show in the profile)
        print(
            code if code >= 0 else 128 - code,
            wall,
            usage.ru_utime + usage.ru_stime,
            posix.getpid(),
            file=file,
        )


if __name__ == "__main__":
    run(sys.argv[1], sys.argv[2:])
