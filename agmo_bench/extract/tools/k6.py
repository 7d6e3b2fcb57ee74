"""k6: the end-of-test summary. Its times are in milliseconds where no unit is printed."""

import re
from collections.abc import Iterator
from decimal import Decimal

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import at, figure, json_figure
from agmo_bench.model import Direction

_DETAIL = re.compile(
    r"(?:vus|vus_max|checks_(?:total|failed)|data_sent|http_req_(?:blocked|connecting|tls_handshaking|sending|receiving))\b"
    r"|.*expected_response"
)
_STATISTIC = re.compile(r"avg|med|p\([\d.]+\)")
_DIRECTIONS: dict[str, Direction] = {
    "checks": "higher",
    "checks_succeeded": "higher",
    "dropped_iterations": "lower",
}
_METRIC = r" ++(?:[✓✗] )?(\w++|\{ .{1,200}? \})\.{2,}+: (.*)"
_SECTION = re.compile(r"( ++)[█↳] (?:SCENARIO|GROUP): (.*)")
_TOP = r" +execution: local| +█ (?:THRESHOLDS|TOTAL RESULTS)"


def _label(statistic: str) -> str:
    return re.sub(r"[()]", "", statistic)


def _read_line(name: str, figures: str, index: int) -> Iterator[Figure]:
    better = _DIRECTIONS.get(name)
    if gauge := re.match(r"([^=]+?) +min=", figures):
        yield from figure("", name, gauge[1], index)
    elif "=" in figures:
        for statistic, text in re.findall(r"(\S+)=(\S+)", figures):
            if _STATISTIC.fullmatch(statistic):
                yield from figure(name, _label(statistic), text, index)
    elif rate := re.search(r"(?<!\S)[\d.]++(?: \w?B)?/s", figures):
        yield from figure(name, "rate", rate[0], index, better=better)
    elif share := re.match(r"[\d.]+%", figures):
        yield from figure("", name, share[0], index, better=better)


def read(page: Page) -> Iterator[Figure]:
    metrics = dict(page.matching(_METRIC))
    if not any(line[1] in ("iterations", "http_reqs") for line in metrics.values()):
        return
    tops = {index for index, _ in page.matching(_TOP)}
    start = min(tops | metrics.keys())
    stop = max(metrics) + 1
    parent = ""
    sections: dict[
        int, str
    ] = {}  # by indent: the full summary repeats the metrics for each scenario and group
    for index, text in page.free(start, stop):
        if index in tops:
            sections = {}
        elif section := _SECTION.match(text):
            indent = len(section[1])
            sections = {depth: title for depth, title in sections.items() if depth < indent}
            sections[indent] = section[2].strip()
        elif line := metrics.get(index):
            is_tagged = line[1].startswith("{")
            parent = parent if is_tagged else line[1]
            name = f"{parent} {line[1].strip('{ }')}" if is_tagged else parent
            for reading in () if _DETAIL.match(name) else _read_line(name, line[2], index):
                yield reading._replace(parameters=(*sections.values(), *reading.parameters))
    page.claim(start, stop)
    page.discard(r"running \([\dhms.]+\), |\S+ +[✓✗]? *\[ *[\d=>-]+%? *\] ")


def _read_values(
    name: str, values: dict[str, object], unit: str, document: JsonDocument
) -> Iterator[Figure]:
    better = _DIRECTIONS.get(name)
    for statistic in filter(_STATISTIC.fullmatch, values):
        yield from json_figure(name, _label(statistic), values[statistic], document, unit)
    share = values.get("rate", values.get("value"))
    if "passes" in values and isinstance(share, Decimal):
        yield from json_figure("", name, share * 100, document, "%", better)
    elif "rate" in values:
        yield from json_figure(
            name,
            "rate",
            values["rate"],
            document,
            "B/s" if name.startswith("data_") else "/s",
            better,
        )
    else:
        yield from json_figure("", name, values.get("value"), document, unit)


def read_document(document: JsonDocument) -> Iterator[Figure]:
    """Read k6's `--summary-export`, or what `handleSummary` is given.

    Only the latter says which metrics are times.
    """
    metrics = at(document.data, "metrics")
    for key, metric in (
        metrics.items() if isinstance(metrics, dict) and "iterations" in metrics else ()
    ):
        values = at(metric, "values") or metric
        name = key.replace("{", " ").replace("}", "")
        if isinstance(values, dict) and not _DETAIL.match(name):
            is_time = at(metric, "contains") == "time" or re.search(
                "duration|time|latency|waiting", name
            )
            yield from _read_values(name, values, "ms" if is_time else "", document)
