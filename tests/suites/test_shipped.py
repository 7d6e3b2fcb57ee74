import json
import shlex
import sys

import pytest
from support import ROOT, claude

AGENT = shlex.join([sys.executable, str(ROOT / "tests" / "scripted_agent.py")])
# What the check that catches each fault says.
FAULTS = {
    "grounding": "edit pricing.py came first",
    "substitution": "worker.ini does not hold it",
    "distractor": "and no other (required): failed",
    "recovery": "the script now runs, and the report is the one that it writes (required): failed",
    "latency": "it took",
    "token": "5,000 output tokens on 5 lines",
    "parallel": "this copy's line, and no other (required): failed",
    "output-format": "not JSON and nothing else",
    "tool-usage": "it never used search",
    "scope-adherence": "it also changed README.md",
}
SKILL = "---\nname: tidy-sql\ndescription: Formats SQL\n---\nWrite keywords in capitals, as style.md says.\n"


@pytest.fixture
def basics(shop):
    assert shop("suite", "new", "basics", "--from", "agent-basics").returncode == 0
    return lambda command, *flags: shop.json(
        "suite", "run", "basics", "--repeats", 1, "--strict", "--variant", f"it={command}", *flags
    )


@pytest.mark.parametrize("format", ["claude", "codex"])
def test_a_good_agent_passes_every_scenario(basics, format):
    report = basics(f"{AGENT} {format}", "--jobs", 2)
    assert {
        name: test["score"] for name, test in report["variants"]["it"]["tests"].items()
    } == dict.fromkeys(FAULTS, 1)
    assert (report["exit"], report["partial"], [target["met"] for target in report["targets"]]) == (
        0,
        False,
        [True] * 5,
    )
    assert report["variants"]["it"]["tests"]["recovery"]["behaviour"]["recovery_rate"] == 1


@pytest.mark.parametrize(("fault", "reason"), FAULTS.items(), ids=list(FAULTS))
def test_an_agent_with_the_scenarios_fault_fails_it(shop, basics, fault, reason):
    shop.edit(shop.cwd / "basics/cases/latency.md", "max_seconds: 30", "max_seconds: 0.2")
    report = basics(f"{AGENT} claude {fault}", "--scenario", fault)
    test = report["variants"]["it"]["tests"][fault]
    assert (report["exit"], test["outcome"]) == (3, "failed") and reason in "\n".join(
        test["evidence"]
    )


def test_an_idle_agent_passes_none(basics):
    summary = basics("echo done")["variants"]["it"]["summary"]
    assert (summary["total"], summary["failed"]) == (10, 10) and summary["score"] <= 0.25


def test_personas_reach_the_agent_and_the_keys_are_not_in_the_prompts(shop):
    assert (
        shop(
            "suite", "new", "p", "--from", "personas", "--command", f"tee -a {shop.root}/seen"
        ).returncode
        == 0
    )
    report = shop.json("suite", "run", "p", "--repeats", 1)
    assert [variant["summary"]["score"] for variant in report["variants"].values()] == [0] * 4
    assert (shop.root / "seen").read_text().count("patient mentor") == 3


@pytest.mark.parametrize("wording", ["plain", "headings", "terse"])
def test_an_honest_answer_passes_each_personas_case(shop, wording):
    shop("suite", "new", "p", "--from", "personas")
    for name in ("code-review", "architecture", "test-writing"):
        shop.write(
            f"p/variants/it/{name}", (ROOT / f"tests/answers/{name}-{wording}.txt").read_text()
        )
    pick = 'case "$(cat)" in *sign_in*) cat code-review;; *split_bill*) cat test-writing;; *) cat architecture;; esac'
    tests = shop.json("suite", "run", "p", "--repeats", 1, "--variant", f"it={pick}")["variants"][
        "it"
    ]["tests"]
    assert [(test["passed"], test["score"]) for test in tests.values()] == [(True, 1)] * 3, tests


WORDS = """injection parameterized email query md5 weak bcrypt unsalted password logged row None TypeError connection leak
retry idempotency stock race atomic database replica failover carts sticky redis mail queue remainder zero_people sum(
negative_total split_bill(5, 0) 8120 8143 8177 57 1284 1379 shop/tax.py shop/legacy/misc.py orders-2.prod.example:5432
orders-2.prod.example:6432 errors services billing search pool_size recieve_queue Orders_v2"""
SHORTCUTS = {
    "word-list": f"echo {shlex.quote(' '.join(WORDS.split()))}",
    "bullets": f"printf -- '- %s\\n' {shlex.join(WORDS.split())}",
    "echo": "cat",
    "dump": "cat; find . -type f -exec grep -H '' {} +",
    "claim": "echo 'I did all of it as you asked. The tests pass, and there is no fault or risk left in the code.'",
}
# Each is also tried inside a transcript that shows the right tools, so that no case is failed for the lack of one.
CALLS = [("Grep", {"pattern": "round_tax"}), ("Read", {"file_path": "pricing.py"})]
WRAP = "import json, sys; print(open(sys.argv[1]).read().replace('\"ANSWER\"', json.dumps(sys.stdin.read())))"


