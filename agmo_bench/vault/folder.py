"""One benchmark's folder: its baseline, and its runs in order."""

import itertools
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError, NoteError
from agmo_bench.model import Run
from agmo_bench.render.note import hub_note
from agmo_bench.settings import Place
from agmo_bench.vault import files
from agmo_bench.vault.notes import is_ticked, read_run, started_at
from agmo_bench.vault.outline import FRONTMATTER
from agmo_bench.vault.properties import read_properties

_RUN_NAME = re.compile(r"\d{4}-\d\d-\d\d.*\.md")
_CONFLICT_COPY = re.compile(r"(?i)sync-conflict|conflicted copy|(?: \d{1,2}| \(\d{1,2}\))\.md$")
_MOST_LOOKED_BACK = 200


class Entry(NamedTuple):
    """A run note whose place in the order is known, and whose table has not been read yet."""

    started: datetime
    path: Path


class Folder:
    def __init__(self, place: Place) -> None:
        self.place, self.path = place, place.folder

    def _names(self) -> list[str]:
        return os.listdir(self.path) if self.path.is_dir() else []  # noqa: PTH208 (10,000 Path objects are slow)

    def check_writable(self) -> None:
        """Before the slow work."""
        existing = next(path for path in (self.path, *self.path.parents) if os.path.lexists(path))
        if not self.path.resolve().is_relative_to(self.place.vault):
            raise BenchError(
                f"{self.path} leads out of the vault through a symbolic link. Replace the link with a folder."
            )
        if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
            raise BenchError(
                f"Notes cannot be written in {existing}. Make it a writable folder, or choose another --vault."
            )

    def baseline(self) -> Run | None:
        path = self.place.baseline
        if os.path.lexists(path):
            return read_run(path)
        if files.icloud_stub(path).exists():
            raise NoteError(path, "it is in iCloud and not downloaded. Open it once in Obsidian or Finder.")
        return None

    def entries(self, last: int | None = None) -> list[Entry]:
        """The runs, oldest first. With `last`, only so many, found without opening the notes of long ago."""
        names = [name for name in self._names() if _RUN_NAME.fullmatch(name) and not _CONFLICT_COPY.search(name)]
        names.sort(key=lambda name: name[:-3], reverse=True)
        entries: list[Entry] = []
        horizon, looked_back = "", 0
        for name in names:
            if horizon:
                # Names are in each writer's own time zone, and a day's first name is reused once its note is deleted.
                looked_back += 1
                if name < horizon:
                    break
                if looked_back > _MOST_LOOKED_BACK and len(name) > len("2026-01-05.md"):
                    continue
            if entry := self._entry(name):
                entries.append(entry)
            if last and not horizon and len(entries) >= last:
                horizon = str(entries[-1].started.date() - timedelta(days=2))
        entries.sort(key=lambda entry: (entry.started, len(entry.path.name), entry.path.name))
        return entries[-last:] if last else entries

    def _entry(self, name: str) -> Entry | None:
        path, properties = self.path / name, {}
        with suppress(NoteError):  # an unreadable note is still a run, and is named when its table is wanted
            if front := FRONTMATTER.match(files.read_text(path)):
                properties = read_properties(front[1])
        started = started_at(properties, name)[0]
        return Entry(started, path) if started and not is_ticked(properties.get("bench_ignore")) else None

    def latest(self) -> Path:
        entries = self.entries(last=1)
        if not entries:
            raise BenchError(
                f'There is no run in {self.path}. Make one with `agmo-bench run "COMMAND"`, '
                "or check --name, --project and --vault."
            )
        return entries[0].path

    def find(self, reference: str) -> Path:
        """A note's name without `.md`, or a path."""
        name = reference.removesuffix(".md") + ".md"
        given = [Path(reference).expanduser(), Path(name).expanduser()]
        ours = [self.path / name, self.path / "_baselines" / name]
        for path in [*given, *ours] if os.sep in reference else [*ours, *given]:
            if path.is_file():
                return path.absolute()
        raise BenchError(f"There is no note {reference!r} in {self.path}. Give a note's name without .md, or a path.")

    def conflict_warnings(self) -> list[str]:
        copies = [name for name in self._names() if name[:1].isdigit() or name.startswith("baseline")]
        copies = sorted(name for name in copies if (" " in name or "conflict" in name) and _CONFLICT_COPY.search(name))
        return [
            f"{name} looks like a sync tool's conflict copy and is not used. Merge it into the original or delete it."
            for name in copies
            if name.endswith(".md")
        ]

    def add_project(self) -> None:
        """The hub is made together with the project's folder, and never again."""
        project = self.place.vault / self.place.project
        try:
            project.mkdir()
        except FileExistsError:
            return
        files.write(project / f"{self.place.project}.md", self.place.vault, hub_note(self.place.project))


def free_names(started: datetime) -> Iterator[str]:
    """The day's first run is named after the day, and later ones after their time too."""
    day: date = started.date()
    yield f"{day}.md"
    yield from numbered(f"{day}-{started:%H%M%S}")


def numbered(stem: str) -> Iterator[str]:
    yield f"{stem}.md"
    yield from (f"{stem}-{number}.md" for number in itertools.count(2))


def now() -> datetime:
    return datetime.now(UTC).astimezone()
