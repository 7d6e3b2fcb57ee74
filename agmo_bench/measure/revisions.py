"""Set up a benchmark at another commit, so that it runs that commit's code and no other."""

import filecmp
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from agmo_bench.context import Context
from agmo_bench.errors import BenchError, CommandFailed, NoteError, join_names
from agmo_bench.measure.dependencies import node_modules_to_copy, unsafe_install_reason
from agmo_bench.measure.sampler import NarrowingFailed, Sampler, Selection
from agmo_bench.measure.scripts import named_files, working_folder
from agmo_bench.measure.side import Measurement, Side, set_up
from agmo_bench.model import Baseline, Source
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import possible_file_names
from agmo_bench.system import builds, git
from agmo_bench.system.redirect import Redirection, WrongCode
from agmo_bench.system.worktree import copy_into, remove_path, was_built_before, worktree

Result = TypeVar("Result")


class ScriptWarnings(NamedTuple):
    """The warnings for a file that the command names. Each is a template with `{name}`."""

    lacking: str  # the other commit lacks the file
    differing: str  # the other commit has another version of it


_TWO_SIDES_WARNINGS = ScriptWarnings(
    lacking=(
        "The old side lacks {name}, so today's was brought along. It is the same on both sides."
    ),
    differing=(
        "{name}, which the command names, differs between the sides. If it is the benchmark and "
        "not the code under test, give both today's with --carry {name}."
    ),
)


class FailsAtCommit(BenchError):
    """The benchmark, or its set-up, fails at another commit."""

    def __init__(self, cause: BenchError) -> None:
        advice = (
            "Only committed files exist there: build with --setup CMD, "
            "and bring what git ignores with --carry PATH."
        )
        super().__init__(f"{cause}\n{advice}", cause.brief)
        self.cause = cause


def require_repository(context: Context) -> Path:
    """Return the top folder of the checkout, or raise if there is none."""
    if context.top is None:
        raise BenchError(
            "Running another commit needs a git repository, and this folder is in none. "
            "To compare two commands without git, use `agmo-bench ab`."
        )
    return context.top


def baseline_commit(baseline: Baseline | NoteError | None, context: Context, option: str) -> str:
    """Return the full id of the baseline's commit. Errors suggest `option` to name another."""
    if isinstance(baseline, NoteError):
        raise baseline
    if baseline is None:
        raise BenchError(
            f"There is no baseline, and so no commit to compare with. Name one with {option} REV."
        )
    return source_commit(Source(baseline.commit, baseline.dirty), context, option)


def source_commit(source: Source, context: Context, option: str) -> str:
    """Return the full id of the commit that a baseline's value came from, and warn if dirty."""
    if not source.commit or not re.fullmatch(r"[0-9a-fA-F]{4,64}", source.commit):
        raise BenchError(
            "The baseline records no commit. "
            f"Name one with {option} REV, or update the baseline from a run in git."
        )
    if source.dirty:
        context.warn(
            "The baseline came from a dirty tree. "
            f"Its commit {source.commit[:7]} is run without those uncommitted "
            f"changes, which may not be what was measured then; {option} REV names another."
        )
    return git.resolve(source.commit, require_repository(context), "The baseline's commit")


def carried_paths(benchmark: Benchmark, top: Path) -> list[Path]:
    """Check the paths of --carry, and return them relative to the repository's top."""
    paths = []
    for typed in benchmark.carry:
        path = Path(typed).absolute()
        # The last part is not resolved, so that a link is carried under its own name.
        path = path.resolve() if path.name == ".." else path.parent.resolve() / path.name
        if not path.exists():
            raise BenchError(
                f"There is no {typed} to carry to the old side. Correct --carry, or make it first."
            )
        is_inside = path != top and path.is_relative_to(top)
        if not is_inside or ".git" in path.relative_to(top).parts:
            raise BenchError(
                f"{typed} cannot be carried: "
                "--carry takes a file or a folder inside the repository."
            )
        paths.append(path.relative_to(top))
    return paths


def _copy_missing_scripts(
    benchmark: Benchmark, top: Path, tree: Path, context: Context, warnings: ScriptWarnings
) -> list[Path]:
    """Copy the scripts that an old side lacks, and list them. Warn of those that differ."""
    copied = []
    for name in named_files(benchmark, top):
        if not (tree / name).exists():
            copy_into(tree, top, name)
            copied.append(name)
            context.warn(warnings.lacking.format(name=name))
        elif not filecmp.cmp(top / name, tree / name, shallow=False):
            context.warn(warnings.differing.format(name=name))
    return copied


def _warn_of_outside_paths(benchmark: Benchmark, top: Path, context: Context) -> None:
    """Warn of relative paths that leave the repository, since they lead nowhere from a worktree."""
    for word in possible_file_names(benchmark.command):
        if not word.startswith("../"):
            continue
        path = os.path.normpath(working_folder(benchmark) / word)
        exists = os.path.exists(path)  # noqa: PTH110 (never raises)
        if exists and not Path(path).is_relative_to(top):
            context.warn(
                f"{word} is outside the repository, so another commit, "
                "which runs in a temporary folder, will not find it. "
                f"Write it as {path}."
            )


