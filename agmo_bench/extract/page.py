"""An output as a list of lines, which readers claim as they understand them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from agmo_bench.errors import BenchError
from agmo_bench.extract.screen import screen_blocks

MAX_LINE_LENGTH = 10_000  # characters
MAX_METRICS = 10_000
MAX_SHAPES = 100_000  # that are remembered at once
MAX_READ_LINES = 100_000  # lines with figures; of more than this, a sample is read
# The lines or rows of one case that are read whole, so that the rules see how they relate.
# The rest give only their values.
MAX_READ_IN_FULL = 50
_MIN_READ_PER_SHAPE = 10
_SAMPLE_WARNING = (
    f"More than {MAX_READ_LINES:,} lines hold figures. Of the lines that recur, a sample was read."
)
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_ID_SHAPE = re.compile(rb"\b(?=0*+[-a-f])[0a-f]{8,}+(?:-[0a-f]{4,}+)*+\b")  # a hash or a UUID
_Row = TypeVar("_Row")


def too_many_metrics(count: int) -> BenchError:
    """Return the error for an output with more metrics than a run may have."""
    return BenchError(
        f"The output holds at least {count:,} metrics, and the limit is {MAX_METRICS:,}. "
        "Choose the ones to keep with --only."
    )


def shape_of(line: str) -> bytes:
    """Return a line with each digit made 0, so that lines that differ only in digits are equal."""
    return line.encode().translate(_DIGITS_TO_ZERO)


def shape_without_ids(line: str) -> bytes:
    """Return a line's shape, with all hashes and UUIDs made equal too."""
    return _ID_SHAPE.sub(b"a0", shape_of(line))


def _is_in_sample(index: int, share: float) -> bool:
    """Whether an index is in an evenly spread sample of this share of all indexes.

    Multiples of the golden ratio have no period that could fall in step with a cycle of cases.
    """
    return index * 0.6180339887498949 % 1 <= share


class Page:
    """The lines of an output as a terminal would show them, and which of them have been read."""

    def __init__(
        self, streams: Iterable[bytes], markers: Iterable[str], mask: Callable[[str], str]
    ) -> None:
        """Decode the streams, hide secrets with `mask`, and note which of the `markers` occur."""
        self.lines: list[str] = []
        self.stream_starts: list[int] = []
        self.markers: set[str] = set()  # only the readers of these tools need to be loaded
        unseen = set(markers)
        for stream in list(streams) or [b""]:
            self.stream_starts.append(len(self.lines))
            for block in map(mask, screen_blocks(stream)):
                self.markers |= {marker for marker in unseen if marker in block}
                unseen -= self.markers
                self.lines += block.removesuffix("\n").split("\n")
            self.lines.append("")

        self.claimed = bytearray(len(self.lines))  # 1 for each line that has been read
        self.warnings: list[str] = []
        self.is_filtered = False  # --only or --skip may bring the metrics within the limit

    def claim(self, start: int, stop: int | None = None) -> None:
        """Mark one line, or a range of lines, as read."""
        if stop is None:
            stop = start + 1
        stop = min(stop, len(self.lines))
        self.claimed[start:stop] = b"\x01" * (stop - start)

    def text(self, index: int) -> str:
        """Return a line that is still to be read, or else ""."""
        if not 0 <= index < len(self.lines) or self.claimed[index]:
            return ""
        line = self.lines[index]
        return line if len(line) <= MAX_LINE_LENGTH else ""

    def unclaimed_lines(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, str]]:
        """Yield the index and text of each line that is still to be read and is not empty."""
        lines = self.lines
        claimed = self.claimed
        stop = len(lines) if stop is None else min(stop, len(lines))
        for index in range(start, stop):
            if not claimed[index] and 0 < len(lines[index]) <= MAX_LINE_LENGTH:
                yield index, lines[index]

    def lines_passing(self, test: Callable[[str], object]) -> Iterator[tuple[int, str]]:
        """Yield the free lines that hold a digit and pass `test`.

        A log repeats a few shapes of line, so each shape is tested once.
        """
        passes: dict[bytes, bool] = {}
        for index, line in self.unclaimed_lines():
            shape = shape_of(line)
            if shape not in passes:
                if len(passes) > MAX_SHAPES:
                    passes.clear()
                without_ids = _ID_SHAPE.sub(b"a0", shape)
                if without_ids not in passes:
                    passes[without_ids] = b"0" in shape and bool(test(line))
                passes[shape] = passes[without_ids]
            if passes[shape]:
                yield index, line

    def claim_all_but_a_sample(self, indexes: Sequence[int]) -> None:
        """Claim all but a sample of these lines if they are too many, to bound time and memory.

        Only lines of a recurring shape are dropped.
        """
        if len(indexes) <= MAX_READ_LINES:
            return
        share = MAX_READ_LINES / len(indexes)
        counts: Counter[int] = Counter()
        for index in reversed(indexes):  # a summary or a last epoch comes at the end
            shape = hash(shape_without_ids(self.lines[index]))
            counts[shape] += 1
            is_recurring = counts[shape] > _MIN_READ_PER_SHAPE
            self.claimed[index] = is_recurring and not _is_in_sample(index, share)
        self.warnings.append(_SAMPLE_WARNING)

    def sampled(self, rows: list[_Row]) -> list[_Row]:
        """Return the rows, or a sample of them if they are too many."""
        if len(rows) <= MAX_READ_LINES:
            return rows
        self.warnings.append(_SAMPLE_WARNING)
        share = MAX_READ_LINES / len(rows)
        return [row for index, row in enumerate(rows) if _is_in_sample(index, share)]

    def expect_metrics(self, count: int) -> None:
        """Raise if this many metrics would pass the limit, before the slow work of reading them."""
        if count > MAX_METRICS and not self.is_filtered:
            raise too_many_metrics(count)

    def matching(self, pattern: str) -> Iterator[tuple[int, re.Match[str]]]:
        """Yield the index and match of each free line whose start matches a pattern."""
        compiled = re.compile(pattern)
        for index, line in self.unclaimed_lines():
            if match := compiled.match(line):
                yield index, match

    def discard(self, pattern: str) -> None:
        """Claim each line whose start matches a pattern, so that nothing reads it."""
        for index, _ in self.matching(pattern):
            self.claim(index)

    def paragraph(self, start: int) -> range:
        """Return the lines from `start` up to the next blank or claimed one."""
        stop = start
        while self.text(stop).strip():
            stop += 1
        return range(start, stop)
