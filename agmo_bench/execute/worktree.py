"""Another commit, checked out where it disturbs nothing."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.execute.git import ask

_PREFIX = "agmo-bench-worktree-"
# A git hook's own variables would point git at the user's index.
_OF_THE_CHECKOUT = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_PREFIX")


def resolve(revision: str, top: Path, what: str) -> str:
    if commit := ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}", cwd=top):
        return commit
    if ask("rev-parse", "--is-shallow-repository", cwd=top) == "true":
        advice = "This is a shallow clone: run `git fetch --unshallow`, or check out with fetch-depth: 0 in CI."
    else:
        advice = "Check the name, or run `git fetch`; a rebase may have replaced it."
    raise BenchError(f"{what} {revision} is not in this repository. {advice}")


def _git(top: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    env = {name: value for name, value in os.environ.items() if name not in _OF_THE_CHECKOUT}
    command = ["git", "-c", f"core.hooksPath={os.devnull}", *arguments]
    # In a session of its own, Ctrl-C cannot stop git half-way.
    return subprocess.run(
        command,
        cwd=top,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        start_new_session=True,
        check=False,
    )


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
    _git(top, "worktree", "remove", "--force", "--force", str(tree))


def _remove_abandoned(top: Path) -> None:
    """Those of a process that was killed outright."""
    listed = _git(top, "worktree", "list", "--porcelain").stdout
    for path, owner in re.findall(rf"^worktree (.*/{_PREFIX}(\d{{1,9}})-\w+/[^/\n]+)$", listed, re.MULTILINE):
        try:
            os.kill(int(owner), 0)
        except ProcessLookupError:
            _remove(top, Path(path))
        except PermissionError:
            continue


@contextmanager
def worktree(top: Path, commit: str) -> Iterator[Path]:
    _remove_abandoned(top)
    tree = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-")).resolve() / (top.name or "repository")
    try:
        added = _git(top, "worktree", "add", "--quiet", "--detach", str(tree), commit)
        if added.returncode:
            raise BenchError(f"git could not check out {commit[:7]} in a temporary worktree: {added.stderr.strip()}")
        yield tree
    finally:
        with _uninterrupted():
            _remove(top, tree)
