"""Charts of metrics over their runs, one panel each, for the dashboard and the site."""

import math
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from agmo_bench.history.series import Point, Series
from agmo_bench.history.verdicts import ALARMS, PastVerdicts
from agmo_bench.judge.samples import middle_range
from agmo_bench.judge.threshold import baseline_value, margin
from agmo_bench.model import Verdict
from agmo_bench.report import svg
from agmo_bench.report.events import changed_machine
from agmo_bench.report.formatting import format_percent
from agmo_bench.report.run_labels import day_of, short_commit, version_name
from agmo_bench.report.tables import display_width
from agmo_bench.report.trends import delta_cell, format_compact, latest_cell
from agmo_bench.units import comparable, convert
from agmo_bench.units.display import chart_unit

_LEFT = 58
_RIGHT = svg.WIDTH - 18
_PLOT_WIDTH = _RIGHT - _LEFT
_INSET = 6  # from the edges of the plot to its first and last point
_HEADER_HEIGHT = 46
_PLOT_HEIGHT = 100
_TALL_PLOT_HEIGHT = 200
_AXIS_HEIGHT = 38  # a line of commits, and one of dates
_LINE_HEIGHT = 13
_AXIS_LABELS = 5
_MAX_DOTS = 200
_JUDGED_RUNS = 100  # the last ones; an older run says little about today's baseline
_STATUS_STYLES = {
    "over-limit": "bad",
    "regression": "bad",
    "improved": "good",
    "changed": "odd",
    "inconclusive": "odd",
}
_LEGEND = {  # by the style of the shape
    "base": "baseline ± threshold",
    "ring": "made the baseline",
    "limit": "limit",
    "bad": "regression",
    "spread": "spread of samples",
    "step": "lasting change",
    "machine": "new machine",
}


class _Band(NamedTuple):
    """The baseline's value, and the values that lie one threshold below and above it."""

    low: float
    baseline: float
    high: float


