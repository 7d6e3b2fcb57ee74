"""Resolve the conflict markers that git left in a derived note, such as a dashboard.

Each side is taken as a whole note and rewritten. The two then differ only in what was typed, and
are joined. "Ours" and "theirs" are git's names for the sides.
"""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from agmo_bench.report.slots import Slot
from agmo_bench.report.tables import in_quote, out_of_quote, row_line, split_row
from agmo_bench.vault.format.frontmatter import Frontmatter, merge_properties
from agmo_bench.vault.format.outline import DELIMITER_ROW, Outline
from agmo_bench.vault.format.record import (
    Digests,
    Record,
    RecordEntry,
    append_record,
    read_record,
    remove_record,
    word_digests,
)
from agmo_bench.vault.rewrite.note import digests_of_lines, is_in_any_line
from agmo_bench.vault.rewrite.words import contains_in_order, flatten, typed_text

# No line of a side starts a conflict, so that of nested conflicts the innermost is found.
_SIDE = r"(?:(?!<{7}(?: |\n)).*\n)*?"
_CONFLICT = re.compile(
    rf"(?m)^<{{7}}(?: .*)?\n(?P<ours>{_SIDE})"
    rf"(?:\|{{7}}(?: .*)?\n{_SIDE})?"  # the common ancestor, in the diff3 style
    rf"={{7}}\n(?P<theirs>{_SIDE})"
    r">{7}(?: .*)?(?:\n|\Z)"
)


def resolve_conflicts(text: str, slots: Sequence[Slot], refresh: Callable[[str], str]) -> str:
    """Resolve git's conflicts in a note, and refresh it.

    `refresh` rewrites a note that has no markers with these slots.
    """
    if not _CONFLICT.search(text):
        return refresh(text)
    our_side = _CONFLICT.sub(r"\g<ours>", text)
    their_side = _CONFLICT.sub(r"\g<theirs>", text)
    ours = resolve_conflicts(_with_record_of_other_side(our_side, their_side), slots, refresh)
    theirs = resolve_conflicts(_with_record_of_other_side(their_side, our_side), slots, refresh)
    return refresh(_join_notes(ours, theirs, slots))


def _with_record_of_other_side(text: str, other_side: str) -> str:
    """Merge the other side's record into a note's.

    Where git merged without a conflict, this side has lines that only the other's record knows.
    """
    other_record = read_record(other_side)
    if other_record is None:
        return text
    record = read_record(text) or {}
    body = remove_record(text)
    present = digests_of_lines(Outline(body))
    for key, entries in other_record.items():
        record[key] = _merge_entries(record.get(key, []), entries, present)
    return append_record(body, record)


def _merge_entries(
    own: list[RecordEntry], others: list[RecordEntry], present: set[Digests]
) -> list[RecordEntry]:
    """Merge one slot's entries from two records. `present` holds the words of the note's lines.

    The two lists are interleaved, since a title or a header must keep its place.
    """
    if not own:
        return others
    arrived = [entry for entry in others if entry not in own and is_in_any_line(entry, present)]
    arrived_keys = {entry[0] for entry in arrived}  # a row is identified by its first cell

    def was_replaced(entry: RecordEntry, counterpart: RecordEntry | None) -> bool:
        if flatten(entry) in present:
            return False
        if entry[0] in arrived_keys:
            return True
        return counterpart in arrived and not is_in_any_line(entry, present)

    entries = []
    for entry, counterpart in zip_longest(own, others):
        if entry and not was_replaced(entry, counterpart):
            entries.append(entry)
        if counterpart in arrived:
            entries.append(counterpart)
    return entries


