"""What is said of one run.

It is built here once, and shown as a note, in a terminal, as Markdown or as JUnit.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from agmo_bench.errors import listed
from agmo_bench.judge.cases import newly_failed
from agmo_bench.judge.families import grouped
from agmo_bench.model import (
    DOUBTFUL,
    FAILING,
    WORST_FIRST,
    Comparison,
    Doubt,
    Outcome,
    Run,
    Status,
    Verdict,
)
from agmo_bench.report.figures import (
    STATUS_WORDS,
    counted,
    finding,
    other_side,
    paired_against,
    shown_delta,
    shown_interval,
    shown_limit,
    shown_sides,
    shown_spread,
    shown_threshold,
    shown_usual,
    shown_value,
    untracked_lines,
)
from agmo_bench.report.next_steps import NextStep, advice, next_steps
from agmo_bench.report.sections import Callout, Section, Tone
from agmo_bench.report.summaries import summary_lines

TONES: dict[Status, Tone] = {
    **dict.fromkeys(FAILING, "danger"),
    "improved": "success",
    "accepted": "info",
    **dict.fromkeys(DOUBTFUL, "warning"),
}
_MOST_CASES = 12
_ALARMS = {
    "over-limit": "LIMIT BROKEN",
    "regression": "REGRESSION DETECTED",
    "changed": "POTENTIAL REGRESSION",
    "accepted": "ACCEPTED",
}


class MetricTest(NamedTuple):
    """One metric as a test. One that was not compared is skipped, never passed."""

    name: str
    outcome: Literal["passed", "failure", "skipped"]
    message: str
    figures: str


class Report(NamedTuple):
    title: str
    status: Outcome
    headline: str
    error: str | None = None
    alarms: Sequence[Callout] = ()
    table: Section = Section()
    footnotes: Sequence[str] = ()  # on how to read the table
    warnings: Sequence[str] = ()
    checks: Sequence[MetricTest] = ()
    next_step: str = ""
    sections: Mapping[str, Section] = {}  # a suite's or a ranking's own, by name
    verdicts: Sequence[Callout] = ()  # a suite's, on its variants
    steps: Sequence[NextStep] = ()
    causes: Section | None = None  # the functions that got slower
    pass_to_fail: Sequence[str] = ()  # a suite's cases, a line for each variant
    lead: Callout | None = None  # a ranking, which comes before all else


def failure_report(title: str, error: str) -> Report:
    return Report(title, "error", "failed", error)


def comparison_report(
    title: str,
    comparison: Comparison,
    strict: bool = False,
    name: str | None = None,
    vault: str | None = None,
) -> Report:
    """Say all that there is to say of a comparison. `name` and `vault` go into its next steps."""
    steps = next_steps(comparison, name, vault)
    has_no_baseline = comparison.status == "no-baseline"
    next_step = advice(comparison)
    if has_no_baseline and steps:
        next_step = f"{steps[0].purpose}: {steps[0].command}"
        steps = steps[1:]
    return Report(
        title,
        comparison.status,
        summary(comparison),
        error=str(comparison.error) if comparison.error else None,
        alarms=[
            _alarm(verdict, comparison)
            for verdict in comparison.having(*FAILING, "changed", "accepted")
        ],
        table=report_table(comparison) if has_table(comparison) else values_table(comparison.run),
        footnotes=footnotes(comparison),
        warnings=comparison.warnings,
        checks=[
            *(_check(verdict, comparison, strict) for verdict in comparison.verdicts),
            *(_doubt_check(doubt, strict) for doubt in comparison.doubts),
        ],
        next_step=next_step,
        steps=steps,
        pass_to_fail=pass_to_fail(comparison),
    )


def is_new_benchmark(comparison: Comparison) -> bool:
    return comparison.run.evidence.is_new


def has_table(comparison: Comparison) -> bool:
    """Whether anything was compared, if only with a limit."""
    return comparison.baseline is not None or comparison.status == "regression"


def failures(comparison: Comparison) -> str:
    counts = {
        "regression": len(comparison.having("regression")),
        "broken limit": len(comparison.having("over-limit")),
    }
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def tally(verdicts: Sequence[Verdict]) -> str:
    """Count the verdicts in words, such as "2 regressions, 1 new, 40 OK"."""
    counts = Counter(verdict.status for verdict in verdicts)
    nouns = {"regression": "regression", "over-limit": "broken limit"}
    words = {"ok": "OK", "off": "not judged"}
    return ", ".join(
        counted(counts[status], nouns[status])
        if status in nouns
        else f"{counts[status]} {words.get(status, status)}"
        for status in WORST_FIRST
        if counts[status]
    )


def summary(comparison: Comparison) -> str:
    """Write a comparison's headline.

    It says "No regression" only where all that is tracked was compared, and none is.
    """
    if comparison.error:
        return "not compared"
    if comparison.status == "no-baseline":
        return "new benchmark, not compared" if is_new_benchmark(comparison) else "no baseline yet"
    counts = tally([verdict for verdict in comparison.verdicts if verdict.status not in FAILING])
    if comparison.status == "regression":
        return ", ".join(filter(None, [failures(comparison), counts]))
    if comparison.doubts:
        return f"Not cleared: {comparison.doubts[0].reason}"
    if comparison.status == "warning":
        return f"Not cleared: {counts}"
    if not comparison.having("ok", "improved") or comparison.having("accepted"):
        return counts
    reference = comparison.run.reference
    if reference and reference.commit and paired_against(comparison):
        return f"No regression against {other_side(reference)}, {counts}"
    return f"No regression, {counts}"


def pass_to_fail(comparison: Comparison) -> list[str]:
    return [
        f"{variant} went from pass to fail on {listed(cases, _MOST_CASES)}"
        for variant, cases in newly_failed(comparison).items()
    ]


def footnotes(comparison: Comparison) -> list[str]:
    """Say what the verdicts rest on, and how to read their table."""
    run = comparison.run
    notes = summary_lines(comparison.verdicts)
    if paired_against(comparison):
        notes.append(
            "Delta is the median of the pairs' changes, "
            "so it may differ from the two medians beside it."
        )
        if run.evidence.runs_by_metric or run.evidence.whole_values:
            notes.append("Only the unsettled benchmarks ran on, so some rest on fewer runs.")
    elif has_table(comparison):
        if run.evidence.method == "samples" or (run.host and not run.trials):
            notes.append(_runs_footnote(run))
        if any(verdict.usual is not None for verdict in comparison.verdicts):
            notes.append("Usual is how far a metric moves between recent runs.")
    notes += _noise_footnotes(comparison)
    if run.counted:
        notes.append(
            "A count of instructions misses waiting, and says nothing of a harness that runs "
            "for a fixed time."
        )
    return notes


def _noise_footnotes(comparison: Comparison) -> Iterator[str]:
    """Say what a suite whose answers vary could and could not tell."""
    falls = []
    too_few = []
    for verdict in comparison.verdicts:
        basis = verdict.metric.basis
        if basis is None or verdict.visible_fall is None:
            continue
        if basis.measure == "score":
            falls.append(f"{float(verdict.visible_fall):.0f}% for {basis.variant}")
        elif verdict.status == "off":
            too_few.append(verdict.name)
    if falls:
        yield f"The answers vary. The smallest fall that this run could have seen is {listed(falls, 5)}."
    if too_few:
        yield f"Too few cases to judge: {listed(too_few, 3)}."


def _runs_footnote(run: Run) -> str:
    if run.evidence.runs > 1:
        return f"Each verdict rests on {run.evidence.runs} runs against the stored value."
    if run.evidence.method == "samples":
        return "Each verdict rests on one run only."
    return "Each verdict is by the threshold alone, with no test for noise."


def _grounds_column(verdicts: Sequence[Verdict], comparison: Comparison) -> list[str]:
    """Fill the column only where some verdicts rest on pairs and others do not."""
    has_stored = any(v.threshold and v.grounds != "pairs" for v in comparison.verdicts)
    if not has_stored or not paired_against(comparison):
        return []
    words = {"pairs": "pairs"}
    return [words.get(v.grounds, "stored value") if v.threshold else "" for v in verdicts]


def report_table(comparison: Comparison, only: Sequence[Verdict] | None = None) -> Section:
    """Build the table of verdicts, worst first.

    Columns after the status appear only where they have content.
    """
    verdicts = grouped(only or comparison.worst_first())
    is_paired = paired_against(comparison) is not None
    sides = list(map(shown_sides, verdicts))
    columns = {
        "Metric": [verdict.name for verdict in verdicts],
        "Baseline": [baseline for baseline, _ in sides],
        "Current": [current for _, current in sides],
        "Delta": list(map(shown_delta, verdicts)),
        "Status": [STATUS_WORDS[verdict.status] for verdict in verdicts],
        "Rests on": _grounds_column(verdicts, comparison),
        "Interval": list(map(shown_interval, verdicts)),
        "Spread": [] if is_paired else [shown_spread(verdict.current) for verdict in verdicts],
        "Usual": [] if is_paired else list(map(shown_usual, verdicts)),
        "Threshold": [_own_threshold(verdict) for verdict in verdicts],
        "Limit": [shown_limit(verdict.rule.limit) for verdict in verdicts],
    }
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    against = paired_against(comparison) or (
        _named(comparison.baseline) if comparison.baseline else "its limits"
    )
    rows = list(zip(*columns.values(), strict=True))
    tones = [TONES.get(verdict.status) for verdict in verdicts]
    return Section(list(columns), rows, title=f"Regression Report, against {against}", tones=tones)


def _own_threshold(verdict: Verdict) -> str:
    """Show a threshold that is an amount, which Delta alone would not explain."""
    return (
        shown_threshold(verdict.threshold) if verdict.threshold and verdict.threshold.amount else ""
    )


def _named(baseline: Run) -> str:
    if baseline.path and baseline.path.name != "baseline.md":
        return baseline.path.stem
    return f"the baseline of {baseline.date}" if baseline.date else "the baseline"


def values_table(run: Run) -> Section:
    rows = [
        [metric.name, f"{shown_value(metric)} {shown_spread(metric)}".strip(), metric.better]
        for metric in run.metrics
    ]
    return Section(("Metric", "Value", "Better"), rows)


def _alarm(verdict: Verdict, comparison: Comparison) -> Callout:
    baseline, current = shown_sides(verdict)
    lines = [f"baseline: {baseline}", f"current:  {current}"]
    if verdict.threshold is not None:
        lines.append(f"threshold: {shown_threshold(verdict.threshold)}")
    if verdict.rule.limit:
        lines.append(f"limit: {shown_limit(verdict.rule.limit)}")
    if verdict.grounds == "outside":
        lines.append(
            "The baseline's own commit is as bad now: look at servers, dependencies and data."
        )
    if verdict.untracked:
        lines = untracked_lines(verdict, comparison.run.evidence.untracked_against is not None)
    elif verdict.status == "changed":
        lines.append("Its direction is unknown: set Better to lower or higher in baseline.md.")
    return Callout(
        TONES[verdict.status],
        f"{_ALARMS[verdict.status]}: {verdict.name} {finding(verdict)}",
        lines,
    )


def _doubt_check(doubt: Doubt, strict: bool) -> MetricTest:
    return MetricTest(
        f"doubt: {doubt.reason}", "failure" if strict else "skipped", doubt.sentence, ""
    )


def _check(verdict: Verdict, comparison: Comparison, strict: bool) -> MetricTest:
    baseline, current = shown_sides(verdict)
    figures = f"baseline: {baseline}, current: {current}"
    if verdict.threshold:
        figures += f", threshold: {shown_threshold(verdict.threshold)}"
    if verdict.rule.limit:
        figures += f", limit: {shown_limit(verdict.rule.limit)}"
    if verdict.status in ("inconclusive", "accepted") and not (
        strict and verdict.status in DOUBTFUL
    ):
        return MetricTest(verdict.name, "skipped", f"{verdict.name} {finding(verdict)}", figures)
    if verdict.status in FAILING or (strict and verdict.status in DOUBTFUL):
        return MetricTest(verdict.name, "failure", f"{verdict.name} {finding(verdict)}", figures)
    if strict and comparison.status == "no-baseline":
        return MetricTest(verdict.name, "failure", "There is no baseline", figures)
    outcome: Literal["passed", "skipped"] = (
        "passed" if verdict.status in ("ok", "improved") else "skipped"
    )
    return MetricTest(verdict.name, outcome, STATUS_WORDS[verdict.status], figures)
