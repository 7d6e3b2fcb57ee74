"""HTTP load generators that print one summary.

Where the tool prints them, the figures are the throughput, the latency and the failures. An
`error response` has a status of 400 or more, and a `failed request` got no proper response.
"""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import (
    apply_rules,
    json_figure,
    matching_lines,
    object_at,
    value_at,
)
from agmo_bench.units import Amount

_PERCENTILES = (50, 90, 95, 99)
_OHA_UNFINISHED = "aborted due to deadline"  # requests that were under way when the test ended
_OHA_TENS = re.compile(r"\d 10 (?P<unit>sec|min) *$")
_SIEGE_UNITS = {
    "availability": "%",
    "response time": "s",
    "transaction rate": "trans/s",
    "throughput": "MiB/s",
    "failed transactions": "",
}


def _percentile_rules(unit: str = "") -> list[str]:
    """Make the rules for lines such as `99%  4.1ms`."""
    return [rf"{rank}(?:\.0+)?%%? +<p{rank} latency:{unit}> *$" for rank in _PERCENTILES]


def wrk(page: Page) -> Iterator[Figure]:
    """Read wrk's report, with the percentiles of `--latency`."""
    rules = [
        r"Running \S+ test @ (?P<hint>\S+)",
        r"Latency +<mean latency> ",
        *_percentile_rules(),
        r"Requests/sec: +<throughput:req/s>",
        r"Transfer/sec: +<bandwidth:/s>",
    ]
    failures = {
        "error responses": r"Non-2xx or 3xx responses: (\d+)",
        "socket errors": r"Socket errors: connect (\d+), read (\d+), write (\d+), timeout (\d+)",
    }
    block = r"Running \S+ test @ "
    return apply_rules(page, rules, block=block, failures=failures, binary_units=True)


def ab(page: Page) -> Iterator[Figure]:
    """Read ApacheBench's report, and drop its progress lines."""
    rules = [
        r"Document Path: +(?P<hint>\S+)",
        r"Failed requests: +<failed requests>",
        r"Requests per second: +<throughput:req/s> \[",
        r"Time per request: +<mean latency:ms> \[ms\] \(mean\)",
        r"Transfer rate: +<bandwidth:KiB/s> \[",
        *_percentile_rules("ms"),
    ]
    yield from apply_rules(
        page,
        rules,
        block="This is ApacheBench|Server Software:",
        noise=r"\d+% +\d|Total: +\d|[\d.]+ kb/s ",
        failures={"error responses": r"Non-2xx responses: +(\d+)"},
    )
    page.discard(r"(?:Completed|Finished) \d+ requests")


def hey(page: Page) -> Iterator[Figure]:
    """Read the summary of hey or oha. Among oha's units are `10 sec` and `10 min`."""
    for start, _ in page.matching(r"Response time (?:histogram|distribution) \(.* only\):"):
        # These are the same percentiles again, for some status codes.
        page.claim(start, page.paragraph(start).stop)
    rules = [
        r"Success rate:\s+<success rate>",
        r"Average:\s+<mean latency>",
        r"Requests/sec:\s+<throughput:req/s>",
        r"Size/sec:\s+<bandwidth:/s>",
    ]
    for rank in _PERCENTILES:
        rules.append(rf"{rank}(?:\.0+)?%%? in <p{rank} latency>(?: 10 \w+)?\.? *$")
    figures = apply_rules(
        page,
        rules,
        block=r"Summary:$",
        noise=r"\[\d+\]\s|[\w+ -]+:\s+(?:[\d.]+ (?:10 )?\w+, ){2}|[\d.]+%%? in ",
        requires=r"\s+Requests/sec:\t",
        failures={
            "error responses": r"\[[45]\d\d\]\s+(\d+) responses",
            "failed requests": rf"\[(\d+)\]\s+(?!\d+ responses|{_OHA_UNFINISHED})\S",
        },
    )
    for figure in figures:
        tens = _OHA_TENS.search(page.lines[figure.line])
        if tens and figure.label.endswith("latency"):
            amount = figure.amount._replace(value=figure.amount.value * 10, unit=tens["unit"])
            figure = figure._replace(amount=amount)
        yield figure


