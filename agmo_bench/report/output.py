"""A command's output inside a note."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate

from agmo_bench.report.escape import fenced
from agmo_bench.report.figures import counted
from agmo_bench.report.obsidian import folded

MAX_RAW_BYTES = 256_000
_MOST_PLAIN_LINES = 20
_MOST_ALIKE, _AROUND = 20, 2  # lines
_MARK_BYTES = 50
_NO_DIGITS = str.maketrans("", "", "0123456789")
STREAMS = ("stdout", "stderr", "file")
CUT = re.compile(
    r"(?m)^.*+\n\[… [\d,]+ characters left out …\]\n.*+"
)  # with the two lines that it broke


def _unusual_passages(text: str) -> list[range]:
    """The lines whose wording is rare, with their neighbours. In a long log, those are the results and headings."""
    wordings = text.translate(_NO_DIGITS).split("\n")
    counts = Counter(wordings)
    rare = [at for at, wording in enumerate(wordings) if counts[wording] <= _MOST_ALIKE]
    if sum(len(wordings[at]) for at in rare) > MAX_RAW_BYTES:
        return []
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    passages: list[range] = []
    for at in rare:
        start, stop = starts[max(0, at - _AROUND)], starts[min(len(wordings), at + _AROUND + 1)] - 1
        if passages and start <= passages[-1].stop + 1:
            start = passages.pop().start
        passages.append(range(start, stop))
    return passages


def abridged(text: str, most: int, passages: Sequence[range] = ()) -> str:
    """The start and the end, within about `most` bytes; and the passages, if they all fit in half of that."""
    if len(text) <= most and len(text.encode(errors="replace")) <= most:
        return text
    needed = sum(
        len(text[part.start : part.stop].encode(errors="replace")) + _MARK_BYTES
        for part in passages
    )
    if needed > most // 2:
        passages, needed = (), 0
    half = (most - needed) // 2
    start = text[:half].encode(errors="replace")[:half].decode(errors="ignore")
    end = text[-half:].encode(errors="replace")[-half:].decode(errors="ignore")
    parts = [range(len(start)), *passages, range(len(text) - len(end), len(text))]
    pieces, reached = [], 0
    for part in sorted(parts, key=lambda part: part.start):
        if part.start > reached:
            pieces.append(f"\n[… {part.start - reached:,} characters left out …]\n")
        pieces.append(text[max(reached, part.start) : part.stop])
        reached = max(reached, part.stop)
    return "".join(pieces)


def output_blocks(
    streams: Mapping[str, str], most: int = MAX_RAW_BYTES, may_fold: bool = False
) -> tuple[str, bool]:
    """A fenced block for each stream, and whether they hold all of it."""
    streams = {name: text for name, text in streams.items() if text and not text.isspace()}
    # A row may come to follow a number in the middle, on a machine that the whole output was never synced to.
    passages = {
        name: _unusual_passages(text) for name, text in streams.items() if len(text) > most // 8
    }
    share = most
    while True:
        kept = {
            name: abridged(text, share, passages.get(name, ())) for name, text in streams.items()
        }
        blocks = "\n\n".join(fenced(f"[{name}]", text) for name, text in kept.items())
        if may_fold and (
            blocks.count("\n") > _MOST_PLAIN_LINES or len(blocks) > _MOST_PLAIN_LINES * 100
        ):
            lines = sum(len(text.splitlines()) for text in streams.values())
            blocks = folded(f"{counted(lines, 'line')} of output", blocks)
        if len(blocks.encode(errors="replace")) <= most:
            return blocks or fenced("[no output]"), kept == streams
        share = share * 9 // 10
