"""The parts that a report is made of. They hold plain text, which each renderer escapes itself."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agmo_bench.report.formatting import FIGURE_COLUMNS, NOTHING

# Obsidian's names for the types of callout.
Tone = Literal["danger", "failure", "warning", "success", "info", "note", "tip"]
_FIGURE_STARTS = tuple(f"0123456789+-$✓✕{NOTHING}")


class Callout(NamedTuple):
    """A highlighted message."""

    tone: Tone
    title: str
    lines: Sequence[str] = ()
    warnings: Sequence[str] = ()


class Section(NamedTuple):
    """A table, a list, or both."""

    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    lines: Sequence[str] = ()
    title: str = ""  # for where no template gives it a heading
    tones: Sequence[Tone | None] = ()  # one for each row, or none
    right: Sequence[str] = FIGURE_COLUMNS  # the columns that are aligned to the right

    @property
    def is_empty(self) -> bool:
        """Whether it has neither rows nor lines."""
        return not self.rows and not self.lines


def fitted_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], lines: Sequence[str] = (), title: str = ""
) -> Section:
    """Build a table without its empty columns, and with its figures aligned to the right.

    If a single column is left, the rows are dropped too.
    """
    header, rows = without_empty_columns(header, rows)
    right = []
    for column in range(1, len(header)):
        if all(_is_figure(row[column]) for row in rows):
            right.append(header[column])
    if len(header) <= 1:
        rows = []
    return Section(header, rows, lines, title, right=right)


def without_empty_columns(
    header: Sequence[str], rows: Sequence[Sequence[str]]
) -> tuple[list[str], list[list[str]]]:
    """Return the header and the rows without the columns in which no row has content."""
    kept = []
    for column in range(len(header)):
        if any(row[column] not in ("", NOTHING) for row in rows):
            kept.append(column)

    def kept_cells(row: Sequence[str]) -> list[str]:
        return [row[column] for column in kept]

    return kept_cells(header), [kept_cells(row) for row in rows]


def _is_figure(cell: str) -> bool:
    return not cell or cell.startswith(_FIGURE_STARTS)
