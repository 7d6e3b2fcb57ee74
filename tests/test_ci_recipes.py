"""The recipes' own commands, run against a local repository that has no vault branch yet."""

import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import pytest
import yaml
from support import ROOT, needs


def scripts_of(file, job):
    """The job's script, and the one that runs after it whatever it gave."""
    recipe = yaml.safe_load((ROOT / "docs/ci" / file).read_text())
    if file == "github.yml":
        event = "pull_request" if job == "gate" else "push"
        steps = [
            step
            for step in recipe["jobs"]["benchmarks"]["steps"]
            if "run" in step and event in step.get("if", event)
        ]
        main, after = (
            [step["run"] for step in steps if ("cancelled" in step.get("if", "")) == last]
            for last in (False, True)
        )
    else:
        main, after = (
            recipe[".benchmarks"]["before_script"] + recipe[job]["script"],
            recipe[job].get("after_script", []),
        )
    assert 'install "$AGMO_BENCH_SOURCE"' in main[0]  # which test_real_tools.py covers
    return "\n".join(main[1:]), "\n".join(after)


@pytest.fixture
def forge():
    """Takes comments on loopback."""

    class Comments(BaseHTTPRequestHandler):
        def do_POST(self):
            server.comments += parse_qs(
                self.rfile.read(int(self.headers["Content-Length"])).decode()
            )["body"]
            self.send_response(201)
            self.end_headers()

    server = HTTPServer(("127.0.0.1", 0), Comments)
    server.comments = []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()


@needs("curl")
@pytest.mark.parametrize("file", ["github.yml", "gitlab.yml"])
def test_the_recipes_gate_a_change_post_the_report_and_record_main(shop, forge, file):
    remote, url = shop.root / "shop.git", f"http://127.0.0.1:{forge.server_port}"
    settings = '[benchmarks.api]\ncommand = "sh built.sh"\nmax-pairs = 10\n'
    base = shop.commit(
        **{"agmo-bench.toml": settings, ".gitignore": "built.sh\n", "source": "echo t: 10 ms"}
    )
    shop.git("clone", "-q", "--bare", shop.cwd, remote)
    gh = shop.write(
        shop.root / "bin/gh", f'#!/bin/sh\ncurl --silent --data-urlencode "body@$5" {url}\n'
    )
    gh.chmod(0o755)

    def job(name, source):
        runner = shop.root / shop.commit(source=source)
        shop.git("push", "-q", remote, "main")
        shop.git("clone", "-q", remote, runner / "shop")
        env = shop.env | {
            "PATH": f"{gh.parent}:{shop.env['PATH']}",
            "BENCH_SETUP": "cp source built.sh",
            "RUNNER_TEMP": runner,
        }
        env |= {
            "BASE": base,
            "PULL": "1",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": base,
            "CI_API_V4_URL": url,
        }
        env |= {"CI_REPOSITORY_URL": remote, "VAULT_PUSH_URL": remote}
        scripts = scripts_of(file, name)
        return next(
            iter(
                [
                    subprocess.run(["bash", "-ec", text], cwd=runner / "shop", env=env).returncode
                    for text in scripts
                ]
            )
        )

    noisy = "echo >> n; echo t: $(( $(wc -l < n) % 2 * 10 + 5 )) ms"
    assert [job("gate", source) for source in ("echo t: 10.1 ms", "echo t: 20 ms", noisy)] == [
        0,
        3,
        0,
    ]
    headlines = [comment.partition("\n")[0].partition("api: ")[2] for comment in forge.comments]
    assert re.fullmatch(r"No regression against commit \w{7}, 1 OK", headlines[0])
    assert headlines[1:] == ["1 regression", "Not cleared: 1 inconclusive"]
    assert [job("record", f"echo t: {ms} ms") for ms in (20, 21)] == [0, 0]
    notes = shop.git("ls-tree", "-r", "--name-only", "bench-vault", cwd=remote).splitlines()
    assert [Path(note).parent for note in notes] == [Path("shop/benchmarks/api")] * 2
