"""Read the output of Gemini CLI's `--output-format stream-json`."""

from agmo_bench.suites.transcripts.model import (
    UNFINISHED,
    ToolCall,
    Transcript,
    TranscriptEvent,
    could_be_tool_call,
    sum_known,
)


def _is_result(event: TranscriptEvent) -> bool:
    return event.type == "result" and "status" in event


def recognises(event: TranscriptEvent) -> bool:
    """Return whether an event is Gemini CLI's."""
    if _is_result(event):
        return any(key in event for key in ("stats", "error", "timestamp"))
    if event.type == "init":
        return "model" in event or "session_id" in event
    if event.type == "tool_use":
        return "tool_name" in event
    return event.type == "message" and "delta" in event


def _failure(events: list[TranscriptEvent]) -> str | None:
    """Say why Gemini failed, if it did.

    An error counts only if it ended the work. A warning never counts.
    """
    last_error = ""
    has_ended = False
    for event in events:
        if event.type == "error" and event.text("severity") == "error":
            last_error = event.text("message") or "an error"
        elif event.type in ("init", "message", "tool_use"):
            last_error = ""
            has_ended = False
        elif _is_result(event):
            status = event.text("status")
            if last_error or status != "success":
                return event["error"].text("message") or last_error or status or "an error"
            has_ended = True
    if has_ended:
        return None
    return last_error or UNFINISHED


def _answer(events: list[TranscriptEvent]) -> str:
    """Join what the model said after its last use of a tool."""
    chunks: list[str] = []
    for event in events:
        if event.type in ("init", "tool_use", "tool_result"):
            chunks = []
        elif event.type == "message" and event.text("role") == "assistant":
            chunks.append(event.text("content"))
    return "".join(chunks)


def _calls(events: list[TranscriptEvent]) -> list[ToolCall] | None:
    """List the tool calls. Return None if some event that could be one is not understood."""
    other_types = {event.type for event in events} - {"tool_use", "tool_result"}
    if any(could_be_tool_call(name) for name in other_types):
        return None
    results = [event for event in events if event.type == "tool_result"]
    failed = {result.text("tool_id"): result.text("status") == "error" for result in results}
    calls = []
    for event in events:
        if event.type != "tool_use":
            continue
        if not event.text("tool_name"):
            return None
        call = ToolCall(
            tool=event.text("tool_name"),
            input=event.as_json("parameters"),
            failed=failed.get(event.text("tool_id")),
            command=event["parameters"].text("command"),
        )
        calls.append(call)
    return calls


def read(events: list[TranscriptEvent]) -> Transcript:
    """Read Gemini CLI's events as a transcript."""
    all_stats = [event["stats"] for event in events if _is_result(event)]
    return Transcript(
        answer=_answer(events),
        calls=_calls(events),
        input_tokens=sum_known(stats.number("input_tokens") for stats in all_stats),
        output_tokens=sum_known(stats.number("output_tokens") for stats in all_stats),
        failure=_failure(events),
    )
