"""A report's parts as Obsidian's Markdown."""

import re
from collections.abc import Iterable

from agmo_bench.report.escape import inline
from agmo_bench.report.sections import Callout, Section, Tone
from agmo_bench.report.tables import in_quote, markdown_table

_LONG_WORD = re.compile(r"[!-~]{29,}")


def quoted(tone: Tone, title: str, lines: Iterable[str] = ()) -> str:
    """Write a callout whose title and lines are Markdown already."""
    return "\n".join(f"> {line}" for line in (f"[!{tone}] {title}", *lines))


def folded(title: str, text: str) -> str:
    """Write a callout that opens on a click. Its title and text are Markdown already."""
    return "\n".join([f"> [!note]- {title}", ">", *map(in_quote, text.split("\n"))])


def callout_markdown(callout: Callout) -> str:
    lines = [*map(inline, callout.lines), *(f"⚠ {inline(warning)}" for warning in callout.warnings)]
    return quoted(callout.tone, inline(callout.title), lines)


def table_markdown(section: Section) -> str:
    """The name in a row of bad news is bold."""
    rows = [list(map(inline, row)) for row in section.rows]
    for row, tone in zip(rows, section.tones, strict=False):
        if tone == "danger":
            row[0] = f"**{row[0]}**"
    return (
        markdown_table(list(map(inline, section.header)), rows, list(map(inline, section.right)))
        if rows
        else ""
    )


def report_markdown(section: Section) -> str:
    """Write a table whose long names may wrap, so that they cannot push the status out of sight."""
    rows = [[with_breaks(name), *rest] for name, *rest in section.rows]
    return table_markdown(section._replace(rows=rows))


def with_breaks(text: str) -> str:
    """Let a very long word wrap, so that it cannot push the figures off the page."""
    return _LONG_WORD.sub(_with_breaks, text)


def _with_breaks(word: re.Match[str]) -> str:
    return re.sub(r".{8,20}(?:[/_.:-](?=\w)|[a-z](?=[A-Z]))|.{20}(?=.)", "\\g<0>\u200b", word[0])


def section_markdown(section: Section) -> str:
    items = "\n".join(f"- {inline(line)}" for line in section.lines)
    return "\n\n".join(filter(None, (table_markdown(section), items)))
