"""Profile two sides in turn, until the slowdown has its cause or the rounds run out."""

import random
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean

from agmo_bench.commands.explain.changes import Changes
from agmo_bench.commands.explain.checkout import Checkout
from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.judge.gains import Gains, find_gains, has_risen
from agmo_bench.judge.profiles import Profile, Stacks
from agmo_bench.measure.once import Side, run_to_success
from agmo_bench.measure.profilers import Profiler
from agmo_bench.measure.repeat import prepare

_FEWEST, _BETWEEN_LOOKS, _EXACT_ROUNDS = 6, 4, 3
_ENOUGH = 0.7  # of the slowdown, for the gains to explain it


@dataclass
class Profiled:
    """Every profile of one side so far."""

    side: Side
    checkout: Checkout
    profiles: list[Profile] = field(default_factory=list)
    stacks: list[Stacks] = field(default_factory=list)

    def once_more(self, profiler: Profiler, context: Context) -> None:
        prepare(self.side, context)
        command = self.side.command(self.side.benchmark.command)
        _, profile = profiler.observe(
            command, partial(run_to_success, side=self.side, context=context)
        )
        if not any(profile.stacks.values()):
            raise BenchError(
                f"{profiler.name} took no sample. Give the command more work, or choose another --profiler."
            )
        self.profiles.append(profile)
        self.stacks.append(self.checkout.stacks(profile))


def waits(old: Profiled, new: Profiled) -> tuple[float, float] | None:
    """Both sides' wall time, where it grew and CPU time accounts for less than half of that."""
    old_walls, new_walls = ([profile.wall or 0 for profile in side.profiles] for side in (old, new))
    before, after = fmean(old_walls), fmean(new_walls)
    cpu_before, cpu_after = (
        fmean(profile.cpu or 0 for profile in side.profiles) for side in (old, new)
    )
    # On a busy machine more work also waits longer for a processor, so the CPU time's gain counts in proportion.
    by_work = (cpu_after - cpu_before) * max(1, min(before / (cpu_before or 1), 4))
    return (
        (before, after)
        if has_risen(old_walls, new_walls) and by_work < (after - before) / 2
        else None
    )


def profile_in_turn(
    old: Profiled,
    new: Profiled,
    profiler: Profiler,
    most: int,
    by_shares: bool,
    changes: Changes,
    context: Context,
) -> Gains:
    most = min(most, _EXACT_ROUNDS) if profiler.is_exact else most
    with context.listener.progress("Profiles", most) as advance:
        for rounds in range(1, most + 1):
            for side in random.sample([old, new], 2):
                side.once_more(profiler, context)
            if rounds == most or (rounds >= _FEWEST and (rounds - _FEWEST) % _BETWEEN_LOOKS == 0):
                gains = find_gains(
                    old.stacks, new.stacks, new.profiles[0].sample, changes.functions(), by_shares
                )
                if sum(gain.seconds for gain in gains.found) > _ENOUGH * gains.slowdown or waits(
                    old, new
                ):
                    break
            advance("")
    return gains


def lasting(gains: Gains, seconds: float) -> Gains:
    """A count of instructions, as if the old side's had taken so long."""
    factor = seconds / sum(gains.before.values())

    def scaled(stacks: Stacks) -> Stacks:
        return {stack: weight * factor for stack, weight in stacks.items()}

    found = [
        gain._replace(before=gain.before * factor, after=gain.after * factor)
        for gain in gains.found
    ]
    return Gains(found, scaled(gains.before), scaled(gains.after))
