"""The rules that need no statistics: the threshold and the limit.

A change by the threshold or more, in the wrong direction, is a regression. A value beyond its
limit fails, whatever it is compared with.
"""

import operator
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from agmo_bench.judge.cases import on_common_cases
from agmo_bench.model import NO_RULE, Direction, Metric, Rule, Status, Threshold, Verdict
from agmo_bench.units import comparable, convert, to_si
from agmo_bench.units.conversion import to_decimal
from agmo_bench.units.spellings import unit_of

# The statuses of a metric that moved by its threshold, and not for the better.
WORSE: tuple[Status, ...] = ("regression", "changed")

_LIMIT_OPERATORS = {"≤": operator.le, "<": operator.lt, "≥": operator.ge, ">": operator.gt}


def by_threshold(
    current: Metric, baseline: Metric, default_threshold: Decimal, rule: Rule = NO_RULE
) -> Verdict:
    """Judge one value against another, in exact arithmetic."""
    better = rule.better or current.better
    threshold = Threshold(default_threshold) if rule.threshold is None else rule.threshold
    sides = on_common_cases(current, baseline) if comparable(current.unit, baseline.unit) else None
    if sides is None:
        status: Status = "off" if threshold == "off" else "incomparable"
        return Verdict(status, current, baseline, better, rule=rule)

    current, baseline = sides
    old = convert_exactly(baseline.value, baseline.unit, current.unit)
    new = Fraction(current.value)
    delta = _percent_change(old, new)
    is_too_small = current.is_below_noise_floor and (baseline.is_below_noise_floor or new >= old)
    if threshold == "off" or (is_too_small and rule.threshold is None):
        return Verdict("off", current, baseline, better, delta, rule=rule)

    has_moved = new != old and abs(new - old) >= margin(threshold, old, current.unit)
    status = status_of_move(new > old, better) if has_moved else "ok"
    return Verdict(status, current, baseline, better, delta, threshold, rule=rule)


def apply_limit(verdict: Verdict) -> Verdict:
    """Overrule a verdict whose metric breaks its row's limit, or cannot be compared with it."""
    limit = verdict.rule.limit
    metric = verdict.metric
    if limit is None:
        return verdict
    if not comparable(metric.unit, limit.amount.unit):
        return replace(verdict, status="incomparable")
    bound = convert(limit.amount.value, limit.amount.unit, metric.unit)
    is_within_limit = _LIMIT_OPERATORS[limit.sign](metric.value, bound)
    return verdict if is_within_limit else replace(verdict, status="over-limit")


def convert_exactly(value: Decimal, unit: str, target_unit: str) -> Fraction:
    """Convert a value to another unit without rounding."""
    if unit == target_unit or unit_of(unit) == unit_of(target_unit):
        return Fraction(value)
    return to_si(value, unit) / to_si(Decimal(1), target_unit)


def margin(threshold: Threshold, start: Fraction, unit: str) -> Fraction:
    """Return how far a value in `unit` must move from `start` to reach the threshold."""
    by_percent = abs(start) * Fraction(threshold.percent or 0) / 100
    amount = threshold.amount
    if amount and comparable(amount.unit, unit):
        return max(by_percent, convert_exactly(amount.value, amount.unit, unit))
    return by_percent


class DecimalMargin:
    """`margin` for many values of one metric, in decimals, which are faster than fractions."""

    def __init__(self, threshold: Threshold, unit: str) -> None:
        self._amount = to_decimal(margin(threshold, Fraction(0), unit))
        self._share = (threshold.percent or Decimal(0)) / 100

    def at(self, start: Decimal) -> Decimal:
        """Return how far a value must move from `start` to reach the threshold."""
        return max(self._amount, abs(start) * self._share)


def _percent_change(old: Fraction, new: Fraction) -> Fraction | None:
    """Return the change in percent, or None for a move away from zero."""
    if old == 0:
        return Fraction(0) if new == 0 else None
    return (new - old) / abs(old) * 100


def status_of_move(has_risen: bool, better: Direction) -> Status:
    """Return the status of a metric that rose or fell by its threshold."""
    if better == "unknown":
        return "changed"
    is_worse = has_risen if better == "lower" else not has_risen
    return "regression" if is_worse else "improved"


def baseline_value(verdict: Verdict) -> Decimal | None:
    """Return the baseline's value in the unit of the verdict's metric, if it can be converted."""
    baseline = verdict.baseline
    if baseline is None or not comparable(baseline.unit, verdict.metric.unit):
        return None
    return convert(baseline.value, baseline.unit, verdict.metric.unit)
