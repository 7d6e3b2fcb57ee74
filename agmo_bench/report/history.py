"""The results of `history` and `list`, for a terminal and as JSON."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from agmo_bench.errors import join_names
from agmo_bench.history.events import Event, find_events
from agmo_bench.history.overview import Overview, Trend
from agmo_bench.history.series import Series, build_series
from agmo_bench.history.steps import Step
from agmo_bench.model import Run, Verdict
from agmo_bench.report.events import bisect_command, describe_steps, other_causes
from agmo_bench.report.forge import compare_url, forge_of
from agmo_bench.report.formatting import join_nonempty, pluralised
from agmo_bench.report.json_report import SCHEMA, Document, json_number, metric_fields
from agmo_bench.report.run_labels import (
    commit_range,
    day_of,
    headline_column,
    note_name,
    start_label,
    start_timestamp,
    version_name,
)
from agmo_bench.report.statuses import STATUS_TONES
from agmo_bench.report.terminal import printable, table_text
from agmo_bench.report.trends import TREND_COLUMNS, trend_cells
from agmo_bench.rows.matching import matches_any
from agmo_bench.units import to_si

_SPARKLINE_BARS = 30
_MAX_STEPS = 5  # of one event


class Listing(NamedTuple):
    """A benchmark and its last runs, as `list` shows them."""

    name: str | None
    has_baseline: bool
    total: int  # of all its runs
    runs: Sequence[Run]
    experiments: Collection[str]  # the names of their notes

    def is_experiment(self, run: Run) -> bool:
        """Return whether a run is of uncommitted work that was given up."""
        return run.path is not None and run.path.name in self.experiments


def matching_series(all_series: Sequence[Series], glob: str | None) -> list[Series]:
    """Return the series whose names match a glob, or all of them if there is none."""
    if glob is None:
        return list(all_series)
    return [series for series in all_series if matches_any(series.latest.name, [glob])]


def history_report(overview: Overview, chosen: Sequence[Series], name: str | None) -> str:
    """Write the text of `history`: which runs it covers, the chosen trends, and their steps."""
    trends = _trends_of(chosen, overview)
    rows = [trend_cells(trend, _SPARKLINE_BARS) for trend in trends]
    tones = [STATUS_TONES.get(verdict.status) for verdict, _ in trends]
    directions = {verdict.name: verdict.better for verdict, _ in trends}
    forge = forge_of(overview.runs)
    events = [_event_text(event, forge, name) for event in find_events(chosen, directions)]
    blocks = [
        printable(_coverage_text(overview)),
        table_text(TREND_COLUMNS, rows, tones),
        printable("\n".join(events)) or "No steps found.",
    ]
    return "\n\n".join(blocks)


def _trends_of(chosen: Sequence[Series], overview: Overview) -> list[Trend]:
    """Pair each chosen series with its verdict, worst first."""
    unpaired = {id(series): series for series in chosen}
    trends = []
    for trend in overview.trends:
        if id(trend.series) in unpaired:
            del unpaired[id(trend.series)]
            trends.append(trend)
    # The rest are metrics that neither the latest run nor the baseline has.
    for series in unpaired.values():
        trends.append(Trend(Verdict("missing", series.latest, None), series))
    return trends


def _coverage_text(overview: Overview) -> str:
    """Say which runs a history covers, and which it leaves out."""
    runs = overview.main_line
    lines = [f"{pluralised(len(runs), 'run')}, {day_of(runs[0])} to {day_of(runs[-1])}"]
    if overview.branches:
        branches = [f"{name} ({len(members)})" for name, members in overview.branches.items()]
        lines.append(f"On other branches, shown with --branch: {join_names(branches, 5)}")
    if overview.experiments:
        experiments = pluralised(len(overview.experiments), "experiment")
        lines.append(f"Left out, and shown by `list`: {experiments}")
    return "\n".join(lines)


def _event_text(event: Event, forge: str, name: str | None) -> str:
    steps = f"{describe_steps(event, _MAX_STEPS)} at {day_of(event.after)}"
    commits = commit_range(event.before, event.after)
    lines: list[str | None] = [join_nonempty(", ", [steps, commits, *other_causes(event)])]
    if subject := event.after.about.subject:
        lines.append(f"Last commit: {subject}")
    lines += [compare_url(event, forge), bisect_command(event, name)]
    return join_nonempty("\n  ", lines)


def history_document(overview: Overview, glob: str | None, warnings: list[str]) -> Document:
    """Build the JSON of `history`. It has every run, and the steps of the main line."""
    steps = {}
    for series in matching_series(overview.series, glob):
        for step in series.steps:
            point = series.points[step.at]
            steps[id(point.run), point.metric.name] = step
    all_series = overview.series
    is_all_main_line = list(map(id, overview.main_line)) == list(map(id, overview.runs))
    if not is_all_main_line:
        all_series = build_series(overview.runs, overview.former_names)
    runs = [_run_fields(run) | {"branch": run.branch, "tag": run.tag} for run in overview.runs]
    chosen = matching_series(all_series, glob)
    return {
        "schema": SCHEMA,
        "warnings": warnings,
        "series": [_series_fields(series, runs, steps) for series in chosen],
    }


def _run_fields(run: Run) -> Document:
    return {"note": str(run.path), "started": start_timestamp(run), "commit": run.commit}


def _series_fields(
    series: Series, run_fields: Sequence[Document], steps: Mapping[tuple[int, str], Step]
) -> Document:
    """Build a series' JSON. `steps` is keyed by the `id` of a run and the name of a metric."""
    point_fields = []
    step_fields = []
    for index, (position, run, metric) in enumerate(series.points):
        si_value = json_number(to_si(metric.value, metric.unit))
        point_fields.append(run_fields[position] | {"si_value": si_value})
        if step := steps.get((id(run), metric.name)):
            note = str(run.path)
            step_fields.append(
                {"index": index, "note": note, "commit": run.commit, "delta_pct": step.delta}
            )
    return {
        "name": series.latest.name,
        "kind": series.latest.kind,
        "points": point_fields,
        "steps": step_fields,
    }


def listing_report(listings: Sequence[Listing]) -> str:
    """Write the text of `list`: each benchmark, with its last runs newest first."""
    return "\n\n".join(map(_listing_text, listings))


def _listing_text(listing: Listing) -> str:
    title = printable(f"{listing.name or '(unnamed)'}: {pluralised(listing.total, 'run')}")
    if not listing.has_baseline:
        title += ", no baseline"
    if not listing.runs:
        return title
    metric_name, values = headline_column(listing.runs)
    rows = []
    for run, value in zip(listing.runs, values, strict=True):
        commit = version_name(run)
        if listing.is_experiment(run):
            commit += " experiment"
        status = run.status or ""
        rows.append([note_name(run), start_label(run), status, commit, value, run.remark or ""])
    header = ("Run", "Started", "Verdict", "Commit", printable(metric_name), "Remark")
    return f"{title}\n{table_text(header, rows[::-1])}"


def listing_document(project: str, listings: Sequence[Listing]) -> Document:
    """Build the JSON of `list`."""
    benchmarks = []
    for listing in listings:
        runs = [_listed_run_fields(run, listing) for run in listing.runs]
        benchmarks.append({"name": listing.name, "baseline": listing.has_baseline, "runs": runs})
    return {"schema": SCHEMA, "project": project, "benchmarks": benchmarks}


def _listed_run_fields(run: Run, listing: Listing) -> Document:
    return _run_fields(run) | {
        "status": run.status,
        "remark": run.remark,
        "experiment": listing.is_experiment(run),
        "headline": metric_fields(run.metrics[0]) if run.metrics else None,
    }
