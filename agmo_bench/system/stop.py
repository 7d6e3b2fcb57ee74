"""End every process of a command, even one that has its own process group or session.

A launcher whose agmo-bench was killed runs this file as a program, so it imports nothing of ours.
"""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

_GRACE_SECONDS = 1.0  # between SIGTERM and SIGKILL
_MAX_KILL_PASSES = 20  # a process may start another while it is being ended


def _find_processes(session: int, marker: str) -> set[psutil.Process]:
    """Find the live processes in the session or with the marker variable, and their descendants."""
    processes: set[psutil.Process] = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process in processes or not _is_alive(process):
                continue
            if os.getsid(pid) == session or marker in process.environ():
                processes.update([process, *process.children(recursive=True)])
    return {process for process in processes if process.pid != os.getpid() and _is_alive(process)}


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def stop_processes(session: int, marker: str, wait: Callable[[], object]) -> None:
    """Send SIGTERM, then SIGKILL after one second. `wait` is called repeatedly in between."""
    processes = _find_processes(session, marker)
    deadline = time.monotonic() + _GRACE_SECONDS
    try:
        for process in processes:
            with suppress(psutil.Error):
                process.terminate()
        while any(map(_is_alive, processes)) and time.monotonic() < deadline:
            wait()
    finally:
        if processes:
            _kill(processes, session, marker)


def _kill(known: set[psutil.Process], session: int, marker: str) -> None:
    """Kill the known processes and any new ones, until none is left.

    A new search alone would miss a process that has lost the parent through which it was found.
    """
    for _ in range(_MAX_KILL_PASSES):
        survivors = {process for process in known if _is_alive(process)}
        known = survivors | _find_processes(session, marker)
        if not known:
            return
        for process in known:
            with suppress(psutil.Error):
                process.kill()


if __name__ == "__main__":
    stop_processes(session=int(sys.argv[2]), marker=sys.argv[1], wait=lambda: time.sleep(0.05))
