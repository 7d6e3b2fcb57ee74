"""Pairs whose old side is worse than its own baseline."""

from dataclasses import replace

import pytest
from judging import baseline, doubts, earlier, metric, paired, run, steady, verdict

from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import About

BUSY = About(load="1.5")


def both_sides(*values, about=None, **fields):
    """Pairs in which the old and the new code gave the same values."""
    both = metric(*values, **fields)
    return paired(run(both, about=about or About()), both)


@pytest.mark.parametrize("pairs, status, is_settled", [
    pytest.param(2, "inconclusive", False, id="two pairs cannot show it"),
    pytest.param(3, "regression", False, id="three show it"),
    pytest.param(9, "regression", False, id="nine do not settle it"),
    pytest.param(10, "regression", True, id="ten settle it"),
])  # fmt: skip
def test_both_sides_are_steadily_slower(pairs, status, is_settled):
    found = verdict(both_sides(*[150] * pairs), baseline(steady(100)))
    assert (found.status, found.is_settled) == (status, is_settled)


@pytest.mark.parametrize("pairs, is_settled", [
    pytest.param(39, False, id="it may yet become idle"),
    pytest.param(40, True, id="forty pairs are enough"),
])  # fmt: skip
def test_a_busy_machine_is_given_more_pairs(pairs, is_settled):
    found = verdict(both_sides(*[150] * pairs, about=BUSY), baseline(steady(100)))
    assert (found.status, found.is_settled) == ("ok", is_settled)


def test_forty_pairs_on_a_busy_machine_do_not_settle_what_they_cannot_tell():
    now = paired(run(metric(*[150, 300] * 20), about=BUSY), metric(*[200] * 40))
    found = verdict(now, baseline(steady(100)))
    assert (found.status, found.is_settled) == ("inconclusive", False)


def test_a_busy_machine_does_not_excuse_a_size():
    now = both_sides(149, 150, 151, unit="kB", about=BUSY)
    assert verdict(now, baseline(steady(100, unit="kB"))).status == "regression"


@pytest.mark.parametrize("about, words", [
    pytest.param(BUSY, "on a busier or slower machine", id="a busy machine"),
    pytest.param(About(), "for a cause outside the commits", id="an idle machine"),
])  # fmt: skip
def test_in_pairs_alone_the_doubt_names_the_likely_cause(about, words):
    now = both_sides(150, 150, 150, about=about).with_evidence(method="pairs")
    [reason] = doubts(now, baseline(steady(100)))
    assert words in reason


def test_an_old_side_of_another_commit_is_not_held_to_the_baseline():
    now = both_sides(150, 150, 150).with_evidence(method="pairs")
    assert compare_runs(now, baseline(steady(100), commit="c" * 40)).status == "ok"


@pytest.mark.parametrize("old", [
    pytest.param((107, 107, 107), id="it is within the threshold"),
    pytest.param((109, 112, 112), id="its best sample is within the threshold"),
])  # fmt: skip
def test_there_is_no_outside_cause_unless_the_old_side_is_always_worse(old):
    now = paired(run(metric(*[112] * 9)), metric(*old * 3))
    assert compare_runs(now, baseline(steady(100))).status == "ok"


@pytest.mark.parametrize("best, status", [
    pytest.param(52, "regression", id="every sample is lower"),
    pytest.param(99, "ok", id="one sample is as high as the baseline"),
])  # fmt: skip
def test_the_best_sample_of_a_rate_is_its_highest(best, status):
    rate = {"unit": "req/s", "better": "higher"}
    now = both_sides(*[50] * 9, best, **rate)
    assert compare_runs(now, baseline(steady(100, **rate))).status == status


def test_both_sides_may_be_worse_from_zero():
    assert verdict(both_sides(5, 5, 5), baseline(steady(0))).status == "regression"


@pytest.mark.parametrize("value, status", [
    pytest.param(150, "ok", id="as far as the usual swing"),
    pytest.param(151, "regression", id="further"),
])  # fmt: skip
def test_both_sides_must_be_beyond_the_usual_swing(value, status):
    swinging = earlier(100, 150, 100, 150)
    now = both_sides(value, value, value)
    assert verdict(now, baseline(steady(100)), earlier=swinging).status == status


def test_a_load_that_cannot_be_read_excuses_nothing():
    before = replace(baseline(steady(100)), about=About(load="?", pace="?"))
    now = both_sides(150, 150, 150, about=About(load="?", pace="?"))
    assert verdict(now, before).status == "regression"
