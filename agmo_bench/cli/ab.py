import click

from agmo_bench.cli import options
from agmo_bench.cli.call import INTERRUPTED, Call, ReportingCommand, with_call
from agmo_bench.settings.options import READING, RUNNING, VERDICT, in_group


@click.command(
    cls=ReportingCommand,
    short_help="Rank commands, revisions or parameter values.",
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
    help="A side: a revision, a saved run, or . for the working tree.",
)
@options.place
@options.flags(*in_group(VERDICT, READING), "warmup", "max_pairs", "budget")
@options.flags(*in_group(RUNNING))
@options.flags("no_save", "shared", "quiet")
@options.reports
@options.as_json
@with_call
def ab(call: Call, commands: tuple[str, ...], revisions: tuple[str, ...]) -> int:
    """Run several sides in turn, and rank them. Of two, say whether the second is worse.

    The sides are the commands, times each --rev, times the values of --each. They run in random
    order until their places are sure. The note goes to _comparisons/, outside the history.
    """
    from agmo_bench.cli.ranked import conclude
    from agmo_bench.commands.ab import run_sides

    chosen = call.options(call.flags.where.name, commands)
    context = call.begin(chosen)
    ranked = run_sides(commands, revisions, chosen, context)
    code = conclude(call, ranked, chosen, context)
    call.console.saved(ranked.note)
    return INTERRUPTED if ranked.obstacle == "interrupt" else code
