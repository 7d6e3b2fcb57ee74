"""Digits with any separators, read exactly."""

import re
from decimal import Decimal

NUMBER = r"[-+−]?(?:\d++(?:[.,'’_\u00a0\u202f\u2009]\d++)*+|\.\d++)(?:[eE][-+−]?\d++)?+"
MAX_DIGITS = 60
MAX_EXPONENT = 100

_PLAIN = re.compile(r"[-+]?(?:\d+|\d*\.\d+)")
_COMMA_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+(?:\.\d+)?")
_COMMA_DECIMAL = re.compile(r"[-+]?(?:\d+,\d+|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?)")
_EITHER_WAY = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_PLAIN_MARKS = str.maketrans("−E", "-e", "'’_\u00a0\u202f\u2009 ")


def parse_number(text: str) -> Decimal | None:
    """Read a number.

    None for what is no number, such as a version. `1,234` is taken as thousands and `1.234` as a
    fraction.
    """
    if len(text) > MAX_DIGITS:
        return None
    digits, mark, exponent = text.translate(_PLAIN_MARKS).partition("e")
    if mark and not re.fullmatch(r"[-+]?\d{1,3}", exponent):
        return None
    if not _PLAIN.fullmatch(digits):
        if _COMMA_GROUPS.fullmatch(digits) and not mark:
            digits = digits.replace(",", "")
        elif _COMMA_DECIMAL.fullmatch(digits):
            digits = digits.replace(".", "").replace(",", ".")
        else:
            return None
    value = Decimal(digits + mark + exponent)
    return value if abs(value.adjusted()) <= MAX_EXPONENT else None


def is_whole(value: Decimal) -> bool:
    return value == value.to_integral_value()


def reads_either_way(digits: str) -> bool:
    """Whether the one separator could as well be a decimal mark as a thousands mark."""
    return _EITHER_WAY.fullmatch(digits) is not None


def decimal_mark(digits: str) -> str | None:
    """The decimal mark that these digits prove to be in use, if they prove one."""
    marks = [char for char in digits if char in ".,"]
    if not marks or ":" in digits or reads_either_way(digits):
        return None
    if marks.count(marks[-1]) > 1:
        return "." if marks[-1] == "," else ","
    return marks[-1]


def format_number(value: Decimal) -> str:
    """Write a number so that `parse_number` reads it back, with up to 40 digits."""
    value = value if len(value.as_tuple().digits) <= 40 else +value
    return format(value, "f") if -12 <= value.adjusted() <= 18 else format(value, "e")
