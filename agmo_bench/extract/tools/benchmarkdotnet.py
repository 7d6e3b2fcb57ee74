"""BenchmarkDotNet: the mean and the allocated memory. Its KB is 1024 bytes, and its `-` is 0."""

import re
from collections.abc import Iterator
from itertools import takewhile

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.layout.grids import bar_grid, is_blank
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import (
    add_hints,
    in_binary_units,
    json_figure,
    matching_lines,
    objects_with,
    text_figure,
    value_at,
)

_USUAL_HEADER = re.compile(r"\|? *(?:Type +\| *)?Method +\|.* Mean +\| +Error ")
# Any column can be hidden, but the rule under the header is always like `|------- |------:|`.
_RULE = re.compile(r"\|?(?:-++ \|)++-++:\|(?:-++[ :]\|)*+ *+$")
_LOG = r"// (?:Validating Benchmarks|\*+ BenchmarkRunner: |\* \w)|Global total time"
_GENERATED_ID = re.compile(r"Job-[A-Z]{6}")  # of a job without a name; it differs at each launch
_STATISTICS = {"Error", "StdErr", "StdDev", "Median", "Op/s", "Gen0", "Allocated"}


def read(page: Page) -> Iterator[Figure]:
    """Read the summary tables, and claim the log around them."""
    for start, header in page.matching(r".*\| +(?:Mean|Median|Allocated) +\|"):
        if not (_USUAL_HEADER.match(header.string) or _RULE.match(page.text(start + 1))):
            continue
        grid = bar_grid(page, start)
        if grid is None:
            continue
        case_titles = _case_titles(grid.header)
        for index, cells in grid.rows:
            yield from _read_row(dict(zip(grid.header, cells, strict=True)), case_titles, index)
        page.claim(grid.start, grid.stop)
    if log := matching_lines(page, _LOG):
        page.claim(log[0], log[-1] + 1)
    page.discard(r"BenchmarkDotNet[ =]v\d|.* logical (?:cores? )?and \d+ physical core")


def _case_titles(header: list[str]) -> list[str]:
    """List the titles before the figures: the method, the job and the parameters."""
    figure_titles = {"Mean"} if "Mean" in header else _STATISTICS
    return list(takewhile(lambda title: title not in figure_titles, header))


def _read_row(row: dict[str, str], case_titles: list[str], index: int) -> Iterator[Figure]:
    words = []
    for title in case_titles:
        cell = row[title]
        if not is_blank(cell) and not _GENERATED_ID.fullmatch(cell):
            words.append(cell if title in ("Type", "Method") else f"{title}={cell}")
    name = " ".join(words)
    time = row.get("Mean", row.get("Median", ""))
    yield from text_figure(name, "time", time, index, localised=True)
    allocated = row.get("Allocated", "")
    if allocated == "-":
        allocated = "0 B"
    yield from map(in_binary_units, text_figure(name, "memory", allocated, index, localised=True))


def read_document(document: JsonDocument) -> Iterator[Figure]:
    """Read the output of the JSON exporter."""
    for benchmark in objects_with(value_at(document.data, "Benchmarks"), "Method", "Statistics"):
        parameters = str(benchmark.get("Parameters") or "").replace("&", " ")
        name = f"{benchmark['Method']} {parameters}".strip()
        mean = value_at(benchmark, "Statistics", "Mean")
        allocated = value_at(benchmark, "Memory", "BytesAllocatedPerOperation")
        figures = json_figure(name, "time", mean, document, "ns")
        figures += json_figure(name, "memory", allocated, document, "B")
        job = _job_name(str(benchmark.get("DisplayInfo")))
        yield from add_hints(figures, str(benchmark.get("Type")), job)


def _job_name(display_info: str) -> str:
    """Take the job's name out of `Type.Method: Job(settings) [parameters]`."""
    job = display_info.partition(": ")[2]
    job = job.partition("(")[0].partition(" [")[0]
    return _GENERATED_ID.sub("", job)
