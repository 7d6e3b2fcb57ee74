"""Claude Code: `--output-format stream-json --verbose`, or `json`, which is the result alone.

Other agents open their streams alike, and tell of their calls in other ways.
"""

from agmo_bench.suites.transcripts.model import (
    UNFINISHED,
    ToolCall,
    Transcript,
    TranscriptEvent,
    may_be_a_call,
    total,
)

_INPUT = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_PLAIN_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_RESULT_FIELDS = ("is_error", "num_turns", "total_cost_usd", "subtype", "modelUsage")


def _is_result(event: TranscriptEvent) -> bool:
    return event.type == "result" and any(key in event for key in _RESULT_FIELDS)


def recognises(event: TranscriptEvent) -> bool:
    is_start = event.type == "system" and event.text("subtype") == "init"
    return (
        _is_result(event)
        or is_start
        or (event.type == "assistant" and bool(event["message"].each("content")))
    )


def _shows_all_calls(events: list[TranscriptEvent]) -> bool:
    """Whether this is a whole stream, in which nothing else looks like a call."""
    blocks = [block for event in events for block in event["message"].each("content")]
    is_a_stream = any(event.type in ("assistant", "system") for event in events)
    others = {event.type for event in events} - {"tool_progress", "tool_use_summary"}
    others |= {block.type for block in blocks} - {"tool_use", "tool_result"}
    return is_a_stream and not any(map(may_be_a_call, others))


def _calls(events: list[TranscriptEvent]) -> list[ToolCall]:
    blocks = [
        block
        for event in events
        if event.type in ("assistant", "user")
        for block in event["message"].each("content")
    ]
    failed = {
        block.text("tool_use_id"): block.fields.get("is_error") is True
        for block in blocks
        if block.type == "tool_result"
    }
    uses = {
        block.text("id") or str(index): block
        for index, block in enumerate(blocks)
        if block.type == "tool_use"
    }
    return [
        ToolCall(
            use.text("name"), use.dumped("input"), failed.get(id), use["input"].text("command")
        )
        for id, use in uses.items()
    ]


def _tokens(
    result: TranscriptEvent, by_model: tuple[str, ...], plain: tuple[str, ...]
) -> float | None:
    counted = total(model.number(key) for model in result.each("modelUsage") for key in by_model)
    return total(map(result["usage"].number, plain)) if counted is None else counted


def _failure(result: TranscriptEvent) -> str | None:
    failed = result.fields.get("is_error") is True or result.text("subtype").startswith("error")
    reason = (
        "; ".join(result.texts("errors"))
        or result.text("result")
        or result.text("subtype")
        or "an error"
    )
    return reason if failed else None


def _answer(result: TranscriptEvent) -> str:
    """Give Claude Code's answer. With --json-schema the answer may come as an object alone."""
    if result.text("result") or result.fields.get("structured_output") is None:
        return result.text("result")
    return result.dumped("structured_output")


def read(events: list[TranscriptEvent]) -> Transcript:
    ended = [event for event in events if _is_result(event)]
    # A conversation's results are running totals, and a workflow has one conversation a step.
    results = {event.text("session_id"): event for event in ended}.values()
    return Transcript(
        answer=_answer(ended[-1]) if ended else "",
        calls=_calls(events) if _shows_all_calls(events) else None,
        turns=total(result.number("num_turns") for result in results),
        input_tokens=total(_tokens(result, _INPUT, _PLAIN_INPUT) for result in results),
        output_tokens=total(
            _tokens(result, ("outputTokens",), ("output_tokens",)) for result in results
        ),
        cost_usd=total(result.number("total_cost_usd") for result in results),
        failure=next(filter(None, map(_failure, results)), None) if ended else UNFINISHED,
    )
