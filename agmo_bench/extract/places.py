"""Describe where a printed number stands, and find the number that stands there in another output.

A location is made of the wording of the number's line, the headings above it, and the numbers that
tell its line from others of the same wording. This needs no reader, so it also reaches the numbers
that every reader passes over.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from agmo_bench.extract.page import MAX_LINE_LENGTH
from agmo_bench.model import FigureLocation
from agmo_bench.units import Amount, kind_of, scan_amount
from agmo_bench.units.numbers import is_whole

_MAX_SIMILAR_LINES = 2000  # more lines of one wording are a log, in which no line has a location
_MAX_HEADINGS = 4
_MAX_LINES_ABOVE = 200  # that are searched for headings
_BLANK = "#"  # stands for a number in a wording
_TOKEN = re.compile(
    r"(?P<date_or_id>\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.,]++(?:Z|[-+]\d\d:?\d\d)?)?"
    r"|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b"
    r"|(?=[0-9]*+[a-f])(?=[a-f]*+[0-9])[0-9a-f]{7,}+(?:-[0-9a-f]{4,}+)*+\b)"
    r"|(?P<number>(?:(?<![\w.])[-+−.])?\d++(?:\.\d++)?)"
    r"|(?P<filler>(?P<mark>[^\w\s])(?P=mark){2,}+)"  # leaders and bars grow with the figures
    r"|[^\W\d][A-Za-z\d_]*+|[!-~]"
)
_SPREAD_SIGN = re.compile(r"\(? *(?:±|\+/?-)")
_TITLE = re.compile(r"\s*[#=\[*-]|.*[:{]\s*$")
_TIME_IN_PARTS = re.compile(r"\d(?::|[hm] ?)\d")  # `1m2.5s` does not hold the digits of its value

_Key = tuple[int, str]  # a number's index among those around a figure, and its text


class ParsedLine(NamedTuple):
    """A line as its wording and its numbers."""

    wording: str
    amounts: tuple[Amount, ...]
    starts: tuple[int, ...]  # where each amount starts in the line


class Number(NamedTuple):
    """One number in an output."""

    line: int  # from 0
    column: int  # its index among its line's numbers
    amount: Amount


class _Context(NamedTuple):
    """What surrounds a number."""

    headings: tuple[str, ...]
    parents: tuple[str, ...]
    before: dict[_Key, Amount]  # the numbers in front of it on its line
    others: dict[_Key, Amount]  # those in its headings, then those behind it

    def has(self, key: _Key) -> bool:
        return key in self.before or key in self.others

    def is_in_section(self, location: FigureLocation) -> bool:
        return self.headings == location.headings and self.parents == location.parents


@lru_cache(maxsize=8192)  # a line is parsed again for each line that looks above it for headings
def parse_line(text: str) -> ParsedLine:
    """Split a line into its wording, with a blank for each number, and those numbers."""
    if len(text) > MAX_LINE_LENGTH:
        return ParsedLine("", (), ())
    words = []
    amounts = []
    starts = []
    position = 0
    while token := _TOKEN.search(text, position):
        position = token.end()
        if token["number"]:
            amount, position = _scan_number(text, token)
            amounts.append(amount)
            starts.append(token.start())
            words.append(_BLANK)
        elif not token["date_or_id"] and not token["filler"]:
            word = token[0]
            words.append(word.removesuffix("s") if len(word) > 3 else word)  # 1 error, 2 errors
    return ParsedLine(" ".join(words), tuple(amounts), tuple(starts))


def _scan_number(text: str, token: re.Match[str]) -> tuple[Amount, int]:
    """Return the amount that starts at a token and its end. A spread is a number of its own."""
    scanned = scan_amount(text, token.start())
    if not scanned:
        return Amount(Decimal(token[0].replace("−", "-"))), token.end()
    amount, end = scanned
    spread = _SPREAD_SIGN.search(text, token.end(), end)
    return amount, spread.start() if spread else end


def candidate_numbers(lines: Sequence[str], value: Decimal) -> Iterator[Number]:
    """Yield all the numbers of each line that may hold this value, in whatever unit."""
    digits = "".join(map(str, value.as_tuple().digits)).strip("0") or "0"
    with_any_separators = re.compile(r"\D?".join(digits))
    for index, text in enumerate(lines):
        if with_any_separators.search(text) or _TIME_IN_PARTS.search(text):
            for column, amount in enumerate(parse_line(text).amounts):
                yield Number(index, column, amount)


def location_of(lines: Sequence[str], number: Number) -> FigureLocation | None:
    """Describe where a number stands, with as few headings as tell it from similar lines.

    Return None for a number in a log.
    """
    plain = _plain_location(lines, number)
    similar = _lines_worded(plain.wording, lines)
    if not similar:
        return None
    ambiguous = []
    for counted_headings in (False, True):
        for depth in range(1, _MAX_HEADINGS + 1):
            attempt = plain._replace(depth=depth, counted_headings=counted_headings)
            location = _narrow_down(attempt, lines, number.line, similar)
            if location.of == 1:
                return location
            ambiguous.append(location)
    return min(ambiguous, key=lambda location: location.of)


def location_of_repeats(lines: Sequence[str], numbers: Sequence[Number]) -> FigureLocation | None:
    """Describe where repeats stand, if they are on all the lines of one wording.

    Another output may have more or fewer of them.
    """
    location = _plain_location(lines, numbers[0])._replace(of=0)
    located, _ = numbers_at(lines, location)
    return location if located == sorted(numbers) else None


def numbers_at(lines: Sequence[str], location: FigureLocation) -> tuple[list[Number], bool]:
    """Return the numbers at a location, and whether a count in its line or headings has changed."""
    numbers = []
    for index in _lines_worded(location.wording, lines):
        amounts = parse_line(lines[index]).amounts
        if location.column < len(amounts):
            numbers.append(Number(index, location.column, amounts[location.column]))
    if not location.of:  # it stands for every line of the wording
        return numbers, False

    in_section = []
    matching = []
    for number in numbers:
        context = _context(lines, number.line, location)
        if context.is_in_section(location):
            in_section.append(number)
            if all(map(context.has, location.keys)):
                matching.append(number)

    is_still_alone = location.is_alone and len(numbers) == len(in_section) == 1
    count_changed = is_still_alone and not matching
    if count_changed:
        matching = in_section
    if len(matching) != location.of:
        # Order alone cannot tell lines apart once one of them has come or gone.
        return [], count_changed
    return matching[location.nth : location.nth + 1], count_changed


def _plain_location(lines: Sequence[str], number: Number) -> FigureLocation:
    wording = parse_line(lines[number.line]).wording
    return FigureLocation(unit=number.amount.unit, wording=wording, column=number.column)


def _lines_worded(wording: str, lines: Sequence[str]) -> list[int]:
    """Return the indexes of the lines with this wording, or none if they are so many as a log."""
    longest_word = max(wording.replace(_BLANK, "").split(), key=len, default="")
    indexes = []
    for index, text in enumerate(lines):
        # Looking for one word first saves parsing most lines.
        if longest_word in text and parse_line(text).wording == wording:
            indexes.append(index)
            if len(indexes) > _MAX_SIMILAR_LINES:
                return []
    return indexes


def _narrow_down(
    location: FigureLocation, lines: Sequence[str], own_index: int, similar: list[int]
) -> FigureLocation:
    """Add to a location the headings and keys that tell its line from the similar ones."""
    contexts = {index: _context(lines, index, location) for index in similar}
    own = contexts[own_index]
    location = location._replace(headings=own.headings, parents=own.parents)
    counts_before = [key for key, amount in own.before.items() if _is_count(amount)]
    other_counts = [key for key, amount in own.others.items() if _is_count(amount)]
    plain_before = [key for key, amount in own.before.items() if _is_plain_or_percent(amount)]

    shared_keys = []
    for key in counts_before:
        if all(context.has(key) for context in contexts.values()):
            shared_keys.append(key)
    # Counts in front of the figure are tried before its heading, which may be a stray log line.
    first_keys, remaining = _distinguishing_keys(counts_before, similar, contexts)
    remaining = [index for index in remaining if contexts[index].is_in_section(location)]
    more_keys, remaining = _distinguishing_keys(plain_before + other_counts, remaining, contexts)
    return location._replace(
        keys=(*shared_keys, *first_keys, *more_keys),
        is_alone=len(similar) == 1,
        nth=remaining.index(own_index),
        of=len(remaining),
    )


def _distinguishing_keys(
    keys: list[_Key], indexes: list[int], contexts: Mapping[int, _Context]
) -> tuple[list[_Key], list[int]]:
    """Return the keys that rule out some of these lines, and the lines that are left.

    Any other number may be a measured one, which would differ in the next run.
    """
    useful = []
    for key in keys:
        with_key = [index for index in indexes if contexts[index].has(key)]
        if len(with_key) < len(indexes):
            useful.append(key)
            indexes = with_key
    return useful, indexes


def _context(lines: Sequence[str], index: int, location: FigureLocation) -> _Context:
    """Describe what surrounds the number in a location's column of one line."""
    headings = list(islice(_headings(lines, index, location.counted_headings), location.depth))
    on_line = parse_line(lines[index]).amounts
    before = on_line[: location.column]
    others: list[Amount] = []
    for heading in headings:
        others += heading.amounts
    others += on_line[location.column + 1 :]
    return _Context(
        headings=tuple(heading.wording for heading in headings),
        parents=tuple(_parents(lines, index)),
        before=_by_key(before, start=0),
        others=_by_key(others, start=len(before)),
    )


