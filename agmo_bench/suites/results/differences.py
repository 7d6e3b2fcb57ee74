"""Compare two variants, paired by case. A point is one percentage point of the score."""

from collections.abc import Sequence
from statistics import fmean

from agmo_bench.judge.student import MeanDifference, paired_t_test
from agmo_bench.suites.model import round_off
from agmo_bench.suites.results.scores import VariantResult

MIN_CASES = 6  # with fewer, chance alone puts all on one side more than once in 20 times
_TAIL_PROBABILITY = 0.025
_ASSUMED_GAP = 50  # points, for when no case differs


def case_gaps(
    variant: VariantResult, other: VariantResult, negative_controls: bool = False
) -> dict[str, float]:
    """Return by how many points a variant leads another, on each case that both have a score for.

    The cases are either the scored ones or the negative controls.
    """
    gaps = {}
    for name, case in variant.cases.items():
        if case.tag.negative_control != negative_controls:
            continue
        score = case.score
        other_score = other.case_score(name)
        if score is not None and other_score is not None:
            gaps[name] = round_off((score - other_score) * 100)
    return gaps


def difference_in_points(gaps: Sequence[float]) -> MeanDifference:
    """Return the mean gap with its 95% t interval, widened where the gaps are too alike.

    Even if all gaps are equal, some share of such cases could go the other way without any of them
    being in the sample. The interval allows for that share, and the p-value for a sign test.
    """
    mean, interval, p_value = paired_t_test(gaps)
    if interval is None or p_value is None:
        return MeanDifference(mean, None, None)
    unseen_share = 1 - _TAIL_PROBABILITY ** (1 / len(gaps))
    typical_gap = fmean(abs(gap) for gap in gaps) or _ASSUMED_GAP
    margin = max(interval[1] - mean, 2 * unseen_share * typical_gap)
    widened = (max(mean - margin, -100), min(mean + margin, 100))
    lowest_p_value = 2 * 0.5 ** len(gaps)  # the chance that all gaps fall on one side
    return MeanDifference(mean, widened, max(p_value, lowest_p_value))


def holm(p_values: Sequence[float]) -> list[float]:
    """Apply Holm's correction, so that comparing many variants finds no differences by chance."""
    count = len(p_values)
    ascending = sorted(range(count), key=lambda index: p_values[index])
    adjusted = list(p_values)
    highest = 0.0
    for rank, index in enumerate(ascending):
        highest = max(highest, p_values[index] * (count - rank))
        adjusted[index] = min(1.0, highest)
    return adjusted
