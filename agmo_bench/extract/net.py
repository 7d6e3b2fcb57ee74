"""The safety net: compare two outputs number by number, so that a misreading cannot end in OK.

Lines are paired by their wording, and numbers by their order in the line. A number that differs is
reported unless it is a metric, or is known to be harmless from what the readers took it for or from
the words and signs before it.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from agmo_bench.extract.guidance import Extraction, KeptNumber, LeftOut
from agmo_bench.extract.layout.prefixes import is_log_noise, without_counter, without_prefix
from agmo_bench.extract.lexicon import Role, ends_in, has_only_role, has_role, has_whole_word
from agmo_bench.extract.page import MAX_LINE_LENGTH
from agmo_bench.extract.places import parse_line
from agmo_bench.extract.tokens import ID, TIMESTAMP, has_fraction, is_timing
from agmo_bench.units import Amount, comparable, convert

_MAX_SIMILAR_LINES = 50  # more lines that differ only in their digits are a log
_MAX_COMPARED_LINES = 20_000  # counted from the end
_MAX_SHOWN_LENGTH = 200
_DELETE_DIGITS = str.maketrans("", "", "0123456789 ")
_NOT_A_QUANTITY = re.compile(
    r"\w+://\S+"  # an address
    r"|(?<![\w.])(?:v\d+(?:\.\d+)+|\d+(?:\.\d+){2,})\S*"  # a version
    r"|(?<=localhost:)\d+|/tmp/\S+"
    r"|(?<![\w.])1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?(?![\w,])"  # Unix time
)
# Commas that separate the cells of a CSV row, and so neither group digits nor start a fraction.
_CSV_COMMA = re.compile(r"[^\d\s],\d|\d,[^\d\s]|\d,(?!\d{3}\b)[\d.]+,|\.\d+,\d|\d{4},\d+,")
# What stands before a spread, or before a share in brackets that restates another number.
_BEFORE_AN_ASIDE = re.compile(r"(?:±|\+/?-|σ)[ =:(]*$|\d[x×%]? ?\( *$")

NumberIndex = tuple[
    int, int
]  # the index of a line in the first output, and of a number in that line


class MovedNumber(NamedTuple):
    """A number that differs from the first output's, and has no verdict of its own."""

    label: str
    then: Amount
    now: Decimal  # in the unit of `then`
    printed: Decimal  # the same in its own unit
    line: int  # from 1
    texts: tuple[str, str]  # its line then, and now
    pooled_in: str = ""  # the metric of which it is one sample


class _Line(NamedTuple):
    """A line to compare, or one JSON object out of a very long line."""

    number: int  # from 1
    text: str


class Net:
    """The first output, which others are compared with."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = _lines_to_compare(lines)

    def differences(self, extraction: Extraction) -> dict[NumberIndex, MovedNumber]:
        """Find the numbers of another output that differ, apart from metrics and harmless ones."""
        if not self._lines:
            return {}
        new_lines = _lines_to_compare(extraction.lines)
        unclaimed = {line for line in new_lines if not extraction.is_a_tools_line(line.number - 1)}
        old_texts = {line.text for line in self._lines}
        if all(line.text in old_texts for line in unclaimed):
            return {}

        readings = _Readings(extraction)
        differences = {}
        for index, line in _pair_lines(self._lines, new_lines):
            old_text = self._lines[index].text
            if line in unclaimed and line.text != old_text:
                for column, number in _moved_numbers(old_text, line, readings):
                    differences[index, column] = number
        return differences


def _lines_to_compare(lines: Sequence[str]) -> list[_Line]:
    """List the lines that hold digits and are not a log. A long one is cut after each object."""
    counts = Counter(hash(line.translate(_DELETE_DIGITS)) for line in lines)
    last_first: list[_Line] = []
    for index in reversed(range(len(lines))):
        line = lines[index]
        is_log = counts[hash(line.translate(_DELETE_DIGITS))] > _MAX_SIMILAR_LINES
        if is_log or not re.search(r"\d", line):
            continue
        parts = re.split(r"(?<=},)", line) if len(line) > MAX_LINE_LENGTH else [line]
        last_first += [_Line(index + 1, part) for part in reversed(parts)]
        if len(last_first) > _MAX_COMPARED_LINES:
            break
    return last_first[::-1]


def _comparable_text(line: str) -> str:
    """Remove dates, ids, addresses and a logger's prefix, and space out the cells of a CSV row."""
    text = without_prefix(line.rstrip())
    for pattern in (TIMESTAMP, ID, _NOT_A_QUANTITY):
        text = pattern.sub("?", text)
    return text.replace(",", " , ") if _CSV_COMMA.search(text) else text


def _pair_lines(old_lines: list[_Line], new_lines: list[_Line]) -> Iterator[tuple[int, _Line]]:
    """Yield the index of each old line with its new counterpart.

    Lines are paired by their whole wording, and the rest by how they start. Lines that are alike
    are paired in order, if both outputs have equally many.
    """
    old = dict(enumerate(old_lines))
    new = dict(enumerate(new_lines))
    for key in (_wording_key, _start_key):
        new_groups = _group_indexes(new, key)
        for shared_key, old_indexes in _group_indexes(old, key).items():
            new_indexes = new_groups.get(shared_key, [])
            if len(old_indexes) != len(new_indexes):
                continue
            for old_index, new_index in zip(old_indexes, new_indexes, strict=True):
                del old[old_index]
                yield old_index, new.pop(new_index)


