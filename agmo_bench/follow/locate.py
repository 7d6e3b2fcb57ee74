"""Find where each row's value stood in the baseline's output."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple

from agmo_bench.errors import join_names
from agmo_bench.extract.places import Number, candidate_numbers, location_of, location_of_repeats
from agmo_bench.follow.figures import Figures, amounts_of
from agmo_bench.model import FigureLocation, Metric, Position
from agmo_bench.report.formatting import format_exact
from agmo_bench.rows.matching import wording_key
from agmo_bench.units import Amount, comparable, convert, words_of

# A sample with fewer digits may be printed by chance, so its line must share a word with the row.
_MIN_DISTINCTIVE_DIGITS = 3


class UnlocatedRow(NamedTuple):
    """A row whose figure is to be found by its value."""

    name: str
    measured: Metric  # the row itself, where a person added it
    is_typed: bool  # a person added it


class _Fit(IntEnum):
    """How well a printed amount fits a row's. Lower is better."""

    EXACT = 0
    ONE_LACKS_A_UNIT = 1
    OTHER_UNIT = 2
    NONE = 3


class _Candidate(NamedTuple):
    """A figure that a row may follow."""

    figure: Metric
    fit: _Fit
    number: Number | None = None  # where no reader named it

    @property
    def key(self) -> str | Number:
        return self.number or self.figure.name


def _fit(printed: Amount | Metric, value: Decimal, unit: str) -> _Fit:
    if comparable(printed.unit, unit) and convert(printed.value, printed.unit, unit) == value:
        return _Fit.EXACT
    if printed.value != value:
        return _Fit.NONE
    return _Fit.OTHER_UNIT if printed.unit and unit else _Fit.ONE_LACKS_A_UNIT


def has_same_value(figure: Metric, measured: Metric) -> bool:
    """Whether two metrics are equal once they are in one unit."""
    return _fit(figure, measured.value, measured.unit) == _Fit.EXACT


