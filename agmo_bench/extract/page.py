"""An output as lines that readers claim."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from agmo_bench.errors import BenchError
from agmo_bench.extract.screen import screen_blocks

MAX_LINE = 10_000
_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"000000000")
MOST_SHAPES = 100_000
MAX_METRICS = 10_000
# Lines or rows of one case, so that the rules see how they relate. The rest give only values.
READ_IN_FULL = 50
MOST_READ = 100_000  # lines
_RARE = 10
SAMPLED = f"More than {MOST_READ:,} lines hold figures. Of the lines that recur, a sample was read."
# In a shape: a hash or a UUID.
_IDENTIFIER = re.compile(rb"\b(?=0*+[-a-f])[0a-f]{8,}+(?:-[0a-f]{4,}+)*+\b")
_Row = TypeVar("_Row")


def too_many_metrics(count: int) -> BenchError:
    return BenchError(
        f"The output holds {count:,} metrics or more, and a run keeps {MAX_METRICS:,}. "
        "Choose with --only."
    )


def shape_of(line: str) -> bytes:
    return line.encode().translate(_DIGITS_ALIKE)


def shape_without_ids(line: str) -> bytes:
    return _IDENTIFIER.sub(b"a0", shape_of(line))


def scattered(index: int) -> float:
    """Map an index to 0-1 evenly, with no period that could fall in step with a cycle of cases."""
    return index * 0.6180339887498949 % 1


class Page:
    def __init__(
        self, streams: Iterable[bytes], markers: Iterable[str], mask: Callable[[str], str]
    ) -> None:
        self.lines: list[str] = []
        self.warnings: list[str] = []
        # Those that occur, which saves loading the readers of other tools.
        self.markers: set[str] = set()
        self.is_filtered = False  # --only or --skip may bring the metrics within the limit
        self.stream_starts: list[int] = []
        absent = set(markers)
        for stream in list(streams) or [b""]:
            self.stream_starts.append(len(self.lines))
            for block in map(mask, screen_blocks(stream)):
                self.markers |= {marker for marker in absent - self.markers if marker in block}
                self.lines += block.removesuffix("\n").split("\n")
            self.lines.append("")
        self.claimed = bytearray(len(self.lines))
        self.unknown_documents: list[range] = []  # the lines of JSON that no tool's reader knows
        self.tools_lines = b""  # 1 for each line that a tool's reader has claimed
        self.earlier_lines: Sequence[str] = ()  # of the baseline's output

    def note_tools_lines(self) -> None:
        """Record what is claimed so far, before the layouts take their turn."""
        claimed = self.claimed.copy()
        for lines in self.unknown_documents:
            claimed[lines.start : lines.stop] = bytes(len(lines))
        self.tools_lines = bytes(claimed)

    def claim(self, start: int, stop: int | None = None) -> None:
        stop = min(start + 1 if stop is None else stop, len(self.lines))
        self.claimed[start:stop] = b"\x01" * (stop - start)

    def text(self, index: int) -> str:
        """Give a line that is still to be read, and otherwise nothing."""
        if (
            not 0 <= index < len(self.lines)
            or self.claimed[index]
            or len(self.lines[index]) > MAX_LINE
        ):
            return ""
        return self.lines[index]

    def free(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, str]]:
        lines = self.lines
        claimed = self.claimed
        for index in range(start, len(lines) if stop is None else min(stop, len(lines))):
            if not claimed[index] and 0 < len(lines[index]) <= MAX_LINE:
                yield index, lines[index]

    def sift(self, test: Callable[[str], object]) -> Iterator[tuple[int, str]]:
        """The free lines with a digit that pass `test`.

        A log repeats a few shapes of line, so each is tested once.
        """
        passes: dict[bytes, bool] = {}
        for index, line in self.free():
            shape = shape_of(line)
            if shape not in passes:
                if len(passes) > MOST_SHAPES:
                    passes.clear()
                without_ids = _IDENTIFIER.sub(b"a0", shape)
                if without_ids not in passes:
                    passes[without_ids] = b"0" in shape and bool(test(line))
                passes[shape] = passes[without_ids]
            if passes[shape]:
                yield index, line

    def thin(self, indexes: Sequence[int]) -> None:
        """Bounds time and memory: of too many lines, those of a recurring shape are claimed, all
        but a sample.
        """
        if len(indexes) <= MOST_READ:
            return
        share = MOST_READ / len(indexes)
        seen: Counter[int] = Counter()
        for index in reversed(indexes):  # a summary or a last epoch comes at the end
            shape = hash(shape_without_ids(self.lines[index]))
            seen[shape] += 1
            self.claimed[index] = seen[shape] > _RARE and scattered(index) > share
        self.warnings.append(SAMPLED)

    def expect_metrics(self, count: int) -> None:
        """Refuses as soon as the limit is known to be passed, before the slow work."""
        if count > MAX_METRICS and not self.is_filtered:
            raise too_many_metrics(count)

    def sampled(self, rows: list[_Row]) -> list[_Row]:
        if len(rows) <= MOST_READ:
            return rows
        self.warnings.append(SAMPLED)
        return [row for index, row in enumerate(rows) if scattered(index) <= MOST_READ / len(rows)]

    def matching(self, pattern: str) -> Iterator[tuple[int, re.Match[str]]]:
        match = re.compile(pattern).match
        return ((index, found) for index, line in self.free() if (found := match(line)))

    def discard(self, pattern: str) -> None:
        for index, _ in self.matching(pattern):
            self.claim(index)

    def paragraph(self, start: int) -> range:
        """Give the lines from `start` to the next blank one."""
        stop = start
        while self.text(stop).strip():
            stop += 1
        return range(start, stop)
