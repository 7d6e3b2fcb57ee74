"""A chart of values against a parameter, with a small panel for each family of metrics."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal

from agmo_bench.judge.families import Family
from agmo_bench.judge.threshold import baseline_value
from agmo_bench.model import DOUBTFUL, FAILING, Status
from agmo_bench.report import svg
from agmo_bench.report.formatting import join_nonempty, pluralised
from agmo_bench.report.summaries import growth_phrase, notable_growths
from agmo_bench.report.tables import display_width
from agmo_bench.units import convert, kind_of
from agmo_bench.units.display import readable_unit

_PANEL_HEIGHT = 158
_HEADER_HEIGHT = 44
_PLOT_HEIGHT = 90
_INSET = 12  # from the edges of the plot to its first and last point
_LETTER_WIDTH = 6.5  # a generous estimate, as is the next
_TITLE_LETTER_WIDTH = 8.2
_LOG_SCALE_RATIO = 30  # of the largest to the smallest; from here up, a scale is logarithmic


class _Panel:
    """One family's chart, with a line for the run and one for the baseline.

    A value's "level" is its place on the vertical axis: its logarithm on a log scale, or itself.
    """

    def __init__(self, family: Family, left: float, top: float, panel_width: float) -> None:
        self.members = family.members
        self.verdicts = [member.verdict for member in family.members]
        self.title_left = left + 14
        self.left = left + 50
        self.right = left + panel_width - 14
        self.top = top + _HEADER_HEIGHT
        self.bottom = self.top + _PLOT_HEIGHT
        self.xs = self._x_coordinates()

        common_unit = self.verdicts[0].metric.unit
        current = []
        baseline = []
        for verdict in self.verdicts:
            value = verdict.current.value if verdict.current else None
            current.append(_converted(value, verdict.metric.unit, common_unit))
            baseline.append(_converted(baseline_value(verdict), verdict.metric.unit, common_unit))
        known = [value for value in current + baseline if value is not None]
        self.is_log = _needs_log_scale([float(value) for value in known])
        sizes = [abs(value) for value in known]
        self.unit, factor = readable_unit(min(sizes) if self.is_log else max(sizes), common_unit)
        self.current = _scaled(current, factor)
        self.baseline = _scaled(baseline, factor)
        self.low, self.high = self._level_range([float(value * factor) for value in known])

    def _x_coordinates(self) -> list[float]:
        """Place the members by their parameter, on a log scale if its range is wide."""
        positions = [member.parameter for member in self.members]
        if _needs_log_scale(positions):
            positions = [math.log10(position) for position in positions]
        span = positions[-1] - positions[0] or 1
        scale = (self.right - self.left - 2 * _INSET) / span
        return [self.left + _INSET + (position - positions[0]) * scale for position in positions]

    def _level_range(self, values: Sequence[float]) -> tuple[float, float]:
        """Choose the ends of the vertical axis. A linear one always includes zero."""
        levels = [self._level(value) for value in values]
        if self.is_log:
            padding = (max(levels) - min(levels)) / 12
            low = min(levels) - padding
            high = max(levels) + padding
        else:
            low = min(0, *levels)
            largest = max(0, *levels)
            high = largest - low / 12 + largest / 12
        if high <= low:
            high = low + 1
        return low, high

    def _level(self, value: float) -> float:
        return math.log10(value) if self.is_log else value

    def _y(self, value: float) -> float:
        return self.bottom - (self._level(value) - self.low) / (self.high - self.low) * _PLOT_HEIGHT

    @property
    def _has_units_on_ticks(self) -> bool:
        """Whether each tick needs its own unit, since a log scale runs through several."""
        is_short = len(self.unit.partition("/")[0]) < 4
        return self.is_log and kind_of(self.unit) in ("time", "bytes") and is_short

    def draw(self, title: str) -> Iterator[str]:
        """Yield the panel's SVG elements."""
        yield from self._draw_header(title)
        yield from self._draw_value_axis()
        yield from self._draw_parameter_axis()
        yield self._draw_line(self.baseline, "base")
        yield self._draw_line(self.current, "line")
        yield from self._draw_points()

    def _draw_header(self, title: str) -> Iterator[str]:
        growths = notable_growths(self.verdicts)
        facts = []
        if not self._has_units_on_ticks:
            facts.append(svg.shortened(self.unit, 10))
        if self.is_log:
            facts.append("log scale")
        if growths:
            facts.append(f"grows {growth_phrase(growths[0])}")
        yield svg.text(self.title_left, self.top - 24, title, "title")
        yield svg.text(self.title_left, self.top - 9, join_nonempty(", ", facts))
        failing = sum(verdict.status in FAILING for verdict in self.verdicts)
        if failing and not growths:
            yield svg.text(self.right, self.top - 9, pluralised(failing, "regression"), "end bad")

    def _draw_value_axis(self) -> Iterator[str]:
        for tick in self._ticks():
            y = self._y(tick)
            yield svg.line(self.left, y, self.right, y, "grid")
            yield svg.text(self.left - 6, y + 4, self._tick_label(tick), "end")

    def _ticks(self) -> list[float]:
        if not self.is_log:
            return svg.ticks(self.low, self.high)
        powers = range(math.ceil(self.low), math.floor(self.high) + 1)
        stride = len(powers) // 5 + 1
        return [10.0**power for power in powers[::stride]]

    def _tick_label(self, value: float) -> str:
        if not self._has_units_on_ticks:
            return _short_number(value)
        unit, factor = readable_unit(Decimal(f"{value:.3g}"), self.unit, below=1000)
        return f"{value * float(factor):.3g} {unit.partition('/')[0]}"

    def _draw_parameter_axis(self) -> Iterator[str]:
        """Label the parameters from the largest down, as far as there is room."""
        free_until = math.inf
        for x, member in zip(reversed(self.xs), reversed(self.members), strict=True):
            label = member.label if len(member.label) < 5 else _short_number(member.parameter)
            half_width = display_width(label) * _LETTER_WIDTH / 2
            if x + half_width < free_until:
                yield svg.text(x, self.bottom + 16, label, "mid")
                free_until = x - half_width - 4

    def _draw_line(self, values: Sequence[float | None], style: str) -> str:
        coordinates = []
        for x, value in zip(self.xs, values, strict=True):
            if value is not None:
                coordinates.append(f"{x:.1f},{self._y(value):.1f}")
        return f'<polyline points="{" ".join(coordinates)}" fill="none" class="{style}"/>'

    def _draw_points(self) -> Iterator[str]:
        members = zip(self.xs, self.baseline, self.current, self.verdicts, strict=True)
        for x, baseline, current, verdict in members:
            if baseline is not None:
                yield svg.dot(x, self._y(baseline), 1.6, "good")
            if current is not None:
                yield _draw_marker(x, self._y(current), verdict.status)


