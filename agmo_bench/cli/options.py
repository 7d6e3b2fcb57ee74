"""Options that mean the same in every command."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from decimal import Decimal

Filled = TypeVar("Filled")
Command = TypeVar("Command", bound=Callable[..., Any])


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def fill(kind: type[Filled], chosen: Mapping[str, Any]) -> Filled:
    """A dataclass, from the options that have its fields' names. One that was not given leaves the field's default."""
    return kind(**{field: chosen[field] for field in kind.__annotations__ if chosen.get(field) is not None})


def percentage(value: object) -> Decimal:
    from decimal import Decimal

    if not re.fullmatch(r"(?:\d{1,6}(?:\.\d{1,9})?|\.\d{1,9}) ?%?", str(value)):
        raise ValueError(f"{value!r} is not a percentage such as 10 or 2.5%.")
    return Decimal(str(value).rstrip("% "))


def seconds(value: object) -> float:
    from agmo_bench.units import parse_limit

    if (limit := parse_limit(str(value), "time")) is None:
        raise ValueError(f"{value!r} is not a time such as 90, 1.5s or 10m.")
    return float(limit)


def size(value: object) -> int:
    from agmo_bench.units import parse_limit

    if (limit := parse_limit(str(value), "bytes")) is None:
        raise ValueError(f"{value!r} is not a size such as 500MB, or a number of bytes.")
    return int(limit)


def dollars(value: object) -> float:
    if not re.fullmatch(r"\$?(?:\d{1,9}(?:\.\d*)?|\.\d+)", str(value)) or not float(str(value).lstrip("$")):
        raise ValueError(f"{value!r} is not a sum of dollars such as 5 or 0.50.")
    return float(str(value).lstrip("$"))


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document instead of the report.")
vault = click.option("--vault", metavar="DIR", help="The vault.  [default: $AGMO_VAULT_ROOT, else ~/agmo-vault]")
project = click.option(
    "--project", metavar="NAME", help="The project's folder in it.  [default: the repository's name]"
)
name = click.option("--name", metavar="NAME", help="A benchmark with its own runs and baseline.")
place = together(vault, project, name)
threshold = click.option(
    "--threshold",
    type=percentage,
    metavar="PERCENT",
    help="The change that counts, unless the baseline sets one.  [default: 10]",
)
no_fail = click.option("--no-fail", is_flag=True, help="Exit 0 instead of 3.")
verdict = together(
    threshold,
    click.option("--strict/--no-strict", help="Also exit 3 with no baseline, or a metric that could not be judged."),
    no_fail,
)
message = click.option("-m", "--message", metavar="TEXT", help="A remark to keep with the run.")
open_note = click.option("--open", is_flag=True, help="Open the note in Obsidian.")
trials = click.option("--trials", metavar="NAME", help="A folder in _trials/ to use.  [default: the latest]")
no_save = click.option("--no-save", is_flag=True, help="Compare, but write nothing in the vault.")
no_raw = click.option("--no-raw", is_flag=True, help="Leave the output out of the note.")
max_output = click.option(
    "--max-output", type=size, metavar="SIZE", help="Refuse more output than this.  [default: 100MB]"
)
guidance = together(
    click.option("--pattern", multiple=True, metavar="NAME=REGEX", help="Read a metric from the regex's group."),
    click.option("--only", multiple=True, metavar="GLOB", help="Keep only these metrics."),
    click.option("--skip", multiple=True, metavar="GLOB", help="Leave these metrics out."),
    click.option(
        "--format", metavar="NAME", help="Use one reader alone: a tool, json, table, prometheus, lines or shapes."
    ),
)
period = together(
    click.option("--last", type=click.IntRange(1), metavar="N", help="Only the last N runs."),
    click.option(
        "--since", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="Only runs from this day on, as 2026-12-25."
    ),
)
shell = click.option("--shell", metavar="PROGRAM", help="The shell that runs commands.  [default: bash, else sh]")
measuring = together(
    click.option("--setup", metavar="CMD", help="Run once first, on each side; a build, say."),
    click.option("--prepare", metavar="CMD", help="Run before every measurement, untimed."),
    click.option("--warmup", type=click.IntRange(0), default=0, metavar="N", help="Runs to discard first."),
    click.option(
        "--max-pairs",
        type=click.IntRange(10, 1000),
        default=30,
        metavar="N",
        show_default=True,
        help="Where pairs stop if still unsure.",
    ),
    click.option("--time/--no-time", help="Also measure the command's wall time, CPU time and peak memory."),
    guidance,
    click.option("--file", metavar="PATH", help="Read the metrics from this file, which the command writes."),
    shell,
    click.option("--timeout", type=seconds, metavar="TIME", help="Stop a command that takes longer: 90, 1.5s, 10m."),
    max_output,
    click.option("-q", "--quiet", is_flag=True, help="Hide the command's output."),
)
reports = together(
    click.option("--junit", metavar="PATH", help="Also write JUnit XML, a test case a metric."),
    click.option("--markdown", metavar="PATH", help="Also write Markdown for a pull-request comment."),
)
shared = click.option(
    "--shared/--no-shared", default=None, help="Add only files of its own, as other machines write to this vault."
)
