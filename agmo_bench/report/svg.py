"""The shapes, styles and labels that all charts share.

A chart has its own background, so that it reads in any theme. It is drawn small and scaled up, so
that its text stays legible on a phone.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from agmo_bench.report.escape import escape_templater
from agmo_bench.report.tables import display_width

WIDTH = 500
_DISPLAY_SCALE = 1.36
_NOT_IN_XML = dict.fromkeys({*range(0x20), 0xFFFE, 0xFFFF} - set(b"\t\n\r"))
_STYLE = (
    "\n"
    "svg{--paper:#fff;--ink:#222;--soft:#666;--grid:#e6e6e6;"
    "--line:#2f6fdb;--bad:#d92d43;--good:#14934a;--odd:#c96a00}\n"
    "@media (prefers-color-scheme:dark){\n"
    "svg{--paper:#242424;--ink:#e4e4e4;--soft:#a8a8a8;--grid:#3a3a3a;"
    "--line:#74a7ff;--bad:#ff6b7d;--good:#4cc883;--odd:#f0a04b}}\n"
    'text{font:11px Inter,system-ui,"Segoe UI","Apple SD Gothic Neo","Noto Sans CJK KR",sans-serif;'
    "fill:var(--soft)}\n"
    ".paper{fill:var(--paper);stroke:var(--grid)}"
    ".title{font-size:13px;font-weight:600;fill:var(--ink)}\n"
    ".end{text-anchor:end}.mid{text-anchor:middle}.grid{stroke:var(--grid)}\n"
    ".band{fill:var(--good);opacity:.12}.base{stroke:var(--good);stroke-dasharray:4 3}\n"
    ".line{fill:none;stroke:var(--line);stroke-width:1.6;stroke-linejoin:round}"
    ".dot{fill:var(--line)}\n"
    ".limit{stroke:var(--bad);stroke-width:1.2}.step{stroke:var(--ink);opacity:.4}"
    ".machine{stroke:var(--odd);stroke-dasharray:1.5 2.5}\n"
    ".bad{fill:var(--bad)}.good{fill:var(--good)}.odd{fill:var(--odd)}.ink{fill:var(--ink)}\n"
    ".ring{fill:none;stroke:var(--good)}.spread{stroke:var(--line);stroke-width:3;opacity:.3}"
    ".thin{stroke-width:1}\n"
    ".plot *{vector-effect:non-scaling-stroke}.plain{fill:var(--soft);opacity:.6}"
    ".other{fill:#9468dd}.whisker{stroke:var(--ink);stroke-width:1.5}\n"
)


def without_controls(text: str) -> str:
    """Remove the characters that XML cannot hold."""
    return text.encode(errors="ignore").decode().translate(_NOT_IN_XML)


def xml_text(text: str) -> str:
    """Escape text for the content of an element."""
    return without_controls(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def shortened(text: str, columns: int) -> str:
    """Shorten a text by cutting out its middle, since names tend to differ at their ends."""
    if display_width(text) <= columns:
        return text
    keep = min(len(text), columns) // 2
    while display_width(text[:keep] + text[-keep:]) >= columns and keep > 1:
        keep -= 1
    return f"{text[:keep]}…{text[-keep:]}"


def distinct_titles(names: Sequence[str], columns: int) -> list[str]:
    """Shorten names so that they stay distinct.

    Those that would come out alike keep the part in which they differ, or else get a number.
    """
    groups: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(names):
        groups[shortened(name, columns)].append(name)
    titles: dict[str, str] = {}
    for short, group in groups.items():
        for name in group:
            preferred = short if len(group) == 1 else _around_differences(name, group, columns)
            title = preferred
            count = 1
            while title in titles.values():
                count += 1
                suffix = f" ({count})"
                title = shortened(preferred, columns - len(suffix)) + suffix
            titles[name] = title
    return [titles[name] for name in names]


def _around_differences(name: str, group: Sequence[str], columns: int) -> str:
    """Shorten a name to its start and the last two places where it parts from the others."""
    differences = {_common_prefix_length(name, other) for other in group if other != name}
    starts = [0]
    for difference in sorted(differences):
        if difference >= starts[-1] + columns // 5:
            starts.append(max(difference - columns // 10, 0))
    starts = [0, *starts[1:][-2:]]
    room = columns // len(starts) - 1
    pieces = [_truncated(name[start:stop], room) for start, stop in pairwise([*starts, len(name)])]
    ending = "" if name.endswith(pieces[-1]) else "…"
    return "…".join(pieces) + ending


def _common_prefix_length(first: str, second: str) -> int:
    shorter = min(len(first), len(second))
    return next((index for index in range(shorter) if first[index] != second[index]), shorter)


def _truncated(text: str, columns: int) -> str:
    text = text[:columns]
    while display_width(text) > columns:
        text = text[:-1]
    return text


def text(x: float, y: float, content: str, style: str = "", anchor_x: float | None = None) -> str:
    """Draw a label. Here and in the other shapes, `style` holds CSS classes.

    `anchor_x` tells the site's script which place the label must follow when it zooms.
    """
    anchor = "" if anchor_x is None else f' data-x="{anchor_x:.2f}"'
    content = xml_text(escape_templater(content))
    return f'<text{anchor} x="{x:.1f}" y="{y:.1f}" class="{style}">{content}</text>'


def line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
    """Draw a straight line."""
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" class="{style}"/>'


def box(x: float, y: float, length: float, height: float, style: str) -> str:
    """Draw a rectangle from its top left corner."""
    size = f'width="{length:.1f}" height="{height:.1f}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} class="{style}"/>'


def dot(x: float, y: float, radius: float, style: str) -> str:
    """Draw a circle around a point."""
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" class="{style}"/>'


def diamond(x: float, y: float, style: str) -> str:
    """Draw a diamond, which marks a point by its shape as well as its colour."""
    return f'<path d="M{x:.1f} {y - 4:.1f}l4 4l-4 4l-4 -4z" class="{style}"/>'


def group(style: str, parts: Iterable[str]) -> list[str]:
    """Wrap shapes in a group element."""
    return [f'<g class="{style}">', *parts, "</g>"]


def ticks(low: float, high: float) -> list[float]:
    """Return two to four round values between `low` and `high`."""
    span = high - low
    power = 10.0 ** math.floor(math.log10(span / 4))
    round_steps = [power * factor for factor in (1, 2, 2.5, 5, 10, 20)]
    step = next(step for step in round_steps if span / step < 4)
    return [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def document(parts: list[str], height: float, title: str) -> str:
    """Wrap shapes in a whole SVG file, with its styles and background."""
    head = (
        '<svg xmlns="http://www.w3.org/2000/svg" '
        f'width="{WIDTH * _DISPLAY_SCALE:.0f}" height="{height * _DISPLAY_SCALE:.0f}" '
        f'viewBox="0 0 {WIDTH} {height:.0f}" role="img">'
        f"<title>{xml_text(title)}</title><style>{_STYLE}</style>"
    )
    background = (
        f'<rect x=".5" y=".5" width="{WIDTH - 1}" height="{height - 1:.0f}" '
        'rx="6" fill="#fff" class="paper"/>'
    )
    return "\n".join([head, background, *parts, "</svg>\n"])
