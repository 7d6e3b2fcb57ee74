import json
import re
import signal
from pathlib import Path

import pytest
from support import claude, is_running, says, snapshot, soon, statuses, suite


def run(shop, *flags):
    return shop.json("suite", "run", "review", *flags)


def calls(shop):
    return len((shop.root / "calls").read_text().splitlines())


def counting(shop, command):
    return f"echo >> {shop.root}/calls; {command}"


def test_each_trial_has_a_fresh_workspace_and_only_the_prompt(shop):
    spy = f"{{ cat; ls -A; }} >> {shop.root}/seen; touch leftover; echo changed > app.py"
    suite(shop, {"one": says("HIDDEN")}, variants={"plain": spy, "skilled": spy}, repeats=2)
    original = shop.write("review/cases/one/app.py", "pass")
    shop.write("review/variants/skilled/.skill", "")
    run(shop)
    assert (
        shop.root / "seen"
    ).read_text() == "Please do one.\napp.py\nPlease do one.\n.skill\napp.py\n" * 2
    assert original.read_text() == "pass" and list((shop.root / "tmp").iterdir()) == []


def test_a_suite_may_lie_in_a_folder_with_any_name(shop):
    suite(shop, {"one": says("yes")}, variants={"it": "{suite}/agent.sh"})
    shop.write("review/agent.sh", "#!/bin/sh\necho yes")
    moved = (shop.cwd / "review").rename(shop.cwd / "it's $(my) 검토")
    assert shop.json("suite", "run", moved / "suite.md")["variants"]["it"]["summary"]["score"] == 1


def test_the_verdict_has_a_paired_interval_and_minds_negative_controls(shop):
    cases = {
        "one": says("a", "b"),
        "two": says("a", "b", "c", "d"),
        "three": says("a", "x"),
        "control": says("z", negative_control=True),
    }
    suite(
        shop,
        cases,
        variants={"plain": "echo az", "skill": "echo abcd", "same": "echo az", "bad": "echo z"},
        control="plain",
    )
    report = run(shop)
    skill, same, bad = report["verdicts"].values()
    # The gaps are 50, 75 and 0, and t for two degrees of freedom is 4.303.
    assert (skill["verdict"], skill["delta_points"], skill["interval"]) == (
        "USE",
        pytest.approx(41.667, abs=1e-3),
        pytest.approx([-53.2, 100], abs=0.01),
    )
    assert (same["verdict"], bad["verdict"], report["exit"]) == ("NEUTRAL", "DON'T USE", 0)
    note = Path(report["note"]).read_text()
    assert (
        "> [!warning] skill: Undecided\n> +41.7 points against plain (95% interval -53.2 to +100.0), uncertain\n"
        "> ⚠ the negative control control moved by -100.0 points" in note
    )
    targets = re.findall(r"\[\[\./(_[^|\]\\]+)", note)
    assert len(targets) == 1 + 4 * 4 and "[[./dashboard|" in note  # the chart, and each trial
    for target in targets:
        assert (
            shop.folder / "review" / (target if target.endswith(".svg") else f"{target}.md")
        ).is_file()
    assert run(shop, "--variant", "skill")["verdicts"] == {}
    assert run(shop, "--case", "one")["verdicts"]["skill"]["interval"] is None


def test_errors_are_counted_apart_and_never_pass_for_ok(shop):
    suite(shop, {"one": says("yes"), "two": says("yes")}, variants={"it": "echo yes"})
    run(shop)
    shop.promote("--name", "review")
    report = run(shop, "--variant", "it=grep -q one && echo yes")
    assert report["variants"]["it"]["summary"] == {
        "passed": 1,
        "failed": 0,
        "errors": 1,
        "ungraded": 0,
        "total": 2,
        "score": 1,
    }
    assert (report["exit"], report["status"], statuses(report)["it score on two"]) == (
        3,
        "regression",
        "missing",
    )
    assert shop.json("compare", "--name", "review")["status"] == "regression"
    assert run(shop, "--regrade", "--strict")["exit"] == 3


def test_with_nothing_graded_no_run_is_saved(shop):
    suite(
        shop,
        {"one": says("yes")},
        variants={"slow": f"sleep 60 & echo $! > {shop.root}/pid; wait", "lost": "./agent.sh"},
    )
    report = run(shop, "--timeout", 3)
    assert (
        report["exit"],
        report["status"],
        report["note"],
        report["variants"]["slow"]["summary"]["errors"],
    ) == (
        1,
        "error",
        None,
        1,
    )
    assert "timed out" in report["error"] and "write {suite}/" in report["warnings"][1]
    assert soon(lambda: not is_running(int((shop.root / "pid").read_text()))) and not list(
        shop.folder.glob("review/*.md")
    )


