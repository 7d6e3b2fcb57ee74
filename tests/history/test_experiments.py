"""Uncommitted work that was given up."""

import pytest

from agmo_bench.history.timeline import Entry, experiment_names

WORK = 'echo "t: $(cat work) ms"'


def entries(*runs):
    """Each run is its commit, and its changes or None for a clean tree."""
    return [
        Entry(str(n), n, commit, None, "main", None, changes is not None, False, "", changes, None)
        for n, (commit, changes) in enumerate(runs)
    ]


@pytest.mark.parametrize(
    "runs, experiments",
    [
        ([("a", "x"), ("a", None), ("a", "y")], {"0", "2"}),
        ([("a", "x"), ("a", "y"), ("a", "x")], {"1"}),
        ([("a", None), ("b", "x")], set()),
        ([("a", ""), ("a", "x")], set()),
    ],
    ids=["beside a clean run", "replaced", "another commit", "changes not recorded"],
)
def test_uncommitted_work_that_was_replaced_is_an_experiment(runs, experiments):
    assert experiment_names(entries(*runs)) == experiments


def test_experiments_stay_visible_and_out_of_the_history(shop):
    shop.commit(work="100")
    shop("run", WORK)
    shop.promote()
    for value in ("300", "20", "250"):
        shop.write("work", value)
        shop("run", WORK, "-m", f"idea {value}")
    dashboard = (shop.folder / "dashboard.md").read_text()
    assert 'bench_status: "ok"' in dashboard and "| idea 20 | 20 ms |" in dashboard
    assert "Other branches" not in dashboard
    assert "experiment  250 ms  idea 250" in shop("list").stdout
    (series,) = shop.json("history")["series"]
    assert (len(series["points"]), series["steps"]) == (4, [])
    shop.git("restore", "work")
    assert "usual_pct" not in shop.json("run", WORK)["metrics"][0]
