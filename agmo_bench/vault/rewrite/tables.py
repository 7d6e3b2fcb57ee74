"""Plan the edit of a table, in which a person may have typed words, rows and columns.

A table's first entry in the record is its header. Each other entry is a row, which is identified
by its first cell, its key.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agmo_bench.report.slots import Slot
from agmo_bench.report.tables import row_line, split_row
from agmo_bench.vault.format.outline import DELIMITER_ROW, TableRow
from agmo_bench.vault.format.record import (
    Digests,
    RecordEntry,
    row_entry,
    slot_entries,
    table_rows,
    word_digests,
)
from agmo_bench.vault.rewrite.words import (
    Edit,
    contains_half,
    contains_in_order,
    flatten,
    new_lines,
    typed_text,
)

Cells = dict[int, str]  # by their column in the note


class _GeneratedRow(NamedTuple):
    """A generated row as it stands in the note."""

    row: TableRow
    entry: RecordEntry
    typed: Cells  # what a person added to its cells
    is_intact: bool  # it still has all of the generated words


class _TableInNote(NamedTuple):
    """A generated table as it stands in the note."""

    header: TableRow
    delimiter: TableRow | None
    columns: dict[Digests, int]  # where each generated title stands, in the generated order
    generated_rows: list[_GeneratedRow]
    typed_rows: list[TableRow]

    @property
    def lines(self) -> list[int]:
        """The numbers of all its lines, in order."""
        lines = [row.line for row in self.header_and_rows]
        if self.delimiter:
            lines.append(self.delimiter.line)
        return sorted(lines)

    @property
    def header_and_rows(self) -> list[TableRow]:
        """Every line of it but the delimiter row."""
        return [self.header, *(old.row for old in self.generated_rows), *self.typed_rows]

    @property
    def intact_count(self) -> int:
        """How many generated rows have lost no word."""
        return sum(old.is_intact for old in self.generated_rows)


def edit_table(
    lines: Sequence[str],
    unclaimed: Sequence[int],
    slot: Slot,
    old_entries: list[RecordEntry],
    section_lines: range,
) -> Edit:
    """Plan the edit of a table. What was typed stays in its row and its column."""
    entries = slot_entries(slot)
    table = _find_table(lines, unclaimed, old_entries, section_lines)
    if table is None:
        return Edit((), new_lines(slot), entries)

    titles, *new_rows = table_rows(slot.text) or [[]]
    header, new_columns = _merge_header(table, titles)
    rows, leftover_entries = _merge_rows(table, new_rows, new_columns)
    entries = (entries or old_entries[:1]) + leftover_entries
    is_intact = table.intact_count == len(old_entries) - 1
    if slot.text and entries == old_entries and is_intact:
        return Edit(table.lines, None, entries)

    unused = _unused_columns(table, header, rows, new_columns)
    used = [column for column in header if column not in unused]
    if not rows and not any(header[column] for column in used):
        return Edit(table.lines, [], [])

    delimiter = dict(enumerate(table.delimiter.cells)) if table.delimiter else {}
    if not slot.text:
        # With no generated rows, every column stays, so that the table is found again.
        return Edit(table.lines, _format_table(header, delimiter, rows, list(header)), entries)
    new_delimiter = split_row(new_lines(slot)[1])
    delimiter.update(zip(new_columns, new_delimiter, strict=True))
    return Edit(table.lines, _format_table(header, delimiter, rows, used), entries)


# Finding the old table


def _find_table(
    lines: Sequence[str],
    unclaimed: Sequence[int],
    old_entries: Sequence[RecordEntry],
    section_lines: range,
) -> _TableInNote | None:
    """Find the generated table. A copy that a person keeps elsewhere is theirs."""
    if not old_entries:
        return None
    titles, *row_entries = old_entries

    def is_plausible(table: _TableInNote) -> bool:
        has_all_titles = len(table.columns) == len(titles)
        if table.intact_count:
            return True
        if table.header.line in section_lines:
            return has_all_titles or bool(table.generated_rows)
        return has_all_titles and not row_entries

    def rank(table: _TableInNote) -> tuple[bool, bool, int, int]:
        is_in_section = table.header.line in section_lines
        return table.intact_count > 0, is_in_section, table.intact_count, -table.header.line

    candidates = _candidate_tables(lines, unclaimed, titles, row_entries)
    return max(filter(is_plausible, candidates), key=rank, default=None)


def _candidate_tables(
    lines: Sequence[str],
    unclaimed: Sequence[int],
    titles: RecordEntry,
    row_entries: Sequence[RecordEntry],
) -> Iterator[_TableInNote]:
    """Yield a table for each line that has at least half of the generated titles."""
    rows = [TableRow(line, split_row(lines[line])) for line in unclaimed if "|" in lines[line]]
    delimiter_lines = {row.line for row in rows if DELIMITER_ROW.fullmatch(lines[row.line])}
    for index, header in enumerate(rows):
        if not contains_half(word_digests(lines[header.line]), flatten(titles)):
            continue
        columns = _find_columns(header, titles)
        if 2 * len(columns) < len(titles):
            continue
        delimiter, body = _split_body(rows[index + 1 :], delimiter_lines)
        generated_rows = _find_generated_rows(body, row_entries, list(columns.values()))
        table = _TableInNote(header, delimiter, columns, generated_rows, typed_rows=[])
        # Any other row belongs to the table if it directly follows one of the table's lines.
        table_lines = set(table.lines)
        for row in body:
            if row.line not in table_lines and row.line - 1 in table_lines:
                table.typed_rows.append(row)
                table_lines.add(row.line)
        yield table


def _split_body(
    rows: Sequence[TableRow], delimiter_lines: set[int]
) -> tuple[TableRow | None, list[TableRow]]:
    """Split the rows after a header into its delimiter row, and the rows up to the next header."""
    delimiter = None
    if rows and rows[0].line in delimiter_lines:
        delimiter, *rows = rows
    body = []
    for row in rows:
        is_next_header = row.line + 1 in delimiter_lines
        if is_next_header:
            break
        if row.line not in delimiter_lines:
            body.append(row)
    return delimiter, body


def _find_columns(header: TableRow, titles: RecordEntry) -> dict[Digests, int]:
    """Find each generated title's column: a cell that equals it, or else one with words added."""
    cells = row_entry(header.cells)
    columns = {title: cells.index(title) for title in titles if title in cells}
    for title in titles:
        if title in columns:
            continue
        for column, cell in enumerate(cells):
            if contains_in_order(cell, title) and column not in columns.values():
                columns[title] = column
                break
    return {title: columns[title] for title in titles if title in columns}


