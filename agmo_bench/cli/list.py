import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.grouped import GroupedCommand


@click.command("list", cls=GroupedCommand, examples=["list --last 10"])
@click.option(
    "--last",
    type=click.IntRange(1),
    default=5,
    metavar="N",
    show_default=True,
    help="How many runs of each to show.",
)
@options.place
@options.as_json
@with_call
def list_benchmarks(call: Call, last: int) -> None:
    """Show the project's benchmarks and their runs."""
    from agmo_bench.commands import listing
    from agmo_bench.report.history import listing_document, listing_report

    place = call.context().place
    listings = listing.list_benchmarks(place, None if call.console.as_json else last)
    if call.console.as_json:
        call.console.print_json(listing_document(place.project, listings))
    else:
        call.console.print(
            listing_report(listings)
            or f'No runs in {place.folder}. Make one with `agmo-bench run "COMMAND"`.'
        )
