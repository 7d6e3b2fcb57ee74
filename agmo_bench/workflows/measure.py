"""From a command to its metrics."""

from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import CommandFailed
from agmo_bench.execute.process import MAX_OUTPUT, Finished, Interrupted, execute
from agmo_bench.extract import extract
from agmo_bench.extract.screen import screen_text
from agmo_bench.model import CPU_TIME, PEAK_MEMORY, TIMED, WALL_TIME, Metric
from agmo_bench.workflows.listener import Listener

_PRINTED = " (printed)"
_TAIL_LINES = 15


@dataclass(frozen=True)
class Benchmark:
    """A command, and how to run and read it."""

    command: str
    shell: str | None = None
    cwd: Path | None = None
    timeout: float | None = None
    max_output: int = MAX_OUTPUT
    time: bool = False


class Measurement(NamedTuple):
    metrics: tuple[Metric, ...]
    finished: Finished


def run_to_success(command: str, benchmark: Benchmark, listener: Listener, what: str = "The command") -> Finished:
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
        if tail := screen_text(stream[-4000:]).strip("\n").splitlines()[-_TAIL_LINES:]:
            lines += [f"End of its {name}:", *(f"  {line}" for line in tail)]
    return "\n".join(lines)


def measure(benchmark: Benchmark, listener: Listener, expected: frozenset[str] = frozenset()) -> Measurement:
    """`expected` holds the baseline's names."""
    finished = run_to_success(benchmark.command, benchmark, listener)
    if finished.left_running:
        listener.warn("The command left a process running that holds its output. End it with `wait` to read all of it.")
    found = extract(finished.stdout, finished.stderr, expected=expected)
    listener.warn(*found.warnings)
    printed = {metric.name for metric in found.metrics}
    if not (benchmark.time or not printed or _was_timed(expected, printed)):
        return Measurement(found.metrics, finished)
    reason = "as --time asks" if benchmark.time else "like the baseline" if printed else "as its output holds no metric"
    listener.say(f"Measured the command itself (wall time, CPU time, peak memory), {reason}.")
    kept = [
        replace(metric, name=metric.name + _PRINTED) if metric.name in TIMED else metric for metric in found.metrics
    ]
    return Measurement((*kept, *_timings(finished)), finished)


def _was_timed(expected: frozenset[str], printed: set[str]) -> bool:
    if WALL_TIME not in expected and not expected.issubset(TIMED):
        return False
    return any(name + _PRINTED in expected or (name in expected and name not in printed) for name in TIMED)


def _timings(finished: Finished) -> list[Metric]:
    def milliseconds(nanoseconds: int) -> Decimal:
        return Decimal(nanoseconds // 1000).scaleb(-3)

    return [
        Metric(WALL_TIME, milliseconds(finished.wall_ns), "ms", "lower"),
        Metric(CPU_TIME, milliseconds(finished.cpu_ns), "ms", "lower"),
        Metric(PEAK_MEMORY, Decimal(finished.peak_bytes // 10_000).scaleb(-2), "MB", "lower"),
    ]
