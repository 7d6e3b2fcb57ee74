"""JUnit XML and GitHub Markdown."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from agmo_bench.model import DOUBTFUL, Comparison
from agmo_bench.render.figures import (
    FIGURE_COLUMNS,
    STATUS_WORDS,
    finding,
    paired_against,
    report_table,
    shown,
    shown_baseline,
)
from agmo_bench.render.svg import without_controls
from agmo_bench.render.tables import markdown_table
from agmo_bench.render.terminal import summary

_MOST_ROWS = 100  # a comment holds 65,536 characters
_ICONS = {"regression": "❌", "warning": "⚠️", "ok": "✅", "no-baseline": "ℹ️", "error": "❌"}


class Entry(NamedTuple):
    title: str
    result: Comparison | str  # or why there is none
    strict: bool

    @property
    def error(self) -> str | None:
        return self.result if isinstance(self.result, str) else str(self.result.error) if self.result.error else None


def junit_report(entries: Sequence[Entry]) -> str:
    """A test case a metric. One that was not compared is skipped, never passed."""
    root = ElementTree.Element("testsuites", name="agmo-bench")
    for entry in entries:
        suite = ElementTree.SubElement(root, "testsuite", name=entry.title)
        if entry.error:
            case = ElementTree.SubElement(suite, "testcase", classname=entry.title, name="agmo-bench")
            ElementTree.SubElement(case, "error", message=entry.error.partition("\n")[0]).text = entry.error
        for verdict in () if isinstance(entry.result, str) else entry.result.verdicts:
            assert not isinstance(entry.result, str)
            case = ElementTree.SubElement(suite, "testcase", classname=entry.title, name=verdict.metric.name)
            figures = f"baseline: {shown_baseline(verdict)}, current: {shown(verdict.current)}"
            if verdict.status == "regression" or (entry.strict and verdict.status in DOUBTFUL):
                ElementTree.SubElement(
                    case, "failure", message=f"{verdict.metric.name} {finding(verdict)}"
                ).text = figures
            elif entry.strict and entry.result.status == "no-baseline":
                ElementTree.SubElement(case, "failure", message="There is no baseline")
            elif verdict.status not in ("ok", "improved"):
                ElementTree.SubElement(case, "skipped", message=STATUS_WORDS[verdict.status])
            ElementTree.SubElement(case, "system-out").text = figures
    for element in (*root, root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            element.set(count, str(len(list(element.iter(tag)))))
    ElementTree.indent(root)
    return without_controls(f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n')


def _code(text: str) -> str:
    """GitHub finds mentions, issue numbers and links everywhere but in code."""
    text = " ".join(without_controls(text).split())
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _text(text: str) -> str:
    return _code(text) if re.search(r"[@#<>\[\]`*_~|\\$&\n]|:\w+:|://|www\.|GH-\d", text) else text


def _markdown(entry: Entry) -> str:
    comparison = entry.result
    if isinstance(comparison, str):
        return f"### {_ICONS['error']} {_text(entry.title)}: failed\n\n{_text(comparison.partition(chr(10))[0])}\n"
    header, rows = report_table(comparison)
    cells = [
        [cell.replace("|", "\\|") for cell in (_code(name), *map(_text, rest))] for name, *rest in rows[:_MOST_ROWS]
    ]
    paired = paired_against(comparison.run)
    paragraphs = [
        f"### {_ICONS[comparison.status]} {_text(entry.title)}: {summary(comparison)}",
        _text(entry.error or ""),
        markdown_table(header, cells, FIGURE_COLUMNS),
        f"… and {len(rows) - _MOST_ROWS} more." if len(rows) > _MOST_ROWS else "",
        f"Run in turn with {paired}." if paired else "",
        *(f"> {_text(warning)}" for warning in comparison.warnings),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def markdown_report(entries: Sequence[Entry]) -> str:
    return "\n".join(map(_markdown, entries))
