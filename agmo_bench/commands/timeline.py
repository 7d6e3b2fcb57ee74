"""A benchmark's runs in the order of the code, with the facts that git adds to their notes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from agmo_bench.commands.provenance import longest_tag, look_up_commits
from agmo_bench.context import Context
from agmo_bench.history.timeline import (
    Entry,
    default_branch_of,
    experiment_names,
    in_code_order,
    main_line,
    recorded_dates,
)
from agmo_bench.model import Run
from agmo_bench.system import commits


class CommitFacts(NamedTuple):
    """What git knows of a commit. Older notes lack it, and a tag is often made after the run."""

    date: str  # ISO 8601
    subject: str
    tag: str | None

    @property
    def timestamp(self) -> float:
        """The date, in seconds since 1970."""
        return datetime.fromisoformat(self.date).timestamp()


class RepositoryFacts(NamedTuple):
    """What git knows of the measured commits. Dashboards store these fields, in this order."""

    default_branch: str = ""
    commits: Mapping[str, CommitFacts] = {}


class Timeline(NamedTuple):
    """All of a benchmark's runs, in the order of the code."""

    entries: Sequence[Entry]
    facts: RepositoryFacts
    experiments: Collection[str]  # the names of their notes

    def main_line(self, among: Sequence[Entry] | None = None) -> list[Entry]:
        """Return the runs on the main line, out of `among` or else out of all."""
        entries = self.entries if among is None else among
        kept = [entry for entry in entries if entry.name not in self.experiments]
        return main_line(kept, self.facts.default_branch)

    def on_branch(self, name: str) -> list[Entry]:
        """Return a branch's runs. The default branch includes its former names, and no branch."""
        is_default = name == self.facts.default_branch
        entries = []
        for entry in self.entries:
            was_on_default = entry.branch in (None, entry.default_branch)
            if entry.branch == name or (is_default and was_on_default):
                entries.append(entry)
        return entries

    def with_commit_facts(self, run: Run) -> Run:
        """Fill in the commit's date, tag and subject, where a run's note lacks them."""
        commit = self.facts.commits.get(run.commit or "")
        if commit is None:
            return run
        commit_tag = None if run.dirty else commit.tag
        return replace(
            run,
            committed=run.committed or datetime.fromisoformat(commit.date),
            tag=run.tag or commit_tag,
            about=run.about._replace(subject=run.about.subject or commit.subject),
        )

    def facts_not_in_notes(self, entries: Sequence[Entry]) -> RepositoryFacts:
        """Return what a reader without the repository needs in order to show these same runs."""
        known = self.facts.commits
        needed_commits: set[str | None] = set()
        times = []
        for entry in entries:
            commit = known.get(entry.commit or "")
            if commit and commit.tag and not entry.tag:
                needed_commits.add(entry.commit)
            times.append(entry.started)
            if commit:
                times.append(commit.timestamp)
            elif entry.committed:
                times.append(entry.committed)

        # Without its commit's date, any later run could be sorted in among these.
        earliest = min(times, default=0)
        dated_commits = recorded_dates(self.entries)
        for entry in self.entries:
            if entry.started >= earliest and entry.commit not in dated_commits:
                needed_commits.add(entry.commit)

        needed = {commit: known[commit] for commit in sorted(known) if commit in needed_commits}
        by_start = sorted(self.entries, key=lambda entry: entry.started)
        if default_branch_of(by_start):
            return RepositoryFacts("", needed)
        return RepositoryFacts(self.facts.default_branch, needed)


def timeline_of(
    context: Context, stored: RepositoryFacts | None = None, max_commits: int | None = None
) -> Timeline:
    """Put a benchmark's runs in the order of the code.

    `stored` holds what git said on another day or machine. git is asked again about the
    `max_commits` commits that were measured last, or about all.
    """
    entries = context.folder.index()
    stored = stored or RepositoryFacts()
    known = dict(stored.commits)
    default_branch = default_branch_of(entries) or stored.default_branch

    newest_first = dict.fromkeys(entry.commit for entry in reversed(entries) if entry.commit)
    commit_ids = list(newest_first)[:max_commits]
    if context.top and commit_ids:
        described = look_up_commits(commit_ids, context.top)
        for commit_id, commit in described.items():
            stored_tag = known[commit_id].tag if commit_id in known else None
            tag = stored_tag or longest_tag(commit)
            facts = CommitFacts(commit.date.isoformat(), commit.subject, tag)
            known[commit_id] = context.secrets.mask_record(facts)
        if described and not default_branch:
            default_branch = commits.default_branch(context.top)

    dates = {commit_id: facts.timestamp for commit_id, facts in known.items()}
    ordered = in_code_order(entries, dates | recorded_dates(entries))
    return Timeline(ordered, RepositoryFacts(default_branch, known), experiment_names(entries))
