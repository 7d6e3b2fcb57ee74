"""Run three or more sides in turn. One whose place is clear stops running."""

from collections.abc import Callable, Sequence

from agmo_bench.context import Context
from agmo_bench.judge.ranking import Ranking
from agmo_bench.measure.loop import Budget, Loop
from agmo_bench.measure.once import Side
from agmo_bench.measure.pairs import OBSTACLES, is_tested_after, most_rounds
from agmo_bench.measure.sampler import Sampler, with_samples
from agmo_bench.model import Obstacle, Run


def measure_until_ranked(
    sides: Sequence[Side],
    rank: Callable[[Sequence[Run]], Ranking],
    budget: Budget,
    context: Context,
) -> Ranking:
    """Run rounds until every place is settled, a limit is reached, or Ctrl-C."""
    samplers = [Sampler(side, context, frozenset()) for side in sides]
    loop = Loop(samplers, budget)

    def ranking(obstacle: Obstacle = "") -> Ranking:
        begun = Run(()).with_evidence(obstacle=obstacle)
        return rank([with_samples(begun, one.samples[: loop.rounds], context) for one in samplers])

    def is_settled() -> bool:
        if loop.rounds == 1 or not is_tested_after(loop.rounds):
            return False
        places = zip(samplers, ranking().places, strict=True)
        loop.sides = [one for one, place in places if one in loop.sides and not place.is_settled]
        return not loop.sides

    most = most_rounds(sides[0].benchmark, budget)
    try:
        with context.listener.progress("Rounds", most, budget.seconds_left) as advance:
            for sampler in samplers:
                sampler.warm_up()
            stop = loop.run(most, is_settled, lambda: advance(f"{len(loop.sides)} sides to place"))
    except KeyboardInterrupt:
        if not loop.rounds:
            raise
        return ranking("interrupt")
    return ranking(OBSTACLES[stop])
