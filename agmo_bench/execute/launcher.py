"""Starts one program, and reports its exit status, time and memory on a file descriptor.

It runs under `python -I -S`, as a process of its own: forking the tracker would add milliseconds to the time, and a
child inherits its parent's peak memory. So it imports only built-in modules.
"""

import posix
import sys
import time

_HANGUP, _INTERRUPT, _QUIT, _BROKEN_PIPE, _FILE_TOO_LARGE = 1, 2, 3, 13, 25


def launch(report: int, arguments: list[str]) -> None:
    posix.set_inheritable(report, False)
    ignored_by_python_or_sh = (_HANGUP, _INTERRUPT, _QUIT, _BROKEN_PIPE, _FILE_TOO_LARGE)
    # A process's first child starts half a millisecond slower than later ones, so the timed one comes second.
    if posix.access("/bin/sh", posix.X_OK):
        posix.wait4(posix.posix_spawn("/bin/sh", ["sh", "-c", ""], {}), 0)
    started = time.perf_counter_ns()
    child = posix.posix_spawn(arguments[0], arguments, posix.environ, setsigdef=ignored_by_python_or_sh)
    _, status, usage = posix.wait4(child, 0)
    wall_ns = time.perf_counter_ns() - started
    cpu_ns = round((usage.ru_utime + usage.ru_stime) * 1e9)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    posix.write(report, f"{posix.waitstatus_to_exitcode(status)} {wall_ns} {cpu_ns} {peak_bytes}".encode())


if __name__ == "__main__":
    launch(int(sys.argv[1]), sys.argv[2:])
