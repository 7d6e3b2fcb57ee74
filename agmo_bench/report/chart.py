"""Metrics over their runs, one panel each, for the dashboard and the site alike."""

import math
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import groupby, pairwise

from agmo_bench.history.series import Point, Series
from agmo_bench.history.verdicts import ALARMS, PastVerdicts
from agmo_bench.judge.samples import middle_range
from agmo_bench.judge.threshold import baseline_value, margin
from agmo_bench.model import Verdict
from agmo_bench.report import svg
from agmo_bench.report.figures import percent
from agmo_bench.report.tables import width
from agmo_bench.report.trends import (
    changed_machine,
    compact,
    day_of,
    short_commit,
    trend_cells,
    version_name,
)
from agmo_bench.units import comparable, convert
from agmo_bench.units.display import sensible_unit

_LEFT = 58
_RIGHT = svg.WIDTH - 18
_INSET = 6  # from the edges of the plot to its first and last point
_HEAD = 46
_PLOT = 100
_TALL_PLOT = 200
_AXIS = 38  # a line of commits, and one of dates
_LINE = 13
_AXIS_LABELS = 5
_MOST_DOTS = 200
_JUDGED_RUNS = 100  # the last ones; an older run says little about today's baseline
_TONES = {
    "over-limit": "bad",
    "regression": "bad",
    "improved": "good",
    "changed": "odd",
    "inconclusive": "odd",
}
_LEGEND = {
    "base": "baseline ± threshold",
    "ring": "made the baseline",
    "limit": "limit",
    "bad": "regression",
    "spread": "spread of samples",
    "step": "lasting change",
    "machine": "new machine",
}


