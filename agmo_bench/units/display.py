"""The unit that a value is easiest to read in."""

import re
from decimal import Decimal

from agmo_bench.units.conversion import convert
from agmo_bench.units.spellings import kind_of

_TIMES = ("ns", "µs", "ms", "s")
_DECIMAL_SIZES = ("B", "kB", "MB", "GB", "TB")
_BINARY_SIZES = ("B", "KiB", "MiB", "GiB", "TiB")
_BITS = ("bit", "kbit", "Mbit", "Gbit", "Tbit")


def sensible_unit(value: Decimal, unit: str) -> str:
    """The printed unit, unless that takes many digits."""
    kind = kind_of(unit)
    if not value or Decimal("0.1") <= abs(value) < 10_000 or kind not in ("time", "bytes", "bandwidth"):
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
    return next((step for step in reversed(units) if abs(convert(value, unit, step)) >= 1), units[0])
