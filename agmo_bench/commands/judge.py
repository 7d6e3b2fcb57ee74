"""Judge a run against the baseline, or against another note."""

import zlib
from dataclasses import replace
from datetime import date
from decimal import Decimal

from agmo_bench.context import Context
from agmo_bench.errors import NoteError
from agmo_bench.judge.limits import with_limits
from agmo_bench.judge.usual import RECENT_RUNS, with_recent
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import (
    DEFAULT_THRESHOLD,
    OUTCOMES,
    Comparison,
    Judgement,
    Metric,
    Rule,
    Run,
    Threshold,
)
from agmo_bench.vault.folder import Folder, is_future
from agmo_bench.vault.index import read_briefly
from agmo_bench.vault.notes import read_run


def load_baseline(folder: Folder) -> Run | NoteError | None:
    """An unreadable baseline is a verdict of its own, and must not cost the run."""
    try:
        return folder.baseline()
    except NoteError as error:
        return error


def names_in(baseline: Run | NoteError | None) -> frozenset[str]:
    return (
        frozenset(metric.name for metric in baseline.metrics)
        if isinstance(baseline, Run)
        else frozenset()
    )


def judge_run(
    run: Run, baseline: Run | NoteError | None, threshold: Decimal | None = None
) -> Comparison:
    """With no threshold given, the one that the run was judged at."""
    if threshold is None:
        threshold = run.judgement.threshold if run.judgement else DEFAULT_THRESHOLD
    if isinstance(baseline, NoteError):
        return replace(compare_runs(run, None, threshold), error=baseline)
    if run.pairing and run.pairing.is_new:
        return with_limits(
            replace(compare_runs(run, None, threshold), warnings=run.pairing.caveats), baseline
        )
    if run.rival:
        from agmo_bench.judge.paired import compare_pairs

        return compare_pairs(run, baseline, threshold)
    return compare_runs(run, baseline, threshold)


def judge_in_history(
    run: Run, baseline: Run | NoteError | None, folder: Folder, threshold: Decimal | None = None
) -> Comparison:
    """Also beside the runs that came before it."""
    moment = run.started.timestamp() if run.started else float("inf")
    before = [
        entry
        for entry in folder.recent(run.started.date() if run.started else date.max)
        if entry.started < moment and not entry.backfilled
    ]
    # `history` names an unreadable one.
    earlier = [
        other
        for other in read_briefly(folder.place, before[-RECENT_RUNS:])
        if isinstance(other, Run)
    ]
    return with_recent(judge_run(run, baseline, threshold), earlier)


def judge_on_the_main_line(run: Run, baseline: Run | NoteError | None) -> Comparison:
    """Pairs with another commit than the baseline's can show a regression, but cannot clear one against the baseline."""
    own = judge_run(run, baseline)
    if not run.rival or not isinstance(baseline, Run):
        return own
    is_since = run.judgement is None or run.judgement.baseline == (baseline.promoted or "")
    commits = {baseline.commit, *(source.commit for source in baseline.sources.values())} - {None}
    if is_since and run.rival.commit in commits:
        return own
    plain = judge_run(replace(run, rival=None, pairing=None), baseline)
    return min(
        (plain, own) if is_since else (plain,),
        key=lambda comparison: OUTCOMES.index(comparison.status),
    )


def with_the_latest_last(runs: list[Run], baseline: Run | NoteError | None) -> list[Run]:
    """A run dated in the future may be older than the last of the others, so it does not hide what that one shows."""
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
    threshold: object = "small" if metric.is_slight else rule.threshold or ""
    if isinstance(threshold, Threshold) and threshold.amount is None:
        threshold = threshold.percent
    return (
        f"{metric.name}|{metric.value.normalize()}|{metric.unit}|{rule.better or False}|{threshold}"
    )


def judgement_of(comparison: Comparison, loaded: Run | NoteError | None) -> Judgement:
    baseline = loaded if isinstance(loaded, Run) else None
    return Judgement(
        baseline.promoted or "" if baseline else "",
        comparison.threshold,
        digest(comparison.run),
        digest(baseline),
    )


def _named_run(reference: str, context: Context) -> Run:
    path = context.folder.find(reference)
    run = read_run(path)
    if run.dirty and path.stem not in reference:
        context.warn(f"The run of {reference}, {path.stem}, was made with uncommitted changes.")
    return run


def compare_saved(
    reference: str | None, against: str | None, threshold: Decimal | None, context: Context
) -> Comparison:
    folder = context.folder
    context.warn(*folder.warnings())
    run = _named_run(reference, context) if reference else read_run(folder.latest())
    if not reference and is_future(run):
        runs = [read_run(entry.path) for entry in folder.entries(last=1) if entry.path]
        run = with_the_latest_last(runs, load_baseline(folder))[-1]
    baseline = load_baseline(folder)
    if against:
        run, other = replace(run, rival=None, pairing=None), _named_run(against, context)
        if isinstance(baseline, Run) and baseline.former_names:
            from agmo_bench.rows.renames import under_present_names

            run, other = under_present_names(run, baseline), under_present_names(other, baseline)
        return judge_run(run, other, threshold)
    if isinstance(baseline, Run):
        from agmo_bench.commands.follow_saved import with_followed_rows

        run = with_followed_rows(run, baseline, context)
    return judge_in_history(run, baseline, folder, threshold)
