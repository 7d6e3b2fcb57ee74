from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.console import Console, exit_code, with_console

if TYPE_CHECKING:
    from decimal import Decimal


@click.command()
@click.argument("command_a", metavar="CMD_A")
@click.argument("command_b", metavar="CMD_B")
@options.place
@options.verdict
@options.measuring
@options.no_save
@options.as_json
@with_console
def ab(
    console: Console,
    command_a: str,
    command_b: str,
    vault: str | None,
    project: str | None,
    name: str | None,
    threshold: Decimal | None,
    strict: bool,
    no_fail: bool,
    no_save: bool,
    **how: Any,
) -> int:
    """Run two commands in turn, and say whether B is worse than A.

    They run in pairs, in random order, until the verdict on every metric is sure. The note goes to _comparisons/,
    outside the history.
    """
    from agmo_bench.workflows.ab import compare_commands
    from agmo_bench.workflows.measure import Benchmark

    place = console.locate(vault, project, name)
    comparison = compare_commands(command_a, Benchmark(command_b, **how), place, console, threshold, save=not no_save)
    console.report(comparison)
    console.saved(comparison.run.path)
    return exit_code(comparison, strict, no_fail)
