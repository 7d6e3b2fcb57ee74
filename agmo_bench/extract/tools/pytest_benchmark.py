"""pytest-benchmark: the median, as its mean follows a single outlier, and so does OPS, which is 1 /
mean.
"""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure, Place
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import at, figure, json_figure, records

_RATIO = re.compile(r"(?<=\d) \((?:[\d.]+|>1000\.0|inf)\)")
_STORED_RUN = re.compile(r" \((?:NOW|(\d{4}_\w*))\)$")


def read(page: Page) -> Iterator[Figure]:
    for start, header in page.matching(r"Name \(time in (\w+)\) +(.+)"):
        titles = re.findall(r"OPS \(\w+/s\)|\S+", header[2])
        time = next(
            (titles.index(title) for title in ("Median", "Mean", "Min", "Max") if title in titles),
            None,
        )
        group = re.search(r"benchmark '(.*)': ", page.text(start - 1))
        rows = page.paragraph(start + 1)
        for index in rows:
            name, *cells = _RATIO.sub("", page.text(index)).rsplit(None, len(titles))
            stored = _STORED_RUN.search(name)
            if len(cells) < len(titles) or (stored and stored[1]):
                continue
            name = _STORED_RUN.sub("", name)
            found = (
                []
                if time is None
                else list(figure(name, "time", cells[time].replace(",", ""), index, header[1]))
            )
            for title, cell in zip(titles, cells, strict=True):
                if title.startswith("OPS"):
                    rates = figure(
                        name, "throughput", cell.replace(",", ""), index, title[5:-1] or "ops/s"
                    )
                    place: Place = "spare" if "Median" in titles else "given"
                    found += [rate._replace(place=place) for rate in rates]
            for reading in found:
                yield reading.with_hints(group[1]) if group else reading
        page.claim(max(start - 1, 0), rows.stop)
    page.discard(
        r"benchmark: [\d.]+ \(defaults|Legend:$|  (?:Outliers|OPS): |=+ test session starts|platform \w+ -- "
    )


def read_document(document: JsonDocument) -> Iterator[Figure]:
    for benchmark in records(at(document.data, "benchmarks"), "name", "fullname", "stats"):
        name = str(benchmark["name"])
        path = str(benchmark["fullname"]).removesuffix(name).rstrip(":")
        for label, key, unit in (("time", "median", "s"), ("throughput", "ops", "ops/s")):
            for reading in json_figure(name, label, at(benchmark, "stats", key), document, unit):
                yield reading.with_hints(path)._replace(
                    place="given" if key == "median" else "spare"
                )
