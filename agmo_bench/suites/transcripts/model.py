"""What an agent did, in a form that is the same for every agent."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

UNFINISHED = "the transcript ends before its result"
_THRASHING_REPEATS = 3


class TranscriptEvent:
    """A JSON object whose fields may be absent or of the wrong type. Reading one never raises."""

    def __init__(self, value: object) -> None:
        self.fields = value if isinstance(value, dict) else {}
        self.type = self.text("type")

    def __contains__(self, key: str) -> bool:
        return key in self.fields

    def __getitem__(self, key: str) -> TranscriptEvent:
        return TranscriptEvent(self.fields.get(key))

    def text(self, key: str) -> str:
        """Return a field if it is a text, or else an empty one."""
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    def texts(self, key: str) -> list[str]:
        """Return the texts in a field that is a list."""
        value = self.fields.get(key)
        if not isinstance(value, list):
            return []
        return [item for item in value if isinstance(item, str)]

    def number(self, key: str) -> float | None:
        """Return a field if it is a plausible count or cost."""
        value = self.fields.get(key)
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        return value if 0 <= value < 1e18 else None

    def children(self, key: str) -> list[TranscriptEvent]:
        """Return the items of a field that is a list, or the values of one that is an object."""
        value = self.fields.get(key)
        if isinstance(value, dict):
            value = list(value.values())
        if not isinstance(value, list):
            return []
        return [TranscriptEvent(item) for item in value]

    def as_json(self, key: str) -> str:
        """Return a field as JSON, with sorted keys so that equal values give equal texts."""
        return json.dumps(self.fields.get(key), sort_keys=True, ensure_ascii=False)


def could_be_tool_call(event_type: str) -> bool:
    """Return whether an unknown type of event could report the use of a tool."""
    pattern = r"(?i)tool|call|function|exec|command|patch|edit|file|search"
    return bool(re.search(pattern, event_type))


def sum_known(values: Iterable[float | None]) -> float | None:
    """Add up the values that are known. Return None if none is."""
    known = [value for value in values if value is not None]
    return sum(known) if known else None


class ToolCall(NamedTuple):
    """One use of a tool."""

    tool: str
    input: str
    failed: bool | None  # None: no result came
    command: str = ""  # of a shell tool


class Transcript(NamedTuple):
    """An agent's answer, tool calls and usage. None means that the format does not tell."""

    answer: str
    calls: Sequence[ToolCall] | None
    turns: float | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None
    cost_usd: float | None = None
    failure: str | None = None  # None: it did not fail

    @property
    def tool_calls(self) -> Counter[str] | None:
        """How often each tool was called."""
        if self.calls is None:
            return None
        return Counter(call.tool for call in self.calls)

    @property
    def tool_errors(self) -> int | None:
        """How many calls failed."""
        if self.calls is None:
            return None
        return sum(1 for call in self.calls if call.failed)

    @property
    def recovery_rate(self) -> float | None:
        """The share of streaks of failed calls that were followed by a successful one."""
        failures = [call.failed for call in self.calls or () if call.failed is not None]
        failed_streaks = sum(1 for failed, _ in groupby(failures) if failed)
        if not failed_streaks:
            return None
        unrecovered = 1 if failures[-1] else 0
        return 1 - unrecovered / failed_streaks

    @property
    def thrashing(self) -> int | None:
        """How often one tool was given the same input at least three times in a row."""
        if self.calls is None:
            return None
        count = 0
        for (tool, _), streak in groupby(self.calls, lambda call: (call.tool, call.input)):
            # Codex does not say what a file change was, so different ones look the same.
            if tool != "file_change" and len(list(streak)) >= _THRASHING_REPEATS:
                count += 1
        return count
