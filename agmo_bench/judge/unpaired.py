"""Judge a metric by its repeated runs against the value that the baseline stores.

The machine may have drifted since that value was measured, and only the noise on the two sides
hints at how far. So a change must be several times the noise, and an OK needs little noise.
"""

from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from agmo_bench.judge.samples import (
    MIN_RUNS_FOR_NOISE,
    harness_noise,
    measured_samples,
    noise_of,
    range_between_runs,
)
from agmo_bench.judge.threshold import WORSE, convert_exactly, margin
from agmo_bench.model import Evidence, Metric, Source, Verdict

_MIN_SIGNAL_TO_NOISE = 3  # for a change to count
_MAX_HARNESS_NOISE_RATIO = 2  # to the harness noise that the baseline had
_MAX_CPU_SPEED_RATIO = 2  # how much slower another CPU may be
_MIN_MARGIN_TO_RANGE = 10  # for a count or a size to be taken as invariant


def is_invariant(metric: Metric, threshold_margin: Fraction) -> bool:
    """Whether repeats gave the same value or, for a count or a size, nearly the same."""
    samples = measured_samples(metric)
    if len(samples) < 2:
        return False
    width = Fraction(max(samples) - min(samples))
    if width == 0:
        return True
    return not metric.is_timing and width * _MIN_MARGIN_TO_RANGE <= threshold_margin


def _relevant_harness_noise(verdict: Verdict, evidence: Evidence, source: Source | None) -> Decimal:
    """Return the harness noise in percent, or zero where the noise between runs replaces it.

    Several runs show how well a median repeats, but not whether the samples behind it have become
    much noisier. If they have, that withholds an OK or an improvement. It does not excuse a
    regression that repeats.
    """
    noise = harness_noise(verdict.metric, evidence)
    if evidence.runs_of(verdict.metric) < MIN_RUNS_FOR_NOISE:
        return noise
    if verdict.status in WORSE or source is None or source.harness_noise is None:
        return Decimal(0)
    is_much_noisier = noise > _MAX_HARNESS_NOISE_RATIO * source.harness_noise
    return noise if is_much_noisier else Decimal(0)


class UnpairedChange:
    """A judged metric's change from its stored value, and its noise, all in the metric's unit."""

    def __init__(self, verdict: Verdict, evidence: Evidence, source: Source | None) -> None:
        assert verdict.current and verdict.baseline and verdict.threshold
        current = verdict.current
        runs = evidence.runs_of(current)
        old = convert_exactly(verdict.baseline.value, verdict.baseline.unit, current.unit)
        new = Fraction(current.value)
        low, high = map(Fraction, range_between_runs(current, evidence))

        self.size = abs(new - old)
        self.margin = margin(verdict.threshold, old, current.unit)
        self.is_invariant = runs > 1 and is_invariant(current, self.margin)
        # The middle range of the runs lies within half the margin of the stored value.
        self.is_close = max(abs(low - old), abs(high - old)) * 2 <= self.margin
        # A coarse clock repeats itself, and a slight drift can move it by one digit.
        resolution = Fraction(10) ** int(current.value.as_tuple().exponent)
        self.may_be_rounding = current.is_timing and self.size <= resolution

        noises = [
            high - low,
            abs(new) * Fraction(_relevant_harness_noise(verdict, evidence, source)) / 100,
        ]
        if source:
            noises.append(abs(old) * Fraction(source.noise) / 100)
        if runs < MIN_RUNS_FOR_NOISE and not self.is_invariant and verdict.usual:
            noises.append(abs(old) * verdict.usual / 100)
        self.noise = max(noises)

    @property
    def exceeds_noise(self) -> bool:
        """Whether the change is too large to be noise."""
        return self.size >= _MIN_SIGNAL_TO_NOISE * self.noise

    @property
    def is_within_threshold(self) -> bool:
        """Whether a change below the threshold stays below it when the noise is allowed for."""
        if not self.noise:
            return True
        return self.noise < self.margin and self.size + self.noise / 2 < self.margin


def by_samples(verdict: Verdict, evidence: Evidence, source: Source | None) -> Verdict:
    """Keep a verdict by the threshold if the samples support it, or else make it inconclusive."""
    change = UnpairedChange(verdict, evidence, source)
    is_ok = verdict.status == "ok"
    is_supported = change.is_within_threshold if is_ok else change.exceeds_noise
    # The time ran out before this metric's turn in pairs, and a single timing shows nothing.
    missed_pairs = evidence.reference is not None and evidence.runs_of(verdict.metric) == 1
    if not is_supported or (missed_pairs and verdict.metric.is_timing):
        return replace(verdict, status="inconclusive", grounds="samples", is_settled=False)
    is_exact = change.is_invariant and (is_ok or not change.may_be_rounding)
    return replace(verdict, grounds="samples", is_settled=is_exact or change.is_close)


def across_cpus(verdict: Verdict) -> Verdict:
    """Refine the verdict on a timing whose stored value is from another CPU.

    It is inconclusive unless it is more than twice as bad.
    """
    assert verdict.current and verdict.baseline
    old = abs(convert_exactly(verdict.baseline.value, verdict.baseline.unit, verdict.current.unit))
    new = abs(Fraction(verdict.current.value))
    is_far_apart = max(old, new) > _MAX_CPU_SPEED_RATIO * min(old, new)
    status = verdict.status if verdict.status in WORSE and is_far_apart else "inconclusive"
    return replace(verdict, status=status, grounds="cpu", is_settled=False)


def is_steady(metric: Metric, evidence: Evidence, threshold: Decimal) -> bool:
    """Whether a new metric is precise enough to be a baseline: to half of the threshold."""
    return metric.is_below_noise_floor or noise_of(metric, evidence) * 2 <= threshold
