"""The lists and tables of a dashboard, in Markdown. Each is empty if it has nothing to show."""

import re
from collections.abc import Collection, Sequence

from agmo_bench.history.events import Event
from agmo_bench.history.overview import Overview, Trend
from agmo_bench.model import FAILING, Baseline, Comparison, Run
from agmo_bench.report.escape import NO_BREAK_SPACE, fenced, inline, link
from agmo_bench.report.events import bisect_command, describe_steps, event_details, warning_mark
from agmo_bench.report.forge import compare_url, forge_of
from agmo_bench.report.formatting import (
    FIGURE_COLUMNS,
    NOTHING,
    and_more,
    join_nonempty,
    verdict_sentence,
)
from agmo_bench.report.obsidian import wrapping_cell
from agmo_bench.report.run_labels import (
    commit_range,
    day_of,
    headline_column,
    note_name,
    start_label,
    version_name,
)
from agmo_bench.report.statuses import MOVED, OUTCOME_WORDS
from agmo_bench.report.tables import escape_bars, markdown_table
from agmo_bench.report.trends import TREND_COLUMNS, trend_cells

_MAX_EVENTS = 10
_MAX_COMMANDS = 3
_RECENT_RUNS = 10
_SPARKLINE_BARS = 10
_LONG_NAME = 22  # characters
_BREAKS_A_LINK = re.compile(r"[\[\]|#^%<]")


def run_link(run: Run, label: str) -> str:
    """Link to a run's note, or give just the label if the note's name cannot stand in a link."""
    name = note_name(run)
    return inline(label) if _BREAKS_A_LINK.search(name) else link(name, label)


def _run_cell(run: Run) -> str:
    return escape_bars(run_link(run, start_label(run)))


def _outcome_cell(run: Run) -> str:
    return OUTCOME_WORDS.get(run.status or "", NOTHING)


def _table(
    header: Sequence[str], rows: Sequence[Sequence[str]], right: Collection[str] = ()
) -> str:
    return markdown_table(header, rows, right) if rows else ""


def metrics_table(trends: Sequence[Trend]) -> str:
    """Tabulate the metrics' trends. A failing metric's name and delta are bold."""
    # Beside long names, it is the names that should wrap, and not the figures.
    has_long_name = any(len(trend.verdict.name) > _LONG_NAME for trend in trends)
    space = NO_BREAK_SPACE if has_long_name else " "
    rows = []
    for trend in trends:
        name, *figures = trend_cells(trend, _SPARKLINE_BARS)
        name = wrapping_cell(name)
        latest, baseline, delta, bars = (inline(cell).replace(" ", space) for cell in figures)
        if trend.verdict.status in FAILING:
            name = f"**{name}**"
            delta = f"**{delta}**"
        rows.append([name, latest, baseline, delta, bars])
    return _table(TREND_COLUMNS, rows, FIGURE_COLUMNS)


def events_list(overview: Overview) -> str:
    """List the last events, newest first."""
    events = overview.events[::-1]
    forge = forge_of(overview.runs)
    lines = [_event_line(event, forge) for event in events[:_MAX_EVENTS]]
    lines += and_more(len(events), _MAX_EVENTS)
    return "\n".join(f"- {line}" for line in lines)


def _event_line(event: Event, forge: str) -> str:
    day = run_link(event.after, day_of(event.after))
    headline = f"{warning_mark(event)}{inline(describe_steps(event))} at {day}"
    commits = inline(commit_range(event.before, event.after))
    if url := compare_url(event, forge):
        commits = f"[{commits}]({url})"
    return join_nonempty(", ", [headline, commits, *map(inline, event_details(event))])


def bisect_commands(overview: Overview, name: str | None) -> str:
    """Write a code block of the commands that find the commits behind the last regressions."""
    commands = []
    for event in reversed(overview.events):
        if command := bisect_command(event, name):
            commands.append(command)
    if not commands:
        return ""
    comment = "# For the steps that made something worse, newest first"
    return fenced(comment, "\n".join(commands[:_MAX_COMMANDS]))


def branches_table(branches: Sequence[Comparison]) -> str:
    """Tabulate the last run of each branch beside the main line."""
    rows = []
    for comparison in branches:
        run = comparison.run
        outcome = OUTCOME_WORDS[comparison.status]
        moved = comparison.having(*MOVED)
        change = verdict_sentence(moved[0]) if moved else ""
        rows.append([wrapping_cell(run.branch), _run_cell(run), outcome, wrapping_cell(change)])
    return _table(("Branch", "Latest run", "Verdict", "Largest change"), rows)


def experiments_table(overview: Overview) -> str:
    """Tabulate the experiments, newest first, with one metric's value in each."""
    name, values = headline_column(overview.experiments)
    rows = [
        [_run_cell(run), wrapping_cell(run.remark), inline(value), _outcome_cell(run)]
        for run, value in zip(overview.experiments, values, strict=True)
    ]
    metric = wrapping_cell(name)
    return _table(("Run", "Remark", metric, "Verdict"), rows[::-1], right=[metric])


def baselines_table(baselines: Sequence[Baseline]) -> str:
    """Tabulate when the baseline was updated, from which run, and why."""
    rows = []
    for baseline in baselines:
        updated = (baseline.promoted or "")[: len("2026-01-05T10:00")].replace("T", " ")
        source = join_nonempty(" · ", [baseline.date, version_name(baseline)])
        rows.append([inline(updated), inline(source), wrapping_cell(baseline.reason)])
    return _table(("Updated", "Taken from", "Why"), rows)


def recent_runs_table(overview: Overview) -> str:
    """Tabulate the last runs of the main line, newest first."""
    rows = []
    for run in reversed(overview.main_line[-_RECENT_RUNS:]):
        commit = version_name(run)
        if run.backfilled and run.committed:
            commit += f" of {day_of(run)}"
        rows.append([_run_cell(run), _outcome_cell(run), inline(commit), wrapping_cell(run.remark)])
    return _table(("Run", "Verdict", "Commit", "Remark"), rows)
