from typing import Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.console import Console, exit_code, with_console
from agmo_bench.cli.reports import Reports


@click.command()
@click.argument("run", required=False)
@click.option("--against", metavar="RUN", help="Another note to compare with, instead of the baseline.")
@options.place
@options.verdict
@options.reports
@options.as_json
@with_console
def compare(console: Console, run: str | None, against: str | None, **chosen: Any) -> int:
    """Compare a saved run with the baseline. Writes nothing.

    RUN is a note's name without .md, or a path; by default the latest run. It is judged at the threshold that it was
    saved with, unless --threshold gives another.
    """
    from agmo_bench.workflows.judge import compare_saved

    place = console.locate(chosen["vault"], chosen["project"], chosen["name"])
    with Reports() as reports, reports.covering(place, chosen):
        comparison = compare_saved(place, run, against, chosen["threshold"], console)
        reports.add(place, chosen, comparison)
    console.report(comparison)
    return exit_code(comparison, chosen["strict"], chosen["no_fail"])
