"""Find the run that a branch, a tag, a commit or a remark stands for."""

import re
from collections.abc import Sequence
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.history.timeline import Entry
from agmo_bench.system import git


def latest_run_at(reference: str, entries: Sequence[Entry]) -> Entry | None:
    """Find the latest run that a reference stands for. `entries` are ordered by start."""
    on_branch = [entry for entry in entries if entry.branch == reference]
    live = [entry for entry in on_branch if not entry.backfilled]
    if live:
        return live[-1]
    if at_commit := _runs_at_commit(reference, entries):
        # A run with uncommitted changes does not measure that commit.
        clean = [entry for entry in at_commit if not entry.dirty]
        return clean[-1] if clean else at_commit[-1]
    if on_branch:  # all of them are backfilled, so the date of the commit gives their order
        return sorted(on_branch, key=lambda entry: entry.committed or 0)[-1]
    with_remark = [entry for entry in entries if entry.remark == reference]
    return with_remark[-1] if with_remark else None


def _runs_at_commit(reference: str, entries: Sequence[Entry]) -> list[Entry]:
    """List the runs of the commit that a reference names.

    git is asked first, since a tag may have been made or moved after the run. Where git does not
    know the reference, as outside a repository, the tags and commits in the notes are used.
    """
    arguments = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{reference}^{{commit}}")
    commit = git.try_run(*arguments, cwd=Path.cwd())
    if commit:
        return [entry for entry in entries if _abbreviates(entry.commit, commit)]
    tagged_commits = {entry.commit for entry in entries if entry.tag == reference}
    if tagged_commits:
        return [entry for entry in entries if entry.commit in tagged_commits]
    if re.fullmatch(r"[0-9a-fA-F]{4,64}", reference):
        return _runs_with_commit_prefix(reference, entries)
    return []


def _abbreviates(saved_commit: str | None, commit: str) -> bool:
    return saved_commit is not None and len(saved_commit) >= 7 and commit.startswith(saved_commit)


def _runs_with_commit_prefix(prefix: str, entries: Sequence[Entry]) -> list[Entry]:
    runs = []
    commits = set()
    for entry in entries:
        if entry.commit and entry.commit.startswith(prefix.lower()):
            runs.append(entry)
            commits.add(entry.commit[:7])
    if len(commits) > 1:
        raise BenchError(f"Several commits start with {prefix}. Give more of its digits.")
    return runs
