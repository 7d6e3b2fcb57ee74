"""fio: for each job and direction, the IOPS, the bandwidth, and the mean and p99 latency."""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import (
    json_figure,
    object_at,
    objects_with,
    text_figure,
    value_at,
)

_JOB = re.compile(r"(?P<job>\S.{0,200}?): \((?:g|groupid)=\d")
_TOTALS = re.compile(
    r" +(?P<direction>read|write|trim) ?: IOPS=(?P<iops>[\d.kM]+), BW=(?P<bandwidth>\S+)"
)
_MEAN = re.compile(r" +lat \((?P<unit>\w+)\): min=.* avg= *(?P<value>[\d.k]+)")
_PERCENTILES_HEADING = re.compile(r" +(?P<of>\w+) percentiles \((?P<unit>\w+)\)")
_P99 = re.compile(r" 99\.00th=\[ *(?P<value>\d+)\]")
_NOISE = re.compile(r" +(?:READ|WRITE|TRIM): bw=| +\S+: ios=| +latency +: target=")


def read(page: Page) -> Iterator[Figure]:
    """Read fio's text report, and claim all of it."""
    job = ""
    name = ""
    percentile_unit = ""  # empty under percentiles that are not of the latency
    matched = []
    for index, line in page.unclaimed_lines():
        if started := _JOB.match(line):
            job = started["job"]
        elif not job:
            continue
        elif totals := _TOTALS.match(line):
            name = f"{job} {totals['direction']}"
            yield from text_figure(name, "IOPS", totals["iops"], index, "IOPS")
            yield from text_figure(name, "bandwidth", totals["bandwidth"], index)
        elif mean := _MEAN.match(line):
            yield from text_figure(name, "mean latency", mean["value"], index, mean["unit"])
        elif heading := _PERCENTILES_HEADING.match(line):
            percentile_unit = heading["unit"] if heading["of"] in ("clat", "lat") else ""
        elif percentile_unit and (p99 := _P99.search(line)):
            yield from text_figure(name, "p99 latency", p99["value"], index, percentile_unit)
        elif not _NOISE.match(line):
            continue
        matched.append(index)
    if matched:
        page.claim(matched[0], matched[-1] + 1)


def read_document(document: JsonDocument) -> Iterator[Figure]:
    """Read `--output-format=json`."""
    for job in objects_with(value_at(document.data, "jobs"), "jobname"):
        for direction in ("read", "write", "trim"):
            result = object_at(job, direction)
            if not result.get("io_bytes"):
                continue
            name = f"{job['jobname']} {direction}"
            mean = value_at(result, "lat_ns", "mean")
            p99 = value_at(result, "clat_ns", "percentile", "99.000000")
            yield from json_figure(name, "IOPS", result.get("iops"), document, "IOPS")
            yield from json_figure(name, "bandwidth", result.get("bw_bytes"), document, "B/s")
            yield from json_figure(name, "mean latency", mean, document, "ns")
            yield from json_figure(name, "p99 latency", p99, document, "ns")
