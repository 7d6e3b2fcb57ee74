"""What counts as a trial's answer, what it depends on, and when it is tried again."""

import json

import pytest
from support import claude, says, suite

from agmo_bench.masking import Secrets
from agmo_bench.suites.clients.json_reply import ask_for_json
from agmo_bench.suites.inputs import files_named_by
from agmo_bench.suites.results.differences import difference_in_points
from agmo_bench.suites.transcripts import read_transcript
from agmo_bench.suites.transcripts.reasoning import is_still_reasoning, without_reasoning
from agmo_bench.system.process import FinishedProcess


def run(shop, *flags):
    return shop.json("suite", "run", "review", *flags)


def only_test(shop, *flags):
    return run(shop, *flags)["variants"]["it"]["tests"]["one"]


@pytest.mark.parametrize("reply, answer", [
    pytest.param("<think>Paris?</think>\n\nLyon", "Lyon", id="think tags"),
    pytest.param("Paris?\n</think>\nLyon", "Lyon", id="only a closing tag"),
    pytest.param("Loading\n<thinking>\nParis?\n</thinking>\nLyon", "Loading\nLyon", id="thinking tags after a log line"),
    pytest.param("[THINK]Paris?[/THINK]Lyon", "Lyon", id="square brackets"),
    pytest.param("<|channel|>analysis<|message|>Paris?<|end|><|channel|>final<|message|>Lyon", "Lyon", id="channels"),
    pytest.param("Cut at `</think>`, and keep the rest.", None, id="a quoted tag stays"),
    pytest.param("Models write <think>this</think> first.", None, id="tags inside a sentence stay"),
])  # fmt: skip
def test_reasoning_is_no_part_of_an_answer(reply, answer):
    assert without_reasoning(reply) == (answer or reply)
    assert not is_still_reasoning(reply)


@pytest.mark.parametrize("reply, decided", [
    pytest.param('First {"mark": 90}, but no: {"mark": 5}', 5, id="second thoughts"),
    pytest.param('<think>{"mark": 90}</think> It is wrong.', None, id="only a draft"),
    pytest.param('{"mark": 90}. No: {"mark": ', None, id="cut off"),
    pytest.param('{"mark": 5}, though it says { "mark": 100 }', 5, id="a quotation"),
])  # fmt: skip
def test_only_a_judges_final_json_counts(reply, decided):
    prompt = 'The answer: {"mark":100}'
    found = ask_for_json(
        lambda _: FinishedProcess(reply.encode(), b""), prompt, lambda one: one["mark"], Secrets({})
    )
    assert found.value == decided


@pytest.mark.parametrize("events", [
    [{"type": "system", "subtype": "init"}, {"type": "tool_call", "tool_call": {}}],
    [{"type": "assistant", "message": {"content": [{"type": "server_tool_use"}]}}],
    [{"type": "item.completed", "item": {"type": "dynamic_tool_call"}}],
    [{"type": "init", "model": "m"}, {"type": "function_call"}],
], ids=["cursor-agent", "claude", "codex", "gemini"])  # fmt: skip
def test_calls_are_unknown_where_a_transcript_has_some_that_cannot_be_read(events):
    assert read_transcript("\n".join(map(json.dumps, events))).calls is None


@pytest.mark.parametrize("cases, is_certain", [(2, False), (5, False), (6, True)])
def test_few_cases_prove_nothing_however_alike_they_are(cases, is_certain):
    difference = difference_in_points([100] * cases)
    assert (difference.interval[0] > 0, difference.p_value < 0.05) == (is_certain, is_certain)


