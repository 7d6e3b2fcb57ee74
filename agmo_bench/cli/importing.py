from datetime import datetime
from pathlib import Path

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.grouped import GroupedCommand


def moment(text: str) -> datetime:
    try:
        if 1970 <= (value := datetime.fromisoformat(text)).year < 9999:
            return value
    except ValueError:
        pass
    raise ValueError(f"{text!r} is not a date such as 2026-12-25 or 2026-12-25T14:30+09:00.")


@click.command(
    "import", cls=GroupedCommand, examples=["import old-output.txt", "import .asv/results"]
)
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE..."
)
@click.option(
    "--date",
    type=moment,
    metavar="DATE",
    help="When the run was made.  [default: as the file records, or when it was saved]",
)
@click.option(
    "--commit", metavar="ID", help="The commit that it measured.  [default: as the file records]"
)
@options.guidance
@options.place
@options.flags("no_raw", "shared")
@options.as_json
@with_call
def import_runs(
    call: Call, files: tuple[Path, ...], date: datetime | None, commit: str | None
) -> None:
    """Turn saved output, or another tracker's history, into runs.

    FILE is what any benchmark printed, the results folder of asv, or the data.js of github-action-benchmark. Importing
    twice adds nothing, and no baseline is set.
    """
    from agmo_bench.commands.importing import import_files
    from agmo_bench.report.figures import counted

    notes, already_there = import_files(files, date, commit, call.flags, call.context())
    folders = "".join(f"\n  {folder}" for folder in dict.fromkeys(note.parent for note in notes))
    skipped = f", and skipped {already_there} imported before" if already_there else ""
    call.console.print(f"Imported {counted(len(notes), 'run')}{skipped}.{folders}")
    call.console.print_fields(
        notes=list(map(str, notes)), skipped=already_there, warnings=call.console.warnings
    )
