"""Rate how well an answer keeps to its variant's persona.

The persona reveals the variant, so this is a separate call from the one that gives the score.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from agmo_bench.masking import Secrets
from agmo_bench.suites.clients.json_reply import ask_for_json
from agmo_bench.suites.grading.judge import parse_ratings, persona_prompt
from agmo_bench.suites.model import Endpoint, Suite, Trial
from agmo_bench.system.process import FinishedProcess
from agmo_bench.vault.files import read_text
from agmo_bench.vault.format.frontmatter import Frontmatter

_PERSONA_WORD = re.compile(r"(?i)persona(?![a-z])")


def _read_body(path: Path) -> str:
    text = read_text(path)
    return text[Frontmatter(text).body_start :].strip()


def _persona_ratings(suite: Suite) -> dict[str, str]:
    """Return the suite's ratings that have the word persona in their name."""
    return {name: meaning for name, meaning in suite.ratings.items() if _PERSONA_WORD.search(name)}


def find_personas(suite: Suite) -> dict[str, str]:
    """Return each variant's persona by its lower-case name, if the suite rates personas.

    It is personas/{variant}.md, or else the variant's agent definition, or else its system prompt.
    """
    if suite.judge is None or not _persona_ratings(suite):
        return {}
    personas = {}
    for name, command in suite.variants.items():
        if isinstance(command, Endpoint):
            personas[name] = command.system
    for path in suite.path.glob("variants/*/.agent.md"):
        personas[path.parent.name] = _read_body(path)
    for path in suite.path.glob("personas/[!.]*.md"):
        personas[path.stem] = _read_body(path)
    return {name.casefold(): persona for name, persona in personas.items() if persona}


def without_persona_ratings(suite: Suite) -> Suite:
    """Return the suite as the blind judge sees it: without the ratings that are asked for apart."""
    hidden = _persona_ratings(suite)
    ratings = {name: meaning for name, meaning in suite.ratings.items() if name not in hidden}
    return replace(suite, ratings=ratings)


def with_persona_rated(
    trial: Trial,
    suite: Suite,
    persona: str,
    send: Callable[[str], FinishedProcess],
    secrets: Secrets,
) -> Trial:
    """Add the persona ratings to a graded trial. Its score stays, even if this call fails."""
    grade = trial.grade
    assert grade is not None
    ratings = _persona_ratings(suite)

    def parse(reply: dict[str, Any]) -> dict[str, float] | None:
        return parse_ratings(reply, ratings) or None

    reply = ask_for_json(send, persona_prompt(persona, ratings, trial), parse, secrets)
    if reply.value is None:
        remarks = f"{grade.remarks or ''} (The persona was not rated: the judge {reply.problem}.)"
        grade = replace(grade, remarks=remarks.strip())
    else:
        grade = replace(grade, ratings={**reply.value, **grade.ratings})
    return replace(trial, grade=grade, judge_cost=trial.judge_cost + reply.cost)
