"""`suite new`: a suite's first files."""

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
from agmo_bench.settings.names import fit_name
from agmo_bench.suites.agents import script_of
from agmo_bench.suites.definitions import AgentDefinition, read_definition
from agmo_bench.suites.drafting import draft_cases
from agmo_bench.suites.endpoints import command_or_endpoint
from agmo_bench.suites.fields import Findings
from agmo_bench.suites.skills import finds_skills
from agmo_bench.suites.workspace import files_in
from agmo_bench.vault.format.frontmatter import Frontmatter

_AGENT = "sh {suite}/agent.sh"
_SKILL_HOMES = (".claude/skills", ".agents/skills")


@dataclass(frozen=True)
class Recipe:
    template: str | None = None  # None: the starter
    command: str | None = None
    judge: str | None = None
    agent: Path | None = None
    skill: Path | None = None
    generator: str | None = None


def _definition(path: Path, listener: Listener) -> AgentDefinition:
    findings = Findings()
    definition = read_definition(path, findings)
    if not definition.text:
        raise findings.errors[0]
    listener.warn(*map(str, findings.errors))
    return definition._replace(name=fit_name(definition.name) or "mine")


def _note(settings: dict[str, object], body: str) -> str:
    return (
        frontmatter.dumps(
            frontmatter.Post(body.strip(), None, **settings), sort_keys=False, width=1 << 30
        )
        + "\n"
    )


def _skill_links(skill: Path, definition: AgentDefinition, suite: Path) -> dict[str, Path]:
    """The skill's own files, and not all that lies beside it: it may stand at a repository's top."""
    named = {*re.findall(r"[\w.-]*\w", definition.text), "scripts", "references", "assets"}
    parts = {"SKILL.md": skill} | {
        path.name: path
        for path in skill.parent.iterdir()
        if path.name in named and not suite.is_relative_to(path) and path.name[0] != "."
    }
    return {
        f"variants/with-skill/{home}/{definition.name}/{name}": path
        for home in _SKILL_HOMES
        for name, path in parts.items()
    }


def _model(command: str | None) -> dict[str, Any] | None:
    """Give a model's settings as they were typed, where the command is an endpoint."""
    if not command or isinstance(command_or_endpoint(command, Path()), str):
        return None
    settings: dict[str, Any] = yaml.safe_load(command)
    files = settings.get("system_file") or []
    settings["system_file"] = [
        str(Path(name).resolve()) for name in (files if isinstance(files, list) else [files])
    ]
    return settings


def _as_a_model(model: dict[str, Any], variant: str, command: str) -> dict[str, Any]:
    """The instructions that agent.sh would put in front of the prompt become its system prompt."""
    given = command.removeprefix(_AGENT).split()
    files = [
        name.removeprefix("{suite}/") if "{suite}" in name else f"variants/{variant}/{name}"
        for name in given
    ]
    # YAML would alias what is shared.
    settings = deepcopy(model) | {"system_file": [*model["system_file"], *files]}
    return {key: value for key, value in settings.items() if value != []}


def make_suite(path: Path, recipe: Recipe, secrets: Secrets, listener: Listener) -> None:
    """Write a new suite, whole or not at all.

    Definitions are linked, so that a later run tests them as they are then.
    """
    path = path.expanduser().resolve()
    templates = template_folder() / "suites"
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise BenchError(f"{path} exists already, and was left as it is. Choose a new folder.")
    template = templates / (recipe.template or "starter")
    texts = {
        name: file.read_text(encoding="utf-8")
        for name, file in files_in(template, template).items()
    }
    front = Frontmatter(texts["suite.md"])
    head = yaml.safe_load(front.block)
    body = texts["suite.md"][front.body_start :]
    variants = head.pop("variants", None) or {}
    links: dict[str, Path] = {}
    model = _model(recipe.command)
    if recipe.skill:
        skill = (recipe.skill / "SKILL.md" if recipe.skill.is_dir() else recipe.skill).resolve()
        definition = _definition(skill, listener)
        links |= _skill_links(skill, definition, path)
        variants |= {"plain": _AGENT, "with-skill": _AGENT}
        head["control"] = "plain"
        if recipe.generator:
            listener.say("Asking the generator for cases.")
            texts = {
                name: text
                for name, text in texts.items()
                if not name.startswith("cases/") or recipe.template
            }
            is_an_agent = not recipe.command or (
                not model and finds_skills(script_of(recipe.command, path))
            )
            drafts = draft_cases(recipe.generator, definition, is_an_agent, secrets)
            texts |= {f"cases/{name}.md": _note(*case) for name, case in drafts.items()}
    if recipe.agent:
        name = _definition(recipe.agent, listener).name
        name = f"{name}-agent" if name in variants else name
        links[f"variants/{name}/.agent.md"] = recipe.agent.resolve()
        variants[name] = f"{_AGENT} .agent.md"
    if not recipe.template and links:
        variants.pop("careful")
        del texts["careful.md"]
    if recipe.command and not variants:
        variants["agent"] = _AGENT
    if model:
        variants = {name: _as_a_model(model, name, command) for name, command in variants.items()}
    settings = {"name": fit_name(path.name) or "suite", "variants": variants} | head
    texts["suite.md"] = _note(settings | ({"judge": recipe.judge} if recipe.judge else {}), body)
    script = (templates / "agent.sh").read_text(encoding="utf-8")
    if not model:
        texts["agent.sh"] = re.sub(
            r"(?m)^    claude .*",
            lambda found: f"    {recipe.command}" if recipe.command else found[0],
            script,
        )
    _write(path, texts, links)


def _write(path: Path, texts: dict[str, str], links: dict[str, Path]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".agmo-", dir=path.parent) as parent:
        staged = Path(parent)
        for name in (*texts, *links):
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            if name in links:
                (staged / name).symlink_to(os.path.relpath(links[name], (path / name).parent))
            else:
                (staged / name).write_text(
                    texts[name], encoding="utf-8", errors="replace", newline="\n"
                )
        if "agent.sh" in texts:
            (staged / "agent.sh").chmod(0o755)
        path.mkdir(exist_ok=True)
        for made in list(staged.iterdir()):
            shutil.move(made, path)
