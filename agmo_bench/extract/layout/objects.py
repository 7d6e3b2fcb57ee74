"""Reads the figures of a JSON document that no tool's reader knows: flat, nested or in lists."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from agmo_bench.extract.direction import stated_direction
from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import MAX_DEPTH, JsonDocument, json_amount
from agmo_bench.extract.layout.prefixes import without_counter, without_prefix
from agmo_bench.extract.layout.records import Column, Purpose, identify_record, record_purposes
from agmo_bench.extract.lexicon import Role, has_only_role, is_key
from agmo_bench.extract.naming import clean_name, title
from agmo_bench.extract.page import MAX_READ_IN_FULL, Page
from agmo_bench.model import Direction
from agmo_bench.units import (
    Amount,
    format_number,
    is_known,
    label_unit,
    parse_number,
    split_bracketed_unit,
)

_NAME_KEYS = ("metric", "name", "label", "key")
_PARAMETER_KEYS = ("params", "parameters", "labels", "tags")
# These keys only say that a list follows, so they add nothing to a name.
_LIST_KEYS = (
    "values",
    "benches",
    "cases",
    "tests",
    "runs",
    "items",
    "entries",
    "scenarios",
    "rows",
)
_IDENTIFYING_PURPOSES = ("name", "hint", "unit", "direction")


class JsonWalker:
    """Walks through the JSON documents of one page, and yields their figures.

    Each step is given a `template`: a figure that lacks only its label and its value. It holds what
    the enclosing objects have said, and its amount carries the unit in force.

    An entry is an object with a `value`, and perhaps a `name` and a `unit`.
    """

    def __init__(self, page: Page) -> None:
        self._page = page
        self._previous_line = -1
        self._purposes: dict[object, dict[str, Purpose]] = {}  # by an object's place and keys
        self._seen: Counter[object] = Counter()  # by case
        self._repeats: dict[object, dict[str, list[Decimal]]] = {}  # by case, then by key

    def read(self, document: JsonDocument) -> Iterator[Figure]:
        """Yield a document's figures. The words in front of it start their names."""
        if document.line != self._previous_line + 1:
            self._seen.clear()  # a heading may have come between
        self._previous_line = document.line
        subject = title(without_counter(without_prefix(document.prefix[:200]))[0])
        names = (subject,) if subject and not any(map(str.isdigit, subject)) else ()
        no_value = Amount(Decimal(0))
        template = Figure("", no_value, document.line, "cell", names, block=document.line + 1)
        for figure in self._visit(document.data, "", template, 0):
            if figure.is_given:  # an entry states its own name
                figure = figure._replace(parameters=figure.parameters[len(names) :])
            yield figure

    def _visit(self, value: Any, key: str, template: Figure, depth: int) -> Iterator[Figure]:
        if depth > MAX_DEPTH:
            self._page.warnings.append(f"JSON nested more than {MAX_DEPTH} deep was not read.")
        elif isinstance(value, dict):
            yield from self._visit_object(value, key, template, depth + 1)
        elif isinstance(value, list):
            if all(isinstance(item, Decimal) for item in value):
                template = template._replace(series="sample")
            for item in value:
                yield from self._visit(item, key, template, depth + 1)
        elif key and (amount := _measurement(value)):
            yield _make_figure(key, amount, template)

    def _visit_object(
        self, data: dict[str, Any], key: str, template: Figure, depth: int
    ) -> Iterator[Figure]:
        schema = (key, template.parameters, template.hints, *data)
        case = self._case_of(data, schema)
        if self._fold_repeat(data, case):
            return
        fields = _normalised_fields(data)
        is_entry = "value" in fields and not isinstance(fields["value"], dict | list)
        name = _entry_name(fields)
        key_is_label = is_entry and not name
        if _is_informative(key) and not key_is_label:
            template = template._replace(
                parameters=(*template.parameters, clean_name(key)),
                caption=f"{template.caption}\n{key}",
            )
        if is_entry:
            data = _without_name(data, name)
        template, purposes = _describe_object(data, key, template, is_nested=depth > 1)
        if is_entry:
            yield from self._read_entry(fields, key, name, template)
            return
        repeats = self._start_repeats(data, purposes, schema, case)
        for field, value in data.items():
            purpose = purposes.get(field, "figure")
            if purpose in ("figure", "hint"):
                place = "parameter" if purpose == "hint" else template.place
                inner = template._replace(place=place, repeats=repeats.get(field, ()))
                yield from self._visit(value, field, inner, depth)

    def _case_of(self, data: dict[str, Any], schema: object) -> object:
        """Return a key that is equal for objects that measure the same thing."""
        purposes = self._purposes.get(schema, {})
        keys = [key for key, purpose in purposes.items() if purpose in _IDENTIFYING_PURPOSES]
        return (schema, *[str(data[key]) for key in keys])

    def _fold_repeat(self, data: dict[str, Any], case: object) -> bool:
        """Keep only the values of an object whose case is often repeated. Return whether it is.

        The first objects of each case are read in full.
        """
        self._seen[case] += 1
        repeats = self._repeats.get(case, {})
        if self._seen[case] <= MAX_READ_IN_FULL or not repeats:
            return False
        if not all(isinstance(data[key], Decimal) for key in repeats):
            return False
        for key, values in repeats.items():
            values.append(data[key])
        return True

    def _start_repeats(
        self, data: dict[str, Any], purposes: dict[str, Purpose], schema: object, case: object
    ) -> dict[str, list[Decimal]]:
        """Make a list for each figure of a flat object, which `_fold_repeat` fills later."""
        repeats: dict[str, list[Decimal]] = {}
        if purposes.keys() == data.keys():
            usual_purposes = self._purposes.setdefault(schema, purposes)
            if purposes == usual_purposes:
                repeats = {key: [] for key, purpose in purposes.items() if purpose == "figure"}
        self._repeats[case] = repeats
        return repeats

    def _read_entry(
        self, fields: dict[str, Any], key: str, name: str, template: Figure
    ) -> Iterator[Figure]:
        """Yield an entry's figure. Its name is kept as given."""
        units = (value for field, value in fields.items() if is_key(field, Role.UNIT))
        amount = json_amount(fields["value"], next(units, template.amount.unit))
        if amount and name:
            better = _direction_in(fields)
            yield template._replace(label=name, amount=amount, place="given", better=better)
        elif amount:
            figure = _make_figure(key or "value", amount, template)
            yield figure._replace(better=_direction_in(fields))
        elif name and not isinstance(fields["value"], bool):
            self._page.warnings.append(
                f"The value of {name[:80]} is not a number that can be compared, and was left out."
            )


