"""Verdicts from two sides that were run in turn.

A machine drifts, but neighbouring runs drift together. The change is the median of the pairs'
changes, and each verdict must be significant:

- a regression or a gain: the change reaches the threshold, and the sides differ significantly;
- OK: the new side is significantly better than the old one plus the threshold.

Until one of these holds, the metric is inconclusive. The sign test withstands wild noise, but
needs seven pairs or more. Student's t-test uses the size of the changes, and can end sooner.

A busy machine slows some runs and leaves others alone. So for timings, the best samples of the two
sides are evidence too: they clear a metric if they agree, and show a loss if they lie apart.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import groupby, islice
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
_UNDISTURBED = 4  # best samples of a side, which show its level
_LEVEL_SHARE = 2  # they must agree within this part of the threshold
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


def _resolution(pairs: Sequence[Pair]) -> Decimal:
    return Decimal(1).scaleb(min(int(new.as_tuple().exponent) for _, new in pairs))


def runs_test_p_value(best_first: Sequence[bool]) -> float:
    """The p-value for the samples of both sides, in order, beginning with two such long runs.

    Each is True for the side that should come first.
    """
    runs = [len(list(run)) for _, run in islice(groupby(best_first), 2)]
    if len(runs) < 2 or not best_first[0] or min(runs) < _UNDISTURBED:
        return 1
    return float(sum(runs) / 2 ** sum(runs))


def _floor(samples: Sequence[Decimal], reach: Decimal) -> Decimal | None:
    """The level of a side's best samples, if enough of them agree. `reach` is the threshold."""
    best = samples[:_UNDISTURBED]
    is_level = len(best) == _UNDISTURBED and abs(best[-1] - best[0]) * _LEVEL_SHARE <= reach
    return median(best) if is_level else None


def _alpha_for_ok(pairs: int) -> float:
    """Strict at first, when a few lucky pairs could end the runs, and 5% from 25 pairs on."""
    return min(pairs, 25) / 500


class _Rise:
    """What the pairs say of a rise by the threshold. A fall is a rise of the negated values."""

    def __init__(
        self, pairs: Sequence[Pair], threshold: Threshold, unit: str, is_a_loss: bool
    ) -> None:
        """`is_a_loss` says that a rise is a slowdown, as a disturbance of the machine is."""
        self.pairs = pairs
        self.is_a_loss = is_a_loss
        self.resolution = _resolution(pairs)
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
        return min(sign_test_p_value(self.pairs), by_size, self._by_best_samples()) <= alpha

    def _by_best_samples(self) -> float:
        if not self.is_a_loss:
            return 1
        samples = [(old, True) for old, _ in self.pairs] + [(new, False) for _, new in self.pairs]
        return runs_test_p_value([is_old for _, is_old in sorted(samples)])

    def _has_the_same_floor(self) -> bool:
        """Whether the undisturbed runs of both sides agree."""
        olds, news = (sorted(side) for side in zip(*self.pairs, strict=True))
        reach = self.margins[[old for old, _ in self.pairs].index(olds[0])]
        old = _floor(olds, reach)
        new = _floor(news, reach)
        return old is not None and new is not None and abs(new - old) * 2 <= reach

    def is_ruled_out(self) -> bool:
        if self.reaches_threshold:
            return False
        count = len(self.pairs)
        if self.is_a_loss and count > _UNDISTURBED and self._has_the_same_floor():
            return True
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
    moves = []
    for rose, side in ((True, pairs), (False, negated)):
        status = status_of_move(rose, verdict.better)
        is_a_loss = status == "regression" and verdict.metric.is_timing
        moves.append((status, _Rise(side, verdict.threshold, verdict.metric.unit, is_a_loss)))
    for status, move in moves:
        if move.is_shown(alpha):
            return status, True
    if not all(move.is_ruled_out() for status, move in moves if status != "improved"):
        return "inconclusive", False
    may_be_a_gain = any(move.reaches_threshold for _, move in moves)
    return "ok", not may_be_a_gain


def difference_p_value(verdict: Verdict) -> float:
    """The two-sided p-value for "the sides differ", by however little."""
    pairs = pairs_of(verdict)
    if not pairs:
        return 1
    if (verdict.delta or 0) < 0:
        pairs = [Pair(new, old) for old, new in pairs]
    return 2 * min(sign_test_p_value(pairs), t_test_p_value(pairs, _resolution(pairs)))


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
    has_interval = count > 1 and max(-low, high) < _FROM_ZERO
    interval = (Fraction(low), Fraction(high)) if has_interval else None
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
