"""The stored answers behind a suite's baseline.

They are graded again when the grading has changed, and shown beside today's where a case got worse.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from agmo_bench.context import Context
from agmo_bench.errors import NoteError
from agmo_bench.judge.cases import changed_grading, paired_cases
from agmo_bench.model import Baseline, Comparison, Run
from agmo_bench.report.formatting import pluralised
from agmo_bench.suites.model import Suite, Trial
from agmo_bench.suites.planning import TrialJob, TrialPlan
from agmo_bench.suites.results.metrics import with_scores
from agmo_bench.suites.results.scores import group_by_variant
from agmo_bench.suites.store.batch import Batch

_VariantAndCase = tuple[str, str]
_RunJobs = Callable[[Sequence[TrialJob]], list[Trial]]


def _variant_and_case(trial: Trial) -> _VariantAndCase:
    return trial.variant, trial.case.name


def _epoch_seconds(timestamp: str) -> float:
    """Parse a timestamp. One that is missing or invalid counts as later than any other."""
    try:
        return datetime.fromisoformat(timestamp).timestamp()
    except ValueError:
        return math.inf


class BaselineAnswers:
    """A baseline's trials, read only if they are needed. Without a baseline, there are none."""

    def __init__(
        self, baseline: Baseline | NoteError | None, suite: Suite, context: Context
    ) -> None:
        self._baseline = baseline if isinstance(baseline, Baseline) else Baseline(())
        self._suite = suite
        self._context = context
        self._regraded: list[Trial] = []
        self._already_tried: set[_VariantAndCase] = set()

    def _trial_counts(self) -> dict[_VariantAndCase, int]:
        """Return how many trials the baseline has of each variant on each case."""
        counts = {}
        for metric in self._baseline.metrics:
            if metric.basis and metric.basis.measure == "completed":
                for case in metric.cases:
                    counts[metric.basis.variant, case.name] = len(case.trials)
        return counts

    @cached_property
    def _trials(self) -> list[Trial]:
        """The trials that the baseline's scores came from.

        A later --resume may have added others to the same folder, and those are left out.
        """
        baseline = self._baseline
        if not baseline.trials or not baseline.started:
            return []
        counts = self._trial_counts()
        promoted = _epoch_seconds(baseline.promoted or "")
        batch = Batch(self._context.place, baseline.trials)
        chosen = {}
        made_by_baseline_run = set()
        for trial in batch.all_trials(self._context.listener):
            started = _epoch_seconds(trial.started)
            is_extra = counts and trial.number > counts.get(_variant_and_case(trial), 0)
            if is_extra or started > promoted or trial.identity in made_by_baseline_run:
                continue
            chosen[trial.identity] = trial
            if started >= baseline.started.timestamp():
                made_by_baseline_run.add(trial.identity)
        return list(chosen.values())

    def _graded_differently(self, run: Run) -> set[_VariantAndCase]:
        """Find the cases that the run grades by other rules than the baseline did."""
        old_metrics = {metric.name: metric for metric in self._baseline.metrics}
        different = set()
        for metric in run.metrics:
            old_metric = old_metrics.get(metric.name)
            if not old_metric or not metric.basis:
                continue
            old_cases = {case.name: case for case in old_metric.cases}
            for case in metric.cases:
                old = old_cases.get(case.name)
                if old is None:
                    continue
                has_other_rules = old.version != case.version or old.bar not in (None, case.bar)
                if has_other_rules or changed_grading(metric, old_metric):
                    different.add((metric.basis.variant, case.name))
        return different

    def _regrade(self, wanted: set[_VariantAndCase], plan: TrialPlan, run_jobs: _RunJobs) -> None:
        """Grade the baseline's answers to some cases again, where the question is unchanged."""
        cases = {case.name: case for case in plan.cases}
        variants = {variant.name: variant for variant in plan.variants}
        jobs = []
        for trial in self._trials:
            case = cases.get(trial.case.name)
            if not case or _variant_and_case(trial) not in wanted:
                continue
            if trial.question != case.question:
                continue
            if trial.error:
                self._regraded.append(replace(trial, case=case.tag))
            else:
                variant = variants[trial.variant]
                jobs.append(TrialJob(case, variant, trial.number, trial, save_grade=False))
        if not jobs:
            return

        self._context.warn(
            f"The grading has changed, so {pluralised(len(jobs), 'answer')} of the baseline "
            "are graded again. Update the baseline, so that later runs need not do this."
        )
        graded = [trial for trial in run_jobs(jobs) if trial.grade]
        # Drop a case that lost a grade here: it would look worse than it was, and today's better.
        graded_identities = {trial.identity for trial in graded}
        incomplete = set()
        for job in jobs:
            if job.stored and job.stored.grade and job.stored.identity not in graded_identities:
                incomplete.add(_variant_and_case(job.stored))
        regraded = self._regraded + graded
        self._regraded = [trial for trial in regraded if _variant_and_case(trial) not in incomplete]

    def with_regraded(self, run: Run, plan: TrialPlan, run_jobs: _RunJobs) -> Run:
        """Add to a run the baseline's scores under today's grading, where that has changed."""
        if wanted := self._graded_differently(run) - self._already_tried:
            self._already_tried |= wanted
            self._regrade(wanted, plan, run_jobs)
        if not self._regraded or not self._baseline.started:
            return run

        rescored = with_scores(
            Run(()), self._suite, group_by_variant(self._regraded), {}, is_whole=True
        )
        regraded_cases = {metric.name: metric.cases for metric in rescored.metrics}
        started = self._baseline.started.isoformat()
        metrics = []
        for metric in run.metrics:
            if metric.basis and metric.name in regraded_cases:
                cases = regraded_cases[metric.name]
                basis = metric.basis._replace(regraded=cases, regraded_baseline=started)
                metric = replace(metric, basis=basis)
            metrics.append(metric)
        return replace(run, metrics=tuple(metrics))

    def best_trials_of_worse_cases(self, comparison: Comparison) -> dict[_VariantAndCase, Trial]:
        """Return the baseline's best trial of each case whose score has fallen."""
        worse = _worse_cases(comparison)
        if not worse:
            return {}
        trials = {trial.identity: trial for trial in (*self._trials, *self._regraded)}
        relevant = [trial for trial in trials.values() if _variant_and_case(trial) in worse]
        graded = [trial for trial in relevant if trial.grade]
        graded.sort(key=lambda trial: (trial.outcome == "passed", trial.score_or(0)))
        return {_variant_and_case(trial): trial for trial in graded}  # the last one stays


def _worse_cases(comparison: Comparison) -> set[_VariantAndCase]:
    worse = set()
    for verdict in comparison.verdicts:
        if verdict.current and verdict.current.basis and verdict.baseline:
            for old, new in paired_cases(verdict.current, verdict.baseline):
                if (new.score or 0) < (old.score or 0):
                    worse.add((verdict.current.basis.variant, new.name))
    return worse
