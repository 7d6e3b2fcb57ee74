"""Verdicts from today's samples against a stored value.

The machine may have drifted since that value was measured, and only the noise on the two sides
hints at how far. So an alarm must stand well out of the noise, and an OK needs little noise.
"""

from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from agmo_bench.judge.samples import (
    FEWEST_RUNS,
    harness_noise,
    measured_samples,
    middle_range,
    noise_of,
)
from agmo_bench.judge.threshold import exactly_in, margin
from agmo_bench.model import Evidence, Metric, Source, Verdict

_MARKEDLY_WILDER = 2  # times the noise that the baseline's harness had
_TIMES_THE_NOISE = 3  # for a change to stand out
_OTHER_CPU_FACTOR = 2  # how much slower another CPU may be
# A count or a size does not vary while its range is within a tenth of its margin.
_INVARIANT_SHARE = 10


def is_invariant(metric: Metric, reach: Fraction) -> bool:
    """Whether repeats gave the same value. `reach` is its threshold as an amount."""
    samples = measured_samples(metric)
    if len(samples) < 2:
        return False
    width = Fraction(max(samples) - min(samples))
    return not width or (not metric.is_timing and width * _INVARIANT_SHARE <= reach)


def _telling_harness_noise(verdict: Verdict, evidence: Evidence, source: Source | None) -> Decimal:
    """The noise in a harness's own samples, where the runs themselves do not outweigh it.

    Several runs show how well a median repeats, but not that the samples under it have gone wild.
    That withholds OK or a gain. It does not excuse a loss that repeats.
    """
    noise = harness_noise(verdict.metric, evidence)
    if evidence.runs_of(verdict.metric) < FEWEST_RUNS:
        return noise
    if verdict.status in ("regression", "changed"):
        return Decimal(0)
    usual = source.harness_noise if source else None
    return noise if usual is not None and noise > _MARKEDLY_WILDER * usual else Decimal(0)


class StoredChange:
    """A judged metric's change from its stored value, with everything in the metric's unit."""

    def __init__(self, verdict: Verdict, evidence: Evidence, source: Source | None) -> None:
        assert verdict.current and verdict.baseline and verdict.threshold
        current = verdict.current
        runs = evidence.runs_of(current)
        self.then = exactly_in(current.unit, verdict.baseline.value, verdict.baseline.unit)
        self.now = Fraction(current.value)
        self.size = abs(self.now - self.then)
        last_digit = Fraction(10) ** int(current.value.as_tuple().exponent)
        # A coarse clock repeats itself, and a slight drift can move it by one digit.
        self.may_be_rounding = current.is_timing and self.size <= last_digit
        self.margin = margin(verdict.threshold, self.then, current.unit)
        self.is_invariant = runs > 1 and is_invariant(current, self.margin)

        samples = measured_samples(current) if runs > 1 else ()
        self.low, self.high = map(Fraction, middle_range(samples or [current.value]))
        self.noise = max(
            self.high - self.low,
            abs(self.now) * Fraction(_telling_harness_noise(verdict, evidence, source)) / 100,
            abs(self.then) * Fraction(source.noise if source else 0) / 100,
        )
        if runs < FEWEST_RUNS and not self.is_invariant and verdict.usual:
            self.noise = max(self.noise, abs(self.then) * verdict.usual / 100)

    @property
    def stands_out(self) -> bool:
        return self.size >= _TIMES_THE_NOISE * self.noise

    @property
    def is_within_threshold(self) -> bool:
        if not self.noise:
            return True
        return self.noise < self.margin and self.size + self.noise / 2 < self.margin

    @property
    def is_close(self) -> bool:
        """Whether the samples lie within half the threshold of the stored value."""
        farthest = max(abs(self.low - self.then), abs(self.high - self.then))
        return farthest * 2 <= self.margin


def by_samples(verdict: Verdict, evidence: Evidence, source: Source | None) -> Verdict:
    """Keep a verdict by the threshold where the samples support it. Else it is inconclusive."""
    change = StoredChange(verdict, evidence, source)
    is_supported = change.is_within_threshold if verdict.status == "ok" else change.stands_out
    # Where the time ran out before its turn in pairs, one timing tells nothing.
    is_passed_over = evidence.reference is not None and evidence.runs_of(verdict.metric) == 1
    if not is_supported or (is_passed_over and verdict.metric.is_timing):
        return replace(verdict, status="inconclusive", grounds="samples", is_settled=False)
    is_exact = change.is_invariant and (verdict.status == "ok" or not change.may_be_rounding)
    return replace(verdict, grounds="samples", is_settled=is_exact or change.is_close)


def on_another_cpu(verdict: Verdict) -> Verdict:
    """Judge a timing whose stored value is from another CPU: only a large loss counts."""
    assert verdict.current and verdict.baseline
    then = exactly_in(verdict.current.unit, verdict.baseline.value, verdict.baseline.unit)
    low, high = sorted((abs(then), abs(Fraction(verdict.current.value))))
    is_far_worse = verdict.status in ("regression", "changed") and high > _OTHER_CPU_FACTOR * low
    status = verdict.status if is_far_worse else "inconclusive"
    return replace(verdict, status=status, grounds="cpu", is_settled=False)


def is_steady(metric: Metric, evidence: Evidence, threshold: Decimal) -> bool:
    """Whether a metric with nothing to compare it with varies little enough to be a baseline."""
    return metric.is_below_noise_floor or noise_of(metric, evidence) * 2 <= threshold
