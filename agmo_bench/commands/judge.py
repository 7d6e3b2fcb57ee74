"""Gather what the judge needs from the vault: the baseline, and the runs before a run."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from operator import attrgetter

from agmo_bench.context import Context
from agmo_bench.errors import NoteError
from agmo_bench.history.timeline import (
    Entry,
    default_branch_of,
    entry_of,
    experiments_among,
    main_line,
)
from agmo_bench.judge.usual import EARLIER_RUNS, NO_EARLIER_RUNS, EarlierRuns
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import (
    Baseline,
    Comparison,
    Judgement,
    Metric,
    Rule,
    Run,
    Threshold,
)
from agmo_bench.vault.folder import Folder, is_future
from agmo_bench.vault.format.run_note import read_run
from agmo_bench.vault.format.sources import as_baseline
from agmo_bench.vault.index import read_briefly


def load_baseline(folder: Folder) -> Baseline | NoteError | None:
    """Read the baseline. An unreadable one is a verdict of its own, and must not cost the run."""
    try:
        return folder.baseline()
    except NoteError as error:
        return error


def names_in(baseline: Baseline | NoteError | None) -> frozenset[str]:
    if isinstance(baseline, Baseline):
        return frozenset(metric.name for metric in baseline.metrics)
    return frozenset()


def judge_run(
    run: Run,
    baseline: Run | NoteError | None,
    threshold: Decimal | None = None,
    earlier: EarlierRuns = NO_EARLIER_RUNS,
) -> Comparison:
    """Judge a run, by default at the threshold that it was saved with."""
    if threshold is None:
        threshold = run.threshold
    if isinstance(baseline, NoteError):
        return replace(compare_runs(run.without_pairs(), None, threshold), run=run, error=baseline)
    return compare_runs(run, baseline, threshold, earlier)


def without_unmoved(comparison: Comparison) -> Comparison:
    """Keep of a run's untracked numbers only those that have a verdict, as its note will."""
    shown = tuple(verdict.untracked for verdict in comparison.verdicts if verdict.untracked)
    stamp = comparison.run.evidence.untracked_against if shown else None
    return replace(
        comparison, run=comparison.run.with_evidence(untracked=shown, untracked_against=stamp)
    )


def earlier_runs(run: Run, folder: Folder, entries: Sequence[Entry] | None = None) -> EarlierRuns:
    """Read the last runs that began before this one. `history` names any that is unreadable.

    `entries` are the folder's, where the caller has listed them already.
    """
    if entries is None:
        entries = folder.recent(run.started.date() if run.started else date.max)
    moment = run.started.timestamp() if run.started else math.inf
    before = [entry for entry in entries if entry.started < moment and not entry.backfilled]
    experiments = experiments_among([*before, entry_of(run, "")])
    before = [entry for entry in before if entry.name not in experiments]
    before = sorted(before, key=attrgetter("started"))[-EARLIER_RUNS:]
    default_branch = run.about.default_branch or default_branch_of(before)
    on_main_line = {entry.name for entry in main_line(before, default_branch)}
    runs = [other for other in read_briefly(folder.place, before) if isinstance(other, Run)]
    return EarlierRuns(
        runs, [other for other in runs if other.path and other.path.name in on_main_line]
    )


def with_the_latest_last(runs: list[Run], baseline: Baseline | NoteError | None) -> list[Run]:
    """Put the last run that is not dated in the future last, unless it is OK.

    A run dated in the future may be older than the last of the others, so it does not hide what
    that one shows.
    """
    past = [run for run in runs if not is_future(run)]
    if not past or len(past) == len(runs) or judge_run(past[-1], baseline).status == "ok":
        return runs
    return [*(run for run in runs if run is not past[-1]), past[-1]]


def digest(run: Run | None) -> str:
    """Changes when a person edits what the table says, and not when an editor pads it."""
    if run is None:
        return ""
    rows = [_row_text(metric, run.rule_for(metric)) for metric in run.metrics]
    rows += [f"{name}|{rule.limit}" for name, rule in run.rules.items() if rule.limit]
    return f"{zlib.crc32(str(sorted(rows)).encode(errors='replace')):08x}"


def _row_text(metric: Metric, rule: Rule) -> str:
    """Saved verdicts hold digests of this, so its form must stay."""
    threshold: object = "small" if metric.is_below_noise_floor else rule.threshold or ""
    if isinstance(threshold, Threshold) and threshold.amount is None:
        threshold = threshold.percent
    return (
        f"{metric.name}|{metric.value.normalize()}|{metric.unit}|{rule.better or False}|{threshold}"
    )


def judgement_of(comparison: Comparison, loaded: Baseline | NoteError | None) -> Judgement:
    baseline = loaded if isinstance(loaded, Baseline) else None
    return Judgement(
        baseline.promoted or "" if baseline else "",
        comparison.threshold,
        digest(comparison.run),
        digest(baseline),
    )


def named_run(reference: str, context: Context) -> Run:
    path = context.folder.find(reference)
    run = read_run(path)
    if run.dirty and path.stem not in reference and reference != run.remark:
        context.warn(f"The run of {reference}, {path.stem}, was made with uncommitted changes.")
    return run


def compare_saved(
    reference: str | None, against: str | None, threshold: Decimal | None, context: Context
) -> Comparison:
    folder = context.folder
    context.warn(*folder.warnings())
    run = named_run(reference, context) if reference else read_run(folder.latest())
    if not reference and is_future(run):
        runs = [read_run(entry.path) for entry in folder.entries(last=1) if entry.path]
        run = with_the_latest_last(runs, load_baseline(folder))[-1]
    baseline = load_baseline(folder)
    if against:
        run = run.without_pairs()
        other = named_run(against, context)
        if isinstance(baseline, Baseline) and baseline.former_names:
            from agmo_bench.rows.renames import under_present_names

            run = under_present_names(run, baseline)
            other = under_present_names(other, baseline)
        from agmo_bench.commands.follow_saved import laid_beside

        baseline = as_baseline(other)
        return judge_run(laid_beside(run, baseline, context), baseline, threshold)
    if isinstance(baseline, Baseline):
        from agmo_bench.commands.follow_saved import with_followed_rows

        run = with_followed_rows(run, baseline, context)
    return judge_run(run, baseline, threshold, earlier_runs(run, folder))
