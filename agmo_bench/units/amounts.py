"""Parse a number with its unit: `12.3k req/s`, `1m2.5s`, `0:01:02`, `12 ± 3 ms`."""

import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from agmo_bench.units.conversion import convert, to_si
from agmo_bench.units.numbers import NUMBER, parse_number
from agmo_bench.units.spellings import TIMES, Kind, comparable, is_known, kind_of


class Amount(NamedTuple):
    """A value and its unit, as it was spelled."""

    value: Decimal
    unit: str = ""
    # As printed, for deciding later what its separators mean. Empty where there is no doubt.
    digits: str = ""


_SCALE_EXPONENTS = {
    "k": 3, "K": 3, "M": 6, "G": 9,
    "thousand": 3, "million": 6, "billion": 9,
    "천": 3, "만": 4, "억": 8,
}  # fmt: skip
_LATIN = r"A-Za-zµμÀ-ÖØ-öø-ÿ"
_WORD = (
    rf"(?:[{_LATIN}]++"
    r"|밀리초|마이크로초|나노초|초|분|시간|[가-힣]++"
    r"|[а-я]++|(?:[毫微纳]|ミリ)?秒|[%#])"
)
_NUMBER = re.compile(NUMBER)
_SPACED_NUMBER = re.compile(r"[-+−]?[1-9]\d{0,2}(?: \d{3}){1,5}(?:[.,]\d++)?+(?![\d:]| +\d)")
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):([0-5]\d(?:[.,]\d{1,9})?)(?![\d:])")
_SCALE = re.compile(rf" ?([kKMG]|thousand|million|billion)(?![{_LATIN}\d])| ?([천만억])")
_DURATION_PART = re.compile(
    r",? ?(\d{1,9}(?:[.,]\d{1,9})?)(?:(m|d)(?![a-z])| ?([a-zµμ]{1,12}+|분|초|시간))"
)

# These are compiled on first use, since that is slow and most outputs need only some of them.
_SPREAD = rf" *+(\()? *+(?:±|\+/-|\+-) *+{NUMBER}(?: ?%|[kKMG](?![{_LATIN}\d]))?"
_NUMERATOR = rf"(?:{_WORD}(?:[ +-](?!per-){_WORD})??|1)?"
_RATE = rf"{_NUMERATOR}(?: ?/ ?| per |-per-){_WORD}(?:-[a-z]++)?|per {_WORD}"
_RATE_UNIT = rf"( {{0,3}}\[?)({_RATE})(?![{_LATIN}\d_])\]?"
_PLAIN_UNIT = rf"( {{0,3}}\[?)({_WORD})(?![{_LATIN}\d_])\]?"
_UNKNOWN_RATIO = r"[^\s/]+/[^\s/]+|(?:cycles|instructions) per \w+"
_ANY_UNIT = r"\[[^\]]+\]|(?:[^\W\d_]|[$€£₩°×‰#/])(?:[^\s]| (?![\d\W]))*"

_MAX_UNIT_LENGTH = 60
_ONE_LETTER_TIMES = {"m": "min", "d": "day"}
_TIMES_SHORTEST_FIRST = list(dict.fromkeys(TIMES.values()))
_NEVER_A_LABEL = {
    "s", "ms", "us", "µs", "μs", "ns", "seconds", "KB", "MB", "GB", "KiB", "MiB", "GiB", "%",
}  # fmt: skip


def scan_amount(text: str, position: int = 0, spaced: bool = False) -> tuple[Amount, int] | None:
    """Return the amount that starts at `position`, and where it ends.

    A word that is not a known unit is left unread. With `spaced`, plain spaces may group digits.
    """
    if clock := _CLOCK.match(text, position):
        values = (Decimal(part.replace(",", ".")) for part in clock.groups("0"))
        seconds = _total_seconds(zip(values, ("h", "min", "s"), strict=True))
        return Amount(seconds, "s", clock[0]), clock.end()

    number = _SPACED_NUMBER.match(text, position) if spaced else None
    number = number or _NUMBER.match(text, position)
    if number is None:
        return None
    digits = number[0]
    value = parse_number(digits)
    if value is None:
        return None

    end = number.end()
    duration = _scan_duration(text, position) if end < len(text) else None
    if duration:
        amount, end = duration
        return amount, _skip_spread(text, end)

    if scale := _SCALE.match(text, end):
        value = value.scaleb(_SCALE_EXPONENTS[scale[1] or scale[2]])
        end = scale.end()
    unit, end = _scan_unit(text, end)
    if unit:
        return Amount(value, unit, digits), _skip_spread(text, end)

    # The unit may follow the spread: `12 ± 3 ms`, `12 (± 3) ms`.
    if spread := re.compile(_SPREAD).match(text, end):
        unit, end = _scan_unit(text, _skip_closing_bracket(spread, spread.end()))
        end = _skip_closing_bracket(spread, end)
    return Amount(value, unit, digits), end


def _scan_unit(text: str, position: int) -> tuple[str, int]:
    """Return the unit at `position` and where it ends, or else "" and `position`."""
    ahead = text[position : position + 120]
    may_be_rate = "/" in ahead or "per" in ahead
    patterns = (_RATE_UNIT, _PLAIN_UNIT) if may_be_rate else (_PLAIN_UNIT,)
    for pattern in patterns:
        match = re.compile(pattern).match(text, position)
        if match and _is_unit(match):
            return match[2], match.end()
    return "", position


