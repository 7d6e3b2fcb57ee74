"""Bencher Metric Format, which prints neither units nor directions."""

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.tools.rules import json_figure, object_at

_UNITS = {
    "latency": "ns",
    "throughput": "ops/s",
    "build-time": "s",
    "file-size": "B",
    "allocated": "B",
}
_FIELDS = {"value", "lower_value", "upper_value"}


def read_document(document: JsonDocument) -> list[Figure]:
    """Read `{benchmark: {measure: {"value": 1}}}`, and nothing unless all of it has that form."""
    figures = []
    for name, results in object_at(document.data).items():
        measures = _unwrap_measures(results)
        if not isinstance(measures, dict):
            return []
        for measure, fields in measures.items():
            if not isinstance(fields, dict) or "value" not in fields or fields.keys() - _FIELDS:
                return []
            unit = _UNITS.get(measure, "")
            figures += json_figure(name, measure, fields["value"], document, unit)
    return figures


def _unwrap_measures(results: object) -> object:
    """Return a benchmark's measures. Version 1 of the format wraps them in a list of results."""
    match results:
        case [{"measures": measures}]:
            return measures
    return results
