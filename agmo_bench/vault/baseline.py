"""Edit a baseline's text: put a run's values into the note as a person left it.

The Results table is the person's to edit, so it is no slot. It is changed here cell by cell, and
every remark, rule and extra column in it is kept.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from agmo_bench.errors import BenchError, NoteError
from agmo_bench.model import Limit, Metric, Run
from agmo_bench.report.escape import amount_cell_text, cell_text, inline
from agmo_bench.report.formatting import FIGURE_COLUMNS, NOTHING, format_limit
from agmo_bench.report.slots import Slot
from agmo_bench.report.tables import COMMENT, markdown_table
from agmo_bench.report.verdict import verdict_slots
from agmo_bench.rows.matching import differs_in_a_count, match_names, match_rows
from agmo_bench.settings.place import Place
from agmo_bench.units import (
    comparable,
    convert,
    parse_amount,
    scan_amount,
    split_bracketed_unit,
    to_si,
)
from agmo_bench.vault.format.former_names import add_former_name
from agmo_bench.vault.format.frontmatter import Frontmatter, set_properties
from agmo_bench.vault.format.outline import Outline, Table, title_key
from agmo_bench.vault.format.record import RecordEntry, read_record, row_entry
from agmo_bench.vault.format.results import (
    RESULT_COLUMNS,
    has_no_value,
    result_cells,
    result_tables,
)
from agmo_bench.vault.format.rules import is_automatic, split_limit
from agmo_bench.vault.format.run_note import command_slot, run_properties, source_slot
from agmo_bench.vault.format.sources import about_slot
from agmo_bench.vault.format.upgrades import OWN_LIMITS
from agmo_bench.vault.older.wording import with_baseline_title
from agmo_bench.vault.rewrite.note import rewrite, set_record_entries

Row = dict[str, str]  # its cells as they were typed, by their columns' keys

_GENERATED_NAMES_KEY = "rows"  # in the record: the rows' names that no person typed
_MEASURED_COLUMNS = ("metric", "value", "unit")
_RUN_ONLY_PROPERTIES = (
    "bench_status",
    "bench_regressions",
    "bench_ignore",
    "bench_backfilled",
    "bench_paired_commit",
    "bench_paired_command",
)


# The tables


class _EditableTable:
    """One Results table, whose rows and titles can be changed and written back."""

    def __init__(self, table: Table) -> None:
        self.lines = table.lines
        self.titles: dict[str, str] = {}  # by their columns' keys
        width = max(len(row.cells) for row in (table.header, *table.rows))
        for column in range(width):
            title = table.header.cell(column)
            key = title_key(split_bracketed_unit(title)[0])
            if key in self.titles:
                key = f"{key} {column}"
            self.titles[key] = title
        self.rows: list[Row] = []
        for row in table.rows:
            cells = {key: row.cell(column) for column, key in enumerate(self.titles)}
            if any(cells.values()):
                self.rows.append(cells)
        for title in RESULT_COLUMNS:
            self.titles.setdefault(title.casefold(), title)

    def markdown(self) -> str:
        """Write the table as it is now."""
        rows = []
        for row in self.rows:
            rows.append([row.get(key, "") for key in self.titles])
        right_aligned = (*FIGURE_COLUMNS, self.titles["value"])
        return markdown_table(list(self.titles.values()), rows, right_aligned)


def _read_tables(text: str, path: Path) -> list[_EditableTable]:
    return [_EditableTable(table) for table, _ in result_tables(Outline(text), path)]


def _write_tables(text: str, tables: Sequence[_EditableTable]) -> str:
    """Put each table back in the text that it was read from, at its header's line."""
    markdown_by_line = {table.lines[0]: table.markdown() for table in tables}
    removed = {line for table in tables for line in table.lines[1:]}
    lines = []
    for number, line in enumerate(text.split("\n")):
        if number not in removed:
            lines.append(markdown_by_line.get(number, line))
    return "\n".join(lines)


