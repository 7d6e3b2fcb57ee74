"""What the rest of an output says of one figure: its structure, which outranks the figure's own
words.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property, lru_cache

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.lexicon import (
    Role,
    ends_in,
    is_a,
    named,
    percentile,
    says,
    says_only,
)
from agmo_bench.extract.page import Page
from agmo_bench.extract.tokens import has_fraction

_VAGUE = (
    Role.STATISTIC
    | Role.TIME
    | Role.RATE
    | Role.ITERATIONS
    | Role.GENERIC
    | Role.FILLER
    | Role.VALUE
)
_SETS_UP = Role.LIMIT | Role.TARGET | Role.PARAMETER | Role.OPTION | Role.ITERATIONS | Role.WARM_UP
_NEGLIGIBLE = 10_000  # times smaller than the largest part
_SECONDS = ("s", "sec", "secs", "seconds")

_Key = tuple[object, ...]


def _form(figure: Figure) -> _Key:
    """What the lines of one list have in common."""
    return figure.block, figure.place, figure.amount.unit, has_fraction(figure.amount)


def _case(figure: Figure) -> _Key:
    return figure.sections, figure.parameters, figure.kind


@lru_cache(maxsize=16384)
def _subject(label: str) -> frozenset[str]:
    """What a label is about, whichever statistic it is."""
    return frozenset(word for word in named(label) if not is_a(word, _VAGUE) and not word.isdigit())


def _is_centre(figure: Figure) -> bool:
    return says(figure.label, Role.CENTRE) or percentile(figure.label) == 50


class Neighbours:
    def __init__(self, figures: Sequence[Figure], page: Page) -> None:
        self.figures = figures
        self.page = page
        self._measured_blocks = {figure.block for figure in figures if figure.looks_measured()}
        self._cases: dict[_Key, set[str]] = defaultdict(set)
        self._labels: dict[_Key, set[str]] = defaultdict(set)
        self._centres: dict[_Key, set[frozenset[str]]] = defaultdict(set)
        self._percentiles: dict[_Key, set[float]] = defaultdict(set)
        for figure in figures:
            self._labels[_case(figure)].add(figure.label)
            if self._is_a_case(figure):
                self._cases[_form(figure)].add(figure.label)
            if _is_centre(figure) or says_only(figure.label, Role.TIME | Role.RATE):
                self._centres[_case(figure)].add(_subject(figure.label))
            if (rank := percentile(figure.label)) is not None:
                self._percentiles[_case(figure), _subject(figure.label)].add(rank)

    def _is_a_case(self, figure: Figure) -> bool:
        """Whether a figure is a result whose label is only the name of a benchmark."""
        if (
            says(figure.label, Role.FIGURE | Role.LOOSE_SPREAD | _SETS_UP)
            or figure.place == "prose"
        ):
            return False
        if figure.kind == "number":
            in_a_matrix = figure.place == "cell" and figure.block not in self._measured_blocks
            is_a_fraction = figure.place in ("cell", "pair") and has_fraction(figure.amount)
            return (in_a_matrix or is_a_fraction) and not says(figure.label, Role.COUNT | Role.ID)
        return figure.kind != "bytes" or not says(
            figure.label, Role.INPUT | Role.MOVED | Role.MACHINE | Role.COUNT
        )

    def is_among_cases(self, figure: Figure) -> bool:
        """Beside `insert: 4 ms`, a line of the same form is a result too, whatever it is called."""
        is_a_count = figure.kind == "number" and says(
            figure.label, Role.ITERATIONS | Role.PARAMETER | Role.OPTION
        )
        others = self._cases[_form(figure)]
        return len(others) > (figure.label in others) and not is_a_count

    def is_negligible(self, figure: Figure) -> bool:
        """Whether a figure is a part of a total time that is too small to be timed well."""
        largest = self._largest_in_breakdowns.get((figure.block, figure.amount.unit), 0)
        return 0 < figure.amount.value * _NEGLIGIBLE < largest and says(figure.label, Role.TIME)

    @cached_property
    def _largest_in_breakdowns(self) -> dict[_Key, Decimal]:
        totals = (one for one in self.figures if "total" in one.name.lower())
        breakdowns = {one.block for one in totals if one.kind == "time" or "%" in one.label}
        largest: dict[_Key, Decimal] = defaultdict(Decimal)
        for figure in self.figures:
            if figure.block in breakdowns and figure.kind in ("time", "number"):
                key = figure.block, figure.amount.unit
                if says(figure.label, Role.TIME):
                    largest[key] = max(largest[key], figure.amount.value)
        return largest

    def has_a_centre(self, figure: Figure) -> bool:
        return bool(self._centres[_case(figure)])

    def has_its_centre(self, figure: Figure) -> bool:
        """Whether an extreme has its mean or median beside it.

        `Slowest request` belongs to any mean beside it, and `max insert` only to that of `insert`.
        """
        subject = _subject(figure.label)
        is_general = all(is_a(word, Role.COUNT) for word in subject)
        return subject in self._centres[_case(figure)] or (is_general and self.has_a_centre(figure))

    def is_one_of_a_series(self, figure: Figure) -> bool:
        """Whether a label is one of a numbered series.

        `Q1` is a query, and no quartile, where there is a `Q2`.
        """
        return (
            figure.label[-1:].isdigit() and f"{figure.label[:-1]}2" in self._labels[_case(figure)]
        )

    def percentiles(self, figure: Figure) -> set[float]:
        return self._percentiles[_case(figure), _subject(figure.label)]

    @cached_property
    def _main_figures(self) -> set[_Key]:
        return {
            (figure.line, figure.kind, "/" in figure.amount.unit)
            for figure in self.figures
            if figure.place != "aside"
        }

    def is_beside_a_timing(self, figure: Figure) -> bool:
        """Whether a time is on the same line.

        The number is then what was computed: `fib(30) = 832040 in 12 ms`.
        """
        return figure.place == "pair" and (figure.line, "time", False) in self._main_figures

    def is_the_work_behind_a_rate(self, figure: Figure) -> bool:
        """Whether a size only says how much work gave a rate: `12 MB in 2 s, 6 MB/s`."""
        beside = {(figure.line, "time", False), (figure.line, "bandwidth", True)}
        is_a_size = figure.kind == "bytes" and not says(figure.label, Role.MEMORY | Role.PRODUCT)
        return is_a_size and figure.place in ("words", "prose") and beside <= self._main_figures

    def is_in_a_list(self, figure: Figure) -> bool:
        """Whether a figure is in a list with not even colons: `parse 1.234` beside `print 2.345`."""
        return (
            self.is_a_plain_list
            and figure.place == "words"
            and len(self._precise[_form(figure)]) > 1
        )

    @cached_property
    def _precise(self) -> dict[_Key, set[str]]:
        names = defaultdict(set)
        for figure in self.figures:
            if figure.is_precise:
                names[_form(figure)].add(figure.name)
        return names

    def restates_a_figure(self, figure: Figure) -> bool:
        """Whether a figure restates one on its line: `5 ms (4 ms .. 7 ms)`, but not `5 ms (200
        ops/s)`.
        """
        forms = {"/" in figure.amount.unit, True}
        return any((figure.line, figure.kind, form) in self._main_figures for form in forms)

    @cached_property
    def _summaries(self) -> tuple[set[_Key], set[str], Counter[_Key]]:
        results = [figure for figure in self.figures if figure.series == "result"]
        centres: set[_Key] = {
            (figure.kind, _subject(figure.name)) for figure in results if _is_centre(figure)
        }
        return (
            centres,
            {figure.name for figure in results},
            Counter((figure.name, figure.hints, figure.block) for figure in results),
        )

    def is_summed_up(self, figure: Figure) -> bool:
        centres, results, repeats = self._summaries
        if figure.series != "result" and figure.name in results:
            return True
        is_repeated = repeats[figure.name, figure.hints, figure.block] > 2 and not says(
            figure.label, Role.STATISTIC
        )
        return (figure.series != "result" or is_repeated) and (
            figure.kind,
            _subject(figure.name),
        ) in centres

    @cached_property
    def _last_rate(self) -> int:
        return max(
            (figure.line for figure in self.figures if figure.kind in ("rate", "bandwidth")),
            default=-1,
        )

    def is_a_set_length(self, figure: Figure) -> bool:
        """Whether a time is the length that was set: `duration: 30 s`, above the rate that was
        reached in it.
        """
        value, unit, _ = figure.amount
        is_round = (
            unit in _SECONDS and 0 < value < 86_400 and value % 5 == 0 and figure.place != "cell"
        )
        return is_round and figure.line < self._last_rate and ends_in(figure.label, Role.LENGTH)

    @cached_property
    def _announced(self) -> list[float]:
        lengths = (
            figure.amount
            for figure in self.figures[:200]
            if figure.is_planned or self.is_a_set_length(figure)
        )
        return [
            float(length.value) for length in lengths if length.unit in _SECONDS and length.value
        ]

    def was_announced(self, figure: Figure) -> bool:
        """Whether a time is as long as a load test said that it would run.

        Its rate is then the result.
        """
        is_length = figure.amount.unit in _SECONDS and says_only(
            figure.label, Role.TIME | Role.COUNT | Role.ITERATIONS | Role.CASE
        )
        is_as_planned = is_length and any(
            0 <= float(figure.amount.value) / length - 1 <= 0.03 for length in self._announced
        )
        return is_as_planned and self._last_rate >= 0

    @cached_property
    def is_a_plain_list(self) -> bool:
        """Whether the output is little more than a list of figures.

        Elsewhere a bare whole number is no result.
        """
        lines = {figure.line for figure in self.figures}
        prose = sum(
            1
            for index, line in self.page.free()
            if index not in lines and any(map(str.isalpha, line))
        )
        if not self._measured_blocks:
            return prose <= max(3, len(lines))
        bare = [figure for figure in self.figures if figure.kind == "number"]
        tells_settings = any(
            says(figure.label, _SETS_UP | Role.COUNT | Role.ID)
            or (figure.amount.value == 1 and figure.place not in ("cell", "parameter"))
            for figure in bare
        )
        return (
            prose <= 3
            and not tells_settings
            and not any(figure.is_given for figure in self.figures)
        )
