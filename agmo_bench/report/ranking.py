"""A ranking in words, in tables and as JSON."""

from collections.abc import Sequence

from agmo_bench.errors import listed
from agmo_bench.judge.ranking import Ranking, RankingResult, SharedMetric, Standing
from agmo_bench.model import DOUBTFUL, FAILING, Comparison, Metric, Obstacle, Status, Verdict
from agmo_bench.report import svg
from agmo_bench.report.figures import (
    NOTHING,
    counted,
    finding,
    readable,
    shown_delta,
    shown_interval,
    shown_value,
    untracked_lines,
)
from agmo_bench.report.json_report import Document, metric_fields
from agmo_bench.report.next_steps import advice
from agmo_bench.report.report import TONES, Report, comparison_report
from agmo_bench.report.sections import Callout, Section, fitted
from agmo_bench.units import comparable, convert

_WIDEST_LABEL = 24  # columns, at the head of a table
_MOST_LINES = 5
_WORDS: dict[Status, str] = {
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


def times(ratio: float) -> str:
    """Write a ratio with enough digits to show a small difference."""
    return f"{ratio:.{2 if ratio < 2 else 1 if ratio < 20 else 0}f}"


def _shown_interval(place: Standing) -> str:
    return " to ".join(map(times, place.interval or ()))


def _comparative(ranking: Ranking) -> str:
    metrics = [metric for shared in ranking.ranked_metrics for metric in shared.by_side if metric]
    return "faster" if all(metric.is_timing for metric in metrics) else "better"


def _sentence(ranking: Ranking, best: Standing, other: Standing) -> str:
    first = best.measured.label
    second = other.measured.label
    if other.has_failures and not best.has_failures:
        return f"{first} comes before {second}, which has failures"
    if other.rank == best.rank:
        return f"{first} and {second} cannot be told apart"
    interval = f" ({_shown_interval(other)})" if other.interval else ""
    return (
        f"{first} is {times(other.relative or 1)}× {_comparative(ranking)} than {second}{interval}"
    )


def lead(ranked: RankingResult) -> Callout:
    """Set the best side against each of the others.

    A ranking is no verdict, so it is never green.
    """
    ranking = ranked.ranking
    doubts = ranked.comparison.doubts if ranked.comparison else ranking.doubts
    warnings = [doubt.sentence for doubt in doubts]
    if not ranking.ranked_metrics:
        reason = "No metric has a known direction, and a value above zero on every side."
        action = "Set Better to lower or higher in baseline.md, or add --time."
        return Callout("warning", "Not ranked", [reason, action], warnings)
    best, *others = ranking.best_first
    title, *lines = (_sentence(ranking, best, other) for other in others)
    return Callout("warning" if doubts else "info", title, lines, warnings)


def places_table(ranking: Ranking) -> Section:
    rows = []
    for place in ranking.best_first if ranking.ranked_metrics else ():
        relative = f"{times(place.relative or 1)}×"
        runs = str(place.measured.run.evidence.runs)
        rows.append([place.measured.label, str(place.rank), relative, _shown_interval(place), runs])
    return fitted(("Side", "Rank", "Relative", "Interval", "Runs"), rows)


def _values(metrics: Sequence[Metric | None]) -> list[str]:
    """Show one metric of every side, in one unit where that can be done."""
    present = [metric for metric in metrics if metric]
    unit = present[0].unit
    if not all(comparable(metric.unit, unit) for metric in present):
        return list(map(shown_value, metrics))
    texts = iter(readable([convert(metric.value, metric.unit, unit) for metric in present], unit))
    return [next(texts) if metric else NOTHING for metric in metrics]


def _verdict_on(shared: SharedMetric, comparison: Comparison | None) -> Verdict | None:
    names = [metric.name for metric in shared.by_side if metric]
    verdicts = comparison.verdicts if comparison else ()
    return next((verdict for verdict in verdicts if verdict.name in names), None)


def metrics_table(ranked: RankingResult) -> Section:
    """Give each side a column. Of two, further columns judge the second against the first."""
    labels = [place.measured.label for place in ranked.ranking.places]
    titles = svg.distinct_titles(labels, _WIDEST_LABEL)
    rows = []
    tones = []
    for shared in ranked.ranking.metrics:
        verdict = _verdict_on(shared, ranked.comparison)
        judged = ["", "", ""]
        if verdict:
            word = _WORDS.get(verdict.status, verdict.status)
            judged = [shown_delta(verdict), shown_interval(verdict), word]
        rows.append([shared.name, *_values(shared.by_side), *judged])
        tones.append(TONES.get(verdict.status) if verdict else None)
    header = ("Metric", *titles, "Delta", "Interval", "The second is")
    return fitted(header, rows)._replace(tones=tones)


def footnotes(ranked: RankingResult) -> list[str]:
    ranking = ranked.ranking
    names = [metric.name for metric in ranking.ranked_metrics]
    notes = []
    if len(names) > 1:
        notes.append(f"The ranking is by the geometric mean of {listed(names, 4)}.")
    elif names and len(ranking.metrics) > 1:
        notes.append(f"The ranking is by {names[0]} alone.")
    if names and not ranking.is_paired:
        notes.append(
            "These runs were made at different times, "
            "so only a difference of the threshold parts them. "
            "`agmo-bench ab` with --rev runs them in turn."
        )
    if ranking.is_paired and ranked.comparison:
        notes.append("Delta is the median of the pairs' changes.")
    unsettled = [place.measured.label for place in ranking.places if not place.is_settled]
    if unsettled and ranking.is_paired and not ranked.comparison:
        action = _ADVICE.get(ranked.obstacle, "")
        notes.append(f"The places of {listed(unsettled, 4)} are not settled. {action}".strip())
    return notes


def judgement_of_the_second(ranked: RankingResult) -> Callout | None:
    """Say what decides the exit code of two sides."""
    comparison = ranked.comparison
    if comparison is None or comparison.error:
        return None
    first, second = (place.measured.label for place in ranked.ranking.places)
    lines = []
    for verdict in comparison.having("over-limit", *DOUBTFUL)[:_MOST_LINES]:
        lines += [f"{verdict.name} {finding(verdict)}", *untracked_lines(verdict, False)]
    if failing := comparison.having(*FAILING):
        names = listed([verdict.name for verdict in failing], 3)
        return Callout("warning", f"{second} is worse than {first} in {names}", lines)
    if comparison.status != "ok":
        unsure = f"{counted(len(comparison.having(*DOUBTFUL)), 'metric')} left open"
        reason = comparison.doubts[0].reason if comparison.doubts else unsure
        return Callout("warning", f"Not cleared: {reason}", lines)
    return Callout("info", f"{second} is not worse than {first} by the threshold")


def ranking_report(title: str, ranked: RankingResult, strict: bool) -> Report:
    opening = lead(ranked)
    report = Report(
        title,
        "no-baseline",  # nothing is judged
        opening.title,
        table=metrics_table(ranked),
        footnotes=footnotes(ranked),
        warnings=opening.warnings,
        lead=opening,
        sections={"places": places_table(ranked.ranking)},
    )
    if ranked.comparison is None:
        return report
    judged = comparison_report(title, ranked.comparison, strict)
    second = judgement_of_the_second(ranked)
    return report._replace(
        status=judged.status,
        headline=second.title if second else judged.headline,
        error=judged.error,
        footnotes=[*report.footnotes, *(second.lines if second else ())],
        warnings=judged.warnings,
        checks=judged.checks,
        next_step=advice(ranked.comparison),
    )


def sides_fields(ranking: Ranking) -> list[Document]:
    return [
        {
            "label": place.measured.label,
            "rank": place.rank,
            "relative": place.relative and round(place.relative, 6),
            "interval": place.interval,
            "run_count": place.measured.run.evidence.runs,
            "metrics": list(map(metric_fields, place.measured.run.metrics)),
        }
        for place in ranking.places
    ]
