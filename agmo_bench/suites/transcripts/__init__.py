"""Coding agents' transcripts: one JSON event a line, or one JSON document.

One small file an agent.
"""

import json
from contextlib import suppress

from agmo_bench.suites.transcripts import chat, claude, codex, gemini
from agmo_bench.suites.transcripts.model import ToolCall, Transcript, TranscriptEvent

__all__ = ["ToolCall", "Transcript", "read_transcript"]
_AGENTS = (chat, claude, codex, gemini)


def _events(output: str) -> list[TranscriptEvent]:
    def parsed(text: str) -> list[object]:
        with suppress(ValueError, RecursionError):
            value = json.loads(text)
            return value if isinstance(value, list) else [value]
        return []

    values = parsed(output) or [
        value for line in output.split("\n") if '"type"' in line for value in parsed(line)
    ]
    return [TranscriptEvent(value) for value in values if isinstance(value, dict)]


def read_transcript(output: str) -> Transcript | None:
    events = _events(output) if '"type"' in output else []
    # Where a workflow ran several kinds of agent, the one that spoke last gives the answer.
    for event in reversed(events):
        for agent in _AGENTS:
            if agent.recognises(event):
                transcript: Transcript = agent.read(events)
                return transcript
    return None
