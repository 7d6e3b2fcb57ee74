"""A slot that is a table, in which a person may have typed words, rows and columns of their own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agmo_bench.report.slots import Slot
from agmo_bench.report.tables import row_line, split_row
from agmo_bench.vault.format.outline import RULE_ROW, Outline, TableRow
from agmo_bench.vault.format.record import Entry, Words, entries_of, row_entry, table_rows, words_in
from agmo_bench.vault.rewrite.words import Edit, flat, holds, holds_half, typed_in

Cells = dict[int, str]  # by the note's column


class _OurRow(NamedTuple):
    row: TableRow
    entry: Entry
    typed: Cells
    is_intact: bool


class _Found(NamedTuple):
    """Our table as it stands in the note."""

    header: TableRow
    rule: TableRow | None
    columns: dict[Words, int]  # where each of our titles stands
    ours: list[_OurRow]
    theirs: list[TableRow]

    @property
    def lines(self) -> list[int]:
        rows = [self.header, self.rule, *(one.row for one in self.ours), *self.theirs]
        return sorted(row.line for row in rows if row)


def _columns(header: TableRow, titles: Entry) -> dict[Words, int]:
    cells = row_entry(header.cells)
    columns = {title: cells.index(title) for title in titles if title in cells}
    for title in titles:
        typed_in_too = [
            at for at, cell in enumerate(cells) if holds(cell, title) and at not in columns.values()
        ]
        if title not in columns and typed_in_too:
            columns[title] = typed_in_too[0]
    return {title: columns[title] for title in titles if title in columns}


def _our_rows(
    rows: Sequence[TableRow], entries: Sequence[Entry], columns: Sequence[int]
) -> list[_OurRow]:
    """Pick the rows that we wrote. A row is known by its first cell, its key."""

    def order(row: TableRow) -> list[int]:
        return [*columns, *(column for column in range(len(row.cells)) if column not in columns)]

    words = {row.line: flat(row_entry(map(row.cell, order(row)))) for row in rows}
    by_key: dict[Words, list[TableRow]] = defaultdict(list)
    for row in rows:
        by_key[words_in(row.cell(columns[0]))].append(row)
    found: dict[int, tuple[TableRow, Entry]] = {}
    strays = []
    for entry in entries:
        if alike := [row for row in by_key[entry[0]] if row.line not in found]:
            row = min(alike, key=lambda row: not holds(words[row.line], flat(entry)))
            found[row.line] = row, entry
        else:
            strays.append(entry)
    for entry in sorted(strays, key=lambda entry: -len(entry[0])):  # those whose key was typed in
        for row in rows:
            if (
                row.line not in found
                and holds(words[row.line], entry[0])
                and holds_half(words[row.line], flat(entry))
            ):
                found[row.line] = row, entry
                break
    ours = []
    for line, (row, entry) in sorted(found.items()):
        typed = zip(order(row), typed_in(list(map(row.cell, order(row))), flat(entry)), strict=True)
        ours.append(
            _OurRow(
                row,
                entry,
                {at: text for at, text in typed if text},
                holds(words[line], flat(entry)),
            )
        )
    return ours


def _candidates(outline: Outline, free: Sequence[int], old: Sequence[Entry]) -> Iterator[_Found]:
    titles = old[0]
    rows = [
        TableRow(line, split_row(outline.lines[line]))
        for line in free
        if "|" in outline.lines[line]
    ]
    rules = {row.line for row in rows if RULE_ROW.fullmatch(outline.lines[row.line])}
    for index, header in enumerate(rows):
        if not holds_half(words_in(outline.lines[header.line]), flat(titles)):
            continue
        if 2 * len(columns := _columns(header, titles)) < len(titles):
            continue
        rule = None
        body = rows[index + 1 :]
        if body and body[0].line in rules:
            rule, *body = body
        next_header = next((at for at, row in enumerate(body) if row.line + 1 in rules), len(body))
        body = [row for row in body[:next_header] if row.line not in rules]
        found = _Found(header, rule, columns, _our_rows(body, old[1:], list(columns.values())), [])
        taken = set(found.lines)
        for row in body:
            if row.line not in taken and row.line - 1 in taken:
                found.theirs.append(row)
                taken.add(row.line)
        yield found


def _find(
    outline: Outline, free: Sequence[int], old: Sequence[Entry], home: range
) -> _Found | None:
    """Find our table. A copy that a person keeps elsewhere is theirs."""
    if not old:
        return None
    ranked = {}
    for found in _candidates(outline, free, old):
        intact = sum(one.is_intact for one in found.ours)
        is_at_home = found.header.line in home
        has_our_header = len(found.columns) == len(old[0])
        if (
            intact
            or (is_at_home and found.ours)
            or (has_our_header and (is_at_home or len(old) == 1))
        ):
            ranked[bool(intact), is_at_home, intact, -found.header.line] = found
    return ranked[max(ranked)] if ranked else None


def _place_titles(found: _Found, titles: Sequence[str]) -> tuple[Cells, list[int]]:
    """The header, and the column of each of our new titles.

    One that the note lacks goes at the end.
    """
    rows = [found.header, *found.theirs, *(one.row for one in found.ours)]
    header = {
        column: found.header.cell(column) for column in range(max(len(row.cells) for row in rows))
    }
    places = []
    for title in titles:
        places.append(found.columns.get(words_in(title), len(header)))
        header.setdefault(places[-1], title)
    return header, places


def _merged_rows(
    found: _Found, rows: Sequence[list[str]], places: Sequence[int]
) -> tuple[list[Cells], list[Entry]]:
    """Merge what was typed in the old rows into our new ones.

    Also give an entry for each row that stays for a remark.
    """
    former: dict[Words, list[_OurRow]] = defaultdict(list)
    for one in found.ours:
        former[one.entry[0]].append(one)
    merged = []
    for cells in rows:
        entry = row_entry(cells)
        new = dict(zip(places, cells, strict=True))
        before = former[entry[0]].pop(0) if former[entry[0]] else None
        if (
            before
            and before.entry == entry
            and before.is_intact
            and places == list(found.columns.values())
        ):
            new = dict(enumerate(before.row.cells))
        elif before:
            new |= {
                column: f"{new.get(column, '')} {typed}".strip()
                for column, typed in before.typed.items()
            }
        merged.append(new)
    key = next(iter(found.columns.values()))
    remarked = [one for gone in former.values() for one in gone if one.typed]
    merged += [one.typed | {key: one.row.cell(key)} for one in remarked]
    return merged + [dict(enumerate(row.cells)) for row in found.theirs], [
        one.entry[:1] for one in remarked
    ]


def edit_table(
    outline: Outline, free: Sequence[int], slot: Slot, old: list[Entry], home: range
) -> Edit:
    entries = entries_of(slot)
    found = _find(outline, free, old, home)
    if found is None:
        return Edit((), slot.text.split("\n") if slot.text else [], entries)
    titles, *rows = table_rows(slot.text) or [[]]
    header, places = _place_titles(found, titles)
    merged, remarked = _merged_rows(found, rows, places)
    entries = [*(entries or old[:1]), *remarked]
    is_whole = len(found.ours) == len(old) - 1 and all(one.is_intact for one in found.ours)
    if slot.text and entries == old and is_whole:
        return Edit(found.lines, None, entries)
    dropped = {
        column
        for title, column in found.columns.items()
        if column not in places
        and words_in(header[column]) == title
        and not any(row.get(column) for row in merged)
    }
    if not merged and not any(title for column, title in header.items() if column not in dropped):
        return Edit(found.lines, [], [])
    # Without rows of ours, the columns stay as they are, so that the table is found again.
    kept = [column for column in header if column not in dropped or not slot.text]
    rule = dict(enumerate(found.rule.cells)) if found.rule else {}
    rule |= zip(places, split_row(slot.text.split("\n")[1]) if slot.text else (), strict=True)
    top, *body = (row_line([row.get(column, "") for column in kept]) for row in (header, *merged))
    return Edit(
        found.lines,
        [top, f"|{'|'.join(rule.get(column) or '---' for column in kept)}|", *body],
        entries,
    )
