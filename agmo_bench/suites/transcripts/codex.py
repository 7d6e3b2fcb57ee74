"""Codex: `exec --json`. A call is named by its item's type."""

from agmo_bench.suites.transcripts.model import (
    UNFINISHED,
    ToolCall,
    Transcript,
    TranscriptEvent,
    may_be_a_call,
    total,
)

_INPUTS = {
    "command_execution": ("command",),
    "file_change": ("changes",),
    "mcp_tool_call": ("server", "tool", "arguments"),
    "collab_tool_call": ("tool", "receiver_thread_ids", "prompt"),
    "web_search": ("query",),
}
_STAGES = ("thread.started", "turn.started", "turn.completed", "turn.failed")


def recognises(event: TranscriptEvent) -> bool:
    return event.type in _STAGES or (event.type.startswith("item.") and "type" in event["item"])


def _call(event: TranscriptEvent) -> ToolCall:
    item = event["item"]
    failed = item.text("status") in ("failed", "declined") or item.fields.get("exit_code") not in (
        None,
        0,
    )
    known = failed or event.type == "item.completed"
    return ToolCall(
        item.type,
        " ".join(map(item.dumped, _INPUTS[item.type])),
        failed if known else None,
        item.text("command"),
    )


def _failure(events: list[TranscriptEvent]) -> str | None:
    """Say why Codex failed, if it did.

    An `error` event alone is no failure: Codex also sends one each time it reconnects.
    """
    failures = [
        event["error"].text("message") or "a turn failed"
        for event in events
        if event.type == "turn.failed"
    ]
    if failures:
        return failures[-1]
    stages = [event.type for event in events if event.type in _STAGES]
    if stages and stages[-1] == "turn.completed":
        return None
    errors = [event.text("message") for event in events if event.type == "error"]
    return ": ".join([UNFINISHED, *errors[-1:]])


def read(events: list[TranscriptEvent]) -> Transcript:
    items: dict[tuple[int, str], TranscriptEvent] = {}
    usages: dict[
        str, TranscriptEvent
    ] = {}  # a thread's usage is a running total, also after `exec resume`
    # Each start numbers its items afresh.
    start = 0
    thread = ""
    for index, event in enumerate(events):
        if event.type == "thread.started":
            start = index
            thread = event.text("thread_id") or str(index)
        elif event.type == "turn.completed":
            usages[thread] = event["usage"]
        elif event.type.startswith("item."):
            items[start, event["item"].text("id") or str(index)] = event
    messages = [
        event["item"].text("text")
        for event in items.values()
        if event["item"].type == "agent_message"
    ]
    calls = [_call(event) for event in items.values() if event["item"].type in _INPUTS]
    others = {event["item"].type or event.type for event in events} - _INPUTS.keys()
    return Transcript(
        answer=messages[-1] if messages else "",
        calls=None if any(map(may_be_a_call, others)) else calls,
        turns=sum(event.type == "turn.started" for event in events),
        input_tokens=total(usage.number("input_tokens") for usage in usages.values()),
        output_tokens=total(usage.number("output_tokens") for usage in usages.values()),
        failure=_failure(events),
    )
