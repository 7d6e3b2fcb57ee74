"""Printed units, and the names that the registry knows them by."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Kind = Literal["time", "bytes", "rate", "bandwidth", "percent", "number"]


class Unit(NamedTuple):
    kind: Kind
    expression: str  # what pint is given; for the kind `number`, the spelling that it compares with


def _spelled(names: dict[str, str]) -> dict[str, str]:
    return {spelling: name for name, spellings in names.items() for spelling in spellings.split()}


TIMES = _spelled({
    "picosecond": "ps psec picosecond picoseconds",
    "nanosecond": "ns nsec nsecs nanos nanosec nanosecs nanosecond nanoseconds 나노초 纳秒 нс",
    "microsecond": "us μs usec usecs μsec μsecs micros microsec microsecs microsecond microseconds 마이크로초 微秒 мкс",
    "millisecond": "ms msec msecs millis millisec millisecs millisecond milliseconds millisekunden 밀리초 毫秒 ミリ秒 мс",
    "second": "s sec secs second seconds sek sekunde sekunden seconde secondes segundo segundos secondi 초 秒 сек секунд",
    "minute": "min mins minute minutes minuten 분",
    "hour": "h hr hrs hour hours 시간",
    "day": "day days",
})  # fmt: skip
_PREFIXES = {
    "k": "kilo",
    "m": "mega",
    "g": "giga",
    "t": "tera",
    "ki": "kibi",
    "mi": "mebi",
    "gi": "gibi",
    "ti": "tebi",
}
SIZES = {
    "b": "byte",
    "byte": "byte",
    "bytes": "byte",
    "바이트": "byte",
    "bit": "bit",
    "bits": "bit",
} | {
    start + ending: prefix + name
    for short, prefix in _PREFIXES.items()
    for name, endings in (("byte", ("b", "byte", "bytes")), ("bit", ("bit", "bits")))
    for start, ending in [(short, ending) for ending in endings]
    + [(prefix, name), (prefix, name + "s")]
}
# Only in a bandwidth: a size in `Mb` is nearly always meant in megabytes.
_BITS_BY_CASE = {"Kb": "kilobit", "Mb": "megabit", "Gb": "gigabit", "Tb": "terabit"}
_OCTETS = {"Ko": "kilobyte", "Mo": "megabyte"}
_PERCENT = {"%", "percent", "pct", "퍼센트"}
_PER_SECOND = {
    "rps",
    "qps",
    "tps",
    "fps",
    "iops",
    "pps",
    "ips",
    "eps",
    "hz",
    "flops",
    "flop/s",
    "nps",
    "sps",
    "lips",
    "lps",
    "wips",
}
PER_CYCLE = ("cycle", "clock", "clk")
_FIXED_RATES = {
    "rpm": "count/minute",
    "tpm": "count/minute",
    "qpm": "count/minute",
    "lpm": "count/minute",
    "mips": "megacount/second",
}
_SCALED_THING = (
    r"([kKMGT]|[mgt](?=flop|ops|pix)) ?(?i:|i|ops?|elems?|items?|reqs?|msgs?|rows?"
    r"|toks?|tokens|flops?|iters?|it|h|hash(?:es)?|pix(?:els)?|px"
    r"|p|keys?|events?|samples|calls|lines|chars?|nodes|queries|records|ins|lookups|floats?|ints?|values|points|rays)"
)


def _plain(text: str) -> Unit | None:
    """Read a unit with no `per` in it."""
    folded = text.casefold()
    if folded in TIMES and (len(text) > 1 or text == folded):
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
        prefix = _PREFIXES.get(short, "")
        rest = folded.removeprefix(short)
        if rest in _PER_SECOND or (short and rest == "ops" and text.isupper()):
            return Unit("rate", f"{prefix}count/second")
        if rest in ("bps", "ibps"):
            size = _PREFIXES.get(short + rest[:-3], "") + (
                "byte" if text.endswith("Bps") else "bit"
            )
            return Unit("bandwidth", f"{size}/second")
    return None


@lru_cache(maxsize=4096)
def unit_of(text: str) -> Unit:
    top, *rest = re.split(r" ?/ ?|(?:^| )per |-per-", text)
    above = _plain(top)
    if not rest and above:
        return above
    below = _plain(rest[0].lower()) if len(rest) == 1 else None
    if below and below.kind == "time":
        if above and above.kind == "bytes":
            return Unit(
                "bandwidth", f"{_BITS_BY_CASE.get(top, above.expression)}/{below.expression}"
            )
        if above is None or above.expression.endswith("count/second"):
            scaled = re.fullmatch(_SCALED_THING, top)
            return Unit(
                "rate", f"{_PREFIXES[scaled[1].lower()] if scaled else ''}count/{below.expression}"
            )
    elif (
        len(rest) == 1
        and below is None
        and above
        and above.kind in ("time", "bytes", "rate", "bandwidth")
    ):
        is_a_speed = above.kind == "bytes" and rest[0].lower() in PER_CYCLE
        if not is_a_speed:
            return above  # per operation, per thread and the like
    return Unit("number", "".join(text.casefold().split()))


def kind_of(unit: str) -> Kind:
    return unit_of(unit).kind


def is_known(unit: str) -> bool:
    return kind_of(unit) != "number"


def comparable(one: str, other: str) -> bool:
    """Known units compare within their kind, and an unknown one with itself (`1 error`, `2
    errors`).
    """
    first = unit_of(one)
    second = unit_of(other)
    if first.kind == second.kind == "number":
        return first.expression.removesuffix("s") == second.expression.removesuffix("s")
    return first.kind == second.kind
