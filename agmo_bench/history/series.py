"""Each metric over a sequence of runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from agmo_bench.history.steps import Step, find_steps
from agmo_bench.model import Metric, Run
from agmo_bench.rows.matching import loose, match_shortened
from agmo_bench.units import comparable, convert


class Point(NamedTuple):
    position: int  # among all the runs, so that gaps show
    run: Run
    metric: Metric


@dataclass
class Series:
    """It goes by the name and the unit of its latest point."""

    latest: Metric
    points: list[Point] = field(default_factory=list)

    @cached_property
    def values(self) -> list[float]:
        unit = self.latest.unit
        metrics = (point.metric for point in self.points)
        return [
            float(m.value if m.unit == unit else convert(m.value, m.unit, unit)) for m in metrics
        ]

    @cached_property
    def steps(self) -> list[Step]:
        """The lasting changes. A timing's are found for each CPU, so a new machine makes none."""
        by_cpu: dict[str | None, list[int]] = {}
        cpu = next((point.run.cpu for point in self.points if point.run.cpu), None)
        for index, point in enumerate(self.points):
            if self.latest.is_timing:
                cpu = point.run.cpu or cpu
            by_cpu.setdefault(cpu, []).append(index)
        steps = []
        for indexes in by_cpu.values():
            found = find_steps([self.values[index] for index in indexes])
            steps += [step._replace(at=indexes[step.at]) for step in found]
        return sorted(steps)


def _under_present_names(run: Run, present: Mapping[str, str]) -> Sequence[Metric]:
    """Give a run's metrics their present names.

    Where a run has both names, they are two metrics.
    """
    names = {metric.name for metric in run.metrics}
    renamed = {old: new for old, new in present.items() if old in names and new not in names}
    renamed = {old: new for new, old in {new: old for old, new in renamed.items()}.items()}
    return [replace(m, name=renamed[m.name]) if m.name in renamed else m for m in run.metrics]


def build_series(
    runs: Sequence[Run], former_names: Mapping[str, Sequence[str]] = {}
) -> list[Series]:
    """The latest run's metrics come first. A name that changed its kind starts a new series."""
    present = {old: new for new, olds in former_names.items() for old in olds}
    found: list[Series] = []
    known: dict[tuple[str, str], Series] = {}
    alike: dict[str, list[Series]] = {}
    for position in reversed(range(len(runs))):
        run = runs[position]
        metrics = _under_present_names(run, present) if present else run.metrics
        if unknown := [
            m.name for m in metrics if (m.name, m.unit) not in known and loose(m.name) not in alike
        ]:
            absent = {series.points[-1].metric.name for series in found} - {
                metric.name for metric in metrics
            }
            for name, later in match_shortened(unknown, sorted(absent)).items():
                alike[loose(name)] = alike[loose(later)]
        for metric in metrics:
            series = known.get((metric.name, metric.unit))
            if series is None or series.points[-1].position == position:
                names = (
                    {other.name for other in metrics} - {metric.name}
                    if loose(metric.name) in alike
                    else set()
                )
                fitting = [
                    other
                    for other in alike.get(loose(metric.name), ())
                    if other.latest.name not in names
                    and other.points[-1].position != position
                    and comparable(other.latest.unit, metric.unit)
                ]
                series = fitting[0] if fitting else Series(metric)
                if not fitting:
                    found.append(series)
                    alike.setdefault(loose(metric.name), []).append(series)
                known[metric.name, metric.unit] = series
            series.points.append(Point(position, run, metric))
    for series in found:
        series.points.reverse()
    return found
