"""Options that mean the same in every command.

They are no parameters of a command's function. Each leaves its value in the call's `Flags`, which become `Options`.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from agmo_bench.settings import values

Command = TypeVar("Command", bound=Callable[..., Any])


class Flags:
    def __init__(self) -> None:
        self.offered: set[str] = set()  # by this command
        self.given: dict[str, object] = {}

    @classmethod
    def of(cls, ctx: click.Context) -> "Flags":
        flags: Flags = ctx.meta.setdefault(__name__, cls())
        return flags


def remember(ctx: click.Context, parameter: click.Parameter, value: object) -> None:
    flags, name = Flags.of(ctx), parameter.name or ""
    flags.offered.add(name)
    if ctx.get_parameter_source(name) is not ParameterSource.DEFAULT:
        flags.given[name] = value


def flag(*names: str, **attributes: Any) -> Callable[[Command], Command]:
    return click.option(*names, expose_value=False, callback=remember, **attributes)


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _remember_command(
    ctx: click.Context, parameter: click.Parameter, words: tuple[str, ...]
) -> None:
    """One argument is shell text. Several, after `--`, are a program and its arguments."""
    import shlex

    Flags.of(ctx).offered.add("command")
    if words:
        remember(ctx, parameter, words[0] if len(words) == 1 else shlex.join(words))


command = click.argument("command", nargs=-1, expose_value=False, callback=_remember_command)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document instead of the report."
)
vault = flag(
    "--vault", metavar="DIR", help="The vault.  [default: $AGMO_VAULT_ROOT, else ~/agmo-vault]"
)
project = flag(
    "--project",
    metavar="NAME",
    help="The project's folder in it.  [default: the repository's name]",
)
name = flag("--name", metavar="NAME", help="A benchmark with its own runs and baseline.")
place = together(vault, project, name)
threshold = flag(
    "--threshold",
    type=values.percentage,
    metavar="PERCENT",
    help="The change that counts, unless the baseline sets one.  [default: 10]",
)
no_fail = flag("--no-fail", is_flag=True, help="Exit 0 instead of 3.")
verdict = together(
    threshold,
    flag(
        "--strict/--no-strict",
        help="Also exit 3 with no baseline, or a metric that could not be judged.",
    ),
    no_fail,
)
message = flag("-m", "--message", metavar="TEXT", help="A remark to keep with the run.")
open_note = flag("--open", is_flag=True, help="Open the note in Obsidian.")
trials = click.option(
    "--trials", metavar="NAME", help="A folder in _trials/ to use.  [default: the latest]"
)
no_save = flag("--no-save", is_flag=True, help="Compare, but write nothing in the vault.")
no_raw = flag("--no-raw", is_flag=True, help="Leave the output out of the note.")
max_output = flag(
    "--max-output",
    type=values.size,
    metavar="SIZE",
    help="Refuse more output than this.  [default: 100MB]",
)
guidance = together(
    flag(
        "--pattern",
        multiple=True,
        metavar="NAME=REGEX",
        help="Read a metric from the regex's group.",
    ),
    flag("--only", multiple=True, metavar="GLOB", help="Keep only these metrics."),
    flag("--skip", multiple=True, metavar="GLOB", help="Leave these metrics out."),
    flag(
        "--format",
        metavar="NAME",
        help="Use one reader alone: a tool, json, table, prometheus, lines or shapes.",
    ),
)
period = together(
    click.option("--last", type=click.IntRange(1), metavar="N", help="Only the last N runs."),
    click.option(
        "--since",
        type=click.DateTime(["%Y-%m-%d"]),
        metavar="DATE",
        help="Only runs from this day on, as 2026-12-25.",
    ),
)
shell = flag(
    "--shell", metavar="PROGRAM", help="The shell that runs commands.  [default: bash, else sh]"
)
runs = flag(
    "--runs",
    type=click.IntRange(*values.RUNS),
    default=1,
    metavar="N",
    help="Repeat, and take the median.",
)
setup = flag("--setup", metavar="CMD", help="Run once first, on each side; a build, say.")
prepare = flag("--prepare", metavar="CMD", help="Run before every measurement, untimed.")
timeout = flag(
    "--timeout",
    type=values.seconds,
    metavar="TIME",
    help="Stop a command that takes longer: 90, 1.5s, 10m.",
)
quiet = flag("-q", "--quiet", is_flag=True, help="Hide the command's output.")
measuring_without_pairs = together(
    setup,
    prepare,
    flag(
        "--warmup",
        type=click.IntRange(*values.WARMUP),
        default=0,
        metavar="N",
        help="Runs to discard first.",
    ),
    flag(
        "--time/--no-time", help="Also measure the command's wall time, CPU time and peak memory."
    ),
    flag("--count/--no-count", help="Count instructions under valgrind, in place of all else."),
    guidance,
    flag(
        "--file", metavar="PATH", help="Read the metrics from this file, which the command writes."
    ),
    shell,
    timeout,
    max_output,
    quiet,
)
measuring = together(
    measuring_without_pairs,
    flag(
        "--max-pairs",
        type=click.IntRange(*values.PAIRS),
        default=values.DEFAULT_PAIRS,
        metavar="N",
        show_default=True,
        help="Where pairs stop if still unsure.",
    ),
)
reports = together(
    flag("--junit", metavar="PATH", help="Also write JUnit XML, a test case a metric."),
    flag("--markdown", metavar="PATH", help="Also write Markdown for a pull-request comment."),
)
carry = flag(
    "--carry",
    multiple=True,
    metavar="PATH",
    help="Give the old side this path as it is now, such as node_modules.",
)
shared = flag(
    "--shared/--no-shared", help="Add only files of its own, as other machines write to this vault."
)
profiling = together(
    flag(
        "--profiler",
        type=click.Choice(values.PROFILERS),
        help="The profiler.  [default: chosen from the command]",
    ),
    flag(
        "--rounds",
        type=click.IntRange(*values.ROUNDS),
        default=values.DEFAULT_ROUNDS,
        metavar="N",
        show_default=True,
        help="The most profiles of each side.",
    ),
)
explain = together(
    flag("--explain/--no-explain", help="Go on to name the functions that got slower."), profiling
)
