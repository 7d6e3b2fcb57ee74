"""What an agent did, whichever agent it was."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

UNFINISHED = "the transcript ends before its result"
_THRASHING = 3


class TranscriptEvent:
    """A JSON object whose fields may be absent or of any type."""

    def __init__(self, value: object) -> None:
        self.fields = value if isinstance(value, dict) else {}
        self.type = self.text("type")

    def __contains__(self, key: str) -> bool:
        return key in self.fields

    def __getitem__(self, key: str) -> TranscriptEvent:
        return TranscriptEvent(self.fields.get(key))

    def text(self, key: str) -> str:
        return value if isinstance(value := self.fields.get(key), str) else ""

    def texts(self, key: str) -> list[str]:
        value = self.fields.get(key)
        return [text for text in value if isinstance(text, str)] if isinstance(value, list) else []

    def number(self, key: str) -> float | None:
        value = self.fields.get(key)
        return (
            value
            if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e18
            else None
        )

    def each(self, key: str) -> list[TranscriptEvent]:
        value = self.fields.get(key)
        return list(
            map(
                TranscriptEvent,
                value.values()
                if isinstance(value, dict)
                else value
                if isinstance(value, list)
                else (),
            )
        )

    def dumped(self, key: str) -> str:
        return json.dumps(self.fields.get(key), sort_keys=True, ensure_ascii=False)


def may_be_a_call(kind: str) -> bool:
    """Whether an unknown type of event could tell of a tool's use."""
    return bool(re.search(r"(?i)tool|call|function|exec|command|patch|edit|file|search", kind))


def total(figures: Iterable[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return sum(known) if known else None


class ToolCall(NamedTuple):
    tool: str
    input: str
    failed: bool | None  # None: no result came
    command: str = ""  # of a shell tool


class Transcript(NamedTuple):
    answer: str
    calls: Sequence[ToolCall] | None  # None where the format does not tell
    turns: float | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None
    cost_usd: float | None = None
    failure: str | None = None

    @property
    def tool_calls(self) -> Counter[str] | None:
        return None if self.calls is None else Counter(call.tool for call in self.calls)

    @property
    def tool_errors(self) -> int | None:
        return None if self.calls is None else sum(call.failed is True for call in self.calls)

    @property
    def recovery_rate(self) -> float | None:
        """The share of runs of errors after which a call succeeded."""
        runs = [
            failed
            for failed, _ in groupby(
                call.failed for call in self.calls or () if call.failed is not None
            )
        ]
        return 1 - runs[-1] / runs.count(True) if True in runs else None

    @property
    def thrashing(self) -> int | None:
        """How often one tool was given one input three times running.

        Codex does not say what a file change was.
        """
        runs = groupby(self.calls or (), lambda call: (call.tool, call.input))
        count = sum(
            len(list(run)) >= _THRASHING for (tool, _), run in runs if tool != "file_change"
        )
        return None if self.calls is None else count
