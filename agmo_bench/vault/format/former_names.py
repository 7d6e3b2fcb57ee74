"""A baseline's Was column: the names that a row had before."""

import re
from collections import Counter
from pathlib import Path

from agmo_bench.report.escape import cell_text, inline
from agmo_bench.rows.matching import loose_key
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.results import result_tables
from agmo_bench.vault.format.rules import EMPTY_CELLS

_QUOTED_NAME = r'["“]((?:[^"”]|"")++)["”]\s*+(?=[,;]|$)'  # a quote inside it is doubled
_BARE_NAME = r"((?:\([^()]*+\)|\[[^\[\]]*+\]|[^,;])++)"  # up to a , or ; outside brackets
# These two are compiled on first use, since few baselines have the column.
_NAME = rf"\s*+(?:{_QUOTED_NAME}|{_BARE_NAME})"
_LINE_BREAK = r"(?i)(?<!\\)<br */?>"


def add_former_name(cell: str, name: str) -> str:
    """Append a name to a Was cell, and leave the rest of the cell as it was typed."""
    if name in _names_in_cell(cell):
        return cell
    if _needs_quotes(name):
        name = '"' + name.replace('"', '""') + '"'
    if cell.casefold() in EMPTY_CELLS:
        return inline(name)
    return f"{cell}, {inline(name)}"


def _needs_quotes(name: str) -> bool:
    is_balanced = name.count("(") == name.count(")") and name.count("[") == name.count("]")
    return not is_balanced or bool(re.search(r'[,;"“]', name))


def read_former_names(outline: Outline, path: Path) -> dict[str, tuple[str, ...]]:
    """Read each row's former names, but for those that a row has today or that two rows claim."""
    tables = result_tables(outline, path)
    if all(columns.was is None for _, columns in tables):
        return {}
    cells = {}
    for table, columns in tables:
        for row in table.rows:
            cells[cell_text(row.cell(columns.metric))] = row.cell(columns.was)
    current_names = set(map(loose_key, cells))

    claimed = {}
    claim_counts: Counter[str] = Counter()
    for row_name, cell in cells.items():
        if row_name and loose_key(cell_text(cell)) not in current_names:
            claimed[row_name] = _names_in_cell(cell)
            claim_counts.update(set(map(loose_key, claimed[row_name])))

    def is_unambiguous(name: str) -> bool:
        return loose_key(name) not in current_names and claim_counts[loose_key(name)] == 1

    former_names = {row: tuple(filter(is_unambiguous, names)) for row, names in claimed.items()}
    return {row: names for row, names in former_names.items() if names}


def _names_in_cell(cell: str) -> list[str]:
    """List the names in a Was cell.

    A typed name may hold a comma without quotes, so the whole cell counts as a name too. A name
    that no run has does no harm.
    """
    names = []
    for line in map(cell_text, re.split(_LINE_BREAK, cell)):
        matches = re.findall(_NAME, line)
        names += [quoted.replace('""', '"') or bare.strip() for quoted, bare in matches]
        if not any(quoted for quoted, _ in matches):
            names.append(line)
    return [name for name in dict.fromkeys(names) if name.casefold() not in EMPTY_CELLS]
