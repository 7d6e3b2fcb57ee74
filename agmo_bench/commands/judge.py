"""Judge runs with what the vault holds: the baseline, and the runs that came before."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError
from agmo_bench.history.timeline import (
    Entry,
    default_branch_of,
    entry_of,
    experiment_names,
    main_line,
)
from agmo_bench.judge.recent_runs import MAX_EARLIER_RUNS, NO_EARLIER_RUNS, EarlierRuns
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import Baseline, Comparison, Judgement, Metric, Rule, Run, Threshold
from agmo_bench.vault.folder import Folder, is_future
from agmo_bench.vault.index import read_run_summaries

# The baseline, the reason why it cannot be read, or None if there is none.
LoadedBaseline = Baseline | NoteError | None


def load_baseline(folder: Folder) -> LoadedBaseline:
    """Read the baseline. An error is returned and not raised, since it must not cost the run."""
    try:
        return folder.baseline()
    except NoteError as error:
        return error


def if_readable(baseline: LoadedBaseline) -> Baseline | None:
    """Return the baseline, or None if it is missing or unreadable."""
    return baseline if isinstance(baseline, Baseline) else None


def metric_names(run: Run | None) -> frozenset[str]:
    """Return the names of a run's or a baseline's metrics."""
    if run is None:
        return frozenset()
    return frozenset(metric.name for metric in run.metrics)


def judge_run(
    run: Run,
    baseline: Run | NoteError | None,
    threshold: Decimal | None = None,
    earlier: EarlierRuns = NO_EARLIER_RUNS,
) -> Comparison:
    """Judge a run, by default at the threshold that it was saved with.

    An unreadable baseline becomes the comparison's error.
    """
    if threshold is None:
        threshold = run.threshold
    if isinstance(baseline, NoteError):
        comparison = compare_runs(run.without_pairs(), None, threshold)
        return replace(comparison, run=run, error=baseline)
    return compare_runs(run, baseline, threshold, earlier)


def with_typed_rows(run: Run, baseline: LoadedBaseline, context: Context) -> Run:
    """Add a saved run's figures for rows that were typed into the baseline after it was saved."""
    if not isinstance(baseline, Baseline):
        return run
    typed_rows = metric_names(baseline) - baseline.sources.keys()
    if typed_rows <= metric_names(run):
        return run
    # Imported late, so that reading a history does not load the code that reads outputs.
    from agmo_bench.commands.follow_saved import is_guided, with_followed_rows

    if is_guided(run):  # its options may have left those figures out on purpose
        return run
    try:
        return with_followed_rows(run, baseline, context)
    except BenchError:
        return run  # the note's own rows can still be judged


def drop_unjudged_numbers(comparison: Comparison) -> Comparison:
    """Keep only those of a run's untracked numbers that have a verdict, as its note will."""
    run = comparison.run
    judged = tuple(verdict.untracked for verdict in comparison.verdicts if verdict.untracked)
    against = run.evidence.untracked_against if judged else None
    return replace(comparison, run=run.with_evidence(untracked=judged, untracked_against=against))


def earlier_runs(run: Run, folder: Folder, entries: Sequence[Entry] | None = None) -> EarlierRuns:
    """Read the last runs that began before this one, without experiments and backfilled runs.

    Pass the folder's `entries` if they are listed already. Unreadable notes are skipped silently,
    since the `history` command names them.
    """
    if entries is None:
        entries = folder.recent(run.started.date() if run.started else date.max)
    started = run.started.timestamp() if run.started else math.inf
    earlier = [entry for entry in entries if entry.started < started and not entry.backfilled]
    experiments = experiment_names([*earlier, entry_of(run, "")])
    earlier = [entry for entry in earlier if entry.name not in experiments]
    earlier.sort(key=lambda entry: entry.started)
    earlier = earlier[-MAX_EARLIER_RUNS:]

    default_branch = run.about.default_branch or default_branch_of(earlier)
    main_line_names = {entry.name for entry in main_line(earlier, default_branch)}
    runs = [other for other in read_run_summaries(folder.place, earlier) if isinstance(other, Run)]
    on_main_line = [other for other in runs if other.path and other.path.name in main_line_names]
    return EarlierRuns(runs, on_main_line)


def correct_for_future_dates(runs: list[Run], baseline: LoadedBaseline) -> list[Run]:
    """Reorder runs so that one dated in the future does not hide a problem.

    Such a run may really be older than the others. So the last run with a plausible date is moved
    to the end, unless it is OK.
    """
    plausible = [run for run in runs if not is_future(run)]
    if not plausible or len(plausible) == len(runs):
        return runs
    latest = plausible[-1]
    if judge_run(latest, baseline).status == "ok":
        return runs
    others = [run for run in runs if run is not latest]
    return [*others, latest]


def judgement_of(comparison: Comparison, loaded: LoadedBaseline) -> Judgement:
    """Record what a verdict rests on, so that a later edit of either note can be detected."""
    baseline = if_readable(loaded)
    promoted = baseline.promoted if baseline else None
    run_digest = table_digest(comparison.run)
    return Judgement(promoted or "", comparison.threshold, run_digest, table_digest(baseline))


def table_digest(run: Run | None) -> str:
    """Return a checksum of what a Results table says, which its order and padding do not affect."""
    if run is None:
        return ""
    rows = [_digest_line(metric, run.rule_for(metric)) for metric in run.metrics]
    rows += [f"{name}|{rule.limit}" for name, rule in run.rules.items() if rule.limit]
    checksum = zlib.crc32(str(sorted(rows)).encode(errors="replace"))
    return f"{checksum:08x}"


def _digest_line(metric: Metric, rule: Rule) -> str:
    """Return a row's part of the digest. Saved verdicts hold digests, so this form must stay."""
    threshold: object = rule.threshold or ""
    if metric.is_below_noise_floor:
        threshold = "small"
    elif isinstance(threshold, Threshold) and threshold.amount is None:
        threshold = threshold.percent
    better = rule.better or False
    return f"{metric.name}|{metric.value.normalize()}|{metric.unit}|{better}|{threshold}"
