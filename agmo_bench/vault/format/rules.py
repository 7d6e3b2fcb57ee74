"""The cells of a Results row that say what it demands: Better, Threshold and Limit.

Each reader takes a cell's plain text, and raises ValueError with what to write instead.
"""

import re
from functools import lru_cache
from typing import Literal

from agmo_bench.model import Direction, Limit, Threshold
from agmo_bench.report.escape import plain, plain_amount
from agmo_bench.units import Amount, comparable, kind_of, parse_amount, parse_number

EMPTY = ("", "—", "–", "-", "n/a")
_OUR_GUESSES = (
    *EMPTY,
    "auto",
    "unknown",
    *(f"{word} (auto)" for word in ("lower", "higher", "unknown", "off")),
)
_DIRECTIONS: dict[str, Direction] = {
    **dict.fromkeys(("lower", "low", "less", "smaller", "down", "↓", "낮음", "낮을수록"), "lower"),
    **dict.fromkeys(
        ("higher", "high", "more", "bigger", "larger", "up", "↑", "높음", "높을수록"), "higher"
    ),
    "unknown": "unknown",
}


_SIGNS: dict[str, Literal["≤", "<", "≥", ">"]] = {
    **dict.fromkeys(("≤", "≦", "⩽", "<=", "=<", "at most", "maximum", "max", "up to"), "≤"),
    **dict.fromkeys(("≥", "≧", "⩾", ">=", "=>", "at least", "minimum", "min"), "≥"),
    **dict.fromkeys(("<", "under", "below"), "<"),
    **dict.fromkeys((">", "over", "above"), ">"),
}
_THRESHOLDS = "Write a percentage such as 25%, an amount such as 5 ms, both (10% and 5 ms), or off; or leave it empty."
_WIDE_SIGNS = str.maketrans("％＜＞＝", "%<>=")
_POINTS = ("pp", "pt", "pts", "point", "points")


@lru_cache(maxsize=256)
def rule_text(cell: str) -> str:
    """Clean a cell of editors' odd spaces and signs, and of a spreadsheet's leading apostrophe."""
    text = " ".join(plain_amount(cell).translate(_WIDE_SIGNS).split()).removeprefix("'")
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("+/-", "±")


@lru_cache(maxsize=256)
def read_better(cell: str) -> tuple[Direction | None, bool]:
    text = plain(cell).casefold()
    word = re.sub(r"\(auto\)|(?:is )?better|좋음", "", text).strip()
    if word in EMPTY or word == "auto":
        return None, False
    if word not in _DIRECTIONS:
        raise ValueError(
            f"Better is {quoted_cell(text)}. Write lower or higher, or leave it empty."
        )
    return _DIRECTIONS[word], "(auto)" not in text and word != "unknown"


def is_our_guess(cell: str) -> bool:
    """Whether a Better or Threshold cell holds nothing of a person's."""
    return " ".join(cell.casefold().split()) in _OUR_GUESSES


def is_marked_slight(cell: str) -> bool:
    """Whether a Threshold cell is `off (auto)`, as for our own timings under their floor."""
    return cell.casefold().startswith("off") and cell.casefold().endswith("(auto)")


@lru_cache(maxsize=256)
def read_threshold(
    cell: str, unit: str, column_unit: str = ""
) -> Threshold | Literal["off"] | None:
    """Read a Threshold cell.

    `unit` is the row's, which an amount must fit. A bare number is in `column_unit`, or else a
    percentage.
    """
    if cell.casefold() in EMPTY or cell.casefold().endswith("(auto)"):
        return None
    if cell.casefold() == "off":
        return "off"
    percents = []
    amounts = []
    for part in re.split(r"(?i) +and +| *& *", cell):
        text = part.lstrip("±+ ")
        if column_unit and parse_number(text) is not None:
            text = f"{text} {column_unit}"
        if (percent := parse_number(text.removesuffix("%").strip())) is not None:
            percents.append(percent)
        else:
            amounts.append(_amount_like(text, unit, f"Threshold is {quoted_cell(cell)}"))
    if (
        len(percents) > 1
        or len(amounts) > 1
        or min([*percents, *(amount.value for amount in amounts)]) < 0
    ):
        raise ValueError(f"Threshold is {quoted_cell(cell)}. {_THRESHOLDS}")
    return Threshold(next(iter(percents), None), next(iter(amounts), None))


def _amount_like(text: str, unit: str, what: str) -> Amount:
    amount = parse_amount(text)
    if amount is None:
        raise ValueError(f"{what}. {_THRESHOLDS}")
    if kind_of(unit) == "percent" and amount.unit.casefold() in _POINTS:
        return Amount(amount.value, unit)
    if not comparable(amount.unit, unit):
        raise ValueError(
            f"{what}, which does not fit a value {f'in {unit}' if unit else 'with no unit'}. "
            f"{_THRESHOLDS}"
        )
    return Amount(amount.value, amount.unit)


def split_limit(cell: str) -> tuple[Literal["≤", "<", "≥", ">"] | None, str]:
    """Split a Limit cell into its sign, if it has one, and its amount."""
    for word, sign in _SIGNS.items():
        if cell.casefold().startswith(word):
            return sign, cell[len(word) :].lstrip(" .:")
    return None, cell


def read_limit(cell: str, amount: Amount | None, unit: str | None, better: Direction) -> Limit:
    """Read a Limit cell. `amount` is the cell's, and `unit` the row's where the row has a value."""
    example = f"200 {unit}".strip() if unit is not None else "200 ms"
    if amount is None or (unit is not None and not comparable(amount.unit, unit)):
        raise ValueError(
            f"Limit is {quoted_cell(cell)}. "
            f"Write an amount like the row's value, such as {example} or ≥ {example}."
        )
    sign = split_limit(cell)[0]
    if sign is None and better == "unknown":
        raise ValueError(
            f"Limit is {quoted_cell(cell)}, and the metric's direction is unknown. "
            "Put ≤ or ≥ in front, or set Better."
        )
    return Limit(sign or ("≤" if better == "lower" else "≥"), Amount(amount.value, amount.unit))


def quoted_cell(text: str) -> str:
    return f'"{text[:60]}{"…" if len(text) > 60 else ""}"'
