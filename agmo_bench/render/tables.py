"""A table, as Markdown or aligned for a terminal."""

import unicodedata
from collections.abc import Collection, Sequence


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]], right: Collection[str] = ()) -> str:
    """The cells are Markdown already."""
    rule = "|" + "".join("---:|" if title in right else "---|" for title in header)
    lines = ["|" + "".join(f" {cell} |" if cell else " |" for cell in row) for row in (header, *rows)]
    return "\n".join([lines[0], rule, *lines[1:]])


def width(text: str) -> int:
    """Terminal columns: Hangul takes two."""
    if text.isascii():
        return len(text)
    shown = [char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf")]
    return len(shown) + sum(unicodedata.east_asian_width(char) in ("W", "F") for char in shown)


def aligned(header: Sequence[str], rows: Sequence[Sequence[str]], right: Collection[str] = ()) -> list[str]:
    """One line for the header and one for each row."""
    table = [header, *rows]
    widths = [max(width(row[column]) for row in table) for column in range(len(header) - 1)]
    if header[-1] in right:
        widths.append(max(width(row[-1]) for row in table))

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - width(cell)) if column < len(widths) else ""
        return space + cell if header[column] in right else cell + space

    return ["  ".join(padded(column, cell) for column, cell in enumerate(row)).rstrip() for row in table]
