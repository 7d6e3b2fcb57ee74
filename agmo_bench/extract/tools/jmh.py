"""JMH: the closing table, or its JSON."""

import re
from collections.abc import Iterator
from decimal import Decimal

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.layout.grids import csv_cells
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import at, figure, json_figure, records
from agmo_bench.units import Amount

_MODES = {"thrpt": "throughput", "avgt": "time", "sample": "sample time", "ss": "single-shot time"}
_SECONDARY = {
    "gc.alloc.rate.norm": "allocated memory",
    "p0.50": "p50 time",
    "p0.95": "p95 time",
    "p0.99": "p99 time",
}
# Without a UTF-8 locale, ± and ≈ arrive as `?` or as some other stray characters.
_SIGN = r"[^\s\d]{1,3}+"
_ROW = re.compile(
    r"(?P<name>\S++)(?P<parameters>.{0,300}?) (?P<mode>thrpt|avgt|sample|ss) ++(?:\d++ ++)?"
    rf"(?:{_SIGN} (?P<magnitude>0|10\S++)|(?P<score>-?[\d.,]++|{_SIGN}))(?: ++{_SIGN} *+\S++)? ++(?P<unit>\S++) *+"
)
_ALLOCATED = _SECONDARY["gc.alloc.rate.norm"]
_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")


def _name(benchmark: str, parameters: dict[str, object]) -> str:
    """Class and method: how much of the package JMH prints depends on what else ran."""
    return " ".join(
        [
            ".".join(benchmark.split(".")[-2:]),
            *(f"{key}={value}" for key, value in parameters.items() if value != "N/A"),
        ]
    )


def _secondary(key: str) -> str | None:
    """Name one of JMH's secondary results.

    Before 1.37 a `·` stands in front, in whatever way the locale could print it.
    """
    return next((label for ending, label in _SECONDARY.items() if key.endswith(ending)), None)


def _without_overhead(readings: Iterator[Figure]) -> Iterator[Figure]:
    """JMH's own few allocations are spread over all operations, so code that allocates nothing
    shows a noisy trace.
    """
    for reading in readings:
        # With a decimal comma, `0,001` may not be settled yet.
        is_trace = reading.amount.value < Decimal("0.5") or re.match(
            r"0,[0-4]", reading.amount.digits
        )
        if reading.label == _ALLOCATED and is_trace:
            yield reading._replace(amount=Amount(Decimal(0), reading.amount.unit))
        else:
            yield reading


def _score(row: re.Match[str], label: str, page: Page) -> str:
    """Read a row's score.

    Of a score too small for three decimals, JMH prints only the nearest power of ten: `≈ 10⁻⁵`.
    """
    if not row["magnitude"]:
        return row["score"]
    if row["magnitude"] == "0" or label == _ALLOCATED:
        return "0"
    power = re.fullmatch(r"10(-\d+)", row["magnitude"].translate(_SUPERSCRIPTS))
    outcome = (
        "only as a power of ten, so its changes are too coarse to trust"
        if power
        else "illegibly, so it was left out"
    )
    page.warnings.append(
        f"JMH printed a score too small for its unit {outcome}. Choose another time unit with -tu."
    )
    return f"1e{power[1]}" if power else ""


def read(page: Page) -> Iterator[Figure]:
    yield from _without_overhead(_read_tables(page))
    for start, _ in page.matching('"Benchmark","Mode","Threads"'):
        yield from _without_overhead(_read_csv(page, start))


def _read_tables(page: Page) -> Iterator[Figure]:
    logs = [index for index, _ in page.matching("# JMH ")]
    for start, header in page.matching(r"Benchmark((?: ++\(\w++\))*+) +Mode +(?:Cnt +)?Score "):
        keys = re.findall(r"\w+", header[1])
        stop = start + 1
        while row := _ROW.fullmatch(page.text(stop)):
            benchmark, _, secondary = row["name"].partition(":")
            values = re.split(r" {2,}", row["parameters"].strip())
            if label := _secondary(secondary) if secondary else _MODES[row["mode"]]:
                name = _name(benchmark, dict(zip(keys, values, strict=False)))
                for reading in figure(
                    name, label, f"{_score(row, label, page)} {row['unit']}", stop, localised=True
                ):
                    yield reading.with_hints(benchmark)
            stop += 1
        page.claim(min([start, *(line for line in logs if not page.claimed[line])]), stop)


def _read_csv(page: Page, start: int) -> Iterator[Figure]:
    keys = csv_cells(page.text(start), ",")
    rows = page.paragraph(start + 1)
    for index in rows:
        row = dict(zip(keys, csv_cells(page.text(index), ","), strict=False))
        benchmark, _, secondary = row.get("Benchmark", "").partition(":")
        parameters: dict[str, object] = {
            key[7:]: cell for key, cell in row.items() if key.startswith("Param: ") and cell
        }
        if label := _secondary(secondary) if secondary else _MODES.get(row.get("Mode", "")):
            yield from figure(
                _name(benchmark, parameters), label, f"{row.get('Score')} {row.get('Unit')}", index
            )
    page.claim(start, rows.stop)


def read_document(document: JsonDocument) -> Iterator[Figure]:
    for result in records(document.data, "benchmark", "primaryMetric"):
        parameters, secondaries = (
            value if isinstance(value := result.get(key), dict) else {}
            for key in ("params", "secondaryMetrics")
        )
        figures = {_MODES.get(str(result.get("mode")), "score"): result["primaryMetric"]}
        figures |= {
            label: metric for key, metric in secondaries.items() if (label := _secondary(key))
        }
        for label, metric in figures.items():
            name = _name(str(result["benchmark"]), parameters)
            found = json_figure(
                name, label, at(metric, "score"), document, str(at(metric, "scoreUnit"))
            )
            for reading in _without_overhead(found):
                yield reading.with_hints(str(result["benchmark"]))
