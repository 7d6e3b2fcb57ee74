"""What withholds OK from a run whose metrics pass, and what only warns."""

from dataclasses import replace
from decimal import Decimal

import pytest
from judging import OFF, START, at_most, baseline, doubts, earlier, metric, paired, run, steady

from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import About, CaseScore, Doubt, Readout, SuiteBasis

RATE = {"unit": "req/s", "better": "higher"}


def setting(text):
    return Readout(settings={"batch": text})


def rows(count):
    return Readout(work={"rows": str(count)})


@pytest.mark.parametrize("before, now, is_doubted", [
    pytest.param("1000", "1100", True, id="by the threshold"),
    pytest.param("1000", "1099", False, id="by less"),
    pytest.param("0", "1", True, id="from zero"),
    pytest.param("1000", "auto", True, id="to a word"),
    pytest.param("auto", "1000", True, id="from a word"),
    pytest.param("5 s", "5 B", True, id="to another kind"),
])  # fmt: skip
def test_a_setting_that_moved(before, now, is_doubted):
    found = doubts(
        run(steady(9), readout=setting(now)), baseline(steady(9), readout=setting(before))
    )
    assert found == ([f"the workload changed: batch is {now} (was {before})"] if is_doubted else [])


def test_a_setting_that_moved_a_little_is_warned_of():
    before = baseline(steady(9), readout=setting("1000"))
    [remark] = compare_runs(run(steady(9), readout=setting("1024")), before).remarks
    assert "batch is 1024 (was 1000)" in remark


@pytest.mark.parametrize("fields, rules, before, now, is_doubted", [
    pytest.param(RATE, {}, 1000, 1500, False, id="as far as a rate"),
    pytest.param(RATE, {}, 1000, 2000, True, id="further than the rate"),
    pytest.param(RATE, {}, 0, 1500, True, id="from zero"),
    pytest.param(RATE, {"t": OFF}, 1000, 1500, True, id="as far as a rate that is not judged"),
    pytest.param({}, {}, 1000, 1500, True, id="as far as a time"),
])  # fmt: skip
def test_a_count_of_work_that_moved(fields, rules, before, now, is_doubted):
    old = baseline(steady(100, **fields), readout=rows(before), rules=rules)
    assert bool(doubts(run(steady(150, **fields), readout=rows(now)), old)) == is_doubted


def test_a_rate_that_rose_from_zero_explains_no_count():
    before = baseline(steady(0, **RATE), readout=rows(1000))
    assert doubts(run(steady(150, **RATE), readout=rows(1500)), before)


@pytest.mark.parametrize("before, now, is_doubted", [
    pytest.param("scan 4800 rows", "scan 4801 rows", False, id="by less than the threshold"),
    pytest.param("scan 4800 rows", "scan 480 rows", True, id="by more"),
    pytest.param("scan 0 rows", "scan 1 rows", True, id="from zero"),
    pytest.param("scan 4800 rows 0 joins", "scan 4801 rows 0 joins", False, id="beside a zero that stays"),
])  # fmt: skip
def test_a_count_in_a_name_that_moved(before, now, is_doubted):
    comparison = compare_runs(run(steady(9, name=now)), baseline(steady(9, name=before)))
    assert comparison.status == ("warning" if is_doubted else "ok")
    assert f"{now} (was {before})" in " ".join(comparison.warnings)


def test_a_small_change_in_a_name_hides_no_large_change_in_another_count():
    before = baseline(steady(9, name="scan 500 files"), readout=rows(500))
    now = run(steady(9, name="scan 510 files"), readout=rows(5))
    assert doubts(now, before) == ["the workload changed: rows is 5 (was 500)"]


def test_a_name_that_only_changed_its_case_is_not_warned_of():
    before = baseline(steady(9, name="Scan 4800 rows"))
    assert compare_runs(run(steady(9, name="scan 4800 rows")), before).warnings == ()


@pytest.mark.parametrize("name, whole_values, is_doubted", [
    pytest.param("t", {}, False, id="the old side, where it ran the whole command"),
    pytest.param("t", {"t": (9,)}, True, id="the baseline, where only a part of the harness was paired"),
    pytest.param("other", {}, True, id="the baseline, where no metric was paired"),
])  # fmt: skip
def test_the_settings_of_pairs_are_compared_with(name, whole_values, is_doubted):
    now = paired(run(steady(9), readout=setting("10")), steady(9, name=name), readout=setting("10"))
    before = baseline(steady(9), readout=setting("1000"))
    assert bool(doubts(now.with_evidence(whole_values=whole_values), before)) == is_doubted


@pytest.mark.parametrize("unit, known, rules, is_doubted", [
    pytest.param("", False, {}, True, id="a new count"),
    pytest.param("ms", False, {}, False, id="a new time"),
    pytest.param("", True, {}, False, id="a count that the baseline has"),
    pytest.param("", False, {"timeouts": at_most(5, "")}, False, id="a count within its Limit"),
])  # fmt: skip
def test_a_metric_that_is_named_after_failures(unit, known, rules, is_doubted):
    metrics = (steady(9), steady(3, name="timeouts", unit=unit))
    before = baseline(*(metrics if known else metrics[:1]), rules=rules)
    assert bool(doubts(run(*metrics), before)) == is_doubted


