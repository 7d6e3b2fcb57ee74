"""The lists and tables of a dashboard."""

import re
from collections.abc import Sequence

from agmo_bench.history.events import Event
from agmo_bench.history.overview import Overview
from agmo_bench.history.series import Series
from agmo_bench.model import DOUBTFUL, FAILING, Baseline, Comparison, Run, Verdict
from agmo_bench.report.escape import fenced, inline, link
from agmo_bench.report.events import (
    bisect_command,
    comparison_address,
    forge_of,
    movements,
    other_causes,
)
from agmo_bench.report.figures import FIGURE_COLUMNS, finding
from agmo_bench.report.obsidian import with_breaks
from agmo_bench.report.tables import markdown_table
from agmo_bench.report.trends import (
    LONGEST_SUBJECT,
    OUTCOME_WORDS,
    TREND_COLUMNS,
    commit_range,
    day_of,
    headline_column,
    trend_cells,
    version_name,
    when,
)

_MOST_EVENTS = 10
_MOST_MOVES = 3
_MOST_COMMANDS = 3
_RECENT_RUNS = 10
_BARS = 10


def run_link(run: Run, label: str, in_table: bool = False) -> str:
    stem = run.path.stem if run.path else ""
    text = inline(label) if re.search(r"[\[\]|#^%<]", stem) else link(stem, label)
    return text.replace("|", "\\|") if in_table else text


def metric_table(rows: Sequence[tuple[Verdict, Series | None]]) -> str:
    table = []
    # Beside long names, it is the names that should wrap.
    space = "\u00a0" if any(len(verdict.metric.name) > 22 for verdict, _ in rows) else " "
    for verdict, series in rows:
        name, *figures = trend_cells(verdict, series, _BARS)
        cells = [
            inline(with_breaks(name)),
            *(inline(figure).replace(" ", space) for figure in figures),
        ]
        table.append(
            [
                f"**{cell}**" if verdict.status in FAILING and column in (0, 3) else cell
                for column, cell in enumerate(cells)
            ]
        )
    return markdown_table(TREND_COLUMNS, table, FIGURE_COLUMNS) if table else ""


def _event_line(event: Event, forge: str) -> str:
    commits = inline(commit_range(event.before, event.after))
    address = comparison_address(event, forge)
    facts = [f"[{commits}]({address})" if address else commits, *map(inline, other_causes(event))]
    subject = event.after.about.subject if event.after.commit != event.before.commit else ""
    return (
        f"- {'⚠ ' if event.moves[0].is_worse else ''}{inline(movements(event, _MOST_MOVES))}"
        + f" at {run_link(event.after, day_of(event.after))}"
        + "".join(f", {fact}" for fact in facts if fact)
        + (f", ending in “{inline(subject[:LONGEST_SUBJECT])}”" if subject else "")
    )


def events_list(overview: Overview) -> str:
    events = overview.events[::-1]
    forge = forge_of(overview.runs)
    lines = [_event_line(event, forge) for event in events[:_MOST_EVENTS]]
    if len(events) > _MOST_EVENTS:
        lines.append(f"- … and {len(events) - _MOST_EVENTS} more")
    return "\n".join(lines)


def bisect_commands(overview: Overview, name: str | None) -> str:
    commands = [
        command for event in overview.events[::-1] if (command := bisect_command(event, name))
    ]
    return (
        fenced(
            "# For the steps that made something worse, newest first",
            "\n".join(commands[:_MOST_COMMANDS]),
        )
        if commands
        else ""
    )


def branches_table(branches: Sequence[Comparison]) -> str:
    rows = []
    for comparison in branches:
        run = comparison.run
        worst = comparison.having(*FAILING, *DOUBTFUL, "accepted", "improved")[:1]
        rows.append(
            [
                inline(with_breaks(run.branch or "")),
                run_link(run, when(run), in_table=True),
                OUTCOME_WORDS[comparison.status],
                "".join(
                    inline(with_breaks(f"{verdict.name} {finding(verdict)}")) for verdict in worst
                ),
            ]
        )
    return (
        markdown_table(("Branch", "Latest run", "Verdict", "Largest change"), rows) if rows else ""
    )


def experiments_table(overview: Overview) -> str:
    name, values = headline_column(overview.experiments)
    rows = []
    for run, value in zip(overview.experiments, values, strict=True):
        remark = inline(with_breaks(run.remark or ""))
        verdict = OUTCOME_WORDS.get(run.status or "", "—")
        rows.append([run_link(run, when(run), in_table=True), remark, inline(value), verdict])
    header = ("Run", "Remark", inline(with_breaks(name)), "Verdict")
    return markdown_table(header, rows[::-1], header[2:3]) if rows else ""


def baseline_changes(baselines: Sequence[Baseline]) -> str:
    rows = [
        [
            inline((baseline.promoted or "")[: len("2026-01-05T10:00")].replace("T", " ")),
            inline(" · ".join(filter(None, (baseline.date, version_name(baseline))))),
            inline(with_breaks(baseline.reason or "")),
        ]
        for baseline in baselines
    ]
    return markdown_table(("Updated", "Taken from", "Why"), rows) if rows else ""


def recent_runs(overview: Overview) -> str:
    rows = [
        [
            run_link(run, when(run), in_table=True),
            OUTCOME_WORDS.get(run.status or "", "—"),
            inline(
                version_name(run)
                + (f" of {day_of(run)}" if run.backfilled and run.committed else "")
            ),
            inline(with_breaks(run.remark or "")),
        ]
        for run in reversed(overview.main[-_RECENT_RUNS:])
    ]
    return markdown_table(("Run", "Verdict", "Commit", "Remark"), rows) if rows else ""
