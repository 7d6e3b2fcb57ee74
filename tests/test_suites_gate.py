"""A suite as a gate: crashing never helps, luck is no alarm, and the report says what fell."""

import json
import runpy
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import ROOT, says, snapshot, statuses, suite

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


def test_earlier_runs_show_a_flaky_variant_even_once_they_are_gone(shop):
    scripted(shop)
    first = play(shop, "+-++-+")
    play(shop, "++-++-")
    shop.promote("--name", "review")
    report = play(shop, "-++-+-")
    assert (report["exit"], statuses(report)["it score"]) == (0, "inconclusive")
    Path(first["note"]).unlink()
    assert shop.json("compare", "--name", "review")["metrics"] == report["metrics"]


def test_real_changes_in_earlier_runs_are_not_taken_for_noise(shop):
    with_baseline(shop, "+++++-")
    exits = [
        play(shop, marks)["exit"]
        for marks in ("++++--", "+++++-", "++++--", "+++--+", "+++--+", "+++--+")
    ]
    assert exits == [3, 0, 3, 3, 3, 3]


@pytest.mark.parametrize("changed", ["judge", "criteria", "rubric"])
def test_scores_graded_another_way_are_not_compared(shop, changed):
    def write(score, weight=1, rubric="Be fair."):
        shop.write(
            "review/judge.sh",
            f"cat >/dev/null; echo '{json.dumps({'scores': {'a': score, 'b': 10}})}'",
        )
        cases = {"one": {"rubric": rubric}, "two": {}}
        suite(
            shop,
            cases,
            variants={"it": "echo"},
            judge="sh {suite}/judge.sh",
            criteria={"a": 9, "b": weight},
        )

    write(90)
    run(shop)
    shop.promote("--name", "review")
    write(
        **{
            "judge": {"score": 40},
            "criteria": {"score": 90, "weight": 9},
            "rubric": {"score": 90, "rubric": "No."},
        }[changed]
    )
    report = run(shop)
    assert report["exit"] == 0 and any(
        warning.startswith(f"The {changed} changed") for warning in report["warnings"]
    )
    assert statuses(report)["it score"] == ("ok" if changed == "rubric" else "incomparable")
    assert judged_again_alike(shop, report)
    assert shop.json("suite", "analyze", "review")["variants"]["it"]["trials"] == (
        3 if changed == "rubric" else 2
    )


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


def test_a_part_is_judged_again_as_a_part(shop):
    with_baseline(shop, "+++---")
    report = play(shop, "-", "--case", "case4")
    assert report["status"] == "ok" and judged_again_alike(shop, report)


@pytest.mark.parametrize(
    "arguments", [["nowhere"], ["review", "--case", "none"], ["review", "--mistyped"]]
)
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


def test_false_alarms_are_rare_and_a_large_fall_is_found(tmp_path):
    odds = runpy.run_path(str(ROOT / "scripts/suite_odds.py"))
    simulated = odds["suite_of"](10, tmp_path / "simulated")
    assert odds["outcomes"](simulated, (0.7, 0.7), (3, 0), 100)["regression"] <= 7
    assert odds["outcomes"](simulated, (0.9, 0.4), (3, 0), 100)["regression"] >= 90


def test_a_variant_that_crashes_on_some_cases_is_not_shown_in_green(shop):
    variants = {"plain": "echo no", "bold": "grep -q hard && exit 1; echo yes"}
    suite(
        shop,
        dict.fromkeys(("one", "two", "hard"), says("yes")),
        variants=variants,
        control="plain",
        repeats=1,
    )
    text = Path(shop.json("suite", "run", "review")["note"]).read_text()
    assert (
        "[!warning] bold: USE" in text
        and "1 trial got no grade, against 0 of the control's" in text
    )
