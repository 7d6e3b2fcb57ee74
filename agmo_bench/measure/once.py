"""Run a side once, and read its metrics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.errors import CommandFailed, NoResult, NoteError
from agmo_bench.extract.guidance import Extraction, Guidance
from agmo_bench.extract.parts import joined, names_under, prefixed
from agmo_bench.extract.pipeline import check_guidance, extract
from agmo_bench.extract.screen import screen_tail
from agmo_bench.follow.follower import PRINTED
from agmo_bench.measure.conditions import misread_commas, settings_in, work_in
from agmo_bench.measure.fixed_time import fixed_time_harness, harness_of, printed_metrics
from agmo_bench.measure.observers import Runner, timed
from agmo_bench.measure.parameters import check_parameters, combinations
from agmo_bench.measure.untracked import Differences
from agmo_bench.model import READER, TIMED, WALL_TIME, Baseline, Doubt, Metric, Readout, Run, Source
from agmo_bench.settings.options import Benchmark
from agmo_bench.system import machine
from agmo_bench.system.process import Command, FinishedProcess, Interrupted, execute

_TAIL_LINES = 15
_SLACK_NS = 500_000_000


class Side(NamedTuple):
    """A benchmark, ready to run in its folder: alone, or as one of several."""

    benchmark: Benchmark
    label: str = ""  # which of several it is, for messages
    env: Mapping[str, str | None] = {}
    check: Callable[[], None] = lambda: None  # raises if a command has run another side's code
    # Then a row's former name is saved as printed, so that --rename can go back to it.
    is_alone: bool = False
    commit: str | None = None  # where it is a checkout of one
    source: Source | None = None  # the code that it stands for, where that is not just the commit
    tree: Path | None = None  # that checkout's top
    copied: tuple[Path, ...] = ()  # what was copied into it from the working tree

    def by_label(self) -> "dict[str, Side]":
        """Give the same side for each combination of --each."""
        every = combinations(self.benchmark)
        return {label: self._replace(benchmark=benchmark) for label, benchmark in every}

    def command_with(self, arguments: str) -> Command:
        """Give the benchmark's own command, with any further arguments."""
        text = self.benchmark.command
        return self.command(f"{text.rstrip()} {arguments}" if arguments else text)

    def command(self, text: str) -> Command:
        benchmark = self.benchmark
        return Command(
            text,
            benchmark.shell,
            benchmark.cwd,
            self.env,
            timeout=benchmark.timeout,
            max_output=benchmark.max_output,
        )


class Measurement(NamedTuple):
    """One run of a side."""

    metrics: tuple[Metric, ...]
    finished: FinishedProcess
    result_file: bytes | None = None
    readout: Readout = Readout()
    doubts: tuple[Doubt, ...] = ()
    # The numbers that are no metrics, and that the net has caught.
    differences: Differences = MappingProxyType({})

    @property
    def streams(self) -> dict[str, bytes]:
        return {
            "stdout": self.finished.stdout,
            "stderr": self.finished.stderr,
            "file": self.result_file or b"",
        }


def run_to_success(
    command: Command, side: Side, context: Context, what: str = "The command"
) -> FinishedProcess:
    """Run one of a side's commands, and raise with the end of its output if it fails."""
    what = f"{what} {side.label}"
    context.secrets.learn(command.text)
    try:
        finished = execute(
            command, on_output=context.listener.output, on_tick=context.listener.tick
        )
    except Interrupted as interrupt:
        raise KeyboardInterrupt(str(_failure(what, interrupt.finished, context))) from None
    side.check()
    if finished.failure:
        raise _failure(what, finished, context)
    return finished


def _failure(what: str, finished: FinishedProcess, context: Context) -> CommandFailed:
    problem = f"{what.strip()} {finished.failure}"
    lines = [f"{problem}. Nothing was saved."]
    brief = f"{problem}."
    for name, stream in (("stdout", finished.stdout), ("stderr", finished.stderr)):
        tail = screen_tail(stream, context.secrets.mask).strip("\n").splitlines()[-_TAIL_LINES:]
        if tail:
            lines += [f"End of its {name}:", *(f"  {line}" for line in tail)]
            brief = f"{problem} ({tail[-1].strip()[:200]})."
    return CommandFailed("\n".join(lines), brief, finished.failure or "", finished.timed_out)


def set_up(side: Side, context: Context, timeout: float | None = None) -> None:
    """Run --setup. --timeout does not apply to it."""
    check_guidance(Guidance.of(side.benchmark))
    check_parameters(side.benchmark)
    setups = dict.fromkeys(one.benchmark.setup for one in combinations(side.benchmark))
    for setup in filter(None, setups):
        command = side.command(setup)._replace(timeout=timeout)
        run_to_success(command, side, context, "The --setup command")


def prepare(side: Side, context: Context) -> None:
    if side.benchmark.prepare:
        command = side.command(side.benchmark.prepare)
        run_to_success(command, side, context, "The --prepare command")


class _Ran(NamedTuple):
    """What one command left."""

    finished: FinishedProcess
    observed: Sequence[Metric]  # our own timings, or our count
    results: bytes | None = None  # of --file
    doubts: Sequence[Doubt] = ()


