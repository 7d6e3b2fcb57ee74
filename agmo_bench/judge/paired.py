"""Verdicts from two sides that were run in turn.

A machine drifts, so stored timings mislead; neighbouring runs drift together. The change is the median of the pairs'
changes. Each verdict is a claim that the pairs must back, by agreeing more often than a tossed coin would:

- a regression: the median reaches the threshold, and the pairs agree that the new side is worse;
- OK: the pairs agree that it is not worse by the threshold.

Until one of the two holds, the metric is inconclusive.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cache
from statistics import median as middle_of

from agmo_bench.judge.limits import with_limits
from agmo_bench.judge.verdict import (
    by_thresholds,
    count_warning,
    exactly_in,
    margin,
    percent_change,
    settings_warning,
    status_of_move,
    why_not_compared,
)
from agmo_bench.model import Comparison, Metric, Pairing, Run, Status, Threshold, Verdict
from agmo_bench.rows.matching import match_names, match_rows, matches_any
from agmo_bench.units import median

FEWEST_PAIRS = 5
_ALARM_CHANCE = Fraction(1, 1000)  # shared among all of a report's metrics
_RELEASED_ALARM_CHANCE = Fraction(1, 100)  # for each metric: what version 0.1 stopped its pairs at
_GAIN_CHANCE = Fraction(1, 100)
_OUTSIDE_INTERVAL = Fraction(1, 40)  # on each side
_FROM_ZERO = Fraction(10**200)  # sorts beyond any real change

Pairs = Sequence[tuple[Fraction, Fraction]]  # old and new, in one unit


@cache
def _coin_tail(pairs: int, agreeing: int) -> Fraction:
    return Fraction(sum(math.comb(pairs, count) for count in range(agreeing, pairs + 1)), 2**pairs)


def _ok_chance(pairs: int) -> Fraction:
    """Strict at first, when a few lucky pairs could end the runs, and 5% from 25 pairs on."""
    return Fraction(min(pairs, 25), 500)


def _luck(pairs: Pairs, agreeing: int) -> Fraction:
    """The chance that this many pairs agree by luck. Output that does not vary needs both sides to be lucky each time."""
    does_not_vary = len(set(pairs)) == 1 and agreeing == len(pairs) >= FEWEST_PAIRS
    return Fraction(1, 4 ** len(pairs)) if does_not_vary else _coin_tail(len(pairs), agreeing)


def _luck_of_a_rise(pairs: Pairs) -> Fraction:
    """Where every new sample is above every old one, that says more than the pairs' agreeing does."""
    luck = _luck(pairs, sum(new > old for old, new in pairs))
    if min(new for _, new in pairs) > max(old for old, _ in pairs):
        return min(luck, Fraction(1, math.comb(2 * len(pairs), len(pairs))))
    return luck


class _Rise:
    """What the pairs say of a rise by the threshold. A fall is a rise of the negated values."""

    def __init__(self, pairs: Pairs, threshold: Threshold, unit: str) -> None:
        rises = [new - old for old, new in pairs]
        margins = [margin(threshold, old, unit) for old, _ in pairs]
        # Each rise as a multiple of its margin. Where there is no margin, as from 0, any rise reaches it.
        multiples = [
            rise / least if least else rise * _FROM_ZERO
            for rise, least in zip(rises, margins, strict=True)
        ]
        self.is_typical = middle_of(multiples) >= 1
        self.is_ruled_out = _luck(pairs, sum(multiple < 1 for multiple in multiples)) <= _ok_chance(
            len(pairs)
        )
        self.luck = _luck_of_a_rise(pairs)


def _status(pairs: Pairs, verdict: Verdict, alarm_chance: Fraction) -> Status:
    assert verdict.threshold is not None
    up, down = (
        _Rise(
            [(old * sign, new * sign) for old, new in pairs], verdict.threshold, verdict.metric.unit
        )
        for sign in (1, -1)
    )
    moves = {status_of_move(True, verdict.better): up, status_of_move(False, verdict.better): down}
    feared = [up, down] if verdict.better == "unknown" else [moves["regression"]]
    if any(move.is_typical and move.luck <= alarm_chance for move in feared):
        return "changed" if verdict.better == "unknown" else "regression"
    if not all(move.is_ruled_out for move in feared):
        return "inconclusive"
    gain = moves.get("improved")
    return "improved" if gain and gain.is_typical and gain.luck <= _GAIN_CHANCE else "ok"


