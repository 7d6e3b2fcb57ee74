"""Steps at one commit, taken together."""

from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.history.series import Series
from agmo_bench.history.steps import Step
from agmo_bench.model import Direction, Run


class Move(NamedTuple):
    name: str
    step: Step
    better: Direction

    @property
    def is_worse(self) -> bool:
        return self.better == ("lower" if self.step.after > self.step.before else "higher")


class Event(NamedTuple):
    before: Run  # the last at the old level
    after: Run
    moves: Sequence[Move]  # what got worse comes first, and the largest of it


def events_in(all_series: Sequence[Series], directions: dict[str, Direction]) -> list[Event]:
    """Group the steps by commit, oldest first. `directions` holds those that a person has set."""
    groups: dict[object, list[tuple[Series, Step]]] = {}
    for series in all_series:
        for step in series.steps:
            before = series.points[step.at - 1]
            after = series.points[step.at]
            is_new_commit = after.run.commit and after.run.commit != before.run.commit
            groups.setdefault(after.run.commit if is_new_commit else after.position, []).append(
                (series, step)
            )
    placed = []
    for group in groups.values():
        before = min(
            (series.points[step.at - 1] for series, step in group), key=lambda point: point.position
        )
        after = min(
            (series.points[step.at] for series, step in group), key=lambda point: point.position
        )
        moves = [
            Move(s.latest.name, step, directions.get(s.latest.name, s.latest.better))
            for s, step in group
        ]
        moves.sort(key=lambda move: (not move.is_worse, -abs(move.step.delta or float("inf"))))
        placed.append((after.position, Event(before.run, after.run, moves)))
    return [event for _, event in sorted(placed, key=lambda pair: pair[0])]
