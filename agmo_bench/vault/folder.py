"""One benchmark's folder: its baseline, its runs in order, and the names of new notes."""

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

from agmo_bench.errors import BenchError, NoteError, join_names
from agmo_bench.history.timeline import Entry
from agmo_bench.model import Baseline, Run
from agmo_bench.settings.names import is_folder_name, to_folder_name
from agmo_bench.settings.place import Place
from agmo_bench.system import machine
from agmo_bench.vault import files
from agmo_bench.vault.copies import SHARED_RUN_NAME, conflict_copies
from agmo_bench.vault.format.index_notes import hub_note
from agmo_bench.vault.format.run_note import read_run
from agmo_bench.vault.index import FULL_INDEX, RECENT_INDEX, read_index, read_run_properties
from agmo_bench.vault.references import latest_run_at

_RUN_NAME = re.compile(r"\d{4}-\d\d-\d\d.*\.md")
_MAX_CLOCK_SKEW = timedelta(minutes=5)  # between the machines that share a vault
_MAX_RECENT_RUNS = 200
_ABANDONED_AFTER_SECONDS = 3600  # another machine may still be writing a younger file


class Folder:
    """The folder that holds one benchmark's notes. It need not exist yet."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.path = place.folder
        self.attachments = place.folder / "_attachments"
        self.comparisons = place.folder / "_comparisons"

    def _file_names(self) -> list[str]:
        if not self.path.is_dir():
            return []
        return os.listdir(self.path)  # noqa: PTH208 (10,000 Path objects are slow)

    def _run_names(self) -> list[str]:
        names = [name for name in self._file_names() if _RUN_NAME.fullmatch(name)]
        copies = conflict_copies(self.path, names)
        return [name for name in names if name not in copies]

    # The baseline

    def baseline(self) -> Baseline | None:
        """Read the baseline, or return None if there is none.

        Raises if there is one that is not downloaded, or whose name is in the wrong case.
        """
        path = self.place.baseline
        if os.path.lexists(path):
            return self.with_sources(Baseline.of(read_run(path)))
        if files.icloud_stub(path).exists():
            problem = "it is in iCloud and not downloaded. Open it once in Obsidian or Finder."
            raise NoteError(path, problem)
        for name in self._file_names():
            if name.casefold() == path.name:
                problem = f"only a note called {path.name} is the baseline. Rename it back."
                raise NoteError(path.with_name(name), problem)
        return None

    def former_baselines(self) -> Iterator[Baseline]:
        """Yield the readable baselines in _baselines/, the newest first."""
        for path in sorted((self.path / "_baselines").glob("*.md"), reverse=True):
            with suppress(NoteError):
                yield Baseline.of(read_run(path))

    def with_sources(self, baseline: Baseline) -> Baseline:
        """Complete a baseline that does not record where its values came from."""
        if baseline.sources or not baseline.source:
            return baseline
        # Imported late, since only the baselines of version 0.1 need it.
        from agmo_bench.vault.older.sources import with_inferred_sources

        return with_inferred_sources(baseline, self.path, self.runs_without_metrics)

    # The runs

    def index(self) -> list[Entry]:
        """List every run, in the order of their start."""
        return read_index(self.place, self._run_names(), FULL_INDEX)

    def recent(self, until: date = date.max) -> list[Entry]:
        """List the last runs up to a day. They are picked by name, which is fast in any folder."""
        names = self._run_names()
        last_day = str(until)
        in_range = sorted(name for name in names if name[: len(last_day)] <= last_day)
        chosen = in_range[-_MAX_RECENT_RUNS:]
        key = FULL_INDEX if len(chosen) == len(names) else RECENT_INDEX
        return read_index(self.place, chosen, key)

    def runs_without_metrics(self, last: int | None = None) -> list[Run]:
        """Read the runs without their metrics, in the order of their start.

        With `last`, read only that many, and no backfilled ones. Up to as many runs that are dated
        in the future follow them.
        """
        chosen = self.index()
        if last:
            live = [entry for entry in chosen if not entry.backfilled]
            cutoff = _future_cutoff().timestamp()
            first_future = bisect_right(live, cutoff, key=lambda entry: entry.started)
            past = live[:first_future]
            future = live[first_future:]
            chosen = past[-last:] + future[-last:]
        runs = [self.run_without_metrics(entry.name) for entry in chosen]
        return [run for run in runs if run]

    def run_without_metrics(self, name: str) -> Run | None:
        """Read one run without its metrics, or return None if the note is ignored or no run."""
        return read_run_properties(self.path / name)

    def latest(self) -> Path:
        """Find the note of the latest run that is not backfilled. Raises if there is none."""
        for run in reversed(self.runs_without_metrics(last=1)):
            if run.path:
                return run.path
        if self.index():
            raise BenchError(
                f"{self.path} holds only backfilled runs. Name one by its tag or its commit."
            )
        raise BenchError(
            f'There is no run in {self.path}. Make one with `agmo-bench run "COMMAND"`, '
            "or check --name, --project and --vault."
        )

    def find(self, reference: str) -> Path:
        """Find a note by its name or path, or the latest run of a branch, tag, commit or remark."""
        name = reference.removesuffix(".md") + ".md"
        as_path = [Path(name).expanduser()]
        as_name = [self.path / name, self.path / "_baselines" / name]
        candidates = as_path + as_name if os.sep in reference else as_name + as_path
        for path in candidates:
            if path.is_file():
                return path.absolute()
        if entry := latest_run_at(reference, self.index()):
            return self.path / entry.name
        other_file = Path(reference).expanduser()
        if other_file.is_file():
            return other_file.absolute()
        raise BenchError(
            f"There is no note {reference!r} in {self.path}, nor a run with such a branch, tag, "
            "commit or remark. Give a note's name without .md, or a path; "
            "`agmo-bench backfill` measures past commits."
        )

    # The folder as a whole

    def versions(self) -> dict[str, tuple[int, ...]]:
        """Return, for the baseline and each run's note, a value that changes whenever it does."""
        versions: dict[str, tuple[int, ...]] = {}
        for name in ("baseline.md", *self._run_names()):
            with suppress(OSError):
                status = (self.path / name).stat()
                versions[name] = status.st_ino, status.st_size, status.st_mtime_ns
        return versions

    def is_in_use(self) -> bool:
        """Tell whether this is a benchmark's folder. A person's own gets no dashboard."""
        if self.place.baseline.exists() or self.place.dashboard.exists():
            return True
        return bool(self._run_names())

    def named_benchmarks(self) -> "list[Folder]":
        """List the subfolders that could each belong to a benchmark with a --name."""
        if not self.path.is_dir():
            return []
        with os.scandir(self.path) as children:
            names = sorted(
                child.name for child in children if child.is_dir() and is_folder_name(child.name)
            )
        return [Folder(replace(self.place, name=name)) for name in names]

    def warnings(self, recent: Sequence[Entry] | None = None) -> list[str]:
        """Warn of notes that could be mistaken for the baseline or the latest run.

        A caller that has the result of `recent()` may pass it, to save reading it again.
        """
        warnings = []
        for name in sorted(conflict_copies(self.path, self._file_names())):
            warnings.append(
                f"{name} looks like a sync tool's conflict copy and is not used. "
                "Merge it into the original or delete it; rename it if it is a note of its own."
            )
        if recent is None:
            recent = self.recent()
        cutoff = _future_cutoff().timestamp()
        future = [entry.name.removesuffix(".md") for entry in recent if entry.started > cutoff]
        if future:
            warnings.append(
                f"Dated in the future, and so perhaps out of order: {join_names(future, 3)}. "
                "Check the clock of the machine that made it, "
                "and correct its bench_started or its name."
            )
        return warnings

    # Writing

    def check_writable(self) -> None:
        """Raise if notes cannot be written here. Call it before the slow work."""
        existing = next(path for path in (self.path, *self.path.parents) if os.path.lexists(path))
        files.require_inside_vault(self.path, self.place.vault)
        if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
            raise BenchError(
                f"Notes cannot be written in {existing}. "
                "Make it a writable folder, or choose another --vault."
            )

    def delete_abandoned_files(self) -> None:
        """Delete the half-written files that killed processes left."""
        for name in self._file_names():
            if not name.startswith(files.STAGED_PREFIX):
                continue
            path = self.path / name
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    path.unlink()

    def new_stem(self) -> str:
        """Make the name for a note that is no run. Unlike a run's, it always holds the time."""
        if self.place.shared:
            return shared_stem(now(), machine.host())
        return f"{now():%Y-%m-%d-%H%M%S}"

    def make(self) -> None:
        """Make the folder, and for a new project its hub, unless the vault is shared."""
        is_new_project = not os.path.lexists(self.place.vault / self.place.project)
        files.make_folder(self.path, self.place.vault)
        if is_new_project and not self.place.shared:
            self.make_hub()

    def make_hub(self) -> None:
        """Write the note that the project's other notes link to, unless it exists."""
        files.replace(self.place.hub, self.place.vault, hub_note(self.place.project), expected=None)

    def lacks_a_hub(self) -> bool:
        """Tell whether the project has no hub because a shared run began this benchmark.

        A project folder that holds more than benchmarks is a person's, and needs none.
        """
        hub = self.place.hub
        if os.path.lexists(hub) or files.icloud_stub(hub).exists():
            return False
        for path in hub.parent.iterdir():
            if path.name != "benchmarks" and not _is_system_file(path.name):
                return False
        first_run = min(filter(_RUN_NAME.fullmatch, self._file_names()), default="")
        return bool(SHARED_RUN_NAME.fullmatch(first_run))


