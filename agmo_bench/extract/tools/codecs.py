"""openssl speed, 7-Zip, zstd and lz4."""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import apply_rules, text_figure

_OPENSSL_HEADER = (
    r"type(?P<sizes>(?: ++\d++ bytes)++)| ++(?:[\w.]++ ++)++(?P<rates>(?:[\w.]++/s *+)++)$"
)
_OPENSSL_NOISE = (
    r"Doing .* for \d+s|The 'numbers' are in |(?:version|built on|options|compiler|CPUINFO): "
)
_ZSTD_ROW = (
    r" *(?P<level>-?\d+)#(?P<file>.{0,40}?) *: *\d+ -> *\d+ \(x?(?P<ratio>[\d.]+)\), *"
    r"(?P<compress>[\d.]+ MB/s)[ ,]+(?P<decompress>[\d.]+ MB/s)"
)
_ZSTD_QUIET_ROW = (
    r"-(?P<level>-?\d+) +\d+ \((?P<ratio>[\d.]+)\) +"
    r"(?P<compress>[\d.]+ MB/s) +(?P<decompress>[\d.]+ MB/s) +(?P<file>.*)"
)


def openssl(page: Page) -> Iterator[Figure]:
    """Read `openssl speed`: the bandwidth for each block size, or the rate of each operation."""
    for start, header in page.matching(_OPENSSL_HEADER):
        titles = re.findall(r"\d+ bytes|[\w.]+/s", header["sizes"] or header["rates"])
        row_pattern = re.compile(
            r" *+(?P<name>\S.{0,60}?)(?: ++[\d.]++s)*+"
            rf"(?P<cells>(?: ++[\d.]++k?){{{len(titles)}}})"
        )
        index = start + 1
        while row := row_pattern.fullmatch(page.text(index)):
            for title, cell in zip(titles, row["cells"].split(), strict=True):
                number = cell.rstrip("k")
                if header["sizes"]:
                    yield from text_figure(row["name"], f"{title} bandwidth", number, index, "kB/s")
                else:
                    yield from text_figure(row["name"], title, number, index, "ops/s")
            index += 1
        page.claim(start, index)
    page.discard(_OPENSSL_NOISE)


def seven_zip(page: Page) -> Iterator[Figure]:
    """Read the average speeds and the total rating of `7z b`."""
    rules = [
        r"Avr: ++<compress bandwidth:KiB/s> [^|]*\| ++<decompress bandwidth:KiB/s> ",
        r"Avr: ",
        r"Tot:(?: ++\d++){2} ++<total rating>$",
    ]
    return apply_rules(page, rules, block=r"7-Zip ")


def zstd(page: Page) -> Iterator[Figure]:
    """Read the ratio and both speeds at each level of `zstd -b` or `lz4 -b`."""
    for index, row in [*page.matching(_ZSTD_ROW), *page.matching(_ZSTD_QUIET_ROW)]:
        page.claim(index)
        name = f"{row['file'].strip('- ')} level {row['level']}"
        yield from text_figure(name, "compression ratio", row["ratio"], index)
        yield from text_figure(name, "compress bandwidth", row["compress"], index)
        yield from text_figure(name, "decompress bandwidth", row["decompress"], index)
    page.discard(r"bench \d\S* \S* ?: input ")
