"""Our words among a person's."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from agmo_bench.vault.format.record import WORD, Entry, Words, digest

_ONLY_MARKUP = " *_=~`-+"


class Edit(NamedTuple):
    """What becomes of one slot."""

    ours: Sequence[int]  # the lines that it stands on now
    new: Sequence[str] | None  # what takes their place; None leaves them as they are
    entries: list[Entry]  # for the record


def flat(entry: Entry) -> Words:
    return tuple(word for cell in entry for word in cell)


def holds(words: Iterable[str], ours: Words) -> bool:
    """Whether all of ours are there, in their order."""
    rest = iter(words)
    return all(word in rest for word in ours)


def holds_half(words: Iterable[str], ours: Words) -> bool:
    present = set(words)
    return 2 * sum(word in present for word in ours) >= len(ours)


def typed_in(texts: Sequence[str], ours: Words) -> list[str]:
    """Take our words out of some texts that they run through, and give what is left of each."""
    found = [(index, match) for index, text in enumerate(texts) for match in WORD.finditer(text)]
    words = tuple(digest(match[0]) for _, match in found)
    if words == ours:
        return [""] * len(texts)
    spans: list[list[tuple[int, int]]] = [[] for _ in texts]
    for _, start, size in SequenceMatcher(None, ours, words, autojunk=False).get_matching_blocks():
        for index, match in found[start : start + size]:
            spans[index].append(match.span())
    return list(map(_outside, texts, spans))


def _outside(text: str, spans: list[tuple[int, int]]) -> str:
    if not spans:
        return text.strip()
    starts = [0, *(stop for _, stop in spans)]
    stops = [*(start for start, _ in spans), len(text)]
    pieces = []
    for start, stop in zip(starts, stops, strict=True):
        # Asterisks that touch a word of ours made it bold.
        piece = text[start:stop].lstrip("*") if start else text[:stop]
        piece = piece.rstrip("*") if stop < len(text) else piece
        if piece.strip().strip(_ONLY_MARKUP):
            pieces.append(piece.strip())
    return " ".join(pieces)
