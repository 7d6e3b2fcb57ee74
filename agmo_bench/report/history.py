"""`history` and `list`, for a terminal and as JSON."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from agmo_bench.errors import listed
from agmo_bench.history.events import Event, events_in
from agmo_bench.history.overview import Overview
from agmo_bench.history.series import Series, build_series
from agmo_bench.model import Run, Verdict
from agmo_bench.report.events import (
    bisect_command,
    circumstances,
    comparison_address,
    forge_of,
    movements,
)
from agmo_bench.report.figures import counted, timestamp
from agmo_bench.report.json_report import SCHEMA, Document, metric_fields, number
from agmo_bench.report.report import TONES
from agmo_bench.report.terminal import printable, table
from agmo_bench.report.trends import (
    TREND_COLUMNS,
    day_of,
    headline_column,
    trend_cells,
    version_name,
    when,
)
from agmo_bench.rows.matching import matches_any
from agmo_bench.units import kind_of, to_si

_BARS = 30
_MOST_MOVES = 5


class Listing(NamedTuple):
    """A benchmark and its last runs."""

    name: str | None
    has_baseline: bool
    total: int
    runs: Sequence[Run]
    experiments: Collection[str]  # by their notes' names

    def is_experiment(self, run: Run) -> bool:
        return run.path is not None and run.path.name in self.experiments


def chosen_series(all_series: Sequence[Series], glob: str | None) -> list[Series]:
    return [
        series for series in all_series if glob is None or matches_any(series.latest.name, [glob])
    ]


def started_text(run: Run) -> str | None:
    return timestamp(run.started) if run.started and run.has_time else run.date


def history_report(overview: Overview, chosen: Sequence[Series], name: str | None) -> str:
    waiting = {id(series): series for series in chosen}
    pairs = [
        (verdict, series)
        for verdict, series in overview.rows
        if series and waiting.pop(id(series), None)
    ]
    # Metrics that neither the latest run nor the baseline has.
    pairs += [(Verdict("missing", series.latest, None), series) for series in waiting.values()]
    rows = [trend_cells(verdict, series, _BARS) for verdict, series in pairs]
    span = f"{counted(len(overview.main), 'run')}, {day_of(overview.main[0])} to {day_of(overview.main[-1])}"
    if beside := [f"{branch} ({len(runs)})" for branch, runs in overview.branches.items()]:
        span += f"\nOn other branches, shown with --branch: {listed(beside, 5)}"
    if overview.experiments:
        span += (
            f"\nLeft out, and shown by `list`: {counted(len(overview.experiments), 'experiment')}"
        )
    events = events_in(chosen, {verdict.name: verdict.better for verdict, _ in pairs})
    steps = [
        line for event in events for line in _event_lines(event, forge_of(overview.runs), name)
    ]
    tones = [TONES.get(verdict.status) for verdict, _ in pairs]
    blocks = [
        printable(span),
        table(TREND_COLUMNS, rows, tones),
        printable("\n".join(steps)) or "No steps found.",
    ]
    return "\n\n".join(blocks)


def _event_lines(event: Event, forge: str, name: str | None) -> list[str]:
    subject = event.after.about.subject and f"Last commit: {event.after.about.subject}"
    details = (subject, comparison_address(event, forge), bisect_command(event, name))
    headline = f"{movements(event, _MOST_MOVES)} at {day_of(event.after)}{circumstances(event)}"
    return [headline, *(f"  {detail}" for detail in details if detail)]


def history_document(overview: Overview, glob: str | None, warnings: list[str]) -> Document:
    """Build the JSON of `history`. It has every run, and the steps of the main line."""
    described = [
        {
            "note": str(run.path),
            "started": started_text(run),
            "commit": run.commit,
            "branch": run.branch,
            "tag": run.tag,
        }
        for run in overview.runs
    ]
    steps_at = {
        (id(series.points[step.at].run), series.points[step.at].metric.name): step
        for series in chosen_series(overview.series, glob)
        for step in series.steps
    }

    def fields(series: Series) -> Document:
        points = []
        steps = []
        for index, (position, run, metric) in enumerate(series.points):
            points.append(
                described[position] | {"si_value": number(to_si(metric.value, metric.unit))}
            )
            if step := steps_at.get((id(run), metric.name)):
                steps.append(
                    {
                        "index": index,
                        "note": str(run.path),
                        "commit": run.commit,
                        "delta_pct": step.delta,
                    }
                )
        return {
            "name": series.latest.name,
            "kind": kind_of(series.latest.unit),
            "points": points,
            "steps": steps,
        }

    is_all_main = list(map(id, overview.main)) == list(map(id, overview.runs))
    all_series = (
        overview.series
        if is_all_main
        else build_series(
            overview.runs, overview.baseline.former_names if overview.baseline else {}
        )
    )
    return {
        "schema": SCHEMA,
        "warnings": warnings,
        "series": list(map(fields, chosen_series(all_series, glob))),
    }


def _listing_text(listing: Listing) -> str:
    title = f"{listing.name or '(unnamed)'}: {counted(listing.total, 'run')}"
    if not listing.has_baseline:
        title += ", no baseline"
    metric, values = headline_column(listing.runs)
    rows = []
    for run, value in zip(listing.runs, values, strict=True):
        code = version_name(run) + (" experiment" if listing.is_experiment(run) else "")
        note = run.path.stem if run.path else ""
        rows.append([note, when(run), run.status or "", code, value, run.remark or ""])
    header = ("Run", "Started", "Verdict", "Commit", printable(metric), "Remark")
    return printable(title) + (f"\n{table(header, rows[::-1])}" if rows else "")


def listing_report(listings: Sequence[Listing]) -> str:
    return "\n\n".join(map(_listing_text, listings))


def listing_document(project: str, listings: Sequence[Listing]) -> Document:
    def fields(run: Run, listing: Listing) -> Document:
        return {
            "note": str(run.path),
            "started": started_text(run),
            "commit": run.commit,
            "status": run.status,
            "remark": run.remark,
            "experiment": listing.is_experiment(run),
            "headline": metric_fields(run.metrics[0]) if run.metrics else None,
        }

    benchmarks = [
        {
            "name": listing.name,
            "baseline": listing.has_baseline,
            "runs": [fields(run, listing) for run in listing.runs],
        }
        for listing in listings
    ]
    return {"schema": SCHEMA, "project": project, "benchmarks": benchmarks}