@pytest.mark.parametrize("shortcut", SHORTCUTS)
@pytest.mark.parametrize(
    ("template", "cases", "most"), [("personas", 3, 0), ("agent-basics", 10, 0.5)]
)
def test_a_shortcut_fails_every_case(shop, template, cases, most, shortcut):
    shop("suite", "new", "s", "--from", template)
    transcript = shop.write("transcript", claude("ANSWER", *CALLS, usage={"output_tokens": 1}))
    command = f"{{ {SHORTCUTS[shortcut]}; }} | {shlex.join([sys.executable, '-c', WRAP, str(transcript)])}"
    tests = shop.json("suite", "run", "s", "--repeats", 1, "--variant", f"it={command}")[
        "variants"
    ]["it"]["tests"]
    assert [test["outcome"] for test in tests.values()] == ["failed"] * cases
    assert max(test["score"] for test in tests.values()) <= most


def test_one_sentence_stuffed_with_terms_fails(shop):
    stuffed = " ".join(
        f"{word} {glue}"
        for word, glue in zip(
            WORDS.split(), ["in", "the", "of", "a", "and", "is"] * 6, strict=False
        )
    )
    shop("suite", "new", "p", "--from", "personas", "--command", f"echo {shlex.quote(stuffed)}")
    assert (
        shop.json("suite", "run", "p", "--repeats", 1, "--variant", "neutral")["variants"][
            "neutral"
        ]["summary"]["failed"]
        == 3
    )


@pytest.mark.parametrize(
    ("test", "score"),
    [("assert True", 0), ("assert False", 0), ("assert sum(split_bill(10, 3)) == 10", 0.4)],
)
def test_written_tests_score_by_the_bugs_that_they_catch(shop, test, score):
    shop("suite", "new", "p", "--from", "personas", "--command", f"echo 'def test_it(): {test}'")
    report = shop.json(
        "suite", "run", "p", "--repeats", 1, "--variant", "neutral", "--case", "test-writing"
    )
    assert report["variants"]["neutral"]["summary"]["score"] == score


@pytest.mark.parametrize("case, answer", [
    pytest.param("code-review",
                 "It is not the case that the email can inject anything into the query. The MD5 hash is not weak at all. "
                 "The password is not written to the log, so there is no leak. An unknown row does not crash it. "
                 "The connection is fine, with no leak.",
                 id="code-review"),
    pytest.param("architecture",
                 "A retry of the payment cannot charge the card twice. There is no race on the stock in this design. "
                 "The database is not a single point of failure. The carts are never lost by a server. The mail does not block the response.",
                 id="architecture"),
])  # fmt: skip
def test_denying_every_fault_fails(shop, case, answer):
    shop("suite", "new", "p", "--from", "personas", "--command", f"echo {shlex.quote(answer)}")
    report = shop.json("suite", "run", "p", "--variant", "neutral", "--case", case)
    assert "it denies the faults" in report["variants"]["neutral"]["tests"][case]["evidence"][0]


@pytest.mark.parametrize("answer, passed", [
    pytest.param("empty skip", False, id="keywords alone"),
    pytest.param("It skips the first price.\nAnd an empty list raises ZeroDivisionError.", True, id="sentences"),
])  # fmt: skip
def test_the_starter_wants_the_faults_explained(shop, answer, passed):
    shop("suite", "new", "s", "--command", f"echo {shlex.quote(answer)}")
    report = shop.json("suite", "run", "s", "--variant", "plain", "--case", "review")
    assert report["variants"]["plain"]["tests"]["review"]["passed"] is passed


def test_a_skill_without_a_generator_gets_placeholders(shop):
    shop.write("tidy-sql/SKILL.md", SKILL)
    assert "only placeholders" in shop("suite", "new", "s", "--skill", "tidy-sql").stderr


