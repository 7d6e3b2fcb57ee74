"""Which of the checkout's files are opened while a command runs (watchdog). Only Linux tells; elsewhere none are seen."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

_MOST_FOLDERS = 30  # each takes one of the system's few inotify instances
_FLUSH_SECONDS = 2


class _Opened(events.FileSystemEventHandler):
    def __init__(self) -> None:
        self.paths: set[Path] = set()
        self.changed = threading.Condition()

    def on_opened(self, event: events.FileSystemEvent) -> None:
        path = Path(os.fsdecode(event.src_path))
        if (
            path.parent.name == "__pycache__"
        ):  # Python opens the compiled file in place of the source
            path = path.parent.parent / f"{path.name.partition('.')[0]}.py"
        with self.changed:
            self.paths.add(path)
            self.changed.notify_all()


def opened_during(work: Callable[[], object], files: Sequence[Path]) -> set[Path]:
    """Any process counts, an editor too, so one sighting proves nothing."""
    if sys.platform != "linux" or not files:
        work()
        return set()
    folders = list(dict.fromkeys(file.parent for file in files))[:_MOST_FOLDERS]
    seen, observer = _Opened(), Observer()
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
