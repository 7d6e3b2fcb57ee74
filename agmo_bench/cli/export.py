"""`agmo-bench export`: write a static site, or print results in another program's format."""

import sys
from datetime import datetime
from pathlib import Path

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.console import echo
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.commands.history import load_history
from agmo_bench.commands.site import export_site
from agmo_bench.errors import BenchError
from agmo_bench.history.overview import Overview
from agmo_bench.report.export import bmf_export, csv_export, go_export
from agmo_bench.report.history import history_document
from agmo_bench.report.terminal import printable
from agmo_bench.vault.format.run_note import read_run

_SINGLE_RUN_FORMATS = ("go", "bmf")


@click.command(cls=GroupedCommand, examples=["export --to html --output site", "export --to csv"])
@click.argument("run", required=False)
@click.option(
    "--to",
    type=click.Choice(["html", "csv", "json", "go", "bmf"], case_sensitive=False),
    required=True,
    help="The format to export.",
)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="With --to html, the folder to write the site to.",
)
@options.period
@options.place
@with_call
def export(
    call: Call,
    run: str | None,
    to: str,
    output: Path | None,
    last: int | None,
    since: datetime | None,
) -> None:
    """Write a static site, or print results for another program.

    \b
      html        writes a site for the whole project to --output
      csv, json   print the history, or only RUN if it is given
      go          prints RUN, or else the latest run, for benchstat
      bmf         prints RUN, or else the latest run, for Bencher
    """
    is_site = to == "html"
    if is_site != (output is not None) or (is_site and run):
        raise click.UsageError("Use --to html and --output DIR together, and without a RUN.")
    context = call.context()
    first_day = since.date() if since else None
    if output:
        first_page = export_site(output, context, last, first_day)
        call.console.print(printable(f"Wrote {first_page}"))
        return

    folder = context.folder
    if run or to in _SINGLE_RUN_FORMATS:
        note = folder.find(run) if run else folder.latest()
        runs = [read_run(note)]
        overview = Overview(runs, runs, None)
    else:
        overview = load_history(context, last, first_day)
    if not overview.runs:
        raise BenchError(
            f"There is no run to export in {folder.path}. `agmo-bench list` shows the benchmarks."
        )

    if to == "csv":
        _print_verbatim(csv_export(overview.runs))
    elif to == "go":
        _print_verbatim(go_export(overview.runs[0]))
    elif to == "json":
        call.console.print_json(history_document(overview, None, call.console.warnings))
    else:
        call.console.print_json(bmf_export(overview.runs[0]))


def _print_verbatim(text: str) -> None:
    """Print text as UTF-8. Control characters are removed only for a terminal."""
    if sys.stdout.isatty():
        text = printable(text)
    echo(text.encode(errors="replace"), nl=False)
