from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agmo_bench.judge.threshold import by_threshold
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import Metric, Rule, Run, Threshold
from agmo_bench.report.formatting import format_percent
from agmo_bench.rows.matching import match_names


def metric(value, unit="ms", better="lower", name="m", **more):
    return Metric(name, Decimal(value), unit, better, **more)


@given(
    st.integers(1, 10**9), st.integers(1, 99), st.sampled_from([("s", 0), ("ms", 3), ("ns/op", 9)])
)
def test_reaching_the_threshold_counts_and_slightly_less_does_not(millis, threshold, unit):
    before = Decimal(millis).scaleb(-3)

    def status(percent_more):
        return by_threshold(
            metric((before * (100 + percent_more)).scaleb(unit[1] - 2), unit[0]),
            metric(before, "s"),
            threshold,
        ).status

    hair = Decimal("1e-9")
    assert [status(x) for x in (threshold, threshold - hair, hair - threshold, -threshold)] == [
        "regression",
        "ok",
        "ok",
        "improved",
    ]


@pytest.mark.parametrize("before, now, status, delta", [
    pytest.param(metric(0), metric(3), "regression", None, id="a rise from zero"),
    pytest.param(metric(0), metric(0), "ok", 0, id="zero on both sides"),
    pytest.param(metric(0, better="higher"), metric(3, better="higher"), "improved", None,
                 id="a rise from zero where higher is better"),
    pytest.param(metric(-4), metric(-1), "regression", 75, id="negative values"),
    pytest.param(metric(100), metric(80, better="unknown"), "changed", -20, id="an unknown direction"),
    pytest.param(metric(5), metric(5, "MB"), "incomparable", None, id="another kind of unit"),
    pytest.param(metric(100, better="higher"), metric(150), "regression", 50, id="the run's direction wins"),
])  # fmt: skip
def test_the_threshold_gives_a_status_and_a_change_in_edge_cases(before, now, status, delta):
    verdict = by_threshold(now, before, Decimal(10))
    assert (verdict.status, verdict.delta) == (status, delta)


@pytest.mark.parametrize("rule, status", [
    pytest.param(Rule(), "regression", id="no rule"),
    pytest.param(Rule(threshold="off"), "off", id="switched off"),
    pytest.param(Rule(threshold=Threshold(Decimal(25))), "ok", id="a wider threshold"),
    pytest.param(Rule("higher"), "improved", id="another direction"),
])  # fmt: skip
def test_a_rows_rule_overrides_the_defaults(rule, status):
    assert by_threshold(metric(120), metric(100), Decimal(10), rule).status == status


def test_nothing_compared_is_an_error_and_a_lost_metric_a_warning():
    baseline = Run((metric(1, name="a"), metric(1, name="b")))
    assert compare_runs(Run((metric(1, name="c"),)), baseline).status == "error"
    assert compare_runs(Run((metric(1, name="a"),)), baseline).status == "warning"


def test_another_cpu_or_command_is_warned_of():
    one, other = (Run((metric(1),), command=text, cpu=text) for text in "ab")
    cpu, command = compare_runs(one, other).warnings
    assert "another CPU" in cpu and "--name" in command


def test_names_match_loosely_only_where_that_is_unambiguous():
    assert match_names(["p99 지연", "Time"], ["P99지연", "time (ms)"]) == {
        "p99 지연": "P99지연",
        "Time": "time (ms)",
    }
    assert match_names(["ab", "AB"], ["Ab"]) == {}
    assert match_names(["ab", "AB"], ["AB"]) == {"AB": "AB"}


def test_halves_round_away_from_zero():
    assert [format_percent(Fraction(text)) for text in ("5.25", "-5.25", "-0.04")] == [
        "+5.3%",
        "-5.3%",
        "0.0%",
    ]
