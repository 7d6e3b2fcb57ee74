"""Vitest: the tables of `vitest bench`, or its JSON."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import NAME, at, figure, json_figure, records

# A project's name stands between bars, or in colour between spaces.
_TITLE = re.compile(
    r"(?P<indent> *+)[✓✔❯×] (?:[| ](?P<project>[^|]{1,80}?)[| ] )?(?P<title>\S.{0,300}?)"
    r"(?: \(\d+(?: tests?[^()]*)?\))?(?: \d+ms)?"
)
# Before Vitest 5 a row has a bullet.
_ROW = re.compile(rf" *+(?:[·✓] )?{NAME} ++(?P<hz>[\d,.]++)(?: ++[\d,.]++){{7}} ++±")
_NOISE = re.compile(r" *+(?:BENCH +Summary|[\d.]+x (?:faster|slower) than |Duration |Start at )")


def _placed(reading: Figure, project: str, place: str) -> Figure:
    """Add its file and suites, and name its benchmark as `file > suites name`."""
    path, *suites = place.split(" > ")
    full_name = " ".join([*suites, *reading.parameters])
    benchmark = f"{PurePosixPath(path).name} > {full_name}" if path else full_name
    return reading.with_hints(project, place)._replace(benchmark=benchmark)


def _read_run(page: Page, start: int, stop: int) -> Iterator[Figure]:
    titles: dict[int, str] = {}  # by indent: the file, its suites and the test
    project = ""
    last = None
    for index, line in page.free(start, stop):
        if row := _ROW.match(line):
            last = index
            if line.rstrip().endswith("(baseline)"):  # a saved result, shown for comparison
                continue
            # Its times are rounded to 0.0001 ms, too coarse to judge; hz has all its digits.
            for reading in figure(row["name"], "throughput", row["hz"], index, "ops/s"):
                yield _placed(reading, project, " > ".join(titles.values()))
        elif title := _TITLE.fullmatch(line):
            indent = len(title["indent"])
            titles = {depth: text for depth, text in titles.items() if depth < indent}
            project = project if titles else title["project"] or ""
            titles[indent] = title["title"]
        elif last is not None and _NOISE.match(line):
            last = index
    if last is not None:
        page.claim(start, last + 1)


def read(page: Page) -> Iterator[Figure]:
    starts = [index for index, _ in page.matching(r" *+(?:RUN|DEV) +v\d")]
    starts = starts or [0 for _ in page.matching(r" +name +hz +min ")][:1]
    for start, stop in zip(starts, [*starts[1:], len(page.lines)], strict=False):
        yield from _read_run(
            page, start, min([stop, *(first for first in page.stream_starts if first > start)])
        )


def _figures(
    name: object, hz: object, mean: object, place: str, document: JsonDocument
) -> Iterator[Figure]:
    for label, value, unit in (("throughput", hz, "ops/s"), ("time", mean, "ms")):
        for reading in json_figure(str(name), label, value, document, unit):
            yield _placed(reading, "", place)


def _relative(paths: list[PurePosixPath]) -> list[PurePosixPath]:
    """Take the folder that they share off some paths."""
    for folder in paths[0].parents if paths else ():
        if all(path.is_relative_to(folder) for path in paths):
            return [path.relative_to(folder) for path in paths]
    return paths


def _read_test_results(document: JsonDocument) -> Iterator[Figure]:
    """Read `--reporter=json` of Vitest 5.

    Its paths are absolute, and a name must not depend on the checkout.
    """
    files = records(at(document.data, "testResults"), "name", "assertionResults")
    paths = [PurePosixPath(str(file["name"])) for file in files]
    for file, path in zip(files, _relative(paths), strict=True):
        tests = records(file["assertionResults"], "benchmarks")
        for table in (
            table for test in tests for table in records(test["benchmarks"], "name", "tasks")
        ):
            place = f"{path} > {table['name']}"
            for task in records(table["tasks"], "name"):
                if not task.get("fromStore"):  # an earlier run's result, shown for comparison
                    hz = at(task, "throughput", "mean")
                    mean = at(task, "latency", "mean")
                    yield from _figures(task["name"], hz, mean, place, document)


def read_document(document: JsonDocument) -> Iterator[Figure]:
    for file in records(at(document.data, "files"), "groups"):
        for group in records(file["groups"], "benchmarks"):
            place = str(group.get("fullName") or "")
            for bench in records(group["benchmarks"], "name", "hz"):
                yield from _figures(bench["name"], bench["hz"], bench.get("mean"), place, document)
    yield from _read_test_results(document)
