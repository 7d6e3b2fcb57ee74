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
    """Return pint's registry of our units, which is built once."""
    import pint  # slow to load, and a plain run seldom converts anything

    return pint.UnitRegistry(Path(__file__).with_name("registry.txt"), non_int_type=Fraction)


@cache  # pint is slow, and this is called for every converted value
def _factor(expression: str) -> Fraction:
    """Return the size of a unit in base units, such as seconds or bytes."""
    return Fraction(registry().Quantity(Fraction(1), expression).to_root_units().magnitude)


def to_si(value: Decimal, unit: str) -> Fraction:
    """Convert to seconds, bytes, things per second, bytes per second or percent.

    A plain number stays as it is.
    """
    kind, expression = unit_of(unit)
    return Fraction(value) if kind == "number" else Fraction(value) * _factor(expression)


def convert(value: Decimal, unit: str, target: str) -> Decimal:
    """Convert a value to `target`, which must be comparable with `unit`.

    Only a recurring fraction is rounded.
    """
    from_unit = unit_of(unit)
    to_unit = unit_of(target)
    if from_unit == to_unit or from_unit.kind == "number":
        return value
    return to_decimal(to_si(value, unit) / _factor(to_unit.expression))


def to_decimal(value: Fraction) -> Decimal:
    """Divide a fraction out, rounding to the precision of the decimal context."""
    return Decimal(value.numerator) / value.denominator


def median(values: Sequence[Decimal]) -> Decimal:
    """Return the median, without the start-up cost of importing `statistics`."""
    ordered = sorted(values)
    middle = len(values) // 2
    if len(values) % 2:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2
