"""Another commit, checked out where it disturbs nothing."""

import os
import re
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.system import git
from agmo_bench.system.start import require_posix

_PREFIX = "agmo-bench-worktree-"


@contextmanager
def _uninterrupted() -> Iterator[None]:
    held = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, held)


def _remove(top: Path, tree: Path) -> None:
    for folder, _, _ in os.walk(tree.parent):  # a build may leave read-only folders
        if not os.access(folder, os.W_OK):
            Path(folder).chmod(0o700)
    shutil.rmtree(tree.parent, ignore_errors=True)
    git.ask("worktree", "remove", "--force", "--force", str(tree), cwd=top)


def remove_abandoned(top: Path) -> None:
    """Those of a process that was killed outright."""
    listed = git.ask("worktree", "list", "--porcelain", cwd=top) or ""
    for path, owner in re.findall(
        rf"^worktree (.*/{_PREFIX}(\d{{1,9}})-\w+/[^/\n]+)$", listed, re.MULTILINE
    ):
        try:
            os.kill(int(owner), 0)
        except ProcessLookupError:
            _remove(top, Path(path))
        except PermissionError:
            continue


def _fill_submodules(checkout: Path, tree: Path) -> None:
    """From the checkout's own copies where they have the commit, which needs no network."""
    entries = (
        git.run("ls-files", "--stage", "-z", cwd=tree).split("\0")
        if (tree / ".gitmodules").exists()
        else []
    )
    for commit, name in (
        entry.split(maxsplit=3)[1::2] for entry in entries if entry.startswith("160000 ")
    ):
        local, wanted = checkout / name, tree / name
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
    """A copy, as a link would lead back into the checkout. So would an absolute link inside it, which is turned."""
    source, target = top / relative, tree / relative
    if not target.parent.resolve().is_relative_to(tree):
        raise BenchError(
            f"{relative} lies behind a link that leads out of the repository, so it cannot be brought along."
        )
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    target.unlink(missing_ok=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target)
    for link in (path for path in target.rglob("*") if path.is_symlink()):
        pointed = Path(os.path.normpath((top / link.relative_to(tree)).parent / link.readlink()))
        link.unlink()
        link.symlink_to(tree / pointed.relative_to(top) if pointed.is_relative_to(top) else pointed)


@contextmanager
def worktree(top: Path, commit: str) -> Iterator[Path]:
    require_posix()
    tree = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-")).resolve() / (
        top.name or "repository"
    )
    try:
        try:
            git.run("worktree", "add", "--quiet", "--detach", str(tree), commit, cwd=top)
        except git.GitFailed as error:
            raise BenchError(
                f"git could not check out {commit[:7]} in a temporary worktree: {error}"
            ) from None
        _fill_submodules(top, tree)
        yield tree
    finally:
        with _uninterrupted():
            _remove(top, tree)
