import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call, with_command
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.settings.options import CAUSE, READING, RUNNING, in_group


@click.command(cls=GroupedCommand, examples=['bisect "./bench.sh" --good v1.4 --only "p99*"'])
@options.command
@click.option(
    "--good",
    metavar="REV",
    help="A commit from before the regression.  [default: the baseline's commit]",
)
@click.option(
    "--bad", metavar="REV", default="HEAD", show_default=True, help="A commit that has it."
)
@options.place
@options.flags(*in_group(CAUSE, RUNNING, READING))
@options.flags("threshold", "warmup", "max_pairs", "budget", "quiet")
@options.as_json
@with_call
def bisect(call: Call, good: str | None, bad: str) -> None:
    """Find the commit that made a metric worse.

    Each commit is checked out in a temporary worktree and run in turn with the good one; your checkout is not touched.
    Commits that do not build are skipped. --only chooses the metric.
    """
    from agmo_bench.commands.bisect import find_commit
    from agmo_bench.commands.explain.afterwards import explain_search
    from agmo_bench.report.bisection import bisect_document, conclusion
    from agmo_bench.report.explanation import explanation_document
    from agmo_bench.report.terminal import printable

    chosen = call.options(call.flags.where.name)
    context = call.context()
    call.console.quiet = chosen.output.quiet
    chosen = with_command(chosen)
    search, note = find_commit(chosen, good, bad, context)
    call.console.print(printable("\n  ".join(conclusion(search))))
    call.console.saved(note)
    document = bisect_document(search, str(note), call.console.warnings)
    if chosen.profiling.explain and (explanation := explain_search(search, chosen, context)):
        call.console.explained(explanation)
        document["explanation"] = explanation_document(explanation, explanation.warnings)
    if call.console.as_json:
        call.console.print_json(document)