def _all_rows(tables: Iterable[_EditableTable]) -> list[Row]:
    return [row for table in tables for row in table.rows]


def _name_of(row: Row) -> str:
    return cell_text(row["metric"])


def row_names(text: str, path: Path) -> list[str]:
    """List the names of all a baseline's rows."""
    return list(map(_name_of, _all_rows(_read_tables(text, path))))


def names_with_values(text: str, path: Path) -> list[str]:
    """List the names of the rows that have a value. A row with no value is a person's remark."""
    rows = _all_rows(_read_tables(text, path))
    return [_name_of(row) for row in rows if not has_no_value(row["value"])]


def _ensure_record(text: str, path: Path) -> str:
    """Give a baseline of version 0.1 a record, before it changes."""
    if read_record(text) is not None:
        return text
    rows = _all_rows(_read_tables(text, path))
    own_limits = []
    if "bench_promoted" in Frontmatter(text).properties:
        own_limits = [row_entry([row["limit"]]) for row in rows if row.get("limit")]
    return set_record_entries(rewrite(text, []), OWN_LIMITS, own_limits)


def _ensure_results_table(text: str, path: Path) -> str:
    """Add an empty Results table to a baseline that has none."""
    if _read_tables(text, path):
        return text
    table = markdown_table(RESULT_COLUMNS, [])
    slot = Slot("results", table, "table", heading="Results", before=("Raw Output",))
    # It is taken off the record at once, since it is the person's to edit.
    text = set_record_entries(rewrite(text, [slot]), slot.key, [])
    if not _read_tables(text, path):
        problem = "a code block or a comment that is never closed hides its Results. Close it."
        raise NoteError(path, problem)
    return text


# New values


def with_values(
    text: str,
    path: Path,
    run: Run,
    drop: Collection[str],
    source_text: str,
    unchosen: Collection[str] = (),
) -> str:
    """Give a baseline's rows the values of a run, and add its new metrics to the last table.

    `drop` names the rows to retire, and `unchosen` the run's metrics that are not to be written.
    `source_text` is the run's note.
    """
    generated_names = (read_record(text) or {}).get(_GENERATED_NAMES_KEY)
    text = _ensure_results_table(_ensure_record(text, path), path)
    tables = _read_tables(text, path)

    chosen = {metric.name: metric for metric in run.metrics if metric.name not in unchosen}
    names = dict.fromkeys(map(_name_of, _all_rows(tables)))
    matches = match_rows(names, (metric.name for metric in run.metrics))
    metric_by_row = {row: chosen[name] for row, name in matches.items() if name in chosen}
    unplaced = dict(chosen)
    for table in tables:
        rows = []
        for row in table.rows:
            metric = metric_by_row.get(_name_of(row))
            if metric and metric.name in unplaced:
                del unplaced[metric.name]
                rows.append(_updated_row(row, metric, run))
            elif metric or _name_of(row) in drop:  # with a metric, it is that one's second row
                if _holds_typed_text(row, generated_names):
                    rows.append(_without_value(row))
            else:
                rows.append(row)
        table.rows = rows

    # On an undo the source is a former baseline, whose rows bring a person's cells back with them.
    source_rows = {_name_of(row): row for row in _all_rows(_read_tables(source_text, path))}
    for name, metric in unplaced.items():
        tables[-1].rows.append(_updated_row(source_rows.get(name, {}), metric, run))

    # A metric that follows a position in the output has a name that a person typed.
    extracted_names = [name for name in chosen if name not in run.readout.positions]
    entries = _generated_name_entries(tables, extracted_names, generated_names)
    return set_record_entries(_write_tables(text, tables), _GENERATED_NAMES_KEY, entries)


