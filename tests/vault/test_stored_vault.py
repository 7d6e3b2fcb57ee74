"""A vault as the first release wrote it. Later releases must pass these with its files unchanged."""

import re
import shutil
from decimal import Decimal

import pytest
from support import ROOT, statuses

from agmo_bench import Run, compare_metrics, extract_metrics, read_note

STORED = ROOT / "tests/vaults/format-1"
OTHERS = {"처리량": "5200.0 req/s", "parse[a|b] memory": "12 MB", "uptime": "100 s"}
SCORES = {
    "plain score": "50 %",
    "plain bugs score": "0 %",
    "careful score": "100 %",
    "careful bugs score": "100 %",
}
TABLES = {
    "2026-01-05": {"p99": "0.079 s"},
    "2026-02-01-000000-import-f2cbe880bb57": {"p99": "81 ms"},
    "2026-12-25": {"p99": "80 ms", **OTHERS},
    "2026-12-25-201305": {"p99": "80 ms", **OTHERS},
    "2026-12-25-201308": {"p99": "98.3 ms", **OTHERS},
    "2026-12-25-201310-vm-19eeb2": {"p99": "98.3 ms", **OTHERS},
    "2026-12-25-201311": {"p99": "900 ms"},
    "2026-12-25-201313": {"p99": "98.3 ms", **OTHERS},
    "baseline": {"p99": "80 ms", **OTHERS},
    "_baselines/baseline-2026-12-25-201306": {"p99": "80 ms", **OTHERS},
    "_comparisons/2026-12-25-201316-ab": {"p99": "7 ms"},
    "timed/2026-12-25": {"wall time": "16.213 ms"},
    "timed/baseline": {"wall time": "16.213 ms"},
    "review/2026-12-25": SCORES,
    "review/baseline": SCORES,
}


@pytest.fixture
def stored(shop):
    shutil.copytree(STORED, shop.vault, dirs_exist_ok=True)
    return shop


@pytest.mark.parametrize("note", TABLES)
def test_every_table_is_read(note):
    found = {
        m.name: f"{m.value} {m.unit}"
        for m in read_note(STORED / f"shop/benchmarks/{note}.md").metrics
    }
    assert found.items() >= TABLES[note].items()


def test_the_expected_tables_cover_every_stored_note():
    folder = STORED / "shop/benchmarks"
    with_results = [
        path for path in folder.rglob("*.md") if "| Metric | Value |" in path.read_text()
    ]
    assert {str(path.relative_to(folder).with_suffix("")) for path in with_results} == set(TABLES)


def test_the_history_keeps_its_order_and_its_ignored_run(stored):
    report = stored.json("history", "p99")
    assert report["warnings"] == []
    assert [point["si_value"] for point in report["series"][0]["points"]] == [
        0.079,
        0.081,
        0.08,
        0.08,
        *[0.0983] * 3,
    ]


def test_settings_samples_and_the_paired_verdict_stand(stored):
    report = stored.json("compare")
    assert statuses(report) == {
        "p99": "regression",
        "처리량": "ok",
        "parse[a|b] memory": "off",
        "uptime": "ok",
    }
    metrics = {metric["name"]: metric for metric in report["metrics"]}
    assert (metrics["uptime"]["better"], metrics["uptime"]["threshold_pct"]) == ("higher", 25)
    assert metrics["p99"]["interval_pct"] == [22.875, 22.875]
    assert (
        read_note(stored.folder / "2026-12-25-201305.md").metrics[0].samples == (Decimal(80),) * 3
    )
    assert statuses(stored.json("compare", "--name", "timed"))["cpu time"] == "off"


def test_watch_rewrites_no_note_and_doubles_nothing_in_a_dashboard(stored):
    assert stored.json("watch", "--once")["warnings"] == []
    for path in STORED.rglob("*.md"):
        text = (stored.vault / path.relative_to(STORED)).read_text()
        if path.name == "dashboard.md":
            assert text.count("Latest run:") == 1 and text.count("![") == 1
        else:
            assert text == path.read_text()


def test_a_verdict_of_that_release_is_replaced_whole(stored):
    stored.edit(
        stored.folder / "2026-12-25-201308.md", "| p99 | 98.3 ms | lower", "| p99 | 81 ms | lower"
    )
    stored("watch", "--once")
    text = (stored.folder / "2026-12-25-201308.md").read_text()
    # The record holds base64 digests joined by dots, which may spell any short number.
    text = re.sub("<!-- agmo-bench wrote .*", "", text)
    assert "22.9" not in text and "[!danger]" not in text and text.count("+1.3%") == 1


def test_a_former_baseline_can_still_be_restored(stored):
    stored.promote("2026-12-25-201308")
    stored.promote("baseline-2026-12-25-201306")
    assert (
        "| p99 | 80 ms |" in stored.baseline.read_text()
        and "Uptime is noisy." in stored.baseline.read_text()
    )


def test_trials_are_pooled_and_graded_again(stored):
    analysis = stored("suite", "analyze", "--name", "review")
    assert (
        analysis.stderr == ""
        and "4 trials from 1 run" in analysis.stdout
        and "Clear enough" in analysis.stdout
    )
    report = stored.json("suite", "run", stored.vault / "review", "--regrade")
    assert {name: variant["summary"]["score"] for name, variant in report["variants"].items()} == {
        "plain": 0.5,
        "careful": 1,
    }
    assert (report["status"], report["warnings"]) == ("ok", [])
    for path in STORED.glob("shop/benchmarks/review/_trials/*/*/*.md"):
        assert (
            (stored.vault / path.relative_to(STORED))
            .read_text()
            .startswith(path.read_text() + "\n<!-- agmo-bench wrote")
        )


def test_typed_text_in_a_dashboard_of_that_release_is_kept_and_nothing_else(stored):
    dashboard = stored.folder / "dashboard.md"
    stored.edit(
        dashboard, "\n\nLatest run:", "\n> ⚠ on battery\n> memory improved by 12%\n\nLatest run:"
    )
    stored.edit(dashboard, "| 100 s | 0.0% |", "| 100 s | 0.0% noisy |")
    stored.edit(
        dashboard,
        "\n\n## Recent runs",
        " by the cache\n- cost rose 5.0% at [[the move]]\n\n## Recent runs",
    )
    stored.measure("p99: 80 ms\n처리량: 5200 req/s\nparse[a|b] memory: 12 MB\nuptime: 100 s")
    kept = dashboard.read_text().splitlines()
    dashboard.unlink()
    stored("watch", "--once")
    assert [line for line in kept if line not in dashboard.read_text().splitlines()] == [
        "> ⚠ on battery",
        "> memory improved by 12%",
        "| uptime | 100 s | 100 s | 0.0% noisy | ▁▁▁▁▁▁ |",
        "## Steps",
        "- by the cache",
        "- cost rose 5.0% at [[the move]]",
    ]


def test_a_baseline_of_that_release_is_updated_with_nothing_left_over(stored):
    stored.measure("p99: 70 ms")
    stored.promote("--metric", "p99")
    stored.promote()
    text = stored.baseline.read_text()
    assert (text.count("Taken from"), text.count("\n$ "), "./bench.sh" in text) == (1, 1, False)
    assert "| uptime | — | higher | 25% |" in text and "처리량" not in text


def test_what_a_person_set_goes_with_a_notes_metrics():
    metrics = read_note(STORED / "shop/benchmarks/baseline.md").metrics
    for baseline in (metrics, Run(metrics)):
        assert (
            compare_metrics(extract_metrics("uptime: 120 s"), baseline).verdicts[0].status == "ok"
        )
