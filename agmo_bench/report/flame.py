"""A differential flame graph.

A box is as wide as its time on the new side, and its colour says what changed.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from agmo_bench.judge.gains import Gains
from agmo_bench.judge.profiles import (
    Function,
    Stack,
    Stacks,
    charged,
    charged_at,
    regrouped,
    summed,
)
from agmo_bench.report import svg
from agmo_bench.report.escape import part_templater
from agmo_bench.report.tables import width

_LEFT = 10
_WIDE = svg.WIDTH - 20
_TOP = 32
_ROW = 17
_LETTER = 5.7  # the width of one, on average
_MOST_BOXES = 700
_DEEPEST = 30
_MOST_CALLEES = 2
_NARROWEST = 0.8
_FEWEST_LETTERS = 7
_ELSEWHERE = Function("(outside the project)")
_STYLE = (
    "<style>g rect{fill:var(--soft);fill-opacity:.25}g text{font-size:10px;fill:var(--ink)}"
    ".library rect{fill-opacity:.1}.leads rect{fill:var(--bad);fill-opacity:.25}"
    ".slower rect{fill:#cf2239;fill-opacity:1}.slower text{fill:#fff}</style>"
)
_LEGEND = {
    "slower": "slower",
    "leads": "leads to it",
    "ours": "no clear gain",
    "library": "library",
}


class _Box(NamedTuple):
    path: Stack
    start: float  # seconds from the left edge
    seconds: float


def _drawn_as(stack: Stack) -> Stack:
    """Shorten a stack: no harness above the project's code, little of a library below it, and no
    recursion.
    """
    at = charged_at(stack)
    path: list[Function] = []
    for function in (one for one in stack[: at + 1] if one.is_ours):
        path[path.index(function) if function in path else len(path) :] = [function]
    path[_DEEPEST - 1 : -1] = []
    return (*path, *stack[at + 1 :][:_MOST_CALLEES]) if path else (_ELSEWHERE, stack[at])


def _with_callees(stacks: Stacks) -> dict[Stack, float]:
    paths = regrouped(stacks, _drawn_as).items()
    return summed(
        (path[: depth + 1], seconds) for path, seconds in paths for depth in range(len(path))
    )


def _boxes(times: Mapping[Stack, float], least: float) -> Iterator[_Box]:
    """The widest callee comes first."""
    free: dict[Stack, float] = {(): 0}
    for path in sorted(times, key=lambda path: (-round(times[path] / least, 3), len(path), path))[
        :_MOST_BOXES
    ]:
        if times[path] >= (least if path[-1].is_ours else 4 * least) and path[:-1] in free:
            free[path] = free[path[:-1]]
            free[path[:-1]] += times[path]
            yield _Box(path, free[path], times[path])


def _box(x: float, y: float, wide: float, kind: str, name: str, ratio: str, hint: str) -> str:
    room = int((wide - 5) / _LETTER)
    short = re.split(r"\.|::", name)[-1]
    fitting = [
        label for label in (name + ratio, short + ratio, name, short) if width(label) <= room
    ]
    label = fitting[0] if fitting else svg.shortened(short, room) if room >= _FEWEST_LETTERS else ""
    text = svg.text(x + 3, y + 11.5, label) if label else ""
    title = f"<title>{svg.xml_text(part_templater(svg.shortened(hint, 60)))}</title>"
    return f'<g class="{kind}">{title}{svg.box(x, y, max(wide - 0.6, 0.4), _ROW - 1, "")}{text}</g>'


def flame_graph(gains: Gains, is_of_memory: bool = False) -> str:
    title = f"Where the {'memory' if is_of_memory else 'time'} goes now"
    total = sum(gains.after.values())
    blamed = {gain.function for gain in gains.found}
    before = _with_callees(gains.before)
    after = _with_callees(gains.after)
    in_blamed = _with_callees(
        {stack: seconds for stack, seconds in gains.after.items() if charged(stack) in blamed}
    )
    parts = [_STYLE, svg.text(_LEFT, 21, title, "title")]
    depth = 1
    for path, start, seconds in _boxes(after, total * _NARROWEST / _WIDE):
        ratio = seconds / before[path] if before.get(path) else None
        kind = "ours" if path[-1].is_ours else "library"
        times = ""
        if path[-1] in blamed:
            kind = "slower"
            times = f" ×{ratio:.1f}" if ratio else ""
        elif in_blamed.get(path, 0) > seconds / 10 and (path[-1].is_ours or not ratio or ratio > 1):
            kind = "leads"
        x = _LEFT + start / total * _WIDE
        y = _TOP + (len(path) - 1) * _ROW
        name = path[-1].name
        share = seconds / total
        parts.append(_box(x, y, share * _WIDE, kind, name, times, f"{name}: {share:.1%}"))
        depth = max(depth, len(path))
    x = _LEFT
    y = _TOP + depth * _ROW + 10
    for kind, label in (_LEGEND | ({"slower": "takes more"} if is_of_memory else {})).items():
        parts += [
            f'<g class="{kind}">{svg.box(x, y, 14, 10, "")}</g>',
            svg.text(x + 19, y + 9, label),
        ]
        x += 32 + len(label) * _LETTER
    return svg.document(parts, y + 20, title)
