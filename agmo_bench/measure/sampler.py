"""The observer that reads a side's metrics, and sums up its runs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import takewhile
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.errors import BenchError, CommandFailed, NoResult
from agmo_bench.extract.net import MovedNumber, Position
from agmo_bench.judge.samples import median_uncertainty
from agmo_bench.measure.once import Measurement, MetricReader, Side
from agmo_bench.measure.untracked import untracked_numbers
from agmo_bench.model import DEFAULT_THRESHOLD, Doubt, Metric, Readout, Run
from agmo_bench.report.figures import exact_amount
from agmo_bench.rows.matching import differs_in_a_count, match_rows
from agmo_bench.system import machine
from agmo_bench.units import comparable, convert, median, parse_amount

Metrics = tuple[Metric, ...]
_COMPUTING_NS = 50_000_000  # of CPU time
ByRun = dict[int, Metric]  # one metric, in each run that printed it


class Selection(NamedTuple):
    """A run of only some of a harness's benchmarks."""

    arguments: str  # shell text to append to the command
    wanted: Mapping[str, Metric]  # by name, as the whole command printed them
    is_brief: bool

    def without(self, names: Collection[str]) -> "Selection":
        wanted = {name: metric for name, metric in self.wanted.items() if name not in names}
        return self._replace(wanted=wanted)


class NarrowingFailed(BenchError):
    """A selection does not measure what the whole command does."""


class Sample(NamedTuple):
    """What is kept of every run."""

    metrics: Metrics
    readout: Readout = Readout()
    doubts: tuple[Doubt, ...] = ()
    pace: int | None = None  # the machine's, just after a run that depends on it
    selections: Sequence[Selection] = ()  # none where the whole command ran
    differences: Mapping[Position, MovedNumber] = {}

    def is_meant_to_hold(self, name: str) -> bool:
        return not self.selections or any(name in one.wanted for one in self.selections)


class Sampler:
    """Runs one side, which is set up already. Of its outputs, the last whole one is kept."""

    def __init__(self, side: Side, context: Context, expected: frozenset[str]) -> None:
        """`expected` holds the baseline's names."""
        self.side = side
        self.context = context
        self.expected = expected
        self.samples: list[Sample] = []
        self.selections: Sequence[Selection] = ()  # in place of the whole command
        self._reader = MetricReader(side, context)

    def measure(self) -> Measurement:
        """Run once, and keep nothing."""
        if self.selections:
            parts = list(map(self._measure_selection, self.selections))
            metrics = tuple(metric for part in parts for metric in part.metrics)
            return parts[-1]._replace(metrics=metrics)
        return self._reader.measure(self.expected)

    def _measure_selection(self, selection: Selection) -> Measurement:
        try:
            measured = self._reader.measure(self.expected, selection.arguments)
        except (CommandFailed, NoResult):
            raise NarrowingFailed("It fails when only some benchmarks are selected.") from None
        printed = {metric.name: metric for metric in measured.metrics}
        metrics = []
        for name, whole in selection.wanted.items():
            alike = [printed[name]] if name in printed else _under_another_name(whole, printed)
            if len(alike) != 1:
                raise NarrowingFailed("It prints other metrics for a selection of its benchmarks.")
            metrics.append(replace(alike[0], name=name))
        return measured._replace(metrics=tuple(metrics))

    def forget_narrowed(self, names: Collection[str]) -> None:
        """Take these metrics out of the samples that selections gave."""
        for index, sample in enumerate(self.samples):
            if sample.selections:
                metrics = tuple(metric for metric in sample.metrics if metric.name not in names)
                selections = [one.without(names) for one in sample.selections]
                self.samples[index] = sample._replace(metrics=metrics, selections=selections)

    def warm_up(self) -> None:
        for _ in range(self.side.benchmark.warmup):
            self.measure()

    def run_once(self) -> None:
        self.keep(self.measure())

    def keep(self, measured: Measurement) -> None:
        metrics = self._named_as_at_first(measured.metrics)
        if not self.selections:
            self.last = measured._replace(metrics=metrics)
        pace = machine.pace() if measured.finished.cpu_ns >= _COMPUTING_NS else None
        self.samples.append(
            Sample(
                metrics,
                measured.readout,
                measured.doubts,
                pace,
                self.selections,
                measured.differences,
            )
        )
        self.expected |= {metric.name for metric in metrics}

    def result(self) -> Measurement:
        """The medians, with the last run's output."""
        run = with_samples(Run(()), self.samples, self.context)
        return self.last._replace(metrics=run.metrics, readout=run.readout)

    def _named_as_at_first(self, metrics: Metrics) -> Metrics:
        """Give a repeat's metrics the first run's names.

        A count in a name may differ from one repeat to the next.
        """
        first = [metric.name for metric in self.samples[0].metrics] if self.samples else []
        names = {}
        for name, then in match_rows((metric.name for metric in metrics), first).items():
            if name != then and differs_in_a_count(name, then):
                names[name] = then
                self.context.warn(
                    f"A count in the name {then} changes between repeats, "
                    "which were taken as one metric."
                )
        return tuple(replace(m, name=names[m.name]) if m.name in names else m for m in metrics)


