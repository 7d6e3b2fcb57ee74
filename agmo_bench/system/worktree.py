"""Check out another commit in a temporary git worktree, and clean up afterwards.

Each worktree lies in a parent folder of its own, which is locked for as long as it is in use.
"""

import os
import re
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.system import builds, git
from agmo_bench.system.start import require_posix

_KEPT_BUILD = ".kept"  # the folder that holds a worktree's files between runs
_SUBMODULE_MODE = "160000"


@contextmanager
def _signals_blocked() -> Iterator[None]:
    """Delay Ctrl-C and other requests to end until the block is done."""
    signals = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def remove_path(path: Path) -> None:
    """Delete a file, a link or a folder, if it exists."""
    if path.is_dir() and not path.is_symlink():
        builds.remove_folder(path)
    path.unlink(missing_ok=True)


@contextmanager
def _repository_lock(top: Path) -> Iterator[None]:
    """Take turns with other processes, since git fails on a worktree that is half made."""
    assert sys.platform != "win32"
    import fcntl  # Windows has none

    locked_path = top / ".git" if (top / ".git").exists() else top
    descriptor = os.open(locked_path, os.O_RDONLY)
    try:
        with suppress(OSError):  # not every file system has locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _unregister(top: Path, tree: Path) -> None:
    with _repository_lock(top):
        git.try_run("worktree", "remove", "--force", "--force", str(tree), cwd=top)


def remove_abandoned(top: Path) -> None:
    """Remove the worktrees that a killed agmo-bench left behind."""
    listing = git.try_run("worktree", "list", "--porcelain", cwd=top) or ""
    for path in re.findall(rf"(?m)^worktree (.*/{builds.PREFIX}[\w-]+/[^/\n]+)$", listing):
        parent = Path(path).parent
        with builds.try_lock(parent) as is_abandoned:
            if is_abandoned or not parent.exists():
                builds.remove_folder(parent)
                _unregister(top, Path(path))


def _submodules(tree: Path) -> Iterator[tuple[str, str]]:
    """Yield each submodule's path and commit."""
    if not (tree / ".gitmodules").exists():
        return
    for entry in git.run("ls-files", "--stage", "-z", cwd=tree).split("\0"):
        if entry.startswith(f"{_SUBMODULE_MODE} "):
            _, commit, _, name = entry.split(maxsplit=3)
            yield name, commit


def _check_out_submodules(checkout: Path, tree: Path) -> None:
    """Check out the submodules, from the checkout's own copies where those have the commit."""
    for name, commit in _submodules(tree):
        source = checkout / name
        target = tree / name
        is_cloned = (source / ".git").exists()
        if source.is_dir() and not is_cloned and not any(source.iterdir()):
            continue  # the checkout does without it too
        try:
            if is_cloned and git.try_run("cat-file", "-e", commit, cwd=source) is not None:
                clone = ("clone", "--quiet", "--shared", "--no-checkout")
                git.run(*clone, str(source), str(target), cwd=tree)
                git.run("checkout", "--quiet", "--detach", commit, cwd=target)
                _check_out_submodules(source, target)
            else:
                # --init would write in the configuration that the real checkout shares.
                update = ("submodule", "update", "--quiet", "--recursive", "--", name)
                git.run("-c", "submodule.active=.", *update, cwd=tree)
        except git.GitFailed as error:
            raise BenchError(
                f"The submodule {name} could not be checked out at {commit[:7]}. Fetch it. {error}"
            ) from None


def copy_into(tree: Path, top: Path, relative: Path) -> None:
    """Copy a file or a folder of the checkout to the same place in a worktree."""
    source = top / relative
    target = tree / relative
    if not target.parent.resolve().is_relative_to(tree):
        raise BenchError(
            f"{relative} lies behind a link that leads out of the repository, "
            "so it cannot be brought along."
        )
    remove_path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target)
    for path in target.rglob("*"):
        if path.is_symlink():
            _redirect_link(path, tree, top)


def _redirect_link(link: Path, tree: Path, top: Path) -> None:
    """Rewrite a copied link, so that it leads into the worktree where it led into the checkout."""
    original = top / link.relative_to(tree)
    destination = Path(os.path.normpath(original.parent / link.readlink()))
    if destination.is_relative_to(top):
        destination = tree / destination.relative_to(top)
    link.unlink()
    link.symlink_to(destination)


def _check_out(top: Path, commit: str, tree: Path) -> None:
    """Make a worktree. A kept build's files are reused, with their modification times."""
    kept = tree.parent / _KEPT_BUILD
    options = ["--no-checkout"] if kept.exists() else []
    try:
        _unregister(top, tree)
        with _repository_lock(top):
            git.run("worktree", "add", "--quiet", "--detach", *options, str(tree), commit, cwd=top)
        if kept.exists():
            (tree / ".git").replace(kept / ".git")
            tree.rmdir()
            kept.rename(tree)
            git.run("reset", "--quiet", cwd=tree)
            git.run("reset", "--quiet", "--hard", cwd=tree)
    except git.GitFailed as error:
        raise BenchError(
            f"git could not check out {commit[:7]} in a temporary worktree: {error}"
        ) from None
    _check_out_submodules(top, tree)


def _keep_build(tree: Path) -> bool:
    """Set a worktree's tracked and ignored files aside if anything was built, and say if it was."""
    with suppress(OSError, git.GitFailed):
        git.run("clean", "-ffdq", cwd=tree)
        built_files = git.run("ls-files", "--others", "--directory", cwd=tree)
        if not built_files or (tree / ".gitmodules").exists():
            return False
        tree.rename(tree.parent / _KEPT_BUILD)
        for path in tree.parent.iterdir():
            if path.name not in (_KEPT_BUILD, builds.BUILT_MARKER):
                remove_path(path)
        builds.record_build(tree.parent)
        return True
    return False


@contextmanager
def worktree(top: Path, commit: str, cache_folder: Path | None = None) -> Iterator[Path]:
    """Check out a commit, and yield the worktree's folder.

    With a folder from `builds.make_cache_folder` that no other process is using, the build is kept
    there afterwards.
    """
    require_posix()
    with ExitStack() as stack:
        if cache_folder is not None and stack.enter_context(builds.try_lock(cache_folder)):
            parent = cache_folder
        else:
            parent = Path(tempfile.mkdtemp(prefix=builds.PREFIX)).resolve()
            stack.enter_context(builds.try_lock(parent))
        tree = parent / (top.name or "repository")
        is_kept = False
        try:
            _check_out(top, commit, tree)
            yield tree
            is_kept = parent == cache_folder and _keep_build(tree)
        finally:
            with _signals_blocked():
                if not is_kept:
                    builds.remove_folder(parent)
                _unregister(top, tree)
    if is_kept:
        builds.prune(parent.parent)


def was_built_before(tree: Path) -> bool:
    """Return whether a worktree was made from a kept build."""
    return (tree.parent / builds.BUILT_MARKER).exists()
