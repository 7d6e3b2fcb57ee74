"""A ranking of several sides, in words, in tables and as JSON."""

from collections.abc import Sequence
from itertools import chain

from agmo_bench.errors import join_names
from agmo_bench.judge.ranking import Ranking, RankingResult, SharedMetric, Standing
from agmo_bench.model import DOUBTFUL, FAILING, Comparison, Metric, Obstacle, Status, Verdict
from agmo_bench.report import svg
from agmo_bench.report.comparison import Report, comparison_report
from agmo_bench.report.formatting import (
    NOTHING,
    format_delta,
    format_interval,
    format_readable,
    format_rounded,
    pluralised,
    untracked_lines,
    verdict_sentence,
)
from agmo_bench.report.json_report import Document, metric_fields
from agmo_bench.report.next_steps import advice
from agmo_bench.report.sections import Callout, Section, fitted_table
from agmo_bench.report.statuses import STATUS_TONES
from agmo_bench.units import comparable, convert

_MAX_LABEL_WIDTH = 24  # columns, in a table's header
_MAX_FINDINGS = 5
# The words that follow "The second is".
_SECOND_SIDE_WORDS: dict[Status, str] = {
    "over-limit": "over its limit",
    "regression": "worse",
    "improved": "better",
    "ok": "within the threshold",
    "off": "not judged",
}
_ADVICE: dict[Obstacle, str] = {
    "budget": "Allow more time with --budget.",
    "max-pairs": "Raise --max-pairs, or use a quieter machine.",
    "interrupt": "It was interrupted; run it again.",
}


def _format_ratio(ratio: float) -> str:
    """Format a ratio with enough digits to show a small difference."""
    if ratio < 2:
        return f"{ratio:.2f}"
    return f"{ratio:.1f}" if ratio < 20 else f"{ratio:.0f}"


def format_relative(standing: Standing) -> str:
    """Format how many times worse a side is than the best, such as "1.25×"."""
    return f"{_format_ratio(standing.relative or 1)}×"


def _format_ratio_interval(standing: Standing) -> str:
    return " to ".join(map(_format_ratio, standing.interval or ()))


def _is_by_timings(ranking: Ranking) -> bool:
    metrics = chain.from_iterable(shared.by_side for shared in ranking.ranked_metrics)
    return all(metric.is_timing for metric in metrics if metric)


def _compare_sides(ranking: Ranking, best: Standing, other: Standing) -> str:
    """Say how the best side stands against another."""
    first = best.side.label
    second = other.side.label
    if other.has_failures and not best.has_failures:
        return f"{first} comes before {second}, which has failures"
    if other.rank == best.rank:
        return f"{first} and {second} cannot be told apart"
    better = "faster" if _is_by_timings(ranking) else "better"
    interval = f" ({_format_ratio_interval(other)})" if other.interval else ""
    return f"{first} is {format_relative(other)} {better} than {second}{interval}"


def ranking_callout(result: RankingResult) -> Callout:
    """Write the opening callout, which sets the best side against each of the others.

    A ranking is not a verdict, so it is never green.
    """
    ranking = result.ranking
    doubts = result.comparison.doubts if result.comparison else ranking.doubts
    warnings = [doubt.sentence for doubt in doubts]
    if not ranking.ranked_metrics:
        reason = "No metric has both a known direction and a value above zero on every side."
        action = "Set Better to lower or higher in baseline.md, or add --time."
        return Callout("warning", "Not ranked", [reason, action], warnings)
    best, *others = ranking.best_first
    title, *lines = (_compare_sides(ranking, best, other) for other in others)
    return Callout("warning" if doubts else "info", title, lines, warnings)


def standings_table(ranking: Ranking) -> Section:
    """Tabulate the sides, best first. The table is empty if they could not be ranked."""
    standings = ranking.best_first if ranking.ranked_metrics else []
    rows = [_standing_row(standing) for standing in standings]
    return fitted_table(("Side", "Rank", "Relative", "Interval", "Runs"), rows)


def _standing_row(standing: Standing) -> list[str]:
    return [
        standing.side.label,
        str(standing.rank),
        format_relative(standing),
        _format_ratio_interval(standing),
        str(standing.side.run.evidence.runs),
    ]


def metrics_table(result: RankingResult) -> Section:
    """Tabulate the metrics, with a column for each side.

    With two sides, further columns judge the second against the first.
    """
    labels = [standing.side.label for standing in result.ranking.standings]
    titles = svg.distinct_titles(labels, _MAX_LABEL_WIDTH)
    rows = []
    tones = []
    for shared in result.ranking.metrics:
        verdict = _find_verdict(shared, result.comparison)
        rows.append([shared.name, *_value_cells(shared.by_side), *_verdict_cells(verdict)])
        tones.append(STATUS_TONES.get(verdict.status) if verdict else None)
    header = ("Metric", *titles, "Delta", "Interval", "The second is")
    return fitted_table(header, rows)._replace(tones=tones)


