"""The text of a new baseline: a run's values, in the note as a person left it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from agmo_bench.errors import BenchError, NoteError
from agmo_bench.model import Limit, Metric, Run
from agmo_bench.report.escape import inline, plain, plain_amount
from agmo_bench.report.figures import FIGURE_COLUMNS, NOTHING, shown_limit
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
from agmo_bench.vault.format.former_names import with_name
from agmo_bench.vault.format.frontmatter import Frontmatter, set_properties
from agmo_bench.vault.format.outline import Outline, Table, title_key
from agmo_bench.vault.format.record import Entry, record_of, row_entry
from agmo_bench.vault.format.results import (
    RESULT_COLUMNS,
    has_no_value,
    result_cells,
    result_tables,
)
from agmo_bench.vault.format.rules import is_our_guess, split_limit
from agmo_bench.vault.format.run_note import command_slot, run_properties, source_slot
from agmo_bench.vault.format.sources import about_slot
from agmo_bench.vault.format.upgrades import OWN_LIMITS
from agmo_bench.vault.older.wording import with_baseline_title
from agmo_bench.vault.rewrite.note import put_on_record, rewrite

Cells = dict[str, str]  # a row, by its columns' keys
_ROWS = "rows"  # the record's key for the names that we wrote
_OF_THE_RUN = (
    "bench_status",
    "bench_regressions",
    "bench_ignore",
    "bench_backfilled",
    "bench_paired_commit",
    "bench_paired_command",
)


class _Results:
    """One Results table, with its cells as they were typed."""

    def __init__(self, table: Table) -> None:
        self.lines = table.lines
        self.titles: Cells = {}
        for column in range(max(len(row.cells) for row in (table.header, *table.rows))):
            title = table.header.cell(column)
            key = title_key(split_bracketed_unit(title)[0])
            self.titles[f"{key} {column}" if key in self.titles else key] = title
        rows = [
            {key: row.cell(column) for column, key in enumerate(self.titles)} for row in table.rows
        ]
        self.rows = [row for row in rows if any(row.values())]
        for title in RESULT_COLUMNS:
            self.titles.setdefault(title.casefold(), title)

    def markdown(self) -> str:
        rows = [[row.get(key, "") for key in self.titles] for row in self.rows]
        return markdown_table(
            list(self.titles.values()), rows, (*FIGURE_COLUMNS, self.titles["value"])
        )


def _tables(text: str, path: Path) -> list[_Results]:
    return [_Results(table) for table, _ in result_tables(Outline(text), path)]


def row_names(text: str, path: Path) -> list[str]:
    return [plain(row["metric"]) for table in _tables(text, path) for row in table.rows]


def names_with_values(text: str, path: Path) -> list[str]:
    """List the names of the rows that have a value. A row with no value is a person's remark."""
    return [
        plain(row["metric"])
        for table in _tables(text, path)
        for row in table.rows
        if not has_no_value(row["value"])
    ]


def _remark_on_value(cell: str, unit: str | None) -> str:
    """What a Value cell holds beside its amount, in a form that may follow another amount."""
    comments = re.findall(COMMENT, cell)
    rest = re.sub(COMMENT, "", cell).strip()
    amount = parse_amount(plain_amount(rest))
    if has_no_value(rest) or (amount and (unit is None or comparable(amount.unit, unit))):
        remarks = re.findall(r"\(.*\)", rest) or [
            f"({spread})" for spread in re.findall(r"(?:±|\+/?-).*", rest)
        ]
    else:
        scanned = scan_amount(rest)
        words = rest[scanned[1] if scanned else 0 :].strip()
        remarks = [f"({words})"] if words else []
    return " ".join([*remarks, *comments])


def _name_cell(cell: str, metric: Metric) -> str:
    """Give a row's name as it was typed, but with today's counts."""
    was = plain(cell)
    return (
        cell.replace(inline(was), inline(metric.name))
        if differs_in_a_count(was, metric.name)
        else cell
    )


def _unit_cell(cell: str, metric: Metric) -> str:
    """Give a row's new Unit cell.

    A Limit may take its unit from this cell, so it changes only where it no longer fits.
    """
    if not plain(cell) or comparable(_unit_in(cell), metric.unit):
        return cell
    return " ".join(filter(None, [inline(metric.unit), *re.findall(COMMENT, cell)]))