def _set_up_worktree(
    side: Side, tree: Path, to_copy: Sequence[Path], context: Context, timeout: float | None
) -> None:
    """Copy files in and run --setup. If that fails on a kept build, clean it and try once more."""
    may_retry = was_built_before(tree)
    while True:
        for path in to_copy:
            copy_into(tree, require_repository(context), path)
        working_folder(side.benchmark).mkdir(parents=True, exist_ok=True)
        try:
            set_up(side, context, timeout)
            return
        except CommandFailed as error:
            if not may_retry or error.timed_out:
                raise FailsAtCommit(error) from None
        git.run("clean", "-ffdxq", cwd=tree)
        may_retry = False


def _redirect(benchmark: Benchmark, redirection: Redirection, subfolder: Path) -> Benchmark:
    """Point the benchmark's command, --prepare and --file at the old side."""

    def redirect_command(text: str) -> str:
        return redirection.redirect_paths(redirection.use_shared_tools(text, subfolder))

    prepare = benchmark.prepare
    file = benchmark.file
    return benchmark._replace(
        command=redirect_command(benchmark.command),
        prepare=redirect_command(prepare) if prepare else prepare,
        file=redirection.redirect_paths(file) if file else file,
    )


@contextmanager
def side_at_commit(
    benchmark: Benchmark,
    commit: str,
    context: Context,
    warnings: ScriptWarnings = _TWO_SIDES_WARNINGS,
    setup_timeout: float | None = None,
    may_keep_build: bool = False,
) -> Iterator[Side]:
    """Yield the benchmark as a side that is set up in a temporary worktree of a commit."""
    top = require_repository(context)
    subfolder = working_folder(benchmark).relative_to(top)
    copied = carried_paths(benchmark, top) + node_modules_to_copy(benchmark, top)
    copied = list(dict.fromkeys(copied))
    _warn_of_outside_paths(benchmark, top, context)
    cache_folder = None
    if may_keep_build and not benchmark.carry:  # a kept build could hold stale carried files
        recipe = (commit, subfolder, benchmark.setup, benchmark.command)
        cache_folder = builds.make_cache_folder(top, context.place.vault, *recipe)

    with worktree(top, commit, cache_folder) as tree:
        if reason := unsafe_install_reason(benchmark, subfolder, top, tree):
            raise WrongCode(reason)
        redirection = Redirection(top, tree, tree.parent)
        side = Side(
            benchmark._replace(cwd=tree / subfolder),
            label=f"at commit {commit[:7]}",
            env=redirection.environment(benchmark.command),
            check=redirection.check,
            commit=commit,
            tree=tree,
        )
        _set_up_worktree(side, tree, copied, context, setup_timeout)
        copied += _copy_missing_scripts(benchmark, top, tree, context, warnings)
        yield side._replace(
            benchmark=_redirect(side.benchmark, redirection, subfolder),
            env=redirection.environment(benchmark.command),  # again, to see what --setup made
            copied=tuple(tree / path for path in copied),
        )
        for path in copied:
            remove_path(tree / path)


@contextmanager
def side_in_checkout(benchmark: Benchmark, context: Context) -> Iterator[Side]:
    """Yield the working tree as a side, with the same hooks as an old side. It is not set up."""
    top = require_repository(context)
    with tempfile.TemporaryDirectory(prefix="agmo-bench-") as scratch:
        redirection = Redirection(top, top, Path(scratch))
        env = redirection.environment(benchmark.command)
        yield Side(benchmark, env=env, check=redirection.check)


def trial_run(
    side: Side,
    context: Context,
    expected: frozenset[str] = frozenset(),
    timeout: float | None = None,
    selections: Sequence[Selection] = (),
) -> Measurement:
    """Make a trial run of an old side. The shorter of `timeout` and the benchmark's own applies."""
    timeouts = [seconds for seconds in (timeout, side.benchmark.timeout) if seconds]
    benchmark = side.benchmark._replace(timeout=min(timeouts, default=None))
    side = side._replace(benchmark=benchmark)
    sampler = Sampler(side, context, expected)
    sampler.selections = selections

    def measure() -> Measurement:
        try:
            return sampler.measure()
        except NarrowingFailed:
            sampler.selections = ()
            return sampler.measure()

    return run_on_own_code(measure, side, context)


def run_on_own_code(run: Callable[[], Result], side: Side, context: Context) -> Result:
    """Call `run`, which runs an old side, and raise if that fails or reads any of the new code."""
    assert side.commit is not None
    top = require_repository(context)
    changed = [top / name for name in git.changed_files(top, side.commit)]
    forbidden = [path for path in changed if path.is_file()]
    if "AGMO_CHECKOUT" in f"{side.benchmark.command} {side.benchmark.prepare}":
        forbidden = []  # the command reads the checkout on purpose
    from agmo_bench.system.reads import opened_every_time  # only pairs need watchdog

    results = []
    try:
        with context.listener.progress("Trying the old side", 1):
            opened = opened_every_time(lambda: results.append(run()), forbidden)
    except WrongCode:
        raise
    except BenchError as error:
        raise FailsAtCommit(error) from None
    if opened:
        names = sorted(str(path.relative_to(top)) for path in opened)
        raise WrongCode(
            f"The old side reads {join_names(names, 3)} in the real checkout, "
            "so it would run the new code. "
            "Look for an absolute path in a script, a link into the checkout, or a Python "
            "that is started with -I, -E or a PYTHONPATH of its own. "
            "Use relative paths, or install each side with --setup."
        )
    return results[-1]
