from typing import Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.config import with_file
from agmo_bench.cli.console import Console, exit_code, with_console
from agmo_bench.cli.reports import Reports


@click.command(short_help="Say whether command B is worse than command A.")
@click.argument("command_a", metavar="CMD_A")
@click.argument("command_b", metavar="CMD_B")
@options.place
@options.verdict
@options.measuring
@options.no_save
@options.shared
@options.reports
@options.as_json
@with_console
def ab(console: Console, command_a: str, command_b: str, **flags: Any) -> int:
    """Run two commands in turn, and say whether B is worse than A.

    They run in pairs, in random order, until the verdict on every metric is sure. The note goes to _comparisons/,
    outside the history.
    """
    from agmo_bench.workflows.ab import compare_commands
    from agmo_bench.workflows.measure import Benchmark

    place = console.locate(flags["vault"], flags["project"], flags["name"], flags["shared"])
    chosen = with_file(flags, place.config, place.name)
    chosen["command"] = command_b
    with Reports() as reports, reports.covering(place, chosen):
        b = options.fill(Benchmark, chosen)
        comparison = compare_commands(command_a, b, place, console, chosen["threshold"], save=not chosen["no_save"])
        reports.add(place, chosen, comparison)
    console.report(comparison)
    console.saved(comparison.run.path)
    return exit_code(comparison, chosen["strict"], chosen["no_fail"])
