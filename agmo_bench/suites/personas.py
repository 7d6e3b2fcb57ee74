"""Rating how well an answer keeps to its persona.

That gives the variant away, so it is a call apart from the score's.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from agmo_bench.masking import Secrets
from agmo_bench.suites.asking import ask
from agmo_bench.suites.judge import persona_prompt, read_ratings
from agmo_bench.suites.model import Suite, Trial
from agmo_bench.system.process import FinishedProcess
from agmo_bench.vault.files import read_text
from agmo_bench.vault.format.frontmatter import Frontmatter


def _instructions(path: Path) -> str:
    text = read_text(path)
    return text[Frontmatter(text).body_start :].strip()


def _about_a_persona(suite: Suite) -> dict[str, str]:
    return {
        name: meaning
        for name, meaning in suite.ratings.items()
        if re.search(r"(?i)persona(?![a-z])", name)
    }


def personas_of(suite: Suite) -> dict[str, str]:
    """Find each variant's persona: personas/{variant}.md, or else its agent definition or its
    system prompt.
    """
    if suite.judge is None or not _about_a_persona(suite):
        return {}
    found = {
        name: model.system for name, model in suite.variants.items() if not isinstance(model, str)
    }
    found |= {
        path.parent.name: _instructions(path) for path in suite.path.glob("variants/*/.agent.md")
    }
    found |= {path.stem: _instructions(path) for path in suite.path.glob("personas/[!.]*.md")}
    return {name.casefold(): persona for name, persona in found.items() if persona}


def for_the_blind_judge(suite: Suite, personas: Mapping[str, str]) -> Suite:
    """The same for every variant, also for one that has no persona."""
    apart = _about_a_persona(suite) if personas else {}
    return replace(
        suite,
        ratings={name: meaning for name, meaning in suite.ratings.items() if name not in apart},
    )


def with_persona_rated(
    trial: Trial,
    suite: Suite,
    persona: str | None,
    send: Callable[[str], FinishedProcess],
    secrets: Secrets,
) -> Trial:
    """The score stands whatever comes of this call."""
    if not persona or not trial.grade:
        return trial
    wanted = _about_a_persona(suite)
    grade = trial.grade

    def accept(answer: dict[str, Any]) -> dict[str, float] | None:
        return read_ratings(answer, list(wanted)) or None

    reply = ask(send, persona_prompt(persona, wanted, trial.prompt, trial.answer), accept, secrets)
    if reply.value is None:
        remarks = f"{grade.remarks or ''} (The persona was not rated: the judge {reply.problem}.)"
        grade = replace(grade, remarks=remarks.strip())
    else:
        grade = replace(grade, ratings={**reply.value, **grade.ratings})
    return replace(trial, grade=grade, judge_cost=trial.judge_cost + reply.cost)
