"""Statistics that sum up several metrics. They are shown in reports, and never judged."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import geometric_mean, linear_regression
from typing import NamedTuple

from agmo_bench.judge.families import PREFIX_FACTORS
from agmo_bench.model import Metric, Verdict
from agmo_bench.units import Kind

_LEADING_PARAMETERS = re.compile(r"(?:\w+=\S+ )+")  # as --each puts them before a name
_NUMERIC_PARAMETER = re.compile(
    r"(?<!\S)(?P<name>\w+)="
    r"(?P<number>\d[\d_]{0,20}(?:\.\d{1,9})?(?:e\d{1,2})?)(?P<prefix>[kKMG])? "
)
_MIN_SIZES = 3  # to fit an exponent


class Growth(NamedTuple):
    """How a metric grows with a parameter, as a power law."""

    name: str  # the metric's, without the parameter
    parameter: str
    exponent: float  # 1 is linear, and 2 quadratic
    former_exponent: float | None  # the baseline's
    span: float  # the largest size, as a multiple of the smallest


class MeanChange(NamedTuple):
    """The geometric mean of the changes of all metrics of one kind."""

    kind: Kind
    percent: float
    metrics: int  # how many there are


def _numeric_parameters(name: str) -> Iterator[tuple[str, str, float]]:
    """Yield each numeric parameter that starts a metric's name.

    Each comes as the metric's name without it, its own name, and its value.
    """
    parameters = _LEADING_PARAMETERS.match(name)
    if not parameters:
        return
    for match in _NUMERIC_PARAMETER.finditer(parameters[0]):
        size = float(match["number"].replace("_", "")) * PREFIX_FACTORS[match["prefix"]]
        yield name[: match.start()] + name[match.end() :], match["name"], size


def _fit_exponent(points: Sequence[tuple[float, Metric | None]]) -> float | None:
    """Return the slope of a least-squares line through the log-log plot of value against size."""
    log_sizes = []
    log_values = []
    for size, metric in points:
        if metric and size > 0 and 0 < metric.si_value < math.inf:
            log_sizes.append(math.log(size))
            log_values.append(math.log(metric.si_value))
    if len(set(log_sizes)) < _MIN_SIZES:
        return None
    return linear_regression(log_sizes, log_values).slope


def growth_of(verdicts: Sequence[Verdict]) -> list[Growth]:
    """Find the growth of each metric that was measured at three sizes or more."""
    series: dict[tuple[str, str], list[tuple[float, Verdict]]] = defaultdict(list)
    for verdict in verdicts:
        if verdict.current and not verdict.untracked:
            for name, parameter, size in _numeric_parameters(verdict.name):
                series[name, parameter].append((size, verdict))

    growths = []
    for (name, parameter), points in series.items():
        exponent = _fit_exponent([(size, verdict.current) for size, verdict in points])
        if exponent is None:
            continue
        former_exponent = _fit_exponent([(size, verdict.baseline) for size, verdict in points])
        sizes = [size for size, _ in points if size > 0]
        growths.append(Growth(name, parameter, exponent, former_exponent, max(sizes) / min(sizes)))
    return growths


def mean_changes(verdicts: Sequence[Verdict]) -> list[MeanChange]:
    """Average the changes for each kind that has several metrics, all with the same direction."""
    by_kind: dict[Kind, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        is_judged = verdict.threshold and not verdict.untracked and not verdict.metric.basis
        has_usable_ratio = verdict.delta is not None and -100 < verdict.delta < 10**12
        if is_judged and has_usable_ratio:
            by_kind[verdict.metric.kind].append(verdict)

    changes = []
    for kind, group in by_kind.items():
        directions = {verdict.better for verdict in group}
        if len(group) > 1 and directions in ({"lower"}, {"higher"}):
            ratio = geometric_mean(1 + (verdict.delta_pct or 0) / 100 for verdict in group)
            changes.append(MeanChange(kind, (ratio - 1) * 100, len(group)))
    return changes
