"""Shortening a long text, with a mark where something is left out."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence

MAX_RAW_BYTES = 256_000
# The mark, with the two lines that the cut broke.
CUT_MARK = re.compile(r"(?m)^.*+\n\[… [\d,]+ characters left out …\]\n.*+")
_MARK_BYTES = 50
_MAX_RARE_COUNT = 20  # a wording on more lines than this is not rare
_CONTEXT_LINES = 2
_BLOCK_SIZE = 1 << 20
_NO_DIGITS = str.maketrans("", "", "0123456789")


def unusual_passages(text: str) -> list[range]:
    """Find the lines whose wording is rare, with their neighbours, as ranges of characters.

    In a long log, those are the results and headings. If they are too many, none is returned.
    """
    counts = Counter(hash(line.translate(_NO_DIGITS)) for line in _lines_of(text))
    passages: list[range] = []
    line_starts = deque([0], maxlen=_CONTEXT_LINES + 1)  # of this line and of those before it
    size = 0
    for line in _lines_of(text):
        line_end = line_starts[-1] + len(line)
        wording = line.translate(_NO_DIGITS)
        if counts[hash(wording)] <= _MAX_RARE_COUNT:
            size += len(wording)
            if size > MAX_RAW_BYTES:
                return []
            start = line_starts[0]
            if passages and start <= passages[-1].stop + 1:
                start = passages.pop().start
            passages.append(range(start, _end_of_context(text, line_end)))
        line_starts.append(line_end + 1)
    return passages


def _lines_of(text: str) -> Iterator[str]:
    """Yield the lines a block at a time, since a list of them all takes three times the memory."""
    start = 0
    while (end := text.find("\n", start + _BLOCK_SIZE)) != -1:
        yield from text[start:end].split("\n")
        start = end + 1
    yield from text[start:].split("\n")


def _end_of_context(text: str, line_end: int) -> int:
    """Return where the lines of context after a line end."""
    for _ in range(_CONTEXT_LINES):
        line_end = text.find("\n", line_end + 1)
        if line_end == -1:
            return len(text)
    return line_end


def abridged(text: str, max_bytes: int, passages: Sequence[range] = ()) -> str:
    """Shorten a text to about `max_bytes`, keeping its start and its end.

    The passages are kept too, if they all fit in half of that.
    """
    if len(text) <= max_bytes and len(_utf8(text)) <= max_bytes:
        return text
    passage_bytes = sum(len(_utf8(text[part.start : part.stop])) + _MARK_BYTES for part in passages)
    if passage_bytes > max_bytes // 2:
        passages = ()
        passage_bytes = 0
    half = (max_bytes - passage_bytes) // 2
    head = _utf8(text[:half])[:half].decode(errors="ignore")
    tail = _utf8(text[-half:])[-half:].decode(errors="ignore")
    kept = [range(len(head)), *passages, range(len(text) - len(tail), len(text))]
    pieces = []
    position = 0
    for part in sorted(kept, key=lambda part: part.start):
        if part.start > position:
            pieces.append(f"\n[… {part.start - position:,} characters left out …]\n")
        pieces.append(text[max(position, part.start) : part.stop])
        position = max(position, part.stop)
    return "".join(pieces)


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")
