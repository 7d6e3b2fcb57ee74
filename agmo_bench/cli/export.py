import sys
from datetime import datetime
from pathlib import Path

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.console import echo
from agmo_bench.cli.grouped import GroupedCommand


@click.command(cls=GroupedCommand, examples=["export --to html --output site", "export --to csv"])
@click.argument("run", required=False)
@click.option(
    "--to",
    type=click.Choice(["html", "csv", "json", "go", "bmf"], case_sensitive=False),
    required=True,
    help="The format.",
)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for the site of --to html.",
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

    html writes the whole project to --output.
    csv and json give the history. go (for benchstat) and bmf (for Bencher) give RUN, by default the latest.
    """
    from agmo_bench.commands.history import load_history
    from agmo_bench.errors import BenchError
    from agmo_bench.history.overview import Overview
    from agmo_bench.report.export import bmf_export, csv_export, go_export
    from agmo_bench.report.history import history_document
    from agmo_bench.report.terminal import printable
    from agmo_bench.vault.format.run_note import read_run

    if (to == "html") != (output is not None) or (output and run):
        raise click.UsageError("A site is written with `--to html --output DIR`, and takes no RUN.")
    context = call.context()
    if output:
        from agmo_bench.commands.site import export_site

        first_page = export_site(output, context, last, since.date() if since else None)
        call.console.print(printable(f"Wrote {first_page}"))
        return
    folder = context.folder
    if run or to in ("go", "bmf"):
        runs = [read_run(folder.find(run) if run else folder.latest())]
        overview = Overview(runs, runs, None)
    else:
        overview = load_history(context, last, since.date() if since else None)
    if not overview.runs:
        raise BenchError(
            f"There is no run to export in {folder.path}. `agmo-bench list` shows the benchmarks."
        )
    if to in ("csv", "go"):
        text = csv_export(overview.runs) if to == "csv" else go_export(overview.runs[0])
        echo((printable(text) if sys.stdout.isatty() else text).encode(errors="replace"), nl=False)
    else:
        call.console.print_json(
            history_document(overview, None, call.console.warnings)
            if to == "json"
            else bmf_export(overview.runs[0])
        )
