"""Sum up trials by case and by variant.

A trial with an error or without a grade is counted apart, and never as a zero.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal

from agmo_bench.suites.model import CaseTag, Grade, Outcome, Trial, round_off

# The numeric attributes of a `Grade` and of a `Transcript`. They are also keys in --json.
GradeFigure = Literal["score", "detection_rate", "weighted_rate", "false_positives", "precision"]
TranscriptFigure = Literal[
    "tool_errors",
    "recovery_rate",
    "thrashing",
    "turns",
    "input_tokens",
    "output_tokens",
    "cost_usd",
]


def mean(values: Iterable[float | None]) -> float | None:
    """Return the mean of the values that are known, or None if none is."""
    known = [value for value in values if value is not None]
    return round_off(fmean(known)) if known else None


def all_keys(tables: Iterable[Mapping[str, object]]) -> list[str]:
    """Return the keys of several mappings, each once, in order of appearance."""
    merged: dict[str, object] = {}
    for table in tables:
        merged.update(table)
    return list(merged)


def means_by_key(
    tables: Sequence[Mapping[str, float]], default: float | None = None
) -> dict[str, float]:
    """Return each key's mean. A table that lacks the key counts as `default`, or not at all."""
    means = {}
    for key in all_keys(tables):
        means[key] = mean(table.get(key, default) for table in tables) or 0
    return means


@dataclass(frozen=True)
class CaseResult:
    """The trials of one variant on one case."""

    trials: Sequence[Trial]

    @property
    def tag(self) -> CaseTag:
        return self.trials[0].case

    @cached_property
    def graded_trials(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.grade]

    @cached_property
    def grades(self) -> list[Grade]:
        return [trial.grade for trial in self.trials if trial.grade]

    @property
    def score(self) -> float | None:
        """The mean score of the graded trials."""
        return self.grade_mean("score")

    def score_assuming(self, ungraded_score: float) -> float:
        """Return the mean score if each trial without a grade had this score."""
        return fmean(trial.score_or(ungraded_score) for trial in self.trials)

    @property
    def pass_count(self) -> int:
        return sum(grade.passed for grade in self.grades)

    @property
    def outcome(self) -> Outcome:
        """The case's outcome. It passes if more than half of its graded trials do."""
        if self.grades:
            return "passed" if self.pass_count * 2 > len(self.grades) else "failed"
        if any(trial.outcome == "ungraded" for trial in self.trials):
            return "ungraded"
        return "error"

    @property
    def seconds(self) -> float | None:
        """The mean time of a graded trial."""
        return mean(trial.seconds for trial in self.graded_trials)

    @property
    def tool_calls(self) -> dict[str, float] | None:
        """The mean number of calls of each tool. None if no transcript shows its calls."""
        counts = [trial.transcript.tool_calls for trial in self.graded_trials if trial.transcript]
        known = [count for count in counts if count is not None]
        return means_by_key(known, default=0) if known else None

    def grade_figures(self, figure: GradeFigure) -> list[float | None]:
        """Return one figure of each grade."""
        return [getattr(grade, figure) for grade in self.grades]

    def grade_mean(self, figure: GradeFigure) -> float | None:
        """Return the mean of one figure of the grades."""
        return mean(self.grade_figures(figure))

    def transcript_mean(self, figure: TranscriptFigure) -> float | None:
        """Return the mean of one figure of the graded trials' transcripts."""
        transcripts = [trial.transcript for trial in self.graded_trials if trial.transcript]
        return mean(getattr(transcript, figure) for transcript in transcripts)

    @property
    def criteria(self) -> dict[str, float]:
        """The judge's mean mark for each criterion."""
        return means_by_key([grade.criteria for grade in self.grades])

    @property
    def ratings(self) -> dict[str, float]:
        """The judge's mean for each rating."""
        return means_by_key([grade.ratings for grade in self.grades])

    @property
    def check_pass_rates(self) -> dict[str, float]:
        """The share of graded trials that passed each check, by its label."""
        passes = []
        for grade in self.grades:
            passes.append({check.label: not check.failure for check in grade.checks})
        return means_by_key(passes)


