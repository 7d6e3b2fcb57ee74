"""Waits for an order to start one program, and reports its exit status, time and memory on a file descriptor.

It runs under `python -I -S`, as a process of its own: forking the tracker would add milliseconds to the time, and a
child inherits its parent's peak memory. So it imports only built-in modules.
"""

import _thread
import marshal
import posix
import sys
import time

_HANGUP, _INTERRUPT, _QUIT, _BROKEN_PIPE, _FILE_TOO_LARGE = 1, 2, 3, 13, 25


def launch(
    arguments: list[bytes], folder: bytes, stdin: bytes, environment: dict[bytes, bytes]
) -> str:
    posix.chdir(folder)
    posix.dup2(posix.open(stdin, posix.O_RDONLY), 0)
    ignored_by_python_or_sh = (_HANGUP, _INTERRUPT, _QUIT, _BROKEN_PIPE, _FILE_TOO_LARGE)
    # A process's first child starts half a millisecond slower than later ones, so the timed one comes second.
    if posix.access("/bin/sh", posix.X_OK):
        posix.wait4(posix.posix_spawn("/bin/sh", ["sh", "-c", ""], {}), 0)
    started = time.perf_counter_ns()
    child = posix.posix_spawn(
        arguments[0], arguments, environment, setsigdef=ignored_by_python_or_sh
    )
    _, status, usage = posix.wait4(child, 0)
    wall_ns = time.perf_counter_ns() - started
    cpu_ns = round((usage.ru_utime + usage.ru_stime) * 1e9)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{posix.waitstatus_to_exitcode(status)} {wall_ns} {cpu_ns} {peak_bytes}"


def outlive(orders: int, stopper: list[bytes]) -> None:
    """The pipe ends while the program runs only if agmo-bench was killed. The program must not run on."""
    posix.read(orders, 1)
    posix.execv(stopper[0], stopper)


def serve(orders: int, report: int) -> None:
    posix.set_inheritable(report, False)
    posix.set_inheritable(orders, False)
    posix.write(report, str(posix.getpid()).encode())
    try:
        with open(orders, "rb", closefd=False) as pipe:
            order, stopper = marshal.load(pipe)
    except EOFError:
        return
    _thread.start_new_thread(outlive, (orders, stopper))
    try:
        outcome = launch(*order)
    except (OSError, ValueError) as error:
        outcome = f"!{error}"
    posix.write(report, outcome.encode(errors="replace"))


if __name__ == "__main__":
    serve(*map(int, sys.argv[1:]))
