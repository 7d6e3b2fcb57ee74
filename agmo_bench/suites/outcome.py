"""One run of a suite, with all that is reported of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from agmo_bench.judge.cases import newly_failed
from agmo_bench.model import Comparison
from agmo_bench.suites.model import CaseTag, Suite, Trial
from agmo_bench.suites.scores import (
    Advice,
    CaseResult,
    TargetResult,
    VariantResult,
    advise,
    check_targets,
    tags_of,
)
from agmo_bench.suites.skills import Skill, skills_under_test


@dataclass(frozen=True)
class SuiteRun:
    suite: Suite
    variants: Sequence[VariantResult]
    comparison: Comparison
    is_whole: bool
    # The baseline's best trial of each case that fell, by variant and case.
    before: Mapping[tuple[str, str], Trial] = field(default_factory=dict)

    @property
    def trials(self) -> list[Trial]:
        return [trial for variant in self.variants for trial in variant.trials]

    @cached_property
    def advice(self) -> list[Advice]:
        return advise(self.variants, self.suite.control)

    @cached_property
    def skills(self) -> dict[str, list[Skill]]:
        return {
            variant.name: skills_under_test(self.suite, variant.name) for variant in self.variants
        }

    @cached_property
    def targets(self) -> list[TargetResult]:
        return check_targets(self.suite, self.variants)

    @cached_property
    def newly_failed(self) -> dict[str, set[str]]:
        return {variant: set(cases) for variant, cases in newly_failed(self.comparison).items()}

    def results_of(self, tag: CaseTag) -> list[CaseResult]:
        return [variant.cases[tag.name] for variant in self.variants if tag.name in variant.cases]

    def failed_or_differed(self, tag: CaseTag) -> bool:
        results = self.results_of(tag)
        return (
            any(one.passes < len(one.trials) for one in results)
            or len({one.score for one in results}) > 1
            or any((one.name, tag.name) in self.before for one in self.variants)
        )

    @cached_property
    def worst_first(self) -> list[CaseTag]:
        """The cases that went from pass to fail, then those that part the variants, then the other
        failures.
        """

        def rank(tag: CaseTag) -> tuple[bool, ...]:
            passed = {one.outcome == "passed" for one in self.results_of(tag)}
            is_new = any(tag.name in cases for cases in self.newly_failed.values())
            return is_new, len(passed) > 1, False in passed, self.failed_or_differed(tag)

        return sorted(tags_of(self.variants), key=rank, reverse=True)

    def is_only_the_control(self, variant: str) -> bool:
        """Whether a variant is there for others to be held against, so that it may fail."""
        return variant == self.suite.control and len(self.variants) > 1

    @property
    def missed_targets(self) -> list[TargetResult]:
        return [
            one for one in self.targets if not (one.met or self.is_only_the_control(one.variant))
        ]

    @property
    def falls_short(self) -> bool:
        """What --strict fails on, beside a run that is not cleared."""
        tested = (one for one in self.variants if not self.is_only_the_control(one.name))
        has_failed = any(variant.count("failed") for variant in tested)
        lacks_grades = not all(trial.grade for trial in self.trials)
        return has_failed or lacks_grades or bool(self.missed_targets)

    @property
    def fails_strictly(self) -> bool:
        is_unsure = self.comparison.doubts or self.comparison.having("inconclusive")
        return self.falls_short or bool(is_unsure)
