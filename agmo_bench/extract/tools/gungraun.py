"""Gungraun, formerly Iai-Callgrind. In `Instructions: 8400|4200`, the left count is this run's."""

import re

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import matching_lines, text_figure

_HEADING = r"\w++::\w++::\w"
_COUNT = re.compile(r"[ |]++(?P<label>\w[\w +-]*+): ++(?P<count>[\d.]++|N/A)\|\S++ ++\(")
_TOOL_TITLE = re.compile(r"[ |]++=++ (?P<tool>\w+) =")
# Hits are parts of the estimated cycles, and so few that one more would read as a regression.
_IGNORED_LABEL = re.compile(r"\w+ Hit|Total read\+write|Suppressed |Contexts")
_NOISE = (
    r"(?:Gungraun|Iai-Callgrind) result: |Performance has regressed: |Regressions:$"
    r"| +\w+::\w+::\w.*:$| +[\w +-]+ \([\d.]+(?: -> [\d.]+)?\): .* exceeds "
)


def read(page: Page) -> list[Figure]:
    """Read the total counts of each benchmark, for each of Valgrind's tools."""
    starts = matching_lines(page, _HEADING)
    figures = []
    for start, stop in zip(starts, [*starts[1:], len(page.lines)], strict=False):
        figures += _read_benchmark(page, start, stop)
    if figures:
        page.discard(_NOISE)
    return figures


def _read_benchmark(page: Page, start: int, stop: int) -> list[Figure]:
    name = page.text(start).partition(" -> ")[0]  # a binary's path follows the arrow
    totals: dict[tuple[str, str], Figure] = {}
    tool = ""
    is_comparison = False
    last_row = None
    for index, line in page.unclaimed_lines(start + 1, stop):
        if title := _TOOL_TITLE.match(line):
            tool = title["tool"].lower()
        elif line.lstrip(" |-").startswith("Comparison with "):
            is_comparison = True
        elif row := _COUNT.match(line):
            last_row = index
            label = row["label"]
            if is_comparison or _IGNORED_LABEL.match(label):
                continue
            for figure in text_figure(name, label, row["count"], index, _unit_of(label), "lower"):
                # The total comes after the counts of each process and thread, and replaces them.
                totals[tool, label] = figure.with_hints(tool)
    if last_row is not None:
        page.claim(start, last_row + 1)
    return list(totals.values())


def _unit_of(label: str) -> str:
    if label.endswith(" bytes"):
        return "B"
    return "%" if label.endswith(" Rate") else ""
