"""A part of a report in plain text, and its form in a note and in a terminal."""

from collections.abc import Sequence
from typing import NamedTuple

from click import style

from agmo_bench.render.escape import inline
from agmo_bench.render.figures import NOTHING, percent
from agmo_bench.render.tables import aligned, markdown_table
from agmo_bench.render.terminal import printable


class Section(NamedTuple):
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    lines: Sequence[str] = ()

    def trimmed(self) -> "Section":
        """Without the columns that say nothing."""
        kept = [
            column for column in range(len(self.header)) if any(row[column] not in ("", NOTHING) for row in self.rows)
        ]
        rows = [[row[column] for column in kept] for row in self.rows] if len(kept) > 1 else []
        return Section([self.header[column] for column in kept], rows, self.lines)

    def _figure_columns(self) -> list[str]:
        starts = tuple(f"0123456789+-$✓✕{NOTHING}")
        columns = list(enumerate(self.header))[1:]
        return [
            title
            for column, title in columns
            if all(not row[column] or row[column].startswith(starts) for row in self.rows)
        ]

    def markdown(self) -> str:
        header, rows, lines = shown = self.trimmed()
        right = list(map(inline, shown._figure_columns()))
        table = (
            markdown_table(list(map(inline, header)), [list(map(inline, row)) for row in rows], right) if rows else ""
        )
        return "\n\n".join(filter(None, (table, "\n".join(f"- {inline(line)}" for line in lines))))

    def terminal(self, title: str = "") -> str:
        header, rows, lines = shown = self.trimmed()
        top, *table = aligned(header, rows, shown._figure_columns()) if rows else [""]
        heads = [style(printable(text), bold=True) for text in (title, top) if text]
        return "\n".join([*heads, *map(printable, (*table, *lines))]) if rows or lines else ""


def share(figure: float | None) -> str:
    return NOTHING if figure is None else percent(round(figure * 100, 7), signed=False)


def points(figure: float) -> str:
    return percent(round(figure, 7)).removesuffix("%")


def plain_figure(figure: float | None, places: int = 1) -> str:
    return NOTHING if figure is None else f"{figure:,.{places}f}".removesuffix(".0")


def seconds(figure: float | None) -> str:
    return NOTHING if figure is None else f"{figure:.{2 if figure < 1 else 1}f} s"


def dollars(figure: float | None) -> str:
    return NOTHING if figure is None else f"${figure:.{2 if figure >= 1 else 4}f}"


def brief(text: str, most: int = 200) -> str:
    text = " ".join(text[: most * 10].split())
    return text if len(text) <= most else f"{text[: most - 1]}…"
