"""Value against parameter, the baseline beside the run: a small panel for each family, all in one
file.
"""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal

from agmo_bench.judge.families import Family
from agmo_bench.judge.threshold import baseline_value
from agmo_bench.model import DOUBTFUL, FAILING, Status
from agmo_bench.report import svg
from agmo_bench.report.figures import counted
from agmo_bench.report.summaries import growth_phrase, shown_growth
from agmo_bench.report.tables import width
from agmo_bench.units import convert, kind_of
from agmo_bench.units.display import readable_unit

_PANEL = 158
_HEAD = 44
_PLOT = 90
# Generous widths.
_LETTER = 6.5
_TITLE_LETTER = 8.2
_WIDE_RANGE = 30  # from this ratio of the largest to the smallest, a scale is logarithmic
_TONES: dict[Status, str] = {
    **dict.fromkeys(FAILING, "bad"),
    **dict.fromkeys(DOUBTFUL, "odd"),
    "improved": "good",
}


def _is_wide(values: Sequence[float]) -> bool:
    return min(values) > 0 and max(values) / min(values) >= _WIDE_RANGE


def _tick_label(value: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < size * 1000:
            return f"{value / size:.3g}{letter}"
    return f"{value:.3g}"


class _Panel:
    def __init__(self, family: Family, left: float, top: float, wide: float) -> None:
        self.members = family.members
        self.edge = left + 14
        self.left = left + 50
        self.right = left + wide - 14
        self.top = top + _HEAD
        self.bottom = top + _HEAD + _PLOT
        verdicts = [member.verdict for member in self.members]
        printed = self.members[0].verdict.metric.unit

        def common(value: Decimal | None, unit: str) -> Decimal | None:
            return None if value is None else convert(value, unit, printed)

        now = [common(v.current.value if v.current else None, v.metric.unit) for v in verdicts]
        before = [common(baseline_value(v), v.metric.unit) for v in verdicts]
        known = [value for value in now + before if value is not None]
        self.is_log = _is_wide([float(value) for value in known])
        self.unit, scale = readable_unit((min if self.is_log else max)(map(abs, known)), printed)
        self.now, self.before = (
            [None if v is None else float(v * scale) for v in side] for side in (now, before)
        )
        heights = [self._height(float(value * scale)) for value in known]
        padding = (max(heights) - min(heights)) / 12
        self.low = min(heights) - padding if self.is_log else min(0, *heights)
        self.high = (
            max(heights) + padding
            if self.is_log
            else max(0, *heights) - self.low / 12 + max(0, *heights) / 12
        )
        if self.high <= self.low:
            self.high = self.low + 1
        parameters = [member.parameter for member in self.members]
        places = list(map(math.log10, parameters)) if _is_wide(parameters) else parameters
        step = (self.right - self.left - 24) / (places[-1] - places[0] or 1)
        self.xs = [self.left + 12 + (place - places[0]) * step for place in places]

    def _height(self, value: float) -> float:
        return math.log10(value) if self.is_log else value

    def y(self, value: float) -> float:
        return self.bottom - (self._height(value) - self.low) / (self.high - self.low) * _PLOT

    def draw(self, title: str) -> Iterator[str]:
        failing = sum(member.verdict.status in FAILING for member in self.members)
        growths = shown_growth([member.verdict for member in self.members])
        facts = [
            "" if self._has_units_on_ticks else svg.shortened(self.unit, 10),
            "log scale" if self.is_log else "",
            *(f"grows {growth_phrase(growth)}" for growth in growths[:1]),
        ]
        yield svg.text(self.edge, self.top - 24, title, "title")
        yield svg.text(self.edge, self.top - 9, ", ".join(filter(None, facts)))
        if failing and not growths:
            yield svg.text(self.right, self.top - 9, counted(failing, "regression"), "end bad")
        yield from self._axes()
        yield from self._lines()

    def _ticks(self) -> list[float]:
        if not self.is_log:
            return svg.ticks(self.low, self.high)
        powers = range(math.ceil(self.low), math.floor(self.high) + 1)
        return [10.0**power for power in powers[:: len(powers) // 5 + 1]]

    @property
    def _has_units_on_ticks(self) -> bool:
        """Whether each tick needs its own unit, as a logarithmic scale runs through several."""
        return (
            self.is_log
            and kind_of(self.unit) in ("time", "bytes")
            and len(self.unit.partition("/")[0]) < 4
        )

    def _value_label(self, value: float) -> str:
        if not self._has_units_on_ticks:
            return _tick_label(value)
        unit, factor = readable_unit(Decimal(f"{value:.3g}"), self.unit, below=1000)
        return f"{value * float(factor):.3g} {unit.partition('/')[0]}"

    def _axes(self) -> Iterator[str]:
        for tick in self._ticks():
            yield svg.line(self.left, self.y(tick), self.right, self.y(tick), "grid")
            yield svg.text(self.left - 6, self.y(tick) + 4, self._value_label(tick), "end")
        free_until = math.inf
        for x, member in reversed(list(zip(self.xs, self.members, strict=True))):
            label = member.label if len(member.label) < 5 else _tick_label(member.parameter)
            half = width(label) * _LETTER / 2
            if x + half < free_until:
                yield svg.text(x, self.bottom + 16, label, "mid")
                free_until = x - half - 4

    def _lines(self) -> Iterator[str]:
        for values, style in ((self.before, "base"), (self.now, "line")):
            path = " ".join(
                f"{x:.1f},{self.y(v):.1f}"
                for x, v in zip(self.xs, values, strict=True)
                if v is not None
            )
            yield f'<polyline points="{path}" fill="none" class="{style}"/>'
        for x, before, now, member in zip(
            self.xs, self.before, self.now, self.members, strict=True
        ):
            if before is not None:
                yield svg.dot(x, self.y(before), 1.6, "good")
            if now is not None:
                tone = _TONES.get(member.verdict.status, "dot")
                yield (
                    svg.diamond(x, self.y(now), tone)
                    if tone in ("bad", "odd")
                    else svg.dot(x, self.y(now), 2.6, tone)
                )


def parameter_chart(shown: Sequence[Family], other_side: str) -> str:
    across = min(len(shown), 2)
    wide = svg.WIDTH / across
    height = math.ceil(len(shown) / across) * _PANEL
    titles = svg.distinct_titles(
        [family.title for family in shown], int((wide - 20) / _TITLE_LETTER)
    )
    parts: list[str] = []
    for index, (family, title) in enumerate(zip(shown, titles, strict=True)):
        parts += _Panel(family, index % across * wide, index // across * _PANEL, wide).draw(title)
    y = height + 12
    parts += [svg.line(14, y - 4, 30, y - 4, "line"), svg.text(35, y, "this run")]
    if any(member.verdict.baseline for family in shown for member in family.members):
        parts += [svg.line(100, y - 4, 116, y - 4, "base"), svg.text(121, y, other_side)]
    return svg.document(parts, height + 24, ", ".join(family.title for family in shown))
