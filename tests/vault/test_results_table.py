"""How the rows of a Results table are found, read and written."""

from decimal import Decimal
from pathlib import Path

import pytest
from judging import OFF, at_most, by_amount, metric, run
from support import table

from agmo_bench.errors import NoteError
from agmo_bench.model import NO_RULE, Rule, Threshold
from agmo_bench.vault.format.results import results_table
from agmo_bench.vault.format.run_note import parse_run

BARE_TABLE = "| Metric | Value |\n|---|---|\n| p99 | 80 ms |\n"
RAW_OUTPUT = "## Raw Output\n\n| Metric | Value |\n|---|---|\n| printed | 1 ms |\n\n"


def read(note, path="baseline.md"):
    return parse_run(note, Path(path))


def values(note):
    return {row.name: f"{row.value} {row.unit}".strip() for row in read(note).metrics}


def rule(column, cell, value="80 ms", name="p99"):
    note = table(f"{name} | {value} | {cell}", columns=f"Metric | Value | {column}")
    return read(note).rules.get(name, NO_RULE)


@pytest.mark.parametrize("note", [
    pytest.param(f"{BARE_TABLE}\n{RAW_OUTPUT}", id="with no Results heading"),
    pytest.param(f"## Results\n\n{BARE_TABLE}\n#{RAW_OUTPUT}", id="under the Results heading"),
    pytest.param(f"{RAW_OUTPUT}## Results\n\n{BARE_TABLE}", id="above the Results heading"),
])  # fmt: skip
def test_a_table_in_the_raw_output_gives_no_rows(note):
    assert values(note) == {"p99": "80 ms"}


def test_a_run_with_no_table_and_no_heading_is_an_error():
    with pytest.raises(NoteError, match="no Results table"):
        read("It was fast.\n", "2026-01-01.md")


def test_a_former_baseline_keeps_its_limits():
    note = table("p99 | 80 ms | 200 ms", columns="Metric | Value | Limit")
    assert read(note, "_baselines/baseline-2026-01-01.md").rules == {"p99": at_most(200)}


def test_rows_under_a_typed_heading_are_read_until_one_has_no_number():
    rest = "\n## Slow ones\n\n| p99 | 80 ms |\n| owner | Kim |\n"
    assert values(table("p50 | 40 ms") + rest) == {"p50": "40 ms", "p99": "80 ms"}


@pytest.mark.parametrize("columns, row, expected", [
    pytest.param("Metric | Value | Unit", "p99 | 80 | ms", "80 ms", id="a Unit column"),
    pytest.param("Metric | Value | Better", "p99_ms | 80 | lower", "80 ms", id="the name, beside Better"),
    pytest.param("Metric | Value", "Transfer/sec | 13 MB", "13 MB/s", id="the name and the value"),
])  # fmt: skip
def test_the_unit_may_stand_in(columns, row, expected):
    assert list(values(table(row, columns=columns)).values()) == [expected]


def test_a_person_s_column_is_not_taken_for_ours_by_its_first_word():
    assert rule("Better ms", "70") == NO_RULE


def test_a_value_after_n_a_is_not_skipped():
    with pytest.raises(NoteError, match="line 6"):
        read(table("p50 | 40 ms", "p99 | N/A (cold), 80 ms"))


@pytest.mark.parametrize("cell, pinned", [
    pytest.param("higher", "higher", id="a typed direction wins"),
    pytest.param("higher (auto)", None, id="a guess does not"),
    pytest.param("auto", None, id="auto asks for a guess"),
    pytest.param("unknown", None, id="unknown leaves room for one"),
])  # fmt: skip
def test_better(cell, pinned):
    assert rule("Better", cell).better == pinned


@pytest.mark.parametrize("cell, is_too_small", [
    pytest.param("off (auto)", True, id="off (auto)"),
    pytest.param("10% (auto)", False, id="not any other guess"),
])  # fmt: skip
def test_a_value_too_small_to_judge_is_marked_by(cell, is_too_small):
    [row] = read(table(f"p99 | 8 ms | {cell}", columns="Metric | Value | Threshold")).metrics
    assert row.is_below_noise_floor == is_too_small


def test_a_threshold_may_be_zero():
    assert rule("Threshold", "0%").threshold == Threshold(Decimal(0))


@pytest.mark.parametrize("value, cell, words", [
    pytest.param("80 ms", "5 ms and 6 ms", "Write a percentage", id="two amounts"),
    pytest.param("80 ms", "2 points", "does not fit a value in ms", id="points for a time"),
    pytest.param("80 %", "2 ms", "does not fit a value in %", id="a time for a percentage"),
    pytest.param("80", "2 ms", "does not fit a value with no unit", id="a time for a bare number"),
    pytest.param("80 ms", "x" * 500, '"x{60}…"', id="a long cell, which is shortened"),
])  # fmt: skip
def test_a_threshold_that_makes_no_sense_is_refused(value, cell, words):
    with pytest.raises(NoteError, match=f"line 5: .*{words}"):
        rule("Threshold", cell, value)


def test_a_rule_like_1_250_is_refused_only_where_no_row_uses_a_decimal_point():
    rows = ["p50 | 0,5 s |", "p99 | 1 s | 1.250 s"]
    columns = "Metric | Value | Limit"
    with pytest.raises(NoteError, match=r"1\.250 can be read in two ways"):
        read(table(*rows, columns=columns))
    mixed = read(table(*rows, "p90 | 0.7 s |", columns=columns))
    assert mixed.rules["p99"] == at_most("1.25", "s")


@pytest.mark.parametrize("cell", ["off", "None"])
def test_a_limit_may_be_switched_off_by_a_word(cell):
    assert rule("Limit", cell) == NO_RULE


def test_a_limit_without_a_sign_takes_its_direction_from_its_unit():
    assert rule("Limit", "5000 req/s", value="", name="checkout").limit.sign == "≥"


@pytest.mark.parametrize("value, example", [
    pytest.param("9 kB", "200 kB", id="in the row's unit"),
    pytest.param("", "200 ms", id="a time, where the row has no value"),
])  # fmt: skip
def test_an_unreadable_limit_is_answered_with_an_example(value, example):
    with pytest.raises(NoteError, match=f"such as {example} or"):
        rule("Limit", "small", value)


@pytest.mark.parametrize("row_rule, floor, cells", [
    pytest.param(NO_RULE, None, ["lower (auto)", ""], id="a guess"),
    pytest.param(Rule("higher"), None, ["higher", ""], id="a direction that was set"),
    pytest.param(by_amount(5), None, ["lower (auto)", "5 ms"], id="a threshold"),
    pytest.param(OFF, None, ["lower (auto)", "off"], id="off"),
    pytest.param(NO_RULE, 50, ["lower (auto)", "off (auto)"], id="too small to judge"),
])  # fmt: skip
def test_a_row_is_written_with_its_rule(row_rule, floor, cells):
    text = results_table(run(metric(8, floor=floor), rules={"t": row_rule}))
    last_row = text.splitlines()[-1].split("|")[1:-1]
    assert [cell.strip() for cell in last_row] == ["t", "8 ms", *cells]
