"""`agmo-bench history`: show each metric over time."""

from datetime import datetime

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.commands.history import load_history
from agmo_bench.errors import BenchError
from agmo_bench.report.history import history_document, history_report, matching_series


@click.command(cls=GroupedCommand, examples=['history "p99*" --last 50'])
@click.argument("glob", required=False)
@options.period
@click.option("--branch", metavar="NAME", help="Only the runs on this branch.")
@options.place
@options.as_json
@with_call
def history(
    call: Call, glob: str | None, last: int | None, since: datetime | None, branch: str | None
) -> None:
    """Show each metric over time, and the steps in it.

    GLOB selects metrics by name. Runs are shown in the order of their commits. A step is a lasting
    change on the default branch; a single outlier does not count.
    """
    console = call.console
    context = call.context()
    folder = context.place.folder
    first_day = since.date() if since else None
    overview = load_history(context, last, first_day, branch)
    series = matching_series(overview.series, glob)
    if not overview.runs and overview.problem:
        raise BenchError(f"No run in {folder} can be read. Fix the notes named above.")

    if console.as_json:
        console.print_json(history_document(overview, glob, console.warnings))
    elif series:
        console.print(history_report(overview, series, context.place.name))
    elif overview.experiments and not overview.main_line:
        console.print(
            "These runs are all experiments on uncommitted work. `agmo-bench list` shows them."
        )
    elif overview.runs:
        console.print(f"No metric matches {glob!r}. `agmo-bench history` shows them all.")
    else:
        period = " for that period" if since else ""
        console.print(f"No runs in {folder}{period}. `agmo-bench list` shows the benchmarks.")
