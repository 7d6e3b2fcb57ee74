"""Have a model draft the cases for a skill.

It gives prompts and patterns; a command of its making is never taken.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agmo_bench.errors import BenchError
from agmo_bench.masking import Secrets
from agmo_bench.settings.names import fit_name
from agmo_bench.suites.asking import ask
from agmo_bench.suites.definitions import AgentDefinition
from agmo_bench.suites.endpoints import command_or_endpoint
from agmo_bench.suites.trials import DEFAULT_TIMEOUT, send, send_to_model
from agmo_bench.system.process import Command, FinishedProcess

LEVELS = ("easy", "medium", "hard")
CONTROL = "negative-control"
_PLAIN_PATH = re.compile(r"(?!.*(?:\.\.|\*\*))(?:[\w*]|\.\w)[\w .*/-]*")
_REQUEST = """Write test cases that show whether the skill below helps an agent.

<skill>
{skill}
</skill>

Write two easy, two medium and two hard tasks that the skill is meant for, and one negative control: an ordinary task
that the skill has nothing to do with. Each prompt stands alone, holds all the material that it needs, and neither names
the skill nor gives its answer away. For each, list what a good answer must say, as Python regular expressions that allow
for any fair wording, and that a copy of the prompt would not match. Give each a rubric for what no pattern can see.
{for_an_agent}
Reply with one JSON object:
{{"cases": [{{"id": <a short name>, "difficulty": <"easy", "medium", "hard" or "negative-control">, "prompt": <the task>,
            "rubric": <what a good answer does>, "expect": [<a regular expression>, ...]}}, ...]}}
"""
_FOR_AN_AGENT = """
The agent works in an empty folder. Where the skill has it write files, add "files": [{"path": <a path or glob>, "pattern":
<a regular expression that the file must hold>}] to the case. Where it has it run commands, add "commands": [<text that one
of its shell commands must hold>].
"""
DraftedCase = tuple[dict[str, object], str]  # its settings and its prompt


def _pattern(text: str) -> str:
    try:
        return re.compile(text if text.startswith("(?") else f"(?i){text}").pattern
    except re.error:
        return f"(?i){re.escape(text)}"


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _texts(value: object) -> list[str]:
    return [text for text in _listed(value) if isinstance(text, str) and text.strip()]


def _checks_on_work(draft: dict[str, Any]) -> Iterator[dict[str, object]]:
    """Turn a draft's files and commands into checks.

    A command is only looked for in the agent's transcript.
    """
    for file in _listed(draft.get("files")):
        fields = file if isinstance(file, dict) else {"path": file}
        for path in filter(_PLAIN_PATH.fullmatch, _texts(fields.get("path"))[:1]):
            patterns = [_pattern(text) for text in _texts(fields.get("pattern"))]
            for pattern in patterns:
                yield {"file_contains": {"path": path, "pattern": pattern}}
            if not patterns:
                yield {"file_exists": path}
    for command in _texts(draft.get("commands")):
        yield {"tool_used": f"shell {command}"}


def _level(draft: dict[str, Any]) -> str:
    level = str(draft.get("difficulty")).casefold().replace("_", "-")
    if draft.get("negative_control") is True:
        return CONTROL
    if level not in (*LEVELS, CONTROL):
        raise ValueError("gave a case with no known difficulty")
    return level


def _settings(draft: dict[str, Any], name: str, skill: str, is_an_agent: bool) -> dict[str, object]:
    level = _level(draft)
    checks = list(_checks_on_work(draft)) if is_an_agent else []
    if level == CONTROL and is_an_agent:  # a plain model has the skill in every prompt
        checks.append({"tool_not_used": f"skill {skill}", "required": True})
    patterns = map(_pattern, _texts(draft.get("expect")))
    telling = [one for one in patterns if not re.search(one, draft["prompt"], re.MULTILINE)]
    settings = {
        "category": level,
        "negative_control": level == CONTROL,
        "checks": checks,
        "rubric": "\n".join(_texts(draft.get("rubric"))),
        "answer_key": [{"id": f"{name}-{n}", "pattern": one} for n, one in enumerate(telling, 1)],
    }
    return {key: value for key, value in settings.items() if value}


def _cases(answer: dict[str, Any], skill: str, is_an_agent: bool) -> dict[str, DraftedCase] | None:
    """Read the drafts, without those that an echo of their prompt would pass."""
    if not isinstance(answer.get("cases"), list):
        return None
    cases: dict[str, DraftedCase] = {}
    for draft in answer["cases"]:
        if not isinstance(draft, dict) or _texts(draft.get("prompt")) != [draft.get("prompt")]:
            raise ValueError("gave a case with no prompt")
        words = str(draft.get("id") or _level(draft)).casefold().split()
        name = fit_name("-".join(words)[:60]).removesuffix(".md") or _level(draft)
        settings = _settings(draft, name, skill, is_an_agent)
        if "checks" in settings or "answer_key" in settings:
            cases[f"{name}-{len(cases) + 1}" if name in cases else name] = settings, draft["prompt"]
    levels = [settings["category"] for settings, _ in cases.values()]
    if lacking := [level for level in (*LEVELS, CONTROL) if level not in levels]:
        raise ValueError(
            f"gave no {' and no '.join(lacking)} case that an echo of its prompt fails"
        )
    return cases


def draft_cases(
    generator: str, skill: AgentDefinition, is_an_agent: bool, secrets: Secrets
) -> dict[str, DraftedCase]:
    model = command_or_endpoint(generator, Path())

    def generate(prompt: str) -> FinishedProcess:
        if isinstance(model, str):
            return send(Command(model, timeout=DEFAULT_TIMEOUT), prompt, secrets)
        return send_to_model(model, [prompt], secrets, DEFAULT_TIMEOUT)

    reply = ask(
        generate,
        _REQUEST.format(skill=skill.text, for_an_agent=_FOR_AN_AGENT if is_an_agent else ""),
        lambda answer: _cases(answer, skill.name, is_an_agent),
        secrets,
    )
    if reply.value is None:
        raise BenchError(
            secrets.mask(
                f"The generator {reply.problem}, also when asked again. Nothing was written. "
                "Try a stronger model."
            )
        )
    return reply.value
