"""A data set as a source of cases: each row fills a template, which takes the place of a note."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import NoteError
from agmo_bench.settings.names import to_folder_name
from agmo_bench.suites.fields.field import Field, parse_field, without_empty
from agmo_bench.suites.fields.rows import PLACEHOLDER, DataRow, cell_text, column_name
from agmo_bench.suites.fields.settings import Findings
from agmo_bench.suites.loading import evals
from agmo_bench.suites.loading.data_files import read_rows
from agmo_bench.suites.model import fingerprint

_DATA_SET_KEYS = ("file", "prompt", "id", "sample", "seed")
_MAX_SLUG_LENGTH = 32


class RowCase(NamedTuple):
    """What a row gives in place of a case's note and folder."""

    prompt: str
    fields: dict[str, Field]
    files: dict[str, Path]


class DataSet:
    """One item of `cases` in suite.md: a file of rows, and the template that they fill."""

    def __init__(self, field: Field, folder: Path, case_keys: Collection[str]) -> None:
        """Read the settings and the file. Raise NoteError for an error in either."""
        parts = {"file": field} if field.is_text else field.settings((*_DATA_SET_KEYS, *case_keys))
        parts = without_empty(parts)
        if "file" not in parts:
            example = '{file: questions.csv, prompt: "{question}", checks: [...]}'
            raise field.error(f"cases needs a file, as in {example}.")
        self._field = field
        self._parts = parts
        self._path = parts["file"].existing_file(folder)
        self._prompt = parts["prompt"].text() if "prompt" in parts else "{prompt}"
        self._prompt_field = parts.get("prompt", field)
        self._template = {key: part for key, part in parts.items() if key not in _DATA_SET_KEYS}

        placeholders = PLACEHOLDER.finditer(f"{self._prompt} {field.untyped()}")
        used_columns = {column_name(match["name"]) for match in placeholders if match["name"]}
        self._rows = read_rows(self._path, used_columns)
        self._is_evals = evals.is_evals_file(self._path, self._rows)

    def sampled_rows(self, findings: Findings) -> dict[str, DataRow]:
        """Return the rows of the sample by name, or all rows if no sample is asked for.

        A row's rank in the draw depends only on the seed and the row's name.
        """
        rows = self._rows_by_name()
        if "sample" not in self._parts:
            return rows
        sample = self._parts["sample"]
        seed = self._parts["seed"].text() if "seed" in self._parts else "0"
        if not re.fullmatch(r"[1-9]\d{0,8}", sample.text()):
            raise sample.error("sample must be a number of rows, such as 50.")
        size = int(sample.text())
        if size > len(rows):
            problem = f"{self._path.name} has only {len(rows)} rows, so all are taken."
            findings.warnings.append(sample.error(problem))

        shuffled = sorted(rows, key=lambda name: fingerprint(seed, name))
        drawn = set(shuffled[:size])
        return {name: row for name, row in rows.items() if name in drawn}

    def _rows_by_name(self) -> dict[str, DataRow]:
        """Name each row by its id, or else by its question.

        A row's number would not do, since it changes when a row is inserted above.
        """
        rows: dict[str, DataRow] = {}
        by_folded_name: dict[str, DataRow] = {}
        copies: Counter[str] = Counter()
        for row in self._rows:
            name = to_folder_name(self._id_of(row).strip())
            if not name:
                with self._prompt_field.for_row(row).locating_row_errors():
                    name = _name_from_cells(row.cells_used_by(self._prompt))
                copies[name] += 1
                if copies[name] > 1:
                    name += f"-{copies[name]}"

            earlier = by_folded_name.get(name.casefold())
            if earlier:
                problem = f"{earlier.place} and {row.place} are both called {name}."
                raise NoteError(self._path, f"{problem} Give each its own id.")
            by_folded_name[name.casefold()] = row
            rows[name] = row
        return rows

    def _id_of(self, row: DataRow) -> str:
        if "id" in self._parts:
            return self._parts["id"].for_row(row).text()
        return cell_text(row.cells.get("id"))

    def fill_template(self, row: DataRow, has_judge: bool) -> RowCase:
        """Return the prompt, settings and files of a row's case. Raise NoteError for a bad row."""
        prompt = self._fill_prompt(row)
        fields = {key: part.for_row(row) for key, part in self._template.items()}
        if "category" not in fields and cell_text(row.cells.get("category")).strip():
            fields["category"] = parse_field('"{category}"', self._path).for_row(row)
        if not self._is_evals:
            return RowCase(prompt.strip("\n"), fields, {})

        if not has_judge:
            raise self._field.error(
                f"only a judge can tell whether what {self._path.name} expects is met. Add one."
            )
        files = evals.input_files(row, self._path)
        if files:
            prompt += f"\n\nInput files: {', '.join(files)}"
        return RowCase(prompt.strip("\n"), evals.grading_fields(row, self._path) | fields, files)

    def _fill_prompt(self, row: DataRow) -> str:
        field = self._prompt_field.for_row(row)
        with field.locating_row_errors():
            prompt = row.fill(self._prompt, allow_empty=True)
            cells = row.cells_used_by(self._prompt)
        if not cells:
            raise field.error(
                "the prompt names no column, so all cases would be alike. "
                "Add one, as in {question}."
            )
        if not any(cell.strip() for cell in cells):
            raise field.error("the row has nothing for the prompt. Fill it in, or delete the row.")
        return prompt


def _name_from_cells(cells: Iterable[str]) -> str:
    """Make a case's name from the first words of its cells and a hash of all of them."""
    texts = [cell.strip() for cell in cells]
    start = " ".join(texts)[: 4 * _MAX_SLUG_LENGTH]
    words = re.findall(r"[^\W_]+", start.casefold())
    slug = "-".join(words)[:_MAX_SLUG_LENGTH].strip("-") or "row"
    return to_folder_name(f"{slug}-{fingerprint(*texts)[:8]}")
