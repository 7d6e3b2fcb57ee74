"""Call git, and ask it about the repository and the working tree.

`top` is always the top folder of a checkout.
"""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError

# A hook sets these for its own checkout and index. Anywhere else they point git at the wrong ones.
HOOK_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_PREFIX")
_NO_CHECKOUT_MESSAGES = ("not a git repository (or any", "must be run in a work tree")


class GitFailed(BenchError):
    """Git exited with an error. The message is git's own."""


class Repository(NamedTuple):
    """The repository that a folder is in. `top` is None if there is none."""

    top: Path | None = None
    name: str = ""  # of the main checkout's folder, also in a linked worktree
    refusal: str | None = None  # git's error, if there is a checkout that git will not read
    has_worktrees: bool = False


class Checkout(NamedTuple):
    """What is checked out, and whether it has uncommitted changes."""

    commit: str | None = None
    branch: str | None = None
    dirty: bool = False


def _is_in_checkout(folder: Path) -> bool:
    return any(os.path.lexists(parent / ".git") for parent in (folder, *folder.parents))


def run(*arguments: str, cwd: Path, env: Mapping[str, str] = {}, stdin: str = "") -> str:
    """Run git and return its output. No hook runs, and Ctrl-C cannot stop git half-way."""
    # Where there is no .git, only those variables lead git to the repository.
    dropped = HOOK_VARIABLES if _is_in_checkout(cwd) else ()
    inherited = {name: value for name, value in os.environ.items() if name not in dropped}
    try:
        done = subprocess.run(
            ["git", "-c", f"core.hooksPath={os.devnull}", *arguments],
            cwd=cwd,
            env={**inherited, **env, "LC_ALL": "C"},
            input=os.fsencode(stdin),
            capture_output=True,
            start_new_session=True,
            check=False,
        )
    except FileNotFoundError:
        raise GitFailed("git is not installed.") from None
    if done.returncode:
        raise GitFailed(" ".join(done.stderr.decode(errors="replace").split()))
    return done.stdout.decode(errors="replace").rstrip("\n")


def try_run(*arguments: str, cwd: Path) -> str | None:
    """Run git and return its output, or None if it fails."""
    try:
        return run(*arguments, cwd=cwd)
    except GitFailed:
        return None


def try_list(*arguments: str, cwd: Path) -> list[str]:
    """Run a git command that has `-z`, and return the fields that it prints, or [] if it fails."""
    output = try_run(*arguments, cwd=cwd) or ""
    return output.split("\0")[:-1]


def find_repository(folder: Path) -> Repository:
    """Return the repository that a folder is in."""
    if "GIT_DIR" not in os.environ and not _is_in_checkout(folder):
        return Repository()
    try:
        output = run("rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir", cwd=folder)
    except GitFailed as error:
        saw_no_checkout = any(message in str(error) for message in _NO_CHECKOUT_MESSAGES)
        if saw_no_checkout or not _is_in_checkout(folder):
            return Repository()
        return Repository(refusal=str(error))
    top, git_dir, common_dir = ((folder / line).resolve() for line in output.rsplit("\n", 2))
    has_worktrees = (common_dir / "worktrees").exists()
    if git_dir == common_dir:
        return Repository(top, top.name, has_worktrees=has_worktrees)
    # This is a linked worktree, of shop/.git or of a bare shop.git.
    main_folder = common_dir.parent if common_dir.name.startswith(".") else common_dir
    return Repository(top, main_folder.name.removesuffix(".git"), has_worktrees=has_worktrees)


def origin(top: Path) -> str:
    """Return the address of the remote `origin`, or "" if there is none."""
    return try_run("config", "--get", "remote.origin.url", cwd=top) or ""


def origin_name(top: Path) -> str:
    """Return the last segment of the origin's address, or "" if there is none."""
    address = origin(top)
    if "://" in address:  # a token may stand before the host, or in the query
        address = re.sub(r"(://)[^/]*@|[?#]\w+=.*", r"\1", address)
    address = address.rstrip("/").removesuffix(".git").rstrip("/")
    return re.split(r"[/:\\]", address)[-1]


