"""Each benchmark's page, each metric's page, and the verdicts on the front page.

Throughout, `home` is the path from the page that is being written to the benchmark's folder.
"""

from collections.abc import Iterator, Sequence

from agmo_bench.history.events import Event, find_events
from agmo_bench.history.overview import Trend
from agmo_bench.history.series import Series
from agmo_bench.model import Outcome, Verdict
from agmo_bench.report.chart import Panel, single_chart
from agmo_bench.report.comparison import headline_of
from agmo_bench.report.events import describe_steps, event_details, warning_mark
from agmo_bench.report.forge import commit_url, compare_url
from agmo_bench.report.formatting import and_more, capitalised, describe_verdict, pluralised
from agmo_bench.report.html import Html, callout_html, join_html, link, list_html, section_html, tag
from agmo_bench.report.run_labels import commit_range, day_of, short_subject, start_label
from agmo_bench.report.sections import Callout, fitted_table
from agmo_bench.report.site.layout import (
    FILTER_BOX,
    File,
    PublishedBenchmark,
    framed_page,
    script_json,
)
from agmo_bench.report.site.run_pages import runs_table
from agmo_bench.report.statuses import NOTABLE, STATUS_TONES, outcome_tone, regressions_first
from agmo_bench.report.trends import TREND_COLUMNS, trend_cells

_MAX_FINDINGS = 5
_MAX_UNFOLDED_EVENTS = 15
_RECENT_RUNS = 10
_SPARKLINE_BARS = 16
_MAX_CHART_BYTES = 600_000  # on a benchmark's page; the other charts are only on their metrics'
_CHART_TOOLS = tag(
    "p",
    "Point at a chart to see a run, and click to open it. Drag to zoom. ",
    "From the keyboard, use the arrows, Enter, + and -. ",
    tag("button", "Show all runs", type="button", id="reset", hidden=""),
    class_="tools aside",
    hidden="",
)


# Verdicts


def project_verdicts(benchmarks: Sequence[PublishedBenchmark]) -> list[Html]:
    """Write every benchmark's verdict for the front page, the worst first."""
    ordered = sorted(benchmarks, key=lambda benchmark: regressions_first(_outcome(benchmark)))
    return [verdict_html(benchmark, benchmark.folder_url, with_name=True) for benchmark in ordered]


def verdict_html(benchmark: PublishedBenchmark, home: str = "", with_name: bool = False) -> Html:
    """Write a callout that says whether anything is worse, what, and since which commit."""
    overview = benchmark.overview
    outcome = _outcome(benchmark)
    notable = [trend for trend in overview.trends if trend.verdict.status in NOTABLE]
    lines: list[str] = [_finding_line(trend, benchmark, home) for trend in notable[:_MAX_FINDINGS]]
    lines += and_more(len(notable), _MAX_FINDINGS)
    if outcome == "no-baseline" and overview.events:
        lines.append(join_html("Last change: ", _event_line(overview.events[-1], benchmark, home)))
    if overview.main_line:
        run = overview.main_line[-1]
        latest = join_html("Latest run: ", benchmark.run_link(run, start_label(run), home))
        lines.append(join_html(latest, benchmark.commit_link(run), by=", at "))

    comparison = overview.comparison
    headline = headline_of(comparison) if comparison else "the latest run cannot be read"
    title = capitalised(headline)
    if with_name and benchmark.name:
        title = join_html(link(f"{home}index.html", benchmark.name), f": {headline}")
    return callout_html(Callout(outcome_tone(outcome), title, lines))


def _outcome(benchmark: PublishedBenchmark) -> Outcome:
    overview = benchmark.overview
    if overview.comparison:
        return overview.comparison.status
    return "error" if overview.problem else "no-baseline"


def _finding_line(trend: Trend, benchmark: PublishedBenchmark, home: str) -> Html:
    """Say what happened to a metric, and since when if that is known."""
    verdict, series = trend
    line = join_html(
        benchmark.metric_link(series, verdict.name, home), f" {describe_verdict(verdict)}"
    )
    onset = benchmark.overview.onset(trend)
    if onset is None:
        return line
    run = onset.first_bad
    line = join_html(line, " since ", benchmark.run_link(run, day_of(run), home))
    commits = link(commit_url(run, benchmark.forge), commit_range(onset.last_good, run))
    if subject := short_subject(run):
        commits = join_html(commits, f"“{subject}”", by=", ending in ")
    return join_html(line, commits, by=", ")


def _event_line(event: Event, benchmark: PublishedBenchmark, home: str) -> Html:
    day = benchmark.run_link(event.after, day_of(event.after), home)
    headline = join_html(warning_mark(event), describe_steps(event), " on ", day)
    commits = link(compare_url(event, benchmark.forge), commit_range(event.before, event.after))
    return join_html(headline, commits, *event_details(event), by=", ")


# Pages


