"""Find the functions that take significantly more time or memory on the new side.

The profiles of the two sides are made in turn, so each round gives a pair. They are first scaled to
cancel the machine's drift. Then each function that is large enough gets a one-sided paired test,
with a Bonferroni correction for the number of functions.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from agmo_bench.judge.paired import binomial_tail
from agmo_bench.judge.profiles import (
    Function,
    ProfileUnit,
    Stack,
    Stacks,
    charged_function,
    charged_index,
    mean_profile,
    sum_by_key,
    sum_stacks_by,
)
from agmo_bench.judge.student import paired_t_test, t_upper_tail

_FAMILY_ALPHA = 0.005  # the chance of blaming any function wrongly, each time that they are tested
_MIN_RELATIVE_RISE = 0.10  # as a share of the function's own weight
_MIN_SHARE_OF_TOTAL = 0.01  # the rise as a share of the whole command
_MIN_UNCHANGED_SHARE = 0.2  # of the time must be in unchanged functions to estimate the drift
_DRIFT_ALPHA = 0.05

# A single round shows no variance, so these are assumed.
_SINGLE_ROUND_MAX_LOG_DRIFT = 0.3
_SINGLE_ROUND_RELATIVE_ERROR = 0.05
_SINGLE_ROUND_DEGREES_OF_FREEDOM = 100

_Weights = Mapping[Function, float]  # one profile, by the function that each stack is charged to


class Increase(NamedTuple):
    """A function that takes more time or memory on the new side."""

    function: Function
    before: float  # its mean weight on the old side
    after: float
    callee: Function | None  # the library function that most of the rise is in
    caller: Function | None  # the changed function that most of the rise comes through

    @property
    def amount(self) -> float:
        """How much more it takes."""
        return self.after - self.before


class Increases(NamedTuple):
    """The result of comparing the profiles of two sides."""

    functions: Sequence[Increase]  # largest first
    before: Stacks  # the old side's mean profile
    after: Stacks

    @property
    def total(self) -> float:
        """The rise that each increase is a share of.

        It is at least the sum of the increases, since other functions may have got faster.
        """
        net_rise = sum(self.after.values()) - sum(self.before.values())
        return max(net_rise, sum(increase.amount for increase in self.functions))


def has_risen(
    before: Sequence[float],
    after: Sequence[float],
    sample_weight: float = 0,
    alpha: float = _FAMILY_ALPHA,
) -> bool:
    """Test paired values for a rise of more than 10%.

    Either a paired t-test may show it or, since one outlier can defeat that, a sign test.
    `sample_weight` is the weight of one profiler sample. It bounds the error from below, because a
    few samples show little, however alike the rounds are.
    """
    rounds = len(before)
    old_mean = fmean(before)
    new_mean = fmean(after)
    rise = new_mean - old_mean
    min_rise = _MIN_RELATIVE_RISE * old_mean
    if rise <= min_rise:
        return False

    differences = [new - old for old, new in zip(before, after, strict=True)]
    rising_rounds = sum(difference > max(min_rise, sample_weight) for difference in differences)
    if binomial_tail(rounds, rising_rounds) < alpha / 2:
        return True

    if rounds > 1:
        deviation = stdev(differences)
        degrees_of_freedom = rounds - 1
    else:
        deviation = _SINGLE_ROUND_RELATIVE_ERROR * old_mean
        degrees_of_freedom = _SINGLE_ROUND_DEGREES_OF_FREEDOM
    poisson_deviation = math.sqrt((old_mean + new_mean) * sample_weight)
    standard_error = max(deviation, poisson_deviation) / math.sqrt(rounds)
    if not standard_error:
        return True
    return t_upper_tail(rise / standard_error, degrees_of_freedom) < alpha


def _estimate_drift(old: _Weights, new: _Weights, changed: Collection[Function]) -> float | None:
    """Return the weighted median of new time / old time over the unchanged functions.

    Return None where they take too little of the time to tell.
    """
    ratios_and_weights = []
    for function, weight in old.items():
        if weight and new.get(function) and function not in changed:
            ratios_and_weights.append((new[function] / weight, weight))
    ratios_and_weights.sort()

    unchanged_weight = sum(weight for _, weight in ratios_and_weights)
    if unchanged_weight < _MIN_UNCHANGED_SHARE * sum(old.values()):
        return None
    remaining = unchanged_weight / 2
    for ratio, weight in ratios_and_weights:
        remaining -= weight
        if remaining <= 0:
            return ratio
    return None


def _drift_corrections(
    olds: Sequence[_Weights],
    news: Sequence[_Weights],
    changed: Collection[Function],
    unit: ProfileUnit,
) -> list[float]:
    """Return, for each new profile, the factor that cancels the machine's drift in its round.

    Where the unchanged functions differ consistently, that is a real change and is not cancelled.
    """
    uncorrected = [1.0] * len(news)
    drifts = []
    for old, new in zip(olds, news, strict=True):
        drift = _estimate_drift(old, new, changed)
        if not drift:
            return uncorrected
        drifts.append(drift)

    log_drift = paired_t_test([math.log(drift) for drift in drifts])
    if unit == "iteration" and log_drift.mean < 0:
        # A profiler disturbs the harness's clock, and unchanged code does not get faster.
        is_drift = True
    elif log_drift.p_value is None:
        is_drift = abs(log_drift.mean) < _SINGLE_ROUND_MAX_LOG_DRIFT
    else:
        is_drift = log_drift.p_value > _DRIFT_ALPHA
    return [1 / drift for drift in drifts] if is_drift else uncorrected


def _scale_factors(
    olds: Sequence[_Weights],
    news: Sequence[_Weights],
    changed: Collection[Function],
    unit: ProfileUnit,
) -> tuple[list[float], list[float]]:
    """Return a factor for each old profile and each new one, which makes them all comparable."""
    if unit == "share":
        mean_total = fmean(sum(profile.values()) for profile in olds)
        old_factors = [mean_total / (sum(profile.values()) or 1) for profile in olds]
        new_factors = [mean_total / (sum(profile.values()) or 1) for profile in news]
        return old_factors, new_factors
    unscaled = [1.0] * len(olds)
    if unit == "bytes":
        return unscaled, unscaled
    return unscaled, _drift_corrections(olds, news, changed, unit)


def _scaled_weights(
    function: Function, rounds: Sequence[_Weights], factors: Sequence[float]
) -> list[float]:
    """List a function's weight in each round."""
    return [
        profile.get(function, 0) * factor for profile, factor in zip(rounds, factors, strict=True)
    ]


