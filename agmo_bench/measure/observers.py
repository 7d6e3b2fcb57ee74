"""Observe something that a command does not print: here, its time and memory.

An observer is a function of a `Command` and a `Runner`. It calls the runner with the command, as it
is or wrapped in another program, and returns the finished process and what it observed. The other
observers are `valgrind.count_instructions` and the profilers.
"""

from collections.abc import Callable
from decimal import Decimal

from agmo_bench.model import CPU_TIME, PEAK_MEMORY, WALL_TIME, Metric
from agmo_bench.system.process import Command, FinishedProcess

Runner = Callable[[Command], FinishedProcess]  # raises if the command fails


def _milliseconds(nanoseconds: int) -> Decimal:
    return Decimal(nanoseconds // 1000).scaleb(-3)


def time_command(command: Command, run: Runner) -> tuple[FinishedProcess, list[Metric]]:
    """Run a command, and return its wall time, CPU time and peak memory as metrics."""
    finished = run(command)
    megabytes = Decimal(finished.peak_bytes // 10_000).scaleb(-2)
    # Below the floors, start-up and the launcher's own memory outweigh the command.
    return finished, [
        Metric(WALL_TIME, _milliseconds(finished.wall_ns), "ms", "lower"),
        Metric(CPU_TIME, _milliseconds(finished.cpu_ns), "ms", "lower", floor=Decimal(50)),
        Metric(PEAK_MEMORY, megabytes, "MB", "lower", floor=Decimal(16)),
    ]
