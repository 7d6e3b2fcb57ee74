"""Benchmark.js, mitata and Deno."""

from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import NAME, at, by_rules, json_figure, records

_RANKING = r"(?i:summary)$|[\d.]+x (?:faster|slower) than "


def benchmarkjs(page: Page) -> Iterator[Figure]:
    return by_rules(page, [rf"{NAME} x <throughput> (?:±|\+/-).* sampled\)"], localised=True)


def mitata(page: Page) -> Iterator[Figure]:
    rules = [r"• (?P<hint>.+)", rf"{NAME} ++<time>(?<=/iter) "]
    yield from by_rules(
        page,
        rules,
        block=r"benchmark +(?:avg|time \(avg\)) +\(min … max\)",
        noise=rf"(?:gc)?\(.* … |{_RANKING}",
    )
    page.discard("clk: ")


def deno(page: Page) -> Iterator[Figure]:
    rules = [
        r"group (?P<hint>.+)",
        rf"(?:\| )?{NAME} ++(?:\| ++)?<time>[ |]++<throughput:iter/s>[ |]++\(.* … ",
    ]
    return by_rules(
        page,
        rules,
        block=r"(?:\| )?benchmark[ |]+time(?:/iter)? \(avg\)[ |]+iter/s",
        noise=_RANKING,
    )


def deno_document(document: JsonDocument) -> Iterator[Figure]:
    for bench in records(at(document.data, "benches"), "name", "results"):
        for result in records(bench["results"], "ok"):
            for reading in json_figure(
                str(bench["name"]), "time", at(result, "ok", "avg"), document, "ns"
            ):
                yield reading.with_hints(str(bench.get("group") or ""))