def _as_one(ran: Mapping[str, _Ran]) -> tuple[FinishedProcess, bytes | None]:
    """Join the outputs and the result files of the combinations, each under its label."""
    finished = FinishedProcess(
        joined({label: one.finished.stdout for label, one in ran.items()}),
        joined({label: one.finished.stderr for label, one in ran.items()}),
        wall_ns=sum(one.finished.wall_ns for one in ran.values()),
        cpu_ns=sum(one.finished.cpu_ns for one in ran.values()),
    )
    files = {label: one.results for label, one in ran.items() if one.results is not None}
    return finished, joined(files) if files else None


def _labelled(label: str, metrics: Sequence[Metric]) -> list[Metric]:
    return [replace(metric, name=prefixed(label, metric.name)) for metric in metrics]


class _Printed(NamedTuple):
    """What was read from one output."""

    streams: Sequence[bytes]
    metrics: tuple[Metric, ...]
    names: frozenset[str]  # the reader's own, before any row followed its number
    settings: Mapping[str, str]
    work: Mapping[str, str]
    differences: Differences
    doubts: tuple[Doubt, ...]


class MetricReader:
    """Runs a side's command, and turns its output, its timings or its count into metrics."""

    def __init__(self, side: Side, context: Context) -> None:
        self.side = side
        self.context = context
        self.guidance = Guidance.of(side.benchmark)
        self._by_label = side.by_label()
        self._last: _Printed | None = None

    def measure(self, expected: frozenset[str], arguments: str = "") -> Measurement:
        """Run the side once, and read its metrics.

        `expected` holds the names that the reader is to keep. `arguments` are appended.
        """
        if self.side.benchmark.count:
            return self._count()
        ran = {label: self._time(label, arguments) for label in self._by_label}
        finished, results = _as_one(ran)
        streams = (finished.stdout, finished.stderr) if results is None else (results,)
        if self._last is None or self._last.streams != streams:
            self._last = self._read(streams, expected)
        metrics = self._last.metrics
        for label, one in ran.items():
            metrics = self._with_timings(metrics, label, one.observed, expected)
        if not metrics:
            raise NoResult(
                f"No metric was found in {self.side.benchmark.file or 'the output'} "
                "with these options.",
                "Try them on saved output with `agmo-bench parse --verbose`.",
            )
        readout = self._readout()._replace(settings=self._last.settings, work=self._last.work)
        metrics = self._under_present_names(metrics)
        printed = self._last
        differences = {} if arguments else printed.differences
        return Measurement(metrics, finished, results, readout, printed.doubts, differences)

    def _prepared(self, label: str) -> tuple[Side, Runner]:
        side = self._by_label[label]
        if label:
            side = side._replace(label=f"{side.label} with {label}".strip())
        prepare(side, self.context)
        return side, partial(run_to_success, side=side, context=self.context)

    def _time(self, label: str, arguments: str) -> _Ran:
        side, run = self._prepared(label)
        benchmark = side.benchmark
        file = (benchmark.cwd or Path()) / benchmark.file if benchmark.file else None
        before = _version_of(file)
        finished, timings = timed(side.command_with(arguments), run)
        if finished.left_running:
            self.context.warn(
                "The command left a process running that holds its output. "
                "End it with `wait` to read all of it."
            )
        results = _fresh_results(file, before, benchmark.max_output) if file else None
        return _Ran(finished, timings, results)

    def _read(self, streams: Sequence[bytes], expected: frozenset[str]) -> _Printed:
        """Extract the metrics, and let the baseline's rows follow their numbers."""
        follower = self.context.follower
        secrets = self.context.secrets
        watcher = self.context.watcher
        stored = watcher.stored_lines if watcher else ()
        if follower:
            expected |= follower.expected

        def read(guidance: Guidance) -> Extraction:
            return extract(
                *streams,
                guidance=guidance,
                expected=expected,
                secrets=secrets,
                earlier_lines=stored,
            )

        def read_only(names: Sequence[str]) -> Extraction:
            return read(self.guidance._replace(only=names, skip=()))

        found = read(self.guidance)
        metrics = follower.follow(found, self.guidance, read_only) if follower else found.metrics
        self.context.warn(*found.warnings)
        # Such a harness chooses its own counts, and reports the time for each or a rate.
        work = {} if harness_of(metrics) else work_in(found, metrics, secrets)
        settings = settings_in(found, metrics, secrets)
        doubts = tuple(misread_commas(found.lines, stored, follower.baseline)) if follower else ()
        names = frozenset(metric.name for metric in found.metrics)
        return _Printed(
            streams, metrics, names, settings, work, self._caught(found, metrics), doubts
        )

    def _caught(self, found: Extraction, metrics: Sequence[Metric]) -> Differences:
        """Ask the net, unless the user has said where the metrics are."""
        watcher = self.context.watcher
        guidance = self.guidance
        if watcher is None or guidance.only or guidance.pattern or guidance.format:
            return {}
        followed = {(metric.line, metric.value) for metric in metrics if not metric.samples}
        return {
            position: one
            for position, one in watcher.differences(found).items()
            if guidance.wants(one.label) and (one.line, one.printed) not in followed
        }

    def _with_timings(
        self,
        printed: tuple[Metric, ...],
        label: str,
        timings: Sequence[Metric],
        expected: frozenset[str],
    ) -> tuple[Metric, ...]:
        """Add our own timings of one combination's command, where they are wanted."""
        follower = self.context.follower
        rows = follower.renamed_timings if follower else {}
        wants = self.guidance._replace(label=label).wants
        timings = [one for one in timings if wants(one.name) or wants(rows.get(one.name, one.name))]
        expected = names_under(label, expected.difference(rows.values()).union(rows))
        names = names_under(label, frozenset(metric.name for metric in printed))
        if label and self._last:
            names |= names_under(label, self._last.names)
        reason = _why_timed(self.side.benchmark, expected, names)
        if not timings or not reason:
            return printed
        self.context.say(
            f"Measured the command itself (wall time, CPU time, peak memory), {reason}."
        )
        taken = [prefixed(label, name) for name in TIMED]
        kept = (replace(m, name=m.name + PRINTED) if m.name in taken else m for m in printed)
        return (*kept, *self._under_their_rows(_labelled(label, timings)))

    def _under_their_rows(self, timings: Sequence[Metric]) -> tuple[Metric, ...]:
        follower = self.context.follower
        return follower.timings(timings) if follower else tuple(timings)

    def _under_present_names(self, metrics: tuple[Metric, ...]) -> tuple[Metric, ...]:
        """Two sides meet by name, and one may be from before a rename."""
        follower = self.context.follower
        if self.side.is_alone or not follower or not follower.baseline.former_names:
            return metrics
        from agmo_bench.rows.renames import under_present_names

        return under_present_names(Run(metrics), follower.baseline).metrics

    def _readout(self) -> Readout:
        follower = self.context.follower
        return Readout(READER, follower.in_use if follower else {})

    def _count(self) -> Measurement:
        self.context.say(
            "Counting instructions under valgrind, which takes 15 to 50 times as "
            "long as a plain run."
        )
        ran = {label: self._count_one(label) for label in self._by_label}
        counts = [count for label, one in ran.items() for count in _labelled(label, one.observed)]
        doubts = dict.fromkeys(doubt for one in ran.values() for doubt in one.doubts)
        rows = self._under_their_rows(counts)
        return Measurement(rows, _as_one(ran)[0], None, self._readout(), tuple(doubts))

    def _count_one(self, label: str) -> _Ran:
        from agmo_bench.measure.counting import counted

        side, run = self._prepared(label)
        command = side.benchmark.command
        finished, metrics = counted(side.command(command), run)
        doubts = []
        sharing_a_core = 1 + float(machine.load() or 0)
        if finished.wall_ns > max(2, sharing_a_core) * finished.cpu_ns + _SLACK_NS:
            reason = "the command spent most of its time waiting, which a count misses"
            doubts.append(Doubt(reason, "Time it instead, with --no-count."))
        harness = fixed_time_harness(command, printed_metrics(finished, self.context.secrets))
        if harness:
            reason = f"{harness} runs for a fixed time, so slower code counts no more instructions"
            doubts.append(Doubt(reason, "Give it a fixed number of iterations in the command."))
        return _Ran(finished, metrics, doubts=doubts)


