"""Which name on one side is which on the other."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase

from agmo_bench.units import split_bracketed_unit


def exact(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def loose(name: str) -> str:
    return "".join(split_bracketed_unit(exact(name))[0].casefold().split())


def match_names(names: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """Names match exactly, or else ignoring case, spaces and a bracketed unit where only one on each side fits."""
    left, right = list(names), list(others)
    pairs: dict[str, str] = {}
    key: Callable[[str], str]
    for key in (exact, loose):
        left_count, right_count = Counter(map(key, left)), Counter(map(key, right))
        unique = {key(other): other for other in right if right_count[key(other)] == 1}
        pairs |= {name: unique[key(name)] for name in left if left_count[key(name)] == 1 and key(name) in unique}
        taken = set(pairs.values())
        left, right = [name for name in left if name not in pairs], [other for other in right if other not in taken]
    return pairs


def matches_any(name: str, globs: Iterable[str]) -> bool:
    """Case is ignored, and brackets also stand for themselves, as in `test_parse[utf-8] *`."""
    folded = exact(name).casefold()
    wanted = [exact(glob).casefold() for glob in globs]
    return any(fnmatchcase(folded, glob) or fnmatchcase(folded, glob.replace("[", "[[]")) for glob in wanted)
