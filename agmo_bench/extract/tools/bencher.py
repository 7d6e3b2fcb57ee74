"""Bencher Metric Format, which prints neither units nor directions."""

from collections.abc import Iterator
from typing import Any

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.tools.rules import json_figure, records

MEASURES = {
    "latency": "ns",
    "throughput": "ops/s",
    "build-time": "s",
    "file-size": "B",
    "allocated": "B",
}
_FIELDS = {"value", "lower_value", "upper_value"}


def _measures(results: object) -> object:
    """Version 1 lists a benchmark's results, each with its `measures`."""
    listed = records(results, "measures")
    return listed[0]["measures"] if listed and listed == results and len(listed) == 1 else results


def read_document(document: JsonDocument) -> Iterator[Figure]:
    data = document.data if isinstance(document.data, dict) else {}
    benchmarks: dict[str, Any] = {name: _measures(results) for name, results in data.items()}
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
