"""The options of `run` in agmo-bench.toml, checked by the same types as the flags."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

if TYPE_CHECKING:
    from agmo_bench.settings import Config

Options = dict[str, Any]
_ONLY_FLAGS = ("vault", "project", "name", "run_all", "as_json")
_PATHS = ("junit", "markdown")


def _value(option: click.Parameter, value: object) -> object:
    """Raises ValueError with what is wanted instead."""
    if isinstance(option, click.Option) and option.is_flag:
        fits, wanted = isinstance(value, bool), "true or false"
    elif isinstance(option.type, click.IntRange):
        fits, wanted = type(value) is int, "a whole number"
    elif option.multiple:
        value = [value] if isinstance(value, str) else value
        fits, wanted = (
            isinstance(value, list) and all(isinstance(item, str) for item in value),
            "a list of texts in quotes",
        )
    elif option.type is click.STRING:
        fits, wanted = isinstance(value, str), "text in quotes"
    else:
        fits, wanted = type(value) in (int, float, str), "a number, or one with its unit in quotes"
    if not fits:
        raise ValueError(f"it must be {wanted}.")
    try:
        return tuple(value) if isinstance(value, list) else option.type.convert(value, None, None)
    except click.BadParameter as error:
        raise ValueError(error.message) from None


def _checked(config: Config, table: Mapping[str, object], where: str, also_known: tuple[str, ...] = ()) -> Options:
    from agmo_bench.cli.run import run
    from agmo_bench.errors import NoteError, did_you_mean

    known = {option.name: option for option in run.params if option.name and option.name not in _ONLY_FLAGS}
    options: Options = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if key in also_known:
            continue
        if name not in known:
            nearest = did_you_mean(key, [*also_known, *(other.replace("_", "-") for other in known)])
            hint = " It belongs at the top, before any [table]." if key in ("vault", "project") else nearest
            raise NoteError(
                config.path, f"unknown key {key}{where}.{hint or ' `agmo-bench run --help` lists the options.'}"
            )
        try:
            options[name] = _value(known[name], value)
        except ValueError as error:
            raise NoteError(config.path, f"{key}{where} is {value!r}: {error}") from None
    return options | {name: str(config.path.parent / options[name]) for name in _PATHS if name in options}


@cache  # each benchmark of `run --all` asks again
def declared(config: Config | None) -> dict[str | None, Options]:
    """The options of each benchmark in the file, and under None its defaults."""
    if config is None:
        return {None: {}}
    defaults = _checked(config, config.data, "", ("project", "vault", "benchmarks", "defaults"))
    defaults |= _checked(config, config.table("defaults"), " in [defaults]")
    tables = config.benchmarks()
    return {None: defaults} | {
        name: defaults | _checked(config, table, f" in [benchmarks.{name}]") for name, table in tables.items()
    }


def with_file(flags: Options, config: Config | None, name: str | None) -> Options:
    """Flags win over the file. A command from the file runs in the file's folder."""
    context = click.get_current_context()
    benchmarks = declared(config)
    from_file = {
        key: value
        for key, value in benchmarks.get(name, benchmarks[None]).items()
        if key in flags and context.get_parameter_source(key) is ParameterSource.DEFAULT
    }
    if config and "command" in from_file:
        from_file |= {"command": (from_file["command"],), "cwd": config.path.parent}
    return flags | from_file
