"""What the tools' readers share: rules for lines, and ways to make figures of text and JSON.

A rule is a regular expression for one line, with placeholders for amounts:

- `<time>` is an amount, and `time` is its label.
- `<p99 latency:ms>` also gives a unit that the tool does not print.
- `<>` is an amount that is not a metric.

A group called `name` says which benchmark the figures from there on belong to. One called `hint`
tells several runs of the same tool apart.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.layout.documents import JsonDocument, json_amount
from agmo_bench.extract.page import Page
from agmo_bench.model import Direction
from agmo_bench.units import NUMBER, Amount, parse_amount

NAME = r"(?P<name>\S.{0,300}?)"
_AMOUNT = rf"(?:\d++m(?=\d))?{NUMBER}(?::\d\d(?:\.\d++)?+)*+(?: {{0,2}}[A-Za-zµμ%/]+)?"
_PLACEHOLDER = re.compile(r"(?<!\?P)(?<!\(\?)<(?P<label>[\w .-]*)(?::(?P<unit>[^<>]*))?>")
_BYTES_WITH_PREFIX = re.compile(r"^([kKMGT]|[mg](?=b))(?:B(?:ytes)?|bytes|b)\b")

_Lines = list[tuple[int, str]]  # each with its index


class _Rule(NamedTuple):
    """A rule, compiled."""

    pattern: re.Pattern[str]
    figures: dict[str, tuple[str, str]]  # the label and the unit, by the name of their group


def text_figure(
    name: str,
    label: str,
    text: str,
    line: int,
    unit: str = "",
    better: Direction | None = None,
    localised: bool = False,
) -> list[Figure]:
    """Return one figure if `text` is an amount, and otherwise none.

    `unit` applies where none is printed. One that starts with `/` is added to the printed unit.
    `localised` says that the tool follows the locale, so that a comma may be a decimal point.
    """
    amount = parse_amount(text)
    if amount is None:
        return []
    if not amount.unit or unit.startswith("/"):
        amount = amount._replace(unit=amount.unit + unit)
    if not localised:
        amount = amount._replace(digits="")
    return [given(name.strip(), label, amount, line, better)]


def json_figure(
    name: str,
    label: str,
    value: object,
    document: JsonDocument,
    unit: str = "",
    better: Direction | None = None,
) -> list[Figure]:
    """Return one figure if `value` is a number, and otherwise none."""
    if not isinstance(value, Decimal):
        return []
    amount = json_amount(value, unit) or Amount(value)
    return [given(name, label, amount, document.line, better)]


def add_hints(figures: Iterable[Figure], *hints: str) -> list[Figure]:
    """Give figures some texts that go into their names only where two would be named alike."""
    return [figure.with_hints(*hints) for figure in figures]


def in_binary_units(figure: Figure) -> Figure:
    """Read a figure's KB, MB and so on as powers of 1024."""
    unit = _BYTES_WITH_PREFIX.sub(lambda match: f"{match[1].upper()}iB", figure.amount.unit)
    return figure._replace(amount=figure.amount._replace(unit=unit))


