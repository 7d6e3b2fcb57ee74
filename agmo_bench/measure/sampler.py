"""Collect one sample from each run of a side, and summarize the samples as medians."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import takewhile
from types import MappingProxyType
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.errors import BenchError, CommandFailed, NoResult
from agmo_bench.judge.samples import median_uncertainty
from agmo_bench.measure.reader import MetricReader
from agmo_bench.measure.side import Measurement, Side
from agmo_bench.measure.untracked import MovedNumbers, untracked_numbers
from agmo_bench.model import DEFAULT_THRESHOLD, Doubt, Metric, Readout, Run
from agmo_bench.report.formatting import format_exact
from agmo_bench.rows.matching import differs_in_a_count, match_rows
from agmo_bench.system import machine
from agmo_bench.units import comparable, convert, median, parse_amount

Metrics = tuple[Metric, ...]
MetricByRun = dict[int, Metric]  # one metric, by the index of each run that printed it
_MIN_CPU_NS_FOR_PACE = 50_000_000  # a run that computes less hardly depends on the machine's pace


class Selection(NamedTuple):
    """A run of only some of a harness's benchmarks."""

    arguments: str  # shell text to append to the command
    wanted: Mapping[str, Metric]  # by name, as the whole command printed them
    is_brief: bool  # the arguments also shorten each benchmark

    def without(self, names: Collection[str]) -> "Selection":
        """Return the same selection, with these metrics not wanted from it."""
        wanted = {name: metric for name, metric in self.wanted.items() if name not in names}
        return self._replace(wanted=wanted)


class NarrowingFailed(BenchError):
    """A selection does not measure what the whole command does."""


class Sample(NamedTuple):
    """What is kept of one run. Its output is not."""

    metrics: Metrics
    readout: Readout = Readout()
    doubts: tuple[Doubt, ...] = ()
    pace: int | None = None  # the machine's, just after the run
    selections: Sequence[Selection] = ()  # none if the whole command ran
    moved_numbers: MovedNumbers = MappingProxyType({})

    @property
    def is_narrowed(self) -> bool:
        """Whether selections ran in place of the whole command."""
        return bool(self.selections)

    def should_have(self, name: str) -> bool:
        """Return whether the run was meant to print a metric."""
        is_selected = any(name in selection.wanted for selection in self.selections)
        return is_selected or not self.is_narrowed


class Sampler:
    """Runs one side, which is set up already, and keeps its samples."""

    last: Measurement  # the last run of the whole command, once there is one

    def __init__(self, side: Side, context: Context, expected: frozenset[str]) -> None:
        """`expected` holds the names of the baseline's metrics."""
        self.side = side
        self.context = context
        self.expected = expected
        self.samples: list[Sample] = []
        self.selections: Sequence[Selection] = ()  # to run in place of the whole command
        self._reader = MetricReader(side, context)

    def measure(self) -> Measurement:
        """Run once, without keeping a sample."""
        if not self.selections:
            return self._reader.measure(self.expected)
        metrics: Metrics = ()
        for selection in self.selections:
            measurement = self._measure_selection(selection)
            metrics += measurement.metrics
        return measurement._replace(metrics=metrics)

    def _measure_selection(self, selection: Selection) -> Measurement:
        """Run one selection, and return its wanted metrics under the whole command's names."""
        try:
            measurement = self._reader.measure(self.expected, selection.arguments)
        except (CommandFailed, NoResult):
            raise NarrowingFailed("It fails when only some benchmarks are selected.") from None
        printed = {metric.name: metric for metric in measurement.metrics}
        metrics = []
        for name, whole in selection.wanted.items():
            matches = [printed[name]] if name in printed else _find_renamed(whole, printed)
            if len(matches) != 1:
                raise NarrowingFailed(
                    "It prints different metrics when only some benchmarks are selected."
                )
            metrics.append(replace(matches[0], name=name))
        return measurement._replace(metrics=tuple(metrics))

    def forget_narrowed(self, names: Collection[str]) -> None:
        """Remove these metrics from the samples of narrowed runs."""
        for index, sample in enumerate(self.samples):
            if sample.is_narrowed:
                metrics = tuple(metric for metric in sample.metrics if metric.name not in names)
                selections = [selection.without(names) for selection in sample.selections]
                self.samples[index] = sample._replace(metrics=metrics, selections=selections)

    def warm_up(self) -> None:
        """Make the runs that --warmup asks for, and discard them."""
        for _ in range(self.side.benchmark.warmup):
            self.measure()

    def run_once(self) -> None:
        """Run once, and keep the sample."""
        self.keep(self.measure())

    def keep(self, measurement: Measurement) -> None:
        """Add the run that has just ended to the samples."""
        metrics = self._use_first_names(measurement.metrics)
        if not self.selections:
            self.last = measurement._replace(metrics=metrics)
        depends_on_pace = measurement.finished.cpu_ns >= _MIN_CPU_NS_FOR_PACE
        sample = Sample(
            metrics,
            measurement.readout,
            measurement.doubts,
            pace=machine.time_reference_loop() if depends_on_pace else None,
            selections=self.selections,
            moved_numbers=measurement.moved_numbers,
        )
        self.samples.append(sample)
        self.expected |= {metric.name for metric in metrics}

    def result(self) -> Measurement:
        """Return the medians of the samples, with the last run's output."""
        run = summarize(Run(()), self.samples, self.context)
        return self.last._replace(metrics=run.metrics, readout=run.readout)

    def _use_first_names(self, metrics: Metrics) -> Metrics:
        """Give a repeat's metrics the first run's names, where only a count in a name differs."""
        if not self.samples:
            return metrics
        names = [metric.name for metric in metrics]
        first_names = [metric.name for metric in self.samples[0].metrics]
        renames = {}
        for name, first_name in match_rows(names, first_names).items():
            if name != first_name and differs_in_a_count(name, first_name):
                renames[name] = first_name
                self.context.warn(
                    f"A count in the name {first_name} changes between repeats. "
                    "The names were treated as one metric."
                )
        return tuple(
            replace(metric, name=renames[metric.name]) if metric.name in renames else metric
            for metric in metrics
        )


