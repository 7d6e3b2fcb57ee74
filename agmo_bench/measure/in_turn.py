"""Measure two or more sides in turn, until their pairs settle every verdict."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace

from agmo_bench.context import Context
from agmo_bench.judge.paired import FEWEST_PAIRS
from agmo_bench.judge.samples import by_name, combined
from agmo_bench.measure.once import Measurement, Side
from agmo_bench.measure.repeat import Metrics, Repeats, warn_of_gaps
from agmo_bench.model import Comparison
from agmo_bench.rows.matching import match_rows
from agmo_bench.units import comparable


def measure_in_pairs(
    olds: Sequence[Side],
    new: Side,
    judge: Callable[[Metrics, Metrics], Comparison],
    context: Context,
    expected: frozenset[str] = frozenset(),
    side_of: Callable[[str], int] = lambda name: 0,
) -> tuple[Comparison, Measurement]:
    """Runs the sides in random order until no metric is inconclusive. All must be set up already.

    With several old sides, `side_of` says by a metric's name which of them it is paired with.
    """
    sides, most = (
        [Repeats(side, context, expected) for side in (*olds, new)],
        new.benchmark.max_pairs,
    )
    old_runs: list[Metrics] = []
    unsure = ""
    with context.listener.progress("Pairs", most) as advance:
        for side in sides * new.benchmark.warmup:
            side.measure(keep=False)
        for pairs in range(1, most + 1):
            for side in random.sample(sides, len(sides)):
                side.measure()
            old_runs.append(
                tuple(
                    m
                    for index, old in enumerate(sides[:-1])
                    for m in old.runs[-1]
                    if side_of(m.name) == index
                )
            )
            if pairs in (1, most) or _is_a_look(pairs):
                comparison = judge(*_aligned(old_runs, sides[-1].runs, context))
                if comparison.error or (pairs > 1 and not comparison.having("inconclusive")):
                    break
                unsure = f"{len(comparison.having('inconclusive'))} still inconclusive"
            advance(unsure)
    return comparison, sides[-1].last


def _is_a_look(pairs: int) -> bool:
    """Every look is another chance of a false alarm, so they thin out."""
    return FEWEST_PAIRS <= pairs <= 2 * FEWEST_PAIRS or pairs % FEWEST_PAIRS == 0


def _aligned(
    old_runs: Sequence[Metrics], new_runs: Sequence[Metrics], context: Context
) -> tuple[Metrics, Metrics]:
    """Each side's metrics, with samples only from the pairs in which both sides have one."""
    old, new = by_name(old_runs), by_name(new_runs)
    names = match_rows(old, new)
    if not names and len(old) == len(new) == 1:  # hyperfine names its one figure after the command
        (before,), (after,) = old_runs[0], new_runs[0]
        if comparable(before.unit, after.unit):
            context.warn(
                f"Each side has one metric, so {before.name} was compared with {after.name}."
            )
            old = {
                after.name: {
                    index: replace(metric, name=after.name)
                    for index, metric in old[before.name].items()
                }
            }
            names = {after.name: after.name}
    for before_name, after_name in names.items():
        if shared := sorted(old[before_name].keys() & new[after_name].keys()):
            old[before_name] = {index: old[before_name][index] for index in shared}
            new[after_name] = {index: new[after_name][index] for index in shared}
    warn_of_gaps(old | new, len(new_runs), context)
    old_metrics, new_metrics = (
        tuple(combined(list(found.values())) for found in side.values()) for side in (old, new)
    )
    return old_metrics, new_metrics