def _find_generated_rows(
    rows: Sequence[TableRow], entries: Sequence[RecordEntry], columns: Sequence[int]
) -> list[_GeneratedRow]:
    """Find the row of each entry, and what was typed in it. `columns` are the generated ones."""
    words_by_line = {}
    for row in rows:
        words_by_line[row.line] = flatten(row_entry(_reordered_cells(row, columns).values()))
    entry_by_line = _match_rows(rows, entries, words_by_line, key_column=columns[0])

    generated_rows = []
    for row in sorted(rows):
        entry = entry_by_line.get(row.line)
        if entry is None:
            continue
        cells = _reordered_cells(row, columns)
        texts = typed_text(list(cells.values()), flatten(entry))
        typed = {column: text for column, text in zip(cells, texts, strict=True) if text}
        is_intact = contains_in_order(words_by_line[row.line], flatten(entry))
        generated_rows.append(_GeneratedRow(row, entry, typed, is_intact))
    return generated_rows


def _reordered_cells(row: TableRow, columns: Sequence[int]) -> Cells:
    """Return a row's cells: those of the generated columns in their order, then the others."""
    others = [column for column in range(len(row.cells)) if column not in columns]
    return {column: row.cell(column) for column in (*columns, *others)}


def _match_rows(
    rows: Sequence[TableRow],
    entries: Sequence[RecordEntry],
    words_by_line: dict[int, Digests],
    key_column: int,
) -> dict[int, RecordEntry]:
    """Give each entry the line of a row with its key, or failing that, of a similar row."""
    lines_by_key: dict[Digests, list[int]] = defaultdict(list)
    for row in rows:
        lines_by_key[word_digests(row.cell(key_column))].append(row.line)

    entry_by_line: dict[int, RecordEntry] = {}
    unmatched = []
    for entry in entries:
        lines = [line for line in lines_by_key[entry[0]] if line not in entry_by_line]
        if not lines:
            unmatched.append(entry)
            continue
        generated = flatten(entry)
        intact = [line for line in lines if contains_in_order(words_by_line[line], generated)]
        best_lines = intact or lines
        entry_by_line[best_lines[0]] = entry

    # A person may have typed in the key's cell. Longer keys go first, as one may contain another.
    for entry in sorted(unmatched, key=lambda entry: -len(entry[0])):
        for line, words in words_by_line.items():
            if line in entry_by_line:
                continue
            if contains_in_order(words, entry[0]) and contains_half(words, flatten(entry)):
                entry_by_line[line] = entry
                break
    return entry_by_line


