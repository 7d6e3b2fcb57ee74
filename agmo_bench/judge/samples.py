"""How far a metric's samples lie apart."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from agmo_bench.model import Evidence, Metric
from agmo_bench.units import median

FEWEST_RUNS = 3  # that show the noise between runs
_ZERO = Decimal(0)


def measured_samples(metric: Metric) -> tuple[Decimal, ...]:
    """The samples behind a value. A value that a person has edited has none."""
    is_measured = metric.samples and median(metric.samples) == metric.value
    return metric.samples if is_measured else ()


def middle_range(samples: Sequence[Decimal]) -> tuple[Decimal, Decimal]:
    """The ends of the middle half of the samples. Up to four samples, that is all of them."""
    ordered = sorted(samples)
    left_out = (len(ordered) - 1) // 4
    return ordered[left_out], ordered[-1 - left_out]


def median_uncertainty(samples: Sequence[Decimal]) -> Decimal:
    """The width of the median's 95% interval, in percent.

    It is never wider than the middle half.
    """
    ordered = sorted(samples)
    count = len(ordered)
    left_out = max((count - 1) // 4, int(count / 2 - math.sqrt(count)))
    return _percent_of(ordered[-1 - left_out] - ordered[left_out], median(ordered))


def harness_noise(metric: Metric, evidence: Evidence) -> Decimal:
    """How unsure a value is by the samples that its harness printed, in percent."""
    if evidence.runs_of(metric) > 1 or metric.name in evidence.harness_noise:
        return evidence.harness_noise.get(metric.name, _ZERO)
    samples = measured_samples(metric)
    return median_uncertainty(samples) if samples else _ZERO


def noise_of(metric: Metric, evidence: Evidence) -> Decimal:
    """How unsure a value is, in percent. A harness's samples stand in while runs are too few."""
    samples = measured_samples(metric) if evidence.runs_of(metric) > 1 else ()
    low, high = middle_range(samples or [metric.value])
    between_runs = _percent_of(high - low, metric.value)
    if evidence.runs_of(metric) >= FEWEST_RUNS:
        return between_runs
    return max(between_runs, harness_noise(metric, evidence))


def _percent_of(width: Decimal, value: Decimal) -> Decimal:
    return width * 100 / abs(value) if value else _ZERO


def spread(metric: Metric) -> Fraction | None:
    """The interquartile range that reports show, in percent of the median."""
    if len(metric.samples) < 2:
        return None
    ordered = sorted(metric.samples)
    middle = median(ordered)
    if not middle or ordered[0] == ordered[-1]:
        return None

    def quartile(number: int) -> Fraction:
        index, part = divmod((len(ordered) - 1) * number, 4)
        return Fraction(ordered[index]) + Fraction(ordered[index + 1] - ordered[index]) * part / 4

    return (quartile(3) - quartile(1)) / abs(Fraction(middle)) * 100
