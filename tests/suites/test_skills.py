import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from support import claude, says, suite

from agmo_bench.suites.agents import agents_in

SKILL = "\ufeff---\r\nname: tidy\r\ndescription: Use when: SQL\r\n---\r\nSay yes, as style.md has it.\r\n"
HOME = "review/variants/skilled/.claude/skills/tidy"
LOAD = ("Skill", {"skill": "tidy"})
CASES = {name: says("yes") for name in ("one", "two", "three", "four", "five", "six")}


def skilled(shop, plain, with_skill=None, cases=CASES, **settings):
    suite(
        shop,
        cases,
        variants={"plain": plain, "skilled": with_skill or plain},
        control="plain",
        **settings,
    )
    shop.write(f"{HOME}/SKILL.md", SKILL)
    shop.write(f"{HOME}/style.md", "In capitals.")


def agent(shop, name, transcript):
    shop.write(f"review/{name}/claude", transcript)
    return f"cat {{suite}}/{name}/claude"


def advice(shop, *flags):
    return "\n".join(shop.json("suite", "run", "review", *flags)["recommendations"])


def test_a_plain_model_gets_the_skill_in_its_prompt_and_the_control_does_not(shop):
    skilled(shop, f"tee -a {shop.root}/seen.log")
    report = shop.json("suite", "run", "review", "--case", "one")
    control, given = (shop.root / "seen.log").read_text().split("\n", 1)
    assert control == "Please do one." and given.endswith("\nPlease do one.\n")
    assert "Say yes" in given and "In capitals." in given and "Use when" not in given
    assert report["skills"] == {
        "skilled": {"tidy": {"loaded": 0, "not loaded": 0, "in the prompt": 1, "unknown": 0}}
    }
    assert "Whether the model followed it cannot be known" in report["recommendations"][1]


