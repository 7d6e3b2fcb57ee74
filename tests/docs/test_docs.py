"""The examples outside the walkthroughs run, links lead somewhere, and no option is left out."""

import json
import re
import shlex
import subprocess
import sys
from typing import NamedTuple

import click
import pytest
from options_page import commands
from support import ROOT, soon, table

from agmo_bench.cli import agmo_bench
from agmo_bench.extract.tools import TOOLS
from agmo_bench.suites.checks import KINDS

PAGES = {path.name: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))}
MANUAL = "\n".join(path.read_text() for path in PAGES.values())


class Block(NamedTuple):
    language: str
    title: str
    text: str


def blocks(page, language=None):
    text = re.sub(r"(?m)^> ?", "", PAGES[page].read_text())
    found = map(Block._make, re.findall(r'(?ms)^```(\w+)(?: title="(.*?)")?\n(.*?)^```$', text))
    return [block for block in found if language in (None, block.language)]


def shell(shop, script):
    return subprocess.run(
        ["bash", "-ec", script], cwd=shop.cwd, env=shop.env, capture_output=True, text=True
    )


def write_titled(shop, page):
    for block in blocks(page):
        if block.title:
            shop.write(block.title, block.text)


def program(shop, name, script):
    shop.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    shop.env["PATH"] = f"{shop.cwd / 'bin'}:{shop.env['PATH']}"


def bench(p99):
    return {"bench.sh": f"#!/bin/sh\necho 'p99: {p99} ms'\n"}


def test_the_page_of_options_is_what_the_program_gives():
    printed = subprocess.check_output([sys.executable, ROOT / "scripts/options_page.py"], text=True)
    assert PAGES["options.md"].read_text() == printed


def test_every_check_is_documented():
    assert [kind for kind in KINDS if f"`{kind}`" not in PAGES["suite-files.md"].read_text()] == []


def test_every_tool_is_documented():
    page = PAGES["reading-output.md"].read_text()
    assert [tool.name for tool in TOOLS if f"`{tool.name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", PAGES[page].read_text()):
        text = (PAGES[page].parent / (file or page)).read_text(errors="replace")
        headings = [
            re.sub(r"[^\w -]", "", h).lower().replace(" ", "-")
            for h in re.findall(r"(?m)^#+ (.*)", text)
        ]
        assert not anchor or anchor in headings


def test_every_page_and_picture_is_linked():
    files = [path for path in (ROOT / "docs").rglob("*") if path.is_file()]
    assert [
        path.name for path in files if not re.search(rf"[(/]{re.escape(path.name)}[)#]", MANUAL)
    ] == []


def test_the_json_example_is_what_a_run_prints(shop):
    (example,) = [json.loads(block.text) for block in blocks("scripting.md", "json")]
    shop.write(shop.baseline, table("p99_ms | 80 ms"))
    report = shop.measure("p99_ms: 98.3")
    assert report == example | {"note": report["note"], "exit": 3}


def test_the_old_side_examples_run(shop):
    (old_side,) = [block for block in blocks("noise.md", "sh") if not block.title]
    program(shop, "make", "true")
    shop.write("data/input.txt", "")
    shop.commit(**bench(80))
    shop.git("add", "bin")
    shop.commit()
    assert "p99" in shell(shop, "agmo-bench run ./bench.sh").stdout
    shop.promote()
    shop.commit(**bench(120))
    for command in old_side.text.splitlines():
        assert "degraded by 50.0%" in shell(shop, command).stdout


def test_the_backfill_and_site_examples_run(shop):
    site, backfill, _ = blocks("history.md", "sh")
    for day, p99 in enumerate((80, 80, 120), start=1):
        shop.commit_on(day, **{"bench.py": f"print('p99: {p99} ms')"})
        shop.git("tag", f"v{day}.0")
    done = shell(shop, backfill.text + site.text)
    assert done.returncode == 0, done.stderr
    assert "3 commits: 3 measured" in done.stdout
    assert "p99" in (shop.cwd / "site/index.html").read_text()


def test_the_notifier_example_is_told(shop):
    (example,) = blocks("vault.md", "sh")
    told = shop.root / "told"
    program(shop, "notify-send", f'echo "$1" > {told}')
    shop.write(shop.baseline, table("p99 | 80 ms"))
    watcher = shop.start(*shlex.split(example.text)[1:])
    try:
        shop.write(shop.folder / "2999-01-01.md", table("p99 | 120 ms"))
        assert soon(lambda: told.exists() and "p99" in told.read_text())
    finally:
        watcher.terminate()
        watcher.wait()


def test_the_starter_suite_runs(shop):
    shop.write(
        "my-model", "#!/bin/sh\necho 'It skips the first price of an empty list in Canberra.'"
    ).chmod(0o755)
    assert shop("suite", "new", "review", "--command", shop.cwd / "my-model").returncode == 0
    assert shop("suite", "lint", "review").returncode == 0
    assert "careful: Undecided" in shop("suite", "run", "review").stdout
    assert "52 trials from 1 run" in shop("suite", "analyze", "review").stdout


def test_the_suite_files_example_is_graded(shop):
    write_titled(shop, "suite-files.md")
    (opinion,) = blocks("suite-files.md", "json")
    shop.write("graded/agent.sh", "#!/bin/sh\necho 'login.py is open to SQL injection'")
    shop.write("graded/judge.sh", f"#!/bin/sh\ncat <<'END'\n{opinion.text}END\n")
    report = shop.json("suite", "run", "graded", "--strict")
    login = report["variants"]["with-skill"]["tests"]["login"]
    assert (report["exit"], login["score"], login["ratings"]) == (0, 0.92, {"actionability": 4})


@pytest.mark.parametrize(
    "name, command",
    list(commands(agmo_bench)),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_help_has_all_options_and_examples_that_parse(name, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = command.get_help(click.Context(command))
    assert all(
        option.opts[0] in shown for option in command.params if isinstance(option, click.Option)
    )
    assert command.examples
    (tmp_path / "review").mkdir()
    for file in ("output.txt", "old-output.txt", ".asv/results"):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).touch()
    for example in command.examples:
        assert f"agmo-bench {example}" in shown and example.startswith(name)
        command.make_context(name, shlex.split(example.removeprefix(name))).close()
