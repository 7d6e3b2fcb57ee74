from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.console import Console, exit_code, is_interactive, with_console

if TYPE_CHECKING:
    from decimal import Decimal


def shell_command(words: tuple[str, ...]) -> str:
    """One argument is shell text. Several, after `--`, are a program and its arguments."""
    import shlex

    command = words[0] if len(words) == 1 else shlex.join(words)
    if not words and is_interactive():
        command = click.prompt("Benchmark command", err=True)
    if not command.strip():
        raise click.UsageError('Give the command to run, such as: agmo-bench run "./bench.sh"')
    return command


@click.command()
@click.argument("command", nargs=-1)
@options.place
@options.verdict
@options.execution
@options.guidance
@click.option("--file", metavar="PATH", help="Read the metrics from this file, which the command writes.")
@click.option("--time", is_flag=True, help="Also measure the command's wall time, CPU time and peak memory.")
@click.option("-m", "--message", metavar="TEXT", help="A remark to keep with the run.")
@click.option("--no-save", is_flag=True, help="Compare, but write nothing in the vault.")
@click.option("--open", "open_note", is_flag=True, help="Open the note in Obsidian.")
@options.as_json
@with_console
def run(
    console: Console,
    command: tuple[str, ...],
    vault: str | None,
    project: str | None,
    name: str | None,
    threshold: Decimal | None,
    strict: bool,
    no_fail: bool,
    message: str | None,
    no_save: bool,
    open_note: bool,
    **how: Any,
) -> int:
    """Run a benchmark, save it, and compare it with the baseline.

    COMMAND is shell text in quotes, or a program and its arguments after --. Its metrics are read from what it prints;
    where it prints none, the command itself is timed. A command that fails saves nothing.
    """
    from urllib.parse import quote

    from agmo_bench.workflows.measure import Benchmark
    from agmo_bench.workflows.run import run_benchmark

    place = console.locate(vault, project, name)
    benchmark = Benchmark(shell_command(command), **how)
    comparison = run_benchmark(benchmark, place, console, threshold, message, save=not no_save)
    console.report(comparison)
    if note := comparison.run.path:
        link = f"obsidian://open?path={quote(str(note), safe='', errors='surrogateescape')}"
        console.print(f"\nSaved {note}\n{link}")
        if open_note and click.launch(link) != 0:
            console.warn("Obsidian could not be opened. Use the link above.")
    return exit_code(comparison, strict, no_fail)
