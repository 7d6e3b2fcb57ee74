"""Two commands in turn: is B worse than A?"""

from dataclasses import replace

from agmo_bench.commands.judge import judge_run, judgement_of, load_baseline, without_unmoved
from agmo_bench.commands.provenance import begin_run
from agmo_bench.commands.save import Draft, save_comparison
from agmo_bench.context import Context
from agmo_bench.errors import NoteError
from agmo_bench.measure.fixed_time import harness_of
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.once import Side, set_up
from agmo_bench.measure.pairs import Pairs
from agmo_bench.model import Comparison, Run
from agmo_bench.report.comparisons import ab_note
from agmo_bench.settings.options import Options


def compare_commands(
    command_a: str, command_b: str, options: Options, context: Context
) -> Comparison:
    """Run the two in pairs, and save the comparison outside the history."""
    if not options.output.no_save:
        context.folder.check_writable()
    baseline = load_baseline(context.folder)
    if isinstance(baseline, NoteError):
        context.warn(f"The baseline's Better and Threshold settings were not used. {baseline}")
        baseline = None
    context = context.following(baseline).watching()
    run = replace(begin_run(command_b, context), counted=bool(options.benchmark.count))

    def judge(so_far: Run) -> Comparison:
        return judge_run(so_far, baseline, options.gate.threshold)

    a = Side(options.benchmark._replace(command=command_a), "A")
    b = Side(options.benchmark._replace(command=command_b), "B")
    set_up(Side(b.benchmark), context)
    budget = Budget(options.gate.budget)
    pairs = Pairs(run.with_evidence(method="pairs"), [a], b, context, budget=budget)
    run = pairs.measure(judge)
    run = run.with_evidence(is_fixed_time=bool(harness_of(run.metrics)))
    comparison = without_unmoved(judge(context.secrets.masked(run)))
    if options.output.no_save:
        return comparison
    note = ab_note(comparison, judgement_of(comparison, baseline), context.place)
    path = save_comparison(Draft(note), "ab", context)
    return replace(comparison, run=replace(comparison.run, path=path))
