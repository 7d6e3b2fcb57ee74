"""`suite new`: make a suite's first files from a template."""

import os
import re
import shutil
import tempfile
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import frontmatter
import yaml

from agmo_bench.errors import BenchError
from agmo_bench.listener import Listener
from agmo_bench.masking import Secrets
from agmo_bench.report.templates import template_folder
from agmo_bench.settings.names import to_folder_name
from agmo_bench.suites.agents import command_source
from agmo_bench.suites.authoring.drafting import draft_cases
from agmo_bench.suites.fields.settings import Findings
from agmo_bench.suites.loading.definitions import AgentDefinition, read_definition
from agmo_bench.suites.loading.endpoints import parse_command_or_endpoint
from agmo_bench.suites.skills import finds_skills
from agmo_bench.suites.workspace import files_in
from agmo_bench.vault.format.frontmatter import Frontmatter

_AGENT_COMMAND = "sh {suite}/agent.sh"
_SKILL_FOLDERS = (".claude/skills", ".agents/skills")
_NO_LINE_WRAPPING = 1 << 30


@dataclass(frozen=True)
class Recipe:
    """The options of `suite new`."""

    template: str | None = None  # None: the starter
    command: str | None = None
    judge: str | None = None
    agent: Path | None = None
    skill: Path | None = None
    generator: str | None = None


class _NewSuite:
    """A suite in memory. It starts as a copy of a template."""

    def __init__(self, path: Path, template: str) -> None:
        folder = template_folder() / "suites" / template
        files = files_in(folder, folder)
        self.path = path
        self.texts = {name: file.read_text(encoding="utf-8") for name, file in files.items()}
        self.links: dict[str, Path] = {}
        head = Frontmatter(self.texts["suite.md"])
        self.body = self.texts["suite.md"][head.body_start :]
        self.settings = yaml.safe_load(head.block)
        self.variants = self.settings.pop("variants", None) or {}

    def add_skill(self, skill_file: Path, definition: AgentDefinition) -> None:
        """Add a variant with the skill, and a control without it."""
        parts = _skill_parts(skill_file, definition, self.path)
        for folder in _SKILL_FOLDERS:
            for name, path in parts.items():
                self.links[f"variants/with-skill/{folder}/{definition.name}/{name}"] = path
        self.variants |= {"plain": _AGENT_COMMAND, "with-skill": _AGENT_COMMAND}
        self.settings["control"] = "plain"

    def add_agent(self, agent_file: Path, name: str) -> None:
        """Add a variant that follows an agent's definition."""
        if name in self.variants:
            name += "-agent"
        self.links[f"variants/{name}/.agent.md"] = agent_file.resolve()
        self.variants[name] = f"{_AGENT_COMMAND} .agent.md"

    def add_agent_script(self, command: str | None) -> None:
        """Add agent.sh, with the command in place of Claude Code if one is given."""
        script = (template_folder() / "suites" / "agent.sh").read_text(encoding="utf-8")
        if command:
            script = re.sub(r"(?m)^    claude .*", lambda _: f"    {command}", script)
        self.texts["agent.sh"] = script

    def use_model(self, model: dict[str, Any]) -> None:
        """Replace each variant's command with a model's settings."""
        for name, command in self.variants.items():
            self.variants[name] = _model_variant(model, name, command)

    def remove_cases(self) -> None:
        """Remove the template's cases."""
        for name in list(self.texts):
            if name.startswith("cases/"):
                del self.texts[name]

    def write(self) -> None:
        """Write all files in a temporary folder, and then move them into place."""
        settings = {"name": to_folder_name(self.path.name) or "suite", "variants": self.variants}
        self.texts["suite.md"] = _format_note(settings | self.settings, self.body)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".agmo-", dir=self.path.parent) as temporary:
            staging = Path(temporary)
            for name in (*self.texts, *self.links):
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
            for name, text in self.texts.items():
                (staging / name).write_text(text, encoding="utf-8", errors="replace", newline="\n")
            for name, target in self.links.items():
                (staging / name).symlink_to(os.path.relpath(target, (self.path / name).parent))
            if "agent.sh" in self.texts:
                (staging / "agent.sh").chmod(0o755)

            self.path.mkdir(exist_ok=True)
            for entry in list(staging.iterdir()):
                shutil.move(entry, self.path)


