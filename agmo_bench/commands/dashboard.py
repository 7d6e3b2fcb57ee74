"""Keep dashboard.md and its chart true."""

import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from agmo_bench.commands.history import judge_whole, overview_of
from agmo_bench.commands.judge import load_baseline
from agmo_bench.commands.timeline import CommitFacts, RepositoryFacts, Timeline, timeline_of
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError
from agmo_bench.history.overview import Overview
from agmo_bench.history.timeline import Entry
from agmo_bench.listener import Listener
from agmo_bench.model import Baseline, Run
from agmo_bench.report.dashboard import (
    CHART_NAME,
    DashboardPage,
    dashboard_chart,
    dashboard_properties,
    dashboard_slots,
    summary_of,
)
from agmo_bench.report.escape import data_comment
from agmo_bench.report.figures import shown
from agmo_bench.report.project_page import Summary
from agmo_bench.report.slots import Slot
from agmo_bench.settings.place import Place
from agmo_bench.vault import files
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format.frontmatter import Frontmatter, set_properties
from agmo_bench.vault.format.index_notes import blank_dashboard
from agmo_bench.vault.format.results import CONFLICT_START
from agmo_bench.vault.format.run_note import (
    checked_properties,
    described_baseline,
    described_run,
    is_ticked,
)
from agmo_bench.vault.format.upgrades import with_todays_query
from agmo_bench.vault.index import read_briefly
from agmo_bench.vault.rewrite.note import rewrite

_MOST_RUNS = 100
_LEAST_RUNS = 12
_MOST_EXPERIMENTS = 10
_MOST_POINTS = 4000  # with very many metrics the window narrows
_MOST_BRANCHES = 5
_MOST_BASELINES = 10
_MOST_ASKED = 500
_LEARNED_START = "<!-- agmo-bench learned "


def refresh_dashboards(context: Context) -> None:
    """Refresh a benchmark's dashboard, then its project's.

    They are derived, so a failure here is only a warning.
    """
    place = context.place
    for each in dict.fromkeys(() if place.shared else (place, replace(place, name=None))):
        try:
            refresh_dashboard(context.at(each))
        except (BenchError, OSError) as error:
            context.warn(f"The dashboard was not refreshed. {error}")


def refresh_dashboard(context: Context, dry_run: bool = False) -> list[Path]:
    """Returns the files that differed."""
    place = context.place
    folder = context.folder
    path = context.place.dashboard
    with files.locked(folder.path):
        page, learned = _page(context, files.read_text(path) if path.exists() else "")
        svg = dashboard_chart(page)
        chart = folder.attachments / f"chart-{zlib.crc32(svg.encode()):08x}.svg" if svg else None
        slots = [*dashboard_slots(page, chart.name if chart else None), _learned_slot(learned)]
        changed = [chart] if chart and not chart.exists() else []
        if svg and chart and changed and not dry_run:
            files.write(chart, place.vault, svg)  # before the note that shows it

        def refreshed(old: str) -> str:
            properties = checked_properties(Frontmatter(old), path)
            text = with_todays_query(old) if old.strip() else blank_dashboard(place)
            text = rewrite(text, slots, lambda: _texts_of(page.overview, folder))
            to_tick = (
                {"bench_ignore": False} if place.name and "bench_ignore" not in properties else {}
            )
            return set_properties(text, dashboard_properties(page) | to_tick)

        if files.update(
            path, place.vault, lambda old: _without_markers(old, slots, refreshed), dry_run
        ):
            changed.append(path)
        if folder.lacks_a_hub():
            changed.append(place.hub)
            if not dry_run:
                folder.make_hub()
        if not dry_run:
            _prune_charts(folder, files.read_text(path))
    return changed


def _without_markers(old: str, slots: list[Slot], refreshed: Callable[[str], str]) -> str:
    if CONFLICT_START not in old:
        return refreshed(old)
    from agmo_bench.vault.rewrite.conflicts import merged

    # The unticked one is ours, and so nothing that was typed.
    if re.search(r"(?m)^bench_ignore: true$", old):
        old = old.replace("\nbench_ignore: false\n", "\nbench_ignore: true\n")
    return merged(old, slots, refreshed)


def _page(context: Context, old_text: str) -> tuple[DashboardPage, RepositoryFacts]:
    # `history` names unreadable notes.
    folder = context.folder
    context = replace(context, listener=Listener())
    timeline = timeline_of(context, _learned_in(old_text), _MOST_ASKED)
    window = _window(timeline, context.place)
    overview = overview_of(window, timeline, context, with_samples=True)
    baseline = load_baseline(folder)
    branches = []
    for runs in overview.branches.values():
        with suppress(NoteError):
            branches.append(judge_whole(runs[-1], baseline, timeline, folder))
    named = [] if context.place.name else _summaries(context)
    older = max(0, len(timeline.main_line()) - len(timeline.main_line(window)))
    page = DashboardPage(context.place.name, overview, branches, _baselines(folder), named, older)
    return page, timeline.beyond_the_notes(window)


