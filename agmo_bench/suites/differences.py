"""The difference between two variants, paired by case."""

from collections.abc import Sequence
from statistics import fmean

from agmo_bench.judge.student import MeanDifference, paired_difference

FEWEST_CASES = 6  # with fewer, chance alone puts them all on one side more than once in 20 times
_TAIL = 0.025
_USUAL_GAP = 50  # points; assumed where no case differs


def difference_in_points(gaps: Sequence[float]) -> MeanDifference:
    """Give the mean gap with its t interval, which is never narrower than chance allows.

    However alike the gaps are, a share of all such cases could go the other way unseen.
    """
    mean, interval, p_value = paired_difference(gaps)
    if interval is None or p_value is None:
        return MeanDifference(mean, None, None)
    unseen = 1 - _TAIL ** (1 / len(gaps))
    size = fmean(map(abs, gaps)) or _USUAL_GAP
    reach = max(interval[1] - mean, 2 * unseen * size)
    all_on_one_side = 2 * 0.5 ** len(gaps)
    ends = (max(mean - reach, -100), min(mean + reach, 100))
    return MeanDifference(mean, ends, max(p_value, all_on_one_side))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for being several, so that many variants show no differences by chance."""
    adjusted = list(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = min(1.0, max(highest, p_values[index] * (len(p_values) - rank)))
        adjusted[index] = highest
    return adjusted
