"""A benchmark at another commit, which runs that commit's code and no other."""

import filecmp
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.errors import BenchError, CommandFailed, NoteError, listed
from agmo_bench.measure.dependencies import harm_to_the_environment, node_modules
from agmo_bench.measure.once import Measurement, Side, set_up
from agmo_bench.measure.sampler import NarrowingFailed, Sampler, Selection
from agmo_bench.measure.scripts import folder_of, named_files
from agmo_bench.model import Baseline, Source
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import names_in
from agmo_bench.system import builds, git
from agmo_bench.system.reads import opened_every_time
from agmo_bench.system.redirect import Redirection, WrongCode
from agmo_bench.system.worktree import copy_into, remove, was_built_before, worktree

_ADVICE = "Only committed files exist there: build with --setup CMD, and bring what git ignores with --carry PATH."


class ScriptWarnings(NamedTuple):
    """What is said of a file that the command names, where it is not at the other commit as it is
    today.
    """

    lacking: str
    differing: str


_OF_TWO_SIDES = ScriptWarnings(
    lacking="The old side lacks {name}, so today's was brought along. It is the same on both sides.",
    differing="{name}, which the command names, differs between the sides. "
    "If it is the benchmark and not the code under test, give both today's with --carry {name}.",
)


class CannotRunThere(BenchError):
    """The benchmark, or its set-up, fails at another commit."""

    def __init__(self, cause: BenchError) -> None:
        super().__init__(f"{cause}\n{_ADVICE}", cause.brief)
        self.cause = cause


def repository(context: Context) -> Path:
    if context.top is None:
        raise BenchError(
            "Running another commit needs a git repository, and this folder is in none. "
            "`agmo-bench ab` needs none."
        )
    return context.top


def baseline_commit(baseline: Baseline | NoteError | None, context: Context, instead: str) -> str:
    """Resolve the baseline's commit. `instead` is the option that names a revision outright."""
    if isinstance(baseline, NoteError):
        raise baseline
    if baseline is None:
        raise BenchError(
            f"There is no baseline, and so no commit to compare with. Name one with {instead} REV."
        )
    return source_commit(Source(baseline.commit, baseline.dirty), context, instead)


def source_commit(source: Source, context: Context, instead: str) -> str:
    if not source.commit or not re.fullmatch(r"[0-9a-fA-F]{4,64}", source.commit):
        raise BenchError(
            "The baseline records no commit. "
            f"Name one with {instead} REV, or update the baseline from a run in git."
        )
    if source.dirty:
        context.warn(
            "The baseline came from a dirty tree. "
            f"Its commit {source.commit[:7]} is run without those uncommitted "
            f"changes, which may not be what was measured then; {instead} REV names another."
        )
    return git.resolve(source.commit, repository(context), "The baseline's commit")


def carried(benchmark: Benchmark, top: Path) -> list[Path]:
    """Check the paths of --carry, and give them from the repository's top."""
    paths = []
    for given in benchmark.carry:
        path = Path(given).absolute()
        path = path.resolve() if path.name == ".." else path.parent.resolve() / path.name
        if not path.exists():
            raise BenchError(
                f"There is no {given} to carry to the old side. Correct --carry, or make it first."
            )
        if path == top or not path.is_relative_to(top) or ".git" in path.relative_to(top).parts:
            raise BenchError(
                f"{given} cannot be carried: "
                "--carry takes a file or a folder inside the repository."
            )
        paths.append(path.relative_to(top))
    return paths


def _bring_scripts(
    benchmark: Benchmark, top: Path, tree: Path, context: Context, warnings: ScriptWarnings
) -> list[Path]:
    """Copy the scripts that an old side lacks, and list them."""
    brought = []
    for name in named_files(benchmark, top):
        if not (tree / name).exists():
            copy_into(tree, top, name)
            brought.append(name)
            context.warn(warnings.lacking.format(name=name))
        elif not filecmp.cmp(top / name, tree / name, shallow=False):
            context.warn(warnings.differing.format(name=name))
    return brought


def _warn_of_neighbours(benchmark: Benchmark, top: Path, context: Context) -> None:
    for word in names_in(benchmark.command):
        path = os.path.normpath(folder_of(benchmark) / word)
        if word.startswith("../") and os.path.exists(path) and not Path(path).is_relative_to(top):  # noqa: PTH110 (never raises)
            context.warn(
                f"{word} is outside the repository, and another commit is run elsewhere. "
                f"Write it as {path}."
            )


