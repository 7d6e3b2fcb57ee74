"""Choose what to profile: of a harness with many benchmarks, the one that got worse."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.measure.fixed_time import fixed_time_harness
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.narrowing import Narrower
from agmo_bench.measure.pairs import Pairs
from agmo_bench.measure.parameters import Combination, check_parameters, combinations
from agmo_bench.measure.sampler import Sample, Selection
from agmo_bench.measure.side import Side
from agmo_bench.model import Metric, Run, Verdict
from agmo_bench.settings.options import Benchmark

_MEMORY_NAME = re.compile(r"(?i)mem|rss|heap|alloc|resident")
# The limits of the search for the benchmark that got worse.
_MAX_CANDIDATES = 5
_MAX_PAIRS = 10
_SEARCH_SECONDS = 45
# By default, a quick benchmark spends most of its time in the harness, between its rounds.
_LONGER_ROUNDS_OPTION = {"pytest-benchmark": "--benchmark-min-time=0.02"}
# How long a Go benchmark runs while its memory is profiled.
_GO_SECONDS = 0.2
_MAX_GO_ITERATIONS = 100_000


class Focus(NamedTuple):
    """The part of a command that is profiled."""

    arguments: str = ""  # to append to the command
    harness: str | None = None  # its name, if it runs for a fixed time
    timing: Metric | None = None  # the time of one iteration, if that harness runs one benchmark
    narrowed_to: str = ""  # the benchmark's name, if it is one of several


def is_memory_metric(metric: Metric) -> bool:
    """Return whether a metric measures memory, judging by its unit and its name."""
    is_bytes_per_operation = metric.kind == "bytes" and "/" in metric.unit
    is_amount = metric.kind in ("bytes", "number")
    return is_bytes_per_operation or (is_amount and bool(_MEMORY_NAME.search(metric.name)))


def choose_combination(
    benchmark: Benchmark, regressed: Sequence[str], context: Context
) -> tuple[Benchmark, list[str]]:
    """Reduce --each to one combination. Return its benchmark, and the names without its label.

    `regressed` names the metrics that are known to have regressed, the worst first.
    """
    check_parameters(benchmark)
    if not benchmark.each:
        return benchmark, list(regressed)
    label, chosen = _worst_combination(combinations(benchmark), regressed)
    context.say(f"Profiling with {label}.")
    return chosen, [name.removeprefix(f"{label} ") for name in regressed]


def _worst_combination(choices: Sequence[Combination], regressed: Sequence[str]) -> Combination:
    """Return the combination of the worst regression, or else the last."""
    for name in regressed:
        for combination in choices:
            if name.startswith(f"{combination.label} "):
                return combination
    return choices[-1]


def benchmark_name(metric: Metric) -> str:
    """Return the harness's name for a metric's benchmark, or else the metric's own name."""
    if metric.origin and metric.origin.benchmark:
        return metric.origin.benchmark
    return metric.name


def timings_by_benchmark(metrics: Sequence[Metric]) -> dict[str, Metric]:
    """Return each benchmark's first time or rate."""
    timings: dict[str, Metric] = {}
    for metric in metrics:
        if metric.kind in ("time", "rate") and metric.value > 0:
            timings.setdefault(benchmark_name(metric), metric)
    return timings


def iteration_seconds(timing: Metric) -> float:
    """Convert a time or a rate to the seconds of one iteration."""
    return timing.si_value if timing.kind == "time" else 1 / timing.si_value


def _worst_first(verdicts: Sequence[Verdict], of_memory: bool) -> list[str]:
    """Name the judged metrics of memory, or all the others, with the worst first."""
    judged = [verdict for verdict in verdicts if verdict.threshold and verdict.current]
    relevant = [verdict for verdict in judged if is_memory_metric(verdict.metric) == of_memory]
    relevant.sort(key=lambda verdict: (verdict.status != "regression", -verdict.loss_pct))
    return [verdict.name for verdict in relevant]


