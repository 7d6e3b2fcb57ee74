"""When pairs decide a metric, and how much evidence each of their verdicts needs."""

from dataclasses import replace
from decimal import Decimal

import pytest
from judging import OFF, START, at_most, baseline, metric, paired, run, statuses, steady, verdict

from agmo_bench.judge.paired import difference_p_value
from agmo_bench.model import Baseline


def in_pairs(old, new, threshold=10, **fields):
    now = paired(run(metric(*new, **fields), method="pairs"), metric(*old, **fields))
    return verdict(now, None, Decimal(threshold))


@pytest.mark.parametrize("stored, old_side", [
    pytest.param({"dirty": True}, {}, id="the baseline had uncommitted changes"),
    pytest.param({"commit": None}, {}, id="the baseline has no commit"),
    pytest.param({}, {"commit": None}, id="the old side has no commit"),
])  # fmt: skip
def test_pairs_with_other_code_than_the_baseline_s_clear_nothing(stored, old_side):
    now = paired(run(steady(150), host="runner"), steady(150), **old_side)
    assert verdict(now, baseline(steady(100), **stored)).status == "regression"


def test_a_run_that_became_the_baseline_is_not_judged_by_its_pairs():
    slower = metric(*[150] * 5)
    now = paired(run(slower, started=START), metric(*[100] * 5))
    assert verdict(now, replace(baseline(slower), source="2026-01-01")).status == "ok"


@pytest.mark.parametrize("stored, now, unit", [
    pytest.param((100, 100, 100), (150, 150, 150), "ms", id="a time that does not vary"),
    pytest.param((100, 100, 100), (149, 150, 151), "kB", id="a size that varies"),
    pytest.param((98, 100, 103), (150, 150, 150), "kB", id="a size whose baseline varied"),
])  # fmt: skip
def test_pairs_excuse_a_loss_that_may_be_noise(stored, now, unit):
    both = metric(*now, unit=unit)
    before = baseline(metric(*stored, unit=unit))
    assert verdict(paired(run(both, host="runner"), both), before).status == "ok"


def test_pairs_show_a_larger_size_that_the_stored_value_hides():
    now = paired(run(steady(100, unit="kB")), steady(80, unit="kB"))
    assert verdict(now, baseline(steady(100, unit="kB"))).status == "regression"


@pytest.mark.parametrize("other, is_paired, rules, status", [
    pytest.param({}, True, {}, "inconclusive", id="with a judged metric"),
    pytest.param({}, True, {"other": OFF}, "regression", id="not with one that is off"),
    pytest.param({"floor": 50}, True, {}, "regression", id="not with one too small to judge"),
    pytest.param({}, False, {}, "regression", id="not with one that the old side lacks"),
])  # fmt: skip
def test_the_chance_of_a_false_alarm_is_shared(other, is_paired, rules, status):
    # Ten pairs that all agree have a chance of 1 in 1024, which is just enough for one metric.
    old = metric(*[100, 3000] * 5)
    new = metric(*[120, 3600] * 4, 120, 90_000)
    second = metric(*[5] * 10, name="other", **other)
    old_side = (old, second) if is_paired else (old,)
    now = paired(run(new, second, method="pairs", rules=rules), *old_side)
    assert verdict(now, None).status == status


@pytest.mark.parametrize("old, new, status", [
    pytest.param([100, 300] * 5, [110, 330] * 5, "regression", id="a loss of exactly the threshold"),
    pytest.param([100, 300] * 5, [120, 360] * 4 + [100, 9000], "inconclusive", id="a tie is no loss"),
    pytest.param([100] * 7, [120, 900, 121, 122, 123, 124, 125], "regression", id="sides apart"),
    pytest.param([100] * 6 + [120], [120, 900, 121, 122, 123, 124, 125], "inconclusive", id="sides that touch"),
    pytest.param([100] * 9, [50, 109] * 2 + [110] * 4 + [109], "inconclusive", id="a pair at the threshold is not under it"),
    pytest.param([0] * 10, [3, 4] * 5, "regression", id="a loss from zero"),
    pytest.param([0] * 3, [0, 3, 4], "inconclusive", id="a loss from zero in too few pairs"),
])  # fmt: skip
def test_a_size_in_pairs(old, new, status):
    assert in_pairs(old, new, unit="kB").status == status


@pytest.mark.parametrize("old, new, status", [
    pytest.param([100] * 4 + [400] * 19, [125] * 12 + [500] * 11, "regression", id="four best samples show a loss"),
    pytest.param([100] * 3 + [400] * 20, [125] * 13 + [500] * 10, "inconclusive", id="three do not"),
])  # fmt: skip
def test_the_best_samples_lie_apart(old, new, status):
    assert in_pairs(old, new).status == status


@pytest.mark.parametrize("old, new, status", [
    pytest.param([100] * 6, [105, 105, 300] * 2, "ok", id="they agree within half the threshold"),
    pytest.param([100] * 6, [106, 106, 300] * 2, "inconclusive", id="they differ by more"),
    pytest.param([100] * 6, [100, 105, 300] * 2, "ok", id="one side's span half the threshold"),
    pytest.param([100, 108, 200] * 2, [104, 104, 600] * 2, "inconclusive", id="the old side's span more"),
    pytest.param([100, 105] * 2, [110, 105] * 2, "inconclusive", id="four pairs are too few"),
])  # fmt: skip
def test_the_best_samples_clear_a_time(old, new, status):
    assert in_pairs(old, new).status == status


def test_slow_samples_that_lie_apart_show_no_gain():
    assert in_pairs([125] * 9 + [10, 11, 12], [100] * 12).status == "inconclusive"


@pytest.mark.parametrize("new, delta, interval", [
    pytest.param([0] * 6, 0, (0, 0), id="zero to zero is no change"),
    pytest.param([3, 4] * 3, None, None, id="a move from zero has no percentage"),
])  # fmt: skip
def test_the_change_from_zero(new, delta, interval):
    found = in_pairs([0] * 6, new, unit="")
    assert (found.delta, found.interval) == (delta, interval)


def test_a_row_that_is_off_shows_the_median_of_its_pairs_changes():
    now = run(metric(110, 330, 150), method="pairs", rules={"t": OFF})
    found = verdict(paired(now, metric(100, 300, 200)), None)
    assert (found.status, found.delta) == ("off", 10)


def test_sides_of_different_kinds_have_no_change():
    found = verdict(paired(run(steady(5, unit="MB"), method="pairs"), steady(5)), None)
    assert (found.status, found.delta) == ("incomparable", None)


def test_a_gain_is_as_significant_as_the_same_loss():
    fast = [100, 300] * 5
    slow = [150, 9000] * 5
    loss = difference_p_value(in_pairs(fast, slow))
    assert difference_p_value(in_pairs(slow, fast)) == loss <= 2 / 1024


def test_in_pairs_alone_only_the_old_side_s_metrics_and_the_limits_can_be_missing():
    now = paired(run(steady(100), method="pairs"), steady(100), steady(1, name="lost"))
    rows = (steady(100), steady(1, name="plain"), steady(1, name="limited"))
    before = baseline(*rows, rules={"limited": at_most(5)})
    assert statuses(now, before) == {"t": "ok", "lost": "missing", "limited": "missing"}


def test_a_row_with_only_a_limit_is_kept_in_pairs():
    now = paired(run(steady(100), method="pairs"), steady(100))
    assert statuses(now, Baseline((), rules={"t": at_most(99)})) == {"t": "over-limit"}


def test_sides_whose_samples_do_not_pair_up_show_no_difference():
    assert difference_p_value(in_pairs([100] * 9, [150] * 10)) == 1
