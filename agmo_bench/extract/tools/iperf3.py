"""iperf3 and iperf 2: the closing lines, summed where there are several streams."""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import in_binary_units, json_figure, text_figure, value_at

_ROW = (
    r"\[ *(?P<stream>\w+)\](?:\[(?P<direction>\S+)\])? +[\d.-]+ +sec +[\d.]+ \w+"
    r" +(?P<bandwidth>[\d.]+ \w+/sec)(?: +(?P<jitter>[\d.]+ ms) .*\((?P<loss>.+%)\))?"
    r".*?(?P<side>sender|receiver)? *$"
)
_IPERF2_HEADER = r"\[ ID\] Interval +Transfer +Bandwidth"


def read(page: Page) -> Iterator[Figure]:
    """Read the totals of the sender and the receiver, and drop the lines for each interval."""
    rows = dict(page.matching(_ROW))
    totals = {index: row for index, row in rows.items() if row["side"]}
    if rows and not totals and any(page.matching(_IPERF2_HEADER)):
        last = max(rows)  # iperf 2 ends with a line for the whole run
        yield from text_figure("", "bandwidth", rows[last]["bandwidth"], last)
    has_sums = any(row["stream"] == "SUM" for row in rows.values())
    for index, row in totals.items():
        if row["stream"] == "SUM" or not has_sums:
            yield from _read_total(row, index)
    for index in rows:
        page.claim(index)
    page.discard(r"\[ *(?:ID|\d+)\]|Connecting to host |(?:TCP window|UDP buffer) size")


def _read_total(row: re.Match[str], index: int) -> Iterator[Figure]:
    name = f"{row['direction'] or ''} {row['side']}"
    for figure in text_figure(name, "bandwidth", row["bandwidth"], index):
        yield in_binary_units(figure) if "Bytes" in row["bandwidth"] else figure
    if row["jitter"] and row["side"] == "receiver":
        yield from text_figure(name, "jitter", row["jitter"], index)
        yield from text_figure(name, "loss", row["loss"], index)


def read_document(document: JsonDocument) -> Iterator[Figure]:
    """Read `iperf3 --json`."""
    end = value_at(document.data, "end")
    for name, key in (("sender", "sum_sent"), ("receiver", "sum_received")):
        bandwidth = value_at(end, key, "bits_per_second")
        yield from json_figure(name, "bandwidth", bandwidth, document, "bit/s")
    yield from json_figure("receiver", "jitter", value_at(end, "sum", "jitter_ms"), document, "ms")
    yield from json_figure("receiver", "loss", value_at(end, "sum", "lost_percent"), document, "%")
