"""Lines of one wording that are no plain repeats: the steps of a run, and the cases of a sweep."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.lexicon import Role, says
from agmo_bench.extract.tokens import is_plainly_round

_FEWEST_STEPS = 5  # that go one way, for numbers that are not round to be no chance


def with_progress(figures: list[Figure]) -> list[Figure]:
    """Mark the figures that show progress.

    A figure that is printed again and again between the steps of a run is itself a step.
    """
    steps = [figure.line for figure in figures if figure.series == "progress"]
    lines = defaultdict(list)
    for figure in figures if steps else ():
        if figure.series == "result" and not figure.is_given:
            lines[figure.name].append(figure.line)
    moving = {
        name
        for name, own in lines.items()
        if bisect_left(steps, own[0]) < bisect_left(steps, own[-1])
    }
    return [
        figure._replace(series="progress") if moving and figure.name in moving else figure
        for figure in figures
    ]


def with_sweeps(results: list[Figure], figures: Sequence[Figure]) -> list[Figure]:
    """Name each line of a sweep after its first number.

    In `symbols = 10, 5 MB/s` above `symbols = 250, 4 MB/s`, the first number says which case a line
    is.
    """
    firsts = {figure.line: figure for figure in reversed(figures)}
    measured = set(map(id, results))
    leading = {
        line: figure
        for line, figure in firsts.items()
        if figure.amount.digits.isdecimal()
        and not figure.amount.unit
        and id(figure) not in measured
    }
    alike = defaultdict(list)
    for figure in results:
        if figure.series == "result" and figure.place != "cell" and figure.line in leading:
            alike[figure.name].append(leading[figure.line])
    swept = {name for name, numbers in alike.items() if _is_a_sweep(numbers)}

    def with_case(figure: Figure) -> Figure:
        number = leading[figure.line]
        key = "" if number.label in figure.name or not number.is_labelled else f"{number.label}="
        return figure._replace(hints=(*figure.hints, ("sweep", f"{key}{number.amount.value}")))

    return [
        with_case(figure) if figure.name in swept and figure.line in leading else figure
        for figure in results
    ]


def _is_a_sweep(numbers: list[Figure]) -> bool:
    """Whether numbers go one way in steps that someone chose, and do not count what is done so far."""
    values = list(dict.fromkeys(number.amount.value for number in numbers))
    steps = {
        after - before
        for before, after in pairwise([Decimal(0), *values] if len(values) == 2 else values)
    }
    may_count = not numbers[0].is_labelled or says(
        numbers[0].label, Role.COUNT | Role.ITERATIONS | Role.ID
    )
    chosen = list(filter(is_plainly_round, values))
    if len(values) >= _FEWEST_STEPS and (min(steps) > 0 or max(steps) < 0):
        sizes = list(map(abs, steps))
        if not may_count or max(sizes) >= 2 * min(sizes):
            return True
    rises = len(values) > 1 and min(steps) > 0
    return rises and len(chosen) * 2 > len(values) and (len(steps) > 1 or not may_count)
