"""A vault as version 0.3 wrote it. Later releases must pass these with its files unchanged."""

import shutil

import pytest
from support import ROOT, statuses

from agmo_bench import read_note

STORED = ROOT / "tests/vaults/version-0.3"


@pytest.fixture
def stored(shop):
    shutil.copytree(STORED, shop.vault, dirs_exist_ok=True)
    return shop


def test_the_baseline_keeps_its_snapshot_its_noise_and_what_was_typed(stored):
    source = read_note(stored.baseline).sources["p99"]
    assert (source.snapshot[:7], float(source.noise)) == ("5a902f8", 2.5)
    stored.promote("paired")
    assert stored.baseline.read_text().count("Agreed with the team.") == 1


def test_a_run_that_pairs_settled_stays_settled(stored):
    report = stored.json("compare", "paired")
    (p99,) = report["metrics"]
    assert (report["status"], report["run_count"]) == ("ok", 3)
    assert (p99["rests_on"], p99["baseline"]) == ("pairs", 80)


def test_an_untracked_number_and_a_doubt_still_withhold_ok(stored):
    moved = stored.json("compare", "deeper")
    assert statuses(moved) == {"p99": "ok", "before drained (line 3)": "changed"}
    doubted = stored.json("compare", "threads")
    assert doubted["status"] == "warning"
    assert "threads is 8 (was 4)" in doubted["doubts"][0]


def test_an_experiment_stays_out_of_the_history(stored):
    assert "Left out, and shown by `list`: 1 experiment" in stored("history").stdout
    assert "abandoned" in stored("list").stdout


def test_parameters_a_folded_table_and_a_ranking_are_read(stored):
    assert stored.json("compare", "--name", "sizes")["growth"] == {"sort": 2.0}
    assert len(stored.json("compare", "--name", "many")["metrics"]) == 41
    (ranking,) = (stored.folder / "_comparisons").glob("*-ab.md")
    assert stored.json("compare", ranking)["metrics"][0]["delta_pct"] == 25


def test_watch_rewrites_no_note(stored):
    assert stored("watch", "--once").returncode == 0
    for path in STORED.rglob("*.md"):
        if path.name != "dashboard.md":
            assert (stored.vault / path.relative_to(STORED)).read_text() == path.read_text()


def test_a_suite_whose_baseline_was_graded_again_is_judged(stored):
    assert stored.json("compare", "--name", "sums")["status"] == "ok"
    regraded = stored.json("suite", "run", stored.vault / "sums", "--regrade")
    assert regraded["variants"]["adder"]["summary"]["score"] == 1
    broken = stored.json("suite", "run", stored.vault / "sums", "--variant", "adder=echo 0")
    assert broken["exit"] == 3
