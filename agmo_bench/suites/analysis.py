"""`suite analyze`: the trials of many stored runs, pooled."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import combinations
from statistics import fmean, stdev
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError, listed
from agmo_bench.judge.student import MeanDifference
from agmo_bench.model import Basis, Run
from agmo_bench.report.figures import counted
from agmo_bench.suites.differences import difference_in_points, holm
from agmo_bench.suites.model import Trial
from agmo_bench.suites.rating import ratings_of
from agmo_bench.suites.scores import (
    CaseResult,
    VariantResult,
    by_variant,
    categories_of,
    gaps,
    means,
)
from agmo_bench.suites.store import Batch
from agmo_bench.vault.format.run_note import read_run


class StoredRun(NamedTuple):
    run: Run
    variants: Sequence[VariantResult]
    is_whole: bool


class Contrast(NamedTuple):
    better: str
    worse: str
    cases: int
    difference: MeanDifference
    p_value: float | None  # adjusted for the number of contrasts

    @property
    def is_significant(self) -> bool:
        return self.p_value is not None and self.p_value < 0.05


class Remark(NamedTuple):
    variant: str
    case: str
    text: str


class Agreement(NamedTuple):
    """How well the judge agrees with people on one rating."""

    answers: int  # that both have rated
    same: float  # a share of those
    within_one: float
    judge_higher_by: float


def agreements(rated: Iterable[tuple[Trial, Mapping[str, float]]]) -> dict[str, Agreement]:
    gaps_by_rating = defaultdict(list)
    for trial, by_people in rated:
        for name, by_judge in trial.grade.ratings.items() if trial.grade else ():
            as_saved = re.sub(r"[\W_]+", " ", name.casefold())
            if as_saved in by_people:
                gaps_by_rating[name].append(by_judge - by_people[as_saved])
    return {
        name: Agreement(
            len(found),
            fmean(abs(gap) < 0.5 for gap in found),
            fmean(abs(gap) <= 1 for gap in found),
            fmean(found),
        )
        for name, found in gaps_by_rating.items()
    }


def deviation(figures: Sequence[float]) -> float | None:
    return stdev(figures) if len(figures) > 1 else None


@dataclass(frozen=True)
class Analysis:
    runs: Sequence[StoredRun]  # oldest first
    variants: Sequence[VariantResult]  # best first
    people: dict[str, dict[str, float]]  # each variant's mean ratings
    remarks: Sequence[Remark]
    agreements: dict[str, Agreement]  # by rating

    def trend(self, name: str) -> list[tuple[Run, float]]:
        scores = [
            (run, one.score())
            for run, variants, is_whole in self.runs
            for one in variants
            if is_whole and one.name == name
        ]
        return [(run, score) for run, score in scores if score is not None]

    def trial_deviation(self, variant: VariantResult) -> float | None:
        return deviation([grade.score for case in variant.scored() for grade in case.grades])

    def run_deviation(self, variant: VariantResult) -> float | None:
        return deviation([score for _, score in self.trend(variant.name)])

    @cached_property
    def best(self) -> dict[str, tuple[list[str], float]]:
        """For each category, the variants with the highest score, and that score."""
        best = {}
        for category in categories_of(self.variants):
            if scores := {
                one.name: score
                for one in self.variants
                if (score := one.score(category)) is not None
            }:
                top = max(scores.values())
                best[category] = [name for name, score in scores.items() if score == top], top
        return best

    @cached_property
    def contrasts(self) -> list[Contrast]:
        pairs = [
            (one.name, other.name, list(gaps(one, other).values()))
            for one, other in combinations(self.variants, 2)
        ]
        found = [
            Contrast(one, other, len(gaps), difference_in_points(gaps), None)
            for one, other, gaps in pairs
            if gaps
        ]
        adjusted = iter(
            holm(
                [
                    contrast.difference.p_value
                    for contrast in found
                    if contrast.difference.p_value is not None
                ]
            )
        )
        return [
            contrast
            if contrast.difference.p_value is None
            else contrast._replace(p_value=next(adjusted))
            for contrast in found
        ]

    @property
    def flaky(self) -> list[tuple[str, CaseResult]]:
        return [
            (one.name, case)
            for one in self.variants
            for case in one.cases.values()
            if 0 < case.passes < len(case.grades)
        ]


def _versions(run: Run) -> dict[str, Basis]:
    """Read the version of each variant from a run's note, which also tells of an edit to a script."""
    with suppress(NoteError):
        metrics = read_run(run.path).metrics if run.path else ()
        return {
            one.basis.variant: one.basis
            for one in metrics
            if one.basis and one.basis.measure == "pass rate"
        }
    return {}


