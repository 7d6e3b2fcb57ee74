"""Finds JSON, alone or among other text."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from agmo_bench.extract.layout import reprs
from agmo_bench.extract.page import Page
from agmo_bench.units import (
    Amount,
    format_number,
    parse_amount,
    parse_number,
)
from agmo_bench.units.amounts import storable_unit

MAX_DEPTH = 40
_OPENING = re.compile(r'\{\s*(?:"|$)|\[\s*(?:[{\[]|$)')
_DECODER = json.JSONDecoder(
    parse_float=parse_number, parse_int=parse_number, parse_constant=lambda _: None
)


class JsonDocument(NamedTuple):
    data: Any
    line: int
    lead: str = ""  # the text in front of it
    stop: int = 0  # the line after it


def find_documents(page: Page) -> Iterator[JsonDocument]:
    lines = page.lines
    resume = 0
    resume_reprs = 0
    page.thin(
        [
            index
            for index, line in enumerate(lines)
            if line[-1:] == "}" and line[0] == "{" and page.text(index)
        ]
    )
    for index, line in enumerate(lines):
        if ("{" not in line and "[" not in line) or page.claimed[index]:
            continue
        data = None
        stop = 0
        opening = _OPENING.search(line) if index >= resume else None
        is_meant_as_json = opening is not None and opening.start() == 0
        try:
            if opening:
                data, stop = _json_at(lines, index, opening.start())
                resume = stop
            if data is None and index >= resume_reprs and (opening := reprs.OPENING.search(line)):
                text, stop = reprs.as_json(lines, index, opening.start())
                resume_reprs = stop
                data = _json_at([text], 0, 0)[0]
        except RecursionError:
            page.warnings.append(
                f"The JSON on line {index + 1} is nested too deeply, and was not read."
            )
            page.claim(index, max(page.paragraph(index).stop, index + 1))
            continue
        if data is None and is_meant_as_json and '"' in line + page.text(index + 1):
            page.warnings.append(
                f"The JSON that starts on line {index + 1} is not valid, "
                "and was read as plain text."
            )
        if data and opening:
            page.claim(index, stop)
            yield JsonDocument(data, index, line[: opening.start()], stop)


def _json_at(lines: list[str], index: int, column: int) -> tuple[Any, int]:
    """What opens there and the line after it, or None and the line of the fault."""
    window = 1
    while True:  # a growing window keeps many broken documents from costing quadratic time
        text = "\n".join(lines[index : index + window])
        try:
            data, end = _DECODER.raw_decode(text, column)
        except json.JSONDecodeError as error:
            if error.pos < len(text.rstrip()) or index + window >= len(lines):
                return None, index + error.lineno - 1
            window *= 4
        else:
            return data, index + text.count("\n", 0, end) + 1


def json_amount(value: object, unit: object = "") -> Amount | None:
    """Read a number, or a string that holds one, with a unit that a note can carry."""
    amount = (
        Amount(value)
        if isinstance(value, Decimal)
        else parse_amount(value)
        if isinstance(value, str)
        else None
    )
    unit = " ".join(unit.split()) if isinstance(unit, str) else ""
    if amount is None or amount.unit or not unit:
        return amount
    number = format_number(amount.value)
    spelled = parse_amount(f"{number} {unit}") or parse_amount(f"{number} {storable_unit(unit)}")
    return amount._replace(value=spelled.value, unit=spelled.unit) if spelled else amount
