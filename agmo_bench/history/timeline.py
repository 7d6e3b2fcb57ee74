"""Runs in the order of the code, and which of them are on the main line."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agmo_bench.model import Run

USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_CLOCKS_DIFFER = 86_400  # seconds


class Entry(NamedTuple):
    """What it takes to put a run in its place. Times are seconds since 1970."""

    name: str  # its note's, with .md
    started: float
    commit: str | None
    committed: float | None
    branch: str | None
    tag: str | None
    dirty: bool
    backfilled: bool
    default_branch: str  # the repository's at the time, where that is known
    changes: str  # a digest of its uncommitted ones, where that is known
    remark: str | None


def entry_of(run: Run, name: str) -> Entry:
    return Entry(
        name,
        run.started.timestamp() if run.started else math.inf,
        run.commit,
        run.committed.timestamp() if run.committed else None,
        run.branch,
        run.tag,
        run.dirty,
        run.backfilled,
        run.about.default_branch,
        run.about.changes,
        run.remark,
    )


def experiments_among(entries: Sequence[Entry]) -> set[str]:
    """Name the runs of uncommitted work that was given up.

    Where a commit has a clean run, those are all its dirty runs. Otherwise they are the ones whose
    changes differ from its last run's.
    """
    dirty = sorted((entry for entry in entries if entry.dirty), key=lambda entry: entry.started)
    with_a_clean_run = {entry.commit for entry in entries if not entry.dirty} if dirty else set()
    last_changes = {entry.commit: entry.changes for entry in dirty}
    names = set()
    for entry in dirty:
        was_replaced = entry.changes and entry.changes != last_changes[entry.commit]
        if entry.commit and (entry.commit in with_a_clean_run or was_replaced):
            names.add(entry.name)
    return names


def recorded_dates(entries: Sequence[Entry]) -> dict[str, float]:
    return {
        entry.commit: entry.committed
        for entry in entries
        if entry.commit and entry.committed is not None
    }


def in_code_order(entries: Sequence[Entry], dates: Mapping[str, float]) -> list[Entry]:
    """Sort runs by their commit's date.

    `entries` are in the order of their start, and `dates` holds the commits' dates, as far as they
    are known.
    """
    first_run = {entry.commit: entry.started for entry in reversed(entries)}

    def place(entry: Entry) -> tuple[float, float]:
        date = dates.get(entry.commit or "")
        if date is None:
            return entry.started, entry.started
        # A commit dated long after it was measured would stay last for ever, and hide every
        # regression after it.
        first = first_run[entry.commit]
        return first if date > first + _CLOCKS_DIFFER else date, first

    return sorted(entries, key=place)


def default_branch_of(entries: Sequence[Entry]) -> str:
    """Name the default branch, as far as the runs tell.

    `entries` are in the order of their start.
    """
    recorded = next(
        (entry.default_branch for entry in reversed(entries) if entry.default_branch), ""
    )
    branches = {entry.branch for entry in entries}
    return recorded or next((name for name in USUAL_DEFAULTS if name in branches), "")


def main_line(entries: Sequence[Entry], default_branch: str) -> list[Entry]:
    """The runs on the default branch, also under a former name, or on none.

    All of them where there is no such run.
    """
    on_it = [
        entry for entry in entries if entry.branch in (None, default_branch, entry.default_branch)
    ]
    return on_it or list(entries)
