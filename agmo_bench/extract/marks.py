"""Mark every number in an output with what it was taken for, as `parse --verbose` shows it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from agmo_bench.extract.guidance import Extraction, KeptNumber, LeftOut, Mark
from agmo_bench.extract.page import MAX_LINE_LENGTH
from agmo_bench.extract.tokens import ID, TIMESTAMP
from agmo_bench.units import NUMBER, parse_number, scan_amount

_NUMBER = re.compile(rf"(?<![^\W_])(?<!\d\.){NUMBER}")
_NOT_READ = "part of a name or of the text, or passed over by the line's reader"
_FiguresByValue = dict[Decimal, list[KeptNumber | LeftOut]]


def marked_lines(extraction: Extraction) -> Iterator[tuple[str, list[Mark]]]:
    """Yield each line with a mark for each of its numbers.

    A figure in JSON knows only the line where its document starts, so each figure is looked for
    from its line onwards.
    """
    figures_by_line: dict[int, _FiguresByValue] = defaultdict(lambda: defaultdict(list))
    for figure in extraction.numbers:
        printed_value = parse_number(figure.amount.digits) or figure.amount.value
        figures_by_line[figure.line][printed_value].append(figure)

    unmarked: _FiguresByValue = {}
    for line_number, line in enumerate(extraction.lines, start=1):
        unmarked = figures_by_line.get(line_number, unmarked)
        marks: list[Mark] = []
        position = 0
        while number := _NUMBER.search(line, position, MAX_LINE_LENGTH):
            marks.append(_mark(line, number, unmarked))
            position = marks[-1].end
        yield line, marks


def _mark(line: str, number: re.Match[str], unmarked: _FiguresByValue) -> Mark:
    """Mark one number, and remove the figure that it became from `unmarked`."""
    start, end = number.span()
    digits = number[0].rstrip(",")
    first_cell = digits.partition(",")[0]  # the commas may separate the cells of a CSV row
    cell_end = start + len(first_cell)
    readings = [(parse_number(digits), end), (parse_number(first_cell), cell_end)]
    if scanned := scan_amount(line, start, spaced=True):  # `1m2.5s`, `12.3k`
        amount, amount_end = scanned
        readings += [(amount.value, amount_end), (parse_number(amount.digits), amount_end)]

    for value, stop in readings:
        if value is not None and unmarked.get(value):
            figure = unmarked[value].pop(0)
            role = "metric" if isinstance(figure, KeptNumber) else figure.role
            return Mark(start, stop, role, figure.reason, figure.name)

    if date_or_id := TIMESTAMP.match(line, start) or ID.match(line, start):
        return Mark(start, date_or_id.end(), "incidental", "a date or an id")
    if parse_number(digits) is None:
        end = cell_end
    if line[:start].rstrip().endswith(("±", "+/-", "+-")):
        return Mark(start, end, "spread", "after ±")
    return Mark(start, end, "incidental", _NOT_READ)
