"""Find the unit in a label: `p50_ms`, `Latency (ms)`, `requestsPerSecond`, `초당 처리 건수`."""

import re
from functools import lru_cache

from agmo_bench.units.amounts import Amount
from agmo_bench.units.spellings import SIZES, TIMES, is_known, kind_of

_WORD = re.compile(
    r"(?:[A-Z]PU|[A-Z]*OP|J?VM|LLM|ORM)s(?![a-z])"  # plurals, not ending in `Us`, `Ps` or `Ms`
    r"|[KMGT]i?B(?:ytes|ps)?(?![a-z]|[A-Z](?![a-z]))"  # a size
    r"|[A-Z]+(?![a-z])\d*"  # an acronym
    r"|[^\W\d_][^\W\d_A-Z]*\d*"  # any other word, up to the next capital
    r"|\d+(?:\.\d+)?(?:th)?|[%/±]"
)
_BRACKETS = re.compile(r"[(\[]([^()\[\]]{1,60})[)\]]")
# After one of these, `(s)` marks a plural.
_COUNTABLE_NOUN = (
    r"(?i)(?:thread|client|worker|error|failure|warning|file|row|item|core|connection"
    r"|iteration|frame|run|request"
    r"|(?<!\S)\d+ (?!time|latency|duration|elapsed)[a-z]+)$"
)
_COUNTED_PER_SECOND = (
    r"[kmg]?(?:tok|req|op|it|iter|img|msg|txn|pkt|flop|elem)s?"
    r"|tokens|samples|rows|frames|images|items|events|requests"
)
_TIME_WORDS = {"time", "latency", "duration", "elapsed", "per"}
_RATE_WORDS = {"throughput", "bandwidth", "speed", "rate"}
_PER = ("per", "/")
_UNIT_ONLY_AS_SUFFIX = {
    "s", "us", "ps", "sec", "second", "hz", "bit", "bits", "byte", "ips", "eps", "tps", "mips",
}  # fmt: skip
_NOT_A_UNIT_IN_A_LABEL = {
    "b", "min", "h", "hr", "day", "hour", "minute", "시간", "분", "초",
    "lips", "tops", "sps", "pps",
}  # fmt: skip
_MIXED_CASE_UNITS = ("kB", "MB", "GB", "TB", "KiB", "MiB", "GiB", "TiB", "Mbps", "Gbps", "IOPS")
_USUAL_SPELLINGS = {
    "rps": "req/s",
    "pct": "%",
    "percent": "%",
    "sec": "s",
    "secs": "s",
    "second": "s",
    "seconds": "s",
    **{unit.lower(): unit for unit in _MIXED_CASE_UNITS},
}


@lru_cache(maxsize=8192)  # called for every figure's label
def words_of(label: str) -> tuple[str, ...]:
    """Split a label into lower-case words. `avgLatencyMs` and `avg_latency_ms` give the same."""
    return tuple(word.lower() for word in _WORD.findall(label))


@lru_cache(maxsize=8192)  # called for every figure's label
def split_bracketed_unit(label: str) -> tuple[str, str]:
    """Split a label into its name and its bracketed unit: `Mean [ms]` gives `Mean` and `ms`.

    A tool may change that unit between runs, so it is not part of the name.
    """
    for brackets in reversed(list(_BRACKETS.finditer(label))):
        before = label[: brackets.start()]
        after = label[brackets.end() :]
        for part in brackets[1].split(","):
            unit = re.sub(r"^(?:\w+ )?in |^단위:? ?", "", part.strip())
            if _is_unit_in_brackets(unit, before):
                return " ".join(f"{before} {after}".split()), unit
    return label, ""


def _is_unit_in_brackets(text: str, before: str) -> bool:
    """Whether bracketed text is a unit. `before` is the label up to the bracket."""
    if not is_known(text) or re.search(r"\d", text):
        return False
    if text == "s":
        return not re.search(_COUNTABLE_NOUN, before)
    if len(text) == 1:
        return text in "%B초분"  # `test_parse[b]` names a case
    return text != "min"  # `Time (min)` is as often a minimum as minutes