def _updated_row(row: Row, metric: Metric, run: Run) -> Row:
    """Give a row, which may be empty, a metric's value. No cell loses what a person typed."""
    unit_cell = row.get("unit", "") if row else inline(metric.unit)
    converted = _converted_to_unit_cell(metric, unit_cell)
    name, value, better, threshold = result_cells(converted, run.rule_for(metric))
    updated = dict(row)
    if is_automatic(row.get("better", "")):
        updated["better"] = better
    if is_automatic(row.get("threshold", "")):
        updated["threshold"] = threshold
    updated["metric"] = _updated_name_cell(row.get("metric", ""), metric) or name
    updated["value"] = _with_remark_of(value, row.get("value", ""), metric.unit)
    updated["unit"] = _updated_unit_cell(unit_cell, metric)
    return updated


def _updated_name_cell(cell: str, metric: Metric) -> str:
    """Return a row's name as it was typed, but with the counts in the metric's name."""
    old_name = cell_text(cell)
    if differs_in_a_count(old_name, metric.name):
        return cell.replace(inline(old_name), inline(metric.name))
    return cell


def _updated_unit_cell(cell: str, metric: Metric) -> str:
    """Return a row's new Unit cell.

    A Limit may take its unit from this cell, so it changes only if it does not fit the metric.
    """
    if not cell_text(cell) or comparable(_parse_unit(cell), metric.unit):
        return cell
    return _join_present(" ", inline(metric.unit), *re.findall(COMMENT, cell))


def _parse_unit(cell: str) -> str:
    amount = parse_amount(f"1 {cell_text(cell)}")
    return amount.unit if amount else ""


def _converted_to_unit_cell(metric: Metric, cell: str) -> Metric:
    """Convert a metric to the unit in its row's Unit cell, if that loses no digit."""
    unit = _parse_unit(cell)
    if not unit or not comparable(unit, metric.unit):
        return metric
    value = convert(metric.value, metric.unit, unit)
    is_exact = to_si(value, unit) == to_si(metric.value, metric.unit)
    return replace(metric, value=value, unit=unit) if is_exact else metric


def _with_remark_of(amount: str, old_cell: str, unit: str | None = None) -> str:
    """Write a cell with a new amount, and with whatever the old cell held beside its own."""
    return f"{amount} {_remark_in(old_cell, unit)}".strip()


def _remark_in(cell: str, unit: str | None = None) -> str:
    """Return what a cell holds beside its amount, in a form that may follow another amount.

    Words that read as a unit count as a remark if they do not fit `unit`.
    """
    comments = re.findall(COMMENT, cell)
    text = re.sub(COMMENT, "", cell).strip()
    amount = parse_amount(amount_cell_text(text))
    is_amount = amount is not None and (unit is None or comparable(amount.unit, unit))
    if has_no_value(text) or is_amount:
        remarks = re.findall(r"\(.*\)", text)
        if not remarks:
            remarks = [f"({spread})" for spread in re.findall(r"(?:±|\+/?-).*", text)]
    else:
        scanned = scan_amount(text)
        amount_end = scanned[1] if scanned else 0
        words = text[amount_end:].strip()
        remarks = [f"({words})"] if words else []
    return " ".join(remarks + comments)


def _join_present(separator: str, *texts: str) -> str:
    return separator.join(text for text in texts if text)


def _holds_typed_text(row: Row, generated_names: Collection[RecordEntry] | None) -> bool:
    """Tell whether a row holds anything of a person's, so that it must stay when it is retired."""
    if _remark_in(row["value"]) or _typed_cells(row):
        return True
    return generated_names is not None and row_entry([row["metric"]]) not in generated_names


def _typed_cells(row: Row) -> Row:
    """Return the cells that a person filled in, apart from the name, the value and the unit."""
    others = {key: cell for key, cell in row.items() if key not in _MEASURED_COLUMNS}
    return {key: cell for key, cell in others.items() if not is_automatic(cell)}


def _without_value(row: Row) -> Row:
    return row | {"value": _with_remark_of(NOTHING, row["value"])}


