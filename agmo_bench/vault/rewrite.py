"""Replace our lines in a note, and keep everything that a person added."""

import re
from collections.abc import Iterable

from agmo_bench.render.slots import Slot
from agmo_bench.vault.outline import Outline, Section, Table, split_row, title_key


def rewrite(text: str, slots: Iterable[Slot]) -> str:
    for slot in slots:
        outline = Outline(text)
        section = outline.section(slot.heading)
        lines = _refilled(outline, section, slot) if section else _with_section(outline, slot)
        text = "\n".join(lines)
    return text


def splice(lines: list[str], ours: set[int], at: int, new: list[str]) -> list[str]:
    """Takes out `ours`, with the blank lines that only they needed, and puts `new` in at line `at`."""
    kept: list[str] = []
    dropped = False
    for number, line in enumerate([*lines, ""]):
        if number == at and new:
            kept += [""] * bool(kept and kept[-1].strip() and number not in ours) + new
            kept += [""] * bool(number not in ours and line.strip())
        if number in ours:
            dropped = True
        elif line.strip() or not (dropped and kept and not kept[-1].strip()):
            kept.append(line)
            dropped = False
    return kept[:-1] if len(kept) > 1 and kept[-1] == kept[-2] == "" else kept


def _with_section(outline: Outline, slot: Slot) -> list[str]:
    if not slot.text:
        return outline.lines
    following = [section.start - 1 for title in slot.before if (section := outline.section(title))]
    at = min(following, default=len(outline.lines) - (outline.lines[-1] == ""))
    return splice(outline.lines, set(), at, [f"## {slot.heading}", "", *slot.text.split("\n")])


def _refilled(outline: Outline, section: Section, slot: Slot) -> list[str]:
    lines, new = outline.lines, slot.text.split("\n") if slot.text else []
    ours = {line for line in outline.unfenced(section) if slot.lines and re.match(slot.lines, lines[line].rstrip())}
    if slot.fence and section.fences:
        ours.update(section.fences[0])
    for table in section.tables:
        if slot.columns and table.keys()[:2] == [title_key(title) for title in slot.columns[:2]]:
            ours.update(table.lines)
            new = _with_added_columns(new, table, slot)
    body = [line for line in range(section.start, section.end) if lines[line].strip()]
    at = min(ours) if ours else section.start + 1 if slot.heading else body[-1] + 1 if body else section.start
    if not new and slot.heading and ours.issuperset(body):
        ours.add(section.start - 1)
    return splice(lines, ours, min(at, section.end), new)


def _with_added_columns(new: list[str], old: Table, slot: Slot) -> list[str]:
    """Carries a person's columns into our new table. A row that they wrote in stays even when ours has gone."""
    known, titles = {title_key(title) for title in slot.columns}, old.header
    count = max(len(row.cells) for row in (titles, *old.rows))
    added = [column for column in range(count) if title_key(titles.cell(column)) not in known]
    if not added:
        return new
    theirs = {row.cell(0).strip("*"): [row.cell(column) for column in added] for row in old.rows}
    table = [index for index, line in enumerate(new) if line.startswith("|")]
    if not table:
        new, table = [f"| {slot.columns[0]} | {slot.columns[1]} |", "|---|---|", "", *new], [0, 1]
    header, rule, *rows = table
    new = list(new)
    new[header] += "".join(f" {titles.cell(column)} |" for column in added)
    new[rule] += "---|" * len(added)
    for index in rows:
        new[index] += "".join(
            f" {cell} |" for cell in theirs.pop(split_row(new[index])[0].strip("*"), [""] * len(added))
        )
    blanks = [""] * (len(split_row(new[header])) - len(added) - 1)
    orphans = ["| " + " | ".join([key, *blanks, *cells]) + " |" for key, cells in theirs.items() if any(cells)]
    return [*new[: table[-1] + 1], *orphans, *new[table[-1] + 1 :]]
