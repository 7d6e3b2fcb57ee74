"""Read a benchmark's past runs, for `history`, `export` and the dashboard."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime

from agmo_bench.commands.judge import (
    LoadedBaseline,
    correct_for_future_dates,
    earlier_runs,
    if_readable,
    judge_run,
    load_baseline,
    with_typed_rows,
)
from agmo_bench.commands.timeline import Timeline, timeline_of
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError, join_names
from agmo_bench.history.overview import Overview
from agmo_bench.history.timeline import Entry
from agmo_bench.history.verdicts import main_line_views
from agmo_bench.model import OUTCOMES, Comparison, Run
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format.run_note import read_run
from agmo_bench.vault.index import read_run_summaries

_JUDGED_RUNS = 120  # so many of the last runs are always read with their evidence
_EARLIEST_TIMESTAMP = 86_400  # an earlier one is before 1970 in some time zones


def load_history(
    context: Context,
    last: int | None = None,
    since: date | None = None,
    branch: str | None = None,
    with_samples: bool = False,
) -> Overview:
    """Read the runs in the order of the code, as far as `last`, `since` and `branch` allow."""
    context.warn(*context.folder.warnings())
    timeline = timeline_of(context)
    entries = timeline.entries if branch is None else timeline.on_branch(branch)
    if timeline.entries and not entries:
        branches = sorted({entry.branch for entry in timeline.entries if entry.branch})
        raise BenchError(
            f"No run was made on the branch {branch}. Those with runs: "
            f"{join_names(branches, 10) or 'none'}."
        )
    if last:
        entries = entries[-last:]
    if since:
        entries = [entry for entry in entries if _is_since(entry, since, context.folder)]
    overview = overview_of(entries, timeline, context, with_samples)
    if overview.comparison and overview.comparison.error:
        context.warn(str(overview.comparison.error))
    return overview


def _is_since(entry: Entry, since: date, folder: Folder) -> bool:
    """Return whether a run is of that day or later.

    A backfilled run goes by its commit's day, and any other by its own, in its own time zone.
    """
    timestamp = entry.started
    if entry.backfilled and entry.committed:
        timestamp = entry.committed
    local_day = datetime.fromtimestamp(max(timestamp, _EARLIEST_TIMESTAMP)).date()
    time_zone_matters = abs((local_day - since).days) <= 1
    if time_zone_matters and not entry.backfilled:
        run = folder.run_without_metrics(entry.name)  # only the note has the time zone
        if run and run.started:
            return run.started.date() >= since
    return local_day >= since


def overview_of(
    entries: Sequence[Entry], timeline: Timeline, context: Context, with_samples: bool = False
) -> Overview:
    """Read these runs, and judge the last one of the main line.

    An unreadable note is left out with a warning. If it is that last one, there is no verdict.
    """
    main_entries = timeline.main_line(entries)
    results = [
        *read_run_summaries(context.place, entries[:-_JUDGED_RUNS], with_evidence=with_samples),
        *read_run_summaries(context.place, entries[-_JUDGED_RUNS:]),
    ]
    runs = {}
    problem = None
    for entry, result in zip(entries, results, strict=True):
        if isinstance(result, Run):
            runs[entry.name] = timeline.with_commit_facts(result)
            continue
        context.warn(f"Left out {result}")
        if main_entries and entry == main_entries[-1]:
            problem = result.brief

    baseline = load_baseline(context.folder)
    main_runs = [runs[entry.name] for entry in main_entries if entry.name in runs]
    main_runs = correct_for_future_dates(main_runs, baseline)
    comparison = None
    if main_runs and not problem:
        try:
            comparison = judge_from_note(main_runs[-1], baseline, timeline, context)
        except NoteError as error:  # the note was edited just now
            problem = error.brief

    experiments = [run for name, run in runs.items() if name in timeline.experiments]
    return Overview(
        list(runs.values()), main_runs, comparison, problem, if_readable(baseline), experiments
    )


def judge_from_note(
    indexed: Run, baseline: LoadedBaseline, timeline: Timeline, context: Context
) -> Comparison:
    """Judge a run of the history from its whole note, since the index lacks its rules and settings.

    Where a paired run can be judged in several ways, the worst outcome counts.
    """
    assert indexed.path is not None
    run = read_run(indexed.path)
    run = replace(run, committed=indexed.committed, tag=indexed.tag, about=indexed.about)
    run = with_typed_rows(run, baseline, context)
    earlier = earlier_runs(run, context.folder, timeline.entries)
    views = main_line_views(run, if_readable(baseline))
    comparisons = [judge_run(view, baseline, earlier=earlier) for view in views]
    return min(comparisons, key=lambda comparison: OUTCOMES.index(comparison.status))
