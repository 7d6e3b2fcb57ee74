"""The one measuring loop: every side runs once a round, until a stop rule or a limit ends it."""

import math
import random
import time
from collections.abc import Callable, Sequence
from typing import Literal, Protocol

Stop = Literal["settled", "max-rounds", "budget"]


class Observer(Protocol):
    """Runs one side, and keeps what it sees: metrics, say, or a profile."""

    def run_once(self) -> None: ...


class Budget:
    """The time that more rounds may take. It starts when it is first asked, after the first run."""

    def __init__(
        self, seconds: float | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.clock = clock
        self.is_limited = seconds is not None
        self._seconds = math.inf if seconds is None else seconds
        self._deadline: float | None = None

    def seconds_left(self) -> float:
        if self._deadline is None:
            self._deadline = self.clock() + self._seconds
        return max(0.0, self._deadline - self.clock())

    def allows(self, seconds: float) -> bool:
        return seconds <= self.seconds_left()


def shuffled(count: int) -> list[int]:
    return random.sample(range(count), count)


class Loop:
    """Rounds of the same sides. `run` may be called again to go on."""

    def __init__(
        self,
        sides: Sequence[Observer],
        budget: Budget | None = None,
        order: Callable[[int], Sequence[int]] = shuffled,
    ) -> None:
        """`order` arranges so many sides anew for each round, so that drift favours none."""
        self.sides = sides
        self.budget = budget or Budget()
        self.order = order
        self.rounds = 0  # that have ended
        self.round_seconds = 0.0  # of the last one

    def run(
        self,
        max_rounds: int,
        is_settled: Callable[[], bool] = lambda: False,
        on_round: Callable[[], object] = lambda: None,
    ) -> Stop:
        """Run until `is_settled` says so after a round. No round starts that would not fit."""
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
