"""Results in other programs' formats: CSV, Go's benchmark format, and Bencher's."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from agmo_bench.model import Metric, Run
from agmo_bench.report.json_report import Document, json_number
from agmo_bench.report.run_labels import note_name, start_timestamp
from agmo_bench.units import convert, format_number, to_decimal, to_si

_CSV_COLUMNS = (
    "started", "run", "commit", "branch", "host", "metric", "value", "unit", "si_value", "kind",
    "better", "remark",
)  # fmt: skip
_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_GO_UNITS = {"time": "ns/op", "bytes": "B/op", "bandwidth": "MB/s", "rate": "ops/s", "percent": "%"}
_UNITS_THAT_BENCHSTAT_KNOWS = ("ns/op", "B/op", "MB/s", "allocs/op")
# The last word of a metric's name, where its unit in Go's format says the same.
_REDUNDANT_SUFFIX = re.compile(r" (?:time|memory|allocs|throughput|bandwidth)$")


def csv_export(runs: Sequence[Run]) -> str:
    """Write a CSV table with a row for each metric of each run."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_CSV_COLUMNS)
    for run in runs:
        facts = (start_timestamp(run), note_name(run), run.commit, run.branch, run.host)
        run_cells = [_text_cell(fact) for fact in facts]
        for metric in run.metrics:
            writer.writerow([*run_cells, *_metric_cells(metric), _text_cell(run.remark)])
    return text.getvalue()


def _metric_cells(metric: Metric) -> list[str]:
    return [
        _text_cell(metric.name),
        format_number(metric.value),
        _text_cell(metric.unit),
        format_number(to_decimal(to_si(metric.value, metric.unit))),
        metric.kind,
        metric.better,
    ]


def _text_cell(text: str | None) -> str:
    """Put an apostrophe before text that starts like a formula, which a spreadsheet would run."""
    if not text:
        return ""
    return f"'{text}" if _FORMULA_START.match(text) else text


def go_export(run: Run) -> str:
    """Write a run in Go's benchmark format, with a line for each sample as benchstat needs."""
    lines = []
    for key, value in (("cpu", run.cpu), ("commit", run.commit)):
        if value:
            lines.append(f"{key}: {' '.join(value.split())}")
    lines += _go_unit_lines(run.metrics)
    lines += _go_result_lines(run.metrics)
    return "\n".join(lines) + "\n"


def _go_unit_lines(metrics: Sequence[Metric]) -> Iterator[str]:
    """Declare the direction of each unit whose metrics agree on one."""
    directions_by_unit = defaultdict(set)
    for metric in metrics:
        directions_by_unit[_go_unit(metric)].add(metric.better)
    for unit, directions in directions_by_unit.items():
        is_agreed = directions in ({"lower"}, {"higher"})
        if is_agreed and unit not in _UNITS_THAT_BENCHSTAT_KNOWS:
            yield f"Unit {unit} better={directions.pop()}"


def _go_result_lines(metrics: Sequence[Metric]) -> Iterator[str]:
    """Write a line for each sample. A name loses its redundant suffix unless it would clash."""

    def short_name(metric: Metric) -> str:
        return _go_name(_REDUNDANT_SUFFIX.sub("", metric.name))

    uses = Counter((short_name(metric), _go_unit(metric)) for metric in metrics)
    for metric in metrics:
        name = short_name(metric)
        unit = _go_unit(metric)
        if uses[name, unit] > 1:
            name = _go_name(metric.name)
        for sample in metric.samples or (metric.value,):
            yield f"{name} 1 {format_number(convert(sample, metric.unit, unit))} {unit}"


def _go_unit(metric: Metric) -> str:
    if metric.kind in _GO_UNITS:
        return _GO_UNITS[metric.kind]
    unit = "-".join(metric.unit.split())
    return unit if unit and not unit[0].isdecimal() else "value"


def _go_name(name: str) -> str:
    name = "_".join(name.split())
    return f"Benchmark{name[0].upper()}{name[1:]}"


def bmf_export(run: Run) -> Document:
    """Build a run's JSON in the Bencher Metric Format."""
    return {metric.name: _bmf_fields(metric) for metric in run.metrics}


def _bmf_fields(metric: Metric) -> Document:
    measure, unit = _bmf_measure(metric)
    values = {"value": metric.value}
    if metric.samples:
        values["lower_value"] = min(metric.samples)
        values["upper_value"] = max(metric.samples)
    fields = {key: json_number(convert(value, metric.unit, unit)) for key, value in values.items()}
    return {measure: fields}


def _bmf_measure(metric: Metric) -> tuple[str, str]:
    """Return Bencher's name for what a metric measures, and the unit that it expects."""
    measures = {
        "time": ("latency", "ns"),
        "rate": ("throughput", "ops/s"),
        "bytes": ("file-size" if "size" in metric.name.lower() else "allocated", "B"),
        "bandwidth": ("bandwidth", "B/s"),
        "percent": ("percent", metric.unit),
    }
    return measures.get(metric.kind, ("value", metric.unit))
