"""From two revisions, or from two files of stacks, to an explanation."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agmo_bench.commands.explain.changes import Changes
from agmo_bench.commands.explain.checkout import Checkout
from agmo_bench.commands.explain.rounds import (
    Profiled,
    instructions_to_seconds,
    profile_in_turn,
    waits,
)
from agmo_bench.context import Context
from agmo_bench.judge.gains import Gains, find_gains
from agmo_bench.judge.profiles import UNSEEN, Function, Stacks, charged, regrouped
from agmo_bench.measure import profilers
from agmo_bench.measure.fixed_time import fixed_time_harness
from agmo_bench.measure.once import Side, prepare, run_to_success, set_up
from agmo_bench.measure.outside import todays_build_restored
from agmo_bench.measure.profilers.folded import folded_profile
from agmo_bench.measure.revisions import at_commit, in_the_checkout, on_its_own_code, repository
from agmo_bench.report.explanation import Change, Explanation
from agmo_bench.report.figures import counted
from agmo_bench.settings.options import Benchmark, Profiling
from agmo_bench.system import git
from agmo_bench.system.process import Finished
from agmo_bench.vault import files
from agmo_bench.vault.folder import now

_MOST_DIFFS = 3
_FEW_SAMPLES = 50
_LARGEST_PROFILE = 500_000_000  # bytes


def _run_plainly(side: Side, context: Context) -> Finished:
    prepare(side, context)
    return run_to_success(side.command(side.benchmark.command), side, context)


@contextmanager
def _warmed_up(
    benchmark: Benchmark, commit: str | None, context: Context
) -> Iterator[tuple[Side, Finished]]:
    """A commit, or else the working tree. A first run fills the caches of compilers, which is no part of the work."""
    with (
        at_commit(benchmark, commit, context)
        if commit
        else in_the_checkout(benchmark, context) as side
    ):
        if commit:
            on_its_own_code(lambda: _run_plainly(side, context), side, context)
        else:
            set_up(side, context)
        with context.listener.progress("Warming up", 1):
            finished = _run_plainly(side, context)
        yield side, finished


def _profiled(side: Side, context: Context, renamed: dict[str, str]) -> Profiled:
    folder = (side.benchmark.cwd or Path.cwd()).resolve()
    return Profiled(
        side, Checkout(git.find_repository(folder).top or folder, folder, context.secrets, renamed)
    )


def explain_revisions(
    benchmark: Benchmark, profiling: Profiling, good: str, bad: str | None, context: Context
) -> Explanation:
    """Without `bad`, the new side is the working tree."""
    top, started, warned = repository(context), now(), len(context.listener.warnings)
    commits = [good, bad] if bad else [good]
    if not git.changed_files(top, *commits):
        context.warn(f"No tracked file differs from {good[:7]}. Check --good.")
    with (
        todays_build_restored(benchmark, context),
        _warmed_up(benchmark, good, context) as (there, plain),
        _warmed_up(benchmark, bad, context) as (here, _),
    ):
        profiler, refusal = profilers.chosen(
            profiling.profiler, benchmark.command, here.benchmark.cwd or Path()
        )
        if refusal:
            context.warn(
                f"callgrind counts instructions in place of perf, so waiting is not seen. {refusal}"
            )
        harness = fixed_time_harness(benchmark.command, plain, context.secrets)
        old, new = (
            _profiled(there, context, git.renamed_files(top, *commits)),
            _profiled(here, context, {}),
        )
        changes = Changes(old.checkout, new.checkout)
        gains = profile_in_turn(
            old, new, profiler, profiling.rounds, bool(harness), changes, context
        )
        _warn_of_blind_spots(gains, profiler, new.profiles[0].sample, harness, context)
        if gains.found and not harness and not _has_slowed(old, new):
            context.warn(
                "The command as a whole is not surely slower, so the time may only have moved."
            )
        changed = changes.functions()
        named = [gain.function for gain in gains.found]
        top_ones = [gain.caller or gain.function for gain in gains.found[:_MOST_DIFFS]]
        explanation = Explanation(
            started,
            benchmark.command,
            profiler.name,
            _method(profiler, len(new.profiles), good, bad, bool(harness)),
            instructions_to_seconds(gains, plain.cpu_ns / 1e9) if profiler.is_exact else gains,
            by_shares=bool(harness),
            changed={
                one: one in changed for one in named if one in changed or changes.is_known(one)
            },
            changes={
                one: Change(changes.diff(one), changes.commits(one, good))
                for one in top_ones
                if one in changed
            },
            waits=waits(old, new),
            bad=bad or git.resolve("HEAD", top),
            warnings=context.listener.warnings[warned:],
        )
    return context.secrets.masked(explanation)


def _has_slowed(old: Profiled, new: Profiled) -> bool:
    before, after = (sum(sum(stacks.values()) for stacks in side.stacks) for side in (old, new))
    return after > before


def _method(
    profiler: profilers.Profiler, rounds: int, good: str, bad: str | None, by_shares: bool
) -> str:
    sides = f"commit {good[:7]} and " + (f"commit {bad[:7]}" if bad else "the working tree")
    if by_shares:
        figures = "A figure is a function's share of the CPU time."
    elif profiler.is_exact:
        figures = "A time is estimated from the count of instructions."
    else:
        figures = "A time is the mean CPU time of one run, with the machine's drift between the sides taken out."
    return (
        f"{profiler.name} profiled {sides} in turn, {counted(rounds, 'time')} each. {figures} "
        "It covers the function's own lines and the libraries that they call."
    )


def _warn_of_blind_spots(
    gains: Gains, profiler: profilers.Profiler, sample: float, harness: str | None, context: Context
) -> None:
    times = regrouped(gains.after, charged)
    total = sum(times.values())
    if harness:
        context.warn(
            f"The harness ({harness}) runs for a fixed time, so shares of that time are compared. A share also grows when other code "
            "gets faster, and cannot grow where it is nearly all. For seconds, give it a fixed number of iterations."
        )
    if unseen := times.get(Function(UNSEEN.name)):
        context.warn(
            f"{profiler.name} did not see {unseen / total:.0%} of the CPU time, which went to other programs or to "
            "processes that were too short. Try another --profiler."
        )
    if total < _FEW_SAMPLES * sample:
        context.warn(
            "The command is too short for a good profile. Give it half a second of work or more."
        )
    elif not any(function.is_ours for function in times):
        context.warn(
            f"{profiler.name} saw none of this repository's code. Check the command, or try another --profiler."
        )
    elif profiler in (profilers.PERF, profilers.CALLGRIND) and not _has_source_files(gains.after):
        context.warn(
            "The program has no debug information, so files and changes are unknown. "
            "Build it with -g, or with debug = true in Cargo's profile."
        )


def _has_source_files(stacks: Stacks) -> bool:
    return any(
        function.is_ours and Path(function.file).suffix not in ("", ".so", ".out")
        for stack in stacks
        for function in stack
    )


def explain_files(before: Path, after: Path, rate: float, context: Context) -> Explanation:
    checkout = Checkout(context.top or Path.cwd().resolve(), Path.cwd(), context.secrets)
    sides = []
    for path in (before, after):
        profile = folded_profile(
            files.decode(path, files.read_bytes(path, _LARGEST_PROFILE)), path, rate
        )
        sides.append(checkout.stacks(profile))
    context.warn(
        "One profile a side cannot show how far the machine drifts, so only large gains are listed."
    )
    method = f"The stacks are those of {before.name} and {after.name}, taken as {rate:g} samples a second."
    gains = find_gains(sides[:1], sides[1:], 1 / rate, (), by_shares=False)
    explanation = Explanation(
        now(), "", "folded", context.secrets.mask(method), gains, warnings=context.listener.warnings
    )
    return context.secrets.masked(explanation)
