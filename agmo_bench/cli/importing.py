from datetime import datetime
from pathlib import Path
from typing import Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.console import Console, with_console


def moment(text: str) -> datetime:
    try:
        if 1970 <= (value := datetime.fromisoformat(text)).year < 9999:
            return value
    except ValueError:
        pass
    raise ValueError(f"{text!r} is not a date such as 2026-12-25 or 2026-12-25T14:30+09:00.")


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE...")
@click.option("--date", type=moment, metavar="DATE", help="When the run was made.  [default: when the file was saved]")
@click.option("--commit", metavar="ID", help="The commit that it measured.")
@options.guidance
@options.place
@options.no_raw
@options.shared
@options.as_json
@with_console
def import_runs(
    console: Console, files: tuple[Path, ...], date: datetime | None, commit: str | None, **chosen: Any
) -> None:
    """Turn saved output, or a data.js history, into runs.

    FILE is what any benchmark printed, or the data.js of github-action-benchmark. Importing twice adds nothing, and no
    baseline is set.
    """
    from agmo_bench.extract import Guidance
    from agmo_bench.render.figures import counted
    from agmo_bench.workflows.importing import import_files

    place = console.locate(chosen["vault"], chosen["project"], chosen["name"], chosen["shared"])
    notes, already_there = import_files(
        files, place, options.fill(Guidance, chosen), date, commit, chosen["no_raw"], console
    )
    folders = "".join(f"\n  {folder}" for folder in dict.fromkeys(note.parent for note in notes))
    console.print(
        f"Imported {counted(len(notes), 'run')}{f', and skipped {already_there} imported before' * bool(already_there)}.{folders}"
    )
    console.print_fields(notes=list(map(str, notes)), skipped=already_there, warnings=console.warnings)
