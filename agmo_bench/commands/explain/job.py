"""Build an explanation from two revisions, or from two files of folded stacks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from agmo_bench.commands.explain.changes import SourceChanges
from agmo_bench.commands.explain.focus import (
    Focus,
    FocusFinder,
    choose_combination,
    is_memory_metric,
)
from agmo_bench.commands.explain.rounds import ProfiledSide, Rounds, instructions_to_seconds
from agmo_bench.commands.explain.sources import SourceFiles
from agmo_bench.context import Context
from agmo_bench.judge.explanation import Explanation, FunctionChange
from agmo_bench.judge.increases import Increases, find_increases
from agmo_bench.judge.profiles import (
    UNSEEN,
    Function,
    ProfileUnit,
    Stacks,
    charged_function,
    sum_stacks_by,
)
from agmo_bench.measure.fixed_time import printed_metrics
from agmo_bench.measure.installs import restore_build_afterwards
from agmo_bench.measure.profilers import CALLGRIND, MASSIF, PERF, Profiler, choose_profilers
from agmo_bench.measure.profilers.folded import parse_folded
from agmo_bench.measure.revisions import (
    require_repository,
    run_on_own_code,
    side_at_commit,
    side_in_checkout,
)
from agmo_bench.measure.scripts import working_folder
from agmo_bench.measure.side import Side, prepare, run_checked, set_up
from agmo_bench.model import Metric, Verdict
from agmo_bench.report.formatting import pluralised
from agmo_bench.settings.options import Benchmark, Options, Profiling
from agmo_bench.system import git
from agmo_bench.system.process import FinishedProcess
from agmo_bench.vault import files
from agmo_bench.vault.folder import now

_MAX_DIFFS = 3
_MIN_SAMPLES = 50  # for a good profile
_MAX_FOLDED_BYTES = 500_000_000
# What a function's figure means in these units. In the others, the profiler says.
_FIGURE_BY_UNIT: dict[ProfileUnit, str] = {
    "iteration": "a function's part of the time that the harness gave for one iteration",
    "share": "a function's share of the CPU time",
}


def explain_revisions(
    options: Options, good: str, bad: str | None, regressions: Sequence[Verdict], context: Context
) -> Explanation:
    """Profile a good commit against a bad one, or against the working tree.

    `regressions` are those that are known already, the worst first.
    """
    top = require_repository(context)
    started = now()
    earlier_warning_count = len(context.listener.warnings)
    commits = [good, bad] if bad else [good]
    if not git.changed_files(top, *commits):
        context.warn(f"No tracked file differs from {good[:7]}. Check --good.")
    regressed = [verdict.name for verdict in regressions]
    benchmark, regressed = choose_combination(options.benchmark, regressed, context)
    benchmark = benchmark._replace(count=False, warmup=0)

    with (
        restore_build_afterwards(benchmark, context),
        _ready_side(benchmark, good, context) as old_side,
        _ready_side(benchmark, bad, context) as new_side,
    ):
        profilers = _profilers_to_try(options.profiling, regressions, new_side.benchmark, context)
        finder = FocusFinder(old_side, new_side, partial(_warm_up, context=context), context)
        focus = finder.find(regressed, profilers[0].measures_memory)
        _warm_up(old_side, context, focus.arguments)
        old_sources = _sources_of(old_side, context, git.renamed_files(top, *commits))
        new_sources = _sources_of(new_side, context, {})
        for profiler in profilers:
            old = ProfiledSide(old_side, old_sources, profiler, focus, context)
            new = ProfiledSide(new_side, new_sources, profiler, focus, context)
            rounds = Rounds(old, new, _unit(profiler, focus))
            increases = rounds.run(options.profiling.rounds)
            if any(increase.function.is_in_project for increase in increases.functions):
                break
        _warn_of_blind_spots(increases, rounds, context)
        if profiler is CALLGRIND and not focus.timing:
            finished = _run_unprofiled(old_side, context, focus.arguments)
            increases = instructions_to_seconds(increases, finished.cpu_ns / 1e9)
        explanation = Explanation(
            started,
            options.benchmark.command,
            profiler.name,
            _describe_method(rounds, good, bad),
            increases,
            rounds.unit,
            focus.narrowed_to,
            waits=rounds.waits(),
            bad=bad or git.resolve("HEAD", top),
            warnings=context.listener.warnings[earlier_warning_count:],
        )
        return context.secrets.mask_record(_add_changes(explanation, rounds.changes, good))


def explain_files(before: Path, after: Path, rate: float, context: Context) -> Explanation:
    """Compare two files of folded stacks, which were sampled `rate` times a second."""
    sources = SourceFiles(context.top or Path.cwd().resolve(), Path.cwd(), context.secrets)

    def read_stacks(path: Path) -> Stacks:
        text = files.decode(path, files.read_bytes(path, _MAX_FOLDED_BYTES))
        return sources.function_stacks(parse_folded(text, path, rate))

    old = read_stacks(before)
    new = read_stacks(after)
    context.warn(
        "With one profile of each side the noise is unknown, so only large increases are listed."
    )
    method = context.secrets.mask(
        f"The stacks are those of {before.name} and {after.name}, "
        f"taken as {rate:g} samples a second."
    )
    increases = find_increases([old], [new], 1 / rate, ())
    warnings = context.listener.warnings
    explanation = Explanation(now(), "", "folded", method, increases, warnings=warnings)
    return context.secrets.mask_record(explanation)


@contextmanager
def _ready_side(benchmark: Benchmark, commit: str | None, context: Context) -> Iterator[Side]:
    """Set up a commit as a side, or the working tree if `commit` is None."""
    if commit:
        with side_at_commit(benchmark, commit, context) as side:
            yield side
    else:
        with side_in_checkout(benchmark, context) as side:
            set_up(side, context)
            yield side


def _run_unprofiled(side: Side, context: Context, arguments: str) -> FinishedProcess:
    prepare(side, context)
    return run_checked(side.benchmark_command(arguments), side, context)


def _warm_up(side: Side, context: Context, arguments: str = "") -> tuple[Metric, ...]:
    """Run a side once, which fills the caches of compilers, and return the metrics it printed."""
    run = partial(_run_unprofiled, side, context, arguments)
    if side.commit:
        finished = run_on_own_code(run, side, context)
    else:
        with context.listener.progress("Warming up", 1):
            finished = run()
    return printed_metrics(finished, context.secrets)


def _sources_of(side: Side, context: Context, renamed: Mapping[str, str]) -> SourceFiles:
    folder = working_folder(side.benchmark)
    top = git.find_repository(folder).top or folder
    return SourceFiles(top, folder, context.secrets, renamed)


def _profilers_to_try(
    profiling: Profiling, regressions: Sequence[Verdict], benchmark: Benchmark, context: Context
) -> list[Profiler]:
    """Choose the profilers. By default they measure memory if the worst regression is of memory."""
    of_memory = profiling.memory
    if of_memory is None:
        of_memory = bool(regressions) and is_memory_metric(regressions[0].metric)
    folder = benchmark.cwd or Path()
    profilers, problem = choose_profilers(profiling.profiler, benchmark.command, folder, of_memory)
    if problem:
        context.warn(
            f"callgrind counts instructions in place of perf, so waiting is not seen. {problem}"
        )
    return profilers


def _unit(profiler: Profiler, focus: Focus) -> ProfileUnit:
    """Return what the functions are weighed in."""
    if profiler.measures_memory:
        return "bytes"
    if focus.timing:
        return "iteration"
    return "share" if focus.harness else "seconds"


def _add_changes(explanation: Explanation, changes: SourceChanges, good: str) -> Explanation:
    """Add which of the functions changed, and the diffs and commits of the top ones."""
    changed = changes.changed_functions()
    increases = explanation.increases.functions
    has_changed = {}
    for increase in increases:
        if increase.function in changed or changes.is_checkable(increase.function):
            has_changed[increase.function] = increase.function in changed
    details = {}
    for increase in increases[:_MAX_DIFFS]:
        function = increase.caller or increase.function
        if function in changed:
            commits = changes.commits(function, good)
            details[function] = FunctionChange(changes.diff(function), commits)
    return explanation._replace(changed=has_changed, changes=details)


def _describe_method(rounds: Rounds, good: str, bad: str | None) -> str:
    """Say how the profiles were made, and what their figures mean."""
    profiler = rounds.new.profiler
    new_side = f"commit {bad[:7]}" if bad else "the working tree"
    times = pluralised(rounds.loop.rounds, "time")
    figure = _FIGURE_BY_UNIT.get(rounds.unit, profiler.figure)
    return (
        f"{profiler.name} profiled commit {good[:7]} and {new_side} in turn, {times} each. "
        f"A figure is {figure}. It covers the function's own lines and the "
        "libraries that they call."
    )


def _warn_of_blind_spots(increases: Increases, rounds: Rounds, context: Context) -> None:
    """Warn of whatever the profiles could not show."""
    profiler = rounds.new.profiler
    weights = sum_stacks_by(increases.after, charged_function)  # by function
    total = sum(weights.values())
    if rounds.unit == "share":
        context.warn(
            f"The harness ({rounds.new.focus.harness}) runs several benchmarks for a fixed time, "
            "so shares of that time are compared. "
            "That hides a slowdown in a function that takes nearly all of its benchmark's time. "
            "For seconds, have the command run one benchmark."
        )
    is_slower = rounds.new.total_weight() > rounds.old.total_weight()
    if increases.functions and rounds.unit == "seconds" and not is_slower:
        context.warn(
            "The command as a whole is not measurably slower, "
            "so time may only have moved from one function to another."
        )
    if unseen := weights.get(Function(UNSEEN.name)):
        context.warn(
            f"{profiler.name} did not see {unseen / total:.0%} of the CPU time, which went to "
            "other programs or to processes that were too short. Try another --profiler."
        )
    is_native = profiler in (PERF, CALLGRIND, MASSIF)
    if total < _MIN_SAMPLES * rounds.new.sample_weight and not profiler.measures_memory:
        context.warn(
            "The command is too short for a good profile. Give it half a second of work or more."
        )
    elif not any(function.is_in_project for function in weights):
        context.warn(
            f"{profiler.name} saw none of this repository's code. "
            "Check the command, or try another --profiler."
        )
    elif is_native and not _has_source_files(increases.after):
        context.warn(
            "The program has no debug information, so files and changes are unknown. "
            "Build it with -g, or with debug = true in Cargo's profile."
        )


def _has_source_files(stacks: Stacks) -> bool:
    """Return whether any of the project's functions is placed in a source file, not in a binary."""
    for stack in stacks:
        for function in stack:
            if function.is_in_project and Path(function.file).suffix not in ("", ".so", ".out"):
                return True
    return False
