"""From a command to its metrics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.errors import BenchError, CommandFailed, NoteError
from agmo_bench.extract.guidance import Extraction, Guidance
from agmo_bench.extract.pipeline import extract
from agmo_bench.extract.screen import screen_tail
from agmo_bench.follow.follower import PRINTED
from agmo_bench.measure.observers import timed
from agmo_bench.measure.printed_settings import settings_in
from agmo_bench.model import READER, TIMED, WALL_TIME, Metric, Readout, Run
from agmo_bench.settings.options import Benchmark
from agmo_bench.system.process import Command, Finished, Interrupted, execute

_TAIL_LINES = 15
_PEEK = 100_000  # bytes of a command's output, to know its harness by
_SLACK_NS = 500_000_000
_RUN_FOR_A_TIME = {
    "go", "hyperfine", "pytest-benchmark", "pyperf", "timeit", "criterion", "libtest", "divan", "google-benchmark", "jmh",
    "benchmarkjs", "deno", "mitata", "vitest", "benchmark-ips", "wrk", "k6", "sysbench", "openssl", "zstd",
}  # fmt: skip


class Side(NamedTuple):
    """A benchmark as it is run: alone, or as one of two."""

    benchmark: Benchmark
    label: str = ""  # which of two it is, for messages
    env: Mapping[str, str | None] = {}
    check: Callable[[], None] = lambda: None  # raises if a command has just run another side's code
    is_alone: bool = (
        False  # then a row's former name is saved as printed, so that --rename can go back to it
    )

    def command(self, text: str) -> Command:
        benchmark = self.benchmark
        return Command(
            text,
            benchmark.shell,
            benchmark.cwd,
            self.env,
            None,
            benchmark.timeout,
            benchmark.max_output,
        )


class Measurement(NamedTuple):
    metrics: tuple[Metric, ...]
    finished: Finished
    result_file: bytes | None = None
    readout: Readout = Readout()

    @property
    def streams(self) -> dict[str, bytes]:
        return {
            "stdout": self.finished.stdout,
            "stderr": self.finished.stderr,
            "file": self.result_file or b"",
        }


def run_to_success(
    command: Command, side: Side, context: Context, what: str = "The command"
) -> Finished:
    what = f"{what} {side.label}"
    context.secrets.learn(command.text)
    try:
        finished = execute(
            command, on_output=context.listener.output, on_tick=context.listener.tick
        )
    except Interrupted as interrupt:
        raise KeyboardInterrupt(_failure(what, interrupt.finished, context)) from None
    side.check()
    if finished.failure:
        raise CommandFailed(_failure(what, finished, context), finished.failure, finished.timed_out)
    return finished


def _failure(what: str, finished: Finished, context: Context) -> str:
    lines = [f"{what.strip()} {finished.failure}. Nothing was saved."]
    for name, stream in (("stdout", finished.stdout), ("stderr", finished.stderr)):
        if (
            tail := screen_tail(stream, context.secrets.mask)
            .strip("\n")
            .splitlines()[-_TAIL_LINES:]
        ):
            lines += [f"End of its {name}:", *(f"  {line}" for line in tail)]
    return "\n".join(lines)


def measure(side: Side, context: Context, expected: frozenset[str] = frozenset()) -> Measurement:
    """`expected` holds the baseline's names."""
    if side.benchmark.count:
        return _count(side, context)
    benchmark, guidance = side.benchmark, Guidance.of(side.benchmark)
    file = (benchmark.cwd or Path()) / benchmark.file if benchmark.file else None
    before = _version_of(file)
    finished, timings = timed(
        side.command(benchmark.command), partial(run_to_success, side=side, context=context)
    )
    if finished.left_running:
        context.warn(
            "The command left a process running that holds its output. End it with `wait` to read all of it."
        )
    results = _fresh_results(file, before, benchmark.max_output) if file else None
    streams = (finished.stdout, finished.stderr) if results is None else (results,)
    found, metrics = _read(streams, guidance, expected, context)
    context.warn(*found.warnings)
    renamed = context.follower.renamed_timings if context.follower else {}
    timings = [
        m for m in timings if guidance.wants(m.name) or guidance.wants(renamed.get(m.name, m.name))
    ]
    expected = expected.difference(renamed.values()).union(renamed)
    if timings and (reason := _why_timed(benchmark, expected, {metric.name for metric in metrics})):
        context.say(f"Measured the command itself (wall time, CPU time, peak memory), {reason}.")
        printed = (replace(m, name=m.name + PRINTED) if m.name in TIMED else m for m in metrics)
        metrics = (*printed, *_under_their_rows(timings, context))
    if not metrics:
        raise BenchError(
            f"No metric was found in {file or 'the output'} with these options, so nothing was saved. "
            "Try them on saved output with `agmo-bench parse --verbose`."
        )
    if not side.is_alone and context.follower and context.follower.baseline.former_names:
        from agmo_bench.rows.renames import under_present_names

        # Two sides meet by name, and one may be from before a rename.
        metrics = under_present_names(Run(metrics), context.follower.baseline).metrics
    return Measurement(
        metrics, finished, results, _readout(settings_in(found, metrics, context.secrets), context)
    )


