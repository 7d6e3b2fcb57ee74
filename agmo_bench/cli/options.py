"""Options that mean the same in every command.

They are no parameters of a command's function. Each leaves its value in the call's `Flags`, which
become `Options`.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from agmo_bench.settings import values
from agmo_bench.settings.options import OPTIONS, flag_of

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
    flags = Flags.of(ctx)
    name = parameter.name or ""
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


def _declared(name: str) -> Callable[[Any], Any]:
    """Make the flag for an option of `settings/options.py`."""
    option = OPTIONS[name]
    spelling = flag_of(name)
    if option.has_opposite:
        spelling += f"/{flag_of(f'no_{name}')}"
    spellings = [option.short, spelling] if option.short else [spelling]
    return flag(*spellings, metavar=option.metavar, help=option.help, **_value_type(option.read))


def _value_type(read: Callable[[object], object]) -> dict[str, object]:
    if read is values.switch:
        return {"is_flag": True}
    if read is values.texts:
        return {"multiple": True}
    if read is values.parameters:
        return {"multiple": True, "type": values.parameter}
    if isinstance(read, values.Range):
        return {"type": click.IntRange(read.least, read.most)}
    if isinstance(read, values.Choice):
        return {"type": click.Choice(read.words)}
    return {"type": read}


def flags(*names: str) -> Callable[[Command], Command]:
    """Give a command these options of `settings/options.py`."""
    return together(*map(_declared, names))


def _remember_command(
    ctx: click.Context, parameter: click.Parameter, words: tuple[str, ...]
) -> None:
    """Keep the command as shell text.

    One argument is shell text. Several, after `--`, are a program and its arguments.
    """
    import shlex

    Flags.of(ctx).offered.add("command")
    if words:
        remember(ctx, parameter, words[0] if len(words) == 1 else shlex.join(words))


command = click.argument("command", nargs=-1, expose_value=False, callback=_remember_command)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document instead of the report."
)
place = flags("vault", "project", "name")
guidance = flags("pattern", "only", "skip", "format")
reports = flags("junit", "markdown")
trials = click.option(
    "--trials", metavar="NAME", help="A folder in _trials/ to use.  [default: the latest]"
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
