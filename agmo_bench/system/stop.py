"""End every process of a command, also one that has made a process group or a session of its own.

A launcher whose agmo-bench was killed runs this file as a program, so it imports nothing of ours.
"""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

_GRACE = 1.0  # between SIGTERM and SIGKILL
_MOST_SWEEPS = 20  # a process may start another while it is being ended


def _processes(session: int, mark: str) -> set[psutil.Process]:
    """Find the processes in the command's session or with the variable `mark`, and their
    descendants.
    """
    found: set[psutil.Process] = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if _is_alive(process) and (os.getsid(pid) == session or mark in process.environ()):
                found.update(
                    [process], () if process in found else process.children(recursive=True)
                )
    return {process for process in found if process.pid != os.getpid() and _is_alive(process)}


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def stop(session: int, mark: str, wait: Callable[[], object] = lambda: time.sleep(0.05)) -> None:
    """Send SIGTERM, then SIGKILL after one second. `wait` is called in between."""
    left = _processes(session, mark)
    deadline = time.monotonic() + _GRACE
    try:
        for process in left:
            with suppress(psutil.Error):
                process.terminate()
        while any(map(_is_alive, left)) and time.monotonic() < deadline:
            wait()
    finally:
        if left:
            _kill(left, session, mark)


def _kill(known: set[psutil.Process], session: int, mark: str) -> None:
    """Kill every process of a command.

    One that is `known` may since have lost the parent that it was found by.
    """
    for _ in range(_MOST_SWEEPS):
        known = {*filter(_is_alive, known), *_processes(session, mark)}
        if not known:
            return
        for process in known:
            with suppress(psutil.Error):
                process.kill()


if __name__ == "__main__":
    stop(int(sys.argv[2]), sys.argv[1])