def _pairs_of(before: Metric | None, after: Metric | None) -> Pairs:
    if not before or not after or len(before.samples) != len(after.samples):
        return []
    if not after.samples or median(after.samples) != after.value:
        return []  # a value that a person edited is taken as it stands
    olds = (exactly_in(after.unit, sample, before.unit) for sample in before.samples)
    return list(zip(olds, map(Fraction, after.samples), strict=True))


def _with_change(verdict: Verdict, pairs: Pairs) -> Verdict:
    changes = sorted(
        (_FROM_ZERO if new > old else -_FROM_ZERO)
        if (change := percent_change(old, new)) is None
        else change
        for old, new in pairs
    )
    middle, count = middle_of(changes), len(changes)
    # The interval of a median: the outermost changes are left out, as many as chance allows.
    outside = sum(
        _coin_tail(count, count - left_out) <= _OUTSIDE_INTERVAL
        for left_out in range(1, count // 2)
    )
    low, high = changes[outside], changes[-1 - outside]
    return replace(
        verdict,
        delta=middle if abs(middle) < _FROM_ZERO / 4 else None,
        interval=(low, high) if max(-low, high) < _FROM_ZERO else None,
    )


def _by_pairs(verdict: Verdict, alarm_chance: Fraction) -> Verdict:
    is_comparable = verdict.status != "incomparable" and not (
        verdict.status == "off" and verdict.delta is None
    )
    if not is_comparable or not (pairs := _pairs_of(verdict.baseline, verdict.current)):
        return verdict
    verdict = _with_change(verdict, pairs)
    return (
        replace(verdict, status=_status(pairs, verdict, alarm_chance))
        if verdict.threshold
        else verdict
    )


def _accepted(verdict: Verdict, pairing: Pairing) -> Verdict:
    reasons = [
        reason for glob, reason in pairing.accepted.items() if matches_any(verdict.name, [glob])
    ]
    return (
        replace(verdict, status="accepted", reason=reasons[0])
        if reasons and verdict.status == "regression"
        else verdict
    )


def _other_side(run: Run, baseline: Run | None, unpaired: Sequence[str]) -> Run:
    """The rival, with the baseline's rules, and its typed values in place of those that pairs may not overrule."""
    assert run.rival is not None
    if baseline is None:
        return run.rival
    rows = {metric.name: metric for metric in baseline.metrics}
    typed = match_names(unpaired, rows)
    theirs = match_rows(rows, (metric.name for metric in run.rival.metrics))
    replaced = {theirs.get(row) for row in typed.values()}
    metrics = [metric for metric in run.rival.metrics if metric.name not in replaced]
    metrics += [replace(rows[row], samples=()) for row in typed.values()]
    names = match_rows((metric.name for metric in metrics), {*rows, *baseline.rules})
    rules = {name: baseline.rules[row] for name, row in names.items() if row in baseline.rules}
    return replace(run.rival, metrics=tuple(metrics), rules=rules)


def compare_pairs(run: Run, baseline: Run | None, threshold: Decimal) -> Comparison:
    """Judges `run` against its rival. Of the baseline it takes only what a person set there."""
    pairing = run.pairing or Pairing()
    rival = _other_side(run, baseline, pairing.unpaired)
    plain = by_thresholds(run, rival, threshold)
    judged = sum(verdict.threshold is not None for verdict in plain.verdicts)
    alarm_chance = _ALARM_CHANCE / max(judged, 1) if run.pairing else _RELEASED_ALARM_CHANCE
    verdicts = tuple(
        _accepted(_by_pairs(verdict, alarm_chance), pairing) for verdict in plain.verdicts
    )
    of_baseline = (*baseline.warnings, *settings_warning(run, baseline)) if baseline else ()
    warnings = (*of_baseline, *count_warning(verdicts), *pairing.caveats)
    comparison = replace(
        plain, verdicts=verdicts, warnings=warnings, error=why_not_compared(verdicts, rival)
    )
    return with_limits(comparison, baseline)
