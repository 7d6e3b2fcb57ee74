"""The `run` command: measure a benchmark, judge it against the baseline, and save a note."""

import time
from dataclasses import replace
from pathlib import Path

from agmo_bench.commands.judge import (
    LoadedBaseline,
    drop_unjudged_numbers,
    earlier_runs,
    if_readable,
    judge_run,
    judgement_of,
    load_baseline,
)
from agmo_bench.commands.provenance import (
    begin_run,
    with_foreign_baseline,
    with_interpreter,
    with_snapshot,
)
from agmo_bench.commands.save import Draft, draft_judged_run, draft_raw_output, save_run
from agmo_bench.commands.settle import Settler
from agmo_bench.context import Context
from agmo_bench.judge.recent_runs import EarlierRuns
from agmo_bench.measure.fixed_time import harness_of
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.repeats import Repeats
from agmo_bench.measure.side import Measurement, Side, count_like_baseline, set_up
from agmo_bench.model import Baseline, Comparison, Obstacle, Run
from agmo_bench.settings.options import DEFAULT_BUDGET, Options
from agmo_bench.system.start import prestart_launcher


def run_benchmark(options: Options, context: Context) -> Comparison:
    """Measure a benchmark, judge it, and save its note unless --no-save is given."""
    folder = context.folder
    if not options.output.no_save:
        folder.check_writable()
    prestart_launcher()

    recent_entries = folder.recent()
    context.warn(*folder.warnings(recent_entries))
    baseline = load_baseline(folder)
    benchmark = count_like_baseline(options.benchmark, baseline)
    options = options._replace(benchmark=benchmark)
    run = _describe_run(options, baseline, context)
    earlier = earlier_runs(run, folder, recent_entries)

    if options.gate.paired or options.gate.paired_with:
        # Imported late, to keep the code for worktrees out of a plain run's start-up.
        from agmo_bench.commands.paired_run import measure_in_pairs

        run, last = measure_in_pairs(run, options, baseline, context)
    else:
        run, last = _measure_plain_run(run, options, if_readable(baseline), earlier, context)
    run = run.with_evidence(is_fixed_time=bool(harness_of(last.metrics)))
    run = with_interpreter(run, Side(benchmark).command(benchmark.command))
    run = context.secrets.mask_record(run)

    baseline = load_baseline(folder)  # it may have been edited during a long benchmark
    comparison = judge_run(run, baseline, options.gate.threshold, earlier)
    comparison = drop_unjudged_numbers(comparison)
    if options.output.no_save:
        return comparison

    raw_output = draft_raw_output(last.streams, options, context)
    judgement = judgement_of(comparison, baseline)

    def draft_note(comparison_with_path: Comparison) -> Draft:
        return draft_judged_run(run, comparison_with_path, judgement, raw_output, context.place)

    return save_run(draft_note, comparison, context)


def _describe_run(options: Options, baseline: LoadedBaseline, context: Context) -> Run:
    """Return a run with everything that is known before measuring. It has no metrics yet."""
    benchmark = options.benchmark
    run = begin_run(benchmark.command, context, options.output.message)
    run = replace(run, counted=bool(benchmark.count))
    run = run.with_evidence(flags=options.flags, is_declared=benchmark.cwd is not None)
    if not options.output.no_save:
        run = with_snapshot(run, benchmark, context)
    if isinstance(baseline, Baseline):
        run = with_foreign_baseline(run, baseline, context)
    return run


def _measure_plain_run(
    run: Run, options: Options, baseline: Baseline | None, earlier: EarlierRuns, context: Context
) -> tuple[Run, Measurement]:
    """Measure a fixed number of times, or else until the verdict is settled.

    Return the run with its metrics, and the last measurement, whose output goes in the note.
    """
    run_count = _fixed_run_count(options)
    run = run.with_evidence(method="threshold" if run_count == 1 else "samples")
    if baseline:
        context = context.following(baseline, is_lazy=True).watching(baseline)
    rows = baseline.metrics if baseline else ()

    checkout = context.top or Path.cwd()
    side = Side(options.benchmark, env={"AGMO_CHECKOUT": str(checkout)}, is_alone=True)
    setup_started = time.monotonic()
    set_up(side, context)
    setup_seconds = time.monotonic() - setup_started

    if run_count:
        return _repeat(Repeats(run, side, context, rows), run_count)
    repeats = Repeats(run, side, context, rows, _time_budget(options))
    repeats.measure(1)
    return Settler(repeats, baseline, options.gate.threshold, earlier, setup_seconds).settle()


def _fixed_run_count(options: Options) -> int | None:
    """Return how many runs the options ask for, or None to go on until the verdict is settled."""
    if options.gate.confirm:
        return None
    if options.gate.confirm is False:
        return options.benchmark.runs or 1
    return options.benchmark.runs


def _time_budget(options: Options) -> Budget:
    """Return the time that settling may take. --confirm lifts the default limit."""
    if options.gate.budget:
        return Budget(options.gate.budget)
    return Budget(None if options.gate.confirm else DEFAULT_BUDGET)


def _repeat(repeats: Repeats, run_count: int) -> tuple[Run, Measurement]:
    """Measure `run_count` times. After Ctrl-C, keep the runs that had ended."""
    obstacle: Obstacle = "runs" if run_count > 1 else ""
    try:
        repeats.measure(run_count)
    except KeyboardInterrupt:
        if not repeats.loop.rounds:
            raise
        obstacle = "interrupt"
    return repeats.result().with_evidence(obstacle=obstacle), repeats.sampler.last
