"""One run of a suite, with everything that is reported of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from agmo_bench.judge.cases import newly_failed_cases
from agmo_bench.model import Comparison
from agmo_bench.suites.model import CaseTag, Suite, Trial
from agmo_bench.suites.results.scores import CaseResult, VariantResult, all_case_tags
from agmo_bench.suites.results.targets import TargetResult, check_targets
from agmo_bench.suites.results.verdicts import VariantVerdict, compare_with_control
from agmo_bench.suites.skills import Skill, skills_under_test


@dataclass(frozen=True)
class SuiteRun:
    """The variants' results, and their comparison with the baseline."""

    suite: Suite
    variants: Sequence[VariantResult]
    comparison: Comparison
    is_whole: bool  # every variant ran every case
    # The baseline's best trial of each case that got worse, by variant and case.
    baseline_trials: Mapping[tuple[str, str], Trial] = field(default_factory=dict)

    @property
    def trials(self) -> list[Trial]:
        return [trial for variant in self.variants for trial in variant.trials]

    @property
    def variant_names(self) -> list[str]:
        return [variant.name for variant in self.variants]

    @cached_property
    def variant_verdicts(self) -> list[VariantVerdict]:
        """Each variant's verdict against the control."""
        return compare_with_control(self.variants, self.suite.control)

    @cached_property
    def skills(self) -> dict[str, list[Skill]]:
        """The skills under test, by variant."""
        return {name: skills_under_test(self.suite, name) for name in self.variant_names}

    @cached_property
    def targets(self) -> list[TargetResult]:
        return check_targets(self.suite, self.variants)

    @cached_property
    def newly_failed_cases(self) -> dict[str, set[str]]:
        """The cases that passed in the baseline and fail today, by variant."""
        return {
            variant: set(cases) for variant, cases in newly_failed_cases(self.comparison).items()
        }

    def _results_on(self, tag: CaseTag) -> list[CaseResult]:
        return [variant.cases[tag.name] for variant in self.variants if tag.name in variant.cases]

    def is_worth_showing(self, tag: CaseTag) -> bool:
        """Return whether a case has a trial that did not pass, unequal scores, or a fall."""
        results = self._results_on(tag)
        if any(result.pass_count < len(result.trials) for result in results):
            return True
        if len({result.score for result in results}) > 1:
            return True
        return any((name, tag.name) in self.baseline_trials for name in self.variant_names)

    @cached_property
    def cases_worst_first(self) -> list[CaseTag]:
        """All cases: first the newly failed, then those that only some variants pass, and so on."""

        def urgency(tag: CaseTag) -> tuple[bool, ...]:
            is_newly_failed = any(tag.name in cases for cases in self.newly_failed_cases.values())
            passes = [result.outcome == "passed" for result in self._results_on(tag)]
            some_fail = not all(passes)
            splits_variants = some_fail and any(passes)
            return is_newly_failed, splits_variants, some_fail, self.is_worth_showing(tag)

        return sorted(all_case_tags(self.variants), key=urgency, reverse=True)

    def may_fail(self, variant: str) -> bool:
        """Return whether a variant may fail because it is only the control for others."""
        return variant == self.suite.control and len(self.variants) > 1

    @property
    def missed_targets(self) -> list[TargetResult]:
        """The targets that were missed by a variant that has to meet them."""
        missed = [result for result in self.targets if not result.is_met]
        return [result for result in missed if not self.may_fail(result.variant)]

    @property
    def has_failures(self) -> bool:
        """Whether a case failed, a trial has no grade, or a target was missed."""
        tested = [variant for variant in self.variants if not self.may_fail(variant.name)]
        has_failed_case = any(variant.count_cases("failed") for variant in tested)
        lacks_grades = not all(trial.grade for trial in self.trials)
        return has_failed_case or lacks_grades or bool(self.missed_targets)

    @property
    def fails_strictly(self) -> bool:
        """Whether --strict fails the run even without a regression."""
        is_unsure = self.comparison.doubts or self.comparison.having("inconclusive")
        return self.has_failures or bool(is_unsure)
