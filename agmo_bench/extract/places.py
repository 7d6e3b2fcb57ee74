"""Any printed number, known by where it stands: its line's wording, the headings above it, and the
counts that tell it from lines that are worded alike.

This needs no reader, so it reaches what they all pass over.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from agmo_bench.model import FigureLocation
from agmo_bench.units import Amount, kind_of, scan_amount
from agmo_bench.units.numbers import is_whole

_LONGEST_LINE = 10_000
_MOST_ALIKE = 2000  # more lines of one wording are a log, in which no line has a place
_MOST_HEADINGS = 4
_LOOK_BACK = 200  # lines
_BLANK = "#"
_TOKEN = re.compile(
    r"(?P<passing>\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.,]++(?:Z|[-+]\d\d:?\d\d)?)?"  # a date, or an id
    r"|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b"
    r"|(?=[0-9]*+[a-f])(?=[a-f]*+[0-9])[0-9a-f]{7,}+(?:-[0-9a-f]{4,}+)*+\b)"
    r"|(?P<number>(?:(?<![\w.])[-+−.])?\d++(?:\.\d++)?)"
    r"|(?P<filler>(?P<mark>[^\w\s])(?P=mark){2,}+)"  # leaders and bars grow with the figures
    r"|[^\W\d][A-Za-z\d_]*+|[!-~]"
)
_SPREAD_SIGN = re.compile(r"\(? *(?:±|\+/?-)")
_TITLE = re.compile(r"\s*[#=\[*-]|.*[:{]\s*$")
_IN_PARTS = re.compile(r"\d(?::|[hm] ?)\d")  # 1m2.5s does not hold the digits of its value
_Key = tuple[int, str]  # a number's place among those around a figure, and its value


class ParsedLine(NamedTuple):
    wording: str
    amounts: tuple[Amount, ...]
    starts: tuple[int, ...]  # where each amount stands


class Number(NamedTuple):
    line: int  # from 0
    column: int  # among its line's numbers
    amount: Amount


@lru_cache(maxsize=8192)
def parsed_line(text: str) -> ParsedLine:
    """Split a line into its wording, with a blank for each number, and those numbers."""
    words = []
    amounts = []
    starts = []
    position = 0
    while len(text) <= _LONGEST_LINE and (token := _TOKEN.search(text, position)):
        position = token.end()
        if token["number"]:
            digits = token["number"].replace("−", "-")
            amount, end = scan_amount(text, token.start()) or (Amount(Decimal(digits)), position)
            spread = _SPREAD_SIGN.search(text, position, end)  # a number of its own
            position = spread.start() if spread else end
            amounts.append(amount)
            starts.append(token.start())
            words.append(_BLANK)
        elif not token["passing"] and not token["filler"]:
            # 1 error, 2 errors.
            words.append(token[0].removesuffix("s") if len(token[0]) > 3 else token[0])
    return ParsedLine(" ".join(words), tuple(amounts), tuple(starts))


def numbers_like(lines: Sequence[str], value: Decimal) -> Iterator[Number]:
    """The numbers of each line that may hold this value, in whatever unit."""
    digits = "".join(map(str, value.as_tuple().digits)).strip("0") or "0"
    holds = re.compile(r"\D?".join(digits)).search
    for index, text in enumerate(lines):
        if holds(text) or _IN_PARTS.search(text):
            yield from (
                Number(index, column, amount)
                for column, amount in enumerate(parsed_line(text).amounts)
            )


def _is_count(amount: Amount) -> bool:
    return (
        is_whole(amount.value)
        and "." not in amount.digits
        and kind_of(amount.unit) in ("number", "bytes")
    )


def _key(amount: Amount) -> str:
    return f"{amount.value:f}{amount.unit}"


def _indent(text: str) -> int | None:
    """Count a line's indentation.

    None where it starts with a number, whose alignment changes with it.
    """
    return None if text.lstrip()[:1].isdigit() else len(text) - len(text.lstrip())


def _is_under(indent: int | None, text: str) -> bool:
    return indent is not None and (theirs := _indent(text)) is not None and theirs < indent


def _headings(lines: Sequence[str], index: int, with_counts: bool) -> Iterator[ParsedLine]:
    """Nearest first. `with_counts` also takes a line such as `Testing size 1000` for one."""
    indent = _indent(lines[index])
    own = parsed_line(lines[index]).wording
    for text in reversed(lines[max(index - _LOOK_BACK, 0) : index]):
        line = parsed_line(text)
        if line.wording == own or not any(map(str.isalpha, line.wording)):
            continue
        has_figures = not all(map(_is_count, line.amounts))
        if _is_under(indent, text):
            indent = _indent(text)
            yield line
        elif not line.amounts or (not has_figures and (with_counts or _TITLE.match(text))):
            yield line


def _parents(lines: Sequence[str], index: int) -> Iterator[str]:
    indent = _indent(lines[index])
    for text in reversed(lines[max(index - _LOOK_BACK, 0) : index] if indent else ()):
        if _is_under(indent, text) and (wording := parsed_line(text).wording):
            indent = _indent(text)
            yield wording


class _Around(NamedTuple):
    section: tuple[tuple[str, ...], tuple[str, ...]]  # the headings and the parents
    ahead: list[Amount]  # the numbers in front of the figure
    others: list[Amount]  # those of the headings, then those behind it

    def keys(self) -> list[_Key]:
        return list(enumerate(map(_key, (*self.ahead, *self.others))))


def _around(lines: Sequence[str], index: int, spot: FigureLocation) -> _Around:
    above = list(islice(_headings(lines, index, spot.counted_headings), spot.depth))
    section = (tuple(line.wording for line in above), tuple(_parents(lines, index)))
    own = parsed_line(lines[index]).amounts
    others = [*(amount for line in above for amount in line.amounts), *own[spot.column + 1 :]]
    return _Around(section, list(own[: spot.column]), others)


def _worded_alike(lines: Sequence[str], wording: str) -> list[int]:
    longest = max(wording.replace(_BLANK, "").split(), key=len, default="")
    alike = (
        index
        for index, text in enumerate(lines)
        if longest in text and parsed_line(text).wording == wording
    )
    found = list(islice(alike, _MOST_ALIKE + 1))
    return found if len(found) <= _MOST_ALIKE else []


def _telling(
    keys: Iterable[_Key], similar_lines: list[int], keys_of: Mapping[int, set[_Key]]
) -> tuple[list[_Key], list[int]]:
    """Find the keys that rule out some of the similar lines, and the lines that are left.

    Any other number may be a measured one.
    """
    telling = []
    for key in keys:
        same = [index for index in similar_lines if key in keys_of[index]]
        if len(same) < len(similar_lines):
            telling.append(key)
            similar_lines = same
    return telling, similar_lines


def _narrowed(
    lines: Sequence[str], number: Number, spot: FigureLocation, alike: list[int]
) -> FigureLocation:
    around = {index: _around(lines, index, spot) for index in alike}
    own = around[number.line]
    keys_of = {index: set(around[index].keys()) for index in alike}
    keyed = list(zip(own.keys(), (*own.ahead, *own.others), strict=True))
    ahead = keyed[: len(own.ahead)]
    others = keyed[len(own.ahead) :]
    counts = [key for key, amount in ahead if _is_count(amount)]
    shared = [key for key in counts if all(key in keys for keys in keys_of.values())]
    # Counts in front of the figure go before its heading, which may be a stray line of a log.
    first, similar_lines = _telling(counts, alike, keys_of)
    similar_lines = [index for index in similar_lines if around[index].section == own.section]
    fractions = [key for key, amount in ahead if kind_of(amount.unit) in ("number", "percent")]
    more, similar_lines = _telling(
        [*fractions, *(key for key, amount in others if _is_count(amount))], similar_lines, keys_of
    )
    return spot._replace(
        headings=own.section[0],
        parents=own.section[1],
        keys=(*shared, *first, *more),
        is_alone=len(alike) == 1,
        nth=similar_lines.index(number.line),
        of=len(similar_lines),
    )


def spot_of(lines: Sequence[str], number: Number) -> FigureLocation | None:
    """Describe where a number stands, with as few headings as tell it from like lines.

    None in a log.
    """
    wording = parsed_line(lines[number.line]).wording
    alike = _worded_alike(lines, wording)
    spots = []
    plain = FigureLocation(unit=number.amount.unit, wording=wording, column=number.column)
    for with_counts in (False, True) if alike else ():
        for depth in range(1, _MOST_HEADINGS + 1):
            spots.append(
                _narrowed(
                    lines, number, plain._replace(depth=depth, counted_headings=with_counts), alike
                )
            )
            if spots[-1].of == 1:
                return spots[-1]
    return min(spots, key=lambda spot: spot.of, default=None)


def spot_of_all(lines: Sequence[str], numbers: Sequence[Number]) -> FigureLocation | None:
    """Describe where repeats stand, if they are all the lines of one wording.

    Their number may change.
    """
    first = numbers[0]
    spot = FigureLocation(
        unit=first.amount.unit,
        wording=parsed_line(lines[first.line]).wording,
        column=first.column,
        of=0,
    )
    return spot if numbers_at(lines, spot)[0] == sorted(numbers) else None


def numbers_at(lines: Sequence[str], spot: FigureLocation) -> tuple[list[Number], bool]:
    """The number that stands there now, if any, and whether a count in its line or heading has
    changed.
    """
    alike = [
        i
        for i in _worded_alike(lines, spot.wording)
        if spot.column < len(parsed_line(lines[i]).amounts)
    ]
    found = alike
    has_changed = False
    if spot.of:
        around = {index: _around(lines, index, spot) for index in alike}
        under = [index for index in alike if around[index].section == (spot.headings, spot.parents)]
        same = [index for index in under if set(spot.keys) <= set(around[index].keys())]
        has_changed = spot.is_alone and len(alike) == len(under) == 1 and not same
        same = under if has_changed else same
        # Lines that only their order tells apart have no place once one of them has come or gone.
        found = same[spot.nth : spot.nth + 1] if len(same) == spot.of else []
    return [
        Number(index, spot.column, parsed_line(lines[index]).amounts[spot.column])
        for index in found
    ], has_changed
