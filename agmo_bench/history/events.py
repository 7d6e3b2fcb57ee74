"""Events: the steps that several metrics take at one commit."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agmo_bench.history.series import Point, Series
from agmo_bench.history.steps import Step
from agmo_bench.model import Direction, Run


class MetricStep(NamedTuple):
    """One metric's step, with the points on either side of it."""

    name: str
    step: Step
    better: Direction
    before: Point
    after: Point

    @property
    def is_worse(self) -> bool:
        """Whether the metric moved against its direction."""
        has_risen = self.step.after > self.step.before
        return self.better == ("lower" if has_risen else "higher")


class Event(NamedTuple):
    """All the steps at one commit."""

    before: Run  # the last run at the old level
    after: Run  # the first at the new one
    steps: Sequence[MetricStep]  # those for the worse come first, each kind largest first


def find_events(all_series: Sequence[Series], directions: Mapping[str, Direction]) -> list[Event]:
    """Group the series' steps by commit, oldest first.

    `directions` overrides the metrics' own directions with those that a person has set.
    """
    groups: dict[str | int, list[MetricStep]] = defaultdict(list)
    for series in all_series:
        name = series.latest.name
        better = directions.get(name, series.latest.better)
        for step in series.steps:
            before = series.points[step.at - 1]
            after = series.points[step.at]
            groups[_group_key(before, after)].append(MetricStep(name, step, better, before, after))

    def first_position(steps: list[MetricStep]) -> int:
        return min(step.after.position for step in steps)

    return [_event(steps) for steps in sorted(groups.values(), key=first_position)]


def _group_key(before: Point, after: Point) -> str | int:
    """Return the commit that a step came with, or else the position of its run."""
    commit = after.run.commit
    if commit and commit != before.run.commit:
        return commit
    return after.position


def _event(steps: Sequence[MetricStep]) -> Event:
    def worst_first(metric_step: MetricStep) -> tuple[bool, float]:
        return not metric_step.is_worse, -abs(metric_step.step.delta or math.inf)

    before = min((step.before for step in steps), key=lambda point: point.position)
    after = min((step.after for step in steps), key=lambda point: point.position)
    return Event(before.run, after.run, sorted(steps, key=worst_first))
