"""openssl speed, 7-Zip, zstd and lz4."""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import by_rules, figure


def openssl(page: Page) -> Iterator[Figure]:
    for start, header in page.matching(
        r"type((?: ++\d++ bytes)++)| ++(?:[\w.]++ ++)++((?:[\w.]++/s *+)++)$"
    ):
        titles = re.findall(r"\d+ bytes|[\w.]+/s", header[1] or header[2])
        row = re.compile(rf" *+(\S.{{0,60}}?)(?: ++[\d.]++s)*+((?: ++[\d.]++k?){{{len(titles)}}})")
        stop = start + 1
        while found := row.fullmatch(page.text(stop)):
            for title, cell in zip(titles, found[2].split(), strict=True):
                label, unit = (f"{title} bandwidth", "kB/s") if header[1] else (title, "ops/s")
                yield from figure(found[1], label, cell.rstrip("k"), stop, unit)
            stop += 1
        page.claim(start, stop)
    page.discard(
        r"Doing .* for \d+s|The 'numbers' are in |(?:version|built on|options|compiler|CPUINFO): "
    )


def seven_zip(page: Page) -> Iterator[Figure]:
    rules = [
        r"Avr: ++<compress bandwidth:KiB/s> [^|]*\| ++<decompress bandwidth:KiB/s> ",
        r"Avr: ",
        r"Tot:(?: ++\d++){2} ++<total rating>$",
    ]
    return by_rules(page, rules, block=r"7-Zip ")


def zstd(page: Page) -> Iterator[Figure]:
    drawn = r" *(?P<level>-?\d+)#(?P<file>.{0,40}?) *: *\d+ -> *\d+ \(x?(?P<ratio>[\d.]+)\), *(?P<to>[\d.]+ MB/s)[ ,]+(?P<back>[\d.]+ MB/s)"
    quiet = r"-(?P<level>-?\d+) +\d+ \((?P<ratio>[\d.]+)\) +(?P<to>[\d.]+ MB/s) +(?P<back>[\d.]+ MB/s) +(?P<file>.*)"
    for index, row in (*page.matching(drawn), *page.matching(quiet)):
        page.claim(index)
        name = f"{row['file'].strip('- ')} level {row['level']}"
        for label, group in (
            ("compression ratio", "ratio"),
            ("compress bandwidth", "to"),
            ("decompress bandwidth", "back"),
        ):
            yield from figure(name, label, row[group], index)
    page.discard(r"bench \d\S* \S* ?: input ")
