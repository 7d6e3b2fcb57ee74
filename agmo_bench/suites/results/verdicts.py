"""Decide whether a variant is better than the control."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from agmo_bench.judge.student import MeanDifference
from agmo_bench.suites.results.differences import MIN_CASES, case_gaps, difference_in_points
from agmo_bench.suites.results.scores import VariantResult

NOTABLE_POINTS = 10
_MAX_UNGRADED_SHARE = 0.2  # of either side's trials, for a verdict that is certain

Decision = Literal["USE", "DON'T USE", "NEUTRAL"]


class VariantVerdict(NamedTuple):
    """One variant, compared with the control."""

    variant: VariantResult
    control: VariantResult
    difference: MeanDifference  # in points; positive if the variant is better

    @property
    def _points(self) -> float:
        return round(self.difference.mean, 6)

    @property
    def _depends_on_ungraded_trials(self) -> bool:
        """Whether a gain would vanish if every ungraded trial had gone against the variant."""
        worst_gaps = []
        for case in self.variant.scored_cases():
            if control_case := self.control.cases.get(case.tag.name):
                worst_gaps.append(case.score_assuming(0) - control_case.score_assuming(1))
        points_at_worst = round(fmean(worst_gaps) * 100, 6)
        return points_at_worst < NOTABLE_POINTS <= self._points

    @property
    def _could_be_chance(self) -> bool:
        interval = self.difference.interval
        return interval is None or interval[0] <= 0 <= interval[1]

    @property
    def decision(self) -> Decision:
        """What the mean difference says, however uncertain it is."""
        if self._points >= NOTABLE_POINTS and not self._depends_on_ungraded_trials:
            return "USE"
        if self._points <= -NOTABLE_POINTS:
            return "DON'T USE"
        return "NEUTRAL"

    @property
    def is_uncertain(self) -> bool:
        """Whether chance or missing grades could explain the difference."""
        if _lacks_many_grades(self.variant) or _lacks_many_grades(self.control):
            return True
        return self._could_be_chance or self._depends_on_ungraded_trials

    def is_settled(self, rounds: int) -> bool:
        """Return whether the verdict is decided, or more rounds could not decide it."""
        interval = self.difference.interval
        if interval is None or len(self.gaps) < MIN_CASES:
            return True
        is_steady = rounds > 1 and not self.variant.varies and not self.control.varies
        is_negligible = all(abs(end) < NOTABLE_POINTS for end in interval)
        return is_steady or is_negligible or not self._could_be_chance

    @property
    def gaps(self) -> dict[str, float]:
        """The variant's lead in points on each scored case."""
        return case_gaps(self.variant, self.control)

    @property
    def negative_control_gaps(self) -> dict[str, float]:
        """The variant's lead in points on each negative control."""
        return case_gaps(self.variant, self.control, negative_controls=True)

    @property
    def moved_controls(self) -> dict[str, float]:
        """The negative controls on which the two differ notably, with the gap in points."""
        gaps = self.negative_control_gaps
        return {name: gap for name, gap in gaps.items() if abs(gap) >= NOTABLE_POINTS}


def _lacks_many_grades(variant: VariantResult) -> bool:
    return variant.graded_count < (1 - _MAX_UNGRADED_SHARE) * len(variant.trials)


def compare_with_control(
    variants: Sequence[VariantResult], control_name: str | None
) -> list[VariantVerdict]:
    """Return a verdict on each variant that shares a scored case with the control."""
    control = next((variant for variant in variants if variant.name == control_name), None)
    if control is None:
        return []
    verdicts = []
    for variant in variants:
        if variant is control:
            continue
        if gaps := list(case_gaps(variant, control).values()):
            verdicts.append(VariantVerdict(variant, control, difference_in_points(gaps)))
    return verdicts
