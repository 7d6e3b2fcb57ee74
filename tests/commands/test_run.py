import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import frontmatter
import pytest
from support import is_running, soon, statuses, table

from agmo_bench.report.tables import display_width


def test_a_regression_leads_the_report_and_the_note(shop):
    shop.write(shop.baseline, table("p50_ms | 40.0", "지연 시간 | 80.0 ms"))
    commit = shop.commit(out="p50_ms: 42.1\n지연 시간: 98.3 ms\n")
    done = shop("run", "cat out", "-m", "new #pool")
    assert done.returncode == 3
    assert done.stdout.startswith(
        "REGRESSION DETECTED: 지연 시간 degraded by 22.9%\n  baseline: 80.0 ms\n  current:  98.3 ms\n  threshold: 10%\n"
    )
    assert (
        len(
            {
                display_width(line[: line.index("%")])
                for line in done.stdout.splitlines()
                if " ms  " in line
            }
        )
        == 1
    )
    assert "obsidian://open?path=%2F" in done.stdout and "p50_ms: 42.1" in done.stderr
    note = frontmatter.load(shop.runs()[0])
    assert [note[f"bench_{key}"] for key in ("status", "commit", "branch")] == [
        "regression",
        commit,
        "main",
    ]
    assert "> [!danger] 1 regression" in note.content and "new \\#pool" in note.content


def test_the_hub_is_made_with_the_project_and_never_again(shop):
    hub = shop.vault / "shop" / "shop.md"
    shop.measure("t: 1 ms")
    assert frontmatter.load(hub)["type"] == "project-index"
    hub.unlink()
    shop.measure("t: 1 ms")
    assert not hub.exists()


def test_the_exit_code_follows_the_verdict_and_the_flags(shop):
    assert [shop.measure("t: 1 ms", *flags)["exit"] for flags in ([], ["--strict"])] == [0, 3]
    shop.promote()
    assert [
        shop.measure("t: 2 ms", *flags)["exit"]
        for flags in ([], ["--no-fail"], ["--threshold", "150%"])
    ] == [
        3,
        0,
        0,
    ]
    assert [
        shop("compare", *flags).returncode
        for flags in ([], ["--threshold", 5], ["--threshold", "nan"])
    ] == [
        0,
        3,
        2,
    ]
    assert statuses(shop.json("compare", shop.runs()[0].stem, "--against", shop.runs()[-1])) == {
        "t": "improved"
    }


@pytest.mark.parametrize("command, cause", [
    pytest.param("echo last words; exit 7", "exit code 7", id="an exit code"),
    pytest.param("(echo last words; false) | cat", "exit code 1", id="a failure in a pipe"),
    pytest.param("echo last words >&2; kill -9 $$", "SIGKILL", id="a signal"),
    pytest.param("echo last words; sleep 60", "timed out", id="a timeout"),
])  # fmt: skip
def test_a_failed_command_is_explained_and_saves_nothing(shop, command, cause):
    timeout = "3s" if cause == "timed out" else "60s"
    report = shop.json("run", command, "--quiet", "--timeout", timeout)
    assert (report["exit"], report["status"]) == (1, "error")
    assert cause in report["error"] and "last words" in report["error"]
    assert list(shop.vault.iterdir()) == []


@pytest.mark.parametrize("stop", [
    pytest.param(signal.SIGINT, id="SIGINT"),
    pytest.param(signal.SIGTERM, id="SIGTERM"),
])  # fmt: skip
def test_an_interrupt_stops_a_grandchild_that_ignores_sigterm(shop, stop):
    process = shop.start("run", "trap '' TERM; sleep 60 & echo $! > pid; wait")
    pid = shop.cwd / "pid"
    assert soon(lambda: pid.exists() and pid.read_text())
    process.send_signal(stop)
    assert process.wait(30) == 130
    assert soon(lambda: not is_running(int(pid.read_text()))) and shop.runs() == []


def test_the_command_has_no_terminal_and_an_empty_stdin(shop):
    code, shown = shop.on_terminal(
        "run", "cat; for n in 0 1 2; do test -t $n && exit 1; done; echo 't: 1 ms'"
    )
    assert code == 0 and "\x1b[1m" in shown
    shop.env["NO_COLOR"] = "1"
    code, shown = shop.on_terminal("run", typed="echo 'asked: 1 ms'\n")
    assert code == 0 and "Benchmark command" in shown and not re.search(r"\x1b\[\d*m", shown)


def test_quiet_shows_the_elapsed_time_instead_of_the_output(shop):
    shown = shop.on_terminal("run", "echo noise; sleep 0.5", "--quiet")[1]
    assert "Running for" in shown and "noise" not in shown


def test_arguments_after_two_dashes_stay_intact(shop):
    assert "a  b$x: 1 ms -n=1" in shop("run", "--", "echo", "a  b$x: 1 ms", "-n=1").stderr


def test_the_shell_option_chooses_the_shell(shop):
    assert shop("run", "false | true", "--shell", "sh").returncode == 0
    assert "was not found" in shop("run", "true", "--shell", "nonesuch").stderr