def _is_system_file(name: str) -> bool:
    return name.startswith(".") or name.casefold() == "desktop.ini"


def now() -> datetime:
    """Return the present time, in the local zone."""
    return datetime.now(UTC).astimezone()


def _future_cutoff() -> datetime:
    return now() + _MAX_CLOCK_SKEW


def is_future(run: Run) -> bool:
    """Tell whether a run is dated further ahead than a difference between clocks explains."""
    return run.started is not None and run.started > _future_cutoff()


def run_note_names(started: datetime) -> Iterator[str]:
    """Yield the names to try for a run's note: its day, then its day and time, then numbered."""
    day = started.date()
    yield f"{day}.md"
    yield from numbered_names(f"{day}-{started:%H%M%S}")


def numbered_names(stem: str) -> Iterator[str]:
    """Yield STEM.md, STEM-2.md, STEM-3.md and so on."""
    yield f"{stem}.md"
    for number in itertools.count(2):
        yield f"{stem}-{number}.md"


def shared_stem(started: datetime, host: str) -> str:
    """Make a note's name that no other machine takes, since sync keeps one file of a name."""
    host_name = "-".join(to_folder_name(host[:30]).split())
    return f"{started:%Y-%m-%d-%H%M%S}-{host_name}-{os.urandom(3).hex()}"
