"""Decorators that give a command the options that several commands share.

Those made by `flag` and `flags` are not passed to the command's function. They are recorded in
`ParsedFlags`, from which `Call` builds the `Options`.
"""

import shlex
from collections.abc import Callable
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from agmo_bench.settings import values
from agmo_bench.settings.options import OPTIONS, flag_of

Command = TypeVar("Command", bound=Callable[..., Any])


class ParsedFlags:
    """The shared options of the command that is running."""

    def __init__(self) -> None:
        self.offered: set[str] = set()  # the names of those that the command has
        self.given: dict[str, object] = {}  # the values of those that were typed

    @classmethod
    def of(cls, ctx: click.Context) -> "ParsedFlags":
        """Return the instance that belongs to a click context."""
        parsed: ParsedFlags = ctx.meta.setdefault(__name__, cls())
        return parsed


def _record_flag(ctx: click.Context, parameter: click.Parameter, value: object) -> None:
    parsed = ParsedFlags.of(ctx)
    name = parameter.name or ""
    parsed.offered.add(name)
    if ctx.get_parameter_source(name) is not ParameterSource.DEFAULT:
        parsed.given[name] = value


def _record_command(ctx: click.Context, parameter: click.Parameter, words: tuple[str, ...]) -> None:
    """Record the benchmark's command as shell text.

    One argument is shell text already. Several, after `--`, are a program and its arguments.
    """
    ParsedFlags.of(ctx).offered.add("command")
    if words:
        _record_flag(ctx, parameter, words[0] if len(words) == 1 else shlex.join(words))


def flag(*names: str, **attributes: Any) -> Callable[[Command], Command]:
    """Declare an option as `click.option` does, but record its value in `ParsedFlags`."""
    return click.option(*names, expose_value=False, callback=_record_flag, **attributes)


def flags(*names: str) -> Callable[[Command], Command]:
    """Give a command these options of `settings/options.py`."""
    return _combine(*map(_shared_flag, names))


def _combine(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Make one decorator that has the effect of these, written from top to bottom."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _shared_flag(name: str) -> Callable[[Any], Any]:
    """Make the flag for one option of `settings/options.py`."""
    option = OPTIONS[name]
    spelling = flag_of(name)
    if option.has_opposite:
        spelling += "/" + flag_of(f"no_{name}")
    spellings = [option.short, spelling] if option.short else [spelling]
    attributes = _click_attributes(option.read)
    return flag(*spellings, metavar=option.metavar, help=option.help, **attributes)


def _click_attributes(read: Callable[[object], object]) -> dict[str, object]:
    """Return the arguments that make `click.option` read a value as this reader does."""
    if read is values.switch:
        return {"is_flag": True}
    if isinstance(read, values.ListOf):
        return {"multiple": True, "type": read.read_item}
    if isinstance(read, values.Range):
        return {"type": click.IntRange(read.minimum, read.maximum)}
    if isinstance(read, values.Choice):
        return {"type": click.Choice(read.words)}
    return {"type": read}


command = click.argument("command", nargs=-1, expose_value=False, callback=_record_command)
place = flags("vault", "project", "name")
metric_selection = flags("pattern", "only", "skip", "format")
reports = flags("junit", "markdown")
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document instead of the report."
)
trials = click.option(
    "--trials",
    metavar="NAME",
    help="Use the stored trials in this folder of _trials/.  [default: the latest]",
)
period = _combine(
    click.option("--last", type=click.IntRange(1), metavar="N", help="Only the last N runs."),
    click.option(
        "--since",
        type=click.DateTime(["%Y-%m-%d"]),
        metavar="DATE",
        help="Only the runs on or after this day, such as 2026-12-25.",
    ),
)
