"""Recognise similar lines that are not repeats: the steps of a run, and the cases of a sweep."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.lexicon import Role, has_role
from agmo_bench.extract.tokens import has_one_significant_digit
from agmo_bench.units.numbers import is_whole

_MIN_MONOTONIC_VALUES = 5  # fewer numbers that are not round may all rise or fall by chance


def with_progress(figures: list[Figure]) -> list[Figure]:
    """Mark as progress each figure that is printed again and again between the steps of a run."""
    step_lines = [figure.line for figure in figures if figure.series == "progress"]
    if not step_lines:
        return figures
    lines_by_name = defaultdict(list)
    for figure in figures:
        if figure.series == "result" and not figure.is_given:
            lines_by_name[figure.name].append(figure.line)

    progress_names = set()
    for name, lines in lines_by_name.items():
        spans_a_step = bisect_left(step_lines, lines[0]) < bisect_left(step_lines, lines[-1])
        if spans_a_step:
            progress_names.add(name)
    if not progress_names:
        return figures
    return [
        figure._replace(series="progress") if figure.name in progress_names else figure
        for figure in figures
    ]


def with_sweeps(results: list[Figure], figures: Sequence[Figure]) -> list[Figure]:
    """Give each result in a sweep the first number of its line as a hint for its name.

    In `symbols = 10, 5 MB/s` above `symbols = 250, 4 MB/s`, the first number says which case a line
    is. `figures` holds all the figures, of which `results` are the metrics.
    """
    leading = _leading_integers(results, figures)
    leading_by_name = defaultdict(list)
    for figure in results:
        if figure.series == "result" and figure.place != "cell" and figure.line in leading:
            leading_by_name[figure.name].append(leading[figure.line])
    swept_names = {name for name, numbers in leading_by_name.items() if _is_a_sweep(numbers)}

    hinted = []
    for figure in results:
        is_swept = figure.line in leading and figure.name in swept_names
        hinted.append(_with_sweep_hint(figure, leading[figure.line]) if is_swept else figure)
    return hinted


def _leading_integers(results: list[Figure], figures: Sequence[Figure]) -> dict[int, Figure]:
    """Return the first figure of each line, if it is a bare whole number and not a result."""
    first_on_line = {figure.line: figure for figure in reversed(figures)}
    result_ids = set(map(id, results))
    leading = {}
    for line, figure in first_on_line.items():
        is_bare_integer = figure.amount.digits.isdecimal() and not figure.amount.unit
        if is_bare_integer and id(figure) not in result_ids:
            leading[line] = figure
    return leading


def _with_sweep_hint(figure: Figure, parameter: Figure) -> Figure:
    text = str(parameter.amount.value)
    if parameter.is_labelled and parameter.label not in figure.name:
        text = f"{parameter.label}={text}"
    return figure._replace(hints=(*figure.hints, ("sweep", text)))


def _is_a_sweep(numbers: list[Figure]) -> bool:
    """Whether numbers go one way in steps that someone chose, and do not count the work so far."""
    values = list(dict.fromkeys(number.amount.value for number in numbers))
    if len(values) < 2:
        return False
    # Two values make only one step, so the step from zero to the first counts too.
    points = [Decimal(0), *values] if len(values) == 2 else values
    steps = {after - before for before, after in pairwise(points)}
    rises = min(steps) > 0
    falls = max(steps) < 0
    first = numbers[0]
    is_named_as_a_count = has_role(first.label, Role.COUNT | Role.ITERATIONS | Role.ID)
    may_be_a_counter = is_named_as_a_count or not first.is_labelled

    if len(values) >= _MIN_MONOTONIC_VALUES and (rises or falls):
        sizes = [abs(step) for step in steps]
        is_uneven = max(sizes) >= 2 * min(sizes)
        if is_uneven or not may_be_a_counter:
            return True
    is_mostly_round = 2 * sum(map(_is_plainly_round, values)) > len(values)
    return rises and is_mostly_round and (len(steps) > 1 or not may_be_a_counter)


def _is_plainly_round(value: Decimal) -> bool:
    """Whether a value is like 500 or 64, which are seldom measured."""
    is_power_of_two = is_whole(value) and int(value).bit_count() == 1
    return is_power_of_two or has_one_significant_digit(value)
