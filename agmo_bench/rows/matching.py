"""Pair the names in one list with those in another."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from fnmatch import fnmatchcase

from agmo_bench.masking import MASK, matches_masked
from agmo_bench.units import split_bracketed_unit

SHORTENED_PREFIX = "..."  # stands for the start of a name, where a tool has left that out
_DECORATION = re.compile(
    r"\[\^\w+\]"  # a footnote
    r"|\[\[(?:[^\[\]|]*\|)?|\]\]|^\[(?=.*\]\()|\]\([^()]*\)"  # all of a link but its label
    r"|</?[a-z]+(?: [^<>]*)?>"  # an HTML tag
    r"|\b_++|(?<!_)_++\b|(?<!\*)\*{1,2}(?!\*)|[~`]|=="  # emphasis, but not a secret's mask
)
# Not the digits of `p99`, `sha-256`, `4KB`, `1.5` or `95%`, which say what is measured.
_COUNT = re.compile(r"(?<![\w.,@-])\d+(?:[,_]\d{3})*(?![\w%]|[.,]\d| %)")


def exact_key(name: str) -> str:
    """Return a key for a name that ignores only how Unicode composes its letters."""
    return unicodedata.normalize("NFC", name)


def loose_key(name: str) -> str:
    """Return a key for a name that ignores case, spaces and a bracketed unit."""
    without_unit, _ = split_bracketed_unit(exact_key(name))
    return "".join(without_unit.casefold().split())


def undecorated_key(name: str) -> str:
    """Return a loose key that also ignores any emphasis, link or footnote that a person added."""
    return loose_key(_DECORATION.sub("", name))


def wording_key(name: str) -> str:
    """Return a loose key that also ignores the value of each count in the name."""
    return loose_key(_COUNT.sub("#", name))


def match_names(names: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """Map each name to its match among `others`, where exactly one on each side fits.

    Exact matches come first, then looser ones, then masked names, then shortened ones.
    """
    left = list(names)
    right = list(others)
    pairs: dict[str, str] = {}
    for key in (exact_key, loose_key, undecorated_key):
        pairs |= _pair_equal_keys(_unique_by_key(left, key), _unique_by_key(right, key))
        left, right = _unpaired(left, right, pairs)

    pairs |= _match_masked(left, right)
    for other, name in _match_masked(right, left).items():
        pairs.setdefault(name, other)
    left, right = _unpaired(left, right, pairs)
    return pairs | match_shortened(left, right)


def match_rows(names: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """Match like `match_names`, and also names that differ only in a count.

    `scan 4800 rows` matches `scan 4801 rows` if no other name on either side is worded so. That
    can be known only if each list is complete.
    """
    left = list(names)
    right = list(others)
    if not right or set(left) == set(right):
        return {name: name for name in right}
    pairs = match_names(left, right)
    if len(pairs) in (len(left), len(right)):
        return pairs

    taken = set(pairs.values())
    worded_alike = _pair_equal_keys(unique_wordings(left), unique_wordings(right))
    for name, other in worded_alike.items():
        if other not in taken:
            pairs.setdefault(name, other)
    return pairs


def match_shortened(names: Sequence[str], others: Sequence[str]) -> dict[str, str]:
    """Match the names that a tool has shortened, on either side.

    A name that lacks its start, such as `.../Encode time`, matches the one name that ends like it.
    """
    pairs = _complete_shortened(names, others)
    left, right = _unpaired(names, others, pairs)
    for other, name in _complete_shortened(right, left).items():
        pairs[name] = other
    return pairs


def unique_wordings(names: Iterable[str]) -> dict[str, str]:
    """Return the names that hold a count and are worded like no other, by their `wording_key`."""
    with_counts = dict.fromkeys(name for name in names if _COUNT.search(name))
    return _unique_by_key(list(with_counts), wording_key)


def _unique_by_key(names: Sequence[str], key: Callable[[str], str]) -> dict[str, str]:
    """Index names by a key, and leave out those that share theirs."""
    keys = [key(name) for name in names]
    counts = Counter(keys)
    return {key: name for key, name in zip(keys, names, strict=True) if counts[key] == 1}


def _pair_equal_keys(left: Mapping[str, str], right: Mapping[str, str]) -> dict[str, str]:
    return {name: right[key] for key, name in left.items() if key in right}


def _unpaired(
    names: Sequence[str], others: Sequence[str], pairs: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    """Return the names on each side that are in no pair."""
    taken = set(pairs.values())
    left = [name for name in names if name not in pairs]
    right = [other for other in others if other not in taken]
    return left, right


def _complete_shortened(names: Sequence[str], others: Sequence[str]) -> dict[str, str]:
    """Map each shortened name to the one full name among `others` that fits it."""
    pairs: dict[str, str] = {}
    free = list(others)
    for name in names:
        if not name.startswith(SHORTENED_PREFIX):
            continue
        fitting = [other for other in free if _is_short_for(name, other)]
        if len(fitting) == 1:
            pairs[name] = fitting[0]
            free.remove(fitting[0])
    return pairs


def _is_short_for(short: str, full: str) -> bool:
    has_same_ending = f"/{full}".endswith(short.removeprefix(SHORTENED_PREFIX))
    # `.../Encode` lacks only its package, so it is not short for `codec/Big/Encode`.
    return has_same_ending and full.count("/") <= short.count("/")


def _match_masked(names: list[str], others: list[str]) -> dict[str, str]:
    """Match names that hold a masked secret with plain ones.

    A word may be a secret on one side only. Names that are masked alike are matched in order.
    """
    groups: dict[str, list[str]] = defaultdict(list)
    for name in names:
        if MASK in name:
            groups[re.sub(r"\*{3,}", MASK, loose_key(name))].append(name)

    pairs: dict[str, str] = {}
    for masked in sorted(groups, key=len, reverse=True):
        taken = set(pairs.values())
        free = [other for other in others if other not in taken]
        fitting = [other for other in free if matches_masked(masked, loose_key(other))]
        if len(fitting) == len(groups[masked]):
            pairs |= zip(groups[masked], fitting, strict=True)
    return pairs


def counts_in(name: str) -> list[Decimal]:
    """Return the counts in a name, such as the 4800 of `scan 4800 rows`."""
    return [Decimal(re.sub("[,_]", "", count)) for count in _COUNT.findall(name)]


def differs_in_a_count(name: str, other: str) -> bool:
    """Whether two names are worded alike but hold different counts."""
    return loose_key(name) != loose_key(other) and wording_key(name) == wording_key(other)


def matches_any(name: str, globs: Iterable[str]) -> bool:
    """Whether a name matches one of the globs, ignoring case.

    Brackets may also stand for themselves, as in `test_parse[utf-8] *`.
    """
    folded = exact_key(name).casefold()
    for glob in globs:
        pattern = exact_key(glob).casefold()
        if fnmatchcase(folded, pattern) or fnmatchcase(folded, pattern.replace("[", "[[]")):
            return True
    return False