def _measurement(value: object) -> Amount | None:
    """Read a JSON value as an amount. A string needs a known unit or a decimal point."""
    if isinstance(value, Decimal):
        return Amount(value)
    amount = json_amount(value)
    if amount and (is_known(amount.unit) or "." in str(value)):
        return amount
    return None


def _is_informative(key: str) -> bool:
    """Whether a key says more than `results` or `items` does."""
    return bool(key) and not is_key(key, Role.GENERIC) and key.lower() not in _LIST_KEYS


def _normalised_fields(data: dict[str, Any]) -> dict[str, Any]:
    """Return an object with its keys in lower case and without punctuation.

    One with a pair such as `numericValue` and `numericUnit` becomes just a `value` and a `unit`.
    """
    fields = {re.sub(r"[\W_]", "", key.lower()): value for key, value in data.items()}
    if "value" in fields:
        return fields
    for key, value in fields.items():
        if key.endswith("value") and isinstance(value, Decimal):
            unit = fields.get(key.removesuffix("value") + "unit")
            if isinstance(unit, str):
                return {"value": value, "unit": unit}
    return fields


def _entry_name(fields: dict[str, Any]) -> str:
    for key in _NAME_KEYS:
        name = fields.get(key)
        if isinstance(name, str):
            return name.strip()
    return ""


