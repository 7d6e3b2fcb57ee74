"""Run a side once, and turn its output, its timings or its instruction count into metrics.

With --each, one run covers every combination. A `label` names the combination, and is "" without
--each.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.errors import NoResult
from agmo_bench.extract.guidance import Extraction, Guidance
from agmo_bench.extract.parts import join_outputs, names_under, with_part_label
from agmo_bench.extract.pipeline import extract
from agmo_bench.follow.follower import PRINTED_SUFFIX
from agmo_bench.measure.conditions import decimal_comma_doubts, printed_settings, printed_work
from agmo_bench.measure.fixed_time import fixed_time_harness, harness_of, printed_metrics
from agmo_bench.measure.observers import Runner, time_command
from agmo_bench.measure.parameters import combinations
from agmo_bench.measure.side import Measurement, Side, prepare, run_checked
from agmo_bench.measure.untracked import MovedNumbers
from agmo_bench.model import READER_VERSION, TIMED_METRICS, WALL_TIME, Doubt, Metric, Readout, Run
from agmo_bench.settings.options import Benchmark
from agmo_bench.system import machine
from agmo_bench.system.process import FinishedProcess

_WAITING_SLACK_NS = 500_000_000


class _CommandResult(NamedTuple):
    """What the command of one combination left."""

    finished: FinishedProcess
    observed: Sequence[Metric]  # its timings, or its instruction count
    result_file: bytes | None = None  # the content of --file
    doubts: Sequence[Doubt] = ()


class _ParsedOutput(NamedTuple):
    """What was read from one output."""

    streams: Sequence[bytes]
    metrics: tuple[Metric, ...]
    extracted_names: frozenset[str]  # before any metric took the name of a baseline's row
    settings: Mapping[str, str]
    work: Mapping[str, str]
    moved_numbers: MovedNumbers
    doubts: tuple[Doubt, ...]


class MetricReader:
    """Measures one side, one run at a time."""

    def __init__(self, side: Side, context: Context) -> None:
        self.side = side
        self.context = context
        self.guidance = Guidance.of(side.benchmark)
        self._benchmarks = dict(combinations(side.benchmark))  # by label
        self._last_output: _ParsedOutput | None = None  # the same output is not parsed twice

    def measure(self, expected: frozenset[str], arguments: str = "") -> Measurement:
        """Run the side once, and read its metrics.

        `expected` holds the metric names to keep. `arguments` are appended to the command.
        """
        if self.side.benchmark.count:
            return self._measure_instructions()
        results = {label: self._run_timed(label, arguments) for label in self._benchmarks}
        finished, result_file = _join_outputs(results)
        streams = (finished.stdout, finished.stderr) if result_file is None else (result_file,)
        if self._last_output is None or self._last_output.streams != streams:
            self._last_output = self._parse(streams, expected)
        output = self._last_output

        metrics = output.metrics
        for label, result in results.items():
            metrics = self._add_timings(metrics, label, result.observed, expected)
        if not metrics:
            raise NoResult(
                f"No metric was found in {self.side.benchmark.file or 'the output'} "
                "with these options.",
                "Try them on saved output with `agmo-bench parse --verbose`.",
            )
        readout = self._readout()._replace(settings=output.settings, work=output.work)
        metrics = self._use_present_names(metrics)
        moved_numbers = {} if arguments else output.moved_numbers
        return Measurement(metrics, finished, result_file, readout, output.doubts, moved_numbers)

    def _prepare(self, label: str) -> tuple[Side, Runner]:
        """Run one combination's --prepare, and return its side and the runner for its command."""
        side = self.side._replace(benchmark=self._benchmarks[label])
        if label:
            side = side._replace(label=f"{side.label} with {label}".strip())
        prepare(side, self.context)
        return side, partial(run_checked, side=side, context=self.context)

    def _run_timed(self, label: str, arguments: str) -> _CommandResult:
        side, run = self._prepare(label)
        benchmark = side.benchmark
        file = (benchmark.cwd or Path()) / benchmark.file if benchmark.file else None
        stamp_before = _file_stamp(file) if file else None
        finished, timings = time_command(side.benchmark_command(arguments), run)
        if finished.left_running:
            self.context.warn(
                "The command left a process running that holds its output. "
                "End it with `wait` to read all of it."
            )
        content = _read_result_file(file, stamp_before, benchmark.max_output) if file else None
        return _CommandResult(finished, timings, content)

    def _parse(self, streams: Sequence[bytes], expected: frozenset[str]) -> _ParsedOutput:
        """Extract the metrics, and let the baseline's rows follow their numbers."""
        follower = self.context.follower
        secrets = self.context.secrets
        watcher = self.context.watcher
        baseline_lines = watcher.stored_lines if watcher else ()
        if follower:
            expected |= follower.expected

        def extract_with(guidance: Guidance) -> Extraction:
            return extract(
                *streams,
                guidance=guidance,
                expected=expected,
                secrets=secrets,
                earlier_lines=baseline_lines,
            )

        def extract_only(names: Sequence[str]) -> Extraction:
            return extract_with(self.guidance.for_names(names))

        extraction = extract_with(self.guidance)
        metrics = extraction.metrics
        doubts: tuple[Doubt, ...] = ()
        if follower:
            metrics = follower.follow(extraction, self.guidance, extract_only)
            doubts = decimal_comma_doubts(extraction.lines, baseline_lines, follower.baseline)
        self.context.warn(*extraction.warnings)
        # A fixed-time harness chooses its own counts, and reports a rate or a time per iteration.
        work = {} if harness_of(metrics) else printed_work(extraction, metrics, secrets)
        return _ParsedOutput(
            streams=streams,
            metrics=metrics,
            extracted_names=frozenset(metric.name for metric in extraction.metrics),
            settings=printed_settings(extraction, metrics, secrets),
            work=work,
            moved_numbers=self._moved_numbers(extraction, metrics),
            doubts=doubts,
        )

    def _moved_numbers(self, extraction: Extraction, metrics: Sequence[Metric]) -> MovedNumbers:
        """Find the other numbers that changed, unless the user has said where the metrics are."""
        watcher = self.context.watcher
        guidance = self.guidance
        if watcher is None or guidance.only or guidance.pattern or guidance.format:
            return {}
        tracked = {(metric.line, metric.value) for metric in metrics if not metric.samples}
        moved = {}
        for position, number in watcher.differences(extraction).items():
            if guidance.wants(number.label) and (number.line, number.printed) not in tracked:
                moved[position] = number
        return moved

    def _add_timings(
        self,
        metrics: tuple[Metric, ...],
        label: str,
        timings: Sequence[Metric],
        expected: frozenset[str],
    ) -> tuple[Metric, ...]:
        """Add our own timings of one combination's command to the metrics, if they are wanted."""
        follower = self.context.follower
        row_names = follower.renamed_timings if follower else {}  # by the timing's own name
        wants = self.guidance._replace(label=label).wants
        wanted = []
        for timing in timings:
            if wants(timing.name) or wants(row_names.get(timing.name, timing.name)):
                wanted.append(timing)

        expected = expected.difference(row_names.values()).union(row_names)
        printed = names_under(label, frozenset(metric.name for metric in metrics))
        if label and self._last_output:
            printed |= names_under(label, self._last_output.extracted_names)
        reason = _reason_to_time(self.side.benchmark, names_under(label, expected), printed)
        if not wanted or not reason:
            return metrics
        self.context.say(
            f"Measured the command itself (wall time, CPU time, peak memory), {reason}."
        )
        return (*_free_timing_names(label, metrics), *self._use_row_names(_label(label, wanted)))

    def _use_row_names(self, observed: Sequence[Metric]) -> tuple[Metric, ...]:
        """Give our own timings or counts the names that their rows have in the baseline."""
        follower = self.context.follower
        return follower.timings(observed) if follower else tuple(observed)

    def _use_present_names(self, metrics: tuple[Metric, ...]) -> tuple[Metric, ...]:
        """Replace former names, since sides are matched by name and one may predate a rename."""
        follower = self.context.follower
        if self.side.is_alone or not follower or not follower.baseline.former_names:
            return metrics
        from agmo_bench.rows.renames import under_present_names  # a plain run does not load it

        return under_present_names(Run(metrics), follower.baseline).metrics

    def _readout(self) -> Readout:
        follower = self.context.follower
        return Readout(READER_VERSION, follower.in_use if follower else {})

    def _measure_instructions(self) -> Measurement:
        self.context.say(
            "Counting instructions under valgrind, which takes 15 to 50 times as "
            "long as a plain run."
        )
        results = {label: self._run_counted(label) for label in self._benchmarks}
        counts: list[Metric] = []
        doubts: list[Doubt] = []
        for label, result in results.items():
            counts += _label(label, result.observed)
            doubts += result.doubts
        metrics = self._use_row_names(counts)
        finished, _ = _join_outputs(results)
        return Measurement(metrics, finished, None, self._readout(), tuple(dict.fromkeys(doubts)))

    def _run_counted(self, label: str) -> _CommandResult:
        from agmo_bench.measure.valgrind import count_instructions  # a plain run does not load it

        side, run = self._prepare(label)
        command = side.benchmark_command()
        finished, counts = count_instructions(command, run)
        doubts = []
        if _mostly_waited(finished):
            reason = "the command spent most of its time waiting, which a count misses"
            doubts.append(Doubt(reason, "Time it instead, with --no-count."))
        printed = printed_metrics(finished, self.context.secrets)
        if harness := fixed_time_harness(command.text, printed):
            reason = f"{harness} runs for a fixed time, so slower code counts no more instructions"
            doubts.append(Doubt(reason, "Give it a fixed number of iterations in the command."))
        return _CommandResult(finished, counts, doubts=doubts)


