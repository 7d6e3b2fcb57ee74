"""Bring dashboard.md and its chart up to date with a benchmark's notes."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from agmo_bench.commands.history import judge_from_note, overview_of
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
from agmo_bench.report.formatting import format_metric
from agmo_bench.report.project_summary import BenchmarkSummary
from agmo_bench.report.slots import Slot
from agmo_bench.settings.place import Place
from agmo_bench.vault import files
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format.comments import parse_comment, write_comment
from agmo_bench.vault.format.frontmatter import Frontmatter, set_properties
from agmo_bench.vault.format.index_notes import blank_dashboard
from agmo_bench.vault.format.results import CONFLICT_START
from agmo_bench.vault.format.run_note import (
    baseline_from_properties,
    checked_properties,
    is_ticked,
    run_from_properties,
)
from agmo_bench.vault.format.upgrades import upgrade_dashboard_query
from agmo_bench.vault.index import read_run_summaries
from agmo_bench.vault.rewrite.note import rewrite

_MAX_RECENT_RUNS = 100
_MIN_RECENT_RUNS = 12
_MAX_POINTS = 4000  # runs times metrics, so with very many metrics fewer runs are shown
_MAX_EXPERIMENTS = 10
_MAX_BRANCHES = 5
_MAX_BASELINES = 10
_MAX_COMMITS_LOOKED_UP = 500
_FACTS_COMMENT_START = "<!-- agmo-bench learned "


def refresh_dashboards(context: Context) -> None:
    """Refresh a benchmark's dashboard and then its project's, unless the vault is shared.

    Dashboards hold nothing that cannot be made again, so a failure is only a warning.
    """
    if context.place.shared:
        return
    places = [context.place]
    if context.place.name is not None:
        places.append(replace(context.place, name=None))
    for place in places:
        try:
            refresh_dashboard(context.at(place))
        except (BenchError, OSError) as error:
            context.warn(f"The dashboard was not refreshed. {error}")


def refresh_dashboard(context: Context, dry_run: bool = False) -> list[Path]:
    """Refresh one dashboard, its chart and a missing hub. Return the files that differed."""
    place = context.place
    folder = context.folder
    path = place.dashboard
    changed_files = []
    with files.locked(folder.path):
        stored_facts = _parse_facts(files.read_text(path) if path.exists() else "")
        page, facts = _build_page(context, stored_facts)

        chart_name = None
        if svg := dashboard_chart(page):
            chart_name = f"chart-{zlib.crc32(svg.encode()):08x}.svg"
            chart = folder.attachments / chart_name
            if not chart.exists():
                changed_files.append(chart)
                if not dry_run:
                    files.write(chart, place.vault, svg)  # before the note that shows it

        slots = [*dashboard_slots(page, chart_name), _facts_slot(facts)]
        if files.update(path, place.vault, _note_updater(page, slots, folder), dry_run):
            changed_files.append(path)

        if folder.lacks_a_hub():
            changed_files.append(place.hub)
            if not dry_run:
                folder.make_hub()
        if not dry_run:
            _delete_unused_charts(folder, files.read_text(path))
    return changed_files


def _note_updater(page: DashboardPage, slots: list[Slot], folder: Folder) -> Callable[[str], str]:
    """Return a function from a dashboard's old text to its new one, which keeps what was typed."""
    place = folder.place

    def update(old_text: str) -> str:
        old_properties = checked_properties(Frontmatter(old_text), place.dashboard)
        text = upgrade_dashboard_query(old_text) if old_text.strip() else blank_dashboard(place)
        text = rewrite(text, slots, lambda: _generated_texts(page.overview, folder))
        properties = dashboard_properties(page)
        if place.name and "bench_ignore" not in old_properties:
            properties = properties | {"bench_ignore": False}  # a box to tick, to retire it
        return set_properties(text, properties)

    def update_or_merge(old_text: str) -> str:
        if CONFLICT_START not in old_text:
            return update(old_text)
        # Imported late, since every `run` loads this module and merge conflicts are rare.
        from agmo_bench.vault.rewrite.conflicts import resolve_conflicts

        # A ticked box was set by a person, so it wins over the generated one.
        if re.search(r"(?m)^bench_ignore: true$", old_text):
            old_text = old_text.replace("\nbench_ignore: false\n", "\nbench_ignore: true\n")
        return resolve_conflicts(old_text, slots, update)

    return update_or_merge


def _generated_texts(overview: Overview, folder: Folder) -> Iterator[str]:
    """Yield every name, value and remark that this dashboard may have shown before."""
    runs = list(overview.runs)
    for benchmark_folder in (folder, *folder.named_benchmarks()):
        baseline = load_baseline(benchmark_folder)
        if isinstance(baseline, Baseline):
            runs.append(baseline)
    for run in runs:
        yield from (text for text in (run.remark, run.branch, run.host) if text)
        for metric in run.metrics:
            yield metric.name
            yield format_metric(metric)


def _delete_unused_charts(folder: Folder, dashboard_text: str) -> None:
    attachments = folder.attachments
    if not attachments.is_dir() or not attachments.resolve().is_relative_to(folder.place.vault):
        return
    for path in attachments.glob("chart-*.svg"):
        if re.fullmatch(CHART_NAME, path.name) and path.name not in dashboard_text:
            path.unlink(missing_ok=True)


# What the page shows


