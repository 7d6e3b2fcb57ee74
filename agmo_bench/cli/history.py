from datetime import datetime

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.grouped import GroupedCommand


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

    GLOB chooses metrics by name. Runs stand in the order of their commits. A step is a lasting change of level on the
    main line; one outlier is none.
    """
    from agmo_bench.commands.history import load_history
    from agmo_bench.errors import BenchError
    from agmo_bench.report.history import chosen_series, history_document, history_report

    context = call.context()
    overview = load_history(context, last, since.date() if since else None, branch)
    chosen = chosen_series(overview.series, glob)
    if not overview.runs and overview.problem:
        raise BenchError(
            f"No run in {context.place.folder} can be read. Mend the notes named above."
        )
    if call.console.as_json:
        call.console.print_json(history_document(overview, glob, call.console.warnings))
    elif chosen:
        call.console.print(history_report(overview, chosen, context.place.name))
    elif overview.experiments and not overview.main:
        call.console.print("These runs are all experiments. `agmo-bench list` shows them.")
    elif overview.runs:
        call.console.print(f"No metric matches {glob!r}. `agmo-bench history` shows them all.")
    else:
        call.console.print(
            f"No runs in {context.place.folder}{' for that period' if since else ''}. "
            "`agmo-bench list` shows the benchmarks."
        )
