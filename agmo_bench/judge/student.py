"""Student's t distribution and the paired t-test.

They are written out here because a statistics library would be larger than the whole program.
"""

import math
from collections.abc import Sequence
from functools import cache
from statistics import fmean, stdev
from typing import NamedTuple


class MeanDifference(NamedTuple):
    """The result of a paired t-test. With one pair there is no interval and no p-value."""

    mean: float
    interval: tuple[float, float] | None  # the 95% confidence interval
    p_value: float | None  # two-sided


def _central_probability(angle: float, degrees_of_freedom: int) -> float:
    """Return P(|T| < t) by its finite series, where `angle` is atan(t / √degrees_of_freedom)."""
    parity = degrees_of_freedom % 2
    term = math.cos(angle) if parity else 1.0
    series = 0.0
    for power in range(parity, degrees_of_freedom - 1, 2):
        series += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    if parity:
        return (angle + math.sin(angle) * series) * 2 / math.pi
    return math.sin(angle) * series


def t_upper_tail(t: float, degrees_of_freedom: int) -> float:
    """Return P(T > t) for a positive t, which is the p-value of a one-sided t-test."""
    angle = math.atan2(t, math.sqrt(degrees_of_freedom))
    return max(0.0, 1 - _central_probability(angle, degrees_of_freedom)) / 2


@cache  # every row of a suite asks for the same value, which takes 50 sums of the series
def critical_t(degrees_of_freedom: int) -> float:
    """Return the t of a two-sided 95% confidence interval, found by bisection."""
    low = 0.0
    high = math.pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        if _central_probability(middle, degrees_of_freedom) < 0.95:
            low = middle
        else:
            high = middle
    return math.tan(low) * math.sqrt(degrees_of_freedom)


def paired_t_test(differences: Sequence[float]) -> MeanDifference:
    """Run a two-sided paired t-test on the differences between two sides."""
    mean = round(fmean(differences), 9)
    degrees_of_freedom = len(differences) - 1
    if not degrees_of_freedom:
        return MeanDifference(mean, None, None)
    standard_error = round(stdev(differences), 9) / math.sqrt(len(differences))
    half_width = critical_t(degrees_of_freedom) * standard_error
    angle = math.atan2(abs(mean), standard_error * math.sqrt(degrees_of_freedom))
    p_value = max(0.0, 1 - _central_probability(angle, degrees_of_freedom))
    return MeanDifference(mean, (mean - half_width, mean + half_width), p_value)
