"""One benchmark's folder: its baseline, and its runs in order."""

import itertools
import os
import re
import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from agmo_bench.errors import BenchError, NoteError, listed
from agmo_bench.history.timeline import Entry
from agmo_bench.model import Baseline, Run
from agmo_bench.settings.names import fit_name, fits
from agmo_bench.settings.place import Place
from agmo_bench.system import machine
from agmo_bench.vault import files
from agmo_bench.vault.copies import SHARED_RUN, conflict_copies
from agmo_bench.vault.format.index_notes import hub_note
from agmo_bench.vault.format.run_note import read_run
from agmo_bench.vault.index import ALL, RECENT, read_index, run_in
from agmo_bench.vault.references import latest_at

_RUN_NAME = re.compile(r"\d{4}-\d\d-\d\d.*\.md")
_CLOCKS_DIFFER = timedelta(minutes=5)
_MOST_LOOKED_AT = 200
_ABANDONED_AFTER = 3600  # seconds; another machine may still be writing a younger file


class Folder:
    def __init__(self, place: Place) -> None:
        self.place = place
        self.path = place.folder
        self.attachments = place.folder / "_attachments"
        self.comparisons = place.folder / "_comparisons"

    def _names(self) -> list[str]:
        return os.listdir(self.path) if self.path.is_dir() else []  # noqa: PTH208 (10,000 Path objects are slow)

    def check_writable(self) -> None:
        """Refuse a folder in which notes cannot be written, before the slow work."""
        existing = next(path for path in (self.path, *self.path.parents) if os.path.lexists(path))
        if not self.path.resolve().is_relative_to(self.place.vault):
            raise BenchError(
                f"{self.path} leads out of the vault through a symbolic link. "
                "Replace the link with a folder."
            )
        if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
            raise BenchError(
                f"Notes cannot be written in {existing}. "
                "Make it a writable folder, or choose another --vault."
            )

    def baseline(self) -> Baseline | None:
        path = self.place.baseline
        if os.path.lexists(path):
            return self.with_sources(Baseline.of(read_run(path)))
        if files.icloud_stub(path).exists():
            raise NoteError(
                path, "it is in iCloud and not downloaded. Open it once in Obsidian or Finder."
            )
        for name in self._names():
            if name.casefold() == path.name:
                problem = f"only a note called {path.name} is the baseline. Rename it back."
                raise NoteError(path.with_name(name), problem)
        return None

    def former_baselines(self) -> Iterator[Baseline]:
        """Read those that can be read, the newest first."""
        for path in sorted((self.path / "_baselines").glob("*.md"), reverse=True):
            with suppress(NoteError):
                yield Baseline.of(read_run(path))

    def with_sources(self, baseline: Baseline) -> Baseline:
        """Complete a baseline that does not record where its values came from."""
        if baseline.sources or not baseline.source:
            return baseline
        from agmo_bench.vault.older.sources import with_sources

        return with_sources(baseline, self.path, self.entries, read_run)

    def _run_names(self) -> list[str]:
        names = [name for name in self._names() if _RUN_NAME.fullmatch(name)]
        copies = conflict_copies(self.path, names)
        return [name for name in names if name not in copies]

    def index(self) -> list[Entry]:
        """List every run, in the order of their start."""
        return read_index(self.place, self._run_names(), ALL)

    def recent(self, until: date = date.max) -> list[Entry]:
        """The last runs by the dates in their names, which is quick however many there are."""
        names = self._run_names()
        last_day = str(until)
        chosen = sorted(name for name in names if name[: len(last_day)] <= last_day)[
            -_MOST_LOOKED_AT:
        ]
        return read_index(self.place, chosen, ALL if len(chosen) == len(names) else RECENT)

    def entries(self, last: int | None = None) -> list[Run]:
        """The runs in the order of their start, without their metrics.

        The `last` ones are never backfilled. Runs dated in the future follow them, and do not
        count.
        """
        chosen = self.index()
        if last:
            made = [entry for entry in chosen if not entry.backfilled]
            ahead = bisect_right(
                made, (now() + _CLOCKS_DIFFER).timestamp(), key=lambda entry: entry.started
            )
            chosen = [*made[:ahead][-last:], *made[ahead:][-last:]]
        return [run for entry in chosen if (run := self.entry(entry.name))]

    def entry(self, name: str) -> Run | None:
        return run_in(self.path / name)

    def latest(self) -> Path:
        for run in reversed(self.entries(last=1)):
            if run.path:
                return run.path
        if self.index():
            raise BenchError(
                f"{self.path} holds only backfilled runs. Name one by its tag or its commit."
            )
        raise BenchError(
            f'There is no run in {self.path}. Make one with `agmo-bench run "COMMAND"`, or check --name, --project and --vault.'
        )

    def versions(self) -> dict[str, tuple[int, ...]]:
        """Give the baseline and each run note a value that changes whenever it does."""
        versions = {}
        for name in ("baseline.md", *self._run_names()):
            with suppress(OSError):
                status = (self.path / name).stat()
                versions[name] = status.st_ino, status.st_size, status.st_mtime_ns
        return dict(versions)

    def is_in_use(self) -> bool:
        """Whether this is a benchmark's folder.

        A folder of a person's own that happens to be here gets no dashboard.
        """
        return (
            self.place.baseline.exists() or self.place.dashboard.exists() or bool(self._run_names())
        )

    def named(self) -> "list[Folder]":
        if not self.path.is_dir():
            return []
        with os.scandir(self.path) as found:
            names = sorted(entry.name for entry in found if entry.is_dir() and fits(entry.name))
        return [Folder(replace(self.place, name=name)) for name in names]

    def find(self, reference: str) -> Path:
        """Find a note by its name or path, or the latest run of a branch, tag, commit or remark."""
        name = reference.removesuffix(".md") + ".md"
        given = Path(name).expanduser()
        ours = [self.path / name, self.path / "_baselines" / name]
        for path in [given, *ours] if os.sep in reference else [*ours, given]:
            if path.is_file():
                return path.absolute()
        if entry := latest_at(reference, self.index()):
            return self.path / entry.name
        if (path := Path(reference).expanduser()).is_file():
            return path.absolute()
        raise BenchError(
            f"There is no note {reference!r} in {self.path}, nor a run with such a branch, tag, "
            "commit or remark. "
            "Give a note's name without .md, or a path; "
            "`agmo-bench backfill` measures past commits."
        )

    def warnings(self, recent: Sequence[Entry] | None = None) -> list[str]:
        """Warn of notes that could be mistaken for the baseline or the latest run."""
        return [*self._conflict_warnings(), *self._future_warnings(recent)]

    def _future_warnings(self, recent: Sequence[Entry] | None) -> list[str]:
        soon = (now() + _CLOCKS_DIFFER).timestamp()
        names = [
            entry.name.removesuffix(".md")
            for entry in (self.recent() if recent is None else recent)
            if entry.started > soon
        ]
        advice = "Check the clock of the machine that made it, and correct its bench_started or its name."
        return (
            [f"Dated in the future, and so perhaps out of order: {listed(names, 3)}. {advice}"]
            if names
            else []
        )

    def _conflict_warnings(self) -> list[str]:
        advice = "Merge it into the original or delete it; rename it if it is a note of its own."
        copies = sorted(conflict_copies(self.path, self._names()))
        return [
            f"{name} looks like a sync tool's conflict copy and is not used. {advice}"
            for name in copies
        ]

    def sweep(self) -> None:
        """Removes what a killed process left half-written."""
        for name in self._names():
            if name.startswith(files.STAGED_PREFIX):
                with suppress(OSError):
                    if time.time() - (self.path / name).stat().st_mtime > _ABANDONED_AFTER:
                        (self.path / name).unlink()

    def new_stem(self) -> str:
        """Name a note that is no run, and so is not called after the day alone."""
        return (
            shared_stem(now(), machine.host()) if self.place.shared else f"{now():%Y-%m-%d-%H%M%S}"
        )

    def make(self) -> None:
        """The hub is made together with the project's folder, unless that is shared."""
        vault = self.place.vault
        project = self.place.project
        is_new = not os.path.lexists(vault / project)
        files.make_folder(self.path, vault)
        if is_new and not self.place.shared:
            self.make_hub()

    def make_hub(self) -> None:
        files.replace(self.place.hub, self.place.vault, hub_note(self.place.project), was=None)

    def lacks_a_hub(self) -> bool:
        """Whether a shared run began this benchmark, and so made no hub.

        A folder that holds more is a person's.
        """
        hub = self.place.hub
        if os.path.lexists(hub) or files.icloud_stub(hub).exists():
            return False
        if any(
            path.name != "benchmarks" and not _is_clutter(path.name)
            for path in hub.parent.iterdir()
        ):
            return False
        first = next(filter(_RUN_NAME.fullmatch, sorted(self._names())), "")
        return bool(SHARED_RUN.fullmatch(first))


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.casefold() == "desktop.ini"


def is_future(run: Run) -> bool:
    return run.started is not None and run.started > now() + _CLOCKS_DIFFER


def free_names(started: datetime) -> Iterator[str]:
    """The day's first run is named after the day, and later ones after their time too."""
    day: date = started.date()
    yield f"{day}.md"
    yield from numbered(f"{day}-{started:%H%M%S}")


def shared_stem(started: datetime, host: str) -> str:
    """Make a note's name that no other machine takes, as a sync tool keeps only one of two alike."""
    return (
        f"{started:%Y-%m-%d-%H%M%S}-{'-'.join(fit_name(host[:30]).split())}-{os.urandom(3).hex()}"
    )


def numbered(stem: str) -> Iterator[str]:
    yield f"{stem}.md"
    yield from (f"{stem}-{number}.md" for number in itertools.count(2))


def now() -> datetime:
    return datetime.now(UTC).astimezone()
