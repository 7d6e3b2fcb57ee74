"""Repeated runs against the value that the baseline stores."""

from dataclasses import replace
from decimal import Decimal

import pytest
from judging import START, baseline, earlier, metric, paired, run, steady, verdict

from agmo_bench.model import Baseline

WILD = (100, 60, 170, 95, 140, 70, 108)


@pytest.mark.parametrize("samples, status", [
    pytest.param((125, 130, 135), "regression", id="a loss of three times the noise"),
    pytest.param((125, 130, 136), "inconclusive", id="a loss of less than that"),
    pytest.param((105, 107, 110), "ok", id="change and half the noise under the threshold"),
    pytest.param((104, 107, 110), "inconclusive", id="change and half the noise at the threshold"),
])  # fmt: skip
def test_the_noise_is_the_range_of_the_runs(samples, status):
    assert verdict(run(metric(*samples)), baseline(steady(100))).status == status


@pytest.mark.parametrize("slowest, is_settled", [
    pytest.param(105, True, id="at half the threshold"),
    pytest.param(106, False, id="beyond half the threshold"),
])  # fmt: skip
def test_runs_close_to_the_baseline_are_settled(slowest, is_settled):
    found = verdict(run(metric(100, 101, slowest)), baseline(steady(100)))
    assert (found.status, found.is_settled) == ("ok", is_settled)


@pytest.mark.parametrize("old, now, status", [
    pytest.param(steady(3, unit=""), steady(4, unit=""), "regression", id="a count that rose by one"),
    pytest.param(steady(15), steady(16), "ok", id="a time that rose by one tick, and passes"),
    pytest.param(steady(100), metric(130, 130), "regression", id="two runs that agree"),
])  # fmt: skip
def test_a_value_that_does_not_vary_is_settled(old, now, status):
    found = verdict(run(now), baseline(old))
    assert (found.status, found.is_settled) == (status, True)


def test_equal_samples_within_one_run_settle_no_alarm():
    assert not verdict(run(steady(130), runs=1), baseline(steady(100))).is_settled


def test_one_run_cannot_tell_where_its_harness_s_samples_are_wild():
    now = run(metric(90, 130, 170), runs=1)
    assert verdict(now, baseline(steady(100))).status == "inconclusive"


@pytest.mark.parametrize("percent, status", [
    pytest.param(12, "ok", id="twice as noisy"),
    pytest.param(13, "inconclusive", id="more than twice as noisy"),
])  # fmt: skip
def test_a_harness_that_became_much_noisier_withholds_ok(percent, status):
    before = baseline(steady(100))
    sources = {"t": before.sources["t"]._replace(harness_noise=Decimal(6))}
    now = run(steady(100)).with_evidence(harness_noise={"t": Decimal(percent)})
    assert verdict(now, replace(before, sources=sources)).status == status


def test_two_runs_that_agree_outweigh_the_usual_swing():
    swinging = earlier(128, 91, 135, 104, 88)
    found = verdict(run(metric(122, 122)), baseline(steady(100)), earlier=swinging)
    assert found.status == "regression"


def test_one_size_is_judged_although_it_never_had_its_pairs():
    passed_over = paired(run(metric(150, unit="kB")))
    assert verdict(passed_over, baseline(steady(100, unit="kB"))).status == "regression"


@pytest.mark.parametrize("first, is_settled", [
    pytest.param(metric(98, 100, 103), True, id="noise of half the threshold"),
    pytest.param(metric(98, 100, 104), False, id="more noise"),
    pytest.param(metric(1, 5, 9, floor=50), True, id="noisy, but too small to judge"),
])  # fmt: skip
def test_a_first_run_is_settled_once_it_could_be_a_baseline(first, is_settled):
    assert verdict(run(first), None).is_settled == is_settled


def test_a_noisy_metric_that_the_baseline_lacks_needs_no_more_runs():
    found = verdict(run(metric(*WILD, name="added")), baseline(steady(100)))
    assert (found.status, found.is_settled) == ("new", True)


def test_a_value_typed_over_a_measured_one_holds_on_another_cpu():
    typed_over = replace(baseline(steady(90)), metrics=(steady(100),))
    assert verdict(run(steady(120), cpu="two"), typed_over).status == "regression"


def test_a_baseline_that_records_only_its_cpu_excuses_a_time_on_another():
    before = Baseline((steady(100),), cpu="one")
    assert verdict(run(steady(120), cpu="two"), before).status == "inconclusive"


@pytest.mark.parametrize("source, started, has_time", [
    pytest.param(None, START, True, id="the baseline names no run"),
    pytest.param("2026-01-01", None, True, id="neither has a date"),
    pytest.param("2026-01-01", START, False, id="only the day is the same"),
])  # fmt: skip
def test_a_noisy_run_is_not_mistaken_for_its_baseline_s_source(source, started, has_time):
    before = replace(baseline(steady(100), started=started), source=source)
    now = run(metric(*WILD), started=started, has_time=has_time)
    assert verdict(now, before).status == "inconclusive"