def _mostly_waited(finished: FinishedProcess) -> bool:
    """Return whether wall time exceeds CPU time by more than a busy machine would explain."""
    processes_per_core = 1 + float(machine.load() or 0)
    return finished.wall_ns > max(2, processes_per_core) * finished.cpu_ns + _WAITING_SLACK_NS


def _join_outputs(results: Mapping[str, _CommandResult]) -> tuple[FinishedProcess, bytes | None]:
    """Join the outputs and the result files of the combinations, each under its label."""
    finished = FinishedProcess(
        join_outputs({label: result.finished.stdout for label, result in results.items()}),
        join_outputs({label: result.finished.stderr for label, result in results.items()}),
        wall_ns=sum(result.finished.wall_ns for result in results.values()),
        cpu_ns=sum(result.finished.cpu_ns for result in results.values()),
    )
    files = {}
    for label, result in results.items():
        if result.result_file is not None:
            files[label] = result.result_file
    return finished, join_outputs(files) if files else None


def _label(label: str, metrics: Sequence[Metric]) -> list[Metric]:
    """Put a combination's label before each metric's name."""
    return [replace(metric, name=with_part_label(label, metric.name)) for metric in metrics]


def _free_timing_names(label: str, printed: Sequence[Metric]) -> list[Metric]:
    """Rename any printed metric that has the name of one of our own timings."""
    timing_names = [with_part_label(label, name) for name in TIMED_METRICS]
    return [
        replace(metric, name=metric.name + PRINTED_SUFFIX)
        if metric.name in timing_names
        else metric
        for metric in printed
    ]