def _marks(trial: Trial, basis: Basis | None) -> dict[tuple[str, ...], object]:
    """What must be the same for trials to be pooled, under what to call it."""
    marks: dict[tuple[str, ...], object] = {
        ("the case", trial.case.name): trial.case.version,
        ("the variant", trial.variant): trial.variant_version,
    }
    if basis:
        marks["the variant", trial.variant, "scripts"] = basis.version
        marks["the", "grading"] = basis.grading
    if trial.grade:
        marks["the", "grading", trial.case.name, trial.case.version] = trial.grade.rules
    return marks


def _alike(stored: Sequence[tuple[Run, list[Trial]]], context: Context) -> list[Trial]:
    """The trials whose case, variant and grading are as they were last."""
    marked = []
    for run, trials in stored:
        versions = _versions(run)
        marked += [(trial, _marks(trial, versions.get(trial.variant))) for trial in trials]
    latest = {key: mark for _, marks in marked for key, mark in marks.items()}
    changes = [
        (trial, [key for key, mark in marks.items() if mark != latest[key]])
        for trial, marks in marked
    ]
    pooled = [trial for trial, keys in changes if not keys]
    if edited := sorted({" ".join(key[:2]) for _, keys in changes for key in keys}):
        context.warn(
            f"Left out {counted(len(marked) - len(pooled), 'trial')} from before a change to "
            f"{listed(edited, 5)}; "
            "only the trend counts those."
        )
    return pooled


def analyze(last: int | None, since: date | None, context: Context) -> Analysis:
    """Analyse a suite's stored trials.

    A run whose note is ignored or deleted is left out. Trials that several notes share are counted
    once.
    """
    place = context.place
    folder = context.folder
    listener = context.listener
    partial = [
        folder.entry(str(path.relative_to(folder.path)))
        for path in folder.comparisons.glob("*-suite*.md")
    ]
    notes = sorted(
        (run for run in (*folder.entries(), *partial) if run and run.trials and run.started),
        key=lambda run: run.started or date.min,
    )
    latest = {
        run.trials or "": run
        for run in notes
        if since is None or (run.started and run.started.date() >= since)
    }
    whole = {run.trials for run in notes if run.path and run.path.parent == folder.path}
    stored = [
        (run, Batch(place, name).trials(listener))
        for name, run in list(latest.items())[-(last or 0) :]
    ]
    for run in (run for run, trials in stored if not trials):
        context.warn(f"Left out {run.path}: its trials are no longer in _trials/{run.trials}.")
    pooled = _alike(stored, context)
    if not any(trial.grade for trial in pooled):
        raise BenchError(
            "No graded run of a suite is stored in "
            f"{place.folder}{' for that period' if since else ''}. "
            "Make one with `agmo-bench suite run`."
        )
    variants = sorted(by_variant(pooled), key=lambda variant: -(variant.score() or 0))
    rated = [(trial, *ratings_of(trial, listener)) for trial in pooled]
    return Analysis(
        runs=[
            StoredRun(run, by_variant(found), run.trials in whole) for run, found in stored if found
        ],
        variants=variants,
        people={
            one.name: means([ratings for trial, ratings, _ in rated if trial.variant == one.name])
            for one in variants
        },
        remarks=[
            Remark(trial.variant, trial.case.name, remark) for trial, _, remark in rated if remark
        ],
        agreements=agreements((trial, ratings) for trial, ratings, _ in rated),
    )
