from __future__ import annotations

from typing import Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.console import Console, exit_code, is_interactive, with_console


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
@click.option("--runs", type=click.IntRange(1), default=1, metavar="N", help="Repeat, and take the median.")
@click.option("--paired", is_flag=True, help="Run the baseline's commit and the working tree in turn.")
@click.option("--paired-with", metavar="REV", help="The same with any revision; needs no baseline.")
@options.measuring
@click.option("-m", "--message", metavar="TEXT", help="A remark to keep with the run.")
@options.no_save
@click.option("--open", is_flag=True, help="Open the note in Obsidian.")
@options.as_json
@with_console
def run(console: Console, command: tuple[str, ...], **chosen: Any) -> int:
    """Run a benchmark, save it, and compare it with the baseline.

    COMMAND is shell text in quotes, or a program and its arguments after --. Its metrics are read from what it prints;
    where it prints none, the command itself is timed. A command that fails saves nothing.
    """
    from agmo_bench.workflows.measure import Benchmark
    from agmo_bench.workflows.run import Request, run_benchmark

    place = console.locate(chosen["vault"], chosen["project"], chosen["name"])
    chosen["command"] = shell_command(command)
    comparison = run_benchmark(options.fill(Benchmark, chosen), options.fill(Request, chosen), place, console)
    console.report(comparison)
    console.saved(comparison.run.path, chosen["open"])
    return exit_code(comparison, chosen["strict"], chosen["no_fail"])
