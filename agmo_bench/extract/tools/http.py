"""HTTP load generators that print one summary."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal

from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import at, by_rules, json_figure
from agmo_bench.units import Amount

PERCENTILES = (50, 90, 95, 99)
_OUT_OF_TIME = "aborted due to deadline"  # oha's requests that were under way when the test ended
_TENS = re.compile(r"\d 10 (sec|min) *$")


def _percentiles(after: str, unit: str = "") -> list[str]:
    return [rf"{rank}(?:\.0+)?%%?{after}<p{rank} latency:{unit}> *$" for rank in PERCENTILES]


def wrk(page: Page) -> Iterator[Figure]:
    rules = [
        r"Running \S+ test @ (?P<hint>\S+)",
        r"Latency +<mean latency> ",
        *_percentiles(" +"),
        r"Requests/sec: +<throughput:req/s>",
        r"Transfer/sec: +<bandwidth:/s>",
    ]
    return by_rules(
        page,
        rules,
        block=r"Running \S+ test @ ",
        powers_of_two=True,
        failures={
            "error responses": r"Non-2xx or 3xx responses: (\d+)",
            "socket errors": r"Socket errors: connect (\d+), read (\d+), write (\d+), timeout (\d+)",
        },
    )


def ab(page: Page) -> Iterator[Figure]:
    rules = [
        r"Document Path: +(?P<hint>\S+)",
        r"Failed requests: +<failed requests>",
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
        failures={"error responses": r"Non-2xx responses: +(\d+)"},
    )
    page.discard(r"(?:Completed|Finished) \d+ requests")


def hey(page: Page) -> Iterator[Figure]:
    """oha prints the same summary. Among its units are `10 sec` and `10 min`."""
    rules = [
        r"Success rate:\s+<success rate>",
        r"Average:\s+<mean latency>",
        r"Requests/sec:\s+<throughput:req/s>",
        r"Size/sec:\s+<bandwidth:/s>",
        *(rf"{rank}(?:\.0+)?%%? in <p{rank} latency>(?: 10 \w+)?\.? *$" for rank in PERCENTILES),
    ]
    noise = r"\[\d+\]\s|[\w+ -]+:\s+(?:[\d.]+ (?:10 )?\w+, ){2}|[\d.]+%%? in "
    for start, _ in page.matching(r"Response time (?:histogram|distribution) \(.* only\):"):
        # The same percentiles again, for some status codes.
        page.claim(start, page.paragraph(start).stop)
    failures = {
        "error responses": r"\[[45]\d\d\]\s+(\d+) responses",
        "failed requests": rf"\[(\d+)\]\s+(?!\d+ responses|{_OUT_OF_TIME})\S",
    }
    for reading in by_rules(
        page,
        rules,
        block=r"Summary:$",
        noise=noise,
        requires=r"\s+Requests/sec:\t",
        failures=failures,
    ):
        amount = reading.amount
        if reading.label.endswith("latency") and (tens := _TENS.search(page.lines[reading.line])):
            amount = amount._replace(value=amount.value * 10, unit=tens[1])
        yield reading._replace(amount=amount)


def _total(counts: object, is_a_failure: Callable[[str], bool]) -> Decimal:
    """Sum the counts in a JSON object, under the keys that stand for failures."""
    items = counts.items() if isinstance(counts, dict) else ()
    failed = (count for key, count in items if is_a_failure(key) and isinstance(count, Decimal))
    return sum(failed, Decimal(0))


def hey_document(document: JsonDocument) -> Iterator[Figure]:
    summary = at(document.data, "summary")
    if isinstance(success := at(summary, "successRate"), Decimal):
        yield from json_figure("", "success rate", success * 100, document, "%")
        statuses = _total(at(document.data, "statusCodeDistribution"), lambda code: code >= "400")
        errors = _total(at(document.data, "errorDistribution"), lambda text: text != _OUT_OF_TIME)
        yield from json_figure("", "error responses", statuses, document)
        yield from json_figure("", "failed requests", errors, document)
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


def bombardier(page: Page) -> Iterator[Figure]:
    rules = [
        r"Reqs/sec +<throughput:req/s> ",
        r"Latency +<mean latency> ",
        *_percentiles(" +"),
        r"Throughput: +<bandwidth>",
    ]
    failures = {
        "error responses": r"1xx - .* 4xx - (\d+), 5xx - (\d+)",
        "failed requests": r"others - (\d+)",
    }
    block = r"Statistics +Avg +Stdev"
    return by_rules(page, rules, block=block, powers_of_two=True, failures=failures)


def vegeta(page: Page) -> Iterator[Figure]:
    rules = [
        r"Requests +\[total, rate, throughput\] +<>, <>, <throughput:req/s>",
        r"Latencies +\[min, mean, 50, 90, 95, 99, max\] +<>, <mean latency>, <p50 latency>, <p90 latency>, <p95 latency>, <p99 latency>",
        r"Latencies +(?:\[min, mean, 50, 95, 99, max\] +<>, |\[mean, 50, 95, 99, max\] +)"
        r"<mean latency>, <p50 latency>, <p95 latency>, <p99 latency>",
        r"Success +\[ratio\] +<success rate>",
    ]
    noise = r"Status Codes |(?:Get|Post|Put) \S+: "
    for reading in by_rules(page, rules, block=r"Requests +\[total, rate", noise=noise):
        yield reading
        if reading.label == "success rate":
            failed = Amount(100 - reading.amount.value, "%")
            yield reading._replace(label="failure rate", amount=failed)


def vegeta_document(document: JsonDocument) -> Iterator[Figure]:
    if at(document.data, "latencies", "99th") is not None and isinstance(
        success := at(document.data, "success"), Decimal
    ):
        yield from json_figure("", "throughput", at(document.data, "throughput"), document, "req/s")
        yield from json_figure("", "success rate", success * 100, document, "%")
        yield from json_figure("", "failure rate", 100 - success * 100, document, "%")
        for label, key in {
            "mean": "mean",
            **{f"p{rank}": f"{rank}th" for rank in PERCENTILES},
        }.items():
            yield from json_figure(
                "", f"{label} latency", at(document.data, "latencies", key), document, "ns"
            )


def artillery(page: Page) -> Iterator[Figure]:
    """Read Artillery's summary, and not the reports for each period."""
    rules = [
        r"(?P<name>http)\.request_rate: \.++ <request_rate>",
        r"(?P<name>vusers)\.failed: \.++ <failed>",
        r"(?P<name>[\w./]++):$",
        *(rf"{figure}: \.++ <{figure}:ms>" for figure in ("mean", "median", "p95", "p99")),
    ]
    failures = {
        "error responses": r"http\.codes\.[45]\d\d: \.+ (\d+)",
        "failed requests": r"errors\..*: \.+ (\d+)",
    }
    yield from by_rules(page, rules, block="Summary report @", failures=failures)
    page.discard(
        r"Metrics for period|Phase (?:started|completed)|All VUs finished| *[\w./]+:(?: \.{3}|$)"
    )


