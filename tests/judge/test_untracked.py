"""Printed numbers that are no metrics, and that moved."""

from dataclasses import replace
from decimal import Decimal

import pytest
from judging import at_most, baseline, paired, run, steady

from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import Untracked

STAMP = "2026-01-02T00:00:00"
UNMOVED = (steady(7),)


def number(*samples, old=(), unit="", name="depth", pooled_in=""):
    """A number that was 100 at first."""
    new_samples = tuple(map(Decimal, samples))
    old_samples = tuple(map(Decimal, old))
    return Untracked(name, name, unit, Decimal(100), new_samples, old_samples, ("", ""), pooled_in)


def judged(*numbers, now=UNMOVED, before=None, against=""):
    """The verdicts on the numbers."""
    new = run(*now).with_evidence(untracked=numbers, untracked_against=against)
    comparison = compare_runs(new, before or baseline(*UNMOVED))
    return [verdict for verdict in comparison.verdicts if verdict.untracked]


def outcome(verdicts):
    return [(verdict.status, verdict.is_settled) for verdict in verdicts]


@pytest.mark.parametrize("samples, expected", [
    pytest.param((110, 110), [("changed", True)], id="by the threshold in every run"),
    pytest.param((109, 109), [], id="by less"),
    pytest.param((150,), [("changed", False)], id="in the only run so far"),
    pytest.param((115, 120, 125), [("changed", False)], id="by twice the range of its repeats"),
    pytest.param((115, 120, 126), [], id="by less than that"),
])  # fmt: skip
def test_a_number_that_moved(samples, expected):
    assert outcome(judged(number(*samples))) == expected


@pytest.mark.parametrize("old, new, expected", [
    pytest.param([100, 101] * 5, [150, 151] * 5, [("changed", True)], id="the sides differ"),
    pytest.param([150, 151] * 5, [151, 150] * 5, [], id="the sides agree"),
    pytest.param([100, 200] * 2, [204, 102] * 2, [], id="both sides jump alike"),
    pytest.param([100] * 9, [50, 150, 300] * 3, [("inconclusive", False)], id="nine pairs cannot tell"),
    pytest.param([100] * 10, [50, 150, 300] * 3 + [150], [], id="ten show it to be jumpy"),
    pytest.param([150, 150, 150], [150, 150, 150], [("changed", True)], id="both sides left the baseline"),
])  # fmt: skip
def test_a_number_in_pairs(old, new, expected):
    assert outcome(judged(number(*new, old=old))) == expected


@pytest.mark.parametrize("old, status", [
    pytest.param(150, "ok", id="the sides agree"),
    pytest.param(100, "warning", id="the sides differ"),
])  # fmt: skip
def test_in_pairs_alone_a_number_is_compared_with_the_old_side(old, status):
    now = paired(run(*UNMOVED, method="pairs"), *UNMOVED)
    now = now.with_evidence(untracked=(number(150, 150, 150, old=[old] * 3),))
    assert compare_runs(now, None).status == status


@pytest.mark.parametrize("against, count", [
    pytest.param(STAMP, 1, id="this baseline"),
    pytest.param("2025-01-02T00:00:00", 0, id="an earlier baseline"),
])  # fmt: skip
def test_a_number_counts_only_against_the_baseline_that_it_was_found_with(against, count):
    before = replace(baseline(*UNMOVED), promoted=STAMP)
    assert len(judged(number(150, 150), before=before, against=against)) == count


def test_a_typed_row_with_its_value_tracks_the_number_and_a_measured_one_does_not():
    row = steady(100, name="queue", unit="")
    measured = baseline(*UNMOVED, row)
    typed = replace(baseline(*UNMOVED), metrics=measured.metrics)
    assert judged(number(150, 150), before=measured)
    assert not judged(number(150, 150), before=typed)


@pytest.mark.parametrize("old, new, fields, is_explained", [
    pytest.param(20, 30, {}, True, id="by its ratio"),
    pytest.param(30, 20, {}, True, id="by the inverse of its ratio"),
    pytest.param(10, 60, {"unit": "ms"}, True, id="by its amount"),
    pytest.param(10, 60, {"unit": "kB"}, False, id="by its amount, but in another kind of unit"),
    pytest.param(500, 550, {"unit": "ms"}, True, id="by its amount, which just reaches the threshold"),
    pytest.param(1000, 1050, {"unit": "ms"}, False, id="by its amount, which is under the threshold"),
    pytest.param(20, 90, {}, False, id="by neither"),
    pytest.param(20, 90, {"pooled_in": "t"}, True, id="as one of its samples"),
])  # fmt: skip
def test_a_metric_explains_a_number_that_moved(old, new, fields, is_explained):
    verdicts = judged(number(150, 150, **fields), now=[steady(new)], before=baseline(steady(old)))
    assert len(verdicts) == (0 if is_explained else 1)


def test_the_command_s_own_time_explains_no_number():
    before = baseline(steady(20, name="wall time"))
    assert judged(number(150, 150), now=[steady(30, name="wall time")], before=before)


def test_twenty_numbers_are_listed_at_most():
    assert len(judged(*(number(150, 150, name=f"n{index}") for index in range(21)))) == 20


def test_a_row_with_only_a_limit_tracks_no_number():
    assert judged(number(150, 150), before=baseline(*UNMOVED, rules={"p99": at_most(200)}))
