"""Metrics over their runs, one panel each. They share one file, so that a run adds just that to a synced vault."""

import math
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import groupby, pairwise
from typing import NamedTuple

from agmo_bench.history.series import Series
from agmo_bench.history.verdicts import ALARMS, PastVerdicts
from agmo_bench.judge.threshold import baseline_value, margin
from agmo_bench.model import Run, Verdict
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

_LEFT, _RIGHT = 58, svg.WIDTH - 18
_PANEL, _HEAD, _PLOT = 160, 46, 90
_TONES = {
    "over-limit": "bad",
    "regression": "bad",
    "improved": "good",
    "changed": "odd",
    "inconclusive": "odd",
}


class _Marks(NamedTuple):
    """What a panel shows beside its own series."""

    title: str
    promoted: Collection[str | None]  # the notes that have been the baseline
    past: PastVerdicts


class _Panel:
    def __init__(
        self, verdict: Verdict, series: Series, runs: Sequence[Run], top: float, marks: _Marks
    ) -> None:
        self.marks = marks
        self.verdict, self.series, self.runs = verdict, series, runs
        self.top, self.bottom = top + _HEAD, top + _HEAD + _PLOT
        self.unit = sensible_unit(series.latest.value, series.latest.unit)
        scale = float(convert(Decimal(1), series.latest.unit, self.unit))
        self.values = [value * scale for value in series.values]
        before = baseline_value(verdict) if verdict.current else None
        self.baseline = None if before is None else float(before) * scale
        reach = (
            margin(verdict.threshold, Fraction(before), verdict.metric.unit)
            if verdict.threshold and before is not None
            else 0
        )
        self.margin = float(reach) * scale
        limit = verdict.rule.limit.amount if verdict.rule.limit else None
        self.limit = (
            float(convert(limit.value, limit.unit, self.unit))
            if limit and comparable(limit.unit, self.unit)
            else None
        )
        band = (
            []
            if self.baseline is None
            else [self.baseline - self.margin, self.baseline + self.margin]
        )
        band += [] if self.limit is None else [self.limit]
        low, high = min(self.values + band), max(self.values + band)
        padding = max((high - low) / 10, abs(high) / 50) or 1
        self.low, self.high = max(low - padding, 0) if low >= 0 else low - padding, high + padding

    def x(self, position: float) -> float:
        share = position / (len(self.runs) - 1) if len(self.runs) > 1 else 0.5
        return _LEFT + 6 + share * (_RIGHT - _LEFT - 12)

    def y(self, value: float) -> float:
        return self.bottom - (value - self.low) / (self.high - self.low) * _PLOT

    def draw(self) -> list[str]:
        return [
            *self._heading(),
            *self._axes(),
            *self._baseline(),
            *self._tags(),
            *self._events(),
            *self._points(),
        ]

    def _heading(self) -> Iterator[str]:
        figures = _figures(self.verdict)
        yield svg.text(14, self.top - 24, self.marks.title, "title")
        yield svg.text(
            _RIGHT, self.top - 24, figures, f"title end {_TONES.get(self.verdict.status, '')}"
        )

    def _axes(self) -> Iterator[str]:
        for tick in svg.ticks(self.low, self.high):
            yield svg.line(_LEFT, self.y(tick), _RIGHT, self.y(tick), "grid")
            label = compact(Decimal(f"{tick:.6g}"), "", "")
            yield svg.text(
                _LEFT - 7, self.y(tick) + 4, label if len(label) < 8 else f"{tick:.2g}", "end"
            )
        ends = [(self.runs[-1], _RIGHT, "end"), (self.runs[0], _LEFT, "")]
        for run, x, style in ends if len(self.runs) > 1 else [(self.runs[0], self.x(0), "mid")]:
            label = day_of(run) if run.tag else f"{day_of(run)} {short_commit(run)}".strip()
            yield svg.text(
                x, self.bottom + (28 if any(run.tag for run in self.runs) else 16), label, style
            )

    def _tags(self) -> Iterator[str]:
        """Newest first, as far as there is room."""
        free_until = float(svg.WIDTH)
        for tag, position in reversed(
            {run.tag: index for index, run in enumerate(self.runs) if run.tag}.items()
        ):
            x, label = self.x(position), svg.shortened(tag, 14)
            half = width(label) * 3.1
            centre = min(x, svg.WIDTH - 4 - half)
            has_room = centre + half < free_until
            yield svg.line(x, self.bottom, x, self.bottom + (5 if has_room else 2), "step tag")
            if has_room:
                yield svg.text(centre, self.bottom + 15, label, "mid ink")
                free_until = centre - half - 8

    def _baseline(self) -> Iterator[str]:
        if self.baseline is not None:
            upper, lower = (
                self.y(self.baseline + self.margin),
                min(self.y(self.baseline - self.margin), self.bottom),
            )
            yield svg.box(_LEFT, upper, _RIGHT - _LEFT, lower - upper, "band")
            yield svg.line(_LEFT, self.y(self.baseline), _RIGHT, self.y(self.baseline), "base")
        if self.limit is not None:
            yield svg.line(_LEFT, self.y(self.limit), _RIGHT, self.y(self.limit), "limit")

    def _events(self) -> Iterator[str]:
        for position, (before, after) in enumerate(pairwise(self.runs)):
            if changed_machine(before, after):
                yield svg.line(
                    self.x(position + 0.4), self.top, self.x(position + 0.4), self.bottom, "machine"
                )
        free_from = 0.0
        for step in self.series.steps:
            point = self.series.points[step.at]
            x = self.x(point.position - 0.5)
            yield svg.line(x, self.top - 3, x, self.bottom, "step")
            at = version_name(point.run) and f"at {svg.shortened(version_name(point.run), 14)}"
            label = f"{'from 0' if step.delta is None else percent(step.delta)} {at}".strip()
            centre = min(max(x, _LEFT + len(label) * 3), _RIGHT - len(label) * 3)
            if centre - len(label) * 3 > free_from:
                yield svg.text(centre, self.top - 7, label, "mid ink")
                free_from = centre + len(label) * 3 + 6

    def _is_alarming(self, index: int) -> bool:
        point = self.series.points[index]
        if point.position == len(self.runs) - 1:
            return self.verdict.status in ALARMS
        # Most points lie well inside the band, and the judge need not be asked.
        is_by_value = self.limit is None and not point.metric.cases and not point.run.reference
        distance = math.inf if self.baseline is None else abs(self.values[index] - self.baseline)
        is_by_stored = self.verdict.grounds != "pairs"
        if is_by_value and is_by_stored and distance < self.margin / 2:
            return False
        return self.marks.past.is_alarming(point)

    def _points(self) -> Iterator[str]:
        places = [
            (self.x(point.position), self.y(value))
            for point, value in zip(self.series.points, self.values, strict=True)
        ]
        for _, unbroken in groupby(
            range(len(places)), lambda index: self.series.points[index].position - index
        ):
            path = " ".join(f"{places[index][0]:.1f},{places[index][1]:.1f}" for index in unbroken)
            yield f'<polyline points="{path}" class="line"/>'
        for index, (x, y) in enumerate(places):
            path_of_run = self.series.points[index].run.path
            if path_of_run and path_of_run.stem in self.marks.promoted:
                yield _ring(x, y)
            is_latest = index == len(places) - 1
            if self._is_alarming(index):  # a shape as well as a colour
                tone = "odd" if self.verdict.better == "unknown" else "bad"
                yield f'<path d="M{x:.1f} {y - 4:.1f}l4 4l-4 4l-4 -4z" class="{tone}"/>'
            else:
                yield svg.dot(x, y, 3.2 if is_latest else 2, "dot")


