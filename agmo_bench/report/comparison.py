"""The `Report`: all that is said of one comparison, in plain text.

It is built here once, and then rendered for a terminal, as Markdown, as JUnit or as HTML. A note
uses the same table and footnotes.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from agmo_bench.errors import join_names
from agmo_bench.judge.cases import newly_failed_cases
from agmo_bench.judge.families import order_by_family
from agmo_bench.model import (
    DOUBTFUL,
    FAILING,
    PASSING,
    WORST_FIRST,
    Comparison,
    Doubt,
    Outcome,
    Run,
    Status,
    Verdict,
)
from agmo_bench.report.formatting import (
    describe_pairs,
    describe_reference,
    format_delta,
    format_interval,
    format_limit,
    format_rounded,
    format_sides,
    format_spread,
    format_threshold,
    format_usual,
    join_nonempty,
    pluralised,
    untracked_lines,
    verdict_sentence,
)
from agmo_bench.report.next_steps import NextStep, advice, next_steps
from agmo_bench.report.sections import Callout, Section
from agmo_bench.report.statuses import STATUS_TONES, STATUS_WORDS
from agmo_bench.report.summaries import summary_lines

_MAX_CASES = 12
_ALARM_TITLES: dict[Status, str] = {
    "over-limit": "LIMIT BROKEN",
    "regression": "REGRESSION DETECTED",
    "changed": "POTENTIAL REGRESSION",
    "accepted": "ACCEPTED",
}


class MetricTest(NamedTuple):
    """One metric as a JUnit test. One that was not compared is skipped, never passed."""

    name: str
    outcome: Literal["passed", "failure", "skipped"]
    message: str
    figures: str


class Report(NamedTuple):
    """What is said of a comparison, before it has a format."""

    title: str
    status: Outcome
    headline: str
    error: str | None = None
    alarms: Sequence[Callout] = ()  # one for each metric that got worse
    table: Section = Section()
    footnotes: Sequence[str] = ()  # on how to read the table
    warnings: Sequence[str] = ()
    checks: Sequence[MetricTest] = ()
    advice: str = ""  # the advice that follows the headline
    sections: Mapping[str, Section] = {}  # a suite's or a ranking's own, by name
    variant_verdicts: Sequence[Callout] = ()  # a suite's, on its variants
    steps: Sequence[NextStep] = ()  # commands to suggest
    causes: Section | None = None  # the functions that got slower
    pass_to_fail: Sequence[str] = ()  # a suite's cases, a line for each variant
    ranking: Callout | None = None  # a ranking, which comes before all else


def failure_report(title: str, error: str) -> Report:
    """Build the report of a command that failed before it had a comparison."""
    return Report(title, "error", "failed", error)


def comparison_report(
    title: str,
    comparison: Comparison,
    strict: bool = False,
    name: str | None = None,
    vault: str | None = None,
) -> Report:
    """Build the report of a comparison. `name` and `vault` go into the commands it suggests."""
    steps = next_steps(comparison, name, vault)
    next_step = advice(comparison)
    if steps and comparison.status == "no-baseline":
        first = steps.pop(0)
        next_step = f"{first.purpose}: {first.command}"
    checks = [_metric_test(verdict, comparison, strict) for verdict in comparison.verdicts]
    checks += [_doubt_test(doubt, strict) for doubt in comparison.doubts]
    return Report(
        title,
        comparison.status,
        headline_of(comparison),
        error=str(comparison.error) if comparison.error else None,
        alarms=[_alarm(verdict, comparison) for verdict in comparison.having(*_ALARM_TITLES)],
        table=_main_table(comparison),
        footnotes=footnotes(comparison),
        warnings=comparison.warnings,
        checks=checks,
        advice=next_step,
        steps=steps,
        pass_to_fail=pass_to_fail(comparison),
    )


def was_compared(comparison: Comparison) -> bool:
    """Return whether anything was compared, if only with a limit."""
    return comparison.baseline is not None or comparison.status == "regression"


# The headline


def headline_of(comparison: Comparison) -> str:
    """Write a comparison's headline.

    It says "No regression" only if every tracked metric was compared, and none regressed.
    """
    if comparison.error:
        return "not compared"
    if comparison.status == "no-baseline":
        is_new = comparison.run.evidence.is_new
        return "new benchmark, not compared" if is_new else "no baseline yet"
    not_failing = [verdict for verdict in comparison.verdicts if verdict.status not in FAILING]
    counts = count_statuses(not_failing)
    if comparison.status == "regression":
        return join_nonempty(", ", [count_failures(comparison), counts])
    if comparison.doubts:
        return f"Not cleared: {comparison.doubts[0].reason}"
    if comparison.status == "warning":
        return f"Not cleared: {counts}"
    if not comparison.having(*PASSING) or comparison.having("accepted"):
        return counts
    reference = comparison.run.reference
    if reference and reference.commit and describe_pairs(comparison):
        return f"No regression against {describe_reference(reference)}, {counts}"
    return f"No regression, {counts}"


def count_statuses(verdicts: Sequence[Verdict]) -> str:
    """Count verdicts in words, worst first, such as "2 regressions, 1 new, 40 OK"."""
    counts = Counter(verdict.status for verdict in verdicts)
    statuses = [status for status in WORST_FIRST if counts[status]]
    return ", ".join(_count_phrase(status, counts[status]) for status in statuses)


def count_failures(comparison: Comparison) -> str:
    """Count the failing metrics in words, such as "2 regressions and 1 broken limit"."""
    counts = Counter(verdict.status for verdict in comparison.verdicts)
    statuses: tuple[Status, ...] = ("regression", "over-limit")
    phrases = [_count_phrase(status, counts[status]) for status in statuses if counts[status]]
    return " and ".join(phrases)


def _count_phrase(status: Status, count: int) -> str:
    if status == "regression":
        return pluralised(count, "regression")
    if status == "over-limit":
        return pluralised(count, "broken limit")
    word = STATUS_WORDS[status] if status in ("ok", "off") else status
    return f"{count} {word}"


def pass_to_fail(comparison: Comparison) -> list[str]:
    """Name the cases of a suite that newly fail, in a line for each variant."""
    return [
        f"{variant} went from pass to fail on {join_names(cases, _MAX_CASES)}"
        for variant, cases in newly_failed_cases(comparison).items()
    ]


# Footnotes


def footnotes(comparison: Comparison) -> list[str]:
    """Say what the verdicts rest on, and how to read their table."""
    run = comparison.run
    sentences = summary_lines(comparison.verdicts)
    if describe_pairs(comparison):
        sentences.append(
            "Delta is the median of the pairs' changes, "
            "so it may differ from the two medians beside it."
        )
        if run.evidence.runs_by_metric or run.evidence.whole_values:
            sentences.append(
                "Benchmarks that were settled early were not run again, "
                "so their verdicts rest on fewer runs."
            )
    elif was_compared(comparison):
        is_measured_benchmark = run.host and not run.trials
        if run.evidence.method == "samples" or is_measured_benchmark:
            sentences.append(_runs_footnote(run))
        if any(verdict.usual is not None for verdict in comparison.verdicts):
            sentences.append("Usual is how far a metric moves between recent runs.")
    sentences += _suite_noise_footnotes(comparison)
    if run.counted:
        sentences.append(
            "A count of instructions does not include time spent waiting, "
            "and cannot judge a harness that runs for a fixed time."
        )
    return sentences


def _runs_footnote(run: Run) -> str:
    if run.evidence.runs > 1:
        return f"Each verdict rests on {run.evidence.runs} runs against the stored value."
    if run.evidence.method == "samples":
        return "Each verdict rests on one run only."
    return "Each verdict is by the threshold alone, with no test for noise."


def _suite_noise_footnotes(comparison: Comparison) -> Iterator[str]:
    """Say how small a fall a suite whose answers vary could detect, and what it could not judge."""
    falls = []
    unjudged = []
    for verdict in comparison.verdicts:
        basis = verdict.metric.basis
        if basis is None or verdict.visible_fall is None:
            continue
        if basis.measure == "score":
            falls.append(f"{float(verdict.visible_fall):.0f}% for {basis.variant}")
        elif verdict.status == "off":
            unjudged.append(verdict.name)
    if falls:
        yield (
            "The answers vary. "
            f"The smallest fall that this run could have seen is {join_names(falls, 5)}."
        )
    if unjudged:
        yield f"Too few cases to judge: {join_names(unjudged, 3)}."


# Tables


def _main_table(comparison: Comparison) -> Section:
    if was_compared(comparison):
        return verdicts_table(comparison, comparison.worst_first())
    return values_table(comparison.run)


def verdicts_table(comparison: Comparison, verdicts: Sequence[Verdict]) -> Section:
    """Tabulate some or all of a comparison's verdicts, without the columns that would be empty."""
    verdicts = order_by_family(verdicts)
    is_paired = describe_pairs(comparison) is not None
    sides = [format_sides(verdict) for verdict in verdicts]
    all_columns = {
        "Metric": [verdict.name for verdict in verdicts],
        "Baseline": [baseline for baseline, _ in sides],
        "Current": [current for _, current in sides],
        "Delta": [format_delta(verdict) for verdict in verdicts],
        "Status": [STATUS_WORDS[verdict.status] for verdict in verdicts],
        "Rests on": _grounds_column(verdicts, comparison) if is_paired else [],
        "Interval": [format_interval(verdict) for verdict in verdicts],
        "Spread": [] if is_paired else [format_spread(verdict.current) for verdict in verdicts],
        "Usual": [] if is_paired else [format_usual(verdict) for verdict in verdicts],
        "Threshold": [_threshold_cell(verdict) for verdict in verdicts],
        "Limit": [format_limit(verdict.rule.limit) for verdict in verdicts],
    }
    columns = {title: cells for title, cells in all_columns.items() if any(cells)}
    return Section(
        header=list(columns),
        rows=list(zip(*columns.values(), strict=True)),
        title=f"Regression Report, against {_old_side_name(comparison)}",
        tones=[STATUS_TONES.get(verdict.status) for verdict in verdicts],
    )


