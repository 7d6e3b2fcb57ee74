"""Put several sides in order.

Each round of a side gets one cost: the geometric mean of its metrics, with a rate turned upside
down. The judge then compares two sides' costs as it would any metric.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from agmo_bench.judge.paired import difference_p_value
from agmo_bench.judge.samples import measured_samples, noise_of
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.judge.work import counts_failures
from agmo_bench.model import (
    NO_RULE,
    Baseline,
    Comparison,
    Direction,
    Doubt,
    Metric,
    Obstacle,
    Rule,
    Run,
    Source,
    Verdict,
)
from agmo_bench.rows.assign import assign_rows, rows_of
from agmo_bench.rows.matching import match_rows
from agmo_bench.units import comparable, median, to_si

_COST = "cost"
_LEAST_DIFFERENCE = 1  # percent
_ALPHA = 0.01  # for telling two sides apart
_EARLY_ALPHA = 0.001  # for ending their rounds on that alone, shared among the comparisons


class MeasuredSide(NamedTuple):
    """A side with its measurements."""

    label: str
    run: Run


class SharedMetric(NamedTuple):
    """One metric as each side has it, or None where a side lacks it."""

    name: str
    better: Direction
    by_side: Sequence[Metric | None]
    is_ranked: bool


class Standing(NamedTuple):
    measured: MeasuredSide
    rank: int  # from 1; sides that cannot be told apart share one
    relative: float | None = None  # how many times worse it is than the best side
    interval: tuple[float, float] | None = None  # about 95%, where the sides were run in turn
    is_settled: bool = True  # more rounds would not move it
    has_failures: bool = False  # where another side has none


class Ranking(NamedTuple):
    places: Sequence[Standing]  # in the order given
    metrics: Sequence[SharedMetric]
    is_paired: bool
    doubts: Sequence[Doubt] = ()

    @property
    def best_first(self) -> list[Standing]:
        return sorted(self.places, key=lambda place: (place.rank, place.relative or 0))

    @property
    def ranked_metrics(self) -> list[SharedMetric]:
        return [metric for metric in self.metrics if metric.is_ranked]


def _by_name_and_side(measured_sides: Sequence[MeasuredSide]) -> dict[str, list[Metric | None]]:
    """Line the sides' metrics up. A side's only metric meets the others' under any name."""
    found: dict[str, list[Metric | None]] = {}
    has_one_each = all(len(measured.run.metrics) == 1 for measured in measured_sides)
    for index, measured in enumerate(measured_sides):
        names = match_rows((metric.name for metric in measured.run.metrics), found)
        for metric in measured.run.metrics:
            name = names.get(metric.name, metric.name)
            if has_one_each:
                name = next(iter(found), name)
            found.setdefault(name, [None] * len(measured_sides))[index] = metric
    return found


def _can_be_ranked(by_side: Sequence[Metric | None], better: Direction, rule: Rule) -> bool:
    """Whether every side has the metric, and a ratio of its values means something."""
    metrics = [metric for metric in by_side if metric]
    if len(metrics) < len(by_side) or better == "unknown" or rule.threshold == "off":
        return False
    if all(metric.is_below_noise_floor for metric in metrics):
        return False
    is_one_kind = all(comparable(metric.unit, metrics[0].unit) for metric in metrics)
    values = [value for metric in metrics for value in (metric.value, *metric.samples)]
    return is_one_kind and all(value > 0 and abs(value.adjusted()) < 100 for value in values)


def _shared_metrics(
    measured_sides: Sequence[MeasuredSide], baseline: Baseline | None
) -> list[SharedMetric]:
    """The baseline gives the directions that a person set, and the metrics switched off."""
    found = _by_name_and_side(measured_sides)
    rows = assign_rows(list(found), baseline, rows_of(baseline)) if baseline else {}
    shared = []
    for name, by_side in found.items():
        side, first = next((index, one) for index, one in enumerate(by_side) if one)
        rule = rows[name].rule if name in rows else NO_RULE
        own = measured_sides[side].run.rule_for(first)
        rule = Rule(rule.better or own.better, rule.threshold or own.threshold)
        better = rule.better or first.better
        shared.append(SharedMetric(name, better, by_side, _can_be_ranked(by_side, better, rule)))
    return shared


def _costs(side: int, rounds: int, metrics: Sequence[SharedMetric]) -> tuple[Decimal, ...]:
    columns = []
    for shared in metrics:
        metric = shared.by_side[side]
        assert metric is not None
        samples = measured_samples(metric)
        values = samples if len(samples) == rounds else (metric.value,) * rounds
        power = 1 if shared.better == "lower" else -1
        columns.append([float(to_si(value, metric.unit)) ** power for value in values])
    return tuple(Decimal(f"{geometric_mean(row):.9e}") for row in zip(*columns, strict=True))


