"""`suite analyze`: pool the trials of many stored runs."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import combinations
from statistics import fmean, stdev
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError, join_names
from agmo_bench.judge.student import MeanDifference
from agmo_bench.model import Run, SuiteBasis
from agmo_bench.report.formatting import pluralised
from agmo_bench.suites.model import Trial
from agmo_bench.suites.results.differences import case_gaps, difference_in_points, holm
from agmo_bench.suites.results.scores import (
    CaseResult,
    VariantResult,
    all_categories,
    best_scorers,
    group_by_variant,
    means_by_key,
)
from agmo_bench.suites.store.batch import Batch
from agmo_bench.suites.store.ratings import HumanReview, read_review
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format.run_note import read_run

_SIGNIFICANCE_LEVEL = 0.05


class StoredRun(NamedTuple):
    """A saved run, with its trials."""

    run: Run
    trials: Sequence[Trial]
    is_whole: bool  # it covered the whole suite


class Contrast(NamedTuple):
    """The difference between two variants."""

    better: str
    worse: str
    case_count: int
    difference: MeanDifference
    p_value: float | None  # adjusted for the number of contrasts

    @property
    def is_significant(self) -> bool:
        return self.p_value is not None and self.p_value < _SIGNIFICANCE_LEVEL


class Remark(NamedTuple):
    """A person's remark on a trial. The field names are keys in --json."""

    variant: str
    case: str
    text: str


class Agreement(NamedTuple):
    """How well the judge agrees with people on one rating. The field names are keys in --json."""

    answers: int  # that both have rated
    same: float  # a share of those
    within_one: float
    judge_higher_by: float


def standard_deviation(values: Sequence[float]) -> float | None:
    """Return the sample standard deviation, or None for fewer than two values."""
    return stdev(values) if len(values) > 1 else None


@dataclass(frozen=True)
class Analysis:
    """The pooled results of a suite's stored runs."""

    runs: Sequence[StoredRun]  # oldest first
    variants: Sequence[VariantResult]  # best first
    people_ratings: dict[str, dict[str, float]]  # each variant's means
    remarks: Sequence[Remark]
    agreements: dict[str, Agreement]  # by rating

    @cached_property
    def trends(self) -> dict[str, list[tuple[Run, float]]]:
        """For each variant, its score in each run of the whole suite."""
        trends: dict[str, list[tuple[Run, float]]] = {variant.name: [] for variant in self.variants}
        for stored in self.runs:
            if not stored.is_whole:
                continue
            for variant in group_by_variant(stored.trials):
                score = variant.score()
                if variant.name in trends and score is not None:
                    trends[variant.name].append((stored.run, score))
        return trends

    def run_scores(self, variant: VariantResult) -> list[float]:
        """Return a variant's score in each run of the whole suite, oldest first."""
        return [score for _, score in self.trends[variant.name]]

    def trial_deviation(self, variant: VariantResult) -> float | None:
        """Return the standard deviation of a variant's scores between trials."""
        scores = []
        for case in variant.scored_cases():
            scores += [grade.score for grade in case.grades]
        return standard_deviation(scores)

    def run_deviation(self, variant: VariantResult) -> float | None:
        """Return the standard deviation of a variant's score between runs."""
        return standard_deviation(self.run_scores(variant))

    @cached_property
    def best_by_category(self) -> dict[str, tuple[list[str], float]]:
        """For each category, the variants with the highest score, and that score."""
        best = {}
        for category in all_categories(self.variants):
            scores = {}
            for variant in self.variants:
                score = variant.score(category)
                if score is not None:
                    scores[variant.name] = score
            if scores:
                best[category] = best_scorers(scores), max(scores.values())
        return best

    @cached_property
    def contrasts(self) -> list[Contrast]:
        """The difference between each two variants that share a scored case."""
        contrasts: list[Contrast] = []
        p_values = {}  # by index in `contrasts`
        for better, worse in combinations(self.variants, 2):
            gaps = list(case_gaps(better, worse).values())
            if not gaps:
                continue
            difference = difference_in_points(gaps)
            if difference.p_value is not None:
                p_values[len(contrasts)] = difference.p_value
            contrasts.append(Contrast(better.name, worse.name, len(gaps), difference, None))

        adjusted = holm(list(p_values.values()))
        for index, p_value in zip(p_values, adjusted, strict=True):
            contrasts[index] = contrasts[index]._replace(p_value=p_value)
        return contrasts

    @property
    def flaky_cases(self) -> list[tuple[str, CaseResult]]:
        """Each case that a variant both passed and failed, after the variant's name."""
        flaky = []
        for variant in self.variants:
            for case in variant.cases.values():
                if 0 < case.pass_count < len(case.grades):
                    flaky.append((variant.name, case))
        return flaky


