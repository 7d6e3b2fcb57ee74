import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import claude

from agmo_bench.suites.transcripts import ToolCall, read_transcript
from agmo_bench.suites.transcripts.kinds import TOOL_KINDS, call_matches

READ, BAD = ("Read", {"file_path": "a"}), ("Bash", {"command": "false"}, True)


def lines(*events):
    return "\n".join(
        [
            "Loaded cached credentials.",
            *map(json.dumps, events),
            '{"type": "unknown"}',
            '{"type": "cut',
        ]
    )


def item(stage, id, type, **fields):
    return {"type": f"item.{stage}", "item": {"id": id, "type": type, **fields}}


def test_claude_counts_every_model_and_the_cache():
    models = {
        "big": {"inputTokens": 1, "cacheReadInputTokens": 20, "outputTokens": 5},
        "small": {"cacheCreationInputTokens": 300, "outputTokens": 2},
    }
    found = read_transcript(
        claude(
            "Done.",
            BAD,
            READ,
            READ,
            READ,
            BAD,
            num_turns=6,
            total_cost_usd=0.5,
            modelUsage=models,
            usage={"input_tokens": 1},
        )
    )
    assert (found.answer, *found[2:]) == ("Done.", 6, 321, 7, 0.5, None)
    assert (found.tool_calls, found.tool_errors, found.recovery_rate, found.thrashing) == (
        {"Bash": 2, "Read": 3},
        2,
        0.5,
        1,
    )


def test_claudes_single_result_and_json_array_are_read():
    events = [
        json.loads(line)
        for line in claude(
            "Done.", READ, usage={"input_tokens": 2, "cache_read_input_tokens": 3}
        ).splitlines()
    ]
    alone, verbose = (
        read_transcript(json.dumps(value, indent=2)) for value in (events[-1], events)
    )
    assert (alone.answer, alone.tool_calls, alone.input_tokens, verbose.tool_calls) == (
        "Done.",
        None,
        5,
        {"Read": 1},
    )


def test_the_steps_of_a_workflow_add_up_and_running_totals_do_not():
    steps = [("a", 0.25), ("a", 0.5), ("b", 1)]
    found = read_transcript(
        "".join(claude(f"{id} {cost}", session_id=id, total_cost_usd=cost) for id, cost in steps)
    )
    assert (found.answer, found.cost_usd) == ("b 1", 1.5)


def test_a_codex_transcript_gives_its_answer_usage_and_calls():
    found = read_transcript(
        lines(
            {"type": "turn.started"},
            item("completed", "0", "agent_message", text="Looking."),
            item("started", "1", "command_execution", command="pytest", exit_code=None),
            item("completed", "1", "command_execution", command="pytest", exit_code=1),
            *(
                item("completed", id, "file_change", changes=[{"path": "a"}], status="completed")
                for id in "234"
            ),
            item("completed", "5", "agent_message", text="Done."),
            {
                "type": "turn.completed",
                "usage": {"input_tokens": 90, "cached_input_tokens": 80, "output_tokens": 7},
            },
        )
    )
    assert (found.answer, *found[2:]) == ("Done.", 1, 90, 7, None, None)
    assert (found.tool_calls, found.tool_errors, found.recovery_rate, found.thrashing) == (
        {"command_execution": 1, "file_change": 3},
        1,
        1,
        0,
    )


def test_codex_usage_is_a_running_total_of_each_thread():
    def turn(thread, tokens):
        usage = {"input_tokens": tokens * 10, "output_tokens": tokens}
        return {"type": "thread.started", "thread_id": thread}, {
            "type": "turn.completed",
            "usage": usage,
        }

    found = read_transcript(lines(*turn("a", 10), *turn("b", 1), *turn("a", 25)))
    assert (found.input_tokens, found.output_tokens) == (260, 26)


def test_codex_declined_commands_and_other_agents_are_calls():
    found = read_transcript(
        lines(
            item(
                "completed",
                "0",
                "command_execution",
                command="rm a",
                exit_code=None,
                status="declined",
            ),
            {"type": "error", "message": "Reconnecting... 1/5"},
            item("started", "1", "collab_tool_call", tool="spawn_agent", status="in_progress"),
            item("completed", "1", "collab_tool_call", tool="spawn_agent", status="completed"),
            {"type": "turn.completed"},
        )
    )
    assert found.tool_calls == {"command_execution": 1, "collab_tool_call": 1}
    assert (found.tool_errors, found.recovery_rate, found.failure) == (1, 1, None)


def test_claudes_structured_output_is_the_answer():
    assert read_transcript(claude("", structured_output={"n": 2})).answer == '{"n": 2}'


SAID = {"type": "message", "role": "assistant", "content": "Hi", "delta": True}


def problem(severity, message):
    return {"type": "error", "severity": severity, "message": message}


