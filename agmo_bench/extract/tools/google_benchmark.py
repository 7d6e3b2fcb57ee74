"""Google Benchmark: real time and counters. Of repetitions, the printed median."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.layout.grids import csv_cells
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import at, records
from agmo_bench.units import Amount, parse_number

_ROW = re.compile(r"(\S.{0,500}?) ++([\d.e+]++) ([mun]?s) ++[\d.e+]++ [mun]?s ++\d++(.*)")
_COUNTER = re.compile(r"([-\d.e+]+)([kKMGTmun]?)(i?)B?(/s|s)?")
_AGGREGATE = re.compile(r"(.*)_(mean|median|stddev|cv|min|max|BigO|RMS)")
_POWERS = {"n": -3, "u": -2, "m": -1, "": 0, "k": 1, "K": 1, "M": 2, "G": 3, "T": 4}
_RATES = {
    "bytes_per_second": ("bandwidth", "B/s"),
    "items_per_second": ("items throughput", "items/s"),
}
_BOOKKEEPING = {
    "family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations", "real_time",
    "cpu_time", "cpu_coefficient", "real_coefficient", "rms",
}  # fmt: skip
Row = tuple[str, int, dict[str, Amount]]


def _readings(rows: Iterable[Row]) -> Iterator[Figure]:
    listed = list(rows)
    names = {name for name, _, _ in listed}
    for name, line, figures in listed:
        aggregate = _AGGREGATE.fullmatch(name)
        if aggregate and (aggregate[2] in ("BigO", "RMS") or f"{aggregate[1]}_stddev" in names):
            if aggregate[2] != ("median" if f"{aggregate[1]}_median" in names else "mean"):
                continue
            name = aggregate[1]
        elif f"{name}_mean" in names:
            continue
        for key, amount in figures.items():
            label, unit = _RATES.get(key, (key, amount.unit))
            yield given(
                name,
                label,
                amount._replace(unit=amount.unit if "B/s" in amount.unit else unit),
                line,
            )


def _counter(key: str, text: str) -> dict[str, Amount]:
    match = _COUNTER.fullmatch(text)
    value = parse_number(match[1]) if match else None
    if match is None or value is None:
        return {}
    # 1024-based, also where old versions print a plain G.
    if key == "bytes_per_second" and _POWERS[match[2]] > 0:
        return {key: Amount(value, f"{match[2].upper()}iB/s")}
    return {
        key: Amount(
            value * Decimal(1024 if match[3] else 1000) ** _POWERS[match[2]], match[4] or ""
        )
    }


def _console_rows(page: Page) -> Iterator[Row]:
    for start, header in page.matching(r"Benchmark +Time +CPU +Iterations(.*)"):
        columns = header[1].replace("UserCounters...", "").split()
        stop = start + 2
        while (row := _ROW.fullmatch(page.text(stop))) or re.search(
            r"_(?:cv|BigO|RMS) |(?:ERROR OCCURRED|SKIPPED): ", page.text(stop)
        ):
            if row and (time := parse_number(row[2])) is not None:
                figures = {"time": Amount(time, row[3])}
                rest = row[4].split()
                named = [field.partition("=")[::2] for field in rest if "=" in field]
                for key, text in named or zip(columns, rest, strict=False):
                    figures |= _counter(key, text)
                yield row[1], stop, figures
            stop += 1
        page.claim(start, stop)


def _record_row(record: dict[str, object], line: int) -> Row:
    figures = {
        key: Amount(value)
        for key, value in record.items()
        if isinstance(value, Decimal) and key not in _BOOKKEEPING
    }
    time = record.get("real_time")
    failed = record.get("error_occurred") in (True, "true") or record.get("skipped") is True
    timed = (
        {"time": Amount(time, str(record.get("time_unit")))} if isinstance(time, Decimal) else {}
    )
    return str(record["name"]), line, {} if failed else timed | figures


def _csv_rows(page: Page) -> Iterator[Row]:
    for start, header in page.matching("name,iterations,real_time,.*"):
        keys = csv_cells(header[0], ",")
        stop = start + 1
        while page.text(stop).startswith('"'):
            cells = dict(zip(keys, csv_cells(page.text(stop), ","), strict=False))
            numbers = {
                key: value
                for key, cell in cells.items()
                if key not in ("name", "label") and (value := parse_number(cell)) is not None
            }
            yield _record_row({**cells, **numbers}, stop)
            stop += 1
        page.claim(start, stop)


def read(page: Page) -> Iterator[Figure]:
    yield from _readings([*_console_rows(page), *_csv_rows(page)])
    page.discard(
        r"Run on \(\d+ X |CPU Caches:|  L\d (?:Data|Instruction|Unified) |Load Average: |Running \S+$"
    )


def read_document(document: JsonDocument) -> Iterator[Figure]:
    return _readings(
        _record_row(r, document.line)
        for r in records(at(document.data, "benchmarks"), "name", "real_time")
    )