def hey_document(document: JsonDocument) -> Iterator[Figure]:
    """Read oha's JSON."""
    data = document.data
    summary = object_at(data, "summary")
    success = summary.get("successRate")
    if not isinstance(success, Decimal):
        return
    statuses = object_at(data, "statusCodeDistribution")
    errors = object_at(data, "errorDistribution")
    error_responses = _sum_numbers(statuses[code] for code in statuses if code >= "400")
    failed_requests = _sum_numbers(errors[text] for text in errors if text != _OHA_UNFINISHED)
    yield from json_figure("", "success rate", success * 100, document, "%")
    yield from json_figure("", "error responses", error_responses, document)
    yield from json_figure("", "failed requests", failed_requests, document)
    yield from json_figure("", "mean latency", summary.get("average"), document, "s")
    yield from json_figure("", "throughput", summary.get("requestsPerSec"), document, "req/s")
    yield from json_figure("", "bandwidth", summary.get("sizePerSec"), document, "B/s")
    for rank in _PERCENTILES:
        latency = value_at(data, "latencyPercentiles", f"p{rank}")
        yield from json_figure("", f"p{rank} latency", latency, document, "s")


def _sum_numbers(values: Iterable[object]) -> Decimal:
    return sum((value for value in values if isinstance(value, Decimal)), Decimal(0))


def bombardier(page: Page) -> Iterator[Figure]:
    """Read bombardier's statistics. What it calls throughput is the bandwidth."""
    rules = [
        r"Reqs/sec +<throughput:req/s> ",
        r"Latency +<mean latency> ",
        *_percentile_rules(),
        r"Throughput: +<bandwidth>",
    ]
    failures = {
        "error responses": r"1xx - .* 4xx - (\d+), 5xx - (\d+)",
        "failed requests": r"others - (\d+)",
    }
    block = r"Statistics +Avg +Stdev"
    return apply_rules(page, rules, block=block, failures=failures, binary_units=True)


def vegeta(page: Page) -> Iterator[Figure]:
    """Read `vegeta report`, and work out the failure rate from the success rate."""
    latencies = (
        r"Latencies +\[min, mean, 50, 90, 95, 99, max\] +<>, "
        r"<mean latency>, <p50 latency>, <p90 latency>, <p95 latency>, <p99 latency>"
    )
    latencies_without_p90 = (
        r"Latencies +(?:\[min, mean, 50, 95, 99, max\] +<>, |\[mean, 50, 95, 99, max\] +)"
        r"<mean latency>, <p50 latency>, <p95 latency>, <p99 latency>"
    )
    rules = [
        r"Requests +\[total, rate, throughput\] +<>, <>, <throughput:req/s>",
        latencies,
        latencies_without_p90,
        r"Success +\[ratio\] +<success rate>",
    ]
    noise = r"Status Codes |(?:Get|Post|Put) \S+: "
    for figure in apply_rules(page, rules, block=r"Requests +\[total, rate", noise=noise):
        yield figure
        if figure.label == "success rate":
            failed = Amount(100 - figure.amount.value, "%")
            yield figure._replace(label="failure rate", amount=failed)


def vegeta_document(document: JsonDocument) -> Iterator[Figure]:
    """Read `vegeta report -type=json`."""
    latencies = object_at(document.data, "latencies")
    success = value_at(document.data, "success")
    if latencies.get("99th") is None or not isinstance(success, Decimal):
        return
    yield from json_figure(
        "", "throughput", value_at(document.data, "throughput"), document, "req/s"
    )
    yield from json_figure("", "success rate", success * 100, document, "%")
    yield from json_figure("", "failure rate", 100 - success * 100, document, "%")
    yield from json_figure("", "mean latency", latencies.get("mean"), document, "ns")
    for rank in _PERCENTILES:
        yield from json_figure("", f"p{rank} latency", latencies.get(f"{rank}th"), document, "ns")


def artillery(page: Page) -> Iterator[Figure]:
    """Read Artillery's summary, and drop the reports for each period."""
    rules = [
        r"(?P<name>http)\.request_rate: \.++ <request_rate>",
        r"(?P<name>vusers)\.failed: \.++ <failed>",
        r"(?P<name>[\w./]++):$",
    ]
    rules += [rf"{label}: \.++ <{label}:ms>" for label in ("mean", "median", "p95", "p99")]
    failures = {
        "error responses": r"http\.codes\.[45]\d\d: \.+ (\d+)",
        "failed requests": r"errors\..*: \.+ (\d+)",
    }
    yield from apply_rules(page, rules, block="Summary report @", failures=failures)
    page.discard(
        r"Metrics for period|Phase (?:started|completed)|All VUs finished| *[\w./]+:(?: \.{3}|$)"
    )


