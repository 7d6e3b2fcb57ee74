"""Run today's side in turn with one or more old sides, until their pairs settle every verdict."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agmo_bench.context import Context
from agmo_bench.measure.loop import Budget, Loop
from agmo_bench.measure.once import Side
from agmo_bench.measure.sampler import (
    ByRun,
    Metrics,
    Sampler,
    by_name,
    combined,
    common_readout,
    warn_of_gaps,
    with_samples,
)
from agmo_bench.model import FINAL_ALPHA, Baseline, Comparison, Obstacle, Run, Source, Verdict
from agmo_bench.rows.matching import match_rows
from agmo_bench.units import comparable

_MOST_PAIRS = 60
_MOST_PAIRS_IN_A_BUDGET = 150
_TESTED_EACH_TIME = 10
_THEN_EVERY = 5


def unsettled_in_pairs(comparison: Comparison) -> list[Verdict]:
    """List the verdicts that more pairs could change."""
    return [
        verdict
        for verdict in comparison.verdicts
        if not verdict.is_settled and verdict.grounds in ("pairs", "outside")
    ]


class Pairs:
    """The sides of a paired run, all set up already, and their samples so far."""

    def __init__(
        self,
        run: Run,
        olds: Sequence[Side],
        new: Side,
        context: Context,
        *,
        expected: frozenset[str] = frozenset(),
        budget: Budget | None = None,
        side_of: Callable[[str], int] = lambda name: 0,
    ) -> None:
        """`run` has no metrics yet. `side_of` says which old side a metric is paired with."""
        self.run = run
        self.olds = [Sampler(side, context, expected) for side in olds]
        self.new = Sampler(new, context, expected)
        self.context = context
        self.side_of = side_of
        self.loop = Loop([*self.olds, self.new], budget)

    def measure(self, judge: Callable[[Run], Comparison]) -> Run:
        """Run rounds until `judge` finds every verdict settled, or a limit is reached."""
        default = _MOST_PAIRS_IN_A_BUDGET if self.loop.budget.is_limited else _MOST_PAIRS
        most = self.new.side.benchmark.max_pairs or default
        state = ""

        def is_settled() -> bool:
            nonlocal state
            # Each test is another chance of a false alarm, so they thin out.
            if self.loop.rounds > _TESTED_EACH_TIME and self.loop.rounds % _THEN_EVERY:
                return False
            comparison = judge(self.result())
            unsettled = unsettled_in_pairs(comparison)
            state = f"{len(unsettled)} still inconclusive"
            return bool(comparison.error) or (self.loop.rounds > 1 and not unsettled)

        with self.context.listener.progress(
            "Pairs", most, self.loop.budget.seconds_left
        ) as advance:
            for sampler in (*self.olds, self.new):
                sampler.warm_up()
            stop = self.loop.run(most, is_settled, lambda: advance(state))
        if stop == "settled":
            return self.result()
        return self.result("budget" if stop == "budget" else "max-pairs")

    def result(self, obstacle: Obstacle = "") -> Run:
        """The run as the rounds that have ended give it. `obstacle` says why there are no more."""
        rounds = self.loop.rounds
        samples = self.new.samples[:rounds]
        old = by_name([self._old_metrics(index) for index in range(rounds)])
        new = by_name([sample.metrics for sample in samples])
        old, new = _aligned(old, new, self.context)
        warn_of_gaps(old | new, rounds, self.context)

        run = with_samples(self.run, samples, self.context)
        run = replace(run, metrics=tuple(map(combined, new.values())))
        run = run.with_evidence(reference=self._reference(old), obstacle=obstacle)
        return run.with_evidence(alpha=FINAL_ALPHA) if obstacle else run

    def _old_metrics(self, round_index: int) -> Metrics:
        metrics = []
        for side_index, sampler in enumerate(self.olds):
            printed = sampler.samples[round_index].metrics
            metrics += [metric for metric in printed if self.side_of(metric.name) == side_index]
        return tuple(metrics)

    def _reference(self, old: dict[str, ByRun]) -> Baseline:
        first = self.olds[0]
        sources = {}
        if len(self.olds) > 1:
            sources = {name: Source(self.olds[self.side_of(name)].side.commit) for name in old}
        return Baseline(
            tuple(map(combined, old.values())),
            commit=first.side.commit,
            command=None if first.side.commit else first.side.benchmark.command,
            readout=common_readout(first.samples[: self.loop.rounds]),
            sources=sources,
        )


def _aligned(
    old: dict[str, ByRun], new: dict[str, ByRun], context: Context
) -> tuple[dict[str, ByRun], dict[str, ByRun]]:
    """Keep of each metric only the rounds in which both sides printed it."""
    if not match_rows(old, new):
        old = _under_the_only_name(old, new, context)
    for old_name, new_name in match_rows(old, new).items():
        shared = sorted(old[old_name].keys() & new[new_name].keys())
        if shared:
            old[old_name] = {index: old[old_name][index] for index in shared}
            new[new_name] = {index: new[new_name][index] for index in shared}
    return old, new


def _under_the_only_name(
    old: dict[str, ByRun], new: dict[str, ByRun], context: Context
) -> dict[str, ByRun]:
    """Pair two sides that have one metric each, as hyperfine names its own after the command."""
    if len(old) != 1 or len(new) != 1:
        return old
    (by_run,) = old.values()
    before = combined(by_run)
    after = combined(*new.values())
    if not comparable(before.unit, after.unit):
        return old
    context.warn(f"Each side has one metric, so {before.name} was compared with {after.name}.")
    return {after.name: {index: replace(one, name=after.name) for index, one in by_run.items()}}
