"""Repeat one side by itself, and notice when a repeat skips the first run's work."""

from collections.abc import Callable, Sequence

from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.measure.loop import Budget, Loop, Stop
from agmo_bench.measure.sampler import Sample, Sampler, summarize
from agmo_bench.measure.side import Measurement, Side
from agmo_bench.model import Metric, Run
from agmo_bench.rows.matching import match_rows
from agmo_bench.units import convert

# A repeat has found its work cached if it is this many times faster, and saves this many seconds.
_CACHED_FACTOR = 5
_CACHED_SECONDS = 0.05


class DifferentWork(BenchError):
    """A repeat plainly did not do what the first run did."""


class Repeats:
    """One side, which is set up already, and its runs so far."""

    def __init__(
        self,
        run: Run,
        side: Side,
        context: Context,
        rows: Sequence[Metric] = (),
        budget: Budget | None = None,
    ) -> None:
        """`run` has no metrics yet, and `rows` are the baseline's."""
        self.run = run
        self.context = context
        self.rows = rows
        self.sampler = Sampler(side, context, frozenset(row.name for row in rows))
        self.loop = Loop([self], budget)

    def run_once(self) -> None:
        """Take one sample. A repeat that --runs did not ask for must do the first run's work."""
        measurement = self.sampler.measure()
        was_requested = self.sampler.side.benchmark.runs is not None
        if self.sampler.samples and not was_requested:
            _require_same_work(self.sampler.samples[0], measurement, self.rows)
        self.sampler.keep(measurement)

    def measure(self, max_runs: int, is_settled: Callable[[], bool] = lambda: False) -> Stop:
        """Continue up to `max_runs` in all. With more than one, a progress bar hides the output."""
        warmup = 0 if self.loop.rounds else self.sampler.side.benchmark.warmup
        if warmup + max_runs == 1:
            return self.loop.run(1)
        remaining = max_runs - self.loop.rounds
        progress = self.context.listener.progress("Runs", remaining, self.loop.budget.seconds_left)
        with progress as advance:
            if warmup:
                self.sampler.warm_up()
            return self.loop.run(max_runs, is_settled, lambda: advance(""))

    def result(self) -> Run:
        """Return the run with the medians of the samples so far."""
        return summarize(self.run, self.sampler.samples, self.context)


def _require_same_work(first: Sample, repeat: Measurement, rows: Sequence[Metric]) -> None:
    """Raise `DifferentWork` if a repeat found its work done, as a second build does."""
    first_metrics = {metric.name: metric for metric in first.metrics}
    repeat_metrics = {metric.name: metric for metric in repeat.metrics}
    matched_names = match_rows(first_metrics, repeat_metrics)
    if not matched_names:
        raise DifferentWork("It printed none of the first run's metrics.")

    for name, count in repeat.readout.work.items():
        first_count = first.readout.work.get(name, count)
        if count == "0" and first_count != "0":
            raise DifferentWork(f"In that repeat, {name} fell to 0.")

    baseline_times = {row.name: row for row in rows if row.kind == "time"}
    times = []
    for first_name, repeat_name in matched_names.items():
        before = first_metrics[first_name]
        after = repeat_metrics[repeat_name]
        if before.kind == after.kind == "time" and not before.is_below_noise_floor:
            times.append((before, after, baseline_times.get(first_name)))
    if times and all(_looks_cached(before, after, row) for before, after, row in times):
        raise DifferentWork("It took a fraction of the first run's time, as a cached build does.")


def _looks_cached(first: Metric, repeat: Metric, baseline: Metric | None) -> bool:
    """Return whether a repeat's time is so far below the first run's that it skipped the work.

    If the repeat is the one that resembles the baseline, the first run was merely cold.
    """
    slow = first.value
    fast = convert(repeat.value, repeat.unit, first.unit)
    if slow < _CACHED_FACTOR * fast or first.si_value - repeat.si_value < _CACHED_SECONDS:
        return False
    if baseline is None:
        return True
    usual = convert(baseline.value, baseline.unit, first.unit)
    is_far_below_baseline = usual >= _CACHED_FACTOR * fast
    baseline_is_nearer_first = usual**2 >= slow * fast  # it is above their geometric mean
    return is_far_below_baseline or baseline_is_nearer_first
