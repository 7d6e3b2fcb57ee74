"""Results for other programs: a spreadsheet, benchstat and Bencher."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal

from agmo_bench.model import Metric, Run
from agmo_bench.report.history import started_text
from agmo_bench.report.json_report import Document, number
from agmo_bench.units import convert, format_number, to_decimal, to_si

_GO_UNITS = {"time": "ns/op", "bytes": "B/op", "bandwidth": "MB/s", "rate": "ops/s", "percent": "%"}
_GO_FIGURE = re.compile(r" (?:time|memory|allocs|throughput|bandwidth)$")


def _inert(text: str | None) -> str:
    """Quote a cell that starts like a formula, which a spreadsheet would run."""
    return f"'{text}" if re.match(r"\s*[=+\-@＝＋－＠]|[\t\r\n]", text or "") else text or ""


def csv_export(runs: Sequence[Run]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(
        [
            "started",
            "run",
            "commit",
            "branch",
            "host",
            "metric",
            "value",
            "unit",
            "si_value",
            "kind",
            "better",
            "remark",
        ]
    )
    for run in runs:
        about = [
            _inert(fact)
            for fact in (
                started_text(run),
                run.path.stem if run.path else "",
                run.commit,
                run.branch,
                run.host,
            )
        ]
        for metric in run.metrics:
            figures = [
                format_number(metric.value),
                _inert(metric.unit),
                format_number(to_decimal(to_si(metric.value, metric.unit))),
            ]
            writer.writerow(
                [
                    *about,
                    _inert(metric.name),
                    *figures,
                    metric.kind,
                    metric.better,
                    _inert(run.remark),
                ]
            )
    return text.getvalue()


def _go_unit(metric: Metric) -> str:
    own = "-".join(metric.unit.split())
    return _GO_UNITS.get(metric.kind) or (own if re.match(r"[^\d\s]", own) else "value")


def _go_name(name: str) -> str:
    name = "_".join(name.split())
    return f"Benchmark{name[0].upper()}{name[1:]}"


def go_export(run: Run) -> str:
    """Write a run in Go's benchmark format, with a line for each sample as benchstat needs."""
    lines = [
        f"{key}: {' '.join(value.split())}"
        for key, value in (("cpu", run.cpu), ("commit", run.commit))
        if value
    ]
    directions = defaultdict(set)
    for metric in run.metrics:
        directions[_go_unit(metric)].add(metric.better)
    for unit, found in directions.items():
        if (
            len(found) == 1
            and "unknown" not in found
            and unit not in ("ns/op", "B/op", "MB/s", "allocs/op")
        ):
            lines.append(f"Unit {unit} better={min(found)}")
    taken = Counter(
        (_go_name(_GO_FIGURE.sub("", metric.name)), _go_unit(metric)) for metric in run.metrics
    )
    for metric in run.metrics:
        short = _go_name(_GO_FIGURE.sub("", metric.name))
        unit = _go_unit(metric)
        name = short if taken[short, unit] == 1 else _go_name(metric.name)
        for sample in metric.samples or (metric.value,):
            lines.append(f"{name} 1 {format_number(convert(sample, metric.unit, unit))} {unit}")
    return "\n".join(lines) + "\n"


def bmf_export(run: Run) -> Document:
    def measure(metric: Metric) -> Document:
        size = "file-size" if "size" in metric.name.lower() else "allocated"
        known = {
            "time": ("latency", "ns"),
            "rate": ("throughput", "ops/s"),
            "bytes": (size, "B"),
            "bandwidth": ("bandwidth", "B/s"),
        }
        slug, unit = known.get(
            metric.kind, ("percent" if metric.kind == "percent" else "value", metric.unit)
        )
        values: dict[str, Decimal] = {"value": metric.value}
        if metric.samples:
            values |= {"lower_value": min(metric.samples), "upper_value": max(metric.samples)}
        return {
            slug: {key: number(convert(value, metric.unit, unit)) for key, value in values.items()}
        }

    return {metric.name: measure(metric) for metric in run.metrics}
