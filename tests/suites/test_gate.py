"""A suite as a gate: crashing never helps, luck is no alarm, and the report says what fell."""

import json
import runpy
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import ROOT, claude, says, snapshot, statuses, suite

NAMES = [f"case{number}" for number in range(6)]
# Each trial takes the next word of a list, so a test says exactly how the trials go.
AGENT = "n=$(cat ../turn); echo $((n + 1)) > ../turn; word=$(cut -d' ' -f$n ../words); [ $word != crash ] && echo $word"


def run(shop, *flags):
    return shop.json("suite", "run", "review", *flags)


def scripted(shop, names=NAMES, **settings):
    shop.write("review/agent.sh", f"cd {shop.cwd}/review; {AGENT}")
    suite(
        shop,
        {name: says("yes") for name in names},
        variants={"it": "sh {suite}/agent.sh"},
        **settings,
    )


def play(shop, marks, *flags):
    """A mark for each trial, in the order of the cases: + passes, - fails, ! crashes."""
    shop.write("turn", "1")
    shop.write(
        "words", "".join({"+": "yes ", "-": "no ", "!": "crash ", " ": ""}[mark] for mark in marks)
    )
    return run(shop, *flags)


def with_baseline(shop, marks, **settings):
    scripted(shop, **settings)
    play(shop, marks)
    shop.promote("--name", "review")


def judged_again_alike(shop, report):
    again = shop.json("compare", report["note"], "--name", "review")
    before = snapshot(shop.vault)
    shop("watch", "--once")
    return (again["status"], again["metrics"], snapshot(shop.vault)) == (
        report["status"],
        report["metrics"],
        before,
    )


def test_crashing_on_hard_cases_regresses_and_meets_no_target(shop):
    with_baseline(shop, "++++--", targets={"overall": ">= 85%"})
    report = play(shop, "++++!!")
    assert (report["exit"], report["variants"]["it"]["summary"]["score"]) == (3, 1)
    assert (statuses(report)["it pass rate"], statuses(report)["it completed"]) == (
        "ok",
        "regression",
    )
    assert (report["targets"][0]["met"], report["targets"][0]["score_at_worst"]) == (
        False,
        pytest.approx(2 / 3),
    )
    assert judged_again_alike(shop, report)


def test_a_fall_within_the_noise_is_inconclusive_and_one_beyond_it_is_not(shop):
    with_baseline(shop, "+++++- ++++-+ +++-++", repeats=3)
    assert shop.json("compare", "--name", "review")["status"] == "ok"
    report = play(shop, "-+++-+ +-++-+ ++-++-", "--markdown", "comment.md")
    score = report["metrics"][0]
    assert (report["exit"], report["status"], score["status"]) == (0, "warning", "inconclusive")
    assert (
        score["repeats_to_settle"] > 3
        and score["interval_pct"][0] < -10 < 0 < score["interval_pct"][1]
    )
    note = Path(report["note"]).read_text()
    assert (
        f"about {score['repeats_to_settle']} repeats would settle it" in note
        and "No regression" not in note
    )
    assert "Not cleared" in (shop.cwd / "comment.md").read_text() and judged_again_alike(
        shop, report
    )
    assert play(shop, "+----- ------ -+----")["exit"] == 3


def test_one_case_lost_by_a_steady_variant_regresses_and_is_named(shop):
    with_baseline(shop, "++++++ ++++++", repeats=2)
    report = play(shop, "+++-++ +++-++", "--junit", "junit.xml", "--markdown", "comment.md")
    assert (report["exit"], report["newly_failed"]) == (3, {"it": ["case3"]})
    texts = (Path(report["note"]).read_text(), (shop.cwd / "comment.md").read_text())
    assert all("it went from pass to fail on case3" in text for text in texts)
    assert "pass to fail on case3" in shop("compare", "--name", "review").stdout
    failures = ElementTree.parse(shop.cwd / "junit.xml").findall(".//testcase[failure]")
    assert [test.get("name") for test in failures] == ["it score", "it pass rate", "it on case3"]


