"""`agmo-bench compare`: judge or rank runs that are already saved."""

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, ReportingCommand, with_call
from agmo_bench.commands.compare import compare_saved
from agmo_bench.settings.options import VERDICT, options_in_groups


@click.command(
    cls=ReportingCommand, examples=["compare v2.0 --against v1.0", "compare join stream locals"]
)
@click.argument("runs", metavar="[RUN]...", nargs=-1)
@click.option("--against", metavar="RUN", help="Compare with this run instead of the baseline.")
@options.place
@options.flags(*options_in_groups(VERDICT))
@options.reports
@options.as_json
@with_call
def compare(call: Call, runs: tuple[str, ...], against: str | None) -> int:
    """Compare a saved run with the baseline, or rank several runs. Saves nothing.

    RUN is a note's name without .md, a path, a branch, a tag, a commit, or the remark that a run
    was saved with (-m). The default is the latest run. Without --threshold, a run is judged at the
    threshold that it was saved with.
    """
    if against and len(runs) > 1:
        raise click.UsageError("Several runs are ranked among themselves, and take no --against.")
    context = call.begin(call.flags)
    threshold = call.flags.gate.threshold
    if len(runs) > 1:
        # These load about 90 modules for measuring, which a comparison of one run does not need.
        from agmo_bench.cli.ranked import report_ranking
        from agmo_bench.commands.ab import rank_saved

        result = rank_saved(runs, threshold, context)
        return report_ranking(call, result, call.flags, context)
    run = runs[0] if runs else None
    comparison = compare_saved(run, against, threshold, context)
    return call.conclude(comparison, call.flags, context)
