"""The unit that a value is easiest to read in."""

import re
from decimal import Decimal

from agmo_bench.units.conversion import convert
from agmo_bench.units.spellings import kind_of, unit_of

_TIMES = ("ns", "µs", "ms", "s")
_DECIMAL_SIZES = ("B", "kB", "MB", "GB", "TB")
_BINARY_SIZES = ("B", "KiB", "MiB", "GiB", "TiB")
_BITS = ("bit", "kbit", "Mbit", "Gbit", "Tbit")
_LADDERS = ((_TIMES, 1000), (_DECIMAL_SIZES, 1000), (_BINARY_SIZES, 1024))


def readable_unit(value: Decimal, unit: str, below: int = 10_000) -> tuple[str, Decimal]:
    """Choose a unit for a report, with its `/op` or `/s`, and give the factor that leads to it.

    This never loads pint.
    """
    top, slash, per = unit.partition("/")
    is_awkward = value and not Decimal("0.1") <= abs(value) < below
    if (
        is_awkward
        and kind_of(unit) in ("time", "bytes", "bandwidth")
        and not re.fullmatch("[kKMGT]?i?b", top)
    ):
        for steps, ratio in _LADDERS:
            known = list(map(unit_of, steps))
            if unit_of(top) in known:
                factors = [
                    Decimal(ratio) ** (known.index(unit_of(top)) - at) for at in range(len(steps))
                ]
                at = max(
                    (at for at, factor in enumerate(factors) if abs(value) * factor >= 1), default=0
                )
                return (unit if factors[at] == 1 else steps[at] + slash + per), factors[at]
    return unit, Decimal(1)


def sensible_unit(value: Decimal, unit: str) -> str:
    """The printed unit, unless that takes many digits."""
    kind = kind_of(unit)
    if (
        not value
        or Decimal("0.1") <= abs(value) < 10_000
        or kind not in ("time", "bytes", "bandwidth")
    ):
        return unit
    top = unit.partition("/")[0]
    ladder = (
        _TIMES
        if kind == "time"
        else _BINARY_SIZES
        if "iB" in top
        else _BITS
        if re.search("bit|bps", top)
        else _DECIMAL_SIZES
    )
    units = [step + ("/s" if kind == "bandwidth" else "") for step in ladder]
    return next(
        (step for step in reversed(units) if abs(convert(value, unit, step)) >= 1), units[0]
    )
