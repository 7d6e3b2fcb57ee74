"""The start that each backfilled run records.

Rebased commits share a date, and history then orders them by their first run's start. The commits
are measured in no order, so their starts are the backfill's own, a millisecond apart in the order
of the code.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from agmo_bench.commands.timeline import timeline_of
from agmo_bench.context import Context
from agmo_bench.measure.revisions import repository
from agmo_bench.system import git
from agmo_bench.system.commits import Commit
from agmo_bench.vault.folder import now

_TICK = timedelta(milliseconds=1)  # the least that a note tells apart


class Starts:
    def __init__(self, line: Sequence[Commit], context: Context) -> None:
        self.top = repository(context)
        self.begun = now()
        self.first_position = {
            commit.date: position for position, commit in reversed(list(enumerate(line)))
        }
        self.first_runs: dict[
            datetime, dict[str, datetime]
        ] = {}  # by a commit's date, then by the commit
        timeline = timeline_of(context)
        for entry in timeline.entries:
            if entry.commit and (facts := timeline.learned.commits.get(entry.commit)):
                of_that_date = self.first_runs.setdefault(datetime.fromisoformat(facts.date), {})
                of_that_date.setdefault(
                    entry.commit, datetime.fromtimestamp(entry.started).astimezone()
                )

    def _rank(self, commit: str, date: datetime) -> int:
        """Give a commit's place among the commits of its date that lead to it."""
        return int(
            git.run(
                "rev-list",
                "--count",
                f"--max-age={date.timestamp():.0f}",
                commit,
                "--",
                cwd=self.top,
            )
        )

    def of(self, commit: Commit) -> datetime:
        """Choose a run's start: before that of any later commit of its date, which must stay the
        newer.
        """
        rank = self._rank(commit.id, commit.date)
        starts = [self.begun + (self.first_position[commit.date] + rank) * _TICK]
        for other, started in self.first_runs.get(commit.date, {}).items():
            if (ahead := self._rank(other, commit.date) - rank) > 0:
                starts.append(started - ahead * _TICK)
        return min(starts)
