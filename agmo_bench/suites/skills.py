"""A variant's skills: hand them over, keep them from the control, and tell whether they were used.

A skill is a SKILL.md among the variant's files. An agent finds it there. A plain model cannot, so
it gets the skill in its prompt.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from agmo_bench.errors import BenchError, NoteError
from agmo_bench.suites.agents import agents_in, command_source, reachable_skill_folders
from agmo_bench.suites.loading.folders import variant_files
from agmo_bench.suites.model import Suite, Trial, Variant, fingerprint
from agmo_bench.suites.transcripts import ToolCall
from agmo_bench.suites.transcripts.kinds import call_matches
from agmo_bench.vault.files import read_text
from agmo_bench.vault.format.frontmatter import Frontmatter

SkillUse = Literal["loaded", "not loaded", "in the prompt", "unknown"]
_INSTALLED_SKILL_GLOBS = (
    "*/SKILL.md",
    "*/*/SKILL.md",  # in a group
    "*/skills/*/SKILL.md",  # in an extension
    "*/*/*/skills/*/SKILL.md",  # in a plugin
)
_SKILL_PATH = re.compile(r"SKILL\.md|\.(claude|agents|gemini|codex)/skills")
_PREAMBLE_START = "Follow these instructions where they apply to the task after them.\n\n"


class Skill(NamedTuple):
    """The content of one SKILL.md."""

    name: str
    folder: str  # its folder's name, which some agents call it by
    instructions: str
    references: Mapping[str, Path]  # the text files beside it that it names
    is_revision: bool = False  # the control has another version of it

    @property
    def opening_tag(self) -> str:
        """The line that introduces the skill in a prompt."""
        return f'<skill name="{self.name}">'

    def prompt_text(self) -> str:
        """Return the skill and its references as a part of a prompt."""
        parts = [self.opening_tag, self.instructions]
        for name, path in self.references.items():
            parts.append(f'<file name="{name}">\n{read_text(path).strip()}\n</file>')
        return "\n".join([*parts, "</skill>\n\n"])


def _read_skill(file: Path, folder: str, neighbours: Mapping[str, Path]) -> Skill:
    text = read_text(file)
    body_start = Frontmatter(text).body_start
    # Agents accept frontmatter that is not valid YAML, so it is searched and not parsed.
    name_line = re.search(r"""(?m)^name: *["']?([\w.-]+)""", text[:body_start])
    body = text[body_start:].strip()
    references = {}
    for name, path in neighbours.items():
        if path.suffix in (".md", ".txt") and path != file and path.name in body:
            references[name] = path
    return Skill(name_line[1] if name_line else folder, folder, body, references)


def _skills_in(files: Mapping[str, Path]) -> list[Skill]:
    """List the skills among some files. One that is laid out for several agents is listed once."""
    skills: dict[str, Skill] = {}
    for name, file in files.items():
        path = PurePosixPath(name)
        if path.name != "SKILL.md":
            continue
        prefix = name.removesuffix(path.name)
        neighbours = {
            other.removeprefix(prefix): files[other] for other in files if other.startswith(prefix)
        }
        skill = _read_skill(file, path.parent.name or file.parent.name, neighbours)
        skills.setdefault(skill.name, skill)
    return list(skills.values())


def skills_under_test(suite: Suite, variant: str) -> list[Skill]:
    """List a variant's skills that the control lacks, or has in another version."""
    skills = _skills_in(variant_files(suite.path, variant))
    control_skills = _skills_in(variant_files(suite.path, suite.control)) if suite.control else []
    control_texts = {skill.name: skill.prompt_text() for skill in control_skills}
    return [
        skill._replace(is_revision=skill.name in control_texts)
        for skill in skills
        if control_texts.get(skill.name) != skill.prompt_text()
    ]


def finds_skills(source: str) -> bool:
    """Return whether a command finds skill files itself: it starts an agent, or names the files."""
    return bool(agents_in(source) or _SKILL_PATH.search(source))


def with_skills_in_prompt(suite: Suite, variant: Variant) -> Variant:
    """Put a variant's skills in front of each prompt, if it could not find them as files."""
    skills = _skills_in(variant.files)
    if not skills or not _needs_skills_in_prompt(suite, variant):
        return variant
    preamble = _PREAMBLE_START + "".join(skill.prompt_text() for skill in skills)
    return variant._replace(preamble=preamble, version=fingerprint(variant.version, preamble))


def _needs_skills_in_prompt(suite: Suite, variant: Variant) -> bool:
    if not isinstance(variant.command, str):
        return True
    if suite.skills_as:
        return suite.skills_as == "prompt"
    return not finds_skills(command_source(variant.command, suite.path))


def _installed_skills(folders: Sequence[Path]) -> Iterator[tuple[Path, Skill]]:
    """Yield each skill that is installed in these folders, with its own folder."""
    for folder, glob in product(folders, _INSTALLED_SKILL_GLOBS):
        for file in folder.glob(glob):
            with suppress(NoteError):  # an agent cannot load an unreadable file either
                yield file.parent, _read_skill(file, file.parent.name, {})


def _is_same_skill(first: Skill, second: Skill) -> bool:
    shared_names = {first.name, first.folder} & {second.name, second.folder}
    return bool(shared_names) or first.instructions == second.instructions


def refuse_installed_copies(suite: Suite, control: Variant, variants: Sequence[Variant]) -> None:
    """Raise if the control could load an installed copy of a skill under test.

    The remedy is left to the user: another home folder would also take the control's login away.
    """
    tested = []
    for variant in variants:
        tested += skills_under_test(suite, variant.name)
    if not tested or not isinstance(control.command, str):
        return
    source = command_source(control.command, suite.path)
    if suite.skills_as == "prompt" and not agents_in(source):
        return

    for folder, installed in _installed_skills(reachable_skill_folders(source)):
        for skill in tested:
            if _is_same_skill(skill, installed):
                raise BenchError(
                    f"The skill {skill.name} is also installed in {folder}, "
                    f"where the control {control.name} could load it, "
                    "so the two sides would not differ. Nothing was run. "
                    "Move that copy away, or keep it from the command: "
                    "give Claude Code `--setting-sources project`, "
                    "or start the command with HOME=<another folder>. "
                    "If the command is a plain model, put `skills_as: prompt` in suite.md."
                )


def _loads_skill(call: ToolCall, skill: Skill) -> bool:
    """Return whether a tool call activated the skill or read its file."""
    if call.failed:
        return False
    if call.tool in ("Skill", "activate_skill"):
        names = (skill.name, skill.folder)
        return any(re.search(rf'["/:]{re.escape(name)}"', call.input) for name in names)
    skill_file = rf"(?:(?<![\w-]){re.escape(skill.folder)}/|workspace/|(?<!/))SKILL\.md"
    return bool(re.search(skill_file, call.input)) and call_matches(call, "read")


def _use_of(skill: Skill, trial: Trial) -> SkillUse:
    if skill.opening_tag in trial.prompt:
        return "in the prompt"
    if trial.calls is None:
        return "unknown"
    return "loaded" if any(_loads_skill(call, skill) for call in trial.calls) else "not loaded"


def count_uses(skill: Skill, trials: Sequence[Trial]) -> dict[SkillUse, int]:
    """Count how the trials used a skill.

    A trial with an error is left out, since it may have ended before it got to the skill.
    """
    counts: dict[SkillUse, int] = {"loaded": 0, "not loaded": 0, "in the prompt": 0, "unknown": 0}
    for trial in trials:
        if not trial.error:
            counts[_use_of(skill, trial)] += 1
    return counts
