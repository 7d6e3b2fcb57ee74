"""Readers, each of which checks and converts one value from a flag or from agmo-bench.toml.

A reader that cannot use its value raises ValueError with a message that says what is wanted.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from agmo_bench.units import parse_limit

_PERCENTAGE = re.compile(r"(?:\d{1,6}(?:\.\d{1,9})?|\.\d{1,9}) ?%?")
_DOLLARS = re.compile(r"\$?(\d{1,9}(?:\.\d*)?|\.\d+)")


class Range(NamedTuple):
    """A reader of a whole number between two inclusive bounds."""

    minimum: int
    maximum: int | None = None

    def __call__(self, value: object) -> int:
        if type(value) is not int:  # isinstance would let a bool through
            raise ValueError("it must be a whole number.")
        is_too_large = self.maximum is not None and value > self.maximum
        if value < self.minimum or is_too_large:
            upper_end = f"to {self.maximum}" if self.maximum else "up"
            raise ValueError(f"{value} is not in the range from {self.minimum} {upper_end}.")
        return value


class Choice(NamedTuple):
    """A reader of one of a few words."""

    words: tuple[str, ...]

    def __call__(self, value: object) -> str:
        if value not in self.words:
            raise ValueError(f"{value!r} is not one of {', '.join(self.words)}.")
        return str(value)


class ListOf(NamedTuple):
    """A reader of a list of texts, or of one text as a list of one. Its flag may be repeated."""

    read_item: Callable[[object], str]

    def __call__(self, value: object) -> tuple[str, ...]:
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise ValueError("it must be text in quotes, or a list of such texts.")
        return tuple(map(self.read_item, items))


def switch(value: object) -> bool:
    """Read true or false."""
    if not isinstance(value, bool):
        raise ValueError("it must be true or false.")
    return value


def text(value: object) -> str:
    """Read a string."""
    if not isinstance(value, str):
        raise ValueError("it must be text in quotes.")
    return value


def parameter(value: object) -> str:
    """Read NAME=A,B,C, and return it without spaces around the values."""
    name, _, value_list = text(value).partition("=")
    values = [item.strip() for item in value_list.split(",")]
    if not name.isidentifier() or not all(values) or not value_list.isprintable():
        raise ValueError(f"{value!r} is not a name with its values, such as n=10,100,1000.")
    if len(set(values)) < len(values):
        raise ValueError(f"{value!r} has a value twice.")
    return f"{name}={','.join(values)}"


def _number_as_text(value: object) -> str:
    if type(value) not in (int, float, str):
        raise ValueError("it must be a number, or a number and its unit in quotes.")
    return str(value)


def percentage(value: object) -> Decimal:
    """Read a percentage such as 10 or "2.5%"."""
    number = _number_as_text(value)
    if not _PERCENTAGE.fullmatch(number):
        raise ValueError(f"{value!r} is not a percentage such as 10 or 2.5%.")
    return Decimal(number.rstrip("% "))


def seconds(value: object) -> float:
    """Read a duration, and return it in seconds."""
    duration = parse_limit(_number_as_text(value), "time")
    if duration is None:
        raise ValueError(f"{value!r} is not a time such as 90, 1.5s or 10m.")
    return float(duration)


def size(value: object) -> int:
    """Read a size, and return it in bytes."""
    byte_count = parse_limit(_number_as_text(value), "bytes")
    if byte_count is None:
        raise ValueError(f"{value!r} is not a size such as 500MB, or a number of bytes.")
    return int(byte_count)


def dollars(value: object) -> float:
    """Read a positive sum of dollars, such as 5 or "$0.50"."""
    match = _DOLLARS.fullmatch(str(value))
    if not match or float(match[1]) == 0:
        raise ValueError(f"{value!r} is not a sum of dollars such as 5 or 0.50.")
    return float(match[1])