def _bonferroni_alpha(
    is_changed: bool, candidates: Sequence[Function], changed: Collection[Function]
) -> float:
    """Return the significance level for one of the candidate functions.

    The changed functions share one half of alpha, because the cause is most likely among them.
    """
    group_size = sum((candidate in changed) == is_changed for candidate in candidates)
    group_count = 2 if group_size < len(candidates) else 1
    return _FAMILY_ALPHA / group_size / group_count


def _callee_and_caller(
    function: Function, rises: Stacks, changed: Collection[Function]
) -> tuple[Function | None, Function | None]:
    """Find the library callee and the changed caller that each account for most of a rise."""

    def callee(stack: Stack) -> Function | None:
        callees = stack[charged_index(stack) + 1 :]
        return callees[0] if callees else None

    def changed_caller(stack: Stack) -> Function | None:
        for caller in reversed(stack):
            if caller in changed and caller != function:
                return caller
        return None

    own_rises = {
        stack: rise for stack, rise in rises.items() if charged_function(stack) == function
    }
    half = sum(own_rises.values()) / 2

    def majority(rise_by_function: Mapping[Function | None, float]) -> Function | None:
        for candidate, rise in rise_by_function.items():
            if candidate and rise > half:
                return candidate
        return None

    return majority(sum_stacks_by(own_rises, callee)), majority(
        sum_stacks_by(own_rises, changed_caller)
    )


def _may_be_fixed_cost(increase: Increase, before: Stacks, after: Stacks) -> bool:
    """Whether a function kept its small share, as set-up does however slow an iteration gets."""
    share = increase.after / sum(after.values())
    return share < 0.5 and share < (1 + _MIN_RELATIVE_RISE) * increase.before / sum(before.values())


def find_increases(
    olds: Sequence[Stacks],
    news: Sequence[Stacks],
    sample_weight: float,
    changed: Collection[Function],
    unit: ProfileUnit = "seconds",
) -> Increases:
    """Compare the profiles of two sides, one pair for each round.

    `changed` holds the functions whose lines differ between the sides.
    """
    old_rounds = [sum_stacks_by(stacks, charged_function) for stacks in olds]
    new_rounds = [sum_stacks_by(stacks, charged_function) for stacks in news]
    old_factors, new_factors = _scale_factors(old_rounds, new_rounds, changed, unit)
    before = mean_profile(olds, old_factors)
    after = mean_profile(news, new_factors)
    negated_before = [(stack, -weight) for stack, weight in before.items()]
    rises = sum_by_key([*after.items(), *negated_before])

    min_rise = _MIN_SHARE_OF_TOTAL * sum(before.values())
    new_weights = sum_stacks_by(after, charged_function)
    candidates = [function for function, weight in new_weights.items() if weight >= min_rise]

    increases = []
    for function in candidates:
        old = _scaled_weights(function, old_rounds, old_factors)
        new = _scaled_weights(function, new_rounds, new_factors)
        is_changed = function in changed
        alpha = _bonferroni_alpha(is_changed, candidates, changed)
        is_large = fmean(new) - fmean(old) >= min_rise
        if not is_large or not has_risen(old, new, sample_weight, alpha):
            continue
        callee, caller = _callee_and_caller(function, rises, changed)
        increase = Increase(
            function, fmean(old), fmean(new), callee, None if is_changed else caller
        )
        if unit == "iteration" and not is_changed and _may_be_fixed_cost(increase, before, after):
            continue
        increases.append(increase)
    increases.sort(key=lambda increase: -increase.amount)
    return Increases(increases, before, after)