def _agreements(reviews: Sequence[tuple[Trial, HumanReview]]) -> dict[str, Agreement]:
    gaps_by_rating = defaultdict(list)
    for trial, review in reviews:
        if trial.grade is None:
            continue
        for name, judge_rating in trial.grade.ratings.items():
            name_in_note = re.sub(r"[\W_]+", " ", name.casefold())
            if name_in_note in review.ratings:
                gaps_by_rating[name].append(judge_rating - review.ratings[name_in_note])

    agreements = {}
    for name, gaps in gaps_by_rating.items():
        agreements[name] = Agreement(
            answers=len(gaps),
            same=fmean(abs(gap) < 0.5 for gap in gaps),
            within_one=fmean(abs(gap) <= 1 for gap in gaps),
            judge_higher_by=fmean(gaps),
        )
    return agreements


def _bases_by_variant(run: Run) -> dict[str, SuiteBasis]:
    """Read each variant's versions from a run's note. Unlike a trial's, they cover its scripts."""
    try:
        metrics = read_run(run.path).metrics if run.path else ()
    except NoteError:
        return {}
    bases = [metric.basis for metric in metrics if metric.basis]
    return {basis.variant: basis for basis in bases if basis.measure == "pass rate"}


class _Dependency(NamedTuple):
    """Something whose version must be the same for trials to be pooled."""

    name: str  # for the user
    part: tuple[str, ...] = ()


def _versions_of(trial: Trial, basis: SuiteBasis | None) -> dict[_Dependency, object]:
    case = trial.case
    variant_name = f"the variant {trial.variant}"
    versions: dict[_Dependency, object] = {
        _Dependency(f"the case {case.name}"): case.version,
        _Dependency(variant_name): trial.variant_version,
    }
    if basis:
        versions[_Dependency(variant_name, ("scripts",))] = basis.version
        versions[_Dependency("the grading")] = basis.grading
    if trial.grade:
        versions[_Dependency("the grading", (case.name, case.version))] = trial.grade.rules
    return versions


def _comparable_trials(runs: Sequence[StoredRun], context: Context) -> list[Trial]:
    """Return the trials that have the latest version of their case, variant and grading."""
    versioned = []
    latest: dict[_Dependency, object] = {}
    for stored in runs:
        bases = _bases_by_variant(stored.run)
        for trial in stored.trials:
            versions = _versions_of(trial, bases.get(trial.variant))
            versioned.append((trial, versions))
            latest |= versions

    comparable = []
    edited = set()
    for trial, versions in versioned:
        outdated = {key.name for key, version in versions.items() if version != latest[key]}
        edited |= outdated
        if not outdated:
            comparable.append(trial)
    if edited:
        count = pluralised(len(versioned) - len(comparable), "trial")
        context.warn(
            f"Left out {count} from before a change to {join_names(sorted(edited), 5)}; "
            "only the trend counts those."
        )
    return comparable


def _suite_runs(folder: Folder) -> list[Run]:
    """Return the saved runs that have trials, oldest first, including runs of a part."""
    partial_runs = [
        folder.run_without_metrics(str(path.relative_to(folder.path)))
        for path in folder.comparisons.glob("*-suite*.md")
    ]
    runs = [
        run
        for run in (*folder.runs_without_metrics(), *partial_runs)
        if run and run.trials and run.started
    ]
    return sorted(runs, key=lambda run: run.started or date.min)


def _read_stored_runs(last: int | None, since: date | None, context: Context) -> list[StoredRun]:
    """Read the runs of a period with their trials. Of runs that share a batch, take the latest."""
    folder = context.folder
    latest_by_batch = {}
    whole_batches = set()
    for run in _suite_runs(folder):
        batch_name = run.trials or ""
        if run.path and run.path.parent == folder.path:
            whole_batches.add(batch_name)
        if since is None or (run.started and run.started.date() >= since):
            latest_by_batch[batch_name] = run
    batch_names = list(latest_by_batch)
    if last:
        batch_names = batch_names[-last:]

    stored = []
    for name in batch_names:
        run = latest_by_batch[name]
        if trials := Batch(context.place, name).latest_trials(context.listener):
            stored.append(StoredRun(run, trials, name in whole_batches))
        else:
            context.warn(f"Left out {run.path}: its trials are no longer in _trials/{name}.")
    return stored


def analyze_suite(last: int | None, since: date | None, context: Context) -> Analysis:
    """Pool a suite's stored trials. A run whose note is ignored or deleted is left out."""
    runs = _read_stored_runs(last, since, context)
    trials = _comparable_trials(runs, context)
    if not any(trial.grade for trial in trials):
        period = " for that period" if since else ""
        raise BenchError(
            f"No graded run of a suite is stored in {context.place.folder}{period}. "
            "Make one with `agmo-bench suite run`."
        )
    variants = sorted(group_by_variant(trials), key=lambda variant: -(variant.score() or 0))

    reviews = [(trial, read_review(trial, context.listener)) for trial in trials]
    people_ratings = {}
    for variant in variants:
        ratings = [review.ratings for trial, review in reviews if trial.variant == variant.name]
        people_ratings[variant.name] = means_by_key(ratings)
    remarks = []
    for trial, review in reviews:
        if review.remark:
            remarks.append(Remark(trial.variant, trial.case.name, review.remark))
    return Analysis(runs, variants, people_ratings, remarks, _agreements(reviews))
