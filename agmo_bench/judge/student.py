"""Student's t for paired differences, in closed form: a statistics library would outweigh the whole
program.
"""

import math
from collections.abc import Sequence
from functools import cache
from statistics import fmean, stdev
from typing import NamedTuple


class MeanDifference(NamedTuple):
    mean: float
    interval: tuple[float, float] | None  # 95%; None with fewer than two pairs
    p_value: float | None


def _within(angle: float, freedom: int) -> float:
    """P(|T| < t), where `angle` is atan(t / √freedom)."""
    odd = freedom % 2
    term = math.cos(angle) if odd else 1.0
    series = 0.0
    for step in range(odd, freedom - 1, 2):
        series += term
        term *= math.cos(angle) ** 2 * (step + 1) / (step + 2)
    return (angle + math.sin(angle) * series) * 2 / math.pi if odd else math.sin(angle) * series


def chance_above(t: float, freedom: int) -> float:
    """P(T > t), for a positive t."""
    return max(0.0, 1 - _within(math.atan2(t, math.sqrt(freedom)), freedom)) / 2


@cache
def critical_t(freedom: int) -> float:
    low = 0.0
    high = math.pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if _within(middle, freedom) < 0.95 else (low, middle)
    return math.tan(low) * math.sqrt(freedom)


def paired_difference(differences: Sequence[float]) -> MeanDifference:
    mean = round(fmean(differences), 9)
    freedom = len(differences) - 1
    if not freedom:
        return MeanDifference(mean, None, None)
    error = round(stdev(differences), 9) / math.sqrt(len(differences))
    reach = critical_t(freedom) * error
    angle = math.atan2(abs(mean), error * math.sqrt(freedom))
    return MeanDifference(mean, (mean - reach, mean + reach), max(0.0, 1 - _within(angle, freedom)))
