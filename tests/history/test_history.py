import random

import pytest
from support import daily_runs, table

from agmo_bench.history.steps import find_steps


def noisy(levels, seed=1):
    chance = random.Random(seed)
    return [level * (1 + chance.gauss(0, 0.02)) for level in levels]


@pytest.mark.parametrize("levels, steps", [
    pytest.param([100] * 40 + [123] * 20, [40], id="one rise"),
    pytest.param([100] * 20 + [70] * 20 + [100] * 20, [20, 40], id="a fall and a return"),
    pytest.param([100] * 5 + [150] * 4, [5], id="a short series"),
    pytest.param([0] * 10 + [3] * 5, [10], id="from zero"),
    pytest.param([-10] * 15 + [-5] * 15, [15], id="negative values"),
    pytest.param([100] * 3000 + [120] * 3000, [3000], id="6000 runs"),
    pytest.param([100] * 30 + [300] + [100] * 30, [], id="a spike is no step"),
    pytest.param([100] * 30 + [300], [], id="a last spike is no step"),
    pytest.param([100] * 50 + [102] * 50, [], id="a 2% rise is no step"),
    pytest.param([5], [], id="a single run"),
])  # fmt: skip
def test_a_step_is_found_only_where_the_level_changes_and_stays(levels, steps):
    assert [step.at for step in find_steps(noisy(levels))] == steps


def test_a_large_step_in_the_last_few_runs_of_a_noisy_series_is_found():
    before = [100, 118, 92, 121, 104, 96, 115, 99, 120, 108]
    assert [step.at for step in find_steps([*before, 240, 410, 330])] == [10]
    assert find_steps([*before, 240, 110, 330]) == []


def test_noise_alone_makes_no_step():
    assert not any(find_steps(noisy([100] * 100, seed)) for seed in range(50))


def test_a_step_is_told_with_its_commits(shop):
    daily_runs(shop, ["80 ms"] * 10 + ["0.1 s"] * 6)
    assert "p99 rose 25.0% at 2026-01-11, commits c9..c10" in shop("history").stdout
    (series,) = shop.json("history", "P9*")["series"]
    assert [
        (step["index"], step["commit"], round(step["delta_pct"])) for step in series["steps"]
    ] == [(10, "c10", 25)]
    assert series["points"][0] == {
        "note": str(shop.runs()[0]),
        "started": "2026-01-01",
        "commit": "c0",
        "branch": None,
        "tag": None,
        "si_value": 0.08,
    }
    for flags, count in ((["--last", 3], 3), (["--since", "2026-01-15"], 2)):
        assert len(shop.json("history", *flags)["series"][0]["points"]) == count


def test_unreadable_ignored_and_conflicting_notes_are_left_out(shop):
    notes = daily_runs(shop, ["1 ms", "soon", "3 ms", "4 ms"])
    shop.edit(notes[3], "---\n", "---\nbench_ignore: true\n")
    shop.write(shop.folder / "2026-01-03 (Conflicted copy phone).md", table("p99 | 9 ms"))
    report = shop.json("history")
    assert [point["si_value"] for point in report["series"][0]["points"]] == [0.001, 0.003]
    assert (
        "Conflicted copy" in report["warnings"][0]
        and "2026-01-02.md, line 8" in report["warnings"][1]
    )


def test_a_name_that_changes_its_kind_starts_a_new_series(shop):
    daily_runs(shop, ["1 MB", "1 ms", "2 ms"])
    assert [(one["kind"], len(one["points"])) for one in shop.json("history")["series"]] == [
        ("time", 2),
        ("bytes", 1),
    ]


def test_list_shows_each_benchmark_with_its_runs(shop):
    daily_runs(shop, ["1 ms"] * 2, "api")
    shop.measure("t: 1 ms", "-m", "first try")
    assert [(one["name"], len(one["runs"])) for one in shop.json("list")["benchmarks"]] == [
        (None, 1),
        ("api", 2),
    ]
    assert "api: 2 runs, no baseline" in shop("list").stdout and "first try" in shop("list").stdout
