"""The main job: run, extract, compare, save."""

from dataclasses import replace
from pathlib import Path

from agmo_bench.commands.judge import (
    judge_in_history,
    judge_run,
    judgement_of,
    load_baseline,
    names_in,
)
from agmo_bench.commands.provenance import begin_run, with_interpreter
from agmo_bench.commands.save import Draft, raw_output, save_run
from agmo_bench.context import Context
from agmo_bench.errors import NoteError
from agmo_bench.measure.once import Measurement, Side, like_the_baseline
from agmo_bench.measure.repeat import measure_repeatedly, set_up
from agmo_bench.model import Comparison, Run
from agmo_bench.report.note import run_note
from agmo_bench.report.page import run_page
from agmo_bench.settings.options import Options


def run_benchmark(options: Options, context: Context) -> Comparison:
    output, folder = options.output, context.folder
    if not output.no_save:
        folder.check_writable()
    context.warn(*folder.warnings())
    run, measured = _measure(options, load_baseline(folder), context)
    command = Side(options.benchmark).command(options.benchmark.command)
    run = with_interpreter(replace(run, readout=measured.readout), command)
    baseline = load_baseline(folder)  # a long benchmark may outlast an edit to it
    comparison = judge_in_history(run, baseline, folder, options.gate.threshold)
    if output.no_save:
        return comparison
    raw = Draft("") if output.no_raw else raw_output(measured.streams, context)
    judged = comparison, judgement_of(comparison, baseline)
    page = run_page(*judged, context.place.name)
    text = run_note(run, context.place, raw.text, judged, page)
    return save_run(Draft(text, {**raw.attachments, **page.attachments}), comparison, context)


def _measure(
    options: Options, baseline: Run | NoteError | None, context: Context
) -> tuple[Run, Measurement]:
    benchmark, gate = like_the_baseline(options.benchmark, baseline), options.gate
    options = options._replace(benchmark=benchmark)
    run = replace(
        begin_run(benchmark.command, context, options.output.message), counted=bool(benchmark.count)
    )
    is_paired = gate.paired or bool(gate.paired_with)
    context = context.following(
        baseline, is_lazy=benchmark.runs == 1 and not is_paired and not gate.confirm
    )
    if is_paired:
        from agmo_bench.commands.pairs import run_in_pairs

        return run_in_pairs(run, options, baseline, context)
    side = Side(benchmark, env={"AGMO_CHECKOUT": str(context.top or Path.cwd())}, is_alone=True)
    set_up(side, context)
    measured = measure_repeatedly(side, context, names_in(baseline))
    run = replace(run, metrics=measured.metrics)
    if (
        gate.confirm
        and (first := judge_run(run, baseline, gate.threshold)).having("regression")
        and not first.error
    ):
        from agmo_bench.commands.pairs import confirm

        return confirm(first, options, context) or (run, measured)
    return run, measured
