"""The measuring loop, with fake sides and a fake clock."""

import pytest

from agmo_bench.measure.loop import Budget, Loop


class World:
    """A clock that only the sides advance, and the order in which they ran."""

    def __init__(self):
        self.now = 0
        self.log = []

    def side(self, name, seconds=1, fails_at=None):
        world = self

        class Side:
            def run_once(self):
                if world.log.count(name) == fails_at:
                    raise KeyboardInterrupt
                world.now += seconds
                world.log.append(name)

        return Side()

    def budget(self, seconds):
        return Budget(seconds, clock=lambda: self.now)


@pytest.fixture
def world():
    return World()


def test_every_side_runs_once_a_round_in_an_order_that_changes(world):
    assert Loop([world.side(name) for name in "abc"]).run(60) == "max-rounds"
    rounds = {"".join(world.log[start : start + 3]) for start in range(0, 180, 3)}
    assert len(rounds) > 1
    assert {"".join(sorted(one)) for one in rounds} == {"abc"}


def test_the_stop_rule_ends_the_rounds_and_a_later_call_goes_on(world):
    loop = Loop([world.side("a")])
    assert (loop.run(10, lambda: loop.rounds == 3), len(world.log)) == ("settled", 3)
    assert (loop.run(5), len(world.log)) == ("max-rounds", 5)


@pytest.mark.parametrize("budget, rounds", [(9, 1), (10, 2), (29, 3), (30, 4)])
def test_the_budget_starts_after_the_first_round_and_is_never_overrun(world, budget, rounds):
    loop = Loop([world.side("a", 4), world.side("b", 6)], world.budget(budget))
    assert (loop.run(100), loop.rounds) == ("budget", rounds)


def test_two_loops_share_a_budget(world):
    budget = world.budget(5)
    Loop([world.side("a")], budget).run(3)
    assert budget.seconds_left() == 3


def test_an_interrupted_round_does_not_count(world):
    loop = Loop([world.side("a"), world.side("b", fails_at=2)], order=range)
    with pytest.raises(KeyboardInterrupt):
        loop.run(10)
    assert (loop.rounds, world.log) == (2, list("ababa"))
