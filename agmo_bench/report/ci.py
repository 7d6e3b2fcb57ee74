"""Renders reports for CI, as JUnit XML and as GitHub's Markdown."""

import re
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from agmo_bench.report.comparison import Report
from agmo_bench.report.escape import backticks_around
from agmo_bench.report.formatting import join_nonempty
from agmo_bench.report.sections import Section
from agmo_bench.report.statuses import outcome_rank
from agmo_bench.report.svg import without_controls
from agmo_bench.report.tables import escape_bars, markdown_table

# Each attribute of a suite, with the element that it counts.
_JUNIT_COUNTS = {
    "tests": "testcase",
    "failures": "failure",
    "errors": "error",
    "skipped": "skipped",
}
_MAX_COMMENT_LENGTH = 65_000  # characters; GitHub takes 65,536, and a recipe adds its mark
_ROW_LIMITS = (100, 30, 10, 3)  # for each table, tried in turn
_MAX_ALARMS = 5
_ICONS = {"regression": "❌", "warning": "⚠️", "ok": "✅", "no-baseline": "ℹ️", "error": "❌"}
# What GitHub would turn into formatting, a mention, an emoji or a link.
_GITHUB_MARKUP = re.compile(r"[@#<>\[\]`*_~|\\$&\n]|:\w+:|://|www\.|GH-\d")


def junit_report(reports: Sequence[Report]) -> str:
    """Write JUnit XML, with a suite for each report and a test for each metric."""
    root = Element("testsuites", name="agmo-bench")
    root.extend([_junit_suite(report) for report in reports])
    _set_counts(root)
    ElementTree.indent(root)
    body = ElementTree.tostring(root, "unicode")
    return without_controls(f'<?xml version="1.0" encoding="utf-8"?>\n{body}\n')


def _junit_suite(report: Report) -> Element:
    suite = Element("testsuite", name=report.title)
    if report.error:
        case = SubElement(suite, "testcase", classname=report.title, name="agmo-bench")
        error = SubElement(case, "error", message=_first_line(report.error))
        error.text = report.error
    for check in report.checks:
        case = SubElement(suite, "testcase", classname=report.title, name=check.name)
        if check.outcome == "failure":
            SubElement(case, "failure", message=check.message).text = check.figures
        elif check.outcome == "skipped":
            SubElement(case, "skipped", message=check.message)
        SubElement(case, "system-out").text = check.figures
    _set_counts(suite)
    return suite


def _set_counts(element: Element) -> None:
    for attribute, tag in _JUNIT_COUNTS.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))


def _first_line(text: str) -> str:
    return text.partition("\n")[0]


def markdown_report(reports: Sequence[Report]) -> str:
    """Write the reports as one comment on a pull request.

    If that is too long, the tables keep only their worst rows, and at last only headlines remain.
    """
    for max_rows in _ROW_LIMITS:
        texts = [join_nonempty("\n\n", _paragraphs(report, max_rows)) for report in reports]
        comment = "\n".join(f"{text}\n" for text in texts)
        if len(comment) <= _MAX_COMMENT_LENGTH:
            return comment
    worst_first = sorted(reports, key=lambda report: outcome_rank(report.status))
    return "".join(f"{_headline(report)}\n" for report in worst_first)[:_MAX_COMMENT_LENGTH]


def _paragraphs(report: Report, max_rows: int) -> Iterator[str]:
    """Yield a report's paragraphs, of which some may be empty."""
    yield _headline(report)
    if report.error:
        yield _escaped(_first_line(report.error))
    if report.ranking:
        lead_lines = [report.ranking.title, *report.ranking.lines]
        yield _bullets([line for line in lead_lines if line != report.headline])
    yield _escaped(report.advice)
    yield _bullets([alarm.title for alarm in report.alarms[:_MAX_ALARMS]])
    yield from map(_escaped, report.pass_to_fail)
    if report.causes:
        yield f"**Where:** {_escaped(report.causes.title)}"
        yield from _table(report.causes, max_rows)
        yield from map(_escaped, report.causes.lines)
    yield " \\\n".join(f"{step.purpose}: {_code(step.command)}" for step in report.steps)
    yield _escaped(report.table.title)
    yield from _table(report.table, max_rows)
    yield from map(_escaped, report.footnotes)
    for verdict in report.variant_verdicts:
        yield _escaped("; ".join([verdict.title, *verdict.lines, *verdict.warnings]))
    for section in report.sections.values():
        yield from _table(section, max_rows)
        yield from map(_escaped, section.lines)
    for warning in report.warnings:
        yield f"> {_escaped(warning)}"


def _headline(report: Report) -> str:
    return f"### {_ICONS[report.status]} {_escaped(report.title)}: {_escaped(report.headline)}"


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {_escaped(line)}" for line in lines)


def _table(section: Section, max_rows: int) -> Iterator[str]:
    """Yield a section's table, and then how many rows were left out, if any."""
    rows = []
    for name, *rest in section.rows[:max_rows]:
        cells = [_code(name), *map(_escaped, rest)]
        rows.append([escape_bars(cell) for cell in cells])
    if rows:
        yield markdown_table(section.header, rows, section.right)
    if len(section.rows) > max_rows:
        yield f"… and {len(section.rows) - max_rows} more."


def _escaped(text: str) -> str:
    """Put text in a code span if it needs one, since GitHub finds mentions and links elsewhere."""
    return _code(text) if _GITHUB_MARKUP.search(text) else text


def _code(text: str) -> str:
    """Put text in a code span, on one line."""
    text = " ".join(without_controls(text).split())
    ticks = backticks_around(text)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"
