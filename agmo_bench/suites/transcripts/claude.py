"""Read Claude Code's `--output-format stream-json --verbose`, or `json`, which is the result alone.

Some other agents start their streams in the same way, but report their tool calls differently.
"""

from agmo_bench.suites.transcripts.model import (
    UNFINISHED,
    ToolCall,
    Transcript,
    TranscriptEvent,
    could_be_tool_call,
    sum_known,
)

_RESULT_KEYS = ("is_error", "num_turns", "total_cost_usd", "subtype", "modelUsage")
# The keys of the token counts in `modelUsage`, each with its counterpart in `usage`.
_INPUT_TOKEN_KEYS = {
    "inputTokens": "input_tokens",
    "cacheReadInputTokens": "cache_read_input_tokens",
    "cacheCreationInputTokens": "cache_creation_input_tokens",
}
_OUTPUT_TOKEN_KEYS = {"outputTokens": "output_tokens"}


def _is_result(event: TranscriptEvent) -> bool:
    return event.type == "result" and any(key in event for key in _RESULT_KEYS)


def _content_blocks(event: TranscriptEvent) -> list[TranscriptEvent]:
    return event["message"].children("content")


def recognises(event: TranscriptEvent) -> bool:
    """Return whether an event is Claude Code's."""
    is_start = event.type == "system" and event.text("subtype") == "init"
    is_message = event.type == "assistant" and bool(_content_blocks(event))
    return is_start or is_message or _is_result(event)


def _shows_all_calls(events: list[TranscriptEvent]) -> bool:
    """Return whether this is a full stream, with no unknown event that could be a tool call."""
    event_types = {event.type for event in events}
    if event_types.isdisjoint(("assistant", "system")):
        return False
    block_types = set()
    for event in events:
        block_types |= {block.type for block in _content_blocks(event)}
    other_types = event_types - {"tool_progress", "tool_use_summary"}
    other_types |= block_types - {"tool_use", "tool_result"}
    return not any(could_be_tool_call(name) for name in other_types)


def _calls(events: list[TranscriptEvent]) -> list[ToolCall]:
    blocks = []
    for event in events:
        if event.type in ("assistant", "user"):
            blocks += _content_blocks(event)
    uses = {}
    failed = {}
    for index, block in enumerate(blocks):
        if block.type == "tool_use":
            uses[block.text("id") or str(index)] = block
        elif block.type == "tool_result":
            failed[block.text("tool_use_id")] = block.fields.get("is_error") is True

    calls = []
    for use_id, use in uses.items():
        command = use["input"].text("command")
        calls.append(ToolCall(use.text("name"), use.as_json("input"), failed.get(use_id), command))
    return calls


def _tokens(result: TranscriptEvent, keys: dict[str, str]) -> float | None:
    """Add up a result's tokens over its models, or else take them from its `usage`."""
    counts = []
    for model in result.children("modelUsage"):
        counts += [model.number(key) for key in keys]
    total = sum_known(counts)
    if total is not None:
        return total
    return sum_known(result["usage"].number(key) for key in keys.values())


def _failure(results: list[TranscriptEvent]) -> str | None:
    """Say why the first result that failed did so."""
    if not results:
        return UNFINISHED
    for result in results:
        subtype = result.text("subtype")
        if result.fields.get("is_error") is True or subtype.startswith("error"):
            errors = "; ".join(result.texts("errors"))
            return errors or result.text("result") or subtype or "an error"
    return None


def _answer(result: TranscriptEvent) -> str:
    """Return a result's text. With --json-schema, there may be only an object."""
    text = result.text("result")
    if text or result.fields.get("structured_output") is None:
        return text
    return result.as_json("structured_output")


def read(events: list[TranscriptEvent]) -> Transcript:
    """Read Claude Code's events as a transcript."""
    all_results = [event for event in events if _is_result(event)]
    # A session's results are running totals, so its last one counts. A workflow has many sessions.
    last_by_session = {result.text("session_id"): result for result in all_results}
    results = list(last_by_session.values())
    return Transcript(
        answer=_answer(all_results[-1]) if all_results else "",
        calls=_calls(events) if _shows_all_calls(events) else None,
        turns=sum_known(result.number("num_turns") for result in results),
        input_tokens=sum_known(_tokens(result, _INPUT_TOKEN_KEYS) for result in results),
        output_tokens=sum_known(_tokens(result, _OUTPUT_TOKEN_KEYS) for result in results),
        cost_usd=sum_known(result.number("total_cost_usd") for result in results),
        failure=_failure(results),
    )