def _join_notes(ours: str, theirs: str, slots: Sequence[Slot]) -> str:
    """Join two refreshed versions of a note, with what was typed in either."""
    record = _union_of_records(ours, theirs)
    frontmatter, our_lines = _split_note(merge_properties(ours, theirs))
    _, their_lines = _split_note(theirs)
    generated_lines = _generated_lines(slots)
    body = []
    matcher = SequenceMatcher(None, our_lines, their_lines, autojunk=False)
    for tag, our_start, our_stop, their_start, their_stop in matcher.get_opcodes():
        our_passage = our_lines[our_start:our_stop]
        if tag == "equal":
            body += our_passage
        else:
            their_passage = their_lines[their_start:their_stop]
            body += _join_passages(our_passage, their_passage, generated_lines)
    return append_record(frontmatter + "\n".join(body), record)


def _union_of_records(ours: str, theirs: str) -> Record:
    record = read_record(ours) or {}
    their_record = read_record(theirs) or {}
    for key, their_entries in their_record.items():
        entries = record.get(key, [])
        record[key] = entries + [entry for entry in their_entries if entry not in entries]
    return record


def _split_note(text: str) -> tuple[str, list[str]]:
    """Split a note into its frontmatter and the lines of its body, without the record."""
    body_start = Frontmatter(text).body_start
    return text[:body_start], remove_record(text[body_start:]).split("\n")


def _generated_lines(slots: Sequence[Slot]) -> list[Digests]:
    """Return the words of each line of these slots, but for fences and lines of punctuation."""
    lines = []
    for slot in slots:
        if slot.form != "fence":
            lines += slot.text.split("\n")
    return [word_digests(line) for line in lines if re.search(r"\w", line)]


def _join_passages(
    ours: Sequence[str], theirs: Sequence[str], generated_lines: Sequence[Digests]
) -> list[str]:
    """Join two versions of one passage.

    A generated line appears once, with what either side typed in it. Their other lines follow ours.
    """
    lines = list(ours)
    generated_parts = [_generated_part(line, generated_lines) for line in lines]
    delimiters = [index for index, line in enumerate(lines) if "|" in line and _is_delimiter(line)]
    added: list[str] = []
    for line in theirs:
        generated = _generated_part(line, generated_lines)
        if generated and generated in generated_parts:
            index = generated_parts.index(generated)
            lines[index] = _with_typed_text_of(lines[index], line, generated)
        elif delimiters and not added and _is_delimiter(line):
            # Keep the wider delimiter row, since either side may have added a column.
            if line.count("|") > lines[delimiters[0]].count("|"):
                lines[delimiters[0]] = line
        elif not generated or word_digests(line) != generated:
            added.append(line)
    if lines and added and _needs_blank_line(lines[-1], added[0]):
        lines.append("")
    return lines + added


def _generated_part(line: str, generated_lines: Sequence[Digests]) -> Digests:
    """Return the longest generated line whose words are all in this line, or () if none is."""
    words = word_digests(line)
    contained = [generated for generated in generated_lines if contains_in_order(words, generated)]
    return max(contained, key=len, default=())


def _is_delimiter(line: str) -> bool:
    return bool(DELIMITER_ROW.fullmatch(out_of_quote(line)))


def _needs_blank_line(line: str, next_line: str) -> bool:
    """Tell whether two lines would run together, and are not of one table, quote or list."""
    if not line or not next_line:
        return False
    is_same_block = line[0] == next_line[0] and line[0] in "|>-* "
    return not is_same_block


def _with_typed_text_of(line: str, other: str, generated: Digests) -> str:
    """Add to a generated line what was typed in the other side's version of it."""
    if word_digests(line) == generated:
        return other
    if not out_of_quote(line).startswith("|"):
        [typed] = typed_text([other], generated)
        return _append_once(line, typed)
    cells = split_row(out_of_quote(line))
    typed_cells = typed_text(split_row(out_of_quote(other)), generated)
    pairs = zip_longest(cells, typed_cells, fillvalue="")
    row = row_line([_append_once(cell, typed) for cell, typed in pairs])
    return in_quote(row) if line.startswith(">") else row


def _append_once(text: str, addition: str) -> str:
    if contains_in_order(word_digests(text), word_digests(addition)):
        return text
    return f"{text} {addition}".strip()
