"""Draw the scores as bars: a group for each case or category, and in it a bar for each variant."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

from agmo_bench.report import svg
from agmo_bench.report.formatting import format_share
from agmo_bench.report.tables import display_width
from agmo_bench.suites.results.scores import VariantResult, all_case_tags, all_categories

_MAX_BARS = 48
_COLOURS = ("dot", "odd", "good", "other", "bad", "ink")  # classes in the chart's style sheet
_CONTROL_COLOUR = "plain"
# In pixels.
_PLOT_LEFT = 140
_PLOT_WIDTH = svg.WIDTH - 56 - _PLOT_LEFT
_BAR_HEIGHT = 12
_GROUP_GAP = 10
_LEGEND_LEFT = 14
_CHARACTER_WIDTH = 6.2


class _Group(NamedTuple):
    """A label, and each variant's score under it."""

    label: str
    scores: list[float | None]


def _groups(variants: Sequence[VariantResult]) -> list[_Group]:
    """List the overall scores, then those of each case, or of each category if cases are many."""
    case_names = [tag.name for tag in all_case_tags(variants) if not tag.negative_control]
    groups = []
    if (len(case_names) + 1) * len(variants) <= _MAX_BARS:
        for name in case_names:
            groups.append(_Group(name, [variant.case_score(name) for variant in variants]))
    else:
        for name in all_categories(variants):
            groups.append(_Group(name, [variant.score(name) for variant in variants]))
    overall = _Group("Overall", [variant.score() for variant in variants])
    return [overall, *groups[: _MAX_BARS // len(variants)]]


def _legend(colours: Mapping[str, str], control: str | None) -> tuple[list[str], float]:
    """Draw each variant's colour and name. Return the shapes, and the y below them."""
    shapes = []
    x: float = _LEGEND_LEFT
    y = 22.0
    for variant, colour in colours.items():
        label = svg.shortened(variant, 28)
        if variant == control:
            label += " (control)"
        label_width = display_width(label) * _CHARACTER_WIDTH
        if x + label_width > svg.WIDTH - 28:  # start a new line
            x = _LEGEND_LEFT
            y += 17
        shapes += [svg.box(x, y - 9, 10, 10, colour), svg.text(x + 15, y, label, "ink")]
        x += 34 + label_width
    return shapes, y + 14


def _bar(score: float | None, colour: str, y: float) -> list[str]:
    """Draw one bar with its score beside it."""
    text_y = y + _BAR_HEIGHT - 2
    if score is None:
        return [svg.text(_PLOT_LEFT + 5, text_y, "not graded")]
    length = _PLOT_WIDTH * score
    return [
        svg.box(_PLOT_LEFT, y + 1, max(length, 1), _BAR_HEIGHT - 2, colour),
        svg.text(_PLOT_LEFT + length + 5, text_y, format_share(score)),
    ]


def _bars(groups: Sequence[_Group], colours: Sequence[str], y: float) -> tuple[list[str], float]:
    """Draw the groups from `y` downwards. Return the shapes, and the y below them."""
    shapes = []
    for index, group in enumerate(groups):
        y += _GROUP_GAP / 2
        middle = y + len(group.scores) * _BAR_HEIGHT / 2
        style = "end title" if index == 0 else "end ink"
        shapes.append(svg.text(_PLOT_LEFT - 8, middle + 3.5, svg.shortened(group.label, 20), style))
        for score, colour in zip(group.scores, colours, strict=True):
            shapes += _bar(score, colour, y)
            y += _BAR_HEIGHT
        y += _GROUP_GAP / 2
    return shapes, y


def _grid(top: float, bottom: float) -> list[str]:
    shapes = []
    for tick in (0, 50, 100):
        x = _PLOT_LEFT + _PLOT_WIDTH * tick / 100
        shapes.append(svg.line(x, top, x, bottom, "grid"))
        shapes.append(svg.text(x, bottom + 14, f"{tick}%", "mid"))
    return shapes


def score_chart(variants: Sequence[VariantResult], control: str | None) -> str:
    """Return the chart as SVG."""
    palette = cycle(_COLOURS)
    colours = {}
    for variant in variants:
        colours[variant.name] = _CONTROL_COLOUR if variant.name == control else next(palette)
    legend, top = _legend(colours, control)
    bars, bottom = _bars(_groups(variants), list(colours.values()), top)
    return svg.document(legend + _grid(top, bottom) + bars, bottom + 26, "Scores by variant")
