"""What all kinds of slot share: the `Edit`, and telling generated words from typed ones."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from agmo_bench.report.slots import Slot
from agmo_bench.vault.format.record import WORD, Digests, RecordEntry, digest

_MARKUP_CHARACTERS = " *_=~`-+"


class Edit(NamedTuple):
    """The planned change to one slot."""

    lines: Sequence[int]  # those that the slot stands on now
    replacement: list[str] | None  # None leaves the lines as they are
    entries: list[RecordEntry]  # the slot's new record


def new_lines(slot: Slot) -> list[str]:
    """Split a slot's text into lines. A slot without text has none."""
    return slot.text.split("\n") if slot.text else []


def flatten(entry: RecordEntry) -> Digests:
    """Return the words of all an entry's cells."""
    return tuple(word for cell in entry for word in cell)


def contains_in_order(words: Iterable[str], wanted: Digests) -> bool:
    """Tell whether `wanted` is a subsequence of `words`."""
    remaining = iter(words)
    # `in` consumes the iterator up to its match, so each word is sought after the one before.
    return all(word in remaining for word in wanted)


def contains_half(words: Iterable[str], wanted: Digests) -> bool:
    """Tell whether at least half of `wanted` is among `words`, in any order."""
    present = set(words)
    return 2 * sum(word in present for word in wanted) >= len(wanted)


def typed_text(texts: Sequence[str], generated: Digests) -> list[str]:
    """Remove the generated words from texts, such as a row's cells, and return the rest of each."""
    matches = []  # each word, with the index of its text
    for index, text in enumerate(texts):
        matches += [(index, match) for match in WORD.finditer(text)]
    words = tuple(digest(match[0]) for _, match in matches)
    if words == generated:
        return [""] * len(texts)
    generated_spans: list[list[tuple[int, int]]] = [[] for _ in texts]
    matcher = SequenceMatcher(None, generated, words, autojunk=False)
    for _, start, size in matcher.get_matching_blocks():
        for index, match in matches[start : start + size]:
            generated_spans[index].append(match.span())
    return list(map(_text_outside, texts, generated_spans))


def _text_outside(text: str, spans: list[tuple[int, int]]) -> str:
    """Join the pieces of text between these spans, but for those that are only markup."""
    if not spans:
        return text.strip()
    piece_starts = [0] + [stop for _, stop in spans]
    piece_stops = [start for start, _ in spans] + [len(text)]
    pieces = []
    for start, stop in zip(piece_starts, piece_stops, strict=True):
        piece = text[start:stop]
        # Asterisks that touch a generated word only made it bold.
        if start > 0:
            piece = piece.lstrip("*")
        if stop < len(text):
            piece = piece.rstrip("*")
        piece = piece.strip()
        if piece.strip(_MARKUP_CHARACTERS):
            pieces.append(piece)
    return " ".join(pieces)
