"""A team's rules: thresholds as amounts, limits, and slowdowns that a commit accepts."""

import re
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import statuses, table

from agmo_bench.errors import NoteError
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import Metric, Run
from agmo_bench.vault.format.run_note import parse_run

COLUMNS = "Metric | Value | Better | Threshold | Limit"


def status(row, value, unit="ms"):
    baseline = parse_run(table(row, columns=COLUMNS), Path("baseline.md"))
    return (
        compare_runs(Run((Metric("m", Decimal(value), unit, "lower"),)), baseline)
        .verdicts[0]
        .status
    )


@pytest.mark.parametrize("before, threshold, passes, fails", [
    ("2 ms", "5 ms", "6.99", "7"), ("2 ms", "±0.005 s", "6.99", "7"), ("2 ms", "10% and 5 ms", "6.99", "7"),
    ("100 ms", "5ms AND 10 %", "109.9", "110"), ("0 ms", "5 ms", "4", "5"), ("0.002 s", "**5 ms**", "6", "7"),
])  # fmt: skip
def test_each_part_of_a_threshold_must_be_reached(before, threshold, passes, fails):
    assert [status(f"m | {before} | lower | {threshold}", value) for value in (passes, fails)] == [
        "ok",
        "regression",
    ]


def test_a_threshold_in_points_is_an_absolute_change_of_a_percentage():
    assert [status("m | 80% | higher | 2 points", value, "%") for value in ("78.1", "78")] == [
        "ok",
        "regression",
    ]


@pytest.mark.parametrize("row, kept, broken", [
    ("195 ms | lower | | 0.2 s", "200", "200.1"), ("195 ms | lower | off | < 200 ms", "199", "200"),
    ("195 ms | higher | off | 190 ms", "190", "189"), ("195 ms | lower | off | >= 190ms", "190", "189"),
    ("N/A | | | at most 200 ms", "200", "201"), ("300 ms | lower | | ≤ 200 ms (the SLO)", "200", "250"),
])  # fmt: skip
def test_a_limit_holds_whatever_the_threshold(row, kept, broken):
    assert status(f"m | {row}", kept) != "over-limit" == status(f"m | {row}", broken)


@pytest.mark.parametrize("cells, words", [
    ("2 ms | | 5 MB", "does not fit"), ("2 ms | | 10% or 5 ms", "Threshold"), ("2 ms | | 5% and 6%", "Threshold"),
    ("2 ms | | -5 ms", "Threshold"), ("2 ms | | | 200", "Limit"), ("2 ms | | | soon", "Limit"), ("2 ms | | | 5 MB", "Limit"),
    ("2 | | | 5", "direction is unknown"),
])  # fmt: skip
def test_a_cell_that_makes_no_sense_is_named(cells, words):
    with pytest.raises(NoteError, match=f"baseline.md, line 5: .*{words}"):
        status(f"m | {cells}", 1)


def test_a_broken_limit_is_in_every_report_and_outlasts_an_update(shop):
    shop.write(
        shop.baseline, table("p99 | 195 ms | lower | 10% and 30 ms | 0.2 s", columns=COLUMNS)
    )
    report = shop.measure("p99: 205 ms", "--junit", "j.xml", "--markdown", "m.md")
    assert (report["exit"], report["status"]) == (3, "regression")
    assert (
        report["metrics"][0].items()
        >= {"status": "over-limit", "limit": 200, "threshold_amount": 30}.items()
    )
    assert "205 ms is not ≤ 0.2 s" in ElementTree.parse(shop.cwd / "j.xml").find(".//failure").get(
        "message"
    )
    for path in (shop.cwd / "m.md", Path(report["note"]), shop.folder / "dashboard.md"):
        assert "1 broken limit" in path.read_text() and "≤ 0.2 s" in path.read_text()
    assert 'class="limit"' in next(shop.folder.glob("_attachments/*.svg")).read_text()
    shop.promote()
    assert (
        shop("compare").returncode == shop("ab", "cat output.txt", "cat output.txt").returncode == 3
    )
    shop.measure("p99: 205 ms")
    shop.edit(shop.baseline, "0.2 s", "0.3 s")
    assert "No regression" in shop("watch", "--once").stdout


def test_a_limit_that_finds_no_metric_is_said(shop):
    shop.write(shop.baseline, table("p50 | 1 ms", "p99 typo | N/A | | | 5 ms", columns=COLUMNS))
    assert "no p99 typo" in shop.measure("p50: 1 ms\np99: 9 ms")["warnings"][0]


def test_a_column_of_a_persons_own_from_before_limits_only_warns(shop):
    front = '---\nbench_promoted: "2026-01-01T00:00:00.000+00:00"\n---\n'
    shop.write(shop.baseline, front + table("p99 | 80 ms | | | ask ops", columns=COLUMNS))
    for _ in range(2):
        report = shop.measure("p99: 80 ms")
        assert report["status"] == "ok" and re.search(r"line \d+.*Limit", report["warnings"][0])
        shop.promote()
    shop.edit(shop.baseline, "ask ops", "200")
    assert shop.measure("p99: 80 ms")["exit"] == 1


def test_a_commit_accepts_its_own_slowdown_and_no_limit(shop):
    base = shop.commit(result="p99: 100 ms\nsize: 10 kB")
    shop.write("result", "p99: 150 ms\nsize: 10 kB")
    shop.git("commit", "-qam", "Check signatures\n\nBench-Accept: p9* -- worth <it>")
    report = shop.json("run", "cat result", "--paired-with", base, "--strict")
    assert (report["exit"], statuses(report), report["metrics"][0]["reason"]) == (
        0,
        {"p99": "accepted", "size": "ok"},
        "worth <it>",
    )
    shown = shop("compare").stdout
    assert "ACCEPTED: p99 degraded by 50.0%" in shown and "No regression" not in shown
    shop.write(shop.baseline, table("p99 | 100 ms | | | 120 ms", columns=COLUMNS))
    assert statuses(shop.json("run", "cat result", "--paired-with", base))["p99"] == "over-limit"
    shop.baseline.unlink()
    shop.commit(result="p99: 200 ms\nsize: 10 kB")
    assert shop("run", "cat result", "--paired-with", "HEAD~").returncode == 3
