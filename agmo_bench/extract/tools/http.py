"""HTTP load generators that print one summary."""

import re
from collections.abc import Iterator
from decimal import Decimal

from agmo_bench.extract.layout.documents import Document
from agmo_bench.extract.page import Page, Reading
from agmo_bench.extract.tools.rules import at, by_rules, json_figure

PERCENTILES = (50, 90, 95, 99)
_TENS = re.compile(r"\d 10 (sec|min) *$")


def _percentiles(after: str, unit: str = "") -> list[str]:
    return [rf"{rank}(?:\.0+)?%%?{after}<p{rank} latency:{unit}> *$" for rank in PERCENTILES]


def wrk(page: Page) -> Iterator[Reading]:
    rules = [
        r"Running \S+ test @ (?P<hint>\S+)",
        r"Latency +<mean latency> ",
        *_percentiles(" +"),
        r"Non-2xx or 3xx responses: <error responses>",
        r"Requests/sec: +<throughput:req/s>",
        r"Transfer/sec: +<bandwidth:/s>",
    ]
    return by_rules(
        page,
        rules,
        block=r"Running \S+ test @ ",
        powers_of_two=True,
        zero_if_absent="error responses",
    )


def ab(page: Page) -> Iterator[Reading]:
    rules = [
        r"Document Path: +(?P<hint>\S+)",
        r"Failed requests: +<failed requests>",
        r"Non-2xx responses: +<error responses>",
        r"Requests per second: +<throughput:req/s> \[",
        r"Time per request: +<mean latency:ms> \[ms\] \(mean\)",
        r"Transfer rate: +<bandwidth:KiB/s> \[",
        *_percentiles(" +", "ms"),
    ]
    noise = r"\d+% +\d|Total: +\d|[\d.]+ kb/s "
    yield from by_rules(
        page,
        rules,
        block="This is ApacheBench|Server Software:",
        noise=noise,
        zero_if_absent="error responses",
    )
    page.discard(r"(?:Completed|Finished) \d+ requests")


def hey(page: Page) -> Iterator[Reading]:
    """oha prints the same summary. Among its units are `10 sec` and `10 min`."""
    rules = [
        r"Success rate:\s+<success rate>",
        r"Average:\s+<mean latency>",
        r"Requests/sec:\s+<throughput:req/s>",
        r"Size/sec:\s+<bandwidth:/s>",
        *(rf"{rank}(?:\.0+)?%%? in <p{rank} latency>(?: 10 \w+)? *$" for rank in PERCENTILES),
    ]
    noise = r"\[\d+\]\s|[\w+ -]+:\s+(?:[\d.]+ (?:10 )?\w+, ){2}|[\d.]+%%? in "
    for start, _ in page.matching(r"Response time (?:histogram|distribution) \(.* only\):"):
        page.claim(
            start, page.paragraph(start).stop
        )  # the same percentiles again, for some status codes
    for reading in by_rules(
        page, rules, block=r"Summary:$", noise=noise, requires=r"\s+Requests/sec:\t"
    ):
        if tens := _TENS.search(page.lines[reading.line]):
            reading.amount = reading.amount._replace(value=reading.amount.value * 10, unit=tens[1])
        yield reading


def hey_document(document: Document) -> Iterator[Reading]:
    summary = at(document.data, "summary")
    if isinstance(success := at(summary, "successRate"), Decimal):
        yield from json_figure("", "success rate", success * 100, document, "%")
        for label, key, unit in (
            ("mean latency", "average", "s"),
            ("throughput", "requestsPerSec", "req/s"),
            ("bandwidth", "sizePerSec", "B/s"),
        ):
            yield from json_figure("", label, at(summary, key), document, unit)
        for rank in PERCENTILES:
            yield from json_figure(
                "",
                f"p{rank} latency",
                at(document.data, "latencyPercentiles", f"p{rank}"),
                document,
                "s",
            )


def bombardier(page: Page) -> Iterator[Reading]:
    rules = [
        r"Reqs/sec +<throughput:req/s> ",
        r"Latency +<mean latency> ",
        *_percentiles(" +"),
        r"Throughput: +<bandwidth>",
    ]
    return by_rules(page, rules, block=r"Statistics +Avg +Stdev", powers_of_two=True)


