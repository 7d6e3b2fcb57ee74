"""Every number of an output, with what it was taken for."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from agmo_bench.extract.guidance import Extraction, KeptNumber, LeftOut, Mark
from agmo_bench.extract.page import MAX_LINE
from agmo_bench.extract.tokens import ID, TIMESTAMP
from agmo_bench.units import NUMBER, parse_number, scan_amount

_NUMBER = re.compile(rf"(?<![^\W_])(?<!\d\.){NUMBER}")
_Waiting = dict[Decimal | None, list[KeptNumber | LeftOut]]


def marked_lines(found: Extraction) -> Iterator[tuple[str, list[Mark]]]:
    """Yield each line with a mark for each of its numbers.

    A figure is looked for from its line on, since one in JSON knows only where its document starts.
    """
    starting: dict[int, list[KeptNumber | LeftOut]] = defaultdict(list)
    figures: list[KeptNumber | LeftOut] = [*found.kept, *found.left_out]
    for figure in figures:
        starting[figure.line - 1].append(figure)
    waiting: _Waiting = defaultdict(list)
    for index, line in enumerate(found.lines):
        if index in starting:
            waiting.clear()
        for figure in starting.get(index, ()):
            waiting[parse_number(figure.amount.digits) or figure.amount.value].append(figure)
        marks: list[Mark] = []
        position = 0
        while number := _NUMBER.search(line, position, MAX_LINE):
            marks.append(_mark(line, number, waiting))
            position = marks[-1].end
        yield line, marks


def _mark(line: str, number: re.Match[str], waiting: _Waiting) -> Mark:
    start, end = number.span()
    digits = number[0].rstrip(",")
    readings = [
        (parse_number(digits), end),
        (parse_number(digits.partition(",")[0]), start + len(digits.partition(",")[0])),
    ]
    if whole := scan_amount(line, start, spaced=True):  # `1m2.5s`, `12.3k`
        readings += [(whole[0].value, whole[1]), (parse_number(whole[0].digits), whole[1])]
    for value, stop in readings:
        if value is not None and waiting.get(value):
            figure = waiting[value].pop(0)
            return Mark(
                start,
                stop,
                "metric" if isinstance(figure, KeptNumber) else figure.role,
                figure.reason,
                figure.name,
            )
    if moment := TIMESTAMP.match(line, start) or ID.match(line, start):
        return Mark(start, moment.end(), "incidental", "a date or an id")
    end = end if parse_number(digits) is not None else readings[1][1]  # cells of a CSV row
    if line[:start].rstrip().endswith(("±", "+/-", "+-")):
        return Mark(start, end, "spread", "after ±")
    return Mark(
        start,
        end,
        "incidental",
        "part of a name or of the text, or passed over by the line's reader",
    )
