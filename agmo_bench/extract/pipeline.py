"""The order in which the readers get their turn."""

from collections.abc import Iterable, Sequence

from agmo_bench.compare.matching import loose, matches_any
from agmo_bench.errors import BenchError
from agmo_bench.extract import Extraction, Guidance, LeftOut, tools
from agmo_bench.extract.collect import named, to_metric
from agmo_bench.extract.page import MAX_LINE, Page, Reading
from agmo_bench.extract.selection import select
from agmo_bench.extract.separators import settle_separators
from agmo_bench.extract.shapes import documents, lines
from agmo_bench.extract.shapes.sections import add_sections
from agmo_bench.units import with_label_unit

MAX_METRICS = 10_000


def _by(reader: str, readings: Iterable[Reading], trusted: bool = False) -> list[Reading]:
    found = list(readings)
    for reading in found:
        reading.reader, reading.trusted = reading.reader or reader, reading.trusted or trusted
    return found


def _read(page: Page) -> list[Reading]:
    present = [tool for tool in tools.TOOLS if page.markers.intersection(tool.markers)]
    readings: list[Reading] = []
    for document in documents.find_documents(page):
        known = (found for tool in present if (found := _by(tool.name, tool.read_document(document), trusted=True)))
        readings += next(known, []) or _by("json", documents.read(document, page))
    for tool in present:
        readings += _by(tool.name, tool.read(page), trusted=True)
    return readings + _by("lines", lines.read(page))


def read_output(streams: Sequence[bytes], guidance: Guidance, expected: frozenset[str]) -> Extraction:
    page = Page(streams, (marker for tool in tools.TOOLS for marker in tool.markers))
    readings = sorted(_read(page), key=lambda reading: reading.line)
    add_sections(readings, page)
    for reading in readings:
        reading.amount = with_label_unit(reading.label, reading.amount)
        if not reading.amount.unit:  # exactly as the note will be read back
            reading.amount = with_label_unit(reading.name, reading.amount)
    select(readings, page)
    _keep_expected(readings, expected)
    settle_separators(readings, page)
    groups = named(reading for reading in readings if not reading.left_out and reading.name)
    left_out = [LeftOut(reading.name, reading.line + 1, reading.left_out) for reading in readings if reading.left_out]
    for name in list(groups):
        if (guidance.only and not matches_any(name, guidance.only)) or matches_any(name, guidance.skip):
            left_out.append(LeftOut(name, groups.pop(name)[0].line + 1, "by --only or --skip"))
    if len(groups) > MAX_METRICS:
        raise BenchError(
            f"The output holds {len(groups):,} metrics, and a run keeps {MAX_METRICS:,}. Choose with --only."
        )
    if any(len(line) > MAX_LINE and not page.claimed[index] for index, line in enumerate(page.lines)):
        page.warnings.append(f"Lines of more than {MAX_LINE:,} characters were not read, unless they were JSON.")
    metrics = tuple(to_metric(name, group, page) for name, group in groups.items())
    return Extraction(metrics, tuple(dict.fromkeys(page.warnings)), tuple(left_out))


def _keep_expected(readings: list[Reading], expected: frozenset[str]) -> None:
    """What the baseline tracks stays a metric, so that a close call cannot make it come and go."""
    wanted = set(map(loose, expected)) - {loose(name) for name in {r.name for r in readings if not r.left_out}}
    for reading in readings if wanted else ():
        if reading.left_out and loose(reading.name) in wanted:
            reading.left_out = ""
