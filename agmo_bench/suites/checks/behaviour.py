"""Checks on how a trial went: its tool calls, time, cost and tokens."""

from collections.abc import Callable, Sequence

from agmo_bench.suites.checks.common import CaseFiles, failure_listing, read_texts
from agmo_bench.suites.fields.field import Field
from agmo_bench.suites.model import CheckFunction, CheckInput, own_work
from agmo_bench.suites.transcripts import ToolCall
from agmo_bench.suites.transcripts.kinds import call_matches


def _needs_transcript(missing: str) -> str:
    return f"needs a transcript with {missing}, and the variant printed none that can be read"


def _on_calls(check_calls: Callable[[Sequence[ToolCall]], str | None]) -> CheckFunction:
    """Adapt a check on tool calls. It fails for a trial whose output does not show its calls."""

    def check(work: CheckInput) -> str | None:
        if work.trial.calls is None:
            return _needs_transcript("tool calls")
        return check_calls(work.trial.calls)

    return check


def _was_used(tool: str, calls: Sequence[ToolCall]) -> bool:
    return any(call_matches(call, tool) for call in calls)


def tool_used(field: Field, _: CaseFiles) -> CheckFunction:
    """Check that the agent used each of the tools."""
    tools = read_texts(field)

    def check(calls: Sequence[ToolCall]) -> str | None:
        unused = [tool for tool in tools if not _was_used(tool, calls)]
        return failure_listing("it never used", unused)

    return _on_calls(check)


def tool_not_used(field: Field, _: CaseFiles) -> CheckFunction:
    """Check that the agent used none of the tools."""
    tools = read_texts(field)

    def check(calls: Sequence[ToolCall]) -> str | None:
        used = [tool for tool in tools if _was_used(tool, calls)]
        return failure_listing("it used", used)

    return _on_calls(check)


def tool_before(field: Field, _: CaseFiles) -> CheckFunction:
    """Check that the agent used the first tool before any use of the second."""
    tools = read_texts(field)
    if len(tools) != 2:
        raise field.error("tool_before needs two tools, the earlier one first: [read, edit].")
    earlier, later = tools

    def check(calls: Sequence[ToolCall]) -> str | None:
        for call in calls:
            if call_matches(call, earlier):
                return None
            if call_matches(call, later):
                return f"{later} came first"
        return f"it never used {earlier}"

    return _on_calls(check)


def max_seconds(field: Field, _: CaseFiles) -> CheckFunction:
    """Check that the trial took no longer than this."""
    limit = field.seconds()

    def check(work: CheckInput) -> str | None:
        seconds = work.trial.seconds
        return f"it took {seconds:.1f} s" if seconds > limit else None

    return check


def max_cost(field: Field, _: CaseFiles) -> CheckFunction:
    """Check that the trial cost no more than this many dollars."""
    limit = field.number()

    def check(work: CheckInput) -> str | None:
        cost = work.trial.cost
        if cost is None:
            return _needs_transcript("a cost")
        return f"it cost ${cost:.4f}" if cost > limit else None

    return check


def max_tokens_per_line(field: Field, _: CaseFiles) -> CheckFunction:
    """Check the output tokens spent on each line of the answer and each new line in a file."""
    limit = field.number()

    def check(work: CheckInput) -> str | None:
        trial = work.trial
        tokens = trial.transcript.output_tokens if trial.transcript else None
        if tokens is None:
            return _needs_transcript("token counts")
        lines = sum(1 for line in trial.answer.splitlines() if line.strip())
        lines += sum(change.new_lines for change in own_work(trial.changes))
        if tokens > limit * lines:
            return f"it spent {tokens:,.0f} output tokens on {lines} lines"
        return None

    return check
