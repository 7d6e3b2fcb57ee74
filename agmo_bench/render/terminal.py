"""Reports for a terminal. The colours are stripped on the way out wherever they are not wanted."""

import re
import shlex
from collections.abc import Sequence

from click import style

from agmo_bench.extract import LeftOut
from agmo_bench.model import WORST_FIRST, Comparison, Metric, Run, Status, Verdict
from agmo_bench.render.figures import (
    FIGURE_COLUMNS,
    counted,
    finding,
    paired_against,
    report_table,
    shown,
    shown_baseline,
    shown_delta,
    shown_spread,
    shown_threshold,
)
from agmo_bench.render.tables import aligned

COLOURS: dict[Status, str] = {
    "regression": "red",
    "changed": "yellow",
    "inconclusive": "yellow",
    "incomparable": "yellow",
    "missing": "yellow",
    "improved": "green",
}
_HEADLINES = {"regression": "REGRESSION DETECTED", "changed": "POTENTIAL REGRESSION"}


def printable(text: str) -> str:
    """Text from a note cannot steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def table(header: tuple[str, ...], rows: list[list[str]], colours: list[str | None] | None = None) -> str:
    top, *lines = aligned(header, [[printable(cell) for cell in row] for row in rows], FIGURE_COLUMNS)
    if colours:
        lines = [style(line, fg=colour) if colour else line for line, colour in zip(lines, colours, strict=True)]
    return "\n".join([style(top, bold=True), *lines])


def _alarm(verdict: Verdict) -> str:
    headline = printable(f"{_HEADLINES[verdict.status]}: {verdict.metric.name} {finding(verdict)}")
    lines = [
        style(headline, fg=COLOURS[verdict.status], bold=True),
        printable(f"  baseline: {shown_baseline(verdict)}"),
        printable(f"  current:  {shown(verdict.current)}"),
    ]
    if verdict.threshold is not None:
        lines.append(f"  threshold: {shown_threshold(verdict.threshold)}")
    if verdict.status == "changed":
        lines.append("  Its direction is unknown: set Better to lower or higher in baseline.md.")
    return "\n".join(lines)


def summary(comparison: Comparison) -> str:
    if comparison.error or not comparison.baseline:
        return "not compared" if comparison.error else "no baseline yet"
    words = {"ok": "OK", "off": "not judged"}
    counts = [(len(comparison.having(status)), words.get(status, status)) for status in WORST_FIRST[1:]]
    regressions = len(comparison.having("regression"))
    lead = counted(regressions, "regression") if regressions else "No regression"
    return ", ".join([lead, *(f"{count} {word}" for count, word in counts if count)])


def comparison_report(comparison: Comparison, name: str | None = None) -> str:
    if comparison.baseline is None:
        rows = [
            [metric.name, f"{shown(metric)} {shown_spread(metric)}".strip(), metric.better]
            for metric in comparison.run.metrics
        ]
        update = "agmo-bench update-baseline" + (f" --name {shlex.quote(name)}" if name else "")
        advice = [] if comparison.error else [f"No baseline yet. To compare later runs with a saved one: {update}"]
        return "\n\n".join([table(("Metric", "Value", "Better"), rows), *advice])
    header, rows = report_table(comparison)
    colours = [COLOURS.get(verdict.status) for verdict in comparison.worst_first()]
    parts = [_alarm(verdict) for verdict in comparison.having("regression", "changed")]
    parts.append(
        f"Regression Report, against {paired_against(comparison.run) or _against(comparison.baseline)}\n{table(header, rows, colours)}"
    )
    return "\n\n".join(parts if comparison.error else [*parts, f"{summary(comparison)}."])


def _against(baseline: Run) -> str:
    if baseline.path and baseline.path.name != "baseline.md":
        return printable(baseline.path.stem)
    return f"the baseline of {baseline.date}" if baseline.date else "the baseline"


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
    effects = {"new": "added", "missing": "removed", "regression": "worse", "improved": "better"}
    rows = [
        [v.metric.name, shown_baseline(v), shown(v.current), shown_delta(v), effects.get(v.status, "")] for v in changes
    ]
    colours = [COLOURS.get(verdict.status) for verdict in changes]
    return printable("\n".join(lines)) + "\n\n" + table(("Metric", "Old", "New", "Delta", ""), rows, colours)


def extraction_report(metrics: Sequence[Metric]) -> str:
    blocks = []
    for metric in metrics:
        samples = f", the median of {len(metric.samples)}" if metric.samples else ""
        blocks.append(f"{style(metric.name, bold=True)} = {shown(metric)}{samples}")
        if origin := metric.origin:
            direction = "direction unknown" if metric.better == "unknown" else f"{metric.better} is better"
            blocks.append(style(f"  line {metric.line}, read as {origin.reader}: {origin.text}", dim=True))
            blocks.append(style(f"  {direction}: {origin.reason}", dim=True))
    return "\n".join(blocks)


def left_out_report(left_out: Sequence[LeftOut], in_full: bool) -> str:
    if not left_out:
        return ""
    if not in_full:
        return f"\n\n{counted(len(left_out), 'number')} left out; --verbose says why."
    lines = [printable(f"  line {line}: {name}: {reason}") for name, line, reason in left_out]
    return "\n\nLeft out (take one in with --pattern, or with a row of that name in the baseline):\n" + "\n".join(lines)
