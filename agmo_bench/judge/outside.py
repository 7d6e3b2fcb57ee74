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
_PAIRS_IF_UNSTEADY = 25  # a busy spell may yet pass
# Load averages for each core.
_BUSY = Decimal("0.75")
_MARKEDLY_MORE = Decimal("0.5")


def is_markedly_busier(run: Run, baseline: Baseline) -> bool:
    """Whether other programs took most of the machine when a run began, and not for its baseline."""
    now = parse_number(run.about.load) or Decimal(0)
    then = parse_number(baseline.about.load) or Decimal(0)
    return now >= _BUSY and now - then >= _MARKEDLY_MORE


class OutsideCause:
    """Both sides of a metric's pairs, against the value that the old code once had."""

    def __init__(
        self, stored: Verdict, old: Metric, evidence: Evidence, source: Source | None
    ) -> None:
        """`stored` is the regression of today's code against that value, by the threshold."""
        self.stored = stored
        sides = [stored, self._against_the_value(old)]
        usual = stored.usual or Fraction(0)
        is_unusual = all(
            side.status == stored.status and (side.delta is None or abs(side.delta) > usual)
            for side in sides
        )
        changes = [StoredChange(side, evidence, source) for side in sides if is_unusual]
        stands_out = is_unusual and all(change.stands_out for change in changes)
        self.is_steady = stands_out and evidence.runs >= _FEWEST_PAIRS
        self.is_settled = evidence.runs >= (_PAIRS_IF_STEADY if stands_out else _PAIRS_IF_UNSTEADY)
        self.is_suspected = stands_out or (
            is_unusual and all(self._is_worse_at_best(side.metric) for side in sides)
        )

    def _against_the_value(self, metric: Metric) -> Verdict:
        assert self.stored.baseline is not None
        rule = self.stored.rule._replace(better=self.stored.better, threshold=self.stored.threshold)
        return by_threshold(metric, self.stored.baseline, Decimal(0), rule)

    def _is_worse_at_best(self, metric: Metric) -> bool:
        has_risen = self.stored.metric.value > (baseline_value(self.stored) or 0)
        best_of = min if has_risen else max
        best = replace(metric, value=best_of(metric.samples or [metric.value]))
        return self._against_the_value(best).status == self.stored.status
