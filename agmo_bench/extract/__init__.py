"""Text in, metrics out, with no I/O.

Readers take turns on a `Page`, and each claims the lines that it understood: JSON documents, then known tools, then
the shapes that any output may have. `selection` keeps the headline figures among what the shapes found, and `collect`
names them and joins repeats.
"""

from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.model import Metric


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

    patterns: Sequence[str] = ()
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    format: str | None = None


def extract(*streams: bytes, guidance: Guidance | None = None, expected: frozenset[str] = frozenset()) -> Extraction:
    """`expected` holds the baseline's names: a figure that it lists is never left out on a guess."""
    # Reading a note needs only `direction` from this package, so the readers load here.
    from agmo_bench.extract.pipeline import read_output

    return read_output(streams, guidance or Guidance(), expected)