def _read(
    streams: Sequence[bytes], guidance: Guidance, expected: frozenset[str], context: Context
) -> tuple[Extraction, tuple[Metric, ...]]:
    """What the reader finds, and the metrics once the baseline's rows have followed their numbers."""
    follower = context.follower
    expected |= follower.expected if follower else frozenset()
    found = extract(*streams, guidance=guidance, expected=expected, secrets=context.secrets)
    if follower is None:
        return found, found.metrics

    def only(names: Sequence[str]) -> Extraction:
        chosen = guidance._replace(only=names, skip=())
        return extract(*streams, guidance=chosen, expected=expected, secrets=context.secrets)

    return found, follower.follow(found, guidance, only)


def _under_their_rows(timings: Sequence[Metric], context: Context) -> tuple[Metric, ...]:
    return context.follower.timings(timings) if context.follower else tuple(timings)


def _readout(settings: Mapping[str, str], context: Context) -> Readout:
    return Readout(READER, context.follower.in_use if context.follower else {}, settings)


def _count(side: Side, context: Context) -> Measurement:
    from agmo_bench.measure.counting import counted

    context.say(
        "Counting instructions under valgrind, which takes 15 to 50 times as long as a plain run."
    )
    finished, metrics = counted(
        side.command(side.benchmark.command), partial(run_to_success, side=side, context=context)
    )
    if finished.wall_ns > 2 * finished.cpu_ns + _SLACK_NS:
        context.warn(
            "The command spent most of its time waiting, or waiting for a busy machine. A count misses waiting."
        )
    if harness := fixed_time_harness(finished, context):
        context.warn(
            f"{harness} runs for a fixed time unless told otherwise, so slower code would count no more instructions. "
            "Give it a fixed number of iterations."
        )
    return Measurement(_under_their_rows(metrics, context), finished, None, _readout({}, context))


def fixed_time_harness(finished: Finished, context: Context) -> str | None:
    """The tool that printed this, if it is one that does fewer iterations of slower code."""
    printed = extract(
        finished.stdout[-_PEEK:], finished.stderr[-_PEEK:], secrets=context.secrets
    ).metrics
    return min(
        {metric.origin.reader for metric in printed if metric.origin} & _RUN_FOR_A_TIME,
        default=None,
    )


def like_the_baseline(benchmark: Benchmark, baseline: Run | NoteError | None) -> Benchmark:
    """While the baseline is a count, runs are counted too."""
    is_counted = isinstance(baseline, Run) and baseline.counted
    return benchmark._replace(count=is_counted) if benchmark.count is None else benchmark


def _why_timed(benchmark: Benchmark, expected: frozenset[str], printed: set[str]) -> str | None:
    if benchmark.time:
        return "as --time asks"
    # Where the user said where the metrics are, their absence is a fault and no reason to time the command.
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
        raise BenchError(
            f"{file} {problem} the command ran. Nothing was saved. Make the command write it, or correct --file."
        )
    if file.stat().st_size > max_output:
        raise BenchError(
            f"{file} is larger than {max_output:,} bytes. Nothing was saved. Raise --max-output if that is meant."
        )
    return file.read_bytes()


def _was_timed(expected: frozenset[str], printed: set[str]) -> bool:
    if WALL_TIME not in expected and not expected.issubset(TIMED):
        return False
    return any(
        name + PRINTED in expected or (name in expected and name not in printed) for name in TIMED
    )