def read_checkout(top: Path | None, results: Path) -> Checkout:
    """Read the commit, the branch and whether the tree is dirty.

    Only tracked files make a tree dirty, and not those under `results`, which runs themselves
    rewrite.
    """
    if top is None:
        return Checkout()
    paths = ["."]
    if results.is_relative_to(top):
        paths.append(f":(exclude,literal){results.relative_to(top)}")
    options = ("--porcelain=v2", "--branch", "-uno")
    status = try_run("--no-optional-locks", "status", *options, "--", *paths, cwd=top) or ""
    headers = {}
    is_dirty = False
    for line in status.splitlines():
        if line.startswith("# "):
            key, _, value = line.removeprefix("# ").partition(" ")
            headers[key] = value
        else:
            is_dirty = True
    commit = headers.get("branch.oid")
    branch = headers.get("branch.head")
    return Checkout(
        commit=None if commit == "(initial)" else commit,
        branch=None if branch == "(detached)" else branch,
        dirty=is_dirty,
    )


def is_shallow(top: Path) -> bool:
    """Return whether the clone lacks part of the history."""
    return try_run("rev-parse", "--is-shallow-repository", cwd=top) == "true"


def find_commit(revision: str, top: Path) -> str | None:
    """Return a revision's full commit id, or None if the repository lacks it."""
    options = ("--verify", "--quiet", "--end-of-options")
    return try_run("rev-parse", *options, f"{revision}^{{commit}}", cwd=top)


def resolve(revision: str, top: Path, what: str = "The revision") -> str:
    """Return a revision's full commit id, or raise an error that begins with `what`."""
    if commit := find_commit(revision, top):
        return commit
    if is_shallow(top):
        advice = (
            "This is a shallow clone: run `git fetch --unshallow`, "
            "or check out with fetch-depth: 0 in CI."
        )
    else:
        advice = "Check the name, or run `git fetch`; a rebase may have replaced it."
    raise BenchError(f"{what} {revision} is not in this repository. {advice}")


def changed_files(top: Path, *commits: str) -> list[str]:
    """List the files that differ between two commits, or between one and the working tree."""
    fields = try_list("diff", "--name-status", "--no-renames", "-z", *commits, "--", cwd=top)
    names = []
    for status, name in zip(fields[::2], fields[1::2], strict=False):
        # Git calls a file deleted if a snapshot has it and the working tree has it untracked.
        is_untracked = status == "D" and len(commits) == 1 and (top / name).is_file()
        if not is_untracked or _content_differs(top, commits[0], name):
            names.append(name)
    return names


def _content_differs(top: Path, commit: str, name: str) -> bool:
    on_disk = try_run("hash-object", "--", name, cwd=top)
    in_commit = try_run("rev-parse", f"{commit}:{name}", cwd=top)
    return on_disk != in_commit


def has_any_file(top: Path, commit: str, names: Sequence[str]) -> bool:
    """Return whether a commit has any of these files."""
    return bool(names and try_run("--literal-pathspecs", "ls-tree", commit, "--", *names, cwd=top))


def renamed_files(top: Path, *commits: str) -> dict[str, str]:
    """Map each renamed file's old name to its new one."""
    options = ("--name-status", "--find-renames", "--diff-filter=R", "-z")
    fields = try_list("diff", *options, *commits, "--", cwd=top)  # status, old name, new name
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def is_binary(path: Path) -> bool:
    """Return whether a file is not text, by git's test: a zero byte near its start."""
    with path.open("rb") as file:
        return b"\0" in file.read(8000)


def is_in_virtual_environment(path: Path, top: Path) -> bool:
    """Return whether a path lies in a Python virtual environment inside the checkout."""
    return any((top / folder / "pyvenv.cfg").exists() for folder in path.relative_to(top).parents)


def is_outside_project(path: Path, top: Path) -> bool:
    """Return whether git ignores a file of the checkout, or a virtual environment holds it."""
    if is_in_virtual_environment(path, top):
        return True
    return try_run("check-ignore", "--quiet", "--", str(path), cwd=top) is not None


def trailers(key: str, since: str, top: Path) -> list[str]:
    """Return the values of the trailer `key` in the commits after `since`.

    Any line of a message counts, since a squash leaves trailers in its middle.
    """
    bodies = try_run("log", "--no-show-signature", "--format=%b", f"{since}..HEAD", "--", cwd=top)
    return re.findall(rf"(?im)^{re.escape(key)}:[ \t]*(\S.*?)\s*$", bodies or "")
