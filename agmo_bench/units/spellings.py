"""Map printed units to the names that pint's registry knows them by."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Kind = Literal["time", "bytes", "rate", "bandwidth", "percent", "number"]


class Unit(NamedTuple):
    """What a printed unit means."""

    kind: Kind
    expression: str  # what pint is given; for the kind `number`, the normalised spelling


def _by_spelling(spellings_by_name: dict[str, str]) -> dict[str, str]:
    """Invert a table that lists each name's spellings, separated by spaces."""
    names: dict[str, str] = {}
    for name, spellings in spellings_by_name.items():
        names |= dict.fromkeys(spellings.split(), name)
    return names


# From the shortest to the longest.
TIMES = _by_spelling({
    "picosecond": "ps psec picosecond picoseconds",
    "nanosecond": "ns nsec nsecs nanos nanosec nanosecs nanosecond nanoseconds 나노초 纳秒 нс",
    "microsecond": "us μs usec usecs μsec μsecs micros microsec microsecs microsecond "
        "microseconds 마이크로초 微秒 мкс",
    "millisecond": "ms msec msecs millis millisec millisecs millisecond milliseconds "
        "millisekunden 밀리초 毫秒 ミリ秒 мс",
    "second": "s sec secs second seconds sek sekunde sekunden seconde secondes segundo "
        "segundos secondi 초 秒 сек секунд",
    "minute": "min mins minute minutes minuten 분",
    "hour": "h hr hrs hour hours 시간",
    "day": "day days",
})  # fmt: skip
_PREFIXES = {
    "k": "kilo", "m": "mega", "g": "giga", "t": "tera",
    "ki": "kibi", "mi": "mebi", "gi": "gibi", "ti": "tebi",
}  # fmt: skip


def _size_spellings() -> dict[str, str]:
    spellings = {"byte": "b byte bytes 바이트", "bit": "bit bits"}
    for short, long in _PREFIXES.items():
        spellings[f"{long}byte"] = f"{short}b {short}byte {short}bytes {long}byte {long}bytes"
        spellings[f"{long}bit"] = f"{short}bit {short}bits {long}bit {long}bits"
    return spellings


SIZES = _by_spelling(_size_spellings())
# Only in a bandwidth: a size in `Mb` is nearly always meant in megabytes.
_BITS_BY_CASE = {"Kb": "kilobit", "Mb": "megabit", "Gb": "gigabit", "Tb": "terabit"}
_OCTETS = {"Ko": "kilobyte", "Mo": "megabyte"}
_PERCENT = {"%", "percent", "pct", "퍼센트"}
_PER_SECOND = {
    "rps", "qps", "tps", "fps", "iops", "pps", "ips", "eps", "hz", "flops", "flop/s", "nps",
    "sps", "lips", "lps", "wips",
}  # fmt: skip
PER_CYCLE = ("cycle", "clock", "clk")
_FIXED_RATES = {
    "rpm": "count/minute",
    "tpm": "count/minute",
    "qpm": "count/minute",
    "lpm": "count/minute",
    "mips": "megacount/second",
}
# A prefix and what is counted, as in `Melem/s`.
_SCALED_COUNT = (
    r"([kKMGT]|[mgt](?=flop|ops|pix)) ?(?i:|i|ops?|elems?|items?|reqs?|msgs?|rows?"
    r"|toks?|tokens|flops?|iters?|it|h|hash(?:es)?|pix(?:els)?|px"
    r"|p|keys?|events?|samples|calls|lines|chars?|nodes|queries|records|ins|lookups"
    r"|floats?|ints?|values|points|rays)"
)


@lru_cache(maxsize=4096)  # called many times for every figure
def unit_of(text: str) -> Unit:
    """Return what a printed unit means. An unknown unit has the kind `number`."""
    parts = re.split(r" ?/ ?|(?:^| )per |-per-", text)
    unit = None
    if len(parts) == 1:
        unit = _simple_unit(text)
    elif len(parts) == 2:
        unit = _ratio_unit(parts[0], parts[1].lower())
    return unit or Unit("number", "".join(text.casefold().split()))


def _simple_unit(text: str) -> Unit | None:
    """Parse a unit that has no slash or `per` in it."""
    folded = text.casefold()
    is_one_capital = len(text) == 1 and text != folded
    if folded in TIMES and not is_one_capital:
        return Unit("time", TIMES[folded])
    if folded in SIZES:
        return Unit("bytes", SIZES[folded])
    if text in _OCTETS:
        return Unit("bytes", _OCTETS[text])
    if folded in _PERCENT:
        return Unit("percent", "percent")
    if folded in _FIXED_RATES:
        return Unit("rate", _FIXED_RATES[folded])

    for short in ("", "k", "m", "g", "t"):
        rest = folded.removeprefix(short)
        is_capital_ops = short and rest == "ops" and text.isupper()
        if rest in _PER_SECOND or is_capital_ops:
            prefix = _PREFIXES.get(short, "")
            return Unit("rate", f"{prefix}count/second")
        if rest in ("bps", "ibps"):
            prefix = _PREFIXES.get(short + rest.removesuffix("bps"), "")
            size = "byte" if text.endswith("Bps") else "bit"
            return Unit("bandwidth", f"{prefix}{size}/second")
    return None


def _ratio_unit(numerator: str, denominator: str) -> Unit | None:
    """Parse the two sides of a unit such as `MB/s` or `ns per op`."""
    above = _simple_unit(numerator)
    below = _simple_unit(denominator)
    if below is None:  # per operation, per thread and the like
        if above is None or above.kind == "percent":
            return None
        is_bytes_per_cycle = above.kind == "bytes" and denominator in PER_CYCLE
        return None if is_bytes_per_cycle else above

    if below.kind != "time":
        return None
    if above and above.kind == "bytes":
        size = _BITS_BY_CASE.get(numerator, above.expression)
        return Unit("bandwidth", f"{size}/{below.expression}")
    if above is None or above.expression.endswith("count/second"):
        scaled = re.fullmatch(_SCALED_COUNT, numerator)
        prefix = _PREFIXES[scaled[1].lower()] if scaled else ""
        return Unit("rate", f"{prefix}count/{below.expression}")
    return None


def kind_of(unit: str) -> Kind:
    """Return what a printed unit measures."""
    return unit_of(unit).kind


def is_known(unit: str) -> bool:
    """Whether a text is a unit of time, size, rate, bandwidth or percent."""
    return kind_of(unit) != "number"


def comparable(unit: str, other: str) -> bool:
    """Whether values in two units can be compared.

    Known units must be of one kind. An unknown unit matches only itself and its plural.
    """
    first = unit_of(unit)
    second = unit_of(other)
    if first.kind == second.kind == "number":
        return first.expression.removesuffix("s") == second.expression.removesuffix("s")
    return first.kind == second.kind
