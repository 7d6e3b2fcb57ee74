"""A chat endpoint's reply, in the wrapper that it is stored in."""

from collections.abc import Sequence

from agmo_bench.suites.transcripts.model import Transcript, TranscriptEvent, total

REPLY = "agmo-bench.chat"
_NORMAL_STOPS = ("", "stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete", "refusal")


def recognises(event: TranscriptEvent) -> bool:
    return event.type == REPLY


def read(events: Sequence[TranscriptEvent]) -> Transcript:
    """Read a model's replies as a transcript. A conversation has one reply a turn."""
    replies = [event["reply"] for event in events if recognises(event)]
    choice = next(iter(replies[-1].each("choices")), TranscriptEvent(None))
    message = choice["message"]
    parts = (part.text("text") for part in message.each("content") if part.type == "text")
    answer = message.text("content") or "".join(parts) or message.text("refusal")

    def used(key: str) -> float | None:
        return total(reply["usage"].number(key) for reply in replies)

    return Transcript(
        answer,
        calls=[],
        turns=len(replies),
        input_tokens=used("prompt_tokens"),
        output_tokens=used("completion_tokens"),
        cost_usd=used("cost"),
        failure=_failure(choice, answer),
    )


def _failure(choice: TranscriptEvent, answer: str) -> str | None:
    reason = choice.text("finish_reason").casefold()
    if reason == "content_filter":
        return "the reply was refused by a content filter"
    if reason == "length":
        return "the reply was cut off at its length limit; raise max_tokens"
    if reason not in _NORMAL_STOPS:
        return f"the reply was cut off by the server ({choice['error'].text('message') or reason})"
    return None if answer.strip() else "the reply was empty"
