"""The rows of a JSONL, JSON or CSV file, as programs and spreadsheets save them."""

import csv
import io
import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from pathlib import Path

from agmo_bench.errors import NoteError
from agmo_bench.suites.rows import DataRow, column_name
from agmo_bench.vault.files import decode, read_bytes

_MOST_BYTES = 500 * 10**6
_MOST_TITLE_ROWS = 20
_DELIMITERS = ",;\t|"
# Xlsx and ods, xls, Parquet, gzip.
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b")
Record = tuple[str, object]  # where it stands, and what


def read_rows(path: Path, wanted: Collection[str]) -> list[DataRow]:
    """Read a data set's rows.

    `wanted` are the columns that the suite names, by which a CSV file's header is told from a
    title.
    """
    data = read_bytes(path, _MOST_BYTES)
    if data.startswith(_WORKBOOKS):
        raise NoteError(
            path, "a workbook or an archive, and not text. Save it as CSV UTF-8 or as JSONL."
        )
    text = decode(path, data)
    if "\0" in text:
        raise NoteError(path, "not UTF-8 text. Save it as UTF-8.")
    is_json = path.suffix.casefold() in (".json", ".jsonl", ".ndjson")
    columns: dict[str, None] = {}
    rows = []
    for where, record in _json_records(path, text) if is_json else _csv_records(path, text, wanted):
        if not isinstance(record, dict):
            raise NoteError(
                path,
                f'{where} is no object. Write each row as {{"question": "...", "answer": "..."}}.',
            )
        cells = {column_name(name): value for name, value in record.items()}
        columns |= dict.fromkeys(cells)
        rows.append(DataRow(f"{where} of {path.name}", cells, columns))
    if not rows:
        raise NoteError(path, "it has no rows. Add one for each case.")
    return rows


def _parsed(path: Path, text: str, first_line: int) -> object:
    try:
        return json.loads(text, parse_float=Decimal)  # 4.50 stays 4.50
    except json.JSONDecodeError as error:
        raise NoteError(
            path, f"not valid JSON ({error.msg}). Mend it.", first_line + error.lineno - 1
        ) from None
    except (ValueError, RecursionError):
        raise NoteError(
            path, "a value is too long or nested too deeply. Shorten it.", first_line
        ) from None


def _json_records(path: Path, text: str) -> list[Record]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    is_one_a_line = not lines or (
        lines[0][1].strip().startswith("{") and lines[0][1].strip().endswith("}")
    )
    if is_one_a_line and (len(lines) != 1 or path.suffix.casefold() != ".json"):
        return [(f"line {number}", _parsed(path, line, number)) for number, line in lines]
    whole = _parsed(path, text, 1)
    if isinstance(whole, dict):
        lists = {
            name: rows
            for name, rows in whole.items()
            if isinstance(rows, list) and rows and isinstance(rows[0], dict)
        }
        if len(lists) > 1:
            raise NoteError(
                path,
                f"it holds several lists of rows ({', '.join(lists)}). "
                "Save one in a file of its own.",
            )
        whole = next(iter(lists.values()), [whole])
    return [
        (f"row {number}", row)
        for number, row in enumerate(whole if isinstance(whole, list) else [whole], 1)
    ]


def _csv_lines(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not blank, with the line that it starts on."""
    csv.field_size_limit(_MOST_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, [cell.rstrip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error:
        problem = 'a quote is not closed where its cell ends. Inside a quoted cell, write " as "".'
        raise NoteError(path, problem, line) from None


def _header(path: Path, text: str, wanted: Collection[str]) -> tuple[str, int]:
    """The delimiter and the line that give most of the wanted columns, or else the most columns."""
    best = (0, 0, 0)
    found = (",", 1)
    for delimiter in _DELIMITERS:
        with suppress(NoteError):  # quotes seem misplaced under the wrong delimiter
            for line, cells in islice(_csv_lines(path, text, delimiter), _MOST_TITLE_ROWS):
                fit = len(set(map(column_name, cells)).intersection(wanted)), -line, len(cells)
                if fit > best or not any(best):
                    best = fit
                    found = (delimiter, line)
    return found


def _csv_records(path: Path, text: str, wanted: Collection[str]) -> Iterator[Record]:
    delimiter, header_line = _header(path, text, wanted)
    names: list[str] = []
    for line, cells in _csv_lines(path, text, delimiter):
        if line == header_line:
            names = list(map(column_name, cells))
            if twice := [name for name in names if name and names.count(name) > 1]:
                raise NoteError(path, f"two columns are called {twice[0]}. Rename one.", line)
        elif line > header_line and list(map(column_name, cells)) != names:
            if any(cells[len(names) :]):
                problem = f"this row has more cells than the header. Put a text that holds {delimiter!r} in quotes."
                raise NoteError(path, problem, line)
            cells += [""] * (len(names) - len(cells))
            yield (
                f"line {line}",
                {name: cell for name, cell in zip(names, cells, strict=False) if name},
            )
