"""Two commands in turn: is B worse than A?"""

from dataclasses import replace

from agmo_bench.commands.judge import judge_run, judgement_of, load_baseline
from agmo_bench.commands.provenance import begin_run
from agmo_bench.commands.save import Draft, save_comparison
from agmo_bench.context import Context
from agmo_bench.errors import NoteError
from agmo_bench.measure.in_turn import measure_in_pairs
from agmo_bench.measure.once import Side
from agmo_bench.measure.repeat import Metrics, set_up
from agmo_bench.model import Comparison, Pairing, Run
from agmo_bench.report.comparisons import ab_note
from agmo_bench.settings.options import Options


def compare_commands(
    command_a: str, command_b: str, options: Options, context: Context
) -> Comparison:
    if not options.output.no_save:
        context.folder.check_writable()
    baseline = load_baseline(context.folder)
    if isinstance(baseline, NoteError):
        context.warn(f"The baseline's Better and Threshold settings were not used. {baseline}")
        baseline = None
    context = context.following(baseline)
    shown_a = context.secrets.mask_command(command_a)
    run = replace(begin_run(command_b, context), counted=bool(options.benchmark.count))

    def judge(old: Metrics, new: Metrics) -> Comparison:
        return judge_run(
            replace(run, metrics=new, rival=Run(old, command=shown_a), pairing=Pairing()),
            baseline,
            options.gate.threshold,
        )

    a, b = (options.benchmark._replace(command=command) for command in (command_a, command_b))
    set_up(Side(b), context)
    comparison, _ = measure_in_pairs([Side(a, "A")], Side(b, "B"), judge, context)
    if options.output.no_save:
        return comparison
    note = ab_note(comparison, judgement_of(comparison, baseline), context.place)
    return replace(
        comparison, run=replace(comparison.run, path=save_comparison(Draft(note), "ab", context))
    )
