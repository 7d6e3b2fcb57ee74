"""Ask the judge how the runs of the main line stand against today's baseline."""

from collections.abc import Sequence
from decimal import Decimal

from agmo_bench.history.series import Point, Series
from agmo_bench.judge.usual import EARLIER_RUNS, EarlierRuns
from agmo_bench.judge.verdict import Judge
from agmo_bench.model import FAILING, Baseline, Metric, Run, Verdict

ALARMS = (*FAILING, "changed")


def main_line_views(run: Run, baseline: Baseline | None) -> list[Run]:
    """List the ways in which a run is judged on the main line. The worst verdict counts.

    Pairs with another commit than the baseline's can show a regression, but cannot clear one
    against the baseline.
    """
    if run.evidence.method != "pairs" or run.reference is None or baseline is None:
        return [run]
    if run.judgement and run.judgement.baseline != (baseline.promoted or ""):
        return [run.without_pairs()]
    commits = {baseline.commit, *(source.commit for source in baseline.sources.values())}
    if run.reference.commit and run.reference.commit in commits:
        return [run]
    return [run.without_pairs(), run]


class PastVerdicts:
    """Judges single points of the main line, each only when it is asked for."""

    def __init__(self, runs: Sequence[Run], baseline: Baseline | None, threshold: Decimal) -> None:
        self.runs = runs
        self.baseline = baseline
        self.threshold = threshold
        self._judges: dict[int, list[Judge]] = {}

    def is_alarming(self, point: Point) -> bool:
        if point.position not in self._judges:
            before = self.runs[max(0, point.position - EARLIER_RUNS) : point.position]
            views = main_line_views(point.run, self.baseline)
            earlier = EarlierRuns(before)
            judges = [Judge(view, self.baseline, self.threshold, earlier) for view in views]
            self._judges[point.position] = judges
        return any(
            judge.verdict(_as_printed(point.metric, judge)).status in ALARMS
            for judge in self._judges[point.position]
        )

    def regressed_since(self, series: Series, latest: Verdict) -> int | None:
        """Find the first point of the unbroken stretch of alarms that ends in the latest."""
        if latest.status not in ALARMS:
            return None
        index = len(series.points) - 1
        while index and self.is_alarming(series.points[index - 1]):
            index -= 1
        return index


def _as_printed(metric: Metric, judge: Judge) -> Metric:
    """Find a series' metric as its run has it.

    A series has its row's present name, where the run may have a former one.
    """
    for own in judge.run.metrics:
        row = judge.rows.get(own.name)
        if row and row.is_by_former_name and row.name == metric.name:
            return own
    return metric
