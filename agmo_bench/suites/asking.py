"""Ask a model, which is any command or endpoint, for a JSON object."""

import json
import re
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from agmo_bench.extract.screen import screen_tail, screen_text
from agmo_bench.masking import Secrets
from agmo_bench.suites.reasoning import without_reasoning
from agmo_bench.suites.transcripts import read_transcript
from agmo_bench.system.process import FinishedProcess

Wanted = TypeVar("Wanted")
_TRIES = 2
_MOST_STARTS = 2000


class Reply(NamedTuple, Generic[Wanted]):
    value: Wanted | None
    problem: str  # completes "The judge ..."
    cost: float


def _objects(text: str) -> list[dict[str, Any] | None]:
    """List the JSON objects in a text, the last first. None stands for one that is cut off."""
    found: list[dict[str, Any] | None] = []
    starts = [match.start() for match in re.finditer(r'\{\s*"', text)]
    for start in reversed(starts[-_MOST_STARTS:]):
        try:
            found.append(json.JSONDecoder(strict=False).raw_decode(text, start)[0])
        except json.JSONDecodeError as error:
            if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
                found.append(None)
        except (ValueError, RecursionError):
            continue
    return found


def _decision(reply: str, prompt: str, accept: Callable[[dict[str, Any]], Wanted | None]) -> Wanted:
    """Read the model's last word, never a draft or a quotation.

    Raises ValueError to say why not.
    """
    quoted = [value for value in _objects(prompt) if value]
    for value in _objects(without_reasoning(reply)):
        if value is None:
            raise ValueError("was cut off in its JSON object")
        if value not in quoted and (accepted := accept(value)) is not None:
            return accepted
    raise ValueError("gave no JSON object of the form asked for")


def ask(
    send: Callable[[str], FinishedProcess],
    prompt: str,
    accept: Callable[[dict[str, Any]], Wanted | None],
    secrets: Secrets,
) -> Reply[Wanted]:
    """Ask for a JSON object, with one retry.

    `accept` gives None for another object, or raises ValueError to say why.
    """
    cost = 0.0
    problem = ""
    sent = prompt
    for _ in range(_TRIES):
        finished = send(sent)
        output = screen_text(finished.stdout)
        transcript = read_transcript(output)
        cost += (transcript.cost_usd or 0) if transcript else 0
        if failure := finished.failure or (
            transcript and transcript.failure and f"failed: {transcript.failure[:200]}"
        ):
            problem = ": ".join(
                [
                    failure,
                    *screen_tail(finished.stderr, secrets.mask, 200).strip().splitlines()[-1:],
                ]
            )
            continue
        try:
            reply = transcript.answer if transcript else output
            return Reply(_decision(reply, prompt, accept), "", cost)
        except ValueError as error:
            problem = str(error)
        sent = f"{prompt}\nYour last reply {problem}. Reply with that JSON object alone.\n"
    return Reply(None, problem, cost)
