"""Parse the cells of a Results row that say what it demands: Better, Threshold and Limit.

Each parser takes a cell's text, and raises a ValueError that says what to write instead.
"""

import re
from functools import lru_cache
from typing import Literal

from agmo_bench.model import Direction, Limit, Threshold
from agmo_bench.report.escape import amount_cell_text, cell_text
from agmo_bench.units import Amount, comparable, kind_of, parse_amount, parse_number

Sign = Literal["≤", "<", "≥", ">"]

NO_VALUE_MARKS = ("—", "–", "-", "n/a")
EMPTY_CELLS = ("", *NO_VALUE_MARKS)
_AUTOMATIC_CELLS = (
    *EMPTY_CELLS,
    "auto",
    "unknown",
    "lower (auto)",
    "higher (auto)",
    "unknown (auto)",
    "off (auto)",
)
_LOWER_WORDS = ("lower", "low", "less", "smaller", "down", "↓", "낮음", "낮을수록")
_HIGHER_WORDS = ("higher", "high", "more", "bigger", "larger", "up", "↑", "높음", "높을수록")
_DIRECTIONS: dict[str, Direction] = {
    **dict.fromkeys(_LOWER_WORDS, "lower"),
    **dict.fromkeys(_HIGHER_WORDS, "higher"),
    "unknown": "unknown",
}
# Tried in order, so a longer spelling comes before one that it starts with.
_SIGNS: dict[str, Sign] = {
    **dict.fromkeys(("≤", "≦", "⩽", "<=", "=<", "at most", "maximum", "max", "up to"), "≤"),
    **dict.fromkeys(("≥", "≧", "⩾", ">=", "=>", "at least", "minimum", "min"), "≥"),
    **dict.fromkeys(("<", "under", "below"), "<"),
    **dict.fromkeys((">", "over", "above"), ">"),
}
_FULL_WIDTH_SIGNS = str.maketrans("％＜＞＝", "%<>=")
_PERCENTAGE_POINTS = ("pp", "pt", "pts", "point", "points")
_THRESHOLD_ADVICE = (
    "Write a percentage such as 25%, an amount such as 5 ms, both (10% and 5 ms), or off; "
    "or leave it empty."
)
_MAX_QUOTED_CHARACTERS = 60


def quoted_cell(text: str) -> str:
    """Quote a cell for an error message, shortened if it is long."""
    if len(text) > _MAX_QUOTED_CHARACTERS:
        return f'"{text[:_MAX_QUOTED_CHARACTERS]}…"'
    return f'"{text}"'


@lru_cache(maxsize=256)  # called for every row, and most rows have the same cell
def clean_rule_cell(cell: str) -> str:
    """Clean a cell of editors' odd spaces and signs, and of a spreadsheet's leading apostrophe."""
    text = amount_cell_text(cell).translate(_FULL_WIDTH_SIGNS)
    text = " ".join(text.split()).removeprefix("'")
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("+/-", "±")


def is_automatic(cell: str) -> bool:
    """Tell whether a cell is empty or holds a generated guess, and so nothing of a person's."""
    return " ".join(cell.casefold().split()) in _AUTOMATIC_CELLS


def marks_noise_floor(cell: str) -> bool:
    """Tell whether a Threshold cell is `off (auto)`, as for a timing under its noise floor."""
    text = cell.casefold()
    return text.startswith("off") and text.endswith("(auto)")


@lru_cache(maxsize=256)  # called for every row
def parse_better(cell: str) -> tuple[Direction | None, bool]:
    """Parse a Better cell into its direction, if it has one, and whether a person set that."""
    text = cell_text(cell).casefold()
    word = re.sub(r"\(auto\)|(?:is )?better|좋음", "", text).strip()
    if word in EMPTY_CELLS or word == "auto":
        return None, False
    if word not in _DIRECTIONS:
        raise ValueError(
            f"Better is {quoted_cell(text)}. Write lower or higher, or leave it empty."
        )
    is_pinned = "(auto)" not in text and word != "unknown"
    return _DIRECTIONS[word], is_pinned


@lru_cache(maxsize=256)  # called for every row
def parse_threshold(cell: str, unit: str, column_unit: str) -> Threshold | Literal["off"] | None:
    """Parse a Threshold cell, or return None if it sets nothing.

    `unit` is the row's, which an amount must fit. A bare number is in `column_unit`, or else a
    percentage.
    """
    folded_case = cell.casefold()
    if folded_case in EMPTY_CELLS or folded_case.endswith("(auto)"):
        return None
    if folded_case == "off":
        return "off"
    percents = []
    amounts = []
    for part in re.split(r"(?i) +and +| *& *", cell):
        text = part.lstrip("±+ ")
        if column_unit and parse_number(text) is not None:
            text = f"{text} {column_unit}"
        percent = parse_number(text.removesuffix("%").strip())
        if percent is None:
            amounts.append(_parse_threshold_amount(text, unit, cell))
        else:
            percents.append(percent)
    values = percents + [amount.value for amount in amounts]
    if len(percents) > 1 or len(amounts) > 1 or min(values) < 0:
        raise _threshold_error(cell)
    return Threshold(percents[0] if percents else None, amounts[0] if amounts else None)


def _parse_threshold_amount(text: str, unit: str, cell: str) -> Amount:
    amount = parse_amount(text)
    if amount is None:
        raise _threshold_error(cell)
    if kind_of(unit) == "percent" and amount.unit.casefold() in _PERCENTAGE_POINTS:
        return Amount(amount.value, unit)
    if not comparable(amount.unit, unit):
        in_unit = f"in {unit}" if unit else "with no unit"
        raise _threshold_error(cell, f", which does not fit a value {in_unit}")
    return Amount(amount.value, amount.unit)


def _threshold_error(cell: str, detail: str = "") -> ValueError:
    return ValueError(f"Threshold is {quoted_cell(cell)}{detail}. {_THRESHOLD_ADVICE}")


def split_limit(cell: str) -> tuple[Sign | None, str]:
    """Split a Limit cell into its sign, if it has one, and its amount."""
    for spelling, sign in _SIGNS.items():
        if cell.casefold().startswith(spelling):
            return sign, cell[len(spelling) :].lstrip(" .:")
    return None, cell


def parse_limit(cell: str, amount: Amount | None, unit: str | None, better: Direction) -> Limit:
    """Parse a Limit cell. `amount` is the cell's, and `unit` the row's if the row has a value."""
    if amount is None or (unit is not None and not comparable(amount.unit, unit)):
        example = "200 ms" if unit is None else f"200 {unit}".strip()
        raise ValueError(
            f"Limit is {quoted_cell(cell)}. "
            f"Write an amount like the row's value, such as {example} or ≥ {example}."
        )
    sign, _ = split_limit(cell)
    if sign is None:
        if better == "unknown":
            raise ValueError(
                f"Limit is {quoted_cell(cell)}, and the metric's direction is unknown. "
                "Put ≤ or ≥ in front, or set Better."
            )
        sign = "≤" if better == "lower" else "≥"
    return Limit(sign, Amount(amount.value, amount.unit))
