"""Trials summed up by case and by variant.

An error or an ungraded trial is counted apart, and is never a zero.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from agmo_bench.judge.student import MeanDifference
from agmo_bench.suites.differences import FEWEST_CASES, difference_in_points
from agmo_bench.suites.model import OVERALL, CaseTag, Grade, Outcome, Suite, Target, Trial, settled

NOTABLE = 10  # points
_MOST_UNGRADED = 0.2  # of a side's trials, for a verdict that is certain
BEHAVIOURS = (
    "tool_errors",
    "recovery_rate",
    "thrashing",
    "turns",
    "input_tokens",
    "output_tokens",
    "cost_usd",
)


def mean(figures: Iterable[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return settled(fmean(known)) if known else None


def means(tables: Sequence[Mapping[str, float]], absent: float | None = None) -> dict[str, float]:
    names = dict.fromkeys(name for table in tables for name in table)
    return {name: mean(table.get(name, absent) for table in tables) or 0 for name in names}


@dataclass(frozen=True)
class CaseResult:
    """One variant on one case."""

    trials: Sequence[Trial]

    @property
    def tag(self) -> CaseTag:
        return self.trials[0].case

    @cached_property
    def graded(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.grade]

    @cached_property
    def grades(self) -> list[Grade]:
        return [trial.grade for trial in self.trials if trial.grade]

    @property
    def score(self) -> float | None:
        return self.of_grades("score")

    def score_with(self, ungraded: float) -> float:
        """Give its score if each trial without a grade had this one."""
        return fmean(trial.grade.score if trial.grade else ungraded for trial in self.trials)

    @property
    def passes(self) -> int:
        return sum(grade.passed for grade in self.grades)

    @property
    def outcome(self) -> Outcome:
        if self.grades:
            return "passed" if self.passes * 2 > len(self.grades) else "failed"
        return "ungraded" if any(trial.outcome == "ungraded" for trial in self.trials) else "error"

    @property
    def seconds(self) -> float | None:
        return mean(trial.seconds for trial in self.graded)

    @property
    def tool_calls(self) -> dict[str, float] | None:
        counts = [trial.transcript.tool_calls for trial in self.graded if trial.transcript]
        known = [count for count in counts if count is not None]
        return means(known, absent=0) if known else None

    def of_grades(self, figure: str) -> float | None:
        return mean(getattr(grade, figure) for grade in self.grades)

    def of_transcripts(self, figure: str) -> float | None:
        return mean(getattr(trial.transcript, figure) for trial in self.graded if trial.transcript)

    def mostly(self, what: str) -> list[str]:
        """The key's ids that more than half of the graded trials `matched` or `missed`."""
        counts = Counter(id for grade in self.grades for id in getattr(grade, what))
        return [id for id, count in counts.items() if count * 2 > len(self.grades)]

    @property
    def checks(self) -> dict[str, float]:
        """The share of graded trials that passed each."""
        return means(
            [{check.label: not check.objection for check in grade.checks} for grade in self.grades]
        )


@dataclass(frozen=True)
class VariantResult:
    name: str
    cases: Mapping[str, CaseResult]

    @property
    def trials(self) -> list[Trial]:
        return [trial for case in self.cases.values() for trial in case.trials]

    @property
    def graded(self) -> int:
        return sum(trial.grade is not None for trial in self.trials)

    @property
    def varies(self) -> bool:
        """Whether its repeats of any case differ."""
        return any(len({one.score for one in case.grades}) > 1 for case in self.cases.values())

    def scored(self, category: str | None = None) -> list[CaseResult]:
        """Negative controls aside."""
        return [
            case
            for case in self.cases.values()
            if not case.tag.negative_control and category in (None, case.tag.category)
        ]

    def graded_figure(self, figure: str) -> float | None:
        return mean(case.of_grades(figure) for case in self.scored())

    def score(self, category: str | None = None) -> float | None:
        return mean(case.score for case in self.scored(category))

    def behaviour(self, figure: str) -> float | None:
        return mean(case.of_transcripts(figure) for case in self.cases.values())

    @property
    def seconds(self) -> float | None:
        return mean(case.seconds for case in self.cases.values())

    def table(self, what: str) -> dict[str, float]:
        """The judge's `criteria` or `ratings`."""
        return means(
            [means([getattr(grade, what) for grade in case.grades]) for case in self.scored()]
        )

    def count(self, outcome: Outcome) -> int:
        return sum(case.outcome == outcome for case in self.cases.values())


