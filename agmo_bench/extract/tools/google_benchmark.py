"""Google Benchmark: the real time and the counters. Of repetitions, the printed median."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.layout.grids import csv_cells
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import objects_with, value_at
from agmo_bench.units import Amount, parse_number

_HEADER = r"Benchmark +Time +CPU +Iterations(?P<counters>.*)"
_ROW = re.compile(
    r"(?P<name>\S.{0,500}?) ++(?P<time>[\d.e+]++) (?P<unit>[mun]?s)"
    r" ++[\d.e+]++ [mun]?s ++\d++(?P<counters>.*)"
)
_ROW_WITHOUT_TIME = re.compile(r"_(?:cv|BigO|RMS) |(?:ERROR OCCURRED|SKIPPED): ")
_NOISE = (
    r"Run on \(\d+ X |CPU Caches:|  L\d (?:Data|Instruction|Unified) |Load Average: |Running \S+$"
)
_COUNTER = re.compile(
    r"(?P<number>[-\d.e+]+)(?P<prefix>[kKMGTmun]?)(?P<binary>i?)B?(?P<unit>/s|s)?"
)
_AGGREGATE = re.compile(r"(.*)_(mean|median|stddev|cv|min|max|BigO|RMS)")
_POWERS = {"n": -3, "u": -2, "m": -1, "": 0, "k": 1, "K": 1, "M": 2, "G": 3, "T": 4}
# The label and the unit of each built-in counter.
_BUILT_IN_COUNTERS = {
    "bytes_per_second": ("bandwidth", "B/s"),
    "items_per_second": ("items throughput", "items/s"),
}
_NOT_COUNTERS = {
    "family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads",
    "iterations", "real_time", "cpu_time", "cpu_coefficient", "real_coefficient", "rms",
}  # fmt: skip


class _Result(NamedTuple):
    """One row of results, from whichever format."""

    name: str
    line: int
    amounts: dict[str, Amount]  # under `time`, or a counter's name


def read(page: Page) -> Iterator[Figure]:
    """Read the console's table, or CSV."""
    yield from _make_figures([*_console_results(page), *_csv_results(page)])
    page.discard(_NOISE)


def read_document(document: JsonDocument) -> Iterator[Figure]:
    """Read `--benchmark_format=json`."""
    benchmarks = objects_with(value_at(document.data, "benchmarks"), "name", "real_time")
    return _make_figures([_record_result(benchmark, document.line) for benchmark in benchmarks])


def _make_figures(results: list[_Result]) -> Iterator[Figure]:
    all_names = {result.name for result in results}
    for result in results:
        name = _name_if_wanted(result.name, all_names)
        if name is None:
            continue
        for key, amount in result.amounts.items():
            label, unit = _BUILT_IN_COUNTERS.get(key, (key, amount.unit))
            if "B/s" not in amount.unit:
                amount = amount._replace(unit=unit)
            yield given(name, label, amount, result.line)


def _name_if_wanted(name: str, all_names: set[str]) -> str | None:
    """Return the benchmark that a row stands for, or None if the row is left out.

    Of a repeated benchmark, only the median is wanted, or the mean if there is no median.
    """
    if aggregate := _AGGREGATE.fullmatch(name):
        benchmark, statistic = aggregate.groups()
        if statistic in ("BigO", "RMS"):
            return None
        if f"{benchmark}_stddev" in all_names:  # otherwise its own name ends like a statistic
            wanted = "median" if f"{benchmark}_median" in all_names else "mean"
            return benchmark if statistic == wanted else None
    return None if f"{name}_mean" in all_names else name


def _console_results(page: Page) -> Iterator[_Result]:
    for start, header in page.matching(_HEADER):
        counter_titles = header["counters"].replace("UserCounters...", "").split()
        index = start + 2
        while True:
            line = page.text(index)
            row = _ROW.fullmatch(line)
            if not row and not _ROW_WITHOUT_TIME.search(line):
                break
            time = parse_number(row["time"]) if row else None
            if row and time is not None:
                counters = _parse_counters(row["counters"].split(), counter_titles)
                yield _Result(row["name"], index, {"time": Amount(time, row["unit"])} | counters)
            index += 1
        page.claim(start, index)


def _parse_counters(cells: list[str], titles: list[str]) -> dict[str, Amount]:
    """Parse a row's counters, which are `key=value` or stand under titles."""
    named = [cell.split("=", 1) for cell in cells if "=" in cell]
    counters = {}
    for key, text in named or zip(titles, cells, strict=False):
        if amount := _parse_counter(key, text):
            counters[key] = amount
    return counters


def _parse_counter(key: str, text: str) -> Amount | None:
    counter = _COUNTER.fullmatch(text)
    if counter is None:
        return None
    value = parse_number(counter["number"])
    if value is None:
        return None
    power = _POWERS[counter["prefix"]]
    # This one is 1024-based, also where old versions print a plain G.
    if key == "bytes_per_second" and power > 0:
        return Amount(value, f"{counter['prefix'].upper()}iB/s")
    base = Decimal(1024 if counter["binary"] else 1000)
    return Amount(value * base**power, counter["unit"] or "")


def _csv_results(page: Page) -> Iterator[_Result]:
    for start, header in page.matching("name,iterations,real_time,.*"):
        keys = csv_cells(header[0])
        index = start + 1
        while page.text(index).startswith('"'):
            record: dict[str, object] = {}
            for key, cell in zip(keys, csv_cells(page.text(index)), strict=False):
                number = None if key in ("name", "label") else parse_number(cell)
                record[key] = cell if number is None else number
            yield _record_result(record, index)
            index += 1
        page.claim(start, index)


def _record_result(record: dict[str, object], line: int) -> _Result:
    """Read one record of JSON or CSV. A benchmark that failed or was skipped has no amounts."""
    name = str(record["name"])
    if record.get("error_occurred") in (True, "true") or record.get("skipped") is True:
        return _Result(name, line, {})
    amounts = {}
    time = record.get("real_time")
    if isinstance(time, Decimal):
        amounts["time"] = Amount(time, str(record.get("time_unit")))
    for key, value in record.items():
        if isinstance(value, Decimal) and key not in _NOT_COUNTERS:
            amounts[key] = Amount(value)
    return _Result(name, line, amounts)
