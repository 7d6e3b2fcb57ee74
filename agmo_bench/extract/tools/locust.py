"""Locust: the last of its tables, in milliseconds."""

from collections.abc import Iterator
from decimal import Decimal

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.layout.grids import csv_cells
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import NAME, by_rules, figure, json_figure, records

_STATS = r" ?(?:Type +)?Name +# reqs +# fails"
_PERCENTILES = r" ?Type +Name +50% +66%"
_CSV = {
    "Average Response Time": ("mean latency", "ms"), "50%": ("p50 latency", "ms"), "95%": ("p95 latency", "ms"),
    "99%": ("p99 latency", "ms"), "Requests/s": ("throughput", "req/s"), "Failure Count": ("failures", ""),
}  # fmt: skip


def read(page: Page) -> Iterator[Figure]:
    for start, _ in list(page.matching(_STATS))[:-1]:
        page.claim(start, page.paragraph(start).stop)
    page.discard(r"\[[\d :,-]+\] \S+/(?:INFO|WARNING)/")
    stats = rf"{NAME} ++\d++ ++\d++\(<failure rate>\) ++\| ++<mean latency:ms>(?: ++\d++){{3}} ++\| ++<throughput:req/s> "
    percentiles = rf"{NAME} ++<p50 latency:ms>(?: ++\d++){{4}} ++<p95 latency:ms> ++\d++ ++<p99 latency:ms>(?: ++\d++){{4}}$"
    for reading in (
        *by_rules(page, [stats], block=_STATS),
        *by_rules(page, [percentiles], block=_PERCENTILES),
    ):
        yield reading._replace(parameters=(" ".join(reading.parameters[0].split()),))
    for start, header in page.matching("Type,Name,Request Count,.*"):
        rows = page.paragraph(start + 1)
        for index in rows:
            row = dict(zip(header[0].split(","), csv_cells(page.text(index), ","), strict=False))
            for column, (label, unit) in _CSV.items():
                yield from figure(
                    f"{row.get('Type')} {row.get('Name')}", label, row.get(column, ""), index, unit
                )
        page.claim(start, rows.stop)


def read_document(document: JsonDocument) -> Iterator[Figure]:
    keys = (
        "num_requests",
        "num_failures",
        "total_response_time",
        "start_time",
        "last_request_timestamp",
    )
    for entry in records(document.data, "name", *keys):
        count, failures, total, start, end = figures = [entry[key] for key in keys]
        if all(isinstance(value, Decimal) for value in figures) and count > 0 and end > start:
            name = f"{entry.get('method', '')} {entry['name']}".strip()
            yield from json_figure(name, "mean latency", round(total / count, 6), document, "ms")
            yield from json_figure(
                name, "throughput", round(count / (end - start), 6), document, "req/s"
            )
            yield from json_figure(
                name, "failure rate", round(failures / count * 100, 6), document, "%"
            )
