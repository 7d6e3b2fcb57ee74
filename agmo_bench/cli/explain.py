from pathlib import Path

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call, with_command
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.settings.options import RUNNING, in_group


@click.command(
    short_help="Name the functions that got slower, or take more memory.",
    cls=GroupedCommand,
    examples=['explain "python bench.py"', "explain ./bench --good v1.4 --setup make"],
)
@options.command
@click.option("--good", metavar="REV", help="The old side.  [default: the baseline's commit]")
@click.option("--bad", metavar="REV", help="The new side.  [default: the working tree]")
@click.option(
    "--folded",
    type=click.Path(path_type=Path),
    nargs=2,
    metavar="BEFORE AFTER",
    help="Compare two files of folded stacks, and run nothing.",
)
@click.option(
    "--rate",
    type=click.IntRange(1),
    default=100,
    show_default=True,
    metavar="N",
    help="The samples a second in those files.",
)
@options.place
@options.flags(*in_group(RUNNING), "memory", "profiler", "rounds", "quiet", "open")
@options.as_json
@with_call
def explain(
    call: Call, good: str | None, bad: str | None, folded: tuple[Path, Path] | None, rate: int
) -> None:
    """Profile the old and the new code in turn, and name the functions that got slower or take more memory.

    The note holds the functions, their diffs and a flame graph. Your checkout is not touched.
    """
    from agmo_bench.commands.explain import asked, job
    from agmo_bench.commands.explain.saving import save_explanation
    from agmo_bench.report.explanation import explanation_document

    if folded and (good or bad or call.flags.benchmark.command):
        raise click.UsageError(
            "--folded compares two files, so it takes no command, --good or --bad."
        )
    chosen = call.options(call.flags.where.name)
    context = call.context()
    call.console.quiet = chosen.output.quiet
    context.folder.check_writable()
    if folded:
        explanation = save_explanation(job.explain_files(*folded, rate, context), None, context)
    else:
        explanation = asked.explain(with_command(chosen), good, bad, context)
    call.console.explained(explanation, chosen.output.open)
    if call.console.as_json:
        call.console.print_json(explanation_document(explanation, call.console.warnings))
