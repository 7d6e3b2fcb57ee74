"""One value of a flag or of the settings file. Each reader raises ValueError with what is wanted
instead.

`--help` loads this module, so it imports nothing heavy at the top.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from decimal import Decimal


class Range(NamedTuple):
    """Reads a whole number between two bounds."""

    least: int
    most: int | None = None

    def __call__(self, value: object) -> int:
        if type(value) is not int:
            raise ValueError("it must be a whole number.")
        if value < self.least or (self.most is not None and value > self.most):
            raise ValueError(
                f"{value} is not in the range from {self.least} "
                f"{f'to {self.most}' if self.most else 'up'}."
            )
        return value


class Choice(NamedTuple):
    """Reads one of a few words."""

    words: tuple[str, ...]

    def __call__(self, value: object) -> str:
        if value not in self.words:
            raise ValueError(f"{value!r} is none of {', '.join(self.words)}.")
        return str(value)


def switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("it must be true or false.")
    return value


def text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("it must be text in quotes.")
    return value


def texts(value: object) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError("it must be a list of texts in quotes.")
    return tuple(items)


def parameter(value: object) -> str:
    """Read NAME=A,B,C."""
    name, _, listed = text(value).partition("=")
    values = [one.strip() for one in listed.split(",")]
    if not name.isidentifier() or not all(values) or not listed.isprintable():
        raise ValueError(f"{value!r} is not a name with its values, such as n=10,100,1000.")
    if len(set(values)) < len(values):
        raise ValueError(f"{value!r} has a value twice.")
    return f"{name}={','.join(values)}"


def parameters(value: object) -> tuple[str, ...]:
    return tuple(map(parameter, texts(value)))


def _figure(value: object) -> str:
    if type(value) not in (int, float, str):
        raise ValueError("it must be a number, or one with its unit in quotes.")
    return str(value)


def percentage(value: object) -> Decimal:
    from decimal import Decimal

    if not re.fullmatch(r"(?:\d{1,6}(?:\.\d{1,9})?|\.\d{1,9}) ?%?", _figure(value)):
        raise ValueError(f"{value!r} is not a percentage such as 10 or 2.5%.")
    return Decimal(str(value).rstrip("% "))


def seconds(value: object) -> float:
    from agmo_bench.units import parse_limit

    if (limit := parse_limit(_figure(value), "time")) is None:
        raise ValueError(f"{value!r} is not a time such as 90, 1.5s or 10m.")
    return float(limit)


def size(value: object) -> int:
    from agmo_bench.units import parse_limit

    if (limit := parse_limit(_figure(value), "bytes")) is None:
        raise ValueError(f"{value!r} is not a size such as 500MB, or a number of bytes.")
    return int(limit)


def dollars(value: object) -> float:
    if not re.fullmatch(r"\$?(?:\d{1,9}(?:\.\d*)?|\.\d+)", str(value)) or not float(
        str(value).lstrip("$")
    ):
        raise ValueError(f"{value!r} is not a sum of dollars such as 5 or 0.50.")
    return float(str(value).lstrip("$"))