def _find_verdict(shared: SharedMetric, comparison: Comparison | None) -> Verdict | None:
    if comparison is None:
        return None
    names = [metric.name for metric in shared.by_side if metric]
    return next((verdict for verdict in comparison.verdicts if verdict.name in names), None)


def _value_cells(metrics: Sequence[Metric | None]) -> list[str]:
    """Format one metric's value on every side, in one unit if they can be converted."""
    present = [metric for metric in metrics if metric]
    unit = present[0].unit
    if not all(comparable(metric.unit, unit) for metric in present):
        return [format_rounded(metric) for metric in metrics]
    values = [convert(metric.value, metric.unit, unit) for metric in present]
    cells = iter(format_readable(values, unit))
    return [next(cells) if metric else NOTHING for metric in metrics]


def _verdict_cells(verdict: Verdict | None) -> list[str]:
    if verdict is None:
        return ["", "", ""]
    words = _SECOND_SIDE_WORDS.get(verdict.status, verdict.status)
    return [format_delta(verdict), format_interval(verdict), words]


def ranking_footnotes(result: RankingResult) -> list[str]:
    """Say what a ranking rests on, and which ranks are not settled."""
    ranking = result.ranking
    names = [metric.name for metric in ranking.ranked_metrics]
    sentences = []
    if len(names) > 1:
        sentences.append(f"The ranking is by the geometric mean of {join_names(names, 4)}.")
    elif names and len(ranking.metrics) > 1:
        sentences.append(f"The ranking is by {names[0]} alone.")
    unsettled = [standing.side.label for standing in ranking.standings if not standing.is_settled]
    if not ranking.is_paired:
        if names:
            sentences.append(
                "These runs were made at different times, "
                "so sides that differ by less than the threshold share a rank. "
                "`agmo-bench ab` with --rev runs them in turn."
            )
    elif result.comparison:
        sentences.append("Delta is the median of the pairs' changes.")
    elif unsettled:
        action = _ADVICE.get(result.obstacle, "")
        sentences.append(
            f"The ranks of {join_names(unsettled, 4)} are not settled. {action}".strip()
        )
    return sentences


def second_side_callout(result: RankingResult) -> Callout | None:
    """Say whether the second of two sides is worse than the first, which decides the exit code."""
    comparison = result.comparison
    if comparison is None or comparison.error:
        return None
    first, second = (standing.side.label for standing in result.ranking.standings)
    if comparison.status == "ok":
        return Callout("info", f"{second} is not worse than {first} by the threshold")
    lines = []
    for verdict in comparison.having("over-limit", *DOUBTFUL)[:_MAX_FINDINGS]:
        lines += [verdict_sentence(verdict), *untracked_lines(verdict, has_baseline=False)]
    if failing := comparison.having(*FAILING):
        names = join_names([verdict.name for verdict in failing], 3)
        return Callout("warning", f"{second} is worse than {first} in {names}", lines)
    if comparison.doubts:
        return Callout("warning", f"Not cleared: {comparison.doubts[0].reason}", lines)
    doubtful = pluralised(len(comparison.having(*DOUBTFUL)), "metric")
    return Callout("warning", f"Not cleared: {doubtful} left open", lines)


def ranking_report(title: str, result: RankingResult, strict: bool) -> Report:
    """Build the report of a ranking. With two sides, it has the status of their comparison."""
    opening = ranking_callout(result)
    report = Report(
        title,
        "no-baseline",  # nothing is judged
        opening.title,
        table=metrics_table(result),
        footnotes=ranking_footnotes(result),
        warnings=opening.warnings,
        ranking=opening,
        sections={"places": standings_table(result.ranking)},
    )
    if result.comparison is None:
        return report
    judged = comparison_report(title, result.comparison, strict)
    report = report._replace(
        status=judged.status,
        headline=judged.headline,
        error=judged.error,
        warnings=judged.warnings,
        checks=judged.checks,
        advice=advice(result.comparison),
    )
    verdict = second_side_callout(result)
    if verdict is None:
        return report
    return report._replace(headline=verdict.title, footnotes=[*report.footnotes, *verdict.lines])


def sides_fields(ranking: Ranking) -> list[Document]:
    """Return the JSON fields of each side, in the order in which they were given."""
    return [_side_fields(standing) for standing in ranking.standings]


def _side_fields(standing: Standing) -> Document:
    run = standing.side.run
    return {
        "label": standing.side.label,
        "rank": standing.rank,
        "relative": None if standing.relative is None else round(standing.relative, 6),
        "interval": standing.interval,
        "run_count": run.evidence.runs,
        "metrics": [metric_fields(metric) for metric in run.metrics],
    }
