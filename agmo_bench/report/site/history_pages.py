"""The first page, each benchmark's page, and each metric's."""

from collections.abc import Iterator, Sequence

from agmo_bench.history.events import Event, events_in
from agmo_bench.history.series import Series
from agmo_bench.model import DOUBTFUL, FAILING, OUTCOMES, Outcome, Verdict
from agmo_bench.report.chart import Panel, single_chart
from agmo_bench.report.dashboard import onset_of
from agmo_bench.report.events import commit_address, comparison_address, movements, other_causes
from agmo_bench.report.figures import capitalised, counted, finding
from agmo_bench.report.html import (
    Html,
    callout_html,
    items,
    joined,
    link,
    section_html,
    tag,
    tone_of,
)
from agmo_bench.report.report import TONES, summary
from agmo_bench.report.sections import Callout, fitted
from agmo_bench.report.site.layout import File, PublishedBenchmark, as_json, filter_box, page
from agmo_bench.report.site.run_pages import runs_table
from agmo_bench.report.trends import (
    LONGEST_SUBJECT,
    TREND_COLUMNS,
    commit_range,
    day_of,
    trend_cells,
    when,
)

_MOST_FINDINGS = 5
_MOST_MOVES = 3
_MOST_EVENTS = 15
_RECENT_RUNS = 10
_BARS = 16
_CHART_BYTES = 600_000  # on one page; the other metrics have only their own
_HELP = (
    "Point at a chart to see a run, and click to open it. Drag to zoom. "
    "From the keyboard, use the arrows, Enter, + and -."
)


def _status(benchmark: PublishedBenchmark) -> Outcome:
    overview = benchmark.overview
    if overview.comparison:
        return overview.comparison.status
    return "error" if overview.problem else "no-baseline"


def _event_line(event: Event, benchmark: PublishedBenchmark, home: str) -> Html:
    mark = "⚠ " if event.moves[0].is_worse else ""
    day = link(home + benchmark.run_page(event.after), day_of(event.after))
    commits = commit_range(event.before, event.after)
    subject = event.after.about.subject if event.after.commit != event.before.commit else ""
    return joined(
        joined(f"{mark}{movements(event, _MOST_MOVES)} on ", day),
        link(comparison_address(event, benchmark.forge), commits),
        *other_causes(event),
        f"ending in “{subject[:LONGEST_SUBJECT]}”" if subject else "",
        by=", ",
    )


def _finding_line(
    verdict: Verdict, series: Series | None, benchmark: PublishedBenchmark, home: str
) -> Html:
    name = link(home + benchmark.metric_page(series) if series else None, verdict.name)
    line = joined(name, f" {finding(verdict)}")
    onset = onset_of(verdict, series, benchmark.overview)
    if onset is None:
        return line
    run, commits = onset
    since = link(home + benchmark.run_page(run), day_of(run))
    subject = f"“{run.about.subject[:LONGEST_SUBJECT]}”" if run.about.subject else ""
    commit = joined(link(commit_address(run, benchmark.forge), commits), subject, by=", ending in ")
    return joined(joined(line, " since ", since), commit, by=", ")


def verdict_html(benchmark: PublishedBenchmark, home: str = "", with_name: bool = False) -> Html:
    """Answer: is anything worse, what, and since which commit? `home` leads to the benchmark."""
    overview = benchmark.overview
    comparison = overview.comparison
    headline = summary(comparison) if comparison else "the latest run cannot be read"
    notable = [row for row in overview.rows if row[0].status in (*FAILING, *DOUBTFUL, "accepted")]
    lines = [_finding_line(*row, benchmark, home) for row in notable[:_MOST_FINDINGS]]
    if len(notable) > _MOST_FINDINGS:
        lines.append(Html(f"… and {len(notable) - _MOST_FINDINGS} more"))
    if _status(benchmark) == "no-baseline" and overview.events:
        lines.append(joined("Last change: ", _event_line(overview.events[-1], benchmark, home)))
    for run in overview.main[-1:]:
        latest = joined("Latest run: ", link(home + benchmark.run_page(run), when(run)))
        lines.append(joined(latest, benchmark.commit_link(run), by=", at "))
    title = capitalised(headline)
    if with_name and benchmark.name:
        title = joined(link(f"{home}index.html", benchmark.name), f": {headline}")
    return callout_html(Callout(tone_of(_status(benchmark)), title, lines))


def _rows(benchmark: PublishedBenchmark) -> list[tuple[Verdict, Series | None]]:
    """List the judged metrics, and then those that only earlier runs have."""
    rows = benchmark.overview.rows
    shown = {id(series) for _, series in rows}
    former = [series for series in benchmark.overview.series if id(series) not in shown]
    return [*rows, *((Verdict("missing", None, series.latest), series) for series in former)]


