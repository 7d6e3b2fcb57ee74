"""A number with its unit: `12.3k req/s`, `1m2.5s`, `0:01:02`, `12 ± 3 ms`."""

import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from agmo_bench.units.conversion import convert, to_si
from agmo_bench.units.numbers import NUMBER, parse_number
from agmo_bench.units.spellings import TIMES, Kind, comparable, is_known, kind_of, unit_of


class Amount(NamedTuple):
    value: Decimal
    unit: str = ""
    # As printed, for settling what its separators mean; empty where there is no doubt.
    digits: str = ""


_SCALES = {
    "k": 3,
    "K": 3,
    "M": 6,
    "G": 9,
    "thousand": 3,
    "million": 6,
    "billion": 9,
    "천": 3,
    "만": 4,
    "억": 8,
}
_LATIN = r"A-Za-zµμÀ-ÖØ-öø-ÿ"
_WORD = rf"(?:[{_LATIN}]++|밀리초|마이크로초|나노초|초|분|시간|[가-힣]++|[а-я]++|(?:[毫微纳]|ミリ)?秒|[%#])"
_NUMBER = re.compile(NUMBER)
_SPACED_NUMBER = re.compile(r"[-+−]?[1-9]\d{0,2}(?: \d{3}){1,5}(?:[.,]\d++)?+(?![\d:]| +\d)")
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):([0-5]\d(?:[.,]\d{1,9})?)(?![\d:])")
_SCALE = re.compile(rf" ?([kKMG]|thousand|million|billion)(?![{_LATIN}\d])| ?([천만억])")
_SPREAD = rf" *+(\()? *+(?:±|\+/-|\+-) *+{NUMBER}(?: ?%|[kKMG](?![{_LATIN}\d]))?"
# Left as text: the first takes long to compile, and most outputs never need it.
_RATE_UNIT, _PLAIN_UNIT = (
    rf"( {{0,3}}\[?)({spelling})(?![{_LATIN}\d_])\]?"
    for spelling in (
        rf"(?:{_WORD}(?:[ +-](?!per-){_WORD})??|1)?(?: ?/ ?| per |-per-){_WORD}(?:-[a-z]++)?|per {_WORD}",
        _WORD,
    )
)
_DURATION_PART = re.compile(
    r",? ?(\d{1,9}(?:[.,]\d{1,9})?)(?:(m|d)(?![a-z])| ?([a-zµμ]{1,12}+|분|초|시간))"
)
_SHORT_TIMES = {"m": "min", "d": "day"}
_NEVER_A_LABEL = {
    "s",
    "ms",
    "us",
    "µs",
    "μs",
    "ns",
    "seconds",
    "KB",
    "MB",
    "GB",
    "KiB",
    "MiB",
    "GiB",
    "%",
}
_LONGEST_FIRST = list(dict.fromkeys(TIMES.values()))[::-1]


def _scan_unit(text: str, position: int) -> tuple[str, int]:
    is_compound = "/" in (ahead := text[position : position + 120]) or "per" in ahead
    for pattern in (_RATE_UNIT, _PLAIN_UNIT) if is_compound else (_PLAIN_UNIT,):
        match = re.compile(pattern).match(text, position)
        if not match:
            continue
        gap, unit = match.groups()
        first = re.split(r"[ /]", unit)[0]
        after = text[match.end() : match.end() + 3]
        if gap.isspace() and unit not in _NEVER_A_LABEL and after[:1] in (":", "="):
            continue  # the next pair's label, as in `n=5 rps=100`
        if unit == "min" and re.match(r" \d", after):
            continue
        if kind_of(unit) in ("rate", "bandwidth"):
            if (
                unit.startswith(f"{first} ")
                and unit[len(first) + 1 :].split()[0] not in ("per", "/")
                and is_known(first)
            ):
                continue  # `5 ms ops/s` is a time, then something else
            return unit, match.end()
        if " /" not in unit and (
            is_known(unit) or re.fullmatch(r"[^\s/]+/[^\s/]+|(?:cycles|instructions) per \w+", unit)
        ):
            return unit, match.end()
    return "", position


