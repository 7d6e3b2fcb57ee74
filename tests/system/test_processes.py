"""Nothing is left running or checked out, and a terminal is told nothing that a note says."""

import re
import signal
import subprocess

import pytest
from support import is_running, soon, table

pytestmark = pytest.mark.process

ESCAPES = {
    "group": "timeout 60 sh -c '{}' | cat",
    "session": "(setsid sh -c '{}' &); sleep 60",
    "session without our variables": "env -i setsid --wait sh -c '{}' | cat",
}


@pytest.mark.parametrize("escape", ESCAPES)
@pytest.mark.parametrize("how", [
    pytest.param("timeout", id="timeout"),
    pytest.param(signal.SIGINT, id="SIGINT"),
    pytest.param(signal.SIGKILL, id="SIGKILL"),
])  # fmt: skip
def test_no_process_of_a_benchmark_outlives_it(shop, escape, how):
    command = ESCAPES[escape].format('trap "" TERM; echo $$ > new; mv new pid; exec sleep 60')
    process = shop.start("run", command, "--timeout", 3 if how == "timeout" else 50)
    assert soon((shop.cwd / "pid").exists)
    if how != "timeout":
        process.send_signal(how)
    process.wait(30)
    assert soon(lambda: not is_running((shop.cwd / "pid").read_text().strip()), 15)


def test_the_next_call_clears_away_the_checkout_that_a_kill_left(shop):
    commit = shop.commit(a="1")
    process = shop.start("run", 'touch "$AGMO_CHECKOUT/started"; sleep 60', "--paired-with", commit)
    assert soon(
        lambda: (shop.cwd / "started").exists() and shop.git("worktree", "list").count("\n")
    )
    process.kill()
    process.wait()
    shop("list")
    assert "\n" not in shop.git("worktree", "list") and not list(
        shop.root.glob("tmp/agmo-bench-worktree-*")
    )


@pytest.mark.parametrize("arguments, code", [
    pytest.param("", 3, id="plain"),
    pytest.param("--json", 3, id="--json"),
    pytest.param("--runs 2 2>&1", 3, id="stderr too"),
    pytest.param("--no-fail 2>&1", 0, id="--no-fail"),
])  # fmt: skip
def test_a_closed_pipe_changes_no_exit_code_and_loses_no_run(shop, arguments, code):
    shop.write(shop.baseline, table("p99 | 5 ms"))
    script = f"agmo-bench run 'echo p99: 9 ms' {arguments} | true; exit ${{PIPESTATUS[0]}}"
    done = subprocess.run(["bash", "-c", script], cwd=shop.cwd, env=shop.env, capture_output=True)
    assert (done.returncode, len(shop.runs())) == (code, 1) and b"Pipe" not in done.stderr


def test_control_characters_in_a_note_never_reach_the_terminal(shop):
    shop.env["NO_COLOR"] = "1"
    noisy = "a\x1b]0;title\x07\x1b[2J\x9b8mb"
    escaped = noisy.encode("unicode_escape").decode()
    keys = (
        "command",
        "bench_remark",
        "bench_branch",
        "bench_host",
        "bench_tag",
        "bench_commit",
        "bench_cpu",
    )
    properties = "---\n" + "".join(f'{key}: "{escaped}"\n' for key in keys) + "---\n"
    shop.write(shop.baseline, properties + table(f"{noisy} | 5 ms", "p99 | 5 ms"))
    shop.write(
        shop.folder / f"2026-01-05 {noisy}.md",
        properties + table(f"{noisy} | 9 ms", f"p99 | 5 {noisy}"),
    )
    calls = [
        "list",
        "history",
        "compare",
        "watch --once",
        "export --to csv",
        "export --to go",
        "update-baseline",
    ]
    for call in calls:
        _, shown = shop.on_terminal(*call.split(), typed="n\n")
        assert not re.search("[\x07\x1b\x9b]", shown), call
