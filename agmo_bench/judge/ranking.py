"""Rank several sides, such as the commands of `ab`.

Each round of a side gets one cost: the geometric mean of its metrics, taking the reciprocal of
those where higher is better. The judge then compares two sides' costs as it would any metric.
"""

import math
from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from agmo_bench.judge.paired import difference_p_value
from agmo_bench.judge.samples import measured_samples, noise_of
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.judge.workload import counts_failures
from agmo_bench.model import (
    NO_RULE,
    Baseline,
    Comparison,
    Direction,
    Doubt,
    Metric,
    Obstacle,
    Run,
    Source,
    Verdict,
)
from agmo_bench.rows.assign import assign_rows, rows_of
from agmo_bench.rows.matching import match_rows
from agmo_bench.units import comparable, median, to_si

_COST_NAME = "cost"
_MIN_DIFFERENCE = 1  # percent; sides that differ by less share a rank
_ALPHA = 0.01  # for giving two sides different ranks
_EARLY_STOP_ALPHA = 0.001  # for ending their rounds on that alone; divided among the comparisons
_MAX_EXPONENT = 100  # of ten; a more extreme value could overflow a float


class MeasuredSide(NamedTuple):
    """A side's label, with the run that holds its measurements."""

    label: str
    run: Run


class SharedMetric(NamedTuple):
    """One metric across all the sides."""

    name: str
    better: Direction
    by_side: Sequence[Metric | None]  # None where a side lacks it
    is_ranked: bool  # it counts towards the cost


class Standing(NamedTuple):
    """One side's result in a ranking."""

    side: MeasuredSide
    rank: int  # from 1; sides that do not differ significantly share one
    relative: float | None = None  # its cost as a multiple of the best side's
    interval: tuple[float, float] | None = None  # about 95% for `relative`, in paired rounds only
    is_settled: bool = True  # more rounds would not change its rank
    has_failures: bool = False  # it counts failures in a metric where another side has none


class Ranking(NamedTuple):
    """Several sides, compared with each other."""

    standings: Sequence[Standing]  # in the order in which the sides were given
    metrics: Sequence[SharedMetric]
    is_paired: bool  # the sides were run in turn
    doubts: Sequence[Doubt] = ()

    @property
    def best_first(self) -> list[Standing]:
        """The standings by rank, and by cost within a rank."""
        return sorted(self.standings, key=lambda standing: (standing.rank, standing.relative or 0))

    @property
    def ranked_metrics(self) -> list[SharedMetric]:
        """The metrics that count towards the cost."""
        return [metric for metric in self.metrics if metric.is_ranked]


class RankingResult(NamedTuple):
    """The result of `ab`, or of `compare` with several runs."""

    ranking: Ranking
    comparison: Comparison | None = None  # of two sides: the second, judged against the first
    note: Path | None = None

    @property
    def obstacle(self) -> Obstacle:
        """Why the rounds ended before every rank was settled."""
        return self.ranking.standings[-1].side.run.evidence.obstacle


def _align_metrics(runs: Sequence[Run]) -> dict[str, list[Metric | None]]:
    """Match the runs' metrics by name. Where each run has only one, their names may differ."""
    aligned: dict[str, list[Metric | None]] = {}
    has_one_metric_each = all(len(run.metrics) == 1 for run in runs)
    for side, run in enumerate(runs):
        known_names = match_rows((metric.name for metric in run.metrics), aligned)
        for metric in run.metrics:
            name = known_names.get(metric.name, metric.name)
            if has_one_metric_each:
                name = runs[0].metrics[0].name
            aligned.setdefault(name, [None] * len(runs))[side] = metric
    return aligned


def _has_meaningful_ratios(by_side: Sequence[Metric | None]) -> bool:
    """Whether every side has the metric, in one kind of unit, with values that can be divided."""
    metrics = [metric for metric in by_side if metric]
    if len(metrics) < len(by_side) or all(metric.is_below_noise_floor for metric in metrics):
        return False
    for metric in metrics:
        if not comparable(metric.unit, metrics[0].unit):
            return False
        values = (metric.value, *metric.samples)
        if not all(value > 0 and abs(value.adjusted()) < _MAX_EXPONENT for value in values):
            return False
    return True


def _shared_metrics(runs: Sequence[Run], baseline: Baseline | None) -> list[SharedMetric]:
    """Align the runs' metrics, and decide which of them are ranked.

    A person may have set a metric's direction or switched it off: in the baseline, or else in the
    first run that has it.
    """
    aligned = _align_metrics(runs)
    rows = assign_rows(list(aligned), baseline, rows_of(baseline)) if baseline else {}
    shared = []
    for name, by_side in aligned.items():
        side, first = next((side, metric) for side, metric in enumerate(by_side) if metric)
        baseline_rule = rows[name].rule if name in rows else NO_RULE
        run_rule = runs[side].rule_for(first)
        better = baseline_rule.better or run_rule.better or first.better
        is_off = (baseline_rule.threshold or run_rule.threshold) == "off"
        is_ranked = better != "unknown" and not is_off and _has_meaningful_ratios(by_side)
        shared.append(SharedMetric(name, better, by_side, is_ranked))
    return shared


def _costs_by_round(side: int, rounds: int, metrics: Sequence[SharedMetric]) -> tuple[Decimal, ...]:
    """Return a side's cost in each round. A metric that lacks a sample for each uses its value."""
    costs_by_metric = []
    for shared in metrics:
        metric = shared.by_side[side]
        assert metric is not None
        samples = measured_samples(metric)
        values = samples if len(samples) == rounds else (metric.value,) * rounds
        power = 1 if shared.better == "lower" else -1
        costs_by_metric.append([float(to_si(value, metric.unit)) ** power for value in values])
    means = map(geometric_mean, zip(*costs_by_metric, strict=True))
    return tuple(Decimal(f"{mean:.9e}") for mean in means)


