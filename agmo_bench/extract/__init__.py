"""Text in, metrics out, with no I/O.

Readers take turns on a `Page`, and each claims the lines that it understood: JSON documents, then known tools, then
the shapes that any output may have. `selection` keeps the headline figures among what the shapes found, and `collect`
names them and joins repeats.
"""

from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.compare.matching import matches_any
from agmo_bench.errors import WrongUsage
from agmo_bench.model import Metric

SHAPES = ("json", "prometheus", "table", "lines")


class LeftOut(NamedTuple):
    name: str
    line: int
    reason: str


class Extraction(NamedTuple):
    metrics: tuple[Metric, ...]
    warnings: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()


class Guidance(NamedTuple):
    """How a user corrects the guesses."""

    pattern: Sequence[str] = ()
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    format: str | None = None

    def wants(self, name: str) -> bool:
        return (not self.only or matches_any(name, self.only)) and not (self.skip and matches_any(name, self.skip))

    def check(self) -> None:
        """Before the slow work."""
        from agmo_bench.extract.patterns import compile_pattern
        from agmo_bench.extract.tools import TOOLS

        for pattern in self.pattern:
            compile_pattern(pattern)
        formats = ["shapes", *SHAPES, *sorted(tool.name for tool in TOOLS)]
        if self.format not in (None, *formats):
            raise WrongUsage(f"There is no format {self.format!r}. Choose one of: {', '.join(formats)}.")


def extract(*streams: bytes, guidance: Guidance | None = None, expected: frozenset[str] = frozenset()) -> Extraction:
    """`expected` holds the baseline's names: a figure that it lists is never left out on a guess."""
    # Reading a note needs only `direction` from this package, so the readers load here.
    from agmo_bench.extract.pipeline import read_output

    return read_output(streams, guidance or Guidance(), expected)