def _set_up_there(
    side: Side, tree: Path, copied: Sequence[Path], context: Context, timeout: float | None
) -> None:
    """Bring what git ignores and run --setup. If that fails on a kept build, start afresh."""
    for is_last_try in (not was_built_before(tree), True):
        for path in copied:
            copy_into(tree, repository(context), path)
        folder_of(side.benchmark).mkdir(parents=True, exist_ok=True)
        try:
            set_up(side, context, timeout)
            return
        except CommandFailed as error:
            if is_last_try or error.timed_out:
                raise CannotRunThere(error) from None
        git.run("clean", "-ffdxq", cwd=tree)


def _redirected(benchmark: Benchmark, redirection: Redirection, here: Path) -> Benchmark:
    def turned(command: str) -> str:
        return redirection.command(redirection.with_shared_tools(command, here))

    return benchmark._replace(
        command=turned(benchmark.command),
        prepare=benchmark.prepare and turned(benchmark.prepare),
        file=benchmark.file and redirection.command(benchmark.file),
    )


@contextmanager
def at_commit(
    benchmark: Benchmark,
    commit: str,
    context: Context,
    warnings: ScriptWarnings = _OF_TWO_SIDES,
    setup_timeout: float | None = None,
    may_keep_build: bool = False,
) -> Iterator[Side]:
    """Set up the same benchmark in the same folder of a temporary worktree."""
    top = repository(context)
    here = folder_of(benchmark).relative_to(top)
    copied = list(dict.fromkeys([*carried(benchmark, top), *node_modules(benchmark, top)]))
    _warn_of_neighbours(benchmark, top, context)
    home = None
    if may_keep_build and not benchmark.carry:  # a build may hold what was carried then
        recipe = commit, here, benchmark.setup, benchmark.command
        home = builds.folder_for(top, context.place.vault, *recipe)

    with worktree(top, commit, home) as tree:
        if harm := harm_to_the_environment(benchmark, here, top, tree):
            raise WrongCode(harm)
        redirection = Redirection(top, tree, tree.parent)
        side = Side(
            benchmark._replace(cwd=tree / here),
            f"at commit {commit[:7]}",
            redirection.environment(benchmark.command),
            redirection.check,
            commit=commit,
            tree=tree,
        )
        _set_up_there(side, tree, copied, context, setup_timeout)
        copied += _bring_scripts(benchmark, top, tree, context, warnings)
        yield side._replace(
            benchmark=_redirected(side.benchmark, redirection, here),
            env=redirection.environment(benchmark.command),  # with what --setup made
            copied=tuple(tree / path for path in copied),
        )
        for path in copied:
            remove(tree / path)


@contextmanager
def in_the_checkout(benchmark: Benchmark, context: Context) -> Iterator[Side]:
    """The working tree as the new side, which is started just as an old one is.

    It is not set up yet.
    """
    with tempfile.TemporaryDirectory(prefix="agmo-bench-") as scratch:
        redirection = Redirection(repository(context), repository(context), Path(scratch))
        yield Side(benchmark, "", redirection.environment(benchmark.command), redirection.check)


def try_out(
    side: Side,
    context: Context,
    expected: frozenset[str] = frozenset(),
    timeout: float | None = None,
    selections: Sequence[Selection] = (),
) -> Measurement:
    """Run an old side before it is measured. `timeout` holds beside the benchmark's own."""
    timeouts = filter(None, (timeout, side.benchmark.timeout))
    side = side._replace(benchmark=side.benchmark._replace(timeout=min(timeouts, default=None)))
    sampler = Sampler(side, context, expected)
    sampler.selections = selections
    measured = []

    def run() -> None:
        try:
            measured.append(sampler.measure())
        except NarrowingFailed:
            sampler.selections = ()
            measured.append(sampler.measure())

    on_its_own_code(run, side, context)
    return measured[-1]


def on_its_own_code(run: Callable[[], object], side: Side, context: Context) -> None:
    """See that an old side works, and reads none of the new code."""
    assert side.commit is not None
    top = repository(context)
    changed = [top / name for name in git.changed_files(top, side.commit) if (top / name).is_file()]
    if "AGMO_CHECKOUT" in f"{side.benchmark.command} {side.benchmark.prepare}":
        changed = []  # it is meant
    try:
        with context.listener.progress("Trying the old side", 1):
            read = opened_every_time(run, changed)
    except WrongCode:
        raise
    except BenchError as error:
        raise CannotRunThere(error) from None
    if read:
        raise WrongCode(
            f"The old side reads {listed(sorted(str(path.relative_to(top)) for path in read), 3)} "
            "in the real checkout, "
            "so it would run the new code. "
            "Look for an absolute path in a script, a link into the checkout, or a Python "
            "that is started with -I, -E or a PYTHONPATH of its own. "
            "Use relative paths, or install each side with --setup."
        )
