"""Which commits are meant, oldest first, and which branch each belongs to."""

import os
from collections.abc import Sequence
from pathlib import Path

from agmo_bench.context import Context
from agmo_bench.errors import BenchError, listed
from agmo_bench.measure.revisions import repository
from agmo_bench.system import commits, git
from agmo_bench.system.commits import Commit

_SHALLOW = "This is a shallow clone: run `git fetch --unshallow --tags`, or check out with fetch-depth: 0 in CI."


def tag_of(commit: Commit) -> str | None:
    return max(commit.tags, key=len, default=None)  # v1.2.0 rather than v1


def label(commit: Commit) -> str:
    return tag_of(commit) or commit.id[:7]


def _is_shallow(top: Path) -> bool:
    return git.ask("rev-parse", "--is-shallow-repository", cwd=top) == "true"


def in_range(revisions: str, context: Context) -> list[Commit]:
    """List the commits of a range, oldest first.

    A merge stands for the commits that it brought, which were never the state of this branch.
    """
    top = repository(context)
    for end in revisions.replace("...", "..").split("..") if ".." in revisions else ():
        git.resolve(end or "HEAD", top)
    answer = git.ask(
        "rev-list", "--first-parent", "--reverse", "--end-of-options", revisions, "--", cwd=top
    )
    if not answer:
        advice = (
            _SHALLOW
            if _is_shallow(top)
            else "Write it as OLD..NEW, such as v1.0..main or HEAD~50..HEAD."
        )
        raise BenchError(f"The range {revisions!r} holds no commit. {advice}")
    if ".." not in revisions and _is_shallow(top):
        context.warn(f"Older commits are missing. {_SHALLOW}")
    described = commits.describe(answer.split(), top)
    return [described[commit] for commit in answer.split()]


def tagged(globs: Sequence[str], context: Context) -> list[Commit]:
    """List the commits whose tags match, each with only those tags."""
    top = repository(context)
    answer = git.run(
        "tag",
        "--list",
        "--no-column",
        "--format=%(objectname) %(refname:strip=2)",
        "--",
        *globs,
        cwd=top,
    )
    objects = {
        name: target for target, name in (line.split(" ", 1) for line in answer.split("\n") if line)
    }
    described = commits.describe(objects.values(), top)
    if not described:
        known = git.run("tag", "--list", "--no-column", "--sort=-creatordate", cwd=top).split()
        advice = (
            f"The newest are {listed(known, 5)}."
            if known
            else "It has none; try `git fetch --tags`."
        )
        raise BenchError(f"No tag of this repository matches {listed(globs, 3)}. {advice}")
    ordered = git.run("rev-list", "--date-order", "--reverse", *described, "--", cwd=top).split()
    found = (described[commit] for commit in ordered if commit in described)
    return [
        commit._replace(tags=tuple(tag for tag in commit.tags if tag in objects))
        for commit in found
    ]


def thinned(line: Sequence[Commit], most: int | None) -> list[Commit]:
    """Pick commits evenly, with both ends. The choice repeats, so that a backfill can resume."""
    if most is None or len(line) <= most:
        return list(line)
    return [line[round(index * (len(line) - 1) / (most - 1))] for index in range(most)]


def branch_of(commit: str, top: Path, is_release: bool) -> str | None:
    """Name the branch that a commit belongs to.

    A release is on the main line even where it was cut from a branch of its own.
    """
    default = commits.default_branch(top)
    if is_release or not default:
        return default or None
    refs = ("refs/heads", "refs/remotes/origin")
    answer = git.run(
        "for-each-ref", "--contains", commit, "--format=%(HEAD)%(refname)", *refs, cwd=top
    )
    # The current one first.
    lines = sorted(filter(None, answer.split("\n")), key=lambda line: not line.startswith("*"))
    names = [line[1:].removeprefix(f"{refs[0]}/").removeprefix(f"{refs[1]}/") for line in lines]
    if default in names:
        return default
    return names[0] if names else commits.ci_branch(os.environ) or "detached"
