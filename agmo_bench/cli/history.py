from datetime import datetime
from typing import Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.console import Console, with_console


@click.command()
@click.argument("glob", required=False)
@options.period
@options.place
@options.as_json
@with_console
def history(console: Console, glob: str | None, last: int | None, since: datetime | None, **where: Any) -> None:
    """Show each metric over time, and the steps in it.

    GLOB chooses metrics by name. A step is a lasting change of level; one outlier is none.
    """
    from agmo_bench.errors import BenchError
    from agmo_bench.render.history import chosen_series, history_document, history_report
    from agmo_bench.workflows.history import load_history

    place = console.locate(**where)
    overview = load_history(place, console, last, since.date() if since else None)
    chosen = chosen_series(overview, glob)
    if not overview.runs and overview.problem:
        raise BenchError(f"No run in {place.folder} can be read. Mend the notes named above.")
    if console.as_json:
        console.print_json(history_document(chosen, console.warnings))
    elif chosen:
        console.print(history_report(overview, chosen))
    elif overview.runs:
        console.print(f"No metric matches {glob!r}. `agmo-bench history` shows them all.")
    else:
        console.print(
            f"No runs in {place.folder}{' for that period' if since else ''}. `agmo-bench list` shows the benchmarks."
        )
