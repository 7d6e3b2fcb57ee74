"""The figures of a JSON document: flat, nested or in lists."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from agmo_bench.extract.direction import stated_direction
from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import MAX_DEPTH, JsonDocument, json_amount
from agmo_bench.extract.layout.prefixes import without_counter, without_prefix
from agmo_bench.extract.layout.records import Column, Part, case_of, parts_of
from agmo_bench.extract.lexicon import Role, is_key, says_only
from agmo_bench.extract.naming import tidy, title
from agmo_bench.extract.page import READ_IN_FULL, Page
from agmo_bench.model import Direction
from agmo_bench.units import (
    Amount,
    format_number,
    is_known,
    label_unit,
    parse_number,
    split_bracketed_unit,
)

_ENTRY_NAMES = ("metric", "name", "label", "key")
_PARAMETERS = ("params", "parameters", "labels", "tags")
_NAMING = ("name", "hint", "unit", "direction")
_LISTS = ("values", "benches", "cases", "tests", "runs", "items", "entries", "scenarios", "rows")


def _amount(value: object) -> Amount | None:
    """Read a JSON value as an amount.

    A string counts only where it can be nothing but a measurement.
    """
    amount = json_amount(value)
    if isinstance(value, Decimal):
        return Amount(value, "", "") if amount else None
    return amount if amount and (is_known(amount.unit) or "." in str(value)) else None


def _columns(data: dict[str, Any]) -> list[Column]:
    columns = []
    for key, value in data.items():
        if isinstance(value, Decimal):
            columns.append(
                Column(key, [format_number(value)], [Amount(value, "", format_number(value))])
            )
        elif isinstance(value, str) and (len(value) <= 40 or is_key(key, Role.CASE)):
            columns.append(
                Column(key, [value], [None if is_key(key, Role.CASE) else _amount(value)])
            )
    return columns


def _value_and_unit(fields: dict[str, Any]) -> tuple[Decimal, str] | None:
    """Find a figure whose unit is in the next field, as with `numericValue` and `numericUnit`."""
    for key, value in fields.items():
        unit = fields.get(f"{key.removesuffix('value')}unit") if key.endswith("value") else None
        if isinstance(value, Decimal) and isinstance(unit, str):
            return value, unit
    return None


def _stated(fields: dict[str, Any]) -> Direction | None:
    """Read a stated direction, such as `"better": "higher"` or `"lower_is_better": true`."""
    for key, value in fields.items():
        if isinstance(value, bool) and (
            stated := stated_direction(key.replace("isbetter", " is better"))
        ):
            return "higher" if value == (stated == "higher") else "lower"
        if key in ("better", "direction") and isinstance(value, str):
            return stated_direction(f"{value[:6].strip(' _-')} is better")
    return None


class JsonWalker:
    """Goes down with a figure that has all but its label and its value; its amount carries the unit
    in force.
    """

    def __init__(self, page: Page) -> None:
        self.page = page
        self._line = -1
        self._seen: Counter[object] = Counter()
        self._parts: dict[object, dict[str, Part]] = {}  # by the keys of a record
        self._repeats: dict[object, dict[str, list[Decimal]]] = {}  # by its case

    def read(self, document: JsonDocument) -> Iterator[Figure]:
        if document.line != self._line + 1:
            self._seen.clear()  # a heading may have come between
        self._line = document.line
        lead = title(without_counter(without_prefix(document.lead[:200]))[0])
        names = (lead,) if lead and not any(map(str.isdigit, lead)) else ()
        top = Figure("", Amount(Decimal(0)), document.line, "cell", names, block=document.line + 1)
        for figure in self.visit(document.data, "", top, 0):
            yield (
                figure._replace(parameters=figure.parameters[len(names) :])
                if figure.is_given
                else figure
            )

    def _is_a_repeat(self, data: dict[str, Any], case: object) -> bool:
        """Whether a record repeats a case, in which event its values are kept.

        Of many records of one case, the first are read and the rest only give their values.
        """
        self._seen[case] += 1
        repeats = self._repeats.get(case, {})
        if (
            self._seen[case] <= READ_IN_FULL
            or not repeats
            or not all(isinstance(data[key], Decimal) for key in repeats)
        ):
            return False
        for key, values in repeats.items():
            values.append(data[key])
        return True

    def visit(self, value: Any, key: str, above: Figure, depth: int) -> Iterator[Figure]:
        if depth > MAX_DEPTH:
            self.page.warnings.append(f"JSON nested more than {MAX_DEPTH} deep was not read.")
        elif isinstance(value, dict):
            yield from self._object(value, key, above, depth + 1)
        elif isinstance(value, list):
            inner = (
                above._replace(series="sample")
                if all(isinstance(item, Decimal) for item in value)
                else above
            )
            for item in value:
                yield from self.visit(item, key, inner, depth + 1)
        elif key and (amount := _amount(value)):
            yield _figure(key, amount, above)

    def _object(
        self, data: dict[str, Any], key: str, above: Figure, depth: int
    ) -> Iterator[Figure]:
        form = (key, above.parameters, above.hints, *data)
        naming = [
            data[field] for field, part in self._parts.get(form, {}).items() if part in _NAMING
        ]
        if self._is_a_repeat(data, case := (form, *map(str, naming))):
            return
        fields = {re.sub(r"[\W_]", "", name.lower()): value for name, value in data.items()}
        if "value" not in fields and (pair := _value_and_unit(fields)):
            fields = {"value": pair[0], "unit": pair[1]}
        is_entry = "value" in fields and not isinstance(fields["value"], dict | list)
        name = next(
            (fields[field] for field in _ENTRY_NAMES if isinstance(fields.get(field), str)), ""
        ).strip()
        if (
            key
            and not is_key(key, Role.GENERIC)
            and key.lower() not in _LISTS
            and (name or not is_entry)
        ):
            above = above._replace(
                parameters=(*above.parameters, tidy(key)), caption=f"{above.caption}\n{key}"
            )
        if is_entry:
            data = {
                field: value
                for field, value in data.items()
                if not isinstance(value, str) or value.strip() != name
            }
        above, parts = _described(data, key, above, is_record=depth > 1)
        if is_entry:
            yield from self._entry(fields, key, name, above)
            return
        is_flat = parts.keys() == data.keys() and self._parts.setdefault(form, parts) == parts
        repeats = self._repeats[case] = {
            field: [] for field, part in parts.items() if is_flat and part == "figure"
        }
        for field, value in data.items():
            if parts.get(field, "figure") in ("figure", "hint"):
                place = "parameter" if parts.get(field) == "hint" else above.place
                yield from self.visit(
                    value, field, above._replace(place=place, repeats=repeats.get(field, ())), depth
                )

    def _entry(
        self, fields: dict[str, Any], key: str, name: str, above: Figure
    ) -> Iterator[Figure]:
        """Read a record with a name, a value and a unit. Its name is kept as given."""
        unit = next(
            (value for field, value in fields.items() if is_key(field, Role.UNIT)),
            above.amount.unit,
        )
        amount = json_amount(fields["value"], unit)
        if amount and name:
            yield above._replace(label=name, amount=amount, place="given", better=_stated(fields))
        elif amount:
            yield _figure(key or "value", amount, above)._replace(better=_stated(fields))
        elif name and not isinstance(fields["value"], bool):
            self.page.warnings.append(
                f"The value of {name[:80]} is not a number that can be compared, and was left out."
            )


def _described(
    data: dict[str, Any], key: str, above: Figure, is_record: bool
) -> tuple[Figure, dict[str, Part]]:
    """Adds what an object says of its case: its name, its parameters, its unit, or that it is one
    sample.
    """
    columns = _columns(data)
    parts = parts_of(
        columns, has_more=any(isinstance(value, dict | list) for value in data.values())
    )
    # The numbers of the whole document are its settings; those of a record in it name the record,
    # wherever they stand.
    parts = [
        ("name" if is_record and column.is_parameter else "hint")
        if column.is_numeric and part in ("name", "hint")
        else part
        for column, part in zip(columns, parts, strict=True)
    ]
    case = case_of(columns, parts)
    nested = [
        item
        for name in _PARAMETERS
        if isinstance(data.get(name), dict)
        for item in data[name].items()
    ]
    hints = [
        (name, f"{name}={value}") for name, value in nested if isinstance(value, str | Decimal)
    ]
    own = json_amount(Decimal(0), case.unit)
    described = above._replace(
        parameters=tuple(dict.fromkeys(filter(None, (*above.parameters, *case.names)))),
        hints=(*above.hints, *hints, *case.hints),
        series=above.series if case.series == "result" else case.series,
        amount=above.amount._replace(
            unit=(own.unit if own else "") or label_unit(key) or above.amount.unit
        ),
    )
    return described, {column.key: part for column, part in zip(columns, parts, strict=True)}


def _figure(key: str, amount: Amount, above: Figure) -> Figure:
    label, unit = split_bracketed_unit(key)
    if re.fullmatch(r"[\d.]+", label) and "percentile" in above.caption.lower():
        label = f"p{float(parse_number(label) or 0):g}"
    takes_unit = (
        says_only(label, Role.STATISTIC | Role.TIME | Role.VALUE)
        or label == "total"
        or above.series == "sample"
    )
    unit = amount.unit or unit or label_unit(label) or (above.amount.unit if takes_unit else "")
    return above._replace(label=label, amount=amount._replace(unit=unit))