def test_two_rounds_that_agree_settle_it_and_it_says_how_many_it_may_take(shop):
    suite(shop, {name: says("yes") for name in NAMES}, variants={"it": "echo yes"}, repeats=None)
    assert "30 trials at most" in shop("suite", "run", "review", "--dry-run").stdout
    assert run(shop)["run_count"] == 2
    shop.promote("--name", "review")
    report = run(shop)
    assert (report["status"], report["run_count"]) == ("ok", 2)


def test_an_unlucky_answer_gets_more_rounds_and_the_report_says_what_could_be_seen(shop):
    with_baseline(shop, "++++++" * 2, repeats=None)
    report = play(shop, "++--++" + "++++++" * 4)
    assert report["status"] == "ok" and report["run_count"] > 2
    assert "The smallest fall that this run could have seen" in Path(report["note"]).read_text()
    assert judged_again_alike(shop, report)


def test_the_pass_rate_is_the_same_whatever_the_number_of_rounds(shop):
    scripted(shop, ["one"])
    rates = [
        play(shop, marks, "--repeats", len(marks))["metrics"][1] for marks in ("++-", "+++-+-")
    ]
    assert [(one["name"], round(one["value"])) for one in rates] == [("it pass rate", 67)] * 2


def test_max_cost_ends_the_rounds_without_an_error(shop):
    shop.write("review/said", claude("yes", total_cost_usd=1))
    suite(shop, {"one": says("yes")}, variants={"it": "cat {suite}/said"}, repeats=None)
    run(shop)
    shop.promote("--name", "review")
    report = run(shop, "--max-cost", 1)
    assert (report["exit"], report["status"], report["run_count"]) == (0, "warning", 1)


def judged(shop, agent="good", marks=90, weight=1, rubric="Be fair.", **opinion):
    def says_marks(score):
        return f"echo '{json.dumps({'scores': {'a': score, 'b': 10}} | opinion)}'"

    shop.write("review/judge.sh", f"grep -q poor && {says_marks(5)} || {says_marks(marks)}")
    shop.write("review/answer.txt", agent)
    key = [{"id": name} for name in "vwxyz"]
    suite(
        shop,
        {"one": {"rubric": rubric, "answer_key": key}, "two": {}},
        variants={"it": "cat {suite}/answer.txt"},
        judge="sh {suite}/judge.sh",
        criteria={"a": 9, "b": weight},
    )


@pytest.mark.parametrize("change", [{"marks": 40}, {"weight": 9}, {"rubric": "No."}], ids=str)
def test_the_baselines_answers_are_graded_again_when_the_grading_changes(shop, change):
    judged(shop)
    run(shop)
    shop.promote("--name", "review")
    kept = (
        snapshot(shop.folder / "review/_trials"),
        (shop.folder / "review/baseline.md").read_text(),
    )
    judged(shop, **change)
    report = run(shop)
    assert (report["status"], report["metrics"][0]["delta_pct"]) == ("ok", 0)
    assert judged_again_alike(shop, report)
    assert kept[0].items() <= snapshot(shop.folder / "review/_trials").items()
    assert kept[1] == (shop.folder / "review/baseline.md").read_text()
    judged(shop, "poor", **change)
    assert run(shop)["exit"] == 3


def test_a_changed_judge_is_a_doubt_where_the_baselines_answers_are_gone(shop):
    judged(shop)
    run(shop)
    shop.promote("--name", "review")
    shutil.rmtree(shop.folder / "review/_trials")
    judged(shop, marks=91)
    report = run(shop, "--strict")
    assert report["exit"] == 3 and "the judge changed" in report["doubts"][0]


def test_answers_that_a_resume_put_beside_the_baselines_are_not_taken_for_them(shop):
    judged(shop)
    first = run(shop)["note"]
    judged(shop, "poor")
    run(shop, "--resume")
    shop.promote(first, "--name", "review")
    judged(shop, "poor", marks=91)
    assert run(shop)["exit"] == 3


