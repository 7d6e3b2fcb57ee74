"""Which way is better, from the unit and the label."""

import re
from functools import lru_cache

from agmo_bench.extract.lexicon import DIRECTIONS, Role, ends_in, is_a, named, says, terms
from agmo_bench.model import Direction
from agmo_bench.units import kind_of
from agmo_bench.units.spellings import PER_CYCLE

_STATED = re.compile(
    r"(?i)[↑↓]|\b(?:(higher|more|bigger|larger)|lower|less|smaller) (?:is |= )?(?:better|faster)"
)
_LASTING = re.compile(
    r"\b(?:uptime|(?:battery|shelf|service|half) life|lifetime|lifespan|endurance|mt[bt]f|(?:to|between) failures?)\b"
)
_COSTS = r"[$€£₩]|.*/(?:op|iter)|cycle/.*"


def stated_direction(text: str) -> Direction | None:
    stated = _STATED.search(text)
    if not stated:
        return None
    return "higher" if stated[1] or stated[0] == "↑" else "lower"


@lru_cache(maxsize=16384)
def guess_direction(label: str, unit: str) -> tuple[Direction, str]:
    """The direction, and the reason for it."""
    kind = kind_of(unit)
    if stated := stated_direction(label):
        return stated, "the label says so"
    if kind in ("rate", "bandwidth"):
        return _of_rate(label, unit)
    if kind == "time" and _LASTING.search(" ".join(terms(label))):
        return "unknown", "it may be how long something lasts"
    if kind in ("time", "bytes"):
        if terms(label)[-1:] in (("saved",), ("savings",)):
            return "higher", f'the word "{terms(label)[-1]}"'
        if kind == "bytes" and ends_in(label, Role.RATE):  # with the `per second` left out
            return "higher", f'the word "{named(label)[-1]}"'
        return "lower", "the unit is a time" if kind == "time" else "the unit is a size"
    return _of_number(label, unit)


def _of_rate(label: str, unit: str) -> tuple[Direction, str]:
    said = [word for word in named(label) if not is_a(word, Role.STATISTIC)]
    # `errors: 5/s` and `error rate` count faults; `parse_error: 500 ops/s` is a benchmark's name.
    about = (
        said[-2:-1]
        if said[-1:] == ["rate"]
        else [word for word in said[-1:] if word.endswith(("s", "ed"))]
    )
    counted = terms(unit.partition("/")[0])
    if any(is_a(word, Role.COUNT) or word == "op" for word in counted) and said[-1:] != ["rate"]:
        about = []
    for word in (*counted, *about):
        if is_a(word, Role.FAULT) or word in ("alloc", "allocation"):
            return "lower", f'a rate of "{word}"'
    return "higher", "the unit is a rate"


def _of_number(label: str, unit: str) -> tuple[Direction, str]:
    said = terms(label) + (terms(unit.partition("/")[0]) if unit != "%" else ())
    if (unit or label).lower().partition("/")[2] in PER_CYCLE:
        return "higher", "it is work per cycle"
    _, slash, divisor = label.rpartition(" ")[2].partition("/")
    if not unit and slash and ends_in(divisor, Role.TIME):
        return "unknown", "it is something divided by a time"
    is_share = unit == "%" or "@" in label or says(label, Role.SHARE)
    for word in reversed(said):
        if word in DIRECTIONS and not is_a(word, Role.VAGUE):
            return DIRECTIONS[word], f'the word "{word}"'
        if is_share and is_a(word, Role.SUCCESS):
            return "higher", f'a share of "{word}"'
    if re.fullmatch(r"(?:\S+ )*[A-Za-z]{1,10}@\d+", label):
        return "higher", "a ranking measure"
    if word := next((word for word in reversed(said) if word in DIRECTIONS), ""):
        return DIRECTIONS[word], f'the word "{word}"'
    if says(label, Role.PERCENTILE) and not says(label, Role.OFTEN):
        return "lower", "a percentile"
    if re.fullmatch(_COSTS, unit) or re.fullmatch(_COSTS, label):
        return "lower", "the unit is a cost"
    return "unknown", "neither the label nor the unit tells"
