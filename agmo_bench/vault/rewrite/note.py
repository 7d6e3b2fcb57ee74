"""Rewrite a whole note: check its record, plan an edit for each slot, and apply the edits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from agmo_bench.report.slots import Slot
from agmo_bench.report.tables import out_of_quote, split_row
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.record import (
    Digests,
    Record,
    RecordEntry,
    append_record,
    line_entry,
    read_record,
    remove_record,
    row_entry,
    slot_entries,
)
from agmo_bench.vault.rewrite.folded import edit_folded
from agmo_bench.vault.rewrite.lines import edit_fence, edit_lines
from agmo_bench.vault.rewrite.tables import edit_table
from agmo_bench.vault.rewrite.words import Edit, contains_in_order, flatten


def rewrite(
    text: str, slots: Sequence[Slot], known_texts: Callable[[], Iterable[str]] = tuple
) -> str:
    """Put these slots in a note in place of their old text, and keep what a person typed.

    `known_texts` lists names and remarks that generated text may hold. It is called only if the
    note's record is missing or out of date.
    """
    outline = Outline(remove_record(text))
    saved_record = read_record(text)
    if saved_record is None:
        record = _record_from_wording(outline, slots, known_texts())
    elif changed := _changed_entries(saved_record, outline, slots):
        # Imported late, since few notes need it and its patterns are slow to compile.
        from agmo_bench.vault.rewrite.reformatted import undo_formatting

        lines, new_entries = undo_formatting(outline, changed)
        was_only_formatted = all(entry in new_entries for entry in changed)
        if was_only_formatted and _is_up_to_date(saved_record, slots):
            return text
        outline = Outline("\n".join(lines))
        record = _with_entries_replaced(saved_record, new_entries)
        if _has_lost_words(record, outline, slots):
            inferred = _record_from_wording(outline, slots, known_texts())
            record = _best_of_records(record, inferred, outline)
    else:
        record = saved_record

    edits = _plan_edits(outline, slots, record)
    record = record | {slot.key: edit.entries for slot, edit in edits.items()}
    record = {key: entries for key, entries in record.items() if entries}
    lines = _apply_edits(outline, edits)
    if lines == outline.lines and record == saved_record:
        return text
    return append_record("\n".join(lines), record)


def set_record_entries(text: str, key: str, entries: list[RecordEntry]) -> str:
    """Set one key of a note's record, without changing its text.

    The note must have been through `rewrite`, or the new record would lack its slots.
    """
    record = read_record(text) or {}
    return append_record(remove_record(text), record | {key: entries})


# Checking the record


def digests_of_lines(outline: Outline) -> set[Digests]:
    """Return the words of each of a note's lines, in the form that a flattened entry has."""
    digests = set()
    for number in outline.text_lines():
        line = out_of_quote(outline.lines[number])
        entry = row_entry(split_row(line)) if line.startswith("|") else line_entry(line)
        digests.add(flatten(entry))
    return digests


def _changed_entries(record: Record, outline: Outline, slots: Sequence[Slot]) -> list[RecordEntry]:
    """List the entries of these slots for which the note has no line with exactly their words."""
    entries = []
    for slot in slots:
        if slot.form != "fence":
            entries += record.get(slot.key, [])
    if not entries:
        return []
    present = digests_of_lines(outline)
    return [entry for entry in entries if flatten(entry) not in present]


def _is_up_to_date(record: Record, slots: Sequence[Slot]) -> bool:
    return all(slot_entries(slot) == record.get(slot.key, []) for slot in slots)


def _with_entries_replaced(
    record: Record, replacements: Mapping[RecordEntry, RecordEntry]
) -> Record:
    replaced = {}
    for key, entries in record.items():
        replaced[key] = [replacements.get(entry, entry) for entry in entries]
    return replaced


def _has_lost_words(record: Record, outline: Outline, slots: Sequence[Slot]) -> bool:
    """Tell whether a generated line has gone or lost a word, rather than only gained some.

    People add words to generated lines. It is mostly version 0.1 that replaces them: where it
    rewrites a newer note, it leaves the record as it was.
    """
    changed = _changed_entries(record, outline, slots)
    if not changed:
        return False
    unrecorded_lines = digests_of_lines(outline)
    for entries in record.values():
        unrecorded_lines -= set(map(flatten, entries))
    return not all(is_in_any_line(entry, unrecorded_lines) for entry in changed)


def is_in_any_line(entry: RecordEntry, lines: Iterable[Digests]) -> bool:
    """Tell whether one of these lines has all of an entry's words in order, and perhaps more."""
    generated = flatten(entry)
    return any(contains_in_order(words, generated) for words in lines)


def _record_from_wording(
    outline: Outline, slots: Sequence[Slot], known_texts: Iterable[str]
) -> Record:
    # Imported late, since only the notes of version 0.1 need it.
    from agmo_bench.vault.older.wording import infer_record

    return infer_record(outline, slots, known_texts)


def _best_of_records(record: Record, inferred: Record, outline: Outline) -> Record:
    """For each slot, take the inferred entries if more of them match the note's lines."""
    present = digests_of_lines(outline)

    def count_present(entries: Sequence[RecordEntry]) -> int:
        return sum(flatten(entry) in present for entry in entries)

    best = dict(record)
    for key, entries in inferred.items():
        if count_present(entries) > count_present(record.get(key, [])):
            best[key] = entries
    return best


