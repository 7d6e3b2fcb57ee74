import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.grouped import GroupedCommand


@click.command(cls=GroupedCommand, examples=["watch", "watch --once"])
@click.option("--once", is_flag=True, help="Do one pass, rebuild the dashboards, and exit.")
@click.option("--dry-run", is_flag=True, help="Say what one pass would write, and write nothing.")
@click.option("--poll", is_flag=True, help="Look for changes every second; for network drives.")
@click.option(
    "--on-regression",
    metavar="CMD",
    help="Run this for each run that newly regresses, with $AGMO_SUMMARY and more set.",
)
@options.flags("vault")
@options.flag(
    "--project", metavar="NAME", help="Only this project.  [default: every project in the vault]"
)
@options.flag("--name", metavar="NAME", help="Only this benchmark.")
@options.as_json
@with_call
def watch(call: Call, once: bool, dry_run: bool, poll: bool, on_regression: str | None) -> None:
    """Keep reports and dashboards true as the vault changes.

    Judges the latest run again when you edit baseline.md, and reports on runs that arrive or are edited. It never
    writes a baseline, and never runs a command found in a note.
    """
    from agmo_bench.commands.watch import VaultWatcher

    if call.console.as_json and not (once or dry_run):
        raise click.UsageError("--json prints one document, so it needs --once.")
    project = call.flags.where.project
    context = call.context(any_project=project is None)
    watcher = VaultWatcher(context, project is None, dry_run, on_regression)
    if not (once or dry_run):
        call.console.say(f"Watching {context.place.vault / (project or '')}. Press Ctrl-C to stop.")
        watcher.forever(poll)
    watcher.once()
    call.console.print_fields(results=call.console.results, warnings=call.console.warnings)
