"""Scores as bars: a group for each case or category, and in it a bar for each variant."""

from collections.abc import Sequence

from agmo_bench.report import svg
from agmo_bench.report.figures import share
from agmo_bench.report.tables import width
from agmo_bench.suites.scores import VariantResult, categories_of, tags_of

_MOST_BARS = 48
_LEFT = 140
_RIGHT = svg.WIDTH - 56
_BAR = 12
_GAP = 10
_COLOURS = ("dot", "odd", "good", "other", "bad", "ink")


def _groups(variants: Sequence[VariantResult]) -> list[tuple[str, list[float | None]]]:
    """List the scores overall, then by case, or by category where the cases are many."""
    names = [tag.name for tag in tags_of(variants) if not tag.negative_control]
    groups = []
    if (len(names) + 1) * len(variants) <= _MOST_BARS:
        for name in names:
            cases = [variant.cases.get(name) for variant in variants]
            groups.append((name, [case.score if case else None for case in cases]))
    else:
        for name in categories_of(variants):
            groups.append((name, [variant.score(name) for variant in variants]))
    overall = [variant.score() for variant in variants]
    return [("Overall", overall), *groups[: _MOST_BARS // len(variants)]]


def score_chart(results: Sequence[VariantResult], control: str | None) -> str:
    variants = [result.name for result in results]
    groups = _groups(results)
    others = [name for name in variants if name != control]
    colours = [
        "plain" if name == control else _COLOURS[others.index(name) % len(_COLOURS)]
        for name in variants
    ]
    parts: list[str] = []
    x = 14.0
    y = 22.0
    for variant, colour in zip(variants, colours, strict=True):
        name = svg.shortened(variant, 28) + (" (control)" if variant == control else "")
        if x + width(name) * 6.2 > svg.WIDTH - 28:
            x = 14
            y = y + 17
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