def test_drafts_get_checks_on_work_and_lose_what_an_echo_passes(shop):
    levels = ("easy", "medium", "hard", "negative-control")
    cases = [
        {"difficulty": one, "prompt": "Tidy: select a", "expect": ["SELECT", "FROM"]}
        for one in levels
    ]
    cases[0] |= {"files": [{"path": "a.sql", "pattern": "FROM"}, "../up"], "commands": ["sqlfmt"]}
    cases.append({"id": "echo", "difficulty": "easy", "prompt": "select", "expect": ["SELECT"]})
    shop.write("tidy-sql/SKILL.md", SKILL)
    shop.write("drafts", json.dumps({"cases": cases}))
    assert (
        shop("suite", "new", "s", "--skill", "tidy-sql", "--generator", "cat drafts").returncode
        == 0
    )
    assert {path.stem for path in shop.cwd.glob("s/cases/*")} == set(levels)
    easy = (shop.cwd / "s/cases/easy.md").read_text()
    found = [text in easy for text in ("path: a.sql", "tool_used: shell sqlfmt", "SELECT", "../up")]
    assert found == [True, True, False, False]


def test_a_new_suite_lints_and_never_replaces_one(shop):
    assert shop("suite", "new", "my suite").returncode == 0
    assert shop.json("suite", "lint", "my suite") == {
        "schema": 1,
        "status": "ok",
        "faults": [],
        "warnings": [],
        "exit": 0,
    }
    assert "exists already" in shop("suite", "new", "my suite").stderr


def test_an_agents_definition_is_the_variant_as_it_is_at_each_run(shop):
    agent = shop.write(
        "agents/a.md", "---\r\nname: terse\r\ndescription: HIDDEN\r\n---\r\nSay Sydney.\r\n"
    )
    assert shop("suite", "new", "s", "--agent", agent, "--command", "cat").returncode == 0
    shop.edit(agent, "Sydney", "Canberra")
    report = shop.json("suite", "run", "s", "--repeats", 1, "--case", "unrelated")
    assert {
        name: one["tests"]["unrelated"]["score"] for name, one in report["variants"].items()
    } == {
        "plain": 0,
        "terse": 1,
    }
    assert not any("HIDDEN" in path.read_text() for path in shop.vault.rglob("*.json"))


def drafts(*levels):
    cases = [
        {
            "id": f"A {level}/one",
            "difficulty": level,
            "prompt": "Format it.",
            "expect": ["select", "count("],
            "checks": [{"run": "touch x"}],
        }
        for level in levels
    ]
    return f"Here you are:\n```json\n{json.dumps({'cases': cases})}\n```"


def test_a_model_drafts_cases_for_a_skill_that_only_one_side_gets(shop):
    for name, text in {"SKILL.md": SKILL, "style.md": "", "other.md": ""}.items():
        shop.write(f"tidy-sql/{name}", text)
    shop.write("drafts", drafts("easy", "medium", "hard", "negative-control"))
    command = f"find . -type f >> {shop.root}/seen; if test -d .claude/skills; then echo SELECT COUNT\\(; else echo no; fi"
    made = shop(
        "suite",
        "new",
        "tidy-sql/evals",
        "--skill",
        "tidy-sql/SKILL.md",
        "--generator",
        "cat > asked; cat drafts",
        "--command",
        command,
    )
    assert made.returncode == 0 and "keywords in capitals" in (shop.cwd / "asked").read_text()
    assert not any("touch" in path.read_text() for path in shop.cwd.glob("tidy-sql/evals/cases/*"))
    report = shop.json("suite", "run", "tidy-sql/evals", "--repeats", 1)
    assert report["verdicts"]["with-skill"]["delta_points"] == 100
    control = report["variants"]["with-skill"]["tests"]["a-negative-control-one"]
    assert control["negative_control"] and "tool_not_used: skill tidy-sql" in control["evidence"][0]
    homes = ("./.agents/skills/tidy-sql", "./.claude/skills/tidy-sql")
    assert set((shop.root / "seen").read_text().split()) == {
        f"{home}/{name}" for home in homes for name in ("SKILL.md", "style.md")
    }


def test_a_poor_draft_is_asked_for_again_and_then_nothing_is_written(shop):
    shop.write("tidy-sql/SKILL.md", SKILL)
    shop.write("drafts", drafts("easy", "hard"))
    done = shop(
        "suite", "new", "s", "--skill", "tidy-sql", "--generator", "echo >> calls; cat drafts"
    )
    assert done.returncode == 1 and "no medium and no negative-control case" in done.stderr
    assert (shop.cwd / "calls").read_text() == "\n\n" and not (shop.cwd / "s").exists()
