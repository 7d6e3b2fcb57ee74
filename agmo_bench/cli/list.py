"""`agmo-bench list`: show the project's benchmarks and their runs."""

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.commands import listing
from agmo_bench.report.history import listing_document, listing_report


@click.command("list", cls=GroupedCommand, examples=["list --last 10"])
@click.option(
    "--last",
    type=click.IntRange(1),
    default=5,
    metavar="N",
    show_default=True,
    help="Show the last N runs of each benchmark.",
)
@options.place
@options.as_json
@with_call
def list_benchmarks(call: Call, last: int) -> None:
    """Show the project's benchmarks and their runs."""
    place = call.context().place
    if call.console.as_json:
        listings = listing.list_benchmarks(place, None)  # JSON has every run
        call.console.print_json(listing_document(place.project, listings))
    elif report := listing_report(listing.list_benchmarks(place, last)):
        call.console.print(report)
    else:
        call.console.print(f'No runs in {place.folder}. Make one with `agmo-bench run "COMMAND"`.')
