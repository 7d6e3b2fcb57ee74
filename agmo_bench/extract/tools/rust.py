"""Criterion, libtest and divan."""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import at, by_rules, figure, join_wrapped_names, json_figure

_BRANCH = re.compile(r"((?:│  |   )*+)[├╰]─ (.*)")
_FASTEST = re.compile(r" ++[\d.]++ [a-zµ]{1,2} *+$")


def criterion(page: Page) -> Iterator[Figure]:
    join_wrapped_names(page, r" +time: +\[[\d.]+ \w")
    rules = [
        r"(?P<name>\S.{0,300}?) *+time: ++\[[\d.]+ \w+ <time> ",
        r"thrpt: +\[[\d.]+ \S+ <throughput> ",
    ]
    noise = (
        r"Benchmarking |Found \d+ outliers|\d+ \([\d.]+%\) (?:high|low)|change:|(?:time|thrpt): +\[[-+−]"
        r"|(?:slope|mean|median) +\[|(?:No change|Change within|Performance has) "
    )
    return by_rules(page, rules, noise=noise)


def criterion_document(document: JsonDocument) -> Iterator[Figure]:
    if at(document.data, "reason") == "benchmark-complete":
        typical = at(document.data, "typical")
        yield from json_figure(
            str(document.data.get("id")),
            "time",
            at(typical, "estimate"),
            document,
            str(at(typical, "unit")),
        )


def libtest(page: Page) -> Iterator[Figure]:
    test = r"test (?P<name>\S.{0,300}?) ++\.\.\. "
    return by_rules(
        page, [rf"(?:{test})?bench: +<time> \(\+/- [\d,.]+\)(?: = <throughput>)?", test]
    )


def divan(page: Page) -> Iterator[Figure]:
    for start, _ in page.matching(r"\S.* fastest +│ slowest +│ median "):
        path: list[str] = []
        counter = ""
        rows = page.paragraph(start + 1)
        for index in rows:
            line = page.text(index)
            branch = _BRANCH.match(line)
            cells = (branch[2] if branch else line.lstrip("│ ")).split("│")
            median = "".join(cells[2:3]).strip()
            if branch:
                path[len(branch[1]) // 3 :] = [_FASTEST.sub("", cells[0]).strip()]
                counter = ""
                yield from figure("/".join(path), "time", median, index)
            elif cells[0].strip().endswith(":"):
                counter = cells[0].strip()
            elif counter == "alloc:":
                yield from figure(
                    "/".join(path), "memory" if median.endswith("B") else "allocs", median, index
                )
            elif not counter:
                yield from figure(
                    "/".join(path), "bandwidth" if "B/s" in median else "throughput", median, index
                )
        page.claim(start, rows.stop)
        page.discard("Timer precision: ")
