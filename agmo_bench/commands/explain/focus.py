"""Choose what to profile: of a harness with many benchmarks, the one that got worse."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.measure.fixed_time import fixed_time_harness
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.narrowing import Narrower
from agmo_bench.measure.once import Side
from agmo_bench.measure.pairs import Pairs
from agmo_bench.measure.parameters import check_parameters, combinations
from agmo_bench.measure.sampler import Sample
from agmo_bench.model import Metric, Run, Verdict
from agmo_bench.settings.options import Benchmark

_OF_MEMORY = re.compile(r"(?i)mem|rss|heap|alloc|resident")
_MOST_CANDIDATES = 5
_MOST_PAIRS = 10
_SEARCH_SECONDS = 45
# By default, a quick benchmark spends most of its time in the harness, between its rounds.
_LONGER_ROUNDS = {"pytest-benchmark": "--benchmark-min-time=0.02"}
_GO_SECONDS = 0.2  # of a benchmark whose memory is profiled
_MOST_GO_ITERATIONS = 100_000


class Focus(NamedTuple):
    arguments: str = ""  # to append to the command
    harness: str | None = None  # if it runs for a fixed time
    timing: Metric | None = None  # of one iteration, where a single benchmark runs
    narrowed_to: str = ""


def is_of_memory(metric: Metric) -> bool:
    is_an_amount = metric.kind in ("bytes", "number")
    is_for_each_operation = metric.kind == "bytes" and "/" in metric.unit
    return is_for_each_operation or (is_an_amount and bool(_OF_MEMORY.search(metric.name)))


def with_one_combination(
    benchmark: Benchmark, suspects: Sequence[str], context: Context
) -> tuple[Benchmark, list[str]]:
    """Choose the values of --each: the worst suspect's, or else the last.

    Also give the suspects' names without those values.
    """
    check_parameters(benchmark)
    every = combinations(benchmark)
    if not benchmark.each:
        return benchmark, list(suspects)
    suspected = (one for name in suspects for one in every if name.startswith(f"{one.label} "))
    label, chosen = next(suspected, every[-1])
    context.say(f"Profiling with {label}.")
    return chosen, [name.removeprefix(f"{label} ") for name in suspects]


def benchmark_of(metric: Metric) -> str:
    return metric.origin.benchmark if metric.origin and metric.origin.benchmark else metric.name


def timings_by_benchmark(metrics: Sequence[Metric]) -> dict[str, Metric]:
    timings: dict[str, Metric] = {}
    for metric in metrics:
        if metric.kind in ("time", "rate") and metric.value > 0:
            timings.setdefault(benchmark_of(metric), metric)
    return timings


def iteration_seconds(timing: Metric) -> float:
    return timing.si_value if timing.kind == "time" else 1 / timing.si_value


def _worst_first(verdicts: Sequence[Verdict], of_memory: bool) -> list[str]:
    judged = [one for one in verdicts if one.threshold and one.current]
    alike = [one for one in judged if is_of_memory(one.metric) == of_memory]
    alike.sort(key=lambda one: (one.status != "regression", -one.loss_pct))
    return [verdict.name for verdict in alike]


class FocusFinder:
    def __init__(
        self,
        old: Side,
        new: Side,
        run_once: Callable[[Side, str], tuple[Metric, ...]],
        context: Context,
    ) -> None:
        """`run_once` runs a side with further arguments, and gives what it printed."""
        self.old = old
        self.new = new
        self.run_once = run_once
        self.context = context
        self.metrics = run_once(new, "")
        self.narrower = Narrower(new.benchmark, [Sample(self.metrics)])

    def focus(self, suspects: Sequence[str], of_memory: bool) -> Focus:
        """Choose the benchmark to profile.

        `suspects` are the metrics that are known to have regressed, the worst first.
        """
        focus = Focus(harness=fixed_time_harness(self.new.benchmark.command, self.metrics))
        timings = timings_by_benchmark(self.metrics)
        worst = [name for name in suspects if name in self.narrower.whole][:1]
        if len(timings) == 1:
            worst = [timing.name for timing in timings.values()]
        elif not worst and self.narrower.selections([one.name for one in timings.values()]):
            worst = self._by_their_loss(of_memory)[:1]

        self.narrower.give_full_length(worst)
        for selection in self.narrower.selections(worst):
            name = benchmark_of(self.narrower.whole[worst[0]])
            more = "" if of_memory else _LONGER_ROUNDS.get(focus.harness or "", "")
            focus = focus._replace(arguments=f"{selection.arguments} {more}".strip())
            if len(timings) > 1:
                self.context.say(f"Profiling {name} alone.")
                focus = focus._replace(narrowed_to=name)
            timings = {name: timings[name]} if name in timings else {}

        if of_memory:
            return _with_fixed_iterations(focus, list(timings.values()))
        if focus.harness and len(timings) == 1:
            return focus._replace(timing=next(iter(timings.values())))
        return focus

    def _by_their_loss(self, of_memory: bool) -> list[str]:
        """Order the metrics, the worst first. A few brief pairs decide among the worst timings."""
        self.context.say("Looking for the benchmark that got worse.")
        at_first = compare_runs(Run(self.metrics), Run(self.run_once(self.old, "")))
        candidates = _worst_first(at_first.verdicts, of_memory)[:_MOST_CANDIDATES]
        if of_memory or not candidates:
            return candidates
        new = self.new._replace(benchmark=self.new.benchmark._replace(max_pairs=_MOST_PAIRS))
        begun = Run(()).with_evidence(method="pairs")
        pairs = Pairs(begun, [self.old], new, self.context, budget=Budget(_SEARCH_SECONDS))
        pairs.select(self.narrower.selections(candidates))
        run = pairs.measure(lambda so_far: compare_runs(so_far, None), until_a_regression=True)
        if run.evidence.obstacle == "interrupt":
            raise KeyboardInterrupt
        return _worst_first(compare_runs(run, None).verdicts, of_memory)


def _with_fixed_iterations(focus: Focus, timings: Sequence[Metric]) -> Focus:
    """Go's memory profile counts every iteration, so both sides must make as many."""
    if focus.harness != "go" or not timings:
        return focus._replace(harness=None)
    count = _GO_SECONDS / max(map(iteration_seconds, timings))
    arguments = f"{focus.arguments} -benchtime={max(1, min(int(count), _MOST_GO_ITERATIONS))}x"
    return focus._replace(arguments=arguments.strip(), harness=None)
