"""The main job: measure, judge, save."""

import time
from dataclasses import replace
from pathlib import Path

from agmo_bench.commands.judge import (
    earlier_runs,
    judge_run,
    judgement_of,
    load_baseline,
    without_unmoved,
)
from agmo_bench.commands.provenance import (
    begin_run,
    with_foreign_baseline,
    with_interpreter,
    with_snapshot,
)
from agmo_bench.commands.save import Draft, raw_output, save_run
from agmo_bench.commands.settle import Settler
from agmo_bench.context import Context
from agmo_bench.errors import NoteError
from agmo_bench.judge.usual import EarlierRuns
from agmo_bench.measure.fixed_time import harness_of
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.once import Measurement, Side, like_the_baseline, set_up
from agmo_bench.measure.repeats import Repeats
from agmo_bench.model import Baseline, Comparison, Run
from agmo_bench.report.page import run_page
from agmo_bench.settings.options import DEFAULT_BUDGET, Options
from agmo_bench.system.start import start_a_launcher
from agmo_bench.vault.format.run_note import run_note


def run_benchmark(options: Options, context: Context) -> Comparison:
    """Run a benchmark as far as its options ask, and save one note."""
    folder = context.folder
    if not options.output.no_save:
        folder.check_writable()
    start_a_launcher()
    recent = folder.recent()
    context.warn(*folder.warnings(recent))
    baseline = load_baseline(folder)
    options = options._replace(benchmark=like_the_baseline(options.benchmark, baseline))
    run = _begin(options, baseline, context)
    earlier = earlier_runs(run, folder, recent)

    run, last = _measure(run, options, baseline, earlier, context)
    run = run.with_evidence(is_fixed_time=bool(harness_of(last.metrics)))
    run = with_interpreter(run, Side(options.benchmark).command(options.benchmark.command))
    run = context.secrets.masked(run)

    baseline = load_baseline(folder)  # a long benchmark may outlast an edit to it
    comparison = without_unmoved(judge_run(run, baseline, options.gate.threshold, earlier))
    if options.output.no_save:
        return comparison
    raw = Draft("") if options.output.no_raw else raw_output(last.streams, context)
    judgement = judgement_of(comparison, baseline)

    def draft(named: Comparison) -> Draft:
        page = run_page(named, judgement, context.place.name)
        text = run_note(run, context.place, raw.text, (named, judgement), page)
        return Draft(text, {**raw.attachments, **page.attachments})

    return save_run(draft, comparison, context)


def _begin(options: Options, baseline: Baseline | NoteError | None, context: Context) -> Run:
    benchmark = options.benchmark
    run = begin_run(benchmark.command, context, options.output.message)
    run = replace(run, counted=bool(benchmark.count))
    run = run.with_evidence(flags=options.flags, is_declared=benchmark.cwd is not None)
    if not options.output.no_save:
        run = with_snapshot(run, benchmark, context)
    if isinstance(baseline, Baseline):
        return with_foreign_baseline(run, baseline, context)
    return run


def _measure(
    run: Run,
    options: Options,
    baseline: Baseline | NoteError | None,
    earlier: EarlierRuns,
    context: Context,
) -> tuple[Run, Measurement]:
    benchmark = options.benchmark
    gate = options.gate
    if gate.paired or gate.paired_with:
        from agmo_bench.commands.pairs import run_in_pairs

        return run_in_pairs(run, options, baseline, context.following(baseline).watching())

    runs = _fixed_runs(options)
    run = run.with_evidence(method="threshold" if runs == 1 else "samples")
    context = context.following(baseline, is_lazy=True)
    if isinstance(baseline, Baseline):
        context = context.watching(baseline)
    side = Side(benchmark, env={"AGMO_CHECKOUT": str(context.top or Path.cwd())}, is_alone=True)
    started = time.monotonic()
    set_up(side, context)
    setup_seconds = time.monotonic() - started
    rows = baseline.metrics if isinstance(baseline, Baseline) else ()

    if runs:
        return _repeat(Repeats(run, side, context, rows), runs)
    budget = Budget(gate.budget or (None if gate.confirm else DEFAULT_BUDGET))
    repeats = Repeats(run, side, context, rows, budget)
    repeats.measure(1)
    return Settler(repeats, baseline, gate.threshold, earlier, setup_seconds).settle()


def _fixed_runs(options: Options) -> int | None:
    """How many runs were asked for. None leaves that to the verdict."""
    if options.gate.confirm:
        return None
    if options.gate.confirm is False:
        return options.benchmark.runs or 1
    return options.benchmark.runs


def _repeat(repeats: Repeats, runs: int) -> tuple[Run, Measurement]:
    """Make the number of runs that was asked for, or those that end before an interrupt."""
    try:
        repeats.measure(runs)
    except KeyboardInterrupt:
        if not repeats.loop.rounds:
            raise
        return repeats.result().with_evidence(obstacle="interrupt"), repeats.sampler.last
    return repeats.result().with_evidence(obstacle="runs" if runs > 1 else ""), repeats.sampler.last
