"""Judge a metric by pairs: samples of the old and the new code that were run in turn.

A machine drifts, but neighbouring runs drift together. The change is the median of the pairs'
changes, and each verdict needs a significant one-sided test:

- a regression or an improvement: the change reaches the threshold, and the sides differ;
- OK, a test of non-inferiority: the new side is better than the old one plus the threshold.

Until one of these holds, the metric is inconclusive. The sign test is robust to outliers, but
needs seven pairs or more. The paired t-test uses the size of the changes, and can end sooner.

A busy machine slows some runs and leaves others alone. So for timings, the best samples of the two
sides are evidence too: they clear a metric if they agree, and show a slowdown if they lie apart.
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
from agmo_bench.judge.student import t_upper_tail
from agmo_bench.judge.threshold import DecimalMargin, status_of_move
from agmo_bench.model import Status, Verdict
from agmo_bench.units import convert, median

_INTERVAL_TAIL = 0.025  # on each side of the 95% confidence interval
_HUGE = Decimal(10) ** 200  # stands for a change from zero, and sorts beyond any real change
_MIN_TIMING_PAIRS = 3
_MAX_PAIRS_FOR_OK_BY_T_TEST = 8  # among more, a few outliers could sway the t-test
_BEST_SAMPLES = 4  # this many of a side's best samples show its undisturbed level
_MIN_IDENTICAL_PAIRS = 3  # to show that a value does not vary
_MIN_IDENTICAL_TIMING_PAIRS = 5  # more, because a coarse clock repeats itself by chance


class Pair(NamedTuple):
    """One sample of each side, from the same round."""

    old: Decimal
    new: Decimal


def _pairs_of(verdict: Verdict) -> list[Pair]:
    """Pair up the samples of both sides, in one unit. A value that a person edited has none."""
    old = verdict.baseline
    new = verdict.current
    if old is None or new is None or len(old.samples) != len(measured_samples(new)):
        return []
    old_samples = (convert(sample, old.unit, new.unit) for sample in old.samples)
    return list(map(Pair, old_samples, new.samples))


@cache  # every metric asks for the same few values at every test, and each is a sum of big integers
def binomial_tail(trials: int, successes: int) -> float:
    """Return P(X ≥ successes), where X is binomial with p = 1/2."""
    outcomes = sum(math.comb(trials, count) for count in range(successes, trials + 1))
    return float(Fraction(outcomes, 2**trials))


def _sign_test_p_value(pairs: Sequence[Pair]) -> float:
    """Return the one-sided p-value of the sign test for "new is above old".

    Where every new sample is above every old one, the exact Mann-Whitney p-value is used if it is
    smaller.
    """
    count = len(pairs)
    p_value = binomial_tail(count, sum(new > old for old, new in pairs))
    is_separated = min(pair.new for pair in pairs) > max(pair.old for pair in pairs)
    if is_separated:
        return min(p_value, 1 / math.comb(2 * count, count))
    return p_value


def _t_test_p_value(pairs: Sequence[Pair], resolution: Decimal) -> float:
    """Return the one-sided p-value of the paired t-test for "new is above old".

    It tests the relative differences. `resolution` is the value of the samples' last digit.
    """
    count = len(pairs)
    scales = [abs(old) + abs(new) or resolution for old, new in pairs]
    differences = [
        float((new - old) / scale) for (old, new), scale in zip(pairs, scales, strict=True)
    ]
    mean = sum(differences) / count
    if count < 2 or mean <= 0:
        return 1
    variance = sum((difference - mean) ** 2 for difference in differences) / (count - 1)
    # Rounded samples can agree more closely than the true values, so the variance of two uniform
    # rounding errors is a lower bound.
    relative_resolution = min(resolution / min(scales), Decimal(1))
    rounding_variance = float(relative_resolution) ** 2 / 6
    standard_error = math.sqrt(max(variance, rounding_variance) / count)
    if not standard_error:
        return 0
    return t_upper_tail(mean / standard_error, count - 1)


def _best_samples_p_value(pairs: Sequence[Pair]) -> float:
    """Return a one-sided p-value for "new is above old" from the lowest samples of each side.

    With all samples sorted, it looks for a run of old ones followed by a run of new ones. As in
    Tukey's quick test, runs with a total length of k have a probability of about k / 2^k.
    """
    samples = [(old, True) for old, _ in pairs] + [(new, False) for _, new in pairs]
    is_old_by_rank = [is_old for _, is_old in sorted(samples)]
    run_lengths = [len(list(run)) for _, run in islice(groupby(is_old_by_rank), 2)]
    if not is_old_by_rank[0] or min(run_lengths) < _BEST_SAMPLES:
        return 1
    total_length = sum(run_lengths)
    return float(total_length / 2**total_length)


def _resolution(pairs: Sequence[Pair]) -> Decimal:
    """Return the value of the last digit of the most precise new sample, such as 0.01."""
    exponent = min(int(pair.new.as_tuple().exponent) for pair in pairs)
    return Decimal(1).scaleb(exponent)


def _undisturbed_level(samples: Sequence[Decimal], margin: Decimal) -> Decimal | None:
    """Return the median of a side's lowest samples, if they agree within half the margin."""
    best = sorted(samples)[:_BEST_SAMPLES]
    is_level = (best[-1] - best[0]) * 2 <= margin
    return median(best) if is_level else None