class Panel:
    """One metric's chart.

    The site's script zooms it by its groups: `plot` is stretched, each element of `pins` is moved,
    each of `labels` is moved sideways, and `ticks` and `axis` are written anew.
    """

    def __init__(
        self,
        verdict: Verdict,
        series: Series,
        past: PastVerdicts,
        promoted: Collection[str | None],
        top: float = 0,
        is_tall: bool = False,
    ) -> None:
        """`promoted` names the notes that have been the baseline."""
        self.verdict = verdict
        self.series = series
        self.past = past
        self.runs = past.runs
        self.promoted = promoted

        self.plot_height = _TALL_PLOT_HEIGHT if is_tall else _PLOT_HEIGHT
        self.tags_height = _LINE_HEIGHT if any(run.tag for run in self.runs) else 0
        self.height = _HEADER_HEIGHT + self.plot_height + self.tags_height + _AXIS_HEIGHT
        self.top = top + _HEADER_HEIGHT
        self.bottom = self.top + self.plot_height

        self.unit = chart_unit(series.latest.value, series.latest.unit)
        scale = float(convert(Decimal(1), series.latest.unit, self.unit))
        self.values = [value * scale for value in series.values]
        self.spreads = list(map(_spread, series.points, self.values))
        self.band = _band(verdict, scale)
        self.limit = _limit(verdict, self.unit)
        self.low, self.high = self._value_range()

    def _value_range(self) -> tuple[float, float]:
        """Choose the ends of the vertical axis.

        The values, the band and the limit always fit. A wide spread is cut off, so that it cannot
        flatten them.
        """
        required = [*self.values, *(self.band or ())]
        if self.limit is not None:
            required.append(self.limit)
        wanted = [*required, *chain.from_iterable(self.spreads)]
        smallest = min(required)
        largest = max(required)
        room = max(largest - smallest, abs(largest) / 10) / 2
        low = max(smallest - room, min(wanted))
        high = min(largest + room, max(wanted))
        padding = max((high - low) / 10, abs(high) / 50) or 1
        low -= padding
        if smallest >= 0:
            low = max(low, 0)
        return low, high + padding

    def _x(self, position: float) -> float:
        """Return the coordinate of a position among the runs."""
        fraction = position / (len(self.runs) - 1) if len(self.runs) > 1 else 0.5
        return _LEFT + _INSET + fraction * (_PLOT_WIDTH - 2 * _INSET)

    def _y(self, value: float) -> float:
        """Return the coordinate of a value."""
        return self.bottom - (value - self.low) / (self.high - self.low) * self.plot_height

    def script_data(self) -> dict[str, object]:
        """Return the geometry and the figures that the site's script needs."""

        def rounded(value: float) -> float:
            return float(f"{value:.5g}")

        has_spread = any(low != high for low, high in self.spreads)
        spread_ends = chain.from_iterable(self.spreads) if has_spread else ()
        return {
            "box": [_LEFT, self.top, _RIGHT, self.bottom],
            "inset": _INSET,
            "range": [self.low, self.high],
            "unit": self.unit,
            "runs": [point.position for point in self.series.points],
            "values": [rounded(value) for value in self.values],
            "spreads": [rounded(end) for end in spread_ends],
        }

    def draw(self, title: str) -> list[str]:
        """Return the panel's SVG elements."""
        size = f'x="{_LEFT}" y="{self.top}" width="{_PLOT_WIDTH}" height="{self.plot_height}"'
        view_box = f"{_LEFT} {self.top} {_PLOT_WIDTH} {self.plot_height}"
        style = _STATUS_STYLES.get(self.verdict.status, "")
        return [
            svg.text(14, self.top - 24, title, "title"),
            svg.text(_RIGHT, self.top - 24, _latest_label(self.verdict), f"title end {style}"),
            svg.text(_LEFT - 7, self.top - 7, svg.shortened(self.unit, 8), "end"),
            *svg.group("ticks", self._draw_value_axis()),
            *svg.group("axis", self._draw_run_axis()),
            f'<svg {size} viewBox="{view_box}" preserveAspectRatio="none" class="plot">',
            *self._draw_band_and_limit(),
            *self._draw_events(),
            *self._draw_spreads(),
            *self._draw_line(),
            "</svg>",
            *svg.group("labels", [*self._draw_tags(), *self._draw_step_labels()]),
            *svg.group("pins", self._draw_points()),
        ]

    def _draw_value_axis(self) -> Iterator[str]:
        for tick in svg.ticks(self.low, self.high):
            y = self._y(tick)
            label = format_compact(Decimal(f"{tick:.6g}"))
            if len(label) >= 8:
                label = f"{tick:.2g}"
            yield svg.line(_LEFT, y, _RIGHT, y, "grid")
            yield svg.text(_LEFT - 7, y + 4, label, "end")

    def _draw_run_axis(self) -> Iterator[str]:
        """Label a few evenly spaced runs with their commit and their day."""
        last = len(self.runs) - 1
        stride = max(1, math.ceil(last / (_AXIS_LABELS - 1)))
        # The last run always has a label, so one that would crowd it is left out.
        positions = [position for position in range(0, last, stride) if last - position > last / 7]
        y = self.bottom + 15 + self.tags_height
        for position in (*positions, last):
            run = self.runs[position]
            x = min(self._x(position), svg.WIDTH - 36)
            labels = [label for label in (short_commit(run), day_of(run)) if label]
            for row, label in enumerate(labels):
                yield svg.text(x, y + row * _LINE_HEIGHT, label, "mid")

    def _draw_tags(self) -> Iterator[str]:
        """Mark the tags, and label them from the newest back, as far as there is room."""
        free_until = float(svg.WIDTH)
        positions = {run.tag: position for position, run in enumerate(self.runs) if run.tag}
        for tag, position in reversed(positions.items()):
            x = self._x(position)
            label = svg.shortened(tag, 14)
            half_width = display_width(label) * 3.1
            centre = min(x, svg.WIDTH - 4 - half_width)
            has_room = centre + half_width < free_until
            tick_length = 5 if has_room else 2
            yield svg.line(x, self.bottom, x, self.bottom + tick_length, "step tag")
            if has_room:
                yield svg.text(centre, self.bottom + 15, label, "mid ink", anchor_x=x)
                free_until = centre - half_width - 8

    def _draw_band_and_limit(self) -> Iterator[str]:
        if self.band:
            bottom, middle, top = map(self._y, self.band)
            yield svg.box(_LEFT, top, _PLOT_WIDTH, bottom - top, "band")
            yield svg.line(_LEFT, middle, _RIGHT, middle, "base")
        if self.limit is not None:
            y = self._y(self.limit)
            yield svg.line(_LEFT, y, _RIGHT, y, "limit")

    def _draw_events(self) -> Iterator[str]:
        """Draw a vertical line at each change of machine, and at each step."""
        for position, (before, after) in enumerate(pairwise(self.runs)):
            if changed_machine(before, after):
                yield self._vertical_line(position + 0.4, "machine")
        for step in self.series.steps:
            yield self._vertical_line(self.series.points[step.at].position - 0.5, "step")

    def _vertical_line(self, position: float, style: str) -> str:
        return f'<path d="M{self._x(position):.2f} {self.top}V{self.bottom}" class="{style}"/>'

    def _draw_step_labels(self) -> Iterator[str]:
        """Label the steps from the largest down, as far as there is room."""
        placed: list[tuple[float, float]] = []  # each label's centre, and half its width
        for step in sorted(self.series.steps, key=lambda step: -abs(step.delta or math.inf)):
            point = self.series.points[step.at]
            label = "from 0" if step.delta is None else format_percent(step.delta)
            if version := version_name(point.run):
                label += f" at {svg.shortened(version, 14)}"
            half_width = len(label) * 3
            x = self._x(point.position - 0.5)
            centre = min(max(x, _LEFT + half_width), _RIGHT - half_width)
            has_room = all(
                abs(centre - other_centre) > half_width + other_half_width + 6
                for other_centre, other_half_width in placed
            )
            if has_room:
                placed.append((centre, half_width))
                yield svg.text(centre, self.top - 7, label, "mid ink", anchor_x=x)

    def _draw_spreads(self) -> Iterator[str]:
        bars = []
        for point, (low, high) in zip(self.series.points, self.spreads, strict=True):
            if low != high:
                bars.append(
                    f"M{self._x(point.position):.2f} {self._y(low):.2f}V{self._y(high):.2f}"
                )
        if bars:
            yield f'<path d="{"".join(bars)}" class="spread"/>'

    def _draw_line(self) -> Iterator[str]:
        """Draw a line through the points, with a gap wherever a run lacks the metric."""
        positions = [point.position for point in self.series.points]
        style = "line" if len(self.runs) <= _MAX_DOTS else "line thin"

        def runs_skipped(index: int) -> int:
            return positions[index] - index

        def coordinates(index: int) -> str:
            return f"{self._x(positions[index]):.2f},{self._y(self.values[index]):.2f}"

        for _, indexes in groupby(range(len(positions)), runs_skipped):
            path = " ".join(map(coordinates, indexes))
            yield f'<polyline points="{path}" class="{style}"/>'

    def _draw_points(self) -> Iterator[str]:
        points = self.series.points
        for point, value in zip(points, self.values, strict=True):
            x = self._x(point.position)
            y = self._y(value)
            if self.promoted and point.run.path and point.run.path.stem in self.promoted:
                yield _ring(x, y)
            if self._is_alarming(point, value):
                yield svg.diamond(x, y, "odd" if self.verdict.better == "unknown" else "bad")
            elif point is points[-1]:
                yield svg.dot(x, y, 3.2, "dot")
            elif len(points) <= _MAX_DOTS:
                yield svg.dot(x, y, 2, "dot")

    def _is_alarming(self, point: Point, value: float) -> bool:
        runs_since = len(self.runs) - 1 - point.position
        if runs_since == 0:
            return self.verdict.status in ALARMS
        if runs_since >= _JUDGED_RUNS or self.past.baseline is None:
            return False
        # Most points lie well inside the band, and the judge need not be asked.
        has_pairs = point.run.reference is not None or self.verdict.grounds == "pairs"
        is_judged_by_value = self.limit is None and not point.metric.cases and not has_pairs
        band = self.band
        is_well_inside = band and abs(value - band.baseline) < (band.high - band.baseline) / 2
        if is_judged_by_value and is_well_inside:
            return False
        return self.past.is_alarming(point)


