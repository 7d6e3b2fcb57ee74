"""Reads and writes the rows of Markdown tables, and aligns tables for a terminal."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from itertools import zip_longest

COMMENT = r"%%.*?%%|<!--(?:(?!<!--).)*?-->"  # Obsidian's, or HTML's
_CELL = re.compile(rf"((?:{COMMENT}|[^|\\]|\\.?)*+)(?:\||$)")
_LEADING_COMMENTS = re.compile(rf"((?:(?:{COMMENT})\s*)++)\|")


def split_row(line: str) -> list[str]:
    """Split a row into its cells as typed. A comment in front of the row joins its first cell."""
    line = line.strip()
    if leading := _LEADING_COMMENTS.match(line):
        line = f"|{leading[1]}{line[leading.end() :].lstrip()}"
    line = line.removeprefix("|")
    may_hide_a_bar = "\\" in line or "%%" in line or "<!--" in line
    if may_hide_a_bar:
        return [cell.strip() for cell in _CELL.findall(line)[:-1]]  # the last match is empty
    return [cell.strip() for cell in line.removesuffix("|").split("|")]


def in_quote(line: str) -> str:
    """Put a line in a block quote."""
    return f"> {line}" if line else ">"


def out_of_quote(line: str) -> str:
    """Take a line out of one level of block quote."""
    return line[1:].removeprefix(" ") if line.startswith(">") else line


def row_line(cells: Sequence[str]) -> str:
    """Join cells into a Markdown row."""
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)


def escape_bars(cell: str) -> str:
    """Escape each `|` in Markdown, which would otherwise end its cell."""
    return cell.replace("|", "\\|")


def markdown_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], right: Collection[str] = ()
) -> str:
    """Write a table of cells that are Markdown already. `right` names the columns to align so."""
    delimiter = "|" + "".join("---:|" if title in right else "---|" for title in header)
    return "\n".join([row_line(header), delimiter, *map(row_line, rows)])


def display_width(text: str) -> int:
    """Return a text's width in terminal columns. Wide letters take two, combining marks none."""
    if text.isascii():
        return len(text)
    visible = [char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf")]
    return len(visible) + sum(unicodedata.east_asian_width(char) in ("W", "F") for char in visible)


def aligned_lines(
    header: Sequence[str], rows: Sequence[Sequence[str]], right: Collection[str] = ()
) -> list[str]:
    """Lay out a table for a terminal, with one line for the header and one for each row."""
    table = [header, *rows]
    widths = [max(map(display_width, column)) for column in zip_longest(*table, fillvalue="")]
    lines = []
    for row in table:
        cells = []
        for title, column_width, cell in zip(header, widths, row, strict=False):
            padding = " " * (column_width - display_width(cell))
            cells.append(padding + cell if title in right else cell + padding)
        lines.append("  ".join(cells).rstrip())
    return lines
