"""A benchmark at another commit, which runs that commit's code and no other."""

import filecmp
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.errors import BenchError, CommandFailed, NoteError, listed
from agmo_bench.measure.differences import NODE_MODULES
from agmo_bench.measure.once import Measurement, Side, set_up
from agmo_bench.measure.sampler import Sampler
from agmo_bench.model import Baseline, Source
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import names_in
from agmo_bench.system import git
from agmo_bench.system.reads import opened_during
from agmo_bench.system.redirect import Redirection, WrongCode
from agmo_bench.system.worktree import copy_into, worktree

_ADVICE = "Only committed files exist there: build with --setup CMD, and bring what git ignores with --carry PATH."


class ScriptWarnings(NamedTuple):
    """What is said of a file that the command names, where it is not at the other commit as it is today."""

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
            "Running another commit needs a git repository, and this folder is in none. `agmo-bench ab` needs none."
        )
    return context.top


def baseline_commit(baseline: Baseline | NoteError | None, context: Context, instead: str) -> str:
    """`instead` is the option that names a revision outright."""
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
            f"The baseline records no commit. Name one with {instead} REV, or update the baseline from a run in git."
        )
    if source.dirty:
        context.warn(
            f"The baseline came from a dirty tree. Its commit {source.commit[:7]} is run without those uncommitted "
            f"changes, which may not be what was measured then; {instead} REV names another."
        )
    return git.resolve(source.commit, repository(context), "The baseline's commit")


def _folder_of(benchmark: Benchmark) -> Path:
    return (benchmark.cwd or Path.cwd()).resolve()


def _node_modules(benchmark: Benchmark, top: Path) -> list[Path]:
    """The installed packages that an old side gets a copy of, unless --setup installs its own."""
    here = _folder_of(benchmark).relative_to(top)
    paths = [] if benchmark.setup else [folder / NODE_MODULES for folder in (here, *here.parents)]
    return [path for path in paths if (top / path).is_dir() and git.is_ignored(top / path, top)]


def carried(benchmark: Benchmark, top: Path) -> list[Path]:
    """From the repository's top."""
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
                f"{given} cannot be carried: --carry takes a file or a folder inside the repository."
            )
        paths.append(path.relative_to(top))
    return paths


def _is_text(path: Path) -> bool:
    with path.open("rb") as file:
        return b"\0" not in file.read(8000)


def named_files(benchmark: Benchmark, top: Path) -> Iterator[Path]:
    """The text files that the command names and git does not ignore, from the repository's top."""
    for word in names_in(f"{benchmark.command} {benchmark.prepare or ''}"):
        if (
            len(word) < 255
            and (path := _folder_of(benchmark) / word).is_file()
            and word != benchmark.file
        ):
            path = path.resolve()
            if path.is_relative_to(top) and _is_text(path) and not git.is_ignored(path, top):
                yield path.relative_to(top)


def _bring_scripts(
    benchmark: Benchmark, top: Path, tree: Path, context: Context, warnings: ScriptWarnings
) -> list[Path]:
    """Copy the scripts that an old side lacks, and list them."""
    brought = []
    for name in dict.fromkeys(named_files(benchmark, top)):
        if not (tree / name).exists():
            copy_into(tree, top, name)
            brought.append(name)
            context.warn(warnings.lacking.format(name=name))
        elif not filecmp.cmp(top / name, tree / name, shallow=False):
            context.warn(warnings.differing.format(name=name))
    return brought


def _warn_of_neighbours(benchmark: Benchmark, top: Path, context: Context) -> None:
    for word in names_in(benchmark.command):
        path = os.path.normpath(_folder_of(benchmark) / word)
        if word.startswith("../") and os.path.exists(path) and not Path(path).is_relative_to(top):  # noqa: PTH110 (never raises)
            context.warn(
                f"{word} is outside the repository, and another commit is run elsewhere. Write it as {path}."
            )


@contextmanager
def at_commit(
    benchmark: Benchmark,
    commit: str,
    context: Context,
    warnings: ScriptWarnings = _OF_TWO_SIDES,
    setup_timeout: float | None = None,
) -> Iterator[Side]:
    """The same benchmark, set up in the same folder of a temporary worktree."""
    top = repository(context)
    here, paths = _folder_of(benchmark).relative_to(top), carried(benchmark, top)
    _warn_of_neighbours(benchmark, top, context)
    with worktree(top, commit) as tree:
        paths = list(dict.fromkeys([*paths, *_node_modules(benchmark, top)]))
        for path in paths:
            copy_into(tree, top, path)
        (tree / here).mkdir(parents=True, exist_ok=True)
        redirection = Redirection(top, tree, tree.parent)
        there = benchmark._replace(cwd=tree / here)
        side = Side(
            there,
            f"at commit {commit[:7]}",
            redirection.environment(benchmark.command),
            redirection.check,
            commit=commit,
        )
        try:
            set_up(side, context, setup_timeout)
        except CommandFailed as error:
            raise CannotRunThere(error) from None
        paths += _bring_scripts(benchmark, top, tree, context, warnings)
        side = side._replace(tree=tree, copied=tuple(tree / path for path in paths))
        there = there._replace(
            command=redirection.command(redirection.with_shared_tools(benchmark.command, here)),
            prepare=benchmark.prepare
            and redirection.command(redirection.with_shared_tools(benchmark.prepare, here)),
            file=benchmark.file and redirection.command(benchmark.file),
        )
        yield side._replace(
            benchmark=there, env=redirection.environment(benchmark.command)
        )  # with what --setup made


@contextmanager
def in_the_checkout(benchmark: Benchmark, context: Context) -> Iterator[Side]:
    """The working tree as the new side, which is started just as an old one is. It is not set up yet."""
    with tempfile.TemporaryDirectory(prefix="agmo-bench-") as scratch:
        redirection = Redirection(repository(context), repository(context), Path(scratch))
        yield Side(benchmark, "", redirection.environment(benchmark.command), redirection.check)


def try_out(
    side: Side,
    context: Context,
    expected: frozenset[str] = frozenset(),
    timeout: float | None = None,
) -> Measurement:
    """Run an old side before it is measured. `timeout` holds beside the benchmark's own."""
    timeouts = filter(None, (timeout, side.benchmark.timeout))
    side = side._replace(benchmark=side.benchmark._replace(timeout=min(timeouts, default=None)))
    sampler = Sampler(side, context, expected)
    on_its_own_code(sampler.run_once, side, context)
    return sampler.last


def on_its_own_code(run: Callable[[], object], side: Side, context: Context) -> None:
    """See that an old side works, and reads none of the new code."""
    assert side.commit is not None
    top = repository(context)
    changed = [top / name for name in git.changed_files(top, side.commit) if (top / name).is_file()]
    if "AGMO_CHECKOUT" in f"{side.benchmark.command} {side.benchmark.prepare}":
        changed = []  # it is meant
    try:
        with context.listener.progress("Trying the old side", 1):
            read = opened_during(run, changed)
            read = opened_during(run, sorted(read)) if read else read
    except WrongCode:
        raise
    except BenchError as error:
        raise CannotRunThere(error) from None
    if read:
        raise WrongCode(
            f"The old side reads {listed(sorted(str(path.relative_to(top)) for path in read), 3)} in the real checkout, "
            "so it would run the new code. Look for an absolute path in a script, a link into the checkout, or a Python "
            "that is started with -I, -E or a PYTHONPATH of its own. Use relative paths, or install each side with --setup."
        )