# Planning the edits


def _plan_edits(outline: Outline, slots: Sequence[Slot], record: Record) -> dict[Slot, Edit]:
    """Plan an edit for each slot, in the order of `slots`. No line is claimed by two of them."""
    edits = {}
    unclaimed = outline.text_lines()
    # A folded table comes first, or a plain table with the same columns might claim its lines.
    for slot in sorted(slots, key=lambda slot: slot.form != "folded"):
        edits[slot] = _plan_edit(outline, unclaimed, slot, record.get(slot.key, []))
        claimed = set(edits[slot].lines)
        unclaimed = [line for line in unclaimed if line not in claimed]
    return {slot: edits[slot] for slot in slots}


def _plan_edit(
    outline: Outline, unclaimed: Sequence[int], slot: Slot, old_entries: list[RecordEntry]
) -> Edit:
    section = outline.section(slot.heading)
    section_lines = range(section.start, section.end) if section else range(0)
    if slot.form == "fence":
        return edit_fence(outline, slot, old_entries, section_lines)
    if slot.form == "folded":
        return edit_folded(outline.lines, unclaimed, slot, old_entries, section_lines)
    if slot.form == "table":
        return edit_table(outline.lines, unclaimed, slot, old_entries, section_lines)
    return edit_lines(outline.lines, unclaimed, slot, old_entries, section_lines)


# Applying the edits


def _apply_edits(outline: Outline, edits: Mapping[Slot, Edit]) -> list[str]:
    removed: set[int] = set()
    replacements: dict[int, list[str]] = {}  # by the first line that they replace
    insertions: dict[int, list[str]] = defaultdict(list)  # by the line that they go in front of
    for slot, edit in edits.items():
        if edit.replacement is not None:
            removed.update(edit.lines)
        if not edit.replacement:
            continue
        if edit.lines:
            replacements[edit.lines[0]] = edit.replacement
            continue
        line, heading = _insertion_point(outline, slot, edits)
        if heading and heading not in insertions[line]:
            insertions[line] += [heading, ""]
        insertions[line] += [*edit.replacement, ""]

    for slot, edit in edits.items():
        section_edits = [edits[other] for other in edits if other.heading == slot.heading]
        is_section_emptied = all(other.replacement == [] for other in section_edits)
        if slot.heading is not None and edit.lines and is_section_emptied:
            removed.update(_empty_heading(outline, slot.heading, removed))
    return _splice(outline.lines, removed, replacements, insertions)


def _empty_heading(outline: Outline, heading: str, removed: set[int]) -> list[int]:
    """List the line of a generated heading, if nothing is left under it and nobody changed it."""
    section = outline.section(heading)
    if section is None:
        return []
    for line in range(section.start, section.end):
        if line not in removed and outline.lines[line].strip():
            return []
    heading_line = section.start - 1
    is_as_generated = outline.lines[heading_line].strip("# ").casefold() == heading.casefold()
    return [heading_line] if is_as_generated else []


def _insertion_point(
    outline: Outline, slot: Slot, edits: Mapping[Slot, Edit]
) -> tuple[int, str | None]:
    """Return the line that a new slot goes in front of, and its heading if the note lacks that."""
    end = len(outline.lines)
    if slot.at_end:
        return end, None

    # Next to the other slots of its section, if the note has any.
    siblings = [other for other in edits if other.heading == slot.heading and not other.at_end]
    position = siblings.index(slot)
    earlier_lines = [line for other in siblings[:position] for line in edits[other].lines]
    later_lines = [line for other in siblings[position:] for line in edits[other].lines]
    if earlier_lines:
        return _next_blank_line(outline.lines, max(earlier_lines)), None
    if later_lines:
        return min(later_lines), None

    if section := outline.section(slot.heading):
        return (section.start if slot.heading else section.end), None

    following_headings = []
    for title in slot.before:
        if section := outline.section(title):
            following_headings.append(section.start - 1)
    return min(following_headings, default=end), f"## {slot.heading}"


def _next_blank_line(lines: Sequence[str], start: int) -> int:
    for number in range(start, len(lines)):
        if not lines[number].strip():
            return number
    return len(lines)


def _splice(
    lines: Sequence[str],
    removed: set[int],
    replacements: Mapping[int, Sequence[str]],
    insertions: Mapping[int, Sequence[str]],
) -> list[str]:
    """Build the new lines. An insertion gets a blank line above it, and no edit leaves two."""
    result: list[str] = []
    follows_an_edit = False
    for number in range(len(lines) + 1):  # one more, for what is inserted at the end
        if insertions.get(number):
            if result and result[-1].strip():
                result.append("")
            result += insertions[number]
            follows_an_edit = True
        result += replacements.get(number, ())
        if number in removed or number == len(lines):
            follows_an_edit = True
            continue
        is_second_blank = not lines[number].strip() and bool(result) and not result[-1].strip()
        if follows_an_edit and is_second_blank:
            continue
        result.append(lines[number])
        follows_an_edit = False
    return result
