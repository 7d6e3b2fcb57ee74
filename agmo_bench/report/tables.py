"""A table, as Markdown or aligned for a terminal."""

import re
import unicodedata
from collections.abc import Collection, Sequence

COMMENT = r"%%.*?%%|<!--(?:(?!<!--).)*?-->"
_CELL = re.compile(rf"((?:{COMMENT}|[^|\\]|\\.?)*+)(?:\||$)")
_LEADING_COMMENTS = re.compile(rf"((?:(?:{COMMENT})\s*)++)\|")


def split_row(line: str) -> list[str]:
    """The cells as they were typed. A comment in front of the row goes with its first cell."""
    line = line.strip()
    if leading := _LEADING_COMMENTS.match(line):
        line = f"|{leading[1]}{line[leading.end() :].lstrip()}"
    if not any(mark in line for mark in ("\\", "%%", "<!--")):
        return [cell.strip() for cell in line.removeprefix("|").removesuffix("|").split("|")]
    return [cell.strip() for cell in _CELL.findall(line.removeprefix("|"))][:-1]


def in_quote(line: str) -> str:
    return f"> {line}" if line else ">"


def out_of_quote(line: str) -> str:
    return line[1:].removeprefix(" ") if line.startswith(">") else line


def row_line(cells: Sequence[str]) -> str:
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)


def markdown_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], right: Collection[str] = ()
) -> str:
    """The cells are Markdown already."""
    rule = "|" + "".join("---:|" if title in right else "---|" for title in header)
    lines = [row_line(row) for row in (header, *rows)]
    return "\n".join([lines[0], rule, *lines[1:]])


def width(text: str) -> int:
    """Terminal columns: Hangul takes two."""
    if text.isascii():
        return len(text)
    shown = [char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf")]
    return len(shown) + sum(unicodedata.east_asian_width(char) in ("W", "F") for char in shown)


def aligned(
    header: Sequence[str], rows: Sequence[Sequence[str]], right: Collection[str] = ()
) -> list[str]:
    """Lay out a table for a terminal, with one line for the header and one for each row."""
    table = [header, *rows]
    widths = [max(width(row[column]) for row in table) for column in range(len(header) - 1)]
    if header[-1] in right:
        widths.append(max(width(row[-1]) for row in table))

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - width(cell)) if column < len(widths) else ""
        return space + cell if header[column] in right else cell + space

    return [
        "  ".join(padded(column, cell) for column, cell in enumerate(row)).rstrip() for row in table
    ]
