"""Read a chat endpoint's replies. Our client wraps each one in an event."""

from collections.abc import Sequence

from agmo_bench.suites.transcripts.model import Transcript, TranscriptEvent, sum_known

REPLY_EVENT = "agmo-bench.chat"
_NORMAL_STOPS = ("", "stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete", "refusal")


def recognises(event: TranscriptEvent) -> bool:
    """Return whether an event is a chat endpoint's reply."""
    return event.type == REPLY_EVENT


def read(events: Sequence[TranscriptEvent]) -> Transcript:
    """Read a model's replies as a transcript. A conversation has one reply a turn."""
    replies = [event["reply"] for event in events if recognises(event)]
    choices = replies[-1].children("choices")
    choice = choices[0] if choices else TranscriptEvent(None)
    message = choice["message"]
    parts = [part.text("text") for part in message.children("content") if part.type == "text"]
    answer = message.text("content") or "".join(parts) or message.text("refusal")

    def total_usage(key: str) -> float | None:
        return sum_known(reply["usage"].number(key) for reply in replies)

    return Transcript(
        answer,
        calls=[],
        turns=len(replies),
        input_tokens=total_usage("prompt_tokens"),
        output_tokens=total_usage("completion_tokens"),
        cost_usd=total_usage("cost"),
        failure=_failure(choice, answer),
    )


def _failure(choice: TranscriptEvent, answer: str) -> str | None:
    reason = choice.text("finish_reason").casefold()
    if reason == "content_filter":
        return "the reply was refused by a content filter"
    if reason == "length":
        return "the reply was cut off at its length limit; raise max_tokens"
    if reason not in _NORMAL_STOPS:
        details = choice["error"].text("message") or reason
        return f"the reply was cut off by the server ({details})"
    return None if answer.strip() else "the reply was empty"
