"""`agmo-bench explain`: profile two versions of the code, or compare two saved profiles."""

from pathlib import Path

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, require_command, with_call
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.commands.explain import job
from agmo_bench.commands.explain.command import explain_regression
from agmo_bench.commands.explain.saving import save_explanation
from agmo_bench.report.explanation import explanation_document
from agmo_bench.settings.options import RUNNING, options_in_groups


@click.command(
    cls=GroupedCommand,
    examples=['explain "python bench.py"', "explain ./bench --good v1.4 --setup make"],
)
@options.command
@click.option("--good", metavar="REV", help="The old code.  [default: the baseline's commit]")
@click.option("--bad", metavar="REV", help="The new code.  [default: the working tree]")
@click.option(
    "--folded",
    type=click.Path(path_type=Path),
    nargs=2,
    metavar="BEFORE AFTER",
    help="Compare two files of folded stacks instead of running a command.",
)
@click.option(
    "--rate",
    type=click.IntRange(1),
    default=100,
    show_default=True,
    metavar="N",
    help="The sampling rate of the --folded files, in samples per second.",
)
@options.place
@options.flags(*options_in_groups(RUNNING), "memory", "profiler", "rounds", "quiet", "open")
@options.as_json
@with_call
def explain(
    call: Call, good: str | None, bad: str | None, folded: tuple[Path, Path] | None, rate: int
) -> None:
    """Name the functions that got slower, or take more memory.

    The old and the new code are profiled in turn. The saved note shows the functions, their diffs
    and a flame graph. Your checkout is not touched.
    """
    if folded and (good or bad or call.flags.benchmark.command):
        raise click.UsageError(
            "--folded compares two files, so it takes no command, --good or --bad."
        )
    settings = call.options()
    context = call.context()
    call.console.quiet = settings.output.quiet
    context.folder.check_writable()
    if folded:
        explanation = job.explain_files(*folded, rate, context)
        explanation = save_explanation(explanation, None, context)
    else:
        explanation = explain_regression(require_command(settings), good, bad, context)
    call.console.print_explanation(explanation, settings.output.open)
    if call.console.as_json:
        call.console.print_json(explanation_document(explanation, call.console.warnings))
