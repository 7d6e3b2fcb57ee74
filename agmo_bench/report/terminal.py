"""Reports for a terminal. The colours are stripped on the way out wherever they are not wanted."""

import re
from collections.abc import Callable, Iterable, Sequence

from click import style

from agmo_bench.extract.guidance import LeftOut, Mark
from agmo_bench.model import Metric, Run, Verdict
from agmo_bench.report.figures import (
    capitalised,
    counted,
    shown,
    shown_delta,
    shown_sides,
)
from agmo_bench.report.report import TONES, Report
from agmo_bench.report.sections import Callout, Section, Tone
from agmo_bench.report.tables import aligned

_COLOURS: dict[Tone | None, str] = {
    "danger": "red",
    "failure": "red",
    "warning": "yellow",
    "success": "green",
}
_MOST_BLOCKS = 5
_WIDEST_POINTER = 160  # columns; further out, the number is repeated instead


def printable(text: str) -> str:
    """Text from a note cannot steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def section_text(section: Section) -> str:
    if section.is_empty:
        return ""
    cells = [[printable(cell) for cell in row] for row in section.rows]
    top, *rows = aligned(section.header, cells, section.right) if cells else [""]
    for index, tone in enumerate(section.tones):
        if tone in _COLOURS:
            rows[index] = style(rows[index], fg=_COLOURS[tone])
    heads = [style(printable(text), bold=True) for text in (section.title, top) if text]
    return "\n".join([*heads, *rows, *map(printable, section.lines)])


def table(
    header: Sequence[str], rows: Sequence[Sequence[str]], tones: Sequence[Tone | None] = ()
) -> str:
    return section_text(Section(header, rows, tones=tones))


def _headed(text: str, tone: Tone) -> str:
    return style(printable(text), fg=_COLOURS.get(tone), bold=True)


def _block(callout: Callout) -> str:
    return "\n".join(
        [_headed(callout.title, callout.tone), *(printable(f"  {line}") for line in callout.lines)]
    )


def _line(callout: Callout) -> str:
    return _headed(
        "; ⚠ ".join([", ".join([callout.title, *callout.lines]), *callout.warnings]), callout.tone
    )


def report_text(report: Report) -> str:
    """The verdict comes last, where the eye is. The warnings and the error go to stderr."""
    headline = report.headline
    if report.lead is None:  # whose labels stay as they were typed
        headline = capitalised(headline)
    ending = printable(f"{headline}. {report.next_step}").strip()
    parts = [
        _block(report.lead) if report.lead and not report.error else "",
        *map(section_text, report.sections.values()),
        "\n".join(map(_line, report.verdicts)),
        *map(_block, report.alarms[:_MOST_BLOCKS]),
        "\n".join(_headed(alarm.title, alarm.tone) for alarm in report.alarms[_MOST_BLOCKS:]),
        "\n".join(
            filter(
                None,
                [
                    section_text(report.table),
                    *(style(printable(note), dim=True) for note in report.footnotes),
                ],
            )
        ),
        "\n".join(map(printable, report.pass_to_fail)),
        "\n".join(printable(f"{step.purpose}: {step.command}") for step in report.steps),
        ending if report.headline and not report.error else "",
    ]
    return "\n\n".join(filter(None, parts))


def promotion_preview(run: Run, changes: Sequence[Verdict]) -> str:
    facts = {
        "date": run.date,
        "commit": run.commit and run.commit[:7],
        "branch": run.branch,
        "host": run.host,
        "dirty": run.commit and ("yes, it had uncommitted changes" if run.dirty else "no"),
    }
    lines = [
        f"Run {run.path.stem if run.path else ''}",
        *(f"  {key + ':':8}{fact}" for key, fact in facts.items() if fact),
    ]
    effects = {
        "new": "added",
        "over-limit": "over its limit",
        "missing": "removed",
        "regression": "worse",
        "improved": "better",
    }
    rows = [
        [v.metric.name, *shown_sides(v), shown_delta(v), effects.get(v.status, "")] for v in changes
    ]
    tones = [TONES.get(verdict.status) for verdict in changes]
    return (
        printable("\n".join(lines))
        + "\n\n"
        + table(("Metric", "Old", "New", "Delta", ""), rows, tones)
    )


def extraction_report(metrics: Sequence[Metric]) -> str:
    blocks = []
    for metric in metrics:
        samples = f", the median of {len(metric.samples)}" if metric.samples else ""
        blocks.append(f"{style(metric.name, bold=True)} = {shown(metric)}{samples}")
        if origin := metric.origin:
            direction = (
                "direction unknown" if metric.better == "unknown" else f"{metric.better} is better"
            )
            blocks.append(
                style(f"  line {metric.line}, read as {origin.reader}: {origin.text}", dim=True)
            )
            blocks.append(style(f"  {direction}: {origin.reason}", dim=True))
    return "\n".join(blocks)


def left_out_report(left_out: Sequence[LeftOut]) -> str:
    return (
        f"\n\n{counted(len(left_out), 'number')} left out; --verbose says why." if left_out else ""
    )


def account_report(lines: Iterable[tuple[str, Sequence[Mark]]], mask: Callable[[str], str]) -> str:
    """The output itself, with each number underlined and explained."""
    shown_lines = []
    for number, (line, marks) in enumerate(lines, start=1):
        if not line.strip():
            continue
        masked = mask(line)
        shown_lines.append(f"{number:>5}  {printable(masked.expandtabs())}".rstrip())
        for mark in marks if masked == line else ():
            start, end = (len(line[:at].expandtabs()) for at in (mark.start, mark.end))
            pointer = (
                " " * start + "^" * (end - start)
                if end <= _WIDEST_POINTER
                else line[mark.start : mark.end]
            )
            said = f"{mark.role} {mask(mark.name)!r}" if mark.name else mark.role
            shown_lines.append(
                style(f"       {pointer} {printable(said)}: {mark.rule}", dim=mark.role != "metric")
            )
    hint = "To track a number that was left out, add a row with any name and its value to the baseline."
    return "\n".join(["", "", *shown_lines, "", hint])