def _draw_marker(x: float, y: float, status: Status) -> str:
    if status in FAILING:
        return svg.diamond(x, y, "bad")
    if status in DOUBTFUL:
        return svg.diamond(x, y, "odd")
    return svg.dot(x, y, 2.6, "good" if status == "improved" else "dot")


def _converted(value: Decimal | None, unit: str, target: str) -> Decimal | None:
    return None if value is None else convert(value, unit, target)


def _scaled(values: Sequence[Decimal | None], factor: Decimal) -> list[float | None]:
    return [None if value is None else float(value * factor) for value in values]


def _needs_log_scale(values: Sequence[float]) -> bool:
    return min(values) > 0 and max(values) / min(values) >= _LOG_SCALE_RATIO


def _short_number(value: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < size * 1000:
            return f"{value / size:.3g}{letter}"
    return f"{value:.3g}"


def parameter_chart(families: Sequence[Family], old_side: str) -> str:
    """Draw the families in one SVG document, two to a row. `old_side` labels the second line."""
    columns = min(len(families), 2)
    panel_width = svg.WIDTH / columns
    height = math.ceil(len(families) / columns) * _PANEL_HEIGHT
    names = [family.title for family in families]
    titles = svg.distinct_titles(names, int((panel_width - 20) / _TITLE_LETTER_WIDTH))
    parts: list[str] = []
    has_baseline = False
    for index, (family, title) in enumerate(zip(families, titles, strict=True)):
        row, column = divmod(index, columns)
        panel = _Panel(family, column * panel_width, row * _PANEL_HEIGHT, panel_width)
        parts += panel.draw(title)
        has_baseline |= any(verdict.baseline for verdict in panel.verdicts)
    y = height + 12
    parts += [svg.line(14, y - 4, 30, y - 4, "line"), svg.text(35, y, "this run")]
    if has_baseline:
        parts += [svg.line(100, y - 4, 116, y - 4, "base"), svg.text(121, y, old_side)]
    return svg.document(parts, height + 24, ", ".join(names))
