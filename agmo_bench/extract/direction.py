"""Which way is better, from the unit and the label."""

import re
from functools import lru_cache

from agmo_bench.extract import vocabulary as words
from agmo_bench.model import Direction
from agmo_bench.units import kind_of

_COVERED = {"stmts", "statements", "branch", "branches", "funcs", "functions", "lines"}
_PHRASES: dict[tuple[str, str], Direction] = {
    ("compression", "ratio"): "higher",
    ("compression", "factor"): "higher",
    ("time", "saved"): "higher",
    ("false", "positives"): "lower",
    ("false", "positive"): "lower",
    ("false", "negatives"): "lower",
    ("false", "negative"): "lower",
    ("timeout", "rate"): "lower",
    ("drop", "rate"): "lower",
    ("retry", "rate"): "lower",
    ("draw", "calls"): "lower",
    **{(thing, "rate"): "higher" for thing in ("transaction", "request", "message", "event", "frame", "row", "hash")},
    ("top", "1"): "higher",
    ("top", "5"): "higher",
    ("speed", "up"): "higher",
}


@lru_cache(maxsize=16384)
def guess_direction(label: str, unit: str) -> tuple[Direction, str]:
    """The direction, and the reason for it."""
    kind, terms = kind_of(unit), words.terms(label)
    if "↑" in label or "↓" in label or "is better" in label.lower():
        higher = "↑" in label or any(word in terms for word in ("higher", "more", "bigger"))
        return "higher" if higher else "lower", "the label says so"
    if kind in ("rate", "bandwidth"):
        return _of_rate(terms, unit)
    if kind in ("time", "bytes"):
        if terms[-1:] in (("saved",), ("savings",)):
            return "higher", f'the word "{terms[-1]}"'
        return "lower", "the unit is a time" if kind == "time" else "the unit is a size"
    return _of_number(terms, label, unit)


def _of_rate(terms: tuple[str, ...], unit: str) -> tuple[Direction, str]:
    counted = words.terms(unit.partition("/")[0])
    named = [word for word in terms if not words.is_unit_word(word) and not words.is_statistic(word)]
    # `errors: 5/s` and `error rate` count faults; `parse_error: 500 ops/s` is a benchmark's name.
    about = named[-2:-1] if named[-1:] == ["rate"] else [word for word in named[-1:] if word.endswith(("s", "ed"))]
    for word in (*counted, *about):
        if word in words.FAULTS or word in ("alloc", "allocs", "allocation", "allocations"):
            return "lower", f'a rate of "{word}"'
    return "higher", "the unit is a rate"


def _of_number(terms: tuple[str, ...], label: str, unit: str) -> tuple[Direction, str]:
    if "mAP" in label:
        return "higher", 'the word "mAP"'
    terms += words.terms(unit.partition("/")[0]) if unit != "%" else ()
    for index in reversed(range(len(terms))):
        word = terms[index]
        if index and (phrase := _PHRASES.get((terms[index - 1], word))):
            return phrase, f'the words "{terms[index - 1]} {word}"'
        if word in words.LOWER or word in words.HIGHER:
            return "lower" if word in words.LOWER else "higher", f'the word "{word}"'
        if word in words.GOOD_SHARES and (unit == "%" or "@" in label or words.SHARE_WORDS.intersection(terms)):
            return "higher", f'a share of "{word}"'
    if unit == "%" and _COVERED.intersection(terms):
        return "higher", "a share of code that is covered"
    if re.fullmatch(r"[A-Za-z]{1,10}@\d+", label):
        return "higher", "a ranking measure"
    for word in reversed(terms):
        if word in words.LOWER_IF_ALONE or word in words.HIGHER_IF_ALONE:
            return "lower" if word in words.LOWER_IF_ALONE else "higher", f'the word "{word}"'
    if unit in ("$", "€", "£", "₩") or unit.endswith(("/op", "/iter")):
        return "lower", "the unit is a cost"
    return "unknown", "neither the label nor the unit tells"
