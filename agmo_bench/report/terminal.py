"""Renders reports for a terminal. Whoever prints them strips the colours if they are not wanted."""

import re
from collections.abc import Callable, Iterable, Sequence

from click import style

from agmo_bench.extract.guidance import LeftOut, Mark
from agmo_bench.model import Metric, Run, Verdict
from agmo_bench.report.comparison import Report
from agmo_bench.report.formatting import (
    capitalised,
    format_delta,
    format_metric,
    format_sides,
    join_nonempty,
    pluralised,
)
from agmo_bench.report.run_labels import note_name
from agmo_bench.report.sections import Callout, Section, Tone
from agmo_bench.report.statuses import STATUS_TONES
from agmo_bench.report.tables import aligned_lines

_COLOURS: dict[Tone | None, str] = {
    "danger": "red",
    "failure": "red",
    "warning": "yellow",
    "success": "green",
}
_MAX_FULL_ALARMS = 5  # the others get only their title
_MAX_UNDERLINE_COLUMN = 160  # further out, the number is repeated instead
# What a promotion does to a row of the baseline.
_PROMOTION_EFFECTS = {
    "new": "added",
    "over-limit": "over its limit",
    "missing": "removed",
    "regression": "worse",
    "improved": "better",
}
_TRACKING_HINT = (
    "To track a number that was left out, add a row with any name and its value to the baseline."
)


def printable(text: str) -> str:
    """Remove control characters, so that text from a note cannot steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def section_text(section: Section) -> str:
    """Render a section's title, table and lines, or nothing if it is empty."""
    if section.is_empty:
        return ""
    lines = []
    if section.title:
        lines.append(style(printable(section.title), bold=True))
    if section.rows:
        lines += _table_lines(section)
    lines += map(printable, section.lines)
    return "\n".join(lines)


def _table_lines(section: Section) -> list[str]:
    cells = [list(map(printable, row)) for row in section.rows]
    header, *rows = aligned_lines(section.header, cells, section.right)
    for index, tone in enumerate(section.tones):
        if tone in _COLOURS:
            rows[index] = style(rows[index], fg=_COLOURS[tone])
    return [style(printable(header), bold=True), *rows] if header else rows


def table_text(
    header: Sequence[str], rows: Sequence[Sequence[str]], tones: Sequence[Tone | None] = ()
) -> str:
    """Render a table, with each row in the colour of its tone."""
    return section_text(Section(header, rows, tones=tones))


def _heading(text: str, tone: Tone) -> str:
    return style(printable(text), fg=_COLOURS.get(tone), bold=True)


def _callout_block(callout: Callout) -> str:
    lines = [printable(f"  {line}") for line in callout.lines]
    return "\n".join([_heading(callout.title, callout.tone), *lines])


def _callout_line(callout: Callout) -> str:
    text = ", ".join([callout.title, *callout.lines])
    text += "".join(f"; ⚠ {warning}" for warning in callout.warnings)
    return _heading(text, callout.tone)


def report_text(report: Report) -> str:
    """Render a report, with its verdict last, where the eye is.

    The warnings and the error are left out, since they go to stderr.
    """
    blocks = []
    if report.ranking and not report.error:
        blocks.append(_callout_block(report.ranking))
    blocks += map(section_text, report.sections.values())
    blocks.append("\n".join(map(_callout_line, report.variant_verdicts)))
    blocks += map(_callout_block, report.alarms[:_MAX_FULL_ALARMS])
    other_alarms = report.alarms[_MAX_FULL_ALARMS:]
    blocks.append("\n".join(_heading(alarm.title, alarm.tone) for alarm in other_alarms))
    footnotes = [style(printable(footnote), dim=True) for footnote in report.footnotes]
    blocks.append(join_nonempty("\n", [section_text(report.table), *footnotes]))
    blocks.append("\n".join(map(printable, report.pass_to_fail)))
    blocks.append("\n".join(printable(f"{step.purpose}: {step.command}") for step in report.steps))
    if report.headline and not report.error:
        # A ranking's headline begins with a side's label, which stays as it was typed.
        headline = report.headline if report.ranking else capitalised(report.headline)
        blocks.append(printable(f"{headline}. {report.advice}").strip())
    return join_nonempty("\n\n", blocks)


def promotion_preview(run: Run, changes: Sequence[Verdict]) -> str:
    """Show the run that is to become the baseline, and what that does to each row."""
    rows = []
    for verdict in changes:
        effect = _PROMOTION_EFFECTS.get(verdict.status, "")
        rows.append([verdict.name, *format_sides(verdict), format_delta(verdict), effect])
    tones = [STATUS_TONES.get(verdict.status) for verdict in changes]
    changes_table = table_text(("Metric", "Old", "New", "Delta", ""), rows, tones)
    return f"{_run_facts(run)}\n\n{changes_table}"


def _run_facts(run: Run) -> str:
    commit = run.commit[:7] if run.commit else None
    facts = {"date": run.date, "commit": commit, "branch": run.branch, "host": run.host}
    if run.commit:
        facts["dirty"] = "yes, it had uncommitted changes" if run.dirty else "no"
    lines = [f"  {key + ':':8}{fact}" for key, fact in facts.items() if fact]
    return printable("\n".join([f"Run {note_name(run)}", *lines]))


def extraction_report(metrics: Sequence[Metric]) -> str:
    """List the metrics that `parse` found, each with its line and the reason for its direction."""
    lines = []
    for metric in metrics:
        samples = f", the median of {len(metric.samples)}" if metric.samples else ""
        lines.append(f"{style(metric.name, bold=True)} = {format_metric(metric)}{samples}")
        origin = metric.origin
        if origin is None:
            continue
        is_known = metric.better != "unknown"
        direction = f"{metric.better} is better" if is_known else "direction unknown"
        source = f"line {metric.line}, read as {origin.reader}: {origin.text}"
        lines.append(style(f"  {source}", dim=True))
        lines.append(style(f"  {direction}: {origin.reason}", dim=True))
    return "\n".join(lines)


def left_out_report(left_out: Sequence[LeftOut]) -> str:
    """Count the numbers that `parse` did not take as metrics, in a paragraph to append."""
    if not left_out:
        return ""
    return f"\n\n{pluralised(len(left_out), 'number')} left out; --verbose says why."


def annotated_output(
    lines: Iterable[tuple[str, Sequence[Mark]]], mask: Callable[[str], str]
) -> str:
    """Show an output with each number underlined and explained, in paragraphs to append."""
    annotated = []
    for line_number, (line, marks) in enumerate(lines, start=1):
        if not line.strip():
            continue
        masked = mask(line)
        annotated.append(f"{line_number:>5}  {printable(masked.expandtabs())}".rstrip())
        if masked == line:  # a mark could give away a secret, or point beside its number
            annotated += [_annotation(line, mark, mask) for mark in marks]
    return "\n".join(["", "", *annotated, "", _TRACKING_HINT])


def _annotation(line: str, mark: Mark, mask: Callable[[str], str]) -> str:
    """Underline one number of a line, and say what it was read as."""
    start = len(line[: mark.start].expandtabs())
    end = len(line[: mark.end].expandtabs())
    underline = " " * start + "^" * (end - start)
    pointer = underline if end <= _MAX_UNDERLINE_COLUMN else line[mark.start : mark.end]
    role = f"{mark.role} {mask(mark.name)!r}" if mark.name else mark.role
    return style(f"       {pointer} {printable(role)}: {mark.rule}", dim=mark.role != "metric")
