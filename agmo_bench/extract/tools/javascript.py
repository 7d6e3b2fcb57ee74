"""Benchmark.js, mitata and Deno."""

from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import (
    NAME,
    add_hints,
    apply_rules,
    json_figure,
    objects_with,
    value_at,
)

_RANKING = r"(?i:summary)$|[\d.]+x (?:faster|slower) than "


def benchmarkjs(page: Page) -> Iterator[Figure]:
    """Read lines such as `parse x 1,200 ops/sec ±1.10% (90 runs sampled)`."""
    return apply_rules(page, [rf"{NAME} x <throughput> (?:±|\+/-).* sampled\)"], localised=True)


def mitata(page: Page) -> Iterator[Figure]:
    """Read mitata's average time for each benchmark."""
    rules = [r"• (?P<hint>.+)", rf"{NAME} ++<time>(?<=/iter) "]
    block = r"benchmark +(?:avg|time \(avg\)) +\(min … max\)"
    yield from apply_rules(page, rules, block=block, noise=rf"(?:gc)?\(.* … |{_RANKING}")
    page.discard("clk: ")


def deno(page: Page) -> Iterator[Figure]:
    """Read the average time and the throughput from the table of `deno bench`."""
    rules = [
        r"group (?P<hint>.+)",
        rf"(?:\| )?{NAME} ++(?:\| ++)?<time>[ |]++<throughput:iter/s>[ |]++\(.* … ",
    ]
    block = r"(?:\| )?benchmark[ |]+time(?:/iter)? \(avg\)[ |]+iter/s"
    return apply_rules(page, rules, block=block, noise=_RANKING)


def deno_document(document: JsonDocument) -> Iterator[Figure]:
    """Read `deno bench --json`."""
    for bench in objects_with(value_at(document.data, "benches"), "name", "results"):
        name = str(bench["name"])
        group = str(bench.get("group") or "")
        for result in objects_with(bench["results"], "ok"):
            average = value_at(result, "ok", "avg")
            yield from add_hints(json_figure(name, "time", average, document, "ns"), group)
