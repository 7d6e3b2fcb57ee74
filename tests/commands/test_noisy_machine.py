"""Everyday use where timings swing: the usual swing, and --count."""

import sys

from support import daily_runs, needs, statuses, table


def test_an_alarm_within_the_usual_swing_says_so(shop):
    shop.write(shop.baseline, table("p99 | 100 ms"))
    daily_runs(shop, [f"{ms} ms" for ms in (100, 128, 91, 135, 104, 88, 131)])
    for ms, is_usual in ((122, True), (300, False)):
        report = shop.measure(f"p99: {ms} ms", "--no-save")
        assert (
            report["exit"],
            round(report["metrics"][0]["usual_pct"]),
            "usual swing" in str(report["warnings"]),
        ) == (
            3,
            41,
            is_usual,
        )


def test_a_step_is_not_counted_as_noise_and_a_stale_baseline_is_a_doubt(shop):
    shop.write(shop.baseline, table("p99 | 60 ms"))
    daily_runs(shop, [f"{ms} ms" for ms in (60, 60, 10, 10, 10, 10, 10)])
    assert shop.measure("p99: 10.5 ms", "--no-save")["warnings"] == []
    report = shop.measure("p99: 23 ms")
    assert (report["exit"], report["metrics"][0]["usual_pct"]) == (
        0,
        0,
    ) and "p99 (by 130%)" in report["doubts"][0]
    assert "worse than in the last five" in (shop.folder / "dashboard.md").read_text()


@needs("valgrind")
def test_a_count_covers_every_process_and_finds_three_percent(shop, monkeypatch):
    command = (
        "awk -v n=$(cat work) 'BEGIN { for (i = 0; i < n; i++) s += i; print \"t: 5 ms\" }' | cat"
    )
    shop.write("work", "200000")
    assert statuses(shop.json("run", command, "--count")) == {"instructions": "new"}
    shop.promote()
    assert shop("run", command, "--threshold", 0.1).returncode == 0
    shop.write("work", "206000")
    assert 2.5 < shop.json("run", command)["metrics"][0]["delta_pct"] < 3.1
    assert shop("run", "exit 7").returncode == 1 and len(shop.runs()) == 3
    monkeypatch.setattr("agmo_bench.system.machine.load", lambda: "0.10")  # load excuses a wait
    assert "waiting" in shop.json("run", "sleep 5", "--no-save", "--no-confirm")["doubts"][0]


def test_a_printed_count_is_not_counted_and_a_missing_valgrind_is_explained(shop):
    shop.measure("instructions: 1000")
    shop.promote()
    assert shop.measure("instructions: 2000")["metrics"][0]["value"] == 2000
    shop.env["PATH"] = shop.env["PATH"].partition(":")[0]
    assert "apt install valgrind" in shop.json("run", f"{sys.executable} -V", "--count")["error"]
