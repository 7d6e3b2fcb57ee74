"""The one measuring loop: every side runs once a round, until a stop rule or a limit ends it."""

import math
import random
import time
from collections.abc import Callable, Sequence
from typing import Literal, Protocol

Stop = Literal["settled", "max-rounds", "budget"]


class Runnable(Protocol):
    """One side, as the loop sees it."""

    def run_once(self) -> None:
        """Run the side, and keep what was observed, such as its metrics or a profile."""


class Budget:
    """The time that further rounds may take. Its clock starts at the first query."""

    def __init__(
        self, seconds: float | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.clock = clock
        self.is_limited = seconds is not None
        self._seconds = math.inf if seconds is None else seconds
        self._deadline: float | None = None

    def seconds_left(self) -> float:
        """Return the time that remains, which is infinite without a limit."""
        if self._deadline is None:
            self._deadline = self.clock() + self._seconds
        return max(0.0, self._deadline - self.clock())

    def allows(self, seconds: float) -> bool:
        """Return whether work of this length still fits."""
        return seconds <= self.seconds_left()


def _random_order(count: int) -> list[int]:
    return random.sample(range(count), count)


class Loop:
    """Runs the same sides in rounds. `run` may be called again to continue."""

    def __init__(
        self,
        sides: Sequence[Runnable],
        budget: Budget | None = None,
        order: Callable[[int], Sequence[int]] = _random_order,
    ) -> None:
        """`order` permutes the sides' indexes for each round, so that drift favours no side."""
        self.sides = sides
        self.budget = budget or Budget()
        self.order = order
        self.rounds = 0  # completed ones
        self.round_seconds = 0.0  # how long the last one took

    def run(
        self,
        max_rounds: int,
        is_settled: Callable[[], bool] = lambda: False,
        on_round: Callable[[], object] = lambda: None,
    ) -> Stop:
        """Run rounds until `is_settled` or a limit ends them, and return which it was.

        The first round always runs. A later one starts only if it should fit in the budget.
        """
        while self.rounds < max_rounds:
            if self.rounds and not self.budget.allows(self.round_seconds):
                return "budget"
            started = self.budget.clock()
            for index in self.order(len(self.sides)):
                self.sides[index].run_once()
            self.round_seconds = self.budget.clock() - started
            self.rounds += 1
            if is_settled():
                return "settled"
            on_round()
        return "max-rounds"
