"""Scores as bars: a group for each case or category, and in it a bar for each variant."""

from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.report import svg
from agmo_bench.report.figures import share
from agmo_bench.report.tables import width

_LEFT, _RIGHT = 140, svg.WIDTH - 56
_BAR, _GAP = 12, 10
_COLOURS = ("dot", "odd", "good", "other", "bad", "ink")


class Scores(NamedTuple):
    variants: Sequence[str]
    control: str | None
    groups: Sequence[
        tuple[str, Sequence[float | None]]
    ]  # the first is the overall one; None is not graded


def score_chart(shown: Scores) -> str:
    variants, control, groups = shown
    others = [name for name in variants if name != control]
    colours = [
        "plain" if name == control else _COLOURS[others.index(name) % len(_COLOURS)]
        for name in variants
    ]
    parts: list[str] = []
    x, y = 14.0, 22.0
    for variant, colour in zip(variants, colours, strict=True):
        name = svg.shortened(variant, 28) + (" (control)" if variant == control else "")
        if x + width(name) * 6.2 > svg.WIDTH - 28:
            x, y = 14, y + 17
        parts += [svg.box(x, y - 9, 10, 10, colour), svg.text(x + 15, y, name, "ink")]
        x += 34 + width(name) * 6.2
    top = y = y + 14
    bars = []
    for index, (name, scores) in enumerate(groups):
        y += _GAP / 2
        bars.append(
            svg.text(
                _LEFT - 8,
                y + len(scores) * _BAR / 2 + 3.5,
                svg.shortened(name, 20),
                "end " + ("ink" if index else "title"),
            )
        )
        for score, colour in zip(scores, colours, strict=True):
            wide = (_RIGHT - _LEFT) * (score or 0)
            if score is not None:
                bars.append(svg.box(_LEFT, y + 1, max(wide, 1), _BAR - 2, colour))
            bars.append(
                svg.text(
                    _LEFT + wide + 5, y + _BAR - 2, "not graded" if score is None else share(score)
                )
            )
            y += _BAR
        y += _GAP / 2
    for tick in (0, 50, 100):
        x = _LEFT + (_RIGHT - _LEFT) * tick / 100
        parts += [svg.line(x, top, x, y, "grid"), svg.text(x, y + 14, f"{tick}%", "mid")]
    return svg.document(parts + bars, y + 26, "Scores by variant")
