"""A printed number, with everything that its layout says about it."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

from agmo_bench.extract.direction import guess_direction, stated_direction
from agmo_bench.extract.lexicon import Role, has_only_role, has_role
from agmo_bench.extract.tokens import has_fraction, is_round, is_timing
from agmo_bench.model import Direction
from agmo_bench.units import Amount, Kind, kind_of, label_unit

Series = Literal[
    "result",
    "sample",  # one of several numbered repeats: `run 3`
    "progress",  # a step towards the end: `epoch 3`
]
Place = Literal[
    "pair",  # after its label: `parse: 5 ms`, `parse took 5 ms`
    "cell",  # in a table or in JSON
    "words",  # at the end of a clause: `parse 5 ms`
    "prose",  # in the middle of a sentence
    "aside",  # in brackets after another number, with no label of its own
    "parameter",  # beside a measurement, saying how it was set up
    "given",  # a tool's reader, a pattern or the output itself calls it a metric
    "spare",  # a tool's reader knows it, and does not call it a metric
]

BESIDE_HINT = "beside"  # the key of the hint that holds the other labels on a figure's line
_COUNT_WORDS = Role.ITERATIONS | Role.COUNT | Role.FAULT | Role.PARAMETER | Role.FILLER
_WORD_FOR_KIND = {"time": "time", "rate": "throughput", "bandwidth": "bandwidth", "bytes": "memory"}


class Figure(NamedTuple):
    """A number in an output, which may become a metric."""

    label: str
    amount: Amount
    line: int  # from 0
    place: Place
    parameters: tuple[str, ...] = ()  # its case: a row's keys, or a line's subject
    sections: tuple[str, ...] = ()  # the headings that are part of its name
    # Keys and texts. A text joins the name only where figures would otherwise be mixed up.
    hints: tuple[tuple[str, str], ...] = ()
    series: Series = "result"
    caption: str = ""  # the headings and notes around it, as printed
    block: int = 0  # the first line of its paragraph, table or document
    better: Direction | None = None  # where the output or a tool's reader says so
    reader: str = ""
    benchmark: str = ""  # as its harness selects it, where that is not its first parameter
    is_in_csv: bool = False  # if so, the lines above it are a title or metadata, not headings
    is_labelled: bool = True  # if not, its label is only the plain word for its unit
    repeats: Sequence[Decimal] = ()  # its values on later lines that differ only in their values

    @property
    def name(self) -> str:
        """Its sections, parameters and label, without any hints."""
        return " ".join(part for part in (*self.sections, *self.parameters, self.label) if part)

    @property
    def printed_words(self) -> str:
        """What its own line or row calls it."""
        return " ".join((*self.parameters, self.label) if self.is_labelled else self.parameters)

    @property
    def is_planned(self) -> bool:
        """Whether a sentence gives it for something that is yet to happen: `Running for 10s`."""
        if self.place not in ("words", "prose") or not self.is_labelled:
            return False
        return self.is_round and has_role(self.label, Role.PLAN | Role.LIMIT | Role.ANNOUNCES)

    @property
    def kind(self) -> Kind:
        """What its unit measures."""
        return kind_of(self.amount.unit)

    @property
    def is_given(self) -> bool:
        """Whether it was named outright, as by a tool's reader, rather than by a layout."""
        return self.place in ("given", "spare")

    @property
    def is_round(self) -> bool:
        """Whether it is round, like a number that someone set."""
        return is_round(self.amount.digits or str(self.amount.value))

    @property
    def is_precise(self) -> bool:
        """Whether it has more decimals than a version or a setting would."""
        decimals = self.amount.digits.partition(".")[2]
        return len(decimals) > 2 and not decimals.endswith("000")

    def with_hints(self, *texts: str) -> "Figure":
        """Replace its hints with these texts, keyed by their order."""
        return self._replace(hints=tuple((str(key), text) for key, text in enumerate(texts)))

    def with_unit(self, unit: str) -> "Figure":
        """Apply a unit that is stated for many figures at once, if it suits this one."""
        if not unit or self.amount.unit or label_unit(self.label) or self.place == "parameter":
            return self
        if not _may_have_unit(self.label, unit):
            return self
        return self._replace(amount=self.amount._replace(unit=unit))

    def direction(self) -> tuple[Direction, str]:
        """Return which way is better, and the reason.

        The label and the unit decide. A bare `p99` or `mean` goes by the words around it.
        """
        if self.better:
            return self.better, f"known from {self.reader}"
        unit = self.amount.unit
        better, reason = guess_direction(self.label, unit)
        if self.kind not in ("number", "percent"):
            return better, reason

        stated = stated_direction(self.caption) if better == "unknown" else None
        if stated:
            return stated, "the output says so"
        is_total = self.label.lower() == "total"
        is_bare = is_total or has_only_role(self.label, Role.STATISTIC | Role.VALUE)
        is_measured = unit == "%" or has_fraction(self.amount)
        if is_bare or (better == "unknown" and is_measured):
            better, reason = guess_direction(self.name, unit)
        if better != "unknown" or has_role(self.name, Role.RUN_COUNT):
            return better, reason
        if has_role(self.caption, Role.MEMORY | Role.TIME | Role.RATE):
            return guess_direction(self.caption, unit)
        return better, reason

    def looks_measured(self) -> bool:
        """Whether it looks like a measurement, judged by its own line alone."""
        if self.place in ("prose", "parameter") and not has_fraction(self.amount):
            return False
        if is_timing(self.amount.unit) or self.is_given:
            return True
        if self.place == "words" and self.is_precise:
            return True
        if has_fraction(self.amount) and (self.place in ("pair", "cell") or self.kind == "bytes"):
            return True
        is_setting = has_role(self.label, Role.PARAMETER | Role.ITERATIONS)
        return has_role(self.label, Role.FIGURE) and not is_setting


def _may_have_unit(label: str, unit: str) -> bool:
    """Whether a label suits a unit: it names no count, and no other kind of measure."""
    is_count = has_only_role(label, _COUNT_WORDS) and label.lower() != "total"
    if is_count or has_role(label, Role.QUALITY | Role.SHARE | Role.RELATIVE):
        return False
    by_label, _ = guess_direction(label, "")
    by_unit, _ = guess_direction("", unit)
    return by_label in ("unknown", by_unit) or has_only_role(label, Role.STATISTIC)


def given(
    name: str, label: str, amount: Amount, line: int, better: Direction | None = None
) -> Figure:
    """Make a figure that a tool's reader or a pattern knows is a metric of the benchmark `name`."""
    return Figure(label, amount, line, "given", (name,) if name else (), better=better)


def default_label(unit: str) -> str:
    """Return the plain word for a figure that was printed with a unit and no label."""
    return _WORD_FOR_KIND.get(kind_of(unit), "value")
