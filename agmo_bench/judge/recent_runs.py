"""What recent runs show about a metric: its usual swing, and the level that it has had lately."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from agmo_bench.judge.threshold import DecimalMargin, baseline_value
from agmo_bench.model import Baseline, Metric, Run, Verdict
from agmo_bench.units import comparable, convert
from agmo_bench.units.conversion import to_decimal

MAX_EARLIER_RUNS = 30  # the judge looks no further back
_MAX_SWING_RUNS = 10
_MIN_SWING_RUNS = 3
_LEVEL_RUNS = 5  # this many runs show a metric's recent level

_MetricsByName = dict[str, Metric]


class EarlierRuns(NamedTuple):
    """The runs before the one that is judged, oldest first."""

    runs: Sequence[Run] = ()
    main_line: Sequence[Run] = ()  # those of them on the main line


NO_EARLIER_RUNS = EarlierRuns()


def is_on_another_cpu(run: Run, other: Run) -> bool:
    """Whether both runs record their CPU, and the two differ."""
    return bool(run.cpu and other.cpu and run.cpu != other.cpu)


def _by_name(run: Run) -> _MetricsByName:
    return {metric.name: metric for metric in run.metrics}


def _value_in(metrics: _MetricsByName, metric: Metric) -> Decimal | None:
    """Return the value that another run has for a metric, converted to the metric's unit."""
    other = metrics.get(metric.name)
    if other is None:
        return None
    if other.unit == metric.unit:
        return other.value
    if not comparable(other.unit, metric.unit):
        return None
    return convert(other.value, other.unit, metric.unit)


def _relative_change(old: Decimal, new: Decimal) -> Decimal:
    """Return the size of a change as a share of the smaller value or, if that is 0, the other."""
    scale = min(abs(old), abs(new)) or abs(old + new)
    return abs(new - old) / scale if scale else Decimal(0)


class RecentRuns:
    """The earlier runs that were made on the same CPU as a given run."""

    def __init__(self, run: Run, baseline: Baseline | None, earlier: EarlierRuns) -> None:
        self.run = run
        self.baseline = baseline
        # A suite's noise is estimated from its trials instead.
        self.earlier = NO_EARLIER_RUNS if run.trials else earlier

    @cached_property
    def _last_runs(self) -> list[_MetricsByName]:
        last = self.earlier.runs[-_MAX_SWING_RUNS:]
        return [_by_name(other) for other in last if not is_on_another_cpu(self.run, other)]

    def usual_swing(self, metric: Metric) -> Fraction | None:
        """Return the upper quartile of a metric's changes from one run to the next, in percent.

        A quartile is used so that one real step does not count as a swing.
        """
        values_or_none = (_value_in(metrics, metric) for metrics in self._last_runs)
        values = [value for value in values_or_none if value is not None]
        if len(values) < _MIN_SWING_RUNS:
            return None
        changes = sorted(_relative_change(old, new) for old, new in pairwise(values))
        return Fraction(changes[(len(changes) - 1) * 3 // 4]) * 100

    @cached_property
    def _since_baseline(self) -> list[tuple[_MetricsByName, _MetricsByName]]:
        """The metrics of each run on the main line since the baseline, and those of its old side.

        An old side counts only if it ran the baseline's commit.
        """
        baseline = self.baseline
        if baseline is None:
            return []
        runs = []
        for other in self.earlier.main_line:
            is_before = other.started and baseline.started and other.started <= baseline.started
            if is_before or is_on_another_cpu(self.run, other):
                continue
            old_side = {}
            if other.reference and other.reference.commit == baseline.commit:
                old_side = _by_name(other.reference)
            runs.append((_by_name(other), old_side))
        return runs

    def _levels(self, metric: Metric, stored_value: Decimal) -> list[Decimal]:
        """List a metric's values since the baseline, corrected for drift where there were pairs."""
        levels = []
        for metrics, old_side in self._since_baseline:
            value = _value_in(metrics, metric)
            if value is None:
                continue
            old_value = _value_in(old_side, metric)
            levels.append(value * stored_value / old_value if old_value else value)
        return levels

    def loss_from_recent_level(self, stored: Verdict, delta: Fraction | None) -> Decimal | None:
        """Return by how many percent a metric is worse than the nearest of its last five values.

        Return None unless it is worse than each of them by its threshold. `stored` is its verdict
        against the stored value, and `delta` its change as it was finally judged.
        """
        stored_value = baseline_value(stored)
        if not stored_value or not stored.threshold or stored.better == "unknown":
            return None
        if delta is None or len(self._since_baseline) < _LEVEL_RUNS:
            return None
        margin = DecimalMargin(stored.threshold, stored.metric.unit)

        def is_worse(level: Decimal, other: Decimal) -> bool:
            loss = level - other if stored.better == "lower" else other - level
            return loss != 0 and loss >= margin.at(other)

        def is_worse_than_all(level: Decimal, others: Sequence[Decimal]) -> bool:
            return len(others) == _LEVEL_RUNS and all(is_worse(level, other) for other in others)

        current = stored_value + abs(stored_value) * to_decimal(delta) / 100
        levels = self._levels(stored.metric, stored_value)
        best_of = min if stored.better == "lower" else max
        if not is_worse(current, best_of(levels, default=current)):
            return None

        # Runs that had such a loss themselves are left out, or repeating one would clear it.
        recent: list[Decimal] = []
        for level in levels:
            if not is_worse_than_all(level, recent):
                recent = [*recent, level][-_LEVEL_RUNS:]
        if not is_worse_than_all(current, recent):
            return None
        nearest = min(recent, key=lambda level: abs(current - level))
        return abs(current - nearest) * 100 / (abs(nearest) or abs(current))
