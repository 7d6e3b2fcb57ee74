"""Locust: the last of its tables, in milliseconds."""

from collections.abc import Iterator
from decimal import Decimal

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.layout.grids import csv_cells
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import (
    NAME,
    apply_rules,
    json_figure,
    matching_lines,
    objects_with,
    text_figure,
)

_STATS_HEADER = r" ?(?:Type +)?Name +# reqs +# fails"
_STATS_ROW = (
    rf"{NAME} ++\d++ ++\d++\(<failure rate>\) ++\|"
    r" ++<mean latency:ms>(?: ++\d++){3} ++\| ++<throughput:req/s> "
)
_PERCENTILES_HEADER = r" ?Type +Name +50% +66%"
_PERCENTILES_ROW = (
    rf"{NAME} ++<p50 latency:ms>(?: ++\d++){{4}}"
    r" ++<p95 latency:ms> ++\d++ ++<p99 latency:ms>(?: ++\d++){4}$"
)
# The label and the unit of each column that is read.
_CSV_COLUMNS = {
    "Average Response Time": ("mean latency", "ms"),
    "50%": ("p50 latency", "ms"),
    "95%": ("p95 latency", "ms"),
    "99%": ("p99 latency", "ms"),
    "Requests/s": ("throughput", "req/s"),
    "Failure Count": ("failures", ""),
}
_JSON_KEYS = (
    "num_requests",
    "num_failures",
    "total_response_time",
    "start_time",
    "last_request_timestamp",
)


def read(page: Page) -> Iterator[Figure]:
    """Read the closing tables, or CSV. The earlier tables only show progress."""
    for start in matching_lines(page, _STATS_HEADER)[:-1]:
        page.claim(start, page.paragraph(start).stop)
    page.discard(r"\[[\d :,-]+\] \S+/(?:INFO|WARNING)/")
    for header, row in ((_STATS_HEADER, _STATS_ROW), (_PERCENTILES_HEADER, _PERCENTILES_ROW)):
        for figure in apply_rules(page, [row], block=header):
            name = " ".join(figure.parameters[0].split())  # it spans the type's column too
            yield figure._replace(parameters=(name,))
    yield from _read_csv(page)


def _read_csv(page: Page) -> Iterator[Figure]:
    for start, header in page.matching("Type,Name,Request Count,.*"):
        titles = header[0].split(",")
        rows = page.paragraph(start + 1)
        for index in rows:
            row = dict(zip(titles, csv_cells(page.text(index)), strict=False))
            name = f"{row.get('Type')} {row.get('Name')}"
            for title, (label, unit) in _CSV_COLUMNS.items():
                yield from text_figure(name, label, row.get(title, ""), index, unit)
        page.claim(start, rows.stop)


def read_document(document: JsonDocument) -> Iterator[Figure]:
    """Read `locust --json`, and work out the figures from its totals."""
    for entry in objects_with(document.data, "name", *_JSON_KEYS):
        values = [entry[key] for key in _JSON_KEYS]
        if not all(isinstance(value, Decimal) for value in values):
            continue
        requests, failures, total_time, start, end = values
        if requests <= 0 or end <= start:
            continue
        name = f"{entry.get('method', '')} {entry['name']}".strip()
        latency = round(total_time / requests, 6)
        throughput = round(requests / (end - start), 6)
        failure_rate = round(failures / requests * 100, 6)
        yield from json_figure(name, "mean latency", latency, document, "ms")
        yield from json_figure(name, "throughput", throughput, document, "req/s")
        yield from json_figure(name, "failure rate", failure_rate, document, "%")
