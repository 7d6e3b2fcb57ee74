"""The search for the first bad commit, in a history with merges and commits that are skipped."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from agmo_bench.model import Verdict


class Bisection:
    """The state of a search. Sets of commits are bit masks, with one bit for each commit."""

    def __init__(self, parents: Mapping[str, Sequence[str]]) -> None:
        """`parents` holds the commits after the good one, oldest first, up to the bad one."""
        self._commits = list(parents)
        self._ancestors: dict[str, int] = {}  # a commit counts as its own ancestor
        for index, commit in enumerate(self._commits):
            self._ancestors[commit] = 1 << index
            for parent in parents[commit]:
                self._ancestors[commit] |= self._ancestors.get(parent, 0)
        self._candidates = (1 << len(self._commits)) - 1
        self._tried = set(self._commits[-1:])

    def candidates(self) -> list[str]:
        """Return the commits that may still be the first bad one, oldest first."""
        return [
            commit for index, commit in enumerate(self._commits) if self._candidates & (1 << index)
        ]

    def next(self) -> str | None:
        """Return the untried commit that splits the candidates most evenly, if any is left."""
        total = self._candidates.bit_count()

        def imbalance(commit: str) -> int:
            left_if_bad = (self._ancestors[commit] & self._candidates).bit_count()
            return abs(2 * left_if_bad - total)

        untried = [commit for commit in self.candidates() if commit not in self._tried]
        return min(untried, key=imbalance, default=None)

    def mark(self, commit: str, is_bad: bool | None) -> None:
        """Record a commit as bad or good, or as skipped if `is_bad` is None."""
        self._tried.add(commit)
        if is_bad is None:
            return
        if is_bad:
            self._candidates &= self._ancestors[commit]
        else:
            self._candidates &= ~self._ancestors[commit]


class Probe(NamedTuple):
    """One commit that bisect tried."""

    commit: str
    subject: str
    is_bad: bool | None  # None: it could not be judged
    worst: Verdict | None = None
    failure: str = ""

    @property
    def outcome(self) -> str:
        """The result in words, such as "good" or "bad: timed out"."""
        word = {True: "bad", False: "good", None: "skipped"}[self.is_bad]
        return f"{word}: {self.failure}" if self.failure else word


class BisectResult(NamedTuple):
    """A finished search."""

    command: str
    started: datetime
    good: str
    probes: Sequence[Probe]
    candidates: Sequence[str]  # oldest first

    @property
    def commit(self) -> str | None:
        """The first bad commit, or None if skipped commits leave several candidates."""
        return self.candidates[0] if len(self.candidates) == 1 else None