def _find_renamed(whole: Metric, printed: Mapping[str, Metric]) -> list[Metric]:
    """List the metrics of a narrowed run that could be `whole` under another name.

    A name may lose the words that distinguished it from a benchmark which the selection leaves out.
    """
    return [metric for metric in printed.values() if _identity(metric) == _identity(whole)]


def _identity(metric: Metric) -> tuple[str, ...]:
    """Return what narrowing does not change: the benchmark, the last word and the --each values."""
    *words, last_word = metric.name.split(" ")
    parameters = takewhile(lambda word: "=" in word, words)
    benchmark = metric.origin.benchmark if metric.origin else ""
    return benchmark, last_word, *parameters


def group_by_name(runs: Sequence[Metrics]) -> dict[str, MetricByRun]:
    """Group the runs' metrics by name. One whose unit does not convert to the first is dropped."""
    grouped: dict[str, MetricByRun] = {}
    for index, metrics in enumerate(runs):
        for metric in metrics:
            by_run = grouped.setdefault(metric.name, {})
            first = next(iter(by_run.values()), metric)
            if comparable(first.unit, metric.unit):
                by_run[index] = metric
    return grouped


def median_metric(by_run: MetricByRun) -> Metric:
    """Return one metric whose samples are the runs' values, and whose value is their median."""
    first = next(iter(by_run.values()))
    values = tuple(convert(metric.value, metric.unit, first.unit) for metric in by_run.values())
    return replace(first, value=median(values), samples=values)


def _harness_noise(grouped: Mapping[str, MetricByRun]) -> dict[str, Decimal]:
    """For each metric whose harness prints samples, return the uncertainty of their median."""
    noise = {}
    for name, by_run in grouped.items():
        unit = next(iter(by_run.values())).unit
        pooled = []
        for metric in by_run.values():
            pooled += [convert(sample, metric.unit, unit) for sample in metric.samples]
        if pooled:
            noise[name] = round(median_uncertainty(pooled), 1)
    return noise


def common_readout(samples: Sequence[Sample]) -> Readout:
    """Return the last whole run's readout, without the settings and counts that vary between runs.

    Those are ids, or counts that a harness chooses for itself.
    """
    readouts = [sample.readout for sample in samples if not sample.is_narrowed]
    last = readouts[-1] if readouts else Readout()
    settings = {}
    for name, value in last.settings.items():
        if all(readout.settings.get(name, value) == value for readout in readouts):
            settings[name] = value
    work = {}
    for name in last.work:
        printed = [readout.work.get(name, "") for readout in readouts]
        if count := _steady_count(printed):
            work[name] = count
    return last._replace(settings=settings, work=work)


def _steady_count(printed: Sequence[str]) -> str | None:
    """Return a count's median, unless a run lacks it or it varies by over half a threshold."""
    amounts = [amount for amount in map(parse_amount, printed) if amount]
    units = {amount.unit for amount in amounts}
    if len(amounts) < len(printed) or len(units) > 1:
        return None
    values = [amount.value for amount in amounts]
    middle = median(values)
    is_steady = (max(values) - min(values)) * 100 <= abs(middle) * DEFAULT_THRESHOLD / 2
    return format_exact(middle, amounts[0].unit) if is_steady else None


def _expected_runs(name: str, samples: Sequence[Sample]) -> int:
    """Count the runs that were meant to print a metric."""
    return sum(sample.should_have(name) for sample in samples)


def warn_of_gaps(
    grouped: Mapping[str, MetricByRun], samples: Sequence[Sample], context: Context
) -> None:
    """Warn of the metrics that some run was meant to print and did not."""
    incomplete = [name for name in grouped if len(grouped[name]) < _expected_runs(name, samples)]
    if incomplete:
        names = ", ".join(incomplete[:5])
        context.warn(f"Not every repeat printed {names}; only those that did were used.")


def summarize(run: Run, samples: Sequence[Sample], context: Context) -> Run:
    """Fill a run with the medians of its repeats. A single run keeps its harness's own samples."""
    paces = [Decimal(sample.pace) for sample in samples if sample.pace]
    about = run.about._replace(pace=f"{median(paces):.0f}" if paces else "")
    run = replace(run, readout=common_readout(samples), about=about)
    run = run.with_evidence(runs=len(samples), doubts=(*run.evidence.doubts, *samples[-1].doubts))
    if context.watcher:
        moved = [sample.moved_numbers for sample in samples if not sample.is_narrowed]
        untracked = untracked_numbers(moved)
        run = run.with_evidence(
            untracked=untracked, untracked_against=context.watcher.baseline_promoted
        )
    if len(samples) == 1:
        return replace(run, metrics=samples[0].metrics)

    grouped = group_by_name([sample.metrics for sample in samples])
    warn_of_gaps(grouped, samples, context)
    run_counts = {name: _expected_runs(name, samples) for name in grouped}
    with_fewer_runs = {name: count for name, count in run_counts.items() if count < len(samples)}
    run = replace(run, metrics=tuple(map(median_metric, grouped.values())))
    return run.with_evidence(harness_noise=_harness_noise(grouped), runs_by_metric=with_fewer_runs)
