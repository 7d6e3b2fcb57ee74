"""A report's parts as HTML."""

import html
from collections.abc import Sequence

from agmo_bench.report.figures import capitalised
from agmo_bench.report.report import Report
from agmo_bench.report.sections import Callout, Section, Tone
from agmo_bench.report.svg import without_controls

TONES: dict[str, Tone] = {"regression": "danger", "error": "failure", "ok": "success"}


class Html(str):
    """Text that is HTML already. Any other is escaped where it is used."""

    __slots__ = ()


def escaped(text: str) -> str:
    if isinstance(text, Html):
        return text
    return html.escape(text if text.isprintable() else without_controls(text))


def joined(*parts: str, by: str = "") -> Html:
    return Html(by.join(escaped(part) for part in parts if part))


def tag(name: str, *children: str, **attributes: str | None) -> Html:
    """Write an element. In an attribute's name, `_` stands for `-`, and a last one is dropped."""
    spelled = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Html(f"<{name}{spelled}>{joined(*children)}</{name}>")


def link(address: str | None, label: str) -> Html:
    return tag("a", label, href=address) if address else joined(label)


def items(lines: Sequence[str]) -> Html:
    return tag("ul", *(tag("li", line) for line in lines)) if lines else Html()


def callout_html(callout: Callout) -> Html:
    title = tag("p", tag("strong", callout.title))
    return tag("div", title, items(callout.lines), class_=f"callout {callout.tone}")


def section_html(section: Section, is_filtered: bool = False) -> Html:
    """Write a section's table and list.

    `is_filtered` lets the page's filter hide rows by their first cell.
    """
    if not section.rows:
        return items(section.lines)
    styles = [' class="figure"' if title in section.right else "" for title in section.header]

    def cells(name: str, row: Sequence[str]) -> str:
        styled = zip(styles, map(escaped, row), strict=True)
        return "".join([f"<{name}{style}>{cell}</{name}>" for style, cell in styled])

    rows = []
    for row, tone in zip(section.rows, section.tones or [None] * len(section.rows), strict=True):
        style = f' class="{tone}"' if tone else ""
        rows.append(f"<tr{style}>{cells('td', row)}</tr>")
    head = tag("thead", Html(f"<tr>{cells('th', section.header)}</tr>"))
    body = tag("tbody", Html("\n".join(rows)), class_="filtered" if is_filtered else None)
    table = tag("div", tag("table", head, body), class_="scrolls", tabindex="0")
    return joined(table, items(section.lines))


def tone_of(status: str) -> Tone:
    return TONES.get(status, "info" if status in ("no-baseline", "") else "warning")


def report_html(report: Report) -> Html:
    headline = capitalised(report.headline)
    lines = [*(alarm.title for alarm in report.alarms[:5]), *report.pass_to_fail]
    return joined(
        callout_html(Callout(tone_of(report.status), headline, lines)),
        tag("h2", report.table.title or "Results"),
        section_html(report.table, is_filtered=True),
        *(tag("p", note, class_="aside") for note in report.footnotes),
    )