class Locator:
    """Assigns the figures of one output to rows by their values, each figure to at most one row."""

    def __init__(self, figures: Figures, taken: Iterable[str]) -> None:
        """`taken` names the figures that other rows already have."""
        self._figures = figures
        self._taken: set[str | Number] = set(taken)
        self.positions: dict[str, Position] = {}
        # For each row without a position, the end of the sentence "its value fits …".
        self.failures: dict[str, str] = {}

    def locate(self, rows: Sequence[UnlocatedRow]) -> None:
        """Give each row an entry in `positions`, or else in `failures`.

        Rows with one clear figure go first, since each may leave only one figure for another row.
        """
        waiting = []
        for row in rows:
            if parts := self._printed_samples(row):
                self._assign(row, parts)
            else:
                waiting.append(row)

        while waiting:
            best = {row: self._best_candidates(row) for row in waiting}
            ready = _uncontested_rows(best) or _next_row_in_order(best)
            if not ready:
                break
            for row in ready:
                self._assign(row, best[row][:1])
                waiting.remove(row)

        for row in waiting:
            self.failures[row.name] = self._explain_failure(row)

    def _free(self, candidates: Iterable[_Candidate]) -> list[_Candidate]:
        return [candidate for candidate in candidates if candidate.key not in self._taken]

    def _candidates(self, value: Decimal, unit: str, split_pools: bool = False) -> list[_Candidate]:
        """List the numbers that fit a value, each once, and under its name if it has one.

        With `split_pools`, the samples of a pooled metric are candidates in place of the metric.
        """

        def fits(printed: Amount) -> bool:
            return _fit(printed, value, unit) != _Fit.NONE

        printed = candidate_numbers(self._figures.lines, value)
        unnamed = [number for number in printed if fits(number.amount)]
        candidates = []
        for figure in self._figures.by_name.values():
            if split_pools and len(set(figure.samples)) > 1:
                continue
            fit = _fit(figure, value, unit)
            if fit != _Fit.NONE:
                candidates.append(_Candidate(figure, fit))
            elif figure.name not in self._taken:
                continue
            # The figure accounts for its own numbers, which are the first ones from its line on.
            own_count = sum(map(fits, amounts_of(figure)))
            from_its_line = [number for number in unnamed if number.line + 1 >= (figure.line or 0)]
            own = from_its_line[:own_count]
            unnamed = [number for number in unnamed if number not in own]

        for number in unnamed:
            figure = Metric("", number.amount.value, number.amount.unit, line=number.line + 1)
            candidates.append(_Candidate(figure, _fit(figure, value, unit), number))
        return sorted(candidates, key=lambda candidate: candidate.figure.line or 0)

    def _candidates_for(self, row: UnlocatedRow) -> list[_Candidate]:
        """List the figures that fit a row, including those that are taken."""
        measured = row.measured
        find = self._candidates_for_typed if row.is_typed else self._candidates
        # After several runs the stored output is the last one's, so its sample is tried first.
        for value in (*measured.samples[-1:], measured.value):
            if candidates := find(value, measured.unit):
                return candidates
        return []

    def _candidates_for_typed(self, value: Decimal, unit: str) -> list[_Candidate]:
        """List the figures that fit a typed value.

        It may lack a unit, but not have a different one. If nothing else is free, it may be one
        sample of a pooled metric.
        """

        def fitting(split_pools: bool) -> list[_Candidate]:
            candidates = self._candidates(value, unit, split_pools)
            return [candidate for candidate in candidates if candidate.fit < _Fit.OTHER_UNIT]

        whole = fitting(split_pools=False)
        if self._free(whole):
            return whole
        return fitting(split_pools=True) or whole

    def _score(self, row: UnlocatedRow, candidate: _Candidate) -> tuple[int, ...]:
        """Return a sort key for how well a figure suits a row. Higher is better.

        More is known of a row that a reader wrote: its name came from the output, and its figure
        was a metric.
        """
        figure = candidate.figure
        line = self._figures.lines[(figure.line or 1) - 1]
        row_words = set(words_of(row.measured.name))
        name_words = set(words_of(figure.name))
        shared_words = len(row_words & name_words.union(words_of(line[:300])))
        if row.is_typed:
            return -candidate.fit, shared_words
        shared_name_words = len(row_words & name_words)
        extra_name_words = len(name_words - row_words)
        is_metric = figure.name in self._figures.metrics
        return shared_words, -candidate.fit, shared_name_words, is_metric, -extra_name_words

    def _best_first(self, row: UnlocatedRow, candidates: list[_Candidate]) -> list[_Candidate]:
        return sorted(candidates, key=lambda candidate: self._score(row, candidate), reverse=True)

    def _best_candidates(self, row: UnlocatedRow) -> list[_Candidate]:
        """List the free figures that share the best score for a row."""
        free = self._free(self._candidates_for(row))
        scored = [(self._score(row, candidate), candidate) for candidate in free]
        best_score = max((score for score, _ in scored), default=())
        return [candidate for score, candidate in scored if score == best_score]

    def _printed_samples(self, row: UnlocatedRow) -> list[_Candidate]:
        """Find the figures that a row is the median of, or none unless all of them are printed."""
        if len(set(row.measured.samples)) < 2:
            return []
        unit = row.measured.unit
        missing = Counter(row.measured.samples)
        parts = []

        metrics = self._figures.metrics.values()
        pools = [_Candidate(metric, _Fit.EXACT) for metric in metrics if metric.samples]
        for pool, _, _ in self._best_first(row, self._free(pools)):
            if comparable(pool.unit, unit):
                fit = _Fit.EXACT
                samples = Counter(convert(sample, pool.unit, unit) for sample in pool.samples)
            else:
                fit = _Fit.OTHER_UNIT
                samples = Counter(pool.samples)
            if samples <= missing:
                missing -= samples
                parts.append(_Candidate(pool, fit))

        for value, count in missing.items():
            free = self._free(self._candidates(value, unit))
            singles = [candidate for candidate in free if not candidate.figure.samples]
            if len(value.normalize().as_tuple().digits) < _MIN_DISTINCTIVE_DIGITS:
                singles = [single for single in singles if self._score(row, single)[0]]
            if len(singles) < count:
                return []
            parts += self._best_first(row, singles)[:count]
        return parts

    def _assign(self, row: UnlocatedRow, parts: Sequence[_Candidate]) -> None:
        """Record that a row follows these figures, or else that one of them is in a log."""
        shared_location = self._shared_location(parts)
        to_locate = [part for part in parts if part.number][:1] if shared_location else parts
        locations = []
        for part in to_locate:
            location = shared_location or self._location(part)
            if location is None:
                figure = self._figures.describe(part.figure)
                self.failures[row.name] = f"only a line of a log ({figure})"
                return
            if part.fit != _Fit.EXACT:
                location = location._replace(read_as=row.measured.unit)
            locations.append(location)
        self._taken.update(part.key for part in parts)
        self.positions[row.name] = Position(tuple(locations))

    def _shared_location(self, parts: Sequence[_Candidate]) -> FigureLocation | None:
        """Return one location for several figures, if they are all the lines of one wording.

        Figures that all have names are better found by those.
        """
        if len(parts) < 2 or not any(part.number for part in parts):
            return None
        numbers = []
        for part in parts:
            number = part.number or self._figures.number_of(part.figure)
            if number is None:
                return None
            numbers.append(number)
        return location_of_repeats(self._figures.lines, numbers)

    def _location(self, candidate: _Candidate) -> FigureLocation | None:
        if candidate.number:
            return location_of(self._figures.lines, candidate.number)
        figure = candidate.figure
        is_alone = wording_key(figure.name) in self._figures.names_by_wording
        return FigureLocation(figure.name, figure.unit, is_alone=is_alone)

    def _explain_failure(self, row: UnlocatedRow) -> str:
        """Say what the value of a row without a position fits, to end a sentence."""
        candidates = self._candidates_for(row)
        if candidates:
            free = self._free(candidates)
            texts = [self._figures.describe(candidate.figure) for candidate in free or candidates]
            examples = join_names(list(dict.fromkeys(texts)), 5)
            if len(free) > 1:
                return f"several numbers ({examples})"
            return f"only a figure that another row claims ({examples})"

        nearest = self._nearest_free_figures(row.measured)[:3]
        if not nearest:
            return "no number"
        texts = [f"{figure.name} {format_exact(figure.value, figure.unit)}" for figure in nearest]
        return f"no number (the nearest without a row: {', '.join(texts)})"

    def _nearest_free_figures(self, measured: Metric) -> list[Metric]:
        """List the figures of a comparable unit that no row has, the nearest in value first."""

        def distance(figure: Metric) -> Decimal:
            return abs(convert(figure.value, figure.unit, measured.unit) - measured.value)

        free = [figure for name, figure in self._figures.by_name.items() if name not in self._taken]
        same_kind = [figure for figure in free if comparable(figure.unit, measured.unit)]
        return sorted(same_kind, key=distance)


def _uncontested_rows(best: dict[UnlocatedRow, list[_Candidate]]) -> list[UnlocatedRow]:
    """Pick the rows that have a single best figure, which is not another row's single best."""
    choices = {row: candidates[0].key for row, candidates in best.items() if len(candidates) == 1}
    claims = Counter(choices.values())
    return [row for row, key in choices.items() if claims[key] == 1]


def _next_row_in_order(best: dict[UnlocatedRow, list[_Candidate]]) -> list[UnlocatedRow]:
    """Pick the first of several rows that fit the same figures equally well, or no row.

    A reader wrote its rows in the order of the output. So where there are as many such rows as
    figures, the first row takes the first figure.
    """
    written = {row: candidates for row, candidates in best.items() if not row.is_typed}
    all_lists = list(written.values())
    for row, candidates in written.items():
        if all_lists.count(candidates) == len(candidates):
            return [row]
    return []
