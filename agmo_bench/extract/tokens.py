"""The one lexer: a line as words, amounts, separators, timestamps and ids, each with its columns."""

import re
from decimal import Decimal
from typing import Literal, NamedTuple

from agmo_bench.units import Amount, kind_of, scan_amount
from agmo_bench.units.numbers import is_whole

TokenKind = Literal["word", "amount", "separator", "timestamp", "id"]
GAP = "  "  # the text of any wide space or dot leader

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[/.]\d\d?[/.]\d{4}|\d{4}년 ?\d\d?월 ?\d\d?일|(?:[IWEF]\d{4}|\d\d[/-]\d\d)(?= \d\d:)|(?:[MTWFS][a-z]{2,8},? )?"
    rf"(?:{_MONTH} +\d\d?(?:,? \d{{4}}| [\d:]{{8}} (?:[A-Z]{{2,5}} )?\d{{4}}|(?= \d\d:))|\d\d?[ /]{_MONTH}[ /]\d{{4}}:?)"
)
_TIME = r"\d\d?:\d\d:\d\d(?:[.,:]\d++)?+(?: ?(?:Z|UTC|[AP]M|[-+]\d\d:?\d\d))?"
TIMESTAMP = re.compile(
    rf"(?<![\w.])(?:(?:{_DATE})(?:,?[T _-]?(?:{_TIME}|\d\d:\d\d))?|{_TIME})(?!\w)"
)
ID = re.compile(
    r"(?<![\w.])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|0x[0-9a-f]{6,}"
    r"|(?=[a-f]{0,39}\d)(?=\d{0,39}[a-f])(?!\d+e\d+\b)[0-9a-f]{7,64})(?!\w)"
)
_SPACE = re.compile(r"(?:\s|\.{3,}|(?:\. ){2,}\.|…|·{2,})++")
_SEPARATOR = re.compile(r"=>|->|<=|\.\.|::(?= )|[:=,;|│┃║→()\[\]{}]|[-–—/@~.](?=\s|$)|x(?= +\d)")
_LETTER = r"(?!->|\.\.)[^\s:=,;|│┃║→…()\[\]{}]"
_WORD = re.compile(
    r"\S*?(?:://|\?\w+=)\S*?(?=[:,;)]?(?:\s|$))"  # an address
    rf"|(?:{_LETTER}|::)(?:{_LETTER}|::|:(?=[^\W\d])|(?<=\d)(?<![pP]\d\d)(?<![fF]1):(?=\d)"
    # Brackets that touch a word belong to it, unless they hold the line's figures: `scrypt(n: 8)`.
    r"|[(\[](?:[^()\[\]\d]{0,80}+[)\]]|(?![^)\]]*=\d+\.\d+[,)])[^()\[\]]{0,80}+[)\]](?=\D*+\d)))*+|\S"
)
_NUMBER_START = re.compile(r"[~≈<$±]?(?=[-+−]?\.?\d)")
_SUFFIX = r"[x×](?!\w)|[가-힣]{1,3}|(?<=\.\d)[a-z]{3,}\b|(?<=\.\d\d)[a-z]{3,}\b"
_GLUED = re.compile(r"\w|[-/+]\w|[.:]\d|\.[^\W\d]")
_BARE_NUMBER_NEXT = re.compile(r" [\d.]++(?:$| [^\W\d]\S* \S)")


class Token(NamedTuple):
    kind: TokenKind
    text: str
    start: int
    end: int
    amount: Amount | None = None


def lex(line: str, as_prose: bool = False) -> list[Token]:
    """Split a line into tokens.

    `as_prose` is for a line that is no row of a table: there, single spaces may group a number's
    digits.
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
    if moment := TIMESTAMP.match(line, start):
        # A stopwatch prints as a clock does, so the amount is kept for a label to decide.
        clock = scan_amount(moment[0])
        is_clock = clock is not None and clock[1] == len(moment[0])
        return Token(
            "timestamp", moment[0], start, moment.end(), clock[0] if clock and is_clock else None
        )
    if (identifier := ID.match(line, start)) and not _GLUED.match(line, identifier.end()):
        return Token("id", identifier[0], start, identifier.end())
    if amount := _amount_at(line, start, as_prose, spaced):
        return amount
    if separator := _SEPARATOR.match(line, start):
        return Token("separator", separator[0], start, separator.end())
    word = _WORD.match(line, start)
    end = word.end() if word else start + 1
    return Token("word", line[start:end], start, end)


def _amount_at(line: str, start: int, as_prose: bool, spaced: bool) -> Token | None:
    sign = _NUMBER_START.match(line, start)
    scanned = scan_amount(line, sign.end(), spaced) if sign else None
    if not sign or not scanned:
        return None
    amount, end = scanned
    unit_is_next_label = kind_of(amount.unit) == "rate" and _BARE_NUMBER_NEXT.match(line, end)
    if as_prose and unit_is_next_label and line[:end].endswith(f"{amount.digits} {amount.unit}"):
        amount, end = amount._replace(unit=""), end - len(amount.unit) - 1  # `loss 2.5 tok/s 900`
    elif not amount.unit and sign[0] == "$":
        amount = amount._replace(unit="$")
    elif not amount.unit and (suffix := re.compile(_SUFFIX).match(line, end)):
        amount = amount._replace(unit=suffix[0])
        end = suffix.end()
    if _GLUED.match(line, end) and not (
        amount.unit and re.match(r"[가-힣]|/\w", line[end : end + 2])
    ):
        return None
    return Token("amount", line[start:end], start, end, amount)


def is_round(digits: str) -> bool:
    """Whether someone may have chosen a number, as opposed to counting or measuring it."""
    digits = re.sub(r"[,_]|\.0$", "", digits)
    return (
        digits.isdecimal()
        and len(digits) < 20
        and (len(digits.rstrip("0")) <= 2 or int(digits).bit_count() == 1)
    )


def is_plainly_round(value: Decimal) -> bool:
    """500 or 64, which are seldom measured."""
    return len(value.normalize().as_tuple().digits) == 1 or (
        is_whole(value) and int(value).bit_count() == 1
    )


def has_fraction(amount: Amount) -> bool:
    exponent = amount.value.as_tuple().exponent
    return isinstance(exponent, int) and exponent < 0


def is_timing(unit: str) -> bool:
    return kind_of(unit) in ("time", "rate", "bandwidth")
