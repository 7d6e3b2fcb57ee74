"""A verdict inside a note: the callout at the top, the Regression Report, and their properties."""

import json
from collections.abc import Mapping

from agmo_bench.errors import NoteError
from agmo_bench.model import DOUBTFUL, Comparison, Judgement
from agmo_bench.render.escape import inline, link
from agmo_bench.render.figures import (
    FIGURE_COLUMNS,
    REPORT_COLUMNS,
    counted,
    finding,
    paired_against,
    report_table,
    shown_threshold,
)
from agmo_bench.render.properties import Value
from agmo_bench.render.slots import Slot
from agmo_bench.render.tables import markdown_table

RECORD_START = "<!-- agmo-bench "
_MOST_FINDINGS = 5
_NO_BASELINE = "Run `agmo-bench update-baseline`, with its `--name` if it has one, to compare later runs with this one."
# Every line that `callout` can write, so that a line which a person adds to it is kept.
CALLOUT_LINES = (
    r"> ?(?:\[!\w+\] (?:\d+ regressions? against |No regression against |\d+ metrics? to check against "
    r"|No baseline yet$|Not compared$)"
    r"|.* (?:(?:degraded|improved|changed) (?:by [-+]?[\d.]+%(?: since \S*\d{4}-.*)?|from 0 to .*)|is missing from this run)$"
    r"|.* cannot be compared: |- … and \d+ more$|⚠ |Run `agmo-bench update-baseline`"
    r"|\d+ metrics? within the threshold)"
)


def against(comparison: Comparison) -> str:
    baseline = comparison.baseline
    if paired := paired_against(comparison.run):
        return inline(paired)
    return f"the {link('baseline', 'baseline')}" + (f" of {baseline.date}" if baseline and baseline.date else "")


def callout(comparison: Comparison, since: Mapping[str, str] | None = None) -> str:
    """`since` holds Markdown to put after a metric's line."""
    notable = comparison.having("regression", *DOUBTFUL) or comparison.having("improved")
    lines = [
        inline(f"{verdict.metric.name} {finding(verdict)}") + (since or {}).get(verdict.metric.name, "")
        for verdict in notable[:_MOST_FINDINGS]
    ]
    lines = [f"- {line}" for line in lines] if len(lines) > 1 else lines
    if len(notable) > _MOST_FINDINGS:
        lines.append(f"- … and {len(notable) - _MOST_FINDINGS} more")
    if error := comparison.error:
        title, lines = (
            "[!failure] Not compared",
            [f"⚠ {inline(error.brief if isinstance(error, NoteError) else str(error))}"],
        )
    elif comparison.status == "no-baseline":
        title, lines = "[!info] No baseline yet", [_NO_BASELINE]
    elif comparison.status == "regression":
        title = f"[!danger] {counted(len(comparison.having('regression')), 'regression')} against {against(comparison)}"
    elif comparison.status == "warning":
        title = f"[!warning] {counted(len(notable), 'metric')} to check against {against(comparison)}"
    else:
        title = f"[!success] No regression against {against(comparison)}"
        lines = lines or [f"{counted(len(comparison.having('ok')), 'metric')} within the threshold"]
    return "\n".join(f"> {line}" for line in (title, *lines))


def _report(comparison: Comparison, judgement: Judgement) -> str:
    paragraphs = []
    if comparison.baseline:
        header, rows = report_table(comparison)
        cells = [[inline(cell) for cell in row] for row in rows]
        for row, verdict in zip(cells, comparison.worst_first(), strict=True):
            if verdict.status == "regression":
                row[0] = f"**{row[0]}**"
        paragraphs.append(markdown_table(header, cells, FIGURE_COLUMNS))
        paragraphs.append(
            f"Threshold: {shown_threshold(comparison.threshold)}, unless the baseline sets a metric's own."
        )
    else:
        paragraphs.append("Nothing was compared.")
    paragraphs += [f"⚠ {inline(warning)}" for warning in comparison.warnings]
    record = json.dumps(judgement._asdict() | {"threshold": str(judgement.threshold)})
    return "\n\n".join([*paragraphs, f"{RECORD_START}{record.replace('>', '')} -->"])


def verdict_slots(comparison: Comparison | None, judgement: Judgement | None) -> tuple[Slot, Slot]:
    """With no comparison, slots that take a verdict out of a note."""
    return (
        Slot(None, callout(comparison) if comparison else "", CALLOUT_LINES),
        Slot(
            "Regression Report",
            _report(comparison, judgement) if comparison and judgement else "",
            rf"Threshold: [\d.e+-]+%, unless |Nothing was compared\.$|⚠ |{RECORD_START}",
            REPORT_COLUMNS,
            before=("Samples", "Raw Output"),
        ),
    )


def verdict_properties(comparison: Comparison) -> dict[str, Value]:
    return {"bench_status": comparison.status, "bench_regressions": len(comparison.having("regression")) or None}
