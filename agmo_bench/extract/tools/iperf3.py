"""iperf3: the closing lines, summed where there are several streams."""

from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import at, binary, figure, json_figure

_LINE = r"\[ *(\w+)\](?:\[(\S+)\])? +[\d.-]+ +sec +[\d.]+ \w+ +([\d.]+ \w+/sec)(?: +([\d.]+ ms) .*\((.+%)\))?.*?(sender|receiver)? *$"


def read(page: Page) -> Iterator[Figure]:
    lines = list(page.matching(_LINE))
    summed = any(line[1] == "SUM" for _, line in lines)
    if (
        lines
        and not any(line[6] for _, line in lines)
        and any(page.matching(r"\[ ID\] Interval +Transfer +Bandwidth"))
    ):
        # Iperf 2 ends with the whole run.
        yield from figure("", "bandwidth", lines[-1][1][3], lines[-1][0])
    for index, line in lines:
        page.claim(index)
        if line[6] and (line[1] == "SUM" or not summed):
            name = f"{line[2] or ''} {line[6]}"
            for reading in figure(name, "bandwidth", line[3], index):
                yield reading._replace(
                    amount=binary(reading.amount) if "Bytes" in line[3] else reading.amount
                )
            if line[4] and line[6] == "receiver":
                yield from figure(name, "jitter", line[4], index)
                yield from figure(name, "loss", line[5], index)
    page.discard(r"\[ *(?:ID|\d+)\]|Connecting to host |(?:TCP window|UDP buffer) size")


def read_document(document: JsonDocument) -> Iterator[Figure]:
    end = at(document.data, "end")
    for name, key in (("sender", "sum_sent"), ("receiver", "sum_received")):
        yield from json_figure(
            name, "bandwidth", at(end, key, "bits_per_second"), document, "bit/s"
        )
    yield from json_figure("receiver", "jitter", at(end, "sum", "jitter_ms"), document, "ms")
    yield from json_figure("receiver", "loss", at(end, "sum", "lost_percent"), document, "%")
