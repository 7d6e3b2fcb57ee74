"""The dashboard: whether anything got worse on the main line, by how much, and since which commit.

It holds nothing that depends on when or where it was written, so that two watchers of one vault
come to rest.
"""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.history.overview import Overview
from agmo_bench.history.series import Series
from agmo_bench.model import DOUBTFUL, FAILING, Baseline, Comparison, Run, Verdict
from agmo_bench.report import dashboard_parts as parts
from agmo_bench.report.chart import chart
from agmo_bench.report.escape import inline, link
from agmo_bench.report.figures import counted, finding
from agmo_bench.report.next_steps import next_steps
from agmo_bench.report.obsidian import folded, quoted
from agmo_bench.report.page import step_line
from agmo_bench.report.project_page import Summary, benchmarks_table, project_verdict, worst_status
from agmo_bench.report.report import tally
from agmo_bench.report.slots import PropertyValue, Slot
from agmo_bench.report.templates import fill
from agmo_bench.report.trends import commit_range, day_of, version_name, when
from agmo_bench.report.verdict import callout
from agmo_bench.settings.place import Place

CHART_NAME = r"chart-[0-9a-f]{8}\.svg"
_TOP_METRICS = 15
_USUAL_CHARTS = 4
_MOST_CHARTS = 6
_HEADINGS = (
    "Benchmarks", "Metrics", "Charts", "Steps", "Finding the commit", "Other branches",
    "Experiments", "Baseline changes", "Recent runs", "More metrics", "All runs",
)  # fmt: skip


class DashboardPage(NamedTuple):
    """All that a dashboard shows."""

    name: str | None
    overview: Overview
    branches: Sequence[Comparison]  # the last run of each other branch, judged
    baselines: Sequence[Baseline]  # the present one and those before it, newest first
    named: Sequence[Summary]  # the project's own dashboard only
    older: int = 0  # runs of the main line that are not shown


def onset_of(verdict: Verdict, series: Series | None, overview: Overview) -> tuple[Run, str] | None:
    """The first run that was as bad, and the commits that led to it."""
    index = overview.past.regressed_since(series, verdict) if series else None
    if series is None or index is None or (index == 0 and len(series.points) > 1):
        return None
    run = series.points[index].run
    return run, commit_range(series.points[index - 1].run if index else None, run)


def summary_of(name: str | None, overview: Overview) -> Summary | None:
    comparison = overview.comparison
    if comparison is None:
        return Summary(name, "error", "", "", "") if overview.problem else None
    worst = ""
    since = ""
    if notable := [
        row for row in overview.rows if row[0].status in (*FAILING, *DOUBTFUL, "accepted")
    ]:
        verdict, series = notable[0]
        worst = f"{verdict.name} {finding(verdict)}"
        if onset := onset_of(verdict, series, overview):
            since = ", ".join(filter(None, (day_of(onset[0]), onset[1])))
    elif comparison.doubts:
        worst = comparison.doubts[0].reason
    return Summary(name, comparison.status, when(comparison.run), worst, since)


def _summaries(page: DashboardPage) -> list[Summary]:
    own = summary_of(page.name, page.overview)
    return [*filter(None, [own]), *page.named]


def dashboard_properties(page: DashboardPage) -> dict[str, PropertyValue]:
    own = summary_of(page.name, page.overview) or Summary(None, "", "", "", "")
    return {
        "bench_status": worst_status(_summaries(page)),
        "bench_latest": own.latest or None,
        "bench_worst": own.worst or None,
        "bench_since": own.since or None,
    }


def blank_dashboard_text(place: Place) -> str:
    """Write the text of a new dashboard, before its slots are filled."""
    up = f" · {link('../dashboard', 'All benchmarks')}" if place.name else ""
    title = inline(place.name or place.project)
    return fill("dashboard.md", title=title, project=place.project, up=up)


def dashboard_chart(page: DashboardPage) -> str | None:
    """What got worse matters most, then what moved."""
    rows = [
        (verdict, series) for verdict, series in page.overview.rows if series and verdict.current
    ]
    alarms = [row for row in rows if row[0].status in (*FAILING, "changed")][:_MOST_CHARTS]
    others = [row for row in rows if row[0].status not in (*FAILING, "changed")]
    others.sort(
        key=lambda row: (row[0].status == "off", row[0].status != "improved", not row[1].steps)
    )
    chosen = alarms + others[: max(0, _USUAL_CHARTS - len(alarms))]
    return (
        chart(chosen, page.overview.past, {baseline.source for baseline in page.baselines})
        if chosen
        else None
    )