def ended(status):
    return {"type": "result", "status": status, "stats": {}}


@pytest.mark.parametrize("events", [
    pytest.param((SAID, problem("warning", "Loop detected")), id="a warning after the answer"),
    pytest.param((problem("error", "Once"), SAID), id="an error before the answer"),
])  # fmt: skip
def test_geminis_errors_are_not_all_fatal(events):
    found = read_transcript(lines(*events, ended("success")))
    assert (found.answer, found.failure) == ("Hi", None)


def test_a_gemini_transcript_gives_its_answer_usage_and_calls():
    def said(text, role="assistant"):
        return {"type": "message", "role": role, "content": text, "delta": True}

    use = {"type": "tool_use", "tool_name": "read_file", "tool_id": "1", "parameters": {}}
    ended = {
        "type": "result",
        "status": "success",
        "stats": {"input_tokens": 9, "output_tokens": 4},
    }
    found = read_transcript(
        lines(
            said("Hi", "user"),
            said("Wait."),
            use,
            {"type": "tool_result", "tool_id": "1", "status": "error"},
            said("Not "),
            said("there."),
            ended,
        )
    )
    assert (found.answer, *found[2:], found.tool_errors, found.recovery_rate) == (
        "Not there.",
        None,
        9,
        4,
        None,
        None,
        1,
        0,
    )


@pytest.mark.parametrize(
    ("output", "failure"),
    [
        pytest.param(
            claude("Credit is too low", is_error=True),
            "Credit is too low",
            id="Claude's error result",
        ),
        pytest.param(
            claude("", subtype="error_max_turns"), "error_max_turns", id="Claude's turn limit"
        ),
        pytest.param(
            claude("", subtype="error_during_execution", errors=["No session", "Try again"]),
            "No session; Try again",
            id="Claude's list of errors",
        ),
        pytest.param(
            lines(
                {"type": "turn.completed"},
                {"type": "turn.started"},
                {"type": "error", "message": "Gone"},
            ),
            "Gone",
            id="Codex's error in a later turn",
        ),
        pytest.param(
            lines(SAID, problem("error", "Empty response"), ended("error")),
            "Empty response",
            id="Gemini's error status",
        ),
        pytest.param(
            lines(SAID, problem("error", "Too many turns"), ended("success")),
            "Too many turns",
            id="Gemini's error before a success status",
        ),
        pytest.param(
            lines(SAID, ended("success"), SAID), "ends before its result", id="Gemini cut off"
        ),
        pytest.param(claude("Done.", READ)[:-30], "ends before its result", id="Claude cut off"),
        pytest.param(
            lines({"type": "turn.failed", "error": {"message": "No such model"}}),
            "No such model",
            id="Codex's failed turn",
        ),
        pytest.param(
            lines({"type": "result", "status": "error", "error": {"message": "Quota"}}),
            "Quota",
            id="Gemini's error in the result",
        ),
    ],
)
def test_a_failure_is_reported(output, failure):
    assert failure in read_transcript(output).failure


@pytest.mark.parametrize(
    "answer",
    [
        "Hello",
        '{"type": "result", "result": 5}',
        '[{"type": "message", "content": "a"}]',
        '{"type": "error"}',
    ],
)
def test_an_ordinary_answer_is_no_transcript(answer):
    assert read_transcript(answer) is None


WORDS = st.sampled_from(
    [
        "type",
        "result",
        "message",
        "content",
        "item",
        "usage",
        "id",
        "tool_use",
        "assistant",
        "item.completed",
        "command_execution",
        "turn.completed",
        "stats",
        "status",
    ]
)
VALUES = st.recursive(
    st.none() | st.floats() | WORDS,
    lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner),
    max_leaves=8,
)


@given(st.lists(st.dictionaries(WORDS, VALUES, max_size=4), max_size=4))
def test_events_of_any_shape_do_not_change_the_result_that_follows(events):
    assert read_transcript(f"{lines(*events)}\n{claude('Done.')}").answer == "Done."


@pytest.mark.parametrize(
    ("command", "kinds"),
    [
        ("/bin/zsh -lc \"sed -n '1,200p' a.py\"", "read"),
        ("cd src && cat a.py 2>&1 >/dev/null", "read"),
        ("rg --files | head", "read search"),
        ("sed -E -i 's/a/b/' a.py", "edit"),
        ("cat > a.py <<EOF", "edit"),
        ("python3 -c 'print(1 > 0)' concatenate", ""),
        ("cat .agents/skills/tidy/SKILL.md", "read skill"),
    ],
)
def test_shell_commands_have_kinds(command, kinds):
    call = ToolCall("command_execution", json.dumps(command), False, command)
    assert {kind for kind in TOOL_KINDS if call_matches(call, kind)} == {"shell", *kinds.split()}
