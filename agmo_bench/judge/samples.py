"""Measures of the noise in a metric's samples.

There are two kinds of noise: between the runs that agmo-bench makes, and between the samples that
a benchmark harness takes and prints within one run.
"""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from agmo_bench.model import Evidence, Metric
from agmo_bench.units import median

MIN_RUNS_FOR_NOISE = 3  # to estimate the noise between runs


def measured_samples(metric: Metric) -> tuple[Decimal, ...]:
    """Return the samples behind a value. A value that a person has edited has none."""
    is_measured = metric.samples and median(metric.samples) == metric.value
    return metric.samples if is_measured else ()


def middle_range(samples: Sequence[Decimal]) -> tuple[Decimal, Decimal]:
    """Return the quartiles, rounded outwards to samples. Of up to four, those are the extremes."""
    ordered = sorted(samples)
    trimmed = (len(ordered) - 1) // 4
    return ordered[trimmed], ordered[-1 - trimmed]


def range_between_runs(metric: Metric, evidence: Evidence) -> tuple[Decimal, Decimal]:
    """Return the middle range of a metric's runs. After a single run, both ends are its value."""
    samples = measured_samples(metric) if evidence.runs_of(metric) > 1 else ()
    return middle_range(samples or [metric.value])


def median_uncertainty(samples: Sequence[Decimal]) -> Decimal:
    """Return the width of the median's 95% confidence interval, in percent of the median.

    It is never wider than the middle range.
    """
    ordered = sorted(samples)
    count = len(ordered)
    trimmed = max((count - 1) // 4, int(count / 2 - math.sqrt(count)))
    return _percent_of(ordered[-1 - trimmed] - ordered[trimmed], median(ordered))


def harness_noise(metric: Metric, evidence: Evidence) -> Decimal:
    """Return a value's uncertainty by the samples that its harness printed, in percent."""
    if metric.name in evidence.harness_noise:
        return evidence.harness_noise[metric.name]
    if evidence.runs_of(metric) > 1:  # the samples are those of the runs, and not the harness's
        return Decimal(0)
    samples = measured_samples(metric)
    return median_uncertainty(samples) if samples else Decimal(0)


def noise_of(metric: Metric, evidence: Evidence) -> Decimal:
    """Return a value's uncertainty in percent. With too few runs, the harness noise counts too."""
    low, high = range_between_runs(metric, evidence)
    between_runs = _percent_of(high - low, metric.value)
    if evidence.runs_of(metric) >= MIN_RUNS_FOR_NOISE:
        return between_runs
    return max(between_runs, harness_noise(metric, evidence))


def _percent_of(width: Decimal, value: Decimal) -> Decimal:
    return width * 100 / abs(value) if value else Decimal(0)


def relative_iqr(metric: Metric) -> Fraction | None:
    """Return the interquartile range that reports show, in percent of the median."""
    if len(metric.samples) < 2:
        return None
    ordered = sorted(metric.samples)
    middle = median(ordered)
    if not middle or ordered[0] == ordered[-1]:
        return None

    def quartile(number: int) -> Fraction:
        """Interpolate linearly between the two nearest samples."""
        index, quarters = divmod((len(ordered) - 1) * number, 4)
        gap = ordered[index + 1] - ordered[index]
        return Fraction(ordered[index]) + Fraction(gap) * quarters / 4

    return (quartile(3) - quartile(1)) / abs(Fraction(middle)) * 100
