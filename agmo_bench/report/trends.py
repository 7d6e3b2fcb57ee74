"""A metric's trend as a table row with a sparkline, for the dashboard, a terminal and the site."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from statistics import median

from agmo_bench.history.overview import Trend
from agmo_bench.judge.threshold import baseline_value
from agmo_bench.model import Verdict
from agmo_bench.report.formatting import (
    NOTHING,
    format_amount,
    format_delta,
    format_metric,
    join_nonempty,
)
from agmo_bench.report.statuses import STATUS_MARKS
from agmo_bench.units import convert
from agmo_bench.units.display import chart_unit

TREND_COLUMNS = ("Metric", "Latest", "Baseline", "Delta", "Trend")
_BARS = "▁▂▃▄▅▆▇█"
_DELTA_SUFFIXES = {"off": " (off)", "over-limit": " (limit)", "accepted": " (accepted)"}


def sparkline(values: Sequence[float], max_bars: int) -> str:
    """Draw values as a row of bars.

    A long series is thinned by medians. The scale spans at least a fifth of the highest value, so
    that noise looks flat.
    """
    if len(values) > max_bars:
        edges = [(len(values) - 1) * bar // (max_bars - 1) for bar in range(max_bars)]
        medians = [median(values[start:stop]) for start, stop in pairwise(edges)]
        values = [*medians, values[-1]]
    low = min(values)
    high = max(values)
    span = max(high - low, abs(high) / 5) or 1
    return "".join(_BARS[round((value - low) / span * (len(_BARS) - 1))] for value in values)


def format_compact(value: Decimal, unit: str = "") -> str:
    """Format an amount in about four digits, with k, M or G from 100,000 up."""
    if abs(value) >= 100_000 and value.adjusted() < 13:
        for suffix, power in (("G", 9), ("M", 6), ("k", 3)):
            if abs(value) >= 10**power:
                number = format_amount(value.scaleb(-power), "", digits=4)
                return f"{number}{suffix} {unit}".rstrip()
    return format_amount(value, unit, digits=4)


def _in_trend_unit(value: Decimal, verdict: Verdict) -> str:
    """Format a value of a verdict's metric, in the unit that suits the latest one."""
    metric = verdict.metric
    unit = chart_unit(metric.value, metric.unit)
    return format_compact(convert(value, metric.unit, unit), unit)


def latest_cell(verdict: Verdict) -> str:
    """Format a metric's latest value."""
    return _in_trend_unit(verdict.current.value, verdict) if verdict.current else NOTHING


def delta_cell(verdict: Verdict) -> str:
    """Format a metric's change, or name the status that explains why it has none."""
    if verdict.status in ("new", "missing", "incomparable"):
        return verdict.status
    return format_delta(verdict) + _DELTA_SUFFIXES.get(verdict.status, "")


def trend_cells(trend: Trend, max_bars: int) -> list[str]:
    """Return a trend's cells under `TREND_COLUMNS`."""
    verdict, series = trend
    before = baseline_value(verdict)
    return [
        verdict.name,
        latest_cell(verdict),
        format_metric(verdict.baseline) if before is None else _in_trend_unit(before, verdict),
        join_nonempty(" ", [STATUS_MARKS.get(verdict.status), delta_cell(verdict)]),
        sparkline(series.values, max_bars) if series else "",
    ]
