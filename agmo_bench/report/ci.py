"""JUnit XML and GitHub Markdown."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from agmo_bench.model import OUTCOMES
from agmo_bench.report.report import Report
from agmo_bench.report.sections import Section
from agmo_bench.report.svg import without_controls
from agmo_bench.report.tables import markdown_table

_LONGEST_COMMENT = 65_000  # characters; GitHub takes 65,536, and a recipe adds its mark
_ROW_LIMITS = (100, 30, 10, 3)  # for each table
_MOST_ALARMS = 5
_ICONS = {"regression": "❌", "warning": "⚠️", "ok": "✅", "no-baseline": "ℹ️", "error": "❌"}


def junit_report(reports: Sequence[Report]) -> str:
    root = ElementTree.Element("testsuites", name="agmo-bench")
    for report in reports:
        suite = ElementTree.SubElement(root, "testsuite", name=report.title)
        if report.error:
            case = ElementTree.SubElement(
                suite, "testcase", classname=report.title, name="agmo-bench"
            )
            ElementTree.SubElement(
                case, "error", message=report.error.partition("\n")[0]
            ).text = report.error
        for check in report.checks:
            case = ElementTree.SubElement(
                suite, "testcase", classname=report.title, name=check.name
            )
            if check.outcome != "passed":
                element = ElementTree.SubElement(case, check.outcome, message=check.message)
                element.text = check.figures if check.outcome == "failure" else None
            ElementTree.SubElement(case, "system-out").text = check.figures
    for element in (*root, root):
        for count, tag in (
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ):
            element.set(count, str(len(list(element.iter(tag)))))
    ElementTree.indent(root)
    return without_controls(
        f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
    )


def _code(text: str) -> str:
    """GitHub finds mentions, issue numbers and links everywhere but in code."""
    text = " ".join(without_controls(text).split())
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _text(text: str) -> str:
    return _code(text) if re.search(r"[@#<>\[\]`*_~|\\$&\n]|:\w+:|://|www\.|GH-\d", text) else text


def _table(section: Section, most_rows: int) -> list[str]:
    if not section.rows:
        return []
    rows = [(_code(name), *map(_text, rest)) for name, *rest in section.rows[:most_rows]]
    table = markdown_table(
        section.header, [[cell.replace("|", "\\|") for cell in row] for row in rows], section.right
    )
    left_out = len(section.rows) - len(rows)
    return [table, f"… and {left_out} more."] if left_out else [table]


def _causes(causes: Section | None, most_rows: int) -> list[str]:
    return (
        [f"**Where:** {_text(causes.title)}", *_table(causes, most_rows), *map(_text, causes.lines)]
        if causes
        else []
    )


def _headline(report: Report) -> str:
    return f"### {_ICONS[report.status]} {_text(report.title)}: {_text(report.headline)}"


def _lead_lines(report: Report) -> list[str]:
    lines = [report.lead.title, *report.lead.lines] if report.lead else []
    return [line for line in lines if line != report.headline]


def _markdown(report: Report, most_rows: int) -> str:
    paragraphs = [
        _headline(report),
        _text((report.error or "").partition("\n")[0]),
        "\n".join(f"- {_text(line)}" for line in _lead_lines(report)),
        _text(report.next_step),
        "\n".join(f"- {_text(alarm.title)}" for alarm in report.alarms[:_MOST_ALARMS]),
        *map(_text, report.pass_to_fail),
        *_causes(report.causes, most_rows),
        " \\\n".join(f"{step.purpose}: {_code(step.command)}" for step in report.steps),
        _text(report.table.title),
        *_table(report.table, most_rows),
        *map(_text, report.footnotes),
        *(_text("; ".join([one.title, *one.lines, *one.warnings])) for one in report.verdicts),
        *(
            part
            for section in report.sections.values()
            for part in (*_table(section, most_rows), *map(_text, section.lines))
        ),
        *(f"> {_text(warning)}" for warning in report.warnings),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def markdown_report(reports: Sequence[Report]) -> str:
    """Write the reports for one comment. Where they are too long, tables keep their worst rows."""
    for most_rows in _ROW_LIMITS:
        text = "\n".join(_markdown(report, most_rows) for report in reports)
        if len(text) <= _LONGEST_COMMENT:
            return text
    worst_first = sorted(reports, key=lambda report: OUTCOMES.index(report.status))
    return "".join(f"{_headline(report)}\n" for report in worst_first)[:_LONGEST_COMMENT]
