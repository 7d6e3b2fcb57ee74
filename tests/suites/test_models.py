import json
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import says, snapshot, soon, suite

KEY = "made-up-0123456789"


def reply(content, finish_reason="stop", **message):
    choice = {"finish_reason": finish_reason, "message": {"content": content, **message}}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 12, "completion_tokens": 3}}


class Handler(BaseHTTPRequestHandler):
    """Gives its server's replies in turn, and the last one again and again. None never answers."""

    def do_POST(self):
        server = self.server
        server.seen.append(
            (
                self.path,
                self.headers["Authorization"],
                json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
            )
        )
        if (planned := server.replies[min(len(server.seen), len(server.replies)) - 1]) is None:
            server.is_over.wait()
            return
        self.send_response(planned[0])
        self.send_header("Retry-After", "0.01")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(planned[1]).encode())


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen = []
        server.replies = [reply("yes")]
        server.is_over = threading.Event()
        server.model = {"url": f"http://127.0.0.1:{server.server_port}/v1/", "model": "m"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.is_over.set()
        server.shutdown()


def result(shop, *flags):
    return shop.json("suite", "run", "review", *flags)["variants"]["it"]["tests"]["one"]


def test_the_request_is_what_the_suite_says_and_takes_nothing_from_the_environment(shop, server):
    server.replies = [(429, {}), reply("yes")]
    shop.env |= dict.fromkeys(("OPENAI_BASE_URL", "http_proxy"), f"{server.model['url']}other") | {
        "OPENAI_API_KEY": KEY
    }
    shop.write("review/more.md", "\ufeffBe kind.\r\n")
    settings = {
        "system": "Be brief.",
        "system_file": "more.md",
        "prompt": "Q: {prompt}!",
        "max_tokens": 5,
        "options": {"stop": ["."]},
    }
    suite(shop, {"one": says("yes")}, variants={"it": server.model | settings})
    test = result(shop)
    messages = [
        {"role": "system", "content": "Be brief.\n\nBe kind."},
        {"role": "user", "content": "Q: Please do one.!"},
    ]
    assert (
        server.seen
        == [
            (
                "/v1/chat/completions",
                None,
                {"model": "m", "messages": messages, "max_tokens": 5, "stop": ["."]},
            )
        ]
        * 2
    )
    assert (
        test["passed"],
        test["behaviour"]["input_tokens"],
        test["behaviour"]["output_tokens"],
    ) == (True, 12, 3)
    assert (
        result(shop, "--resume")["passed"]
        and result(shop, "--regrade")["passed"]
        and len(server.seen) == 2
    )
    shop.write("review/more.md", "Be curt.")
    assert result(shop, "--resume")["passed"] and len(server.seen) == 3


@pytest.mark.parametrize("planned, words", [
    pytest.param(reply(None), "the reply was empty", id="empty"),
    pytest.param(reply("yes", "length"), "cut off", id="cut off at the limit"),
    pytest.param(reply("yes", "content_filter"), "refused", id="filtered"),
    pytest.param(reply("It comes to", "model_length"), "cut off by the server (model_length)", id="cut off by the server"),
    pytest.param(reply("<think>yes, or"), "cut off while reasoning", id="cut off while reasoning"),
    pytest.param((401, {"error": {"message": f"Bad key {KEY}"}}), "Bad key ***", id="an error that quotes the key"),
    pytest.param((307, {}), "points to /elsewhere", id="a redirect"),
    pytest.param((200, "<html>"), "not a chat completion", id="no chat completion"),
    pytest.param(None, "timed out", id="no reply"),
])  # fmt: skip
def test_a_bad_reply_is_named_and_not_graded(shop, server, planned, words):
    server.replies = [planned]
    shop.env["MINE"] = KEY
    suite(
        shop,
        {"one": says("yes")},
        variants={"it": server.model | {"key_env": "MINE"}},
        timeout=60 if planned else 0.3,
    )
    test = result(shop)
    assert test["outcome"] == "error" and words in test["evidence"][0] and len(server.seen) <= 1


def test_the_key_is_needed_first_and_never_stored(shop, server):
    server.replies = [reply(f"yes {KEY}"), reply("", refusal=KEY)]
    variants = {
        "leaky": f"touch {shop.root}/ran; echo $MINE",
        "it": server.model | {"key_env": "MINE"},
    }
    suite(shop, {"one": says("yes"), "two": says("yes")}, variants=variants)
    done = shop("suite", "run", "review")
    assert (done.returncode, snapshot(shop.vault), (shop.root / "ran").exists()) == (1, {}, False)
    assert "MINE is not set" in done.stderr
    shop.env["MINE"] = f"{KEY}\n"
    done = shop("suite", "run", "review", "--json", "--verbose")
    assert server.seen[0][1] == f"Bearer {KEY}" and KEY not in done.stdout + done.stderr
    assert not any(KEY.encode() in content for _, content in snapshot(shop.vault).values())


def test_a_model_can_be_the_judge_or_a_variant_from_the_command_line(shop, server):
    server.replies = [reply("My work"), reply('```json\n{"scores": {"correctness": 80}}\n```')]
    suite(shop, {"one": {}}, judge=server.model, criteria={"correctness": 1})
    assert result(shop, "--variant", f"it={{url: {server.model['url']}, model: m}}")["score"] == 0.8
    assert "My work" in server.seen[1][2]["messages"][0]["content"]


def test_a_refusal_is_an_answer(shop, server):
    server.replies = [reply(None, refusal="Not this")]
    suite(shop, {"one": says("yes")}, variants={"it": server.model})
    assert result(shop)["outcome"] == "failed"


def test_a_reasoning_model_gets_its_own_name_for_the_limit(shop, server):
    server.replies = [(400, {"error": {"message": "Use max_completion_tokens."}}), reply("yes")]
    suite(shop, {"one": says("yes")}, variants={"it": server.model | {"max_tokens": 5}})
    assert result(shop)["passed"]
    assert [request.get("max_completion_tokens") for _, _, request in server.seen] == [None, 5]


def test_a_remote_model_is_reached_through_the_proxy(shop, server):
    shop.env |= {"http_proxy": f"127.0.0.1:{server.server_port}", "no_proxy": "other.invalid"}
    model = {"url": "http://models.invalid/v1", "model": "m"}
    suite(shop, {"one": says("yes")}, variants={"it": model})
    assert result(shop)["passed"]
    assert server.seen[0][0] == "http://models.invalid/v1/chat/completions"


def test_a_conversation_is_sent_whole_and_its_last_answer_is_graded(shop, server):
    server.replies = [reply("<think>Hm.</think>Which one?"), reply("yes")]
    suite(shop, {"one": says("yes", turns=["The first."])}, variants={"it": server.model})
    test = result(shop)
    assert [(one["role"], one["content"]) for one in server.seen[1][2]["messages"]] == [
        ("user", "Please do one."),
        ("assistant", "Which one?"),
        ("user", "The first."),
    ]
    assert (test["passed"], test["behaviour"]["turns"], test["behaviour"]["output_tokens"]) == (
        True,
        2,
        6,
    )


def test_a_model_endpoint_can_draft_the_cases(shop, server):
    levels = ("easy", "medium", "hard", "negative-control")
    server.replies = [
        reply(
            json.dumps(
                {
                    "cases": [
                        {"id": one, "difficulty": one, "prompt": "Go.", "expect": ["x"]}
                        for one in levels
                    ]
                }
            )
        )
    ]
    skill = shop.write("tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\nTidy up.\n")
    assert (
        shop(
            "suite", "new", "made", "--skill", skill, "--generator", json.dumps(server.model)
        ).returncode
        == 0
    )
    assert {path.stem for path in (shop.cwd / "made/cases").glob("*.md")} == set(levels)


def test_ctrl_c_does_not_wait_for_the_server(shop, server):
    server.replies = [None]
    suite(shop, {"one": says("yes")}, variants={"it": server.model})
    process = shop.start("suite", "run", "review")
    assert soon(lambda: server.seen)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130


@pytest.mark.parametrize("settings, words", [
    pytest.param({"url": "localhost:8080"}, "must be an address", id="a URL without a scheme"),
    pytest.param({"url": "http://me:hunter2@localhost/v1"}, "holds a password", id="a password in the URL"),
    pytest.param({"key_env": "sk-hunter2"}, "name of a variable", id="a key in place of its variable"),
    pytest.param({"prompt": "Q:"}, "lacks {prompt}", id="a prompt without its placeholder"),
    pytest.param({"system_file": "gone.md"}, "there is no file", id="a missing system file"),
    pytest.param({"options": {"stream": True}}, "cannot be set", id="streaming"),
    pytest.param({"model": None}, "a url and a name", id="no model name"),
])  # fmt: skip
def test_lint_names_a_faulty_model(shop, settings, words):
    suite(
        shop,
        {"one": says("yes")},
        variants={"it": {"url": "http://localhost/v1", "model": "m"} | settings},
    )
    done = shop("suite", "lint", "review")
    assert done.returncode == 1 and words in done.stderr and "hunter2" not in done.stderr
