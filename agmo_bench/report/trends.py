"""A metric's past in a few characters, for the dashboard and the terminal alike."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from statistics import median

from agmo_bench.history.series import Series
from agmo_bench.judge.threshold import baseline_value
from agmo_bench.model import Run, Verdict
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
