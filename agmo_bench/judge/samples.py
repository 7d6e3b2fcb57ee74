"""Repeats of a measurement."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from agmo_bench.model import Metric
from agmo_bench.units import comparable, convert, median


def combined(repeats: Sequence[Metric]) -> Metric:
    """One metric from each repeat's, which must be comparable. Its value is their median."""
    first = repeats[0]
    values = tuple(convert(metric.value, metric.unit, first.unit) for metric in repeats)
    return replace(first, value=median(values), samples=values)


def by_name(runs: Sequence[Sequence[Metric]]) -> dict[str, dict[int, Metric]]:
    """Each name's metric in each run that has it, in the same kind as at first."""
    found: dict[str, dict[int, Metric]] = {}
    for index, metrics in enumerate(runs):
        for metric in metrics:
            earlier = found.setdefault(metric.name, {})
            if not earlier or comparable(next(iter(earlier.values())).unit, metric.unit):
                earlier[index] = metric
    return found


def spread(metric: Metric) -> Fraction | None:
    """The interquartile range, in percent of the median."""
    if len(metric.samples) < 2 or not (middle := median(metric.samples)):
        return None
    ordered = sorted(metric.samples)

    def quartile(number: int) -> Fraction:
        index, part = divmod((len(ordered) - 1) * number, 4)
        return Fraction(ordered[index]) + Fraction(ordered[index + 1] - ordered[index]) * part / 4

    return (quartile(3) - quartile(1)) / abs(Fraction(middle)) * 100
