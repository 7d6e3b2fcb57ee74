"""Thresholds and limits at their edges."""

from decimal import Decimal

import pytest
from judging import (
    OFF,
    at_most,
    baseline,
    by_amount,
    metric,
    paired,
    run,
    statuses,
    steady,
    verdict,
)

from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import Baseline, Rule, Threshold
from agmo_bench.units import Amount


@pytest.mark.parametrize("value, status", [
    pytest.param(6, "ok", id="under the amount"),
    pytest.param(7, "regression", id="at the amount"),
])  # fmt: skip
def test_an_amount_alone_is_a_threshold_with_and_without_pairs(value, status):
    before = baseline(steady(2), rules={"t": by_amount("0.005", "s")})
    now = run(metric(value, value, value, value, value))
    drifting = paired(run(metric(*[value, value + 1] * 4)), metric(*[2, 3] * 4))
    assert verdict(now, before).status == status
    assert verdict(drifting, before).status == status


def test_pairs_of_another_kind_than_their_row_ignore_its_amount():
    rule = Rule(threshold=Threshold(Decimal(10), Amount(Decimal(5), "s")))
    now = paired(run(steady(3, unit="B"), method="pairs"), steady(2, unit="B"))
    assert verdict(now, baseline(steady(2), rules={"t": rule})).status == "regression"


def test_a_row_that_is_off_stays_off_when_its_kind_changes():
    assert verdict(run(steady(5, unit="MB")), baseline(steady(5), rules={"t": OFF})).status == "off"


def test_a_size_cannot_keep_a_limit_on_time():
    before = Baseline((), rules={"t": at_most(200)})
    assert statuses(run(steady(5, unit="MB")), before) == {"t": "incomparable"}


@pytest.mark.parametrize("old, old_floor, new, status", [
    pytest.param(40, 50, 20, "off", id="a fall under the floor"),
    pytest.param(20, None, 40, "off", id="a rise that stays under the floor"),
    pytest.param(20, None, 20, "off", id="no change under the floor"),
    pytest.param(100, 50, 20, "improved", id="a fall from above the floor"),
])  # fmt: skip
def test_a_time_too_small_to_judge(old, old_floor, new, status):
    before = baseline(steady(old, floor=old_floor))
    assert verdict(run(steady(new, floor=50)), before).status == status


def test_a_run_s_own_threshold_holds_where_the_baseline_sets_none():
    now = run(steady(150), rules={"t": OFF})
    assert verdict(now, baseline(steady(100))).status == "off"
    assert verdict(now, baseline(steady(100), rules={"t": by_amount(5)})).status == "regression"


def test_a_unit_without_a_meaning_is_compared_with_its_plural():
    found = verdict(run(steady(2, unit="allocs")), baseline(steady(1, unit="alloc")))
    assert (found.status, found.delta) == ("regression", 100)


def test_an_unchanged_value_keeps_a_threshold_of_zero():
    assert compare_runs(run(steady(100)), baseline(steady(100)), Decimal(0)).status == "ok"
