"""A run beside the runs before it, which show how far a metric moves by itself, and where it has stood lately."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import TypeVar

from agmo_bench.errors import listed
from agmo_bench.judge.verdict import margin
from agmo_bench.model import Comparison, Metric, Run, Verdict
from agmo_bench.units import comparable, convert, median

_Number = TypeVar("_Number", Decimal, Fraction)
RECENT_RUNS = 10
_FEWEST_RUNS = 3
_LEVEL_RUNS = 5
_FAR = 3  # times the usual swing


def _earlier_values(metric: Metric, runs: Sequence[dict[str, Metric]]) -> list[Decimal]:
    earlier = (run.get(metric.name) for run in runs)
    return [
        convert(one.value, one.unit, metric.unit)
        for one in earlier
        if one and comparable(one.unit, metric.unit)
    ]


def _move(old: _Number, new: _Number) -> _Number:
    return abs(new - old) / (min(abs(old), abs(new)) or abs(old + new) or 1)


def _swing(values: Sequence[Decimal]) -> Fraction | None:
    """In percent: three of four moves from one run to the next are within it, so one real step is no swing."""
    if len(values) < _FEWEST_RUNS:
        return None
    moves = sorted(pairwise(values), key=lambda pair: _move(*pair))
    old, new = moves[(len(moves) - 1) * 3 // 4]
    return _move(Fraction(old), Fraction(new)) * 100


def _hidden_slowdown(verdict: Verdict, values: Sequence[Decimal]) -> Fraction | None:
    """In percent, where a metric that the baseline lets pass is far worse than it has been lately."""
    if verdict.status not in ("ok", "improved") or verdict.usual is None or not verdict.threshold:
        return None
    level = Fraction(median(values[-_LEVEL_RUNS:]))
    worse_by = (Fraction(verdict.metric.value) - level) * {"lower": 1, "higher": -1, "unknown": 0}[
        verdict.better
    ]
    least = max(
        margin(verdict.threshold, level, verdict.metric.unit),
        abs(level) * verdict.usual * _FAR / 100,
    )
    return worse_by / abs(level) * 100 if level and worse_by > 0 and worse_by >= least else None


def with_recent(comparison: Comparison, earlier: Sequence[Run]) -> Comparison:
    """`earlier` holds the runs before this one, oldest first. No verdict changes."""
    run = comparison.run
    if run.trials:  # a suite's noise is in its trials
        return comparison
    alike = [
        other
        for other in earlier[-RECENT_RUNS:]
        if not (other.cpu and run.cpu) or other.cpu == run.cpu
    ]
    recent = [{metric.name: metric for metric in other.metrics} for other in alike]
    verdicts, within, hidden = [], [], []
    for verdict in comparison.verdicts:
        values = _earlier_values(verdict.metric, recent)
        verdicts.append(verdict := replace(verdict, usual=_swing(values)))
        if (
            verdict.status == "regression"
            and verdict.usual
            and verdict.delta
            and abs(verdict.delta) <= verdict.usual
        ):
            within.append(f"{verdict.name} ({float(verdict.usual):.0f}%)")
        if slowdown := _hidden_slowdown(verdict, values):
            hidden.append(f"{verdict.name} (by {float(slowdown):.0f}%)")
    warnings = list(comparison.warnings)
    if within and not run.rival:
        warnings.append(
            f"The alarm is within the usual swing between recent runs: {listed(within, 3)}. "
            "It may be noise; --confirm settles an alarm by running the old and new code in turn."
        )
    if hidden and not run.rival:
        warnings.append(
            f"Far worse than in recent runs, though the baseline lets it pass: {listed(hidden, 3)}. "
            "If the baseline is stale, name a recent good run to `agmo-bench update-baseline`."
        )
    return replace(comparison, verdicts=tuple(verdicts), warnings=tuple(warnings))