def _group_indexes(
    lines: dict[int, _Line], key: Callable[[_Line], Hashable]
) -> dict[Hashable, list[int]]:
    groups = defaultdict(list)
    for index, line in lines.items():
        groups[key(line)].append(index)
    return groups


def _wording_key(line: _Line) -> Hashable:
    return parse_line(_comparable_text(line.text)).wording


def _start_key(line: _Line) -> Hashable:
    """Return a key that stays the same when a word after the line's first number changes."""
    parsed = parse_line(_comparable_text(line.text))
    start = parsed.wording.partition("#")[0]
    return (start, len(parsed.amounts)) if start.strip() else line


class _Readings:
    """What the readers took each number of an output for. Lines count from 1."""

    def __init__(self, extraction: Extraction) -> None:
        self.pool_sizes = Counter(figure.name for figure in extraction.kept)
        self._lines = sorted({figure.line for figure in extraction.numbers})
        self._by_value: dict[Decimal, list[KeptNumber | LeftOut]] = defaultdict(list)
        for figure in extraction.numbers:
            self._by_value[abs(figure.amount.value)].append(figure)
        self._metric_names_by_line: dict[int, str] = defaultdict(str)
        for metric in extraction.kept:
            self._metric_names_by_line[metric.line] += f" {metric.name}"

    def is_in_a_name(self, amount: Amount, line: int) -> bool:
        """Whether a number is part of a metric's name, so that the judge sees it change."""
        return amount.digits in re.findall(r"\d+(?:[.,]\d+)*", self._metric_names_by_line[line])

    def figures(self, amount: Amount, line: int) -> list[KeptNumber | LeftOut]:
        """Find the figures that a number may be.

        A figure in JSON knows only where its document starts, so the search is on the nearest line
        that has figures, from this one upwards.
        """
        if not self._lines:
            return []
        start = self._lines[max(bisect_right(self._lines, line) - 1, 0)]
        for exponent in (0, 3, -3):  # the reader may have taken a separator the other way
            same_value = self._by_value.get(abs(amount.value).scaleb(exponent), ())
            figures = [figure for figure in same_value if figure.line == start]
            if figures:
                return figures
        return []


def _moved_numbers(
    old_text: str, line: _Line, readings: _Readings
) -> Iterator[tuple[int, MovedNumber]]:
    """Yield each number of a line that has moved and is not exempt, after its index in the line."""
    text = _comparable_text(line.text)
    old = parse_line(_comparable_text(old_text))
    new = parse_line(text)
    texts = (_shorten(old_text), _shorten(line.text))
    for column, (then, now) in enumerate(zip(old.amounts, new.amounts, strict=True)):
        value = now.value
        if comparable(now.unit, then.unit):
            value = convert(value, now.unit, then.unit)
        if value == then.value:
            continue

        figures = readings.figures(now, line.number)
        kept = [figure for figure in figures if isinstance(figure, KeptNumber)]
        left_out = [figure for figure in figures if isinstance(figure, LeftOut)]
        if kept:
            # A median may hide the change of one sample, which matters if that is a case.
            label = kept[0].name
            is_exempt = not kept[0].may_be_a_case or readings.pool_sizes[label] == 1
        elif readings.is_in_a_name(now, line.number):
            continue
        elif left_out:
            label = left_out[0].name
            is_exempt = any(map(_is_exempt_left_out, left_out))
        else:
            before = text[: new.starts[column]]
            label = _words_before(before)
            is_exempt = _is_exempt_by_context(line, before) or _is_exempt_by_label(label, now)

        if not is_exempt:
            pooled_in = label if kept else ""
            yield column, MovedNumber(label, then, value, now.value, line.number, texts, pooled_in)


def _is_exempt_left_out(figure: LeftOut) -> bool:
    """Whether a figure was left out for a sure reason, or has a harmless label."""
    if figure.role != "incidental" or not figure.is_in_doubt:
        return True
    return _is_exempt_by_label(figure.name, figure.amount) and not is_timing(figure.amount.unit)


def _is_exempt_by_context(line: _Line, before: str) -> bool:
    """Whether a number is an aside, or is on a line of progress or chatter."""
    series = without_counter(_comparable_text(line.text).strip())[1]
    return series != "result" or is_log_noise(line.text) or bool(_BEFORE_AN_ASIDE.search(before))


def _is_exempt_by_label(label: str, amount: Amount) -> bool:
    """Whether a label marks a number that is expected to vary, such as a spread or an id."""
    if has_role(label, Role.SPREAD | Role.MOMENT | Role.WARM_UP | Role.DRIFTS):
        return True
    if has_whole_word(label, Role.COMPARISON) or has_only_role(label, Role.EXTREME):
        return True
    return not amount.unit and not has_fraction(amount) and ends_in(label, Role.ID)


def _shorten(line: str) -> str:
    return " ".join(line[: 10 * _MAX_SHOWN_LENGTH].split())[:_MAX_SHOWN_LENGTH]


def _words_before(text: str) -> str:
    """Return the last words before a number, which are its label if it has one."""
    between_numbers = re.split(r"(?<!\w)\d[\d.]*", text)
    for part in reversed(between_numbers):
        if words := re.findall(r"[^\W\d_][\w./-]*", part):
            return " ".join(words[-4:])
    return "number"
