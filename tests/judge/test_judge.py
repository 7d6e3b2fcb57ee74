"""What the judge makes of a run's evidence: samples, pairs with the baseline's code, and doubts."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from agmo_bench.judge.recent_runs import EarlierRuns
from agmo_bench.judge.threshold import by_threshold
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import (
    About,
    Baseline,
    Doubt,
    Evidence,
    Limit,
    Metric,
    Readout,
    Rule,
    Run,
    Threshold,
)
from agmo_bench.report.formatting import describe_verdict
from agmo_bench.settings.place import Place
from agmo_bench.units import Amount, median
from agmo_bench.vault.format.run_note import parse_run, run_note
from agmo_bench.vault.format.sources import as_baseline

OLD = "a" * 40
START = datetime(2026, 1, 1, tzinfo=UTC)
STEADY = (100, 101, 99)
WILD = (100, 60, 170, 95, 140, 70, 108)


def metric(values, name="t", unit="ms"):
    samples = tuple(map(Decimal, values))
    return Metric(name, median(samples), unit, "lower", samples=samples)


def run(values, old=None, *, unit="ms", method="samples", **fields):
    reference = Baseline((metric(old, unit=unit),), commit=OLD) if old else None
    evidence = Evidence(method, len(values), reference=reference)
    fields = {"host": "desk", "cpu": "one", "commit": "b" * 40} | fields
    return Run((metric(values, unit=unit),), evidence=evidence, **fields)


def baseline(values=STEADY, **fields):
    return as_baseline(run(values, **{"commit": OLD, "started": START} | fields))


def earlier(*values, **fields):
    runs = [
        run([value], started=START + timedelta(day), **fields)
        for day, value in enumerate(values, start=1)
    ]
    return EarlierRuns(runs, runs)


def verdict(*arguments, **options):
    return compare_runs(*arguments, **options).verdicts[0]


@pytest.mark.parametrize("before, now, status, is_settled", [
    pytest.param(STEADY, (101, 100, 102), "ok", True, id="unchanged"),
    pytest.param(STEADY, (107, 108, 107), "ok", False, id="just under the threshold"),
    pytest.param(STEADY, (107, 109, 111), "inconclusive", False, id="across the threshold"),
    pytest.param(STEADY, (101, 130, 131), "inconclusive", False, id="one fast run among slow ones"),
    pytest.param(STEADY, (130, 131, 129), "regression", False, id="slower"),
    pytest.param(STEADY, (130, 130, 130), "regression", True, id="slower without variation"),
    pytest.param(STEADY, (70, 71, 69), "improved", False, id="faster"),
    pytest.param(STEADY, (70, 50, 95), "inconclusive", False, id="faster but noisy"),
    pytest.param(STEADY, (150, 100, 101, 99, 100), "ok", True, id="one slow run among steady ones"),
    pytest.param(STEADY, WILD, "inconclusive", False, id="a noisy run"),
    pytest.param(WILD, STEADY, "inconclusive", False, id="a noisy baseline"),
    pytest.param(WILD, (400, 401, 399), "regression", False, id="far beyond a noisy baseline"),
])  # fmt: skip
def test_samples_against_a_stored_value_give_a_status_and_may_settle_it(
    before, now, status, is_settled
):
    found = verdict(run(now), baseline(before))
    assert (found.status, found.is_settled) == (status, is_settled)


@pytest.mark.parametrize("now, is_settled", [
    pytest.param("0.02", False, id="one tick"),
    pytest.param("0.03", True, id="two ticks"),
    pytest.param("0.01", True, id="unchanged"),
])  # fmt: skip
def test_one_tick_of_a_coarse_clock_settles_no_alarm(now, is_settled):
    found = verdict(run([now] * 3, unit="s"), baseline(["0.01"] * 3, unit="s"))
    assert found.is_settled == is_settled


def test_a_count_that_hardly_varies_is_settled_and_a_time_is_not():
    values = (130_000, 130_010, 130_020)
    for unit, is_settled in (("", True), ("ns", False)):
        found = verdict(run(values, unit=unit), baseline([100_000] * 3, unit=unit))
        assert (found.status, found.is_settled) == ("regression", is_settled)


@pytest.mark.parametrize(
    "method, status", [("samples", "inconclusive"), ("threshold", "regression")]
)
def test_one_run_cannot_tell_where_recent_runs_swing_unless_it_was_asked_for(method, status):
    swinging = earlier(128, 91, 135, 104, 88)
    assert verdict(run([122], method=method), baseline(), earlier=swinging).status == status


@pytest.mark.parametrize("noise_before, now, status", [
    pytest.param(1, STEADY, "inconclusive", id="withhold OK"),
    pytest.param(1, (70, 71, 69), "inconclusive", id="withhold a gain"),
    pytest.param(250, STEADY, "ok", id="are no news if the baseline's were wild too"),
    pytest.param(1, (130, 131, 129), "regression", id="do not excuse a loss that repeats"),
])  # fmt: skip
def test_noisy_harness_samples_withhold_ok_but_excuse_no_regression(noise_before, now, status):
    def with_noise(values, percent):
        return run(values).with_evidence(harness_noise={"t": Decimal(percent)})

    before = as_baseline(with_noise(STEADY, noise_before))
    assert verdict(with_noise(now, 280), before).status == status


@pytest.mark.parametrize("value, unit, status", [
    (50, "ms", "inconclusive"), (100, "ms", "inconclusive"), (200, "ms", "inconclusive"),
    (201, "ms", "regression"), (120, "kB", "regression"), (100, "kB", "ok"),
])  # fmt: skip
def test_another_cpu_excuses_a_time_up_to_twice_as_bad(value, unit, status):
    assert verdict(run([value] * 3, unit=unit, cpu="two"), baseline(unit=unit)).status == status


SLOW_OLD = (150, 153, 147) * 4
SLOW_NEW = (151, 148, 154) * 4


@pytest.mark.parametrize("fields, status, doubts", [
    pytest.param({}, "regression", 0, id="the same machine"),
    pytest.param({"host": "runner"}, "ok", 0, id="another host"),
    pytest.param({"cpu": "two"}, "ok", 0, id="another CPU"),
    pytest.param({"about": About(load="1.5")}, "warning", 1, id="a busier machine"),
    pytest.param({"about": About(pace="1300")}, "warning", 1, id="a slower machine"),
    pytest.param({"method": "pairs"}, "warning", 1, id="pairs alone"),
])  # fmt: skip
def test_slower_old_code_is_a_regression_only_on_an_unchanged_machine(fields, status, doubts):
    comparison = compare_runs(run(SLOW_NEW, SLOW_OLD, **fields), baseline(about=About(pace="1000")))
    assert (comparison.status, len(comparison.doubts)) == (status, doubts)


def test_old_code_that_is_slower_within_the_usual_swing_is_the_machine():
    swinging = earlier(100, 170, 95, 160, 100)
    assert compare_runs(run(SLOW_NEW, SLOW_OLD), baseline(), earlier=swinging).status == "ok"


def test_one_sample_as_good_as_the_baseline_shows_that_nothing_outside_has_changed():
    assert compare_runs(run((*SLOW_NEW, 101), (*SLOW_OLD, 150)), baseline()).status == "ok"


def test_a_narrowed_command_that_is_slower_than_the_whole_one_is_no_outside_cause():
    narrowed = run(SLOW_NEW, SLOW_OLD).with_evidence(whole_values={"t": (Decimal(106),)})
    assert compare_runs(narrowed, baseline()).status == "ok"


def test_one_timing_that_never_had_its_pairs_is_inconclusive():
    passed_over = run([150]).with_evidence(reference=Baseline((), commit=OLD))
    assert verdict(passed_over, baseline()).status == "inconclusive"


def test_one_pair_gives_no_interval():
    found = verdict(run([130], [100], method="pairs"), None)
    assert (found.status, found.delta, found.interval) == ("inconclusive", 30, None)
    assert describe_verdict(found) == "is inconclusive: +30.0% in a single pair"


def test_of_inconclusive_metrics_the_losses_come_first():
    def side(**values):
        return tuple(
            metric([value - 40, value, value + 40], name) for name, value in values.items()
        )

    before = as_baseline(Run(side(gain=100, loss=100), evidence=Evidence("samples", 3)))
    now = Run(side(gain=60, loss=115), evidence=Evidence("samples", 3))
    assert [one.name for one in compare_runs(now, before).having("inconclusive")] == [
        "loss",
        "gain",
    ]


def test_pairs_overrule_neither_a_typed_value_nor_a_later_baseline():
    cleared = run(SLOW_NEW, SLOW_OLD, host="runner")
    typed = replace(baseline(), metrics=(metric([90]),))
    later = baseline(commit="c" * 40)
    statuses = [verdict(cleared, one).status for one in (baseline(), typed, later)]
    assert statuses == ["ok", "regression", "regression"]


def test_pairs_do_not_clear_a_size_that_does_not_vary():
    both_larger = run([150] * 5, [150] * 5, unit="kB", host="runner")
    assert verdict(both_larger, baseline([100] * 3, unit="kB")).status == "regression"


def test_a_noisy_run_is_ok_against_the_baseline_that_was_taken_from_it():
    noisy = run(WILD, started=START)
    assert verdict(noisy, replace(as_baseline(noisy), source="2026-01-01")).status == "ok"


@pytest.mark.parametrize("before, now, is_doubted", [
    pytest.param({"settings": {"batch": "1000"}}, {"settings": {"batch": "10"}}, True, id="a much smaller setting"),
    pytest.param({"settings": {"batch": "1000"}}, {"settings": {"batch": "1024"}}, False, id="a nearly equal setting"),
    pytest.param({"settings": {"cache": "1 GB"}}, {"settings": {"cache": "1000 MB"}}, False, id="a setting in another unit"),
    pytest.param({"work": {"rows": "500"}}, {"work": {"rows": "0"}}, True, id="no work done"),
    pytest.param({"work": {"rows": "500"}}, {"work": {"rows": "510"}}, False, id="nearly the same work"),
    pytest.param({}, {"work": {"rows": "5"}}, False, id="work that the baseline lacks"),
])  # fmt: skip
def test_a_changed_workload_is_a_doubt_and_no_gain(before, now, is_doubted):
    faster = run([50] * 3, readout=Readout(**now))
    comparison = compare_runs(faster, baseline(readout=Readout(**before)))
    expected = ("warning", "inconclusive") if is_doubted else ("ok", "improved")
    assert (comparison.status, comparison.verdicts[0].status) == expected


def test_a_doubt_hides_no_regression():
    slower = run([150] * 3, readout=Readout(settings={"batch": "10"}))
    comparison = compare_runs(slower, baseline(readout=Readout(settings={"batch": "1000"})))
    assert (comparison.status, len(comparison.doubts)) == ("regression", 1)


@pytest.mark.parametrize("name, value, status", [
    ("errors", 5, "warning"), ("http_req_failed", 1, "warning"), ("errors", 0, "ok"),
    ("mean absolute error", 5, "ok"),
])  # fmt: skip
def test_a_new_metric_that_shows_failures_is_a_doubt(name, value, status):
    now = run(STEADY)
    now = replace(now, metrics=(*now.metrics, metric([value] * 3, name, "")))
    assert compare_runs(now, baseline()).status == status


@pytest.mark.parametrize("history, status", [
    pytest.param(earlier(*[40] * 5), "warning", id="five faster runs"),
    pytest.param(earlier(*[40] * 5, *[85] * 8), "warning", id="repeating it clears nothing"),
    pytest.param(earlier(*[40] * 4), "ok", id="four faster runs"),
    pytest.param(earlier(40, 40, 84, 40, 40), "ok", id="one was as slow"),
    pytest.param(earlier(*[40] * 5, cpu="two"), "ok", id="another CPU"),
    pytest.param(EarlierRuns(earlier(*[40] * 5).runs), "ok", id="on a branch"),
])  # fmt: skip
def test_a_stale_baseline_is_a_doubt(history, status):
    assert compare_runs(run([85] * 3), baseline(), earlier=history).status == status


def test_each_remaining_doubt_withholds_ok_and_gives_its_reason():
    limited = replace(baseline(), rules={"rss": Rule(limit=Limit("≤", Amount(Decimal(5), "MB")))})
    cases = {
        "Limit was not checked": (run(STEADY), limited),
        "did not print": (run([100]).with_evidence(runs=5), baseline()),
        "negative": (run([-1] * 3), baseline()),
        "mean": (run(STEADY), baseline(about=About(statistic="mean"))),
        "span more": (run(WILD, method="threshold").with_evidence(runs=1), baseline()),
    }
    for words, sides in cases.items():
        comparison = compare_runs(*sides)
        assert comparison.status == "warning"
        assert words in comparison.doubts[0].reason
        assert comparison.doubts[0].sentence in comparison.warnings


def test_a_note_keeps_all_the_evidence():
    old = replace(metric(SLOW_OLD), better="unknown")
    old_side = Baseline((old,), commit=OLD, readout=Readout(work={"rows": "5"}))
    saved = run(SLOW_NEW).with_evidence(
        reference=old_side,
        alpha=Decimal("0.01"),
        harness_noise={"t": Decimal("2.5")},
        is_fixed_time=True,
        runs_by_metric={"t": 3},
        whole_values={"t": (Decimal("1.5"), Decimal(2))},
        obstacle="budget",
        accepted={"t*": "worth it"},
        foreign_baseline="https://example.invalid/a/b",
        warnings=("Ends a comment: -->",),
        flags=(("--setup", "make"), ("--time",)),
        is_declared=True,
    )
    text = run_note(saved, Place(Path("/vault"), "shop"), "", None)
    assert parse_run(text, Path("2026-01-05.md")).evidence == saved.evidence


def with_rule(stored, rule):
    return replace(stored, rules={"t": rule})


@pytest.mark.parametrize("before, now, status", [
    pytest.param((100, 95, 105), (100, 95, 105), "inconclusive", id="noise as wide as the threshold"),
    pytest.param((100, 96, 105), (100, 96, 105), "ok", id="noise just under it"),
])  # fmt: skip
def test_an_unmoved_median_is_ok_only_if_the_noise_is_under_the_threshold(before, now, status):
    assert verdict(run(now), baseline(before)).status == status


def test_a_count_that_varies_much_is_not_settled():
    assert not verdict(run((130, 140, 133), unit="kB"), baseline(unit="kB")).is_settled


def test_one_run_is_ok_unless_its_harness_shows_noise():
    def one_run(*samples):
        return Run((metric(samples),), evidence=Evidence("samples", 1))

    assert verdict(one_run(100), baseline()).status == "ok"
    assert verdict(one_run(*WILD), baseline(WILD[:1] * 3)).status == "inconclusive"


def test_three_runs_outweigh_the_usual_swing():
    swinging = earlier(100, 130, 95, 128, 100)
    assert verdict(run((101, 100, 102)), baseline(), earlier=swinging).status == "ok"


def test_a_large_gain_on_another_cpu_is_no_gain():
    assert verdict(run([20] * 3, cpu="two"), baseline()).status == "inconclusive"


@pytest.mark.parametrize("values, is_settled", [
    pytest.param(STEADY, True, id="steady"),
    pytest.param(WILD, False, id="noisy"),
])  # fmt: skip
def test_a_first_baseline_is_settled_once_it_is_steady(values, is_settled):
    assert verdict(run(values), None).is_settled is is_settled


@pytest.mark.parametrize("before, now, rule, status", [
    pytest.param(10, 20, Rule(), "off", id="both under the floor"),
    pytest.param(100, 20, Rule(), "improved", id="fallen under it"),
    pytest.param(10, 100, Rule(), "regression", id="risen over it"),
    pytest.param(10, 20, Rule(threshold=Threshold(Decimal(10))), "regression", id="asked for"),
])  # fmt: skip
def test_values_under_the_noise_floor_are_not_judged_unless_a_rule_asks(before, now, rule, status):
    def side(value):
        return replace(metric([value]), floor=Decimal(50))

    assert by_threshold(side(now), side(before), Decimal(10), rule).status == status


def test_a_switched_off_row_stays_off_in_pairs_and_in_repeats():
    stored = with_rule(baseline(), Rule(threshold="off"))
    assert verdict(run(SLOW_NEW, STEADY * 4), stored).status == "off"
    assert verdict(run(WILD), stored).status == "off"


def test_pairs_do_not_overrule_a_value_that_was_edited_in_the_run():
    paired = run(STEADY * 4, STEADY * 4, method="pairs")
    edited = replace(paired, metrics=(replace(paired.metrics[0], value=Decimal(150)),))
    assert verdict(edited, None).status == "regression"


@pytest.mark.parametrize("glob, status", [("t*", "accepted"), ("other", "regression")])
def test_a_commit_accepts_only_the_metrics_that_it_names(glob, status):
    slower = run(SLOW_NEW, STEADY * 4, method="pairs").with_evidence(accepted={glob: "why"})
    assert verdict(slower, None).status == status


@pytest.mark.parametrize("load_then, load_now, status", [
    pytest.param("0.1", "0.7", "regression", id="more, but not busy"),
    pytest.param("1.4", "1.5", "regression", id="busy then too"),
    pytest.param("0.1", "0.8", "warning", id="busier"),
])  # fmt: skip
def test_load_excuses_slower_old_code_only_if_it_is_new(load_then, load_now, status):
    now = run(SLOW_NEW, SLOW_OLD, about=About(load=load_now))
    assert compare_runs(now, baseline(about=About(load=load_then))).status == status


def test_slower_old_code_is_only_a_doubt_where_the_samples_are_wild():
    wild = (115, 150, 190) * 4
    comparison = compare_runs(run(wild, wild), baseline())
    assert (comparison.status, len(comparison.doubts)) == ("warning", 1)
    assert not comparison.verdicts[0].is_settled


def test_old_code_as_fast_as_its_baseline_leaves_the_blame_with_the_commits():
    found = verdict(run(SLOW_NEW, STEADY * 4), baseline())
    assert (found.status, found.grounds) == ("regression", "pairs")


def test_a_doubt_of_measuring_withholds_a_gain():
    doubted = run((70, 71, 69)).with_evidence(doubts=(Doubt("it may be cached", "Clear it."),))
    assert verdict(doubted, baseline()).status == "inconclusive"