def _non_inferiority_alpha(pair_count: int) -> float:
    """Return the significance level for an OK, which grows to 5% at 25 pairs.

    It starts small, because a few pairs that agree by chance would end the measuring.
    """
    return min(pair_count, 25) / 500


class _RiseTest:
    """Tests whether the new side is above the old one by the threshold.

    A fall is tested as a rise of the negated values.
    """

    def __init__(self, pairs: Sequence[Pair], verdict: Verdict, status: Status) -> None:
        """`status` is what the metric gets if the rise is significant."""
        assert verdict.threshold is not None
        self.pairs = pairs
        self.status = status
        # A busy machine can only slow a run, so the best samples bear only on a slowdown.
        self.is_slowdown = status == "regression" and verdict.metric.is_timing
        self.resolution = _resolution(pairs)

        margin = DecimalMargin(verdict.threshold, verdict.metric.unit)
        self.margins = [margin.at(pair.old) for pair in pairs]
        # Each rise as a multiple of its margin. Any rise reaches a margin of zero.
        self.scaled_rises = [
            (new - old) / pair_margin if pair_margin else (new - old) * _HUGE
            for (old, new), pair_margin in zip(pairs, self.margins, strict=True)
        ]
        self.reaches_threshold = median(self.scaled_rises) >= 1

    def is_significant(self, alpha: float) -> bool:
        """Whether the rise reaches the threshold, and any test shows that the sides differ."""
        if not self.reaches_threshold:
            return False
        p_values = [_sign_test_p_value(self.pairs), _t_test_p_value(self.pairs, self.resolution)]
        if self.is_slowdown:
            p_values.append(_best_samples_p_value(self.pairs))
        return min(p_values) <= alpha

    def is_ruled_out(self) -> bool:
        """Whether the rise is significantly smaller than the threshold."""
        if self.reaches_threshold:
            return False
        count = len(self.pairs)
        if self.is_slowdown and count > _BEST_SAMPLES and self._best_samples_agree():
            return True
        below_margin = sum(rise < 1 for rise in self.scaled_rises)
        p_value = binomial_tail(count, below_margin)  # the sign test against the margin
        if count <= _MAX_PAIRS_FOR_OK_BY_T_TEST:
            # The test is for "old plus the margin is above new".
            shifted_pairs = [
                Pair(new, old + margin)
                for (old, new), margin in zip(self.pairs, self.margins, strict=True)
            ]
            p_value = min(p_value, _t_test_p_value(shifted_pairs, self.resolution))
        return p_value <= _non_inferiority_alpha(count)

    def _best_samples_agree(self) -> bool:
        """Whether both sides have an undisturbed level, and the two are within half the margin."""
        old_samples = [pair.old for pair in self.pairs]
        new_samples = [pair.new for pair in self.pairs]
        margin = self.margins[old_samples.index(min(old_samples))]
        old_level = _undisturbed_level(old_samples, margin)
        new_level = _undisturbed_level(new_samples, margin)
        if old_level is None or new_level is None:
            return False
        return abs(new_level - old_level) * 2 <= margin


