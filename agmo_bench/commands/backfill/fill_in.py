"""`--fill-in`: find the exact commits at which a thinned history steps.

The search comes later than the runs around it, when the machine may be faster or slower. So it
compares only commits that it measures in turn, and what it finds is saved only if the gap's ends
still measure as they did.
"""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from agmo_bench.commands.backfill.choose import label
from agmo_bench.commands.backfill.rounds import CommitRounds
from agmo_bench.context import Context
from agmo_bench.history.series import build_series
from agmo_bench.measure.sampler import Metrics
from agmo_bench.measure.side import Measurement
from agmo_bench.model import Run
from agmo_bench.report.formatting import one_line
from agmo_bench.system.commits import Commit

_MIN_RUNS = 3
_JUMP_FACTOR = 4  # a jump stands out at so many times the usual change between commits
# A jump of this size, a factor of 1.5, always stands out. In a short history with several steps,
# the usual change is itself a step.
_OBVIOUS_JUMP = 0.4
_MIN_SHARE_OF_STEP = 1 / 3  # the search follows a change that is at least this much of the step
# How far a gap's ends may have drifted, as a share of the step. At a half, a new run would be as
# near to the step's other side.
_MAX_DRIFT_SHARE = 0.4
_MAX_DRIFT_WITHOUT_STEP = 0.1  # as a relative change

_Neighbours = tuple[Commit, Commit]


class Gap(NamedTuple):
    """Two measured commits, with a step somewhere after the first."""

    before: Run
    after: Run
    metric_names: list[str]  # of the metrics that step


def gaps_with_steps(
    runs: Sequence[Run], threshold: Decimal | None, baseline: Run | None
) -> list[Gap]:
    """Find the gaps between runs in which a metric changed.

    With a threshold, one large jump counts too, as a thinned history may be too short to show that
    it lasts.
    """
    names_by_gap: dict[tuple[int, int], list[str]] = {}
    for series in build_series(runs):
        is_off = baseline is not None and baseline.rule_for(series.latest).threshold == "off"
        if is_off or series.latest.is_below_noise_floor:
            continue
        indexes = {step.at for step in series.steps}
        if threshold is not None:
            indexes |= _large_jumps(series.values, threshold)
        for index in indexes:
            before = series.points[index - 1]
            after = series.points[index]
            names = names_by_gap.setdefault((before.position, after.position), [])
            names.append(after.metric.name)
    return [
        Gap(runs[low], runs[high], names) for (low, high), names in sorted(names_by_gap.items())
    ]


def _large_jumps(values: Sequence[float], threshold: Decimal) -> set[int]:
    """Return the indexes of the values that differ unusually much from the one before."""
    jumps = [abs(_relative_change(before, after)) for before, after in pairwise(values)]
    usual_jump = median_low(jumps) if len(jumps) > 1 else 0
    unusual_jump = min(_JUMP_FACTOR * usual_jump, _OBVIOUS_JUMP)
    min_jump = max(_relative_change(100, 100 + float(threshold)), unusual_jump)
    return {index for index, jump in enumerate(jumps, start=1) if jump and jump >= min_jump}


def _relative_change(before: float, after: float) -> float:
    """Return a change relative to the mean, so that it is symmetric and defined from zero."""
    if before == after == 0:
        return 0
    return 2 * (after - before) / (abs(before) + abs(after))


def _relative_changes(before: Metrics, after: Metrics) -> dict[str, float]:
    """Return the relative change of each metric that both have, under its name on either side."""
    changes = {}
    for series in build_series([Run(before), Run(after)]):
        if len(series.values) == 2:
            for point in series.points:
                changes[point.metric.name] = _relative_change(*series.values)
    return changes


