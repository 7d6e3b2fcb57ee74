"""Where a row's value stood in the baseline's output."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from agmo_bench.errors import listed
from agmo_bench.extract.places import Number, numbers_like, spot_of, spot_of_all
from agmo_bench.follow.figures import Figures, values_of
from agmo_bench.model import FigureLocation, Metric, Position
from agmo_bench.report.figures import exact_amount
from agmo_bench.rows.matching import without_counts
from agmo_bench.units import Amount, comparable, convert, words_of

_SAME, _ONE_IS_BARE, _OTHER_UNIT, _NO_FIT = range(4)
# A sample with fewer may be printed by chance, so its line must share a word with the row.
_TELLING_DIGITS = 3


class UnlocatedRow(NamedTuple):
    row: str
    measured: Metric  # the row itself where a person added it
    is_typed: bool


class _Candidate(NamedTuple):
    figure: Metric
    fit: int
    number: Number | None = None  # where no reader named it

    @property
    def key(self) -> str | Number:
        return self.number or self.figure.name


def _fit(printed: Amount | Metric, value: Decimal, unit: str) -> int:
    if comparable(printed.unit, unit) and convert(printed.value, printed.unit, unit) == value:
        return _SAME
    if printed.value != value:
        return _NO_FIT
    return _OTHER_UNIT if printed.unit and unit else _ONE_IS_BARE


def is_same(figure: Metric, measured: Metric) -> bool:
    return _fit(figure, measured.value, measured.unit) == _SAME


class Locator:
    def __init__(self, figures: Figures, taken: Iterable[str]) -> None:
        """`taken` names the figures that other rows have."""
        self.figures = figures
        self.taken: set[str | Number] = set(taken)
        self.positions: dict[str, Position] = {}
        self.doubts: dict[str, str] = {}  # by row: what its value fits, to end a sentence

    def locate(self, rows: Sequence[UnlocatedRow]) -> None:
        """Rows that are beyond doubt go first, as each may leave only one figure for another."""
        waiting = [row for row in rows if not self._take_repeats(row)]
        while waiting:
            best = {row: self._best(row) for row in waiting}
            sure = [row for row in waiting if len(best[row]) == 1]
            claims = Counter(best[row][0].key for row in sure)
            turn = [row for row in sure if claims[best[row][0].key] == 1] or self._next_in_order(
                best
            )
            if not turn:
                break
            for row in turn:
                self._take(row, [best[row][0]])
                waiting.remove(row)
        self.doubts |= {row.row: self._doubt(row) for row in waiting}

    def _candidates(
        self, value: Decimal, unit: str, may_be_pooled: bool = False
    ) -> list[_Candidate]:
        """List the numbers that fit a value, each once and under its name.

        A typed row may take a pool's sample.
        """
        numbers = [
            n
            for n in numbers_like(self.figures.lines, value)
            if _fit(n.amount, value, unit) != _NO_FIT
        ]
        found = []
        for figure in self.figures.named.values():
            fit = _fit(figure, value, unit)
            is_a_pool = may_be_pooled and len(set(figure.samples)) > 1
            if is_a_pool or (fit == _NO_FIT and figure.name not in self.taken):
                continue
            times = sum(_fit(amount, value, unit) != _NO_FIT for amount in values_of(figure))
            own = [number for number in numbers if number.line + 1 >= (figure.line or 0)][:times]
            numbers = [number for number in numbers if number not in own]
            if fit != _NO_FIT:
                found.append(_Candidate(figure, fit))
        for number in numbers:
            figure = Metric("", number.amount.value, number.amount.unit, line=number.line + 1)
            found.append(_Candidate(figure, _fit(figure, value, unit), number))
        return sorted(found, key=lambda candidate: candidate.figure.line or 0)

    def _fitting(self, row: UnlocatedRow) -> list[_Candidate]:
        """List the figures that fit a row. After several runs, the output is the last one's."""
        measured = row.measured
        worst = _ONE_IS_BARE if row.is_typed else _OTHER_UNIT
        for value in (*measured.samples[-1:], measured.value):
            found = [c for c in self._candidates(value, measured.unit) if c.fit <= worst]
            if row.is_typed and all(one.key in self.taken for one in found):
                found = [
                    c for c in self._candidates(value, measured.unit, True) if c.fit <= worst
                ] or found
            if found:
                return found
        return []

    def _likeness(self, row: UnlocatedRow, candidate: _Candidate) -> tuple[int, ...]:
        """Score how well a figure fits a row.

        Of a row that a reader wrote, more is known: its name came from the output, and its figure
        was a result.
        """
        figure = candidate.figure
        wanted = set(words_of(row.measured.name))
        named = set(words_of(figure.name))
        around = named.union(words_of(self.figures.lines[(figure.line or 1) - 1][:300]))
        if row.is_typed:
            return -candidate.fit, len(wanted & around)
        is_metric = figure.name in self.figures.metrics
        return (
            len(wanted & around),
            -candidate.fit,
            len(wanted & named),
            is_metric,
            -len(named - wanted),
        )

    def _best(self, row: UnlocatedRow) -> list[_Candidate]:
        free = [(self._likeness(row, c), c) for c in self._fitting(row) if c.key not in self.taken]
        most = max((likeness for likeness, _ in free), default=())
        return [candidate for likeness, candidate in free if likeness == most]

    def _next_in_order(self, best: dict[UnlocatedRow, list[_Candidate]]) -> list[UnlocatedRow]:
        """Pick the row whose turn it is among equal candidates.

        A reader wrote its rows in the order of the output. So as many rows as figures, all alike,
        go in turn.
        """
        for row, candidates in best.items():
            alike = [other for other in best if not other.is_typed and best[other] == candidates]
            if candidates and len(alike) == len(candidates) and not row.is_typed:
                return [row]
        return []

    def _take_repeats(self, row: UnlocatedRow) -> bool:
        """Let a row follow the printed samples that it is the median of, and say whether that
        worked.
        """
        samples = row.measured.samples
        unit = row.measured.unit
        if len(set(samples)) < 2:
            return False
        left = Counter(samples)
        parts = []
        wholes = [
            _Candidate(f, _SAME)
            for f in self.figures.metrics.values()
            if f.samples and f.name not in self.taken
        ]
        for whole in sorted(wholes, key=lambda c: self._likeness(row, c), reverse=True):
            fit = _SAME if comparable(whole.figure.unit, unit) else _OTHER_UNIT
            own = Counter(
                convert(v, whole.figure.unit, unit) if fit == _SAME else v
                for v in whole.figure.samples
            )
            if own <= left:
                left -= own
                parts.append(whole._replace(fit=fit))
        for value, times in left.items():
            free = [
                c
                for c in self._candidates(value, unit)
                if c.key not in self.taken and not c.figure.samples
            ]
            if len(value.normalize().as_tuple().digits) < _TELLING_DIGITS:
                free = [candidate for candidate in free if self._likeness(row, candidate)[0]]
            if len(free) < times:
                return False
            parts += sorted(free, key=lambda c: self._likeness(row, c), reverse=True)[:times]
        self._take(row, parts)
        return True

    def _take(self, row: UnlocatedRow, parts: Sequence[_Candidate]) -> None:
        unnamed = [part for part in parts if part.number]
        numbers = [
            number
            for part in parts
            if (number := part.number or self.figures.number_of(part.figure))
        ]
        every = (
            spot_of_all(self.figures.lines, numbers)
            if unnamed and len(numbers) == len(parts) > 1
            else None
        )
        spots = []
        for part in unnamed[:1] if every else parts:
            if (spot := every or self._spot(part)) is None:
                self.doubts[row.row] = f"only a line of a log ({self.figures.shown(part.figure)})"
                return
            spots.append(spot if part.fit == _SAME else spot._replace(read_as=row.measured.unit))
        self.taken.update(part.key for part in parts)
        self.positions[row.row] = Position(tuple(spots))

    def _spot(self, candidate: _Candidate) -> FigureLocation | None:
        if candidate.number:
            return spot_of(self.figures.lines, candidate.number)
        name = candidate.figure.name
        return FigureLocation(
            name, candidate.figure.unit, is_alone=without_counts(name) in self.figures.alone
        )

    def _doubt(self, row: UnlocatedRow) -> str:
        fitting = self._fitting(row)
        free = [candidate for candidate in fitting if candidate.key not in self.taken]
        shown = listed(
            list(
                dict.fromkeys(self.figures.shown(candidate.figure) for candidate in free or fitting)
            ),
            5,
        )
        if len(free) > 1:
            return f"several numbers ({shown})"
        if fitting:
            return f"only a figure that another row claims ({shown})"
        near = sorted(
            self._unclaimed(row), key=lambda figure: abs(figure.value - row.measured.value)
        )
        nearest = ", ".join(
            f"{figure.name} {exact_amount(figure.value, figure.unit)}" for figure in near[:3]
        )
        return f"no number (the nearest without a row: {nearest})" if near else "no number"

    def _unclaimed(self, row: UnlocatedRow) -> Iterable[Metric]:
        figures = self.figures.named.values()
        return (
            f for f in figures if f.name not in self.taken and comparable(f.unit, row.measured.unit)
        )
