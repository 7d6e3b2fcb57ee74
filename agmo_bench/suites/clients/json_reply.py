"""Ask a model, which is any command or endpoint, for a JSON object."""

import json
import re
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from agmo_bench.extract.screen import screen_tail, screen_text
from agmo_bench.masking import Secrets
from agmo_bench.suites.transcripts import read_transcript
from agmo_bench.suites.transcripts.reasoning import without_reasoning
from agmo_bench.system.process import FinishedProcess

Value = TypeVar("Value")
_ATTEMPTS = 2
_MAX_OBJECTS = 2000


class Reply(NamedTuple, Generic[Value]):
    """What came of asking a model."""

    value: Value | None  # None if no attempt succeeded
    problem: str  # why not, in words that follow "the judge"
    cost: float


def _json_objects(text: str) -> list[dict[str, Any] | None]:
    """List the JSON objects in a text, the last first. None stands for one that is cut off."""
    decoder = json.JSONDecoder(strict=False)
    starts = [match.start() for match in re.finditer(r'\{\s*"', text)]
    objects: list[dict[str, Any] | None] = []
    for start in reversed(starts[-_MAX_OBJECTS:]):
        try:
            value, _ = decoder.raw_decode(text, start)
            objects.append(value)
        except json.JSONDecodeError as error:
            if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
                objects.append(None)
        except (ValueError, RecursionError):
            continue
    return objects


def _final_value(reply: str, prompt: str, parse: Callable[[dict[str, Any]], Value | None]) -> Value:
    """Parse the last fitting object in a reply, or raise ValueError to say why there is none.

    Drafts in the model's reasoning and objects quoted from the prompt are skipped.
    """
    in_prompt = [candidate for candidate in _json_objects(prompt) if candidate]
    for candidate in _json_objects(without_reasoning(reply)):
        if candidate is None:
            raise ValueError("was cut off in its JSON object")
        if candidate in in_prompt:
            continue
        value = parse(candidate)
        if value is not None:
            return value
    raise ValueError("gave no JSON object of the form asked for")


def ask_for_json(
    send: Callable[[str], FinishedProcess],
    prompt: str,
    parse: Callable[[dict[str, Any]], Value | None],
    secrets: Secrets,
) -> Reply[Value]:
    """Ask for a JSON object, with one retry.

    `parse` returns None for an unrelated object, and raises ValueError for a faulty one.
    """
    cost = 0.0
    problem = ""
    next_prompt = prompt
    for _ in range(_ATTEMPTS):
        finished = send(next_prompt)
        text = screen_text(finished.stdout)
        failure = finished.failure
        if transcript := read_transcript(text):
            text = transcript.answer
            cost += transcript.cost_usd or 0
            if transcript.failure and not failure:
                failure = f"failed: {transcript.failure[:200]}"
        if failure:
            errors = screen_tail(finished.stderr, secrets.mask, 200).strip().splitlines()
            problem = f"{failure}: {errors[-1]}" if errors else failure
            continue

        try:
            return Reply(_final_value(text, prompt, parse), "", cost)
        except ValueError as error:
            problem = str(error)
        next_prompt = f"{prompt}\nYour last reply {problem}. Reply with that JSON object alone.\n"
    return Reply(None, problem, cost)
