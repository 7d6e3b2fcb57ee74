"""Addresses of commits on a forge, such as GitHub, GitLab or Bitbucket."""

import re
from collections.abc import Sequence

from agmo_bench.history.events import Event
from agmo_bench.model import Run

_COMMIT_ID = re.compile(r"[0-9a-f]{7,64}")
_FORGE_URL = re.compile(r"https?://[\w.:-]+/[\w./~-]+")


def is_commit_id(text: str | None) -> bool:
    """Return whether a text from a note is a commit id, and so is safe in a URL or a command."""
    return bool(text and _COMMIT_ID.fullmatch(text))


def event_commits(event: Event) -> tuple[str, str] | None:
    """Return the short ids of the commits before and after an event, if they are two."""
    old = event.before.commit or ""
    new = event.after.commit or ""
    if old != new and is_commit_id(old) and is_commit_id(new):
        return old[:12], new[:12]
    return None


def forge_of(runs: Sequence[Run]) -> str:
    """Return the repository's web address from the last run that has one, or nothing."""
    for run in reversed(runs):
        if _FORGE_URL.fullmatch(run.about.forge):
            return run.about.forge
    return ""


def commit_url(run: Run, forge: str) -> str | None:
    """Return the forge's page for a run's commit."""
    if not forge or not is_commit_id(run.commit):
        return None
    folder = "commits" if "bitbucket.org" in forge else "commit"
    return f"{forge}/{folder}/{run.commit}"


def compare_url(event: Event, forge: str) -> str | None:
    """Return the forge's page for the commits between an event's two runs."""
    commits = event_commits(event)
    if not forge or not commits:
        return None
    old, new = commits
    if "bitbucket.org" in forge:
        return f"{forge}/branches/compare/{new}%0D{old}"
    host = forge.split("/")[2]
    folder = "-/compare" if "gitlab" in host else "compare"
    return f"{forge}/{folder}/{old}...{new}"
