"""Ask the judge how the runs of the main line stand against today's baseline."""

from collections.abc import Sequence
from decimal import Decimal

from agmo_bench.history.series import Point, Series
from agmo_bench.judge.recent_runs import MAX_EARLIER_RUNS, EarlierRuns
from agmo_bench.judge.verdict import Judge
from agmo_bench.model import FAILING, Baseline, Metric, Run, Status, Verdict

# The statuses of a metric that is, or may be, worse.
ALARMS: tuple[Status, ...] = (*FAILING, "changed")


def main_line_views(run: Run, baseline: Baseline | None) -> list[Run]:
    """Return the run with its pairs, without them, or both, to be judged. The worst verdict counts.

    Pairs with another commit than the baseline's can show a regression, but cannot clear one
    against the baseline.
    """
    if run.evidence.method != "pairs" or run.reference is None or baseline is None:
        return [run]
    had_another_baseline = run.judgement and run.judgement.baseline != (baseline.promoted or "")
    if had_another_baseline:
        return [run.without_pairs()]
    baseline_commits = {baseline.commit, *(source.commit for source in baseline.sources.values())}
    if run.reference.commit and run.reference.commit in baseline_commits:
        return [run]
    return [run.without_pairs(), run]


class PastVerdicts:
    """Judges single points of the main line, each only when it is asked for."""

    def __init__(self, runs: Sequence[Run], baseline: Baseline | None, threshold: Decimal) -> None:
        self.runs = runs
        self.baseline = baseline
        self.threshold = threshold
        self._judges: dict[int, list[Judge]] = {}  # by the run's position

    def is_alarming(self, point: Point) -> bool:
        """Return whether a point is, or may be, worse than today's baseline."""
        return any(
            judge.verdict(_as_printed(point.metric, judge)).status in ALARMS
            for judge in self._judges_for(point)
        )

    def regressed_since(self, series: Series, latest: Verdict) -> int | None:
        """Return the index from which every point is alarming, or None if the latest is not."""
        if latest.status not in ALARMS:
            return None
        index = len(series.points) - 1
        while index and self.is_alarming(series.points[index - 1]):
            index -= 1
        return index

    def _judges_for(self, point: Point) -> list[Judge]:
        position = point.position
        if position not in self._judges:
            earlier = EarlierRuns(self.runs[max(0, position - MAX_EARLIER_RUNS) : position])
            self._judges[position] = [
                Judge(view, self.baseline, self.threshold, earlier)
                for view in main_line_views(point.run, self.baseline)
            ]
        return self._judges[position]


def _as_printed(metric: Metric, judge: Judge) -> Metric:
    """Return a series' metric under the name that its run printed, which may be a former one."""
    for printed in judge.run.metrics:
        row = judge.rows.get(printed.name)
        if row and row.is_by_former_name and row.name == metric.name:
            return printed
    return metric
