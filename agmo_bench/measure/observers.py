"""Ways of observing a command while it runs.

Each sees something that the command does not print.
"""

from collections.abc import Callable
from decimal import Decimal
from typing import Protocol, TypeVar

from agmo_bench.model import CPU_TIME, PEAK_MEMORY, WALL_TIME, Metric
from agmo_bench.system.process import Command, FinishedProcess

Seen_co = TypeVar("Seen_co", covariant=True)
Runner = Callable[[Command], FinishedProcess]


class MetricObserver(Protocol[Seen_co]):
    def __call__(self, command: Command, run: Runner) -> tuple[FinishedProcess, Seen_co]:
        """Calls `run` once, with the command as it is or changed, such as under another program.

        `run` raises if it fails.
        """


def timed(command: Command, run: Runner) -> tuple[FinishedProcess, list[Metric]]:
    """Wall time, CPU time and peak memory, as the launcher reports them."""

    def milliseconds(nanoseconds: int) -> Decimal:
        return Decimal(nanoseconds // 1000).scaleb(-3)

    finished = run(command)
    megabytes = Decimal(finished.peak_bytes // 10_000).scaleb(-2)
    # Below the floors, start-up and the launcher's own memory outweigh the command.
    return finished, [
        Metric(WALL_TIME, milliseconds(finished.wall_ns), "ms", "lower"),
        Metric(CPU_TIME, milliseconds(finished.cpu_ns), "ms", "lower", floor=Decimal(50)),
        Metric(PEAK_MEMORY, megabytes, "MB", "lower", floor=Decimal(16)),
    ]
