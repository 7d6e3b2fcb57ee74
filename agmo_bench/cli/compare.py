from __future__ import annotations

from typing import TYPE_CHECKING

import click

from agmo_bench.cli import options
from agmo_bench.cli.console import Console, exit_code, with_console

if TYPE_CHECKING:
    from decimal import Decimal


@click.command()
@click.argument("run", required=False)
@click.option("--against", metavar="RUN", help="Another note to compare with, instead of the baseline.")
@options.place
@options.verdict
@options.as_json
@with_console
def compare(
    console: Console,
    run: str | None,
    against: str | None,
    threshold: Decimal | None,
    strict: bool,
    no_fail: bool,
    **where: str | None,
) -> int:
    """Compare a saved run with the baseline. Writes nothing.

    RUN is a note's name without .md, or a path; by default the latest run. It is judged at the threshold that it was
    saved with, unless --threshold gives another.
    """
    from agmo_bench.workflows.judge import compare_saved

    comparison = compare_saved(console.locate(**where), run, against, threshold, console)
    console.report(comparison)
    return exit_code(comparison, strict, no_fail)
