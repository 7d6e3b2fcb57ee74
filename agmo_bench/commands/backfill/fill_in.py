"""Find the commits at which a thinned history steps.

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
from agmo_bench.commands.backfill.turns import CommitRounds
from agmo_bench.context import Context
from agmo_bench.history.series import build_series
from agmo_bench.measure.once import Measurement
from agmo_bench.measure.sampler import Metrics
from agmo_bench.model import Run
from agmo_bench.report.figures import brief
from agmo_bench.system.commits import Commit

FEWEST_RUNS = 3
_STANDS_OUT = 4  # times the usual change from one commit to the next
# A factor of 1.5; in a short history with several steps, the usual change is itself a step.
_ALWAYS_STANDS_OUT = 0.4
_WORTH_FOLLOWING = 1 / 3  # of the step
_MOST_DRIFT = 0.4  # likewise; at a half, a new run would be as near to the step's other side
_DRIFT_OF_OTHERS = 0.1


class Gap(NamedTuple):
    """Two measured commits, with a step somewhere after the first."""

    low: Run
    high: Run
    names: list[str]


def _change(before: float, after: float) -> float:
    """Relative to their mean, so that it is the same in both directions and from zero."""
    return 2 * (after - before) / (abs(before) + abs(after)) if before or after else 0


def _changes(before: Metrics, after: Metrics) -> dict[str, float]:
    series = (each for each in build_series([Run(before), Run(after)]) if len(each.values) == 2)
    return {point.metric.name: _change(*each.values) for each in series for point in each.points}


def gaps_with_steps(
    runs: Sequence[Run], threshold: Decimal | None, baseline: Run | None
) -> list[Gap]:
    """Find the gaps between runs in which a metric changed.

    With a threshold, one large jump counts too, as a thinned history may be too short to show that
    it lasts.
    """
    names: dict[tuple[int, int], list[str]] = {}
    for series in build_series(runs):
        if series.latest.is_below_noise_floor or (
            baseline and baseline.rule_for(series.latest).threshold == "off"
        ):
            continue
        starts = {step.at for step in series.steps}
        jumps = [abs(_change(*pair)) for pair in pairwise(series.values)]
        if threshold is not None:
            usual = median_low(jumps) if len(jumps) > 1 else 0
            least = max(
                _change(100, 100 + float(threshold)), min(_STANDS_OUT * usual, _ALWAYS_STANDS_OUT)
            )
            starts |= {at for at, jump in enumerate(jumps, start=1) if jump and jump >= least}
        for at in starts:
            ends = series.points[at - 1].position, series.points[at].position
            names.setdefault(ends, []).append(series.points[at].metric.name)
    return [Gap(runs[low], runs[high], moved) for (low, high), moved in sorted(names.items())]


class GapSearch:
    def __init__(self, gap: Gap, turns: CommitRounds, context: Context) -> None:
        self.gap = gap
        self.turns = turns
        self.context = context
        changes = _changes(gap.low.metrics, gap.high.metrics)
        self.steps = {name: changes[name] for name in gap.names if changes.get(name)}

    def _measure(self, commits: Sequence[Commit]) -> dict[Commit, Measurement]:
        runs = max(self.turns.benchmark.runs or 1, FEWEST_RUNS)
        self.turns.release_all_but(commits)
        words = f"Filling in {label(commits[0])}..{label(commits[-1])}"
        measured: dict[Commit, Measurement] = {}
        with self.context.listener.progress(words, runs * len(commits)) as advance:
            self.turns.measure(commits, runs, advance, measured.__setitem__)
        return measured

    def _moved(self, before: Measurement, after: Measurement, names: Sequence[str]) -> list[str]:
        changes = _changes(before.metrics, after.metrics)
        return [
            name for name in names if changes.get(name, 0) / self.steps[name] >= _WORTH_FOLLOWING
        ]

    def _narrowed(
        self, stretch: Sequence[Commit], names: Sequence[str]
    ) -> Iterator[tuple[Commit, Commit]]:
        """The pairs of neighbours between which these metrics move.

        Commits that fail are passed over.
        """
        while len(stretch) > 2:
            at = len(stretch) // 2
            low = stretch[0]
            middle = stretch[at]
            high = stretch[-1]
            measured = self._measure([low, middle, high])
            if low not in measured or high not in measured:
                return
            if middle in measured:
                names = self._moved(measured[low], measured[high], names)
                for half in (stretch[: at + 1], stretch[at:]):
                    if moved := self._moved(measured[half[0]], measured[half[-1]], names):
                        yield from self._narrowed(half, moved)
                return
            stretch = [*stretch[:at], *stretch[at + 1 :]]
        yield stretch[0], stretch[-1]

    def fill(self, stretch: Sequence[Commit]) -> dict[Commit, Measurement]:
        """Search a gap for its steps, and give what is fit to be saved.

        `stretch` is all its commits.
        """
        low = stretch[0]
        high = stretch[-1]
        pairs = list(self._narrowed(stretch, list(self.steps)))
        found = [commit for commit in stretch[1:-1] if any(commit in pair for pair in pairs)]
        measured = self._measure([low, *found, high]) if found else {}
        if found:
            pairs = [pair for pair in pairs if self._is_confirmed(pair, measured)]
        if not pairs:
            self.context.say(
                f"No single step was found in {label(low)}..{label(high)}: "
                "it is gradual, or lost in noise."
            )
            return {}
        for before, after in pairs:
            subject = brief(self.context.secrets.mask(after.subject), 72)
            self.context.say(f"A step lies between {label(before)} and {label(after)} ({subject}).")
        if found and not self._is_as_before(measured.get(low), measured.get(high), len(found)):
            self.context.warn(
                f"The step between {' and '.join(map(label, pairs[0]))} was not saved: "
                f"{label(low)} and {label(high)} no "
                "longer measure as their notes say, so new runs between them would show the "
                "machine's change as a step. "
                "Run this again when the machine is as it was."
            )
            return {}
        return {
            commit: measured[commit] for commit in found if any(commit in pair for pair in pairs)
        }

    def _is_confirmed(
        self, pair: tuple[Commit, Commit], measured: Mapping[Commit, Measurement]
    ) -> bool:
        before, after = map(measured.get, pair)
        return bool(before and after and self._moved(before, after, list(self.steps)))

    def _is_as_before(self, low: Measurement | None, high: Measurement | None, added: int) -> bool:
        if low is None or high is None:
            return False
        at_low = _changes(self.gap.low.metrics, low.metrics)
        at_high = _changes(self.gap.high.metrics, high.metrics)
        drifts = {
            name: abs(at_low[name] + at_high[name]) / 2 for name in at_low.keys() & at_high.keys()
        }
        allowed = {name: abs(step) * _MOST_DRIFT for name, step in self.steps.items()}
        if added > 2:  # enough to make a level of their own in a metric that has no step here
            allowed = {
                m.name: _DRIFT_OF_OTHERS for m in low.metrics if not m.is_below_noise_floor
            } | allowed
        return all(drifts.get(name, 0) <= most for name, most in allowed.items())
