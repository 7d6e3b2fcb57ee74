"""Profile two sides in turn, until the slowdown has its cause or the rounds run out."""

from statistics import fmean

import psutil

from agmo_bench.commands.explain.changes import SourceChanges
from agmo_bench.commands.explain.focus import (
    Focus,
    benchmark_name,
    iteration_seconds,
    timings_by_benchmark,
)
from agmo_bench.commands.explain.sources import SourceFiles
from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.judge.increases import Increases, find_increases, has_risen
from agmo_bench.judge.profiles import UNSEEN, Function, Profile, ProfileUnit, Stacks
from agmo_bench.measure.fixed_time import printed_metrics
from agmo_bench.measure.loop import Loop
from agmo_bench.measure.profilers import Profiler
from agmo_bench.measure.side import Side, prepare, run_checked
from agmo_bench.system.process import Command, FinishedProcess

_MIN_ROUNDS = 6
_ROUNDS_BETWEEN_TESTS = 4
_MAX_EXACT_ROUNDS = 3  # for a profiler whose rounds hardly differ
_EXPLAINED_SHARE = 0.7  # of the slowdown, which the increases must exceed to explain it
_BUSY_PERCENT = 90  # of all processors' time
_MAX_WALL_PER_CPU_SECOND = 4
_PYTHON_IMPORT_FUNCTIONS = ("_find_and_load", "_gcd_import")


class ProfiledSide:
    """Profiles one side, and keeps every profile so far."""

    def __init__(
        self, side: Side, sources: SourceFiles, profiler: Profiler, focus: Focus, context: Context
    ) -> None:
        self.side = side
        self.sources = sources
        self.profiler = profiler
        self.focus = focus
        self.context = context
        self.profiles: list[Profile] = []
        self.stacks: list[Stacks] = []  # each profile's, by function
        self.sample_weight = 0.0  # of one sample in the last of `stacks`

    def _run(self, command: Command) -> FinishedProcess:
        return run_checked(command, self.side, self.context)

    def run_once(self) -> None:
        """Take one profile. Under a fixed-time harness, scale it to the time of one iteration."""
        prepare(self.side, self.context)
        command = self.side.benchmark_command(self.focus.arguments)
        finished, profile = self.profiler.observe(command, self._run)
        if not any(profile.stacks.values()) and not self.profiler.measures_memory:
            raise BenchError(
                f"{self.profiler.name} took no sample. "
                "Give the command more work, or choose another --profiler."
            )
        stacks = self.sources.function_stacks(profile)
        self.sample_weight = profile.sample
        if self.focus.timing:
            stacks = _iteration_stacks(stacks)
            seconds = self._printed_seconds(finished, benchmark_name(self.focus.timing))
            factor = seconds / sum(stacks.values())
            stacks = _scale(stacks, factor)
            self.sample_weight *= factor
        self.profiles.append(profile)
        self.stacks.append(stacks)

    def _printed_seconds(self, finished: FinishedProcess, name: str) -> float:
        """Return the time that the harness printed for one iteration of a benchmark."""
        timings = timings_by_benchmark(printed_metrics(finished, self.context.secrets))
        timing = next(iter(timings.values())) if len(timings) == 1 else timings.get(name)
        if timing is None:
            where = self.side.label or "in the working tree"
            raise BenchError(f"The command {where} prints no time for {name}. Check --good.")
        return iteration_seconds(timing)

    def total_weight(self) -> float:
        """Return the sum over all stacks of all rounds."""
        return sum(sum(stacks.values()) for stacks in self.stacks)


def _iteration_stacks(stacks: Stacks) -> Stacks:
    """Keep the stacks of the benchmark's iterations, without the harness's work and imports."""
    kept = {}
    for stack, seconds in stacks.items():
        is_import = any(function.name in _PYTHON_IMPORT_FUNCTIONS for function in stack)
        if any(function.is_in_project for function in stack) and not is_import:
            kept[stack] = seconds
    if not kept:
        return {(Function(UNSEEN.name),): sum(stacks.values())}
    return kept


