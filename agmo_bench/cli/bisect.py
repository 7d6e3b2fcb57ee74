from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.console import Console, with_console
from agmo_bench.cli.run import shell_command

if TYPE_CHECKING:
    from decimal import Decimal


@click.command()
@click.argument("command", nargs=-1)
@click.option("--good", metavar="REV", help="A commit from before the regression.  [default: the baseline's commit]")
@click.option("--bad", metavar="REV", default="HEAD", show_default=True, help="A commit that has it.")
@options.place
@options.threshold
@options.measuring
@options.as_json
@with_console
def bisect(
    console: Console,
    command: tuple[str, ...],
    good: str | None,
    bad: str,
    vault: str | None,
    project: str | None,
    name: str | None,
    threshold: Decimal | None,
    **how: Any,
) -> None:
    """Find the commit that made a metric worse.

    Each commit is checked out in a temporary worktree and run in turn with the good one; your checkout is not touched.
    Commits that do not build are skipped. --only chooses the metric.
    """
    from agmo_bench.render.comparisons import bisect_document
    from agmo_bench.render.terminal import printable
    from agmo_bench.workflows.bisect import find_commit
    from agmo_bench.workflows.measure import Benchmark

    place = console.locate(vault, project, name)
    search, note = find_commit(Benchmark(shell_command(command), **how), place, good, bad, threshold, console)
    console.print(printable("\n  ".join(search.conclusion)))
    console.saved(note)
    if console.as_json:
        console.print_json(bisect_document(search, str(note), console.warnings))
