"""What the rest of an output says about one figure. This outranks the figure's own words.

A centre, here, is a figure that gives a typical value, such as a mean or a median.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property, lru_cache

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.lexicon import (
    Role,
    ends_in,
    has_only_role,
    has_role,
    percentile,
    term_has_role,
    terms_without_unit,
)
from agmo_bench.extract.page import Page
from agmo_bench.extract.tokens import has_fraction
from agmo_bench.units import Kind

_NO_SUBJECT_WORDS = (
    Role.STATISTIC
    | Role.TIME
    | Role.RATE
    | Role.ITERATIONS
    | Role.GENERIC
    | Role.FILLER
    | Role.VALUE
)
_SETTING_WORDS = (
    Role.LIMIT | Role.TARGET | Role.PARAMETER | Role.OPTION | Role.ITERATIONS | Role.WARM_UP
)
_NEGLIGIBLE_RATIO = 10_000  # times smaller than the largest part of a total
_MAX_OVERRUN = 0.03  # the share by which a load test may exceed its planned duration
_SECONDS = ("s", "sec", "secs", "seconds")

_Key = tuple[object, ...]


def _list_key(figure: Figure) -> _Key:
    """Return what the figures of one list have in common."""
    return figure.block, figure.place, figure.amount.unit, has_fraction(figure.amount)


def _case_key(figure: Figure) -> _Key:
    """Return what the statistics of one case have in common."""
    return figure.sections, figure.parameters, figure.kind


def _repeat_key(figure: Figure) -> _Key:
    """Return what the repeats of one figure have in common."""
    return figure.name, figure.hints, figure.block


@lru_cache(maxsize=16384)  # called several times for every figure
def _subject(label: str) -> frozenset[str]:
    """Return the words that say what a label is about: `insert` for `mean insert time`."""
    words = [word for word in terms_without_unit(label) if not word.isdigit()]
    return frozenset(word for word in words if not term_has_role(word, _NO_SUBJECT_WORDS))


def _is_centre(figure: Figure) -> bool:
    return has_role(figure.label, Role.CENTRE) or percentile(figure.label) == 50


def _suggests_a_setting(figure: Figure) -> bool:
    if has_role(figure.label, _SETTING_WORDS | Role.COUNT | Role.ID):
        return True
    return figure.amount.value == 1 and figure.place not in ("cell", "parameter")


class Neighbours:
    """All the figures of one output, indexed to answer the classifier's questions about one."""

    def __init__(self, figures: Sequence[Figure], page: Page) -> None:
        self.page = page
        self._figures = figures
        self._measured_blocks = {figure.block for figure in figures if figure.looks_measured()}
        self._case_names_by_list: dict[_Key, set[str]] = defaultdict(set)
        self._labels_by_case: dict[_Key, set[str]] = defaultdict(set)
        self._centre_subjects_by_case: dict[_Key, set[frozenset[str]]] = defaultdict(set)
        self._percentiles: dict[_Key, set[float]] = defaultdict(set)
        for figure in figures:
            label = figure.label
            case = _case_key(figure)
            self._labels_by_case[case].add(label)
            if self._is_a_case(figure):
                self._case_names_by_list[_list_key(figure)].add(label)
            if _is_centre(figure) or has_only_role(label, Role.TIME | Role.RATE):
                self._centre_subjects_by_case[case].add(_subject(label))
            rank = percentile(label)
            if rank is not None:
                self._percentiles[case, _subject(label)].add(rank)

    # Lists of results

    def _is_a_case(self, figure: Figure) -> bool:
        """Whether a figure is a result whose label is only the name of a benchmark."""
        label = figure.label
        if figure.place == "prose" or has_role(
            label, Role.FIGURE | Role.LOOSE_SPREAD | _SETTING_WORDS
        ):
            return False
        if figure.kind == "number":
            is_in_a_matrix = figure.place == "cell" and figure.block not in self._measured_blocks
            is_a_fraction = figure.place in ("cell", "pair") and has_fraction(figure.amount)
            return (is_in_a_matrix or is_a_fraction) and not has_role(label, Role.COUNT | Role.ID)
        if figure.kind == "bytes":
            return not has_role(label, Role.INPUT | Role.MOVED | Role.MACHINE | Role.COUNT)
        return True

    def is_among_cases(self, figure: Figure) -> bool:
        """Whether a figure is in a list with other benchmarks' results.

        Beside `insert: 4 ms`, a line of the same form is a result too, whatever it is called.
        """
        counting_words = Role.ITERATIONS | Role.PARAMETER | Role.OPTION
        if figure.kind == "number" and has_role(figure.label, counting_words):
            return False
        return any(name != figure.label for name in self._case_names_by_list[_list_key(figure)])

    def is_in_a_list_without_colons(self, figure: Figure) -> bool:
        """Whether a figure is like `parse 1.234` beside `print 2.345`."""
        if figure.place != "words" or not self.is_a_plain_list:
            return False
        return len(self._precise_names_by_list[_list_key(figure)]) > 1

    @cached_property
    def _precise_names_by_list(self) -> dict[_Key, set[str]]:
        names = defaultdict(set)
        for figure in self._figures:
            if figure.is_precise:
                names[_list_key(figure)].add(figure.name)
        return names

    @cached_property
    def is_a_plain_list(self) -> bool:
        """Whether the output is little more than a list of figures.

        Only in such an output can a bare whole number be a result.
        """
        figure_lines = {figure.line for figure in self._figures}
        prose_count = 0
        for index, line in self.page.unclaimed_lines():
            if index not in figure_lines and any(map(str.isalpha, line)):
                prose_count += 1

        if not self._measured_blocks:
            return prose_count <= max(3, len(figure_lines))
        if prose_count > 3 or any(figure.is_given for figure in self._figures):
            return False
        bare_numbers = [figure for figure in self._figures if figure.kind == "number"]
        return not any(map(_suggests_a_setting, bare_numbers))

    # The statistics of one case

    def has_any_centre(self, figure: Figure) -> bool:
        """Whether a figure's case has a centre of the same kind."""
        return bool(self._centre_subjects_by_case[_case_key(figure)])

    def has_its_own_centre(self, figure: Figure) -> bool:
        """Whether an extreme has its mean or median beside it.

        `Slowest request` belongs to any mean beside it, and `max insert` only to that of `insert`.
        """
        subject = _subject(figure.label)
        if all(term_has_role(word, Role.COUNT) for word in subject):
            return self.has_any_centre(figure)
        return subject in self._centre_subjects_by_case[_case_key(figure)]

    def is_in_a_numbered_series(self, figure: Figure) -> bool:
        """Whether a label is one of a series: beside `Q2`, `Q1` is a query and not a quartile."""
        if not figure.label[-1:].isdigit():
            return False
        return f"{figure.label[:-1]}2" in self._labels_by_case[_case_key(figure)]

    def percentiles(self, figure: Figure) -> set[float]:
        """Return the ranks of all the percentiles that are printed for a figure's subject."""
        return self._percentiles[_case_key(figure), _subject(figure.label)]

    # Figures on the same line

    @cached_property
    def _kinds_on_lines(self) -> set[_Key]:
        """For each figure but an aside: its line, its kind, and whether its unit has a slash."""
        figures = [figure for figure in self._figures if figure.place != "aside"]
        return {(figure.line, figure.kind, "/" in figure.amount.unit) for figure in figures}

    def _line_has(self, line: int, kind: Kind, *, with_slash: bool) -> bool:
        return (line, kind, with_slash) in self._kinds_on_lines

    def is_beside_a_timing(self, figure: Figure) -> bool:
        """Whether a time is on the same line.

        The number is then what was computed: `fib(30) = 832040 in 12 ms`.
        """
        return figure.place == "pair" and self._line_has(figure.line, "time", with_slash=False)

    def is_the_work_behind_a_rate(self, figure: Figure) -> bool:
        """Whether a size only says how much work gave a rate: `12 MB in 2 s, 6 MB/s`."""
        if figure.place not in ("words", "prose") or figure.kind != "bytes":
            return False
        if has_role(figure.label, Role.MEMORY | Role.PRODUCT):
            return False
        has_time = self._line_has(figure.line, "time", with_slash=False)
        return has_time and self._line_has(figure.line, "bandwidth", with_slash=True)

    def restates_a_figure(self, aside: Figure) -> bool:
        """Whether an aside is of the same kind as a figure on its line.

        That is so in `5 ms (4 ms .. 7 ms)`, but not in `5 ms (200 ops/s)`.
        """
        if self._line_has(aside.line, aside.kind, with_slash=True):
            return True
        if "/" in aside.amount.unit:
            return False
        return self._line_has(aside.line, aside.kind, with_slash=False)

    # Summaries and totals

    def is_summarised(self, figure: Figure) -> bool:
        """Whether a figure is one of many samples or steps for which a summary is printed."""
        if figure.series == "result":
            is_repeated = self._repeat_counts[_repeat_key(figure)] > 2
            if not is_repeated or has_role(figure.label, Role.STATISTIC):
                return False
        elif figure.name in self._result_names:
            return True
        return (figure.kind, _subject(figure.name)) in self._summarised_subjects

    @cached_property
    def _results(self) -> list[Figure]:
        return [figure for figure in self._figures if figure.series == "result"]

    @cached_property
    def _result_names(self) -> set[str]:
        return {figure.name for figure in self._results}

    @cached_property
    def _repeat_counts(self) -> Counter[_Key]:
        return Counter(map(_repeat_key, self._results))

    @cached_property
    def _summarised_subjects(self) -> set[_Key]:
        centres = filter(_is_centre, self._results)
        return {(figure.kind, _subject(figure.name)) for figure in centres}

    def is_negligible(self, figure: Figure) -> bool:
        """Whether a figure is a part of a total time that is too small to be timed well."""
        largest = self._largest_in_breakdowns.get((figure.block, figure.amount.unit), 0)
        is_tiny = 0 < figure.amount.value * _NEGLIGIBLE_RATIO < largest
        return is_tiny and has_role(figure.label, Role.TIME)

    @cached_property
    def _largest_in_breakdowns(self) -> dict[_Key, Decimal]:
        """The largest time in each block that has a total, by block and unit."""
        breakdowns = set()
        for figure in self._figures:
            if "total" in figure.name.lower() and (figure.kind == "time" or "%" in figure.label):
                breakdowns.add(figure.block)

        largest: dict[_Key, Decimal] = defaultdict(Decimal)
        for figure in self._figures:
            if figure.block not in breakdowns or figure.kind not in ("time", "number"):
                continue
            if has_role(figure.label, Role.TIME):
                key = figure.block, figure.amount.unit
                largest[key] = max(largest[key], figure.amount.value)
        return largest

    # The duration of a load test, whose result is its rate

    @cached_property
    def _last_rate_line(self) -> int:
        """The line of the last rate or bandwidth, or -1."""
        lines = (figure.line for figure in self._figures if figure.kind in ("rate", "bandwidth"))
        return max(lines, default=-1)

    def is_a_set_duration(self, figure: Figure) -> bool:
        """Whether a time is like `duration: 30 s` above the rate that was reached in it."""
        value, unit, _ = figure.amount
        if unit not in _SECONDS or figure.place == "cell":
            return False
        is_round = 0 < value < 86_400 and value % 5 == 0
        if not is_round or figure.line >= self._last_rate_line:
            return False
        return ends_in(figure.label, Role.RUN_LENGTH)

    @cached_property
    def _planned_seconds(self) -> list[float]:
        """The durations that the start of the output says a test will run for."""
        durations = []
        for figure in self._figures[:200]:
            value, unit, _ = figure.amount
            if value and unit in _SECONDS and (figure.is_planned or self.is_a_set_duration(figure)):
                durations.append(float(value))
        return durations

    def matches_a_planned_duration(self, figure: Figure) -> bool:
        """Whether a time is as long as a load test said that it would run."""
        if figure.amount.unit not in _SECONDS or self._last_rate_line < 0:
            return False
        if not has_only_role(figure.label, Role.TIME | Role.COUNT | Role.ITERATIONS | Role.CASE):
            return False
        seconds = float(figure.amount.value)
        return any(0 <= seconds / planned - 1 <= _MAX_OVERRUN for planned in self._planned_seconds)
