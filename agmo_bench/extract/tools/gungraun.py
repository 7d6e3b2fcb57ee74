"""Gungraun, formerly Iai-Callgrind: of `Instructions: 8400|4200`, the left count is this run's."""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import figure

_HEADING = r"\w++::\w++::\w"
_COUNT = re.compile(r"[ |]++(?P<label>\w[\w +-]*+): ++(?P<count>[\d.]++|N/A)\|\S++ ++\(")
_TOOL = re.compile(r"[ |]++=++ (\w+) =")
# Hits are parts of the estimated cycles, and so few that one more would read as a regression.
_DETAIL = re.compile(r"\w+ Hit|Total read\+write|Suppressed |Contexts")
_NOISE = (
    r"(?:Gungraun|Iai-Callgrind) result: |Performance has regressed: |Regressions:$"
    r"| +\w+::\w+::\w.*:$| +[\w +-]+ \([\d.]+(?: -> [\d.]+)?\): .* exceeds "
)


def _read_benchmark(page: Page, start: int, stop: int) -> list[Figure]:
    name = page.text(start).partition(" -> ")[0]  # a binary's path follows the arrow
    readings: dict[tuple[str, str], Figure] = {}
    tool = ""
    is_comparison = False
    last = None
    for index, line in page.free(start + 1, stop):
        if title := _TOOL.match(line):
            tool = title[1].lower()
        elif line.lstrip(" |-").startswith("Comparison with "):
            is_comparison = True
        elif row := _COUNT.match(line):
            last = index
            label = row["label"]
            if is_comparison or _DETAIL.match(label):
                continue
            unit = "B" if label.endswith(" bytes") else "%" if label.endswith(" Rate") else ""
            for reading in figure(name, label, row["count"], index, unit, "lower"):
                # The total comes after the counts of each process and thread.
                readings[tool, label] = reading.with_hints(tool)
    if last is not None:
        page.claim(start, last + 1)
    return list(readings.values())


def read(page: Page) -> Iterator[Figure]:
    starts = [index for index, _ in page.matching(_HEADING)]
    stops = [*starts[1:], len(page.lines)]
    readings = [
        found for span in zip(starts, stops, strict=False) for found in _read_benchmark(page, *span)
    ]
    if readings:
        page.discard(_NOISE)
    yield from readings