@dataclass(frozen=True)
class VariantResult:
    """The trials of one variant, by case. In its means, each case has the same weight."""

    name: str
    cases: Mapping[str, CaseResult]

    @property
    def trials(self) -> list[Trial]:
        return [trial for case in self.cases.values() for trial in case.trials]

    @property
    def graded_count(self) -> int:
        """How many of its trials have a grade."""
        return sum(len(case.grades) for case in self.cases.values())

    @property
    def varies(self) -> bool:
        """Whether the repeats of any case differ in their scores."""
        return any(len(set(case.grade_figures("score"))) > 1 for case in self.cases.values())

    def scored_cases(self, category: str | None = None) -> list[CaseResult]:
        """Return the cases that count in the score, which negative controls do not."""
        cases = [case for case in self.cases.values() if not case.tag.negative_control]
        if category is None:
            return cases
        return [case for case in cases if case.tag.category == category]

    def score(self, category: str | None = None) -> float | None:
        """Return the mean score of all scored cases, or of one category."""
        return mean(case.score for case in self.scored_cases(category))

    def case_score(self, name: str) -> float | None:
        """Return the score on one case. None if that was not run or has no grade."""
        return self.cases[name].score if name in self.cases else None

    def grade_mean(self, figure: GradeFigure) -> float | None:
        """Return the mean of one figure of the grades, over the scored cases."""
        return mean(case.grade_mean(figure) for case in self.scored_cases())

    def transcript_mean(self, figure: TranscriptFigure) -> float | None:
        """Return the mean of one figure of the transcripts, over all cases."""
        return mean(case.transcript_mean(figure) for case in self.cases.values())

    @property
    def seconds(self) -> float | None:
        """The mean time of a graded trial."""
        return mean(case.seconds for case in self.cases.values())

    @property
    def criteria(self) -> dict[str, float]:
        """The judge's mean mark for each criterion."""
        return means_by_key([case.criteria for case in self.scored_cases()])

    @property
    def ratings(self) -> dict[str, float]:
        """The judge's mean for each rating."""
        return means_by_key([case.ratings for case in self.scored_cases()])

    def count_cases(self, outcome: Outcome) -> int:
        """Return how many cases had this outcome."""
        return sum(case.outcome == outcome for case in self.cases.values())


def group_by_variant(trials: Iterable[Trial], order: Iterable[str] = ()) -> list[VariantResult]:
    """Group trials by variant and case. The variants named in `order` come first."""
    grouped: dict[str, dict[str, list[Trial]]] = {name: {} for name in order}
    for trial in sorted(trials, key=lambda trial: trial.identity):
        by_case = grouped.setdefault(trial.variant, {})
        by_case.setdefault(trial.case.name, []).append(trial)

    variants = []
    for variant, by_case in grouped.items():
        if by_case:
            cases = {name: CaseResult(case_trials) for name, case_trials in by_case.items()}
            variants.append(VariantResult(variant, cases))
    return variants


def all_case_tags(variants: Sequence[VariantResult]) -> list[CaseTag]:
    """Return each case that any variant ran, sorted by category and name."""
    tags = {}
    for variant in variants:
        for name, case in variant.cases.items():
            tags[name] = case.tag
    return sorted(tags.values(), key=lambda tag: (tag.category or "", tag.name))


def all_categories(variants: Sequence[VariantResult]) -> list[str]:
    """Return the categories of the scored cases, sorted."""
    scored = [tag for tag in all_case_tags(variants) if not tag.negative_control]
    return sorted({tag.category for tag in scored if tag.category})


def best_scorers(scores: Mapping[str, float]) -> list[str]:
    """Return the names that share the highest score."""
    highest = max(scores.values(), default=None)
    return [name for name, score in scores.items() if score == highest]
