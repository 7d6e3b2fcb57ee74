"""Choose the start time that each backfilled run records.

Rebased commits share a date, and the history then orders them by their first run's start. But a
backfill measures commits out of order. So each run records the backfill's own start, plus a
millisecond for each commit that comes before it.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from agmo_bench.commands.timeline import timeline_of
from agmo_bench.context import Context
from agmo_bench.measure.revisions import require_repository
from agmo_bench.system import git
from agmo_bench.system.commits import Commit
from agmo_bench.vault.folder import now

_TICK = timedelta(milliseconds=1)  # the resolution of a note's start time


class StartTimes:
    """Start times that keep the commits of one backfill in the order of the code."""

    def __init__(self, commits: Sequence[Commit], context: Context) -> None:
        self.top = require_repository(context)
        self.backfill_started = now()
        self.first_position_by_date: dict[datetime, int] = {}
        for position, commit in enumerate(commits):
            self.first_position_by_date.setdefault(commit.date, position)

        # The start of each commit's first saved run: by the commit's date, then by its id.
        self.saved_starts: dict[datetime, dict[str, datetime]] = {}
        timeline = timeline_of(context)
        for entry in timeline.entries:
            if entry.commit is None or entry.commit not in timeline.facts.commits:
                continue
            date = datetime.fromisoformat(timeline.facts.commits[entry.commit].date)
            started = datetime.fromtimestamp(entry.started).astimezone()
            self.saved_starts.setdefault(date, {}).setdefault(entry.commit, started)

    def choose(self, commit: Commit) -> datetime:
        """Return a start that is before those of all later commits with the same date."""
        depth = self._depth_within_date(commit.id, commit.date)
        position = self.first_position_by_date[commit.date] + depth
        start = self.backfill_started + position * _TICK
        for other_id, other_start in self.saved_starts.get(commit.date, {}).items():
            commits_ahead = self._depth_within_date(other_id, commit.date) - depth
            if commits_ahead > 0:
                start = min(start, other_start - commits_ahead * _TICK)
        return start

    def _depth_within_date(self, commit_id: str, date: datetime) -> int:
        """Count a commit and those of its ancestors that share its date."""
        max_age = f"--max-age={date.timestamp():.0f}"
        return int(git.run("rev-list", "--count", max_age, commit_id, "--", cwd=self.top))
