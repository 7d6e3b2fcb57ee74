"""Each metric over a sequence of runs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from agmo_bench.history.steps import Step, find_steps
from agmo_bench.model import Metric, Run
from agmo_bench.rows.matching import loose_key, match_shortened
from agmo_bench.units import comparable, convert


class Point(NamedTuple):
    """A metric in one run."""

    position: int  # among all the runs, so that gaps show
    run: Run
    metric: Metric


@dataclass
class Series:
    """One metric's points, oldest first. It takes its name and its unit from the latest."""

    latest: Metric
    points: list[Point] = field(default_factory=list)

    @cached_property
    def values(self) -> list[float]:
        """The points' values, in the unit of the latest."""
        unit = self.latest.unit
        values = []
        for point in self.points:
            value = point.metric.value
            if point.metric.unit != unit:
                value = convert(value, point.metric.unit, unit)
            values.append(float(value))
        return values

    @cached_property
    def steps(self) -> list[Step]:
        """The lasting changes. A timing's are found for each CPU, so a new machine makes none."""
        indexes_by_cpu: dict[str | None, list[int]] = defaultdict(list)
        cpu = next((point.run.cpu for point in self.points if point.run.cpu), None)
        for index, point in enumerate(self.points):
            if self.latest.is_timing:
                cpu = point.run.cpu or cpu
            indexes_by_cpu[cpu].append(index)
        steps = []
        for indexes in indexes_by_cpu.values():
            for step in find_steps([self.values[index] for index in indexes]):
                steps.append(step._replace(at=indexes[step.at]))
        return sorted(steps)


def build_series(
    runs: Sequence[Run], former_names: Mapping[str, Sequence[str]] = {}
) -> list[Series]:
    """Follow each metric through the runs.

    The latest run's metrics come first. A name whose unit changed its kind starts a new series.
    """
    present_names = {}
    for name, old_names in former_names.items():
        present_names.update(dict.fromkeys(old_names, name))
    builder = _SeriesBuilder()
    for position in reversed(range(len(runs))):
        run = runs[position]
        builder.add_run(position, run, _with_present_names(run.metrics, present_names))
    for series in builder.all_series:
        series.points.reverse()
    return builder.all_series


def _with_present_names(
    metrics: Sequence[Metric], present_names: Mapping[str, str]
) -> Sequence[Metric]:
    """Rename the metrics that have a former name. A run with both names has two metrics."""
    if not present_names:
        return metrics
    names = {metric.name for metric in metrics}
    # Of several former names of one row, only the last is renamed.
    old_names = {new: old for old, new in present_names.items() if old in names}
    new_names = {old: new for new, old in old_names.items() if new not in names}
    return [
        replace(metric, name=new_names[metric.name]) if metric.name in new_names else metric
        for metric in metrics
    ]


class _SeriesBuilder:
    """Sorts metrics into series. Runs are added newest first, and so are each series' points."""

    def __init__(self) -> None:
        self.all_series: list[Series] = []
        self._by_name_and_unit: dict[tuple[str, str], Series] = {}
        self._by_loose_name: dict[str, list[Series]] = {}

    def add_run(self, position: int, run: Run, metrics: Sequence[Metric]) -> None:
        """Add a point to a series for each of a run's metrics."""
        names = {metric.name for metric in metrics}
        self._match_shortened_names(metrics, names)
        for metric in metrics:
            series = self._by_name_and_unit.get((metric.name, metric.unit))
            if series is None or series.points[-1].position == position:
                series = self._similar_series(metric, position, names) or self._new_series(metric)
                self._by_name_and_unit[metric.name, metric.unit] = series
            series.points.append(Point(position, run, metric))

    def _match_shortened_names(self, metrics: Sequence[Metric], names: set[str]) -> None:
        """Link the names that are new to us to series that have them shortened, or in full."""
        unknown = []
        for metric in metrics:
            is_known = (metric.name, metric.unit) in self._by_name_and_unit
            if not is_known and loose_key(metric.name) not in self._by_loose_name:
                unknown.append(metric.name)
        if not unknown:
            return
        absent = {series.points[-1].metric.name for series in self.all_series} - names
        for name, later_name in match_shortened(unknown, sorted(absent)).items():
            self._by_loose_name[loose_key(name)] = self._by_loose_name[loose_key(later_name)]

    def _similar_series(self, metric: Metric, position: int, names: set[str]) -> Series | None:
        """Find a series with a similar name and unit that no other metric of the run claims."""
        for series in self._by_loose_name.get(loose_key(metric.name), ()):
            is_another_metric = series.latest.name != metric.name and series.latest.name in names
            is_taken = is_another_metric or series.points[-1].position == position
            if not is_taken and comparable(series.latest.unit, metric.unit):
                return series
        return None

    def _new_series(self, metric: Metric) -> Series:
        series = Series(metric)
        self.all_series.append(series)
        self._by_loose_name.setdefault(loose_key(metric.name), []).append(series)
        return series
