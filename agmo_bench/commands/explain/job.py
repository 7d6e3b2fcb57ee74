"""From two revisions, or from two files of stacks, to an explanation."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from agmo_bench.commands.explain.changes import SourceChanges
from agmo_bench.commands.explain.checkout import SourceFiles
from agmo_bench.commands.explain.focus import Focus, FocusFinder, is_of_memory, with_one_combination
from agmo_bench.commands.explain.rounds import ProfiledSide, Rounds, instructions_to_seconds
from agmo_bench.context import Context
from agmo_bench.judge.explanation import Explanation, FunctionChange
from agmo_bench.judge.gains import Gains, find_gains
from agmo_bench.judge.profiles import UNSEEN, Function, Stacks, Unit, charged, regrouped
from agmo_bench.measure import profilers
from agmo_bench.measure.fixed_time import printed_metrics
from agmo_bench.measure.once import Side, prepare, run_to_success, set_up
from agmo_bench.measure.outside import todays_build_restored
from agmo_bench.measure.profilers.folded import folded_profile
from agmo_bench.measure.revisions import at_commit, in_the_checkout, on_its_own_code, repository
from agmo_bench.model import Metric, Verdict
from agmo_bench.report.figures import counted
from agmo_bench.settings.options import Benchmark, Profiling
from agmo_bench.system import git
from agmo_bench.system.process import FinishedProcess
from agmo_bench.vault import files
from agmo_bench.vault.folder import now

_MOST_DIFFS = 3
_FEW_SAMPLES = 50
_LARGEST_PROFILE = 500_000_000  # bytes
_FIGURES: dict[Unit, str] = {
    "iteration": "a function's part of the time that the harness gave for one iteration",
    "share": "a function's share of the CPU time",
}


def _run_plainly(side: Side, arguments: str, context: Context) -> FinishedProcess:
    prepare(side, context)
    return run_to_success(side.command_with(arguments), side, context)


def _warm_up(side: Side, arguments: str, context: Context) -> tuple[Metric, ...]:
    """Run a side once, which fills the caches of compilers, and give what it printed."""
    runs: list[FinishedProcess] = []

    def run() -> None:
        runs.append(_run_plainly(side, arguments, context))

    if side.commit:
        on_its_own_code(run, side, context)
    else:
        with context.listener.progress("Warming up", 1):
            run()
    return printed_metrics(runs[-1], context.secrets)


@contextmanager
def _set_up(benchmark: Benchmark, commit: str | None, context: Context) -> Iterator[Side]:
    """Get a commit ready, or else the working tree."""
    if commit:
        with at_commit(benchmark, commit, context) as side:
            yield side
    else:
        with in_the_checkout(benchmark, context) as side:
            set_up(side, context)
            yield side


def _checkout_of(side: Side, context: Context, renamed: dict[str, str]) -> SourceFiles:
    folder = (side.benchmark.cwd or Path.cwd()).resolve()
    return SourceFiles(git.find_repository(folder).top or folder, folder, context.secrets, renamed)


def _profilers(
    profiling: Profiling, suspects: Sequence[Verdict], benchmark: Benchmark, context: Context
) -> list[profilers.Profiler]:
    of_memory = profiling.memory
    if of_memory is None:
        of_memory = bool(suspects) and is_of_memory(suspects[0].metric)
    folder = benchmark.cwd or Path()
    chosen, refusal = profilers.chosen(profiling.profiler, benchmark.command, folder, of_memory)
    if refusal:
        context.warn(
            f"callgrind counts instructions in place of perf, so waiting is not seen. {refusal}"
        )
    return chosen


def _unit(profiler: profilers.Profiler, focus: Focus) -> Unit:
    if profiler.is_of_memory:
        return "bytes"
    if focus.timing:
        return "iteration"
    return "share" if focus.harness else "seconds"


def explain_revisions(
    benchmark: Benchmark,
    profiling: Profiling,
    revisions: tuple[str, str | None],
    context: Context,
    suspects: Sequence[Verdict] = (),
) -> Explanation:
    """Profile a good revision and a bad one, or the working tree.

    `suspects` are known regressions.
    """
    good, bad = revisions
    top = repository(context)
    started = now()
    warned = len(context.listener.warnings)
    commits = [good, bad] if bad else [good]
    if not git.changed_files(top, *commits):
        context.warn(f"No tracked file differs from {good[:7]}. Check --good.")
    command = benchmark.command
    benchmark, names = with_one_combination(benchmark, [one.name for one in suspects], context)
    benchmark = benchmark._replace(count=False, warmup=0)

    with (
        todays_build_restored(benchmark, context),
        _set_up(benchmark, good, context) as there,
        _set_up(benchmark, bad, context) as here,
    ):
        chosen = _profilers(profiling, suspects, here.benchmark, context)
        finder = FocusFinder(there, here, partial(_warm_up, context=context), context)
        focus = finder.focus(names, chosen[0].is_of_memory)
        _warm_up(there, focus.arguments, context)
        old_files = _checkout_of(there, context, git.renamed_files(top, *commits))
        new_files = _checkout_of(here, context, {})
        for profiler in chosen:
            old = ProfiledSide(there, old_files, profiler, focus, context)
            new = ProfiledSide(here, new_files, profiler, focus, context)
            rounds = Rounds(old, new, _unit(profiler, focus))
            gains = rounds.run(profiling.rounds)
            if any(gain.function.is_ours for gain in gains.found):
                break
        _warn_of_blind_spots(gains, rounds, context)
        if profiler is profilers.CALLGRIND and not focus.timing:
            gains = instructions_to_seconds(
                gains, _run_plainly(there, focus.arguments, context).cpu_ns / 1e9
            )
        explanation = Explanation(
            started,
            command,
            profiler.name,
            _method(rounds, good, bad),
            gains,
            rounds.unit,
            focus.narrowed_to,
            waits=rounds.waits(),
            bad=bad or git.resolve("HEAD", top),
            warnings=context.listener.warnings[warned:],
        )
        return context.secrets.masked(_with_changes(explanation, rounds.changes, good))


def _with_changes(explanation: Explanation, changes: SourceChanges, good: str) -> Explanation:
    """Add which of the functions changed, and how the top ones did."""
    changed = changes.functions()
    found = explanation.gains.found
    known = [gain.function for gain in found]
    known = [one for one in known if one in changed or changes.is_known(one)]
    top_ones = [gain.caller or gain.function for gain in found[:_MOST_DIFFS]]
    return explanation._replace(
        changed={one: one in changed for one in known},
        changes={
            one: FunctionChange(changes.diff(one), changes.commits(one, good))
            for one in top_ones
            if one in changed
        },
    )


def _has_slowed(rounds: Rounds) -> bool:
    def total(side: ProfiledSide) -> float:
        return sum(sum(stacks.values()) for stacks in side.stacks)

    return total(rounds.new) > total(rounds.old)


def _method(rounds: Rounds, good: str, bad: str | None) -> str:
    profiler = rounds.new.profiler
    new_side = f"commit {bad[:7]}" if bad else "the working tree"
    times = counted(rounds.loop.rounds, "time")
    figure = _FIGURES.get(rounds.unit, profiler.figure)
    return (
        f"{profiler.name} profiled commit {good[:7]} and {new_side} in turn, {times} each. "
        f"A figure is {figure}. It covers the function's own lines and the "
        "libraries that they call."
    )


def _warn_of_blind_spots(gains: Gains, rounds: Rounds, context: Context) -> None:
    profiler = rounds.new.profiler
    times = regrouped(gains.after, charged)
    total = sum(times.values())
    if rounds.unit == "share":
        context.warn(
            f"The harness ({rounds.new.focus.harness}) runs several benchmarks for a fixed time, "
            "so shares of that time are compared. "
            "A share cannot grow where it is nearly all of its benchmark. "
            "For seconds, have the command run one benchmark."
        )
    if gains.found and rounds.unit == "seconds" and not _has_slowed(rounds):
        context.warn(
            "The command as a whole is not surely slower, so the time may only have moved."
        )
    if unseen := times.get(Function(UNSEEN.name)):
        context.warn(
            f"{profiler.name} did not see {unseen / total:.0%} of the CPU time, "
            "which went to other programs or to "
            "processes that were too short. Try another --profiler."
        )
    is_native = profiler in (profilers.PERF, profilers.CALLGRIND, profilers.MASSIF)
    if total < _FEW_SAMPLES * rounds.new.sample and not profiler.is_of_memory:
        context.warn(
            "The command is too short for a good profile. Give it half a second of work or more."
        )
    elif not any(function.is_ours for function in times):
        context.warn(
            f"{profiler.name} saw none of this repository's code. "
            "Check the command, or try another --profiler."
        )
    elif is_native and not _has_source_files(gains.after):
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
    checkout = SourceFiles(context.top or Path.cwd().resolve(), Path.cwd(), context.secrets)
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
    gains = find_gains(sides[:1], sides[1:], 1 / rate, ())
    explanation = Explanation(
        now(), "", "folded", context.secrets.mask(method), gains, warnings=context.listener.warnings
    )
    return context.secrets.masked(explanation)
