"""benchstat, whose cells have an SI prefix and no unit: under `sec/op`, `25.70m` is 25.70 ms."""

import re
from collections.abc import Iterator
from decimal import Decimal

from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.go import LABELS
from agmo_bench.units import Amount

_UNITS = r" *│ +(?P<unit>[^\s│]+/[^\s│]+) +│(?: +(?P=unit) +vs base +│)*$"
_CELL = re.compile(r"(?<!\S)(\d[\d.]*)([nµμumkMGT]|[KMGT]i)? +±")
_POWERS = {"n": -9, "µ": -6, "μ": -6, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12}


def _amount(digits: str, prefix: str, unit: str) -> Amount:
    if unit == "sec/op" and _POWERS.get(prefix, 1) <= 0:
        return Amount(Decimal(digits), f"{prefix}s/op")
    if prefix.endswith("i"):
        return Amount(Decimal(digits), prefix + unit)
    return Amount(Decimal(digits).scaleb(_POWERS[prefix]), unit)


def read(page: Page) -> Iterator[Figure]:
    for start, header in page.matching(_UNITS):
        unit = header["unit"]
        label = LABELS.get(unit, unit.removesuffix("/op"))
        files = [cell.strip() for cell in page.text(start - 1).split("│")[1:-1]]
        above = (page.text(line) for line in range(start - 2, max(start - 5, -1), -1))
        package = next((text.rpartition("/")[2] for text in above if text.startswith("pkg: ")), "")
        rows = page.paragraph(start + 1)
        for index in rows:
            line = page.text(index)
            name = re.sub(r"-\d+$", "", line.split()[0])
            for column, cell in enumerate(_CELL.findall(line)):
                found = given(name, label, _amount(cell[0], cell[1], unit), index)
                yield found.with_hints(package, "".join(files[column : column + 1]))
        page.claim(max(start - 1, 0), rows.stop)