def like_the_baseline(benchmark: Benchmark, baseline: Baseline | NoteError | None) -> Benchmark:
    """Count instructions if the baseline is a count, unless the user has chosen."""
    if benchmark.count is not None:
        return benchmark
    return benchmark._replace(count=isinstance(baseline, Baseline) and baseline.counted)


def _why_timed(
    benchmark: Benchmark, expected: frozenset[str], printed: frozenset[str]
) -> str | None:
    if benchmark.time:
        return "as --time asks"
    # Where the user said where the metrics are, their absence is a fault and no reason to time the
    # command.
    is_guided = benchmark.file or benchmark.pattern or benchmark.format
    if not printed and not is_guided:
        return "as its output holds no metric"
    return "like the baseline" if _was_timed(expected, printed) else None


def _version_of(file: Path | None) -> tuple[int, ...] | None:
    if file is None or not file.is_file():
        return None
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _fresh_results(file: Path, before: tuple[int, ...] | None, max_output: int) -> bytes:
    after = _version_of(file)
    if after is None or after == before:
        problem = "is stale: it is as it was before" if after else "does not exist after"
        raise NoResult(
            f"{file} {problem} the command ran.", "Make the command write it, or correct --file."
        )
    if file.stat().st_size > max_output:
        raise NoResult(
            f"{file} is larger than {max_output:,} bytes.", "Raise --max-output if that is meant."
        )
    return file.read_bytes()


def _was_timed(expected: frozenset[str], printed: frozenset[str]) -> bool:
    if WALL_TIME not in expected and not expected.issubset(TIMED):
        return False
    return any(
        name + PRINTED in expected or (name in expected and name not in printed) for name in TIMED
    )
