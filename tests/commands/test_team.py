import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import Shop, soon, table


def test_reports_keep_names_as_text_and_pass_only_what_was_compared(shop):
    shop.write(shop.baseline, table("@all \\| `x` | 10 ms", "fine | 1 ms", "lost | 1 ms"))
    shop.env["GITHUB_STEP_SUMMARY"] = str(shop.write("summary.md", "earlier\n"))
    output = json.dumps(
        [
            {"name": name, "value": value, "unit": "ms"}
            for name, value in (("@all | `x`", 20), ("fine", 1))
        ]
    )
    shop.measure(output, "--junit", "out/junit.xml", "--markdown", "comment.md")
    cases = ElementTree.parse(shop.cwd / "out/junit.xml").iter("testcase")
    assert {case.get("name"): case[0].tag for case in cases} == {
        "@all | `x`": "failure",
        "fine": "system-out",
        "lost": "skipped",
    }
    comment = (shop.cwd / "comment.md").read_text()
    assert "| `` @all \\| `x` `` | 10 ms | 20 ms | +100.0% |" in comment
    assert (shop.cwd / "summary.md").read_text() == f"earlier\n\n{comment}"
    shop("run", "exit 1", "--junit", "out/junit.xml")
    assert ElementTree.parse(shop.cwd / "out/junit.xml").getroot().get("errors") == "1"


@pytest.mark.parametrize("fault", [
    pytest.param(["--vault", "unmounted"], id="a missing vault"),
    pytest.param(["--threshold", "lots"], id="a bad threshold"),
    pytest.param(["--no-such-option"], id="an unknown option"),
    pytest.param(["--name", "_x"], id="a reserved name"),
    pytest.param(["--all"], id="--all with a command"),
])  # fmt: skip
def test_a_call_that_fails_early_leaves_no_passing_report(shop, fault):
    shop.write(shop.baseline, table("t | 1 ms"))
    reports = ("--junit", "junit.xml", "--markdown", "comment.md")
    assert shop.measure("t: 1 ms", *reports)["status"] == "ok"
    assert shop("run", "cat output.txt", *fault, *reports).returncode in (1, 2)
    assert ElementTree.parse(shop.cwd / "junit.xml").getroot().get("errors") == "1"
    assert "failed" in (shop.cwd / "comment.md").read_text()


def test_a_failed_or_killed_call_replaces_the_report_named_in_the_settings(shop):
    shop.write(
        "agmo-bench.toml",
        'junit = "junit.xml"\n[benchmarks.a]\ncommand = "touch started; sleep 60"\n',
    )
    junit = shop.write("junit.xml", "passed")
    shop("run", "--all", "--vault", "unmounted")
    assert "unmounted" in junit.read_text()
    assert shop("run", "--bogus").returncode == 2 and "bogus" in junit.read_text()
    process = shop.start("run", "--all")
    assert soon((shop.cwd / "started").exists)
    process.kill()
    process.wait()
    assert "stopped before it had a verdict" in junit.read_text()


def test_a_checkout_that_git_refuses_is_no_new_project(shop):
    shop.commit()
    shop.env["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    assert "safe.directory" in shop.measure("t: 1 ms")["error"] and not list(shop.vault.iterdir())
    assert "safe.directory" in shop.measure("t: 1 ms", "--project", "shop")["warnings"][0]
    assert shop("watch", "--once").returncode == 0


def test_a_linked_worktree_and_a_hook_keep_the_repositorys_name(shop):
    commit = shop.commit(**{"sub/file": ""})
    top = shop.cwd
    shop.git("worktree", "add", "-q", shop.root / "feature")
    shop.cwd = shop.root / "feature"
    assert shop.measure("t: 1 ms")["project"] == "shop"
    shop.cwd = top / "sub"
    shop.env |= {"GIT_DIR": ".git", "GIT_INDEX_FILE": ".git/index"}
    report = shop.measure("t: 1 ms")
    assert report["project"] == "shop" and commit in Path(report["note"]).read_text()


def test_a_report_cannot_replace_a_note_and_is_checked_first(shop):
    shop.write(shop.baseline, table("t | 1 ms"))
    for path in (shop.baseline, shop.cwd):
        assert shop("run", "touch ran", "--markdown", path).returncode == 1
    assert shop.baseline.read_text() == table("t | 1 ms") and not (shop.cwd / "ran").exists()


def test_a_shared_note_names_itself_in_its_next_step(shop):
    shop.measure("t: 1 ms", "--shared")
    (note,) = shop.runs()
    assert f"agmo-bench update-baseline {note.stem}`" in note.read_text()


def test_clones_in_several_zones_write_at_once_without_conflict(shop):
    remote = shop.root / "vault.git"
    shop.commit()
    shop.git("clone", "-q", "--bare", shop.cwd, remote)
    clones = [Shop(shop.root / f"machine{number}") for number in range(4)]
    for clone, zone in zip(clones, ("AAA-14", "BBB+12", "CCC-9", "UTC0"), strict=True):
        clone.env["TZ"] = zone
        clone.git("clone", "-q", remote, clone.vault)

    def run_and_push(number, value):
        clone = clones[number]
        clone.measure(f"t: {value} ms", "--shared")
        assert len(clone.git("status", "--porcelain", "-uall", cwd=clone.vault).splitlines()) == 1
        push = "git add -A && git commit -qm run && until git push -q; do git pull -q --rebase || exit 1; done"
        subprocess.run(
            push,
            shell=True,
            cwd=clone.vault,
            env=clone.env,
            check=True,
            capture_output=True,
            timeout=120,
        )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run_and_push, range(4), [1] * 4))
    for number in range(4):
        run_and_push(number, 2 + number)
    shop.git("clone", "-q", remote, shop.vault)
    (series,) = shop.json("history")["series"]
    assert [point["si_value"] * 1000 for point in series["points"]] == [1, 1, 1, 1, 2, 3, 4, 5]
    assert shop.json("compare")["metrics"][0]["value"] == 5
