"""Whether `1,234` and `1.234` are thousands or fractions, settled from the whole output."""

import re
from collections.abc import Sequence

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.units import NUMBER, Amount, is_known, parse_number
from agmo_bench.units.numbers import decimal_mark, reads_either_way

# Away from the metrics, only a number with a unit, or one that starts with 0, is evidence: not a
# version or a list.
_WITNESS = rf"(?<![\w.,(\[])({NUMBER}) ?(%|[^\W\d]{{0,12}})"
_MOST_WITNESS_LINES = 5000


def marks_in(lines: Sequence[str]) -> set[str | None]:
    marks = set()
    for line in lines[-_MOST_WITNESS_LINES:]:
        for digits, unit in re.findall(_WITNESS, line[:500]):
            if (is_known(unit) or digits.startswith(("0,", "0."))) and parse_number(
                digits
            ) is not None:
                marks.add(decimal_mark(digits))
    return marks - {None}


def with_separators_settled(figures: list[Figure], page: Page) -> list[Figure]:
    if not any(reads_either_way(figure.amount.digits) for figure in figures):
        return figures
    marks = {
        decimal_mark(figure.amount.digits) for figure in figures if figure.looks_measured()
    } - {None}
    marks = marks or marks_in(page.lines) or marks_in(page.earlier_lines)
    if marks == {","}:
        return [_with_decimal_comma(figure) for figure in figures]
    # With nothing against it, 1.234 is a fraction; 1,234 is worth a word.
    doubtful = (
        figure
        for figure in figures
        if reads_either_way(figure.amount.digits) and "," in figure.amount.digits
    )
    if marks != {"."} and (figure := next(filter(Figure.looks_measured, doubtful), None)):
        digits = figure.amount.digits
        page.warnings.append(
            f"{digits} ({figure.name}) was read as {digits.replace(',', '')}, "
            "with a comma between thousands. "
            "If it is a decimal comma, run the benchmark with LC_ALL=C."
        )
    return figures


def _with_decimal_comma(figure: Figure) -> Figure:
    value, unit, digits = figure.amount
    if not reads_either_way(digits):
        return figure
    return figure._replace(amount=Amount(value.scaleb(-3 if "," in digits else 3), unit, digits))
