"""Measure a command several times."""

from dataclasses import replace

from agmo_bench.context import Context
from agmo_bench.extract.guidance import Guidance
from agmo_bench.extract.pipeline import check_guidance
from agmo_bench.judge.samples import by_name, combined
from agmo_bench.measure.once import Measurement, Side, measure, run_to_success
from agmo_bench.model import Metric
from agmo_bench.rows.matching import differs_in_a_count, match_rows

Metrics = tuple[Metric, ...]


def set_up(side: Side, context: Context) -> None:
    check_guidance(Guidance.of(side.benchmark))
    if setup := side.benchmark.setup:
        run_to_success(
            side.command(setup)._replace(timeout=None), side, context, "The --setup command"
        )


def prepare(side: Side, context: Context) -> None:
    if command := side.benchmark.prepare:
        run_to_success(side.command(command), side, context, "The --prepare command")


class Repeats:
    """Every measurement of one side so far."""

    def __init__(self, side: Side, context: Context, expected: frozenset[str]) -> None:
        self.side, self.context, self.expected = side, context, expected
        self.runs: list[Metrics] = []

    def measure(self, keep: bool = True) -> Measurement:
        prepare(self.side, self.context)
        self.last = measure(self.side, self.context, self.expected)
        if keep:
            self.last = self.last._replace(metrics=self._named_as_at_first(self.last.metrics))
            self.runs.append(self.last.metrics)
            self.expected |= {metric.name for metric in self.last.metrics}
        return self.last

    def result(self) -> Measurement:
        """The medians, with the last run's output."""
        if len(self.runs) == 1:
            return self.last
        found = by_name(self.runs)
        warn_of_gaps(found, len(self.runs), self.context)
        return self.last._replace(
            metrics=tuple(combined(list(each.values())) for each in found.values())
        )

    def _named_as_at_first(self, metrics: Metrics) -> Metrics:
        """A count in a name may differ from one repeat to the next."""
        first = [metric.name for metric in self.runs[0]] if self.runs else []
        pairs = match_rows((metric.name for metric in metrics), first)
        names = {
            name: then
            for name, then in pairs.items()
            if name != then and differs_in_a_count(name, then)
        }
        for name in names.values():
            self.context.warn(
                f"A count in the name {name} changes between repeats, which were taken as one metric."
            )
        return tuple(
            replace(metric, name=names[metric.name]) if metric.name in names else metric
            for metric in metrics
        )


def warn_of_gaps(found: dict[str, dict[int, Metric]], runs: int, context: Context) -> None:
    if partial := [name for name, metrics in found.items() if len(metrics) < runs]:
        context.warn(
            f"Not every repeat printed {', '.join(partial[:5])}; only those that did were used."
        )


def measure_repeatedly(side: Side, context: Context, expected: frozenset[str]) -> Measurement:
    """The side must be set up already. The output that is kept is the last run's."""
    warmup, runs = side.benchmark.warmup, side.benchmark.runs
    repeats = Repeats(side, context, expected)
    if warmup + runs == 1:
        return repeats.measure()
    with context.listener.progress("Runs", warmup + runs) as advance:
        for index in range(warmup + runs):
            repeats.measure(keep=index >= warmup)
            advance("")
    return repeats.result()
