"""What github-action-benchmark stored of each tool, put back into the form that our reader of that
tool takes.

So a history has the names, units and directions of the live output.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from decimal import Context, Decimal
from itertools import groupby
from typing import NamedTuple

from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.layout.documents import JsonDocument, json_amount
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools import benchmarkdotnet, go, google_benchmark, jmh, pytest_benchmark
from agmo_bench.rows.matching import CUT
from agmo_bench.units import Amount, kind_of, parse_number

_GO_NAME = re.compile(r"(?:Benchmark)?(\S+)(?: \((\S+)\))?( - \S+)?")
_DOTNET_ARGUMENT = re.compile(r'(\w+): (?:"(.*?)"|(.*?))(?:, (?=\w+: )|\)$)')


class ActionResult(NamedTuple):
    name: str
    value: Decimal
    unit: str
    extra: str

    @property
    def amount(self) -> Amount:
        return json_amount(self.value, self.unit) or Amount(self.value)


def _as_given(benches: list[ActionResult]) -> Iterable[Figure]:
    return [given("", bench.name, bench.amount, 0) for bench in benches]


def _numbered(readings: Iterable[Figure]) -> Iterator[Figure]:
    """The action drops what tells benchmarks of one name apart, such as a test case or a job.

    They are no repeats.
    """
    seen: Counter[object] = Counter()
    for reading in readings:
        seen[key := (reading.name, reading.hints)] += 1
        yield (
            reading
            if seen[key] == 1
            else reading._replace(parameters=(*reading.parameters, f"#{seen[key]}"))
        )


def _one_figure(benches: list[ActionResult]) -> Iterable[Figure]:
    labels = {"time": "time", "rate": "throughput"}
    return _numbered(
        given(b.name, labels.get(kind_of(b.amount.unit), ""), b.amount, 0) for b in benches
    )


def _go(benches: list[ActionResult]) -> Iterable[Figure]:
    """The package is stored only where there are several, and only by newer versions."""
    parsed = [(name, bench) for bench in benches if (name := _GO_NAME.fullmatch(bench.name))]
    lines = []
    seen: Counter[object] = Counter()
    for (name, package), group in groupby(parsed, key=lambda pair: pair[0].group(1, 2)):
        # Repeats follow one another. A name that comes back later is another package's.
        seen[name, package] += 1
        number = f"#{seen[name, package]}" if seen[name, package] > 1 else ""
        own = [(bool(match[3]), bench) for match, bench in group]
        # A line of several figures has the rest of the line as its unit, and its figures may be
        # listed again.
        has_whole_lines = any(len(bench.unit.split()) > 1 for _, bench in own)
        lines.append(f"pkg: {package or CUT}")
        for is_part, bench in own:
            procs = re.search(r"(\d+) procs", bench.extra)
            if not (is_part and has_whole_lines):
                lines.append(
                    f"Benchmark{name}{number}{f'-{procs[1]}' if procs else ''} 1 "
                    f"{bench.value:f} {bench.unit}"
                )
    yield from go.read(Page(["\n".join(lines).encode(errors="replace")], (), str))
    yield from _as_given([bench for bench in benches if not _GO_NAME.fullmatch(bench.name)])


def _pytest(benches: list[ActionResult]) -> Iterable[Figure]:
    """Stored as iterations a second, which is 1 / mean. The median is not stored."""
    results = [
        {
            "name": bench.name[bench.name.partition("[")[0].rfind(":") + 1 :],
            "fullname": bench.name,
            "stats": {"median": Context(prec=12).divide(1, bench.value)},
        }
        for bench in benches
        if bench.value
    ]
    return pytest_benchmark.read_document(JsonDocument({"benchmarks": results}, 0))


def _google(benches: list[ActionResult]) -> Iterable[Figure]:
    results = [
        {"name": b.name, "real_time": b.value, "time_unit": b.unit.removesuffix("/iter")}
        for b in benches
    ]
    return google_benchmark.read_document(JsonDocument({"benchmarks": results}, 0))


def _jmh(benches: list[ActionResult]) -> Iterable[Figure]:
    """The mode is not stored, so a time is taken for an average."""
    results = []
    for bench in benches:
        name, _, parameters = bench.name.partition(" ( ")
        results.append(
            {
                "benchmark": name,
                "mode": "thrpt" if bench.unit.startswith("ops/") else "avgt",
                "params": json.loads(parameters.removesuffix(" )") or "{}"),
                "primaryMetric": {"score": bench.value, "scoreUnit": bench.unit},
            }
        )
    return _numbered(jmh.read_document(JsonDocument(results, 0)))


def _dotnet(benches: list[ActionResult]) -> Iterable[Figure]:
    """Stored as `Namespace.Type.Method(N: 10, Text: "a")`."""
    results = []
    for bench in benches:
        path, _, arguments = bench.name.partition("(")
        owner, _, method = path.rpartition(".")
        parameters = "&".join(
            f"{key}={text or other}" for key, text, other in _DOTNET_ARGUMENT.findall(arguments)
        )
        results.append(
            {
                "Type": owner.rpartition(".")[2],
                "Method": method,
                "Parameters": parameters,
                "Statistics": {"Mean": bench.value},
            }
        )
    return _numbered(benchmarkdotnet.read_document(JsonDocument({"Benchmarks": results}, 0)))


def _julia(benches: list[ActionResult]) -> Iterable[Figure]:
    for bench in benches:
        yield given(bench.name, "time", bench.amount, 0)
        for label, digits in re.findall(r"(?m)^(memory|allocs)=(\d+)$", bench.extra):
            if (value := parse_number(digits)) is not None:
                yield given(bench.name, label, Amount(value, "B" if label == "memory" else ""), 0)


_TOOLS: dict[str, Callable[[list[ActionResult]], Iterable[Figure]]] = {
    "benchmarkdotnet": _dotnet,
    "benchmarkjs": _one_figure,
    "cargo": _one_figure,
    "catch2": _one_figure,
    "go": _go,
    "googlecpp": _google,
    "jmh": _jmh,
    "julia": _julia,
    "pytest": _pytest,
}


def readings_of(tool: str, benches: list[ActionResult]) -> Iterable[Figure]:
    return _TOOLS.get(tool, _as_given)(benches)
