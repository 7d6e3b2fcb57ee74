"""Plan the edit of a slot that is a table inside a folded callout."""

from collections.abc import Sequence

from agmo_bench.report.slots import Slot
from agmo_bench.report.tables import in_quote, out_of_quote
from agmo_bench.vault.format.record import RecordEntry, split_folded_slot
from agmo_bench.vault.rewrite.lines import edit_lines
from agmo_bench.vault.rewrite.tables import edit_table
from agmo_bench.vault.rewrite.words import Edit


def edit_folded(
    lines: Sequence[str],
    unclaimed: Sequence[int],
    slot: Slot,
    old_entries: list[RecordEntry],
    section_lines: range,
) -> Edit:
    """Plan the title's edit as for any line, and the table's as if it had no quote marks."""
    if not slot.text and not old_entries:
        return Edit((), [], [])
    title_slot, table_slot = split_folded_slot(slot)
    # A title's entry has one cell. There is none once only a person's remarks are left.
    had_title = bool(old_entries) and len(old_entries[0]) == 1
    title_entries = old_entries[:1] if had_title else []
    table_entries = old_entries[len(title_entries) :]

    quoted = [line for line in unclaimed if lines[line].startswith(">")]
    without_quote_marks = list(map(out_of_quote, lines))
    title = edit_lines(lines, quoted, title_slot, title_entries, section_lines)
    table = edit_table(without_quote_marks, quoted, table_slot, table_entries, section_lines)
    entries = title.entries + table.entries
    if title.replacement is None and table.replacement is None:
        return Edit(sorted({*title.lines, *table.lines}), None, entries)

    # What was typed between the two stays between them.
    between = _lines_between(title, table, quoted)
    head = _edited_text(title, lines)
    head += [lines[line] for line in between]
    while head and not out_of_quote(head[-1]).strip():
        head.pop()

    body = _edited_text(table, lines)
    if table.replacement is not None:
        body = list(map(in_quote, body))
    separator = [">"] if head and body else []
    return Edit(sorted({*title.lines, *between, *table.lines}), head + separator + body, entries)


def _edited_text(edit: Edit, lines: Sequence[str]) -> list[str]:
    """Return the text that a slot has once this edit is applied."""
    if edit.replacement is None:
        return [lines[line] for line in edit.lines]
    return list(edit.replacement)


def _lines_between(title: Edit, table: Edit, quoted: Sequence[int]) -> range:
    """Return the lines between the title and the table, if the two are still in one callout."""
    if not title.lines or not table.lines:
        return range(0)
    between = range(title.lines[-1] + 1, table.lines[0])
    return between if set(between) <= set(quoted) else range(0)
