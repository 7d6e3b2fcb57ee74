"""Keys with values: a table's rows, a line's pairs and a JSON object alike.

Some keys name the case, some only tell like cases apart, some number the repeats, and the rest are
figures.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from agmo_bench.extract.direction import guess_direction
from agmo_bench.extract.figure import Series
from agmo_bench.extract.lexicon import Role, ends_in, has_word, is_key, percentile, says, says_only
from agmo_bench.extract.naming import tidy
from agmo_bench.extract.tokens import has_fraction, is_round, is_timing
from agmo_bench.model import Direction
from agmo_bench.units import Amount, is_known, kind_of, split_bracketed_unit, with_label_unit

Part = Literal["figure", "name", "hint", "unit", "direction", "sample", "progress", "remark"]
_DIRECTIONS: dict[str, Direction] = {
    "↑": "higher",
    "↓": "lower",
    "higher": "higher",
    "lower": "lower",
}
_SIZE = Role.PARAMETER | Role.INPUT | Role.COUNT | Role.FILLER


class Column:
    """One key, with its value in each record."""

    def __init__(self, key: str, cells: Sequence[str], amounts: Sequence[Amount | None]) -> None:
        self.key = key
        self.cells = cells
        self.amounts = amounts
        self.numbers = [amount for amount in amounts if amount]
        self.is_numeric = bool(self.numbers) and len(self.numbers) * 2 >= sum(map(bool, cells))
        self.unit = with_label_unit(key, self.numbers[0]).unit if self.numbers else ""
        self.is_chosen = self.is_numeric and all(is_round(amount.digits) for amount in self.numbers)
        self.words = re.sub(r"\(.*\)", "", key).strip() or key
        # `send4k` is a name, and `top k` a parameter.
        stem = re.sub(r"(?<=\d)[kKmM]$", "", self.words)
        self.is_parameter = ends_in(stem, Role.PARAMETER) and not says(
            self.words, Role.PRODUCT | Role.MEMORY
        )
        self.is_size = not is_timing(self.unit) and (
            self.is_parameter or says_only(self.words, _SIZE)
        )
        tells = (
            guess_direction(key, self.unit)[0] != "unknown"
            or says(key, Role.STATISTIC)
            or is_key(key, Role.VALUE)
        )
        self.measures = self.is_numeric and tells and not (self.is_size and self.is_chosen)

    def looks_set(self) -> bool:
        """Whether its values were chosen or never change, and are not the harness's count of
        iterations.
        """
        is_short = all(
            is_round(amount.digits.replace(".", "").lstrip("0") or "0") for amount in self.numbers
        )
        is_scattered = len(set(self.cells)) > max(4, len(self.cells) / 2) and not self.rises()
        is_set = len(set(self.cells)) == 1 or (
            is_short and not self.measures and self.unit != "%" and not is_scattered
        )
        return is_set and len(self.cells) > 1 and not says(self.words, Role.ITERATIONS)

    def is_swept(self) -> bool:
        """Whether it rises in steps that someone chose."""
        return len(self.numbers) > 3 and self.rises() and (self.is_chosen or self.counts_up())

    def rises(self) -> bool:
        return all(before.value < after.value for before, after in pairwise(self.numbers))

    def counts_up(self) -> bool:
        steps = {round(after.value - before.value) for before, after in pairwise(self.numbers)}
        return len(steps) == 1 and steps != {0}


class RecordIdentity(NamedTuple):
    """What one record says of its figures."""

    names: list[str]
    hints: list[tuple[str, str]]
    series: Series = "result"
    unit: str = ""
    better: Direction | None = None


def parts_of(columns: Sequence[Column], has_more: bool = False) -> list[Part]:
    """Decide the part that each key of a line or an object plays.

    `has_more` says that figures follow further down.
    """
    first = _first_figure(columns)
    parts = [
        _number_part(column, leads=index < first)
        if column.is_numeric
        else _text_part(column, is_key(column.key, Role.CASE))
        for index, column in enumerate(columns)
    ]
    if "figure" in parts or has_more:
        return parts
    # With nothing measured beside them, numbers are parameters of nothing.
    return [
        "figure" if column.is_numeric and part in ("name", "hint") else part
        for column, part in zip(columns, parts, strict=True)
    ]


def parts_of_table(columns: Sequence[Column]) -> list[Part]:
    """Here the place of a column says as much as its title: those on the left say which case a row
    is.
    """
    first = _first_figure(columns)
    has_text = any(
        not column.is_numeric and any(column.cells) and _text_part(column, True) == "name"
        for column in columns
    )
    parts: list[Part] = []
    for index, column in enumerate(columns):
        if index == 0 and not column.is_numeric and is_key(column.key, Role.DESCRIPTION):
            parts.append("name")
        elif not column.is_numeric:
            parts.append(_text_part(column, names_the_case=index < first))
        elif index == 0 and len(columns) > 1 and (first > 0 or column.is_swept()):
            parts.append(_leftmost_part(column, has_text))
        elif index < first and (part := _number_part(column, leads=True)) == "figure":
            parts.append("hint" if column.looks_set() else part)
        else:
            parts.append(_number_part(column, leads=index < first))
    if "name" in parts:
        return parts
    return [
        "name" if part == "hint" and not column.is_numeric else part
        for column, part in zip(columns, parts, strict=True)
    ]


def _first_figure(columns: Sequence[Column]) -> int:
    numeric = [index for index, column in enumerate(columns) if column.is_numeric]
    is_timed = any(is_timing(column.unit) for column in columns)
    measuring = [
        index
        for index in numeric
        if columns[index].measures and not (is_timed and columns[index].is_size)
    ]
    measuring = [index for index in measuring if not says(columns[index].key, Role.SPREAD)]
    if measuring or not numeric:
        return min(measuring, default=0)
    if numeric[0] == 0:
        return min(1, len(columns) - 1)
    cases = [
        index
        for index in numeric
        if len(columns[index].key) < 2
        or not says_only(columns[index].words, _SIZE | Role.ITERATIONS)
    ]
    return min(cases or numeric[-1:])


def _text_part(column: Column, names_the_case: bool) -> Part:
    filled = [cell for cell in column.cells if cell]
    if is_key(column.key, Role.UNIT) or (
        not column.key and not names_the_case and all(map(is_known, filled))
    ):
        return "unit"
    if filled and all(cell.lower() in _DIRECTIONS for cell in filled):
        return "direction"
    is_remark = is_key(column.key, Role.REMARK) and not (
        names_the_case and is_key(column.key, Role.PARAMETER)
    )
    if (
        is_remark
        or has_word(column.words, Role.RELATIVE | Role.COMPARISON)
        or not any(map(str.isalnum, "".join(filled)))
    ):
        return "remark"
    return "name" if names_the_case else "hint"


def _leftmost_part(column: Column, has_text: bool) -> Part:
    if column.counts_up() and (
        column.key.lower() in ("t", "sec") or says_only(column.key, Role.TIME)
    ):
        return "progress"
    if is_key(column.key, Role.MOMENT) and not is_key(column.key, Role.PROGRESS):
        return "sample"
    if (not column.key or is_key(column.key, Role.RANK)) and not column.unit and has_text:
        return "remark"
    if is_key(column.key, Role.RANK) and column.counts_up():
        return "sample"
    part = _number_part(column, leads=True)
    if has_text and part == "figure" and column.looks_set():
        return "hint"
    return part if part in ("sample", "progress") or has_text else "name"


def _number_part(column: Column, leads: bool) -> Part:
    is_whole = not column.unit and not any(map(has_fraction, column.numbers))
    if is_whole and is_key(column.key, Role.SAMPLE):
        return "sample"
    if not column.unit and is_key(column.key, Role.PROGRESS):
        return "progress"
    if (
        column.measures
        or kind_of(column.unit) not in ("number", "bytes")
        or says(column.words, Role.ITERATIONS)
    ):
        return "figure"
    if column.is_parameter and (column.is_chosen or is_whole):
        return "name" if leads else "hint"
    if leads and column.is_chosen and column.key.lower() == "n" and len(column.cells) > 1:
        return "name"
    is_option = ends_in(column.words, Role.OPTION) and len(column.cells) > 1
    return "hint" if is_option or (column.is_chosen and column.is_size) else "figure"


def case_of(columns: Sequence[Column], parts: Sequence[Part], row: int = 0) -> RecordIdentity:
    case = RecordIdentity([], [])
    for column, part in zip(columns, parts, strict=True):
        cell = column.cells[row]
        if part == "name":
            case.names.append(_as_name(column, cell))
        elif part == "hint":
            case.hints.append((column.key, _as_name(column, cell)))
        elif part == "unit":
            case = case._replace(unit=cell)
        elif part == "direction":
            case = case._replace(better=_DIRECTIONS.get(cell.lower()))
        elif part in ("sample", "progress") and column.amounts[row]:
            case = case._replace(
                series="progress" if "progress" in (part, case.series) else "sample"
            )
        elif part in ("sample", "progress"):
            case.names.append(tidy(cell))  # a last row such as `mean`
    return case


def _as_name(column: Column, cell: str) -> str:
    if cell.endswith("%") and (rank := percentile(cell)) is not None and column.unit in ("", "%"):
        return f"p{rank:g}" if cell[0].isdigit() else tidy(cell)
    if not cell or not column.is_numeric:
        return tidy(cell)
    # pandas saves whole numbers as `100.0`.
    return (
        f"{split_bracketed_unit(column.key)[0]}={cell.replace(',', '').removesuffix('.0')}".lstrip(
            "="
        )
    )
