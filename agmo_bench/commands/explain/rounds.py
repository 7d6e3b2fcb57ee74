"""Profile two sides in turn, until the slowdown has its cause or the rounds run out."""

from dataclasses import dataclass, field
from functools import partial
from statistics import fmean
from typing import NamedTuple

from agmo_bench.commands.explain.changes import Changes
from agmo_bench.commands.explain.checkout import Checkout
from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.judge.gains import Gains, find_gains, has_risen
from agmo_bench.judge.profiles import Profile, Stacks
from agmo_bench.measure.loop import Loop
from agmo_bench.measure.once import Side, prepare, run_to_success
from agmo_bench.measure.profilers import Profiler

_FEWEST, _BETWEEN_LOOKS, _EXACT_ROUNDS = 6, 4, 3
_ENOUGH = 0.7  # of the slowdown, for the gains to explain it


@dataclass
class Profiled:
    """Every profile of one side so far."""

    side: Side
    checkout: Checkout
    profiles: list[Profile] = field(default_factory=list)
    stacks: list[Stacks] = field(default_factory=list)


class _Profiling(NamedTuple):
    """The observer that adds a profile to a side's."""

    profiled: Profiled
    profiler: Profiler
    context: Context

    def run_once(self) -> None:
        side = self.profiled.side
        prepare(side, self.context)
        run = partial(run_to_success, side=side, context=self.context)
        _, profile = self.profiler.observe(side.command(side.benchmark.command), run)
        if not any(profile.stacks.values()):
            raise BenchError(
                f"{self.profiler.name} took no sample. "
                "Give the command more work, or choose another --profiler."
            )
        self.profiled.profiles.append(profile)
        self.profiled.stacks.append(self.profiled.checkout.stacks(profile))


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
    loop = Loop([_Profiling(side, profiler, context) for side in (old, new)])

    def gains() -> Gains:
        sample = new.profiles[0].sample
        return find_gains(old.stacks, new.stacks, sample, changes.functions(), by_shares)

    def is_explained() -> bool:
        if loop.rounds < _FEWEST or (loop.rounds - _FEWEST) % _BETWEEN_LOOKS:
            return False
        so_far = gains()
        explained = sum(gain.seconds for gain in so_far.found)
        return explained > _ENOUGH * so_far.slowdown or bool(waits(old, new))

    with context.listener.progress("Profiles", most) as advance:
        loop.run(most, is_explained, lambda: advance(""))
    return gains()


def instructions_to_seconds(gains: Gains, seconds: float) -> Gains:
    """A count of instructions, as if the old side's had taken so long."""
    factor = seconds / sum(gains.before.values())

    def scaled(stacks: Stacks) -> Stacks:
        return {stack: weight * factor for stack, weight in stacks.items()}

    found = [
        gain._replace(before=gain.before * factor, after=gain.after * factor)
        for gain in gains.found
    ]
    return Gains(found, scaled(gains.before), scaled(gains.after))