def _under_another_name(whole: Metric, printed: Mapping[str, Metric]) -> list[Metric]:
    """Find a metric in a narrowed run.

    A name may lose the words that told it from a benchmark which is now left out.
    """

    def identity(metric: Metric) -> tuple[str, ...]:
        *words, figure = metric.name.split(" ")
        parameters = takewhile(lambda word: "=" in word, words)
        return metric.origin.benchmark if metric.origin else "", figure, *parameters

    return [metric for metric in printed.values() if identity(metric) == identity(whole)]


def by_name(runs: Sequence[Metrics]) -> dict[str, ByRun]:
    """Find each name's metric in each run that has it, in the same kind as at first."""
    found: dict[str, ByRun] = {}
    for index, metrics in enumerate(runs):
        for metric in metrics:
            earlier = found.setdefault(metric.name, {})
            first = next(iter(earlier.values()), metric)
            if comparable(first.unit, metric.unit):
                earlier[index] = metric
    return found


def combined(by_run: ByRun) -> Metric:
    """Make one metric whose samples are the runs' values, and whose value is their median."""
    first = next(iter(by_run.values()))
    values = tuple(convert(metric.value, metric.unit, first.unit) for metric in by_run.values())
    return replace(first, value=median(values), samples=values)


def _harness_noise(found: Mapping[str, ByRun]) -> dict[str, Decimal]:
    """Work out, for each metric whose harness prints samples, how unsure the median of them all is."""
    noise = {}
    for name, by_run in found.items():
        unit = next(iter(by_run.values())).unit
        pooled = []
        for metric in by_run.values():
            pooled += [convert(sample, metric.unit, unit) for sample in metric.samples]
        if pooled:
            noise[name] = round(median_uncertainty(pooled), 1)
    return noise


def common_readout(samples: Sequence[Sample]) -> Readout:
    """The last run's readout, without the settings and counts that change from run to run.

    Those are ids, or counts that a harness chooses for itself.
    """
    readouts = [sample.readout for sample in samples if not sample.selections]
    last = readouts[-1] if readouts else Readout()
    settings = {}
    for name, value in last.settings.items():
        if all(readout.settings.get(name, value) == value for readout in readouts):
            settings[name] = value
    work = {}
    for name in last.work:
        if count := _steady_count([readout.work.get(name, "") for readout in readouts]):
            work[name] = count
    return last._replace(settings=settings, work=work)


def _steady_count(printed: Sequence[str]) -> str | None:
    amounts = [amount for amount in map(parse_amount, printed) if amount]
    if len(amounts) < len(printed) or len({amount.unit for amount in amounts}) > 1:
        return None
    values = [amount.value for amount in amounts]
    middle = median(values)
    is_steady = (max(values) - min(values)) * 100 <= abs(middle) * DEFAULT_THRESHOLD / 2
    return exact_amount(middle, amounts[0].unit) if is_steady else None


def _runs_meant_for(name: str, samples: Sequence[Sample]) -> int:
    return sum(sample.is_meant_to_hold(name) for sample in samples)


def warn_of_gaps(found: Mapping[str, ByRun], samples: Sequence[Sample], context: Context) -> None:
    partial = [name for name in found if len(found[name]) < _runs_meant_for(name, samples)]
    if partial:
        names = ", ".join(partial[:5])
        context.warn(f"Not every repeat printed {names}; only those that did were used.")


def with_samples(run: Run, samples: Sequence[Sample], context: Context) -> Run:
    """Give a run the medians of its repeats. A single run keeps its harness's own samples."""
    paces = [Decimal(sample.pace) for sample in samples if sample.pace]
    about = run.about._replace(pace=f"{median(paces):.0f}" if paces else "")
    run = replace(run, readout=common_readout(samples), about=about)
    run = run.with_evidence(runs=len(samples), doubts=(*run.evidence.doubts, *samples[-1].doubts))
    if context.watcher:
        numbers = untracked_numbers([one.differences for one in samples if not one.selections])
        run = run.with_evidence(untracked=numbers, untracked_against=context.watcher.stamp)
    if len(samples) == 1:
        return replace(run, metrics=samples[0].metrics)
    found = by_name([sample.metrics for sample in samples])
    warn_of_gaps(found, samples, context)
    runs = {name: _runs_meant_for(name, samples) for name in found}
    fewer = {name: count for name, count in runs.items() if count < len(samples)}
    run = replace(run, metrics=tuple(map(combined, found.values())))
    return run.with_evidence(harness_noise=_harness_noise(found), runs_by_metric=fewer)