def _is_unit(match: re.Match[str]) -> bool:
    """Whether the words after a number are its unit, rather than the start of what follows."""
    gap, unit = match.groups()
    after = match.string[match.end() : match.end() + 3]
    if gap.isspace() and unit not in _NEVER_A_LABEL and after.startswith((":", "=")):
        return False  # the next pair's label, as in `n=5 rps=100`
    if unit == "min" and re.match(r" \d", after):
        return False  # the label of a minimum
    if kind_of(unit) in ("rate", "bandwidth"):
        return not _is_two_units(unit)
    if " /" in unit:
        return False
    return is_known(unit) or re.fullmatch(_UNKNOWN_RATIO, unit) is not None


def _is_two_units(rate: str) -> bool:
    """Whether a rate starts with another unit: `5 ms ops/s` is a time, then something else."""
    first, space, rest = rate.partition(" ")
    if not space or "/" in first:
        return False
    return is_known(first) and rest.split()[0] not in ("per", "/")


def _scan_duration(text: str, position: int) -> tuple[Amount, int] | None:
    """Read a duration in several parts (`1h 2min`) or in `m` (`5m`), and return where it ends."""
    parts: list[tuple[Decimal, str]] = []
    previous_rank = len(_TIMES_SHORTEST_FIRST)
    end = position
    ends_in_m = False
    while part := _DURATION_PART.match(text, end):
        digits, letter, word = part.groups()
        unit = _ONE_LETTER_TIMES[letter] if letter else word.replace("µ", "μ")
        if unit not in TIMES:
            break
        rank = _TIMES_SHORTEST_FIRST.index(TIMES[unit])
        if rank >= previous_rank:
            break
        parts.append((Decimal(digits.replace(",", ".")), unit))
        previous_rank = rank
        end = part.end()
        ends_in_m = letter == "m"

        # `5ms 110us` is one time, but `5 ms 110 us` and `5ms, 110us` are two.
        is_below_a_second = rank < _TIMES_SHORTEST_FIRST.index("second")
        stands_apart = " " in part[0].lstrip(", ") or text.startswith(",", end)
        if not digits.isdigit() or (is_below_a_second and stands_apart):
            break

    if len(parts) > 1:
        return Amount(_total_seconds(parts), "s"), end
    if ends_in_m and not text.startswith("/", end):
        return Amount(*parts[0]), end
    return None


def _total_seconds(parts: Iterable[tuple[Decimal, str]]) -> Decimal:
    return sum((convert(value, unit, "s") for value, unit in parts), Decimal(0))


def _skip_spread(text: str, position: int) -> int:
    """Return the end of a spread such as `± 3 ms` at `position`, or else `position`."""
    spread = re.compile(_SPREAD).match(text, position) if position < len(text) else None
    if not spread:
        return position
    _, end = _scan_unit(text, spread.end())
    return _skip_closing_bracket(spread, end)


def _skip_closing_bracket(spread: re.Match[str], position: int) -> int:
    """Step over a `)` at `position`, if the spread opened a bracket."""
    if spread[1] and spread.string.startswith(")", position):
        return position + 1
    return position


@lru_cache(maxsize=4096)  # called for every cell of a table, often more than once
def parse_amount(text: str) -> Amount | None:
    """Parse a text that is one amount and nothing else, such as a table's cell.

    An unknown unit is kept. A remark in brackets is dropped.
    """
    text = text.strip().lstrip("~≈ ")
    if text.startswith(("$", "€", "£", "₩")):
        text = f"{text[1:].strip()} {text[0]}"
    scanned = scan_amount(text, spaced=True)
    if scanned is None:
        return None

    amount, end = scanned
    rest = text[end:].strip()
    if rest.endswith(")") and "(" in rest:
        rest = rest[: rest.index("(")].strip()
    if not rest:
        return amount

    # The rest must be an unknown unit, or carry on the unit that was read.
    if amount.unit and text[end] not in "/-_*·^":
        return None
    unit = amount.unit + rest
    if len(unit) > _MAX_UNIT_LENGTH or not re.fullmatch(_ANY_UNIT, unit):
        return None
    if amount.unit and is_known(unit):
        return amount
    return amount._replace(unit=unit)


def parse_limit(text: str, kind: Kind) -> Fraction | None:
    """Parse a positive amount of this kind into seconds or bytes, which a bare number is in."""
    amount = parse_amount(text)
    if amount is None or amount.value <= 0:
        return None
    if amount.unit and kind_of(amount.unit) != kind:
        return None
    return to_si(amount.value, amount.unit)


@lru_cache(maxsize=1024)  # called for every metric, with few different units
def storable_unit(unit: str) -> str:
    """Return a spelling of the unit that reads back after a number, in brackets if need be."""
    inner = re.sub(r"[][()]", "", unit)[:50]
    for spelling in (unit, f"[{inner}]"):
        amount = parse_amount(f"1 {spelling}")
        if amount and amount.value == 1 and comparable(amount.unit, spelling):
            return spelling
    return f"[× {inner.replace('/', ' / ')}]"