def test_strict_fails_on_a_missed_target_and_not_on_a_lacking_baseline(shop):
    cases = {"one": says(*"abcdefghij", category="hard"), "two": says("a")}
    for target, code in ((">= 90%", 0), ("> 90%", 3)):
        suite(
            shop,
            cases,
            variants={"it": "echo abcdefghi"},
            targets={"hard": target, "two": "100%", "overall": 0.95},
        )
        assert (run(shop)["exit"], run(shop, "--strict")["exit"]) == (0, code)
    assert [target["target"] for target in run(shop, "--case", "two")["targets"]] == ["two"]


def test_scores_regress_and_only_unchanged_cases_are_compared(shop):
    suite(
        shop,
        {"one": says("a", category="x"), "two": says("b", category="y")},
        variants={"it": "cat {suite}/answer"},
    )
    shop.write("review/answer", "ab")
    assert statuses(run(shop)) == {
        f"it {row}": "new"
        for row in ("score", "x score", "y score", "pass rate", "completed", "time")
    }
    shop.promote("--name", "review")
    suite(
        shop,
        {"two": says("harder", category="y"), "three": says("hardest", category="x")},
        variants={"it": "cat {suite}/answer"},
    )
    for report in (run(shop), shop.json("compare", "--name", "review")):
        assert statuses(report) == {
            "it score": "ok",
            "it x score": "ok",
            "it y score": "ok",
            "it pass rate": "ok",
            "it completed": "ok",
            "it time": "off",
        }
        assert (report["exit"], report["status"]) == (0, "warning")
        assert "only 2 of 3 cases of it were compared" in report["doubts"][0]
    before = snapshot(shop.vault)
    assert shop("watch", "--once").returncode == 0 and snapshot(shop.vault) == before
    shop.write("review/answer", "harder hardest".replace("a", "o"))
    assert run(shop)["exit"] == 3 and run(shop, "--no-fail")["exit"] == 0
    assert "1 of 1 benchmark" in (shop.folder / "dashboard.md").read_text()


def test_a_part_of_the_suite_stays_out_of_the_history(shop):
    suite(shop, {"one": says("a"), "two": says("b")}, variants={"x": "echo a", "y": "echo b"})
    whole = run(shop)
    shop.promote("--name", "review")
    for flags in (["--case", "two"], ["--variant", "x"], ["--variant", "new=echo c"]):
        report = run(shop, *flags)
        assert (report["exit"], report["partial"], Path(report["note"]).parent.name) == (
            0,
            True,
            "_comparisons",
        )
        assert (
            "missing" not in statuses(report).values()
            and "[[./" not in Path(report["note"]).read_text()
        )
    assert [
        point["note"] for point in shop.json("history", "--name", "review")["series"][0]["points"]
    ] == [whole["note"]]


def test_an_interrupt_keeps_what_was_paid_for_and_resume_runs_the_rest(shop):
    waits = f"if grep -q two && ! test -e {shop.root}/pid; then echo $$ > {shop.root}/pid; sleep 60; fi; echo yes"
    suite(shop, {"one": says("yes"), "two": says("yes")}, variants={"it": counting(shop, waits)})
    process = shop.start("suite", "run", "review")
    assert soon(lambda: (shop.root / "pid").exists() and (shop.root / "pid").read_text())
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 130 and not is_running(int((shop.root / "pid").read_text()))
    assert not list(shop.folder.glob("review/*.md")) and list((shop.root / "tmp").iterdir()) == []
    assert (run(shop, "--resume")["variants"]["it"]["summary"]["passed"], calls(shop)) == (2, 3)
    assert (run(shop)["exit"], calls(shop)) == (0, 5)


def test_resume_reuses_no_error_and_no_answer_to_another_question(shop):
    suite(
        shop,
        {name: says("yes") for name in ("kept", "edited", "failed")},
        variants={"it": counting(shop, "grep -qv $FAILS && echo yes")},
    )
    shop.env["FAILS"] = "failed"
    run(shop)
    shop.env["FAILS"] = "nothing"
    shop.edit(shop.cwd / "review/cases/edited.md", "Please", "Kindly")
    report = run(shop, "--resume")
    assert (report["variants"]["it"]["summary"]["passed"], calls(shop)) == (
        3,
        5,
    ) and "edited" in report["warnings"][0]
    assert len(list(shop.folder.glob("review/_trials/*/it/*.json"))) == 5