def _scale(stacks: Stacks, factor: float) -> Stacks:
    return {stack: weight * factor for stack, weight in stacks.items()}


class Rounds:
    """Runs both sides in turn under one profiler."""

    def __init__(self, old: ProfiledSide, new: ProfiledSide, unit: ProfileUnit) -> None:
        self.old = old
        self.new = new
        self.unit = unit
        self.changes = SourceChanges(old.sources, new.sources)
        self.loop = Loop([old, new])
        self._cpu_percents: list[float] = []  # the whole machine's, in each round

    def run(self, max_rounds: int) -> Increases:
        """Profile until the increases explain the slowdown, or for `max_rounds`."""
        if self.new.profiler.is_exact:
            max_rounds = min(max_rounds, _MAX_EXACT_ROUNDS)
        psutil.cpu_percent()  # each call measures since the one before
        with self.new.context.listener.progress("Profiles", max_rounds) as advance:
            self.loop.run(max_rounds, self._review_round, lambda: advance(""))
        return self._increases()

    def _increases(self) -> Increases:
        changed = self.changes.changed_functions()
        sample_weight = self.new.sample_weight
        return find_increases(self.old.stacks, self.new.stacks, sample_weight, changed, self.unit)

    def _review_round(self) -> bool:
        """Record the machine's load, and return whether there are enough rounds."""
        self._cpu_percents.append(psutil.cpu_percent())
        extra_rounds = self.loop.rounds - _MIN_ROUNDS
        if extra_rounds < 0 or extra_rounds % _ROUNDS_BETWEEN_TESTS:
            return False
        if self.unit == "bytes":
            return True
        increases = self._increases()
        explained = sum(increase.amount for increase in increases.functions)
        return explained > _EXPLAINED_SHARE * increases.total or self.waits() is not None

    def waits(self) -> tuple[float, float] | None:
        """Return both sides' wall time, if it grew because the new side waits more."""
        if self.unit != "seconds":
            return None
        is_busy = fmean(self._cpu_percents) >= _BUSY_PERCENT
        return wall_times_if_waiting(self.old.profiles, self.new.profiles, is_busy)


def wall_times_if_waiting(
    old: list[Profile], new: list[Profile], is_busy: bool
) -> tuple[float, float] | None:
    """Return both sides' mean wall time, if it grew and CPU time explains under half of that."""
    old_walls = [profile.wall or 0 for profile in old]
    new_walls = [profile.wall or 0 for profile in new]
    old_wall = fmean(old_walls)
    new_wall = fmean(new_walls)
    old_cpu = fmean(profile.cpu or 0 for profile in old)
    new_cpu = fmean(profile.cpu or 0 for profile in new)
    extra_wall = new_wall - old_wall
    extra_cpu = new_cpu - old_cpu
    # More work also means a longer wait for a processor. On a busy machine that can be any amount.
    if is_busy and extra_cpu > max(old_cpu, extra_wall) / 20:
        return None
    # Otherwise the wait is taken to grow in proportion to the work.
    wall_per_cpu_second = min(old_wall / (old_cpu or 1), _MAX_WALL_PER_CPU_SECOND)
    explained_by_work = extra_cpu * max(1, wall_per_cpu_second)
    if has_risen(old_walls, new_walls) and explained_by_work < extra_wall / 2:
        return old_wall, new_wall
    return None


def instructions_to_seconds(increases: Increases, old_seconds: float) -> Increases:
    """Scale counts of instructions to seconds, so that the old side's add up to `old_seconds`."""
    factor = old_seconds / sum(increases.before.values())
    scaled = [
        increase._replace(before=increase.before * factor, after=increase.after * factor)
        for increase in increases.functions
    ]
    return Increases(scaled, _scale(increases.before, factor), _scale(increases.after, factor))
