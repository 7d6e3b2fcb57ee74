"""A printed number, with all that the layout says of it."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

from agmo_bench.extract.direction import guess_direction, stated_direction
from agmo_bench.extract.lexicon import Role, says, says_only
from agmo_bench.extract.tokens import has_fraction, is_round, is_timing
from agmo_bench.model import Direction
from agmo_bench.units import Amount, Kind, is_known, kind_of, label_unit

Series = Literal["result", "sample", "progress"]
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

BESIDE = "beside"  # the key of a hint: the other labels on a figure's line


class Figure(NamedTuple):
    label: str
    amount: Amount
    line: int  # from 0
    place: Place
    parameters: tuple[str, ...] = ()  # its case: a row's keys, a line's subject
    sections: tuple[str, ...] = ()
    hints: tuple[
        tuple[str, str], ...
    ] = ()  # key and text; in the name only where figures would be mixed up
    series: Series = "result"
    caption: str = ""  # the headings and notes around it, as printed
    block: int = 0  # the first line of its paragraph, table or document
    better: Direction | None = None  # where the output or a tool's reader says so
    reader: str = ""
    benchmark: str = ""  # as its harness selects it, where that is not its first parameter
    is_in_csv: bool = False  # then the lines above it are a title or metadata, and no headings
    is_labelled: bool = True  # or its label is only the plain word for its unit
    repeats: Sequence[Decimal] = ()  # its values on later lines that differ only in their values

    @property
    def name(self) -> str:
        return " ".join(part for part in (*self.sections, *self.parameters, self.label) if part)

    @property
    def printed_words(self) -> str:
        """What its own line or row calls it."""
        return " ".join((*self.parameters, self.label) if self.is_labelled else self.parameters)

    @property
    def is_planned(self) -> bool:
        """Whether a sentence names it as what is yet to happen: `Running for 10s`."""
        in_a_sentence = self.place in ("words", "prose") and self.is_labelled
        return (
            in_a_sentence
            and self.is_chosen
            and says(self.label, Role.PLAN | Role.LIMIT | Role.ANNOUNCES)
        )

    @property
    def kind(self) -> Kind:
        return kind_of(self.amount.unit)

    @property
    def is_given(self) -> bool:
        return self.place in ("given", "spare")

    @property
    def is_chosen(self) -> bool:
        """Whether it looks like a number that someone set."""
        return is_round(self.amount.digits or str(self.amount.value))

    @property
    def is_precise(self) -> bool:
        """Whether it has more decimals than a version or a setting would."""
        return len(self.amount.digits.partition(".")[2]) > 2 and not self.amount.digits.endswith(
            "000"
        )

    def with_hints(self, *texts: str) -> "Figure":
        return self._replace(hints=tuple((str(key), text) for key, text in enumerate(texts)))

    def with_unit(self, unit: str) -> "Figure":
        """Apply a unit that is stated for many figures at once, unless this is a count or of
        another kind.
        """
        if self.amount.unit or not unit or label_unit(self.label) or self.place == "parameter":
            return self
        is_count = (
            says_only(
                self.label, Role.ITERATIONS | Role.COUNT | Role.FAULT | Role.PARAMETER | Role.FILLER
            )
            and self.label.lower() != "total"
        )
        own = guess_direction(self.label, "")[0]
        is_other = says(self.label, Role.QUALITY | Role.SHARE | Role.RELATIVE) or (
            own not in ("unknown", guess_direction("", unit)[0])
            and not says_only(self.label, Role.STATISTIC)
        )
        return (
            self if is_count or is_other else self._replace(amount=self.amount._replace(unit=unit))
        )

    def direction(self) -> tuple[Direction, str]:
        """The label's own words decide; a bare `p99` or `mean` takes after what stands around it."""
        unit = self.amount.unit
        if self.better:
            return self.better, f"known from {self.reader}"
        own = guess_direction(self.label, unit)
        if is_known(unit) and kind_of(unit) != "percent":
            return own
        is_bare = (
            says_only(self.label, Role.STATISTIC | Role.VALUE) or self.label.lower() == "total"
        )
        is_measured = unit == "%" or has_fraction(self.amount)
        if own[0] == "unknown" and (stated := stated_direction(self.caption)):
            return stated, "the output says so"
        if is_bare or (own[0] == "unknown" and is_measured):
            own = guess_direction(self.name, unit)
        if (
            own[0] == "unknown"
            and not says(self.name, Role.OFTEN)
            and says(self.caption, Role.MEMORY | Role.TIME | Role.RATE)
        ):
            return guess_direction(self.caption, unit)
        return own

    def looks_measured(self) -> bool:
        """Whether it looks like a measurement, judged by its own line alone."""
        if self.place in ("prose", "parameter") and not has_fraction(self.amount):
            return False
        if (
            is_timing(self.amount.unit)
            or self.is_given
            or (self.place == "words" and self.is_precise)
        ):
            return True
        if has_fraction(self.amount) and (self.place in ("pair", "cell") or self.kind == "bytes"):
            return True
        return says(self.label, Role.FIGURE) and not says(
            self.label, Role.PARAMETER | Role.ITERATIONS
        )


def given(
    name: str, label: str, amount: Amount, line: int, better: Direction | None = None
) -> Figure:
    """Make a figure that a tool's reader or a pattern knows to be a metric of the benchmark `name`."""
    return Figure(label, amount, line, "given", (name,) if name else (), better=better)


def figure_word(unit: str) -> str:
    """The plain word for a figure that was printed with a unit and no label."""
    words = {"time": "time", "rate": "throughput", "bandwidth": "bandwidth", "bytes": "memory"}
    return words.get(kind_of(unit), "value")