def _grounds_column(verdicts: Sequence[Verdict], comparison: Comparison) -> list[str]:
    """Say what each verdict of a paired run rests on, unless they all rest on the pairs."""
    judged = [verdict for verdict in comparison.verdicts if verdict.threshold]
    if all(verdict.grounds == "pairs" for verdict in judged):
        return []
    return [_grounds_cell(verdict) for verdict in verdicts]


def _grounds_cell(verdict: Verdict) -> str:
    if not verdict.threshold:
        return ""
    return "pairs" if verdict.grounds == "pairs" else "stored value"


def _threshold_cell(verdict: Verdict) -> str:
    """Show a threshold only if it is an amount, which Delta alone would not explain."""
    threshold = verdict.threshold
    return format_threshold(threshold) if threshold and threshold.amount else ""


def _old_side_name(comparison: Comparison) -> str:
    """Name what a run was compared with."""
    if pairs := describe_pairs(comparison):
        return pairs
    baseline = comparison.baseline
    if baseline is None:
        return "its limits"
    if baseline.path and baseline.path.name != "baseline.md":
        return baseline.path.stem
    return f"the baseline of {baseline.date}" if baseline.date else "the baseline"


def values_table(run: Run) -> Section:
    """Tabulate the metrics of a run that is compared with nothing."""
    rows = []
    for metric in run.metrics:
        value = f"{format_rounded(metric)} {format_spread(metric)}".strip()
        rows.append([metric.name, value, metric.better])
    return Section(("Metric", "Value", "Better"), rows)


