"""Read and check the Markdown file that defines an agent or a skill."""

import re
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import NoteError
from agmo_bench.suites.fields.field import Field
from agmo_bench.suites.fields.settings import Findings, SettingsNote
from agmo_bench.suites.loading.folders import suite_file

_KEYS = ("name", "description", "tools", "allowed_tools", "model")
_REQUIRED_KEYS = {"name": "which it is called by", "description": "which says when to use it"}
_MAX_NAME_LENGTH = 64
_MAX_DESCRIPTION_LENGTH = 1024


class AgentDefinition(NamedTuple):
    """An agent's or a skill's name, and its definition as one text."""

    name: str
    text: str  # empty if the file could not be read


def find_definition(path: Path) -> Path | None:
    """Return the skill or agent file that a path names, or None if the path means a suite."""
    if suite_file(path).is_file():
        return None
    for file in (path, path / "SKILL.md"):
        if file.is_file():
            return file
    return None


def read_definition(path: Path, findings: Findings) -> AgentDefinition:
    """Read a definition, and record its errors and warnings."""
    is_skill = path.name.casefold() == "skill.md"
    default_name = path.resolve().parent.name if is_skill else path.stem
    try:
        note = SettingsNote(path, _KEYS, findings, allow_unknown=True)
    except NoteError as error:
        findings.errors.append(error)
        return AgentDefinition(default_name, "")

    for key, purpose in _REQUIRED_KEYS.items():
        if key not in note.fields:
            problem = f"its frontmatter has no {key}, {purpose}. Add one."
            findings.errors.append(NoteError(path, problem, 1))
    name = note.get("name", _read_name, default_name)
    description = note.get("description", Field.text, "")
    # These are read only for their errors.
    note.get("model", Field.text, "")
    note.get_list("tools", Field.text)
    note.get_list("allowed_tools", Field.text)

    if is_skill and len(description) > _MAX_DESCRIPTION_LENGTH:
        problem = (
            f"the description has {len(description):,} characters. "
            f"Shorten it to {_MAX_DESCRIPTION_LENGTH:,}."
        )
        findings.errors.append(note.fields["description"].error(problem))
    if is_skill and name != default_name:
        problem = f"an agent may not find the skill {name} in a folder called {default_name}."
        findings.warnings.append(note.fields["name"].error(problem))
    if not note.body.strip():
        problem = "it has no instructions. Write them below the frontmatter."
        findings.errors.append(NoteError(path, problem, 1))
    return AgentDefinition(name, f"name: {name}\ndescription: {description}\n\n{note.body}")


def _read_name(field: Field) -> str:
    name = field.text()
    if not re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", name) or len(name) > _MAX_NAME_LENGTH:
        raise field.error(
            f"name is {name[:80]!r}. "
            f"Use up to {_MAX_NAME_LENGTH} lower-case letters, digits and hyphens."
        )
    return name