def _spread(point: Point, value: float) -> tuple[float, float]:
    """Return the range of the middle half of a point's samples, on the scale of `value`."""
    metric = point.metric
    if len(metric.samples) > 1 and metric.value:
        low, high = middle_range(metric.samples)
        return value * float(low / metric.value), value * float(high / metric.value)
    noise_percent = point.run.evidence.harness_noise.get(metric.name, 0)
    half_width = float(noise_percent) / 200
    return value * (1 - half_width), value * (1 + half_width)


def _band(verdict: Verdict, scale: float) -> _Band | None:
    """Return a verdict's band, multiplied by `scale`, or None if it lacks either value."""
    value = baseline_value(verdict) if verdict.current else None
    if value is None:
        return None
    baseline = Fraction(value)
    allowed = Fraction(0)
    if verdict.threshold:
        allowed = margin(verdict.threshold, baseline, verdict.metric.unit)
    return _Band(
        low=float(baseline - allowed) * scale,
        baseline=float(baseline) * scale,
        high=float(baseline + allowed) * scale,
    )


def _limit(verdict: Verdict, unit: str) -> float | None:
    """Return a verdict's limit in `unit`, if it has one that can be converted."""
    limit = verdict.rule.limit
    if limit and comparable(limit.amount.unit, unit):
        return float(convert(limit.amount.value, limit.amount.unit, unit))
    return None


