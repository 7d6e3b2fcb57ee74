"""A whole note, rewritten slot by slot."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from agmo_bench.report.slots import Slot
from agmo_bench.report.tables import out_of_quote, split_row
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.record import (
    RECORD_LINE,
    Entry,
    Record,
    Words,
    entries_of,
    line_entry,
    record_line,
    record_of,
    row_entry,
)
from agmo_bench.vault.rewrite.folded import edit_folded
from agmo_bench.vault.rewrite.lines import edit_fence, edit_lines
from agmo_bench.vault.rewrite.tables import edit_table
from agmo_bench.vault.rewrite.words import Edit, flat, holds


def without_record(text: str) -> str:
    for found in reversed(list(RECORD_LINE.finditer(text))):
        before = text[: found.start()]
        after = text[found.end() :]
        return (before.rstrip("\n") + after if after.startswith("\n") else before + after).rstrip(
            "\n"
        ) + "\n"
    return text


def with_record(body: str, record: Record) -> str:
    return f"{body.rstrip(chr(10))}\n\n{record_line(record)}\n"


def put_on_record(text: str, key: str, entries: list[Entry]) -> str:
    """Record something that is ours but no slot. The note must have been through `rewrite`."""
    return with_record(without_record(text), (record_of(text) or {}) | {key: entries})


def rewrite(text: str, slots: Sequence[Slot], known: Callable[[], Iterable[str]] = tuple) -> str:
    """Replace our part of a note, and keep what a person typed.

    `known` gives names and remarks that we may have written. It is asked only where the record
    fails.
    """
    outline = Outline(without_record(text))
    record = record_of(text)
    lost = _changed_entries(record, outline, slots) if record else []
    if record and lost:
        from agmo_bench.vault.rewrite.reformatted import restored

        lines, found = restored(outline, lost)
        is_current = all(entries_of(slot) == record.get(slot.key, []) for slot in slots)
        if is_current and all(entry in found for entry in lost):
            return text  # it was only formatted
        outline = Outline("\n".join(lines))
        record = {key: [found.get(one, one) for one in entries] for key, entries in record.items()}
    if record is None or lost:
        record = _true_record(record, outline, slots, known)
    return _rewritten(text, outline, slots, record)


def _rewritten(text: str, outline: Outline, slots: Sequence[Slot], old: Record) -> str:
    edits: dict[Slot, Edit] = {}
    free = outline.open_lines()
    # A folded table first, or the plain one with the same columns might take it for itself.
    for slot in sorted(slots, key=lambda slot: slot.form != "folded"):
        edits[slot] = _edit(outline, free, slot, old.get(slot.key, []))
        taken = set(edits[slot].ours)
        free = [line for line in free if line not in taken]
    edits = {slot: edits[slot] for slot in slots}
    record = {
        key: entries
        for key, entries in (old | {s.key: edit.entries for s, edit in edits.items()}).items()
        if entries
    }
    lines = _applied(outline, edits)
    if lines == outline.lines and record == record_of(text):
        return text
    return with_record("\n".join(lines), record)


def _true_record(
    record: Record | None,
    outline: Outline,
    slots: Sequence[Slot],
    known: Callable[[], Iterable[str]],
) -> Record:
    """Version 0.1 wrote no record, and where it rewrites a newer note, it leaves the record as it
    was.
    """
    if record is not None and not _has_lost_words(record, outline, slots):
        return record
    from agmo_bench.vault.older.wording import recognised

    released = recognised(outline, slots, known())
    if record is None:
        return released
    present = lines_of(outline)

    def standing(entries: Sequence[Entry]) -> int:
        return sum(flat(entry) in present for entry in entries)

    return record | {
        key: found
        for key, found in released.items()
        if standing(found) > standing(record.get(key, ()))
    }


def lines_of(outline: Outline) -> set[Words]:
    lines = (out_of_quote(outline.lines[line]) for line in outline.open_lines())
    return {
        flat(row_entry(split_row(line)) if line.startswith("|") else line_entry(line))
        for line in lines
    }


def _changed_entries(record: Record, outline: Outline, slots: Sequence[Slot]) -> list[Entry]:
    """List our lines that are no longer in the note as we wrote them."""
    ours = [entry for slot in slots if slot.form != "fence" for entry in record.get(slot.key, ())]
    present = lines_of(outline) if ours else set()
    return [entry for entry in ours if flat(entry) not in present]


def _has_lost_words(record: Record, outline: Outline, slots: Sequence[Slot]) -> bool:
    """People add to our lines. It is mostly another version that replaces them."""
    changed = _changed_entries(record, outline, slots)
    ours = {flat(entry) for entries in record.values() for entry in entries}
    others = lines_of(outline) - ours if changed else set()
    return any(not any(holds(words, flat(entry)) for words in others) for entry in changed)


def _edit(outline: Outline, free: Sequence[int], slot: Slot, old: list[Entry]) -> Edit:
    section = outline.section(slot.heading)
    home = range(section.start, section.end) if section else range(0)
    if slot.form == "fence":
        return edit_fence(outline, slot, old, home)
    if slot.form == "folded":
        return edit_folded(outline, free, slot, old, home)
    return (edit_table if slot.form == "table" else edit_lines)(outline, free, slot, old, home)


def _applied(outline: Outline, edits: Mapping[Slot, Edit]) -> list[str]:
    gone = {line for edit in edits.values() if edit.new is not None for line in edit.ours}
    in_place = {edit.ours[0]: edit.new for edit in edits.values() if edit.ours and edit.new}
    added: dict[int, list[str]] = defaultdict(list)
    for slot, edit in edits.items():
        if edit.new and not edit.ours:
            at, heading = _place_for(outline, slot, edits)
            if heading and heading not in added[at]:
                added[at] += [heading, ""]
            added[at] += [*edit.new, ""]
    for slot in edits:
        is_emptied = not any(
            edit.new != [] for other, edit in edits.items() if other.heading == slot.heading
        )
        if is_emptied and edits[slot].ours:
            gone.update(_bare_heading(outline, slot, gone))
    return _spliced(outline.lines, gone, in_place, added)


def _bare_heading(outline: Outline, slot: Slot, gone: set[int]) -> list[int]:
    """The line of our heading, where nothing is left under it."""
    section = outline.section(slot.heading)
    if section is None or slot.heading is None:
        return []
    is_bare = all(
        line in gone or not outline.lines[line].strip()
        for line in range(section.start, section.end)
    )
    is_as_written = (
        outline.lines[section.start - 1].strip("# ").casefold() == slot.heading.casefold()
    )
    return [section.start - 1] if is_bare and is_as_written else []


def _place_for(outline: Outline, slot: Slot, edits: Mapping[Slot, Edit]) -> tuple[int, str | None]:
    """The line that a slot which the note lacks goes in front of, and its heading if that is
    lacking too.
    """
    if slot.at_end:
        return len(outline.lines), None
    lines = outline.lines
    siblings = [other for other in edits if other.heading == slot.heading and not other.at_end]
    position = siblings.index(slot)
    if earlier := [line for other in siblings[:position] for line in edits[other].ours]:
        return next(
            (line for line in range(max(earlier), len(lines)) if not lines[line].strip()),
            len(lines),
        ), None
    if later := [line for other in siblings[position:] for line in edits[other].ours]:
        return min(later), None
    if section := outline.section(slot.heading):
        return (section.start if slot.heading else section.end), None
    following = [section.start - 1 for title in slot.before if (section := outline.section(title))]
    return min(following, default=len(lines)), f"## {slot.heading}"


def _spliced(
    lines: Sequence[str],
    gone: set[int],
    in_place: Mapping[int, Sequence[str]],
    added: Mapping[int, Sequence[str]],
) -> list[str]:
    """What is added stands between blank lines.

    Blank lines that only the lines which go needed, go too.
    """
    kept: list[str] = []
    is_after_an_edit = False
    for number in range(len(lines) + 1):
        if added.get(number):
            kept += [""] if kept and kept[-1].strip() else []
            kept += added[number]
            is_after_an_edit = True
        kept += in_place.get(number, ())
        if number in gone or number == len(lines):
            is_after_an_edit = True
        elif lines[number].strip() or not (is_after_an_edit and kept and not kept[-1].strip()):
            kept.append(lines[number])
            is_after_an_edit = False
    return kept
