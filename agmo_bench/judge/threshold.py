"""The basic rule: a change by the threshold or more, in the wrong direction, is a regression."""

from decimal import Decimal
from fractions import Fraction

from agmo_bench.judge.cases import on_common_cases
from agmo_bench.model import NO_RULE, Direction, Metric, Rule, Status, Threshold, Verdict
from agmo_bench.units import comparable, convert, kind_of, to_si
from agmo_bench.units.spellings import unit_of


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
    then = exactly_in(current.unit, baseline.value, baseline.unit)
    now = Fraction(current.value)
    delta = percent_change(then, now)
    is_too_small = current.is_below_noise_floor and (baseline.is_below_noise_floor or now >= then)
    if threshold == "off" or (is_too_small and rule.threshold is None):
        return Verdict("off", current, baseline, better, delta, rule=rule)

    has_moved = now != then and abs(now - then) >= margin(threshold, then, current.unit)
    status = status_of_move(now > then, better) if has_moved else "ok"
    return Verdict(status, current, baseline, better, delta, threshold, rule=rule)


def exactly_in(target: str, value: Decimal, unit: str) -> Fraction:
    """Convert a value without rounding."""
    if unit == target or unit_of(unit) == unit_of(target) or kind_of(unit) == "number":
        return Fraction(value)
    return to_si(value, unit) / to_si(Decimal(1), target)


def margin(threshold: Threshold, start: Fraction, unit: str) -> Fraction:
    """How far a value in `unit` must move from `start` to reach the threshold."""
    by_percent = abs(start) * Fraction(threshold.percent or 0) / 100
    amount = threshold.amount
    if amount and comparable(amount.unit, unit):
        return max(by_percent, exactly_in(unit, amount.value, amount.unit))
    return by_percent


def percent_change(then: Fraction, now: Fraction) -> Fraction | None:
    """The change in percent. None for a move away from zero, which no percentage describes."""
    if then == 0:
        return Fraction(0) if now == 0 else None
    return (now - then) / abs(then) * 100


def status_of_move(rose: bool, better: Direction) -> Status:
    if better == "unknown":
        return "changed"
    return "regression" if rose == (better == "lower") else "improved"


def baseline_value(verdict: Verdict) -> Decimal | None:
    """The baseline in the unit that the verdict is shown in, where it can be."""
    before = verdict.baseline
    if before is None or not comparable(before.unit, verdict.metric.unit):
        return None
    return convert(before.value, before.unit, verdict.metric.unit)
