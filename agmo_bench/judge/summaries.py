"""Figures that sum up several metrics. They are shown, and never judged."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import geometric_mean, linear_regression
from typing import NamedTuple

from agmo_bench.model import Metric, Verdict
from agmo_bench.units import Kind

_PARAMETERS = re.compile(r"(?:\w+=\S+ )+")
_NUMERIC = re.compile(r"(?<!\S)(\w+)=(\d[\d_]{0,20}(?:\.\d{1,9})?(?:e\d{1,2})?)([kKMG]?) ")
_MULTIPLES = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}
_FEWEST_SIZES = 3


class Growth(NamedTuple):
    """How a metric grows with a parameter: as its power, where 1 is linear."""

    name: str  # without the parameter
    parameter: str
    exponent: float
    former_exponent: float | None  # the baseline's
    span: float  # the largest size, as a multiple of the smallest


class MeanChange(NamedTuple):
    kind: Kind
    percent: float
    metrics: int


def _sizes_in(name: str) -> Iterator[tuple[str, str, float]]:
    """Yield each numeric parameter at a name's start: the name without it, its name, its value."""
    parameters = _PARAMETERS.match(name)
    for found in _NUMERIC.finditer(parameters[0] if parameters else ""):
        size = float(found[2].replace("_", "")) * _MULTIPLES[found[3]]
        yield name[: found.start()] + name[found.end() :], found[1], size


def _exponent(points: Sequence[tuple[float, Metric | None]]) -> float | None:
    """Fit a line to the logarithms of the sizes and the values."""
    sizes = []
    values = []
    for size, metric in points:
        if metric and size > 0 and 0 < metric.si_value < math.inf:
            sizes.append(math.log(size))
            values.append(math.log(metric.si_value))
    if len(set(sizes)) < _FEWEST_SIZES:
        return None
    return linear_regression(sizes, values).slope


def growth_of(verdicts: Sequence[Verdict]) -> list[Growth]:
    """Find the growth of each metric that was measured at three sizes or more."""
    series: dict[tuple[str, str], list[tuple[float, Verdict]]] = defaultdict(list)
    for verdict in verdicts:
        if verdict.current and not verdict.untracked:
            for name, parameter, size in _sizes_in(verdict.name):
                series[name, parameter].append((size, verdict))
    found = []
    for (name, parameter), points in series.items():
        exponent = _exponent([(size, verdict.current) for size, verdict in points])
        if exponent is not None:
            former = _exponent([(size, verdict.baseline) for size, verdict in points])
            sizes = [size for size, _ in points if size > 0]
            found.append(Growth(name, parameter, exponent, former, max(sizes) / min(sizes)))
    return found


def mean_changes(verdicts: Sequence[Verdict]) -> list[MeanChange]:
    """Take the geometric mean of the changes, for each kind that has several of one direction."""
    by_kind: dict[Kind, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        is_judged = verdict.threshold and not verdict.untracked and not verdict.metric.basis
        if is_judged and verdict.delta is not None and -100 < verdict.delta < 10**12:
            by_kind[verdict.metric.kind].append(verdict)
    found = []
    for kind, alike in by_kind.items():
        directions = {verdict.better for verdict in alike}
        if len(alike) > 1 and directions in ({"lower"}, {"higher"}):
            ratio = geometric_mean(1 + (verdict.delta_pct or 0) / 100 for verdict in alike)
            found.append(MeanChange(kind, (ratio - 1) * 100, len(alike)))
    return found