def _scan_duration(text: str, position: int) -> tuple[Amount, int] | None:
    """Read a duration in several parts, or with a one-letter unit that means a time only here."""
    parts: list[tuple[Decimal, str]] = []
    rank = -1
    end = position
    short = False
    while match := _DURATION_PART.match(text, end):
        unit = _SHORT_TIMES.get(match[2] or "", match[3]).replace("µ", "μ")
        if unit not in TIMES or _LONGEST_FIRST.index(TIMES[unit]) <= rank:
            break
        parts.append((Decimal(match[1].replace(",", ".")), unit))
        rank = _LONGEST_FIRST.index(TIMES[unit])
        end = match.end()
        short = match[2] == "m"
        # `5ms 110us` is one time, and `5 ms 110 us` two cells.
        is_spaced_fraction = rank > _LONGEST_FIRST.index("second") and " " in match[0].lstrip(", ")
        if (
            not match[1].isdigit()
            or is_spaced_fraction
            or (rank > _LONGEST_FIRST.index("second") and text[end : end + 1] == ",")
        ):
            break
    if len(parts) == 1 and short and text[end : end + 1] != "/":
        return Amount(*parts[0]), end
    if len(parts) < 2:
        return None
    return Amount(sum((convert(value, unit, "s") for value, unit in parts), Decimal(0)), "s"), end


def scan_amount(text: str, position: int = 0, spaced: bool = False) -> tuple[Amount, int] | None:
    """The amount that starts at `position`, and where it ends. A word that is no known unit is left
    unread.

    With `spaced`, plain spaces may group the digits.
    """
    if clock := _CLOCK.match(text, position):
        parts = zip(clock.groups("0"), ("h", "min", "s"), strict=True)
        seconds = sum(
            (convert(Decimal(part.replace(",", ".")), unit, "s") for part, unit in parts),
            Decimal(0),
        )
        return Amount(seconds, "s", clock[0]), clock.end()
    match = (_SPACED_NUMBER.match(text, position) if spaced else None) or _NUMBER.match(
        text, position
    )
    value = parse_number(match[0]) if match else None
    if match is None or value is None:
        return None
    end = match.end()
    if end < len(text) and (duration := _scan_duration(text, position)):
        amount, end = duration
        return amount, _skip_spread(text, end)
    if scale := _SCALE.match(text, end):
        value = value.scaleb(_SCALES[scale[1] or scale[2]])
        end = scale.end()
    unit, end = _scan_unit(text, end)
    if not unit and (spread := re.compile(_SPREAD).match(text, end)):
        closed = spread.end() + bool(spread[1] and text.startswith(")", spread.end()))
        unit, end = _scan_unit(text, closed)
        return Amount(value, unit, match[0]), end + bool(spread[1] and text.startswith(")", end))
    return Amount(value, unit, match[0]), _skip_spread(text, end)


def _skip_spread(text: str, position: int) -> int:
    spread = re.compile(_SPREAD).match(text, position) if position < len(text) else None
    if not spread:
        return position
    end = _scan_unit(text, spread.end())[1]
    return end + bool(spread[1] and text.startswith(")", end))


@lru_cache(maxsize=4096)  # a value is read from its row, and again from its source
def parse_amount(text: str) -> Amount | None:
    """Read a text that is one amount and nothing else, such as a cell.

    An unknown unit is kept; a remark in brackets is not.
    """
    text = text.strip().lstrip("~≈ ")
    if text[:1] in ("$", "€", "£", "₩"):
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
    if amount.unit and text[end] not in "/-_*·^":
        return None
    unit = amount.unit + rest
    if len(unit) <= 60 and re.fullmatch(
        r"\[[^\]]+\]|(?:[^\W\d_]|[$€£₩°×‰#/])(?:[^\s]| (?![\d\W]))*", unit
    ):
        return (
            amount._replace(unit=unit)
            if unit_of(unit).kind == "number" or not amount.unit
            else amount
        )
    return None


def parse_limit(text: str, kind: Kind) -> Fraction | None:
    """Read a positive amount of this kind, in seconds or bytes. A bare number is one already."""
    amount = parse_amount(text)
    if amount is None or amount.value <= 0 or (amount.unit and kind_of(amount.unit) != kind):
        return None
    return to_si(amount.value, amount.unit)


@lru_cache(maxsize=1024)
def storable_unit(unit: str) -> str:
    """Put a unit in brackets, where it would not be read back after a number as it stands."""
    inner = re.sub(r"[][()]", "", unit)[:50]
    for spelling in (unit, f"[{inner}]"):
        if (
            (amount := parse_amount(f"1 {spelling}"))
            and amount.value == 1
            and comparable(amount.unit, spelling)
        ):
            return spelling
    return f"[× {inner.replace('/', ' / ')}]"
