"""JMH: the closing table, or its CSV or JSON."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.layout.grids import csv_cells
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import (
    add_hints,
    json_figure,
    matching_lines,
    object_at,
    objects_with,
    text_figure,
    value_at,
)
from agmo_bench.units import Amount

_ALLOCATED = "allocated memory"
_MODE_LABELS = {
    "thrpt": "throughput",
    "avgt": "time",
    "sample": "sample time",
    "ss": "single-shot time",
}
_SECONDARY_LABELS = {
    "gc.alloc.rate.norm": _ALLOCATED,
    "p0.50": "p50 time",
    "p0.95": "p95 time",
    "p0.99": "p99 time",
}
_HEADER = r"Benchmark(?P<parameters>(?: ++\(\w++\))*+) +Mode +(?:Cnt +)?Score "
# Without a UTF-8 locale, ± and ≈ arrive as `?` or as some other stray characters.
_SIGN = r"[^\s\d]{1,3}+"
_ROW = re.compile(
    r"(?P<name>\S++)(?P<parameters>.{0,300}?) (?P<mode>thrpt|avgt|sample|ss) ++(?:\d++ ++)?"
    rf"(?:{_SIGN} (?P<magnitude>0|10\S++)|(?P<score>-?[\d.,]++|{_SIGN}))"
    rf"(?: ++{_SIGN} *+\S++)? ++(?P<unit>\S++) *+"
)
_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")


def read(page: Page) -> Iterator[Figure]:
    """Read the closing tables and any CSV, and claim the log before each table."""
    yield from map(_without_overhead, _read_tables(page))
    for start, _ in page.matching('"Benchmark","Mode","Threads"'):
        yield from map(_without_overhead, _read_csv(page, start))


def read_document(document: JsonDocument) -> Iterator[Figure]:
    """Read `-rf json`."""
    for result in objects_with(document.data, "benchmark", "primaryMetric"):
        benchmark = str(result["benchmark"])
        name = _short_name(benchmark, object_at(result, "params"))
        metrics = {_MODE_LABELS.get(str(result.get("mode")), "score"): result["primaryMetric"]}
        for key, metric in object_at(result, "secondaryMetrics").items():
            if label := _secondary_label(key):
                metrics[label] = metric
        for label, metric in metrics.items():
            unit = str(value_at(metric, "scoreUnit"))
            for figure in json_figure(name, label, value_at(metric, "score"), document, unit):
                yield _without_overhead(figure).with_hints(benchmark)


def _read_tables(page: Page) -> Iterator[Figure]:
    log_starts = matching_lines(page, "# JMH ")
    for start, header in page.matching(_HEADER):
        keys = re.findall(r"\w+", header["parameters"])
        index = start + 1
        while row := _ROW.fullmatch(page.text(index)):
            benchmark, label = _benchmark_and_label(row["name"], row["mode"])
            if label:
                values = re.split(r" {2,}", row["parameters"].strip())
                name = _short_name(benchmark, dict(zip(keys, values, strict=False)))
                score = f"{_read_score(row, label, page)} {row['unit']}"
                figures = text_figure(name, label, score, index, localised=True)
                yield from add_hints(figures, benchmark)
            index += 1
        unclaimed_logs = [line for line in log_starts if not page.claimed[line]]
        page.claim(min([start, *unclaimed_logs]), index)


def _read_csv(page: Page, start: int) -> Iterator[Figure]:
    keys = csv_cells(page.text(start))
    rows = page.paragraph(start + 1)
    for index in rows:
        row = dict(zip(keys, csv_cells(page.text(index)), strict=False))
        benchmark, label = _benchmark_and_label(row.get("Benchmark", ""), row.get("Mode", ""))
        if not label:
            continue
        parameters = {}
        for key, cell in row.items():
            if key.startswith("Param: ") and cell:
                parameters[key.removeprefix("Param: ")] = cell
        score = f"{row.get('Score')} {row.get('Unit')}"
        yield from text_figure(_short_name(benchmark, parameters), label, score, index)
    page.claim(start, rows.stop)


def _short_name(benchmark: str, parameters: Mapping[str, object]) -> str:
    """Name a benchmark by its class, method and parameters.

    The package is left out, since how much of it JMH prints depends on what else ran.
    """
    class_and_method = ".".join(benchmark.split(".")[-2:])
    settings = [f"{key}={value}" for key, value in parameters.items() if value != "N/A"]
    return " ".join([class_and_method, *settings])


def _benchmark_and_label(row_name: str, mode: str) -> tuple[str, str]:
    """Split `Class.method:secondary`. The label is empty for a row that is left out."""
    benchmark, _, secondary = row_name.partition(":")
    if secondary:
        return benchmark, _secondary_label(secondary)
    return benchmark, _MODE_LABELS.get(mode, "")


def _secondary_label(key: str) -> str:
    """Return the label for one of JMH's secondary results, or nothing if it is left out."""
    for ending, label in _SECONDARY_LABELS.items():
        # Before 1.37 a `·` stands in front, in whatever way the locale could print it.
        if key.endswith(ending):
            return label
    return ""


def _read_score(row: re.Match[str], label: str, page: Page) -> str:
    """Return a row's score as text.

    Of a score too small for three decimals, JMH prints only the nearest power of ten: `≈ 10⁻⁵`.
    """
    if not row["magnitude"]:
        return row["score"]
    if row["magnitude"] == "0" or label == _ALLOCATED:
        return "0"
    advice = "Choose another time unit with -tu."
    power = re.fullmatch(r"10(-\d+)", row["magnitude"].translate(_SUPERSCRIPTS))
    if not power:
        page.warnings.append(
            "A JMH score is too small for its unit, and could not be read, so it was left out. "
            + advice
        )
        return ""
    page.warnings.append(
        "A JMH score is too small for its unit, so JMH rounded it to a power of ten. That is too "
        "coarse to compare. " + advice
    )
    return f"1e{power[1]}"


def _without_overhead(figure: Figure) -> Figure:
    """Round an allocation of less than half a byte down to 0.

    JMH's own few allocations are spread over all operations, so code that allocates nothing shows
    a small and noisy figure.
    """
    if figure.label != _ALLOCATED:
        return figure
    amount = figure.amount
    # What the comma in `0,001` means is not settled yet, so the digits are tested too.
    if amount.value < Decimal("0.5") or re.match(r"0,[0-4]", amount.digits):
        return figure._replace(amount=Amount(Decimal(0), amount.unit))
    return figure
