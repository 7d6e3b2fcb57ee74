"""Vitest: the tables of `vitest bench`, or its JSON."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from agmo_bench.extract.layout.documents import Document
from agmo_bench.extract.page import Page, Reading
from agmo_bench.extract.tools.rules import NAME, at, figure, json_figure, records

# A project's name stands between bars, or in colour between spaces.
_TITLE = re.compile(
    r"(?P<indent> *+)[✓✔❯×] (?:[| ](?P<project>[^|]{1,80}?)[| ] )?(?P<title>\S.{0,300}?)"
    r"(?: \(\d+(?: tests?[^()]*)?\))?(?: \d+ms)?"
)
# Before Vitest 5 a row has a bullet.
_ROW = re.compile(rf" *+(?:[·✓] )?{NAME} ++(?P<hz>[\d,.]++)(?: ++[\d,.]++){{7}} ++±")
_NOISE = re.compile(r" *+(?:BENCH +Summary|[\d.]+x (?:faster|slower) than |Duration |Start at )")


def _full_name(place: str, name: str) -> str:
    """Join the suites and the name as vitest's own filter sees them, without the file."""
    return " ".join([*place.split(" > ")[1:], name])


def _read_run(page: Page, start: int, stop: int) -> Iterator[Reading]:
    titles: dict[int, str] = {}  # by indent: the file, its suites and the test
    project, last = "", None
    for index, line in page.free(start, stop):
        if row := _ROW.match(line):
            last = index
            # Its times are rounded to 0.0001 ms, too coarse to judge; hz has all its digits.
            for reading in figure(row["name"], "throughput", row["hz"], index, "ops/s"):
                place = " > ".join(titles.values())
                reading.hints = (project, place)
                reading.benchmark = _full_name(place, row["name"])
                yield reading
        elif title := _TITLE.fullmatch(line):
            indent = len(title["indent"])
            titles = {depth: text for depth, text in titles.items() if depth < indent}
            project = project if titles else title["project"] or ""
            titles[indent] = title["title"]
        elif last is not None and _NOISE.match(line):
            last = index
    if last is not None:
        page.claim(start, last + 1)


def read(page: Page) -> Iterator[Reading]:
    starts = [index for index, _ in page.matching(r" *+(?:RUN|DEV) +v\d")]
    for start, stop in zip(starts, [*starts[1:], len(page.lines)], strict=False):
        yield from _read_run(
            page, start, min([stop, *(first for first in page.stream_starts if first > start)])
        )


def _figures(
    name: object, hz: object, mean: object, place: str, document: Document
) -> Iterator[Reading]:
    for label, value, unit in (("throughput", hz, "ops/s"), ("time", mean, "ms")):
        for reading in json_figure(str(name), label, value, document, unit):
            reading.hints = (place,)
            reading.benchmark = _full_name(place, str(name))
            yield reading


def _relative(paths: list[PurePosixPath]) -> list[PurePosixPath]:
    """Without the folder that they share."""
    for folder in paths[0].parents if paths else ():
        if all(path.is_relative_to(folder) for path in paths):
            return [path.relative_to(folder) for path in paths]
    return paths


def _read_test_results(document: Document) -> Iterator[Reading]:
    """`--reporter=json`, since Vitest 5. Its paths are absolute, and a name must not depend on the checkout."""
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
                    hz, mean = at(task, "throughput", "mean"), at(task, "latency", "mean")
                    yield from _figures(task["name"], hz, mean, place, document)


def read_document(document: Document) -> Iterator[Reading]:
    for file in records(at(document.data, "files"), "groups"):
        for group in records(file["groups"], "benchmarks"):
            place = str(group.get("fullName") or "")
            for bench in records(group["benchmarks"], "name", "hz"):
                yield from _figures(bench["name"], bench["hz"], bench.get("mean"), place, document)
    yield from _read_test_results(document)
