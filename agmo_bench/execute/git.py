"""What git knows of the working folder. Outside a repository, or without git, it knows nothing."""

import subprocess
from pathlib import Path
from typing import NamedTuple


class Checkout(NamedTuple):
    commit: str | None = None
    branch: str | None = None
    dirty: bool = False


def ask(*arguments: str, cwd: Path | None = None) -> str | None:
    """git's answer, or None where it has none."""
    try:
        done = subprocess.run(["git", *arguments], cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except FileNotFoundError:
        return None
    return done.stdout.decode(errors="replace").rstrip("\n") if done.returncode == 0 else None


def top_folder(cwd: Path | None = None) -> Path | None:
    top = ask("rev-parse", "--show-toplevel", cwd=cwd)
    return Path(top) if top else None


def origin(top: Path) -> str | None:
    return ask("config", "--get", "remote.origin.url", cwd=top)


def checkout(top: Path | None, results: Path) -> Checkout:
    """Only tracked files make a tree dirty, and not those under `results`, which runs themselves rewrite."""
    if top is None:
        return Checkout()
    spared = [f":(exclude,literal){results.relative_to(top)}"] if results.is_relative_to(top) else []
    status = ask("--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno", "--", ".", *spared, cwd=top)
    lines = (status or "").splitlines()
    facts = dict(line[2:].partition(" ")[::2] for line in lines if line.startswith("# "))
    commit, branch = facts.get("branch.oid"), facts.get("branch.head")
    return Checkout(
        commit=None if commit == "(initial)" else commit,
        branch=None if branch == "(detached)" else branch,
        dirty=any(not line.startswith("# ") for line in lines),
    )
