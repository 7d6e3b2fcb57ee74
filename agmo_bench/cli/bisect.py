from typing import Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.config import with_file
from agmo_bench.cli.console import Console, with_console
from agmo_bench.cli.run import shell_command


@click.command()
@click.argument("command", nargs=-1)
@click.option("--good", metavar="REV", help="A commit from before the regression.  [default: the baseline's commit]")
@click.option("--bad", metavar="REV", default="HEAD", show_default=True, help="A commit that has it.")
@options.place
@options.threshold
@options.measuring
@options.as_json
@with_console
def bisect(console: Console, good: str | None, bad: str, **flags: Any) -> None:
    """Find the commit that made a metric worse.

    Each commit is checked out in a temporary worktree and run in turn with the good one; your checkout is not touched.
    Commits that do not build are skipped. --only chooses the metric.
    """
    from agmo_bench.render.comparisons import bisect_document
    from agmo_bench.render.terminal import printable
    from agmo_bench.workflows.bisect import find_commit
    from agmo_bench.workflows.measure import Benchmark

    place = console.locate(flags["vault"], flags["project"], flags["name"])
    chosen = with_file(flags, place.config, place.name)
    chosen["command"] = shell_command(chosen["command"])
    search, note = find_commit(options.fill(Benchmark, chosen), place, good, bad, chosen["threshold"], console)
    console.print(printable("\n  ".join(search.conclusion)))
    console.saved(note)
    if console.as_json:
        console.print_json(bisect_document(search, str(note), console.warnings))