def _spread_of(point: Point) -> tuple[float, float]:
    """Give the middle half of a point's samples, as multiples of its value."""
    metric = point.metric
    if len(metric.samples) > 1 and metric.value:
        low, high = middle_range(metric.samples)
        return float(low / metric.value), float(high / metric.value)
    reach = float(point.run.evidence.harness_noise.get(metric.name, 0)) / 200
    return 1 - reach, 1 + reach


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
        self.top = top + _HEAD
        self.plot = _TALL_PLOT if is_tall else _PLOT
        self.bottom = self.top + self.plot
        self.has_tags = any(run.tag for run in self.runs)
        self.height = _HEAD + self.plot + _AXIS + _LINE * self.has_tags

        self.unit = sensible_unit(series.latest.value, series.latest.unit)
        scale = float(convert(Decimal(1), series.latest.unit, self.unit))
        self.values = [value * scale for value in series.values]
        spreads = zip(self.values, map(_spread_of, series.points), strict=True)
        self.spreads = [(value * low, value * high) for value, (low, high) in spreads]
        self.band = self._band(scale)
        limit = verdict.rule.limit
        self.limit = None
        if limit and comparable(limit.amount.unit, self.unit):
            self.limit = float(convert(limit.amount.value, limit.amount.unit, self.unit))
        self.low, self.high = self._range()

    def _band(self, scale: float) -> list[float]:
        """Give the baseline less its threshold, the baseline, and the baseline plus that."""
        verdict = self.verdict
        before = baseline_value(verdict) if verdict.current else None
        if before is None:
            return []
        reach = Fraction(0)
        if verdict.threshold:
            reach = margin(verdict.threshold, Fraction(before), verdict.metric.unit)
        return [float(Fraction(before) + sign * reach) * scale for sign in (-1, 0, 1)]

    def _range(self) -> tuple[float, float]:
        """Fit the values and the rules. One wild spread must not flatten them, so it may be cut."""
        shown = [*self.values, *self.band, *([] if self.limit is None else [self.limit])]
        low = min(shown)
        high = max(shown)
        room = max(high - low, abs(high) / 10) / 2
        low = max(low - room, min(low, *map(min, self.spreads)))
        high = min(high + room, max(high, *map(max, self.spreads)))
        padding = max((high - low) / 10, abs(high) / 50) or 1
        return max(low - padding, 0) if min(shown) >= 0 else low - padding, high + padding

    def x(self, position: float) -> float:
        share = position / (len(self.runs) - 1) if len(self.runs) > 1 else 0.5
        return _LEFT + _INSET + share * (_RIGHT - _LEFT - 2 * _INSET)

    def y(self, value: float) -> float:
        return self.bottom - (value - self.low) / (self.high - self.low) * self.plot

    def data(self) -> dict[str, object]:
        """Give the site's script the geometry and the figures."""

        def short(value: float) -> float:
            return float(f"{value:.5g}")

        has_spread = any(low != high for low, high in self.spreads)
        return {
            "box": [_LEFT, self.top, _RIGHT, self.bottom],
            "inset": _INSET,
            "range": [self.low, self.high],
            "unit": self.unit,
            "runs": [point.position for point in self.series.points],
            "values": list(map(short, self.values)),
            "spreads": [short(end) for ends in self.spreads for end in ends] if has_spread else [],
        }

    def draw(self, title: str) -> list[str]:
        box = f"{_LEFT} {self.top} {_RIGHT - _LEFT} {self.plot}"
        size = f'x="{_LEFT}" y="{self.top}" width="{_RIGHT - _LEFT}" height="{self.plot}"'
        tone = _TONES.get(self.verdict.status, "")
        return [
            svg.text(14, self.top - 24, title, "title"),
            svg.text(_RIGHT, self.top - 24, _figures(self.verdict), f"title end {tone}"),
            svg.text(_LEFT - 7, self.top - 7, svg.shortened(self.unit, 8), "end"),
            *svg.group("ticks", self._ticks()),
            *svg.group("axis", self._axis()),
            f'<svg {size} viewBox="{box}" preserveAspectRatio="none" class="plot">',
            *self._rules(),
            *self._events(),
            *self._lines(),
            "</svg>",
            *svg.group("labels", [*self._tags(), *self._step_labels()]),
            *svg.group("pins", self._points()),
        ]

    def _ticks(self) -> Iterator[str]:
        for tick in svg.ticks(self.low, self.high):
            y = self.y(tick)
            label = compact(Decimal(f"{tick:.6g}"), "", "")
            yield svg.line(_LEFT, y, _RIGHT, y, "grid")
            yield svg.text(_LEFT - 7, y + 4, label if len(label) < 8 else f"{tick:.2g}", "end")

    def _axis(self) -> Iterator[str]:
        """Name a few runs at even distances, by their commit and their day."""
        last = len(self.runs) - 1
        step = max(1, math.ceil(last / (_AXIS_LABELS - 1)))
        positions = [position for position in range(0, last, step) if last - position > last / 7]
        y = self.bottom + 15 + _LINE * self.has_tags
        for position in (*positions, last):
            run = self.runs[position]
            x = min(self.x(position), svg.WIDTH - 36)
            for row, label in enumerate(filter(None, (short_commit(run), day_of(run)))):
                yield svg.text(x, y + row * _LINE, label, "mid")

    def _tags(self) -> Iterator[str]:
        """Label the tags, newest first, as far as there is room."""
        free_until = float(svg.WIDTH)
        positions = {run.tag: index for index, run in enumerate(self.runs) if run.tag}
        for tag, position in reversed(positions.items()):
            x = self.x(position)
            label = svg.shortened(tag, 14)
            half = width(label) * 3.1
            centre = min(x, svg.WIDTH - 4 - half)
            has_room = centre + half < free_until
            yield svg.line(x, self.bottom, x, self.bottom + (5 if has_room else 2), "step tag")
            if has_room:
                yield _label(x, centre, self.bottom + 15, label)
                free_until = centre - half - 8

    def _rules(self) -> Iterator[str]:
        if self.band:
            lower, middle, upper = map(self.y, self.band)
            yield svg.box(_LEFT, upper, _RIGHT - _LEFT, lower - upper, "band")
            yield svg.line(_LEFT, middle, _RIGHT, middle, "base")
        if self.limit is not None:
            yield svg.line(_LEFT, self.y(self.limit), _RIGHT, self.y(self.limit), "limit")

    def _upright(self, position: float, style: str) -> str:
        x = self.x(position)
        return f'<path d="M{x:.2f} {self.top}V{self.bottom}" class="{style}"/>'

    def _events(self) -> Iterator[str]:
        for position, (before, after) in enumerate(pairwise(self.runs)):
            if changed_machine(before, after):
                yield self._upright(position + 0.4, "machine")
        for step in self.series.steps:
            yield self._upright(self.series.points[step.at].position - 0.5, "step")

    def _step_labels(self) -> Iterator[str]:
        """Label the largest steps first, as far as there is room."""
        taken: list[tuple[float, float]] = []
        for step in sorted(self.series.steps, key=lambda step: -abs(step.delta or math.inf)):
            point = self.series.points[step.at]
            label = "from 0" if step.delta is None else percent(step.delta)
            if name := version_name(point.run):
                label += f" at {svg.shortened(name, 14)}"
            half = len(label) * 3
            x = self.x(point.position - 0.5)
            centre = min(max(x, _LEFT + half), _RIGHT - half)
            if all(abs(centre - other) > half + its_half + 6 for other, its_half in taken):
                taken.append((centre, half))
                yield _label(x, centre, self.top - 7, label)

    def _lines(self) -> Iterator[str]:
        """Draw the spreads as upright bars, and a line through each stretch that has no gap."""
        points = self.series.points
        xs = [f"{self.x(point.position):.2f}" for point in points]
        bars = "".join(
            f"M{x} {self.y(low):.2f}V{self.y(high):.2f}"
            for x, (low, high) in zip(xs, self.spreads, strict=True)
            if low != high
        )
        if bars:
            yield f'<path d="{bars}" class="spread"/>'
        style = "line" if len(self.runs) <= _MOST_DOTS else "line thin"
        for _, stretch in groupby(range(len(points)), lambda at: points[at].position - at):
            path = " ".join(f"{xs[at]},{self.y(self.values[at]):.2f}" for at in stretch)
            yield f'<polyline points="{path}" class="{style}"/>'

    def _is_alarming(self, point: Point, value: float) -> bool:
        runs_since = len(self.runs) - 1 - point.position
        if not runs_since:
            return self.verdict.status in ALARMS
        if runs_since >= _JUDGED_RUNS or self.past.baseline is None:
            return False
        # Most points lie well inside the band, and the judge need not be asked.
        is_by_value = self.limit is None and not point.metric.cases and not point.run.reference
        if is_by_value and self.band and self.verdict.grounds != "pairs":
            _, middle, upper = self.band
            if abs(value - middle) < (upper - middle) / 2:
                return False
        return self.past.is_alarming(point)

    def _points(self) -> Iterator[str]:
        points = self.series.points
        for point, value in zip(points, self.values, strict=True):
            place = self.x(point.position), self.y(value)
            if self.promoted and point.run.path and point.run.path.stem in self.promoted:
                yield _ring(*place)
            if self._is_alarming(point, value):
                yield svg.diamond(*place, "odd" if self.verdict.better == "unknown" else "bad")
            elif point is points[-1]:
                yield svg.dot(*place, 3.2, "dot")
            elif len(points) <= _MOST_DOTS:
                yield svg.dot(*place, 2, "dot")


