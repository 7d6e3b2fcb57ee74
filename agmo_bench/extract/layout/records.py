"""Decides what each key of a record is for.

A record is a table's row, the pairs on one line or a JSON object. Some of its keys name the case,
some only tell similar cases apart, some number the repeats, and the rest hold figures.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from agmo_bench.extract.direction import guess_direction
from agmo_bench.extract.figure import Series
from agmo_bench.extract.lexicon import (
    Role,
    ends_in,
    has_only_role,
    has_role,
    has_whole_word,
    is_key,
    percentile,
)
from agmo_bench.extract.naming import clean_name
from agmo_bench.extract.tokens import has_fraction, is_round, is_timing
from agmo_bench.model import Direction
from agmo_bench.units import Amount, is_known, kind_of, split_bracketed_unit, with_label_unit

Purpose = Literal[
    "figure",
    "name",  # names the case
    "hint",  # goes into the name only where two cases would be mixed up without it
    "unit",
    "direction",
    "sample",  # numbers the repeats
    "progress",  # numbers the steps towards a result
    "remark",  # is ignored
]
_DIRECTIONS: dict[str, Direction] = {
    "↑": "higher",
    "↓": "lower",
    "higher": "higher",
    "lower": "lower",
}
_SIZE_WORDS = Role.PARAMETER | Role.INPUT | Role.COUNT | Role.FILLER


class Column:
    """One key, with its value in each record."""

    def __init__(self, key: str, cells: Sequence[str], amounts: Sequence[Amount | None]) -> None:
        self.key = key
        self.words = re.sub(r"\(.*\)", "", key).strip() or key  # the key without its brackets
        self.cells = cells
        self.amounts = amounts  # one for each cell
        self.numbers = [amount for amount in amounts if amount]
        self.unit = with_label_unit(key, self.numbers[0]).unit if self.numbers else ""
        self.is_numeric = bool(self.numbers) and len(self.numbers) * 2 >= sum(map(bool, cells))
        self.is_all_round = self.is_numeric and all(
            is_round(amount.digits) for amount in self.numbers
        )
        self.is_parameter = _is_parameter(self.words)
        # It says how much work there was.
        self.is_size = not is_timing(self.unit) and (
            self.is_parameter or has_only_role(self.words, _SIZE_WORDS)
        )
        is_set_size = self.is_size and self.is_all_round
        self.is_measured = self.is_numeric and not is_set_size and _is_result_key(key, self.unit)

    def looks_like_setting(self) -> bool:
        """Whether its values never change, or look as if someone chose them.

        The harness's count of iterations is not a setting.
        """
        if len(self.cells) < 2 or has_role(self.words, Role.ITERATIONS):
            return False
        distinct = len(set(self.cells))
        if distinct == 1:
            return True
        is_scattered = distinct > max(4, len(self.cells) / 2) and not self._rises()
        if self.is_measured or self.unit == "%" or is_scattered:
            return False
        significands = (amount.digits.replace(".", "").lstrip("0") for amount in self.numbers)
        return all(is_round(digits or "0") for digits in significands)

    def is_swept(self) -> bool:
        """Whether it rises in steps that someone chose."""
        if len(self.numbers) <= 3 or not self._rises():
            return False
        return self.is_all_round or self.has_even_steps()

    def has_even_steps(self) -> bool:
        """Whether it changes by the same whole number from each record to the next."""
        steps = {round(after.value - before.value) for before, after in pairwise(self.numbers)}
        return len(steps) == 1 and steps != {0}

    def _rises(self) -> bool:
        return all(before.value < after.value for before, after in pairwise(self.numbers))


def _is_parameter(key: str) -> bool:
    # `send4k` is a name, and `top k` a parameter.
    stem = re.sub(r"(?<=\d)[kKmM]$", "", key)
    return ends_in(stem, Role.PARAMETER) and not has_role(key, Role.PRODUCT | Role.MEMORY)


def _is_result_key(key: str, unit: str) -> bool:
    """Whether a key or its unit says that the values are results."""
    has_direction = guess_direction(key, unit)[0] != "unknown"
    return has_direction or has_role(key, Role.STATISTIC) or is_key(key, Role.VALUE)


class RecordIdentity(NamedTuple):
    """What a record says about its figures: their case, series, unit and direction."""

    names: list[str]
    hints: list[tuple[str, str]]
    series: Series = "result"
    unit: str = ""
    better: Direction | None = None


def record_purposes(columns: Sequence[Column], has_children: bool = False) -> list[Purpose]:
    """Decide the purpose of each key of a line or a JSON object.

    `has_children` says that the object holds others, which may have the figures.
    """
    first_figure = _first_figure(columns)
    purposes = []
    for index, column in enumerate(columns):
        if column.is_numeric:
            purposes.append(_number_purpose(column, is_leading=index < first_figure))
        else:
            purposes.append(_text_purpose(column, names_the_case=is_key(column.key, Role.CASE)))
    if "figure" not in purposes and not has_children:
        # A number can be a parameter only if something is measured beside it.
        for index, column in enumerate(columns):
            if column.is_numeric and purposes[index] in ("name", "hint"):
                purposes[index] = "figure"
    return purposes


def table_purposes(columns: Sequence[Column]) -> list[Purpose]:
    """Decide the purpose of each column of a table.

    A column's place counts as much as its title: those on the left say which case a row is.
    """
    first_figure = _first_figure(columns)
    purposes: list[Purpose] = []
    for index, column in enumerate(columns):
        is_leading = index < first_figure
        if index == 0 and not column.is_numeric and is_key(column.key, Role.DESCRIPTION):
            purposes.append("name")
        elif not column.is_numeric:
            purposes.append(_text_purpose(column, names_the_case=is_leading))
        elif index == 0 and len(columns) > 1 and (is_leading or column.is_swept()):
            purposes.append(_leftmost_purpose(column, any(map(_holds_names, columns))))
        else:
            purpose = _number_purpose(column, is_leading)
            is_setting = is_leading and purpose == "figure" and column.looks_like_setting()
            purposes.append("hint" if is_setting else purpose)
    if "name" not in purposes:
        for index, column in enumerate(columns):
            if purposes[index] == "hint" and not column.is_numeric:
                purposes[index] = "name"
    return purposes


def _holds_names(column: Column) -> bool:
    """Whether a column has text that could name the cases."""
    if column.is_numeric or not any(column.cells):
        return False
    return _text_purpose(column, names_the_case=True) == "name"


def _first_figure(columns: Sequence[Column]) -> int:
    """Return the index of the first column of figures. Those before it describe the case."""
    numeric = {index: column for index, column in enumerate(columns) if column.is_numeric}
    has_timing = any(is_timing(column.unit) for column in columns)
    for index, column in numeric.items():
        is_input = has_timing and column.is_size
        if column.is_measured and not is_input and not has_role(column.key, Role.SPREAD):
            return index
    if not numeric:
        return 0
    if 0 in numeric:
        return min(1, len(columns) - 1)
    for index, column in numeric.items():
        if len(column.key) < 2 or not has_only_role(column.words, _SIZE_WORDS | Role.ITERATIONS):
            return index
    return max(numeric)


def _text_purpose(column: Column, names_the_case: bool) -> Purpose:
    """Decide the purpose of a column of text."""
    filled = [cell for cell in column.cells if cell]
    is_untitled_unit = not column.key and not names_the_case and all(map(is_known, filled))
    if is_key(column.key, Role.UNIT) or is_untitled_unit:
        return "unit"
    if filled and all(cell.lower() in _DIRECTIONS for cell in filled):
        return "direction"
    is_parameter = names_the_case and is_key(column.key, Role.PARAMETER)
    if is_key(column.key, Role.REMARK) and not is_parameter:
        return "remark"
    is_only_symbols = not any(map(str.isalnum, "".join(filled)))
    if is_only_symbols or has_whole_word(column.words, Role.RELATIVE | Role.COMPARISON):
        return "remark"
    return "name" if names_the_case else "hint"


def _leftmost_purpose(column: Column, has_names: bool) -> Purpose:
    """Decide the purpose of a table's first column, where that holds numbers.

    `has_names` says that a column of text names the cases.
    """
    key = column.key
    is_clock = key.lower() in ("t", "sec") or has_only_role(key, Role.TIME)
    if is_clock and column.has_even_steps():
        return "progress"
    if is_key(key, Role.MOMENT) and not is_key(key, Role.PROGRESS):
        return "sample"
    is_rank = is_key(key, Role.RANK)
    if (is_rank or not key) and not column.unit and has_names:
        return "remark"
    if is_rank and column.has_even_steps():
        return "sample"
    purpose = _number_purpose(column, is_leading=True)
    if not has_names:
        return purpose if purpose in ("sample", "progress") else "name"
    return "hint" if purpose == "figure" and column.looks_like_setting() else purpose


def _number_purpose(column: Column, is_leading: bool) -> Purpose:
    """Decide the purpose of a column of numbers. A leading one stands before the first figure."""
    is_whole = not column.unit and not any(map(has_fraction, column.numbers))
    if is_whole and is_key(column.key, Role.SAMPLE):
        return "sample"
    if not column.unit and is_key(column.key, Role.PROGRESS):
        return "progress"
    has_result_unit = kind_of(column.unit) not in ("number", "bytes")
    if column.is_measured or has_result_unit or has_role(column.words, Role.ITERATIONS):
        return "figure"
    if column.is_parameter and (column.is_all_round or is_whole):
        return "name" if is_leading else "hint"
    has_several_rows = len(column.cells) > 1
    if is_leading and column.is_all_round and column.key.lower() == "n" and has_several_rows:
        return "name"
    is_option = has_several_rows and ends_in(column.words, Role.OPTION)
    is_set_size = column.is_all_round and column.is_size
    return "hint" if is_option or is_set_size else "figure"


def identify_record(
    columns: Sequence[Column], purposes: Sequence[Purpose], row: int = 0
) -> RecordIdentity:
    """Collect what one row says about its figures, from the columns that hold none."""
    names = []
    hints = []
    series: Series = "result"
    unit = ""
    better = None
    for column, purpose in zip(columns, purposes, strict=True):
        cell = column.cells[row]
        if purpose == "name":
            names.append(_cell_as_name(column, cell))
        elif purpose == "hint":
            hints.append((column.key, _cell_as_name(column, cell)))
        elif purpose == "unit":
            unit = cell
        elif purpose == "direction":
            better = _DIRECTIONS.get(cell.lower())
        elif purpose in ("sample", "progress") and column.amounts[row]:
            series = "progress" if "progress" in (purpose, series) else "sample"
        elif purpose in ("sample", "progress"):
            names.append(clean_name(cell))  # a last row such as `mean`
    return RecordIdentity(names, hints, series, unit, better)


def _cell_as_name(column: Column, cell: str) -> str:
    """Spell a cell as part of a name. A number gets its key, as in `threads=4`."""
    if cell.endswith("%") and column.unit in ("", "%"):
        rank = percentile(cell)
        if rank is not None:
            return f"p{rank:g}" if cell[0].isdigit() else clean_name(cell)
    if not cell or not column.is_numeric:
        return clean_name(cell)
    key = split_bracketed_unit(column.key)[0]
    number = cell.replace(",", "").removesuffix(".0")  # pandas saves whole numbers as `100.0`
    return f"{key}={number}".lstrip("=")
