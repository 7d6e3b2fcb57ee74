"""The figures of one output, and the one that stands at a row's position."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from agmo_bench.extract.guidance import Extraction
from agmo_bench.extract.places import Number, numbers_at, numbers_like, spot_of
from agmo_bench.masking import Secrets
from agmo_bench.model import FigureLocation, Metric, Position
from agmo_bench.rows.matching import alone_in_wording, without_counts
from agmo_bench.units import Amount, comparable, convert, median
from agmo_bench.units.amounts import storable_unit

_MOST_SHOWN = 120


class FoundFigure(NamedTuple):
    metric: Metric  # under the reader's name, if it has one
    count_changed: bool = False


def values_of(metric: Metric) -> list[Amount]:
    return [Amount(value, metric.unit) for value in metric.samples or (metric.value,)]


def _pooled(name: str, amounts: list[Amount], line: int | None) -> Metric | None:
    if not amounts or not all(comparable(amount.unit, amounts[0].unit) for amount in amounts):
        return None
    values = tuple(convert(amount.value, amount.unit, amounts[0].unit) for amount in amounts)
    return Metric(
        name, median(values), amounts[0].unit, samples=values if len(values) > 1 else (), line=line
    )


class Figures:
    def __init__(self, found: Extraction, secrets: Secrets) -> None:
        self._found = found
        self._secrets = secrets
        self.metrics = {metric.name: metric for metric in found.metrics}

    @cached_property
    def lines(self) -> list[str]:
        return self._secrets.mask("\n".join(self._found.lines)).split("\n")

    @cached_property
    def named(self) -> dict[str, Metric]:
        """The metrics, and each spread or setting whose name is its own.

        An incidental number's is only a word nearby.
        """
        groups = defaultdict(list)
        for number in self._found.left_out:
            groups[number.name].append(number)
        left_out = (
            Metric(name, first.amount.value, first.amount.unit, line=first.line)
            for name, (first, *others) in groups.items()
            if name and not others and first.role != "incidental" and name not in self.metrics
        )
        return self.metrics | {figure.name: figure for figure in left_out}

    @cached_property
    def alone(self) -> dict[str, str]:
        return alone_in_wording(self.named)

    def shown(self, figure: Metric) -> str:
        """Describe a figure and its line for a message."""
        is_printed = figure.line is not None and figure.line <= len(self.lines)
        text = " ".join(self.lines[figure.line - 1].split()) if figure.line and is_printed else ""
        line = f"`{text[:_MOST_SHOWN]}{'…' if len(text) > _MOST_SHOWN else ''}`"
        if figure.name and text:
            return f"{figure.name} in {line}"
        return figure.name or f"{figure.value:f} in {line}"

    def number_of(self, figure: Metric) -> Number | None:
        """Find a figure among its line's numbers.

        None unless the line prints its value exactly once.
        """
        line = (figure.line or 0) - 1
        numbers = [
            n
            for n in numbers_like(self.lines[line : line + 1], figure.value)
            if n.amount.value == figure.value
        ]
        return numbers[0]._replace(line=line) if len(numbers) == 1 and not figure.samples else None

    def spot_in_line(self, figure: Metric) -> FigureLocation | None:
        """Describe where a figure stands, whatever it is called."""
        number = self.number_of(figure)
        spot = spot_of(self.lines, number) if number else None
        return spot._replace(read_as=figure.unit) if spot and spot.unit != figure.unit else spot

    def at(self, position: Position) -> FoundFigure | None:
        """Find the figure at a position. A median of several figures needs them all."""
        parts = [found for spot in position.spots if (found := self._at(spot))]
        if not parts or len(parts) < len(position.spots):
            return None
        if len(parts) == 1:
            return parts[0]
        first = parts[0].metric
        pooled = _pooled(
            "", [amount for part in parts for amount in values_of(part.metric)], first.line
        )
        if pooled is None:
            return None
        return FoundFigure(
            replace(pooled, better=first.better), any(part.count_changed for part in parts)
        )

    def _at(self, spot: FigureLocation) -> FoundFigure | None:
        if spot.name:
            figure = self.metrics.get(spot.name) or self.named.get(spot.name)
            has_changed = figure is None and spot.is_alone
            if has_changed:
                figure = self.named.get(self.alone.get(without_counts(spot.name), ""))
        else:
            numbers, has_changed = numbers_at(self.lines, spot)
            figure = (
                _pooled("", [number.amount for number in numbers], numbers[0].line + 1)
                if numbers
                else None
            )
            figure = figure and self._with_its_name(figure)
        return FoundFigure(_as_the_row_reads_it(figure, spot), has_changed) if figure else None

    def _with_its_name(self, number: Metric) -> Metric:
        """Give a number the name and direction that a reader gave it, if one took it."""
        same = [
            m for m in self.metrics.values() if (m.line, m.value) == (number.line, number.value)
        ]
        return (
            replace(number, name=same[0].name, better=same[0].better) if len(same) == 1 else number
        )


def _as_the_row_reads_it(figure: Metric, spot: FigureLocation) -> Metric:
    """Convert a figure to its row's unit.

    A bare 80 that stood for `80 ms` is 1200 where `1.2 s` is printed.
    """
    if spot.read_as is None or not comparable(figure.unit, spot.unit):
        return replace(figure, unit=figure.unit and storable_unit(figure.unit))
    value, *samples = (
        convert(value, figure.unit, spot.unit) for value in (figure.value, *figure.samples)
    )
    return replace(figure, value=value, unit=spot.read_as, samples=tuple(samples))
