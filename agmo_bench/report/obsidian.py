"""Renders a report's parts as Obsidian's Markdown."""

import re
from collections.abc import Iterable

from agmo_bench.report.escape import ZERO_WIDTH_SPACE, inline
from agmo_bench.report.formatting import join_nonempty
from agmo_bench.report.sections import Callout, Section, Tone
from agmo_bench.report.tables import in_quote, markdown_table

_LONG_WORD = re.compile(r"[!-~]{29,}")
# Up to a separator or a capital letter, or else 20 characters.
_WORD_PIECE = re.compile(r".{8,20}(?:[/_.:-](?=\w)|[a-z](?=[A-Z]))|.{20}(?=.)")


def write_callout(tone: Tone, title: str, lines: Iterable[str] = ()) -> str:
    """Write a callout whose title and lines are Markdown already."""
    return "\n".join(f"> {line}" for line in (f"[!{tone}] {title}", *lines))


def folded_callout(title: str, text: str) -> str:
    """Write a callout that opens on a click. Its title and text are Markdown already."""
    return "\n".join([f"> [!note]- {title}", ">", *map(in_quote, text.split("\n"))])


def bulleted(lines: list[str]) -> list[str]:
    """Make a list of several lines. A single line needs no bullet."""
    return [f"- {line}" for line in lines] if len(lines) > 1 else lines


def callout_markdown(callout: Callout) -> str:
    """Render a callout, with its warnings last."""
    lines = [inline(line) for line in callout.lines]
    lines += [f"⚠ {inline(warning)}" for warning in callout.warnings]
    return write_callout(callout.tone, inline(callout.title), lines)


def table_markdown(section: Section) -> str:
    """Render a section's table. The first cell of a failing row is bold."""
    if not section.rows:
        return ""
    rows = [list(map(inline, row)) for row in section.rows]
    for row, tone in zip(rows, section.tones, strict=False):
        if tone == "danger":
            row[0] = f"**{row[0]}**"
    header = [inline(title) for title in section.header]
    right = [inline(title) for title in section.right]
    return markdown_table(header, rows, right)


def wrapping_table_markdown(section: Section) -> str:
    """Render a table whose long names may wrap, so that they cannot push the status out of view."""
    rows = [[with_breaks(name), *rest] for name, *rest in section.rows]
    return table_markdown(section._replace(rows=rows))


def section_markdown(section: Section) -> str:
    """Render a section's table and its list."""
    items = "\n".join(f"- {inline(line)}" for line in section.lines)
    return join_nonempty("\n\n", [table_markdown(section), items])


def with_breaks(text: str) -> str:
    """Put zero-width spaces in each very long word, so that it can wrap."""

    def break_word(word: re.Match[str]) -> str:
        return _WORD_PIECE.sub(rf"\g<0>{ZERO_WIDTH_SPACE}", word[0])

    return _LONG_WORD.sub(break_word, text)


def wrapping_cell(text: str | None) -> str:
    """Escape text for a cell, and let its very long words wrap."""
    return inline(with_breaks(text or ""))
