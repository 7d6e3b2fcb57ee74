"""pytest-benchmark: the median.

One outlier can move the mean, and with it OPS, which is 1 / mean. So OPS is a metric only where
there is no median.
"""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import (
    add_hints,
    json_figure,
    object_at,
    objects_with,
    text_figure,
    value_at,
)

_HEADER = r"Name \(time in (?P<unit>\w+)\) +(?P<titles>.+)"
_TIME_TITLES = ("Median", "Mean", "Min", "Max")  # in order of preference
_RATIO = re.compile(r"(?<=\d) \((?:[\d.]+|>1000\.0|inf)\)")
_RUN_SUFFIX = re.compile(r" \((?:NOW|(?P<saved_run>\d{4}_\w*))\)$")  # of --benchmark-compare
_NOISE = (
    r"benchmark: [\d.]+ \(defaults|Legend:$|  (?:Outliers|OPS): "
    r"|=+ test session starts|platform \w+ -- "
)


def read(page: Page) -> Iterator[Figure]:
    """Read the table of each group of benchmarks."""
    for start, header in page.matching(_HEADER):
        titles = re.findall(r"OPS \(\w+/s\)|\S+", header["titles"])
        group = re.search(r"benchmark '(.*)': ", page.text(start - 1))
        rows = page.paragraph(start + 1)
        for index in rows:
            figures = _read_row(page.text(index), index, titles, header["unit"])
            yield from add_hints(figures, group[1]) if group else figures
        page.claim(max(start - 1, 0), rows.stop)
    page.discard(_NOISE)


def _read_row(line: str, index: int, titles: list[str], time_unit: str) -> list[Figure]:
    """Read a row's time and OPS. A row of a saved run, shown for comparison, gives nothing."""
    name, *cells = _RATIO.sub("", line).rsplit(maxsplit=len(titles))
    suffix = _RUN_SUFFIX.search(name)
    if len(cells) < len(titles) or (suffix and suffix["saved_run"]):
        return []
    name = _RUN_SUFFIX.sub("", name)
    cells = [cell.replace(",", "") for cell in cells]
    figures = []
    for title in _TIME_TITLES:
        if title in titles:
            figures += text_figure(name, "time", cells[titles.index(title)], index, time_unit)
            break
    for title, cell in zip(titles, cells, strict=True):
        if title.startswith("OPS"):
            unit = title[len("OPS (") : -1] or "ops/s"
            throughput = text_figure(name, "throughput", cell, index, unit)
            figures += _as_spare(throughput) if "Median" in titles else throughput
    return figures


def _as_spare(figures: list[Figure]) -> list[Figure]:
    """Mark figures as known, but not metrics."""
    return [figure._replace(place="spare") for figure in figures]


def read_document(document: JsonDocument) -> Iterator[Figure]:
    """Read `--benchmark-json`."""
    for benchmark in objects_with(
        value_at(document.data, "benchmarks"), "name", "fullname", "stats"
    ):
        name = str(benchmark["name"])
        path = str(benchmark["fullname"]).removesuffix(name).rstrip(":")
        stats = object_at(benchmark, "stats")
        time = json_figure(name, "time", stats.get("median"), document, "s")
        throughput = json_figure(name, "throughput", stats.get("ops"), document, "ops/s")
        yield from add_hints(time + _as_spare(throughput), path)
