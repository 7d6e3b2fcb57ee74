"""The part of a project's dashboard that sums up all its benchmarks."""

from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.model import OUTCOMES
from agmo_bench.report.escape import NO_BREAK_SPACE, inline, link
from agmo_bench.report.formatting import NOTHING, and_more, pluralised
from agmo_bench.report.obsidian import bulleted, wrapping_cell, write_callout
from agmo_bench.report.statuses import OUTCOME_WORDS, outcome_rank, regressions_first
from agmo_bench.report.tables import escape_bars, markdown_table

_COLUMNS = ("Benchmark", "Verdict", "Latest run", "Worst", "Since")
_MAX_LINES = 5


class BenchmarkSummary(NamedTuple):
    """A benchmark, as its project's dashboard shows it.

    The benchmark's own dashboard keeps this in its properties.
    """

    name: str | None
    status: str  # an `Outcome`, unless a person typed over it
    latest: str = ""  # when the latest run began
    worst: str = ""  # the worst finding
    since: str = ""  # the day and the commits where that began


def worst_status(summaries: Sequence[BenchmarkSummary]) -> str | None:
    """Return the worst of the benchmarks' outcomes, or None if there is no benchmark."""
    ranks = [outcome_rank(summary.status) for summary in summaries]
    return OUTCOMES[min(ranks)] if ranks else None


def project_verdict(summaries: Sequence[BenchmarkSummary]) -> str:
    """Write a callout that says which benchmarks are not OK, and since when."""
    total = pluralised(len(summaries), "benchmark")
    not_ok = [summary for summary in summaries if summary.status != "ok"]
    if not not_ok:
        return write_callout("success", f"No regression in {total}")
    if all(summary.status == "no-baseline" for summary in not_ok):
        title = f"No baseline yet for {len(not_ok)} of {total}"
        return write_callout("info", title, ["`agmo-bench update-baseline --name NAME` sets one."])
    not_ok.sort(key=lambda summary: regressions_first(summary.status))
    lines = [_problem_line(summary) for summary in not_ok[:_MAX_LINES]]
    lines += and_more(len(not_ok), _MAX_LINES)
    regressed = sum(summary.status == "regression" for summary in not_ok)
    if regressed:
        return write_callout("danger", f"Regression in {regressed} of {total}", bulleted(lines))
    return write_callout("warning", f"Not cleared in {len(not_ok)} of {total}", bulleted(lines))


def _problem_line(summary: BenchmarkSummary) -> str:
    problem = summary.worst or OUTCOME_WORDS.get(summary.status, summary.status)
    since = f" since {inline(summary.since)}" if summary.since else ""
    return f"{_dashboard_link(summary)}: {inline(problem)}{since}"


def _dashboard_link(summary: BenchmarkSummary) -> str:
    return link(f"{summary.name}/dashboard", summary.name) if summary.name else "(unnamed)"


def benchmarks_table(summaries: Sequence[BenchmarkSummary]) -> str:
    """Tabulate the benchmarks, worst first."""
    worst_first = sorted(summaries, key=lambda summary: outcome_rank(summary.status))
    rows = [_row(summary) for summary in worst_first]
    return markdown_table(_COLUMNS, rows) if rows else ""


def _row(summary: BenchmarkSummary) -> list[str]:
    return [
        escape_bars(_dashboard_link(summary)),
        OUTCOME_WORDS.get(summary.status, NOTHING).replace(" ", NO_BREAK_SPACE),
        inline(summary.latest),
        wrapping_cell(summary.worst),
        inline(summary.since),
    ]
