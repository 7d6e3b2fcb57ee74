"""Decide which old code each metric is paired with. Nothing is checked out here."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError
from agmo_bench.model import Baseline, Source
from agmo_bench.rows.assign import rows_of
from agmo_bench.system import git


class NoOldSide(BenchError):
    """Pairs are pointless, since the command would run the same code at any commit."""


class NoTime(BenchError):
    """Pairs could not end within the budget."""


class OldCode(NamedTuple):
    """A version of the code to run as the old side."""

    source: Source  # how notes record it
    revision: str  # the commit to check out for it

    @classmethod
    def of_commit(cls, commit: str) -> "OldCode":
        """Return the code of a commit, without any uncommitted changes."""
        return cls(Source(commit), commit)


class Plan(NamedTuple):
    """Which old code each metric is paired with.

    There may be several, since `update-baseline --metric` takes rows from different commits.
    """

    default: OldCode
    by_row: Mapping[str, OldCode] = {}

    @property
    def sides(self) -> list[OldCode]:
        """Each distinct version of the old code, the default first."""
        return list(dict.fromkeys([self.default, *self.by_row.values()]))

    def map_sides(self, change: Callable[[OldCode], OldCode]) -> "Plan":
        """Return the plan with `change` applied once to each distinct version."""
        changed = {old: change(old) for old in self.sides}
        by_row = {row: changed[old] for row, old in self.by_row.items()}
        return Plan(changed[self.default], by_row)


def old_code_of(source: Source, top: Path) -> OldCode | None:
    """Find the code that a value was measured on, or return None if the repository lacks it.

    That is its snapshot, or else its commit, provided that the tree was clean.
    """
    if source.snapshot:
        revision = git.find_commit(source.snapshot, top)
        if revision:
            return OldCode(Source(source.commit, snapshot=source.snapshot), revision)
    if source.dirty or not source.commit:
        return None
    commit = git.find_commit(source.commit, top)
    return OldCode.of_commit(commit) if commit else None


def old_code_by_row(baseline: Baseline, top: Path) -> dict[str, OldCode]:
    """Find the code of each baseline row. Rows whose code the repository lacks are left out."""
    sources = {name: row.source.code for name, row in rows_of(baseline).items() if row.source}
    # Most rows share a source, and git is asked once for each.
    by_source = {source: old_code_of(source, top) for source in set(sources.values())}
    return {name: old for name, source in sources.items() if (old := by_source[source])}
