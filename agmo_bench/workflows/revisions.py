"""A benchmark at another commit."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from agmo_bench.errors import BenchError, CommandFailed, NoteError
from agmo_bench.execute.worktree import resolve, worktree
from agmo_bench.model import Run
from agmo_bench.settings import Place
from agmo_bench.workflows.listener import Listener
from agmo_bench.workflows.measure import Benchmark
from agmo_bench.workflows.repeat import set_up


def repository(place: Place) -> Path:
    if place.top is None:
        raise BenchError(
            "Running another commit needs a git repository, and this folder is in none. `agmo-bench ab` needs none."
        )
    return place.top


def baseline_commit(baseline: Run | NoteError | None, place: Place, listener: Listener, instead: str) -> str:
    """`instead` is the option that names a revision outright."""
    if isinstance(baseline, NoteError):
        raise baseline
    if baseline is None:
        raise BenchError(f"There is no baseline, and so no commit to compare with. Name one with {instead} REV.")
    if not baseline.commit or not re.fullmatch(r"[0-9a-fA-F]{4,64}", baseline.commit):
        raise BenchError(
            f"The baseline records no commit. Name one with {instead} REV, or update the baseline from a run in git."
        )
    if baseline.dirty:
        listener.warn(
            f"The baseline came from a dirty tree. Its commit {baseline.commit[:7]} is run without those uncommitted "
            f"changes, which may not be what was measured then; {instead} REV names another."
        )
    return resolve(baseline.commit, repository(place), "The baseline's commit")


@contextmanager
def at_commit(benchmark: Benchmark, top: Path, commit: str, listener: Listener) -> Iterator[Benchmark]:
    """The same benchmark, set up in the same folder of a temporary worktree."""
    here = (benchmark.cwd or Path.cwd()).resolve().relative_to(top.resolve())
    with worktree(top, commit) as tree:
        if not (tree / here).is_dir():
            raise CommandFailed(
                f"The folder {here} does not exist at commit {commit[:7]}. Run from the repository's top."
            )
        if (tree / ".gitmodules").exists() and not benchmark.setup:
            listener.warn(
                "Submodules are empty in a temporary worktree. Fill them with --setup 'git submodule update --init'."
            )
        there = replace(benchmark, cwd=tree / here, side=f"at commit {commit[:7]}, where only committed files exist,")
        set_up(there, listener)
        yield there