def gatling(page: Page) -> Iterator[Figure]:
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


def h2load(page: Page) -> Iterator[Figure]:
    rules = [
        r"finished in <>, <throughput>, <bandwidth>",
        r"requests: .* <failed requests> failed",
        *(
            rf"time {what}: ++<> ++<> ++<mean {name} time> "
            for what, name in (("for request", "request"), ("to 1st byte", "1st byte"))
        ),
    ]
    return by_rules(
        page,
        rules,
        block=r"finished in \S+, \S+ req/s",
        noise=r"req/s +: ",
        powers_of_two=True,
        failures={"error responses": r"status codes: .* (\d+) 4xx, (\d+) 5xx"},
    )


def httperf(page: Page) -> Iterator[Figure]:
    rules = [
        *(rf"{what.title()} rate: <{what} rate> " for what in ("connection", "request")),
        r"Connection time \[ms\]: min [\d.]+ avg <mean connection time:ms> max",
        r"Reply time \[ms\]: response <reply time:ms> transfer",
        r"Net I/O: <bandwidth> ",
    ]
    return by_rules(
        page,
        rules,
        block="Maximum connect burst length",
        noise="Errors: ",
        powers_of_two=True,
        failures={
            "error responses": r"Reply status: .* 4xx=(\d+) 5xx=(\d+)",
            "failed requests": r"Errors: total (\d+)",
        },
    )


_SIEGE = {
    "availability": "%",
    "response time": "s",
    "transaction rate": "trans/s",
    "throughput": "MiB/s",
    "failed transactions": "",
}


def _siege_errors(transactions: object, successful: object, line: int) -> Iterator[Figure]:
    """Count the answers that are no success. siege calls a 404 neither successful nor failed."""
    if isinstance(transactions, Decimal) and isinstance(successful, Decimal):
        errors = max(transactions - successful, Decimal(0))
        yield given("", "error responses", Amount(errors), line, "lower")


def siege(page: Page) -> Iterator[Figure]:
    rules = [rf"{label.capitalize()}:\s++<{label}>" for label in _SIEGE]
    rules += [r"Transactions:\s++<transactions> hits", r"Successful transactions:\s++<successful>"]
    figures = by_rules(
        page,
        rules,
        block=r"Transactions:\s+\d+ hits",
        noise="Shortest transaction:",
        powers_of_two=True,
    )
    transactions = None
    for figure in figures:
        if figure.label == "transactions":
            transactions = figure.amount.value
        elif figure.label == "successful":
            yield from _siege_errors(transactions, figure.amount.value, figure.line)
        else:
            yield figure


def siege_document(document: JsonDocument) -> Iterator[Figure]:
    data = document.data
    if at(data, "longest_transaction") is None:
        return
    for label, unit in _SIEGE.items():
        yield from json_figure("", label, at(data, label.replace(" ", "_")), document, unit)
    successful = at(data, "successful_transactions")
    yield from _siege_errors(at(data, "transactions"), successful, document.line)


def jmeter(page: Page) -> Iterator[Figure]:
    """Read JMeter's summary. Each `=` line sums up the run so far, so only the last one counts."""
    summary = r".{0,200}? [+=] +\d+ in +[\d:.s]+ = "
    for index, _ in list(page.matching(summary))[:-1]:
        page.claim(index)
    figures = r" *<throughput> Avg: +<avg latency:ms> Min:.* Err: +\d+ \(<error rate>\)"
    return by_rules(page, [summary + figures], localised=True)
