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


def number(value: Decimal | Fraction | None) -> int | float | None:
    if value is None:
        return None
    return int(value) if value == int(value) and abs(int(value)) < 2**53 else float(value)


def metric_fields(metric: Metric) -> Document:
    return {
        "name": metric.name,
        "value": number(metric.value),
        "unit": metric.unit,
        "kind": metric.kind,
        "si_value": number(to_si(metric.value, metric.unit)),
        "better": metric.better,
    }


def _in_unit_of(verdict: Verdict, amount: Amount | None) -> int | float | None:
    unit = verdict.metric.unit
    return (
        number(convert(amount.value, amount.unit, unit))
        if amount and comparable(amount.unit, unit)
        else None
    )


def _verdict_fields(verdict: Verdict) -> Document:
    absent = {} if verdict.current else {"value": None, "si_value": None}
    known = {
        "samples": [number(sample) for sample in verdict.current.samples]
        if verdict.current
        else None,
        "interval_pct": [number(end) for end in verdict.interval or ()],
        "usual_pct": number(verdict.usual),
        "limit": _in_unit_of(verdict, verdict.rule.limit.amount if verdict.rule.limit else None),
        "threshold_amount": _in_unit_of(
            verdict, verdict.threshold.amount if verdict.threshold else None
        ),
        "reason": verdict.reason or None,
        "rests_on": verdict.grounds if verdict.threshold else None,
        "lines": list(verdict.untracked.lines) if verdict.untracked else None,
        "visible_fall_pct": number(verdict.visible_fall),
        "repeats_to_settle": verdict.repeats,
    }
    return metric_fields(verdict.metric) | absent | {key: value for key, value in known.items() if value not in (None, [])} | {
        "better": verdict.better,
        "baseline": number(baseline_value(verdict)),
        "delta_pct": number(verdict.delta),
        "threshold_pct": number(verdict.threshold.percent) if verdict.threshold else None,
        "status": verdict.status,
    }  # fmt: skip


def comparison_document(
    comparison: Comparison, place: Place, note: Path | None, warnings: list[str]
) -> Document:
    return {
        "schema": SCHEMA,
        "project": place.project,
        "name": place.name,
        "note": str(note) if note else None,
        "status": comparison.status,
        "warnings": warnings,
        "doubts": [doubt.sentence for doubt in comparison.doubts],
        "snapshot": comparison.run.about.snapshot or None,
        "run_count": comparison.run.evidence.runs,
        "growth": {one.name: round(one.exponent, 6) for one in growth_of(comparison.verdicts)},
        "mean_delta_pct": {
            one.kind: round(one.percent, 6) for one in mean_changes(comparison.verdicts)
        },
        "metrics": [_verdict_fields(verdict) for verdict in comparison.verdicts],
    } | ({"error": str(comparison.error)} if comparison.error else {})


def error_document(message: str, place: Place | None, warnings: list[str]) -> Document:
    return {
        "schema": SCHEMA,
        "project": place and place.project,
        "name": place and place.name,
        "note": None,
        "status": "error",
        "error": message,
        "warnings": warnings,
        "doubts": [],
        "snapshot": None,
        "metrics": [],
    }


def extraction_document(metrics: Sequence[Metric], warnings: list[str]) -> Document:
    def source(metric: Metric) -> Document:
        reader, text, reason = metric.origin[:3] if metric.origin else (None, None, None)
        return {"line": metric.line, "source": text, "reader": reader, "reason": reason}

    return {
        "schema": SCHEMA,
        "warnings": warnings,
        "metrics": [metric_fields(m) | source(m) for m in metrics],
    }


def promotion_document(
    place: Place, run: Run, changes: Sequence[Verdict], kept: Path | None, warnings: list[str]
) -> Document:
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