def _reason_to_time(
    benchmark: Benchmark, expected: frozenset[str], printed: frozenset[str]
) -> str | None:
    """Say why the command's own time and memory become metrics, or return None if they do not."""
    if benchmark.time:
        return "as --time asks"
    # If the user said where the metrics are, finding none is an error, and no reason to time.
    is_guided = benchmark.file or benchmark.pattern or benchmark.format
    if not printed and not is_guided:
        return "as its output holds no metric"
    return "like the baseline" if _baseline_was_timed(expected, printed) else None


def _baseline_was_timed(expected: frozenset[str], printed: frozenset[str]) -> bool:
    """Return whether the expected names include our own timings, and not just printed namesakes."""
    if WALL_TIME not in expected and not expected.issubset(TIMED_METRICS):
        return False
    had_name_clash = any(name + PRINTED_SUFFIX in expected for name in TIMED_METRICS)
    expects_unprinted = any(name in expected and name not in printed for name in TIMED_METRICS)
    return had_name_clash or expects_unprinted


def _file_stamp(file: Path) -> tuple[int, ...] | None:
    """Return a value that changes whenever a file is written, or None if there is no file."""
    if not file.is_file():
        return None
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _read_result_file(file: Path, stamp_before: tuple[int, ...] | None, max_output: int) -> bytes:
    """Read --file, and raise if the command did not write it or it is too large."""
    stamp = _file_stamp(file)
    advice = "Make the command write it, or correct --file."
    if stamp is None:
        raise NoResult(f"{file} does not exist after the command ran.", advice)
    if stamp == stamp_before:
        raise NoResult(f"{file} is stale: the command did not change it.", advice)
    if file.stat().st_size > max_output:
        raise NoResult(
            f"{file} is larger than {max_output:,} bytes.", "Raise --max-output to read it."
        )
    return file.read_bytes()
