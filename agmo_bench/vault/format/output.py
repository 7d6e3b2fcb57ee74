"""The Raw Output section."""

from collections.abc import Mapping

from agmo_bench.report.abridge import MAX_RAW_BYTES, abridged, unusual_passages
from agmo_bench.report.escape import fenced, join_templater
from agmo_bench.report.figures import counted
from agmo_bench.report.obsidian import folded
from agmo_bench.report.slots import Slot
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.record import fence_entry, record_of

_MOST_PLAIN_LINES = 20
STREAMS = ("stdout", "stderr", "file")


def output_blocks(
    streams: Mapping[str, str], most: int = MAX_RAW_BYTES, may_fold: bool = False
) -> tuple[str, bool]:
    """Write a fenced block for each stream, and say whether they hold all of it."""
    streams = {name: text for name, text in streams.items() if text and not text.isspace()}
    # A row may come to follow a number in the middle, on a machine that the whole output was never
    # synced to.
    passages = {
        name: unusual_passages(text) for name, text in streams.items() if len(text) > most // 8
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
            lines = sum(text.count("\n") + (not text.endswith("\n")) for text in streams.values())
            blocks = folded(f"{counted(lines, 'line')} of output", blocks)
        if len(blocks.encode(errors="replace")) <= most:
            return blocks or fenced("[no output]"), kept == streams
        share = share * 9 // 10


def stream_blocks(text: str) -> dict[str, str]:
    """Read a note's Raw Output, by stream.

    A block that was typed in counts only where ours has gone.
    """
    outline = Outline(text)
    section = outline.section("Raw Output")
    ours = [entry for stream in STREAMS for entry in (record_of(text) or {}).get(stream, ())]
    fences = [fence for part in outline.sections for fence in part.fences]
    recorded = [
        fence
        for fence in fences
        if ours and fence_entry(outline.lines[fence.start : fence.stop]) in ours
    ]
    blocks: dict[str, str] = {}
    typed = []
    for fence in (*recorded, *(section.fences if section else ())):
        first, _, rest = join_templater(outline.fence_text(fence)).partition("\n")
        if first in (f"[{stream}]" for stream in STREAMS):
            blocks.setdefault(first[1:-1], rest)
        elif first != "[no output]":
            typed.append(f"{first}\n{rest}")
    return blocks or ({"stdout": "\n".join(typed)} if typed else {})


def output_slots(blocks: Mapping[str, str]) -> list[Slot]:
    """Give the slots of a baseline's Raw Output, in which a row's value is looked for."""
    return [
        Slot(
            stream,
            fenced(f"[{stream}]", blocks[stream]) if stream in blocks else "",
            "fence",
            "Raw Output",
        )
        for stream in STREAMS
    ]
