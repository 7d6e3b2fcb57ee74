"""A project called shop, with a home and a vault of its own, that drives the command line."""

import datetime
import json
import os
import pty
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from in_process import in_process

from agmo_bench.extract.guidance import Guidance
from agmo_bench.extract.pipeline import extract
from agmo_bench.report.formatting import format_exact

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


class Shop:
    def __init__(self, root, uses_processes=False):
        self.uses_processes = uses_processes
        self.root = root = root.resolve()
        self.home, self.vault, self.cwd = root / "home", root / "vault", root / "shop"
        for folder in (self.home, self.vault, self.cwd, root / "tmp"):
            folder.mkdir(parents=True)
        self.folder = self.vault / "shop" / "benchmarks"
        self.baseline = self.folder / "baseline.md"
        self.env = {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "LANG": "C.UTF-8",
            "AGMO_VAULT_ROOT": str(self.vault),
            **{
                f"GIT_{who}_{what}": "test@example.invalid"
                for who in ("AUTHOR", "COMMITTER")
                for what in ("NAME", "EMAIL")
            },
        }

    def __call__(self, *arguments, stdin="", **options):
        """Run the command line in this process, unless the test needs a real one."""
        needs_a_process = options.keys() - {"cwd", "env", "timeout"} or self.uses_processes
        if not needs_a_process and threading.current_thread() is threading.main_thread():
            cwd = options.get("cwd", self.cwd)
            return in_process(list(map(str, arguments)), stdin, cwd, options.get("env", self.env))
        done = subprocess.run(
            ["agmo-bench", *map(str, arguments)],
            **{"cwd": self.cwd, "env": self.env, "timeout": 120} | options,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def start(self, *arguments, **options):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return subprocess.Popen(
            ["agmo-bench", *map(str, arguments)],
            **{"cwd": self.cwd, "env": self.env} | quiet | options,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def on_terminal(self, *arguments, typed=""):
        """The exit code, and all that the terminal showed."""
        ours, theirs = pty.openpty()
        process = self.start(*arguments, stdin=theirs, stdout=theirs, stderr=theirs)
        os.write(ours, typed.encode())
        shown = b""
        while (ready := select.select([ours], [], [], 0.2)[0]) or process.poll() is None:
            shown += os.read(ours, 65536) if ready else b""
        shown += os.read(ours, 65536) if select.select([ours], [], [], 0)[0] else b""
        os.close(ours)
        os.close(theirs)
        return process.returncode, shown.decode()

    def json(self, *arguments):
        done = self(*arguments, "--json")
        return json.loads(done.stdout) | {"exit": done.returncode}

    def measure(self, output, *arguments):
        self.write("output.txt", output)
        return self.json("run", "cat output.txt", *arguments)

    def promote(self, *arguments):
        done = self("update-baseline", "--yes", *arguments)
        assert done.returncode == 0, done.stderr
        return done

    def write(self, path, content):
        path = self.cwd / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if path.suffix == ".sh":
            path.chmod(0o755)
        return path

    def edit(self, path, old, new):
        text = Path(path).read_text()
        assert old in text
        Path(path).write_text(text.replace(old, new, 1))

    def runs(self):
        return sorted(self.folder.glob("2*.md"), key=lambda path: path.stem)

    def git(self, *arguments, cwd=None):
        return subprocess.check_output(
            ["git", *map(str, arguments)], cwd=cwd or self.cwd, env=self.env, text=True
        ).strip()

    def commit_on(self, day, subject="change", **files):
        """A commit of that day of January 2024."""
        self.env["GIT_COMMITTER_DATE"] = f"2024-01-{day:02}T12:00:00Z"
        self.commit(**files)
        self.git("commit", "-q", "--amend", "--allow-empty", "-m", subject)
        del self.env["GIT_COMMITTER_DATE"]
        return self.git("rev-parse", "HEAD")

    def commit(self, **files):
        if not (self.cwd / ".git").exists():
            self.git("init", "-q", "-b", "main")
        for name, content in files.items():
            self.git("add", self.write(name, content))
        self.git("commit", "-q", "--allow-empty", "-m", "change")
        return self.git("rev-parse", "HEAD")


def table(*rows, columns="Metric | Value"):
    """A note as a person would type it."""
    rule = "|".join("---" for _ in columns.split("|"))
    return f"## Results\n\n| {columns} |\n|{rule}|\n" + "".join(f"| {row} |\n" for row in rows)


def statuses(report):
    return {metric["name"]: metric["status"] for metric in report["metrics"]}


def read(output, **guidance):
    """What is extracted, as {name: "value unit direction"}."""
    found = extract(
        output.encode() if isinstance(output, str) else output, guidance=Guidance(**guidance)
    )
    arrows = {"lower": "↓", "higher": "↑", "unknown": "?"}
    return {
        metric.name: f"{format_exact(metric.value, metric.unit)} {arrows[metric.better]}"
        for metric in found.metrics
    }


def soon(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def is_running(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout
    return bool(state.strip()) and "Z" not in state


def needs(tool):
    """CI installs the tools, so there a missing one is a failure."""
    return pytest.mark.skipif(
        not shutil.which(tool) and not os.environ.get("CI"), reason=f"{tool} is not installed"
    )


def daily_runs(shop, values, folder="", name="p99"):
    """Typed notes, one a day from 2026-01-01, whose commits are c0, c1 and so on."""
    days = [datetime.date(2026, 1, 1) + datetime.timedelta(day) for day in range(len(values))]
    return [
        shop.write(
            shop.folder / folder / f"{day}.md",
            f"---\nbench_commit: c{index}\n---\n" + table(f"{name} | {value}"),
        )
        for index, (day, value) in enumerate(zip(days, values, strict=True))
    ]


def snapshot(folder):
    return {
        path: (path.stat().st_mtime_ns, path.read_bytes())
        for path in folder.rglob("*")
        if path.is_file()
    }


def suite(shop, cases, /, **settings):
    """A suite in review/. Each case's prompt is "Please do NAME."."""
    settings = {"repeats": 1} | settings
    shop.write("review/suite.md", f"---\n{json.dumps(settings)}\n---\n")
    for name, case in cases.items():
        shop.write(f"review/cases/{name}.md", f"---\n{json.dumps(case)}\n---\nPlease do {name}.\n")


def says(*words, **settings):
    return {"checks": [{"output_contains": word} for word in words], **settings}


def claude(answer, *calls, **result):
    """A transcript. Each call is a tool, its input, and perhaps True for an error."""
    events = [{"type": "system", "subtype": "init"}]
    for index, (tool, arguments, *failed) in enumerate(calls):
        use = {"type": "tool_use", "id": f"t{index}", "name": tool, "input": arguments}
        outcome = {"type": "tool_result", "tool_use_id": f"t{index}", "is_error": bool(failed)}
        events += [
            {"type": "assistant", "message": {"content": [use]}},
            {"type": "user", "message": {"content": [outcome]}},
        ]
    events.append(
        {"type": "result", "subtype": "success", "is_error": False, "result": answer, **result}
    )
    return "".join(f"{json.dumps(event)}\n" for event in events)