def test_a_background_child_does_not_hold_the_run(shop):
    report = shop.json("run", "sleep 600 & echo $! > pid; echo 't: 1 ms'")
    subprocess.run(["kill", (shop.cwd / "pid").read_text().strip()], check=True)
    assert statuses(report) == {"t": "new"} and "left a process running" in report["warnings"][0]


def test_a_command_is_timed_if_its_baseline_has_timings(shop):
    done = shop("run", "true")
    assert "Measured the command itself" in done.stderr
    shop.promote()
    assert set(statuses(shop.measure("t: 1 ms"))) == {"t", "wall time", "cpu time", "peak memory"}
    assert "peak memory (printed)" in statuses(
        shop.measure("peak memory: 1 MB", "--time", "--name", "other")
    )


def test_simultaneous_runs_are_all_kept(shop):
    assert [
        process.wait(60) for process in [shop.start("run", f"echo 't: {n} ms'") for n in range(6)]
    ] == [0] * 6
    assert sorted(
        shop.json("compare", path)["metrics"][0]["value"] for path in shop.runs()
    ) == list(range(6))


def test_a_run_is_saved_even_if_the_baseline_is_unreadable(shop):
    shop.write(shop.baseline, table("t | soon"))
    report = shop.measure("t: 1 ms")
    assert report["exit"] == 1 and "baseline.md, line 5" in report["error"]
    assert frontmatter.load(report["note"])["bench_status"] == "error"


def test_a_baseline_that_icloud_has_not_downloaded_is_not_a_missing_one(shop):
    shop.write(shop.folder / ".baseline.md.icloud", "")
    assert "not downloaded" in shop.measure("t: 1 ms")["error"]
    assert shop("update-baseline", "--yes").returncode == 1


def test_no_save_writes_nothing(shop):
    assert shop.measure("t: 1 ms", "--no-save")["note"] is None
    assert list(shop.vault.iterdir()) == []


def test_open_hands_the_link_to_the_desktop(shop):
    for opener in ("xdg-open", "open"):
        shop.write(f"bin/{opener}", '#!/bin/sh\necho "$1" > opened\n').chmod(0o755)
    shop.env["PATH"] = f"{shop.cwd}/bin:{shop.env['PATH']}"
    shop("run", "true", "--open")
    assert soon(
        lambda: (
            (shop.cwd / "opened").exists()
            and "obsidian://open?path=" in (shop.cwd / "opened").read_text()
        )
    )


def test_the_vault_and_project_come_from_defaults_the_remote_and_the_config(shop):
    def folder(*flags):
        return Path(shop.measure("t: 1 ms", *flags)["note"]).parent

    del shop.env["AGMO_VAULT_ROOT"]
    assert "Made a new vault" in shop("run", "true").stderr
    assert folder("--name", "api") == shop.home / "agmo-vault/shop/benchmarks/api"
    shop.commit()
    shop.git("remote", "add", "origin", "git@example.invalid:acme/.next#.js.git/")
    shop.write(".agmo/config.json", json.dumps({"vault_root": "../vault"}))
    assert folder() == shop.vault / "next-.js/benchmarks"
    shop.write(".agmo/config.json", "{oops")
    assert "config.json" in shop.measure("t: 1 ms")["error"]


@pytest.mark.parametrize("flags, code", [
    pytest.param(["--vault", "typo"], 1, id="a missing vault"),
    pytest.param(["--name", "_x"], 2, id="a reserved name"),
    pytest.param(["--project", "a/b"], 2, id="a slash in the project"),
])  # fmt: skip
def test_a_bad_destination_is_refused_before_the_command_runs(shop, flags, code):
    assert shop("run", "touch ran", *flags).returncode == code
    assert not (shop.cwd / "ran").exists()


def test_bash_completes_a_command_name(shop):
    shop.env |= {
        "_AGMO_BENCH_COMPLETE": "bash_complete",
        "COMP_WORDS": "agmo-bench upd",
        "COMP_CWORD": "1",
    }
    assert shop().stdout.strip() == "plain,update-baseline"


@pytest.mark.parametrize("arguments, absent", [
    pytest.param(["--help"], {"pint", "sh", "mistune", "yaml", "watchdog", "dataclasses"}, id="help loads no heavy library"),
    pytest.param(["run", "echo 't: 1 ms'"], {"pint", "watchdog", "agmo_bench.suites"}, id="run loads no other command"),
    pytest.param(["run", "echo 't: 1 ms'"], {"agmo_bench.system.interpreter", "agmo_bench.rows.renames"},
                 id="run loads no rare step"),
])  # fmt: skip
def test_only_what_is_needed_is_imported(shop, arguments, absent):
    shop.write(shop.baseline, table("t | 1 ms"))
    script = "import sys\nfrom agmo_bench.__main__ import main\ntry: main()\nfinally: print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script, *arguments], cwd=shop.cwd, env=shop.env, text=True
    )
    assert "agmo_bench.cli" in loaded and not absent & set(loaded.splitlines()[-1].split())
