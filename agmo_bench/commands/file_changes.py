"""Wait for changes in the projects' `benchmarks` folders, with watchdog.

Each folder has a watch of its own, since a whole vault could use up the system's watches. New
projects and replaced folders raise no event there, so the folders are also listed periodically.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch
from watchdog.observers.polling import PollingObserver

from agmo_bench.listener import Listener

_RESCAN_SECONDS = 1.5
_QUIET_SECONDS = 0.4  # a burst of events has ended after so long without one
_MAX_BURST_SECONDS = 1.5
# Reading a note raises events too, and reacting to those would never end.
_WRITE_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]

# A folder's inode and its change time, since a new folder can get the old one's inode.
_FolderIdentity = tuple[int, int]


class _Watch(NamedTuple):
    identity: _FolderIdentity
    observer: BaseObserver
    handle: ObservedWatch


class VaultChanges(events.FileSystemEventHandler):
    """An endless iterable of the folders that have changed."""

    def __init__(
        self, find_folders: Callable[[], list[Path]], poll: bool, listener: Listener
    ) -> None:
        """`find_folders` lists the folders to watch. `poll` does without the system's events."""
        self.find_folders = find_folders
        self.listener = listener
        polling = PollingObserver(timeout=1)
        self.observers: list[BaseObserver] = [polling] if poll else [Observer(), polling]
        self.watches: dict[Path, _Watch] = {}
        self.changed_paths: set[str] = set()
        self.event_arrived = threading.Event()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        """Note a changed path. watchdog calls this from its own thread."""
        for path in map(os.fsdecode, (event.src_path, event.dest_path)):
            if event.is_directory or path.endswith((".md", ".svg", ".icloud")):
                self.changed_paths.add(path)
                self.event_arrived.set()

    def __iter__(self) -> Iterator[list[Path]]:
        """Yield the folders that may have changed, for ever. At first that is all of them."""
        for observer in self.observers:
            observer.start()
        try:
            while True:
                yield self._changed_folders()
                self._wait()
        finally:
            for observer in self.observers:
                observer.stop()

    def _changed_folders(self) -> list[Path]:
        new_folders = self._update_watches()
        # Paths are taken one by one, since the other thread may add more meanwhile.
        paths = [Path(self.changed_paths.pop()) for _ in range(len(self.changed_paths))]
        changed = []
        for folder in self.watches:
            if folder in new_folders or any(path.is_relative_to(folder) for path in paths):
                changed.append(folder)
        return changed

    def _wait(self) -> None:
        """Wait for the next rescan, or the end of a burst of events from an editor or sync tool."""
        if not self.event_arrived.wait(_RESCAN_SECONDS):
            return
        deadline = time.monotonic() + _MAX_BURST_SECONDS
        self.event_arrived.clear()
        while self.event_arrived.wait(_QUIET_SECONDS) and time.monotonic() < deadline:
            self.event_arrived.clear()

    def _update_watches(self) -> set[Path]:
        """Watch exactly the folders that exist now. Return those that are new or were replaced."""
        identities = {}
        for folder in self.find_folders():
            with suppress(OSError):
                status = folder.stat()
                identities[folder] = (status.st_ino, status.st_ctime_ns)

        for folder, watch in list(self.watches.items()):
            if identities.get(folder) != watch.identity:
                del self.watches[folder]
                with suppress(KeyError, OSError):
                    watch.observer.unschedule(watch.handle)

        new_folders = identities.keys() - self.watches.keys()
        for folder in sorted(new_folders):
            self._add_watch(folder, identities[folder])
        return new_folders

    def _add_watch(self, folder: Path, identity: _FolderIdentity) -> None:
        """Watch a folder with the first observer that can."""
        for observer in self.observers:
            try:
                handle = observer.schedule(
                    self, str(folder), recursive=True, event_filter=_WRITE_EVENTS
                )
            except OSError as error:
                if folder.exists():
                    self.listener.warn(
                        f"{folder} cannot be watched ({error.strerror}), so it is polled."
                    )
            else:
                self.watches[folder] = _Watch(identity, observer, handle)
                return
