"""Parse and format numbers exactly, whichever separators their digits have."""

import re
from decimal import Decimal

NUMBER = r"[-+−]?(?:\d++(?:[.,'’_\u00a0\u202f\u2009]\d++)*+|\.\d++)(?:[eE][-+−]?\d++)?+"
_MAX_LENGTH = 60
_MAX_EXPONENT = 100

_PLAIN = re.compile(r"[-+]?(?:\d+|\d*\.\d+)")
_COMMA_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+(?:\.\d+)?")
_COMMA_DECIMAL = re.compile(r"[-+]?(?:\d+,\d+|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?)")
_AMBIGUOUS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_TO_PLAIN_CHARACTERS = str.maketrans("−E", "-e", "'’_\u00a0\u202f\u2009 ")


def parse_number(text: str) -> Decimal | None:
    """Parse a number, or return None for text that is not one, such as a version.

    `1,234` is taken as thousands and `1.234` as a fraction.
    """
    if len(text) > _MAX_LENGTH:
        return None
    digits, e, exponent = text.translate(_TO_PLAIN_CHARACTERS).partition("e")
    if e and not re.fullmatch(r"[-+]?\d{1,3}", exponent):
        return None
    if not _PLAIN.fullmatch(digits):
        if _COMMA_GROUPS.fullmatch(digits) and not e:
            digits = digits.replace(",", "")
        elif _COMMA_DECIMAL.fullmatch(digits):
            digits = digits.replace(".", "").replace(",", ".")
        else:
            return None
    value = Decimal(digits + e + exponent)
    return value if abs(value.adjusted()) <= _MAX_EXPONENT else None


def is_whole(value: Decimal) -> bool:
    """Whether a value is an integer, also where it is written like `3.0`."""
    return value == value.to_integral_value()


def has_ambiguous_separator(digits: str) -> bool:
    """Whether a number is like `1,234`, whose separator may mark decimals or thousands."""
    return _AMBIGUOUS.fullmatch(digits) is not None


def decimal_mark(digits: str) -> str | None:
    """Return the decimal mark that these digits prove to be in use, if they prove one."""
    marks = [char for char in digits if char in ".,"]
    if not marks or ":" in digits or has_ambiguous_separator(digits):
        return None
    if marks.count(marks[-1]) > 1:  # a repeated mark groups thousands
        return "." if marks[-1] == "," else ","
    return marks[-1]


def format_number(value: Decimal) -> str:
    """Write a number so that `parse_number` reads it back, with up to 40 digits."""
    if len(value.as_tuple().digits) > 40:
        value = +value  # rounds to the precision of the decimal context
    return format(value, "f") if -12 <= value.adjusted() <= 18 else format(value, "e")
