"""`agmo-bench ab`: run several commands, revisions or parameter values in turn, and rank them."""

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import INTERRUPTED, Call, ReportingCommand, with_call
from agmo_bench.cli.ranked import report_ranking
from agmo_bench.commands.ab import run_sides
from agmo_bench.settings.options import READING, RUNNING, VERDICT, options_in_groups


@click.command(
    cls=ReportingCommand,
    examples=[
        'ab "gzip -c data" "zstd -c data" "xz -c data"',
        'ab "./bench.sh" --rev main --rev .',
        'ab "zstd -{level} -c data" --each level=1,3,9',
    ],
)
@click.argument("commands", metavar="CMD...", nargs=-1, required=True)
@click.option(
    "--rev",
    "revisions",
    metavar="REV",
    multiple=True,
    help="Run on this code: a revision, a saved run, or . for the working tree. May be repeated.",
)
@options.place
@options.flags(*options_in_groups(VERDICT, READING), "warmup", "max_pairs", "budget")
@options.flags(*options_in_groups(RUNNING))
@options.flags("no_save", "shared", "quiet")
@options.reports
@options.as_json
@with_call
def ab(call: Call, commands: tuple[str, ...], revisions: tuple[str, ...]) -> int:
    """Run several commands, revisions or parameter values in turn, and rank them.

    Each combination of a CMD, a --rev and a value of --each is one side. The sides run in random
    order until their ranks are clear. With two sides, the exit code is 3 if the second is worse.

    The note is saved in _comparisons/, and is not part of the history.
    """
    settings = call.options(commands=commands)
    context = call.begin(settings)
    result = run_sides(commands, revisions, settings, context)
    code = report_ranking(call, result, settings, context)
    call.console.saved(result.note)
    return INTERRUPTED if result.obstacle == "interrupt" else code
