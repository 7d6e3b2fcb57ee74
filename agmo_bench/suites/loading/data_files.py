"""Read the rows of a JSONL, JSON or CSV file, as programs and spreadsheets save them."""

import csv
import io
import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from pathlib import Path

from agmo_bench.errors import NoteError
from agmo_bench.suites.fields.rows import DataRow, column_name
from agmo_bench.vault.files import decode, read_bytes

_MAX_BYTES = 500 * 10**6
_MAX_TITLE_ROWS = 20
_DELIMITERS = ",;\t|"
_BINARY_SIGNATURES = (
    b"PK\x03\x04",  # xlsx and ods
    b"\xd0\xcf\x11\xe0",  # xls
    b"PAR1",  # Parquet
    b"\x1f\x8b",  # gzip
)
_Record = tuple[str, object]  # its place, such as "line 4", and its value


def read_rows(path: Path, used_columns: Collection[str]) -> list[DataRow]:
    """Read a data set's rows.

    `used_columns` are those that the suite names. They tell a CSV file's header from a title.
    """
    data = read_bytes(path, _MAX_BYTES)
    if data.startswith(_BINARY_SIGNATURES):
        problem = "it is a workbook or an archive, not text. Save it as CSV UTF-8 or as JSONL."
        raise NoteError(path, problem)
    text = decode(path, data)
    if "\0" in text:
        raise NoteError(path, "not UTF-8 text. Save it as UTF-8.")

    is_json = path.suffix.casefold() in (".json", ".jsonl", ".ndjson")
    records = _json_records(path, text) if is_json else _csv_records(path, text, used_columns)
    columns: dict[str, None] = {}  # an ordered set, which all rows share
    rows = []
    for place, record in records:
        if not isinstance(record, dict):
            example = '{"question": "...", "answer": "..."}'
            raise NoteError(path, f"{place} is not a JSON object. Write each row as {example}.")
        cells = {column_name(name): value for name, value in record.items()}
        columns |= dict.fromkeys(cells)
        rows.append(DataRow(f"{place} of {path.name}", cells, columns))
    if not rows:
        raise NoteError(path, "it has no rows. Add one for each case.")
    return rows


def _parse_json(path: Path, text: str, first_line: int) -> object:
    try:
        return json.loads(text, parse_float=Decimal)  # 4.50 stays 4.50
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise NoteError(path, f"not valid JSON ({error.msg}). Fix this line.", line) from None
    except (ValueError, RecursionError):
        problem = "a value is too long or nested too deeply. Shorten it."
        raise NoteError(path, problem, first_line) from None


def _json_records(path: Path, text: str) -> list[_Record]:
    """Read one object a line, or else one JSON document that holds the rows."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        return []
    first_line = lines[0][1].strip()
    starts_with_whole_object = first_line.startswith("{") and first_line.endswith("}")
    is_one_line_document = len(lines) == 1 and path.suffix.casefold() == ".json"
    if starts_with_whole_object and not is_one_line_document:
        return [(f"line {number}", _parse_json(path, line, number)) for number, line in lines]

    rows = _rows_in_document(path, _parse_json(path, text, 1))
    return [(f"row {number}", row) for number, row in enumerate(rows, 1)]


def _rows_in_document(path: Path, document: object) -> list[object]:
    """Return the document's list, or its one list of objects, or else the document as one row."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return [document]

    lists = {}
    for name, value in document.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            lists[name] = value
    if len(lists) > 1:
        names = ", ".join(lists)
        problem = f"it holds several lists of rows ({names}). Save one in a file of its own."
        raise NoteError(path, problem)
    return next(iter(lists.values()), [document])


def _csv_lines(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not blank, with the line that it starts on."""
    csv.field_size_limit(_MAX_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, [cell.rstrip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error:
        problem = 'a quote is not closed where its cell ends. Inside a quoted cell, write " as "".'
        raise NoteError(path, problem, line) from None


def _find_header(path: Path, text: str, used_columns: Collection[str]) -> tuple[str, int]:
    """Return the delimiter and the header's line.

    The header has most of the used columns. On a tie, it is the first line, and then the widest.
    """
    best_rank = None
    header = (",", 1)
    for delimiter in _DELIMITERS:
        with suppress(NoteError):  # quotes seem misplaced under the wrong delimiter
            for line, cells in islice(_csv_lines(path, text, delimiter), _MAX_TITLE_ROWS):
                names = {column_name(cell) for cell in cells}
                rank = (len(names.intersection(used_columns)), -line, len(cells))
                if best_rank is None or rank > best_rank:
                    best_rank = rank
                    header = (delimiter, line)
    return header


def _csv_records(path: Path, text: str, used_columns: Collection[str]) -> Iterator[_Record]:
    delimiter, header_line = _find_header(path, text, used_columns)
    names: list[str] = []
    for line, cells in _csv_lines(path, text, delimiter):
        if line < header_line:
            continue
        as_names = [column_name(cell) for cell in cells]
        if line == header_line:
            names = as_names
            duplicates = [name for name in names if name and names.count(name) > 1]
            if duplicates:
                raise NoteError(path, f"two columns are called {duplicates[0]}. Rename one.", line)
            continue
        if as_names == names:  # the header again
            continue

        if any(cells[len(names) :]):
            problem = (
                "this row has more cells than the header. "
                f"Put a text that holds {delimiter!r} in quotes."
            )
            raise NoteError(path, problem, line)
        cells += [""] * (len(names) - len(cells))
        record = {name: cell for name, cell in zip(names, cells, strict=False) if name}
        yield f"line {line}", record
