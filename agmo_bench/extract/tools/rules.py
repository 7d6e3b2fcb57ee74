"""A tool, described by patterns for its lines.

In a pattern, `<time>` stands for an amount and names its figure, `<p99 latency:ms>` also gives the
unit that is not printed, and `<>` is an amount that is no metric. A group `name` says which
benchmark the figures from there on belong to, and a group `hint` tells runs of the same tool apart.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cache
from typing import Any

from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.layout.documents import JsonDocument, json_amount
from agmo_bench.extract.page import Page
from agmo_bench.model import Direction
from agmo_bench.units import NUMBER, Amount, parse_amount

AMOUNT = rf"(?:\d++m(?=\d))?{NUMBER}(?::\d\d(?:\.\d++)?+)*+(?: {{0,2}}[A-Za-zµμ%/]+)?"
NAME = r"(?P<name>\S.{0,300}?)"
_SLOT = re.compile(r"(?<!\?P)(?<!\(\?)<([\w .-]*)(?::([^<>]*))?>")


@cache
def _compiled(pattern: str) -> tuple[re.Pattern[str], list[tuple[str, str]]]:
    figures: list[tuple[str, str]] = []

    def group(slot: re.Match[str]) -> str:
        if not slot[1]:
            return AMOUNT
        figures.append((slot[1], slot[2] or ""))
        return f"(?P<figure{len(figures) - 1}>{AMOUNT})"

    return re.compile(r"\s*+" + _SLOT.sub(group, pattern)), figures


def binary(amount: Amount) -> Amount:
    """Read an amount's KB and MB as powers of 1024."""
    return amount._replace(
        unit=re.sub(
            r"^([kKMGT]|[mg](?=b))(?:B(?:ytes)?|bytes|b)\b",
            lambda m: f"{m[1].upper()}iB",
            amount.unit,
        )
    )


def figure(
    name: str,
    label: str,
    text: str,
    line: int,
    unit: str = "",
    better: Direction | None = None,
    localised: bool = False,
) -> Iterator[Figure]:
    """Make a figure of a tool's output.

    A reading, if `text` is an amount. A `unit` such as `/s` is added to the one that is printed.
    Only where a tool is `localised` can its separators mean something else.
    """
    if amount := parse_amount(text):
        if unit and (not amount.unit or unit.startswith("/")):
            amount = amount._replace(unit=amount.unit + unit)
        yield given(
            name.strip(),
            label,
            amount if localised else amount._replace(digits=""),
            line,
            better,
        )


def json_figure(
    name: str,
    label: str,
    value: object,
    document: JsonDocument,
    unit: str = "",
    better: Direction | None = None,
) -> Iterator[Figure]:
    if isinstance(value, Decimal):
        yield given(name, label, json_amount(value, unit) or Amount(value), document.line, better)


def at(data: Any, *path: str) -> Any:
    """What lies under these keys, or None."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def records(data: Any, *required: str) -> list[dict[str, Any]]:
    """The objects of a list that have these keys."""
    items = data if isinstance(data, list) else []
    return [
        item for item in items if isinstance(item, dict) and all(key in item for key in required)
    ]


def join_wrapped_names(page: Page, figures: str) -> None:
    """Join each wrapped name to its figures.

    A long name gets a line of its own, above the line that `figures` fits.
    """
    for index, _ in page.matching(figures):
        if name := page.text(index - 1).strip():
            page.lines[index] = f"{name} {page.lines[index].strip()}"
            page.claim(index - 1)


def by_rules(
    page: Page,
    rules: Sequence[str],
    *,
    block: str = "",
    noise: str = "(?!)",
    requires: str = "",
    failures: Mapping[str, str] = {},
    powers_of_two: bool = False,
    localised: bool = False,
) -> Iterator[Figure]:
    """Reads the lines that a rule fits, and drops those that `noise` fits.

    With `block`, reading starts at each line that it fits, and every line from there to the last
    one that fits a rule or `noise` is the tool's own. Nothing is read from a stretch in which no
    line fits `requires`. Each label in `failures` becomes the sum of its pattern's groups, which is
    0 where no line fits it.
    """
    starts = [index for index, _ in page.matching(rf"\s*+(?:{block})")] if block else [0]
    is_noise = re.compile(rf"\s*+(?:{noise})").match
    for start, stop in zip(starts, [*starts[1:], len(page.lines)], strict=False):
        lines = list(
            page.free(
                start,
                min([stop, *(first for first in page.stream_starts if first > start and block)]),
            )
        )
        if requires and not any(re.match(requires, line) for _, line in lines):
            continue
        readings, own = _apply(rules, lines, localised)
        if not readings:
            continue
        own += [index for index, line in lines if is_noise(line)]
        for label, pattern in failures.items():
            found = {
                index: match for index, line in lines if (match := re.match(pattern, line.lstrip()))
            }
            count = sum(int(group) for match in found.values() for group in match.groups("0"))
            readings.append(
                readings[0]._replace(
                    label=label,
                    amount=Amount(Decimal(count)),
                    parameters=(),
                    line=min(found, default=readings[-1].line),
                    better="lower",
                )
            )
            own += found
        for index in range(start, max(own) + 1) if block else own:
            page.claim(index)
        for reading in readings:
            yield reading._replace(
                amount=binary(reading.amount) if powers_of_two else reading.amount
            )


def _apply(
    rules: Sequence[str], lines: list[tuple[int, str]], localised: bool
) -> tuple[list[Figure], list[int]]:
    compiled = [_compiled(rule) for rule in rules]
    name = hint = ""
    readings = []
    own = []
    for index, line in lines:
        for pattern, figures in compiled:
            if match := pattern.match(line):
                groups = match.groupdict()
                name = groups.get("name") or name
                hint = groups.get("hint") or hint
                for number, (label, unit) in enumerate(figures):
                    found = figure(
                        name,
                        label,
                        groups[f"figure{number}"] or "",
                        index,
                        unit,
                        localised=localised,
                    )
                    readings += [reading.with_hints(hint) for reading in found]
                own.append(index)
                break
    return readings, own
