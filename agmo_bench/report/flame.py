"""A differential flame graph.

A box is as wide as its cost (time or memory) on the new side, and its colour says what changed.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from agmo_bench.judge.increases import Increases
from agmo_bench.judge.profiles import (
    Function,
    Stack,
    Stacks,
    charged_function,
    charged_index,
    sum_by_key,
    sum_stacks_by,
)
from agmo_bench.report import svg
from agmo_bench.report.escape import escape_templater
from agmo_bench.report.tables import display_width

_LEFT = 10
_TOP = 32
_GRAPH_WIDTH = svg.WIDTH - 20
_ROW_HEIGHT = 17
_LETTER_WIDTH = 5.7  # on average
_MIN_BOX_WIDTH = 0.8  # a library's box must be four times as wide
_MAX_BOXES = 700
_MAX_DEPTH = 30
_MAX_LIBRARY_DEPTH = 2
_MIN_LABEL_LETTERS = 7
_OUTSIDE_THE_PROJECT = Function("(outside the project)")
_STYLE = (
    "<style>g rect{fill:var(--soft);fill-opacity:.25}g text{font-size:10px;fill:var(--ink)}"
    ".library rect{fill-opacity:.1}.leads rect{fill:var(--bad);fill-opacity:.25}"
    ".slower rect{fill:#cf2239;fill-opacity:1}.slower text{fill:#fff}</style>"
)


class _Box(NamedTuple):
    """One function, as called through one path."""

    path: Stack
    start: float  # the cost of all that lies to its left
    cost: float


def flame_graph(increases: Increases, is_of_memory: bool = False) -> str:
    """Draw the new side's profile as SVG, with the functions that gained in red."""
    title = f"Where the {'memory' if is_of_memory else 'time'} goes now"
    total = sum(increases.after.values())
    blamed = {increase.function for increase in increases.functions}
    blamed_stacks = {
        stack: cost for stack, cost in increases.after.items() if charged_function(stack) in blamed
    }
    blamed_costs = _inclusive_costs(blamed_stacks)
    old_costs = _inclusive_costs(increases.before)
    min_cost = total * _MIN_BOX_WIDTH / _GRAPH_WIDTH

    parts = [_STYLE, svg.text(_LEFT, 21, title, "title")]
    depth = 1
    for box in _lay_out(_inclusive_costs(increases.after), min_cost):
        function = box.path[-1]
        old_cost = old_costs.get(box.path)
        ratio = box.cost / old_cost if old_cost else None
        leads_to_blamed = blamed_costs.get(box.path, 0) > box.cost / 10
        has_grown = not ratio or ratio > 1
        if function in blamed:
            parts.append(_draw_box(box, total, "slower", f" ×{ratio:.1f}" if ratio else ""))
        elif leads_to_blamed and (function.is_in_project or has_grown):
            parts.append(_draw_box(box, total, "leads"))
        else:
            parts.append(_draw_box(box, total, "ours" if function.is_in_project else "library"))
        depth = max(depth, len(box.path))
    legend_top = _TOP + depth * _ROW_HEIGHT + 10
    parts += _draw_legend(legend_top, is_of_memory)
    return svg.document(parts, legend_top + 20, title)


def _simplified(stack: Stack) -> Stack:
    """Shorten a stack to the project's functions without recursion, and two levels of library."""
    charged_depth = charged_index(stack)
    path: list[Function] = []
    for function in stack[: charged_depth + 1]:
        if not function.is_in_project:
            continue
        if function in path:
            del path[path.index(function) :]
        path.append(function)
    if not path:
        return _OUTSIDE_THE_PROJECT, stack[charged_depth]
    del path[_MAX_DEPTH - 1 : -1]
    library_calls = stack[charged_depth + 1 :]
    return *path, *library_calls[:_MAX_LIBRARY_DEPTH]


def _inclusive_costs(stacks: Stacks) -> dict[Stack, float]:
    """Return the cost of each path of calls, with all that is called from its end."""
    costs = []
    for path, cost in sum_stacks_by(stacks, _simplified).items():
        costs += [(path[: depth + 1], cost) for depth in range(len(path))]
    return sum_by_key(costs)


def _lay_out(costs: Mapping[Stack, float], min_cost: float) -> Iterator[_Box]:
    """Place each box that is wide enough under its caller, with the widest on the left."""

    def widest_first(path: Stack) -> tuple[float, int, Stack]:
        return -round(costs[path] / min_cost, 3), len(path), path

    next_start: dict[Stack, float] = {(): 0}  # for the callees of each box that is placed
    for path in sorted(costs, key=widest_first)[:_MAX_BOXES]:
        caller = path[:-1]
        is_wide_enough = costs[path] >= (min_cost if path[-1].is_in_project else 4 * min_cost)
        if is_wide_enough and caller in next_start:
            start = next_start[caller]
            next_start[caller] += costs[path]
            next_start[path] = start
            yield _Box(path, start, costs[path])


def _draw_box(box: _Box, total: float, style: str, label_suffix: str = "") -> str:
    name = box.path[-1].name
    share = box.cost / total
    x = _LEFT + box.start / total * _GRAPH_WIDTH
    y = _TOP + (len(box.path) - 1) * _ROW_HEIGHT
    box_width = share * _GRAPH_WIDTH
    tooltip = svg.xml_text(escape_templater(svg.shortened(f"{name}: {share:.1%}", 60)))
    rectangle = svg.box(x, y, max(box_width - 0.6, 0.4), _ROW_HEIGHT - 1, "")
    label = _fitting_label(name, label_suffix, int((box_width - 5) / _LETTER_WIDTH))
    text = svg.text(x + 3, y + 11.5, label) if label else ""
    return f'<g class="{style}"><title>{tooltip}</title>{rectangle}{text}</g>'


def _fitting_label(name: str, suffix: str, columns: int) -> str:
    """Return the fullest form of a function's label that fits, which may be none."""
    short_name = re.split(r"\.|::", name)[-1]
    for label in (name + suffix, short_name + suffix, name, short_name):
        if display_width(label) <= columns:
            return label
    return svg.shortened(short_name, columns) if columns >= _MIN_LABEL_LETTERS else ""


def _draw_legend(y: float, is_of_memory: bool) -> Iterator[str]:
    labels = {
        "slower": "takes more" if is_of_memory else "slower",
        "leads": "leads to it",
        "ours": "no clear increase",
        "library": "library",
    }
    x: float = _LEFT
    for style, label in labels.items():
        yield f'<g class="{style}">{svg.box(x, y, 14, 10, "")}</g>'
        yield svg.text(x + 19, y + 9, label)
        x += 32 + len(label) * _LETTER_WIDTH
