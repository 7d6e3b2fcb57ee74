from datetime import datetime
from pathlib import Path
from typing import Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.console import Console, with_console


@click.command()
@click.argument("path", required=False, type=click.Path(path_type=Path))
@options.period
@click.option("--save", is_flag=True, help="Also keep it as a note in _comparisons/.")
@options.place
@options.as_json
@with_console
def analyze(
    console: Console, path: Path | None, last: int | None, since: datetime | None, save: bool, **where: Any
) -> None:
    """Pool a suite's stored runs.

    Shows each variant's figures, the best by category, which differences are significant, flaky cases and the trend.
    PATH is the suite's folder; --name does as well.
    """
    from agmo_bench.suites import analysis
    from agmo_bench.suites.loading import name_of
    from agmo_bench.suites.reports.pooled import analysis_document, analysis_note, analysis_report
    from agmo_bench.vault.folder import Folder, now
    from agmo_bench.workflows.save import Draft, save_comparison

    if not (name := where["name"] or (path and name_of(path))):
        raise click.UsageError("Give the suite's folder, or its --name.")
    place = console.locate(where["vault"], where["project"], name)
    pooled = analysis.analyze(place, last, since.date() if since else None, console)
    note = (
        save_comparison(Draft(analysis_note(pooled, place, now())), "analysis", Folder(place), console)
        if save
        else None
    )
    if console.as_json:
        console.print_json(analysis_document(pooled, place, str(note) if note else None, console.warnings))
    else:
        console.print(analysis_report(pooled))
    console.saved(note)
