"""Lasting changes of level in a series.

Levels are fitted to the logarithms by dynamic programming, in time linear in the number of points.
A point's error is capped, so one outlier cannot pay for a step. Steps that are small, or whose
sides overlap, are then dropped.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

# In units of the noise, squared.
_STEP_COST = 16.0
_MOST_ERROR = 6.0
_SMALLEST_STEP = math.log(1.04)
_CHANCE = 1e-4
_CLEAR_GAP = 8.0  # in units of the noise: sides this far apart need only three points each
_RECENT = range(3, 8)  # how many points follow a recent step
# Its least size: as a ratio, and in units of the noise.
_RECENT_STEP = math.log(1.25)
_RECENT_GAP = 5.0
# Points that a recent step is set against.
_LEAST_BEFORE = 6
_MOST_BEFORE = 20
_LEAST_NOISE = 0.002
_COARSE_JUMP = 0.02  # assumed at most where a series mostly repeats itself exactly
_MOST_LEVELS = 60
_MOST_COMPARED = 200  # points on each side of a step


class Step(NamedTuple):
    at: int  # the first point at the new level
    before: float
    after: float

    @property
    def delta(self) -> float | None:
        """The change in percent, or None from zero."""
        return (self.after - self.before) / abs(self.before) * 100 if self.before else None


def find_steps(values: Sequence[float]) -> list[Step]:
    if len(values) < 6:
        return []
    if min(values) > 0:
        points = [math.log(value) for value in values]
    else:
        scale = median([abs(value) for value in values if value] or [1.0])
        points = [math.asinh(value / scale) for value in values]
    if max(points) - min(points) < _SMALLEST_STEP:
        return []
    jumps = sorted(abs(after - before) for before, after in pairwise(points))
    # For normal noise, the upper quartile of successive differences is 1.63 standard deviations.
    usual = jumps[(len(jumps) - 1) * 3 // 4]
    if not median(jumps):
        usual = max(usual, min(median(jump for jump in jumps if jump), _COARSE_JUMP))
    noise = max(usual / 1.63, _LEAST_NOISE)
    edges = _pruned(points, _fit([point / noise for point in points]), noise)
    edges[-1:-1] = _recent_step(points, edges[-2], noise)
    levels = [median(values[start:stop]) for start, stop in pairwise(edges)]
    return [
        Step(at, before, after)
        for at, (before, after) in zip(edges[1:-1], pairwise(levels), strict=True)
    ]


def _fit(points: list[float]) -> list[int]:
    """The edges of the cheapest run of levels."""
    levels = sorted({round(point * 2) / 2 for point in points})
    if len(levels) > _MOST_LEVELS:
        ordered = sorted(points)
        levels = sorted(
            {
                *levels[:: len(levels) * 2 // _MOST_LEVELS],
                *ordered[:: max(1, len(points) * 2 // _MOST_LEVELS)],
            }
        )
    costs = [0.0] * len(levels)
    starts = [0] * len(levels)
    best_starts = []
    for index, point in enumerate(points):
        after_a_step = min(costs) + _STEP_COST
        for which, level in enumerate(levels):
            if costs[which] > after_a_step:
                costs[which] = after_a_step
                starts[which] = index
            error = (point - level) ** 2
            costs[which] += error if error < _MOST_ERROR else _MOST_ERROR
        best_starts.append(starts[costs.index(min(costs))])
    edges = [len(points)]
    while edges[-1]:
        edges.append(best_starts[edges[-1] - 1])
    return edges[::-1]


def _pruned(points: list[float], edges: list[int], noise: float) -> list[int]:
    def doubt(position: int) -> float:
        start, at, stop = edges[position - 1 : position + 2]
        return _doubt(
            points[max(start, at - _MOST_COMPARED) : at],
            points[at : min(stop, at + _MOST_COMPARED)],
            noise,
        )

    doubts = [doubt(position) for position in range(1, len(edges) - 1)]
    while doubts and max(doubts) >= _CHANCE:
        weakest = doubts.index(max(doubts))
        del doubts[weakest], edges[weakest + 1]
        for neighbour in {max(weakest - 1, 0), weakest} & set(range(len(doubts))):
            doubts[neighbour] = doubt(neighbour + 1)
    return edges


def _recent_step(points: list[float], start: int, noise: float) -> list[int]:
    """Find a large step among the last few points.

    A few points cannot part by chance alone as surely as many, so here the size of the step speaks
    for it.
    """
    gaps = {}
    for at in (
        len(points) - count for count in _RECENT if len(points) - count - start >= _LEAST_BEFORE
    ):
        before = points[max(start, at - _MOST_BEFORE) : at]
        after = points[at:]
        low, high = sorted((before, after), key=median)
        is_large = median(high) - median(low) >= max(_RECENT_STEP, _RECENT_GAP * noise)
        if is_large and min(high) > max(low):
            gaps[at] = min(high) - max(low)
    return [max(gaps, key=gaps.__getitem__)] if gaps else []


def _doubt(left: list[float], right: list[float], noise: float) -> float:
    """The chance that shuffled points would part this cleanly at the midpoint of the two medians."""
    low, high = sorted((left, right), key=median)
    if median(high) - median(low) < _SMALLEST_STEP:
        return 2 - (median(high) - median(low))
    middle = (median(low) + median(high)) / 2
    above = sum(point > middle for point in low + high)
    total = len(low) + len(high)
    least = sum(point > middle for point in high)
    ways = sum(
        math.comb(above, count) * math.comb(total - above, len(high) - count)
        for count in range(least, len(high) + 1)
    )
    chance = ways / math.comb(total, len(high))
    clear = min(len(low), len(high)) >= 3 and min(high) - max(low) > _CLEAR_GAP * noise
    return min(chance, _CHANCE / 2) if clear else chance
