from pathlib import Path

import pytest
from support import says, suite

from agmo_bench.judge.student import critical_t, paired_t_test
from agmo_bench.suites.results.differences import holm


def test_students_t_agrees_with_the_tables():
    assert [critical_t(freedom) for freedom in (1, 2, 3, 4, 9, 30, 120)] == pytest.approx(
        [12.706, 4.303, 3.182, 2.776, 2.262, 2.042, 1.980], abs=1e-3
    )
    # Student's own sleep data: t = 4.062 on 9 degrees of freedom.
    found = paired_t_test([1.2, 2.4, 1.3, 1.3, 0, 1.0, 1.8, 0.8, 4.6, 1.4])
    assert (found.mean, *found.interval, found.p_value) == pytest.approx(
        [1.58, 0.7001, 2.4599, 0.002833], rel=1e-3
    )
    assert (paired_t_test([0, 0]).p_value, paired_t_test([5, 5]).p_value) == (
        1,
        pytest.approx(0),
    )
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


@pytest.fixture
def notes(shop):
    """Two runs, in which `moody` fails its second go at one case."""
    cases = {
        name: says("a", name, category=category)
        for name, category in (("one", "x"), ("two", "x"), ("three", "y"))
    }
    variants = {"good": "echo a; cat", "moody": "echo $MOOD", "poor": "echo a"}
    suite(shop, cases, variants=variants, ratings=["Clear style", "fun"])
    made = []
    for answer in ("a one two three", "a one three"):
        shop.env["MOOD"] = answer
        made.append(Path(shop.json("suite", "run", "review")["note"]))
    return made


def test_analyze_pools_the_runs(shop, notes):
    shop("suite", "run", "review", "--regrade")
    report = shop.json("suite", "analyze", "review")
    moody = report["variants"]["moody"]
    assert (report["runs"], list(report["variants"]), moody["trials"]) == (
        2,
        ["good", "moody", "poor"],
        6,
    )
    assert [moody["score"], moody["sd_of_trials"], moody["sd_of_runs"]] == pytest.approx(
        [11 / 12, 0.20412, 0.11785], abs=1e-5
    )
    assert [point["score"] for point in moody["trend"]] == pytest.approx([1, 5 / 6])
    assert {category: best["variants"] for category, best in report["best"].items()} == {
        "x": ["good"],
        "y": ["good", "moody"],
    }
    widest = max(report["differences"], key=lambda one: one["delta_points"])
    assert (widest["variant"], widest["against"], widest["significant"]) == ("good", "poor", False)
    assert report["flaky"] == [{"case": "two", "variant": "moody", "passed": 1, "graded": 2}]
    assert "good against poor" in shop("suite", "analyze", "--name", "review").stdout
    assert (
        "## Flaky cases"
        in Path(shop.json("suite", "analyze", "review", "--save")["note"]).read_text()
    )


def test_analyze_leaves_out_ignored_runs_and_former_versions_of_a_case(shop, notes):
    shop.edit(notes[1], "bench_ignore: false", "bench_ignore: true")
    shop.edit(shop.cwd / "review/cases/one.md", "Please", "Kindly")
    shop("suite", "run", "review", "--case", "one")
    report = shop.json("suite", "analyze", "review")
    moody = report["variants"]["moody"]
    assert (report["flaky"], moody["trials"], len(moody["trend"])) == (
        [],
        3,
        1,
    ) and "3 trials" in report["warnings"][0]
    assert shop.json("suite", "analyze", "--name", "other")["exit"] == 1


def test_rating_is_blind_is_saved_as_it_goes_and_reaches_the_analysis(shop, notes):
    done = shop("suite", "rate", "review", stdin="9\n4\n\nWordy.\nq\n")
    assert "Rated 1 answer, 8 left" in done.stdout and "from 1 to 5" in done.stderr
    assert "Please do" in done.stdout and not any(
        name in done.stdout + done.stderr for name in ("good", "moody", "poor")
    )
    assert "Rated 8 answers, 0 left" in shop("suite", "rate", "review", stdin="4\n2\n\n" * 8).stdout
    shop("suite", "run", "review", "--regrade")
    report = shop.json("suite", "analyze", "review")
    assert [variant["people_ratings"] for variant in report["variants"].values()] == [
        {"clear style": 4, "fun": 2}
    ] * 3
    assert [remark["text"] for remark in report["remarks"]] == ["Wordy."]