def _without_name(entry: dict[str, Any], name: str) -> dict[str, Any]:
    """Drop the fields that hold an entry's name, so that it does not also name the case."""
    return {
        key: value
        for key, value in entry.items()
        if not (isinstance(value, str) and value.strip() == name)
    }


def _direction_in(fields: dict[str, Any]) -> Direction | None:
    """Read a stated direction, such as `"better": "higher"` or `"lower_is_better": true`."""
    for key, value in fields.items():
        if isinstance(value, bool):
            direction = stated_direction(key.replace("isbetter", " is better"))
            if direction:
                opposite: Direction = "lower" if direction == "higher" else "higher"
                return direction if value else opposite
        elif key in ("better", "direction") and isinstance(value, str):
            return stated_direction(f"{value[:6].strip(' _-')} is better")
    return None


def _columns(data: dict[str, Any]) -> list[Column]:
    """Make a column of each number and each short string in an object."""
    columns = []
    for key, value in data.items():
        if isinstance(value, Decimal):
            digits = format_number(value)
            columns.append(Column(key, [digits], [Amount(value, "", digits)]))
        elif isinstance(value, str) and is_key(key, Role.CASE):
            columns.append(Column(key, [value], [None]))
        elif isinstance(value, str) and len(value) <= 40:
            columns.append(Column(key, [value], [_measurement(value)]))
    return columns


def _parameter_hints(data: dict[str, Any]) -> list[tuple[str, str]]:
    """Make a hint of each value under a key such as `params` or `tags`."""
    hints = []
    for key in _PARAMETER_KEYS:
        parameters = data.get(key)
        if not isinstance(parameters, dict):
            continue
        for name, value in parameters.items():
            if isinstance(value, str | Decimal):
                hints.append((name, f"{name}={value}"))
    return hints


def _describe_object(
    data: dict[str, Any], key: str, template: Figure, is_nested: bool
) -> tuple[Figure, dict[str, Purpose]]:
    """Add to the template an object's name, parameters and unit, and whether it is one sample.

    Also return the purpose of each key that holds a number or a short string.
    """
    columns = _columns(data)
    has_children = any(isinstance(value, dict | list) for value in data.values())
    purposes = record_purposes(columns, has_children)
    # The order of keys means nothing in JSON. A parameter at the top level is a setting of the
    # whole run, and one in a nested object names that object.
    for index, column in enumerate(columns):
        if column.is_numeric and purposes[index] in ("name", "hint"):
            purposes[index] = "name" if is_nested and column.is_parameter else "hint"
    identity = identify_record(columns, purposes)
    names = [name for name in (*template.parameters, *identity.names) if name]
    in_own_unit = json_amount(Decimal(0), identity.unit)
    own_unit = in_own_unit.unit if in_own_unit else ""
    template = template._replace(
        parameters=tuple(dict.fromkeys(names)),
        hints=(*template.hints, *_parameter_hints(data), *identity.hints),
        series=template.series if identity.series == "result" else identity.series,
        amount=template.amount._replace(unit=own_unit or label_unit(key) or template.amount.unit),
    )
    keys = [column.key for column in columns]
    return template, dict(zip(keys, purposes, strict=True))


def _make_figure(key: str, amount: Amount, template: Figure) -> Figure:
    """Complete the template with a key and its value."""
    label, bracketed_unit = split_bracketed_unit(key)
    if re.fullmatch(r"[\d.]+", label) and "percentile" in template.caption.lower():
        label = f"p{float(parse_number(label) or 0):g}"
    unit = amount.unit or bracketed_unit or label_unit(label)
    is_generic = label == "total" or has_only_role(label, Role.STATISTIC | Role.TIME | Role.VALUE)
    if not unit and (is_generic or template.series == "sample"):
        unit = template.amount.unit
    return template._replace(label=label, amount=amount._replace(unit=unit))