def _chart(
    verdict: Verdict, series: Series, benchmark: PublishedBenchmark, is_tall: bool = False
) -> Html:
    """Draw a metric, with the figures that the script needs."""
    if verdict.current is None:
        verdict = Verdict("new", series.latest, None)
    panel = Panel(verdict, series, benchmark.overview.past, benchmark.promoted, is_tall=is_tall)
    data = tag("script", Html(as_json(panel.data())), type="application/json")
    return joined(Html(single_chart(panel)), data)


def _steps_html(events: Sequence[Event], benchmark: PublishedBenchmark, home: str) -> Html:
    lines = [_event_line(event, benchmark, home) for event in reversed(events)]
    older = lines[_MOST_EVENTS:]
    return joined(
        tag("h2", "Lasting changes"),
        items(lines[:_MOST_EVENTS]) or tag("p", "None was found."),
        tag("details", tag("summary", f"{len(older)} older"), items(older)) if older else "",
    )


def _chart_tools() -> Html:
    reset = tag("button", "Show all runs", type="button", id="reset", hidden="")
    return tag("p", _HELP, " ", reset, class_="tools aside", hidden="")


def _metrics_table(benchmark: PublishedBenchmark) -> Html:
    rows = []
    tones = []
    for verdict, series in _rows(benchmark):
        name, *figures = trend_cells(verdict, series, _BARS)
        rows.append([link(benchmark.metric_page(series) if series else None, name), *figures])
        tones.append(TONES.get(verdict.status) if verdict.current else None)
    return section_html(fitted(TREND_COLUMNS, rows)._replace(tones=tones), is_filtered=True)


def _flames_html(benchmark: PublishedBenchmark) -> Iterator[str]:
    if benchmark.flames:
        yield tag("h2", "Explanations")
    for index, flame in reversed(list(enumerate(benchmark.flames))):
        heading = joined(when(flame.run), benchmark.commit_link(flame.run), by=", at ")
        image = f'<img src="flames/{index}.svg" alt="A flame graph" loading="lazy">'
        is_latest = index == len(benchmark.flames) - 1
        yield tag("details", tag("summary", heading), Html(image), open="" if is_latest else None)


def _benchmark_body(
    benchmark: PublishedBenchmark, charts: Sequence[str], left_out: int
) -> list[str]:
    overview = benchmark.overview
    more = f"{counted(left_out, 'more chart')}: follow a metric's name in the table below."
    links = [
        link("runs/index.html", f"All {counted(len(overview.runs), 'run')}"),
        link("results.csv", "Download as CSV"),
        link(benchmark.forge, "Repository") if benchmark.forge else "",
    ]
    return [
        filter_box(),
        _chart_tools(),
        tag("div", *charts, class_="charts filtered"),
        tag("p", more, class_="aside") if left_out else "",
        tag("h2", "Metrics"),
        _metrics_table(benchmark),
        _steps_html(overview.events, benchmark, ""),
        *_flames_html(benchmark),
        tag("h2", "Recent runs"),
        runs_table(overview.runs[-_RECENT_RUNS:], benchmark, ""),
        tag("p", joined(*links, by=" · ")),
    ]


def benchmark_pages(
    project: str, benchmark: PublishedBenchmark, opening: Sequence[str]
) -> Iterator[File]:
    """Write a page for each metric, and the benchmark's own, which begins with `opening`."""
    charts: list[str] = []
    size = left_out = 0
    for verdict, series in _rows(benchmark):
        if series is None:
            continue
        path = benchmark.metric_page(series)
        tall = _chart(verdict, series, benchmark, is_tall=True)
        size += len(tall)
        if size <= _CHART_BYTES and verdict.current:
            caption = tag("figcaption", link(path, verdict.name))
            charts.append(
                tag("figure", _chart(verdict, series, benchmark), caption, class_="chart")
            )
        else:
            left_out += 1
        alone = tag("figure", tall, class_="chart")
        steps = _steps_html(events_in([series], {verdict.name: verdict.better}), benchmark, "../")
        yield page(
            benchmark.folder + path, project, benchmark, verdict.name, _chart_tools(), alone, steps
        )

    for index, flame in enumerate(benchmark.flames):
        yield f"{benchmark.folder}flames/{index}.svg", flame.svg
    body = _benchmark_body(benchmark, charts, left_out)
    yield page(
        f"{benchmark.folder}index.html",
        project,
        benchmark,
        benchmark.name or project,
        *opening,
        *body,
    )


def project_verdicts(benchmarks: Sequence[PublishedBenchmark]) -> list[Html]:
    """Give every benchmark's verdict, the worst first."""

    def rank(benchmark: PublishedBenchmark) -> tuple[bool, int]:
        status = _status(benchmark)
        return status != "regression", OUTCOMES.index(status)

    return [verdict_html(one, one.address, with_name=True) for one in sorted(benchmarks, key=rank)]
