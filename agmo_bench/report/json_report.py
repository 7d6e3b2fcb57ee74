"""The documents that --json prints. Fields may be added; none is renamed or removed."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from agmo_bench.judge.summaries import growth_of, mean_changes
from agmo_bench.judge.threshold import baseline_value
from agmo_bench.model import Comparison, Metric, Run, Verdict
from agmo_bench.settings.place import Place
from agmo_bench.units import Amount, comparable, convert, to_si

Document = dict[str, Any]
SCHEMA = 1


def json_number(value: Decimal | Fraction | None) -> int | float | None:
    """Convert a number to an int if it is whole and a float can hold it, or else to a float."""
    if value is None:
        return None
    whole = int(value)
    return whole if value == whole and abs(whole) < 2**53 else float(value)


def metric_fields(metric: Metric) -> Document:
    """Return the fields that describe a metric in every document."""
    return {
        "name": metric.name,
        "value": json_number(metric.value),
        "unit": metric.unit,
        "kind": metric.kind,
        "si_value": json_number(to_si(metric.value, metric.unit)),
        "better": metric.better,
    }


def _verdict_fields(verdict: Verdict) -> Document:
    fields = metric_fields(verdict.metric)
    if verdict.current is None:
        fields |= {"value": None, "si_value": None}
    fields |= _optional_verdict_fields(verdict)
    return fields | {
        "better": verdict.better,
        "baseline": json_number(baseline_value(verdict)),
        "delta_pct": json_number(verdict.delta),
        "threshold_pct": json_number(verdict.threshold.percent) if verdict.threshold else None,
        "status": verdict.status,
    }


def _optional_verdict_fields(verdict: Verdict) -> Document:
    """Return the fields of a verdict that are present only where they have a value."""
    unit = verdict.metric.unit
    samples = verdict.current.samples if verdict.current else ()
    limit = verdict.rule.limit
    threshold = verdict.threshold
    fields = {
        "samples": [json_number(sample) for sample in samples],
        "interval_pct": [json_number(end) for end in verdict.interval or ()],
        "usual_pct": json_number(verdict.usual),
        "limit": _in_unit(limit.amount, unit) if limit else None,
        "threshold_amount": _in_unit(threshold.amount, unit) if threshold else None,
        "reason": verdict.reason or None,
        "rests_on": verdict.grounds if threshold else None,
        "lines": list(verdict.untracked.lines) if verdict.untracked else None,
        "visible_fall_pct": json_number(verdict.visible_fall),
        "repeats_to_settle": verdict.repeats,
    }
    return {key: value for key, value in fields.items() if value not in (None, [])}


def _in_unit(amount: Amount | None, unit: str) -> int | float | None:
    if amount is None or not comparable(amount.unit, unit):
        return None
    return json_number(convert(amount.value, amount.unit, unit))


def comparison_document(
    comparison: Comparison, place: Place, note: Path | None, warnings: list[str]
) -> Document:
    """Build the JSON of a judged run."""
    verdicts = comparison.verdicts
    document = {
        "schema": SCHEMA,
        "project": place.project,
        "name": place.name,
        "note": str(note) if note else None,
        "status": comparison.status,
        "warnings": warnings,
        "doubts": [doubt.sentence for doubt in comparison.doubts],
        "snapshot": comparison.run.about.snapshot or None,
        "run_count": comparison.run.evidence.runs,
        "growth": {growth.name: round(growth.exponent, 6) for growth in growth_of(verdicts)},
        "mean_delta_pct": {mean.kind: round(mean.percent, 6) for mean in mean_changes(verdicts)},
        "metrics": [_verdict_fields(verdict) for verdict in verdicts],
    }
    if comparison.error:
        document["error"] = str(comparison.error)
    return document


def error_document(message: str, place: Place | None, warnings: list[str]) -> Document:
    """Build the JSON of a command that failed."""
    return {
        "schema": SCHEMA,
        "project": place.project if place else None,
        "name": place.name if place else None,
        "note": None,
        "status": "error",
        "error": message,
        "warnings": warnings,
        "doubts": [],
        "snapshot": None,
        "metrics": [],
    }


def extraction_document(metrics: Sequence[Metric], warnings: list[str]) -> Document:
    """Build the JSON of `parse`."""
    return {
        "schema": SCHEMA,
        "warnings": warnings,
        "metrics": [metric_fields(metric) | _origin_fields(metric) for metric in metrics],
    }


def _origin_fields(metric: Metric) -> Document:
    origin = metric.origin
    return {
        "line": metric.line,
        "source": origin.text if origin else None,
        "reader": origin.reader if origin else None,
        "reason": origin.reason if origin else None,
    }


def promotion_document(
    place: Place, run: Run, changes: Sequence[Verdict], kept: Path | None, warnings: list[str]
) -> Document:
    """Build the JSON of `update-baseline`. `kept` is the copy of the former baseline."""
    return {
        "schema": SCHEMA,
        "project": place.project,
        "name": place.name,
        "note": str(place.baseline),
        "run": str(run.path),
        "former": str(kept) if kept else None,
        "status": "ok",
        "warnings": warnings,
        "metrics": [_verdict_fields(verdict) for verdict in changes],
    }
