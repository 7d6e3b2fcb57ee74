"""fio: for each job and direction, the IOPS, the bandwidth, and the mean and p99 latency."""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import at, figure, json_figure, records


def read(page: Page) -> Iterator[Figure]:
    job = name = unit = ""
    own = []
    for index, line in page.free():
        if started := re.match(r"(\S.{0,200}?): \((?:g|groupid)=\d", line):
            job = started[1]
        elif not job:
            continue
        elif totals := re.match(r" +(read|write|trim) ?: IOPS=([\d.kM]+), BW=(\S+)", line):
            name = f"{job} {totals[1]}"
            yield from figure(name, "IOPS", totals[2], index, "IOPS")
            yield from figure(name, "bandwidth", totals[3], index)
        elif mean := re.match(r" +lat \((\w+)\): min=.* avg= *([\d.k]+)", line):
            yield from figure(name, "mean latency", mean[2], index, mean[1])
        elif heading := re.match(r" +(\w+) percentiles \((\w+)\)", line):
            unit = heading[2] if heading[1] in ("clat", "lat") else ""
        elif (tail := re.search(r" 99\.00th=\[ *(\d+)\]", line)) and unit:
            yield from figure(name, "p99 latency", tail[1], index, unit)
        elif not re.match(r" +(?:READ|WRITE|TRIM): bw=| +\S+: ios=| +latency +: target=", line):
            continue
        own.append(index)
    if own:
        page.claim(own[0], own[-1] + 1)


def read_document(document: JsonDocument) -> Iterator[Figure]:
    for job in records(at(document.data, "jobs"), "jobname"):
        for direction in ("read", "write", "trim"):
            figures = job.get(direction)
            name = f"{job['jobname']} {direction}"
            if at(figures, "io_bytes"):
                yield from json_figure(name, "IOPS", at(figures, "iops"), document, "IOPS")
                yield from json_figure(name, "bandwidth", at(figures, "bw_bytes"), document, "B/s")
                yield from json_figure(
                    name, "mean latency", at(figures, "lat_ns", "mean"), document, "ns"
                )
                yield from json_figure(
                    name,
                    "p99 latency",
                    at(figures, "clat_ns", "percentile", "99.000000"),
                    document,
                    "ns",
                )
