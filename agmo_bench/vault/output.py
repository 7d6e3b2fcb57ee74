"""A note's Raw Output, read back."""

import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError
from agmo_bench.model import Baseline
from agmo_bench.report.escape import join_templater
from agmo_bench.report.output import CUT, STREAMS
from agmo_bench.report.record import fence_entry, record_of
from agmo_bench.vault import files
from agmo_bench.vault.notes import read_run
from agmo_bench.vault.outline import Outline

_ATTACHED = re.compile(r"_attachments/([^/\\|\]\n]+-output\.txt(?:\.gz)?)\|")
_MOST_ATTACHED = 100_000_000


class StoredOutput(NamedTuple):
    streams: list[str]  # what metrics are read from
    is_cut: bool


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


def read_output(path: Path, attachments: Path, most: int = _MOST_ATTACHED) -> StoredOutput | None:
    """Read a note's output.

    An output that is too long for a note is whole only where its attachment is at hand.
    """
    text = files.read_text(path)
    blocks = stream_blocks(text)
    is_cut = any(CUT.search(block) for block in blocks.values())
    if (
        is_cut
        and (names := _ATTACHED.findall(text))
        and (whole := _attached(attachments / names[-1], most))
    ):
        blocks = whole
        is_cut = False
    streams = (
        [blocks["file"]]
        if "file" in blocks
        else [blocks[name] for name in STREAMS if name in blocks]
    )
    streams = [CUT.sub("", stream) for stream in streams] if is_cut else streams
    return StoredOutput(streams, is_cut) if streams else None


def baseline_output(baseline: Baseline, folder: Path, most: int) -> StoredOutput | None:
    """Read a baseline's output from its own note or, as after version 0.1, from its run's."""
    attachments = folder / "_attachments"
    is_its_own = baseline.path and not baseline.readout.is_stale
    output = read_output(baseline.path, attachments, most) if baseline.path and is_its_own else None
    source = folder / f"{baseline.source}.md"
    if (output and not output.is_cut) or not baseline.source or not source.is_file():
        return output
    if read_run(source).started != baseline.started:  # a deleted run's name is used again
        return output
    return read_output(source, attachments, most) or output


def _attached(path: Path, most: int) -> dict[str, str]:
    with suppress(BenchError, zlib.error):
        data = files.read_bytes(path, most)
        if path.suffix == ".gz":
            data = zlib.decompressobj(wbits=31).decompress(data, most)
            if len(data) == most:
                return {}
        _, *parts = re.split(rf"(?m)^\[({'|'.join(STREAMS)})\]\n", data.decode(errors="replace"))
        names = parts[::2]
        return dict(zip(names, parts[1::2], strict=True)) if len(set(names)) == len(names) else {}
    return {}
