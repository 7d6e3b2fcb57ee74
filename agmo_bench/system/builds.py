"""Keep an old side's build in the user's cache folder, for the next run.

The folders may be deleted at any time.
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
BUILT_MARKER = "made"  # an empty file, whose modification time is that of the first build
_SIZE_FILE = "size"
_MAX_BUILDS = 4
_MAX_TOTAL_BYTES = 2_000_000_000
_MAX_AGE_SECONDS = 7 * 86_400  # compilers and system libraries change
_BUILD_VARIABLES = ("PATH", "CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS", "RUSTFLAGS")


def remove_folder(folder: Path) -> None:
    """Delete a folder, including any read-only folders that a build left in it."""
    for subfolder, _, _ in os.walk(folder):
        if not os.access(subfolder, os.W_OK):
            Path(subfolder).chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def try_lock(folder: Path) -> Iterator[bool]:
    """Lock a folder without waiting, and yield whether that worked.

    The system releases the lock if the process dies.
    """
    assert sys.platform != "win32"
    import fcntl  # Windows has none

    descriptor = None
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        has_lock = True
    except OSError:
        has_lock = False
    try:
        yield has_lock
    finally:
        if descriptor is not None:
            os.close(descriptor)


def make_cache_folder(top: Path, vault: Path, *recipe: object) -> Path | None:
    """Make the folder for one way of building one commit, which `recipe` identifies.

    Return None if the cache is unwritable, or lies in the checkout or the vault.
    """
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = cache.resolve() / "agmo-bench" / "builds"
    if not cache.is_absolute() or root.is_relative_to(top) or root.is_relative_to(vault):
        return None
    key = ascii([top, *recipe, *map(os.environ.get, _BUILD_VARIABLES)])
    digest = hashlib.sha256(key.encode()).hexdigest()[:12]
    folder = root / f"{PREFIX}kept-{digest}"
    try:
        root.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        prune(root)
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError:
        return None
    return folder


def record_build(folder: Path) -> None:
    """Mark a kept build as finished, and write down its size."""
    size = 0
    for subfolder, _, names in os.walk(folder):
        size += sum(Path(subfolder, name).lstat().st_size for name in names)
    (folder / _SIZE_FILE).write_text(str(size))
    if not (folder / BUILT_MARKER).exists():
        (folder / BUILT_MARKER).touch()


def _usable_size(folder: Path) -> int | None:
    """Return a kept build's size, or None if it is unfinished or too old."""
    with suppress(OSError, ValueError):
        age = time.time() - (folder / BUILT_MARKER).stat().st_mtime
        if age < _MAX_AGE_SECONDS:
            return int((folder / _SIZE_FILE).read_text())
    return None


def prune(root: Path) -> None:
    """Keep the most recently used builds that fit the limits, and delete the idle rest."""
    kept_sizes: list[int] = []
    for folder in sorted(root.glob(f"{PREFIX}*"), key=os.path.getmtime, reverse=True):
        size = _usable_size(folder)
        free_bytes = _MAX_TOTAL_BYTES - sum(kept_sizes)
        if size is not None and size <= free_bytes and len(kept_sizes) < _MAX_BUILDS:
            kept_sizes.append(size)
            continue
        with try_lock(folder) as is_idle:
            if is_idle:
                remove_folder(folder)
