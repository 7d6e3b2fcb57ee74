"""Judge the printed numbers that are not metrics.

Such a number is `changed` where it moved by the threshold, and no metric's change accounts for it.
"""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from agmo_bench.judge.paired import by_pairs
from agmo_bench.judge.threshold import baseline_value, by_threshold
from agmo_bench.model import TIMED_METRICS, Metric, Untracked, Verdict
from agmo_bench.units import comparable, convert, median

_MIN_CHANGE_TO_RANGE = 2  # a change must be this many times the range of the repeats
_MAX_PAIRS = 10  # a number that this many cannot settle is too noisy to judge
_RELATIVE_TOLERANCE = Decimal("0.06")  # within which two changes count as the same
_MAX_VERDICTS = 20


def _by_threshold_against(
    number: Untracked, old_samples: tuple[Decimal, ...], threshold: Decimal
) -> Verdict:
    """Judge the median of a number's samples against the median of older ones."""
    new = Metric(number.name, median(number.samples), number.unit, samples=number.samples)
    old = Metric(number.name, median(old_samples), number.unit, samples=old_samples)
    return replace(by_threshold(new, old, threshold), untracked=number)


def _judge_number(
    number: Untracked, threshold: Decimal, alpha: float, is_against_baseline: bool
) -> Verdict | None:
    """Return a verdict on a number that has changed or may have, and None on any other."""
    samples = number.samples
    width = max(samples) - min(samples)
    against_first = _by_threshold_against(number, (number.first,), threshold)
    is_invariant = len(samples) > 1 and width == 0
    if is_against_baseline and is_invariant and against_first.status == "changed":
        return replace(against_first, grounds="samples")

    if number.old_samples:
        paired = _by_threshold_against(number, number.old_samples, threshold)
        if paired.status != "changed":
            return None
        paired = by_pairs(paired, alpha)
        needs_more_pairs = paired.status == "inconclusive" and len(samples) < _MAX_PAIRS
        return paired if paired.status == "changed" or needs_more_pairs else None

    exceeds_noise = abs(median(samples) - number.first) >= _MIN_CHANGE_TO_RANGE * width
    if against_first.status != "changed" or not exceeds_noise:
        return None
    return replace(against_first, grounds="samples" if width else "threshold", is_settled=False)


def _is_close(first: Decimal, second: Decimal) -> bool:
    return abs(first - second) <= _RELATIVE_TOLERANCE * max(abs(first), abs(second))


def _is_explained_by(verdict: Verdict, moved_metrics: Sequence[Verdict]) -> bool:
    """Whether an untracked number only reflects metrics that moved.

    It does if it is a sample of one, or moved by one's ratio or its inverse, by one's amount, or by
    the sum of their amounts.
    """
    assert verdict.untracked and verdict.baseline
    number = verdict.untracked
    new = verdict.metric.value
    old = verdict.baseline.value
    amounts = []
    for moved in moved_metrics:
        if moved.name == number.pooled_in:
            return True
        metric_new = moved.metric.value
        metric_old = baseline_value(moved)
        if metric_old is None:
            continue
        has_same_ratio = _is_close(new * metric_old, old * metric_new)
        has_inverse_ratio = _is_close(new * metric_new, old * metric_old)
        if has_same_ratio or has_inverse_ratio:
            return True
        if comparable(moved.metric.unit, number.unit):
            amounts.append(convert(metric_new - metric_old, moved.metric.unit, number.unit))
    total = sum(amounts, Decimal(0))
    return any(_is_close(new - old, amount) for amount in (*amounts, total))


def judge_untracked(
    numbers: Sequence[Untracked],
    metric_verdicts: Sequence[Verdict],
    threshold: Decimal,
    alpha: float,
    is_against_baseline: bool,
) -> list[Verdict]:
    """Return a verdict on each number that moved in a way that no metric explains.

    `is_against_baseline` says that each number's `first` value is from the baseline's output.
    """
    moved_metrics = [
        verdict
        for verdict in metric_verdicts
        if abs(verdict.delta_pct or 0) >= float(threshold) and verdict.name not in TIMED_METRICS
    ]
    verdicts = []
    for number in numbers:
        verdict = _judge_number(number, threshold, alpha, is_against_baseline)
        if verdict and not _is_explained_by(verdict, moved_metrics):
            verdicts.append(verdict)
        if len(verdicts) == _MAX_VERDICTS:
            break
    return verdicts
