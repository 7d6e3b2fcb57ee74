"""BenchmarkDotNet: the mean and the allocated memory. Its KB is 1024 bytes, and its `-` is none."""

import re
from collections.abc import Iterator
from itertools import takewhile

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.layout.grids import bar_grid, is_blank
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import at, binary, figure, json_figure, records

_WITH_ERROR = re.compile(r"\|? *(?:Type +\| *)?Method +\|.* Mean +\| +Error ")
# Any column can be hidden, but the rule under the header stays its own: `|------- |------:|`.
_RULE = re.compile(r"\|?(?:-++ \|)++-++:\|(?:-++[ :]\|)*+ *+$")
_GENERATED_ID = re.compile(r"Job-[A-Z]{6}")  # of a job without a name; it differs at each launch
_STATISTICS = {"Error", "StdErr", "StdDev", "Median", "Op/s", "Gen0", "Allocated"}


def _read_row(row: dict[str, str], keys: list[str], index: int) -> Iterator[Figure]:
    parts = [
        row[key] if key in ("Type", "Method") else f"{key}={row[key]}"
        for key in keys
        if not is_blank(row[key]) and not _GENERATED_ID.fullmatch(row[key])
    ]
    name = " ".join(parts)
    yield from figure(name, "time", row.get("Mean", row.get("Median", "")), index, localised=True)
    allocated = "0 B" if row.get("Allocated") == "-" else row.get("Allocated", "")
    for reading in figure(name, "memory", allocated, index, localised=True):
        yield reading._replace(amount=binary(reading.amount))


def _case_columns(header: list[str]) -> list[str]:
    """List the columns before the figures: the method, the job and the parameters."""
    figures = {"Mean"} if "Mean" in header else _STATISTICS
    return list(takewhile(lambda title: title not in figures, header))


def read(page: Page) -> Iterator[Figure]:
    for start, header in page.matching(r".*\| +(?:Mean|Median|Allocated) +\|"):
        is_its_own = _WITH_ERROR.match(header.string) or _RULE.match(page.text(start + 1))
        if not is_its_own or (grid := bar_grid(page, start)) is None:
            continue
        keys = _case_columns(grid.header)
        for index, cells in grid.rows:
            yield from _read_row(dict(zip(grid.header, cells, strict=True)), keys, index)
        page.claim(grid.start, grid.stop)
    log = [
        index
        for index, _ in page.matching(
            r"// (?:Validating Benchmarks|\*+ BenchmarkRunner: |\* \w)|Global total time"
        )
    ]
    if log:
        page.claim(log[0], log[-1] + 1)
    page.discard(r"BenchmarkDotNet[ =]v\d|.* logical (?:cores? )?and \d+ physical core")


def read_document(document: JsonDocument) -> Iterator[Figure]:
    for benchmark in records(at(document.data, "Benchmarks"), "Method", "Statistics"):
        name = f"{benchmark['Method']} {str(benchmark.get('Parameters') or '').replace('&', ' ')}".strip()
        job = (
            str(benchmark.get("DisplayInfo"))
            .partition(": ")[2]
            .partition("(")[0]
            .partition(" [")[0]
        )
        job = _GENERATED_ID.sub("", job)
        for reading in (
            *json_figure(name, "time", at(benchmark, "Statistics", "Mean"), document, "ns"),
            *json_figure(
                name, "memory", at(benchmark, "Memory", "BytesAllocatedPerOperation"), document, "B"
            ),
        ):
            yield reading.with_hints(str(benchmark.get("Type")), job)
