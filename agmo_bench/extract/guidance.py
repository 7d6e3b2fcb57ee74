"""The input and the result of an extraction: the user's `Guidance`, and the `Extraction`."""

import glob
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from agmo_bench.model import Metric
from agmo_bench.rows.matching import matches_any
from agmo_bench.settings.options import Benchmark
from agmo_bench.units import Amount

COUNT_OR_ID = "a count or an id"  # a reason for leaving a number out, which marks counts of work


class LeftOut(NamedTuple):
    """A number that is not a metric."""

    name: str
    line: int  # from 1
    reason: str
    role: Literal["spread", "setting", "incidental"]
    amount: Amount
    is_in_doubt: bool = False  # it was left out on a guess, and may be a result


class KeptNumber(NamedTuple):
    """A number that is a metric, or one sample of it."""

    name: str
    line: int  # from 1
    reason: str
    amount: Amount
    may_be_a_case: bool = False  # if it is pooled, it may still be a case of its own


class Mark(NamedTuple):
    """The columns of a number in its line, and what it was taken for."""

    start: int
    end: int
    role: str  # metric, spread, setting or incidental
    rule: str
    name: str = ""


class Extraction(NamedTuple):
    """The metrics in an output, and what became of its other numbers."""

    metrics: tuple[Metric, ...]
    warnings: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    lines: Sequence[str] = ()  # the output as a terminal would show it, which line numbers refer to
    kept: tuple[KeptNumber, ...] = ()
    tools_lines: bytes = b""  # 1 for each line that a tool's reader has dealt with

    @property
    def numbers(self) -> list[KeptNumber | LeftOut]:
        """Every number that a reader found, whether or not it became a metric."""
        return [*self.kept, *self.left_out]

    def is_a_tools_line(self, index: int) -> bool:
        """Whether a tool's reader has dealt with a line. `index` counts from 0."""
        return index < len(self.tools_lines) and bool(self.tools_lines[index])


class Guidance(NamedTuple):
    """The options with which a user corrects what is guessed."""

    pattern: Sequence[str] = ()
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    format: str | None = None
    label: str = ""  # of the part of an output that is read; a glob may include it

    @classmethod
    def of(cls, benchmark: Benchmark) -> "Guidance":
        """Take the guidance from a benchmark's options."""
        return cls(benchmark.pattern, benchmark.only, benchmark.skip, benchmark.format)

    def for_names(self, names: Iterable[str]) -> "Guidance":
        """Return guidance that wants just these metrics. A `*` or `[` in a name is plain text."""
        return self._replace(only=[glob.escape(name) for name in names], skip=())

    def wants(self, name: str) -> bool:
        """Whether --only and --skip let a metric through."""
        if self.only and not self._matches(name, self.only):
            return False
        return not (self.skip and self._matches(name, self.skip))

    def _matches(self, name: str, globs: Sequence[str]) -> bool:
        if self.label and matches_any(f"{self.label} {name}", globs):
            return True
        return matches_any(name, globs)
