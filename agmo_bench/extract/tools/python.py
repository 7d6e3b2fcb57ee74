"""pyperf, timeit and cProfile."""

from collections.abc import Iterator
from decimal import Decimal

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import at, by_rules, json_figure, records


def pyperf(page: Page) -> Iterator[Figure]:
    rules = [
        r"### (?P<name>.+) ###$",
        r"(?:(?P<name>\S.{0,300}?): )?Mean \+- std dev: <time> \+- [\d.]+ \w+$",
    ]
    noise = (
        r"\* (?:the |Not enough)|(?:Total duration|(?:Start|End) date|Raw value \w+|Number of [\w ]+|Total number of \w+"
        r"|Loop iterations[\w ]+|Minimum|Maximum|Median \+- MAD|\d+th percentile)(?: \(.*\))?: |[\d.]+ \w+: +\d+ [#|]"
        r"|(?:Run|Calibration|Warmup) \d+: |- (?:warmup|value|calibrate) \d+"
    )
    for reading in by_rules(page, rules, noise=noise):
        yield reading._replace(
            label="memory" if reading.amount.unit.endswith(("B", "bytes")) else reading.label
        )


def pyperf_document(document: JsonDocument) -> Iterator[Figure]:
    for benchmark in records(at(document.data, "benchmarks"), "runs"):
        name, unit = (
            at(benchmark, "metadata", key) or at(document.data, "metadata", key)
            for key in ("name", "unit")
        )
        runs = [
            run["values"]
            for run in records(benchmark["runs"], "values")
            if isinstance(run["values"], list)
        ]
        if values := [value for run in runs for value in run if isinstance(value, Decimal)]:
            label, unit = ("memory", "B") if unit == "byte" else ("time", "s")
            yield from json_figure(
                str(name or ""), label, round(sum(values) / len(values), 15), document, unit
            )


def timeit(page: Page) -> Iterator[Figure]:
    rules = [r"\d+ loops?, best of \d+: <time> per loop", r"<time> ± <> per loop \(mean"]
    return by_rules(page, rules, noise=r"\d+ loops? -> |raw times: |:0: UserWarning")


def cprofile(page: Page) -> Iterator[Figure]:
    """Read cProfile's report. Its rows come and go with their rank, so only the totals count."""
    rules = [r"\d+ function calls (?:\(\d+ primitive calls\) )?in <profiled time>"]
    return by_rules(
        page, rules, block=r"\d+ function calls ", noise=r"[\d/]++(?: ++\d++\.\d++){4} "
    )
