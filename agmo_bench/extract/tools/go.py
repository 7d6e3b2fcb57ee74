"""`go test -bench`, and anything else in the Go benchmark format."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.layout.documents import json_amount
from agmo_bench.extract.page import Page
from agmo_bench.model import Direction
from agmo_bench.units import kind_of, label_unit, parse_number

_RESULT = re.compile(
    r"(?:Benchmark(?P<name>(?![a-z])\S*+))?\s++\d++"
    r"(?P<figures>(?:\s++[-+]?[\d.][\d.e+-]*+ ++[^\s\d]\S*+)++)\s*"
)
_NAME_ALONE = re.compile(r"Benchmark(?P<name>(?![a-z])\S++)(?:\s*$|\s*\t)")
_UNIT_LINE = re.compile(r"Unit (?P<unit>\S+) .*?better=(?P<better>higher|lower)")
_NOISE = (
    r"(?:goos|goarch|pkg|cpu): |Unit \S+ |PASS$|Benchmark[A-Z]\S*$"
    r"|--- BENCH: |\s+\S+_test\.go:\d+: "
)
_PROCS_SUFFIX = re.compile(r"-\d+$")  # the value of GOMAXPROCS
_MAJOR_VERSION = re.compile(r"/v(?:[2-9]|[1-9]\d+)$")
_LABELS = {
    "ns/op": "time",
    "sec/op": "time",
    "B/op": "memory",
    "MB/s": "throughput",
    "B/s": "throughput",
}


class _Result(NamedTuple):
    """One benchmark's line."""

    package: str
    name: str  # without `Benchmark`
    fields: list[str]  # a number and its unit, in turn
    line: int


def label_for_unit(unit: str) -> str:
    """Return the label for a figure that Go prints with only a unit."""
    return _LABELS.get(unit, unit.removesuffix("/op"))


def read(page: Page) -> Iterator[Figure]:
    """Read each benchmark's figures, named as `package/benchmark`."""
    results, directions = _find_results(page)
    if not results:
        return
    page.discard(_NOISE)
    short_names = _shorten_packages({result.package for result in results})
    suffixes = defaultdict(set)
    for result in results:
        suffixes[result.package].add("".join(_PROCS_SUFFIX.findall(result.name)))
    for package, printed_name, fields, line in results:
        plain_name = _PROCS_SUFFIX.sub("", printed_name)
        # The suffix depends on the machine, so it stays only where it tells results apart.
        name = printed_name if len(suffixes[package]) > 1 else plain_name
        name = "/".join(part for part in (short_names[package], name.removeprefix("_")) if part)
        for digits, unit in zip(fields[::2], fields[1::2], strict=True):
            # A custom unit can hold a real one: p99-ns.
            implied_unit = label_unit(unit) if kind_of(unit) == "number" else ""
            if amount := json_amount(parse_number(digits), implied_unit or unit):
                figure = given(name, label_for_unit(unit), amount, line, directions.get(unit))
                yield figure._replace(benchmark=f"Benchmark{plain_name}")


def _find_results(page: Page) -> tuple[list[_Result], dict[str, Direction]]:
    """Claim and return the results, with the direction of each unit that states one."""
    results = []
    directions: dict[str, Direction] = {}
    package = ""
    # What a benchmark logs lands between its name and its figures.
    pending_name = ""
    pending_line = 0
    for index, line in _printed_lines(page):
        if line.startswith("pkg: "):
            package = line.removeprefix("pkg: ").strip()
        elif stated := _UNIT_LINE.match(line):
            directions[stated["unit"]] = "higher" if stated["better"] == "higher" else "lower"
        elif result := _RESULT.fullmatch(line):
            fields = result["figures"].split()
            if result["name"] is not None:
                results.append(_Result(package, result["name"], fields, index))
                page.claim(index)
            elif pending_name:
                results.append(_Result(package, pending_name, fields, index))
                page.claim(pending_line, index + 1)
            pending_name = ""
        elif alone := _NAME_ALONE.match(line):
            pending_name = alone["name"]
            pending_line = index
    return results, directions


def _printed_lines(page: Page) -> Iterator[tuple[int, str]]:
    """Yield the lines that Go printed. `go test -json` wraps each of them in an event."""
    for index, line in page.unclaimed_lines():
        is_event = line.startswith('{"') and '"Action":"' in line
        if not is_event:
            yield index, line
            continue
        page.claim(index)
        with suppress(ValueError, RecursionError):
            yield index, str(json.loads(line).get("Output", "")).rstrip("\n")


def _shorten_packages(packages: set[str]) -> dict[str, str]:
    """Map each package to its last segment, or to more of them where two would collide.

    A module's `/v2` is not a segment. It is kept only where the module occurs in several versions.
    """
    versions = Counter(_MAJOR_VERSION.sub("", package) for package in packages)
    paths = {}
    for package in packages:
        module = _MAJOR_VERSION.sub("", package)
        path = module.split("/")
        if versions[module] > 1:
            path[-1] += package.removeprefix(module)
        paths[package] = path
    short_names = {}
    for package, path in paths.items():
        others = [paths[other] for other in packages - {package}]
        count = 1
        while count < len(path) and any(other[-count:] == path[-count:] for other in others):
            count += 1
        short_names[package] = "/".join(path[-count:])
    return short_names
