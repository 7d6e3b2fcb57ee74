"""Hold each variant's scores against the suite's targets."""

from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.suites.model import OVERALL, Suite, Target
from agmo_bench.suites.results.scores import VariantResult, mean


class TargetResult(NamedTuple):
    """One variant's score on the cases of one target."""

    target: Target
    variant: str
    score: float | None
    score_at_worst: float | None  # if each trial without a grade had scored 0

    @property
    def is_met(self) -> bool:
        """Whether the target is reached even at worst."""
        return self.score is not None and self.target.is_met(self.score_at_worst)

    @property
    def is_missed_for_lack_of_grades(self) -> bool:
        """Whether the graded trials reach the target, and only the others could pull it under."""
        return not self.is_met and self.target.is_met(self.score)


def _case_names_of(target: Target, suite: Suite) -> list[str]:
    """Name a target's cases. Negative controls count only if it has no others."""
    tags = [case.tag for case in suite.cases if target.scope in (OVERALL, case.tag.category)]
    if not tags:  # a category goes before a case of the same name
        tags = [case.tag for case in suite.cases if case.name == target.scope]
    scored = [tag for tag in tags if not tag.negative_control]
    return [tag.name for tag in scored or tags]


def check_targets(suite: Suite, variants: Sequence[VariantResult]) -> list[TargetResult]:
    """Judge each target for each variant that ran all of its cases."""
    results = []
    for target in suite.targets:
        names = _case_names_of(target, suite)
        for variant in variants:
            if not all(name in variant.cases for name in names):
                continue
            cases = [variant.cases[name] for name in names]
            score = mean(case.score for case in cases)
            score_at_worst = mean(case.score_assuming(0) for case in cases)
            results.append(TargetResult(target, variant.name, score, score_at_worst))
    return results
