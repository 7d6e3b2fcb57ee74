"""From a command to its metrics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError, CommandFailed
from agmo_bench.execute.process import MAX_OUTPUT, Finished, Interrupted, execute
from agmo_bench.extract import Guidance, extract
from agmo_bench.extract.screen import screen_tail
from agmo_bench.masking import note_assignments
from agmo_bench.model import CPU_TIME, PEAK_MEMORY, TIMED, WALL_TIME, Metric, Origin
from agmo_bench.workflows.listener import Listener

_PRINTED = " (printed)"
_TAIL_LINES = 15
_TIMED_BY_US = Origin("timing", "", "a cost")
# Below these, start-up and the launcher's own memory outweigh the command.
_LEAST_JUDGED = {CPU_TIME: 50, PEAK_MEMORY: 16}  # ms, MB


@dataclass(frozen=True)
class Benchmark:
    """A command, and how to run and read it."""

    command: str
    shell: str | None = None
    cwd: Path | None = None
    timeout: float | None = None
    max_output: int = MAX_OUTPUT
    time: bool = False
    file: str | None = None
    pattern: Sequence[str] = ()
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    format: str | None = None
    setup: str | None = None
    prepare: str | None = None
    warmup: int = 0
    runs: int = 1
    max_pairs: int = 30
    side: str = ""  # which of two it is, for messages

    @property
    def guidance(self) -> Guidance:
        return Guidance(self.pattern, self.only, self.skip, self.format)


class Measurement(NamedTuple):
    metrics: tuple[Metric, ...]
    finished: Finished
    result_file: bytes | None = None


def run_to_success(command: str, benchmark: Benchmark, listener: Listener, what: str = "The command") -> Finished:
    what = f"{what} {benchmark.side}".strip()
    note_assignments(command)
    try:
        finished = execute(
            command,
            shell=benchmark.shell,
            cwd=benchmark.cwd,
            timeout=benchmark.timeout,
            max_output=benchmark.max_output,
            on_output=listener.output,
            on_tick=listener.tick,
        )
    except Interrupted as interrupt:
        raise KeyboardInterrupt(_failure(what, interrupt.finished)) from None
    if finished.failure:
        raise CommandFailed(_failure(what, finished))
    return finished


def _failure(what: str, finished: Finished) -> str:
    lines = [f"{what} {finished.failure}. Nothing was saved."]
    for name, stream in (("stdout", finished.stdout), ("stderr", finished.stderr)):
        if tail := screen_tail(stream).strip("\n").splitlines()[-_TAIL_LINES:]:
            lines += [f"End of its {name}:", *(f"  {line}" for line in tail)]
    return "\n".join(lines)


def measure(benchmark: Benchmark, listener: Listener, expected: frozenset[str] = frozenset()) -> Measurement:
    """`expected` holds the baseline's names."""
    guidance = benchmark.guidance
    guidance.check()
    file = (benchmark.cwd or Path()) / benchmark.file if benchmark.file else None
    before = _version_of(file)
    finished = run_to_success(benchmark.command, benchmark, listener)
    if finished.left_running:
        listener.warn("The command left a process running that holds its output. End it with `wait` to read all of it.")
    results = _fresh_results(file, before, benchmark.max_output) if file else None
    streams = (finished.stdout, finished.stderr) if results is None else (results,)
    found = extract(*streams, guidance=guidance, expected=expected)
    listener.warn(*found.warnings)
    metrics, printed = found.metrics, {metric.name for metric in found.metrics}
    # Where the user said where the metrics are, their absence is a fault and no reason to time the command.
    asked = file or guidance.pattern or guidance.format
    if benchmark.time or _was_timed(expected, printed) or not (printed or asked):
        reason = (
            "as --time asks" if benchmark.time else "like the baseline" if printed else "as its output holds no metric"
        )
        if timings := [metric for metric in _timings(finished) if guidance.wants(metric.name)]:
            listener.say(f"Measured the command itself (wall time, CPU time, peak memory), {reason}.")
            metrics = (*(replace(m, name=m.name + _PRINTED) if m.name in TIMED else m for m in metrics), *timings)
    if not metrics:
        raise BenchError(
            f"No metric was found in {file or 'the output'} with these options, so nothing was saved. "
            "Try them on saved output with `agmo-bench parse --verbose`."
        )
    return Measurement(metrics, finished, results)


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
    return any(name + _PRINTED in expected or (name in expected and name not in printed) for name in TIMED)


def _timings(finished: Finished) -> list[Metric]:
    def milliseconds(nanoseconds: int) -> Decimal:
        return Decimal(nanoseconds // 1000).scaleb(-3)

    return [
        Metric(WALL_TIME, milliseconds(finished.wall_ns), "ms", "lower", origin=_TIMED_BY_US),
        Metric(CPU_TIME, milliseconds(finished.cpu_ns), "ms", "lower", origin=_TIMED_BY_US),
        Metric(PEAK_MEMORY, Decimal(finished.peak_bytes // 10_000).scaleb(-2), "MB", "lower", origin=_TIMED_BY_US),
    ]


def marked_if_small(metric: Metric) -> Metric:
    is_small = metric.origin is _TIMED_BY_US and metric.value < _LEAST_JUDGED.get(metric.name, 0)
    return replace(metric, threshold="small") if is_small else metric
