"""One row of a data set, and the `{column}` that stands for its text.

That text is never read as syntax.
"""

import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from agmo_bench.errors import did_you_mean

PLACEHOLDER = re.compile(r"\{\{(?P<escaped>[^{}\n]+)\}\}|\{(?P<name>[^{}\n]+)\}")
_LIKE_A_COLUMN = re.compile(r"[^\W\d][\w .-]*")


def column_name(text: str) -> str:
    return " ".join(text.split()).casefold()


def as_text(value: object) -> str:
    if isinstance(value, dict | list | bool):
        value = json.dumps(value, ensure_ascii=False, default=float)
    # JSON can hold half an emoji.
    return "" if value is None else str(value).encode(errors="replace").decode()


class DataRow(NamedTuple):
    place: str  # such as "line 4 of questions.csv"
    cells: Mapping[str, object]  # by `column_name`
    columns: Collection[str]  # of the whole data set

    def value(self, name: str) -> object:
        """Give a column's value.

        `answers.text` and `choices.0` lead into JSON. Raises ValueError.
        """
        if column_name(name) in self.cells:
            return self.cells[column_name(name)]
        column, *steps = name.split(".")
        if column_name(column) not in self.columns and column_name(name) not in self.columns:
            advice = (
                did_you_mean(name, self.columns) or f" The columns are: {', '.join(self.columns)}."
            )
            raise ValueError(
                f"there is no column {name}.{advice} For the braces themselves, "
                f"write {{{{{name}}}}}."
            )
        value: object = self.cells
        for step in (column_name(column), *steps):
            inner = (
                {str(index): item for index, item in enumerate(value)}
                if isinstance(value, list)
                else value
            )
            if not isinstance(inner, Mapping) or step not in inner:
                raise ValueError(f"the row has no {name}. Add it, or delete the row.")
            value = inner[step]
        return value

    def text(self, name: str, may_be_empty: bool = False) -> str:
        text = as_text(self.value(name))
        if "\0" in text:
            raise ValueError(f"{name} holds a NUL character. Delete it.")
        if not text.strip() and not may_be_empty:
            raise ValueError(
                f"{name} is empty, so the check would test nothing. Fill it in, or delete the row."
            )
        return text

    def column_in(self, found: re.Match[str]) -> str | None:
        """Name the column that a placeholder means.

        None for ordinary braces, as in JSON or the pattern `a{2}`.
        """
        if found["escaped"] and column_name(found["escaped"]) in self.columns:
            raise ValueError(
                f"{found[0]} has two pairs of braces. Write {{{found['escaped'].strip()}}}."
            )
        name = found["name"]
        return (
            name
            if name and (column_name(name) in self.columns or _LIKE_A_COLUMN.fullmatch(name))
            else None
        )

    def filled(
        self, template: str, quote: Callable[[str], str] = str, may_be_empty: bool = False
    ) -> str:
        """Fill a template in one pass, so that braces in a row's text stay as they are."""

        def fill(found: re.Match[str]) -> str:
            name = self.column_in(found)
            return quote(self.text(name, may_be_empty)) if name else unescaped(found)

        return PLACEHOLDER.sub(fill, template)

    def cells_in(self, template: str) -> list[str]:
        """The texts that a template takes from this row, whatever its other braces mean."""
        names = (found["name"] for found in PLACEHOLDER.finditer(template))
        return [as_text(self.value(name)) for name in names if self._is_known(name)]

    def shown(self, template: str) -> str:
        """Fill a template for a label or a fingerprint: nothing is quoted, and other braces stay."""
        return PLACEHOLDER.sub(
            lambda found: (
                as_text(self.value(found["name"])) if self._is_known(found["name"]) else found[0]
            ),
            template,
        )

    def parts_of(self, template: str) -> list[str]:
        """Split a template into one for each item.

        A cell that holds a list, and stands alone, gives a template for each of its items.
        """
        found = PLACEHOLDER.fullmatch(template)
        if (
            found
            and self._is_known(found["name"])
            and isinstance(items := self.value(found["name"]), list)
        ):
            if not items:
                raise ValueError(
                    f"{found['name']} is an empty list. Fill it in, or delete the row."
                )
            return [f"{{{found['name']}.{index}}}" for index in range(len(items))]
        return [template]

    def _is_known(self, name: str | None) -> bool:
        return name is not None and any(
            column_name(text) in self.columns for text in (name, name.split(".")[0])
        )


def unescaped(found: re.Match[str]) -> str:
    is_escape = found["escaped"] and _LIKE_A_COLUMN.fullmatch(found["escaped"])
    return found[0][1:-1] if is_escape else found[0]
