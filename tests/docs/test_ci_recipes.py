"""The recipes' own commands, run against a local repository that has no vault branch yet."""

import re
import subprocess
import sys
import threading
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import pytest
import yaml
from support import ROOT, needs

from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import Metric, Run
from agmo_bench.report.ci import markdown_report
from agmo_bench.report.comparison import comparison_report

# Stands in for `gh api`. Another workflow's comment has the id 1, and ours gets the id 2.
GH = """#!{python}
import os, pathlib, sys, urllib.parse, urllib.request
posted = pathlib.Path(os.environ["HOME"], "posted")
if "--jq" in sys.argv:
    assert "agmo-bench report" in sys.argv[-1]
    print(2 if posted.exists() else "", end="")
else:
    method, path = sys.argv[-4:-2]
    assert (method, path.endswith("comments/2")) == (("POST", False), ("PATCH", True))[posted.exists()]
    mark, _, body = pathlib.Path(sys.argv[-1].removeprefix("body=@")).read_text().partition("\\n")
    assert "agmo-bench report" in mark
    urllib.request.urlopen("{url}", urllib.parse.urlencode({{"body": body}}).encode())
    posted.touch()
"""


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


def site_script(file):
    if file == "gitlab.yml":
        return scripts_of(file, "pages")[0]
    job = yaml.safe_load((ROOT / "docs/ci" / file).read_text())["jobs"]["site"]
    return next(step["run"] for step in job["steps"] if step.get("name") == "Write the site")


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
        **{
            "agmo-bench.toml": settings,
            ".gitignore": "built.sh\n",
            "source": "echo t: $(cat work) ms",
            "work": "30",
        }
    )
    shop.git("clone", "-q", "--bare", shop.cwd, remote)
    gh = shop.write(shop.root / "bin/gh", GH.format(python=sys.executable, url=url))
    gh.chmod(0o755)

    # Main gets faster after the branches have left it, which must not hide their slowdowns.
    shop.commit(work="10")

    def job(name, source):
        if name == "gate":
            shop.git("switch", "-q", "--detach", base)
            change = shop.commit(source=source)
            shop.git("switch", "-q", "--detach", "main")
            shop.git("merge", "-q", "--no-ff", "--no-edit", change)
        else:
            shop.git("switch", "-q", "main")
            shop.commit(source=source)
        head = shop.git("rev-parse", "HEAD")
        runner = shop.root / head
        shop.git("push", "-q", "--force", remote, "main", "HEAD:refs/heads/merge")
        shop.git(
            "clone",
            "-q",
            "--branch",
            "merge" if name == "gate" else "main",
            remote,
            runner / "shop",
        )
        env = shop.env | {
            "PATH": f"{gh.parent}:{shop.env['PATH']}",
            "BENCH_SETUP": "cp source built.sh",
            "RUNNER_TEMP": runner,
        }
        env |= {
            "CI_MERGE_REQUEST_EVENT_TYPE": "merged_result",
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

    same = "echo t: $(cat work).1 ms"
    doubled = "echo t: $(( $(cat work) * 2 )) ms"
    noisy = "echo >> n; echo t: $(( $(wc -l < n) % 2 * 10 + 5 )) ms"
    assert [job("gate", source) for source in (same, doubled, noisy)] == [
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

    runner = shop.root / "publisher"
    shop.git("clone", "-q", "--branch", "main", remote, runner / "shop")
    env = shop.env | {"RUNNER_TEMP": runner, "CI_REPOSITORY_URL": remote}
    subprocess.run(["bash", "-ec", site_script(file)], cwd=runner / "shop", env=env, check=True)
    (page,) = runner.glob("**/benchmarks/api/index.html")
    assert "21 ms" in page.read_text()


def test_gitlab_runs_every_job_in_the_merge_request_s_pipeline():
    recipe = yaml.safe_load((ROOT / "docs/ci/gitlab.yml").read_text())
    assert recipe["workflow"]["rules"][0] == recipe["gate"]["rules"][0]


@pytest.mark.parametrize("count", [8, 300])
def test_many_reports_fit_in_one_comment_and_keep_the_regression(count):
    def run(last):
        names = (f"EncodeRecord/format=json/compressed=true/size={n} time" for n in range(100))
        return Run(
            tuple(Metric(n, Decimal(last if "=99" in n else 5), "ms", "lower") for n in names)
        )

    fine, worse = (comparison_report("part", compare_runs(run(last), run(5))) for last in (5, 9))
    text = markdown_report([*[fine] * count, worse])
    assert len(text) < 65_536
    assert "part: 1 regression" in text
