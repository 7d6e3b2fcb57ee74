from typing import Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.console import Console, with_console


@click.command()
@click.option("--once", is_flag=True, help="Do one pass, rebuild the dashboards, and exit.")
@click.option("--dry-run", is_flag=True, help="Say what one pass would write, and write nothing.")
@click.option("--poll", is_flag=True, help="Look for changes every second; for network drives.")
@click.option(
    "--on-regression",
    metavar="CMD",
    help="Run this for each run that newly regresses, with $AGMO_SUMMARY and more set.",
)
@options.vault
@click.option("--project", metavar="NAME", help="Only this project.  [default: every project in the vault]")
@click.option("--name", metavar="NAME", help="Only this benchmark.")
@options.as_json
@with_console
def watch(console: Console, once: bool, dry_run: bool, poll: bool, on_regression: str | None, **where: Any) -> None:
    """Keep reports and dashboards true as the vault changes.

    Judges the latest run again when you edit baseline.md, and reports on runs that arrive or are edited. It never
    writes a baseline, and never runs a command found in a note.
    """
    from agmo_bench.workflows.watch import Watcher

    if console.as_json and not (once or dry_run):
        raise click.UsageError("--json prints one document, so it needs --once.")
    place = console.locate(**where)
    watcher = Watcher(place, where["project"] is None, console, dry_run, on_regression)
    if not (once or dry_run):
        console.say(f"Watching {place.vault / (where['project'] or '')}. Press Ctrl-C to stop.")
        watcher.forever(poll)
    watcher.once()
    console.print_fields(results=console.results, warnings=console.warnings)
