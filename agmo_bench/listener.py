"""How a job reports warnings and progress while it works."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Listener:
    """Collects warnings and results, and ignores progress. The command line's shows them all."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.results: list[str] = []

    def warn(self, *messages: str) -> None:
        """Report warnings, except for those that were reported before."""
        self.warnings += [message for message in messages if message not in self.warnings]

    def result(self, line: str) -> None:
        """Report one line of a result, while the work goes on."""
        self.results.append(line)

    def say(self, message: str) -> None:
        """Report something that is worth knowing, but is not a problem."""

    def output(self, chunk: bytes) -> None:
        """Receive a chunk of the running command's output."""

    def tick(self, elapsed: float) -> None:
        """Report that the command is still running, after `elapsed` seconds."""

    @contextmanager
    def progress(
        self, label: str, total: int, seconds_left: Callable[[], float] = lambda: math.inf
    ) -> Iterator[Callable[[str], None]]:
        """Track the progress of `total` steps.

        Call the yielded function after each step, with a short status text. `seconds_left`
        returns what remains of the time budget.
        """
        yield lambda state: None
