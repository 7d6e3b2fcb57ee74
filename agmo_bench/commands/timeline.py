"""A folder's runs in the order of the code, with what git can add to their notes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.history.timeline import (
    Entry,
    default_branch_of,
    experiments_among,
    in_code_order,
    main_line,
    recorded_dates,
)
from agmo_bench.model import Run
from agmo_bench.system import commits


class CommitFacts(NamedTuple):
    """Of a commit. An older note lacks them, and a tag is often made after the run."""

    date: str
    subject: str
    tag: str | None


class RepositoryFacts(NamedTuple):
    default_branch: str = ""
    commits: Mapping[str, CommitFacts] = {}


class Timeline(NamedTuple):
    entries: Sequence[Entry]
    learned: RepositoryFacts
    experiments: Collection[str]  # by their notes' names

    def main_line(self, among: Sequence[Entry] | None = None) -> list[Entry]:
        entries = self.entries if among is None else among
        kept = [entry for entry in entries if entry.name not in self.experiments]
        return main_line(kept, self.learned.default_branch)

    def on_branch(self, name: str) -> list[Entry]:
        is_default = name == self.learned.default_branch
        return [
            entry
            for entry in self.entries
            if entry.branch == name or (is_default and entry.branch in (None, entry.default_branch))
        ]

    def beyond_the_notes(self, shown: Sequence[Entry]) -> RepositoryFacts:
        """What another reader needs, besides the notes, to show these same runs."""
        facts = self.learned.commits
        dated = recorded_dates(self.entries)
        known = {
            entry.name: facts[entry.commit]
            for entry in shown
            if entry.commit and entry.commit in facts
        }
        places = [
            _timestamp(known[e.name]) if e.name in known else e.committed or e.started
            for e in shown
        ]
        earliest = min([*places, *(entry.started for entry in shown)], default=0)
        needed = {e.commit for e in self.entries if e.started >= earliest and e.commit not in dated}
        needed |= {e.commit for e in shown if e.name in known and known[e.name].tag and not e.tag}
        is_recorded = default_branch_of(sorted(self.entries, key=lambda entry: entry.started))
        return RepositoryFacts(
            "" if is_recorded else self.learned.default_branch,
            {commit: facts[commit] for commit in sorted(facts) if commit in needed},
        )

    def completed(self, run: Run) -> Run:
        facts = self.learned.commits.get(run.commit or "")
        if facts is None:
            return run
        return replace(
            run,
            committed=run.committed or datetime.fromisoformat(facts.date),
            tag=run.tag or (None if run.dirty else facts.tag),
            about=run.about._replace(subject=run.about.subject or facts.subject),
        )


def _timestamp(facts: CommitFacts) -> float:
    return datetime.fromisoformat(facts.date).timestamp()


def timeline_of(
    context: Context, before: RepositoryFacts | None = None, most_asked: int | None = None
) -> Timeline:
    """Put a folder's runs in the order of the code.

    `before` is what was learned on another day or machine. git is asked of the commits that were
    measured last.
    """
    index = context.folder.index()
    before = before or RepositoryFacts()
    known = dict(before.commits)
    default = default_branch_of(index) or before.default_branch
    ids = list(dict.fromkeys(entry.commit for entry in reversed(index) if entry.commit))[
        :most_asked
    ]
    if context.top and ids:
        found = {commit.id[:7]: commit for commit in commits.describe(ids, context.top).values()}
        for given in ids:
            if (commit := found.get(given[:7])) and commit.id.startswith(given):
                tag = (given in known and known[given].tag) or max(
                    commit.tags, key=len, default=None
                )
                facts = CommitFacts(commit.date.isoformat(), commit.subject, tag)
                known[given] = context.secrets.masked(facts)
        default = default or (commits.default_branch(context.top) if found else "")
    dates = {commit: _timestamp(facts) for commit, facts in known.items()}
    in_order = in_code_order(index, dates | recorded_dates(index))
    return Timeline(in_order, RepositoryFacts(default, known), experiments_among(index))