@pytest.mark.parametrize("foreign, is_doubted", [
    pytest.param("https://example.com/a", True, id="this baseline"),
    pytest.param("https://example.com/b", False, id="an earlier baseline"),
    pytest.param("", False, id="no baseline"),
])  # fmt: skip
def test_the_other_repository_that_a_run_recorded_is_that_of(foreign, is_doubted):
    before = baseline(steady(9), about=About(forge="https://example.com/a"))
    now = run(steady(9)).with_evidence(foreign_baseline=foreign)
    assert bool(doubts(now, before)) == is_doubted


@pytest.mark.parametrize("before, now, unit, is_doubted", [
    pytest.param(5, -1, "ms", True, id="a time that turned negative"),
    pytest.param(0, -1, "ms", True, id="a time that was zero"),
    pytest.param(-1, -1, "ms", False, id="a time that was negative before"),
    pytest.param(5, -1, "", False, id="a plain number"),
])  # fmt: skip
def test_a_negative_value(before, now, unit, is_doubted):
    found = doubts(run(steady(now, unit=unit)), baseline(steady(before, unit=unit)))
    assert found == (["a time is negative: t"] if is_doubted else [])


def test_a_negative_time_that_is_not_judged_is_no_doubt():
    assert doubts(run(steady(-1)), baseline(steady(5), rules={"t": OFF})) == []


@pytest.mark.parametrize("before, samples, is_doubted", [
    pytest.param(100, (95, 100, 105), False, id="as much as the threshold"),
    pytest.param(100, (95, 100, 106), True, id="more than the threshold"),
])  # fmt: skip
def test_a_single_run_whose_samples_span(before, samples, is_doubted):
    now = run(metric(*samples), method="threshold", runs=1)
    assert bool(doubts(now, baseline(steady(before)))) == is_doubted


def test_a_single_run_that_gained_from_zero_has_no_threshold_to_span():
    now = run(metric(95, 100, 105, **RATE), method="threshold", runs=1)
    assert compare_runs(now, baseline(steady(0, **RATE))).status == "ok"


def test_pairs_clear_a_metric_however_noisy_its_harness_is():
    now = paired(run(steady(100)), steady(100)).with_evidence(harness_noise={"t": 50})
    assert compare_runs(now, baseline(steady(100))).status == "ok"


def test_pairs_alone_do_not_doubt_an_old_baseline():
    now = paired(run(steady(100), method="pairs"), steady(100))
    assert doubts(now, baseline(steady(100)), earlier=earlier(*[40] * 5)) == []


def test_pairs_alone_pass_a_metric_that_the_baseline_lacks():
    now = paired(run(steady(100), method="pairs"), steady(100))
    assert compare_runs(now, baseline(steady(1, name="other"))).status == "ok"


def test_only_an_absolute_doubt_outlasts_making_the_run_the_baseline():
    found = (Doubt("relative", "Act."), Doubt("absolute", "Act.", is_absolute=True))
    now = run(steady(100), started=START).with_evidence(doubts=found)
    assert doubts(now, replace(baseline(steady(100)), source="2026-01-01")) == ["absolute"]


def test_warnings_from_reading_the_baseline_and_from_measuring_are_passed_on():
    now = run(steady(9)).with_evidence(warnings=("Of the run.",))
    comparison = compare_runs(now, replace(baseline(steady(9)), warnings=("Of the baseline.",)))
    assert (comparison.status, comparison.warnings) == ("ok", ("Of the baseline.", "Of the run."))


def test_another_cpu_is_not_warned_of_after_pairs():
    now = paired(run(steady(9), cpu="two"), steady(9))
    assert compare_runs(now, baseline(steady(9))).warnings == ()


def test_a_former_name_is_judged_under_its_row_s_name_with_a_warning():
    before = replace(baseline(steady(9, name="ingest")), former_names={"ingest": ("load",)})
    comparison = compare_runs(run(steady(9, name="load")), before)
    assert [(one.name, one.status) for one in comparison.verdicts] == [("ingest", "ok")]
    assert "ingest (was load)" in comparison.remarks[0]


def score(name, *trials):
    """A suite's score of 50%, from two cases that each had these trials."""
    cases = tuple(CaseScore(case, "1", Decimal(50), tuple(map(Decimal, trials))) for case in "ab")
    basis = SuiteBasis("plain", "score", "1", {})
    return metric(50, name=name, unit="%", better="higher", cases=cases, basis=basis)


def test_a_suite_s_new_score_counts_no_failures_whatever_its_name():
    overall = score("plain score", 50, 50)
    now = run(overall, score("plain failures score", 50, 50), runs=2)
    assert doubts(now, baseline(overall)) == []


def test_a_noisy_suite_is_cleared_against_the_baseline_that_was_taken_from_it():
    noisy = score("plain score", 0, 100)
    now = run(noisy, method="threshold", runs=2, started=START)
    assert compare_runs(now, baseline(noisy)).status == "warning"
    assert compare_runs(now, replace(baseline(noisy), source="2026-01-01")).status == "ok"
