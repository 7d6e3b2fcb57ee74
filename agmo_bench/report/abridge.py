"""Shortening a long text, with a mark where something is left out."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence

MAX_RAW_BYTES = 256_000
_MOST_ALIKE = 20  # lines
_AROUND = 2
_BLOCK = 1 << 20
_MARK_BYTES = 50
_NO_DIGITS = str.maketrans("", "", "0123456789")
# With the two lines that it broke.
CUT = re.compile(r"(?m)^.*+\n\[… [\d,]+ characters left out …\]\n.*+")


def _lines_of(text: str) -> Iterator[str]:
    """Yield the lines a block at a time, since a list of them all takes three times the text."""
    start = 0
    while (end := text.find("\n", start + _BLOCK)) != -1:
        yield from text[start:end].split("\n")
        start = end + 1
    yield from text[start:].split("\n")


def _wordings_of(text: str) -> Iterator[str]:
    return (line.translate(_NO_DIGITS) for line in _lines_of(text))


def unusual_passages(text: str) -> list[range]:
    """The lines whose wording is rare, with their neighbours.

    In a long log, those are the results and headings.
    """
    counts = Counter(map(hash, _wordings_of(text)))
    passages: list[range] = []
    starts = deque([0], maxlen=_AROUND + 1)  # of this line and of those before it
    size = 0
    for line in _lines_of(text):
        end = starts[-1] + len(line)
        wording = line.translate(_NO_DIGITS)
        if counts[hash(wording)] <= _MOST_ALIKE:
            size += len(wording)
            if size > MAX_RAW_BYTES:
                return []
            joins_the_last = passages and starts[0] <= passages[-1].stop + 1
            start = passages.pop().start if joins_the_last else starts[0]
            passages.append(range(start, _end_of_later_lines(text, end)))
        starts.append(end + 1)
    return passages


def _end_of_later_lines(text: str, end: int) -> int:
    for _ in range(_AROUND):
        end = text.find("\n", end + 1)
        if end == -1:
            return len(text)
    return end


def abridged(text: str, most: int, passages: Sequence[range] = ()) -> str:
    """The start and the end, within about `most` bytes; and the passages, if they all fit in half
    of that.
    """
    if len(text) <= most and len(text.encode(errors="replace")) <= most:
        return text
    needed = sum(
        len(text[part.start : part.stop].encode(errors="replace")) + _MARK_BYTES
        for part in passages
    )
    if needed > most // 2:
        passages = ()
        needed = 0
    half = (most - needed) // 2
    start = text[:half].encode(errors="replace")[:half].decode(errors="ignore")
    end = text[-half:].encode(errors="replace")[-half:].decode(errors="ignore")
    parts = [range(len(start)), *passages, range(len(text) - len(end), len(text))]
    pieces = []
    reached = 0
    for part in sorted(parts, key=lambda part: part.start):
        if part.start > reached:
            pieces.append(f"\n[… {part.start - reached:,} characters left out …]\n")
        pieces.append(text[max(reached, part.start) : part.stop])
        reached = max(reached, part.stop)
    return "".join(pieces)
