"""What every chart shares.

It has its own background, and is drawn small so that its text survives a phone.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from agmo_bench.report.escape import part_templater
from agmo_bench.report.tables import width as width_of

WIDTH = 500
_NOT_IN_XML = dict.fromkeys({*range(0x20), 0xFFFE, 0xFFFF} - set(b"\t\n\r"))
_SHOWN_AT = 1.36
_STYLE = """
svg{--paper:#fff;--ink:#222;--soft:#666;--grid:#e6e6e6;--line:#2f6fdb;--bad:#d92d43;--good:#14934a;--odd:#c96a00}
@media (prefers-color-scheme:dark){
svg{--paper:#242424;--ink:#e4e4e4;--soft:#a8a8a8;--grid:#3a3a3a;--line:#74a7ff;--bad:#ff6b7d;--good:#4cc883;--odd:#f0a04b}}
text{font:11px Inter,system-ui,"Segoe UI","Apple SD Gothic Neo","Noto Sans CJK KR",sans-serif;fill:var(--soft)}
.paper{fill:var(--paper);stroke:var(--grid)}.title{font-size:13px;font-weight:600;fill:var(--ink)}
.end{text-anchor:end}.mid{text-anchor:middle}.grid{stroke:var(--grid)}
.band{fill:var(--good);opacity:.12}.base{stroke:var(--good);stroke-dasharray:4 3}
.line{fill:none;stroke:var(--line);stroke-width:1.6;stroke-linejoin:round}.dot{fill:var(--line)}
.limit{stroke:var(--bad);stroke-width:1.2}.step{stroke:var(--ink);opacity:.4}.machine{stroke:var(--odd);stroke-dasharray:1.5 2.5}
.bad{fill:var(--bad)}.good{fill:var(--good)}.odd{fill:var(--odd)}.ink{fill:var(--ink)}
.ring{fill:none;stroke:var(--good)}.spread{stroke:var(--line);stroke-width:3;opacity:.3}.thin{stroke-width:1}
.plot *{vector-effect:non-scaling-stroke}.plain{fill:var(--soft);opacity:.6}.other{fill:#9468dd}.whisker{stroke:var(--ink);stroke-width:1.5}
"""


def without_controls(text: str) -> str:
    """Take out the characters that XML cannot hold."""
    return text.encode(errors="ignore").decode().translate(_NOT_IN_XML)


def xml_text(text: str) -> str:
    return without_controls(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def shortened(text: str, columns: int) -> str:
    """Shorten a text from the middle, as names tend to differ at their ends."""
    if width_of(text) <= columns:
        return text
    keep = min(len(text), columns) // 2
    while width_of(text[:keep] + text[-keep:]) >= columns and keep > 1:
        keep -= 1
    return f"{text[:keep]}…{text[-keep:]}"


def distinct_titles(names: Sequence[str], width: int) -> list[str]:
    """Shorten names to `width` columns.

    Those that would come out alike keep the part in which they differ.
    """
    alike: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[shortened(name, width)].append(name)
    titles: dict[str, str] = {}
    for short, group in alike.items():
        for name in group:
            title = wanted = short if len(group) == 1 else _around_difference(name, group, width)
            count = 1
            while title in titles.values():
                count += 1
                title = f"{shortened(wanted, width - len(f' ({count})'))} ({count})"
            titles[name] = title
    return [titles[name] for name in names]


def _alike_for(one: str, other: str) -> int:
    return next(
        (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b),
        min(len(one), len(other)),
    )


def _around_difference(name: str, group: Sequence[str], width: int) -> str:
    """Shorten a name to its start and the stretches in which it differs from the others."""
    partings = sorted({_alike_for(name, other) for other in group if other != name})
    starts = [0]
    for parting in partings:
        if parting >= starts[-1] + width // 5:
            starts.append(max(parting - width // 10, 0))
    starts = [0, *starts[1:][-2:]]
    room = width // len(starts) - 1
    pieces = [
        _start_of(name[start:stop], room)
        for start, stop in zip(starts, [*starts[1:], None], strict=True)
    ]
    return "…".join(pieces) + ("" if name.endswith(pieces[-1]) else "…")


def _start_of(text: str, columns: int) -> str:
    text = text[:columns]
    while width_of(text) > columns:
        text = text[:-1]
    return text


def text(x: float, y: float, content: str, style: str = "") -> str:
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" class="{style}">{xml_text(part_templater(content))}</text>'
    )


def line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" class="{style}"/>'


def box(x: float, y: float, wide: float, high: float, style: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{wide:.1f}" height="{high:.1f}" class="{style}"/>'


def dot(x: float, y: float, radius: float, style: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" class="{style}"/>'


def diamond(x: float, y: float, style: str) -> str:
    """Mark a point by a shape as well as a colour."""
    return f'<path d="M{x:.1f} {y - 4:.1f}l4 4l-4 4l-4 -4z" class="{style}"/>'


def group(style: str, parts: Iterable[str]) -> list[str]:
    return [f'<g class="{style}">', *parts, "</g>"]


def ticks(low: float, high: float) -> list[float]:
    """Two to four round values between the two."""
    power = 10.0 ** math.floor(math.log10((high - low) / 4))
    step = next(
        power * factor for factor in (1, 2, 2.5, 5, 10, 20) if (high - low) / (power * factor) < 4
    )
    return [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def document(parts: list[str], height: float, title: str) -> str:
    size = f'width="{WIDTH * _SHOWN_AT:.0f}" height="{height * _SHOWN_AT:.0f}" viewBox="0 0 {WIDTH} {height:.0f}"'
    paper = f'<rect x=".5" y=".5" width="{WIDTH - 1}" height="{height - 1:.0f}" rx="6" fill="#fff" class="paper"/>'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img"><title>{xml_text(title)}</title><style>{_STYLE}</style>'
    return "\n".join([head, paper, *parts, "</svg>\n"])