def _sides_with_failures(metrics: Sequence[SharedMetric]) -> set[int]:
    """Return the sides that count failures in a metric where some other side counts none."""
    sides = set()
    for shared in metrics:
        failing = set()
        for side, metric in enumerate(shared.by_side):
            if metric and metric.value > 0 and counts_failures(metric):
                failing.add(side)
        if len(failing) < len(shared.by_side):
            sides |= failing
    return sides


class _CostComparer:
    """Compares the costs of any two sides, which are given by their indexes."""

    def __init__(self, ranking: Ranking, threshold: Decimal) -> None:
        self.runs = [standing.side.run for standing in ranking.standings]
        self.is_paired = ranking.is_paired
        self.threshold = threshold
        metrics = ranking.ranked_metrics
        self.costs = [
            _costs_by_round(side, run.evidence.runs, metrics) for side, run in enumerate(self.runs)
        ]
        # The unit makes the judge treat the cost as a timing, if any of its parts is one.
        parts = [metric for shared in metrics for metric in shared.by_side if metric]
        self.unit = "s" if any(metric.is_timing for metric in parts) else ""
        # Each pair of sides is asked about several times after every round.
        self.verdict = cache(self._judge)

    def _cost_metric(self, samples: tuple[Decimal, ...]) -> Metric:
        return Metric(_COST_NAME, median(samples), self.unit, "lower", samples)

    def _judge(self, side: int, against: int) -> Verdict:
        """Judge the cost of one side, with that of another as its baseline."""
        new_costs = self.costs[side]
        old_costs = self.costs[against]
        if self.is_paired:
            rounds = min(len(new_costs), len(old_costs))
            new_costs = new_costs[:rounds]
            old_costs = old_costs[:rounds]
        old = self._cost_metric(old_costs)
        run = Run((self._cost_metric(new_costs),), cpu=self.runs[side].cpu)

        if self.is_paired:
            run = run.with_evidence(method="pairs", runs=len(new_costs), reference=Baseline((old,)))
            baseline = None
        else:
            run = run.with_evidence(method="samples", runs=len(new_costs))
            old_run = self.runs[against]
            source = Source(commit=None, noise=noise_of(old, old_run.evidence))
            baseline = Baseline((old,), cpu=old_run.cpu, sources={_COST_NAME: source})
        return compare_runs(run, baseline, self.threshold).verdicts[0]

    def ratio(self, side: int, against: int) -> float:
        """Return one side's cost as a multiple of another's."""
        return 1 + (self.verdict(side, against).delta_pct or 0) / 100

    def ratio_interval(self, side: int, against: int) -> tuple[float, float] | None:
        """Return the confidence interval of `ratio`, if it has one of any width."""
        interval = self.verdict(side, against).interval
        if interval is None:
            return None
        low, high = interval
        if low == high:
            return None
        return 1 + float(low) / 100, 1 + float(high) / 100

    def differ(self, side: int, other: int, alpha: float = _ALPHA) -> bool:
        """Whether two sides differ significantly. Unpaired runs must differ by the threshold."""
        verdict = self.verdict(side, other)
        if verdict.status in ("regression", "improved"):
            return True
        is_large_enough = abs(verdict.delta_pct or 0) >= _MIN_DIFFERENCE
        return self.is_paired and is_large_enough and difference_p_value(verdict) <= alpha

    def is_settled(self, side: int) -> bool:
        """Whether more rounds would change none of a side's comparisons with the others."""
        alpha = _EARLY_STOP_ALPHA / math.comb(len(self.runs), 2)
        for other in range(len(self.runs)):
            if other == side:
                continue
            earlier, later = sorted((side, other))
            if not (self.verdict(later, earlier).is_settled or self.differ(later, earlier, alpha)):
                return False
        return True


def rank(
    measured_sides: Sequence[MeasuredSide],
    baseline: Baseline | None,
    threshold: Decimal,
    is_paired: bool,
) -> Ranking:
    """Rank the sides by cost, with those that count failures last.

    With `is_paired`, the sides' samples are from the same rounds, starting at the first.
    """
    metrics = _shared_metrics([measured.run for measured in measured_sides], baseline)
    all_tied = [Standing(measured, rank=1) for measured in measured_sides]
    ranking = Ranking(all_tied, metrics, is_paired)
    if not ranking.ranked_metrics:
        return ranking

    comparer = _CostComparer(ranking, threshold)
    failing = _sides_with_failures(metrics)
    sides = range(len(measured_sides))
    cheapest = min(sides, key=lambda side: median(comparer.costs[side]))
    order = sorted(sides, key=lambda side: (side in failing, comparer.ratio(side, cheapest)))
    best = order[0]
    first_of_tie = best
    standings = {}
    for side in order:
        if comparer.differ(side, first_of_tie) or (side in failing) != (first_of_tie in failing):
            first_of_tie = side
        standings[side] = Standing(
            measured_sides[side],
            rank=order.index(first_of_tie) + 1,
            relative=comparer.ratio(side, best),
            interval=comparer.ratio_interval(side, best),
            is_settled=comparer.is_settled(side),
            has_failures=side in failing,
        )
    return ranking._replace(standings=[standings[side] for side in sides])