def _own_verdict(overview: Overview, name: str | None) -> str:
    if overview.problem:
        return quoted("failure", "Not compared", [f"⚠ {inline(overview.problem)}"])
    if overview.comparison is None:
        return ""
    since = {
        verdict.name: f" since {parts.run_link(onset[0], day_of(onset[0]))}"
        + (onset[1] and f", {inline(onset[1])}")
        for verdict, series in overview.rows[:_MOST_CHARTS]
        if (onset := onset_of(verdict, series, overview))
    }
    if overview.comparison.status == "no-baseline" and (
        steps := next_steps(overview.comparison, name)
    ):
        return quoted("info", "No baseline yet", map(step_line, steps[:1]))
    return callout(
        overview.comparison, since, [*overview.comparison.remarks, *_passed_over(overview)]
    )


def _passed_over(overview: Overview) -> list[str]:
    """Warn where the newest run regressed, but is not the last in the history.

    A rebase can give the newest commit an older date than its parent has.
    """
    made = [run for run in overview.main if run.started and run.branch and not run.backfilled]
    newest = max(made, key=lambda run: run.started.timestamp() if run.started else 0, default=None)
    is_green = overview.comparison is not None and overview.comparison.status == "ok"
    if not (
        is_green
        and newest
        and newest.status == "regression"
        and newest.commit != overview.main[-1].commit
    ):
        return []
    return [
        f"The run of {when(newest)} regressed, but its commit {version_name(newest)} is dated "
        "before this one's."
    ]


def _latest_run(page: DashboardPage) -> str:
    comparison = page.overview.comparison
    if comparison is None:
        return ""
    run = comparison.run
    baseline = comparison.baseline
    facts = [inline(fact) for fact in (version_name(run), run.branch, run.host) if fact]
    if baseline and run.path and baseline.source == run.path.stem:
        facts.append("now the baseline")
    label = "Latest on the main line" if page.branches else "Latest run"
    if run.backfilled:
        facts.append(f"backfilled, for a commit of {day_of(run)}")
    return " · ".join([f"{label}: {parts.run_link(run, when(run))}", *facts])


def _folded_metrics(rows: Sequence[tuple[Verdict, Series | None]]) -> str:
    title = f"{counted(len(rows), 'more metric')}: {tally([verdict for verdict, _ in rows])}"
    return folded(title, parts.metric_table(rows)) if rows else ""


def _window(page: DashboardPage) -> str:
    shown = len(page.overview.main)
    command = "agmo-bench history" + (f" --name {shlex.quote(page.name)}" if page.name else "")
    return (
        f"These are {shown} of {shown + page.older} runs: "
        "all the recent ones, and a sample of the older. "
        f"`{command}` covers them all."
        if page.older
        else ""
    )


def dashboard_slots(page: DashboardPage, chart_name: str | None) -> list[Slot]:
    def under(heading: str, slot: Slot) -> Slot:
        return slot._replace(heading=heading, before=_HEADINGS[_HEADINGS.index(heading) + 1 :])

    overview = page.overview
    own = _own_verdict(overview, page.name)
    overall = project_verdict(_summaries(page)) if page.named else ""
    # The worst news stands on top.
    first, second = (overall, own) if own and overall else (own, overall)
    rest = overview.rows[_TOP_METRICS:]
    more = f"… and {len(rest)} more, under [[#More metrics|More metrics]]" if rest else ""
    return [
        Slot("verdict", first if first or second else quoted("info", "No runs yet")),
        Slot("overall", second),
        Slot("latest", _latest_run(page)),
        under("Benchmarks", Slot("benchmarks", benchmarks_table(page.named), "table")),
        under(
            "Metrics", Slot("metrics", parts.metric_table(overview.rows[:_TOP_METRICS]), "table")
        ),
        under("Metrics", Slot("more", more)),
        under("Charts", Slot("chart", f"![[./_attachments/{chart_name}]]" if chart_name else "")),
        under("Charts", Slot("window", _window(page))),
        under("Steps", Slot("steps", parts.events_list(overview))),
        under(
            "Finding the commit",
            Slot("bisect", parts.bisect_commands(overview, page.name), "fence"),
        ),
        under("Other branches", Slot("branches", parts.branches_table(page.branches), "table")),
        under("Experiments", Slot("experiments", parts.experiments_table(overview), "table")),
        under("Baseline changes", Slot("changes", parts.baseline_changes(page.baselines), "table")),
        under("Recent runs", Slot("runs", parts.recent_runs(overview), "table")),
        under("More metrics", Slot("rest", "", "table")),  # version 0.1 had them in the open
        under("More metrics", Slot("folded", _folded_metrics(rest), "folded")),
    ]
