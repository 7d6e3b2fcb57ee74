"""Folders in which an old side's build is kept for the next run.

They may be deleted at any time.
"""

import hashlib
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = "agmo-bench-worktree-"
_MOST_BUILDS = 4
_MOST_BYTES = 2_000_000_000  # in all
_LONGEST_KEPT = 7 * 86_400  # seconds; compilers and system libraries change
_BUILD_VARIABLES = ("PATH", "CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS", "RUSTFLAGS")


def remove_folder(folder: Path) -> None:
    for inner, _, _ in os.walk(folder):  # a build may leave read-only folders
        if not os.access(inner, os.W_OK):
            Path(inner).chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def claimed(folder: Path) -> Iterator[bool]:
    """Lock a folder, and say whether that worked. The lock ends with its process."""
    assert sys.platform != "win32"
    import fcntl

    descriptor = None
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        is_ours = True
    except OSError:
        is_ours = False
    try:
        yield is_ours
    finally:
        if descriptor is not None:
            os.close(descriptor)


def folder_for(top: Path, vault: Path, *recipe: object) -> Path | None:
    """Make the folder for one way of building one commit. None where there is no safe place."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = cache.resolve() / "agmo-bench" / "builds"
    if not cache.is_absolute() or root.is_relative_to(top) or root.is_relative_to(vault):
        return None
    key = ascii([top, *recipe, *map(os.environ.get, _BUILD_VARIABLES)])
    folder = root / f"{PREFIX}kept-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    try:
        root.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        prune(root)
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError:
        return None
    return folder


def record_size(folder: Path) -> None:
    """Note what a kept build takes. The file `made` keeps the time of its first build."""
    size = 0
    for inner, _, names in os.walk(folder):
        size += sum(Path(inner, name).lstat().st_size for name in names)
    (folder / "size").write_text(str(size))
    if not (folder / "made").exists():
        (folder / "made").touch()


def _recorded_size(folder: Path) -> int | None:
    """Read a kept build's size. None where it is unfinished or too old."""
    with suppress(OSError, ValueError):
        if time.time() - (folder / "made").stat().st_mtime < _LONGEST_KEPT:
            return int((folder / "size").read_text())
    return None


def prune(root: Path) -> None:
    """Delete the builds that are beyond the limits, those that were used last staying."""
    sizes: list[int] = []
    for folder in sorted(root.glob(f"{PREFIX}*"), key=os.path.getmtime, reverse=True):
        size = _recorded_size(folder)
        if size is not None and len(sizes) < _MOST_BUILDS and sum(sizes) + size <= _MOST_BYTES:
            sizes.append(size)
            continue
        with claimed(folder) as is_unused:
            if is_unused:
                remove_folder(folder)