def _is_deterministic(pairs: Sequence[Pair], is_timing: bool) -> bool:
    """Whether enough pairs are identical to show that the metric has no noise."""
    is_changed_timing = is_timing and pairs[0].old != pairs[0].new
    needed = _MIN_IDENTICAL_TIMING_PAIRS if is_changed_timing else _MIN_IDENTICAL_PAIRS
    return len(pairs) >= needed and len(set(pairs)) == 1


def _decide(pairs: Sequence[Pair], verdict: Verdict, alpha: float) -> tuple[Status, bool]:
    """Return a metric's status, and whether it is settled."""
    is_timing = verdict.metric.is_timing
    if is_timing and len(pairs) < _MIN_TIMING_PAIRS:
        return "inconclusive", False
    if _is_deterministic(pairs, is_timing):
        return verdict.status, True

    negated_pairs = [Pair(-old, -new) for old, new in pairs]
    tests = (
        _RiseTest(pairs, verdict, status_of_move(has_risen=True, better=verdict.better)),
        _RiseTest(negated_pairs, verdict, status_of_move(has_risen=False, better=verdict.better)),
    )
    for test in tests:
        if test.is_significant(alpha):
            return test.status, True
    if not all(test.is_ruled_out() for test in tests if test.status != "improved"):
        return "inconclusive", False
    may_be_improved = any(test.reaches_threshold for test in tests)
    return "ok", not may_be_improved


def _percent_change(pair: Pair) -> Decimal:
    if pair.old:
        return (pair.new - pair.old) * 100 / abs(pair.old)
    return _HUGE.copy_sign(pair.new) if pair.new else Decimal(0)


def _with_median_change(verdict: Verdict, pairs: Sequence[Pair]) -> Verdict:
    """Give a verdict the median of the pairs' changes, and its confidence interval.

    The interval is the distribution-free one, between two order statistics.
    """
    changes = sorted(map(_percent_change, pairs))
    count = len(changes)
    middle = median(changes)
    delta = Fraction(middle) if abs(middle) < _HUGE / 4 else None

    trimmed = 0  # from each end
    while binomial_tail(count, count - trimmed - 1) <= _INTERVAL_TAIL:
        trimmed += 1
    low = changes[trimmed]
    high = changes[-1 - trimmed]
    has_interval = count > 1 and max(-low, high) < _HUGE
    interval = (Fraction(low), Fraction(high)) if has_interval else None
    return replace(verdict, delta=delta, interval=interval, grounds="pairs")


def by_pairs(verdict: Verdict, alpha: float) -> Verdict:
    """Refine by its pairs a verdict that the threshold gave on the medians of the two sides."""
    is_incomparable = verdict.status in ("incomparable", "off") and verdict.delta is None
    if is_incomparable:
        return verdict
    pairs = _pairs_of(verdict)
    if not pairs:
        return verdict
    verdict = _with_median_change(verdict, pairs)
    if verdict.threshold is None:
        return verdict
    status, is_settled = _decide(pairs, verdict, alpha)
    return replace(verdict, status=status, is_settled=is_settled)


def difference_p_value(verdict: Verdict) -> float:
    """Return the two-sided p-value for "the sides differ", by however little."""
    pairs = _pairs_of(verdict)
    if not pairs:
        return 1
    if (verdict.delta or 0) < 0:
        pairs = [Pair(new, old) for old, new in pairs]
    return 2 * min(_sign_test_p_value(pairs), _t_test_p_value(pairs, _resolution(pairs)))
