"""Change-point detection: the lasting changes of level in a series.

Levels are fitted to the logarithms by dynamic programming, in time linear in the number of points.
A point's error is capped, so one outlier cannot pay for a step. Steps that are small, or whose
sides overlap, are then dropped.

The "edges" of a fit are the indexes at which its levels begin, followed by the number of points.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

_MIN_POINTS = 6
_MIN_STEP = math.log(1.04)
_MIN_NOISE = 0.002
_MAX_COARSE_JUMP = 0.02  # the largest typical jump assumed where most values repeat exactly

# Fitting. The costs are in units of the noise, squared.
_STEP_COST = 16.0
_MAX_POINT_COST = 6.0
_MAX_LEVELS = 60

# Testing a step.
_ALPHA = 1e-4
_MAX_TESTED_POINTS = 200  # on each side
_CLEAR_GAP = 8.0  # in units of the noise: sides this far apart need only three points each

# A step among the last few points.
_RECENT_POINTS_AFTER = range(3, 8)
_RECENT_MIN_POINTS_BEFORE = 6
_RECENT_MAX_POINTS_BEFORE = 20
_RECENT_MIN_STEP = math.log(1.25)
_RECENT_MIN_STEP_IN_NOISE = 5.0


class Step(NamedTuple):
    """A lasting change from one level to another."""

    at: int  # the first point at the new level
    before: float
    after: float

    @property
    def delta(self) -> float | None:
        """The change in percent, or None if the old level is zero."""
        return (self.after - self.before) / abs(self.before) * 100 if self.before else None


def find_steps(values: Sequence[float]) -> list[Step]:
    """Find the lasting changes in a series, oldest first."""
    if len(values) < _MIN_POINTS:
        return []
    points = _on_log_scale(values)
    if max(points) - min(points) < _MIN_STEP:
        return []
    noise = _estimate_noise(points)
    edges = _fit_levels([point / noise for point in points])
    edges = _without_weak_steps(points, edges, noise)
    recent = _find_recent_step(points, edges[-2], noise)
    if recent is not None:
        edges.insert(-1, recent)
    levels = [median(values[start:stop]) for start, stop in pairwise(edges)]
    return [
        Step(at, before, after)
        for at, (before, after) in zip(edges[1:-1], pairwise(levels), strict=True)
    ]


def _on_log_scale(values: Sequence[float]) -> list[float]:
    """Take logarithms, or asinh where a value is zero or negative."""
    if min(values) > 0:
        return [math.log(value) for value in values]
    sizes = [abs(value) for value in values if value]
    scale = median(sizes) if sizes else 1.0
    return [math.asinh(value / scale) for value in values]


def _estimate_noise(points: list[float]) -> float:
    """Estimate the standard deviation from the jumps between successive points."""
    jumps = sorted(abs(after - before) for before, after in pairwise(points))
    upper_quartile = jumps[(len(jumps) - 1) * 3 // 4]
    if not median(jumps):
        typical_jump = median(jump for jump in jumps if jump)
        upper_quartile = max(upper_quartile, min(typical_jump, _MAX_COARSE_JUMP))
    # For normal noise, the upper quartile of the jumps is 1.63 standard deviations.
    return max(upper_quartile / 1.63, _MIN_NOISE)


def _candidate_levels(points: list[float]) -> list[float]:
    """Round the points to halves, and thin those out if they are too many."""
    levels = sorted({round(point * 2) / 2 for point in points})
    if len(levels) <= _MAX_LEVELS:
        return levels
    some_levels = levels[:: len(levels) * 2 // _MAX_LEVELS]
    quantiles = sorted(points)[:: max(1, len(points) * 2 // _MAX_LEVELS)]
    return sorted({*some_levels, *quantiles})


def _fit_levels(points: list[float]) -> list[int]:
    """Return the edges of the cheapest sequence of levels. The points are in units of noise."""
    levels = _candidate_levels(points)
    # For each level: the cost of the cheapest fit that ends on it, and where it began there.
    costs = [0.0] * len(levels)
    starts = [0] * len(levels)
    best_starts = []
    for index, point in enumerate(points):
        cost_with_step = min(costs) + _STEP_COST
        for number, level in enumerate(levels):
            if costs[number] > cost_with_step:
                costs[number] = cost_with_step
                starts[number] = index
            error = (point - level) ** 2
            costs[number] += error if error < _MAX_POINT_COST else _MAX_POINT_COST
        best_starts.append(starts[costs.index(min(costs))])
    edges = [len(points)]
    while edges[-1]:
        edges.append(best_starts[edges[-1] - 1])
    return edges[::-1]


def _without_weak_steps(points: list[float], edges: list[int], noise: float) -> list[int]:
    """Drop the least significant step until all that remain are significant."""
    edges = list(edges)

    def p_value(step: int) -> float:
        start, at, stop = edges[step : step + 3]
        before = points[max(start, at - _MAX_TESTED_POINTS) : at]
        after = points[at : min(stop, at + _MAX_TESTED_POINTS)]
        return _step_p_value(before, after, noise)

    p_values = [p_value(step) for step in range(len(edges) - 2)]
    while p_values and max(p_values) >= _ALPHA:
        weakest = p_values.index(max(p_values))
        del p_values[weakest]
        del edges[weakest + 1]
        for neighbour in (weakest - 1, weakest):
            if 0 <= neighbour < len(p_values):
                p_values[neighbour] = p_value(neighbour)
    return edges


def _find_recent_step(points: list[float], level_start: int, noise: float) -> int | None:
    """Find a large step among the last few points, and return its index.

    So few points cannot reach significance, so the step's size must speak for it instead.
    """
    min_size = max(_RECENT_MIN_STEP, _RECENT_MIN_STEP_IN_NOISE * noise)
    gaps = {}
    for count in _RECENT_POINTS_AFTER:
        at = len(points) - count
        if at - level_start < _RECENT_MIN_POINTS_BEFORE:
            break
        before = points[max(level_start, at - _RECENT_MAX_POINTS_BEFORE) : at]
        low, high = sorted((before, points[at:]), key=median)
        is_large = median(high) - median(low) >= min_size
        if is_large and min(high) > max(low):
            gaps[at] = min(high) - max(low)
    return max(gaps, key=lambda at: gaps[at], default=None)


def _step_p_value(before: list[float], after: list[float], noise: float) -> float:
    """Return the chance that shuffled points would separate this well.

    This is Fisher's exact test on how many points of each side lie above the midpoint of the two
    medians. A step that is too small gets more than 1, and the smallest gets the most.
    """
    low, high = sorted((before, after), key=median)
    size = median(high) - median(low)
    if size < _MIN_STEP:
        return 2 - size
    midpoint = (median(low) + median(high)) / 2
    total = len(low) + len(high)
    all_above = sum(point > midpoint for point in low + high)
    high_above = sum(point > midpoint for point in high)
    ways = sum(
        math.comb(all_above, count) * math.comb(total - all_above, len(high) - count)
        for count in range(high_above, len(high) + 1)
    )
    p_value = ways / math.comb(total, len(high))
    has_clear_gap = min(len(low), len(high)) >= 3 and min(high) - max(low) > _CLEAR_GAP * noise
    return min(p_value, _ALPHA / 2) if has_clear_gap else p_value
