"""`go test -bench`, and anything else in the Go benchmark format."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.layout.documents import json_amount
from agmo_bench.extract.page import Page
from agmo_bench.model import Direction
from agmo_bench.units import kind_of, label_unit, parse_number

_RESULT = re.compile(
    r"(?:Benchmark(?P<name>(?![a-z])\S*+))?\s++\d++(?P<figures>(?:\s++[-+]?[\d.][\d.e+-]*+ ++[^\s\d]\S*+)++)\s*"
)
_NAME_ALONE = re.compile(r"Benchmark((?![a-z])\S++)(?:\s*$|\s*\t)")
_PROCS = re.compile(r"-\d+$")
_MAJOR_VERSION = re.compile(r"/v(?:[2-9]|[1-9]\d+)$")
LABELS = {
    "ns/op": "time",
    "sec/op": "time",
    "B/op": "memory",
    "MB/s": "throughput",
    "B/s": "throughput",
}


def _short_packages(packages: set[str]) -> dict[str, str]:
    """The last segment, and more only where two would collide.

    A module's `/v2` is no segment of its own.
    """
    versions = Counter(_MAJOR_VERSION.sub("", package) for package in packages)

    def segments(package: str) -> list[str]:
        module = _MAJOR_VERSION.sub("", package)
        *parents, last = module.split("/")
        return [*parents, last + package.removeprefix(module) if versions[module] > 1 else last]

    paths = {package: segments(package) for package in packages}

    def short(package: str) -> str:
        path = paths[package]
        others = [paths[other] for other in packages - {package}]
        count = 1
        while count < len(path) and any(other[-count:] == path[-count:] for other in others):
            count += 1
        return "/".join(path[-count:])

    return {package: short(package) for package in packages}


def _lines(page: Page) -> Iterator[tuple[int, str]]:
    """Yield the lines that Go printed.

    `go test -json` wraps each piece of the same text in an event.
    """
    for index, line in page.free():
        if not (line.startswith('{"') and '"Action":"' in line):
            yield index, line
            continue
        page.claim(index)
        with suppress(ValueError, RecursionError):
            yield index, str(json.loads(line).get("Output", "")).rstrip("\n")


def read(page: Page) -> Iterator[Figure]:
    package = ""
    pending = None
    results: list[tuple[str, str, list[str], int]] = []
    directions: dict[str, Direction] = {}
    for index, line in _lines(page):
        if line.startswith("pkg: "):
            package = line[5:].strip()
        elif line.startswith("Unit ") and (
            stated := re.match(r"Unit (\S+) .*?better=(higher|lower)", line)
        ):
            directions[stated[1]] = "higher" if stated[2] == "higher" else "lower"
        elif (result := _RESULT.fullmatch(line)) and (result["name"] is not None or pending):
            # What a benchmark logs lands between its name and its figures.
            start, name = (
                (index, result["name"]) if result["name"] is not None or not pending else pending
            )
            results.append((package, name, result["figures"].split(), index))
            page.claim(start, index + 1)
            pending = None
        elif alone := _NAME_ALONE.match(line):
            pending = index, alone[1]
    if not results:
        return
    page.discard(
        r"(?:goos|goarch|pkg|cpu): |Unit \S+ |PASS$|Benchmark[A-Z]\S*$|--- BENCH: |\s+\S+_test\.go:\d+: "
    )
    short = _short_packages({package for package, *_ in results})
    procs = defaultdict(set)
    for package, name, _, _ in results:
        procs[package].add("".join(_PROCS.findall(name)))
    for package, name, fields, index in results:
        benchmark = f"Benchmark{_PROCS.sub('', name)}"
        name = _PROCS.sub("", name) if len(procs[package]) == 1 else name
        name = "/".join(part for part in (short[package], name.removeprefix("_")) if part)
        for digits, unit in zip(fields[::2], fields[1::2], strict=True):
            # A custom unit can hold a real one: p99-ns.
            implied = label_unit(unit) if kind_of(unit) == "number" else ""
            if amount := json_amount(parse_number(digits), implied or unit):
                found = given(
                    name,
                    LABELS.get(unit, unit.removesuffix("/op")),
                    amount,
                    index,
                    directions.get(unit),
                )
                yield found._replace(benchmark=benchmark)