def make_suite(path: Path, recipe: Recipe, secrets: Secrets, listener: Listener) -> None:
    """Write a new suite, whole or not at all.

    Skills and agents are linked and not copied, so that each run tests their latest version.
    """
    path = path.expanduser().resolve()
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise BenchError(f"{path} exists already, and was left as it is. Choose a new folder.")
    suite = _NewSuite(path, recipe.template or "starter")
    model = _model_settings(recipe.command)

    if recipe.skill:
        skill_file = recipe.skill / "SKILL.md" if recipe.skill.is_dir() else recipe.skill
        definition = _load_definition(skill_file.resolve(), listener)
        suite.add_skill(skill_file.resolve(), definition)
        if recipe.generator:
            listener.say("Asking the generator for cases.")
            _add_drafted_cases(suite, recipe, definition, model is not None, secrets)
    if recipe.agent:
        suite.add_agent(recipe.agent, _load_definition(recipe.agent, listener).name)
    if suite.links and not recipe.template:  # the starter's example variant is not needed
        del suite.variants["careful"]
        del suite.texts["careful.md"]
    if recipe.command and not suite.variants:
        suite.variants["agent"] = _AGENT_COMMAND

    if model:
        suite.use_model(model)
    else:
        suite.add_agent_script(recipe.command)
    if recipe.judge:
        suite.settings["judge"] = recipe.judge
    suite.write()


def _add_drafted_cases(
    suite: _NewSuite, recipe: Recipe, skill: AgentDefinition, is_model: bool, secrets: Secrets
) -> None:
    """Add the generator's cases. They replace the starter's, but not those of another template."""
    assert recipe.generator is not None
    if not recipe.template:
        suite.remove_cases()
    is_agent = not is_model
    if is_agent and recipe.command:
        is_agent = finds_skills(command_source(recipe.command, suite.path))
    for name, draft in draft_cases(recipe.generator, skill, is_agent, secrets).items():
        suite.texts[f"cases/{name}.md"] = _format_note(draft.settings, draft.prompt)


def _load_definition(path: Path, listener: Listener) -> AgentDefinition:
    """Read a definition. Its errors are only warnings here, unless it cannot be read at all."""
    findings = Findings()
    definition = read_definition(path, findings)
    if not definition.text:
        raise findings.errors[0]
    listener.warn(*map(str, findings.errors))
    return definition._replace(name=to_folder_name(definition.name) or "mine")


def _format_note(settings: dict[str, object], body: str) -> str:
    post = frontmatter.Post(body.strip(), None, **settings)
    return frontmatter.dumps(post, sort_keys=False, width=_NO_LINE_WRAPPING) + "\n"


def _skill_parts(
    skill_file: Path, definition: AgentDefinition, suite_folder: Path
) -> dict[str, Path]:
    """Return SKILL.md with the usual folders and the files that it names.

    Not everything beside it is taken, since it may lie at the top of a repository.
    """
    names = {*re.findall(r"[\w.-]*\w", definition.text), "scripts", "references", "assets"}
    parts = {"SKILL.md": skill_file}
    for path in skill_file.parent.iterdir():
        is_excluded = path.name.startswith(".") or suite_folder.is_relative_to(path)
        if path.name in names and not is_excluded:
            parts[path.name] = path
    return parts


def _model_settings(command: str | None) -> dict[str, Any] | None:
    """Return a model's settings as typed, with absolute paths. Return None for a shell command."""
    if not command or isinstance(parse_command_or_endpoint(command, Path()), str):
        return None
    settings: dict[str, Any] = yaml.safe_load(command)
    files = settings.get("system_file") or []
    if not isinstance(files, list):
        files = [files]
    settings["system_file"] = [str(Path(name).resolve()) for name in files]
    return settings


def _model_variant(model: dict[str, Any], variant: str, command: str) -> dict[str, Any]:
    """Return a variant's model settings, with agent.sh's arguments as its system prompt's files."""
    settings = deepcopy(model)  # YAML would write an alias for a value that variants share
    for name in command.removeprefix(_AGENT_COMMAND).split():
        if "{suite}" in name:
            settings["system_file"].append(name.removeprefix("{suite}/"))
        else:
            settings["system_file"].append(f"variants/{variant}/{name}")
    return {key: value for key, value in settings.items() if value != []}
