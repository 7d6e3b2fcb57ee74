"""A verdict inside a note: the callout at the top, the Regression Report, and their properties."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agmo_bench.errors import NoteError
from agmo_bench.model import DOUBTFUL, FAILING, Comparison, Judgement, Threshold
from agmo_bench.report.escape import inline, link
from agmo_bench.report.figures import (
    capitalised,
    counted,
    finding,
    paired_against,
    shown_threshold,
    untracked_lines,
)
from agmo_bench.report.next_steps import advice
from agmo_bench.report.obsidian import quoted, report_markdown
from agmo_bench.report.report import (
    failures,
    footnotes,
    has_table,
    is_new_benchmark,
    pass_to_fail,
    report_table,
)
from agmo_bench.report.sections import Tone
from agmo_bench.report.slots import PropertyValue, Slot
from agmo_bench.report.summaries import summary_lines

JUDGEMENT_START = "<!-- agmo-bench "
_MOST_FINDINGS = 5
_SUBITEM = "  - "
_NO_BASELINE = "Run `agmo-bench update-baseline`, with its `--name` if it has one, to compare later runs with this one."


def against(comparison: Comparison, home: str) -> str:
    baseline = comparison.baseline
    if paired := paired_against(comparison):
        return inline(paired)
    return f"the {link(home + 'baseline', 'baseline')}" + (
        f" of {baseline.date}" if baseline and baseline.date else ""
    )


def callout(
    comparison: Comparison,
    since: Mapping[str, str] | None = None,
    warnings: Sequence[str] = (),
    home: str = "./",
) -> str:
    """Write a verdict's callout.

    `since` holds Markdown to put after a metric's line. `home` leads to the baseline's folder.
    """
    notable = comparison.having(*FAILING, *DOUBTFUL, "accepted") or comparison.having("improved")
    has_a_baseline = comparison.run.evidence.untracked_against is not None
    lines = []
    for verdict in notable[:_MOST_FINDINGS]:
        lines.append(
            inline(f"{verdict.name} {finding(verdict)}") + (since or {}).get(verdict.name, "")
        )
        details = untracked_lines(verdict, has_a_baseline)
        lines += [_SUBITEM + inline(detail) for detail in details]
    if len(notable) > _MOST_FINDINGS:
        lines.append(f"… and {len(notable) - _MOST_FINDINGS} more")
    if error := comparison.error:
        lines = [f"⚠ {inline(error.brief if isinstance(error, NoteError) else str(error))}"]
    elif comparison.status == "no-baseline":
        lines = [
            "It cannot run at the other commit." if is_new_benchmark(comparison) else _NO_BASELINE
        ]
        lines += [inline(f"{capitalised(one.reason)}.") for one in comparison.run.evidence.doubts]
    else:
        lines += [inline(f"{capitalised(one.reason)}.") for one in comparison.doubts]
        lines += filter(None, [inline(advice(comparison))])
    lines = lines or [f"{counted(len(comparison.having('ok')), 'metric')} within the threshold"]
    lines += map(inline, pass_to_fail(comparison))
    bullet = "- " if len(lines) > 1 else ""
    lines += [f"⚠ {inline(warning)}" for warning in warnings]
    items = [line if line.startswith(_SUBITEM) else bullet + line for line in lines]
    return quoted(*_title(comparison, against(comparison, home)), items)


def _title(comparison: Comparison, other_side: str) -> tuple[Tone, str]:
    if comparison.error:
        return "failure", "Not compared"
    if comparison.status == "no-baseline":
        is_new = is_new_benchmark(comparison)
        return "info", "A new benchmark, not compared" if is_new else "No baseline yet"
    if comparison.status == "regression":
        return "danger", f"{failures(comparison)} against {other_side}"
    if comparison.status == "warning":
        return "warning", f"Not cleared against {other_side}"
    if accepted := comparison.having("accepted"):
        return "info", f"{counted(len(accepted), 'accepted slowdown')} against {other_side}"
    if not comparison.having("ok", "improved"):
        return "info", f"No metric was judged against {other_side}"
    return "success", f"No regression against {other_side}"


def _grounds(comparison: Comparison, judgement: Judgement) -> str:
    threshold = f"Threshold: {shown_threshold(Threshold(comparison.threshold))}, unless the baseline sets a metric's own."
    paragraphs = [
        " ".join([threshold, *map(inline, footnotes(comparison))])
        if comparison.baseline
        else " ".join(["Nothing was compared.", *map(inline, summary_lines(comparison.verdicts))])
    ]
    paragraphs += [f"⚠ {inline(warning)}" for warning in comparison.remarks]
    return "\n\n".join([*paragraphs, judgement_comment(judgement)])


def judgement_comment(judgement: Judgement) -> str:
    fields = json.dumps(judgement._asdict() | {"threshold": str(judgement.threshold)})
    return f"{JUDGEMENT_START}{fields.replace('>', '')} -->"


class VerdictSlots(NamedTuple):
    callout: Slot
    steps: Slot  # this, the chart and the rest are filled in a run's note alone
    table: Slot
    chart: Slot
    rest: Slot
    grounds: Slot


def verdict_slots(
    comparison: Comparison | None, judgement: Judgement | None, home: str = "./"
) -> VerdictSlots:
    """Write a verdict's slots. With no comparison, they take a verdict out of a note."""
    table = (
        report_markdown(report_table(comparison)) if comparison and has_table(comparison) else ""
    )
    grounds = _grounds(comparison, judgement) if comparison and judgement else ""
    heading = "Regression Report"
    before = ("Samples", "Raw Output")
    return VerdictSlots(
        Slot("verdict", callout(comparison, home=home) if comparison else ""),
        Slot("next", ""),
        Slot("report", table, "table", heading, before),
        Slot("curves", "", "lines", heading, before),
        Slot("folded", "", "folded", heading, before),
        Slot("grounds", grounds, "lines", heading, before),
    )


def verdict_properties(comparison: Comparison) -> dict[str, PropertyValue]:
    return {
        "bench_status": comparison.status,
        "bench_regressions": len(comparison.having(*FAILING)) or None,
    }