@pytest.mark.parametrize("matched, untrue, row", [
    pytest.param("v", 0, "detection", id="missed findings"),
    pytest.param("vwxyz", 7, "precision", id="false findings"),
])  # fmt: skip
def test_missed_and_false_findings_fail_the_gate_whatever_the_marks(shop, matched, untrue, row):
    judged(shop, matched=list("vwxyz"), false_positives=0)
    shop.write("review/judge.sh", 'cat >/dev/null; echo "$OPINION"')
    opinion = {"scores": {"a": 85, "b": 85}, "matched": list("vwxyz"), "false_positives": 0}
    shop.env["OPINION"] = json.dumps(opinion)
    run(shop)
    shop.promote("--name", "review")
    shop.env["OPINION"] = json.dumps(
        opinion | {"matched": list(matched), "false_positives": untrue}
    )
    assert [name for name, one in statuses(run(shop)).items() if one == "regression"] == [
        f"it {row}"
    ]


def test_a_missed_target_is_in_the_top_box_and_no_baseline_makes_it_ok(shop):
    scripted(shop, targets={"overall": ">= 85%"})
    top = Path(play(shop, "++++--")["note"]).read_text().partition("## ")[0]
    assert "The target ≥ 85% for overall is missed by it, with 66.7%" in top
    shop.promote("--name", "review")
    assert shop.json("compare", "--name", "review")["status"] == "warning"
    assert statuses(play(shop, "+++++-"))["it score"] == "improved"


def test_the_control_may_fail_its_cases_and_targets_under_strict(shop):
    variants = {"plain": "echo no", "it": "echo yes"}
    suite(
        shop, {"one": says("yes")}, variants=variants, control="plain", targets={"overall": "85%"}
    )
    assert [run(shop, "--strict", *flags)["exit"] for flags in ([], ["--variant", "plain"])] == [
        0,
        3,
    ]


def test_a_fall_is_shown_beside_the_baselines_answer_and_with_its_diff(shop):
    suite(shop, {"one": says("yes")}, variants={"it": 'eval "$WORK"'})
    shop.write("review/cases/one/tax.py", "TAX = 19\n")
    shop.env["WORK"] = "echo yes, as ever"
    run(shop)
    shop.promote("--name", "review")
    shop.env["WORK"] = "echo 'TAX = 91' > tax.py; echo Fixed."
    note = Path(run(shop)["note"]).read_text()
    assert "| it in the baseline: passed, 100.0% | it: failed, 0.0% |" in note
    assert "| yes, as ever | Fixed. |" in note and "\n-TAX = 19\n+TAX = 91\n" in note


@pytest.mark.parametrize("file", ["suite.md", "agent.sh"])
def test_analyze_does_not_pool_across_an_edited_variant(shop, file):
    suite(
        shop, {"one": says("yes")}, variants={"it": "sh {suite}/agent.sh no", "other": "echo yes"}
    )
    shop.write("review/agent.sh", "echo $1 no")
    run(shop)
    shop.edit(shop.cwd / "review" / file, " no", " yes")
    run(shop)
    report = shop.json("suite", "analyze", "review")
    assert {name: (one["trials"], one["score"]) for name, one in report["variants"].items()} == {
        "it": (1, 1),
        "other": (2, 1),
    }
    assert report["flaky"] == [] and "the variant it" in report["warnings"][0]


def test_a_saved_partial_run_is_judged_again_on_its_own_cases(shop):
    with_baseline(shop, "+++---")
    report = play(shop, "-", "--case", "case4")
    assert report["status"] == "ok" and judged_again_alike(shop, report)