# Alarms and tests


def _rule_facts(verdict: Verdict) -> list[str]:
    """Name the threshold and the limit that a metric was held to."""
    facts = []
    if verdict.threshold:
        facts.append(f"threshold: {format_threshold(verdict.threshold)}")
    if verdict.rule.limit:
        facts.append(f"limit: {format_limit(verdict.rule.limit)}")
    return facts


def _alarm(verdict: Verdict, comparison: Comparison) -> Callout:
    tone = STATUS_TONES[verdict.status]
    title = f"{_ALARM_TITLES[verdict.status]}: {verdict_sentence(verdict)}"
    if verdict.untracked:
        has_baseline = comparison.run.evidence.untracked_against is not None
        return Callout(tone, title, untracked_lines(verdict, has_baseline))
    baseline, current = format_sides(verdict)
    lines = [f"baseline: {baseline}", f"current:  {current}", *_rule_facts(verdict)]
    if verdict.grounds == "outside":
        lines.append(
            "The baseline's own commit got worse too. Look at servers, dependencies and data."
        )
    if verdict.status == "changed":
        lines.append("Its direction is unknown: set Better to lower or higher in baseline.md.")
    return Callout(tone, title, lines)


def _metric_test(verdict: Verdict, comparison: Comparison, strict: bool) -> MetricTest:
    name = verdict.name
    status = verdict.status
    baseline, current = format_sides(verdict)
    figures = ", ".join([f"baseline: {baseline}", f"current: {current}", *_rule_facts(verdict)])
    if status in FAILING or (strict and status in DOUBTFUL):
        return MetricTest(name, "failure", verdict_sentence(verdict), figures)
    if status in ("inconclusive", "accepted"):
        return MetricTest(name, "skipped", verdict_sentence(verdict), figures)
    if strict and comparison.status == "no-baseline":
        return MetricTest(name, "failure", "There is no baseline", figures)
    if status in PASSING:
        return MetricTest(name, "passed", STATUS_WORDS[status], figures)
    return MetricTest(name, "skipped", STATUS_WORDS[status], figures)


def _doubt_test(doubt: Doubt, strict: bool) -> MetricTest:
    name = f"doubt: {doubt.reason}"
    return MetricTest(name, "failure" if strict else "skipped", doubt.sentence, figures="")
