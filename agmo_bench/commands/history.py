"""A benchmark's past."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime

from agmo_bench.commands.judge import earlier_runs, judge_run, load_baseline, with_the_latest_last
from agmo_bench.commands.timeline import Timeline, timeline_of
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError, listed
from agmo_bench.history.overview import Overview
from agmo_bench.history.timeline import Entry
from agmo_bench.history.verdicts import main_line_views
from agmo_bench.model import OUTCOMES, Baseline, Comparison, Run
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format.run_note import read_run
from agmo_bench.vault.index import read_briefly

_JUDGED_RUNS = 120  # the last ones, which a dashboard shows


def overview_of(
    entries: Sequence[Entry], timeline: Timeline, context: Context, with_samples: bool = False
) -> Overview:
    """Read runs, and judge the main line's last.

    An unreadable note is named and left out. If it is the main line's last, there is no verdict.
    """
    line = timeline.main_line(entries)
    runs = {}
    problem = None
    briefs = [
        *read_briefly(context.place, entries[:-_JUDGED_RUNS], with_evidence=with_samples),
        *read_briefly(context.place, entries[-_JUDGED_RUNS:]),
    ]
    for entry, run in zip(entries, briefs, strict=True):
        if isinstance(run, Run):
            runs[entry.name] = timeline.completed(run)
        else:
            context.warn(f"Left out {run}")
            problem = run.brief if entry in line[-1:] else problem
    baseline = load_baseline(context.folder)
    main = with_the_latest_last(
        [runs[entry.name] for entry in line if entry.name in runs], baseline
    )
    comparison = None
    if main and not problem:
        try:
            comparison = judge_whole(main[-1], baseline, timeline, context.folder)
        except NoteError as error:  # it changed just now
            problem = error.brief
    readable = baseline if isinstance(baseline, Baseline) else None
    experiments = [run for name, run in runs.items() if name in timeline.experiments]
    return Overview(list(runs.values()), main, comparison, problem, readable, experiments)


def judge_whole(
    brief: Run, baseline: Baseline | NoteError | None, timeline: Timeline, folder: Folder
) -> Comparison:
    """Judge a run of the history from its whole note, which also has its rules and settings."""
    assert brief.path is not None
    run = replace(read_run(brief.path), committed=brief.committed, tag=brief.tag, about=brief.about)
    earlier = earlier_runs(run, folder, timeline.entries)
    views = main_line_views(run, baseline if isinstance(baseline, Baseline) else None)
    comparisons = [judge_run(view, baseline, earlier=earlier) for view in views]
    return min(comparisons, key=lambda comparison: OUTCOMES.index(comparison.status))


def load_history(
    context: Context,
    last: int | None = None,
    since: date | None = None,
    branch: str | None = None,
    with_samples: bool = False,
) -> Overview:
    context.warn(*context.folder.warnings())
    timeline = timeline_of(context)
    entries = timeline.entries if branch is None else timeline.on_branch(branch)
    if timeline.entries and not entries:
        branches = sorted({entry.branch for entry in timeline.entries if entry.branch})
        raise BenchError(
            f"No run was made on the branch {branch}. Those with runs: "
            f"{listed(branches, 10) or 'none'}."
        )
    entries = entries[-(last or 0) :]
    if since:
        entries = [entry for entry in entries if _is_since(entry, since, context.folder)]
    overview = overview_of(entries, timeline, context, with_samples)
    if overview.comparison and overview.comparison.error:
        context.warn(str(overview.comparison.error))
    return overview


def _is_since(entry: Entry, since: date, folder: Folder) -> bool:
    """Whether a run is of that day or later.

    A backfilled run goes by its commit's day, and any other by its own, in its own time zone.
    """
    moment = entry.committed if entry.backfilled and entry.committed else entry.started
    days = (datetime.fromtimestamp(max(moment, 86_400)).date() - since).days
    run = folder.entry(entry.name) if abs(days) <= 1 and not entry.backfilled else None
    return run.started.date() >= since if run and run.started else days >= 0
