"""The figures of one output, and which of them stands at a row's position."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from agmo_bench.extract.guidance import Extraction
from agmo_bench.extract.places import Number, candidate_numbers, location_of, numbers_at
from agmo_bench.masking import Secrets
from agmo_bench.model import FigureLocation, Metric, Position
from agmo_bench.rows.matching import unique_wordings, wording_key
from agmo_bench.units import Amount, comparable, convert, median
from agmo_bench.units.amounts import storable_unit

_MAX_QUOTED_LENGTH = 120


class FoundFigure(NamedTuple):
    """The figure that stands at a position."""

    metric: Metric  # under the reader's name, if it has one
    count_changed: bool = False  # a count in its name, line or headings is not as it was


class Figures:
    """The numbers of one output, which can be looked up by name or by where they stand."""

    def __init__(self, extraction: Extraction, secrets: Secrets) -> None:
        self._extraction = extraction
        self._secrets = secrets
        self.metrics = {metric.name: metric for metric in extraction.metrics}

    @cached_property
    def lines(self) -> Sequence[str]:
        """The output's lines, with secrets masked."""
        return self._secrets.mask_words(self._extraction.lines)

    @cached_property
    def by_name(self) -> dict[str, Metric]:
        """The metrics, and each spread or setting that has a name to itself.

        Incidental numbers are not included, since their names are only words that stood nearby.
        """
        figures = dict(self.metrics)
        name_counts = Counter(number.name for number in self._extraction.left_out)
        for number in self._extraction.left_out:
            has_own_name = name_counts[number.name] == 1 and number.name not in self.metrics
            if number.name and has_own_name and number.role != "incidental":
                value, unit, _ = number.amount
                figures[number.name] = Metric(number.name, value, unit, line=number.line)
        return figures

    @cached_property
    def names_by_wording(self) -> dict[str, str]:
        """The names that could still be recognised if a count in them changed."""
        return unique_wordings(self.by_name)

    def describe(self, figure: Metric) -> str:
        """Describe a figure and its line for a message."""
        text = ""
        if figure.line and figure.line <= len(self.lines):
            text = " ".join(self.lines[figure.line - 1].split())
        if len(text) > _MAX_QUOTED_LENGTH:
            text = text[:_MAX_QUOTED_LENGTH] + "…"
        if not figure.name:
            return f"{figure.value:f} in `{text}`"
        return f"{figure.name} in `{text}`" if text else figure.name

    def number_of(self, figure: Metric) -> Number | None:
        """Find a figure among its line's numbers, if the line prints its value exactly once."""
        if figure.samples or not figure.line:
            return None
        index = figure.line - 1
        on_line = candidate_numbers(self.lines[index : index + 1], figure.value)
        equal = [number for number in on_line if number.amount.value == figure.value]
        return equal[0]._replace(line=index) if len(equal) == 1 else None

    def location_by_line(self, figure: Metric) -> FigureLocation | None:
        """Describe where a figure stands, without using its name."""
        number = self.number_of(figure)
        location = location_of(self.lines, number) if number else None
        if location and location.unit != figure.unit:
            return location._replace(read_as=figure.unit)
        return location

    def at(self, position: Position) -> FoundFigure | None:
        """Find the figure at a position. A median of several figures needs them all."""
        parts = []
        for location in position.spots:
            part = self._at_location(location)
            if part is None:
                return None
            parts.append(part)
        if len(parts) <= 1:
            return parts[0] if parts else None

        first = parts[0].metric
        amounts = []
        for part in parts:
            amounts += amounts_of(part.metric)
        pooled = _pool(amounts, first.line)
        if pooled is None:
            return None
        count_changed = any(part.count_changed for part in parts)
        return FoundFigure(replace(pooled, better=first.better), count_changed)

    def _at_location(self, location: FigureLocation) -> FoundFigure | None:
        found = self._find_by_name(location) if location.name else self._find_by_line(location)
        if found is None:
            return None
        return found._replace(metric=_in_unit_of_row(found.metric, location))

    def _find_by_name(self, location: FigureLocation) -> FoundFigure | None:
        if figure := self.metrics.get(location.name) or self.by_name.get(location.name):
            return FoundFigure(figure)
        if not location.is_alone:
            return None
        name = self.names_by_wording.get(wording_key(location.name))
        return FoundFigure(self.by_name[name], count_changed=True) if name else None

    def _find_by_line(self, location: FigureLocation) -> FoundFigure | None:
        numbers, count_changed = numbers_at(self.lines, location)
        if not numbers:
            return None
        figure = _pool([number.amount for number in numbers], numbers[0].line + 1)
        if figure is None:
            return None
        return FoundFigure(self._with_name_from_reader(figure), count_changed)

    def _with_name_from_reader(self, figure: Metric) -> Metric:
        """Give a figure the name and direction that a reader gave it, if a reader took it."""
        on_line = [metric for metric in self.metrics.values() if metric.line == figure.line]
        equal = [metric for metric in on_line if metric.value == figure.value]
        if len(equal) != 1:
            return figure
        return replace(figure, name=equal[0].name, better=equal[0].better)


def amounts_of(metric: Metric) -> list[Amount]:
    """Return a metric's samples, or else its one value, with its unit."""
    return [Amount(value, metric.unit) for value in metric.samples or (metric.value,)]


def _pool(amounts: list[Amount], line: int | None) -> Metric | None:
    """Return the median of some amounts as a nameless metric, or None if their units clash."""
    unit = amounts[0].unit
    if not all(comparable(amount.unit, unit) for amount in amounts):
        return None
    values = tuple(convert(amount.value, amount.unit, unit) for amount in amounts)
    samples = values if len(values) > 1 else ()
    return Metric("", median(values), unit, samples=samples, line=line)


def _in_unit_of_row(figure: Metric, location: FigureLocation) -> Metric:
    """Convert a figure to its row's unit.

    If a row has a bare 80 for `80 ms`, then `1.2 s` in the same place is 1200.
    """
    if location.read_as is None or not comparable(figure.unit, location.unit):
        return replace(figure, unit=storable_unit(figure.unit))
    value = convert(figure.value, figure.unit, location.unit)
    samples = tuple(convert(sample, figure.unit, location.unit) for sample in figure.samples)
    return replace(figure, value=value, unit=location.read_as, samples=samples)
