"""Another commit, checked out where it disturbs nothing."""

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

_KEPT = ".kept"


@contextmanager
def _uninterrupted() -> Iterator[None]:
    held = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, held)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        builds.remove_folder(path)
    path.unlink(missing_ok=True)


@contextmanager
def _one_at_a_time(top: Path) -> Iterator[None]:
    """Take turns with other processes, since git fails on a worktree that is half made."""
    assert sys.platform != "win32"
    import fcntl

    descriptor = os.open(top / ".git" if (top / ".git").exists() else top, os.O_RDONLY)
    try:
        with suppress(OSError):  # not every file system has locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _unregister(top: Path, tree: Path) -> None:
    with _one_at_a_time(top):
        git.ask("worktree", "remove", "--force", "--force", str(tree), cwd=top)


def remove_abandoned(top: Path) -> None:
    """Remove the worktrees of a process that was killed outright."""
    listed = git.ask("worktree", "list", "--porcelain", cwd=top) or ""
    for path in re.findall(rf"(?m)^worktree (.*/{builds.PREFIX}[\w-]+/[^/\n]+)$", listed):
        home = Path(path).parent
        with builds.claimed(home) as is_abandoned:
            if is_abandoned or not home.exists():
                builds.remove_folder(home)
                _unregister(top, Path(path))


def _fill_submodules(checkout: Path, tree: Path) -> None:
    """Check out the submodules, from the checkout's own copies where those have the commit."""
    entries = (
        git.run("ls-files", "--stage", "-z", cwd=tree).split("\0")
        if (tree / ".gitmodules").exists()
        else []
    )
    for commit, name in (
        entry.split(maxsplit=3)[1::2] for entry in entries if entry.startswith("160000 ")
    ):
        local = checkout / name
        wanted = tree / name
        is_filled = (local / ".git").exists()
        if local.is_dir() and not is_filled and not any(local.iterdir()):
            continue  # the checkout does without it too
        try:
            if is_filled and git.ask("cat-file", "-e", commit, cwd=local) is not None:
                git.run(
                    "clone",
                    "--quiet",
                    "--shared",
                    "--no-checkout",
                    str(local),
                    str(wanted),
                    cwd=tree,
                )
                git.run("checkout", "--quiet", "--detach", commit, cwd=wanted)
                _fill_submodules(local, wanted)
            else:
                # --init would write in the configuration that the real checkout shares.
                update = ("submodule", "update", "--quiet", "--recursive", "--", name)
                git.run("-c", "submodule.active=.", *update, cwd=tree)
        except git.GitFailed as error:
            raise BenchError(
                f"The submodule {name} could not be checked out at {commit[:7]}. Fetch it. {error}"
            ) from None


def copy_into(tree: Path, top: Path, relative: Path) -> None:
    """Copy a path into a worktree.

    An absolute link inside it is redirected, or it would lead back to the checkout.
    """
    source = top / relative
    target = tree / relative
    if not target.parent.resolve().is_relative_to(tree):
        raise BenchError(
            f"{relative} lies behind a link that leads out of the repository, "
            "so it cannot be brought along."
        )
    remove(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target)
    for link in (path for path in target.rglob("*") if path.is_symlink()):
        pointed = Path(os.path.normpath((top / link.relative_to(tree)).parent / link.readlink()))
        link.unlink()
        link.symlink_to(tree / pointed.relative_to(top) if pointed.is_relative_to(top) else pointed)


def _check_out(top: Path, commit: str, tree: Path) -> None:
    """Make a worktree, from the files of a kept build if there is one. Their times then stay."""
    kept = tree.parent / _KEPT
    options = ["--no-checkout"] if kept.exists() else []
    try:
        _unregister(top, tree)
        with _one_at_a_time(top):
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
    _fill_submodules(top, tree)


def _keep(tree: Path) -> bool:
    """Put a worktree's files aside, with what git ignores, if anything was built."""
    with suppress(OSError, git.GitFailed):
        git.run("clean", "-ffdq", cwd=tree)
        is_built = git.run("ls-files", "--others", "--directory", cwd=tree)
        if not is_built or (tree / ".gitmodules").exists():
            return False
        tree.rename(tree.parent / _KEPT)
        for path in tree.parent.iterdir():
            if path.name not in (_KEPT, "made"):
                remove(path)
        builds.record_size(tree.parent)
        return True
    return False


@contextmanager
def worktree(top: Path, commit: str, home: Path | None = None) -> Iterator[Path]:
    """Check out a commit. In a `home` from `builds.folder_for`, its build is kept afterwards."""
    require_posix()
    with ExitStack() as stack:
        may_keep = home is not None and stack.enter_context(builds.claimed(home))
        if home is None or not may_keep:
            home = Path(tempfile.mkdtemp(prefix=builds.PREFIX)).resolve()
            stack.enter_context(builds.claimed(home))
        tree = home / (top.name or "repository")
        is_kept = False
        try:
            _check_out(top, commit, tree)
            yield tree
            is_kept = may_keep and _keep(tree)
        finally:
            with _uninterrupted():
                if not is_kept:
                    builds.remove_folder(home)
                _unregister(top, tree)
    if is_kept:
        builds.prune(home.parent)


def was_built_before(tree: Path) -> bool:
    return (tree.parent / "made").exists()
