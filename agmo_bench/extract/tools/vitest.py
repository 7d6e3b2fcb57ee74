"""Vitest: the tables of `vitest bench`, or its JSON.

A benchmark's location is its file and its suites, joined by ` > `.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import (
    NAME,
    blocks_from,
    json_figure,
    matching_lines,
    objects_with,
    text_figure,
    value_at,
)

# A project's name stands between bars, or in colour between spaces.
_TITLE = re.compile(
    r"(?P<indent> *+)[✓✔❯×] (?:[| ](?P<project>[^|]{1,80}?)[| ] )?(?P<title>\S.{0,300}?)"
    r"(?: \(\d+(?: tests?[^()]*)?\))?(?: \d+ms)?"
)
# Before Vitest 5 a row has a bullet.
_ROW = re.compile(rf" *+(?:[·✓] )?{NAME} ++(?P<hz>[\d,.]++)(?: ++[\d,.]++){{7}} ++±")
_NOISE = re.compile(r" *+(?:BENCH +Summary|[\d.]+x (?:faster|slower) than |Duration |Start at )")


def read(page: Page) -> Iterator[Figure]:
    """Read the throughput of each benchmark from the tables of each run."""
    starts = matching_lines(page, r" *+(?:RUN|DEV) +v\d")
    if not starts and any(page.matching(r" +name +hz +min ")):
        starts = [0]
    for run in blocks_from(page, starts):
        yield from _read_run(page, run)


def _read_run(page: Page, run: range) -> Iterator[Figure]:
    titles: dict[int, str] = {}  # by indent: the file, its suites and the test
    project = ""
    last_line = None
    for index, line in page.unclaimed_lines(run.start, run.stop):
        if row := _ROW.match(line):
            last_line = index
            if line.rstrip().endswith("(baseline)"):  # a saved result, shown for comparison
                continue
            # Its times are rounded to 0.0001 ms, too coarse to judge; hz has all its digits.
            for figure in text_figure(row["name"], "throughput", row["hz"], index, "ops/s"):
                yield _with_location(figure, " > ".join(titles.values()), project)
        elif title := _TITLE.fullmatch(line):
            indent = len(title["indent"])
            titles = {depth: text for depth, text in titles.items() if depth < indent}
            if not titles:
                project = title["project"] or ""
            titles[indent] = title["title"]
        elif last_line is not None and _NOISE.match(line):
            last_line = index
    if last_line is not None:
        page.claim(run.start, last_line + 1)


def _with_location(figure: Figure, location: str, project: str = "") -> Figure:
    """Add a figure's project and location as hints, and name its benchmark `file > suites name`."""
    path, *suites = location.split(" > ")
    full_name = " ".join([*suites, *figure.parameters])
    benchmark = f"{PurePosixPath(path).name} > {full_name}" if path else full_name
    return figure.with_hints(project, location)._replace(benchmark=benchmark)


def read_document(document: JsonDocument) -> Iterator[Figure]:
    """Read `--outputJson`, or `--reporter=json` of Vitest 5."""
    for location, name, hz, mean in [*_saved_results(document), *_reported_results(document)]:
        figures = json_figure(name, "throughput", hz, document, "ops/s")
        figures += json_figure(name, "time", mean, document, "ms")
        for figure in figures:
            yield _with_location(figure, location)


def _saved_results(document: JsonDocument) -> Iterator[tuple[str, str, object, object]]:
    """Yield the location, name, rate and mean time of each benchmark in `--outputJson`."""
    for file in objects_with(value_at(document.data, "files"), "groups"):
        for group in objects_with(file["groups"], "benchmarks"):
            location = str(group.get("fullName") or "")
            for bench in objects_with(group["benchmarks"], "name", "hz"):
                yield location, str(bench["name"]), bench["hz"], bench.get("mean")


def _reported_results(document: JsonDocument) -> Iterator[tuple[str, str, object, object]]:
    """Yield the location, name, rate and mean time of each benchmark in `--reporter=json`."""
    files = objects_with(value_at(document.data, "testResults"), "name", "assertionResults")
    # The paths are absolute, and a name must not depend on the checkout.
    paths = _without_shared_folder([PurePosixPath(str(file["name"])) for file in files])
    for file, path in zip(files, paths, strict=True):
        tables = []
        for test in objects_with(file["assertionResults"], "benchmarks"):
            tables += objects_with(test["benchmarks"], "name", "tasks")
        for table in tables:
            for task in objects_with(table["tasks"], "name"):
                if task.get("fromStore"):  # an earlier run's result, shown for comparison
                    continue
                hz = value_at(task, "throughput", "mean")
                mean = value_at(task, "latency", "mean")
                yield f"{path} > {table['name']}", str(task["name"]), hz, mean


def _without_shared_folder(paths: list[PurePosixPath]) -> list[PurePosixPath]:
    if not paths:
        return []
    for folder in paths[0].parents:
        if all(path.is_relative_to(folder) for path in paths):
            return [path.relative_to(folder) for path in paths]
    return paths
