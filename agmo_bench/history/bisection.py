"""Which commit to try next, in a history with merges and commits that cannot be judged."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from agmo_bench.model import Verdict


class Bisection:
    def __init__(self, parents: Mapping[str, Sequence[str]]) -> None:
        """`parents` holds the commits after the good one, oldest first, up to the bad one."""
        self.commits = list(parents)
        self.ancestors: dict[str, int] = {}  # as bits, each commit among its own
        for index, commit in enumerate(self.commits):
            self.ancestors[commit] = 1 << index
            for parent in parents[commit]:
                self.ancestors[commit] |= self.ancestors.get(parent, 0)
        self.suspects = (1 << len(self.commits)) - 1
        self.tried = set(self.commits[-1:])

    def candidates(self) -> list[str]:
        return [commit for index, commit in enumerate(self.commits) if self.suspects >> index & 1]

    def next(self) -> str | None:
        """The one that halves the suspects best."""
        total = self.suspects.bit_count()
        untried = [commit for commit in self.candidates() if commit not in self.tried]
        return min(
            untried,
            key=lambda commit: abs(
                2 * (self.ancestors[commit] & self.suspects).bit_count() - total
            ),
            default=None,
        )

    def mark(self, commit: str, is_bad: bool | None) -> None:
        self.tried.add(commit)
        if is_bad is not None:
            self.suspects &= self.ancestors[commit] if is_bad else ~self.ancestors[commit]


class Probe(NamedTuple):
    """One commit that bisect tried."""

    commit: str
    subject: str
    is_bad: bool | None  # None: it could not be judged
    worst: Verdict | None = None
    trouble: str = ""

    @property
    def outcome(self) -> str:
        word = "skipped" if self.is_bad is None else "bad" if self.is_bad else "good"
        return f"{word}: {self.trouble}" if self.trouble else word


class BisectResult(NamedTuple):
    command: str
    started: datetime
    good: str
    probes: Sequence[Probe]
    candidates: Sequence[str]  # oldest first

    @property
    def commit(self) -> str | None:
        return self.candidates[0] if len(self.candidates) == 1 else None
