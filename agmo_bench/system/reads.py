"""Which of the checkout's files are opened while a command runs (watchdog).

Only Linux tells; elsewhere none are seen.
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

_MOST_FOLDERS = 30  # each takes one of the system's few inotify instances
_FLUSH_SECONDS = 2
_MOST_CONFIRMATIONS = 6
_ENOUGH_SECONDS = 10


class _Opened(events.FileSystemEventHandler):
    def __init__(self) -> None:
        self.paths: set[Path] = set()
        self.changed = threading.Condition()

    def on_opened(self, event: events.FileSystemEvent) -> None:
        path = Path(os.fsdecode(event.src_path))
        # Python opens the compiled file in place of the source.
        if path.parent.name == "__pycache__":
            path = path.parent.parent / f"{path.name.partition('.')[0]}.py"
        with self.changed:
            self.paths.add(path)
            self.changed.notify_all()


def opened_every_time(work: Callable[[], object], files: Sequence[Path]) -> set[Path]:
    """Find the files that `work` opens. It is done again only while some are suspected.

    The system does not say which process opened a file, and an editor or git may do so meanwhile.
    """
    started = time.monotonic()
    opened = _opened_during(work, files)
    for _ in range(_MOST_CONFIRMATIONS):
        if opened:
            opened = _opened_during(work, sorted(opened))
        if time.monotonic() - started > _ENOUGH_SECONDS:
            break
    return opened


def _opened_during(work: Callable[[], object], files: Sequence[Path]) -> set[Path]:
    if sys.platform != "linux" or not files:
        work()
        return set()
    folders = list(dict.fromkeys(file.parent for file in files))[:_MOST_FOLDERS]
    seen = _Opened()
    observer = Observer()
    observer.start()
    try:
        for folder in (*folders, *(folder / "__pycache__" for folder in folders)):
            with suppress(OSError):  # it is not there, or the system has no watch left
                observer.schedule(seen, str(folder), event_filter=[events.FileOpenedEvent])
        work()
        with seen.changed:  # the last events may still be on their way
            while seen.changed.wait(0.05) and seen.paths.isdisjoint(files):
                pass
            return seen.paths.intersection(files)
    finally:
        observer.stop()
        observer.join(_FLUSH_SECONDS)
