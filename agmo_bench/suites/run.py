"""`suite run`: the trials, then their scores as an ordinary run."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from agmo_bench.commands.judge import judge_run, judgement_of, load_baseline
from agmo_bench.commands.provenance import begin_run
from agmo_bench.commands.save import Draft, make_folder, save_comparison, save_run
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError
from agmo_bench.judge.rates import baseline_for
from agmo_bench.model import Baseline, Comparison, Run
from agmo_bench.report.figures import counted
from agmo_bench.report.suite_notes import suite_note
from agmo_bench.suites.content.run import note_extras, suite_report
from agmo_bench.suites.evidence import progress_line, why_not_graded
from agmo_bench.suites.metrics import with_earlier_noise, with_scores
from agmo_bench.suites.model import Suite, Trial
from agmo_bench.suites.outcome import SuiteRun
from agmo_bench.suites.planning import Plan, Request, plan_trials
from agmo_bench.suites.scores import VariantResult, by_variant
from agmo_bench.suites.store import Batch, new_batch, stored_batch
from agmo_bench.suites.transcripts.kinds import is_a
from agmo_bench.suites.trials import Runner, check_keys
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.notes import read_run

_EARLIER_RUNS = 6


def prepare(suite: Suite, request: Request, context: Context) -> tuple[Plan, Batch | None]:
    """Writes nothing."""
    batch = (
        stored_batch(context.place, request.trials, request.resume)
        if request.resume or request.regrade
        else None
    )
    if batch is None and request.regrade:
        raise BenchError(
            f"No trials are stored in {context.place.folder}. Run the suite without --regrade first."
        )
    return plan_trials(
        suite, request, batch.trials(context.listener) if batch else [], context.listener
    ), batch


def run_suite(suite: Suite, request: Request, context: Context) -> SuiteRun:
    place, folder = context.place, context.folder
    folder.check_writable()
    context.warn(*folder.warnings())
    plan, batch = prepare(suite, request, context)
    check_keys(suite, plan.jobs, context.secrets)
    run = begin_run(f"agmo-bench suite run {suite.name}", context, request.message)
    make_folder(context)
    batch = batch or new_batch(folder)
    trials = _perform(
        Runner(suite, batch, context.secrets, request.shell, request.timeout),
        plan,
        request,
        context,
    )
    variants = by_variant(trials, (variant.name for variant in plan.variants))
    context.warn(*_warnings(suite, variants, request))

    not_run = len(plan.jobs) + len(plan.reused) - len(trials)
    covered = all(len(variant.cases) == len(suite.cases) for variant in variants)
    is_whole = (
        covered and not not_run and suite.variants.keys() <= {variant.name for variant in variants}
    )
    # A score does not depend on the CPU, so a change of machine is no cause for a warning.
    run = replace(with_scores(run, suite, variants, is_whole), cpu=None, trials=batch.name)
    if not any(variant.graded for variant in variants):
        run = replace(run, metrics=())
        reason = f"The first: {why_not_graded(trials[0])} " if trials else ""
        error = BenchError(
            f"No trial was graded, so no run was saved. {reason}The trials are in {batch.path}."
        )
        return SuiteRun(suite, variants, Comparison(run, None, (), error=error), is_whole)
    baseline = load_baseline(folder)
    if any(len(variant.trials) == len(variant.cases) for variant in variants):
        run = with_earlier_noise(run, _earlier_runs(folder, batch.name))
    is_all_new = (
        not is_whole and isinstance(baseline, Baseline) and not baseline_for(run, baseline).metrics
    )
    comparison = judge_run(run, None if is_all_new else baseline, request.threshold)
    if not_run:
        problem = (
            f"Stopped at --max-cost with {counted(not_run, 'trial')} not run. Go on with --resume."
        )
        comparison = replace(comparison, error=BenchError(problem))
    result = SuiteRun(suite, variants, comparison, is_whole)
    extras = note_extras(result, place, context.listener.warnings)
    draft = Draft(
        *suite_note(
            suite_report(result, place),
            extras,
            comparison,
            judgement_of(comparison, baseline),
            place,
        )
    )
    if is_whole:
        return replace(result, comparison=save_run(lambda _: draft, comparison, context))
    path = save_comparison(draft, "suite", context)
    return replace(result, comparison=replace(comparison, run=replace(run, path=path)))


def _perform(runner: Runner, plan: Plan, request: Request, context: Context) -> list[Trial]:
    done: list[Trial] = []

    def on_done(trial: Trial) -> None:
        done.append(trial)
        context.say(progress_line(trial, len(done), len(plan.jobs), runner.spent, request.verbose))

    graded_again = sum(job.stored is not None for job in plan.jobs)
    counts = {
        "to run": len(plan.jobs) - graded_again,
        "to grade again": graded_again,
        "reused": len(plan.reused),
    }
    context.say(
        ", ".join(f"{counted(count, 'trial')} {words}" for words, count in counts.items() if count)
    )
    try:
        runner.run(plan.groups, request.jobs, request.max_cost, on_done)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(
            f"Interrupted. Finished trials are in {runner.batch.path}; go on with --resume."
        ) from None
    return [*plan.reused, *done]


def _earlier_runs(folder: Folder, own_trials: str) -> list[Run]:
    """Oldest first. Notes that share their trials count once. `history` names one that cannot be read."""
    paths = {
        run.trials: run.path
        for run in folder.entries(_EARLIER_RUNS)
        if run.trials not in (None, own_trials)
    }
    runs = []
    for path in filter(None, paths.values()):
        with suppress(NoteError):
            runs.append(read_run(path))
    return runs


def _warnings(suite: Suite, variants: Sequence[VariantResult], request: Request) -> list[str]:
    warnings = []
    for variant in variants:
        for outcome, words in (("error", "ended in an error"), ("ungraded", "could not be graded")):
            if found := [trial for trial in variant.trials if trial.outcome == outcome]:
                warnings.append(
                    f"{len(found)} of {counted(len(variant.trials), 'trial')} of {variant.name} {words}, which no score counts. "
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
                f"The control {variant.name} used a skill. Agents load the skills that you have installed, "
                "so move the one under test away, or give the command a home folder of its own."
            )
    trials = [trial for variant in variants for trial in variant.trials]
    if request.max_cost is not None and all(
        trial.cost is None and not trial.judge_cost for trial in trials
    ):
        warnings.append("No transcript told its cost, so --max-cost had nothing to count.")
    return warnings
