"""Runs that could not be compared with a typed baseline, and those that only seem so."""

from pathlib import Path

import pytest
from judging import run, steady
from support import table

from agmo_bench.judge.verdict import compare_runs
from agmo_bench.vault.format.run_note import parse_run

P50 = steady(40, name="p50")
P99 = steady(80, name="p99")


def compared(note, *metrics):
    return compare_runs(run(*metrics), parse_run(note, Path("baseline.md")))


def test_a_baseline_with_none_of_the_run_s_metrics_is_an_error():
    assert "none of its metrics" in str(compared(table("p50 | 40 ms"), P99).error)


def test_a_limit_that_is_kept_counts_as_a_comparison():
    assert compared(table("p99 | | 200 ms", columns="Metric | Value | Limit"), P99).status == "ok"


def test_a_limit_of_another_kind_clears_nothing():
    note = table("p50 | 40 ms |", "p99 | | 200 MB", columns="Metric | Value | Limit")
    assert compared(note, P50, P99).status == "warning"


def test_a_bare_number_is_an_error_only_against_a_value_with_a_unit():
    assert "line 5: p99 has no unit" in str(compared(table("p99 | 80"), P99).error)
    assert compared(table("p99 | 80"), steady(80, name="p99", unit="")).status == "ok"


@pytest.mark.parametrize("rest, status", [
    pytest.param("| p99 80 ms |\n", "error", id="a row that lost a bar"),
    pytest.param("\n## Notes\n\nold | p99 | 80\n", "error", id="a row with a bare number elsewhere"),
    pytest.param("\n## Notes\n\nold | p50 | 35 ms\n", "ok", id="a line about a metric that has its row"),
    pytest.param("\np99 80 ms\n", "ok", id="text without a bar"),
    pytest.param("\n## Raw Output\n\n```text\n| p99 | 80 ms |\n```\n", "ok", id="the raw output"),
])  # fmt: skip
def test_a_metric_is_not_new_if_its_row_is_only_broken(rest, status):
    assert compared(table("p50 | 40 ms") + rest, P50, P99).status == status


def test_a_table_above_the_results_holds_no_broken_row():
    note = "## Goals\n\n| Goal | Time |\n|---|---|\n| p99 | 80 ms |\n\n" + table("p50 | 40 ms")
    assert compared(note, P50, P99).status == "ok"


def test_a_row_that_was_read_is_no_broken_row_of_a_metric_that_it_mentions():
    note = table("p50 | 40 ms | p99", columns="Metric | Value | See also")
    assert compared(note, P50, P99).status == "ok"


def test_a_row_with_only_a_limit_is_no_broken_row_of_a_metric_that_it_mentions():
    note = table("p50 | | 50 ms | p99", columns="Metric | Value | Limit | See also")
    assert compared(note, P50, P99).status == "ok"
