"""pyperf, timeit and cProfile."""

from collections.abc import Iterator
from decimal import Decimal

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import (
    NAME,
    apply_rules,
    json_figure,
    object_at,
    objects_with,
    value_at,
)

_PYPERF_NOISE = (
    r"\* (?:the |Not enough)"  # warnings
    # The lines of `pyperf stats`.
    r"|(?:Total duration|(?:Start|End) date|Raw value \w+|Number of [\w ]+|Total number of \w+"
    r"|Loop iterations[\w ]+|Minimum|Maximum|Median \+- MAD|\d+th percentile)(?: \(.*\))?: "
    r"|[\d.]+ \w+: +\d+ [#|]"  # a histogram
    r"|(?:Run|Calibration|Warmup) \d+: |- (?:warmup|value|calibrate) \d+"  # each run
)


def pyperf(page: Page) -> Iterator[Figure]:
    """Read pyperf's mean for each benchmark, which is a time or an amount of memory."""
    rules = [
        r"### (?P<name>.+) ###$",
        rf"(?:{NAME}: )?Mean \+- std dev: <time> \+- [\d.]+ \w+$",
    ]
    for figure in apply_rules(page, rules, noise=_PYPERF_NOISE):
        is_memory = figure.amount.unit.endswith(("B", "bytes"))
        yield figure._replace(label="memory") if is_memory else figure


def pyperf_document(document: JsonDocument) -> Iterator[Figure]:
    """Read pyperf's JSON, and work out each benchmark's mean."""
    shared = object_at(document.data, "metadata")
    for benchmark in objects_with(value_at(document.data, "benchmarks"), "runs"):
        values = []
        for run in objects_with(benchmark["runs"], "values"):
            if isinstance(run["values"], list):
                values += [value for value in run["values"] if isinstance(value, Decimal)]
        if not values:
            continue
        mean = round(sum(values) / len(values), 15)
        metadata = object_at(benchmark, "metadata")
        name = str(metadata.get("name") or shared.get("name") or "")
        unit = metadata.get("unit") or shared.get("unit")
        if unit == "byte":
            yield from json_figure(name, "memory", mean, document, "B")
        else:
            yield from json_figure(name, "time", mean, document, "s")


def timeit(page: Page) -> Iterator[Figure]:
    """Read the time per loop, from `python -m timeit` or IPython's `%timeit`."""
    rules = [r"\d+ loops?, best of \d+: <time> per loop", r"<time> ± <> per loop \(mean"]
    return apply_rules(page, rules, noise=r"\d+ loops? -> |raw times: |:0: UserWarning")


def cprofile(page: Page) -> Iterator[Figure]:
    """Read cProfile's total time. Its rows come and go with their rank, so they are dropped."""
    rules = [r"\d+ function calls (?:\(\d+ primitive calls\) )?in <profiled time>"]
    row = r"[\d/]++(?: ++\d++\.\d++){4} "
    return apply_rules(page, rules, block=r"\d+ function calls ", noise=row)
