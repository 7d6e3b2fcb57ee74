"""The run that a branch, a tag, a commit or a remark stands for."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.history.timeline import Entry
from agmo_bench.system import git


def latest_at(reference: str, entries: Sequence[Entry]) -> Entry | None:
    """Find the latest run that a reference stands for.

    `entries` are in the order of their start.
    """
    if on_branch := [
        entry for entry in entries if entry.branch == reference and not entry.backfilled
    ]:
        return on_branch[-1]
    for runs in filter(None, _meanings(reference, entries)):
        # A run with uncommitted changes does not measure that commit.
        clean = [entry for entry in runs if not entry.dirty]
        return (clean or runs)[-1]
    return next((entry for entry in reversed(entries) if entry.remark == reference), None)


def _meanings(reference: str, entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """git knows best, as a tag may have been made or moved since.

    The notes serve where there is no repository.
    """
    commit = git.ask(
        "rev-parse",
        "--verify",
        "--quiet",
        "--end-of-options",
        f"{reference}^{{commit}}",
        cwd=Path.cwd(),
    )
    if commit:
        yield [
            entry
            for entry in entries
            if len(entry.commit or "") >= 7 and commit.startswith(entry.commit or "")
        ]
    else:
        tagged = {entry.commit for entry in entries if entry.tag == reference}
        yield [entry for entry in entries if entry.commit in tagged]
    if not commit and re.fullmatch(r"[0-9a-fA-F]{4,64}", reference):
        alike = [entry for entry in entries if (entry.commit or "").startswith(reference.lower())]
        if len({(entry.commit or "")[:7] for entry in alike}) > 1:
            raise BenchError(f"Several commits start with {reference}. Give more of its digits.")
        yield alike
    backfilled = [entry for entry in entries if entry.branch == reference]
    yield sorted(backfilled, key=lambda entry: entry.committed or 0)[-1:]
