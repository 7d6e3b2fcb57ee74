"""Check that an old side ran its own code, and not the same thing as the working tree.

The evidence is which files of its checkout it read, as their access times show.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from agmo_bench.errors import join_names
from agmo_bench.measure.scripts import is_code, named_files, words_with_scripts
from agmo_bench.model import Doubt
from agmo_bench.settings.options import Benchmark
from agmo_bench.system import git

_LFS_POINTER = b"version https://git-lfs"
_NETWORK_WORD = re.compile(r"localhost|127\.0\.0\.1|0\.0\.0\.0|https?|grpc|wss?|tcp")
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
_RUN_OWN_BUILD = (
    "Run what --setup builds in each side's folder, and not an installed program or a server."
)

DIRTY_BASELINE = Doubt(
    "the baseline came from a dirty tree, and this repository has no snapshot of it",
    "Name the old side with --paired-with REV, or take the baseline again.",
)
_READS_NOTHING = Doubt(
    "the command reads nothing of the checkout, so both sides ran the same thing", _RUN_OWN_BUILD
)
_READS_ONLY_ITS_SCRIPT = Doubt(
    "the command reads only its script, which calls a server or an installed program, "
    "so both sides ran the same thing",
    _RUN_OWN_BUILD,
)


def no_own_code_doubt(
    benchmark: Benchmark, top: Path, read: Collection[str], changed: Collection[str]
) -> Doubt | None:
    """Return a doubt if the files that an old side read show that it ran none of the project.

    `changed` are the files that differ between the sides.
    """
    if not read:
        return _READS_NOTHING
    scripts = {str(path) for path in named_files(benchmark, top)}
    changed_code = [Path(name) for name in changed if name not in scripts and is_code(name)]
    if not changed_code or not scripts.issuperset(read):
        return None
    # An installed copy of the project would go by one of these names.
    project_names = {top.name}
    for path in changed_code:
        project_names.update([path.stem, *path.parts])
    for word in words_with_scripts(benchmark, top):
        is_installed_copy = Path(word).name in project_names and _is_user_installed(word, top)
        if is_installed_copy or _NETWORK_WORD.fullmatch(word):
            return _READS_ONLY_ITS_SCRIPT
    return None


def _is_user_installed(word: str, top: Path) -> bool:
    """Return whether a word names a program that is neither the system's nor the checkout's."""
    program = shutil.which(word)
    return program is not None and not program.startswith((*_SYSTEM_FOLDERS, ".", str(top)))


def shared_install_doubt(program: Path) -> Doubt:
    """Return the doubt for a program that one side's --setup overwrote for the other."""
    return Doubt(
        f"--setup writes {program.name} in one place for both sides, so both ran today's",
        "Have it build or install inside the current folder.",
    )


def lfs_doubts(top: Path, tree: Path) -> Iterator[Doubt]:
    """Yield a doubt if only one side has the content of a file that Git LFS keeps."""
    names = git.try_list("ls-files", "-z", "--", ":(attr:filter=lfs)", cwd=tree)
    on_both = [name for name in names if (top / name).is_file() and (tree / name).is_file()]
    unfetched = [name for name in on_both if _is_pointer(top / name) != _is_pointer(tree / name)]
    if unfetched:
        yield Doubt(
            f"{join_names(unfetched, 3)} is only a Git LFS pointer on one side",
            "Fetch the large files of both commits, with `git lfs fetch --all` and `git lfs pull`.",
        )


def _is_pointer(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_LFS_POINTER)) == _LFS_POINTER


def reset_access_time(path: Path) -> None:
    """Set a file's access time to zero, so that the next read shows."""
    os.utime(path, ns=(0, path.stat().st_mtime_ns))


def was_accessed(path: Path) -> bool:
    """Return whether a file was read, run, replaced or deleted since `reset_access_time`."""
    return not path.exists() or path.stat().st_atime_ns != 0


class AccessTimes:
    """Finds out which files of a temporary checkout a command reads."""

    def __init__(self, tree: Path, copied: set[Path]) -> None:
        """Reset every file's access time. `copied` came from the working tree, and do not count."""
        self._tree = tree
        self._files = list(_own_files(tree, copied))
        for path in self._files:
            reset_access_time(path)
        probe = tree.parent / "probe"
        probe.write_text("?")
        reset_access_time(probe)
        probe.read_text()
        self._is_supported = was_accessed(probe)  # not on a file system with noatime

    def files_read(self) -> set[str] | None:
        """Return the files read since then, or None if the file system does not record reads."""
        if not self._is_supported:
            return None
        return {str(path.relative_to(self._tree)) for path in self._files if was_accessed(path)}


def _own_files(tree: Path, copied: set[Path]) -> Iterator[Path]:
    """Yield a worktree's files, without links and without what was copied into it."""
    for folder, subfolders, names in os.walk(tree):
        subfolders[:] = [name for name in subfolders if Path(folder, name) not in copied]
        for name in names:
            path = Path(folder, name)
            if name != ".git" and path not in copied and not path.is_symlink():
                yield path
