"""Find out which files are opened while a command runs, with watchdog.

Only Linux reports that. Elsewhere no file is seen.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

_MAX_FOLDERS = 30  # each takes one of the system's few inotify instances
_QUIET_SECONDS = 0.05  # without an event, after which no more are expected
_JOIN_TIMEOUT_SECONDS = 2
_MAX_CONFIRMATIONS = 6
_CONFIRMATION_SECONDS = 10  # in all


class _OpenRecorder(events.FileSystemEventHandler):
    """Collects the paths of the files that are opened."""

    def __init__(self) -> None:
        self.paths: set[Path] = set()
        self.changed = threading.Condition()

    def on_opened(self, event: events.FileSystemEvent) -> None:
        """Record the file, or its source if it is Python's bytecode."""
        path = Path(os.fsdecode(event.src_path))
        if path.parent.name == "__pycache__":
            module = path.name.partition(".")[0]
            path = path.parent.parent / f"{module}.py"
        with self.changed:
            self.paths.add(path)
            self.changed.notify_all()


def opened_every_time(work: Callable[[], object], files: Sequence[Path]) -> set[Path]:
    """Call `work`, and return those of the files that it opens.

    The system does not say which process opened a file, and an editor or git may do so meanwhile.
    So `work` is repeated, and only a file that is opened every time counts.
    """
    started = time.monotonic()
    opened = _opened_during(work, files)
    for _ in range(_MAX_CONFIRMATIONS):
        if not opened:
            break
        opened = _opened_during(work, sorted(opened))
        if time.monotonic() - started > _CONFIRMATION_SECONDS:
            break
    return opened


def _opened_during(work: Callable[[], object], files: Sequence[Path]) -> set[Path]:
    """Call `work` once, and return those of the files that any process opened meanwhile."""
    if sys.platform != "linux" or not files:
        work()
        return set()
    folders = list(dict.fromkeys(file.parent for file in files))[:_MAX_FOLDERS]
    bytecode_folders = [folder / "__pycache__" for folder in folders]
    recorder = _OpenRecorder()
    observer = Observer()
    observer.start()
    try:
        for folder in folders + bytecode_folders:
            with suppress(OSError):  # it is not there, or the system has no watch left
                observer.schedule(recorder, str(folder), event_filter=[events.FileOpenedEvent])
        work()
        with recorder.changed:  # the last events may still be on their way
            while recorder.changed.wait(_QUIET_SECONDS) and recorder.paths.isdisjoint(files):
                pass
            return recorder.paths.intersection(files)
    finally:
        observer.stop()
        observer.join(_JOIN_TIMEOUT_SECONDS)