@pytest.mark.parametrize("arguments", [
    pytest.param(["nowhere"], id="a missing suite"),
    pytest.param(["review", "--case", "none"], id="an unknown case"),
    pytest.param(["review", "--mistyped"], id="an unknown option"),
])  # fmt: skip
def test_an_early_failure_leaves_no_earlier_report(shop, arguments):
    scripted(shop)
    files = ("--junit", "junit.xml", "--markdown", "comment.md")
    assert (
        play(shop, "+++++-", *files)["exit"] == 0
        and 'failures="0" errors="0"' in (shop.cwd / "junit.xml").read_text()
    )
    assert shop("suite", "run", *arguments, *files).returncode in (1, 2)
    assert (
        'errors="1"' in (shop.cwd / "junit.xml").read_text()
        and "failed" in (shop.cwd / "comment.md").read_text()
    )


def test_the_note_has_the_answers_side_by_side_and_failures_first(shop):
    cases = {f"case{number:03}": says("yes") for number in range(102)}
    suite(
        shop,
        cases,
        variants={"good": "echo yes", "poor": "grep -q case101 && echo 'a|b [[no]]' || echo yes"},
    )
    note = Path(run(shop, "-j", 2)["note"]).read_text()
    assert (
        "| good: passed, 100.0% | poor: failed, 0.0% |\n|---|---|\n| yes | a\\|b \\[\\[no\\]\\] |\n| ✓ "
        in note
    )
    assert note.count("poor: failed") == 1 and note.index("| case101 |") < note.index("| case000 |")
    assert "| case100 |" not in note and "and 2 more cases" in note


def test_the_rates_are_judged_against_a_baseline_of_the_first_release(shop):
    shutil.copytree(ROOT / "tests/vaults/format-1", shop.vault, dirs_exist_ok=True)
    command = ("suite", "run", shop.vault / "review")
    baseline = (shop.folder / "review/baseline.md").read_bytes()
    report = shop.json(*command)
    rates = {
        one["name"]: one["baseline"]
        for one in report["metrics"]
        if one["name"].endswith(("rate", "completed"))
    }
    assert rates == {
        "plain pass rate": 50,
        "plain completed": 100,
        "careful pass rate": 100,
        "careful completed": 100,
    }
    assert (report["status"], report["warnings"]) == ("ok", [])
    shop.edit(shop.vault / "review/suite.md", "careful: ", "careful: grep -q notes && ")
    report = shop.json(*command)
    assert (report["exit"], statuses(report)["careful completed"]) == (3, "regression")
    assert report["newly_failed"] == {"careful": ["mean"]}
    assert shop.json("compare", "--name", "review")["metrics"] == report["metrics"]
    assert (shop.folder / "review/baseline.md").read_bytes() == baseline


def test_unchanged_is_mostly_ok_and_a_fall_is_mostly_found(tmp_path):
    odds = runpy.run_path(str(ROOT / "scripts/suite_odds.py"))
    simulated = odds["suite_of"](20, tmp_path / "simulated")
    same, fallen = (odds["outcomes"](simulated, 0.8, after, 60) for after in (0.8, 0.55))
    assert same["ok"] >= 48 and same["regression"] <= 4
    assert fallen["regression"] >= 48 and fallen["ok"] <= 4


def test_one_round_settles_a_large_data_set(tmp_path):
    odds = runpy.run_path(str(ROOT / "scripts/suite_odds.py"))
    assert odds["outcomes"](odds["suite_of"](400, tmp_path / "large"), 0.8, 0.8, 1)["rounds"] == 1


@pytest.mark.parametrize("plain, bold, word", [
    pytest.param("grep -q 'case[01]' && echo no || echo yes", "grep -q 'case[0-3]' && echo yes", "NEUTRAL", id="it crashes"),
    pytest.param("grep -q 'case[0-3]' && echo no", "echo yes", "USE", id="the control crashes"),
])  # fmt: skip
def test_a_gain_beside_lost_trials_is_undecided(shop, plain, bold, word):
    variants = {"plain": plain, "bold": bold}
    suite(shop, dict.fromkeys(NAMES, says("yes")), variants=variants, control="plain")
    report = run(shop)
    assert (report["verdicts"]["bold"]["verdict"], report["verdicts"]["bold"]["uncertain"]) == (
        word,
        True,
    )
    assert "[!warning] bold: Undecided" in Path(report["note"]).read_text()
