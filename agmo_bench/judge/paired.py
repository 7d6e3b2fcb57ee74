"""Verdicts from two sides that were run in turn.

A machine drifts, but neighbouring runs drift together. The change is the median of the pairs'
changes, and each verdict must be significant:

- a regression or a gain: the change reaches the threshold, and the sides differ significantly;
- OK: the new side is significantly better than the old one plus the threshold.

Until one of these holds, the metric is inconclusive. The sign test withstands wild noise, but
needs seven pairs or more. Student's t-test uses the size of the changes, and can end sooner.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from agmo_bench.judge.samples import measured_samples
from agmo_bench.judge.student import chance_above
from agmo_bench.judge.threshold import margin, status_of_move
from agmo_bench.model import Status, Threshold, Verdict
from agmo_bench.units import convert, median
from agmo_bench.units.conversion import to_decimal

_OUTSIDE_INTERVAL = 0.025  # on each side
_FROM_ZERO = Decimal(10) ** 200  # sorts beyond any real change
_FEWEST_TIMINGS = 3
_MOST_PAIRS_BY_SIZE = 8  # for an OK; beyond them, a few wild pairs could sway the t-test
_SAME_VALUES = 3  # pairs that show that a value does not vary
_SAME_TIMINGS = 5  # a coarse clock repeats itself by chance


class Pair(NamedTuple):
    old: Decimal
    new: Decimal


def pairs_of(verdict: Verdict) -> list[Pair]:
    """The samples of both sides, in one unit. There are none for a value that a person edited."""
    before = verdict.baseline
    after = verdict.current
    if before is None or after is None or len(before.samples) != len(measured_samples(after)):
        return []
    olds = (convert(sample, before.unit, after.unit) for sample in before.samples)
    return list(map(Pair, olds, after.samples))


@cache
def binomial_tail(trials: int, successes: int) -> float:
    """The chance of at least this many successes, each as likely as not."""
    ways = sum(math.comb(trials, count) for count in range(successes, trials + 1))
    return float(Fraction(ways, 2**trials))


def sign_test_p_value(pairs: Sequence[Pair]) -> float:
    """The p-value for "new is above old", by how often it is."""
    p_value = binomial_tail(len(pairs), sum(new > old for old, new in pairs))
    has_no_overlap = min(new for _, new in pairs) > max(old for old, _ in pairs)
    if has_no_overlap:
        return min(p_value, 1 / math.comb(2 * len(pairs), len(pairs)))
    return p_value


def t_test_p_value(pairs: Sequence[Pair], resolution: Decimal) -> float:
    """The p-value for "new is above old", by how far it is. `resolution` is the last digit's."""
    count = len(pairs)
    sizes = [abs(old) + abs(new) or resolution for old, new in pairs]
    rises = [float((new - old) / size) for (old, new), size in zip(pairs, sizes, strict=True)]
    mean = sum(rises) / count
    if count < 2 or mean <= 0:
        return 1
    variance = sum((rise - mean) ** 2 for rise in rises) / (count - 1)
    # Rounded samples can agree more closely than the values behind them.
    rounding = float(min(resolution / min(sizes), Decimal(1))) ** 2 / 6
    error = math.sqrt(max(variance, rounding) / count)
    return chance_above(mean / error, count - 1) if error else 0


def _alpha_for_ok(pairs: int) -> float:
    """Strict at first, when a few lucky pairs could end the runs, and 5% from 25 pairs on."""
    return min(pairs, 25) / 500


