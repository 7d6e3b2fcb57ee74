"""Criterion, libtest and divan."""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import (
    NAME,
    apply_rules,
    join_wrapped_names,
    json_figure,
    object_at,
    text_figure,
    value_at,
)

_CRITERION_NOISE = (
    r"Benchmarking |Found \d+ outliers|\d+ \([\d.]+%\) (?:high|low)"
    r"|change:|(?:time|thrpt): +\[[-+−]"
    r"|(?:slope|mean|median) +\[|(?:No change|Change within|Performance has) "
)
_DIVAN_BRANCH = re.compile(r"(?P<indent>(?:│  |   )*+)[├╰]─ (?P<cells>.*)")
# No bar stands between a benchmark's name and its fastest time.
_DIVAN_FASTEST = re.compile(r" ++[\d.]++ [a-zµ]{1,2} *+$")


def criterion(page: Page) -> Iterator[Figure]:
    """Read Criterion's estimates of time and throughput: the middle of each three."""
    join_wrapped_names(page, r" +time: +\[[\d.]+ \w")
    rules = [
        rf"{NAME} *+time: ++\[[\d.]+ \w+ <time> ",
        r"thrpt: +\[[\d.]+ \S+ <throughput> ",
    ]
    return apply_rules(page, rules, noise=_CRITERION_NOISE)


def criterion_document(document: JsonDocument) -> list[Figure]:
    """Read one message of `cargo criterion --message-format=json`."""
    message = object_at(document.data)
    if message.get("reason") != "benchmark-complete":
        return []
    estimate = value_at(message, "typical", "estimate")
    unit = str(value_at(message, "typical", "unit"))
    return json_figure(str(message.get("id")), "time", estimate, document, unit)


def libtest(page: Page) -> Iterator[Figure]:
    """Read the results of `#[bench]`. What a benchmark prints may separate them from its name."""
    test = rf"test {NAME} ++\.\.\. "
    result = rf"(?:{test})?bench: +<time> \(\+/- [\d,.]+\)(?: = <throughput>)?"
    return apply_rules(page, [result, test])


def divan(page: Page) -> Iterator[Figure]:
    """Read the medians in divan's tree of benchmarks."""
    for start, _ in page.matching(r"\S.* fastest +│ slowest +│ median "):
        rows = page.paragraph(start + 1)
        yield from _read_divan_tree(page, rows)
        page.claim(start, rows.stop)
        page.discard("Timer precision: ")


def _read_divan_tree(page: Page, rows: range) -> Iterator[Figure]:
    """Read each branch's time, and the rates and allocations on the rows below it."""
    path: list[str] = []
    section = ""  # such as `alloc:` or `dealloc:`
    for index in rows:
        line = page.text(index)
        branch = _DIVAN_BRANCH.match(line)
        cells = (branch["cells"] if branch else line.lstrip("│ ")).split("│")
        median = cells[2].strip() if len(cells) > 2 else ""
        if branch:
            depth = len(branch["indent"]) // 3
            path[depth:] = [_DIVAN_FASTEST.sub("", cells[0]).strip()]
            section = ""
            label = "time"
        elif cells[0].strip().endswith(":"):
            section = cells[0].strip()
            continue
        elif section == "alloc:":
            label = "memory" if median.endswith("B") else "allocs"
        elif section:
            continue
        else:
            label = "bandwidth" if "B/s" in median else "throughput"
        yield from text_figure("/".join(path), label, median, index)
