import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, ReportingCommand, with_call
from agmo_bench.settings.options import VERDICT, in_group


@click.command(
    cls=ReportingCommand,
    short_help="Compare a saved run with the baseline, or rank several.",
    examples=["compare v2.0 --against v1.0", "compare join stream locals"],
)
@click.argument("runs", metavar="[RUN]...", nargs=-1)
@click.option(
    "--against", metavar="RUN", help="Another note to compare with, instead of the baseline."
)
@options.place
@options.flags(*in_group(VERDICT))
@options.reports
@options.as_json
@with_call
def compare(call: Call, runs: tuple[str, ...], against: str | None) -> int:
    """Compare a saved run with the baseline, or rank several. Writes nothing.

    RUN is a note's name without .md, a path, a branch, a tag, a commit or a remark; by default the
    latest run. It is judged at the threshold that it was saved with, unless --threshold gives another.
    """
    from agmo_bench.commands.judge import compare_saved

    if against and len(runs) > 1:
        raise click.UsageError("Several runs are ranked among themselves, and take no --against.")
    context = call.begin(call.flags)
    threshold = call.flags.gate.threshold
    if len(runs) > 1:
        from agmo_bench.cli.ranked import conclude
        from agmo_bench.commands.ab import rank_saved

        return conclude(call, rank_saved(runs, threshold, context), call.flags, context)
    comparison = compare_saved(runs[0] if runs else None, against, threshold, context)
    return call.conclude(comparison, call.flags, context)