def _build_page(
    context: Context, stored_facts: RepositoryFacts | None = None
) -> tuple[DashboardPage, RepositoryFacts]:
    """Gather what a dashboard shows. Also return the facts from git that it must store."""
    folder = context.folder
    context = replace(context, listener=Listener())  # only `history` warns of unreadable notes
    timeline = timeline_of(context, stored_facts, _MAX_COMMITS_LOOKED_UP)
    entries = _choose_entries(timeline, context.place)
    overview = overview_of(entries, timeline, context, with_samples=True)

    baseline = load_baseline(folder)
    branch_comparisons = []
    for runs in overview.branches.values():
        with suppress(NoteError):
            branch_comparisons.append(judge_from_note(runs[-1], baseline, timeline, context))

    summaries = [] if context.place.name else _summarize_named_benchmarks(context)
    left_out = max(0, len(timeline.main_line()) - len(timeline.main_line(entries)))
    baselines = _promoted_baselines(folder)
    page = DashboardPage(
        context.place.name, overview, branch_comparisons, baselines, summaries, left_out
    )
    return page, timeline.facts_not_in_notes(entries)


def _choose_entries(timeline: Timeline, place: Place) -> list[Entry]:
    """Choose the runs to show: the recent main line, a sample of its past, and some others."""
    main_line = timeline.main_line()
    if not main_line:
        return []
    (latest,) = read_run_summaries(place, main_line[-1:])
    metric_count = len(latest.metrics) if isinstance(latest, Run) else 0
    recent_count = min(_MAX_RECENT_RUNS, _MAX_POINTS // max(metric_count, 1))
    recent_count = max(_MIN_RECENT_RUNS, recent_count)
    older = main_line[:-recent_count]
    recent = main_line[-recent_count:]

    # The stride is a power of two, so that the same runs stay chosen as more arrive.
    max_sampled = recent_count // 2
    stride = 2 ** (max(len(older) - 1, 0) // max_sampled).bit_length()
    since = recent[0].committed or recent[0].started
    return [*older[::stride], *recent, *_branches_and_experiments(timeline, main_line, since)]


def _branches_and_experiments(
    timeline: Timeline, main_line: Sequence[Entry], since: float
) -> list[Entry]:
    """Choose the last run of each of the newest branches, and the last experiments."""
    main_line_names = {entry.name for entry in main_line}
    last_by_branch = {}
    experiments = []
    for entry in sorted(timeline.entries, key=lambda entry: entry.started):
        if entry.name in main_line_names or entry.started <= since:
            continue
        if entry.name in timeline.experiments:
            experiments.append(entry)
        else:
            last_by_branch[entry.branch] = entry
    branches = sorted(last_by_branch.values(), key=lambda entry: entry.started)
    return [*branches[-_MAX_BRANCHES:], *experiments[-_MAX_EXPERIMENTS:]]


def _promoted_baselines(folder: Folder) -> list[Baseline]:
    """List the last baselines that update-baseline wrote, newest first, without their rows."""
    former_paths = list((folder.path / "_baselines").glob("baseline-*.md"))
    former_paths.sort(key=lambda path: path.stem, reverse=True)
    paths = [folder.place.baseline, *former_paths]
    by_promotion = {}
    for path in paths[:_MAX_BASELINES]:
        with suppress(NoteError):
            properties = Frontmatter(files.read_text(path)).properties
            baseline = baseline_from_properties(run_from_properties(properties, path), properties)
            if baseline.promoted:
                by_promotion[baseline.promoted] = baseline
    return list(by_promotion.values())


def _summarize_named_benchmarks(context: Context) -> list[BenchmarkSummary]:
    """Summarize a project's named benchmarks, except for the retired ones.

    Where it can, it reads their own dashboards, which is cheap however many runs they have.
    """
    summaries = []
    for folder in context.folder.named_benchmarks():
        name = folder.place.name
        try:
            text = files.read_text(folder.place.dashboard)
        except NoteError:
            text = ""
        properties = Frontmatter(text).properties
        if is_ticked(properties.get("bench_ignore")):
            continue
        if properties.get("bench_status") and CONFLICT_START not in text:
            keys = ("bench_status", "bench_latest", "bench_worst", "bench_since")
            summaries.append(BenchmarkSummary(name, *(properties.get(key, "") for key in keys)))
            continue
        page, _ = _build_page(context.at(folder.place))
        if summary := summary_of(name, page.overview):
            summaries.append(summary)
    return summaries


# Facts from git are stored in the note, so that a watcher without the repository writes the same.


def _facts_slot(facts: RepositoryFacts) -> Slot:
    has_facts = facts.default_branch or facts.commits
    comment = write_comment(_FACTS_COMMENT_START, facts) if has_facts else ""
    return Slot("learned", comment, at_end=True)


def _parse_facts(dashboard_text: str) -> RepositoryFacts:
    """Read the facts that a dashboard stores. A missing or damaged comment gives none."""
    _, _, rest = dashboard_text.partition(_FACTS_COMMENT_START)
    data, _, _ = rest.partition("-->")
    return parse_comment(data, _facts_from) or RepositoryFacts()


def _facts_from(fields: Any) -> RepositoryFacts:
    default_branch, stored_commits = fields
    commits = {}
    for commit, (date, subject, tag) in stored_commits.items():
        valid_date = datetime.fromisoformat(date).isoformat()
        commits[commit] = CommitFacts(valid_date, str(subject), str(tag) if tag else None)
    return RepositoryFacts(str(default_branch), commits)
