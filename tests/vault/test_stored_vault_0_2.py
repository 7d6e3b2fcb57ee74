"""A vault as version 0.2 wrote it. Later releases must pass these with its files unchanged."""

import shutil

import pytest
from support import ROOT, statuses

STORED = ROOT / "tests/vaults/version-0.2"


@pytest.fixture
def stored(shop):
    shutil.copytree(STORED, shop.vault, dirs_exist_ok=True)
    return shop


def test_history_keeps_its_commits_order_its_branch_and_a_former_name(stored):
    series = {one["name"]: one["points"] for one in stored.json("history")["series"]}
    assert [point["si_value"] for point in series["p99"]] == [0.079, 0.08, 0.08, 0.0983, 0.07]
    assert [(point["tag"], point["branch"]) for point in series["p99"][1::3]] == [
        ("v1.1", "main"),
        (None, "faster"),
    ]
    assert len(series["memory"]) == 5 and "heap" not in series


def test_the_paired_verdict_stands_and_a_tag_names_its_run(stored):
    report = stored.json("compare", "main")
    assert (report["exit"], report["metrics"][0]["interval_pct"]) == (3, [22.875, 22.875])
    assert stored.json("compare", "v1.1", "--against", "v1.0")["metrics"][0]["baseline"] == 79


def test_the_baseline_keeps_its_limit_and_its_followed_row(stored):
    report = stored.measure("p99: 201 ms\nmemory: 12 MB\nListening on port 9090\n")
    assert statuses(report) == {"p99": "over-limit", "memory": "ok", "port": "off"}
    stored.promote()
    text = stored.baseline.read_text()
    assert "| 10% and 5 ms | 200 ms |" in text and "| port | 9090 |" in text
    assert (text.count("Agreed with the team."), text.count("Taken from")) == (1, 1)


def test_watch_rewrites_no_note_and_keeps_the_reasons(stored):
    assert stored.json("watch", "--once")["warnings"] == []
    for path in STORED.rglob("*.md"):
        assert (
            path.name == "dashboard.md"
            or (stored.vault / path.relative_to(STORED)).read_text() == path.read_text()
        )
    dashboard = (stored.folder / "dashboard.md").read_text()
    assert [
        dashboard.count(text)
        for text in ("The first release", "Renamed", "![[", "1 regression against")
    ] == [1] * 4


def test_a_suite_of_a_data_set_is_graded_again_and_judged(stored):
    report = stored.json("suite", "run", stored.vault / "sums", "--regrade")
    scores = {name: variant["summary"]["score"] for name, variant in report["variants"].items()}
    assert (report["status"], scores) == ("ok", {"plain": 0.5, "adder": 1})
    assert (
        stored.json("suite", "run", stored.vault / "sums", "--variant", "adder=echo 0")["exit"] == 3
    )
