"""A benchmark's history, as the dashboard, `history` and the site show it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from agmo_bench.history.events import Event, find_events
from agmo_bench.history.series import Series, build_series
from agmo_bench.history.verdicts import PastVerdicts
from agmo_bench.model import DEFAULT_THRESHOLD, WORST_FIRST, Baseline, Comparison, Run, Verdict


class Trend(NamedTuple):
    """A metric's latest verdict, with its series if the main line has one."""

    verdict: Verdict
    series: Series | None


class Onset(NamedTuple):
    """Where a regression began."""

    last_good: Run | None  # None if the metric has only one run
    first_bad: Run


@dataclass(frozen=True)
class Overview:
    """A benchmark's runs in the order of the code, with the main line's last one judged."""

    runs: Sequence[Run]
    main_line: Sequence[Run]  # those on the main line
    comparison: Comparison | None  # None where that run is unreadable, or there is none
    problem: str | None = None  # why it is unreadable
    baseline: Baseline | None = None
    experiments: Sequence[Run] = ()  # the runs of uncommitted work that was given up

    @property
    def former_names(self) -> Mapping[str, Sequence[str]]:
        """The names that each of the baseline's rows has had."""
        return self.baseline.former_names if self.baseline else {}

    @cached_property
    def series(self) -> list[Series]:
        """The series of the main line."""
        return build_series(self.main_line, self.former_names)

    @cached_property
    def past(self) -> PastVerdicts:
        """The verdicts on the main line's earlier runs, against today's baseline."""
        threshold = self.comparison.threshold if self.comparison else DEFAULT_THRESHOLD
        return PastVerdicts(self.main_line, self.baseline, threshold)

    @cached_property
    def events(self) -> list[Event]:
        """The events of the main line, oldest first."""
        verdicts = self.comparison.verdicts if self.comparison else ()
        return find_events(self.series, {verdict.name: verdict.better for verdict in verdicts})

    @cached_property
    def branches(self) -> dict[str, list[Run]]:
        """The runs of the other branches, oldest first. The branch measured last comes first."""
        excluded = {id(run) for run in (*self.main_line, *self.experiments)}
        branch_runs = [run for run in self.runs if id(run) not in excluded]
        by_branch = defaultdict(list)
        for run in sorted(branch_runs, key=start_time, reverse=True):
            by_branch[run.branch or ""].append(run)
        return {branch: runs[::-1] for branch, runs in by_branch.items()}

    @cached_property
    def trends(self) -> list[Trend]:
        """Each verdict with its series, worst first."""
        by_name = {series.latest.name: series for series in reversed(self.series)}
        verdicts = self.comparison.worst_first() if self.comparison else ()
        trends = [Trend(verdict, by_name.get(verdict.name)) for verdict in verdicts]
        return sorted(trends, key=_rank)

    def onset(self, trend: Trend) -> Onset | None:
        """Find where a metric's regression began, or None if it has none or the runs cannot say."""
        verdict, series = trend
        if series is None:
            return None
        index = self.past.regressed_since(series, verdict)
        if index is None:
            return None
        points = series.points
        if index > 0:
            return Onset(points[index - 1].run, points[index].run)
        return Onset(None, points[0].run) if len(points) == 1 else None


def start_time(run: Run) -> float:
    """Return a run's start in seconds since 1970, or 0 if that is unknown."""
    return run.started.timestamp() if run.started else 0


def _rank(trend: Trend) -> tuple[int, bool]:
    """Sort by status. Among the OK and the new metrics, those that had a step come first."""
    verdict, series = trend
    is_uneventful = verdict.status in ("ok", "new") and not (series and series.steps)
    return WORST_FIRST.index(verdict.status), is_uneventful
