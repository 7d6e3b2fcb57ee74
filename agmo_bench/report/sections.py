"""The parts that a report is made of.

They hold plain text, and each way of showing them does its own escaping.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agmo_bench.report.figures import FIGURE_COLUMNS, NOTHING

Tone = Literal["danger", "failure", "warning", "success", "info", "note", "tip"]  # Obsidian's names
_FIGURE_STARTS = tuple(f"0123456789+-$✓✕{NOTHING}")


class Callout(NamedTuple):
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
        return not self.rows and not self.lines


def fitted(
    header: Sequence[str], rows: Sequence[Sequence[str]], lines: Sequence[str] = (), title: str = ""
) -> Section:
    """Build a table of any content: empty columns are dropped, and figures are aligned to the
    right.
    """
    kept = [
        column
        for column in range(len(header))
        if any(row[column] not in ("", NOTHING) for row in rows)
    ]
    right = [header[column] for column in kept[1:] if all(_is_figure(row[column]) for row in rows)]
    rows = [[row[column] for column in kept] for row in rows] if len(kept) > 1 else []
    return Section([header[column] for column in kept], rows, lines, title, right=right)


def _is_figure(cell: str) -> bool:
    return not cell or cell.startswith(_FIGURE_STARTS)