def _by_key(amounts: Sequence[Amount], start: int) -> dict[_Key, Amount]:
    numbered = enumerate(amounts, start)
    return {(index, f"{amount.value:f}{amount.unit}"): amount for index, amount in numbered}


def _headings(lines: Sequence[str], index: int, with_counts: bool) -> Iterator[ParsedLine]:
    """Yield the headings above a line, the nearest first.

    With `with_counts`, a line such as `Testing size 1000` is a heading too.
    """
    indent = _indent(lines[index])
    own_wording = parse_line(lines[index]).wording
    for text in _lines_above(lines, index):
        line = parse_line(text)
        if line.wording == own_wording or not any(map(str.isalpha, line.wording)):
            continue
        if _is_indented_less(text, indent):
            indent = _indent(text)
            yield line
        elif _looks_like_a_heading(text, with_counts):
            yield line


def _looks_like_a_heading(text: str, with_counts: bool) -> bool:
    amounts = parse_line(text).amounts
    if not all(map(_is_count, amounts)):
        return False
    return not amounts or with_counts or _TITLE.match(text) is not None


def _parents(lines: Sequence[str], index: int) -> Iterator[str]:
    """Yield the wordings of the lines that a line is indented under, the nearest first."""
    indent = _indent(lines[index])
    if not indent:
        return
    for text in _lines_above(lines, index):
        if not _is_indented_less(text, indent):
            continue
        if wording := parse_line(text).wording:
            indent = _indent(text)
            yield wording


def _lines_above(lines: Sequence[str], index: int) -> Iterator[str]:
    return reversed(lines[max(index - _MAX_LINES_ABOVE, 0) : index])


def _indent(text: str) -> int | None:
    """Return a line's indentation, or None if it starts with a number, whose width may vary."""
    stripped = text.lstrip()
    return None if stripped[:1].isdigit() else len(text) - len(stripped)


def _is_indented_less(text: str, indent: int | None) -> bool:
    own_indent = _indent(text)
    return own_indent is not None and indent is not None and own_indent < indent


def _is_count(amount: Amount) -> bool:
    is_integer = is_whole(amount.value) and "." not in amount.digits
    return is_integer and kind_of(amount.unit) in ("number", "bytes")


def _is_plain_or_percent(amount: Amount) -> bool:
    return kind_of(amount.unit) in ("number", "percent")
