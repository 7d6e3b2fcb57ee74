"""Split a line into words, amounts, separators, timestamps and ids, each with its columns."""

import re
from decimal import Decimal
from typing import Literal, NamedTuple

from agmo_bench.units import Amount, kind_of, scan_amount

TokenKind = Literal["word", "amount", "separator", "timestamp", "id"]
GAP = "  "  # the text of the token for any wide space or dot leader

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[/.]\d\d?[/.]\d{4}|\d{4}년 ?\d\d?월 ?\d\d?일"
    r"|(?:[IWEF]\d{4}|\d\d[/-]\d\d)(?= \d\d:)"  # a logger's, without the year
    r"|(?:[MTWFS][a-z]{2,8},? )?"  # a weekday, before a date with the name of its month
    rf"(?:{_MONTH} +\d\d?(?:,? \d{{4}}| [\d:]{{8}} (?:[A-Z]{{2,5}} )?\d{{4}}|(?= \d\d:))"
    rf"|\d\d?[ /]{_MONTH}[ /]\d{{4}}:?)"
)
_TIME = r"\d\d?:\d\d:\d\d(?:[.,:]\d++)?+(?: ?(?:Z|UTC|[AP]M|[-+]\d\d:?\d\d))?"
TIMESTAMP = re.compile(
    rf"(?<![\w.])(?:(?:{_DATE})(?:,?[T _-]?(?:{_TIME}|\d\d:\d\d))?|{_TIME})(?!\w)"
)
ID = re.compile(
    r"(?<![\w.])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # a UUID
    r"|0x[0-9a-f]{6,}"  # a memory address
    r"|(?=[a-f]{0,39}\d)(?=\d{0,39}[a-f])(?!\d+e\d+\b)[0-9a-f]{7,64})(?!\w)"  # a hash
)
_SPACE = re.compile(r"(?:\s|\.{3,}|(?:\. ){2,}\.|…|·{2,})++")
_SEPARATOR = re.compile(r"=>|->|<=|\.\.|::(?= )|[:=,;|│┃║→()\[\]{}]|[-–—/@~.](?=\s|$)|x(?= +\d)")

_URL = r"\S*?(?:://|\?\w+=)\S*?(?=[:,;)]?(?:\s|$))"
_LETTER = r"(?!->|\.\.)[^\s:=,;|│┃║→…()\[\]{}]"
# A colon joins the parts of a word, but not in `p99:5` or `f1:0.9`.
_INNER_COLON = r"::|:(?=[^\W\d])|(?<=\d)(?<![pP]\d\d)(?<![fF]1):(?=\d)"
# Brackets that touch a word belong to it, unless they hold the line's figures: `scrypt(n: 8)`.
_ATTACHED_BRACKETS = (
    r"[(\[](?:[^()\[\]\d]{0,80}+[)\]]"
    r"|(?![^)\]]*=\d+\.\d+[,)])[^()\[\]]{0,80}+[)\]](?=\D*+\d))"
)
_WORD = re.compile(
    rf"{_URL}|(?:{_LETTER}|::)(?:{_LETTER}|{_INNER_COLON}|{_ATTACHED_BRACKETS})*+|\S"
)

_NUMBER_START = re.compile(r"[~≈<$±]?(?=[-+−]?\.?\d)")
# An unknown unit that touches its number. It is compiled on first use, since that is slow.
_ATTACHED_UNIT = r"[x×](?!\w)|[가-힣]{1,3}|(?<=\.\d)[a-z]{3,}\b|(?<=\.\d\d)[a-z]{3,}\b"
_WORD_CONTINUES = re.compile(r"\w|[-/+]\w|[.:]\d|\.[^\W\d]")
_MAY_FOLLOW_A_UNIT = r"[가-힣]|/\w"
_BARE_NUMBER_NEXT = re.compile(r" [\d.]++(?:$| [^\W\d]\S* \S)")


class Token(NamedTuple):
    """One piece of a line, with the columns where it starts and ends."""

    kind: TokenKind
    text: str
    start: int
    end: int
    amount: Amount | None = None