# Merging it with the new table


def _merge_header(table: _TableInNote, titles: Sequence[str]) -> tuple[Cells, list[int]]:
    """Return the merged header, and the column of each new title.

    A title that the note lacks goes at the end.
    """
    width = max(len(row.cells) for row in table.header_and_rows)
    header = {column: table.header.cell(column) for column in range(width)}
    new_columns = []
    for title in titles:
        column = table.columns.get(word_digests(title), len(header))
        header.setdefault(column, title)
        new_columns.append(column)
    return header, new_columns


def _merge_rows(
    table: _TableInNote, new_rows: Sequence[list[str]], new_columns: Sequence[int]
) -> tuple[list[Cells], list[RecordEntry]]:
    """Merge what was typed in the old rows into the new ones.

    An old row that has no successor stays if something was typed in it, with only that and its key.
    Returns all the rows, and an entry for each such leftover.
    """
    old_columns = list(table.columns.values())
    old_by_key: dict[Digests, list[_GeneratedRow]] = defaultdict(list)
    for old in table.generated_rows:
        old_by_key[old.entry[0]].append(old)

    rows = []
    for texts in new_rows:
        entry = row_entry(texts)
        cells = dict(zip(new_columns, texts, strict=True))
        if same_key := old_by_key[entry[0]]:
            old = same_key.pop(0)
            if old.entry == entry and old.is_intact and new_columns == old_columns:
                cells = dict(enumerate(old.row.cells))
            else:
                for column, typed in old.typed.items():
                    cells[column] = f"{cells.get(column, '')} {typed}".strip()
        rows.append(cells)

    key_column = old_columns[0]
    leftover_entries = []
    for old_rows in old_by_key.values():
        for old in old_rows:
            if old.typed:
                rows.append(old.typed | {key_column: old.row.cell(key_column)})
                leftover_entries.append(old.entry[:1])
    rows += [dict(enumerate(row.cells)) for row in table.typed_rows]
    return rows, leftover_entries


def _unused_columns(
    table: _TableInNote, header: Cells, rows: Sequence[Cells], new_columns: Sequence[int]
) -> set[int]:
    """Find the generated columns that the new table lacks, and in which nothing was typed."""
    unused = set()
    for title, column in table.columns.items():
        is_title_unchanged = word_digests(header[column]) == title
        is_empty = not any(row.get(column) for row in rows)
        if column not in new_columns and is_title_unchanged and is_empty:
            unused.add(column)
    return unused


def _format_table(
    header: Cells, delimiter: Cells, rows: Sequence[Cells], columns: Sequence[int]
) -> list[str]:
    def format_row(cells: Cells) -> str:
        return row_line([cells.get(column, "") for column in columns])

    dashes = "|".join(delimiter.get(column) or "---" for column in columns)
    return [format_row(header), f"|{dashes}|", *map(format_row, rows)]
