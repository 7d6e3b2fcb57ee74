"""A data set in place of case files: each row fills one template, and so becomes what a case's note
would be.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import NoteError
from agmo_bench.settings.names import fit_name
from agmo_bench.suites import evals
from agmo_bench.suites.data_files import read_rows
from agmo_bench.suites.fields import Field, Findings, typed_field
from agmo_bench.suites.model import fingerprint
from agmo_bench.suites.rows import PLACEHOLDER, DataRow, as_text, column_name

_OWN_KEYS = ("file", "prompt", "id", "sample", "seed")
_LONGEST_HINT = 32


class RowCase(NamedTuple):
    prompt: str
    fields: dict[str, Field]
    files: dict[str, Path]


class DataSet:
    """Raises NoteError for a fault of the whole set, and `case` for that of one row."""

    def __init__(self, field: Field, folder: Path, case_keys: Collection[str]) -> None:
        self.field = field
        parts = {"file": field} if field.is_text else field.settings((*_OWN_KEYS, *case_keys))
        self.parts = {name: part for name, part in parts.items() if not part.is_empty}
        if "file" not in self.parts:
            raise field.fault(
                'cases needs a file, as in {file: questions.csv, prompt: "{question}", checks: [...]}.'
            )
        self.path = folder / self.parts["file"].text().removeprefix("{suite}/")
        if not self.path.is_file():
            raise self.parts["file"].fault(
                f"there is no file {self.path}. Give its path from the suite's folder."
            )
        self.prompt = self.parts["prompt"].text() if "prompt" in self.parts else "{prompt}"
        named = PLACEHOLDER.finditer(f"{self.prompt} {field.texts()}")
        self.rows = read_rows(
            self.path, {column_name(found["name"]) for found in named if found["name"]}
        )
        self.is_evals = evals.is_evals(self.path, self.rows)
        self.template = {name: part for name, part in self.parts.items() if name not in _OWN_KEYS}

    def chosen(self, findings: Findings) -> dict[str, DataRow]:
        """Draw the sample of rows, by name.

        A row's place in the draw depends only on the seed and its name.
        """
        rows = self._named()
        if "sample" not in self.parts:
            return rows
        sample = self.parts["sample"]
        seed = self.parts["seed"].text() if "seed" in self.parts else "0"
        if not re.fullmatch(r"[1-9]\d{0,8}", sample.text()):
            raise sample.fault("sample must be a number of rows, such as 50.")
        if int(sample.text()) > len(rows):
            findings.warnings.append(
                sample.fault(f"{self.path.name} has only {len(rows)} rows, so all are taken.")
            )
        drawn = set(sorted(rows, key=lambda name: fingerprint(seed, name))[: int(sample.text())])
        return {name: row for name, row in rows.items() if name in drawn}

    def _named(self) -> dict[str, DataRow]:
        """Name each row.

        Without an id, a row is named after its question: its number would change when a row is put
        in above.
        """
        rows: dict[str, DataRow] = {}
        taken: dict[str, DataRow] = {}
        copies: Counter[str] = Counter()
        for row in self.rows:
            given = (
                self.parts["id"].of(row).text()
                if "id" in self.parts
                else as_text(row.cells.get("id"))
            )
            if not (name := fit_name(given.strip())):
                with self._prompt_field().of(row).filling():
                    name = _name_after(row.cells_in(self.prompt))
                copies[name] += 1
                name += f"-{copies[name]}" if copies[name] > 1 else ""
            if (other := taken.setdefault(name.casefold(), row)) is not row:
                raise NoteError(
                    self.path,
                    f"{other.place} and {row.place} are both called {name}. Give each its own id.",
                )
            rows[name] = row
        return rows

    def _prompt_field(self) -> Field:
        return self.parts.get("prompt", self.field)

    def case(self, row: DataRow, has_judge: bool) -> RowCase:
        asked = self._prompt_field().of(row)
        with asked.filling():
            prompt = row.filled(self.prompt, may_be_empty=True)
            cells = row.cells_in(self.prompt)
        if not cells:
            raise asked.fault(
                "the prompt names no column, so all cases would be alike. "
                "Add one, as in {question}."
            )
        if not any(map(str.strip, cells)):
            raise asked.fault("the row has nothing for the prompt. Fill it in, or delete the row.")
        fields = {key: part.of(row) for key, part in self.template.items()}
        if as_text(row.cells.get("category")).strip():
            fields.setdefault("category", typed_field('"{category}"', self.path).of(row))
        if not self.is_evals:
            return RowCase(prompt.strip("\n"), fields, {})
        if not has_judge:
            raise self.field.fault(
                f"only a judge can tell whether what {self.path.name} expects is met. Add one."
            )
        files = evals.files_of(row, self.path)
        prompt += f"\n\nInput files: {', '.join(files)}" if files else ""
        return RowCase(prompt.strip("\n"), evals.grading_of(row, self.path) | fields, files)


def _name_after(cells: Iterable[str]) -> str:
    texts = [text.strip() for text in cells]
    hint = "-".join(re.findall(r"[^\W_]+", " ".join(texts)[: 4 * _LONGEST_HINT].casefold()))[
        :_LONGEST_HINT
    ].strip("-")
    return fit_name(f"{hint or 'row'}-{fingerprint(*texts)[:8]}")
