"""Look up a commit's date, tags and branch in git and in a CI service's variables."""

import os
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from agmo_bench.history.timeline import USUAL_DEFAULT_BRANCHES
from agmo_bench.system import git

_LOCAL_PREFIX = "refs/heads/"
_ORIGIN_PREFIX = "refs/remotes/origin/"
_DEFAULT_BRANCH_VARIABLES = ("CI_DEFAULT_BRANCH", "BUILDKITE_PIPELINE_DEFAULT_BRANCH")
# The variables that hold a pull request's source branch and its target branch.
_PULL_REQUEST_VARIABLES = (
    ("GITHUB_HEAD_REF", "GITHUB_BASE_REF"),
    ("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
    ("CHANGE_BRANCH", "CHANGE_TARGET"),
    ("SYSTEM_PULLREQUEST_SOURCEBRANCH", "SYSTEM_PULLREQUEST_TARGETBRANCH"),
    ("BUILDKITE_BRANCH", "BUILDKITE_PULL_REQUEST_BASE_BRANCH"),
)
_REF_VARIABLES = ("GITHUB_REF", "BUILD_SOURCEBRANCH")
_BRANCH_VARIABLES = (
    "CI_COMMIT_BRANCH", "CI_COMMIT_REF_NAME", "GITHUB_REF_NAME", "BUILDKITE_BRANCH",
    "CIRCLE_BRANCH", "BITBUCKET_BRANCH", "BRANCH_NAME",
)  # fmt: skip
_TAG_VARIABLES = ("CI_COMMIT_TAG", "BUILDKITE_TAG", "TAG_NAME")
_LOG_OPTIONS = (
    "--no-walk",
    "--ignore-missing",
    "--no-show-signature",
    "--decorate=short",
    "--format=%H%x00%cI%x00%s%x00%D",
)
_BATCH_SIZE = 1000  # commits on one command line


class Commit(NamedTuple):
    """A commit's full id, committer date, subject line and tags."""

    id: str
    date: datetime
    subject: str
    tags: tuple[str, ...]


def describe(commits: Iterable[str], top: Path) -> dict[str, Commit]:
    """Look up commits, and return them by full id. Those that the repository lacks are left out."""
    ids = [commit for commit in commits if re.fullmatch(r"[0-9a-fA-F]{7,64}", commit)]
    by_id = {}
    for start in range(0, len(ids), _BATCH_SIZE):
        batch = ids[start : start + _BATCH_SIZE]
        log = git.try_run("log", *_LOG_OPTIONS, *batch, "--", cwd=top) or ""
        for line in log.split("\n"):
            if line:
                commit = _parse_log_line(line)
                by_id[commit.id] = commit
    return by_id


def _parse_log_line(line: str) -> Commit:
    commit_id, date, subject, decorations = line.split("\0")
    refs = decorations.split(", ")
    tags = tuple(ref.removeprefix("tag: ") for ref in refs if ref.startswith("tag: "))
    return Commit(commit_id, datetime.fromisoformat(date), subject, tags)


def _first_value(env: Mapping[str, str], names: Iterable[str]) -> str | None:
    """Return the value of the first of these variables that is set and not empty."""
    return next((env[name] for name in names if env.get(name)), None)


def default_branch(top: Path) -> str:
    """Return the name of the repository's default branch, or "" if it is unknown."""
    if branch := _first_value(os.environ, _DEFAULT_BRANCH_VARIABLES):
        return branch
    origin_head = f"{_ORIGIN_PREFIX}HEAD"
    usual_refs = []
    for name in USUAL_DEFAULT_BRANCHES:
        usual_refs += [_LOCAL_PREFIX + name, _ORIGIN_PREFIX + name]
    ref_format = "--format=%(refname) %(symref)"
    listing = git.try_run("for-each-ref", ref_format, origin_head, *usual_refs, cwd=top) or ""
    targets = {}
    for line in listing.splitlines():
        ref, _, target = line.partition(" ")
        targets[ref] = target
    first_existing = next((ref for ref in usual_refs if ref in targets), "")
    default = targets.get(origin_head) or first_existing
    return default.removeprefix(_ORIGIN_PREFIX).removeprefix(_LOCAL_PREFIX)


def ci_branch(env: Mapping[str, str]) -> str | None:
    """Return the branch that a CI job was started for, since its checkout is often detached."""
    has_tag = _first_value(env, _TAG_VARIABLES) is not None
    for source_variable, target_variable in _PULL_REQUEST_VARIABLES:
        source = env.get(source_variable, "").removeprefix(_LOCAL_PREFIX)
        target = env.get(target_variable, "").removeprefix(_LOCAL_PREFIX)
        if source and source == target:
            return f"{source} (fork)"  # a fork's main branch is not this repository's
        if source and not has_tag:
            return source
    if has_tag or env.get("GITHUB_REF_TYPE") == "tag":
        return None
    ref = _first_value(env, _REF_VARIABLES)
    if ref is None:
        return _first_value(env, _BRANCH_VARIABLES)
    if ref.startswith("refs/tags/"):
        return None
    return ref.removeprefix(_LOCAL_PREFIX).removeprefix("refs/")


def web_address(origin: str) -> str:
    """Return a remote's web address, without user and password, or "" if it is a local folder."""
    url = re.fullmatch(r"(https?|ssh|git)://(?:.*@)?([\w.-]+)(:\d+)?/([\w./~-]+)", origin)
    scp_address = re.fullmatch(r"(?:[\w.-]+@)?([\w-]+\.[\w.-]+):/?([\w./~-]+)", origin)
    if url:
        scheme, host, port, path = url.groups("")
        site = f"{scheme}://{host}{port}" if scheme.startswith("http") else f"https://{host}"
    elif scp_address:
        host, path = scp_address.groups("")
        site = f"https://{host}"
    else:
        return ""
    return f"{site}/{path.rstrip('/').removesuffix('.git')}"
