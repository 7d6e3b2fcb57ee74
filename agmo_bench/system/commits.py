"""What git and a CI service know of a commit's place in the project."""

import os
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from agmo_bench.system import git

_USUAL_DEFAULTS = ("main", "master", "trunk")
_ORIGIN = "refs/remotes/origin/"
# The variables that hold a proposed change's own branch, and the one that it is to be merged into.
_PROPOSALS = (
    ("GITHUB_HEAD_REF", "GITHUB_BASE_REF"),
    ("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
    ("CHANGE_BRANCH", "CHANGE_TARGET"),
    ("SYSTEM_PULLREQUEST_SOURCEBRANCH", "SYSTEM_PULLREQUEST_TARGETBRANCH"),
    ("BUILDKITE_BRANCH", "BUILDKITE_PULL_REQUEST_BASE_BRANCH"),
)
_REFS = ("GITHUB_REF", "BUILD_SOURCEBRANCH")
_BRANCHES = (
    "CI_COMMIT_BRANCH", "CI_COMMIT_REF_NAME", "GITHUB_REF_NAME", "BUILDKITE_BRANCH", "CIRCLE_BRANCH", "BITBUCKET_BRANCH",
    "BRANCH_NAME",
)  # fmt: skip
_TAGS = ("CI_COMMIT_TAG", "BUILDKITE_TAG", "TAG_NAME")
_MOST_ASKED = 1000  # commits on one command line


class Commit(NamedTuple):
    id: str
    date: datetime
    subject: str
    tags: tuple[str, ...]


def describe(commits: Iterable[str], top: Path) -> dict[str, Commit]:
    """Describe commits, by their full ids. Those that the repository lacks are left out."""
    ids = [commit for commit in commits if re.fullmatch(r"[0-9a-fA-F]{7,64}", commit)]
    options = (
        "--no-walk",
        "--ignore-missing",
        "--no-show-signature",
        "--decorate=short",
        "--format=%H%x00%cI%x00%s%x00%D",
    )
    found = {}
    for start in range(0, len(ids), _MOST_ASKED):
        answer = git.ask("log", *options, *ids[start : start + _MOST_ASKED], "--", cwd=top) or ""
        for line in filter(None, answer.split("\n")):
            commit, date, subject, names = line.split("\0")
            tags = tuple(
                name.removeprefix("tag: ") for name in names.split(", ") if name.startswith("tag: ")
            )
            found[commit] = Commit(commit, datetime.fromisoformat(date), subject, tags)
    return found


def default_branch(top: Path) -> str:
    """Nothing where it cannot be told."""
    if named := os.environ.get("CI_DEFAULT_BRANCH") or os.environ.get(
        "BUILDKITE_PIPELINE_DEFAULT_BRANCH"
    ):
        return named
    usual = [prefix + name for name in _USUAL_DEFAULTS for prefix in ("refs/heads/", _ORIGIN)]
    answer = (
        git.ask("for-each-ref", "--format=%(refname) %(symref)", f"{_ORIGIN}HEAD", *usual, cwd=top)
        or ""
    )
    targets = dict(line.partition(" ")[::2] for line in answer.splitlines())
    ref = targets.get(f"{_ORIGIN}HEAD") or next((ref for ref in usual if ref in targets), "")
    return ref.removeprefix(_ORIGIN).removeprefix("refs/heads/")


def ci_branch(env: Mapping[str, str]) -> str | None:
    """The branch that a CI job was started for, as its checkout is often detached."""
    for own, target in _PROPOSALS:
        if branch := env.get(own, "").removeprefix("refs/heads/"):
            if branch == env.get(target, "").removeprefix("refs/heads/"):
                return f"{branch} (fork)"  # a fork's main is not ours
            if not any(map(env.get, _TAGS)):
                return branch
    if any(map(env.get, _TAGS)) or env.get("GITHUB_REF_TYPE") == "tag":
        return None
    if ref := next(filter(None, map(env.get, _REFS)), None):
        return (
            None
            if ref.startswith("refs/tags/")
            else ref.removeprefix("refs/heads/").removeprefix("refs/")
        )
    return next(filter(None, map(env.get, _BRANCHES)), None)


def forge_address(origin: str) -> str:
    """The web address of a remote, without its user and password. Nothing for a folder."""
    by_url = re.fullmatch(r"(https?|ssh|git)://(?:.*@)?([\w.-]+)(:\d+)?/([\w./~-]+)", origin)
    by_ssh = re.fullmatch(r"(?:[\w.-]+@)?([\w-]+\.[\w.-]+):/?([\w./~-]+)", origin)
    if by_url:
        scheme, host, port, path = by_url.groups("")
        site = f"{scheme}://{host}{port}" if scheme.startswith("http") else f"https://{host}"
    elif by_ssh:
        site = f"https://{by_ssh[1]}"
        path = by_ssh[2]
    else:
        return ""
    return f"{site}/{path.rstrip('/').removesuffix('.git')}"