def _unit_in(cell: str) -> str:
    amount = parse_amount(f"1 {plain(cell)}")
    return amount.unit if amount else ""


def _in_the_rows_unit(metric: Metric, cell: str) -> Metric:
    """Convert a value to the Unit cell's unit, where no digit is lost."""
    unit = _unit_in(cell)
    if not unit or not comparable(unit, metric.unit):
        return metric
    value = convert(metric.value, metric.unit, unit)
    is_exact = to_si(value, unit) == to_si(metric.value, metric.unit)
    return replace(metric, value=value, unit=unit) if is_exact else metric


def _updated(row: Cells, metric: Metric, run: Run) -> Cells:
    """Give a row a metric's value. Of its other cells, only our own guesses change."""
    unit = row.get("unit", "") if row else inline(metric.unit)
    shown = _in_the_rows_unit(metric, unit)
    name, value, better, threshold = result_cells(shown, run.rule_for(metric))
    updated = dict(row)
    for key, guess in (("better", better), ("threshold", threshold)):
        if is_our_guess(row.get(key, "")):
            updated[key] = guess
    updated["metric"] = _name_cell(row.get("metric", ""), metric) or name
    updated["value"] = f"{value} {_remark_on_value(row.get('value', ''), metric.unit)}".strip()
    updated["unit"] = _unit_cell(unit, metric)
    return updated


def with_limits_spelled(text: str, path: Path, limits: Mapping[str, Limit]) -> str:
    """Write these rows' limits with their signs and units, so that they depend on no other cell."""
    tables = _tables(text, path)
    for row in (row for table in tables for row in table.rows):
        limit = limits.get(plain(row["metric"]))
        if limit and row.get("limit"):
            remark = _remark_on_value(split_limit(row["limit"])[1], None)
            row["limit"] = f"{inline(shown_limit(limit))} {remark}".strip()
    return _with_tables(text, tables)


def _retired(row: Cells, our_names: Collection[Entry] | None) -> list[Cells]:
    """Give what is left of a row that goes.

    A row that is no longer measured stays, without a value, for as long as it holds something of a
    person's.
    """
    remark = _remark_on_value(row["value"], None)
    others = [
        cell
        for key, cell in row.items()
        if key not in ("metric", "value", "unit") and not is_our_guess(cell)
    ]
    is_renamed = our_names is not None and row_entry([row["metric"]]) not in our_names
    return (
        [row | {"value": f"{NOTHING} {remark}".strip()}] if remark or others or is_renamed else []
    )


def _with_a_record(text: str, path: Path) -> str:
    """Give a baseline of version 0.1 a record, before it changes."""
    if record_of(text) is not None:
        return text
    was_ours = "bench_promoted" in Frontmatter(text).properties
    limits = [
        row["limit"]
        for table in _tables(text, path)
        for row in table.rows
        if was_ours and row.get("limit")
    ]
    return put_on_record(rewrite(text, []), OWN_LIMITS, [row_entry([cell]) for cell in limits])


def with_values(
    text: str,
    path: Path,
    run: Run,
    drop: Collection[str],
    source_text: str,
    unchosen: Collection[str] = (),
) -> str:
    """Rows take the run's values, rows named in `drop` are retired, and new metrics join the last
    table.

    `unchosen` names the run's metrics that are not to be written.
    """
    our_names = (record_of(text) or {}).get(_ROWS)
    text = _with_a_record(text, path)
    if not _tables(text, path):
        blank = Slot(
            "results", markdown_table(RESULT_COLUMNS, []), "table", "Results", ("Raw Output",)
        )
        # From now on it is the person's to edit.
        text = put_on_record(rewrite(text, [blank]), blank.key, [])
    tables = _tables(text, path)
    if not tables:
        raise NoteError(
            path, "a code block or a comment that is never closed hides its Results. Close it."
        )
    waiting = {metric.name: metric for metric in run.metrics if metric.name not in unchosen}
    read = [name for name in waiting if name not in run.readout.positions]  # the others were typed
    names = dict.fromkeys(plain(row["metric"]) for table in tables for row in table.rows)
    pairs = match_rows(names, (metric.name for metric in run.metrics))
    pairs = {row: name for row, name in pairs.items() if name in waiting}
    for table in tables:
        rows = table.rows
        table.rows = []
        for row in rows:
            name = plain(row["metric"])
            if pairs.get(name) in waiting:
                table.rows.append(_updated(row, waiting.pop(pairs[name]), run))
            elif name in drop or name in pairs:  # the second of two rows for one metric
                table.rows += _retired(row, our_names)
            else:
                table.rows.append(row)
    # On an undo, the rows that come back bring a person's cells with them.
    former = {
        plain(row["metric"]): row for table in _tables(source_text, path) for row in table.rows
    }
    tables[-1].rows += [
        _updated(former.get(name, {}), metric, run) for name, metric in waiting.items()
    ]
    return put_on_record(
        _with_tables(text, tables), _ROWS, _names_on_record(tables, read, our_names)
    )


