"""Measure a command several times, or two in turn."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace

from agmo_bench.compare.matching import match_names
from agmo_bench.compare.paired import PAIRS_BETWEEN_LOOKS, is_settled
from agmo_bench.compare.samples import by_name, combined
from agmo_bench.model import Comparison, Metric
from agmo_bench.units import comparable
from agmo_bench.workflows.listener import Listener
from agmo_bench.workflows.measure import Benchmark, Measurement, marked_if_small, measure, run_to_success

Metrics = tuple[Metric, ...]


def set_up(benchmark: Benchmark, listener: Listener) -> None:
    benchmark.guidance.check()
    if benchmark.setup:
        run_to_success(benchmark.setup, replace(benchmark, timeout=None), listener, "The --setup command")


class _Side:
    """Every measurement of one command so far."""

    def __init__(self, benchmark: Benchmark, listener: Listener, expected: frozenset[str]) -> None:
        self.benchmark, self.listener, self.expected = benchmark, listener, expected
        self.runs: list[Metrics] = []

    def measure(self, keep: bool = True) -> Measurement:
        if self.benchmark.prepare:
            run_to_success(self.benchmark.prepare, self.benchmark, self.listener, "The --prepare command")
        self.last = measure(self.benchmark, self.listener, self.expected)
        if keep:
            self.runs.append(self.last.metrics)
            self.expected |= {metric.name for metric in self.last.metrics}
        return self.last


def _warn_of_gaps(found: dict[str, dict[int, Metric]], runs: int, listener: Listener) -> None:
    if partial := [name for name, metrics in found.items() if len(metrics) < runs]:
        listener.warn(f"Not every repeat printed {', '.join(partial[:5])}; only those that did were used.")


def measure_repeatedly(benchmark: Benchmark, listener: Listener, expected: frozenset[str]) -> Measurement:
    """The output that is kept is the last run's."""
    set_up(benchmark, listener)
    side, total = _Side(benchmark, listener, expected), benchmark.warmup + benchmark.runs
    if total == 1:
        metrics = side.measure().metrics
    else:
        with listener.progress("Runs", total) as advance:
            for index in range(total):
                side.measure(keep=index >= benchmark.warmup)
                advance("")
        found = by_name(side.runs)
        _warn_of_gaps(found, benchmark.runs, listener)
        metrics = (
            side.runs[0]
            if benchmark.runs == 1
            else tuple(combined(list(repeats.values())) for repeats in found.values())
        )
    return side.last._replace(metrics=tuple(map(marked_if_small, metrics)))


def measure_in_pairs(
    old: Benchmark,
    new: Benchmark,
    judge: Callable[[Metrics, Metrics], Comparison],
    listener: Listener,
    expected: frozenset[str] = frozenset(),
) -> tuple[Comparison, Measurement]:
    """Runs the two in random order until every verdict is settled. Both must be set up already."""
    sides = [_Side(benchmark, listener, expected) for benchmark in (old, new)]
    with listener.progress("Pairs", new.max_pairs) as advance:
        for side in sides * new.warmup:
            side.measure(keep=False)
        for pairs in range(1, new.max_pairs + 1):
            for side in random.sample(sides, 2):
                side.measure()
            advance("")
            if pairs in (1, new.max_pairs) or pairs % PAIRS_BETWEEN_LOOKS == 0:
                comparison = judge(*_aligned(sides[0].runs, sides[1].runs, listener))
                if comparison.error or (pairs > 1 and all(map(is_settled, comparison.verdicts))):
                    break
    return comparison, sides[1].last


def _aligned(old_runs: Sequence[Metrics], new_runs: Sequence[Metrics], listener: Listener) -> tuple[Metrics, Metrics]:
    """Each side's metrics, with samples only from the pairs in which both sides have one."""
    old, new = by_name(old_runs), by_name(new_runs)
    names = match_names(old, new)
    if not names and len(old) == len(new) == 1:  # hyperfine names its one figure after the command
        (before,), (after,) = old_runs[0], new_runs[0]
        if comparable(before.unit, after.unit):
            listener.warn(f"Each side has one metric, so {before.name} was compared with {after.name}.")
            old = {after.name: {index: replace(metric, name=after.name) for index, metric in old[before.name].items()}}
            names = {after.name: after.name}
    for before_name, after_name in names.items():
        if shared := sorted(old[before_name].keys() & new[after_name].keys()):
            old[before_name] = {index: old[before_name][index] for index in shared}
            new[after_name] = {index: new[after_name][index] for index in shared}
    _warn_of_gaps(old | new, len(new_runs), listener)
    old_metrics, new_metrics = (
        tuple(marked_if_small(combined(list(found.values()))) for found in side.values()) for side in (old, new)
    )
    return old_metrics, new_metrics
