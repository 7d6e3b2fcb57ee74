"""`suite run`: run the trials, then judge and save their scores as an ordinary run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from agmo_bench.commands.judge import judge_run, judgement_of, load_baseline
from agmo_bench.commands.provenance import begin_run
from agmo_bench.commands.save import make_folder, save_comparison, save_run
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, join_names
from agmo_bench.judge.suite_baseline import adapt_baseline
from agmo_bench.model import Baseline, Comparison, Doubt, Run
from agmo_bench.report.formatting import pluralised
from agmo_bench.suites.baseline import BaselineAnswers
from agmo_bench.suites.inputs import SuiteFiles
from agmo_bench.suites.model import Suite, Trial
from agmo_bench.suites.planning import SuiteRequest, TrialJob, TrialPlan, plan_trials
from agmo_bench.suites.reports.note import suite_note
from agmo_bench.suites.reports.problems import nothing_graded_message, run_warnings, target_doubts
from agmo_bench.suites.reports.progress import describe_plan, progress_line
from agmo_bench.suites.results.metrics import grading_versions, with_scores
from agmo_bench.suites.results.scores import VariantResult, group_by_variant
from agmo_bench.suites.results.suite_run import SuiteRun
from agmo_bench.suites.runner import Runner, check_api_keys
from agmo_bench.suites.store.batch import Batch, find_batch, new_batch

_ONE_ROUND_DOUBT = Doubt(
    "--max-cost allowed one round, which cannot show how far the answers vary",
    "Go on with --resume.",
)


class PreparedRun(NamedTuple):
    """A plan, with what was read to make it."""

    plan: TrialPlan
    batch: Batch | None  # the stored trials that the run continues
    files: SuiteFiles


def prepare_run(suite: Suite, request: SuiteRequest, context: Context) -> PreparedRun:
    """Plan a run, and write nothing."""
    batch = None
    if request.resume or request.regrade:
        batch = find_batch(context.place, request.trials, allow_empty=request.resume)
    if batch is None and request.regrade:
        raise BenchError(
            f"No trials are stored in {context.place.folder}. "
            "Run the suite without --regrade first."
        )
    stored = batch.latest_trials(context.listener) if batch else []
    files = SuiteFiles(suite)
    plan = plan_trials(suite, request, stored, files, context.listener)
    return PreparedRun(plan, batch, files)


def run_suite(suite: Suite, request: SuiteRequest, context: Context) -> SuiteRun:
    """Run a suite, judge it and save its note."""
    context.folder.check_writable()
    context.warn(*context.folder.warnings())
    plan, batch, files = prepare_run(suite, request, context)
    check_api_keys(suite, plan, context.secrets)
    run = begin_run(f"agmo-bench suite run {suite.name}", context, request.message)
    make_folder(context)
    batch = batch or new_batch(context.folder)
    # A score does not depend on the CPU, so a change of machine is no cause for a warning.
    run = replace(context.secrets.mask_record(run), cpu=None, trials=batch.name)

    rounds = _Rounds(run, plan, Runner(suite, request, batch, files, context.secrets), context)
    try:
        result = rounds.run_until_settled()
    except KeyboardInterrupt:
        raise KeyboardInterrupt(
            f"Interrupted. Finished trials are in {batch.path}; go on with --resume."
        ) from None
    context.warn(*run_warnings(result, request.max_cost))
    comparison = result.comparison
    if not comparison.run.metrics:
        return result

    better_trials = rounds.baseline_answers.best_trials_of_worse_cases(comparison)
    result = replace(result, baseline_trials=better_trials)
    draft = suite_note(result, judgement_of(comparison, rounds.baseline), context)
    if result.is_whole:
        return replace(result, comparison=save_run(lambda _: draft, comparison, context))
    saved_run = replace(comparison.run, path=save_comparison(draft, "suite", context))
    return replace(result, comparison=replace(comparison, run=saved_run))


class _Rounds:
    """Runs whole rounds of a suite, and judges all trials so far after each."""

    def __init__(self, run: Run, plan: TrialPlan, runner: Runner, context: Context) -> None:
        self.baseline = load_baseline(context.folder)
        self.baseline_answers = BaselineAnswers(self.baseline, runner.suite, context)
        self._run = run
        self._plan = plan
        self._runner = runner
        self._context = context
        self._suite = runner.suite
        self._request = runner.request
        self._trials = list(plan.reused)
        self._rounds_done = plan.first_rounds
        self._jobs_not_run = 0  # of the first rounds

    def run_until_settled(self) -> SuiteRun:
        """Run the planned rounds, and then more while a metric or a verdict is unsettled."""
        plan = self._plan
        self._context.say(f"This will {describe_plan(plan)}.")
        done = self._run_jobs(plan.jobs)
        self._trials += done
        self._jobs_not_run = len(plan.jobs) - len(done)
        result = self._judge()

        while self._rounds_done < plan.max_rounds:
            unsettled = self._unsettled_names(result)
            if not unsettled:
                break
            if not self._runner.has_budget:
                rounds = pluralised(self._rounds_done, "round")
                self._context.warn(f"--max-cost stopped the run after {rounds}.")
                return self._judge(_ONE_ROUND_DOUBT) if self._rounds_done == 1 else result

            round_number = self._rounds_done + 1
            self._context.say(f"Round {round_number}, to settle {join_names(unsettled, 3)}.")
            jobs = plan.jobs_of_round(round_number)
            done = self._run_jobs(jobs)
            self._trials += done
            if len(done) == len(jobs):
                self._rounds_done = round_number
            result = self._judge()
        return result

    def _unsettled_names(self, result: SuiteRun) -> list[str]:
        if result.comparison.error:
            return []
        names = [verdict.name for verdict in result.comparison.verdicts if not verdict.is_settled]
        for verdict in result.variant_verdicts:
            if not verdict.is_settled(self._rounds_done):
                names.append(f"the verdict on {verdict.variant.name}")
        return names

    def _run_jobs(self, jobs: Sequence[TrialJob]) -> list[Trial]:
        """Run as many of the jobs as the budget allows, and report each as it ends."""
        done: list[Trial] = []

        def on_done(trial: Trial) -> None:
            done.append(trial)
            spent = self._runner.spent
            line = progress_line(trial, len(done), len(jobs), spent, self._request.verbose)
            self._context.say(line)

        self._runner.run(jobs, on_done)
        return done

    def _covers_whole_suite(self, variants: Sequence[VariantResult]) -> bool:
        suite = self._suite
        has_all_cases = all(len(variant.cases) == len(suite.cases) for variant in variants)
        has_all_variants = suite.variants.keys() <= {variant.name for variant in variants}
        return has_all_cases and has_all_variants and not self._jobs_not_run

    def _judge(self, *doubts: Doubt) -> SuiteRun:
        """Score the trials so far, and compare the scores with the baseline."""
        suite = self._suite
        variants = group_by_variant(self._trials, [variant.name for variant in self._plan.variants])
        is_whole = self._covers_whole_suite(variants)
        result = SuiteRun(suite, variants, Comparison(self._run, None, ()), is_whole)
        if not any(variant.graded_count for variant in variants):
            message = nothing_graded_message(self._trials, self._runner.batch.path)
            return _with_error(result, message)

        grading = grading_versions(suite, variants, self._runner.files.of_judge().digests())
        run = with_scores(self._run, suite, variants, grading, is_whole)
        run = run.with_evidence(runs=self._rounds_done, doubts=(*target_doubts(result), *doubts))
        run = self.baseline_answers.with_regraded(run, self._plan, self._run_jobs)
        baseline = self.baseline
        if isinstance(baseline, Baseline) and not is_whole:
            has_shared_metrics = adapt_baseline(run, baseline).metrics
            if not has_shared_metrics:  # this part of the suite is all new
                baseline = None
        result = replace(result, comparison=judge_run(run, baseline, self._request.threshold))

        if self._jobs_not_run:
            trials = pluralised(self._jobs_not_run, "trial")
            message = f"Stopped at --max-cost with {trials} not run. Go on with --resume."
            return _with_error(result, message)
        return result


def _with_error(result: SuiteRun, message: str) -> SuiteRun:
    return replace(result, comparison=replace(result.comparison, error=BenchError(message)))
