"""A note's Raw Output, read back."""

import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError
from agmo_bench.model import Baseline
from agmo_bench.report.abridge import CUT
from agmo_bench.vault import files
from agmo_bench.vault.format.output import STREAMS, stream_blocks
from agmo_bench.vault.format.run_note import read_run

_ATTACHED = re.compile(r"_attachments/([^/\\|\]\n]+-output\.txt(?:\.gz)?)\|")
_MOST_ATTACHED = 100_000_000


class StoredOutput(NamedTuple):
    streams: list[str]  # what metrics are read from
    is_cut: bool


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
