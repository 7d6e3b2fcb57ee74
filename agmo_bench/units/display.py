"""Choose the unit that a value is easiest to read in."""

import re
from decimal import Decimal

from agmo_bench.units.conversion import convert
from agmo_bench.units.spellings import kind_of, unit_of

# Each ladder runs from its smallest unit to its largest.
_TIMES = ("ns", "µs", "ms", "s")
_DECIMAL_SIZES = ("B", "kB", "MB", "GB", "TB")
_BINARY_SIZES = ("B", "KiB", "MiB", "GiB", "TiB")
_BITS = ("bit", "kbit", "Mbit", "Gbit", "Tbit")
_LADDERS_AND_RATIOS = ((_TIMES, 1000), (_DECIMAL_SIZES, 1000), (_BINARY_SIZES, 1024))
_TOO_LARGE_TO_READ = 10_000


def _needs_another_unit(value: Decimal, unit: str, below: int) -> bool:
    """Whether a value is too small or too large to read, in a unit that can be scaled."""
    if not value or Decimal("0.1") <= abs(value) < below:
        return False
    return kind_of(unit) in ("time", "bytes", "bandwidth")


def readable_unit(
    value: Decimal, unit: str, below: int = _TOO_LARGE_TO_READ
) -> tuple[str, Decimal]:
    """Return a unit for a report, and the factor that converts a value to it.

    A suffix such as `/op` or `/s` is kept. This never loads pint.
    """
    numerator, slash, denominator = unit.partition("/")
    may_be_bits = re.fullmatch("[kKMGT]?i?b", numerator)
    if may_be_bits or not _needs_another_unit(value, unit, below):
        return unit, Decimal(1)

    for ladder, ratio in _LADDERS_AND_RATIOS:
        steps = [unit_of(spelling) for spelling in ladder]
        if unit_of(numerator) not in steps:
            continue
        current = steps.index(unit_of(numerator))
        factors = [Decimal(ratio) ** (current - step) for step in range(len(ladder))]
        fitting = [step for step, factor in enumerate(factors) if abs(value) * factor >= 1]
        best = max(fitting, default=0)
        if best != current:
            return ladder[best] + slash + denominator, factors[best]
        break
    return unit, Decimal(1)


def chart_unit(value: Decimal, unit: str) -> str:
    """Return a unit for a chart: the printed one, unless the value takes many digits in it."""
    if not _needs_another_unit(value, unit, _TOO_LARGE_TO_READ):
        return unit
    suffix = "/s" if kind_of(unit) == "bandwidth" else ""
    candidates = [step + suffix for step in _ladder_for(unit)]
    for candidate in reversed(candidates):
        if abs(convert(value, unit, candidate)) >= 1:
            return candidate
    return candidates[0]


def _ladder_for(unit: str) -> tuple[str, ...]:
    if kind_of(unit) == "time":
        return _TIMES
    numerator = unit.partition("/")[0]
    if "iB" in numerator:
        return _BINARY_SIZES
    if "bit" in numerator or "bps" in numerator:
        return _BITS
    return _DECIMAL_SIZES