def test_regrade_runs_no_variant_and_keeps_a_persons_words(shop):
    suite(shop, {"one": says("no")}, repeats=2)
    [first, _] = run(shop, "--variant", f"mine={counting(shop, 'seq 90000; echo yes')}")[
        "variants"
    ]["mine"]["tests"]["one"]["trials"]
    note = Path(first["note"])
    shop.edit(note, "## Command", "I like this one.\n\n## Command")
    suite(shop, {"one": says("45000\n45001", "yes")})
    assert (run(shop, "--regrade")["variants"]["mine"]["summary"]["score"], calls(shop)) == (1, 2)
    assert (
        all(words in note.read_text() for words in ("I like this one.", "Passed with 100.0%"))
        and "Failed" not in note.read_text()
    )
    suite(shop, {"one": says("yes")}, judge="false")
    assert run(shop, "--regrade")["exit"] == 1 and "Passed with" in note.read_text()


@pytest.mark.parametrize("changes", [
    pytest.param([["../../escaped", "text", "x"]], id="by a relative path"),
    pytest.param([["out", "link", "../.."], ["out/escaped", "text", "x"]], id="through a link"),
])  # fmt: skip
def test_a_stored_trial_cannot_write_outside_its_workspace(shop, changes):
    suite(shop, {"one": says("yes")}, variants={"it": "echo yes"})
    run(shop)
    [record] = shop.folder.glob("review/_trials/*/it/*.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"changes": changes}))
    assert "outside the workspace" in run(shop, "--regrade")["error"] and not list(
        shop.root.rglob("escaped")
    )


def test_max_cost_stops_the_run_and_the_running_cost_is_shown(shop):
    suite(
        shop,
        {"one": says("yes")},
        variants={"it": counting(shop, "cat {suite}/transcript")},
        repeats=5,
    )
    shop.write("review/transcript", claude("yes", total_cost_usd=0.4))
    done = shop("suite", "run", "review", "--max-cost", 1)
    assert (
        (done.returncode, calls(shop)) == (1, 3)
        and "$1.20 so far" in done.stderr
        and "2 trials not run" in done.stderr
    )
    assert shop.json("history", "--name", "review")["series"] == []
    assert (run(shop, "--resume")["partial"], calls(shop)) == (False, 5)


def test_jobs_run_at_the_same_time(shop):
    meets = counting(
        shop, f"until test $(wc -l < {shop.root}/calls) -ge 3; do sleep 0.02; done; echo yes"
    )
    suite(shop, {"one": says("yes")}, variants={"it": meets}, repeats=3, timeout="30s")
    assert (
        run(shop, "--jobs", 3)["variants"]["it"]["tests"]["one"]["details"]
        == "3 of 3 graded trials passed"
    )


def test_a_dry_run_and_wrong_usage_run_and_write_nothing(shop):
    suite(shop, {"one": says("yes")}, variants={"it": counting(shop, "true")}, repeats=2)
    assert "would run 2 trials" in shop("suite", "run", "review", "--dry-run").stdout
    for flags in (
        ["--case", "ones"],
        ["--category", "x"],
        ["--variant", "its"],
        ["--variant", "a/b=true"],
        ["--trials", "x"],
    ):
        assert shop("suite", "run", "review", *flags).returncode == 2
    assert run(shop, "--regrade")["exit"] == 1
    assert list(shop.vault.iterdir()) == [] and not (shop.root / "calls").exists()


def test_a_control_that_used_a_skill_is_named(shop):
    suite(shop, {"one": says("yes")}, variants={"plain": "cat {suite}/transcript"}, control="plain")
    shop.write("review/transcript", claude("yes", ("Skill", {"skill": "review"})))
    assert "The control plain used a skill" in Path(run(shop)["note"]).read_text()


def test_an_answer_stays_text_in_the_notes(shop):
    hostile = (
        "```\n<% tp.x %> [[link]] #tag\n## Results\n| Metric | Value |\n|--|--|\n| forged | 1 ms |"
    )
    suite(
        shop, {"one": says(hostile, category="a|b --> %%")}, variants={"it": "cat {suite}/answer"}
    )
    shop.write("review/answer", hostile)
    run(shop)
    shop.promote("--name", "review")
    assert statuses(run(shop)) == {
        "it score": "ok",
        "it a|b --> %% score": "ok",
        "it pass rate": "ok",
        "it completed": "ok",
        "it time": "off",
    }
    assert not any("<%" in path.read_text() for path in shop.vault.rglob("*.md"))
