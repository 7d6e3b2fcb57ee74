"""A variant's skills: how they reach it, that they do not reach the control, and whether it used
them.

A skill is a SKILL.md among the variant's files. An agent finds it there. A plain model cannot, so
it gets it in its prompt.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from agmo_bench.errors import BenchError, NoteError
from agmo_bench.suites.agents import agents_in, installed_folders, script_of
from agmo_bench.suites.loading import variant_of
from agmo_bench.suites.model import Suite, Trial, Variant, fingerprint
from agmo_bench.suites.transcripts import ToolCall
from agmo_bench.suites.transcripts.kinds import is_a
from agmo_bench.vault.files import read_text
from agmo_bench.vault.format.frontmatter import Frontmatter

Use = Literal["loaded", "not loaded", "in the prompt", "unknown"]
# alone, in a group, in an extension, in a plugin.
_INSTALLED_AT = ("*", "*/*", "*/skills/*", "*/*/*/skills/*")


class Skill(NamedTuple):
    name: str
    folder: str  # the name of its own, which some agents call it by
    instructions: str
    references: Mapping[str, Path]  # the texts beside it that it names
    is_a_revision: bool = False  # the control has a skill of this name

    @property
    def opening(self) -> str:
        return f'<skill name="{self.name}">'


def _read(file: Path, folder: str, beside: Mapping[str, Path]) -> Skill:
    text = read_text(file)
    front = Frontmatter(text)
    # Agents accept frontmatter that is not valid YAML, so the name is only searched for.
    named = re.search(r"""(?m)^name: *["']?([\w.-]+)""", text[: front.body_start])
    body = text[front.body_start :].strip()
    references = {
        name: path
        for name, path in beside.items()
        if path.suffix in (".md", ".txt") and path != file and path.name in body
    }
    return Skill(named[1] if named else folder, folder, body, references)


def skills_in(files: Mapping[str, Path]) -> list[Skill]:
    """List the skills among some files, each once though it may be laid out for several agents."""
    found: dict[str, Skill] = {}
    for name, file in files.items():
        if (path := PurePosixPath(name)).name == "SKILL.md":
            prefix = name.removesuffix(path.name)
            beside = {
                other.removeprefix(prefix): one
                for other, one in files.items()
                if other.startswith(prefix)
            }
            skill = _read(file, path.parent.name or file.parent.name, beside)
            found.setdefault(skill.name, skill)
    return list(found.values())


def skills_under_test(suite: Suite, variant: str) -> list[Skill]:
    """List a variant's skills that the control lacks, or has in other words."""
    ours, theirs = (
        skills_in(variant_of(suite, name, "").files) if name else []
        for name in (variant, suite.control)
    )
    shared = {skill.name: _block(skill) for skill in theirs}
    return [
        skill._replace(is_a_revision=skill.name in shared)
        for skill in ours
        if shared.get(skill.name) != _block(skill)
    ]


def finds_skills(script: str) -> bool:
    """Whether a script finds skills by itself: an agent does, and so does a command that reads the
    skill's file.
    """
    return bool(agents_in(script)) or bool(
        re.search(r"SKILL\.md|\.(claude|agents|gemini|codex)/skills", script)
    )


def with_skills(suite: Suite, variant: Variant) -> Variant:
    """Put a variant's skills in front of each prompt, if it could not find them as files."""
    skills = skills_in(variant.files)
    if not skills or not _needs_them_in_the_prompt(suite, variant):
        return variant
    preamble = "Follow these instructions where they apply to the task after them.\n\n" + "".join(
        map(_block, skills)
    )
    return variant._replace(preamble=preamble, version=fingerprint(variant.version, preamble))


def _needs_them_in_the_prompt(suite: Suite, variant: Variant) -> bool:
    if not isinstance(variant.command, str):
        return True
    if suite.skills_as:
        return suite.skills_as == "prompt"
    return not finds_skills(script_of(variant.command, suite.path))


def _block(skill: Skill) -> str:
    files = [
        f'<file name="{name}">\n{read_text(path).strip()}\n</file>'
        for name, path in skill.references.items()
    ]
    return "\n".join([skill.opening, skill.instructions, *files, "</skill>\n\n"])


def _installed(folders: Sequence[Path]) -> Iterator[tuple[Path, Skill]]:
    for file in (
        file
        for folder in folders
        for depth in _INSTALLED_AT
        for file in folder.glob(f"{depth}/SKILL.md")
    ):
        with suppress(NoteError):  # what cannot be read does not reach an agent either
            yield file.parent, _read(file, file.parent.name, {})


def refuse_installed_copies(suite: Suite, control: Variant, variants: Sequence[Variant]) -> None:
    """Giving the control another home folder would also take its login away, so that is left to the
    user.
    """
    tested = [skill for variant in variants for skill in skills_under_test(suite, variant.name)]
    if not tested or not isinstance(control.command, str):
        return
    script = script_of(control.command, suite.path)
    if suite.skills_as == "prompt" and not agents_in(script):
        return
    for folder, copy in _installed(installed_folders(script)):
        for skill in tested:
            if {skill.name, skill.folder} & {
                copy.name,
                copy.folder,
            } or skill.instructions == copy.instructions:
                raise BenchError(
                    f"The skill {skill.name} is also installed in {folder}, "
                    f"where the control {control.name} could load it, "
                    "so the two sides would not differ. Nothing was run. "
                    "Move that copy away, or keep it from the command: "
                    "give Claude Code `--setting-sources project`, "
                    "or start the command with HOME=<another folder>. "
                    "If the command is a plain model, put `skills_as: prompt` in suite.md."
                )


def _loads(call: ToolCall, skill: Skill) -> bool:
    if call.failed:
        return False
    if call.tool in ("Skill", "activate_skill"):
        return any(
            re.search(rf'["/:]{re.escape(name)}"', call.input)
            for name in (skill.name, skill.folder)
        )
    names_it = re.search(
        rf"(?:(?<![\w-]){re.escape(skill.folder)}/|workspace/|(?<!/))SKILL\.md", call.input
    )
    return bool(names_it) and is_a(call, "read")


def use_of(skill: Skill, trial: Trial) -> Use:
    if skill.opening in trial.prompt:
        return "in the prompt"
    calls = trial.transcript.calls if trial.transcript else None
    if calls is None:
        return "unknown"
    return "loaded" if any(_loads(call, skill) for call in calls) else "not loaded"


def uses_of(skill: Skill, trials: Sequence[Trial]) -> dict[Use, int]:
    """Count how the trials used a skill.

    A trial that ended in an error may have ended before it got to the skill.
    """
    uses = [use_of(skill, trial) for trial in trials if not trial.error]
    return {use: uses.count(use) for use in ("loaded", "not loaded", "in the prompt", "unknown")}
