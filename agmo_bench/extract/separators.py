"""Decide from the whole output whether `1,234` and `1.234` are thousands or fractions."""

import re
from collections.abc import Sequence

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.units import NUMBER, Amount, is_known, parse_number
from agmo_bench.units.numbers import decimal_mark, has_ambiguous_separator

_NUMBER_AND_WORD = rf"(?<![\w.,(\[])({NUMBER}) ?(%|[^\W\d]{{0,12}})"
_MAX_SEARCHED_LINES = 5000  # counted from the end


def decimal_marks_in(lines: Sequence[str]) -> set[str | None]:
    """Return the decimal marks that the numbers in these lines prove to be in use."""
    marks = set()
    for line in lines[-_MAX_SEARCHED_LINES:]:
        for digits, word in re.findall(_NUMBER_AND_WORD, line[:500]):
            # Without a unit or a leading zero, it might be a version or a list.
            is_a_quantity = is_known(word) or digits.startswith(("0,", "0."))
            if is_a_quantity and parse_number(digits) is not None:
                marks.add(decimal_mark(digits))
    return marks - {None}


def with_separators_settled(
    figures: list[Figure], page: Page, earlier_lines: Sequence[str]
) -> list[Figure]:
    """Read ambiguous numbers with a decimal comma if the output uses one, and warn if unsure.

    The measured figures are the best evidence, then the page's other numbers, then `earlier_lines`.
    """
    ambiguous = [figure for figure in figures if has_ambiguous_separator(figure.amount.digits)]
    if not ambiguous:
        return figures
    measured = filter(Figure.looks_measured, figures)
    marks = {decimal_mark(figure.amount.digits) for figure in measured} - {None}
    marks = marks or decimal_marks_in(page.lines) or decimal_marks_in(earlier_lines)
    if marks == {","}:
        return [_with_decimal_comma(figure) for figure in figures]
    if marks == {"."}:
        return figures

    # Without evidence, `1.234` is safely a fraction, but `1,234` deserves a warning.
    for figure in ambiguous:
        digits = figure.amount.digits
        if "," in digits and figure.looks_measured():
            page.warnings.append(
                f"{digits} ({figure.name}) was read as {digits.replace(',', '')}, "
                "with a comma between thousands. "
                "If it is a decimal comma, run the benchmark with LC_ALL=C."
            )
            break
    return figures


def _with_decimal_comma(figure: Figure) -> Figure:
    value, unit, digits = figure.amount
    if not has_ambiguous_separator(digits):
        return figure
    exponent = -3 if "," in digits else 3
    return figure._replace(amount=Amount(value.scaleb(exponent), unit, digits))
