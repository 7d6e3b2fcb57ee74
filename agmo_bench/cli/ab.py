import click

from agmo_bench.cli import options
from agmo_bench.cli.call import INTERRUPTED, Call, ReportingCommand, with_call
from agmo_bench.settings.options import READING, RUNNING, VERDICT, in_group


@click.command(
    cls=ReportingCommand,
    short_help="Say whether command B is worse than command A.",
    examples=['ab "gzip -c data" "zstd -c data"'],
)
@click.argument("command_a", metavar="CMD_A")
@click.argument("command_b", metavar="CMD_B")
@options.place
@options.flags(*in_group(VERDICT, READING), "warmup", "max_pairs", "budget")
@options.flags(*(name for name in in_group(RUNNING) if name != "carry"))
@options.flags("no_save", "shared", "quiet")
@options.reports
@options.as_json
@with_call
def ab(call: Call, command_a: str, command_b: str) -> int:
    """Run two commands in turn, and say whether B is worse than A.

    They run in pairs, in random order, until the verdict on every metric is sure. The note goes to _comparisons/,
    outside the history.
    """
    from agmo_bench.commands.ab import compare_commands

    chosen = call.options(call.flags.where.name)
    context = call.begin(chosen)
    comparison = compare_commands(command_a, command_b, chosen, context)
    code = call.conclude(comparison, chosen, context)
    call.console.saved(comparison.run.path)
    return INTERRUPTED if comparison.run.evidence.obstacle == "interrupt" else code
