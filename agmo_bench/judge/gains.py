"""Which functions take more time or memory on the new side than chance would explain, from profiles
of both sides made in turn.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from agmo_bench.judge.paired import binomial_tail
from agmo_bench.judge.profiles import (
    Function,
    Stack,
    Stacks,
    Unit,
    averaged,
    charged,
    charged_at,
    regrouped,
    summed,
)
from agmo_bench.judge.student import chance_above, paired_difference

_CHANCE = 0.005  # of blaming any function at all, at one look
_LEAST_RISE = 0.10  # of a function's own time
_LEAST_SHARE = 0.01  # of the whole command's
# The share of the time that must be in unchanged functions, to tell the machine's drift by.
_LEAST_STEADY = 0.2
_MOST_LONE_DRIFT = 0.3  # as a logarithm, between two single profiles
_LONE_ERROR = 0.05  # of a function's time, where no second profile shows how far it varies
_MANY = 100  # degrees of freedom

Times = Mapping[Function, float]


class Gain(NamedTuple):
    function: Function
    before: float
    after: float
    callee: Function | None  # the library's function that much of the gain is in
    caller: Function | None  # the changed function that much of it comes through

    @property
    def amount(self) -> float:
        return self.after - self.before


class Gains(NamedTuple):
    found: Sequence[Gain]  # largest first
    before: Stacks  # the mean of the rounds
    after: Stacks

    @property
    def total(self) -> float:
        """What the gains are shares of. Other functions may have got faster."""
        return max(
            sum(self.after.values()) - sum(self.before.values()),
            sum(gain.amount for gain in self.found),
        )


def has_risen(
    before: Sequence[float], after: Sequence[float], sample: float = 0, chance: float = _CHANCE
) -> bool:
    """Test for a rise by its size or, since one wild round can hide that, by how often it shows.

    `sample` is the seconds of one sample: few of them say little, however alike the rounds are.
    """
    rounds = len(before)
    gain = fmean(after) - fmean(before)
    if gain <= _LEAST_RISE * fmean(before):
        return False
    differences = [new - old for old, new in zip(before, after, strict=True)]
    rises = sum(rise > max(_LEAST_RISE * fmean(before), sample) for rise in differences)
    if binomial_tail(rounds, rises) < chance / 2:
        return True
    spread = stdev(differences) if rounds > 1 else _LONE_ERROR * fmean(before)
    error = max(spread, math.sqrt((fmean(before) + fmean(after)) * sample)) / math.sqrt(rounds)
    return not error or chance_above(gain / error, rounds - 1 or _MANY) < chance


def _drift(old: Times, new: Times, changed: Collection[Function]) -> float | None:
    """How much slower the unchanged functions ran: their median ratio, weighted by their time."""
    steady = sorted(
        (new[one] / old[one], old[one])
        for one in old
        if old[one] and new.get(one) and one not in changed
    )
    left = sum(seconds for _, seconds in steady) / 2
    if 2 * left < _LEAST_STEADY * sum(old.values()):
        return None
    for ratio, seconds in steady:
        if (left := left - seconds) <= 0:
            return ratio
    return None


def _without_drift(
    olds: Sequence[Times], news: Sequence[Times], changed: Collection[Function], unit: Unit
) -> list[float]:
    """Give a factor for each new profile.

    Where the unchanged functions are slower in every round, that is no drift.
    """
    drifts = [
        drift for old, new in zip(olds, news, strict=True) if (drift := _drift(old, new, changed))
    ]
    if len(drifts) < len(news):
        return [1.0] * len(news)
    shift = paired_difference([math.log(drift) for drift in drifts])
    is_drift = abs(shift.mean) < _MOST_LONE_DRIFT if shift.p_value is None else shift.p_value > 0.05
    # A profiler disturbs the harness's clock, and unchanged code does not get faster.
    is_drift = is_drift or (unit == "iteration" and shift.mean < 0)
    return [1 / drift if is_drift else 1.0 for drift in drifts]


def _explained(
    function: Function, rises: Stacks, changed: Collection[Function]
) -> tuple[Function | None, ...]:
    """Find a function's callee and its changed caller, each where it accounts for half of the gain."""

    def callee(stack: Stack) -> Function | None:
        return next(iter(stack[charged_at(stack) + 1 :]), None)

    def caller(stack: Stack) -> Function | None:
        return next((one for one in reversed(stack) if one in changed and one != function), None)

    own = {stack: rise for stack, rise in rises.items() if charged(stack) == function}
    half = sum(own.values()) / 2
    return tuple(
        next((one for one, rise in regrouped(own, key).items() if one and rise > half), None)
        for key in (callee, caller)
    )


def _factors(
    olds: Sequence[Times], news: Sequence[Times], changed: Collection[Function], unit: Unit
) -> tuple[list[float], list[float]]:
    """Give each profile the factor that makes the sides comparable."""
    if unit == "share":
        total = fmean(sum(times.values()) for times in olds)
        old_factors = [total / (sum(times.values()) or 1) for times in olds]
        return old_factors, [total / (sum(times.values()) or 1) for times in news]
    as_it_is = [1.0] * len(olds)
    return as_it_is, as_it_is if unit == "bytes" else _without_drift(olds, news, changed, unit)


def _weights(function: Function, rounds: Sequence[Times], factors: Sequence[float]) -> list[float]:
    return [times.get(function, 0) * factor for times, factor in zip(rounds, factors, strict=True)]


def _may_be_a_fixed_cost(gain: Gain, before: Stacks, after: Stacks) -> bool:
    """Whether a function kept its small share, as set-up does however slow an iteration gets."""
    share = gain.after / sum(after.values())
    return share < 0.5 and share < (1 + _LEAST_RISE) * gain.before / sum(before.values())


def find_gains(
    olds: Sequence[Stacks],
    news: Sequence[Stacks],
    sample: float,
    changed: Collection[Function],
    unit: Unit = "seconds",
) -> Gains:
    """Compare the profiles of two sides, one pair for each round."""
    old_times = [regrouped(stacks, charged) for stacks in olds]
    new_times = [regrouped(stacks, charged) for stacks in news]
    old_factors, new_factors = _factors(old_times, new_times, changed, unit)
    before = averaged(olds, old_factors)
    after = averaged(news, new_factors)
    rises = summed([*after.items(), *((stack, -weight) for stack, weight in before.items())])
    least = _LEAST_SHARE * sum(before.values())
    candidates = [one for one, weight in regrouped(after, charged).items() if weight >= least]

    found = []
    for function in candidates:
        then = _weights(function, old_times, old_factors)
        now = _weights(function, new_times, new_factors)
        is_large = fmean(now) - fmean(then) >= least
        is_changed = function in changed
        # The changed functions share half of the chance, as the cause is most likely among them.
        alike = sum((one in changed) == is_changed for one in candidates)
        chance = _CHANCE / alike / (2 if alike < len(candidates) else 1)
        if not is_large or not has_risen(then, now, sample, chance):
            continue
        callee, caller = _explained(function, rises, changed)
        gain = Gain(function, fmean(then), fmean(now), callee, None if is_changed else caller)
        if unit != "iteration" or is_changed or not _may_be_a_fixed_cost(gain, before, after):
            found.append(gain)
    return Gains(sorted(found, key=lambda gain: -gain.amount), before, after)