@lru_cache(maxsize=8192)  # called for every figure's label
def label_unit(label: str) -> str:
    """Return the unit that a label implies, or ""."""
    if unit := split_bracketed_unit(label)[1]:
        return unit
    label = label.replace("(s)", "")  # it is not a unit, so it marks a plural
    if "초당" in label:
        return "/s"
    if label.split()[-1:] == ["OPS"]:  # written like IOPS and QPS, whereas `ops` is a count
        return "ops/s"
    if label.endswith(("_초", "_분")):
        return label[-1]

    # `timeout_ms=5` names a case, so its unit is not the label's.
    words = words_of(" ".join(part for part in label.split() if "=" not in part))
    return _ratio_unit(_with_implied_per(words)) or _last_simple_unit(words, label)


def _with_implied_per(words: tuple[str, ...]) -> tuple[str, ...]:
    """Put a slash before a final `s` that means "per second".

    `tok_s` and `gb_s` are rates, but `load_s` is a time.
    """
    if len(words) < 2 or words[-1] not in ("s", "sec"):
        return words
    noun = words[-2]
    if noun in _PER or _TIME_WORDS.intersection(words):
        return words
    is_counted = noun in SIZES or re.fullmatch(_COUNTED_PER_SECOND, noun)
    if is_counted or _RATE_WORDS.intersection(words):
        return (*words[:-1], "/", words[-1])
    return words


def _ratio_unit(words: tuple[str, ...]) -> str:
    """Return the unit that words such as `ops per sec` or `ns / op` spell, or ""."""
    per_indexes = [index for index in reversed(range(len(words) - 1)) if words[index] in _PER]
    # Try "per a time" first: `img/s per GPU` is a rate.
    per_indexes.sort(key=lambda index: words[index + 1] not in TIMES)
    for index in per_indexes:
        numerator = _usual_spelling(words[index - 1]) if index else ""
        denominator = words[index + 1]
        is_min_and_max = denominator == "min" and "max" in words
        if denominator in TIMES and numerator not in TIMES and not is_min_and_max:
            has_scale = index > 1 and words[index - 2] in ("k", "m", "g")
            scale = words[index - 2].upper() if has_scale else ""
            return f"{scale}{numerator}/{_usual_spelling(denominator)}"

        is_time = numerator in TIMES and numerator not in _NOT_A_UNIT_IN_A_LABEL
        if is_time or numerator.lower() in SIZES:
            if not is_known(f"{numerator}/{denominator}"):
                return ""
            return f"B/{denominator}" if numerator == "b" else f"{numerator}/{denominator}"
    return ""


def _last_simple_unit(words: tuple[str, ...], label: str) -> str:
    """Return the last of a label's words that serves as its unit, or ""."""
    for index in reversed(range(len(words))):
        word = words[index]
        if word in _NOT_A_UNIT_IN_A_LABEL or not is_known(word):
            continue
        previous = words[index - 1] if index else ""
        if previous in _PER:
            return ""  # `cycles per byte` is not a size

        if re.fullmatch(r"[\d.]+", previous):
            follows_underscore = word != "%" and re.search(rf"\d_{word}", label.lower())
            if not follows_underscore:
                continue  # `64KB` and `99%` are part of the name

        ends_label = 0 < index == len(words) - 1 and label[-2:-1] not in " #"
        is_suffix = ends_label or f"_{word} " in label
        if is_suffix or word not in _UNIT_ONLY_AS_SUFFIX or kind_of(word) == "rate":
            return _usual_spelling(word)
    return ""


def _usual_spelling(word: str) -> str:
    return _USUAL_SPELLINGS.get(word, word)


def with_label_unit(label: str, amount: Amount) -> Amount:
    """Add the unit that a label implies to an amount: `p50_ms: 4`, `Transfer/sec: 13 MB`."""
    if amount.unit and kind_of(amount.unit) not in ("bytes", "number"):
        return amount
    implied = label_unit(label)
    if not amount.unit:
        return amount._replace(unit=implied) if implied else amount
    if "/" in implied and "/" not in amount.unit and kind_of(implied) in ("rate", "bandwidth"):
        denominator = implied.partition("/")[2]
        return amount._replace(unit=f"{amount.unit}/{denominator}")
    return amount
