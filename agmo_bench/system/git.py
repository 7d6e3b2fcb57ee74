"""The one way that git is called, and what it knows of the working folder."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError

# A hook sets these for its own checkout and index. Anywhere else they point git at the wrong ones.
HOOK_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_PREFIX")
_NO_CHECKOUT_HERE = ("not a git repository (or any", "must be run in a work tree")


class GitFailed(BenchError):
    """The message is git's own."""


class Repository(NamedTuple):
    top: Path | None = None
    name: str = ""  # its folder's, which a linked worktree shares
    refusal: str | None = None  # why git says nothing of a checkout that is there
    has_worktrees: bool = False


class Checkout(NamedTuple):
    commit: str | None = None
    branch: str | None = None
    dirty: bool = False


def _is_in_a_checkout(folder: Path) -> bool:
    return any(os.path.lexists(parent / ".git") for parent in (folder, *folder.parents))


def run(*arguments: str, cwd: Path, env: Mapping[str, str] = {}, stdin: str = "") -> str:
    """Run git. No hook runs, and Ctrl-C cannot stop git half-way."""
    # A checkout that has no .git of its own is known by those variables alone.
    misleading = HOOK_VARIABLES if _is_in_a_checkout(cwd) else ()
    ours = {name: value for name, value in os.environ.items() if name not in misleading}
    try:
        done = subprocess.run(
            ["git", "-c", f"core.hooksPath={os.devnull}", *arguments],
            cwd=cwd,
            env={**ours, **env, "LC_ALL": "C"},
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


def ask(*arguments: str, cwd: Path) -> str | None:
    """git's answer, or None where it has none."""
    try:
        return run(*arguments, cwd=cwd)
    except GitFailed:
        return None


def find_repository(folder: Path) -> Repository:
    if "GIT_DIR" not in os.environ and not _is_in_a_checkout(folder):
        return Repository()
    try:
        answer = run("rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir", cwd=folder)
    except GitFailed as error:
        is_refused = _is_in_a_checkout(folder) and not any(
            words in str(error) for words in _NO_CHECKOUT_HERE
        )
        return Repository(refusal=str(error) if is_refused else None)
    top, own, common = ((folder / line).resolve() for line in answer.rsplit("\n", 2))
    has_worktrees = (common / "worktrees").exists()
    if own == common:
        return Repository(top, top.name, has_worktrees=has_worktrees)
    home = common.parent if common.name.startswith(".") else common  # shop/.git, or a bare shop.git
    return Repository(top, home.name.removesuffix(".git"), has_worktrees=has_worktrees)


def origin(top: Path) -> str:
    return ask("config", "--get", "remote.origin.url", cwd=top) or ""


def origin_name(top: Path) -> str:
    """The last segment of the origin's address, or nothing."""
    address = origin(top)
    if "://" in address:  # a token may stand before the host, or in the query
        address = re.sub(r"(://)[^/]*@|[?#]\w+=.*", r"\1", address)
    return re.split(r"[/:\\]", address.rstrip("/").removesuffix(".git").rstrip("/"))[-1]


def checkout(top: Path | None, results: Path) -> Checkout:
    """Read the commit, the branch and whether the tree is dirty.

    Only tracked files make a tree dirty, and not those under `results`, which runs themselves
    rewrite.
    """
    if top is None:
        return Checkout()
    spared = (
        [f":(exclude,literal){results.relative_to(top)}"] if results.is_relative_to(top) else []
    )
    status = ask(
        "--no-optional-locks",
        "status",
        "--porcelain=v2",
        "--branch",
        "-uno",
        "--",
        ".",
        *spared,
        cwd=top,
    )
    lines = (status or "").splitlines()
    facts = dict(line[2:].partition(" ")[::2] for line in lines if line.startswith("# "))
    commit = facts.get("branch.oid")
    branch = facts.get("branch.head")
    return Checkout(
        commit=None if commit == "(initial)" else commit,
        branch=None if branch == "(detached)" else branch,
        dirty=any(not line.startswith("# ") for line in lines),
    )


def is_shallow(top: Path) -> bool:
    return ask("rev-parse", "--is-shallow-repository", cwd=top) == "true"


def find_commit(revision: str, top: Path) -> str | None:
    """Give a revision's full commit id, if the repository has it."""
    options = ("--verify", "--quiet", "--end-of-options")
    return ask("rev-parse", *options, f"{revision}^{{commit}}", cwd=top)


def resolve(revision: str, top: Path, what: str = "The revision") -> str:
    if commit := find_commit(revision, top):
        return commit
    if is_shallow(top):
        advice = "This is a shallow clone: run `git fetch --unshallow`, or check out with fetch-depth: 0 in CI."
    else:
        advice = "Check the name, or run `git fetch`; a rebase may have replaced it."
    raise BenchError(f"{what} {revision} is not in this repository. {advice}")


def changed_files(top: Path, *commits: str) -> list[str]:
    """List the files that differ between two commits, or between one and the working tree."""
    answer = ask("diff", "--name-status", "--no-renames", "-z", *commits, "--", cwd=top) or ""
    fields = answer.split("\0")
    names = []
    for status, name in zip(fields[::2], fields[1::2], strict=False):
        # To git, a snapshot's untracked file is deleted.
        is_untracked = status == "D" and len(commits) == 1 and (top / name).is_file()
        if not is_untracked or _has_changed(top, commits[0], name):
            names.append(name)
    return names


def _has_changed(top: Path, commit: str, name: str) -> bool:
    return ask("hash-object", "--", name, cwd=top) != ask("rev-parse", f"{commit}:{name}", cwd=top)


def untracked_files(top: Path, left_out: Path | None = None) -> list[str]:
    """List the files that git neither tracks nor ignores, but for those in one folder."""
    names = run("ls-files", "--others", "--exclude-standard", "-z", cwd=top).split("\0")[:-1]
    return [name for name in names if not (left_out and (top / name).is_relative_to(left_out))]


def has_any(top: Path, commit: str, names: Sequence[str]) -> bool:
    return bool(names and ask("--literal-pathspecs", "ls-tree", commit, "--", *names, cwd=top))


def renamed_files(top: Path, *commits: str) -> dict[str, str]:
    """Give each renamed file's new name, by its old one."""
    options = ("--name-status", "--find-renames", "--diff-filter=R", "-z")
    fields = (ask("diff", *options, *commits, "--", cwd=top) or "").split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def is_in_a_virtual_environment(path: Path, top: Path) -> bool:
    return any((top / folder / "pyvenv.cfg").exists() for folder in path.relative_to(top).parents)


def is_foreign(path: Path, top: Path) -> bool:
    """Whether a file is none of the project's own: git ignores it, or should."""
    return is_in_a_virtual_environment(path, top) or is_ignored(path, top)


def is_ignored(path: Path, top: Path) -> bool:
    return ask("check-ignore", "--quiet", "--", str(path), cwd=top) is not None


def trailers(key: str, since: str, top: Path) -> list[str]:
    """Their values in the commits after `since`.

    Any line of a message counts, as a squash leaves trailers in its middle.
    """
    messages = (
        ask("log", "--no-show-signature", "--format=%b", f"{since}..HEAD", "--", cwd=top) or ""
    )
    return re.findall(rf"(?im)^{re.escape(key)}:[ \t]*(\S.*?)\s*$", messages)
