"""Doubts on whether an old side ran its own code, and so differs from the working tree as it
should.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from agmo_bench.errors import listed
from agmo_bench.measure.scripts import is_code, named_files, words_of
from agmo_bench.model import Doubt
from agmo_bench.settings.options import Benchmark
from agmo_bench.system import git

_LFS_POINTER = b"version https://git-lfs"
_ADDRESS = re.compile(r"localhost|127\.0\.0\.1|0\.0\.0\.0|https?|grpc|wss?|tcp")
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
_RUN_ITS_OWN = (
    "Run what --setup builds in each side's folder, and not an installed program or a server."
)

DIRTY_BASELINE = Doubt(
    "the baseline came from a dirty tree, and this repository has no snapshot of it",
    "Name the old side with --paired-with REV, or take the baseline again.",
)
READS_NOTHING = Doubt(
    "the command reads nothing of the checkout, so both sides ran the same thing", _RUN_ITS_OWN
)
READS_ONLY_ITS_SCRIPT = Doubt(
    "the command reads only its script, which calls a server or an installed program, "
    "so both sides ran the same thing",
    _RUN_ITS_OWN,
)


def without_own_code(
    benchmark: Benchmark, top: Path, read: Collection[str], changed: Collection[str]
) -> Doubt | None:
    """Doubt an old side that, by the files which it read, ran none of the project."""
    if not read:
        return READS_NOTHING
    scripts = {str(path) for path in named_files(benchmark, top)}
    code = [Path(name) for name in changed if name not in scripts and is_code(name)]
    if not code or not scripts.issuperset(read):
        return None
    own_names = {top.name, *(name.stem for name in code)}
    own_names.update(part for name in code for part in name.parts)
    for word in words_of(benchmark, top):
        program = shutil.which(word) if Path(word).name in own_names else None
        is_installed = program and not program.startswith((*_SYSTEM_FOLDERS, ".", str(top)))
        if is_installed or _ADDRESS.fullmatch(word):
            return READS_ONLY_ITS_SCRIPT
    return None


def installed_in_one_place(program: Path) -> Doubt:
    return Doubt(
        f"--setup writes {program.name} in one place for both sides, so both ran today's",
        "Have it build or install inside the current folder.",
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


def forget_access(path: Path) -> None:
    os.utime(path, ns=(0, path.stat().st_mtime_ns))


def was_accessed(path: Path) -> bool:
    """Whether a file was read, run, replaced or deleted since `forget_access`."""
    return not path.exists() or path.stat().st_atime_ns != 0


class AccessTimes:
    """Tells which files of a temporary checkout a command reads."""

    def __init__(self, tree: Path, copied: set[Path]) -> None:
        """Set each file's access time back. `copied` are today's paths, which do not count."""
        self.tree = tree
        self.files = []
        for folder, folders, names in os.walk(tree):
            folders[:] = [name for name in folders if Path(folder, name) not in copied]
            paths = (Path(folder, name) for name in names if name != ".git")
            self.files += [path for path in paths if path not in copied and not path.is_symlink()]
        probe = tree.parent / "probe"
        probe.write_text("?")
        for path in (*self.files, probe):
            forget_access(path)
        probe.read_text()
        self.is_recorded = was_accessed(probe)  # not on a file system with noatime

    def read(self) -> set[str] | None:
        """The files that were read since, from the checkout's top.

        None where that cannot be told.
        """
        if not self.is_recorded:
            return None
        return {str(path.relative_to(self.tree)) for path in self.files if was_accessed(path)}