class _Rise:
    """What the pairs say of a rise by the threshold. A fall is a rise of the negated values."""

    def __init__(self, pairs: Sequence[Pair], threshold: Threshold, unit: str) -> None:
        self.pairs = pairs
        self.resolution = Decimal(1).scaleb(min(int(new.as_tuple().exponent) for _, new in pairs))
        least = to_decimal(margin(threshold, Fraction(0), unit))
        share = (threshold.percent or Decimal(0)) / 100
        self.margins = [max(least, abs(old) * share) for old, _ in pairs]
        # Each rise as a multiple of its margin. With no margin, as from 0, any rise reaches it.
        self.multiples = [
            (new - old) / reach if reach else (new - old) * _FROM_ZERO
            for (old, new), reach in zip(pairs, self.margins, strict=True)
        ]
        self.reaches_threshold = median(self.multiples) >= 1

    def is_shown(self, alpha: float) -> bool:
        if not self.reaches_threshold:
            return False
        by_size = t_test_p_value(self.pairs, self.resolution)
        return min(sign_test_p_value(self.pairs), by_size) <= alpha

    def is_ruled_out(self) -> bool:
        if self.reaches_threshold:
            return False
        count = len(self.pairs)
        by_sign = binomial_tail(count, sum(multiple < 1 for multiple in self.multiples))
        if count > _MOST_PAIRS_BY_SIZE:
            return by_sign <= _alpha_for_ok(count)
        to_the_threshold = [
            Pair(new, old + reach)
            for (old, new), reach in zip(self.pairs, self.margins, strict=True)
        ]
        by_size = t_test_p_value(to_the_threshold, self.resolution)
        return min(by_sign, by_size) <= _alpha_for_ok(count)


def _status(pairs: Sequence[Pair], verdict: Verdict, alpha: float) -> tuple[Status, bool]:
    """Decide a metric's status, and whether more pairs could change it."""
    assert verdict.threshold is not None
    if verdict.metric.is_timing and len(pairs) < _FEWEST_TIMINGS:
        return "inconclusive", False
    is_a_change_in_timing = verdict.metric.is_timing and pairs[0].old != pairs[0].new
    enough = _SAME_TIMINGS if is_a_change_in_timing else _SAME_VALUES
    if len(pairs) >= enough and len(set(pairs)) == 1:
        return verdict.status, True

    negated = [Pair(-old, -new) for old, new in pairs]
    moves = [
        (status_of_move(rose, verdict.better), _Rise(side, verdict.threshold, verdict.metric.unit))
        for rose, side in ((True, pairs), (False, negated))
    ]
    for status, move in moves:
        if move.is_shown(alpha):
            return status, True
    if not all(move.is_ruled_out() for status, move in moves if status != "improved"):
        return "inconclusive", False
    may_be_a_gain = any(move.reaches_threshold for _, move in moves)
    return "ok", not may_be_a_gain


def _percent_change(pair: Pair) -> Decimal:
    if pair.old:
        return (pair.new - pair.old) * 100 / abs(pair.old)
    return _FROM_ZERO.copy_sign(pair.new) if pair.new else Decimal(0)


def _with_change(verdict: Verdict, pairs: Sequence[Pair]) -> Verdict:
    """Give a verdict the median of the pairs' changes, and that median's interval."""
    changes = sorted(map(_percent_change, pairs))
    count = len(changes)
    left_out = 0
    while binomial_tail(count, count - left_out - 1) <= _OUTSIDE_INTERVAL:
        left_out += 1
    middle = median(changes)
    low = changes[left_out]
    high = changes[-1 - left_out]
    delta = Fraction(middle) if abs(middle) < _FROM_ZERO / 4 else None
    interval = (Fraction(low), Fraction(high)) if max(-low, high) < _FROM_ZERO else None
    return replace(verdict, delta=delta, interval=interval, grounds="pairs")


def by_pairs(verdict: Verdict, alpha: float) -> Verdict:
    """Judge by its pairs a metric that has a verdict by the threshold on the two medians."""
    is_incomparable = verdict.status in ("incomparable", "off") and verdict.delta is None
    pairs = [] if is_incomparable else pairs_of(verdict)
    if not pairs:
        return verdict
    verdict = _with_change(verdict, pairs)
    if verdict.threshold is None:
        return verdict
    status, is_settled = _status(pairs, verdict, alpha)
    return replace(verdict, status=status, is_settled=is_settled)
