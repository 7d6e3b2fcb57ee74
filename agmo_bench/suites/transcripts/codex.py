"""Codex: `exec --json`. A call is named by its item's type."""

from agmo_bench.suites.transcripts.model import UNFINISHED, Call, Event, Transcript, total

_INPUTS = {
    "command_execution": ("command",),
    "file_change": ("changes",),
    "mcp_tool_call": ("server", "tool", "arguments"),
    "web_search": ("query",),
}


def recognises(event: Event) -> bool:
    turn = ("thread.started", "turn.started", "turn.completed", "turn.failed")
    return event.type in turn or (event.type.startswith("item.") and "type" in event["item"])


def _call(event: Event) -> Call:
    item = event["item"]
    failed = item.text("status") == "failed" or item.fields.get("exit_code") not in (None, 0)
    known = failed or event.type == "item.completed"
    return Call(
        item.type, " ".join(map(item.dumped, _INPUTS[item.type])), failed if known else None, item.text("command")
    )


def read(events: list[Event]) -> Transcript:
    items: dict[tuple[int, str], Event] = {}
    thread = 0  # each thread numbers its items afresh
    for index, event in enumerate(events):
        thread += event.type == "thread.started"
        if event.type.startswith("item."):
            items[thread, event["item"].text("id") or str(index)] = event
    messages = [event["item"].text("text") for event in items.values() if event["item"].type == "agent_message"]
    usages = [event["usage"] for event in events if event.type == "turn.completed"]
    failures = [event["error"].text("message") or "a turn failed" for event in events if event.type == "turn.failed"]
    return Transcript(
        answer=messages[-1] if messages else "",
        calls=[_call(event) for event in items.values() if event["item"].type in _INPUTS],
        turns=sum(event.type == "turn.started" for event in events),
        input_tokens=total(usage.number("input_tokens") for usage in usages),
        output_tokens=total(usage.number("output_tokens") for usage in usages),
        failure=failures[-1] if failures else None if usages else UNFINISHED,
    )
