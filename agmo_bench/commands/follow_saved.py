"""Rows that were typed after a run was saved follow their numbers in its note too."""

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
    """The note's own rows stay as they are: its table is the truth, and its output may be one run's
    of several.
    """
    names = [metric.name for metric in run.metrics]
    had = match_rows((row.name for row in baseline.metrics), names)
    if (
        run.path is None
        or run.evidence.method == "pairs"
        or run.trials
        or len(had) == len(baseline.metrics)
    ):
        return run
    output = read_output(run.path, context.folder.attachments)
    streams = [text.encode(errors="replace") for text in output.streams] if output else []
    follower = Follower(baseline, context.folder, context.secrets, context.listener, is_lazy=False)
    printed = extract(*streams, expected=follower.expected, secrets=context.secrets)
    lines = {metric.name: metric.line for metric in printed.metrics}
    own = [replace(metric, line=lines.get(metric.name)) for metric in run.metrics]
    own += [metric for metric in printed.metrics if metric.name not in names]
    lacking = Guidance(only=[row.name for row in baseline.metrics if row.name not in had])
    found = Extraction(follower.timings(own), (), printed.left_out, printed.lines)
    followed = {
        m.name: m
        for m in follower.follow(found, lacking)
        if m.name in follower.rows and m.name not in had
    }
    positions = {row: position for row, position in follower.in_use.items() if row in followed}
    gone = {p.spots[0].name for p in positions.values() if len(p.spots) == 1} - set(had.values())
    metrics = (*(metric for metric in run.metrics if metric.name not in gone), *followed.values())
    return replace(
        run,
        metrics=metrics,
        readout=run.readout._replace(positions={**run.readout.positions, **positions}),
    )


def laid_beside(run: Run, other: Baseline, context: Context) -> Run:
    """Give a saved run the numbers of its output that differ from another saved run's."""
    output = run.path and not run.trials and read_output(run.path, context.folder.attachments)
    is_guided = any(flag in _GUIDING_FLAGS for flag, *_ in run.evidence.flags)
    if not output or is_guided or run.counted:
        return run
    streams = [text.encode(errors="replace") for text in output.streams]
    found = extract(
        *streams, expected=frozenset(metric.name for metric in run.metrics), secrets=context.secrets
    )
    watcher = OutputWatcher(other, context.folder)
    numbers = untracked_numbers([watcher.differences(found)])
    return run.with_evidence(untracked=numbers, untracked_against=watcher.stamp)
