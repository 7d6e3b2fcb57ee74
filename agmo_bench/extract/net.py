"""The net: two outputs side by side, number by number, so that a misreading cannot end in OK.

Lines are paired by their wording, and numbers by their order in the line. Which numbers are exempt
is known from the reader's account of them, and from their own words and signs.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from agmo_bench.extract.guidance import Extraction, KeptNumber, LeftOut
from agmo_bench.extract.layout.prefixes import is_chatter, without_counter, without_prefix
from agmo_bench.extract.lexicon import Role, ends_in, has_word, says, says_only
from agmo_bench.extract.page import MAX_LINE
from agmo_bench.extract.places import parsed_line
from agmo_bench.extract.tokens import ID, TIMESTAMP, has_fraction, is_timing
from agmo_bench.units import Amount, comparable, convert

_MOST_ALIKE = 50  # more lines that differ only in their digits are a log
_MOST_LINES = 20_000  # that are compared, from the end
_LONGEST_SHOWN = 200  # characters
_NO_DIGITS = str.maketrans("", "", "0123456789 ")
_NO_NUMBER = re.compile(
    r"\w+://\S+|(?<![\w.])(?:v\d+(?:\.\d+)+|\d+(?:\.\d+){2,})\S*|(?<=localhost:)\d+|/tmp/\S+"
    r"|(?<![\w.])1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?(?![\w,])"  # seconds since 1970
)
# Commas that part the cells of a CSV row, and so neither group digits nor start a fraction.
_CELLS = re.compile(r"[^\d\s],\d|\d,[^\d\s]|\d,(?!\d{3}\b)[\d.]+,|\.\d+,\d|\d{4},\d+,")
# A spread, or a share in brackets that restates the number before it.
_ASIDE_BEFORE = re.compile(r"(?:±|\+/?-|σ)[ =:(]*$|\d[x×%]? ?\( *$")

Position = tuple[int, int]  # a line of the first output, and a number's place among that line's


class MovedNumber(NamedTuple):
    """A number that is not as it is in the first output, and has no verdict of its own."""

    label: str
    then: Amount
    now: Decimal  # in the unit of `then`
    printed: Decimal  # the same in its own unit
    line: int  # from 1
    texts: tuple[str, str]  # its line then, and now
    pooled_in: str = ""  # the metric of which it is one sample


class _Piece(NamedTuple):
    line: int  # from 0
    text: str


def _pieces(lines: Sequence[str]) -> list[_Piece]:
    """List the lines that hold digits and are no log. A long one is cut after each JSON object."""
    counts = Counter(hash(line.translate(_NO_DIGITS)) for line in lines)
    pieces: list[_Piece] = []
    for index in reversed(range(len(lines))):
        line = lines[index]
        if counts[hash(line.translate(_NO_DIGITS))] > _MOST_ALIKE or not re.search(r"\d", line):
            continue
        parts = re.split(r"(?<=},)", line) if len(line) > MAX_LINE else [line]
        pieces += [_Piece(index, part) for part in reversed(parts)]
        if len(pieces) > _MOST_LINES:
            break
    return pieces[::-1]


def _comparable_text(line: str) -> str:
    """Take out dates, ids, addresses and a logger's prefix, and part the cells of a CSV row."""
    text = without_prefix(line.rstrip())
    text = _NO_NUMBER.sub("?", ID.sub("?", TIMESTAMP.sub("?", text)))
    return text.replace(",", " , ") if _CELLS.search(text) else text


def _wording(piece: _Piece) -> Hashable:
    return parsed_line(_comparable_text(piece.text)).wording


def _opening(piece: _Piece) -> Hashable:
    """What is left to know a line by, where a word after its figures has changed."""
    line = parsed_line(_comparable_text(piece.text))
    opening = line.wording.partition("#")[0]
    return (opening, len(line.amounts)) if opening.strip() else piece


def _paired(
    old: dict[int, _Piece], new: dict[int, _Piece], key: Callable[[_Piece], Hashable]
) -> Iterator[tuple[int, _Piece]]:
    """Take out the pieces that are alike, in their order, where both outputs have as many."""
    groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, pieces in enumerate((old, new)):
        for index, piece in pieces.items():
            groups[key(piece)][side].append(index)
    for olds, news in groups.values():
        if len(olds) == len(news):
            for old_index, new_index in zip(olds, news, strict=True):
                del old[old_index]
                yield old_index, new.pop(new_index)


