"""The metadata of an agent's or a skill's definition."""

import re
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import NoteError
from agmo_bench.suites.fields import Field, Findings, SettingsNote
from agmo_bench.suites.loading import suite_file

_LONGEST_NAME = 64
_LONGEST_DESCRIPTION = 1024


class AgentDefinition(NamedTuple):
    name: str
    text: str


def definition_at(path: Path) -> Path | None:
    """Find the skill or agent file that a path names. None where it means a suite."""
    if suite_file(path).is_file():
        return None
    return next((file for file in (path, path / "SKILL.md") if file.is_file()), None)


def read_definition(path: Path, findings: Findings) -> AgentDefinition:
    is_skill = path.name.casefold() == "skill.md"
    fallback = path.resolve().parent.name if is_skill else path.stem
    with findings.collecting():
        note = SettingsNote(
            path,
            ("name", "description", "tools", "allowed_tools", "model"),
            findings,
            others_too=True,
        )
        for key, reason in (("name", "it is called by"), ("description", "says when to use it")):
            if key not in note.fields:
                findings.errors.append(
                    NoteError(path, f"its frontmatter has no {key}, which {reason}. Add one.", 1)
                )
        name = note.get("name", _name, fallback)
        description = note.get("description", Field.text, "")
        note.get("model", Field.text, "")
        for key in ("tools", "allowed_tools"):
            note.each(key, Field.text)
        if is_skill and len(description) > _LONGEST_DESCRIPTION:
            problem = f"the description has {len(description):,} characters. Shorten it to {_LONGEST_DESCRIPTION:,}."
            findings.errors.append(note.fields["description"].fault(problem))
        if is_skill and name != fallback:
            findings.warnings.append(
                note.fields["name"].fault(
                    f"an agent may not find the skill {name} in a folder called {fallback}."
                )
            )
        if not note.body.strip():
            findings.errors.append(
                NoteError(path, "it has no instructions. Write them below the frontmatter.", 1)
            )
        return AgentDefinition(name, f"name: {name}\ndescription: {description}\n\n{note.body}")
    return AgentDefinition(fallback, "")


def _name(field: Field) -> str:
    if (
        not re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", field.text())
        or len(field.text()) > _LONGEST_NAME
    ):
        raise field.fault(
            f"name is {field.text()[:80]!r}. "
            f"Use up to {_LONGEST_NAME} lower-case letters, digits and hyphens."
        )
    return field.text()
