"""Reads an output line by line, and keeps a long log quick to read.

A log repeats a few templates: lines that are the same but for their numbers. The first lines of a
template are parsed in full. From the later ones, only the values are taken.
"""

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
    MAX_READ_IN_FULL,
    MAX_READ_LINES,
    Page,
    shape_of,
    shape_without_ids,
)
from agmo_bench.units import parse_number

# A logged template with more cases than this lists requests or jobs, and not benchmarks.
_MAX_LOGGED_CASES = 500
_SAMPLE_SIZE = 1000  # templates
# If more names than this recur in the sample, it cannot tell how many the whole log has.
_MAX_RECURRING_NAMES = 5
_NUMBER = re.compile(r"(\d++(?:\.\d++)?+)")
_HASH = re.compile(
    r"\b[\da-f]{8}(?:(?:-[\da-f]{4,}+)++|(?<!\d{8})(?<![a-f]{8})[\da-f]*+|\d*+[a-f][\da-f]*+)\b"
)

# For each line to parse, by its index: the values of each later line that repeats it.
_Repeats = dict[int, list[list[str]]]


class _Template:
    """The lines that are the same but for their numbers, and what each of those numbers is."""

    def __init__(self) -> None:
        self.lines = array("I")  # a list of a million numbers takes ten times the memory
        self.is_learned = False
        self.is_text = False  # it holds no figure worth reading
        self.is_logged = False
        self.is_measured = False
        # Which of a line's numbers are values, and which are part of a name.
        self.value_positions: list[int] = []
        self.name_positions: list[int] = []
        self.cases: set[tuple[str, ...]] = set()

    def learn(self, line: str, numbers: list[str]) -> None:
        """Learn from one line which of the template's numbers are values.

        This succeeds only if each value is one plain number, unlike `1m2s`, and occurs once.
        """
        figures = read_line(line, 0)
        self.is_logged = is_logged(line)
        self.is_measured = any(figure.looks_measured() for figure in figures)
        has_pairs = not self.is_logged and any(figure.place == "pair" for figure in figures)
        self.is_text = not has_pairs and not self.is_measured
        if self.is_text:
            self.is_learned = True
            return
        in_names = []
        for figure in figures:
            hints = " ".join(text for _, text in figure.hints)
            in_names += _NUMBER.findall(f"{figure.name} {hints}")
        amounts = [figure.amount for figure in figures]
        values = [amount.digits for amount in amounts]
        are_plain = all(parse_number(amount.digits) == amount.value for amount in amounts)
        if are_plain and all(numbers.count(number) == 1 for number in in_names + values):
            self.is_learned = True
            self.name_positions = [numbers.index(number) for number in in_names]
            self.value_positions = [numbers.index(number) for number in values]


def refuse_too_many_names(page: Page) -> None:
    """Refuse a log with too many metrics before the slow work, judging by a sample of it."""
    if len(page.lines) <= 2 * MAX_METRICS or page.is_filtered:
        return
    # Two steps, since the second is slower and the first leaves it few lines.
    by_shape = {shape_of(line): line for _, line in islice(page.unclaimed_lines(), MAX_READ_LINES)}
    by_template = {shape_without_ids(line): line for line in by_shape.values()}
    if len(by_template) <= 2 * MAX_METRICS:
        return
    step = len(by_template) // _SAMPLE_SIZE
    names: Counter[str] = Counter()
    for line in list(by_template.values())[::step]:
        if is_logged(line):
            names.update(_measured_names(read_line(line, 0)))
    seen_once = sum(count == 1 for count in names.values())
    if len(names) - seen_once <= _MAX_RECURRING_NAMES:
        page.expect_metrics(seen_once * step // 2)  # half the estimate, for a margin of error


def _measured_names(figures: list[Figure]) -> list[str]:
    return [figure.name for figure in figures if figure.looks_measured()]


def read(page: Page) -> Iterator[Figure]:
    """Yield the figures of every line that is still unclaimed."""
    repeats, templates = _fold_repeats(page)
    for template in templates:
        if len(template.cases) > _MAX_LOGGED_CASES and template.is_logged:
            _skip_events(page, template)
        elif template.is_measured:
            page.expect_metrics(len(template.cases))
    page.claim_all_but_a_sample([index for index in repeats if not page.claimed[index]])
    names: set[str] = set()
    for index, later_lines in repeats.items():
        if page.claimed[index]:
            continue
        figures = read_line(page.lines[index], index)
        if len(repeats) > MAX_METRICS:
            names.update(_measured_names(figures))
            page.expect_metrics(len(names))
        complete = [values for values in later_lines if len(values) == len(figures)]
        for position, figure in enumerate(figures):
            yield figure._replace(repeats=[Decimal(values[position]) for values in complete])


def _skip_events(page: Page, template: _Template) -> None:
    """Claim a template's lines without reading them, and warn of it."""
    page.warnings.append(
        f"Line {template.lines[0] + 1} and {len(template.lines) - 1:,} like it were taken for a "
        "log of events, and were not read. To track a figure in them, use --pattern."
    )
    for index in template.lines:
        page.claim(index)


def _fold_repeats(page: Page) -> tuple[_Repeats, list[_Template]]:
    """Group the lines by template. Claim each line that repeats a case, and keep its values."""
    templates: dict[str, _Template] = defaultdict(_Template)
    repeats: _Repeats = {}
    first_lines: dict[tuple[str, ...], int] = {}  # by case
    heading = ""
    for index, line in page.unclaimed_lines():
        pieces = _NUMBER.split(_HASH.sub("", line))
        text = "0".join(pieces[::2])
        numbers = pieces[1::2]
        template = templates[text]
        template.lines.append(index)
        if (
            not template.is_learned
            and MAX_READ_IN_FULL < len(template.lines) < 3 * MAX_READ_IN_FULL
        ):
            template.learn(line, numbers)
        if template.is_text:
            heading = text if template.is_logged else line
            continue
        if not template.is_learned:
            first_lines.clear()  # this line may be a heading, which starts other cases
            if numbers:
                repeats[index] = []
            continue
        case = (heading, text, *[numbers[position] for position in template.name_positions])
        first_line = first_lines.setdefault(case, index)
        if first_line == index:
            repeats[index] = []
            template.cases.add(case)
        else:
            repeats[first_line].append([numbers[position] for position in template.value_positions])
            page.claimed[index] = True
    return repeats, list(templates.values())
