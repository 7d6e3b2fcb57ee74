"""Read a saved run's Raw Output again, for figures that its Results table does not have."""

from dataclasses import replace

from agmo_bench.context import Context
from agmo_bench.extract.guidance import Extraction, Guidance
from agmo_bench.extract.pipeline import extract
from agmo_bench.follow.follower import Follower
from agmo_bench.follow.watcher import OutputWatcher
from agmo_bench.measure.untracked import untracked_numbers
from agmo_bench.model import Baseline, Run
from agmo_bench.rows.matching import match_rows
from agmo_bench.vault.output import read_output

_GUIDING_FLAGS = ("--only", "--skip", "--pattern", "--format")


def with_followed_rows(run: Run, baseline: Baseline, context: Context) -> Run:
    """Add a saved run's figures for the baseline rows that it lacks, such as rows typed later.

    The note's own rows keep their values, since its output may be that of one repeat of several.
    """
    if run.path is None or run.evidence.method == "pairs" or run.trials:
        return run
    row_names = [row.name for row in baseline.metrics]
    matched = match_rows(row_names, (metric.name for metric in run.metrics))
    if len(matched) == len(row_names):
        return run

    streams = _saved_streams(run, context)
    follower = Follower(baseline, context.folder, context.secrets, context.listener, is_lazy=False)
    extraction = _read_again(run, streams, follower, context)
    lacking_rows = Guidance().for_names(name for name in row_names if name not in matched)
    followed = {}
    for metric in follower.follow(extraction, lacking_rows):
        if metric.name in follower.rows and metric.name not in matched:
            followed[metric.name] = metric
    positions = {row: position for row, position in follower.in_use.items() if row in followed}

    # A followed figure loses the name that it was saved under, unless another row goes by that.
    old_names = {
        position.spots[0].name for position in positions.values() if len(position.spots) == 1
    }
    old_names -= set(matched.values())
    kept = [metric for metric in run.metrics if metric.name not in old_names]
    readout = run.readout._replace(positions={**run.readout.positions, **positions})
    return replace(run, metrics=(*kept, *followed.values()), readout=readout)


def _read_again(run: Run, streams: list[bytes], follower: Follower, context: Context) -> Extraction:
    """Extract the figures of a saved output. Those that the note has keep its values."""
    printed = extract(*streams, expected=follower.expected, secrets=context.secrets)
    line_by_name = {metric.name: metric.line for metric in printed.metrics}
    saved_names = {metric.name for metric in run.metrics}
    metrics = [replace(metric, line=line_by_name.get(metric.name)) for metric in run.metrics]
    metrics += [metric for metric in printed.metrics if metric.name not in saved_names]
    return Extraction(follower.timings(metrics), (), printed.left_out, printed.lines)


def with_untracked_numbers(run: Run, other: Baseline, context: Context) -> Run:
    """Add the numbers of a saved run's output that are no metrics and differ from another run's."""
    if is_guided(run) or run.trials or run.counted:
        return run
    streams = _saved_streams(run, context)
    if not streams:
        return run
    names = frozenset(metric.name for metric in run.metrics)
    extraction = extract(*streams, expected=names, secrets=context.secrets)
    watcher = OutputWatcher(other, context.folder, context.secrets)
    numbers = untracked_numbers([watcher.differences(extraction)])
    return run.with_evidence(untracked=numbers, untracked_against=watcher.baseline_promoted)


def is_guided(run: Run) -> bool:
    """Return whether a run was made with options that choose its metrics, such as --only."""
    return any(flag in _GUIDING_FLAGS for flag, *_ in run.evidence.flags)


def _saved_streams(run: Run, context: Context) -> list[bytes]:
    """Return the streams of a note's Raw Output, if it has one."""
    output = read_output(run.path, context.folder.attachments) if run.path else None
    if output is None:
        return []
    return [text.encode(errors="replace") for text in output.streams]
