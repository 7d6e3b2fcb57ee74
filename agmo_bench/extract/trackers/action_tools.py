"""Restores the figures of each tool from what github-action-benchmark stored of them.

Where it can, it rebuilds the tool's own output and hands that to the tool's reader. So a history
gets the same names, units and directions as live output does.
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
from agmo_bench.rows.matching import SHORTENED_PREFIX
from agmo_bench.units import Amount, kind_of, parse_number

_GO_NAME = re.compile(r"(?:Benchmark)?(?P<name>\S+)(?: \((?P<package>\S+)\))?(?P<one_unit> - \S+)?")
_DOTNET_ARGUMENT = re.compile(r'(\w+): (?:"(.*?)"|(.*?))(?:, (?=\w+: )|\)$)')
_LABELS = {"time": "time", "rate": "throughput"}  # by the kind of unit


class ActionResult(NamedTuple):
    """One of the `benches` that the action stores for a commit."""

    name: str
    value: Decimal
    unit: str
    extra: str  # free text, which differs with the tool

    @property
    def amount(self) -> Amount:
        """The value with its unit."""
        return json_amount(self.value, self.unit) or Amount(self.value)


def restore_figures(tool: str, results: list[ActionResult]) -> Iterable[Figure]:
    """Make the figures for one commit's results. `tool` is the action's name for the tool."""
    restore = _BY_TOOL.get(tool, _restore_custom)
    return restore(results)


def _number_duplicates(figures: Iterable[Figure]) -> Iterator[Figure]:
    """Add `#2`, `#3` and so on to figures of the same name, so that they do not pass for repeats.

    The action drops what told them apart, such as a test case or a job.
    """
    seen: Counter[object] = Counter()
    for figure in figures:
        key = (figure.name, figure.hints)
        seen[key] += 1
        if seen[key] > 1:
            figure = figure._replace(parameters=(*figure.parameters, f"#{seen[key]}"))
        yield figure


def _restore_custom(results: list[ActionResult]) -> Iterable[Figure]:
    """Keep each name as it is."""
    return [given("", result.name, result.amount, 0) for result in results]


def _restore_by_unit(results: list[ActionResult]) -> Iterable[Figure]:
    """Label each result as a time or a throughput, for a tool that has one figure a benchmark."""
    figures = []
    for result in results:
        label = _LABELS.get(kind_of(result.amount.unit), "")
        figures.append(given(result.name, label, result.amount, 0))
    return _number_duplicates(figures)


def _restore_go(results: list[ActionResult]) -> Iterable[Figure]:
    """Rebuild Go's lines. Only newer versions store the package, and only if there are several."""
    parsed = []
    others = []
    for result in results:
        if match := _GO_NAME.fullmatch(result.name):
            parsed.append((match, result))
        else:
            others.append(result)
    lines = []
    seen: Counter[object] = Counter()
    for (name, package), group in groupby(parsed, lambda pair: pair[0].group("name", "package")):
        # Repeats follow one another. A name that comes back later is another package's.
        seen[name, package] += 1
        count = seen[name, package]
        lines.append(f"pkg: {package or SHORTENED_PREFIX}")
        lines += _go_lines(name if count == 1 else f"{name}#{count}", list(group))
    page = Page(["\n".join(lines).encode(errors="replace")], (), str)
    return [*go.read(page), *_restore_custom(others)]


def _go_lines(name: str, parsed: list[tuple[re.Match[str], ActionResult]]) -> Iterator[str]:
    """Rebuild the lines of one Go benchmark.

    A line of several figures is stored with the rest of the line as its unit. Each of its figures
    may then be stored again by itself, as `name - unit`.
    """
    has_whole_lines = any(len(result.unit.split()) > 1 for _, result in parsed)
    for match, result in parsed:
        if match["one_unit"] and has_whole_lines:
            continue
        procs = re.search(r"(\d+) procs", result.extra)
        suffix = f"-{procs[1]}" if procs else ""
        yield f"Benchmark{name}{suffix} 1 {result.value:f} {result.unit}"


def _restore_pytest(results: list[ActionResult]) -> Iterable[Figure]:
    """Rebuild pytest-benchmark's JSON. The action stores 1 / mean, and not the median."""
    benchmarks = []
    for result in results:
        if not result.value:
            continue
        without_parameters = result.name.partition("[")[0]
        name = result.name[without_parameters.rfind(":") + 1 :]
        mean = Context(prec=12).divide(1, result.value)
        benchmarks.append({"name": name, "fullname": result.name, "stats": {"median": mean}})
    return pytest_benchmark.read_document(JsonDocument({"benchmarks": benchmarks}, 0))


def _restore_google(results: list[ActionResult]) -> Iterable[Figure]:
    """Rebuild Google Benchmark's JSON."""
    benchmarks = []
    for result in results:
        unit = result.unit.removesuffix("/iter")
        benchmarks.append({"name": result.name, "real_time": result.value, "time_unit": unit})
    return google_benchmark.read_document(JsonDocument({"benchmarks": benchmarks}, 0))


def _restore_jmh(results: list[ActionResult]) -> Iterable[Figure]:
    """Rebuild JMH's JSON. The mode is not stored, so a time is taken for an average."""
    benchmarks = []
    for result in results:
        name, _, parameters = result.name.partition(" ( ")
        benchmark = {
            "benchmark": name,
            "mode": "thrpt" if result.unit.startswith("ops/") else "avgt",
            "params": json.loads(parameters.removesuffix(" )") or "{}"),
            "primaryMetric": {"score": result.value, "scoreUnit": result.unit},
        }
        benchmarks.append(benchmark)
    return _number_duplicates(jmh.read_document(JsonDocument(benchmarks, 0)))


def _restore_dotnet(results: list[ActionResult]) -> Iterable[Figure]:
    """Rebuild BenchmarkDotNet's JSON from names such as `Namespace.Type.Method(N: 10, S: "a")`."""
    benchmarks = []
    for result in results:
        path, _, argument_list = result.name.partition("(")
        type_path, _, method = path.rpartition(".")
        arguments = _DOTNET_ARGUMENT.findall(argument_list)
        benchmark = {
            "Type": type_path.rpartition(".")[2],
            "Method": method,
            "Parameters": "&".join(f"{key}={quoted or bare}" for key, quoted, bare in arguments),
            "Statistics": {"Mean": result.value},
        }
        benchmarks.append(benchmark)
    document = JsonDocument({"Benchmarks": benchmarks}, 0)
    return _number_duplicates(benchmarkdotnet.read_document(document))


def _restore_julia(results: list[ActionResult]) -> Iterable[Figure]:
    """Yield each time, with the memory and allocations that are stored in `extra`."""
    for result in results:
        yield given(result.name, "time", result.amount, 0)
        for label, digits in re.findall(r"(?m)^(memory|allocs)=(\d+)$", result.extra):
            value = parse_number(digits)
            if value is not None:
                yield given(result.name, label, Amount(value, "B" if label == "memory" else ""), 0)


_BY_TOOL: dict[str, Callable[[list[ActionResult]], Iterable[Figure]]] = {
    "benchmarkdotnet": _restore_dotnet,
    "benchmarkjs": _restore_by_unit,
    "cargo": _restore_by_unit,
    "catch2": _restore_by_unit,
    "go": _restore_go,
    "googlecpp": _restore_google,
    "jmh": _restore_jmh,
    "julia": _restore_julia,
    "pytest": _restore_pytest,
}
