import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, ReportingCommand, with_call
from agmo_bench.settings.options import VERDICT, in_group


@click.command(cls=ReportingCommand, examples=["compare v2.0 --against v1.0"])
@click.argument("run", required=False)
@click.option(
    "--against", metavar="RUN", help="Another note to compare with, instead of the baseline."
)
@options.place
@options.flags(*in_group(VERDICT))
@options.reports
@options.as_json
@with_call
def compare(call: Call, run: str | None, against: str | None) -> int:
    """Compare a saved run with the baseline. Writes nothing.

    RUN is a note's name without .md, a path, a branch, a tag or a commit; by default the latest run. It is judged at the threshold that it was
    saved with, unless --threshold gives another.
    """
    from agmo_bench.commands.judge import compare_saved

    context = call.begin(call.flags)
    return call.conclude(
        compare_saved(run, against, call.flags.gate.threshold, context), call.flags, context
    )
