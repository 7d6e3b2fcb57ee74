"""Repeats of one side by itself."""

from collections.abc import Callable, Sequence

from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.measure.loop import Budget, Loop, Stop
from agmo_bench.measure.once import Measurement, Side
from agmo_bench.measure.sampler import Sample, Sampler, with_samples
from agmo_bench.model import Metric, Run
from agmo_bench.rows.matching import match_rows
from agmo_bench.units import convert

_CACHED_FACTOR = 5  # how many times faster a repeat is when it finds its work done
_CACHED_SECONDS = 0.05  # and by how much at least


class OtherWork(BenchError):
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
        measured = self.sampler.measure()
        was_asked_for = self.sampler.side.benchmark.runs is not None
        if self.sampler.samples and not was_asked_for:
            require_same_work(self.sampler.samples[0], measured, self.rows)
        self.sampler.keep(measured)

    def measure(self, max_runs: int, is_settled: Callable[[], bool] = lambda: False) -> Stop:
        """Go on to so many runs in all. A progress bar takes the place of their live output."""
        warmup = 0 if self.loop.rounds else self.sampler.side.benchmark.warmup
        if warmup + max_runs == 1:
            return self.loop.run(1)
        total = max_runs - self.loop.rounds
        with self.context.listener.progress(
            "Runs", total, self.loop.budget.seconds_left
        ) as advance:
            if warmup:
                self.sampler.warm_up()
            return self.loop.run(max_runs, is_settled, lambda: advance(""))

    def result(self) -> Run:
        return with_samples(self.run, self.sampler.samples, self.context)


def require_same_work(first: Sample, repeat: Measurement, rows: Sequence[Metric]) -> None:
    """Raise `OtherWork` where a repeat found its work done, as a second build does."""
    before = {metric.name: metric for metric in first.metrics}
    now = {metric.name: metric for metric in repeat.metrics}
    names = match_rows(before, now)
    if not names:
        raise OtherWork("It printed none of the first run's metrics.")

    for name, count in repeat.readout.work.items():
        if count == "0" and first.readout.work.get(name, count) != count:
            raise OtherWork(f"In it, {name} fell to 0.")

    usual = {row.name: row for row in rows if row.kind == "time"}
    times = [
        (before[name], now[other], usual.get(name))
        for name, other in names.items()
        if before[name].kind == now[other].kind == "time" and not before[name].is_below_noise_floor
    ]
    if times and all(_has_collapsed(*metrics) for metrics in times):
        raise OtherWork("It took a fraction of the first run's time, as a cached build does.")


def _has_collapsed(first: Metric, repeat: Metric, baseline: Metric | None) -> bool:
    """Whether a time fell far. Where the repeat is like the baseline, the first run was cold."""
    slow = first.value
    fast = convert(repeat.value, repeat.unit, first.unit)
    if slow < _CACHED_FACTOR * fast or first.si_value - repeat.si_value < _CACHED_SECONDS:
        return False
    if baseline is None:
        return True
    usual = convert(baseline.value, baseline.unit, first.unit)
    return usual >= _CACHED_FACTOR * fast or usual**2 >= slow * fast