def _window(timeline: Timeline, place: Place) -> list[Entry]:
    """Choose the runs to show: the end of the main line, and a sample of the rest of it.

    Of what was measured since that end began, add each branch's last run and the last experiments.
    """
    main = timeline.main_line()
    on_it = {entry.name for entry in main}
    metrics = max(
        (len(run.metrics) for run in read_briefly(place, main[-1:]) if isinstance(run, Run)),
        default=0,
    )
    most = max(_LEAST_RUNS, min(_MOST_RUNS, _MOST_POINTS // (metrics or 1)))
    older = main[:-most]
    main = main[-most:]
    # A power of two, so that the same runs stay chosen as more arrive.
    every = 1 << (max(len(older) - 1, 0) // (most // 2)).bit_length()
    beside = sorted(
        (entry for entry in timeline.entries if entry.name not in on_it),
        key=lambda entry: entry.started,
    )
    beside = [entry for entry in beside if entry.started > (main[0].committed or main[0].started)]
    last_of = {entry.branch: entry for entry in beside if entry.name not in timeline.experiments}
    branches = sorted(last_of.values(), key=lambda entry: entry.started)[-_MOST_BRANCHES:]
    experiments = [entry for entry in beside if entry.name in timeline.experiments]
    return [*older[::every], *main, *branches, *experiments[-_MOST_EXPERIMENTS:]]


def _learned_slot(learned: RepositoryFacts) -> Slot:
    """Record what git told, so that a watcher without the repository writes the same dashboard."""
    return Slot(
        "learned", data_comment(_LEARNED_START, learned) if any(learned) else "", at_end=True
    )


def _learned_in(text: str) -> RepositoryFacts:
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        branch, commits = json.loads(text.partition(_LEARNED_START)[2].partition("-->")[0])
        facts = {
            commit: CommitFacts(
                datetime.fromisoformat(date).isoformat(), str(subject), tag and str(tag)
            )
            for commit, (date, subject, tag) in commits.items()
        }
        return RepositoryFacts(str(branch), facts)
    return RepositoryFacts()


def _baselines(folder: Folder) -> list[Baseline]:
    """List the baselines that update-baseline wrote, newest first."""
    found = {}
    former = sorted(
        (folder.path / "_baselines").glob("baseline-*.md"), key=lambda path: path.stem, reverse=True
    )
    for path in (folder.place.baseline, *former[: _MOST_BASELINES - 1]):
        with suppress(NoteError):
            properties = Frontmatter(files.read_text(path)).properties
            run = described_baseline(described_run(properties, path), properties)
            found[run.promoted] = run
    return [run for promoted, run in found.items() if promoted]


def _texts_of(overview: Overview, folder: Folder) -> Iterator[str]:
    """Yield every name and remark that this dashboard may have shown."""
    baselines = [load_baseline(each) for each in (folder, *folder.named())]
    for run in (*overview.runs, *(baseline for baseline in baselines if isinstance(baseline, Run))):
        yield from filter(None, (run.remark, run.branch, run.host))
        yield from (text for metric in run.metrics for text in (metric.name, shown(metric)))


def _summaries(context: Context) -> list[Summary]:
    """Sum up the named benchmarks from their own dashboards, which is cheap however many runs they
    have.
    """
    summaries = []
    for named in context.folder.named():
        try:
            text = files.read_text(named.place.dashboard)
        except NoteError:
            text = ""
        known = Frontmatter(text).properties
        if is_ticked(known.get("bench_ignore")):
            continue
        if known.get("bench_status") and CONFLICT_START not in text:
            fields = (
                known.get(f"bench_{key}", "") for key in ("status", "latest", "worst", "since")
            )
            summaries.append(Summary(named.place.name, *fields))
        elif summary := summary_of(
            named.place.name, _page(context.at(named.place), "")[0].overview
        ):
            summaries.append(summary)
    return summaries


def _prune_charts(folder: Folder, dashboard: str) -> None:
    if folder.attachments.is_dir() and folder.attachments.resolve().is_relative_to(
        folder.place.vault
    ):
        for path in folder.attachments.glob("chart-*.svg"):
            if re.fullmatch(CHART_NAME, path.name) and path.name not in dashboard:
                path.unlink(missing_ok=True)
