"""Bencher Metric Format, which prints neither units nor directions."""

from collections.abc import Iterator

from agmo_bench.extract.layout.documents import Document
from agmo_bench.extract.page import Reading
from agmo_bench.extract.tools.rules import json_figure

MEASURES = {
    "latency": "ns",
    "throughput": "ops/s",
    "build-time": "s",
    "file-size": "B",
    "allocated": "B",
}
_FIELDS = {"value", "lower_value", "upper_value"}


def read_document(document: Document) -> Iterator[Reading]:
    benchmarks = document.data if isinstance(document.data, dict) else {}
    if not all(isinstance(measures, dict) for measures in benchmarks.values()):
        return
    entries = [
        (name, measure, fields)
        for name, measures in benchmarks.items()
        for measure, fields in measures.items()
    ]
    if all(
        isinstance(fields, dict) and "value" in fields and set(fields) <= _FIELDS
        for _, _, fields in entries
    ):
        for name, measure, fields in entries:
            yield from json_figure(
                name, measure, fields["value"], document, MEASURES.get(measure, "")
            )
