"""The record of what we generated in a note: one comment at its end, with a short digest for each
of our words.

    <!-- agmo-bench wrote verdict=Qx1b2c 9fKm0a; report=Zt4.p0Q hh7.a1Bc2D -->

A slot's key is followed by its lines, parted by spaces; a table row's cells are parted by dots.
Digests keep it short, and keep nothing that a person has deleted. Spacing, case and emphasis are no
part of a word, so editors may change them.
"""

import binascii
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from agmo_bench.report.slots import Slot
from agmo_bench.report.tables import out_of_quote, split_row

Words = tuple[str, ...]  # their digests
Entry = tuple[Words, ...]  # a row's cells; any other line, and a whole fence, is one cell
Record = dict[str, list[Entry]]

_START = "<!-- agmo-bench wrote "
RECORD_LINE = re.compile(rf"{_START}([-\w+/.=; ]*)-->")
_LENGTH = 3
# A comment, a link, a callout's type, a number or a word, or some punctuation.
WORD = re.compile(
    r"<!--(?:(?!<!--).)*?-->|!?\[\[[^\[\]]*\]\]|\[!\w+\]|[-+]?\w+(?:[-.,:/]\w+)*%?|[^\w\s*]"
)
LINE_START = re.compile(r"\s*(?:>\s*)*(?:[-*+] +)?")  # what makes a line a quote or an item


@lru_cache(maxsize=4096)
def digest(word: str) -> str:
    checksum = binascii.crc32(word.casefold().strip("_").encode(errors="replace"))
    return binascii.b2a_base64(checksum.to_bytes(4))[:_LENGTH].decode()


def words_in(text: str) -> Words:
    return tuple(map(digest, WORD.findall(text)))


def line_entry(line: str) -> Entry:
    return (words_in(LINE_START.sub("", line, count=1)),)


def row_entry(cells: Iterable[str]) -> Entry:
    return tuple(map(words_in, cells))


def fence_entry(lines: Sequence[str]) -> Entry:
    """Make the record's entry for a fence. A fence is ours only as a whole."""
    text = " ".join(" ".join(lines).split())
    return ((digest(text), digest(text[::-1])),)


def table_rows(text: str) -> list[list[str]]:
    """The header and the rows of a table of ours."""
    return (
        [split_row(line) for index, line in enumerate(text.split("\n")) if index != 1]
        if text
        else []
    )


def title_and_table(slot: Slot) -> tuple[Slot, Slot]:
    """The two parts of a folded table, the table without its quote marks."""
    title, _, table = slot.text.partition("\n>\n")
    table = "\n".join(map(out_of_quote, table.split("\n")))
    return slot._replace(text=title, form="lines"), slot._replace(text=table, form="table")


def entries_of(slot: Slot) -> list[Entry]:
    if slot.form == "folded":
        return [entry for part in title_and_table(slot) for entry in entries_of(part)]
    lines = [line for line in slot.text.split("\n") if line]
    if slot.form == "table":
        return list(map(row_entry, table_rows(slot.text)))
    return [fence_entry(lines)] if slot.form == "fence" and lines else list(map(line_entry, lines))


def record_line(record: Mapping[str, Sequence[Entry]]) -> str:
    def written(entry: Entry) -> str:
        return ".".join(map("".join, entry))

    slots = [
        f"{key}={' '.join(map(written, entries))}"
        for key, entries in sorted(record.items())
        if entries
    ]
    return f"{_START}{'; '.join(slots)} -->"


def read_record(content: str) -> Record:
    """Parse a record from the group of `RECORD_LINE`."""

    def words(cell: str) -> Words:
        return tuple(cell[start : start + _LENGTH] for start in range(0, len(cell), _LENGTH))

    slots = (slot.strip().partition("=") for slot in content.split(";"))
    return {
        key: [tuple(map(words, line.split("."))) for line in lines.split()]
        for key, _, lines in slots
        if lines
    }


def record_of(text: str) -> Record | None:
    """The last one counts, as a command's output may quote another note's."""
    contents = RECORD_LINE.findall(text)
    return read_record(contents[-1]) if contents else None


def recorded(note: str, slots: Iterable[Slot]) -> str:
    """Add the record of its slots to a new note."""
    return f"{note}\n{record_line({slot.key: entries_of(slot) for slot in slots})}\n"
