"""`agmo-bench bisect`: find the commit that made a metric worse."""

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, require_command, with_call
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.commands.bisect import bisect_commits
from agmo_bench.commands.explain.after_regression import explain_bisection
from agmo_bench.report.bisection import bisect_conclusion, bisect_document
from agmo_bench.report.explanation import explanation_document
from agmo_bench.report.terminal import printable
from agmo_bench.settings.options import CAUSE, READING, RUNNING, options_in_groups


@click.command(cls=GroupedCommand, examples=['bisect "./bench.sh" --good v1.4 --only "p99*"'])
@options.command
@click.option(
    "--good",
    metavar="REV",
    help="A commit from before the regression.  [default: the baseline's commit]",
)
@click.option(
    "--bad", metavar="REV", default="HEAD", show_default=True, help="A commit with the regression."
)
@options.place
@options.flags(*options_in_groups(CAUSE, RUNNING, READING))
@options.flags("threshold", "warmup", "max_pairs", "budget", "quiet")
@options.as_json
@with_call
def bisect(call: Call, good: str | None, bad: str) -> None:
    """Find the commit that made a metric worse.

    Each commit is checked out in a temporary worktree and run in turn with the good one. Commits
    that do not build are skipped. Use --only to choose the metric. Your checkout is not touched.
    """
    console = call.console
    settings = call.options()
    context = call.context()
    console.quiet = settings.output.quiet
    settings = require_command(settings)
    search, note = bisect_commits(settings, good, bad, context)
    console.print(printable("\n  ".join(bisect_conclusion(search))))
    console.saved(note)
    document = bisect_document(search, str(note), console.warnings)

    explanation = (
        explain_bisection(search, settings, context) if settings.profiling.explain else None
    )
    if explanation:
        console.print_explanation(explanation)
        document["explanation"] = explanation_document(explanation, explanation.warnings)
    if console.as_json:
        console.print_json(document)
