"""A count in a name, or a setting, that is not what it was in the baseline."""

import pytest
from support import statuses, table

from agmo_bench.rows.matching import match_rows


def judged(shop, before, after, *options):
    shop.measure(before)
    shop.promote()
    return shop.measure(after, *options)


@pytest.mark.parametrize("count", [4801, 9000, 97531])
def test_a_changed_count_in_a_unique_name_keeps_the_metric(shop, count):
    report = judged(
        shop, "scan 4800 rows: 5 ms\nsize: 9 kB\n", f"scan {count} rows: 10 ms\nsize: 9 kB\n"
    )
    tracked = [one["status"] for one in report["metrics"] if "lines" not in one]
    assert sorted(tracked) == ["ok", "regression"]
    assert "scan 4800 rows" in " ".join(report["warnings"])
    assert bool(report["doubts"]) == (count != 4801)


def test_the_row_keeps_its_rules_and_takes_the_new_count(shop):
    shop.write(
        shop.baseline,
        table("sort n=1000 time | 5 ms | off | 8 ms", columns="Metric | Value | Threshold | Limit"),
    )
    assert statuses(shop.measure("sort n=2000 time: 9 ms\n")) == {"sort n=2000 time": "over-limit"}
    shop.promote()
    assert "| sort n=2000 time | 9 ms | off | 8 ms |" in shop.baseline.read_text()


def test_another_parameter_is_another_metric(shop):
    report = judged(
        shop,
        "sort n=1000 time: 5 ms\nsort n=2000 time: 11 ms\n",
        "sort n=2000 time: 11 ms\nsort n=4000 time: 4 ms\n",
    )
    assert statuses(report) == {
        "sort n=1000 time": "missing",
        "sort n=2000 time": "ok",
        "sort n=4000 time": "new",
    }
    shop.promote("--metric", "*4000*")
    assert "| sort n=1000 time | 5 ms |" in shop.baseline.read_text()


@pytest.mark.parametrize("names", [
    pytest.param(("p99", "p50"), id="p99 and p50"),
    pytest.param(("99% time", "50% time"), id="percentages"),
    pytest.param(("sha-512", "sha-256"), id="hash sizes"),
    pytest.param(("v1.2", "v1.3"), id="versions"),
])  # fmt: skip
def test_digits_that_say_what_is_measured_are_no_count(names):
    assert match_rows(names[:1], names[1:]) == {}


def test_a_count_may_differ_between_sides_and_repeats(shop):
    shop.write("grow.sh", '#!/bin/sh\necho >> runs\necho "sort n=$(wc -l < runs)000 time: $1 ms"\n')
    assert list(statuses(shop.json("ab", "./grow.sh 5", "./grow.sh 9")).values()) == ["regression"]


def test_a_changed_setting_is_named_until_it_is_the_baselines(shop):
    output = "threads: {}\ntimeout: 30 s\nlatency: 5.1 ms\n"
    for report in (judged(shop, output.format(4), output.format(8)), shop.json("compare")):
        (warning,) = report["warnings"]
        assert "threads is 8 (was 4)" in warning and "timeout" not in warning
    shop.promote()
    assert shop.measure(output.format(8))["warnings"] == []
