"""Threshold and Limit cells as people, editors and spreadsheets save them."""

from pathlib import Path

import pytest
from support import table

from agmo_bench.errors import NoteError
from agmo_bench.vault.format.run_note import parse_run


def rule(cells, columns="Threshold | Limit", value="80 ms"):
    text = table(f"p99 | {value} | {cells}", columns=f"Metric | Value | {columns}")
    return parse_run(text, Path("baseline.md")).rules["p99"]


@pytest.mark.parametrize("cells", [
    pytest.param("10%\u00a0and\u00a05\u202fms | at\u00a0most 200 ms", id="no-break spaces"),
    pytest.param("10％ and 5 ms | ＜＝200 ms", id="full-width signs"),
    pytest.param("+/-10% and 5 ms | '<=200 ms", id="a spreadsheet's apostrophe"),
    pytest.param("10% and 5 ms | &lt;= 200 ms", id="an HTML entity"),
    pytest.param("10% and 5 ms | ≦ 200 ms", id="another less-or-equal sign"),
    pytest.param("10% and 5 ms | maximum 200 ms", id="the word maximum"),
])  # fmt: skip
def test_other_spellings_give_the_same_rule(cells):
    assert rule(cells) == rule("10% and 5 ms | ≤ 200 ms")


def test_rule_headers_may_be_plural_or_hold_a_unit():
    assert rule("5 ms | 200 ms", "Thresholds | Limits") == rule("5 ms | 200 ms")
    assert rule("5 | 200", "Threshold (ms) | Limit (ms)") == rule("5 ms | 200 ms")
    assert rule("5 | 200", "Threshold in ms | Limit ms") == rule("5 ms | 200 ms")
    assert (
        rule("5 |", "Threshold (%) | Limit")
        == rule("5% |", "Threshold (ms) | Limit")
        == rule("5 |")
    )


@pytest.mark.parametrize(
    "value, cells", [("0,5 s", "| 1,250 s"), ("0,5 s", "1,250 s |"), ("0.5 s", "2,5% | 1,250 s")]
)
def test_a_rule_that_reads_in_two_ways_is_refused(value, cells):
    with pytest.raises(NoteError, match=r"line 5: .* 1,250 can be read in two ways"):
        rule(cells, value=value)


def test_a_thousands_comma_is_no_doubt_by_itself():
    assert rule("| 1,250 ms") == rule("| 1250 ms")
