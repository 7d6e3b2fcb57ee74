"""`suite run`: the trials, then their scores as an ordinary run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from agmo_bench.commands.judge import judge_run, judgement_of, load_baseline
from agmo_bench.commands.provenance import begin_run
from agmo_bench.commands.save import make_folder, save_comparison, save_run
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, listed
from agmo_bench.judge.rates import baseline_for
from agmo_bench.model import Baseline, Comparison, Doubt, Run
from agmo_bench.report.figures import counted, share
from agmo_bench.suites.baseline import BaselineAnswers
from agmo_bench.suites.evidence import progress_line, why_not_graded
from agmo_bench.suites.inputs import SuiteFiles
from agmo_bench.suites.metrics import grading_of, with_scores
from agmo_bench.suites.model import Suite, Trial
from agmo_bench.suites.outcome import SuiteRun
from agmo_bench.suites.planning import SuiteRequest, TrialPlan, in_groups, plan_trials
from agmo_bench.suites.reports.note import suite_note
from agmo_bench.suites.reports.plan import work_of
from agmo_bench.suites.scores import VariantResult, by_variant
from agmo_bench.suites.store import Batch, new_batch, stored_batch
from agmo_bench.suites.transcripts.kinds import is_a
from agmo_bench.suites.trials import Runner, TrialJob, check_keys

_ONE_ROUND = Doubt(
    "--max-cost allowed one round, which cannot show how far the answers vary",
    "Go on with --resume.",
)


class PreparedSuite(NamedTuple):
    plan: TrialPlan
    batch: Batch | None  # the stored trials that it goes on from
    files: SuiteFiles


def prepare(suite: Suite, request: SuiteRequest, context: Context) -> PreparedSuite:
    """Plan a run, and write nothing."""
    batch = None
    if request.resume or request.regrade:
        batch = stored_batch(context.place, request.trials, request.resume)
    if batch is None and request.regrade:
        raise BenchError(
            f"No trials are stored in {context.place.folder}. "
            "Run the suite without --regrade first."
        )
    stored = batch.trials(context.listener) if batch else []
    files = SuiteFiles(suite)
    return PreparedSuite(plan_trials(suite, request, stored, files, context.listener), batch, files)


class _Rounds:
    """Runs whole rounds of a suite until its rows and its verdicts are settled."""

    def __init__(
        self, run: Run, plan: TrialPlan, runner: Runner, request: SuiteRequest, context: Context
    ) -> None:
        self.run = run
        self.plan = plan
        self.runner = runner
        self.request = request
        self.context = context
        self.suite = runner.suite
        self.baseline = load_baseline(context.folder)
        self.answers = BaselineAnswers(self.baseline, self.suite, context)
        self.trials = list(plan.reused)
        self.rounds = plan.rounds
        self.not_run = 0  # of the trials that were asked for

    def settle(self) -> SuiteRun:
        self.context.say(f"This will {work_of(self.plan)}.")
        self.trials += self._perform(self.plan.jobs)
        self.not_run = len(self.plan.jobs) + len(self.plan.reused) - len(self.trials)
        result = self._result()
        while self.rounds < self.plan.most_rounds and (unsettled := self._unsettled(result)):
            if not self.runner.can_spend(self.request.max_cost):
                self.context.warn(f"--max-cost ended it after {counted(self.rounds, 'round')}.")
                return self._result(_ONE_ROUND) if self.rounds == 1 else result
            self.context.say(f"Round {self.rounds + 1}, to settle {listed(unsettled, 3)}.")
            jobs = self.plan.jobs_of(self.rounds + 1)
            done = self._perform(jobs)
            self.trials += done
            self.rounds += len(done) == len(jobs)
            result = self._result()
        return result

    def _unsettled(self, result: SuiteRun) -> list[str]:
        if result.comparison.error:
            return []
        rows = [one.name for one in result.comparison.verdicts if not one.is_settled]
        open_verdicts = [one for one in result.advice if not one.is_settled(self.rounds)]
        return [*rows, *(f"the verdict on {one.variant.name}" for one in open_verdicts)]

    def _perform(self, jobs: Sequence[TrialJob]) -> list[Trial]:
        done: list[Trial] = []
        request = self.request

        def on_done(trial: Trial) -> None:
            done.append(trial)
            line = progress_line(trial, len(done), len(jobs), self.runner.spent, request.verbose)
            self.context.say(line)

        self.runner.run(in_groups(jobs), request.jobs, request.max_cost, on_done)
        return done

    def _result(self, *doubts: Doubt) -> SuiteRun:
        """Judge the trials so far."""
        suite = self.suite
        variants = by_variant(self.trials, (variant.name for variant in self.plan.variants))
        has_all_cases = all(len(variant.cases) == len(suite.cases) for variant in variants)
        has_all_variants = suite.variants.keys() <= {variant.name for variant in variants}
        is_whole = has_all_cases and has_all_variants and not self.not_run
        result = SuiteRun(suite, variants, Comparison(self.run, None, ()), is_whole)
        if not any(variant.graded for variant in variants):
            return _failed(result, self._why_nothing_was_graded())

        grading = grading_of(suite, variants, self.runner.files.of_judge().digests())
        run = with_scores(self.run, suite, variants, grading, is_whole)
        run = run.with_evidence(runs=self.rounds, doubts=(*_target_doubts(result), *doubts))
        run = self.answers.with_regraded(run, self.plan, self._perform)
        baseline = self.baseline
        if isinstance(baseline, Baseline) and not (is_whole or baseline_for(run, baseline).metrics):
            baseline = None  # this part is all new
        result = replace(result, comparison=judge_run(run, baseline, self.request.threshold))
        if self.not_run:
            left = counted(self.not_run, "trial")
            return _failed(
                result, f"Stopped at --max-cost with {left} not run. Go on with --resume."
            )
        return result

    def _why_nothing_was_graded(self) -> str:
        first = f"The first: {why_not_graded(self.trials[0])} " if self.trials else ""
        where = self.runner.batch.path
        return f"No trial was graded, so no run was saved. {first}The trials are in {where}."


def _failed(result: SuiteRun, problem: str) -> SuiteRun:
    return replace(result, comparison=replace(result.comparison, error=BenchError(problem)))


def _target_doubts(result: SuiteRun) -> list[Doubt]:
    return [
        Doubt(
            f"the target {one.target} for {one.target.scope} is missed by {one.variant}, "
            f"with {share(one.at_worst)}{' at worst' if one.lacks_grades else ''}",
            "Mend the cases that failed, or change the target in suite.md.",
            is_absolute=True,
        )
        for one in result.missed_targets
    ]


def run_suite(suite: Suite, request: SuiteRequest, context: Context) -> SuiteRun:
    """Run a suite, judge it and save its note."""
    context.folder.check_writable()
    context.warn(*context.folder.warnings())
    plan, batch, files = prepare(suite, request, context)
    check_keys(suite, [*plan.jobs, *plan.jobs_of(1)[: plan.most_trials]], context.secrets)
    run = begin_run(f"agmo-bench suite run {suite.name}", context, request.message)
    make_folder(context)
    batch = batch or new_batch(context.folder)
    # A score does not depend on the CPU, so a change of machine is no cause for a warning.
    run = replace(context.secrets.masked(run), cpu=None, trials=batch.name)
    runner = Runner(suite, batch, context.secrets, request.shell, request.timeout, files)
    rounds = _Rounds(run, plan, runner, request, context)
    try:
        result = rounds.settle()
    except KeyboardInterrupt:
        raise KeyboardInterrupt(
            f"Interrupted. Finished trials are in {batch.path}; go on with --resume."
        ) from None
    context.warn(*_warnings(suite, result.variants, request))
    comparison = result.comparison
    if not comparison.run.metrics:
        return result

    result = replace(result, before=rounds.answers.where_cases_fell(comparison))
    draft = suite_note(result, judgement_of(comparison, rounds.baseline), context)
    if result.is_whole:
        return replace(result, comparison=save_run(lambda _: draft, comparison, context))
    saved = replace(comparison.run, path=save_comparison(draft, "suite", context))
    return replace(result, comparison=replace(comparison, run=saved))


def _warnings(suite: Suite, variants: Sequence[VariantResult], request: SuiteRequest) -> list[str]:
    warnings = []
    for variant in variants:
        for outcome, words in (("error", "ended in an error"), ("ungraded", "could not be graded")):
            if found := [trial for trial in variant.trials if trial.outcome == outcome]:
                warnings.append(
                    f"{len(found)} of {counted(len(variant.trials), 'trial')} of {variant.name} "
                    f"{words}, which no score counts. "
                    f"The first: {why_not_graded(found[0])} --resume tries again."
                )
        calls = (
            call
            for trial in variant.trials
            if trial.transcript
            for call in trial.transcript.calls or ()
        )
        if variant.name == suite.control and any(is_a(call, "skill") for call in calls):
            warnings.append(
                f"The control {variant.name} used a skill. "
                "Agents load the skills that you have installed, "
                "so move the one under test away, or give the command a home folder of its own."
            )
    trials = [trial for variant in variants for trial in variant.trials]
    if request.max_cost is not None and all(
        trial.cost is None and not trial.judge_cost for trial in trials
    ):
        warnings.append("No transcript told its cost, so --max-cost had nothing to count.")
    return warnings
