"""k6: the end-of-test summary. Its times are in milliseconds where no unit is printed."""

import re
from collections.abc import Iterator
from decimal import Decimal

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import (
    json_figure,
    matching_lines,
    object_at,
    text_figure,
    value_at,
)
from agmo_bench.model import Direction

_IGNORED_METRIC = re.compile(
    r"(?:vus|vus_max|checks_(?:total|failed)|data_sent"
    r"|http_req_(?:blocked|connecting|tls_handshaking|sending|receiving))\b"
    r"|.*expected_response"
)
_STATISTIC = re.compile(r"avg|med|p\([\d.]+\)")
_DIRECTIONS: dict[str, Direction] = {
    "checks": "higher",
    "checks_succeeded": "higher",
    "dropped_iterations": "lower",
}
_METRIC = r" ++(?:[✓✗] )?(?P<name>\w++|\{ .{1,200}? \})\.{2,}+: (?P<values>.*)"
_SECTION = re.compile(r"(?P<indent> ++)[█↳] (?:SCENARIO|GROUP): (?P<title>.*)")
_TOP_HEADING = r" +execution: local| +█ (?:THRESHOLDS|TOTAL RESULTS)"
_PROGRESS = r"running \([\dhms.]+\), |\S+ +[✓✗]? *\[ *[\d=>-]+%? *\] "


def read(page: Page) -> Iterator[Figure]:
    """Read the summary. The full one repeats the metrics for each scenario and group."""
    metrics = dict(page.matching(_METRIC))
    if not any(metric["name"] in ("iterations", "http_reqs") for metric in metrics.values()):
        return
    top_headings = set(matching_lines(page, _TOP_HEADING))
    start = min(top_headings | metrics.keys())
    stop = max(metrics) + 1
    parent = ""  # the last metric that was not a `{ tag }` of another
    sections: dict[int, str] = {}  # by indent
    for index, line in page.unclaimed_lines(start, stop):
        if index in top_headings:
            sections = {}
        elif section := _SECTION.match(line):
            indent = len(section["indent"])
            sections = {depth: title for depth, title in sections.items() if depth < indent}
            sections[indent] = section["title"].strip()
        elif metric := metrics.get(index):
            name = metric["name"]
            if name.startswith("{"):
                name = f"{parent} {name.strip('{ }')}"
            else:
                parent = name
            for figure in _read_printed_values(name, metric["values"], index):
                yield figure._replace(parameters=(*sections.values(), *figure.parameters))
    page.claim(start, stop)
    page.discard(_PROGRESS)


def _read_printed_values(name: str, values: str, index: int) -> Iterator[Figure]:
    """Read one metric's line, whether it is a gauge, a trend, a counter or a share."""
    if _IGNORED_METRIC.match(name):
        return
    better = _DIRECTIONS.get(name)
    if gauge := re.match(r"([^=]+?) +min=", values):
        yield from text_figure("", name, gauge[1], index)
    elif "=" in values:
        for statistic, text in re.findall(r"(\S+)=(\S+)", values):
            if _STATISTIC.fullmatch(statistic):
                yield from text_figure(name, _without_brackets(statistic), text, index)
    elif rate := re.search(r"(?<!\S)[\d.]++(?: \w?B)?/s", values):
        yield from text_figure(name, "rate", rate[0], index, better=better)
    elif share := re.match(r"[\d.]+%", values):
        yield from text_figure("", name, share[0], index, better=better)


def _without_brackets(statistic: str) -> str:
    return re.sub(r"[()]", "", statistic)


def read_document(document: JsonDocument) -> Iterator[Figure]:
    """Read k6's `--summary-export`, or what `handleSummary` is given.

    Only the latter says which metrics are times. In the former, their names must tell.
    """
    metrics = object_at(document.data, "metrics")
    if "iterations" not in metrics:
        return
    for key, metric in metrics.items():
        values = value_at(metric, "values") or metric
        name = key.replace("{", " ").replace("}", "")
        if not isinstance(values, dict) or _IGNORED_METRIC.match(name):
            continue
        is_named_as_time = re.search("duration|time|latency|waiting", name)
        is_time = value_at(metric, "contains") == "time" or is_named_as_time
        yield from _read_json_values(name, values, "ms" if is_time else "", document)


def _read_json_values(
    name: str, values: dict[str, object], unit: str, document: JsonDocument
) -> Iterator[Figure]:
    """Read one metric's object, whether it is a trend, a share, a counter or a gauge."""
    better = _DIRECTIONS.get(name)
    for statistic, value in values.items():
        if _STATISTIC.fullmatch(statistic):
            yield from json_figure(name, _without_brackets(statistic), value, document, unit)
    share = values.get("rate", values.get("value"))
    if "passes" in values and isinstance(share, Decimal):
        yield from json_figure("", name, share * 100, document, "%", better)
    elif "rate" in values:
        rate_unit = "B/s" if name.startswith("data_") else "/s"
        yield from json_figure(name, "rate", values["rate"], document, rate_unit, better)
    else:
        yield from json_figure("", name, values.get("value"), document, unit)