class FocusFinder:
    """Runs the sides without a profiler, to find out which benchmark to profile."""

    def __init__(
        self, old: Side, new: Side, run_once: Callable[[Side], tuple[Metric, ...]], context: Context
    ) -> None:
        """`run_once` runs a side and returns the metrics that it printed. The new side runs now."""
        self.old = old
        self.new = new
        self.run_once = run_once
        self.context = context
        self.metrics = run_once(new)
        self.narrower = Narrower(new.benchmark, [Sample(self.metrics)])

    def find(self, regressed: Sequence[str], of_memory: bool) -> Focus:
        """Choose the benchmark to profile. `regressed` is as for `choose_combination`."""
        harness = fixed_time_harness(self.new.benchmark.command, self.metrics)
        timings = timings_by_benchmark(self.metrics)
        target = self._choose_metric(regressed, timings, of_memory)
        selection = self._select(target) if target else None

        arguments = narrowed_to = ""
        if selection:
            (metric,) = selection.wanted.values()
            name = benchmark_name(metric)
            arguments = selection.arguments
            if harness in _LONGER_ROUNDS_OPTION and not of_memory:
                arguments = f"{arguments} {_LONGER_ROUNDS_OPTION[harness]}".strip()
            if len(timings) > 1:
                self.context.say(f"Profiling {name} alone.")
                narrowed_to = name
            timings = {name: timings[name]} if name in timings else {}

        running = list(timings.values())
        if of_memory:
            if harness == "go" and running:
                arguments = f"{arguments} {_fixed_go_iterations(running)}".strip()
            return Focus(arguments, narrowed_to=narrowed_to)
        timing = running[0] if harness and len(running) == 1 else None
        return Focus(arguments, harness, timing, narrowed_to)

    def _select(self, name: str) -> Selection | None:
        """Return the selection that runs one metric's benchmark at full length, if there is one."""
        self.narrower.stop_shortening([name])
        selections = self.narrower.selections([name])
        return selections[0] if selections else None

    def _choose_metric(
        self, regressed: Sequence[str], timings: Mapping[str, Metric], of_memory: bool
    ) -> str | None:
        """Name the metric whose benchmark is to be profiled, or return None for all of them."""
        timing_names = [timing.name for timing in timings.values()]
        if len(timing_names) == 1:
            return timing_names[0]
        for name in regressed:
            if name in self.narrower.whole_metrics:
                return name
        if not self.narrower.selections(timing_names):
            return None  # this command cannot be narrowed
        ranked = self._rank_by_loss(of_memory)
        return ranked[0] if ranked else None

    def _rank_by_loss(self, of_memory: bool) -> list[str]:
        """Name the metrics, the worst first. A few brief pairs decide among the worst timings."""
        self.context.say("Looking for the benchmark that got worse.")
        first_comparison = compare_runs(Run(self.metrics), Run(self.run_once(self.old)))
        candidates = _worst_first(first_comparison.verdicts, of_memory)[:_MAX_CANDIDATES]
        if of_memory or not candidates:
            return candidates
        new = self.new._replace(benchmark=self.new.benchmark._replace(max_pairs=_MAX_PAIRS))
        empty = Run(()).with_evidence(method="pairs")
        pairs = Pairs(empty, [self.old], new, self.context, budget=Budget(_SEARCH_SECONDS))
        pairs.select(self.narrower.selections(candidates))
        run = pairs.measure(lambda so_far: compare_runs(so_far, None), stop_at_regression=True)
        if run.evidence.obstacle == "interrupt":
            raise KeyboardInterrupt
        return _worst_first(compare_runs(run, None).verdicts, of_memory)


def _fixed_go_iterations(timings: Sequence[Metric]) -> str:
    """Return the option that makes both sides iterate equally, since Go's profile adds them all."""
    slowest = max(iteration_seconds(timing) for timing in timings)
    iterations = min(int(_GO_SECONDS / slowest), _MAX_GO_ITERATIONS)
    return f"-benchtime={max(1, iterations)}x"
