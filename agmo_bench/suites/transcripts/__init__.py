"""Read a coding agent's transcript, which is one JSON event a line or one JSON document.

Each format has one module with two functions: `recognises` says whether an event is of that format,
and `read` turns all events into the common `Transcript` (in `model`). `kinds` groups the agents'
tools by what they do, and `reasoning` separates a model's reasoning from its answer.
"""

import json

from agmo_bench.suites.transcripts import chat, claude, codex, gemini
from agmo_bench.suites.transcripts.model import ToolCall, Transcript, TranscriptEvent

__all__ = ["ToolCall", "Transcript", "read_transcript"]
_FORMATS = (chat, claude, codex, gemini)


def _parse_values(text: str) -> list[object]:
    """Parse JSON as a list of values. Invalid JSON gives none."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return []
    return value if isinstance(value, list) else [value]


def _parse_events(output: str) -> list[TranscriptEvent]:
    values = _parse_values(output)
    if not values:
        for line in output.split("\n"):
            if '"type"' in line:
                values += _parse_values(line)
    return [TranscriptEvent(value) for value in values if isinstance(value, dict)]


def read_transcript(output: str) -> Transcript | None:
    """Return the transcript in a command's output, or None if the output is plain text."""
    if '"type"' not in output:
        return None
    events = _parse_events(output)
    # Where a workflow ran several kinds of agent, the one that spoke last gives the answer.
    for event in reversed(events):
        for reader in _FORMATS:
            if reader.recognises(event):
                transcript: Transcript = reader.read(events)
                return transcript
    return None
