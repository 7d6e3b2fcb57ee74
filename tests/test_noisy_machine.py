"""Everyday use where timings swing: --confirm, the usual swing, and --count."""

import sys

import pytest
from support import daily_runs, needs, statuses, table

WORK = 'echo >> "$HOME/calls"; echo "t: $(( $(cat work) * ${SLOWNESS:-1} )) ms"; echo "size: 50 kB"'


@pytest.fixture
def tracked(shop):
    shop.commit(work="100")
    shop("run", WORK)
    shop.promote()
    return shop


def test_confirm_costs_one_run_until_there_is_an_alarm(tracked):
    tracked.write("agmo-bench.toml", "confirm = true")
    assert tracked("run", WORK).returncode == 0 and (tracked.home / "calls").read_text() == "\n\n"
    tracked.env["SLOWNESS"] = "2"
    report = tracked.json("run", WORK)
    assert report["status"] == "ok" and "t (+100.0%)" in report["warnings"][0]
    assert tracked.json("compare")["warnings"] == report["warnings"]
    tracked.write("work", "120")
    report = tracked.json("run", WORK)
    assert (report["exit"], report["metrics"][0]["delta_pct"], len(tracked.runs())) == (3, 20, 4)


def test_pairs_do_not_overrule_a_typed_value(tracked):
    tracked.edit(tracked.baseline, "| 50 kB |", "| 40 kB |")
    report = tracked.json("run", WORK, "--confirm")
    assert report["exit"] == 3 and "typed" in report["warnings"][0]
    tracked.env["SLOWNESS"] = "2"
    assert statuses(tracked.json("run", WORK, "--confirm")) == {"t": "ok", "size": "regression"}
    assert statuses(tracked.json("compare")) == {"t": "ok", "size": "regression"}


def test_an_alarm_that_cannot_be_confirmed_is_no_pass(tracked):
    tracked.env["SLOWNESS"] = "2"
    report = tracked.json(
        "run",
        f"test -e untracked/. && {{ {WORK}; }}",
        "--confirm",
        "--setup",
        "test -d .git && mkdir untracked",
    )
    assert report["exit"] == 1 and "could not be confirmed" in report["error"]


def test_an_alarm_within_the_usual_swing_says_so(shop):
    shop.write(shop.baseline, table("p99 | 100 ms"))
    daily_runs(shop, [f"{ms} ms" for ms in (100, 128, 91, 135, 104, 88, 131)])
    for ms, is_usual in ((122, True), (300, False)):
        report = shop.measure(f"p99: {ms} ms", "--no-save")
        assert (
            report["exit"],
            round(report["metrics"][0]["usual_pct"]),
            "--confirm" in str(report["warnings"]),
        ) == (
            3,
            41,
            is_usual,
        )


def test_one_step_is_no_swing_and_a_stale_baseline_hides_nothing(shop):
    shop.write(shop.baseline, table("p99 | 60 ms"))
    daily_runs(shop, [f"{ms} ms" for ms in (60, 60, 10, 10, 10, 10, 10)])
    assert shop.measure("p99: 10.5 ms", "--no-save")["warnings"] == []
    report = shop.measure("p99: 23 ms")
    assert (report["exit"], report["metrics"][0]["usual_pct"]) == (
        0,
        0,
    ) and "p99 (by 130%)" in report["warnings"][0]
    assert "Far worse" in (shop.folder / "dashboard.md").read_text()


@needs("valgrind")
def test_a_count_covers_every_process_and_finds_three_percent(shop):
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
    assert "waiting" in shop.json("run", "sleep 5", "--no-save")["warnings"][0]


def test_a_printed_count_is_not_counted_and_a_missing_valgrind_is_explained(shop):
    shop.measure("instructions: 1000")
    shop.promote()
    assert shop.measure("instructions: 2000")["metrics"][0]["value"] == 2000
    shop.env["PATH"] = shop.env["PATH"].partition(":")[0]
    assert "apt install valgrind" in shop.json("run", f"{sys.executable} -V", "--count")["error"]
