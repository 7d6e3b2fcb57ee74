"""The dashboard: whether anything got worse on the main line, by how much, and since which commit.

It holds nothing that depends on when or where it was written, so that two watchers of one vault
do not keep rewriting it in turn.
"""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.history.overview import Overview, Trend, start_time
from agmo_bench.history.series import Series
from agmo_bench.history.verdicts import ALARMS
from agmo_bench.model import Baseline, Comparison, Verdict
from agmo_bench.report import dashboard_parts as parts
from agmo_bench.report.chart import stacked_chart
from agmo_bench.report.comparison import count_statuses
from agmo_bench.report.escape import inline, link
from agmo_bench.report.formatting import join_nonempty, pluralised, verdict_sentence
from agmo_bench.report.next_steps import next_steps
from agmo_bench.report.obsidian import folded_callout, write_callout
from agmo_bench.report.project_summary import (
    BenchmarkSummary,
    benchmarks_table,
    project_verdict,
    worst_status,
)
from agmo_bench.report.run_labels import commit_range, day_of, start_label, version_name
from agmo_bench.report.slots import PropertyValue, Slot
from agmo_bench.report.statuses import NOTABLE
from agmo_bench.report.templates import fill_template
from agmo_bench.report.verdict import no_baseline_callout, verdict_callout
from agmo_bench.settings.place import Place

CHART_NAME = r"chart-[0-9a-f]{8}\.svg"
_MAX_UNFOLDED_METRICS = 15
_USUAL_PANELS = 4
_MAX_PANELS = 6
_MAX_ONSETS = 6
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
    named: Sequence[
        BenchmarkSummary
    ]  # the named benchmarks; only the project's own dashboard has them
    older: int = 0  # runs of the main line that are not shown


def summary_of(name: str | None, overview: Overview) -> BenchmarkSummary | None:
    """Sum up a benchmark for its project's dashboard, or return None if it has no run."""
    comparison = overview.comparison
    if comparison is None:
        return BenchmarkSummary(name, "error") if overview.problem else None
    worst = ""
    since = ""
    trend = next((trend for trend in overview.trends if trend.verdict.status in NOTABLE), None)
    if trend:
        worst = verdict_sentence(trend.verdict)
        if onset := overview.onset(trend):
            commits = commit_range(onset.last_good, onset.first_bad)
            since = join_nonempty(", ", [day_of(onset.first_bad), commits])
    elif comparison.doubts:
        worst = comparison.doubts[0].reason
    return BenchmarkSummary(name, comparison.status, start_label(comparison.run), worst, since)


def _all_summaries(page: DashboardPage) -> list[BenchmarkSummary]:
    own = summary_of(page.name, page.overview)
    return [own, *page.named] if own else list(page.named)


def dashboard_properties(page: DashboardPage) -> dict[str, PropertyValue]:
    """Return a dashboard's properties. The status is the worst of all the benchmarks it shows."""
    own = summary_of(page.name, page.overview) or BenchmarkSummary(page.name, "")
    return {
        "bench_status": worst_status(_all_summaries(page)),
        "bench_latest": own.latest or None,
        "bench_worst": own.worst or None,
        "bench_since": own.since or None,
    }


def blank_dashboard_text(place: Place) -> str:
    """Write the text of a new dashboard, before its slots are filled."""
    up = f" · {link('../dashboard', 'All benchmarks')}" if place.name else ""
    title = inline(place.name or place.project)
    return fill_template("dashboard.md", title=title, project=place.project, up=up)


def dashboard_chart(page: DashboardPage) -> str | None:
    """Draw the metrics that got worse, and a few others if there is room. None if there is none."""
    worse = []
    others = []
    for verdict, series in page.overview.trends:
        if series is None or verdict.current is None:
            continue
        if verdict.status in ALARMS:
            worse.append((verdict, series))
        else:
            others.append((verdict, series))
    others.sort(key=_chart_priority)
    room = max(0, _USUAL_PANELS - len(worse))
    chosen = worse[:_MAX_PANELS] + others[:room]
    if not chosen:
        return None
    promoted = {baseline.source for baseline in page.baselines}
    return stacked_chart(chosen, page.overview.past, promoted)


def _chart_priority(trend: tuple[Verdict, Series]) -> tuple[bool, bool, bool]:
    """Sort improved metrics first, then those that had a step, and those not judged last."""
    verdict, series = trend
    return verdict.status == "off", verdict.status != "improved", not series.steps


