"""A baseline's Was column: the names that a row had before."""

import re
from collections import Counter
from pathlib import Path

from agmo_bench.report.escape import inline, plain
from agmo_bench.rows.matching import loose
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.results import result_tables
from agmo_bench.vault.format.rules import EMPTY

# In quotes, with a quote doubled; or up to a comma or semicolon that is outside brackets.
_NAME = re.compile(
    r'\s*+(?:["“]((?:[^"”]|"")++)["”]\s*+(?=[,;]|$)|((?:\([^()]*+\)|\[[^\[\]]*+\]|[^,;])++))'
)
_LINE_BREAK = re.compile(r"(?i)(?<!\\)<br */?>")


def names_in(cell: str) -> list[str]:
    """List the names in a Was cell.

    A typed name may hold a comma without quotes, so the whole cell is a name too. One that no run
    has does no harm.
    """
    names = []
    for line in map(plain, _LINE_BREAK.split(cell)):
        parts = _NAME.findall(line)
        names += [quoted.replace('""', '"') or bare.strip() for quoted, bare in parts]
        if not any(quoted for quoted, _ in parts):
            names.append(line)
    return [name for name in dict.fromkeys(names) if name.casefold() not in EMPTY]


def with_name(cell: str, name: str) -> str:
    """The cell as it was typed, with one more name."""
    if name in names_in(cell):
        return cell
    if (
        re.search(r'[,;"“]', name)
        or name.count("(") != name.count(")")
        or name.count("[") != name.count("]")
    ):
        name = '"' + name.replace('"', '""') + '"'
    return inline(name) if cell.casefold() in EMPTY else f"{cell}, {inline(name)}"


def read_former_names(outline: Outline, path: Path) -> dict[str, tuple[str, ...]]:
    """Read each row's former names.

    One that a row has today, or that two rows claim, is left out.
    """
    tables = result_tables(outline, path)
    cells = {
        plain(row.cell(columns.metric)): row.cell(columns.was)
        for table, columns in tables
        for row in table.rows
    }
    present = set(map(loose, cells))
    claimed = {
        row: names_in(cell)
        for row, cell in cells.items()
        if row and loose(plain(cell)) not in present
    }
    claims = Counter(key for names in claimed.values() for key in set(map(loose, names)))
    former = {
        row: tuple(
            name for name in names if loose(name) not in present and claims[loose(name)] == 1
        )
        for row, names in claimed.items()
    }
    return {row: names for row, names in former.items() if names}
