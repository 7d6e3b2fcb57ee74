"""Have a model draft the cases for a skill.

Only prompts and patterns are taken from it. No command that it writes is ever run.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from agmo_bench.errors import BenchError
from agmo_bench.masking import Secrets
from agmo_bench.settings.names import to_folder_name
from agmo_bench.suites.clients.json_reply import ask_for_json
from agmo_bench.suites.clients.send import DEFAULT_TIMEOUT, send_to_command, send_to_endpoint
from agmo_bench.suites.loading.definitions import AgentDefinition
from agmo_bench.suites.loading.endpoints import parse_command_or_endpoint
from agmo_bench.system.process import Command, FinishedProcess

_NEGATIVE_CONTROL = "negative-control"
_CATEGORIES = ("easy", "medium", "hard", _NEGATIVE_CONTROL)
_SAFE_GLOB = re.compile(r"(?!.*(?:\.\.|\*\*))(?:[\w*]|\.\w)[\w .*/-]*")
_REQUEST = """Write test cases that show whether the skill below helps an agent.

<skill>
{skill}
</skill>

Write two easy, two medium and two hard tasks that the skill is meant for, and one negative control:
an ordinary task that the skill has nothing to do with. Each prompt stands alone, holds all the
material that it needs, and neither names the skill nor gives its answer away. For each, list what a
good answer must say, as Python regular expressions that allow for any fair wording, and that a copy
of the prompt would not match. Give each a rubric for what no pattern can see.
{for_an_agent}
Reply with one JSON object:
{{"cases": [{{"id": <a short name>, "difficulty": <"easy", "medium", "hard" or "negative-control">,
            "prompt": <the task>, "rubric": <what a good answer does>,
            "expect": [<a regular expression>, ...]}}, ...]}}
"""
_FOR_AN_AGENT = """
The agent works in an empty folder. Where the skill has it write files, add
"files": [{"path": <a path or glob>, "pattern": <a regular expression that the file must hold>}]
to the case. Where it has it run commands, add
"commands": [<text that one of its shell commands must hold>].
"""


class DraftedCase(NamedTuple):
    """The content of one case's note."""

    settings: dict[str, object]
    prompt: str


def _as_pattern(text: str) -> str:
    """Make a pattern ignore case unless it sets flags. An invalid one is matched literally."""
    pattern = text if text.startswith("(?") else f"(?i){text}"
    try:
        re.compile(pattern)
    except re.error:
        return f"(?i){re.escape(text)}"
    return pattern


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _texts_in(value: object) -> list[str]:
    return [item for item in _as_list(value) if _is_text(item)]


def _agent_checks(draft: dict[str, Any]) -> Iterator[dict[str, object]]:
    """Turn a draft's files and commands into checks. A command is looked for in the transcript."""
    for file in _as_list(draft.get("files")):
        fields = file if isinstance(file, dict) else {"path": file}
        paths = _texts_in(fields.get("path"))
        if not paths or not _SAFE_GLOB.fullmatch(paths[0]):
            continue
        patterns = _texts_in(fields.get("pattern"))
        for pattern in patterns:
            yield {"file_contains": {"path": paths[0], "pattern": _as_pattern(pattern)}}
        if not patterns:
            yield {"file_exists": paths[0]}
    for command in _texts_in(draft.get("commands")):
        yield {"tool_used": f"shell {command}"}


def _category(draft: dict[str, Any]) -> str:
    if draft.get("negative_control") is True:
        return _NEGATIVE_CONTROL
    category = str(draft.get("difficulty")).casefold().replace("_", "-")
    if category not in _CATEGORIES:
        raise ValueError("gave a case with no known difficulty")
    return category


def _case_name(draft: dict[str, Any]) -> str:
    words = str(draft.get("id") or _category(draft)).casefold().split()
    name = to_folder_name("-".join(words)[:60]).removesuffix(".md")
    return name or _category(draft)


def _case_settings(
    draft: dict[str, Any], name: str, skill: str, is_agent: bool
) -> dict[str, object]:
    """Return a draft's frontmatter, without the patterns that its own prompt matches."""
    category = _category(draft)
    checks = list(_agent_checks(draft)) if is_agent else []
    if category == _NEGATIVE_CONTROL and is_agent:  # a plain model has the skill in every prompt
        checks.append({"tool_not_used": f"skill {skill}", "required": True})
    key: list[dict[str, str]] = []
    for text in _texts_in(draft.get("expect")):
        pattern = _as_pattern(text)
        if not re.search(pattern, draft["prompt"], re.MULTILINE):
            key.append({"id": f"{name}-{len(key) + 1}", "pattern": pattern})
    settings = {
        "category": category,
        "negative_control": category == _NEGATIVE_CONTROL,
        "checks": checks,
        "rubric": "\n".join(_texts_in(draft.get("rubric"))),
        "answer_key": key,
    }
    return {setting: value for setting, value in settings.items() if value}


def _parse_cases(
    reply: dict[str, Any], skill: str, is_agent: bool
) -> dict[str, DraftedCase] | None:
    """Parse the drafts, and leave out those that an echo of their prompt would pass."""
    if not isinstance(reply.get("cases"), list):
        return None
    cases: dict[str, DraftedCase] = {}
    for draft in reply["cases"]:
        if not isinstance(draft, dict) or not _is_text(draft.get("prompt")):
            raise ValueError("gave a case with no prompt")
        name = _case_name(draft)
        settings = _case_settings(draft, name, skill, is_agent)
        if "checks" not in settings and "answer_key" not in settings:
            continue
        if name in cases:
            name += f"-{len(cases) + 1}"
        cases[name] = DraftedCase(settings, draft["prompt"])

    present = {case.settings["category"] for case in cases.values()}
    missing = " and no ".join(category for category in _CATEGORIES if category not in present)
    if missing:
        raise ValueError(f"gave no {missing} case that an echo of its prompt fails")
    return cases


def draft_cases(
    generator: str, skill: AgentDefinition, is_agent: bool, secrets: Secrets
) -> dict[str, DraftedCase]:
    """Ask the generator for cases, by name. `is_agent` says that the variants can use tools."""
    model = parse_command_or_endpoint(generator, Path())

    def send(prompt: str) -> FinishedProcess:
        if isinstance(model, str):
            return send_to_command(Command(model, timeout=DEFAULT_TIMEOUT), prompt, secrets)
        return send_to_endpoint(model, [prompt], secrets, DEFAULT_TIMEOUT)

    def parse(reply: dict[str, Any]) -> dict[str, DraftedCase] | None:
        return _parse_cases(reply, skill.name, is_agent)

    request = _REQUEST.format(skill=skill.text, for_an_agent=_FOR_AN_AGENT if is_agent else "")
    reply = ask_for_json(send, request, parse, secrets)
    if reply.value is None:
        message = (
            f"The generator {reply.problem}, even when asked again. Nothing was written. "
            "Try a stronger model."
        )
        raise BenchError(secrets.mask(message))
    return reply.value
