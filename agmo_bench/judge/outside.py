"""A slowdown that pairs cannot see, since it slows the old code too: a server, a dependency, data."""

from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from agmo_bench.judge.threshold import baseline_value, by_threshold
from agmo_bench.judge.unpaired import StoredChange
from agmo_bench.model import Baseline, Evidence, Metric, Run, Source, Verdict
from agmo_bench.units import parse_number

_FEWEST_PAIRS = 3  # to call a level steady
_PAIRS_IF_STEADY = 10
_PAIRS_IF_UNSURE = 40  # a busy spell may yet pass
_BUSY_LOAD = Decimal("0.75")  # for each core
_MARKEDLY_MORE_LOAD = Decimal("0.5")
_MARKEDLY_SLOWER_PACE = Decimal("1.1")


def is_markedly_busier(run: Run, baseline: Baseline) -> bool:
    """Whether the machine had much more to do, or was slower, than it was for the baseline."""
    load = _figure(run.about.load)
    if load >= _BUSY_LOAD and load - _figure(baseline.about.load) >= _MARKEDLY_MORE_LOAD:
        return True
    former_pace = _figure(baseline.about.pace)
    return bool(former_pace) and _figure(run.about.pace) >= _MARKEDLY_SLOWER_PACE * former_pace


def _figure(text: str) -> Decimal:
    return parse_number(text) or Decimal(0)


class OutsideCause:
    """Both sides of a metric's pairs, against the value that the old code once had.

    A cause is suspected where even each side's best sample is worse than that value by the
    threshold, and beyond the usual swing. It is shown where that also stands out of the noise,
    on a machine that is as it was.
    """

    def __init__(
        self,
        stored: Verdict,
        old: Metric,
        evidence: Evidence,
        source: Source | None,
        is_busier: bool,
    ) -> None:
        """`stored` is the alarm of today's code against that value, by the threshold."""
        self.stored = stored
        pairs = evidence.runs_of(stored.metric)
        self.whole_values = evidence.whole_values.get(stored.name, ())
        sides = [stored, self._against_the_value(old)]
        self.is_suspected = all(map(self._is_always_worse, sides))
        self.is_shown = (
            self.is_suspected
            and not is_busier
            and pairs >= _FEWEST_PAIRS
            and all(StoredChange(side, evidence, source).stands_out for side in sides)
        )
        self.is_settled = pairs >= (_PAIRS_IF_STEADY if self.is_shown else _PAIRS_IF_UNSURE)

    def _against_the_value(self, metric: Metric) -> Verdict:
        assert self.stored.baseline is not None
        rule = self.stored.rule._replace(better=self.stored.better, threshold=self.stored.threshold)
        return by_threshold(metric, self.stored.baseline, Decimal(0), rule)

    def _is_always_worse(self, side: Verdict) -> bool:
        usual = self.stored.usual or Fraction(0)
        if side.status != self.stored.status or (side.delta and abs(side.delta) <= usual):
            return False
        metric = side.metric
        # A narrowed command may be slower than the whole one, which the value came from.
        whole_values = self.whole_values if side is self.stored else ()
        has_risen = metric.value > (baseline_value(side) or 0)
        best = (min if has_risen else max)([*metric.samples, *whole_values, metric.value])
        return self._against_the_value(replace(metric, value=best)).status == side.status
