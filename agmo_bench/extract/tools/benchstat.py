"""benchstat, whose cells have an SI prefix and no unit: under `sec/op`, `25.70m` is 25.70 ms."""

import re
from collections.abc import Iterator
from decimal import Decimal

from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.go import label_for_unit
from agmo_bench.units import Amount

_HEADER = r" *│ +(?P<unit>[^\s│]+/[^\s│]+) +│(?: +(?P=unit) +vs base +│)*$"
_CELL = re.compile(r"(?<!\S)(\d[\d.]*)([nµμumkMGT]|[KMGT]i)? +±")
_EXPONENTS = {"n": -9, "µ": -6, "μ": -6, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12}


def read(page: Page) -> Iterator[Figure]:
    """Read each table. It has one unit, and a column for each file that was compared."""
    for start, header in page.matching(_HEADER):
        unit = header["unit"]
        files = [cell.strip() for cell in page.text(start - 1).split("│")[1:-1]]
        package = _package_above(page, start)
        rows = page.paragraph(start + 1)
        for index in rows:
            line = page.text(index)
            name = re.sub(r"-\d+$", "", line.split()[0])
            for column, (digits, prefix) in enumerate(_CELL.findall(line)):
                amount = _cell_amount(Decimal(digits), prefix, unit)
                file = files[column] if column < len(files) else ""
                yield given(name, label_for_unit(unit), amount, index).with_hints(package, file)
        page.claim(max(start - 1, 0), rows.stop)


def _package_above(page: Page, header: int) -> str:
    """Return the last segment of the package that is named just above a table, if one is."""
    for index in range(header - 2, header - 5, -1):
        line = page.text(index)
        if line.startswith("pkg: "):
            return line.rpartition("/")[2]
    return ""


def _cell_amount(value: Decimal, prefix: str, unit: str) -> Amount:
    if prefix.endswith("i"):
        return Amount(value, prefix + unit)
    if unit == "sec/op" and _EXPONENTS[prefix] <= 0:
        return Amount(value, f"{prefix}s/op")
    return Amount(value.scaleb(_EXPONENTS[prefix]), unit)
