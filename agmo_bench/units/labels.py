"""Units that stand in a label: `p50_ms`, `Latency (ms)`, `requestsPerSecond`, `초당 처리 건수`."""

import re
from functools import lru_cache

from agmo_bench.units.amounts import Amount
from agmo_bench.units.spellings import SIZES, TIMES, is_known, kind_of

_WORD = re.compile(
    r"(?:[A-Z]PU|[A-Z]*OP|J?VM|LLM|ORM)s(?![a-z])"  # plurals, which do not end in `Us`, `Ps` or `Ms`
    r"|[KMGT]i?B(?:ytes|ps)?(?![a-z]|[A-Z](?![a-z]))|[A-Z]+(?![a-z])\d*|[^\W\d_][^\W\d_A-Z]*\d*|\d+(?:\.\d+)?(?:th)?|[%/±]"
)
_BRACKETS = re.compile(r"[(\[]([^()\[\]]{1,60})[)\]]")
_COUNTED = (
    r"(?i)(?:thread|client|worker|error|failure|warning|file|row|item|core|connection|iteration|frame|run|request"
    r"|(?<!\S)\d+ (?!time|latency|duration|elapsed)[a-z]+)$"
)
_COUNTED_PER_SECOND = r"[kmg]?(?:tok|req|op|it|iter|img|msg|txn|pkt|flop|elem)s?|tokens|samples|rows|frames|images|items|events|requests"
_TIME_WORDS = {"time", "latency", "duration", "elapsed", "per"}
_RATE_WORDS = {"throughput", "bandwidth", "speed", "rate"}
_PER = ("per", "/")
_ONLY_AT_THE_END = {
    "s",
    "us",
    "ps",
    "sec",
    "second",
    "hz",
    "bit",
    "bits",
    "byte",
    "ips",
    "eps",
    "tps",
    "mips",
}
_NO_UNIT_IN_A_LABEL = {
    "b",
    "min",
    "h",
    "hr",
    "day",
    "hour",
    "minute",
    "시간",
    "분",
    "초",
    "lips",
    "tops",
    "sps",
    "pps",
}
_USUAL = {
    "rps": "req/s",
    "pct": "%",
    "percent": "%",
    "sec": "s",
    "secs": "s",
    "second": "s",
    "seconds": "s",
}
_USUAL |= {
    size.lower(): size
    for size in ("kB", "MB", "GB", "TB", "KiB", "MiB", "GiB", "TiB", "Mbps", "Gbps", "IOPS")
}


@lru_cache(maxsize=8192)
def words_of(label: str) -> tuple[str, ...]:
    """Lower-case words, however they were joined: `avgLatencyMs` and `avg_latency_ms` are alike."""
    return tuple(word.lower() for word in _WORD.findall(label))


@lru_cache(maxsize=8192)
def split_bracketed_unit(label: str) -> tuple[str, str]:
    """Split a label into its name and its bracketed unit.

    `Mean [ms]` gives `Mean` and `ms`. A tool may change that unit between runs, so it is no part of
    a name.
    """
    for match in reversed(list(_BRACKETS.finditer(label))):
        for part in match[1].split(","):
            unit = re.sub(r"^(?:\w+ )?in |^단위:? ?", "", part.strip())
            # `test_parse[b]` names a case, and `Time (min)` as often a minimum as minutes.
            is_case = len(unit) == 1 and unit not in "s%B초분"
            is_plural = unit == "s" and re.compile(_COUNTED).search(label, 0, match.start())
            if (
                is_known(unit)
                and not is_case
                and not is_plural
                and unit != "min"
                and not re.search(r"\d", unit)
            ):
                return " ".join(f"{label[: match.start()]} {label[match.end() :]}".split()), unit
    return label, ""


def _with_per(words: tuple[str, ...]) -> tuple[str, ...]:
    """Put a slash before a last `s` that means "a second".

    `tok_s` and `gb_s` are rates, and `load_s` is a time.
    """
    if (
        len(words) < 2
        or words[-1] not in ("s", "sec")
        or words[-2] in _PER
        or not _TIME_WORDS.isdisjoint(words)
    ):
        return words
    is_rate = (
        words[-2] in SIZES
        or re.fullmatch(_COUNTED_PER_SECOND, words[-2])
        or not _RATE_WORDS.isdisjoint(words)
    )
    return (*words[:-1], "/", words[-1]) if is_rate else words


def _per_unit(words: tuple[str, ...]) -> str:
    pers = [index for index in reversed(range(len(words) - 1)) if words[index] in _PER]
    # `img/s per GPU` is a rate.
    for index in sorted(pers, key=lambda index: words[index + 1] not in TIMES):
        top = words[index - 1] if index else ""
        bottom = words[index + 1]
        top = _USUAL.get(top, top)
        if bottom in TIMES and top not in TIMES and (bottom != "min" or "max" not in words):
            scale = (
                words[index - 2].upper()
                if index > 1 and words[index - 2] in ("k", "m", "g")
                else ""
            )
            return f"{scale}{top}/{_USUAL.get(bottom, bottom)}"
        if top.lower() in SIZES or (top in TIMES and top not in _NO_UNIT_IN_A_LABEL):
            return f"{'B' if top == 'b' else top}/{bottom}" if is_known(f"{top}/{bottom}") else ""
    return ""


@lru_cache(maxsize=8192)
def label_unit(label: str) -> str:
    """The unit that a label implies, or nothing."""
    if unit := split_bracketed_unit(label)[1]:
        return unit
    label = label.replace("(s)", "")  # a plural, as it was no unit
    # `timeout_ms=5` names a case.
    words = words_of(" ".join(part for part in label.split() if "=" not in part))
    if "초당" in label:
        return "/s"
    if label.split()[-1:] == ["OPS"]:  # as IOPS and QPS are written; `ops` is a count
        return "ops/s"
    if label.endswith(("_초", "_분")):
        return label[-1]
    if unit := _per_unit(_with_per(words)):
        return unit
    for index in reversed(range(len(words))):
        word = words[index]
        last = index == len(words) - 1
        follows_number = index > 0 and re.fullmatch(r"[\d.]+", words[index - 1]) is not None
        if word in _NO_UNIT_IN_A_LABEL or not is_known(word):
            continue
        if index > 0 and words[index - 1] in _PER:
            return ""  # `cycles per byte` is no size
        if follows_number and (word == "%" or not re.search(rf"\d_{word}", label.lower())):
            continue  # `64KB` and `99%` are part of the name
        is_suffix = (last and index and label[-2:-1] not in " #") or f"_{word} " in label
        if word in _ONLY_AT_THE_END and kind_of(word) != "rate" and not is_suffix:
            continue
        return _USUAL.get(word, word)
    return ""


def with_label_unit(label: str, amount: Amount) -> Amount:
    """The amount, with the unit that its label adds: `p50_ms: 4`, and also `Transfer/sec: 13 MB`."""
    if amount.unit and kind_of(amount.unit) not in ("bytes", "number"):
        return amount
    implied = label_unit(label)
    if not amount.unit:
        return amount._replace(unit=implied) if implied else amount
    if "/" in implied and "/" not in amount.unit and kind_of(implied) in ("rate", "bandwidth"):
        return amount._replace(unit=f"{amount.unit}/{implied.partition('/')[2]}")
    return amount