def by_variant(trials: Iterable[Trial], order: Iterable[str] = ()) -> list[VariantResult]:
    grouped: dict[str, dict[str, list[Trial]]] = {name: {} for name in order}
    for trial in sorted(trials, key=lambda trial: trial.slot):
        grouped.setdefault(trial.variant, {}).setdefault(trial.case.name, []).append(trial)
    return [
        VariantResult(name, {case: CaseResult(found) for case, found in cases.items()})
        for name, cases in grouped.items()
        if cases
    ]


def tags_of(variants: Sequence[VariantResult]) -> list[CaseTag]:
    tags = {name: case.tag for variant in variants for name, case in variant.cases.items()}
    return sorted(tags.values(), key=lambda tag: (tag.category or "", tag.name))


def categories_of(variants: Sequence[VariantResult]) -> list[str]:
    return list(
        dict.fromkeys(
            tag.category for tag in tags_of(variants) if tag.category and not tag.negative_control
        )
    )


def gaps(
    variant: VariantResult, other: VariantResult, negative_controls: bool = False
) -> dict[str, float]:
    """Give the difference in points for each case that was graded on both sides."""
    return {
        name: settled((case.score - theirs) * 100)
        for name, case in variant.cases.items()
        if case.tag.negative_control == negative_controls and case.score is not None
        if name in other.cases and (theirs := other.cases[name].score) is not None
    }


class Advice(NamedTuple):
    """A variant's verdict against the control."""

    variant: VariantResult
    control: VariantResult
    difference: MeanDifference

    @property
    def rests_on_lost_trials(self) -> bool:
        """Whether a gain would go if the variant had failed its lost trials, and the control not."""
        ours = (case for case in self.variant.scored() if case.tag.name in self.control.cases)
        at_worst = fmean(
            case.score_with(0) - self.control.cases[case.tag.name].score_with(1) for case in ours
        )
        return round(at_worst * 100, 6) < NOTABLE <= round(self.difference.mean, 6)

    @property
    def word(self) -> str:
        points = round(self.difference.mean, 6)
        if points >= NOTABLE and not self.rests_on_lost_trials:
            return "USE"
        return "DON'T USE" if points <= -NOTABLE else "NEUTRAL"

    @property
    def could_be_chance(self) -> bool:
        interval = self.difference.interval
        return interval is None or interval[0] <= 0 <= interval[1]

    @property
    def is_uncertain(self) -> bool:
        sides = (self.variant, self.control)
        has_lost_many = any(one.graded < (1 - _MOST_UNGRADED) * len(one.trials) for one in sides)
        return self.could_be_chance or self.rests_on_lost_trials or has_lost_many

    def is_settled(self, rounds: int) -> bool:
        """Whether it is decided, or more rounds could not decide it."""
        interval = self.difference.interval
        if interval is None or len(gaps(self.variant, self.control)) < FEWEST_CASES:
            return True
        is_steady = rounds > 1 and not (self.variant.varies or self.control.varies)
        is_negligible = max(map(abs, interval)) < NOTABLE
        return is_steady or is_negligible or not self.could_be_chance

    @property
    def moved_controls(self) -> dict[str, float]:
        return {
            name: gap
            for name, gap in gaps(self.variant, self.control, True).items()
            if abs(gap) >= NOTABLE
        }


def advise(variants: Sequence[VariantResult], control_name: str | None) -> list[Advice]:
    return [
        Advice(variant, control, difference_in_points(list(found.values())))
        for control in variants
        if control.name == control_name
        for variant in variants
        if variant is not control and (found := gaps(variant, control))
    ]


class TargetResult(NamedTuple):
    target: Target
    variant: str
    score: float | None
    at_worst: float | None  # if each trial without a grade had scored 0

    @property
    def met(self) -> bool:
        return self.score is not None and self.target.is_met(self.at_worst)

    @property
    def lacks_grades(self) -> bool:
        return not self.met and self.target.is_met(self.score)


def check_targets(suite: Suite, variants: Sequence[VariantResult]) -> list[TargetResult]:
    """Judge each variant against the suite's targets.

    A target is judged only where all of its cases ran. A category goes before a case of the same
    name.
    """
    results = []
    for target in suite.targets:
        tags = [case.tag for case in suite.cases if target.scope in (OVERALL, case.tag.category)]
        tags = tags or [case.tag for case in suite.cases if case.name == target.scope]
        names = [tag.name for tag in tags if not tag.negative_control] or [tag.name for tag in tags]
        for variant in (variant for variant in variants if variant.cases.keys() >= set(names)):
            cases = [variant.cases[name] for name in names]
            at_worst = mean(case.score_with(0) for case in cases)
            results.append(
                TargetResult(target, variant.name, mean(case.score for case in cases), at_worst)
            )
    return results
