"""What a workflow tells while it works."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Listener:
    """Keeps the warnings and ignores the rest. The command line shows them all."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.results: list[str] = []

    def warn(self, *messages: str) -> None:
        self.warnings += [message for message in messages if message not in self.warnings]

    def result(self, line: str) -> None:
        """Report one line of a result, while the work goes on."""
        self.results.append(line)

    def say(self, message: str) -> None:
        """Tell something worth knowing that is no fault."""

    def output(self, chunk: bytes) -> None:
        """The command's live output."""

    def tick(self, elapsed: float) -> None:
        """The command is still running."""

    @contextmanager
    def progress(
        self, label: str, total: int, seconds_left: Callable[[], float] = lambda: math.inf
    ) -> Iterator[Callable[[str], None]]:
        """Many commands are about to run. What is yielded is called after each step, with a word on
        how it stands.

        `seconds_left` asks the budget.
        """
        yield lambda state: None
