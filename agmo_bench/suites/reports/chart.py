"""Each variant's score as a bar: overall, then by case, or by category where the cases are many."""

from collections.abc import Sequence

from agmo_bench.render import svg
from agmo_bench.render.tables import width
from agmo_bench.suites.reports.layout import share
from agmo_bench.suites.scores import VariantResult, categories_of, tags_of

_LEFT, _RIGHT = 140, svg.WIDTH - 56
_BAR, _GAP, _MOST_BARS = 12, 10, 48
_COLOURS = ("dot", "odd", "good", "other", "bad", "ink")


def _groups(variants: Sequence[VariantResult]) -> list[tuple[str, list[float | None]]]:
    names = [tag.name for tag in tags_of(variants) if not tag.negative_control]
    if (len(names) + 1) * len(variants) <= _MOST_BARS:
        groups = [(name, [one.cases[name].score if name in one.cases else None for one in variants]) for name in names]
    else:
        groups = [(name, [one.score(name) for one in variants]) for name in categories_of(variants)]
    return [("Overall", [one.score() for one in variants]), *groups[: _MOST_BARS // len(variants)]]


def score_chart(variants: Sequence[VariantResult], control: str | None) -> str:
    others = [variant.name for variant in variants if variant.name != control]
    colours = ["plain" if one.name == control else _COLOURS[others.index(one.name) % len(_COLOURS)] for one in variants]
    parts: list[str] = []
    x, y = 14.0, 22.0
    for variant, colour in zip(variants, colours, strict=True):
        name = svg.shortened(variant.name, 28) + " (control)" * (variant.name == control)
        if x + width(name) * 6.2 > svg.WIDTH - 28:
            x, y = 14, y + 17
        parts += [svg.box(x, y - 9, 10, 10, colour), svg.text(x + 15, y, name, "ink")]
        x += 34 + width(name) * 6.2
    top = y = y + 14
    bars = []
    for index, (name, scores) in enumerate(_groups(variants)):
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
            bars += [svg.box(_LEFT, y + 1, max(wide, 1), _BAR - 2, colour)] * (score is not None)
            bars.append(svg.text(_LEFT + wide + 5, y + _BAR - 2, "not graded" if score is None else share(score)))
            y += _BAR
        y += _GAP / 2
    for tick in (0, 50, 100):
        x = _LEFT + (_RIGHT - _LEFT) * tick / 100
        parts += [svg.line(x, top, x, y, "grid"), svg.text(x, y + 14, f"{tick}%", "mid")]
    return svg.document(parts + bars, y + 26, "Scores by variant")
