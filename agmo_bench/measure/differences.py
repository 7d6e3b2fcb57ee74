"""Doubts on whether an old side differs from the working tree as their commits do."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from agmo_bench.errors import listed
from agmo_bench.model import Doubt
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import names_in
from agmo_bench.system import git

NODE_MODULES = "node_modules"
_NODE_INSTALLS = {
    "package-lock.json": "npm ci",
    "yarn.lock": "yarn install --frozen-lockfile",
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
}
_PYTHON_INSTALLS = {
    "uv.lock": "uv sync",
    "pdm.lock": "pdm sync",
    "poetry.lock": "POETRY_VIRTUALENVS_IN_PROJECT=1 poetry install",
    "requirements.txt": "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
}
_PYTHON = re.compile(r"(?:python[\d.]*|pypy3?|pytest|py\.test)")
_MAKE_THEIR_OWN = {"uv", "poetry", "pdm", "hatch", "tox", "nox"}  # in the folder that they run in
_LFS_POINTER = b"version https://git-lfs"

DIRTY_BASELINE = Doubt(
    "the baseline came from a dirty tree, so its commit is not the code that it measured",
    "Name the old side with --paired-with REV, or take the baseline from a clean tree.",
)
READS_NOTHING = Doubt(
    "the command reads nothing of the checkout, so both sides ran the same thing",
    "Run what --setup builds in each side's folder, and not an installed program or a server.",
)


def shared_dependencies(
    benchmark: Benchmark, top: Path, tree: Path, commit: str
) -> Iterator[Doubt]:
    """Doubt an old side that declares other dependencies than those that it shares with today's."""
    here = (benchmark.cwd or Path.cwd()).resolve().relative_to(top)
    programs = {name.rpartition("/")[2] for name in names_in(benchmark.command)}
    uses_python = any(map(_PYTHON.fullmatch, programs)) and programs.isdisjoint(_MAKE_THEIR_OWN)
    for name in map(Path, git.changed_files(top, commit)):
        if not here.is_relative_to(name.parent):
            continue
        if name.name in _NODE_INSTALLS and (tree / name.parent / NODE_MODULES).exists():
            is_shared = not benchmark.setup
        elif name.name in _PYTHON_INSTALLS and uses_python:
            is_shared = not any((tree / name.parent).glob("*/pyvenv.cfg"))
        else:
            continue
        if is_shared:
            setup = (_NODE_INSTALLS | _PYTHON_INSTALLS)[name.name]
            yield Doubt(
                f"{name} differs between the sides, but both ran with today's dependencies",
                f"Give each side its own with --setup '{setup}'.",
                is_cleared_by_update=True,
            )


def unfetched_large_files(top: Path, tree: Path) -> Iterator[Doubt]:
    """Doubt sides of which only one has the content of a file that Git LFS keeps."""
    names = (git.ask("ls-files", "-z", "--", ":(attr:filter=lfs)", cwd=tree) or "").split("\0")
    on_both = [name for name in names if (top / name).is_file() and (tree / name).is_file()]
    uneven = [name for name in on_both if _is_a_pointer(top / name) != _is_a_pointer(tree / name)]
    if uneven:
        reason = f"{listed(uneven, 3)} is only a Git LFS pointer on one side"
        yield Doubt(
            reason,
            "Fetch the large files of both commits, with `git lfs fetch --all` and `git lfs pull`.",
        )


def _is_a_pointer(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_LFS_POINTER)) == _LFS_POINTER


class AccessTimes:
    """Tells whether a command reads any file of a temporary checkout."""

    def __init__(self, tree: Path, copied: set[Path]) -> None:
        """Set each file's access time back. `copied` are today's paths, which do not count."""
        self.files = []
        for folder, folders, names in os.walk(tree):
            folders[:] = [name for name in folders if Path(folder, name) not in copied]
            paths = (Path(folder, name) for name in names if name != ".git")
            self.files += [path for path in paths if path not in copied and not path.is_symlink()]
        probe = tree.parent / "probe"
        probe.write_text("?")
        for path in (*self.files, probe):
            os.utime(path, ns=(0, path.stat().st_mtime_ns))
        probe.read_text()
        self.is_recorded = probe.stat().st_atime_ns != 0  # not on a file system with noatime

    def shows_no_reads(self) -> bool:
        return self.is_recorded and all(
            path.exists() and path.stat().st_atime_ns == 0 for path in self.files
        )