def _with_tables(text: str, tables: Sequence[_Results]) -> str:
    written = {table.lines[0]: table.markdown() for table in tables}
    gone = {line for table in tables for line in table.lines[1:]}
    return "\n".join(
        written.get(number, line)
        for number, line in enumerate(text.split("\n"))
        if number not in gone
    )


def _merged(old: Cells, new: Cells) -> Cells:
    """Two rows of one metric, with what a person typed in either."""
    merged = old | {key: cell for key, cell in new.items() if not is_our_guess(cell)}
    merged["was"] = ", ".join(filter(None, (old.get("was"), new.get("was"))))
    merged["value"] = f"{new['value']} {_remark_on_value(old['value'], None)}".strip()
    for key, cell in old.items():
        if (
            key not in ("metric", "value", "unit", "was")
            and not is_our_guess(cell)
            and merged[key] != cell
        ):
            raise BenchError(
                f"The baseline has rows for both {plain(old['metric'])} and "
                f"{plain(new['metric'])}, and their "
                f"{key.title()} cells differ. Empty one of the two, and rename again."
            )
    return merged


def with_rows_renamed(text: str, path: Path, renames: Mapping[str, str]) -> str:
    """Rename a baseline's rows.

    Each old name goes to the Was cell. Where the new name has a row already, the two become one.
    """
    if not renames:
        return text
    text = _with_a_record(text, path)
    tables = _tables(text, path)
    rows = {plain(row["metric"]): (table, row) for table in tables for row in table.rows}
    for old, new in renames.items():
        twin = match_names([new], rows.keys() - renames.keys()).get(new)
        table, row = rows.get(old) or rows.get(twin or old) or (tables[-1], {})
        if not row:
            row |= {"metric": inline(new), "value": NOTHING}
            table.rows.append(row)
        elif twin and old in rows:
            its_table, its_row = rows[twin]
            row |= _merged(row, its_row)
            its_table.rows.remove(its_row)
            table.titles = table.titles | its_table.titles
        elif not twin:
            cell = row["metric"]
            row["metric"] = (
                cell.replace(inline(old), inline(new)) if inline(old) in cell else inline(new)
            )
        table.titles.setdefault("was", "Was")
        row["was"] = with_name(row.get("was", ""), old)
    return _with_tables(text, tables)


def _names_on_record(
    tables: Sequence[_Results], read: Sequence[str], before: Sequence[Entry] | None
) -> list[Entry]:
    """List the rows' names that we wrote.

    Without a record from before, every name that is there counts as ours.
    """
    present = [row_entry([row["metric"]]) for table in tables for row in table.rows]
    ours = {*(present if before is None else before), *(row_entry([inline(name)]) for name in read)}
    return [entry for entry in present if entry in ours and entry[0]]


def with_provenance(text: str, run: Run, place: Place, source: str) -> str:
    """Says where the values came from, and takes out what described the run before."""
    text = rewrite(
        text,
        [
            *verdict_slots(None, None),
            source_slot(run, place, source),
            command_slot(run),
            about_slot(run),
        ],
    )
    properties = (
        run_properties(run, place.project) | dict.fromkeys(_OF_THE_RUN) | {"bench_source": source}
    )
    return with_baseline_title(set_properties(text, properties))
