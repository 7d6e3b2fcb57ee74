"""What earlier runs show: how far a metric moves by itself, and where it has stood lately."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from agmo_bench.judge.threshold import baseline_value, margin
from agmo_bench.model import Baseline, Metric, Run, Verdict
from agmo_bench.units import comparable, convert
from agmo_bench.units.conversion import to_decimal

EARLIER_RUNS = 30  # the most that are looked at
_SWING_RUNS = 10
_FEWEST_SWING_RUNS = 3
_LEVEL_RUNS = 5


class EarlierRuns(NamedTuple):
    """The runs before the one that is judged, oldest first."""

    runs: Sequence[Run] = ()
    main_line: Sequence[Run] = ()  # those of them on the main line


NO_EARLIER_RUNS = EarlierRuns()


def is_on_another_cpu(run: Run, other: Run) -> bool:
    return bool(run.cpu and other.cpu and run.cpu != other.cpu)


def _by_name(run: Run | None) -> dict[str, Metric]:
    return {metric.name: metric for metric in run.metrics} if run else {}


def _value_like(metric: Metric, among: dict[str, Metric]) -> Decimal | None:
    """The value of the same metric in another run, in this one's unit."""
    other = among.get(metric.name)
    if other is None or other.unit == metric.unit:
        return other.value if other else None
    if not comparable(other.unit, metric.unit):
        return None
    return convert(other.value, other.unit, metric.unit)


def _relative_move(old: Decimal, new: Decimal) -> Decimal:
    return abs(new - old) / (min(abs(old), abs(new)) or abs(old + new) or 1)


class RecentRuns:
    """The earlier runs on the same CPU as a run."""

    def __init__(self, run: Run, baseline: Baseline | None, earlier: EarlierRuns) -> None:
        self.run = run
        self.baseline = baseline
        # A suite's noise is in its trials.
        self.earlier = NO_EARLIER_RUNS if run.trials else earlier

    @cached_property
    def _last_runs(self) -> list[dict[str, Metric]]:
        last = self.earlier.runs[-_SWING_RUNS:]
        return [_by_name(other) for other in last if not is_on_another_cpu(self.run, other)]

    def usual_swing(self, metric: Metric) -> Fraction | None:
        """The move between runs, in percent, that three in four stay within.

        One real step is therefore no swing.
        """
        found = (_value_like(metric, metrics) for metrics in self._last_runs)
        values = [value for value in found if value is not None]
        if len(values) < _FEWEST_SWING_RUNS:
            return None
        moves = sorted(_relative_move(old, new) for old, new in pairwise(values))
        return Fraction(moves[(len(moves) - 1) * 3 // 4]) * 100

    @cached_property
    def _since_baseline(self) -> list[tuple[dict[str, Metric], dict[str, Metric]]]:
        """The metrics of each run on the main line since the baseline, and of its old side."""
        baseline = self.baseline
        found = []
        for other in self.earlier.main_line if baseline else ():
            assert baseline is not None
            is_before = other.started and baseline.started and other.started <= baseline.started
            if is_before or is_on_another_cpu(self.run, other):
                continue
            has_old_side = other.reference and other.reference.commit == baseline.commit
            found.append((_by_name(other), _by_name(other.reference if has_old_side else None)))
        return found

    def _levels(self, stored: Verdict, then: Decimal) -> list[Decimal]:
        """List a metric's values since the baseline. Pairs take out the machine's drift."""
        metric = stored.metric
        levels = []
        for metrics, old_side in self._since_baseline:
            value = _value_like(metric, metrics)
            old_value = _value_like(metric, old_side) if old_side else None
            if value is not None:
                levels.append(value * then / old_value if old_value else value)
        return levels

    def loss_since(self, stored: Verdict, delta: Fraction | None) -> Decimal | None:
        """Say by how many percent a metric is worse than each of the last five runs, if by its
        threshold.

        `stored` is its verdict against the baseline, and `delta` its change as it was judged. Runs
        that were themselves so much worse do not count, or repeating one would clear it.
        """
        then = baseline_value(stored)
        sign = {"lower": 1, "higher": -1, "unknown": 0}[stored.better]
        if not (then and sign and stored.threshold) or delta is None:
            return None
        if len(self._since_baseline) < _LEVEL_RUNS:
            return None
        threshold = stored.threshold
        share = (threshold.percent or Decimal(0)) / 100
        least = to_decimal(margin(threshold, Fraction(0), stored.metric.unit))

        def is_far_worse(level: Decimal, than: Sequence[Decimal]) -> bool:
            return len(than) == _LEVEL_RUNS and all(
                (level - other) * sign >= max(least, abs(other) * share) and level != other
                for other in than
            )

        today = then + abs(then) * to_decimal(delta) / 100
        levels = self._levels(stored, then)
        best = min(levels, default=today) if sign > 0 else max(levels, default=today)
        if not is_far_worse(today, [best] * _LEVEL_RUNS):
            return None

        usual: list[Decimal] = []
        for level in levels:
            if not is_far_worse(level, usual):
                usual = [*usual, level][-_LEVEL_RUNS:]
        if not is_far_worse(today, usual):
            return None
        nearest = min(usual, key=lambda level: abs(today - level))
        return abs(today - nearest) * 100 / (abs(nearest) or abs(today))