def benchmark_files(
    project: str, benchmark: PublishedBenchmark, verdicts: Sequence[str]
) -> Iterator[File]:
    """Yield each metric's page, the flame graphs, and the main page with `verdicts` on top."""
    charts = []
    chart_bytes = 0
    left_out = 0
    for verdict, series in _all_trends(benchmark):
        if series is None:
            continue
        tall_chart = _chart_html(verdict, series, benchmark, is_tall=True)
        yield _metric_page(project, benchmark, verdict, series, tall_chart)
        chart_bytes += len(tall_chart)
        if verdict.current and chart_bytes <= _MAX_CHART_BYTES:
            chart = _chart_html(verdict, series, benchmark)
            caption = tag("figcaption", benchmark.metric_link(series, verdict.name))
            charts.append(tag("figure", chart, caption, class_="chart"))
        else:
            left_out += 1
    for index, flame in enumerate(benchmark.flames):
        yield f"{benchmark.folder}flames/{index}.svg", flame.svg
    body = [*verdicts, *_benchmark_body(benchmark, charts, left_out)]
    yield framed_page("index.html", project, benchmark.name or project, body, benchmark)


def _all_trends(benchmark: PublishedBenchmark) -> list[Trend]:
    """List the judged metrics, and then those that only earlier runs have."""
    trends = list(benchmark.overview.trends)
    judged = {id(trend.series) for trend in trends}
    for series in benchmark.overview.series:
        if id(series) not in judged:
            trends.append(Trend(Verdict("missing", None, series.latest), series))
    return trends


def _metric_page(
    project: str, benchmark: PublishedBenchmark, verdict: Verdict, series: Series, chart: Html
) -> File:
    events = find_events([series], {verdict.name: verdict.better})
    figure = tag("figure", chart, class_="chart")
    body = [_CHART_TOOLS, figure, _events_html(events, benchmark, "../")]
    return framed_page(benchmark.metric_path(series), project, verdict.name, body, benchmark)


def _benchmark_body(
    benchmark: PublishedBenchmark, charts: Sequence[str], left_out: int
) -> Iterator[str]:
    """Yield the parts of a benchmark's page. `left_out` counts the charts that it lacks."""
    overview = benchmark.overview
    yield FILTER_BOX
    yield _CHART_TOOLS
    yield tag("div", *charts, class_="charts filtered")
    if left_out:
        hint = f"{pluralised(left_out, 'more chart')}: follow a metric's name in the table below."
        yield tag("p", hint, class_="aside")
    yield tag("h2", "Metrics")
    yield _metrics_table(benchmark)
    yield _events_html(overview.events, benchmark, "")
    yield from _flames_html(benchmark)
    yield tag("h2", "Recent runs")
    yield runs_table(overview.runs[-_RECENT_RUNS:], benchmark, "")
    links = [
        link("runs/index.html", f"All {pluralised(len(overview.runs), 'run')}"),
        link("results.csv", "Download as CSV"),
    ]
    if benchmark.forge:
        links.append(link(benchmark.forge, "Repository"))
    yield tag("p", join_html(*links, by=" · "))


def _chart_html(
    verdict: Verdict, series: Series, benchmark: PublishedBenchmark, is_tall: bool = False
) -> Html:
    """Draw a metric's chart, followed by the data that the script needs."""
    if verdict.current is None:  # show its last value, with no baseline
        verdict = Verdict("new", series.latest, None)
    panel = Panel(verdict, series, benchmark.overview.past, benchmark.promoted, is_tall=is_tall)
    data = tag("script", Html(script_json(panel.script_data())), type="application/json")
    return join_html(Html(single_chart(panel)), data)


def _metrics_table(benchmark: PublishedBenchmark) -> Html:
    rows = []
    tones = []
    for trend in _all_trends(benchmark):
        name, *figures = trend_cells(trend, _SPARKLINE_BARS)
        rows.append([benchmark.metric_link(trend.series, name), *figures])
        tones.append(STATUS_TONES.get(trend.verdict.status) if trend.verdict.current else None)
    return section_html(fitted_table(TREND_COLUMNS, rows)._replace(tones=tones), is_filtered=True)


def _events_html(events: Sequence[Event], benchmark: PublishedBenchmark, home: str) -> Html:
    """List events, newest first, with the older ones folded."""
    heading = tag("h2", "Lasting changes")
    if not events:
        return join_html(heading, tag("p", "No lasting change was found."))
    lines = [_event_line(event, benchmark, home) for event in reversed(events)]
    parts = [heading, list_html(lines[:_MAX_UNFOLDED_EVENTS])]
    if older := lines[_MAX_UNFOLDED_EVENTS:]:
        parts.append(tag("details", tag("summary", f"{len(older)} older"), list_html(older)))
    return join_html(*parts)


def _flames_html(benchmark: PublishedBenchmark) -> Iterator[str]:
    """Yield the flame graphs, newest first, with all but the newest folded."""
    flames = benchmark.flames
    if flames:
        yield tag("h2", "Explanations")
    for index in reversed(range(len(flames))):
        run = flames[index].run
        heading = join_html(start_label(run), benchmark.commit_link(run), by=", at ")
        image = Html(f'<img src="flames/{index}.svg" alt="A flame graph" loading="lazy">')
        is_newest = index == len(flames) - 1
        yield tag("details", tag("summary", heading), image, open="" if is_newest else None)