def value_at(data: Any, *path: str) -> Any:
    """Return the JSON value under these nested keys, or None."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def object_at(data: Any, *path: str) -> dict[str, Any]:
    """Return the JSON object under these nested keys, or an empty one."""
    value = value_at(data, *path)
    return value if isinstance(value, dict) else {}


def objects_with(data: Any, *required: str) -> list[dict[str, Any]]:
    """Return the objects in a JSON list that have all these keys."""
    if not isinstance(data, list):
        return []
    objects = [item for item in data if isinstance(item, dict)]
    return [item for item in objects if all(key in item for key in required)]


def matching_lines(page: Page, pattern: str) -> list[int]:
    """List the unclaimed lines that start with a pattern."""
    return [index for index, _ in page.matching(pattern)]


def blocks_from(page: Page, starts: Sequence[int]) -> Iterator[range]:
    """Yield the lines from each start to the next one, or to the end of its stream."""
    for start, next_start in zip(starts, [*starts[1:], len(page.lines)], strict=False):
        later_streams = [first for first in page.stream_starts if first > start]
        yield range(start, min([next_start, *later_streams]))


def join_wrapped_names(page: Page, figures_pattern: str) -> None:
    """Move each long name, which has a line of its own, onto the line of figures below it."""
    for index, _ in page.matching(figures_pattern):
        if name := page.text(index - 1).strip():
            page.lines[index] = f"{name} {page.lines[index].strip()}"
            page.claim(index - 1)


def apply_rules(
    page: Page,
    rules: Sequence[str],
    *,
    block: str = "",
    noise: str = "(?!)",
    requires: str = "",
    failures: Mapping[str, str] = {},
    binary_units: bool = False,
    localised: bool = False,
) -> Iterator[Figure]:
    """Yield the figures of the lines that match a rule, and claim those lines.

    The options are:

    - `block` matches the line that starts each of the tool's reports. Everything from there to the
      last line that matches a rule or `noise` is claimed. Without it, the page is one report.
    - `noise` matches other lines of the tool. They are claimed if the report has any figure.
    - `requires` must match a line of a report, or that report is not read.
    - `failures` maps labels to patterns. Each label gets the sum of the numbers that its pattern's
      groups match, which is 0 if no line matches.
    - `binary_units` says that the tool's KB is 1024 bytes.
    - `localised` is as for `text_figure`.
    """
    if block:
        starts = matching_lines(page, rf"\s*+(?:{block})")
        reports = list(blocks_from(page, starts))
    else:
        reports = [range(len(page.lines))]
    if not reports:
        return
    compiled = [_compile_rule(rule) for rule in rules]
    is_noise = re.compile(rf"\s*+(?:{noise})").match
    for report in reports:
        lines = list(page.unclaimed_lines(report.start, report.stop))
        if requires and not any(re.match(requires, line) for _, line in lines):
            continue
        figures, matched = _match_rules(compiled, lines, localised)
        if not figures:
            continue
        matched += [index for index, line in lines if is_noise(line)]
        for label, pattern in failures.items():
            count, failure_lines = _count_failures(pattern, lines)
            line = min(failure_lines, default=figures[-1].line)
            failure = given("", label, Amount(Decimal(count)), line, "lower")
            figures.append(failure._replace(hints=figures[0].hints))
            matched += failure_lines
        to_claim = range(report.start, max(matched) + 1) if block else matched
        for index in to_claim:
            page.claim(index)
        yield from map(in_binary_units, figures) if binary_units else figures


def _compile_rule(rule: str) -> _Rule:
    """Replace each placeholder of a rule with a pattern for an amount."""
    figures: dict[str, tuple[str, str]] = {}

    def expand(placeholder: re.Match[str]) -> str:
        if not placeholder["label"]:
            return _AMOUNT
        group = f"figure{len(figures)}"
        figures[group] = (placeholder["label"], placeholder["unit"] or "")
        return f"(?P<{group}>{_AMOUNT})"

    return _Rule(re.compile(r"\s*+" + _PLACEHOLDER.sub(expand, rule)), figures)


def _match_rules(
    rules: Sequence[_Rule], lines: _Lines, localised: bool
) -> tuple[list[Figure], list[int]]:
    """Read each line by the first rule that matches. Return the figures, and the matched lines."""
    name = ""
    hint = ""
    figures = []
    matched = []
    for index, line in lines:
        for rule in rules:
            match = rule.pattern.match(line)
            if not match:
                continue
            groups = match.groupdict("")
            name = groups.get("name") or name
            hint = groups.get("hint") or hint
            for group, (label, unit) in rule.figures.items():
                figure = text_figure(name, label, groups[group], index, unit, localised=localised)
                figures += add_hints(figure, hint)
            matched.append(index)
            break
    return figures, matched


def _count_failures(pattern: str, lines: _Lines) -> tuple[int, list[int]]:
    """Sum the numbers in a pattern's groups. Return the sum, and the lines that matched."""
    count = 0
    matched = []
    for index, line in lines:
        if match := re.match(pattern, line.lstrip()):
            count += sum(int(group) for group in match.groups("0"))
            matched.append(index)
    return count, matched