def dashboard_slots(page: DashboardPage, chart_name: str | None) -> list[Slot]:
    """Write every slot of a dashboard. `chart_name` is the file of `dashboard_chart`."""
    overview = page.overview
    first_verdict, second_verdict = _verdicts(page)
    top_trends = overview.trends[:_MAX_UNFOLDED_METRICS]
    rest = overview.trends[_MAX_UNFOLDED_METRICS:]
    more = f"… and {len(rest)} more, under [[#More metrics|More metrics]]" if rest else ""
    chart = f"![[./_attachments/{chart_name}]]" if chart_name else ""
    bisect_commands = parts.bisect_commands(overview, page.name)
    return [
        Slot("verdict", first_verdict),
        Slot("overall", second_verdict),
        Slot("latest", _latest_run_line(page)),
        _under("Benchmarks", Slot("benchmarks", benchmarks_table(page.named), "table")),
        _under("Metrics", Slot("metrics", parts.metrics_table(top_trends), "table")),
        _under("Metrics", Slot("more", more)),
        _under("Charts", Slot("chart", chart)),
        _under("Charts", Slot("window", _sampling_notice(page))),
        _under("Steps", Slot("steps", parts.events_list(overview))),
        _under("Finding the commit", Slot("bisect", bisect_commands, "fence")),
        _under("Other branches", Slot("branches", parts.branches_table(page.branches), "table")),
        _under("Experiments", Slot("experiments", parts.experiments_table(overview), "table")),
        _under("Baseline changes", Slot("changes", parts.baselines_table(page.baselines), "table")),
        _under("Recent runs", Slot("runs", parts.recent_runs_table(overview), "table")),
        _under("More metrics", Slot("rest", "", "table")),  # removes version 0.1's unfolded table
        _under("More metrics", Slot("folded", _folded_metrics(rest), "folded")),
    ]


def _under(heading: str, slot: Slot) -> Slot:
    """Place a slot under a heading, which comes before all the later ones."""
    later_headings = _HEADINGS[_HEADINGS.index(heading) + 1 :]
    return slot._replace(heading=heading, before=later_headings)


def _verdicts(page: DashboardPage) -> tuple[str, str]:
    """Write the two callouts at the top: the benchmark's own verdict, and the whole project's."""
    own = _own_verdict(page.overview, page.name)
    overall = project_verdict(_all_summaries(page)) if page.named else ""
    if own and overall:
        return overall, own  # the worst news stands on top
    if own or overall:
        return own, overall
    return write_callout("info", "No runs yet"), ""


def _own_verdict(overview: Overview, name: str | None) -> str:
    comparison = overview.comparison
    if overview.problem:
        return write_callout("failure", "Not compared", [f"⚠ {inline(overview.problem)}"])
    if comparison is None:
        return ""
    if comparison.status == "no-baseline":
        steps = next_steps(comparison, name)
        if steps:
            return no_baseline_callout(steps[0])
    warnings = [*comparison.remarks, *_misordered_regression_warnings(overview)]
    return verdict_callout(comparison, _onset_phrases(overview), warnings)


def _onset_phrases(overview: Overview) -> dict[str, str]:
    """Say since when each of the worst metrics has been worse, in Markdown, by its name."""
    phrases = {}
    for trend in overview.trends[:_MAX_ONSETS]:
        if onset := overview.onset(trend):
            day = parts.run_link(onset.first_bad, day_of(onset.first_bad))
            commits = inline(commit_range(onset.last_good, onset.first_bad))
            phrases[trend.verdict.name] = join_nonempty(", ", [f" since {day}", commits])
    return phrases


def _misordered_regression_warnings(overview: Overview) -> list[str]:
    """Warn if the verdict is OK only because the newest run, which regressed, is not sorted last.

    A rebase can give the newest commit an older date than its parent has.
    """
    if overview.comparison is None or overview.comparison.status != "ok":
        return []
    live_runs = [
        run for run in overview.main_line if run.started and run.branch and not run.backfilled
    ]
    if not live_runs:
        return []
    newest = max(live_runs, key=start_time)
    if newest.status != "regression" or newest.commit == overview.main_line[-1].commit:
        return []
    return [
        f"The run of {start_label(newest)} regressed, but its commit {version_name(newest)} is "
        "dated before this one's, so it does not count as the latest."
    ]


def _latest_run_line(page: DashboardPage) -> str:
    comparison = page.overview.comparison
    if comparison is None:
        return ""
    run = comparison.run
    baseline = comparison.baseline
    label = "Latest on the main line" if page.branches else "Latest run"
    facts = [f"{label}: {parts.run_link(run, start_label(run))}"]
    facts += [inline(fact) for fact in (version_name(run), run.branch, run.host) if fact]
    if baseline and run.path and baseline.source == run.path.stem:
        facts.append("now the baseline")
    if run.backfilled:
        facts.append(f"backfilled, for a commit of {day_of(run)}")
    return " · ".join(facts)


def _folded_metrics(trends: Sequence[Trend]) -> str:
    if not trends:
        return ""
    statuses = count_statuses([trend.verdict for trend in trends])
    title = f"{pluralised(len(trends), 'more metric')}: {statuses}"
    return folded_callout(title, parts.metrics_table(trends))


def _sampling_notice(page: DashboardPage) -> str:
    """Say that only some of the runs are shown, if that is so."""
    if not page.older:
        return ""
    count = len(page.overview.main_line)
    command = "agmo-bench history"
    if page.name:
        command += f" --name {shlex.quote(page.name)}"
    return (
        f"These are {count} of {count + page.older} runs: "
        f"all the recent ones, and a sample of the older. `{command}` covers them all."
    )
