"""What the judge makes of two sides that ran in turn."""

import random
from decimal import Decimal

import pytest

from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import FINAL_ALPHA, INTERIM_ALPHA, Baseline, Evidence, Metric, Run
from agmo_bench.units import median


def compared(old, new, better="lower", alpha=INTERIM_ALPHA, unit="ms"):
    """`old` and `new` hold each metric's samples."""

    def metrics(side):
        each = [tuple(map(Decimal, values)) for values in side]
        return tuple(
            Metric(f"t{n}", median(samples), unit, better, samples=samples)
            for n, samples in enumerate(each)
        )

    evidence = Evidence("pairs", len(new[0]), Baseline(metrics(old)), alpha)
    return compare_runs(Run(metrics(new), evidence=evidence), None)


def paired(old, new, better="lower", metrics=1, alpha=INTERIM_ALPHA, unit="ms"):
    return compared([old] * metrics, [new] * metrics, better, alpha, unit).verdicts[0].status


DRIFT = [100, 300] * 30


def scaled(*factors):
    return [round(old * factor) for old, factor in zip(DRIFT, factors, strict=False)]


@pytest.mark.parametrize("pairs, metrics, needed", [
    pytest.param(10, 1, 10, id="10 of 10 pairs"),
    pytest.param(20, 1, 18, id="18 of 20 pairs"),
    pytest.param(60, 1, 43, id="43 of 60 pairs"),
    pytest.param(60, 200, 48, id="48 of 60 pairs for 200 metrics"),
])  # fmt: skip
def test_an_alarm_needs_more_pairs_to_agree_the_more_metrics_there_are(pairs, metrics, needed):
    for worse, status in ((needed, "regression"), (needed - 1, "inconclusive")):
        wild = scaled(*[1.2] * worse, *[0.3] * (pairs - worse))
        assert paired(DRIFT[:pairs], wild, metrics=metrics) == status


@pytest.mark.parametrize("old, new, status", [
    pytest.param([100] * 5, [109] * 5, "ok", id="just under the threshold"),
    pytest.param([100] * 5, [110] * 5, "regression", id="at the threshold"),
    pytest.param([100] * 5, [50] * 5, "improved", id="twice as fast"),
    pytest.param([100] * 2, [100] * 2, "inconclusive", id="two equal pairs are too few"),
    pytest.param([100] * 3, [100] * 3, "ok", id="three equal pairs are enough"),
    pytest.param([1] * 4, [2] * 4, "inconclusive", id="four pairs one tick apart"),
    pytest.param([0] * 5, [3] * 5, "regression", id="a rise from zero"),
    pytest.param([0] * 5, [0] * 5, "ok", id="zero on both sides"),
    pytest.param(DRIFT[:6], scaled(*[1.09, 0.9] * 3), "inconclusive", id="six noisy pairs are too few"),
    pytest.param(DRIFT[:8], scaled(*[1.09, 0.9] * 4), "ok", id="eight noisy pairs are enough"),
    pytest.param(DRIFT[:3], scaled(1.01, 1, 1.01), "ok", id="unchanged under drift"),
    pytest.param(DRIFT[:3], scaled(1.5, 1.51, 1.49), "regression", id="slower under drift"),
    pytest.param(DRIFT[:3], scaled(0.5, 0.51, 0.49), "improved", id="faster under drift"),
    pytest.param(DRIFT[:8], scaled(*[0.5, 0.95] * 4), "ok", id="an uneven gain"),
    pytest.param([100] * 5, [102, 160, 102, 160, 102], "inconclusive", id="slower in some pairs"),
    pytest.param([100] * 10, [70, 101] * 5, "ok", id="noisy but never much slower"),
    pytest.param([100] * 60, [70, 140] * 30, "inconclusive", id="too noisy for 60 pairs"),
    pytest.param([100, 101, 99] * 3, [150, 151, 149] * 3, "regression", id="slower with slight noise"),
])  # fmt: skip
def test_pairs_give_a_status_only_with_enough_evidence(old, new, status):
    assert paired(old, new) == status


def test_the_direction_decides_what_must_be_ruled_out():
    statuses = [
        paired([100] * 10, [70, 101] * 5, better) for better in ("lower", "higher", "unknown")
    ]
    assert statuses == ["ok", "inconclusive", "inconclusive"]
    assert [paired([100] * 5, [80] * 5, better) for better in ("higher", "unknown")] == [
        "regression",
        "changed",
    ]


def test_the_last_test_needs_less_agreement():
    old, new = DRIFT[:15], scaled(*[1.2] * 13, 0.3, 0.3)
    assert (paired(old, new), paired(old, new, alpha=FINAL_ALPHA)) == ("inconclusive", "regression")


def test_two_hundred_noisy_metrics_raise_no_alarm():
    noise = random.Random(1)

    def side(pairs):
        return [[noise.randint(60, 140) for _ in range(pairs)] for _ in range(200)]

    for pairs in (2, 3, 5, 10, 20, 30, 60):
        assert compared(side(pairs), side(pairs)).status == "warning"


def test_a_significant_change_under_the_threshold_is_no_regression():
    assert paired(DRIFT[:20], scaled(*[1.05] * 20)) == "ok"


def test_sides_that_do_not_overlap_differ_after_few_pairs():
    assert paired([100] * 7, [120, 900, 121, 122, 123, 124, 125]) == "regression"
    assert paired([100] * 6 + [121], [120, 900, 121, 122, 123, 124, 125]) == "inconclusive"


def test_the_best_samples_show_a_loss_that_disturbed_runs_hide():
    old = [100] * 9 + [400, 410, 420]
    new = [125] * 12
    assert paired(old, new) == "regression"
    assert paired(old, new, unit="kB") == "inconclusive"


def test_the_best_samples_clear_a_time_but_no_size():
    old = [100] * 6
    new = [101, 100, 300, 101, 100, 300]
    assert paired(old, new) == "ok"
    assert paired(old, new, unit="kB") == "inconclusive"


def test_a_size_needs_fewer_pairs_than_a_time():
    assert paired([1000] * 2, [1001] * 2, unit="kB") == "ok"
    assert paired([1000] * 2, [1001] * 2) == "inconclusive"
    assert paired([1] * 3, [2] * 3, unit="kB") == "regression"