def _ring(x: float, y: float) -> str:
    return svg.dot(x, y, 6, "ring")


def _latest_label(verdict: Verdict) -> str:
    """Return the latest value and its change, which stand beside the title."""
    label = latest_cell(verdict)
    if verdict.status != "new":
        label += f" · {delta_cell(verdict)}"
    return svg.shortened(label, 30)


def _titles(verdicts: Sequence[Verdict]) -> list[str]:
    """Shorten the metrics' names to fit beside their latest values."""
    columns = 58 - max(len(_latest_label(verdict)) for verdict in verdicts)
    return svg.distinct_titles([verdict.name for verdict in verdicts], columns)


def _legend_symbol(style: str, x: float, y: float) -> str:
    if style == "base":
        return svg.box(x, y - 5, 16, 10, "band") + svg.line(x, y, x + 16, y, style)
    if style == "limit":
        return svg.line(x, y, x + 16, y, style)
    if style == "ring":
        return _ring(x + 10, y)
    if style == "bad":
        return svg.diamond(x + 11, y, style)
    return svg.line(x + 12, y - 6, x + 12, y + 6, style)


def _document_with_legend(parts: list[str], height: float, title: str) -> str:
    """Finish a chart, with a legend of only the styles that it uses."""
    drawing = "".join(parts)
    legend = []
    x = math.inf  # so that the first entry starts a line
    for style, label in _LEGEND.items():
        if f'class="{style}"' not in drawing:
            continue
        entry_width = 29 + len(label) * 5.6
        if x + entry_width > svg.WIDTH:
            x = 14
            height += 18
        legend += [_legend_symbol(style, x, height - 10), svg.text(x + 21, height - 6, label)]
        x += entry_width
    return svg.document([*parts, *legend], height + 6, title)


def single_chart(panel: Panel) -> str:
    """Draw one panel as a whole SVG document."""
    (title,) = _titles([panel.verdict])
    return _document_with_legend(panel.draw(title), panel.height, panel.verdict.name)


def stacked_chart(
    trends: Sequence[tuple[Verdict, Series]], past: PastVerdicts, promoted: Collection[str | None]
) -> str:
    """Draw several panels in one document, so that a run adds only one file to a synced vault."""
    verdicts = [verdict for verdict, _ in trends]
    parts = []
    height = 0
    for (verdict, series), title in zip(trends, _titles(verdicts), strict=True):
        panel = Panel(verdict, series, past, promoted, top=height)
        parts += panel.draw(title)
        height += panel.height
    return _document_with_legend(parts, height, ", ".join(verdict.name for verdict in verdicts))
