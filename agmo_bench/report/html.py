"""Renders a report's parts as HTML. Any text that is not marked as `Html` gets escaped."""

import html
from collections.abc import Sequence

from agmo_bench.report.comparison import Report
from agmo_bench.report.formatting import capitalised
from agmo_bench.report.sections import Callout, Section
from agmo_bench.report.statuses import outcome_tone
from agmo_bench.report.svg import without_controls

_MAX_ALARMS = 5


class Html(str):
    """Text that is HTML already."""

    __slots__ = ()


def escaped(text: str) -> str:
    """Escape text, unless it is HTML already."""
    if isinstance(text, Html):
        return text
    return html.escape(text if text.isprintable() else without_controls(text))


def join_html(*parts: str, by: str = "") -> Html:
    """Escape the parts that are not empty, and join them."""
    return Html(by.join(escaped(part) for part in parts if part))


def tag(name: str, *children: str, **attributes: str | None) -> Html:
    """Write an element, without the attributes that are None.

    In an attribute's name, `_` stands for `-`, and one at the end is dropped, as in `class_`.
    """
    opening = name
    for key, value in attributes.items():
        if value is not None:
            attribute = key.rstrip("_").replace("_", "-")
            opening += f' {attribute}="{html.escape(value)}"'
    return Html(f"<{opening}>{join_html(*children)}</{name}>")


def link(url: str | None, label: str) -> Html:
    """Write a link, or only its label if there is no URL."""
    return tag("a", label, href=url) if url else join_html(label)


def list_html(lines: Sequence[str]) -> Html:
    """Write a bulleted list, or nothing if there are no lines."""
    if not lines:
        return Html()
    return tag("ul", *(tag("li", line) for line in lines))


def callout_html(callout: Callout) -> Html:
    """Render a callout's title and lines."""
    title = tag("p", tag("strong", callout.title))
    return tag("div", title, list_html(callout.lines), class_=f"callout {callout.tone}")


def section_html(section: Section, is_filtered: bool = False) -> Html:
    """Render a section's table and list.

    `is_filtered` lets the page's filter hide rows by their first cell.
    """
    if not section.rows:
        return list_html(section.lines)
    classes = [' class="figure"' if title in section.right else "" for title in section.header]

    # A site has very many cells, so they are written without `tag`.
    def cells(element: str, row: Sequence[str]) -> str:
        return "".join(
            f"<{element}{cell_class}>{escaped(cell)}</{element}>"
            for cell_class, cell in zip(classes, row, strict=True)
        )

    tones = section.tones or [None] * len(section.rows)
    rows = []
    for row, tone in zip(section.rows, tones, strict=True):
        row_class = f' class="{tone}"' if tone else ""
        rows.append(f"<tr{row_class}>{cells('td', row)}</tr>")
    head = tag("thead", Html(f"<tr>{cells('th', section.header)}</tr>"))
    body = tag("tbody", Html("\n".join(rows)), class_="filtered" if is_filtered else None)
    table = tag("div", tag("table", head, body), class_="scrolls", tabindex="0")
    return join_html(table, list_html(section.lines))


def report_html(report: Report) -> Html:
    """Render a report's verdict, table and footnotes."""
    alarms = [alarm.title for alarm in report.alarms[:_MAX_ALARMS]]
    headline = capitalised(report.headline)
    verdict = Callout(outcome_tone(report.status), headline, [*alarms, *report.pass_to_fail])
    return join_html(
        callout_html(verdict),
        tag("h2", report.table.title or "Results"),
        section_html(report.table, is_filtered=True),
        *(tag("p", footnote, class_="aside") for footnote in report.footnotes),
    )
