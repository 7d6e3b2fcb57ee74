"""Have a model draft the cases for a skill. It gives prompts and patterns; a command of its making is never taken."""

import re
from pathlib import Path
from typing import Any

from agmo_bench.errors import BenchError
from agmo_bench.masking import Secrets
from agmo_bench.settings.names import fit_name
from agmo_bench.suites.asking import ask
from agmo_bench.suites.definitions import Definition
from agmo_bench.suites.endpoints import command_or_endpoint
from agmo_bench.suites.trials import DEFAULT_TIMEOUT, send, send_to_model
from agmo_bench.system.process import Command, Finished

LEVELS, CONTROL = ("easy", "medium", "hard"), "negative-control"
_REQUEST = """Write test cases that show whether the skill below helps an agent.

<skill>
{skill}
</skill>

Write two easy, two medium and two hard tasks that the skill is meant for, and one negative control: an ordinary task
that the skill has nothing to do with. Each prompt stands alone, holds all the material that it needs, and neither names
the skill nor gives its answer away. For each, list what a good answer must say, as Python regular expressions that allow
for any fair wording, and that a copy of the prompt would not match.

Reply with one JSON object:
{{"cases": [{{"id": <a short name>, "difficulty": <"easy", "medium", "hard" or "negative-control">, "prompt": <the task>,
            "rubric": <what a good answer does>, "expect": [<a regular expression>, ...]}}, ...]}}
"""
DraftedCase = tuple[dict[str, object], str]  # its settings and its prompt


def _pattern(text: str) -> str:
    try:
        return re.compile(text if text.startswith("(?") else f"(?i){text}").pattern
    except re.error:
        return f"(?i){re.escape(text)}"


def _cases(answer: dict[str, Any], skill: str, is_an_agent: bool) -> dict[str, DraftedCase] | None:
    if not isinstance(answer.get("cases"), list):
        return None
    cases: dict[str, DraftedCase] = {}
    for draft in answer["cases"]:
        if (
            not isinstance(draft, dict)
            or not isinstance(prompt := draft.get("prompt"), str)
            or not prompt.strip()
        ):
            raise ValueError("gave a case with no prompt")
        level = (
            CONTROL
            if draft.get("negative_control") is True
            else str(draft.get("difficulty")).casefold().replace("_", "-")
        )
        expected = (
            draft.get("expect") if isinstance(draft.get("expect"), list) else [draft.get("expect")]
        )
        patterns = [
            _pattern(text) for text in expected or () if isinstance(text, str) and text.strip()
        ]
        if level not in (*LEVELS, CONTROL) or not (patterns or (level == CONTROL and is_an_agent)):
            raise ValueError("gave a case with no known difficulty, or with nothing to expect")
        settings: dict[str, object] = {"category": level}
        if level == CONTROL:
            settings["negative_control"] = True
        if (
            level == CONTROL and is_an_agent
        ):  # a plain model has no tools, and has the skill in every prompt
            settings["checks"] = [{"tool_not_used": f"skill {skill}", "required": True}]
        if isinstance(draft.get("rubric"), str):
            settings["rubric"] = draft["rubric"]
        name = (
            fit_name("-".join(str(draft.get("id") or level).casefold().split())[:60]).removesuffix(
                ".md"
            )
            or level
        )
        if patterns:
            settings["answer_key"] = [
                {"id": f"{name}-{n}", "pattern": text} for n, text in enumerate(patterns, 1)
            ]
        cases[f"{name}-{len(cases) + 1}" if name in cases else name] = settings, prompt
    if lacking := [
        level
        for level in (*LEVELS, CONTROL)
        if all(settings["category"] != level for settings, _ in cases.values())
    ]:
        raise ValueError(f"gave no {' and no '.join(lacking)} case")
    return cases


def draft_cases(
    generator: str, skill: Definition, is_an_agent: bool, secrets: Secrets
) -> dict[str, DraftedCase]:
    model = command_or_endpoint(generator, Path())

    def generate(prompt: str) -> Finished:
        if isinstance(model, str):
            return send(Command(model, timeout=DEFAULT_TIMEOUT), prompt, secrets)
        return send_to_model(model, prompt, secrets, DEFAULT_TIMEOUT)

    reply = ask(
        generate,
        _REQUEST.format(skill=skill.text),
        lambda answer: _cases(answer, skill.name, is_an_agent),
        secrets,
    )
    if reply.value is None:
        raise BenchError(
            secrets.mask(
                f"The generator {reply.problem}, also when asked again. Nothing was written. Try a stronger model."
            )
        )
    return reply.value
