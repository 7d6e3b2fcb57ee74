"""Store the outputs of several commands as one, each under a line that gives its label.

This is how `--each` stores its outputs. Each part is read by itself, and its label goes in front of
its metrics' names.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from agmo_bench.extract.guidance import Extraction, KeptNumber, LeftOut
from agmo_bench.model import Metric

_HEADING_START = "[agmo-bench: "
_HEADING = re.compile(rb"(?m)^\[agmo-bench: (.+)\]\r?$\n?")
_Number = TypeVar("_Number", KeptNumber, LeftOut)


def _heading(label: str) -> str:
    return f"{_HEADING_START}{label}]"


def with_part_label(label: str, name: str) -> str:
    """Put a part's label in front of a name."""
    return f"{label} {name}" if label and name else name


def names_under(label: str, names: frozenset[str]) -> frozenset[str]:
    """Return the names that start with a label, without it."""
    start = f"{label} " if label else ""
    return frozenset(name.removeprefix(start) for name in names if name.startswith(start))


def join_outputs(outputs: Mapping[str, bytes]) -> bytes:
    """Join one stream of each labelled command. An unlabelled output is returned as it is."""
    if "" in outputs:
        return outputs[""]
    lines = []
    for label, output in outputs.items():
        if output:
            lines += [_heading(label).encode(), output.removesuffix(b"\n")]
    return b"".join(line + b"\n" for line in lines)


def split_streams(streams: Sequence[bytes]) -> dict[str, list[bytes]]:
    """Return each label's part of every stream. An ordinary output has no labels."""
    parts: dict[str, list[bytes]] = {}
    if not any(stream.startswith(_HEADING_START.encode()) for stream in streams):
        return parts
    for index, stream in enumerate(streams):
        _, *pieces = _HEADING.split(stream)
        for label, output in zip(pieces[::2], pieces[1::2], strict=True):
            part = parts.setdefault(label.decode(errors="replace"), [b""] * len(streams))
            part[index] += output.removesuffix(b"\n")
    return parts


def merge_extractions(parts: Mapping[str, Extraction]) -> Extraction:
    """Merge the extractions of the parts, putting each part's label in front of its names."""
    metrics: list[Metric] = []
    warnings: list[str] = []
    left_out: list[LeftOut] = []
    kept: list[KeptNumber] = []
    lines: list[str] = []
    tools_lines = b""
    for label, part in parts.items():
        lines.append(_heading(label))
        offset = len(lines)
        for metric in part.metrics:
            line = offset + metric.line if metric.line else None
            metrics.append(replace(metric, name=with_part_label(label, metric.name), line=line))
        warnings += part.warnings
        left_out += [_in_merged_output(number, label, offset) for number in part.left_out]
        kept += [_in_merged_output(number, label, offset) for number in part.kept]
        tools_lines = tools_lines.ljust(offset, b"\0") + part.tools_lines
        lines += part.lines
    return Extraction(
        metrics=tuple(metrics),
        warnings=tuple(dict.fromkeys(warnings)),
        left_out=tuple(left_out),
        lines=lines,
        kept=tuple(kept),
        tools_lines=tools_lines,
    )


def _in_merged_output(number: _Number, label: str, offset: int) -> _Number:
    return number._replace(name=with_part_label(label, number.name), line=offset + number.line)
