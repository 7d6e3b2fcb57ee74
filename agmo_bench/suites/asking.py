"""Ask a model, which is any command or endpoint, for a JSON object."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

from agmo_bench.extract.screen import screen_tail, screen_text
from agmo_bench.masking import Secrets
from agmo_bench.suites.transcripts import read_transcript
from agmo_bench.system.process import Finished

Wanted = TypeVar("Wanted")
_TRIES, _MOST_STARTS = 2, 2000


class Reply(NamedTuple, Generic[Wanted]):
    value: Wanted | None
    problem: str  # completes "The judge ..."
    cost: float


def _objects(text: str, prompt: str) -> Iterator[dict[str, Any]]:
    """Last first. What is only quoted from the prompt is not the model's own word: an answer cannot grade itself."""
    for start in reversed(
        [match.start() for match in re.finditer(r'\{\s*"', text)][-_MOST_STARTS:]
    ):
        with suppress(ValueError, RecursionError):
            value, end = json.JSONDecoder(strict=False).raw_decode(text, start)
            if text[start:end] not in prompt:
                yield value


def ask(
    send: Callable[[str], Finished],
    prompt: str,
    accept: Callable[[dict[str, Any]], Wanted | None],
    secrets: Secrets,
) -> Reply[Wanted]:
    """One retry. `accept` gives None for an object that is not the one wanted, or raises ValueError to say why."""
    cost, problem, sent = 0.0, "", prompt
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
        reasons = []
        for value in _objects(transcript.answer if transcript else output, prompt):
            try:
                if (accepted := accept(value)) is not None:
                    return Reply(accepted, "", cost)
            except ValueError as error:
                reasons.append(str(error))
        problem = reasons[0] if reasons else "gave no JSON object of the form asked for"
        sent = f"{prompt}\nYour last reply {problem}. Reply with that JSON object alone.\n"
    return Reply(None, problem, cost)
