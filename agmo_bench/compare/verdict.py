"""The rule: a change by the threshold or more, in the wrong direction, is a regression."""

from decimal import Decimal
from fractions import Fraction
from pathlib import Path

from agmo_bench.compare.matching import match_names
from agmo_bench.errors import BenchError, NoteError
from agmo_bench.model import DEFAULT_THRESHOLD, Comparison, Direction, Metric, Run, Status, Verdict
from agmo_bench.units import comparable, convert, format_number, to_si
from agmo_bench.units.spellings import unit_of


def compare_runs(run: Run, baseline: Run | None, threshold: Decimal = DEFAULT_THRESHOLD) -> Comparison:
    if baseline is None:
        return Comparison(run, None, tuple(_new(metric) for metric in run.metrics), threshold)
    before = {metric.name: metric for metric in baseline.metrics}
    pairs = match_names((metric.name for metric in run.metrics), before)
    verdicts = [
        judge(metric, before.pop(pairs[metric.name]), threshold) if metric.name in pairs else _new(metric)
        for metric in run.metrics
    ]
    verdicts += [Verdict("missing", None, metric, metric.better) for metric in before.values()]
    warnings = _warnings(run, baseline)
    return Comparison(run, baseline, tuple(verdicts), threshold, warnings, _error(verdicts, baseline))


def _new(metric: Metric) -> Verdict:
    return Verdict("new", metric, None, metric.better)


def judge(current: Metric, baseline: Metric, default_threshold: Decimal) -> Verdict:
    better = baseline.better if baseline.pinned else current.better
    threshold = next(t for t in (baseline.threshold, current.threshold, default_threshold) if t is not None)
    if not comparable(current.unit, baseline.unit):
        return Verdict("off" if threshold == "off" else "incomparable", current, baseline, better)
    if unit_of(current.unit) == unit_of(baseline.unit):
        now, then = Fraction(current.value), Fraction(baseline.value)
    else:
        now, then = to_si(current.value, current.unit), to_si(baseline.value, baseline.unit)
    delta = percent_change(then, now)
    if threshold == "off":
        return Verdict("off", current, baseline, better, delta)
    moved = now != then and (delta is None or abs(delta) >= threshold)
    return Verdict(status_of_move(now > then, better) if moved else "ok", current, baseline, better, delta, threshold)


def percent_change(then: Fraction, now: Fraction) -> Fraction | None:
    """None for a move away from zero, which no percentage describes."""
    if then == 0:
        return Fraction(0) if now == 0 else None
    return (now - then) / abs(then) * 100


def status_of_move(rose: bool, better: Direction) -> Status:
    if better == "unknown":
        return "changed"
    return "regression" if rose == (better == "lower") else "improved"


def baseline_value(verdict: Verdict) -> Decimal | None:
    """The baseline in the unit that the verdict is shown in, where it can be."""
    before, unit = verdict.baseline, verdict.metric.unit
    return convert(before.value, before.unit, unit) if before and comparable(before.unit, unit) else None


def _error(verdicts: list[Verdict], baseline: Run) -> BenchError | None:
    path = baseline.path or Path("baseline.md")
    for verdict in verdicts:
        if verdict.status == "incomparable" and verdict.baseline and not verdict.baseline.unit:
            bare, unit = verdict.baseline, verdict.metric.unit
            problem = (
                f"{bare.name} has no unit, but the run measured it in {unit}. "
                f"Write the unit after the number, such as {format_number(bare.value)} {unit}."
            )
            return NoteError(path, problem, bare.line)
    if all(verdict.status in ("new", "missing", "incomparable") for verdict in verdicts):
        return NoteError(
            path,
            "none of its metrics can be compared with this run's. Give another benchmark its own --name; "
            "after a rename, run `agmo-bench update-baseline`.",
        )
    return None


def _warnings(run: Run, baseline: Run) -> tuple[str, ...]:
    warnings = []
    if run.cpu and baseline.cpu and run.cpu != baseline.cpu:
        warnings.append(
            f"The baseline was measured on another CPU ({baseline.cpu}; this run: {run.cpu}), so timings may differ "
            "for that reason alone. Keep a baseline for each kind of machine with --name."
        )
    if run.command and baseline.command and run.command.split() != baseline.command.split():
        warnings.append(
            f"The baseline came from another command ({baseline.command}). "
            "If this is a different benchmark, give it its own baseline with --name."
        )
    return tuple(warnings)
