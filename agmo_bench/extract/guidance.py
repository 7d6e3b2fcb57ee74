"""What goes into an extraction beside the output, and what comes out."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agmo_bench.model import Metric
from agmo_bench.rows.matching import matches_any
from agmo_bench.settings.options import Benchmark
from agmo_bench.units import Amount


class LeftOut(NamedTuple):
    """A number that is no metric."""

    name: str
    line: int  # from 1
    reason: str
    role: Literal["spread", "setting", "incidental"]
    amount: Amount
    is_in_doubt: bool = False  # it may be a result all the same


class KeptNumber(NamedTuple):
    """A number that is a metric, or one sample of it."""

    name: str
    line: int  # from 1
    reason: str
    amount: Amount
    may_be_a_case: bool = False  # if it is pooled: nothing says that it is a repeat


class Mark(NamedTuple):
    """The columns of a number in its line, and what it was taken for."""

    start: int
    end: int
    role: str  # metric, spread, setting or incidental
    rule: str
    name: str = ""


class Extraction(NamedTuple):
    metrics: tuple[Metric, ...]
    warnings: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    lines: Sequence[str] = ()  # the output as a terminal would show it, which line numbers refer to
    kept: tuple[KeptNumber, ...] = ()
    tools_lines: bytes = b""  # 1 for each line that a tool's reader has dealt with

    def is_a_tools_line(self, index: int) -> bool:
        return index < len(self.tools_lines) and bool(self.tools_lines[index])


class Guidance(NamedTuple):
    """How a user corrects the guesses."""

    pattern: Sequence[str] = ()
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    format: str | None = None
    label: str = ""  # of the part of an output that is read; a glob may include it

    @classmethod
    def of(cls, benchmark: Benchmark) -> "Guidance":
        return cls(benchmark.pattern, benchmark.only, benchmark.skip, benchmark.format)

    def wants(self, name: str) -> bool:
        def matches(globs: Sequence[str]) -> bool:
            with_label = self.label and matches_any(f"{self.label} {name}", globs)
            return bool(with_label) or matches_any(name, globs)

        is_chosen = not self.only or matches(self.only)
        return is_chosen and not (self.skip and matches(self.skip))
