"""`agmo-bench import`: turn saved output, or another tracker's history, into runs."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.commands.importing import import_files
from agmo_bench.report.formatting import pluralised


def _parse_date(text: str) -> datetime:
    """Parse an ISO date, with or without a time."""
    with suppress(ValueError):
        date = datetime.fromisoformat(text)
        if 1970 <= date.year < 9999:
            return date
    raise ValueError(f"{text!r} is not a date such as 2026-12-25 or 2026-12-25T14:30+09:00.")


@click.command(
    "import", cls=GroupedCommand, examples=["import old-output.txt", "import .asv/results"]
)
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE..."
)
@click.option(
    "--date",
    type=_parse_date,
    metavar="DATE",
    help="When the run was made.  [default: the date in the file, else when it was last changed]",
)
@click.option(
    "--commit", metavar="ID", help="The commit that was measured.  [default: the one in the file]"
)
@options.metric_selection
@options.place
@options.flags("no_raw", "shared")
@options.as_json
@with_call
def import_runs(
    call: Call, files: tuple[Path, ...], date: datetime | None, commit: str | None
) -> None:
    """Turn saved output, or another tracker's history, into runs.

    FILE is the saved output of any benchmark, the results folder of asv, or the data.js of
    github-action-benchmark. Runs that were imported before are skipped. No baseline is set.
    """
    console = call.console
    notes, skipped = import_files(files, date, commit, call.flags, call.context())
    message = f"Imported {pluralised(len(notes), 'run')}"
    if skipped:
        message += f", and skipped {skipped} imported before"
    folders = dict.fromkeys(str(note.parent) for note in notes)
    console.print("\n  ".join([f"{message}.", *folders]))
    console.print_fields(notes=list(map(str, notes)), skipped=skipped, warnings=console.warnings)