def test_a_command_depends_on_what_it_names_and_on_what_that_names(tmp_path):
    texts = {
        "agent.py": "import helper\nopen(f'{HERE}/prompts/{name}')",
        "helper.py": "load('settings.yaml')",
        "settings.yaml": "brief: brief",
        "brief": "Be brief.",
        "prompts/short.j2": "",
        "my notes.txt": "",
        "unrelated.txt": "",
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    found = files_named_by("python3 {suite}/agent.py {suite}/'my notes.txt'", tmp_path)
    assert {name for name in found if name in texts} == texts.keys() - {"unrelated.txt"}


def test_resume_minds_an_edited_prompt_and_not_a_log(shop):
    cases = {name: says("yes") for name in ("one", "two")}
    suite(shop, cases, variants={"it": "sh {suite}/agent.sh {suite}"})
    shop.write("review/agent.sh", 'echo >> "$1/calls.md"; cat "$1/brief.txt"')
    shop.write("review/brief.txt", "yes")
    run(shop)
    assert only_test(shop, "--resume")["passed"]
    assert (shop.cwd / "review/calls.md").read_text() == "\n\n"
    shop.write("review/brief.txt", "no")
    report = run(shop, "--resume")
    assert report["variants"]["it"]["summary"]["passed"] == 0
    assert "brief.txt changed" in report["warnings"][0]


def test_resume_grades_again_after_an_edit_to_a_checks_file(shop):
    suite(shop, {"one": {"checks": [{"run": "grep -f {suite}/right"}]}}, variants={"it": "echo a"})
    shop.write("review/right", "a")
    assert only_test(shop)["passed"]
    shop.write("review/right", "b")
    assert not only_test(shop, "--resume")["passed"]


@pytest.mark.parametrize("check, score, passed", [
    ("echo 3 of 4; echo 0.75", 0.75, True),
    ("echo score: 0", 0, False),
    ("echo 0.9; false", 0, False),
    ("echo 0 | grep -x 0", 1, True),
    ("echo 12", 1, True),
])  # fmt: skip
def test_a_run_check_may_print_its_score(shop, check, score, passed):
    suite(shop, {"one": {"checks": [{"run": check}]}}, variants={"it": "echo a"})
    test = only_test(shop)
    assert (test["score"], test["passed"]) == (score, passed)


def test_json_inside_a_fence_is_json(shop):
    shop.write("review/said", '```json\n{"a": 1}\n```\n')
    suite(shop, {"one": {"checks": [{"output_json": True}]}}, variants={"it": "cat {suite}/said"})
    assert only_test(shop)["passed"]


@pytest.mark.parametrize("command, outcome", [("true", "error"), ("touch done", "failed")])
def test_an_agent_that_says_and_changes_nothing_is_an_error(shop, command, outcome):
    suite(shop, {"one": says("yes")}, variants={"it": command})
    assert only_test(shop)["outcome"] == outcome


@pytest.mark.parametrize(
    "message, outcome", [("API Error: 529 Overloaded", "passed"), ("KeyError", "error")]
)
def test_only_an_outage_is_tried_again(shop, message, outcome):
    once = f"mkdir {shop.root}/tried 2>/dev/null && {{ echo {message} >&2; exit 1; }}; echo yes"
    suite(shop, {"one": says("yes")}, variants={"it": once})
    assert only_test(shop)["outcome"] == outcome


@pytest.mark.parametrize("command, seen", [
    pytest.param("cat >> seen; echo ok$AGMO_RESUME", "Please do one.\nAnd two.\n", id="it resumes"),
    pytest.param("cat > seen; echo ok1", "User: Please do one.\n\nAssistant: ok1\n\nUser: And two.\n", id="it does not"),
])  # fmt: skip
def test_a_command_gets_the_later_turns_in_the_same_workspace(shop, command, seen):
    checks = [{"output_equals": "ok1"}, {"run": f"cp seen {shop.root}"}]
    suite(shop, {"one": {"turns": ["And two."], "checks": checks}}, variants={"it": command})
    assert only_test(shop)["score"] == 1
    assert (shop.root / "seen").read_text() == seen


def test_the_calls_of_every_turn_count(shop):
    shop.write("review/said", claude("Which?", ("Edit", {})))
    shop.write("review/said1", claude("yes"))
    case = {"turns": ["That."], "checks": [{"tool_used": "edit"}, {"output_equals": "yes"}]}
    suite(shop, {"one": case}, variants={"it": "cat {suite}/said$AGMO_RESUME"})
    assert only_test(shop)["score"] == 1


def test_lint_names_the_cases_that_take_no_work_and_runs_nothing(shop):
    cases = {
        "echoed": says("Please"),
        "idle": {"checks": [{"output_lacks": "Please"}]},
        "sound": {"checks": [{"output_lacks": "no"}, {"run": f"touch {shop.root}/ran"}]},
    }
    suite(shop, cases, variants={"it": "cat"})
    warnings = [text.partition(".")[0] for text in shop.json("suite", "lint", "review")["warnings"]]
    assert warnings == [
        "An echo of the prompt passes 1 case: echoed",
        "An empty answer passes 1 case: idle",
    ]
    assert not (shop.root / "ran").exists()


def test_analyze_sets_the_judges_ratings_beside_a_persons(shop):
    opinion = json.dumps({"scores": {"a": 90}, "ratings": {"Clear style": 4}})
    judge = f"cat >/dev/null; echo '{opinion}'"
    settings = {"judge": judge, "criteria": {"a": 1}, "ratings": ["Clear style"], "repeats": 2}
    suite(shop, {"one": {}}, variants={"it": "echo a"}, **settings)
    run(shop)
    shop("suite", "rate", "review", stdin="4\n\n1\n\n")
    agreement = {"answers": 2, "same": 0.5, "within_one": 0.5, "judge_higher_by": 1.5}
    assert shop.json("suite", "analyze", "review")["agreement"] == {"Clear style": agreement}