def _sides_with_failures(metrics: Sequence[SharedMetric]) -> set[int]:
    sides = set()
    for shared in metrics:
        failing = {
            side
            for side, metric in enumerate(shared.by_side)
            if metric and metric.value > 0 and counts_failures(metric)
        }
        if len(failing) < len(shared.by_side):
            sides |= failing
    return sides


class _Contest:
    """Compares any two sides by their costs."""

    def __init__(self, ranking: Ranking, threshold: Decimal) -> None:
        self.runs = [place.measured.run for place in ranking.places]
        self.is_paired = ranking.is_paired
        self.threshold = threshold
        metrics = ranking.ranked_metrics
        self.costs = [
            _costs(side, run.evidence.runs, metrics) for side, run in enumerate(self.runs)
        ]
        is_timing = any(one and one.is_timing for shared in metrics for one in shared.by_side)
        self.unit = "s" if is_timing else ""
        self.verdict = cache(self._verdict)

    def _cost(self, side: int, rounds: int | None = None) -> Metric:
        samples = self.costs[side][:rounds]
        return Metric(_COST, median(samples), self.unit, "lower", samples)

    def _verdict(self, side: int, against: int) -> Verdict:
        rounds = min(len(self.costs[side]), len(self.costs[against])) if self.is_paired else None
        old = self._cost(against, rounds)
        run = Run((self._cost(side, rounds),), cpu=self.runs[side].cpu)
        if self.is_paired:
            run = run.with_evidence(method="pairs", runs=rounds, reference=Baseline((old,)))
            return compare_runs(run, None, self.threshold).verdicts[0]
        run = run.with_evidence(method="samples", runs=len(self.costs[side]))
        noise = noise_of(old, self.runs[against].evidence)
        baseline = Baseline((old,), sources={_COST: Source(None, noise=noise)})
        baseline = replace(baseline, cpu=self.runs[against].cpu)
        return compare_runs(run, baseline, self.threshold).verdicts[0]

    def ratio(self, side: int, against: int) -> float:
        return 1 + (self.verdict(side, against).delta_pct or 0) / 100

    def differ(self, side: int, other: int, alpha: float = _ALPHA) -> bool:
        """Whether two sides can be told apart.

        Runs from different times must reach the threshold.
        """
        verdict = self.verdict(side, other)
        if verdict.status in ("regression", "improved"):
            return True
        is_large_enough = abs(verdict.delta_pct or 0) >= _LEAST_DIFFERENCE
        return self.is_paired and is_large_enough and difference_p_value(verdict) <= alpha

    def is_settled(self, side: int) -> bool:
        alpha = _EARLY_ALPHA / math.comb(len(self.runs), 2)
        for other in range(len(self.runs)):
            pair = max(side, other), min(side, other)
            if other != side and not (self.verdict(*pair).is_settled or self.differ(*pair, alpha)):
                return False
        return True

    def interval(self, side: int, against: int) -> tuple[float, float] | None:
        ends = self.verdict(side, against).interval
        if ends is None or ends[0] == ends[1]:
            return None
        return 1 + float(ends[0]) / 100, 1 + float(ends[1]) / 100


def rank(
    measured_sides: Sequence[MeasuredSide],
    baseline: Baseline | None,
    threshold: Decimal,
    is_paired: bool,
) -> Ranking:
    """Rank the sides. With `is_paired`, their samples are of the same rounds, from the first on."""
    metrics = _shared_metrics(measured_sides, baseline)
    ranking = Ranking([Standing(measured, 1) for measured in measured_sides], metrics, is_paired)
    if not ranking.ranked_metrics:
        return ranking

    contest = _Contest(ranking, threshold)
    failing = _sides_with_failures(metrics)
    sides = range(len(measured_sides))
    cheapest = min(sides, key=lambda side: median(contest.costs[side]))
    order = sorted(sides, key=lambda side: (side in failing, contest.ratio(side, cheapest)))
    best = leader = order[0]
    places = {}
    for side in order:
        if contest.differ(side, leader) or (side in failing) != (leader in failing):
            leader = side
        places[side] = Standing(
            measured_sides[side],
            order.index(leader) + 1,
            contest.ratio(side, best),
            contest.interval(side, best),
            contest.is_settled(side),
            side in failing,
        )
    return ranking._replace(places=[places[side] for side in sides])


class RankingResult(NamedTuple):
    """The result of `ab`, or of `compare` with several runs."""

    ranking: Ranking
    comparison: Comparison | None = None  # of two sides: the second, judged against the first
    note: Path | None = None

    @property
    def obstacle(self) -> Obstacle:
        """Why the rounds ended before all was settled."""
        return self.ranking.places[-1].measured.run.evidence.obstacle