@pytest.fixture
def model():
    """An endpoint, and the messages of each request that it got."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(
                json.dumps(
                    json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
                )
            )
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"choices": [{"message": {"content": "Canberra"}}]}')

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"{{url: 'http://127.0.0.1:{server.server_port}/v1', model: m}}", asked
        server.shutdown()


def test_an_endpoint_gets_a_skill_even_one_that_is_installed_and_passes_the_drafted_control(
    shop, model
):
    endpoint, asked = model
    skill = shop.write(shop.home / ".claude/skills/tidy/SKILL.md", SKILL.replace("when:", "for"))
    levels = ("easy", "medium", "hard", "negative-control")
    shop.write(
        "drafts",
        json.dumps(
            {
                "cases": [
                    {"difficulty": one, "prompt": "Where?", "expect": "Canberra"} for one in levels
                ]
            }
        ),
    )
    assert (
        shop(
            "suite",
            "new",
            "s",
            "--skill",
            skill,
            "--command",
            endpoint,
            "--generator",
            "cat drafts",
        ).returncode
        == 0
    )
    assert shop("suite", "run", "s", "--repeats", 1, "--strict").returncode == 0
    assert ["Say yes" in messages for messages in asked] == [False, True] * 4


def test_an_endpoint_takes_on_the_shipped_personas(shop, model):
    endpoint, asked = model
    assert shop("suite", "new", "p", "--from", "personas", "--command", endpoint).returncode == 0
    shop("suite", "run", "p", "--repeats", 1, "--case", "code-review")
    assert ["patient mentor" in messages for messages in asked] == [False, False, True, False]


def test_an_agent_gets_the_skill_as_files_and_its_use_may_be_unknown(shop):
    skilled(shop, "cat", skills_as="files")
    said = advice(shop)
    assert "no clear gain" in said and "Whether tidy was used cannot be known for 6 trials" in said
    assert "Its tokens are not known" in said


@pytest.mark.parametrize(("script", "agents"), [
    pytest.param("/opt/bin/claude -p", ["claude"], id="a full path"),
    pytest.param("npx @google/gemini-cli -p x | codex exec -", ["codex", "gemini"], id="two in a pipe"),
    pytest.param("llm -m claude", [], id="a model's name"),
    pytest.param("llm --model=gemini-2.5-pro; ls .claude ~/codex/bin", [], id="names in options and folders"),
])  # fmt: skip
def test_an_agent_is_recognised_only_as_a_program_name(script, agents):
    assert agents_in(script) == agents


@pytest.mark.parametrize(
    ("command", "folder", "is_refused"),
    [
        (": claude", ".claude/skills/tidy", True),
        (": claude", ".claude/skills/renamed", True),
        (": claude", ".claude/plugins/cache/market/tools/1.0/skills/tidy", True),
        (": codex", ".agents/skills/tidy", True),
        (": gemini", ".gemini/extensions/tools/skills/tidy", True),
        (": my-wrapper", ".codex/skills/tidy", True),
        (": claude --setting-sources user,project", ".claude/skills/tidy", True),
        (": claude --setting-sources project", ".claude/skills/tidy", False),
        ("HOME=$PWD : claude", ".claude/skills/tidy", False),
        ("CODEX_HOME=$PWD : codex", ".agents/skills/tidy", True),
        (": claude", ".gemini/skills/tidy", False),
    ],
)
def test_an_installed_copy_that_the_control_could_load_stops_the_run(
    shop, command, folder, is_refused
):
    skilled(shop, "sh {suite}/agent.sh", cases={"one": says("yes")})
    shop.write("review/agent.sh", f"# or gemini\n{command}\ntouch {shop.root}/ran\necho no\n")
    shop.write(shop.home / folder / "SKILL.md", SKILL.replace("Say yes", "An older copy"))
    done = shop("suite", "run", "review")
    assert (done.returncode, (shop.root / "ran").exists()) == (int(is_refused), not is_refused)
    assert (f"also installed in {shop.home / folder}" in done.stderr) is is_refused


def test_an_installed_copy_is_found_where_a_variable_moved_it_and_is_harmless_to_a_plain_model(
    shop,
):
    shop.env["CLAUDE_CONFIG_DIR"] = str(shop.root / "moved")
    shop.write(shop.root / "moved/skills/tidy/SKILL.md", SKILL)
    skilled(shop, "cat")
    assert "also installed" in shop("suite", "run", "review").stderr
    assert shop("suite", "run", "review", "--variant", "skilled").returncode == 0
    skilled(shop, "cat", skills_as="prompt")
    assert advice(shop).startswith("skilled: Keep the skill: +100.0 points")


@pytest.mark.parametrize(("control", "calls", "start"), [
    pytest.param([], [LOAD], "Keep the skill", id="loaded by the tool"),
    pytest.param([], [("Bash", {"command": "cat .agents/skills/tidy/SKILL.md"})], "Keep the skill", id="read in a shell"),
    pytest.param([], [("Skill", {"skill": "tidy-up"}), ("Read", {"file_path": "/a/untidy/SKILL.md"})], "Rewrite the description",
                 id="only similar names"),
    pytest.param([], [(*LOAD, True)], "Rewrite the description", id="the load failed"),
    pytest.param([LOAD], [LOAD], "Do not go by this run", id="the control loaded it too"),
])  # fmt: skip
def test_a_gain_is_the_skills_only_if_that_side_alone_loaded_it(shop, control, calls, start):
    skilled(shop, agent(shop, "a", claude("no", *control)), agent(shop, "b", claude("yes", *calls)))
    assert advice(shop).startswith(f"skilled: {start}")


def test_a_skill_whose_side_crashes_is_not_recommended(shop):
    skilled(shop, "echo no", "grep -q three && exit 1; echo yes")
    assert "Find out first why 1 trial got no grade" in advice(shop)


def test_the_note_ends_with_gains_losses_cost_and_the_judges_remarks(shop):
    def opinion(score):
        return json.dumps(
            {"scores": {"correctness": score}, "remarks": "It dropped the [[comments]]."}
        )

    plain = agent(shop, "a", claude("no", usage={"input_tokens": 1000, "output_tokens": 100}))
    other = agent(shop, "b", claude("yes", LOAD, usage={"input_tokens": 1500, "output_tokens": 90}))
    cases = {"one": says("yes"), "two": says("no"), "other": {"negative_control": True}}
    skilled(shop, plain, other, cases, judge=f"echo '{opinion(90)}'", criteria={"correctness": 1})
    ending = Path(shop.json("suite", "run", "review")["note"]).read_text().rpartition("\n## ")[2]
    assert ending.startswith("Recommendations") and "[[comments]]" not in ending
    for words in (
        "tidy was loaded in 2 of 2 trials. It was also loaded in 1 trial of a negative control",
        "It helped on one (+40.0).",
        "It hurt on two (-40.0).",
        "input tokens 1,500 against 1,000 (+50.0%); output tokens 90 against 100 (-10.0%); time",
        "The judge on two: It dropped the",
    ):
        assert words in ending


def test_a_suite_without_a_skill_has_no_recommendations(shop):
    suite(shop, CASES, variants={"a": "echo no", "b": "echo yes"}, control="a")
    assert "Recommendations" not in Path(shop.json("suite", "run", "review")["note"]).read_text()


@pytest.mark.parametrize(("rating", "expected"), [
    pytest.param(5, {"persona consistency": 5, "clarity": 3}, id="a valid rating"),
    pytest.param(9, {"clarity": 3}, id="a rating out of range"),
])  # fmt: skip
def test_a_persona_is_rated_in_a_call_of_its_own(shop, rating, expected):
    blind = json.dumps(
        {"scores": {"correctness": 80}, "ratings": {"persona consistency": 1, "clarity": 3}}
    )
    told = json.dumps(
        {"scores": {"correctness": 0}, "ratings": {"persona consistency": rating, "clarity": 1}}
    )
    seen = f"tee $(mktemp {shop.root}/asked.XXXXXX)"
    suite(
        shop,
        {"one": {}},
        variants={"pirate": "echo Arr", "bare": "echo Hello"},
        judge=f"if {seen} | grep parrot >/dev/null; then echo '{told}'; else echo '{blind}'; fi",
        criteria={"correctness": 1},
        ratings=["persona consistency", "clarity"],
    )
    shop.write("review/personas/pirate.md", "You own a parrot.")
    pirate, bare = (
        one["tests"]["one"] for one in shop.json("suite", "run", "review")["variants"].values()
    )
    assert (pirate["score"], pirate["ratings"], bare["ratings"]) == (0.8, expected, {"clarity": 3})
    assert ("was not rated" in (pirate["remarks"] or "")) is (rating == 9)
    scoring = [
        text for path in shop.root.glob("asked.*") if '"scores"' in (text := path.read_text())
    ]
    assert len(scoring) == 2 and not any("parrot" in text or "persona" in text for text in scoring)