def gatling(page: Page) -> Iterator[Figure]:
    """Read the totals under Gatling's `Global Information`."""
    gap = r"(?: \(ms\))?[ |]++"
    rules = [
        rf"> mean response time{gap}<mean response time:ms> ",
        rf"> mean (?:requests/sec|throughput \(rps\)){gap}<throughput:req/s> ",
        r"> (?:failed|KO) ++<failed requests> ++\(",
    ]
    for rank in _PERCENTILES:
        rules.append(rf"> response time {rank}th percentile{gap}<p{rank} response time:ms> ")
    return apply_rules(page, rules, block="---- Global Information")


def h2load(page: Page) -> Iterator[Figure]:
    """Read h2load's totals, and its mean times for a request and to the first byte."""
    rules = [
        r"finished in <>, <throughput>, <bandwidth>",
        r"requests: .* <failed requests> failed",
        r"time for request: ++<> ++<> ++<mean request time> ",
        r"time to 1st byte: ++<> ++<> ++<mean 1st byte time> ",
    ]
    return apply_rules(
        page,
        rules,
        block=r"finished in \S+, \S+ req/s",
        noise=r"req/s +: ",
        failures={"error responses": r"status codes: .* (\d+) 4xx, (\d+) 5xx"},
        binary_units=True,
    )


def httperf(page: Page) -> Iterator[Figure]:
    """Read httperf's rates and times, for connections and for requests."""
    rules = [
        r"Connection rate: <connection rate> ",
        r"Request rate: <request rate> ",
        r"Connection time \[ms\]: min [\d.]+ avg <mean connection time:ms> max",
        r"Reply time \[ms\]: response <reply time:ms> transfer",
        r"Net I/O: <bandwidth> ",
    ]
    return apply_rules(
        page,
        rules,
        block="Maximum connect burst length",
        noise="Errors: ",
        failures={
            "error responses": r"Reply status: .* 4xx=(\d+) 5xx=(\d+)",
            "failed requests": r"Errors: total (\d+)",
        },
        binary_units=True,
    )


def siege(page: Page) -> Iterator[Figure]:
    """Read siege's summary, and work out the error responses from two of its counts."""
    rules = [rf"{label.capitalize()}:\s++<{label}>" for label in _SIEGE_UNITS]
    rules += [r"Transactions:\s++<transactions> hits", r"Successful transactions:\s++<successful>"]
    block = r"Transactions:\s+\d+ hits"
    noise = "Shortest transaction:"
    transactions = None
    for figure in apply_rules(page, rules, block=block, noise=noise, binary_units=True):
        if figure.label == "transactions":
            transactions = figure.amount.value
        elif figure.label == "successful":
            yield from _siege_errors(transactions, figure.amount.value, figure.line)
        else:
            yield figure


def siege_document(document: JsonDocument) -> Iterator[Figure]:
    """Read siege's summary as JSON."""
    data = object_at(document.data)
    if data.get("longest_transaction") is None:
        return
    for label, unit in _SIEGE_UNITS.items():
        yield from json_figure("", label, data.get(label.replace(" ", "_")), document, unit)
    successful = data.get("successful_transactions")
    yield from _siege_errors(data.get("transactions"), successful, document.line)


def _siege_errors(transactions: object, successful: object, line: int) -> Iterator[Figure]:
    """Count the responses that were not successful. siege does not count a 404 as failed."""
    if isinstance(transactions, Decimal) and isinstance(successful, Decimal):
        errors = max(transactions - successful, Decimal(0))
        yield given("", "error responses", Amount(errors), line, "lower")


def jmeter(page: Page) -> Iterator[Figure]:
    """Read JMeter's summary. Each `=` line sums up the run so far, so only the last one counts."""
    summary = r".{0,200}? [+=] +\d+ in +[\d:.s]+ = "
    for index in matching_lines(page, summary)[:-1]:
        page.claim(index)
    figures = r" *<throughput> Avg: +<avg latency:ms> Min:.* Err: +\d+ \(<error rate>\)"
    return apply_rules(page, [summary + figures], localised=True)
