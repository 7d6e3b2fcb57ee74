"""The stored answers behind a suite's baseline: to grade them again, and to show what fell."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from agmo_bench.context import Context
from agmo_bench.errors import NoteError
from agmo_bench.judge.cases import changed_grading, paired_cases
from agmo_bench.model import Baseline, Comparison, Metric, Run
from agmo_bench.report.figures import counted
from agmo_bench.suites.metrics import with_scores
from agmo_bench.suites.model import Suite, Trial
from agmo_bench.suites.planning import TrialPlan
from agmo_bench.suites.scores import by_variant
from agmo_bench.suites.store import Batch
from agmo_bench.suites.trials import TrialJob

VariantAndCase = tuple[str, str]


def _moment(stamp: str) -> float:
    try:
        return datetime.fromisoformat(stamp).timestamp()
    except ValueError:
        return math.inf


class BaselineAnswers:
    def __init__(
        self, baseline: Baseline | NoteError | None, suite: Suite, context: Context
    ) -> None:
        self.baseline = baseline if isinstance(baseline, Baseline) else Baseline(())
        self.rows = {metric.name: metric for metric in self.baseline.metrics}
        self.suite = suite
        self.context = context
        self._regraded: list[Trial] = []
        self._tried: set[VariantAndCase] = set()

    @cached_property
    def trials(self) -> list[Trial]:
        """The trials that the baseline's figures came from.

        A later --resume may have put others beside them, in the same folder.
        """
        baseline = self.baseline
        if not baseline.trials or not baseline.started:
            return []
        counts = {
            (metric.basis.variant, case.name): len(case.trials)
            for metric in baseline.metrics
            if metric.basis and metric.basis.measure == "completed"
            for case in metric.cases
        }
        promoted = _moment(baseline.promoted or "")
        chosen = {}
        final = set()
        for trial in Batch(self.context.place, baseline.trials).all_trials(self.context.listener):
            started = _moment(trial.started)
            is_extra = counts and trial.number > counts.get((trial.variant, trial.case.name), 0)
            if is_extra or trial.slot in final or started > promoted:
                continue
            chosen[trial.slot] = trial
            if started >= baseline.started.timestamp():  # the baseline's own run made it
                final.add(trial.slot)
        return list(chosen.values())

    def _graded_otherwise(self, run: Run) -> set[VariantAndCase]:
        found = set()
        for now in run.metrics:
            then = self.rows.get(now.name)
            if not then or not now.basis:
                continue
            before = {case.name: case for case in then.cases}
            for case in (case for case in now.cases if case.name in before):
                old = before[case.name]
                has_other_rules = old.version != case.version or old.bar not in (None, case.bar)
                if has_other_rules or changed_grading(now, then):
                    found.add((now.basis.variant, case.name))
        return found

    def _grade_again(
        self,
        wanted: set[VariantAndCase],
        plan: TrialPlan,
        perform: Callable[[Sequence[TrialJob]], list[Trial]],
    ) -> None:
        cases = {case.name: case for case in plan.cases}
        variants = {variant.name: variant for variant in plan.variants}
        jobs = []
        for trial in self.trials:
            case = cases.get(trial.case.name)
            if (
                not case
                or (trial.variant, case.name) not in wanted
                or trial.question != case.question
            ):
                continue
            if trial.error:
                self._regraded.append(replace(trial, case=case.tag))
            else:
                jobs.append(
                    TrialJob(case, variants[trial.variant], trial.number, trial, is_kept=False)
                )
        if not jobs:
            return
        self.context.warn(
            f"The grading has changed, so {counted(len(jobs), 'answer')} of the baseline "
            "are graded again. Update the baseline to spare later runs that."
        )
        graded = [trial for trial in perform(jobs) if trial.grade]
        # A case that lost a grade on the way would look worse than it was, and flatter today's.
        done = {trial.slot for trial in graded}
        stored = (job.stored for job in jobs if job.stored and job.stored.grade)
        spoiled = {trial.slot[:2] for trial in stored if trial.slot not in done}
        self._regraded = [one for one in (*self._regraded, *graded) if one.slot[:2] not in spoiled]

    def with_regraded(
        self, run: Run, plan: TrialPlan, perform: Callable[[Sequence[TrialJob]], list[Trial]]
    ) -> Run:
        """Give a run the baseline's figures under today's grading, where that has changed."""
        if wanted := self._graded_otherwise(run) - self._tried:
            self._tried |= wanted
            self._grade_again(wanted, plan, perform)
        if not self._regraded or not self.baseline.started:
            return run
        scored = with_scores(Run(()), self.suite, by_variant(self._regraded), {}, True)
        cases = {metric.name: metric.cases for metric in scored.metrics}
        started = self.baseline.started.isoformat()

        def informed(metric: Metric) -> Metric:
            if not metric.basis or metric.name not in cases:
                return metric
            basis = metric.basis._replace(regraded=cases[metric.name], regraded_baseline=started)
            return replace(metric, basis=basis)

        return replace(run, metrics=tuple(map(informed, run.metrics)))

    def where_cases_fell(self, comparison: Comparison) -> dict[VariantAndCase, Trial]:
        """Give the baseline's best trial of each case that is worse now."""
        fallen = set()
        for verdict in comparison.verdicts:
            if verdict.current and verdict.current.basis and verdict.baseline:
                for then, now in paired_cases(verdict.current, verdict.baseline):
                    if (now.score or 0) < (then.score or 0):
                        fallen.add((verdict.current.basis.variant, now.name))
        if not fallen:
            return {}
        trials = {trial.slot: trial for trial in (*self.trials, *self._regraded)}.values()
        graded = [one for one in trials if one.grade and (one.variant, one.case.name) in fallen]
        graded.sort(
            key=lambda trial: (trial.grade.passed, trial.grade.score) if trial.grade else ()
        )
        return {(trial.variant, trial.case.name): trial for trial in graded}
