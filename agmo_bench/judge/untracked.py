"""Verdicts on numbers that are no metrics: `changed` where one has moved and nothing accounts for
it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from agmo_bench.judge.paired import by_pairs
from agmo_bench.judge.threshold import baseline_value, by_threshold
from agmo_bench.model import TIMED, Metric, Untracked, Verdict
from agmo_bench.units import comparable, convert, median

_TIMES_THE_RANGE = 2  # for a move to stand out of the repeats
_MOST_PAIRS = 10  # a number that so many cannot settle is too jumpy to judge
_ALIKE = Decimal("0.06")  # two moves that differ by less, as a share, are one
_MOST_SHOWN = 20


def _against(number: Untracked, old: Sequence[Decimal], threshold: Decimal) -> Verdict:
    now = Metric(number.name, median(number.samples), number.unit, samples=number.samples)
    then = Metric(number.name, median(old), number.unit, samples=tuple(old))
    return replace(by_threshold(now, then, threshold), untracked=number)


def _verdict(
    number: Untracked, threshold: Decimal, alpha: float, has_stored: bool
) -> Verdict | None:
    samples = number.samples
    width = max(samples) - min(samples)
    stored = _against(number, [number.first], threshold)
    is_invariant = len(samples) > 1 and not width
    if has_stored and is_invariant and stored.status == "changed":
        return replace(stored, grounds="samples")

    if number.old_samples:
        paired = _against(number, number.old_samples, threshold)
        if paired.status != "changed":
            return None
        paired = by_pairs(paired, alpha)
        is_open = paired.status == "inconclusive" and len(samples) < _MOST_PAIRS
        return paired if paired.status == "changed" or is_open else None

    stands_out = abs(median(samples) - number.first) >= _TIMES_THE_RANGE * width
    if stored.status != "changed" or not stands_out:
        return None
    return replace(stored, grounds="samples" if width else "threshold", is_settled=False)


def _is_alike(one: Decimal, other: Decimal) -> bool:
    return abs(one - other) <= _ALIKE * max(abs(one), abs(other))


def _is_reflected(verdict: Verdict, moved: Sequence[Verdict]) -> bool:
    """Whether it moved with a judged metric: by its factor or by its amount."""
    assert verdict.untracked and verdict.baseline
    number = verdict.untracked
    now = verdict.metric.value
    then = verdict.baseline.value
    rises = []
    for other in moved:
        theirs = other.metric.value
        their_old = baseline_value(other)
        if other.name == number.pooled_in:
            return True
        if their_old is None:
            continue
        if _is_alike(now * their_old, then * theirs) or _is_alike(now * theirs, then * their_old):
            return True
        if comparable(other.metric.unit, number.unit):
            rises.append(convert(theirs - their_old, other.metric.unit, number.unit))
    return any(_is_alike(now - then, rise) for rise in (*rises, sum(rises, Decimal(0))))


def judge_untracked(
    numbers: Sequence[Untracked],
    tracked: Sequence[Verdict],
    threshold: Decimal,
    alpha: float,
    has_stored: bool,
) -> Iterator[Verdict]:
    """Judge the numbers that are no metrics.

    `has_stored` says that the numbers were laid beside the baseline's output.
    """
    least = float(threshold)
    moved = [one for one in tracked if abs(one.delta_pct or 0) >= least and one.name not in TIMED]
    shown = 0
    for number in numbers:
        verdict = _verdict(number, threshold, alpha, has_stored)
        if verdict and shown < _MOST_SHOWN and not _is_reflected(verdict, moved):
            shown += 1
            yield verdict