class GapSearch:
    """Bisects one gap. It follows both halves, since a gap may hold several steps."""

    def __init__(self, gap: Gap, rounds: CommitRounds, context: Context) -> None:
        self.gap = gap
        self.rounds = rounds
        self.context = context
        changes = _relative_changes(gap.before.metrics, gap.after.metrics)
        self.step_sizes = {name: changes[name] for name in gap.metric_names if changes.get(name)}

    def fill(self, commits: Sequence[Commit]) -> dict[Commit, Measurement]:
        """Search for the steps, and return the measurements that are fit to be saved.

        `commits` are all those of the gap, with both ends.
        """
        first = commits[0]
        last = commits[-1]
        steps = list(self._find_steps(commits, list(self.step_sizes)))
        new_commits = _next_to_a_step(commits[1:-1], steps)
        measured = {}
        if new_commits:
            measured = self._measure([first, *new_commits, last])
            steps = [step for step in steps if self._is_confirmed(step, measured)]
        if not steps:
            self.context.say(
                f"No single step was found in {label(first)}..{label(last)}: "
                "it is gradual, or lost in noise."
            )
            return {}

        for before, after in steps:
            subject = one_line(self.context.secrets.mask(after.subject), 72)
            self.context.say(f"A step lies between {label(before)} and {label(after)} ({subject}).")
        if not new_commits:
            return {}
        if self._has_drifted(measured.get(first), measured.get(last), len(new_commits)):
            before, after = steps[0]
            self.context.warn(
                f"The step between {label(before)} and {label(after)} was not saved: "
                f"{label(first)} and {label(last)} no longer measure as their notes say, "
                "so new runs between them would show the machine's change as a step. "
                "Run this again when the machine is as it was."
            )
            return {}
        return {commit: measured[commit] for commit in _next_to_a_step(new_commits, steps)}

    def _find_steps(self, commits: Sequence[Commit], names: Sequence[str]) -> Iterator[_Neighbours]:
        """Yield the neighbours between which these metrics move. Failing commits are skipped."""
        first = commits[0]
        last = commits[-1]
        while len(commits) > 2:
            index = len(commits) // 2
            middle = commits[index]
            measured = self._measure([first, middle, last])
            if first not in measured or last not in measured:
                return
            if middle not in measured:
                commits = [*commits[:index], *commits[index + 1 :]]
                continue
            names = self._moved_metrics(measured[first], measured[last], names)
            for half in (commits[: index + 1], commits[index:]):
                if moved := self._moved_metrics(measured[half[0]], measured[half[-1]], names):
                    yield from self._find_steps(half, moved)
            return
        yield first, last

    def _measure(self, commits: Sequence[Commit]) -> dict[Commit, Measurement]:
        """Measure commits in turn. Those that fail are left out."""
        runs = max(self.rounds.benchmark.runs or 1, _MIN_RUNS)
        self.rounds.release_all_but(commits)
        title = f"Filling in {label(commits[0])}..{label(commits[-1])}"
        measured: dict[Commit, Measurement] = {}
        with self.context.listener.progress(title, runs * len(commits)) as advance:
            self.rounds.measure(commits, runs, advance, on_done=measured.__setitem__)
        return measured

    def _moved_metrics(
        self, before: Measurement, after: Measurement, names: Sequence[str]
    ) -> list[str]:
        """Return those of the metrics that make a good part of their step between two commits."""
        changes = _relative_changes(before.metrics, after.metrics)
        shares = {name: changes.get(name, 0) / self.step_sizes[name] for name in names}
        return [name for name, share in shares.items() if share >= _MIN_SHARE_OF_STEP]

    def _is_confirmed(self, step: _Neighbours, measured: Mapping[Commit, Measurement]) -> bool:
        """Return whether a step shows again in fresh measurements."""
        before, after = step
        if before not in measured or after not in measured:
            return False
        return bool(self._moved_metrics(measured[before], measured[after], list(self.step_sizes)))

    def _has_drifted(
        self, first: Measurement | None, last: Measurement | None, new_commit_count: int
    ) -> bool:
        """Return whether the gap's ends now fail, or measure otherwise than their notes say."""
        if first is None or last is None:
            return True
        first_changes = _relative_changes(self.gap.before.metrics, first.metrics)
        last_changes = _relative_changes(self.gap.after.metrics, last.metrics)
        drifts = {}
        for name in first_changes.keys() & last_changes.keys():
            drifts[name] = abs(first_changes[name] + last_changes[name]) / 2

        max_drifts = {name: abs(size) * _MAX_DRIFT_SHARE for name, size in self.step_sizes.items()}
        if new_commit_count > 2:  # enough to form a level of their own in any other metric
            for metric in first.metrics:
                if not metric.is_below_noise_floor:
                    max_drifts.setdefault(metric.name, _MAX_DRIFT_WITHOUT_STEP)
        return any(drifts.get(name, 0) > max_drift for name, max_drift in max_drifts.items())


def _next_to_a_step(commits: Sequence[Commit], steps: Sequence[_Neighbours]) -> list[Commit]:
    return [commit for commit in commits if any(commit in step for step in steps)]
