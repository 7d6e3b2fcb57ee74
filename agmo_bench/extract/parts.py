"""The outputs of several commands as one, each under a line that gives its label.

`--each` stores its outputs so. Each part is read by itself, and its label starts its metrics'
names.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from agmo_bench.extract.guidance import Extraction, KeptNumber, LeftOut
from agmo_bench.model import Metric

_START = "[agmo-bench: "
_HEADING = re.compile(rb"(?m)^\[agmo-bench: (.+)\]\r?$\n?")


def _heading(label: str) -> str:
    return f"{_START}{label}]"


def prefixed(label: str, name: str) -> str:
    return f"{label} {name}" if label and name else name


def names_under(label: str, names: frozenset[str]) -> frozenset[str]:
    """Pick the names that start with a label, and take that off."""
    start = f"{label} " if label else ""
    return frozenset(name.removeprefix(start) for name in names if name.startswith(start))


def joined(outputs: Mapping[str, bytes]) -> bytes:
    """Make one stream of the same stream of each labelled command."""
    if "" in outputs:
        return outputs[""]
    parts = (
        _heading(label).encode() + b"\n" + output.removesuffix(b"\n") + b"\n"
        for label, output in outputs.items()
        if output
    )
    return b"".join(parts)


def split(streams: Sequence[bytes]) -> dict[str, list[bytes]]:
    """Give each label its part of every stream. There are none in an ordinary output."""
    parts: dict[str, list[bytes]] = {}
    if not any(stream.startswith(_START.encode()) for stream in streams):
        return parts
    for index, stream in enumerate(streams):
        _, *pieces = _HEADING.split(stream)
        for label, output in zip(pieces[::2], pieces[1::2], strict=True):
            of_label = parts.setdefault(label.decode(errors="replace"), [b""] * len(streams))
            of_label[index] += output.removesuffix(b"\n")
    return parts


def merged(parts: Mapping[str, Extraction]) -> Extraction:
    """Make one extraction of the parts', with their labels in front of their names."""
    metrics: list[Metric] = []
    left_out: list[LeftOut] = []
    kept: list[KeptNumber] = []
    lines: list[str] = []
    tools_lines = b""
    for label, part in parts.items():
        lines.append(_heading(label))
        above = len(lines)
        for metric in part.metrics:
            line = metric.line and above + metric.line
            metrics.append(replace(metric, name=prefixed(label, metric.name), line=line))
        for number in part.left_out:
            name = prefixed(label, number.name)
            left_out.append(number._replace(name=name, line=above + number.line))
        for figure in part.kept:
            kept.append(
                figure._replace(name=prefixed(label, figure.name), line=above + figure.line)
            )
        tools_lines = tools_lines.ljust(above, b"\0") + part.tools_lines
        lines += part.lines
    warnings = dict.fromkeys(warning for part in parts.values() for warning in part.warnings)
    return Extraction(
        tuple(metrics), tuple(warnings), tuple(left_out), lines, tuple(kept), tools_lines
    )
