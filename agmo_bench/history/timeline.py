"""Runs in the order of the code, and which of them are on the main line."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agmo_bench.model import Run

USUAL_DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")
_MAX_CLOCK_SKEW = 86_400  # seconds


class Entry(NamedTuple):
    """The facts that put a run in order, as the cache keeps them. Times are seconds since 1970."""

    name: str  # of its note, with .md
    started: float
    commit: str | None
    committed: float | None
    branch: str | None
    tag: str | None
    dirty: bool
    backfilled: bool
    default_branch: str  # of the repository at the time; empty if unknown
    changes: str  # a digest of its uncommitted changes; empty if unknown
    remark: str | None


def entry_of(run: Run, name: str) -> Entry:
    """Build the entry for a run whose note is called `name`."""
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


def experiment_names(entries: Sequence[Entry]) -> set[str]:
    """Return the names of the runs of uncommitted work that was given up.

    If a commit has a clean run, those are all its dirty runs. Otherwise they are the ones whose
    changes differ from its last run's.
    """
    dirty = sorted((entry for entry in entries if entry.dirty), key=lambda entry: entry.started)
    if not dirty:
        return set()
    clean_commits = {entry.commit for entry in entries if not entry.dirty}
    last_changes = {entry.commit: entry.changes for entry in dirty}
    names = set()
    for entry in dirty:
        was_replaced = entry.changes and entry.changes != last_changes[entry.commit]
        if entry.commit and (entry.commit in clean_commits or was_replaced):
            names.add(entry.name)
    return names


def recorded_dates(entries: Sequence[Entry]) -> dict[str, float]:
    """Return the date of each commit for which a note records one."""
    return {
        entry.commit: entry.committed
        for entry in entries
        if entry.commit and entry.committed is not None
    }


def in_code_order(entries: Sequence[Entry], dates: Mapping[str, float]) -> list[Entry]:
    """Sort runs by their commit's date, or by their own start if `dates` lacks the commit.

    `entries` must be in the order of their start.
    """
    first_starts = {entry.commit: entry.started for entry in reversed(entries)}

    def sort_key(entry: Entry) -> tuple[float, float]:
        date = dates.get(entry.commit or "")
        if date is None:
            return entry.started, entry.started
        first_start = first_starts[entry.commit]
        # A commit dated long after it was measured would stay last for ever, and hide every
        # regression after it.
        if date > first_start + _MAX_CLOCK_SKEW:
            return first_start, first_start
        return date, first_start

    return sorted(entries, key=sort_key)


def default_branch_of(entries: Sequence[Entry]) -> str:
    """Return the default branch that was last recorded, or else guess it from the runs' branches.

    `entries` must be in the order of their start. The result is empty if they give no hint.
    """
    for entry in reversed(entries):
        if entry.default_branch:
            return entry.default_branch
    branches = {entry.branch for entry in entries}
    return next((name for name in USUAL_DEFAULT_BRANCHES if name in branches), "")


def main_line(entries: Sequence[Entry], default_branch: str) -> list[Entry]:
    """Return the runs on the default branch, under its present or a former name, or on no branch.

    If there is no such run, return them all.
    """
    on_main_line = [
        entry for entry in entries if entry.branch in (None, default_branch, entry.default_branch)
    ]
    return on_main_line or list(entries)
