"""Profile two sides in turn, until the slowdown has its cause or the rounds run out."""

from statistics import fmean

import psutil

from agmo_bench.commands.explain.changes import SourceChanges
from agmo_bench.commands.explain.checkout import SourceFiles
from agmo_bench.commands.explain.focus import (
    Focus,
    benchmark_of,
    iteration_seconds,
    timings_by_benchmark,
)
from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.judge.gains import Gains, find_gains, has_risen
from agmo_bench.judge.profiles import UNSEEN, Function, Profile, Stacks, Unit
from agmo_bench.measure.fixed_time import printed_metrics
from agmo_bench.measure.loop import Loop
from agmo_bench.measure.once import Side, prepare, run_to_success
from agmo_bench.measure.profilers import Profiler
from agmo_bench.system.process import Command, FinishedProcess

_FEWEST_ROUNDS = 6
_ROUNDS_BETWEEN_TESTS = 4
_EXACT_ROUNDS = 3
_ENOUGH = 0.7  # of the slowdown, for the gains to explain it
_BUSY = 90  # percent of all processors' time
_IMPORTING = ("_find_and_load", "_gcd_import")  # Python's, which is no part of an iteration


class ProfiledSide:
    """The observer that profiles one side, with every profile so far."""

    def __init__(
        self, side: Side, checkout: SourceFiles, profiler: Profiler, focus: Focus, context: Context
    ) -> None:
        self.side = side
        self.checkout = checkout
        self.profiler = profiler
        self.focus = focus
        self.context = context
        self.profiles: list[Profile] = []
        self.stacks: list[Stacks] = []
        self.sample = 0.0  # what one sample weighs in the last of `stacks`

    def _run(self, command: Command) -> FinishedProcess:
        return run_to_success(command, self.side, self.context)

    def run_once(self) -> None:
        prepare(self.side, self.context)
        command = self.side.command_with(self.focus.arguments)
        finished, profile = self.profiler.observe(command, self._run)
        if not any(profile.stacks.values()) and not self.profiler.is_of_memory:
            raise BenchError(
                f"{self.profiler.name} took no sample. "
                "Give the command more work, or choose another --profiler."
            )
        stacks = self.checkout.stacks(profile)
        self.sample = profile.sample
        if self.focus.timing:
            stacks = _of_the_iterations(stacks)
            factor = self._iteration_seconds(finished) / sum(stacks.values())
            stacks = scaled(stacks, factor)
            self.sample *= factor
        self.profiles.append(profile)
        self.stacks.append(stacks)

    def _iteration_seconds(self, finished: FinishedProcess) -> float:
        assert self.focus.timing is not None
        timings = timings_by_benchmark(printed_metrics(finished, self.context.secrets))
        name = benchmark_of(self.focus.timing)
        timing = next(iter(timings.values())) if len(timings) == 1 else timings.get(name)
        if timing is None:
            where = self.side.label or "in the working tree"
            raise BenchError(f"The command {where} prints no time for {name}. Check --good.")
        return iteration_seconds(timing)


def _of_the_iterations(stacks: Stacks) -> Stacks:
    """Leave out the harness's own work, and imports."""
    kept = {}
    for stack, seconds in stacks.items():
        is_an_import = any(function.name in _IMPORTING for function in stack)
        if any(function.is_ours for function in stack) and not is_an_import:
            kept[stack] = seconds
    return kept or {(Function(UNSEEN.name),): sum(stacks.values())}


def scaled(stacks: Stacks, factor: float) -> Stacks:
    return {stack: weight * factor for stack, weight in stacks.items()}


class Rounds:
    """Both sides under one profiler."""

    def __init__(self, old: ProfiledSide, new: ProfiledSide, unit: Unit) -> None:
        self.old = old
        self.new = new
        self.unit = unit
        self.changes = SourceChanges(old.checkout, new.checkout)
        self.loop = Loop([old, new])
        self._load: list[float] = []  # of the whole machine in each round, in percent

    def run(self, most: int) -> Gains:
        most = min(most, _EXACT_ROUNDS) if self.new.profiler.is_exact else most
        psutil.cpu_percent()  # starts its clock
        with self.new.context.listener.progress("Profiles", most) as advance:
            self.loop.run(most, self._is_explained, lambda: advance(""))
        return self._gains()

    def _gains(self) -> Gains:
        changed = self.changes.functions()
        return find_gains(self.old.stacks, self.new.stacks, self.new.sample, changed, self.unit)

    def _is_explained(self) -> bool:
        self._load.append(psutil.cpu_percent())
        beyond = self.loop.rounds - _FEWEST_ROUNDS
        if beyond < 0 or beyond % _ROUNDS_BETWEEN_TESTS:
            return False
        gains = self._gains()
        explained = sum(gain.amount for gain in gains.found)
        return explained > _ENOUGH * gains.total or self.unit == "bytes" or bool(self.waits())

    def waits(self) -> tuple[float, float] | None:
        """Give both sides' wall time, where it grew for want of something else than a processor."""
        if self.unit != "seconds":
            return None
        return waiting(self.old.profiles, self.new.profiles, fmean(self._load) >= _BUSY)


def waiting(old: list[Profile], new: list[Profile], is_busy: bool) -> tuple[float, float] | None:
    """Give both sides' wall time, where it grew and CPU time accounts for less than half of that."""
    old_walls = [profile.wall or 0 for profile in old]
    new_walls = [profile.wall or 0 for profile in new]
    before = fmean(old_walls)
    after = fmean(new_walls)
    cpu_before = fmean(profile.cpu or 0 for profile in old)
    more_cpu = fmean(profile.cpu or 0 for profile in new) - cpu_before
    # More work also waits longer for a processor: in proportion, or on a busy machine by any
    # amount.
    if is_busy and more_cpu > max(cpu_before, after - before) / 20:
        return None
    by_work = more_cpu * max(1, min(before / (cpu_before or 1), 4))
    if has_risen(old_walls, new_walls) and by_work < (after - before) / 2:
        return before, after
    return None


def instructions_to_seconds(gains: Gains, seconds: float) -> Gains:
    """Scale counts of instructions, as if the old side's had taken so long."""
    factor = seconds / sum(gains.before.values())
    found = [
        gain._replace(before=gain.before * factor, after=gain.after * factor)
        for gain in gains.found
    ]
    return Gains(found, scaled(gains.before, factor), scaled(gains.after, factor))
