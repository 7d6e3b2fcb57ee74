"""Which name on one side is which on the other."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fnmatch import fnmatchcase

from agmo_bench.masking import MASK, may_hide
from agmo_bench.units import split_bracketed_unit

CUT = "..."  # stands for the start of a name, where a tool has left that out
_DECORATION = re.compile(
    r"\[\^\w+\]"  # a footnote
    r"|\[\[(?:[^\[\]|]*\|)?|\]\]|^\[(?=.*\]\()|\]\([^()]*\)"  # all of a link but its label
    r"|</?[a-z]+(?: [^<>]*)?>|\b_++|(?<!_)_++\b|(?<!\*)\*{1,2}(?!\*)|[~`]|=="  # emphasis, but not a secret's mask
)
# Not the digits of `p99`, `sha-256`, `4KB`, `1.5` or `95%`, which say what is measured.
_COUNT = re.compile(r"(?<![\w.,@-])\d+(?:[,_]\d{3})*(?![\w%]|[.,]\d| %)")


def exact(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def loose(name: str) -> str:
    return "".join(split_bracketed_unit(exact(name))[0].casefold().split())


def undecorated(name: str) -> str:
    """Take off a name the emphasis, link or footnote that a person may have put on it."""
    return loose(_DECORATION.sub("", name))


def match_names(names: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """Names match exactly, or else ever more loosely where only one on each side fits."""
    left = list(names)
    right = list(others)
    pairs: dict[str, str] = {}
    for key in (exact, loose, undecorated):
        left_count = Counter(map(key, left))
        right_count = Counter(map(key, right))
        unique = {key(other): other for other in right if right_count[key(other)] == 1}
        pairs |= {
            name: unique[key(name)]
            for name in left
            if left_count[key(name)] == 1 and key(name) in unique
        }
        taken = set(pairs.values())
        left = [name for name in left if name not in pairs]
        right = [other for other in right if other not in taken]
    pairs |= _unmasked(left, right)
    pairs |= {name: other for other, name in _unmasked(right, left).items() if name not in pairs}
    taken = set(pairs.values())
    return pairs | match_shortened(
        [n for n in left if n not in pairs], [o for o in right if o not in taken]
    )


def match_shortened(names: Sequence[str], others: Sequence[str]) -> dict[str, str]:
    """Match the names that a tool has shortened.

    A name that lacks its start, as `.../Encode time` does, is the one name on the other side that
    ends like it.
    """
    pairs = _completed(names, others)
    taken = set(pairs.values())
    back = _completed(
        [other for other in others if other not in taken],
        [name for name in names if name not in pairs],
    )
    return pairs | {name: other for other, name in back.items()}


def _completed(names: Sequence[str], others: Sequence[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    free = list(others)
    for name in (name for name in names if name.startswith(CUT)):
        ending = name.removeprefix(CUT)
        # `.../Encode` lacks its package alone, and so is not `codec/Big/Encode`.
        fitting = [
            other
            for other in free
            if f"/{other}".endswith(ending) and other.count("/") <= name.count("/")
        ]
        if len(fitting) == 1:
            pairs[name] = fitting[0]
            free.remove(fitting[0])
    return pairs


def without_counts(name: str) -> str:
    return loose(_COUNT.sub("#", name))


def alone_in_wording(names: Iterable[str]) -> dict[str, str]:
    """The names with a count that no other is worded like, by that wording."""
    wordings = {name: without_counts(name) for name in names if _COUNT.search(name)}
    times = Counter(wordings.values())
    return {wording: name for name, wording in wordings.items() if times[wording] == 1}


def match_rows(names: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """Match names, also `scan 4800 rows` with `scan 4801 rows` if each is alone in its wording.

    Each side must be whole.
    """
    left = list(names)
    right = list(others)
    if not right or set(left) == set(right):
        return {name: name for name in right}
    pairs = match_names(left, right)
    if len(pairs) in (len(left), len(right)):
        return pairs
    theirs = alone_in_wording(right)
    taken = set(pairs.values())
    alike = {
        name: theirs[wording]
        for wording, name in alone_in_wording(left).items()
        if wording in theirs
    }
    return pairs | {
        name: other for name, other in alike.items() if name not in pairs and other not in taken
    }


def counts_in(name: str) -> list[Decimal]:
    return [Decimal(re.sub("[,_]", "", count)) for count in _COUNT.findall(name)]


def differs_in_a_count(name: str, other: str) -> bool:
    return loose(name) != loose(other) and without_counts(name) == without_counts(other)


def _unmasked(names: list[str], others: list[str]) -> dict[str, str]:
    """Match masked names with plain ones.

    A word may be a secret on one side alone. Names that are masked alike take theirs in order.
    """
    alike: dict[str, list[str]] = {}
    for name in names:
        if MASK in name:
            alike.setdefault(re.sub(r"\*{3,}", MASK, loose(name)), []).append(name)
    pairs: dict[str, str] = {}
    for masked in sorted(alike, key=len, reverse=True):
        fitting = [
            other
            for other in others
            if may_hide(masked, loose(other)) and other not in pairs.values()
        ]
        if len(fitting) == len(alike[masked]):
            pairs |= zip(alike[masked], fitting, strict=True)
    return pairs


def matches_any(name: str, globs: Iterable[str]) -> bool:
    """Case is ignored, and brackets also stand for themselves, as in `test_parse[utf-8] *`."""
    folded = exact(name).casefold()
    wanted = [exact(glob).casefold() for glob in globs]
    return any(
        fnmatchcase(folded, glob) or fnmatchcase(folded, glob.replace("[", "[[]"))
        for glob in wanted
    )
