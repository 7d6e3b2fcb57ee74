"""A slot that is a table inside a folded callout."""

from collections.abc import Sequence
from copy import copy

from agmo_bench.report.slots import Slot
from agmo_bench.report.tables import in_quote, out_of_quote
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.record import Entry, title_and_table
from agmo_bench.vault.rewrite.lines import edit_lines
from agmo_bench.vault.rewrite.tables import edit_table
from agmo_bench.vault.rewrite.words import Edit


def edit_folded(
    outline: Outline, free: Sequence[int], slot: Slot, old: list[Entry], home: range
) -> Edit:
    """The title is edited like any line of ours, and the table like any table, as if it stood in
    the open.
    """
    if not slot.text and not old:
        return Edit((), [], [])
    lines = outline.lines
    (title_slot, table_slot) = title_and_table(slot)
    # Without one, only a person's remarks are left.
    old_title = old[:1] if old and len(old[0]) == 1 else []
    quoted = [line for line in free if lines[line].startswith(">")]
    unquoted = copy(outline)
    unquoted.lines = list(map(out_of_quote, lines))
    title = edit_lines(outline, quoted, title_slot, old_title, home)
    table = edit_table(unquoted, quoted, table_slot, old[len(old_title) :], home)
    entries = title.entries + table.entries
    ours = sorted({*title.ours, *table.ours})
    if title.new is None and table.new is None:
        return Edit(ours, None, entries)
    # What was typed between the two stays between them.
    between = range(title.ours[-1] + 1, table.ours[0]) if title.ours and table.ours else range(0)
    between = between if set(between) <= set(quoted) else range(0)
    head = [lines[line] for line in title.ours] if title.new is None else list(title.new)
    head += [lines[line] for line in between]
    while head and not out_of_quote(head[-1]).strip():
        head.pop()
    body = (
        [lines[line] for line in table.ours]
        if table.new is None
        else list(map(in_quote, table.new))
    )
    return Edit(
        sorted({*ours, *between}), [*head, ">", *body] if head and body else head + body, entries
    )
