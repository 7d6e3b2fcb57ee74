"""Read the output of Codex's `exec --json`. A tool call is named by its item's type."""

from agmo_bench.suites.transcripts.model import (
    UNFINISHED,
    ToolCall,
    Transcript,
    TranscriptEvent,
    could_be_tool_call,
    sum_known,
)

# The types of item that are tool calls, each with the keys that make up its input.
_INPUT_KEYS = {
    "command_execution": ("command",),
    "file_change": ("changes",),
    "mcp_tool_call": ("server", "tool", "arguments"),
    "collab_tool_call": ("tool", "receiver_thread_ids", "prompt"),
    "web_search": ("query",),
}
_STAGES = ("thread.started", "turn.started", "turn.completed", "turn.failed")


def recognises(event: TranscriptEvent) -> bool:
    """Return whether an event is Codex's."""
    is_item = event.type.startswith("item.") and "type" in event["item"]
    return is_item or event.type in _STAGES


def _call(event: TranscriptEvent) -> ToolCall:
    item = event["item"]
    has_failed_status = item.text("status") in ("failed", "declined")
    failed = has_failed_status or item.fields.get("exit_code") not in (None, 0)
    has_ended = failed or event.type == "item.completed"
    return ToolCall(
        tool=item.type,
        input=" ".join(item.as_json(key) for key in _INPUT_KEYS[item.type]),
        failed=failed if has_ended else None,
        command=item.text("command"),
    )


def _failure(events: list[TranscriptEvent]) -> str | None:
    """Say why Codex failed, if it did.

    An `error` event alone is no failure: Codex also sends one each time it reconnects.
    """
    failed_turns = [event for event in events if event.type == "turn.failed"]
    if failed_turns:
        return failed_turns[-1]["error"].text("message") or "a turn failed"
    stages = [event.type for event in events if event.type in _STAGES]
    if stages and stages[-1] == "turn.completed":
        return None
    errors = [event.text("message") for event in events if event.type == "error"]
    return f"{UNFINISHED}: {errors[-1]}" if errors else UNFINISHED


def read(events: list[TranscriptEvent]) -> Transcript:
    """Read Codex's events as a transcript."""
    # The last event of each item. Items are numbered afresh whenever a thread starts.
    item_events: dict[tuple[int, str], TranscriptEvent] = {}
    # The last usage of each thread. It is a running total, even after `exec resume`.
    usages: dict[str, TranscriptEvent] = {}
    thread_start = 0
    thread_id = ""
    for index, event in enumerate(events):
        if event.type == "thread.started":
            thread_start = index
            thread_id = event.text("thread_id") or str(index)
        elif event.type == "turn.completed":
            usages[thread_id] = event["usage"]
        elif event.type.startswith("item."):
            item_id = event["item"].text("id") or str(index)
            item_events[thread_start, item_id] = event

    answer = ""
    calls = []
    for event in item_events.values():
        item = event["item"]
        if item.type == "agent_message":
            answer = item.text("text")
        elif item.type in _INPUT_KEYS:
            calls.append(_call(event))
    other_types = {event["item"].type or event.type for event in events} - _INPUT_KEYS.keys()
    may_hide_calls = any(could_be_tool_call(name) for name in other_types)
    return Transcript(
        answer=answer,
        calls=None if may_hide_calls else calls,
        turns=sum(event.type == "turn.started" for event in events),
        input_tokens=sum_known(usage.number("input_tokens") for usage in usages.values()),
        output_tokens=sum_known(usage.number("output_tokens") for usage in usages.values()),
        failure=_failure(events),
    )
