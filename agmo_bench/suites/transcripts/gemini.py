"""Gemini CLI: `--output-format stream-json`."""

from agmo_bench.suites.transcripts.model import (
    UNFINISHED,
    ToolCall,
    Transcript,
    TranscriptEvent,
    may_be_a_call,
    total,
)


def _is_result(event: TranscriptEvent) -> bool:
    return (
        event.type == "result"
        and "status" in event
        and any(key in event for key in ("stats", "error", "timestamp"))
    )


def recognises(event: TranscriptEvent) -> bool:
    is_start = event.type == "init" and ("model" in event or "session_id" in event)
    return (
        _is_result(event)
        or is_start
        or (event.type == "tool_use" and "tool_name" in event)
        or (event.type == "message" and "delta" in event)
    )


def _failure(events: list[TranscriptEvent]) -> str | None:
    """Say why Gemini failed, if it did.

    A warning is no failure, nor is an error that the model went on from. One that ended the work
    is.
    """
    last_error = ""
    has_ended = False
    for event in events:
        if event.type == "error" and event.text("severity") == "error":
            last_error = event.text("message") or "an error"
        elif event.type in ("init", "message", "tool_use"):
            last_error = ""
            has_ended = False
        elif event.type == "result" and "status" in event:
            if last_error or event.text("status") != "success":
                return (
                    event["error"].text("message")
                    or last_error
                    or event.text("status")
                    or "an error"
                )
            has_ended = True
    return None if has_ended else last_error or UNFINISHED


def read(events: list[TranscriptEvent]) -> Transcript:
    failed = {
        event.text("tool_id"): event.text("status") == "error"
        for event in events
        if event.type == "tool_result"
    }
    chunks: list[str] = []
    for event in events:
        if event.type in ("init", "tool_use", "tool_result"):
            chunks = []
        elif event.type == "message" and event.text("role") == "assistant":
            chunks.append(event.text("content"))
    results = [event for event in events if event.type == "result" and "status" in event]
    calls = [
        ToolCall(
            use.text("tool_name"),
            use.dumped("parameters"),
            failed.get(use.text("tool_id")),
            use["parameters"].text("command"),
        )
        for use in events
        if use.type == "tool_use"
    ]
    others = {event.type for event in events} - {"tool_use", "tool_result"}
    is_understood = all(call.tool for call in calls) and not any(map(may_be_a_call, others))
    return Transcript(
        answer="".join(chunks),
        calls=calls if is_understood else None,
        input_tokens=total(result["stats"].number("input_tokens") for result in results),
        output_tokens=total(result["stats"].number("output_tokens") for result in results),
        failure=_failure(events),
    )
