"""Parsing numbers, units and the units in labels."""

from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agmo_bench.units import (
    comparable,
    format_number,
    kind_of,
    label_unit,
    parse_amount,
    parse_number,
    to_si,
)
from agmo_bench.units.conversion import registry
from agmo_bench.units.spellings import SIZES, TIMES, unit_of


@pytest.mark.parametrize("text, kind, si", [
    ("1,234.5 ms", "time", "1.2345"), ("1.973,46 ms", "time", "1.97346"), ("0,08 s", "time", "0.08"),
    ("12 345 ns", "time", "0.000012345"), ("1e-7 s", "time", "1e-7"), ("3 µs", "time", "3e-6"), ("3 μs", "time", "3e-6"),
    ("1m2.5s", "time", "62.5"), ("1h 2min 3s", "time", "3723"), ("0:01:02", "time", "62"), ("5m", "time", "300"),
    ("1분 30초", "time", "90"), ("12 ± 3 ms", "time", "0.012"), ("12 ms ± 3", "time", "0.012"), ("−4 ms", "time", "-0.004"),
    ("80 ms (was 70)", "time", "0.08"), ("7 ns/op", "time", "7e-9"), ("2 s/it", "time", "2"),
    ("12.3k req/s", "rate", "12300"), ("100 rps", "rate", "100"), ("60 fps", "rate", "60"), ("2 ops/ms", "rate", "2000"),
    ("1.5 Melem/s", "rate", "1500000"), ("120 requests per minute", "rate", "2"), ("3.2 million ops/sec", "rate", "3200000"),
    ("1.5 KiB", "bytes", "1536"), ("2 KB", "bytes", "2000"), ("8 Mb", "bytes", "8e6"), ("16 B/op", "bytes", "16"),
    ("80 Mbit/s", "bandwidth", "1e7"), ("8 Gbps", "bandwidth", "1e9"), ("1 GiB/s", "bandwidth", 2**30),
    ("97.5%", "percent", "97.5"), ("3 allocs/op", "number", "3"), ("5 m", "number", "5"), ("$0.04", "number", "0.04"),
])  # fmt: skip
def test_an_amount_is_parsed_to_its_kind_and_si_value(text, kind, si):
    amount = parse_amount(text)
    assert (kind_of(amount.unit), to_si(amount.value, amount.unit)) == (kind, Fraction(si))


@pytest.mark.parametrize("text", [
    pytest.param("soon", id="a word"),
    pytest.param("1.2.3", id="a version"),
    pytest.param("80 90 ms", id="two numbers"),
    pytest.param("1 9**9**9", id="an expression"),
    pytest.param("1e9999999 ms", id="a huge exponent"),
    pytest.param("9" * 999, id="999 digits"),
    pytest.param("nan", id="nan"),
    pytest.param("5 ms 6 ms", id="two amounts"),
])  # fmt: skip
def test_text_that_is_not_one_amount_is_refused(text):
    assert parse_amount(text) is None


@pytest.mark.parametrize("label, unit", [
    ("p50_ms", "ms"), ("avgLatencyMs", "ms"), ("Mean [ms]", "ms"), ("maxrss_kib", "KiB"), ("throughput_rps", "req/s"),
    ("ops_per_sec", "ops/s"), ("ns_per_op", "ns/op"), ("elapsed_s", "s"), ("peakMemoryMB", "MB"), ("초당 처리 건수", "/s"),
    ("latency_min", ""), ("read 64KB", ""), ("stage_b", ""), ("test_parse[b]", ""), ("status", ""), ("99% of it", ""),
])  # fmt: skip
def test_a_label_supplies_a_unit(label, unit):
    assert label_unit(label) == unit


def test_an_unknown_unit_compares_only_with_itself():
    assert comparable("frobs", "Frobs") and comparable("ms", "ns/op")
    assert not any(comparable("frobs", other) for other in ("knobs", "", "ms"))


def test_each_spelling_has_the_kind_that_pint_gives_it():
    bases = {"time": "second", "bytes": "byte", "rate": "count/second", "bandwidth": "byte/second"}
    bandwidths = [f"{size}/s" for size in SIZES]
    rates = [f"ops/{time}" for time in TIMES]
    for spelling in [*TIMES, *SIZES, *bandwidths, *rates]:
        kind, expression = unit_of(spelling)
        base = registry().Unit(bases[kind])
        assert registry().Unit(expression).dimensionality == base.dimensionality


@given(st.integers(-(10**25), 10**25), st.integers(-40, 40))
def test_a_number_reads_back_exactly(digits, exponent):
    value = Decimal(digits).scaleb(exponent)
    assert parse_number(format_number(value)) == value
