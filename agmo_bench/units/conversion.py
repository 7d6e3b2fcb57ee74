"""Exact conversion between units."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from agmo_bench.units.spellings import unit_of


@cache
def registry() -> Any:
    import pint

    return pint.UnitRegistry(Path(__file__).with_name("registry.txt"), non_int_type=Fraction)


@cache
def _factor(expression: str) -> Fraction:
    return Fraction(registry().Quantity(Fraction(1), expression).to_root_units().magnitude)


def to_si(value: Decimal, unit: str) -> Fraction:
    """Convert to seconds, bytes, things a second, bytes a second or percent.

    A plain number stays as it is.
    """
    kind, expression = unit_of(unit)
    return Fraction(value) if kind == "number" else Fraction(value) * _factor(expression)


def convert(value: Decimal, unit: str, target: str) -> Decimal:
    """Convert a value to `target`, which must be comparable with `unit`.

    Only a recurring fraction is rounded.
    """
    have = unit_of(unit)
    want = unit_of(target)
    if have == want or have.kind == "number":
        return value
    return to_decimal(to_si(value, unit) / _factor(want.expression))


def to_decimal(value: Fraction) -> Decimal:
    return Decimal(value.numerator) / value.denominator


def median(values: Sequence[Decimal]) -> Decimal:
    ordered = sorted(values)
    middle = len(values) // 2
    return ordered[middle] if len(values) % 2 else (ordered[middle - 1] + ordered[middle]) / 2
