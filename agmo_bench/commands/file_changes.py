"""Which projects' benchmark folders have changed (watchdog).

Each `benchmarks` folder has a watch of its own, as a whole vault could use up the system's watches.
New projects and replaced folders raise no event there, so the vault's top is also listed now and
then.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch
from watchdog.observers.polling import PollingObserver

from agmo_bench.listener import Listener

_RESCAN = 1.5
_SETTLE = 0.4
_MOST_SETTLING = 1.5
# Reading a note raises events too, and answering those would never end.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileDeletedEvent,
    events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent,
]  # fmt: skip


class VaultChanges(events.FileSystemEventHandler):
    def __init__(
        self, find_folders: Callable[[], list[Path]], poll: bool, listener: Listener
    ) -> None:
        self.find_folders = find_folders
        self.listener = listener
        polling = PollingObserver(timeout=1)
        self.observers: list[BaseObserver] = [polling] if poll else [Observer(), polling]
        self.watches: dict[Path, tuple[tuple[int, int], BaseObserver, ObservedWatch]] = {}
        self.paths: set[str] = set()
        self.arrived = threading.Event()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in map(os.fsdecode, (event.src_path, event.dest_path)):
            if event.is_directory or path.endswith((".md", ".svg", ".icloud")):
                self.paths.add(path)
                self.arrived.set()

    def __iter__(self) -> Iterator[list[Path]]:
        """Yield the folders that may have changed, for ever. At first that is all of them."""
        for observer in self.observers:
            observer.start()
        try:
            while True:
                renewed = self._renew_watches()
                paths = [Path(self.paths.pop()) for _ in range(len(self.paths))]
                yield [
                    folder
                    for folder in self.watches
                    if folder in renewed or any(path.is_relative_to(folder) for path in paths)
                ]
                self._wait()
        finally:
            for observer in self.observers:
                observer.stop()

    def _wait(self) -> None:
        """Editors and sync tools save in bursts."""
        if self.arrived.wait(_RESCAN):
            deadline = time.monotonic() + _MOST_SETTLING
            self.arrived.clear()
            while self.arrived.wait(_SETTLE) and time.monotonic() < deadline:
                self.arrived.clear()

    def _renew_watches(self) -> set[Path]:
        present = {}
        for folder in self.find_folders():
            with suppress(OSError):
                status = folder.stat()
                # A new folder can get the old one's inode, so its time counts too.
                present[folder] = (status.st_ino, status.st_ctime_ns)
        for folder, (identity, observer, watch) in list(self.watches.items()):
            if present.get(folder) != identity:
                del self.watches[folder]
                with suppress(KeyError, OSError):
                    observer.unschedule(watch)
        renewed = present.keys() - self.watches.keys()
        for folder in sorted(renewed):
            for observer in self.observers:
                try:
                    watch = observer.schedule(
                        self, str(folder), recursive=True, event_filter=_CHANGES
                    )
                except OSError as error:
                    if folder.exists():
                        self.listener.warn(
                            f"{folder} cannot be watched ({error.strerror}), so it is polled."
                        )
                else:
                    self.watches[folder] = present[folder], observer, watch
                    break
        return renewed