def _label(x: float, centre: float, y: float, text: str) -> str:
    """Write a label of the place `x`, which is its centre unless the edge is near."""
    return svg.text(centre, y, text, "mid ink").replace("<text", f'<text data-x="{x:.2f}"', 1)


def _ring(x: float, y: float) -> str:
    return svg.dot(x, y, 6, "ring")


def _figures(verdict: Verdict) -> str:
    _, latest, _, delta, _ = trend_cells(verdict, None, 0)
    figures = latest if verdict.status == "new" else f"{latest} · {delta.lstrip('⚠✓? ')}"
    return svg.shortened(figures, 30)


def _symbol(style: str, x: float, y: float) -> str:
    if style == "base":
        return svg.box(x, y - 5, 16, 10, "band") + svg.line(x, y, x + 16, y, style)
    if style == "limit":
        return svg.line(x, y, x + 16, y, style)
    if style == "ring":
        return _ring(x + 10, y)
    if style == "bad":
        return svg.diamond(x + 11, y, style)
    return svg.line(x + 12, y - 6, x + 12, y + 6, style)


def _with_legend(parts: list[str], height: float, title: str) -> str:
    """Finish the document, with a legend of only what it shows."""
    drawn = "".join(parts)
    x = math.inf
    for style, label in _LEGEND.items():
        if f'class="{style}"' not in drawn:
            continue
        length = 29 + len(label) * 5.6
        if x + length > svg.WIDTH:
            x = 14
            height += 18
        parts += [_symbol(style, x, height - 10), svg.text(x + 21, height - 6, label)]
        x += length
    return svg.document(parts, height + 6, title)


def _titles(verdicts: Sequence[Verdict]) -> list[str]:
    room = 58 - max(len(_figures(verdict)) for verdict in verdicts)
    return svg.distinct_titles([verdict.name for verdict in verdicts], room)


def single_chart(panel: Panel) -> str:
    (title,) = _titles([panel.verdict])
    return _with_legend(panel.draw(title), panel.height, panel.verdict.name)


def chart(
    rows: Sequence[tuple[Verdict, Series]], past: PastVerdicts, promoted: Collection[str | None]
) -> str:
    """Draw several panels in one file, so that a run adds just that to a synced vault."""
    verdicts = [verdict for verdict, _ in rows]
    parts = []
    height = 0
    for (verdict, series), title in zip(rows, _titles(verdicts), strict=True):
        panel = Panel(verdict, series, past, promoted, height)
        parts += panel.draw(title)
        height += panel.height
    return _with_legend(parts, height, ", ".join(verdict.name for verdict in verdicts))
