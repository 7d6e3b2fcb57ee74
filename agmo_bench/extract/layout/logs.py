"""A long log repeats a few wordings. Lines that differ only in their values are analysed once."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.lines import read_line
from agmo_bench.extract.layout.prefixes import is_logged
from agmo_bench.extract.page import (
    MAX_METRICS,
    MOST_READ,
    READ_IN_FULL,
    Page,
    shape_of,
    shape_without_ids,
)
from agmo_bench.units import parse_number

MOST_EVENTS = 500  # names under one logged wording; more are requests or jobs, and no benchmarks
_SAMPLE = 1000  # wordings
_MOST_RECURRING = 5  # names in the sample; with more, its count says nothing of the whole
_NUMBER = re.compile(r"(\d++(?:\.\d++)?+)")
_HASH = re.compile(
    r"\b[\da-f]{8}(?:(?:-[\da-f]{4,}+)++|(?<!\d{8})(?<![a-f]{8})[\da-f]*+|\d*+[a-f][\da-f]*+)\b"
)


class _LineShape:
    """The lines that are alike but for their numbers, and which of those numbers are values."""

    def __init__(self) -> None:
        self.lines = array("I")  # a list of a million numbers takes ten times the memory
        self.is_known = self.is_text = self.is_logged = self.is_measured = False
        self.values: list[int] = []
        self.names: list[int] = []
        self.cases: set[tuple[str, ...]] = set()

    def learn(self, line: str, numbers: list[str]) -> None:
        """Learn where a wording's values stand, from a line in which each is plainly one number,
        unlike `1m2s`.
        """
        figures = read_line(line, 0)
        self.is_logged = is_logged(line)
        is_listed = not self.is_logged and any(figure.place == "pair" for figure in figures)
        self.is_measured = any(figure.looks_measured() for figure in figures)
        self.is_text = not is_listed and not self.is_measured
        named = " ".join(
            f"{figure.name} {' '.join(text for _, text in figure.hints)}" for figure in figures
        )
        names = _NUMBER.findall(named)
        values = [figure.amount.digits for figure in figures]
        is_plain = all(
            parse_number(figure.amount.digits) == figure.amount.value for figure in figures
        )
        if self.is_text:
            self.is_known = True
        elif is_plain and all(numbers.count(number) == 1 for number in names + values):
            self.is_known = True
            self.names = list(map(numbers.index, names))
            self.values = list(map(numbers.index, values))


def refuse_too_many_names(page: Page) -> None:
    """Refuse a log of too many metrics by a sample of its wordings, before the slow work."""
    if len(page.lines) <= 2 * MAX_METRICS or page.is_filtered:
        return
    start = islice(page.free(), MOST_READ)
    shapes = {shape_of(line): line for _, line in start}
    wordings = list({shape_without_ids(line): line for line in shapes.values()}.values())
    if len(wordings) <= 2 * MAX_METRICS:
        return
    step = len(wordings) // _SAMPLE
    figures = [one for line in wordings[::step] if is_logged(line) for one in read_line(line, 0)]
    names = Counter(figure.name for figure in figures if figure.looks_measured())
    single = sum(count == 1 for count in names.values())
    if len(names) - single <= _MOST_RECURRING:
        page.expect_metrics(single * step // 2)  # half, to be sure


def read(page: Page) -> Iterator[Figure]:
    repeats, wordings = _folded(page)
    for wording in wordings:
        if len(wording.cases) > MOST_EVENTS and wording.is_logged:
            page.warnings.append(
                f"Line {wording.lines[0] + 1} and {len(wording.lines) - 1:,} like it were taken "
                "for a log of events, "
                "and were not read. To track a figure of theirs, use --pattern."
            )
            for index in wording.lines:
                page.claim(index)
        elif wording.is_measured:
            page.expect_metrics(len(wording.cases))
    page.thin([index for index in repeats if not page.claimed[index]])
    names: set[str] = set()
    for index, later in repeats.items():
        figures = [] if page.claimed[index] else read_line(page.lines[index], index)
        if len(repeats) > MAX_METRICS:
            names.update(figure.name for figure in figures if figure.looks_measured())
            page.expect_metrics(len(names))
        for position, figure in enumerate(figures):
            yield figure._replace(
                repeats=[
                    Decimal(values[position]) for values in later if len(values) == len(figures)
                ]
            )


def _folded(page: Page) -> tuple[dict[int, list[list[str]]], list[_LineShape]]:
    """The lines to analyse, each with the values of the later lines that it stands for.

    Those are claimed.
    """
    wordings: dict[str, _LineShape] = defaultdict(_LineShape)
    repeats: dict[int, list[list[str]]] = {}
    first_of: dict[tuple[str, ...], int] = {}
    heading = ""
    for index, line in page.free():
        pieces = _NUMBER.split(_HASH.sub("", line))
        text = "0".join(pieces[::2])
        numbers = pieces[1::2]
        wording = wordings[text]
        wording.lines.append(index)
        if not wording.is_known and READ_IN_FULL < len(wording.lines) < 3 * READ_IN_FULL:
            wording.learn(line, numbers)
        if wording.is_text:
            heading = text if wording.is_logged else line
        elif not wording.is_known:
            first_of.clear()  # it may be a heading
            if numbers:
                repeats[index] = []
        elif (
            first := first_of.get(
                case := (heading, text, *[numbers[slot] for slot in wording.names])
            )
        ) is not None:
            repeats[first].append([numbers[slot] for slot in wording.values])
            page.claimed[index] = True
        else:
            first_of[case] = index
            repeats[index] = []
            wording.cases.add(case)
    return repeats, list(wordings.values())
