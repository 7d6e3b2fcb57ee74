"""Choose the commits to measure, oldest first, and name the branch that each belongs to."""

import os
from collections.abc import Sequence
from pathlib import Path

from agmo_bench.commands.provenance import longest_tag
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, join_names
from agmo_bench.measure.revisions import require_repository
from agmo_bench.system import commits, git
from agmo_bench.system.commits import Commit

_SHALLOW_ADVICE = (
    "This is a shallow clone: run `git fetch --unshallow --tags`, "
    "or check out with fetch-depth: 0 in CI."
)


def label(commit: Commit) -> str:
    """Name a commit in a message: by its tag, or else by its short id."""
    return longest_tag(commit) or commit.id[:7]


def commits_in_range(revisions: str, context: Context) -> list[Commit]:
    """List the commits of a range, oldest first.

    A merge stands for the commits that it brought, which were never the state of this branch.
    """
    top = require_repository(context)
    has_two_ends = ".." in revisions
    if has_two_ends:
        for end in revisions.replace("...", "..").split(".."):
            git.resolve(end or "HEAD", top)  # raises, and names the end that is unknown
    output = git.try_run(
        "rev-list", "--first-parent", "--reverse", "--end-of-options", revisions, "--", cwd=top
    )
    if not output:
        hint = "Write it as OLD..NEW, such as v1.0..main or HEAD~50..HEAD."
        if git.is_shallow(top):
            hint = _SHALLOW_ADVICE
        raise BenchError(f"The range {revisions!r} holds no commit. {hint}")
    if not has_two_ends and git.is_shallow(top):
        context.warn(f"Older commits are missing. {_SHALLOW_ADVICE}")
    commit_ids = output.split()
    described = commits.describe(commit_ids, top)
    return [described[commit_id] for commit_id in commit_ids]


def tagged_commits(globs: Sequence[str], context: Context) -> list[Commit]:
    """List the commits whose tags match, oldest first, each with only those tags."""
    top = require_repository(context)
    tag_format = "--format=%(objectname) %(refname:strip=2)"
    output = git.run("tag", "--list", "--no-column", tag_format, "--", *globs, cwd=top)
    object_by_tag = {}
    for line in output.split("\n"):
        if line:
            object_id, tag = line.split(" ", 1)
            object_by_tag[tag] = object_id

    described = commits.describe(object_by_tag.values(), top)
    if not described:
        all_tags = git.run("tag", "--list", "--no-column", "--sort=-creatordate", cwd=top).split()
        hint = "It has none; try `git fetch --tags`."
        if all_tags:
            hint = f"The newest are {join_names(all_tags, 5)}."
        raise BenchError(f"No tag of this repository matches {join_names(globs, 3)}. {hint}")

    history = git.run("rev-list", "--date-order", "--reverse", *described, "--", cwd=top)
    chosen = []
    for commit_id in history.split():
        if commit := described.get(commit_id):
            matching_tags = tuple(tag for tag in commit.tags if tag in object_by_tag)
            chosen.append(commit._replace(tags=matching_tags))
    return chosen


def thin_out(all_commits: Sequence[Commit], count: int | None) -> list[Commit]:
    """Pick `count` commits evenly, with both ends. It is repeatable, so a backfill can resume."""
    if count is None or len(all_commits) <= count:
        return list(all_commits)
    last_index = len(all_commits) - 1
    return [all_commits[round(number * last_index / (count - 1))] for number in range(count)]


def branch_of(commit: str, top: Path, is_release: bool) -> str | None:
    """Name the branch that a commit belongs to, by preference the default one.

    A release is on the main line even where it was cut from a branch of its own.
    """
    default = commits.default_branch(top)
    if not default:
        return None
    if is_release:
        return default
    branches = _branches_containing(commit, top)
    if default in branches:
        return default
    if branches:
        return branches[0]
    return commits.ci_branch(os.environ) or "detached"


def _branches_containing(commit: str, top: Path) -> list[str]:
    """List the local and origin branches that contain a commit, the current branch first."""
    local = "refs/heads"
    remote = "refs/remotes/origin"
    output = git.run(
        "for-each-ref", "--contains", commit, "--format=%(HEAD)%(refname)", local, remote, cwd=top
    )
    # Each line starts with "*" for the current branch, and with a space for any other.
    lines = [line for line in output.split("\n") if line]
    lines.sort(key=lambda line: not line.startswith("*"))
    return [line[1:].removeprefix(f"{local}/").removeprefix(f"{remote}/") for line in lines]
