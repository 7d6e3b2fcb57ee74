"""The record of what was generated in a note: a comment at its end, with a digest of each word.

    <!-- agmo-bench wrote verdict=Qx1b2c 9fKm0a; report=Zt4.p0Q hh7.a1Bc2D -->

A slot's key is followed by an entry for each of its lines, separated by spaces. A table row's cells
are separated by dots. Digests keep the record short, and keep no text that a person has deleted.
Spacing, case and emphasis are no part of a word, so editors may change them.
"""

import binascii
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from agmo_bench.report.slots import Slot
from agmo_bench.report.tables import out_of_quote, split_row

Digests = tuple[str, ...]  # one for each word
RecordEntry = tuple[Digests, ...]  # a row's cells; any other line, and a whole fence, is one cell
Record = dict[str, list[RecordEntry]]  # by the slot's key

_START = "<!-- agmo-bench wrote "
_RECORD_COMMENT = re.compile(rf"{_START}([-\w+/.=; ]*)-->")
_DIGEST_LENGTH = 3
_LINE_PREFIX = re.compile(r"\s*(?:>\s*)*(?:[-*+] +)?")
WORD = re.compile(
    r"<!--(?:(?!<!--).)*?-->"  # a comment
    r"|!?\[\[[^\[\]]*\]\]"  # a link or an embed
    r"|\[!\w+\]"  # a callout's type
    r"|[-+]?\w+(?:[-.,:/]\w+)*%?"  # a number or a word
    r"|[^\w\s*]"  # a punctuation mark
)


# Entries


@lru_cache(maxsize=4096)  # called for every word of a note
def digest(word: str) -> str:
    """Return a word's short checksum, whatever its case and the underscores around it."""
    checksum = binascii.crc32(word.casefold().strip("_").encode(errors="replace"))
    return binascii.b2a_base64(checksum.to_bytes(4))[:_DIGEST_LENGTH].decode()


def word_digests(text: str) -> Digests:
    """Return the digest of each word in a text."""
    return tuple(map(digest, WORD.findall(text)))


def split_prefix(line: str) -> tuple[str, str]:
    """Split a line into the marks that make it a quote or a list item, and its text."""
    text = _LINE_PREFIX.sub("", line, count=1)
    return line.removesuffix(text), text


def line_entry(line: str) -> RecordEntry:
    """Make the entry for a line that is no table row."""
    _, text = split_prefix(line)
    return (word_digests(text),)


def row_entry(cells: Iterable[str]) -> RecordEntry:
    """Make the entry for a table row."""
    return tuple(map(word_digests, cells))


def fence_entry(lines: Sequence[str]) -> RecordEntry:
    """Make the entry for a fence, which counts as generated only while all of it is unchanged."""
    text = " ".join(" ".join(lines).split())
    return ((digest(text), digest(text[::-1])),)


def slot_entries(slot: Slot) -> list[RecordEntry]:
    """Make the entries for a slot's text."""
    if slot.form == "folded":
        title, table = split_folded_slot(slot)
        return slot_entries(title) + slot_entries(table)
    if slot.form == "table":
        return list(map(row_entry, table_rows(slot.text)))
    lines = [line for line in slot.text.split("\n") if line]
    if slot.form == "fence" and lines:
        return [fence_entry(lines)]
    return list(map(line_entry, lines))


def table_rows(text: str) -> list[list[str]]:
    """Split a generated table into the cells of its header and rows, without its delimiter row."""
    if not text:
        return []
    lines = text.split("\n")
    return [split_row(line) for line in (lines[0], *lines[2:])]


def split_folded_slot(slot: Slot) -> tuple[Slot, Slot]:
    """Split a folded table into a slot for its title, and one for the table without quote marks."""
    title, _, table = slot.text.partition("\n>\n")
    table = "\n".join(map(out_of_quote, table.split("\n")))
    return slot._replace(text=title, form="lines"), slot._replace(text=table, form="table")


# Writing


def with_new_record(note: str, slots: Iterable[Slot]) -> str:
    """Add the record of its slots to a new note."""
    record = {slot.key: slot_entries(slot) for slot in slots}
    return f"{note}\n{_record_comment(record)}\n"


def append_record(body: str, record: Record) -> str:
    """Add a record to a note that has none, after one blank line."""
    body = body.rstrip("\n")
    return f"{body}\n\n{_record_comment(record)}\n"


def remove_record(text: str) -> str:
    """Return a note without its record."""
    comment = _find_record(text)
    if comment is None:
        return text
    before = text[: comment.start()]
    after = text[comment.end() :]
    if after.startswith("\n"):
        before = before.rstrip("\n")
    return (before + after).rstrip("\n") + "\n"


def _record_comment(record: Record) -> str:
    slots = []
    for key, entries in sorted(record.items()):
        if entries:
            slots.append(f"{key}={' '.join(map(_format_entry, entries))}")
    return f"{_START}{'; '.join(slots)} -->"


def _format_entry(entry: RecordEntry) -> str:
    return ".".join("".join(cell) for cell in entry)


# Reading


def read_record(text: str) -> Record | None:
    """Read a note's record, or return None if it has none."""
    comment = _find_record(text)
    if comment is None:
        return None
    record = {}
    for slot in comment[1].split(";"):
        key, _, entries = slot.strip().partition("=")
        if entries:
            record[key] = list(map(_parse_entry, entries.split()))
    return record


def _find_record(text: str) -> re.Match[str] | None:
    """Find the last record in a note, since a command's output may quote another note's."""
    comments = list(_RECORD_COMMENT.finditer(text))
    return comments[-1] if comments else None


def _parse_entry(text: str) -> RecordEntry:
    return tuple(map(_split_digests, text.split(".")))


def _split_digests(cell: str) -> Digests:
    starts = range(0, len(cell), _DIGEST_LENGTH)
    return tuple(cell[start : start + _DIGEST_LENGTH] for start in starts)