def lex(line: str, as_prose: bool = False) -> list[Token]:
    """Split a line into tokens.

    `as_prose` is for a line that is not a row of a table. There, single spaces may group the digits
    of a number.
    """
    tokens: list[Token] = []
    position = len(line) - len(line.lstrip())
    while position < len(line):
        if space := _SPACE.match(line, position):
            if space[0] != " " and space.end() < len(line):
                tokens.append(Token("separator", GAP, *space.span()))
            position = space.end()
            continue
        starts_a_value = not tokens or tokens[-1].text in (":", GAP, "x")
        tokens.append(_token_at(line, position, as_prose, spaced=as_prose and starts_a_value))
        position = tokens[-1].end
    return tokens


def _token_at(line: str, start: int, as_prose: bool, spaced: bool) -> Token:
    if timestamp := TIMESTAMP.match(line, start):
        return Token("timestamp", timestamp[0], start, timestamp.end(), _as_duration(timestamp[0]))
    identifier = ID.match(line, start)
    if identifier and not _WORD_CONTINUES.match(line, identifier.end()):
        return Token("id", identifier[0], start, identifier.end())
    if amount := _amount_at(line, start, as_prose, spaced):
        return amount
    if separator := _SEPARATOR.match(line, start):
        return Token("separator", separator[0], start, separator.end())
    word = _WORD.match(line, start)
    end = word.end() if word else start + 1
    return Token("word", line[start:end], start, end)


def _as_duration(timestamp: str) -> Amount | None:
    """Read a time of day as a duration. A stopwatch prints like a clock, so the label decides."""
    scanned = scan_amount(timestamp)
    if not scanned:
        return None
    amount, end = scanned
    return amount if end == len(timestamp) else None


def _amount_at(line: str, start: int, as_prose: bool, spaced: bool) -> Token | None:
    """Return the amount that starts here, or None if there is none or it is part of a word."""
    prefix = _NUMBER_START.match(line, start)
    if not prefix:
        return None
    scanned = scan_amount(line, prefix.end(), spaced)
    if not scanned:
        return None

    amount, end = scanned
    if amount.unit:
        if as_prose and _unit_is_the_next_label(line, amount, end):
            end -= len(amount.unit) + 1
            amount = amount._replace(unit="")
    elif prefix[0] == "$":
        amount = amount._replace(unit="$")
    elif attached := re.compile(_ATTACHED_UNIT).match(line, end):
        amount = amount._replace(unit=attached[0])
        end = attached.end()

    if _WORD_CONTINUES.match(line, end):
        only_extends_the_unit = amount.unit and re.match(_MAY_FOLLOW_A_UNIT, line[end : end + 2])
        if not only_extends_the_unit:
            return None
    return Token("amount", line[start:end], start, end, amount)


def _unit_is_the_next_label(line: str, amount: Amount, end: int) -> bool:
    """Whether a rate's unit labels the next number instead, as in `loss 2.5 tok/s 900`."""
    if kind_of(amount.unit) != "rate" or not _BARE_NUMBER_NEXT.match(line, end):
        return False
    return line[:end].endswith(f"{amount.digits} {amount.unit}")


def is_round(digits: str) -> bool:
    """Whether someone may have chosen a number, as opposed to counting or measuring it."""
    digits = re.sub(r"[,_]|\.0$", "", digits)
    if not digits.isdecimal() or len(digits) >= 20:
        return False
    is_power_of_two = int(digits).bit_count() == 1
    return is_power_of_two or len(digits.rstrip("0")) <= 2


def has_one_significant_digit(value: Decimal) -> bool:
    """Whether a value is like 500 or 0.2."""
    return len(value.normalize().as_tuple().digits) == 1


def has_fraction(amount: Amount) -> bool:
    """Whether an amount has decimal places, even if they are zeros."""
    exponent = amount.value.as_tuple().exponent
    return isinstance(exponent, int) and exponent < 0


def is_timing(unit: str) -> bool:
    """Whether a unit measures speed: a time, a rate or a bandwidth."""
    return kind_of(unit) in ("time", "rate", "bandwidth")