def vegeta(page: Page) -> Iterator[Reading]:
    rules = [
        r"Requests +\[total, rate, throughput\] +<>, <>, <throughput:req/s>",
        r"Latencies +\[min, mean, 50, 90, 95, 99, max\] +<>, <mean latency>, <p50 latency>, <p90 latency>, <p95 latency>, <p99 latency>",
        r"Latencies +(?:\[min, mean, 50, 95, 99, max\] +<>, |\[mean, 50, 95, 99, max\] +)"
        r"<mean latency>, <p50 latency>, <p95 latency>, <p99 latency>",
        r"Success +\[ratio\] +<success rate>",
    ]
    return by_rules(
        page, rules, block=r"Requests +\[total, rate", noise=r"Status Codes |(?:Get|Post|Put) \S+: "
    )


def vegeta_document(document: Document) -> Iterator[Reading]:
    if at(document.data, "latencies", "99th") is not None and isinstance(
        success := at(document.data, "success"), Decimal
    ):
        yield from json_figure("", "throughput", at(document.data, "throughput"), document, "req/s")
        yield from json_figure("", "success rate", success * 100, document, "%")
        for label, key in {
            "mean": "mean",
            **{f"p{rank}": f"{rank}th" for rank in PERCENTILES},
        }.items():
            yield from json_figure(
                "", f"{label} latency", at(document.data, "latencies", key), document, "ns"
            )


def artillery(page: Page) -> Iterator[Reading]:
    """Its summary, and not the reports for each period."""
    rules = [
        r"(?P<name>http)\.request_rate: \.++ <request_rate>",
        r"(?P<name>vusers)\.failed: \.++ <failed>",
        r"(?P<name>[\w./]++):$",
        *(rf"{figure}: \.++ <{figure}:ms>" for figure in ("mean", "median", "p95", "p99")),
    ]
    yield from by_rules(page, rules, block="Summary report @")
    page.discard(
        r"Metrics for period|Phase (?:started|completed)|All VUs finished| *[\w./]+:(?: \.{3}|$)"
    )


def gatling(page: Page) -> Iterator[Reading]:
    value = r"(?: \(ms\))?[ |]++"
    rules = [
        rf"> mean response time{value}<mean response time:ms> ",
        *(
            rf"> response time {rank}th percentile{value}<p{rank} response time:ms> "
            for rank in PERCENTILES
        ),
        rf"> mean (?:requests/sec|throughput \(rps\)){value}<throughput:req/s> ",
        r"> (?:failed|KO) ++<failed requests> ++\(",
    ]
    return by_rules(page, rules, block="---- Global Information")


def h2load(page: Page) -> Iterator[Reading]:
    rules = [
        r"finished in <>, <throughput>, <bandwidth>",
        r"requests: .* <failed requests> failed",
        *(
            rf"time {what}: ++<> ++<> ++<mean {name} time> "
            for what, name in (("for request", "request"), ("to 1st byte", "1st byte"))
        ),
    ]
    return by_rules(
        page, rules, block=r"finished in \S+, \S+ req/s", noise=r"req/s +: ", powers_of_two=True
    )


def httperf(page: Page) -> Iterator[Reading]:
    rules = [
        *(rf"{what.title()} rate: <{what} rate> " for what in ("connection", "request")),
        r"Connection time \[ms\]: min [\d.]+ avg <mean connection time:ms> max",
        r"Reply time \[ms\]: response <reply time:ms> transfer",
        r"Net I/O: <bandwidth> ",
    ]
    return by_rules(
        page, rules, block="Maximum connect burst length", noise="Errors: ", powers_of_two=True
    )


_SIEGE = {
    "availability": "%",
    "response time": "s",
    "transaction rate": "trans/s",
    "throughput": "MiB/s",
    "failed transactions": "",
}


def siege(page: Page) -> Iterator[Reading]:
    rules = [rf"{label.capitalize()}:\s++<{label}>" for label in _SIEGE]
    return by_rules(
        page,
        rules,
        block=r"Transactions:\s+\d+ hits",
        noise="Shortest transaction:",
        powers_of_two=True,
    )


def siege_document(document: Document) -> Iterator[Reading]:
    for label, unit in (
        _SIEGE.items() if at(document.data, "longest_transaction") is not None else ()
    ):
        yield from json_figure(
            "", label, at(document.data, label.replace(" ", "_")), document, unit
        )


def jmeter(page: Page) -> Iterator[Reading]:
    """Each `=` line sums up the run so far, so only the last one counts."""
    summary = r".{0,200}? [+=] +\d+ in +[\d:.s]+ = "
    for index, _ in list(page.matching(summary))[:-1]:
        page.claim(index)
    figures = r" *<throughput> Avg: +<avg latency:ms> Min:.* Err: +\d+ \(<error rate>\)"
    return by_rules(page, [summary + figures], localised=True)
