"""skill-creator's evals.json, whose rows say in words what is expected, and may name input files."""

import json
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from agmo_bench.errors import NoteError
from agmo_bench.suites.fields import Field, typed_field
from agmo_bench.suites.rows import DataRow, as_text
from agmo_bench.suites.workspace import files_in

# Its schema has the first name, and its instructions the second.
_STATEMENTS = ("expectations", "assertions")


def is_evals(path: Path, rows: Sequence[DataRow]) -> bool:
    columns = set(rows[0].columns)
    has_its_name = path.name.casefold() == "evals.json" and "expected_output" in columns
    return "prompt" in columns and (
        has_its_name or (path.suffix == ".json" and not columns.isdisjoint(_STATEMENTS))
    )


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value] if value else []


def grading_of(row: DataRow, path: Path) -> dict[str, Field]:
    """The rubric makes each expectation count in the score, and the key shows which were met."""
    items = (item for column in _STATEMENTS for item in _listed(row.cells.get(column)))
    texts = (
        as_text(item.get("text", item) if isinstance(item, dict) else item).strip()
        for item in items
    )
    statements = list(filter(None, texts))
    expected = as_text(row.cells.get("expected_output")).strip()
    rubric = [f"Expected: {expected}"] if expected else []
    if statements:
        rubric += [
            "The work is correct only if each of these holds:",
            *(f"- {text}" for text in statements),
        ]
    key = [
        {"id": f"expectation-{number}", "description": text}
        for number, text in enumerate(statements, 1)
    ]
    return typed_field(json.dumps({"rubric": rubric, "answer_key": key}), path).settings(
        ("rubric", "answer_key")
    )


def files_of(row: DataRow, path: Path) -> dict[str, Path]:
    """Their paths start at the skill's folder, which holds evals/."""
    home = path.resolve().parent
    files: dict[str, Path] = {}
    for given in map(as_text, _listed(row.cells.get("files"))):
        name = PurePosixPath(given.replace("\\", "/"))
        if name.is_absolute() or ".." in name.parts or not name.parts:
            raise NoteError(
                path, f"{row.place} names {given}. Give a path inside the skill's folder."
            )
        source = next((root / name for root in (home.parent, home) if (root / name).exists()), None)
        if source is None:
            raise NoteError(
                path, f"{row.place} names {given}, which is not in {home.parent}. Add it there."
            )
        inner = files_in(source, home) if source.is_dir() else {"": source}
        files |= {str(name / part): file for part, file in inner.items()}
    if path.resolve() in (file.resolve() for file in files.values()):
        raise NoteError(
            path,
            f"{row.place} would hand the agent {path.name}, with its answers. "
            "Name the files singly.",
        )
    return files