class _Account:
    """What the reader took each number for."""

    def __init__(self, found: Extraction) -> None:
        self.pool_sizes = Counter(figure.name for figure in found.kept)
        self._by_value: dict[Decimal, list[KeptNumber | LeftOut]] = defaultdict(list)
        figures: list[KeptNumber | LeftOut] = [*found.kept, *found.left_out]
        self._lines = sorted({figure.line for figure in figures})
        self._names: dict[int, str] = defaultdict(str)
        for metric in found.kept:
            self._names[metric.line] += f" {metric.name}"
        for figure in figures:
            self._by_value[abs(figure.amount.value)].append(figure)

    def is_in_a_name(self, amount: Amount, line: int) -> bool:
        """Whether a number is part of a metric's name, whose change the judge sees."""
        return amount.digits in re.findall(r"\d+(?:[.,]\d+)*", self._names[line])

    def figures(self, amount: Amount, line: int) -> list[KeptNumber | LeftOut]:
        """Find the figures that a number may be.

        One in JSON knows only where its document starts.
        """
        start = self._lines[max(bisect_right(self._lines, line) - 1, 0)] if self._lines else 0
        # The reader may have settled a separator the other way.
        for scale in (0, 3, -3):
            alike = self._by_value.get(abs(amount.value).scaleb(scale), ())
            if figures := [figure for figure in alike if figure.line == start]:
                return figures
        return []


def _is_exempt_by_its_words(label: str, amount: Amount) -> bool:
    if says(label, Role.SPREAD | Role.MOMENT | Role.WARM_UP | Role.DRIFTS):
        return True
    if has_word(label, Role.COMPARISON) or says_only(label, Role.EXTREME):
        return True
    return not amount.unit and not has_fraction(amount) and ends_in(label, Role.ID)


def _is_exempt(figure: LeftOut) -> bool:
    if figure.role != "incidental" or not figure.is_in_doubt:
        return True
    return _is_exempt_by_its_words(figure.name, figure.amount) and not is_timing(figure.amount.unit)


class Net:
    """One output, which others are laid beside."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._pieces = _pieces(lines)

    def differences(self, found: Extraction) -> dict[Position, MovedNumber]:
        """List the numbers of another output that differ, but for metrics and exempt numbers."""
        old = dict(enumerate(self._pieces))
        new = dict(enumerate(_pieces(found.lines))) if old else {}
        known = {piece.text for piece in old.values()}
        if all(piece.text in known or found.is_a_tools_line(piece.line) for piece in new.values()):
            return {}
        account = _Account(found)
        differences = {}
        for index, piece in [*_paired(old, new, _wording), *_paired(old, new, _opening)]:
            then = self._pieces[index].text
            if then != piece.text and not found.is_a_tools_line(piece.line):
                for column, difference in _differences_in(then, piece, account):
                    differences[index, column] = difference
        return differences


def _differences_in(
    old_text: str, piece: _Piece, account: _Account
) -> Iterator[tuple[int, MovedNumber]]:
    text = _comparable_text(piece.text)
    old = parsed_line(_comparable_text(old_text))
    new = parsed_line(text)
    texts = (_shown(old_text), _shown(piece.text))
    for column, (then, now) in enumerate(zip(old.amounts, new.amounts, strict=True)):
        value = (
            convert(now.value, now.unit, then.unit)
            if comparable(now.unit, then.unit)
            else now.value
        )
        if value == then.value:
            continue
        before = text[: new.starts[column]]
        figures = account.figures(now, piece.line + 1)
        kept = [figure for figure in figures if isinstance(figure, KeptNumber)]
        left_out = [figure for figure in figures if isinstance(figure, LeftOut)]
        pooled_in = ""
        if kept:
            if not kept[0].may_be_a_case or account.pool_sizes[kept[0].name] == 1:
                continue
            label = pooled_in = kept[0].name
        elif account.is_in_a_name(now, piece.line + 1):
            continue
        elif left_out:
            if any(map(_is_exempt, left_out)):
                continue
            label = left_out[0].name
        else:
            label = _words_before(before)
            is_a_step = without_counter(text.strip())[1] != "result"
            if is_a_step or is_chatter(piece.text) or _ASIDE_BEFORE.search(before):
                continue
            if _is_exempt_by_its_words(label, now):
                continue
        yield column, MovedNumber(label, then, value, now.value, piece.line + 1, texts, pooled_in)


def _shown(line: str) -> str:
    return " ".join(line[: 10 * _LONGEST_SHOWN].split())[:_LONGEST_SHOWN]


def _words_before(text: str) -> str:
    """The last words before a number, which are its label if it has one."""
    clauses = (re.findall(r"[^\W\d_][\w./-]*", part) for part in re.split(r"(?<!\w)\d[\d.]*", text))
    return " ".join(next(filter(None, reversed(list(clauses))), ["number"])[-4:])
