"""A metric's past in a few characters, for the dashboard and the terminal alike."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from statistics import median

from agmo_bench.history.events import Event, events_in
from agmo_bench.history.series import Series, build_series
from agmo_bench.history.verdicts import PastVerdicts
from agmo_bench.judge.threshold import baseline_value
from agmo_bench.model import DEFAULT_THRESHOLD, WORST_FIRST, Baseline, Comparison, Run, Verdict
from agmo_bench.report.figures import NOTHING, amount, shown, shown_delta, shown_value
from agmo_bench.units import convert
from agmo_bench.units.display import sensible_unit

LONGEST_SUBJECT = 100  # characters of a commit's subject that are shown
TREND_COLUMNS = ("Metric", "Latest", "Baseline", "Delta", "Trend")
OUTCOME_WORDS = {
    "regression": "⚠ regression",
    "warning": "? not cleared",
    "ok": "OK",
    "no-baseline": "no baseline",
    "error": "✕ not compared",
}
_BARS = "▁▂▃▄▅▆▇█"
_MARKS = {
    "over-limit": "⚠ ",
    "regression": "⚠ ",
    "changed": "? ",
    "inconclusive": "? ",
    "improved": "✓ ",
}


@dataclass(frozen=True)
class Overview:
    """A benchmark's runs in the order of the code, with the main line's last one judged."""

    runs: Sequence[Run]
    main: Sequence[Run]  # those on the main line
    comparison: Comparison | None  # None where that run is unreadable, or there is none
    problem: str | None = None  # why it is unreadable
    baseline: Baseline | None = None
    experiments: Sequence[Run] = ()  # the runs of uncommitted work that was given up

    @cached_property
    def series(self) -> list[Series]:
        """The series of the main line."""
        return build_series(self.main, self.baseline.former_names if self.baseline else {})

    @cached_property
    def past(self) -> PastVerdicts:
        threshold = self.comparison.threshold if self.comparison else DEFAULT_THRESHOLD
        return PastVerdicts(self.main, self.baseline, threshold)

    @cached_property
    def events(self) -> list[Event]:
        verdicts = self.comparison.verdicts if self.comparison else ()
        return events_in(self.series, {verdict.name: verdict.better for verdict in verdicts})

    @cached_property
    def branches(self) -> dict[str, list[Run]]:
        """The runs beside the main line. The branch that was measured last comes first."""
        elsewhere = set(map(id, (*self.main, *self.experiments)))
        found = defaultdict(list)
        beside = (run for run in self.runs if id(run) not in elsewhere)
        for run in sorted(
            beside, key=lambda run: run.started.timestamp() if run.started else 0, reverse=True
        ):
            found[run.branch or ""].append(run)
        return {branch: runs[::-1] for branch, runs in found.items()}

    @cached_property
    def rows(self) -> list[tuple[Verdict, Series | None]]:
        """Each verdict with its series, worst first.

        Of those with no news, the ones that had a step come first.
        """
        by_name = {series.latest.name: series for series in reversed(self.series)}
        verdicts = self.comparison.worst_first() if self.comparison else ()
        rows = [(verdict, by_name.get(verdict.metric.name)) for verdict in verdicts]

        def rank(row: tuple[Verdict, Series | None]) -> tuple[int, bool]:
            verdict, series = row
            return WORST_FIRST.index(verdict.status), verdict.status in ("ok", "new") and not (
                series and series.steps
            )

        return sorted(rows, key=rank)


def sparkline(values: Sequence[float], most: int) -> str:
    """Draw values as a row of bars.

    A long series is thinned by medians. Its height is at least a fifth of its level, so noise looks
    flat.
    """
    if len(values) > most:
        edges = [(len(values) - 1) * part // (most - 1) for part in range(most)]
        values = [*(median(values[start:stop]) for start, stop in pairwise(edges)), values[-1]]
    low = min(values)
    high = max(values)
    span = max(high - low, abs(high) / 5) or 1
    return "".join(_BARS[round((value - low) / span * (len(_BARS) - 1))] for value in values)


def compact(value: Decimal, unit: str, target: str) -> str:
    value = convert(value, unit, target)
    for suffix, power in (("G", 9), ("M", 6), ("k", 3)):
        if abs(value) >= max(10**power, 100_000) and value.adjusted() < 13:
            return f"{amount(value.scaleb(-power), '', 4)}{suffix} {target}".rstrip()
    return amount(value, target, 4)


def trend_cells(verdict: Verdict, series: Series | None, most_bars: int) -> list[str]:
    metric = verdict.metric
    before = baseline_value(verdict)
    unit = sensible_unit(metric.value, metric.unit)
    delta = _MARKS.get(verdict.status, "") + shown_delta(verdict)
    if verdict.status in ("new", "missing", "incomparable", "off"):
        delta = f"{delta} (off)" if verdict.status == "off" else verdict.status
    elif verdict.status in ("over-limit", "accepted"):
        delta += " (limit)" if verdict.status == "over-limit" else " (accepted)"
    return [
        metric.name,
        compact(metric.value, metric.unit, unit) if verdict.current else NOTHING,
        shown(verdict.baseline) if before is None else compact(before, metric.unit, unit),
        delta,
        sparkline(series.values, most_bars) if series else "",
    ]


def headline_column(runs: Sequence[Run]) -> tuple[str, list[str]]:
    """Name one metric to tell runs apart by, and give its value in each: the last run's first."""
    names = [metric.name for run in runs[-1:] for metric in run.metrics[:1]]
    if not names:
        return "", [""] * len(runs)
    found = (next((one for one in run.metrics if one.name == names[0]), None) for run in runs)
    return names[0], list(map(shown_value, found))


def short_commit(run: Run) -> str:
    return (run.commit or "")[:7] + ("+" if run.commit and run.dirty else "")


def version_name(run: Run) -> str:
    return run.tag or short_commit(run)


def commit_range(before: Run | None, after: Run) -> str:
    """Name the commits between two runs."""
    then = version_name(before) if before else ""
    now = version_name(after)
    return (
        f"commits {then}..{now}" if then and now and then != now else f"commit {now}" if now else ""
    )


def day_of(run: Run) -> str:
    """Give the day of a run's code. For a backfilled run, that is its commit's day."""
    return run.committed.date().isoformat() if run.backfilled and run.committed else run.date or ""


def changed_machine(before: Run, after: Run) -> bool:
    """Whether two runs were made on different machines.

    The CPU decides, as CI gives each job a new host name.
    """
    if before.cpu and after.cpu:
        return before.cpu != after.cpu
    return bool(before.host and after.host and before.host != after.host)


def when(run: Run) -> str:
    """Show a run's start in its own time zone, so that every machine writes the same."""
    return f"{run.started:%Y-%m-%d %H:%M}" if run.started and run.has_time else run.date or ""
