"""`agmo-bench watch`: update reports and dashboards as the vault changes."""

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.commands.watch import VaultWatcher


@click.command(cls=GroupedCommand, examples=["watch", "watch --once"])
@click.option("--once", is_flag=True, help="Update the reports and dashboards once, and exit.")
@click.option("--dry-run", is_flag=True, help="Show what --once would write, and write nothing.")
@click.option(
    "--poll", is_flag=True, help="Check for changes every second. Use this on a network drive."
)
@click.option(
    "--on-regression",
    metavar="CMD",
    help="Run this for each new regression. $AGMO_SUMMARY and other variables describe it.",
)
@options.flags("vault")
@options.flag(
    "--project", metavar="NAME", help="Only this project.  [default: every project in the vault]"
)
@options.flag("--name", metavar="NAME", help="Only this benchmark.")
@options.as_json
@with_call
def watch(call: Call, once: bool, dry_run: bool, poll: bool, on_regression: str | None) -> None:
    """Update reports and dashboards as the vault changes.

    When you edit baseline.md, the latest run is judged again. Runs that arrive or are edited are
    judged too. This never writes a baseline, and never runs a command that it finds in a note.
    """
    console = call.console
    is_single_pass = once or dry_run
    if console.as_json and not is_single_pass:
        raise click.UsageError("--json prints one document, so it needs --once.")
    project = call.flags.where.project
    any_project = project is None
    context = call.context(any_project=any_project)
    watcher = VaultWatcher(context, any_project, dry_run, on_regression)
    if not is_single_pass:
        console.say(f"Watching {context.place.vault / (project or '')}. Press Ctrl-C to stop.")
        watcher.watch_forever(poll)
    watcher.refresh_once()
    console.print_fields(results=console.results, warnings=console.warnings)
