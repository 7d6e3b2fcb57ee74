"""The Raw Output section: a fenced block for each stream, whose first line names the stream."""

from collections.abc import Mapping

from agmo_bench.report.abridge import MAX_RAW_BYTES, abridged, unusual_passages
from agmo_bench.report.escape import fenced, unescape_templater
from agmo_bench.report.formatting import pluralised
from agmo_bench.report.obsidian import folded_callout
from agmo_bench.report.slots import Slot
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.record import fence_entry, read_record

STREAMS = ("stdout", "stderr", "file")
_STREAM_BY_LABEL = {f"[{stream}]": stream for stream in STREAMS}
_NO_OUTPUT = "[no output]"
_MAX_UNFOLDED_LINES = 20
_MAX_UNFOLDED_CHARACTERS = 2000


def output_blocks(streams: Mapping[str, str], may_fold: bool = False) -> tuple[str, bool]:
    """Write a fenced block for each stream, and say whether the blocks hold all of the output."""
    streams = {name: text for name, text in streams.items() if text and not text.isspace()}
    # Unusual passages are kept from the middle of a long output. A row may come to follow a number
    # there, on a machine that the whole output was never synced to.
    passages = {}
    for name, text in streams.items():
        if len(text) > MAX_RAW_BYTES // 8:
            passages[name] = unusual_passages(text)

    budget = MAX_RAW_BYTES  # for each stream; it shrinks until all the blocks fit
    while True:
        kept = {}
        for name, text in streams.items():
            kept[name] = abridged(text, budget, passages.get(name, ()))
        blocks = "\n\n".join(fenced(f"[{name}]", text) for name, text in kept.items())
        if may_fold and _is_long(blocks):
            line_count = sum(map(_count_lines, streams.values()))
            blocks = folded_callout(f"{pluralised(line_count, 'line')} of output", blocks)
        if len(blocks.encode(errors="replace")) <= MAX_RAW_BYTES:
            return blocks or fenced(_NO_OUTPUT), kept == streams
        budget = budget * 9 // 10


def _is_long(text: str) -> bool:
    return text.count("\n") > _MAX_UNFOLDED_LINES or len(text) > _MAX_UNFOLDED_CHARACTERS


def _count_lines(text: str) -> int:
    return text.removesuffix("\n").count("\n") + 1


def output_slots(blocks: Mapping[str, str]) -> list[Slot]:
    """Make the slots of a baseline's Raw Output, in which a row's value is looked for."""
    slots = []
    for stream in STREAMS:
        text = fenced(f"[{stream}]", blocks[stream]) if stream in blocks else ""
        slots.append(Slot(stream, text, "fence", "Raw Output"))
    return slots


def read_stream_blocks(text: str) -> dict[str, str]:
    """Read a note's Raw Output, by stream.

    Blocks that a person typed count as stdout, but only where the generated ones have gone.
    """
    outline = Outline(text)
    fences = _recorded_fences(text, outline)
    if section := outline.section("Raw Output"):
        fences += section.fences

    blocks: dict[str, str] = {}
    typed_blocks = []
    for fence in fences:
        first_line, _, rest = unescape_templater(outline.fence_text(fence)).partition("\n")
        if first_line in _STREAM_BY_LABEL:
            blocks.setdefault(_STREAM_BY_LABEL[first_line], rest)
        elif first_line != _NO_OUTPUT:
            typed_blocks.append(f"{first_line}\n{rest}")
    if typed_blocks and not blocks:
        return {"stdout": "\n".join(typed_blocks)}
    return blocks


def _recorded_fences(text: str, outline: Outline) -> list[range]:
    """Find the fences that the note's record lists as output, wherever they were moved."""
    record = read_record(text) or {}
    entries = [entry for stream in STREAMS for entry in record.get(stream, ())]
    if not entries:
        return []
    return [
        fence for fence in outline.fences() if fence_entry(outline.fence_lines(fence)) in entries
    ]
