"""Read skill-creator's evals.json, whose rows state expectations in words and may name files."""

import json
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from agmo_bench.errors import NoteError
from agmo_bench.suites.fields.field import Field, parse_field
from agmo_bench.suites.fields.rows import DataRow, cell_text
from agmo_bench.suites.workspace import files_in

# skill-creator's schema uses the first name, and its instructions use the second.
_EXPECTATION_COLUMNS = ("expectations", "assertions")


def is_evals_file(path: Path, rows: Sequence[DataRow]) -> bool:
    """Return whether a data set is in skill-creator's format."""
    columns = set(rows[0].columns)
    if "prompt" not in columns:
        return False
    if path.name.casefold() == "evals.json" and "expected_output" in columns:
        return True
    return path.suffix == ".json" and not columns.isdisjoint(_EXPECTATION_COLUMNS)


def _items_in(row: DataRow, column: str) -> list[object]:
    """Return a cell as a list. A single value is a list of one."""
    value = row.cells.get(column)
    if isinstance(value, list):
        return value
    return [value] if value else []


def _expectations(row: DataRow) -> list[str]:
    expectations = []
    for column in _EXPECTATION_COLUMNS:
        for item in _items_in(row, column):
            value = item.get("text", item) if isinstance(item, dict) else item
            if text := cell_text(value).strip():
                expectations.append(text)
    return expectations


def grading_fields(row: DataRow, path: Path) -> dict[str, Field]:
    """Turn a row's expectations into a rubric and an answer key.

    The rubric makes each expectation count in the score, and the key shows which were met.
    """
    expectations = _expectations(row)
    rubric = []
    if expected_output := cell_text(row.cells.get("expected_output")).strip():
        rubric.append(f"Expected: {expected_output}")
    if expectations:
        rubric.append("The work is correct only if each of these holds:")
        rubric += [f"- {text}" for text in expectations]
    key = [
        {"id": f"expectation-{number}", "description": text}
        for number, text in enumerate(expectations, 1)
    ]
    settings = {"rubric": rubric, "answer_key": key}
    return parse_field(json.dumps(settings), path).settings(settings.keys())


def input_files(row: DataRow, path: Path) -> dict[str, Path]:
    """Return the files that a row names. Their paths start at the skill's folder, above evals/."""
    evals_folder = path.resolve().parent
    skill_folder = evals_folder.parent
    files: dict[str, Path] = {}
    for item in _items_in(row, "files"):
        typed = cell_text(item)
        name = PurePosixPath(typed.replace("\\", "/"))
        if name.is_absolute() or ".." in name.parts or not name.parts:
            problem = f"{row.place} names {typed}. Give a path inside the skill's folder."
            raise NoteError(path, problem)

        source = skill_folder / name
        if not source.exists():
            source = evals_folder / name
        if not source.exists():
            problem = f"{row.place} names {typed}, which is not in {skill_folder}. Add it there."
            raise NoteError(path, problem)
        if source.is_dir():
            for inner_name, file in files_in(source, evals_folder).items():
                files[str(name / inner_name)] = file
        else:
            files[str(name)] = source

    if any(file.resolve() == path.resolve() for file in files.values()):
        problem = f"{row.place} would hand the agent {path.name}, with its answers."
        raise NoteError(path, f"{problem} List the files one by one.")
    return files