def _generated_name_entries(
    tables: Sequence[_EditableTable],
    extracted_names: Iterable[str],
    old_entries: Sequence[RecordEntry] | None,
) -> list[RecordEntry]:
    """Make an entry for each row's name that no person typed.

    Where the record had no such entries, every name counts as generated.
    """
    present = [row_entry([row["metric"]]) for row in _all_rows(tables)]
    generated = set(present if old_entries is None else old_entries)
    generated.update(row_entry([inline(name)]) for name in extracted_names)
    return [entry for entry in present if entry in generated and entry[0]]


# Other edits


def with_explicit_limits(text: str, path: Path, limits: Mapping[str, Limit]) -> str:
    """Write these rows' limits with their signs and units, so that they depend on no other cell."""
    tables = _read_tables(text, path)
    for row in _all_rows(tables):
        limit = limits.get(_name_of(row))
        if limit and row.get("limit"):
            _, old_amount = split_limit(row["limit"])
            row["limit"] = _with_remark_of(inline(format_limit(limit)), old_amount)
    return _write_tables(text, tables)


def with_rows_renamed(text: str, path: Path, renames: Mapping[str, str]) -> str:
    """Rename a baseline's rows, and add each old name to its row's Was cell.

    Where the new name has a row already, the two become one. Where neither name has a row, one is
    added without a value.
    """
    if not renames:
        return text
    text = _ensure_results_table(_ensure_record(text, path), path)
    tables = _read_tables(text, path)
    rows: dict[str, tuple[_EditableTable, Row]] = {}  # by name, each with its table
    for table in tables:
        rows |= {_name_of(row): (table, row) for row in table.rows}

    for old_name, new_name in renames.items():
        existing_name = match_names([new_name], rows.keys() - renames.keys()).get(new_name)
        if old_name in rows and existing_name:
            table, row = rows[old_name]
            other_table, other_row = rows[existing_name]
            row |= _merge_rows(row, other_row)
            other_table.rows.remove(other_row)
            table.titles |= other_table.titles
        elif old_name in rows:
            table, row = rows[old_name]
            row["metric"] = _renamed_cell(row["metric"], old_name, new_name)
        elif existing_name:
            table, row = rows[existing_name]
        else:
            table = tables[-1]
            row = {"metric": inline(new_name), "value": NOTHING}
            table.rows.append(row)
        table.titles.setdefault("was", "Was")
        row["was"] = add_former_name(row.get("was", ""), old_name)
    return _write_tables(text, tables)


def _renamed_cell(cell: str, old_name: str, new_name: str) -> str:
    """Replace the name in a cell, and keep any emphasis or comment around it."""
    if inline(old_name) in cell:
        return cell.replace(inline(old_name), inline(new_name))
    return inline(new_name)


def _merge_rows(old: Row, new: Row) -> Row:
    """Merge two rows of one metric, with what a person typed in either. Raises if they disagree."""
    merged = old | {key: cell for key, cell in new.items() if not is_automatic(cell)}
    merged["was"] = _join_present(", ", old.get("was", ""), new.get("was", ""))
    merged["value"] = _with_remark_of(new["value"], old["value"])
    for key, cell in _typed_cells(old).items():
        if key != "was" and merged[key] != cell:
            raise BenchError(
                f"The baseline has rows for both {_name_of(old)} and {_name_of(new)}, and their "
                f"{key.title()} cells differ. Empty one of the two, and rename again."
            )
    return merged


def with_provenance(text: str, run: Run, place: Place, source: str) -> str:
    """Say in a baseline which run its values came from, and remove what only a run's note has."""
    no_verdict = verdict_slots(None, None)
    slots = [*no_verdict, source_slot(run, place, source), command_slot(run), about_slot(run)]
    properties = run_properties(run, place.project)
    properties |= dict.fromkeys(_RUN_ONLY_PROPERTIES)  # None removes them
    properties["bench_source"] = source
    text = set_properties(rewrite(text, slots), properties)
    return with_baseline_title(text)
