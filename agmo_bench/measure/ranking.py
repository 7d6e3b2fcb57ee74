"""Run three or more sides in turn to rank them. A side whose place is clear stops running."""

from collections.abc import Callable, Sequence

from agmo_bench.context import Context
from agmo_bench.judge.ranking import Ranking
from agmo_bench.measure.loop import Budget, Loop
from agmo_bench.measure.pairs import OBSTACLE_BY_STOP, is_test_due, round_limit
from agmo_bench.measure.sampler import Sampler, summarize
from agmo_bench.measure.side import Side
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

    def current_ranking(obstacle: Obstacle = "") -> Ranking:
        empty = Run(()).with_evidence(obstacle=obstacle)
        runs = [summarize(empty, sampler.samples[: loop.rounds], context) for sampler in samplers]
        return rank(runs)

    def is_settled() -> bool:
        """Take the sides whose place is settled out of the loop, and say whether none is left."""
        if loop.rounds == 1 or not is_test_due(loop.rounds):
            return False
        places = zip(samplers, current_ranking().standings, strict=True)
        unsettled = [sampler for sampler, place in places if not place.is_settled]
        loop.sides = [sampler for sampler in unsettled if sampler in loop.sides]
        return not loop.sides

    limit = round_limit(sides[0].benchmark, budget)
    try:
        with context.listener.progress("Rounds", limit, budget.seconds_left) as advance:
            for sampler in samplers:
                sampler.warm_up()
            stop = loop.run(limit, is_settled, lambda: advance(f"{len(loop.sides)} sides to place"))
    except KeyboardInterrupt:
        if not loop.rounds:
            raise
        return current_ranking("interrupt")
    return current_ranking(OBSTACLE_BY_STOP[stop])
