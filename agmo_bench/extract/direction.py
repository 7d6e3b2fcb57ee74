"""Guess whether higher or lower is better, from a figure's unit and label."""

import re
from functools import lru_cache

from agmo_bench.extract.lexicon import (
    DIRECTIONS,
    Role,
    ends_in,
    has_role,
    term_has_role,
    terms,
    terms_without_unit,
)
from agmo_bench.model import Direction
from agmo_bench.units import kind_of
from agmo_bench.units.spellings import PER_CYCLE

_STATED = re.compile(
    r"(?i)[↑↓]|\b(?:(higher|more|bigger|larger)|lower|less|smaller) (?:is |= )?(?:better|faster)"
)
_LIFETIME = re.compile(
    r"\b(?:uptime|(?:battery|shelf|service|half) life|lifetime|lifespan|endurance"
    r"|mt[bt]f|(?:to|between) failures?)\b"
)
_COST = r"[$€£₩]|.*/(?:op|iter)|cycle/.*"
_RANKING_MEASURE = r"(?:\S+ )*[A-Za-z]{1,10}@\d+"  # `recall@10`


def stated_direction(text: str) -> Direction | None:
    """Return the direction that a text states, with an arrow or as in `lower is better`."""
    stated = _STATED.search(text)
    if not stated:
        return None
    return "higher" if stated[1] or stated[0] == "↑" else "lower"


@lru_cache(maxsize=16384)  # called several times for every figure
def guess_direction(label: str, unit: str) -> tuple[Direction, str]:
    """Return which way is better for a label and a unit, and the reason."""
    if stated := stated_direction(label):
        return stated, "the label says so"
    kind = kind_of(unit)
    if kind in ("rate", "bandwidth"):
        return _rate_direction(label, unit)
    if kind not in ("time", "bytes"):
        return _number_direction(label, unit)

    words = terms(label)
    if kind == "time" and _LIFETIME.search(" ".join(words)):
        return "unknown", "it may be a lifetime, where longer is better"
    if words and words[-1] in ("saved", "savings"):
        return "higher", f'the word "{words[-1]}"'
    if kind == "time":
        return "lower", "the unit is a time"
    if ends_in(label, Role.RATE):  # `throughput: 5 MB`, with `per second` left out
        return "higher", f'the word "{terms_without_unit(label)[-1]}"'
    return "lower", "the unit is a size"


def _rate_direction(label: str, unit: str) -> tuple[Direction, str]:
    for word in _things_counted(label, unit):
        if term_has_role(word, Role.FAULT) or word in ("alloc", "allocation"):
            return "lower", f'a rate of "{word}"'
    return "higher", "the unit is a rate"


def _things_counted(label: str, unit: str) -> list[str]:
    """Return the words that may say what a rate counts.

    `errors: 5/s` and `error rate` count errors, but `parse_error: 500 ops/s` counts operations.
    """
    unit_words = list(terms(unit.partition("/")[0]))
    label_words = [
        word for word in terms_without_unit(label) if not term_has_role(word, Role.STATISTIC)
    ]
    last_word = label_words[-1] if label_words else ""
    if last_word == "rate":
        return unit_words + label_words[-2:-1]
    unit_counts_work = any(term_has_role(word, Role.COUNT) or word == "op" for word in unit_words)
    if last_word.endswith(("s", "ed")) and not unit_counts_work:
        return [*unit_words, last_word]
    return unit_words


def _number_direction(label: str, unit: str) -> tuple[Direction, str]:
    """Guess the direction of a percentage, or of a number with an unknown unit or none."""
    if (unit or label).lower().partition("/")[2] in PER_CYCLE:
        return "higher", "it is work per cycle"
    _, slash, divisor = label.rpartition(" ")[2].partition("/")
    if not unit and slash and ends_in(divisor, Role.TIME):
        return "unknown", "it is something divided by a time"

    words = terms(label)
    if unit != "%":
        words += terms(unit.partition("/")[0])
    is_share = unit == "%" or "@" in label or has_role(label, Role.SHARE)
    for word in reversed(words):
        if word in DIRECTIONS and not term_has_role(word, Role.VAGUE):
            return DIRECTIONS[word], f'the word "{word}"'
        if is_share and term_has_role(word, Role.SUCCESS):
            return "higher", f'a share of "{word}"'
    if re.fullmatch(_RANKING_MEASURE, label):
        return "higher", "a ranking measure"
    for word in reversed(words):  # only vague words are left
        if word in DIRECTIONS:
            return DIRECTIONS[word], f'the word "{word}"'
    if has_role(label, Role.PERCENTILE) and not has_role(label, Role.RUN_COUNT):
        return "lower", "a percentile"
    if re.fullmatch(_COST, unit) or re.fullmatch(_COST, label):
        return "lower", "the unit is a cost"
    return "unknown", "neither the label nor the unit says which way is better"
