"""Read back a run's output: from its note, or from an attachment where the note has only a part."""

import re
import zlib
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError
from agmo_bench.model import Baseline
from agmo_bench.report.abridge import CUT_MARK
from agmo_bench.vault import files
from agmo_bench.vault.format.output import STREAMS, read_stream_blocks
from agmo_bench.vault.format.run_note import read_run

_ATTACHMENT_LINK = re.compile(r"_attachments/([^/\\|\]\n]+-output\.txt(?:\.gz)?)\|")
_STREAM_LABEL = rf"(?m)^\[({'|'.join(STREAMS)})\]\n"
_MAX_ATTACHMENT_BYTES = 100_000_000
_GZIP_WBITS = 31


class StoredOutput(NamedTuple):
    """A run's output, as far as it was saved."""

    streams: list[str]  # those that metrics are read from
    is_cut: bool  # its middle is missing


def read_output(
    path: Path, attachments: Path, max_bytes: int = _MAX_ATTACHMENT_BYTES
) -> StoredOutput | None:
    """Read a note's output, or return None if it has none.

    An output that was too long for the note is whole only if its attachment can be read.
    """
    text = files.read_text(path)
    blocks = read_stream_blocks(text)
    is_cut = any(CUT_MARK.search(block) for block in blocks.values())
    if is_cut:
        names = _ATTACHMENT_LINK.findall(text)
        whole_blocks = _read_attachment(attachments / names[-1], max_bytes) if names else {}
        if whole_blocks:
            blocks = whole_blocks
            is_cut = False

    metric_streams = ("file",) if "file" in blocks else STREAMS
    streams = [blocks[name] for name in metric_streams if name in blocks]
    if is_cut:
        streams = [CUT_MARK.sub("", stream) for stream in streams]
    return StoredOutput(streams, is_cut) if streams else None


def baseline_output(baseline: Baseline, folder: Path, max_bytes: int) -> StoredOutput | None:
    """Read a baseline's output from its own note, or else from the run that it was taken from.

    Its own may be cut, or stale after an update by version 0.1.
    """
    attachments = folder / "_attachments"
    output = None
    if baseline.path and not baseline.readout.is_stale:
        output = read_output(baseline.path, attachments, max_bytes)
    if output and not output.is_cut:
        return output
    source = folder / f"{baseline.source}.md"
    if not baseline.source or not source.is_file():
        return output
    if read_run(source).started != baseline.started:  # a later run has taken a deleted one's name
        return output
    return read_output(source, attachments, max_bytes) or output


def _read_attachment(path: Path, max_bytes: int) -> dict[str, str]:
    """Read an attached output by stream. Returns {} if it is unreadable, too large or ambiguous."""
    try:
        data = files.read_bytes(path, max_bytes)
        if path.suffix == ".gz":
            data = zlib.decompressobj(wbits=_GZIP_WBITS).decompress(data, max_bytes)
            if len(data) == max_bytes:
                return {}
    except (BenchError, zlib.error):
        return {}
    _, *parts = re.split(_STREAM_LABEL, data.decode(errors="replace"))
    names = parts[::2]
    texts = parts[1::2]
    if len(set(names)) < len(names):  # the output itself holds a line like a label
        return {}
    return dict(zip(names, texts, strict=True))