def _ring(x: float, y: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="6" fill="none" style="stroke:var(--good)" class="ring"/>'


def _figures(verdict: Verdict) -> str:
    _, latest, _, delta, _ = trend_cells(verdict, None, 0)
    return svg.shortened(
        latest if verdict.status == "new" else f"{latest} · {delta.lstrip('⚠✓? ')}", 30
    )


def _legend(y: float, drawn: str) -> Iterator[str]:
    """Only of what the panels show."""
    x = 14.0
    for style, label in (
        ("base", "baseline"),
        ("ring", "its updates"),
        ("limit", "limit"),
        ("bad", "past it"),
        ("step", "step"),
        ("machine", "new machine"),
    ):
        if f'class="{style}"' not in drawn:
            continue
        if style == "base":
            yield svg.box(x, y - 9, 16, 10, "band") + svg.line(x, y - 4, x + 16, y - 4, "base")
        elif style == "ring":
            yield _ring(x + 10, y - 4)
        elif style == "limit":
            yield svg.line(x, y - 4, x + 16, y - 4, style)
        else:
            yield (
                f'<path d="M{x + 11} {y - 8}l4 4l-4 4l-4 -4z" class="bad"/>'
                if style == "bad"
                else svg.line(x + 12, y - 10, x + 12, y + 2, style)
            )
        yield svg.text(x + 21, y, label)
        x += 27 + len(label) * 5.6


def chart(
    rows: Sequence[tuple[Verdict, Series]], past: PastVerdicts, promoted: Collection[str | None]
) -> str:
    runs = past.runs
    room = 58 - max(len(_figures(verdict)) for verdict, _ in rows)
    titles = svg.distinct_titles([verdict.name for verdict, _ in rows], room)
    tall = _PANEL + (12 if any(run.tag for run in runs) else 0)
    panels = [
        _Panel(*row, runs, index * tall, _Marks(titles[index], promoted, past))
        for index, row in enumerate(rows)
    ]
    parts = [part for panel in panels for part in panel.draw()]
    height = len(rows) * tall + 4
    legend = list(_legend(height + 12, "".join(parts)))
    return svg.document(
        parts + legend,
        height + 24 * bool(legend),
        ", ".join(verdict.metric.name for verdict, _ in rows),
    )
