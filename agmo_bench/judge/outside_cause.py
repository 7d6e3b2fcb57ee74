"""Detect a slowdown whose cause is outside the commits, such as a server, a dependency or data.

It slows the old code too, so pairs cannot see it. It shows when both sides of the pairs are
compared with the value that the baseline stores for the old code.
"""

from dataclasses import replace
from decimal import Decimal

from agmo_bench.judge.threshold import baseline_value, by_threshold
from agmo_bench.judge.unpaired import UnpairedChange
from agmo_bench.model import Baseline, Evidence, Metric, Run, Source, Verdict
from agmo_bench.units import parse_number

_MIN_PAIRS_TO_CONFIRM = 3
_PAIRS_TO_SETTLE_IF_CONFIRMED = 10
_PAIRS_TO_SETTLE_IF_SUSPECTED = 40  # the machine may only be busy for a while

_BUSY_LOAD = Decimal("0.75")  # load average for each core
_MIN_LOAD_INCREASE = Decimal("0.5")
_MIN_PACE_RATIO = Decimal("1.1")


def is_machine_busier(run: Run, baseline: Baseline) -> bool:
    """Whether the machine had a much higher load, or was slower, than it was for the baseline."""
    load = _number_or_zero(run.about.load)
    old_load = _number_or_zero(baseline.about.load)
    if load >= _BUSY_LOAD and load - old_load >= _MIN_LOAD_INCREASE:
        return True
    pace = _number_or_zero(run.about.pace)
    old_pace = _number_or_zero(baseline.about.pace)
    return old_pace != 0 and pace >= _MIN_PACE_RATIO * old_pace


def _number_or_zero(text: str) -> Decimal:
    return parse_number(text) or Decimal(0)


class OutsideCause:
    """The evidence for an outside cause in one metric.

    It is suspected where even the best sample of each side is worse than the stored value by the
    threshold, and both sides are beyond the usual swing. It is confirmed where both changes also
    exceed the noise, on a machine that is no busier than before.
    """

    def __init__(
        self,
        stored: Verdict,
        old_metric: Metric,
        evidence: Evidence,
        source: Source | None,
        is_busier: bool,
    ) -> None:
        """`stored` is the new side's verdict against the stored value, by the threshold alone."""
        self.stored = stored
        old_side = self._against_stored_value(old_metric)
        # A part of a harness may run slower than the whole, which the stored value came from.
        whole_values = evidence.whole_values.get(stored.name, ())
        is_new_side_worse = self._is_always_worse(stored, whole_values)
        self.is_suspected = is_new_side_worse and self._is_always_worse(old_side)

        pair_count = evidence.runs_of(stored.metric)
        changes = (UnpairedChange(side, evidence, source) for side in (stored, old_side))
        self.is_confirmed = (
            self.is_suspected
            and not is_busier
            and pair_count >= _MIN_PAIRS_TO_CONFIRM
            and all(change.exceeds_noise for change in changes)
        )
        if self.is_confirmed:
            self.is_settled = pair_count >= _PAIRS_TO_SETTLE_IF_CONFIRMED
        else:
            self.is_settled = pair_count >= _PAIRS_TO_SETTLE_IF_SUSPECTED

    def _against_stored_value(self, metric: Metric) -> Verdict:
        """Judge any value against the stored one, by the same direction and threshold."""
        stored = self.stored
        assert stored.baseline is not None
        rule = stored.rule._replace(better=stored.better, threshold=stored.threshold)
        return by_threshold(metric, stored.baseline, Decimal(0), rule)

    def _is_always_worse(self, side: Verdict, more_samples: tuple[Decimal, ...] = ()) -> bool:
        """Whether a side is worse beyond the usual swing, and even its best sample is worse."""
        is_within_usual_swing = side.delta and abs(side.delta) <= (self.stored.usual or 0)
        if side.status != self.stored.status or is_within_usual_swing:
            return False
        metric = side.metric
        values = [*metric.samples, *more_samples, metric.value]
        has_risen = metric.value > (baseline_value(side) or 0)
        best = min(values) if has_risen else max(values)
        return self._against_stored_value(replace(metric, value=best)).status == side.status
