"""Finds JSON documents, alone or among other text."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from agmo_bench.extract.layout import reprs
from agmo_bench.extract.page import Page
from agmo_bench.units import Amount, format_number, parse_amount, parse_number
from agmo_bench.units.amounts import storable_unit

MAX_DEPTH = 40
_OPENING = re.compile(r'\{\s*(?:"|$)|\[\s*(?:[{\[]|$)')
_DECODER = json.JSONDecoder(
    parse_float=parse_number, parse_int=parse_number, parse_constant=lambda _: None
)


class JsonDocument(NamedTuple):
    """Parsed JSON, whose numbers are `Decimal`s, and where it stands in the output."""

    data: Any
    line: int
    prefix: str = ""  # the text in front of it
    stop: int = 0  # the line after it


def find_documents(page: Page) -> Iterator[JsonDocument]:
    """Yield each JSON document or printed dictionary on the page, and claim its lines."""
    lines = page.lines
    page.claim_all_but_a_sample(_one_line_objects(page))
    # Neither parser looks again at the lines that it has been through.
    resume_json = 0
    resume_reprs = 0
    for index, line in enumerate(lines):
        if ("{" not in line and "[" not in line) or page.claimed[index]:
            continue
        data = None
        stop = 0
        opening = _OPENING.search(line) if index >= resume_json else None
        starts_like_json = opening is not None and opening.start() == 0
        try:
            if opening:
                data, stop = _parse_json(lines, index, opening.start())
                resume_json = stop
            if data is None and index >= resume_reprs:
                opening = reprs.OPENING.search(line)
                if opening:
                    text, stop = reprs.as_json(lines, index, opening.start())
                    resume_reprs = stop
                    data, _ = _parse_json([text], 0, 0)
        except RecursionError:
            page.warnings.append(
                f"The JSON on line {index + 1} is nested too deeply, and was not read."
            )
            page.claim(index, max(page.paragraph(index).stop, index + 1))
            continue
        if data is None and starts_like_json and '"' in line + page.text(index + 1):
            page.warnings.append(
                f"The JSON that starts on line {index + 1} is not valid, "
                "and was read as plain text."
            )
        if data and opening:
            page.claim(index, stop)
            yield JsonDocument(data, index, line[: opening.start()], stop)


def _one_line_objects(page: Page) -> list[int]:
    """List the unclaimed lines that look like one whole JSON object each."""
    return [
        index
        for index, line in enumerate(page.lines)
        if line[-1:] == "}" and line[0] == "{" and page.text(index)
    ]


def _parse_json(lines: list[str], index: int, column: int) -> tuple[Any, int]:
    """Return the value that opens at this line and column, and the line after it.

    For invalid JSON, return None and the line of the error.
    """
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
    """Read a number, or a string that holds one, as an amount.

    If the value has no unit of its own, it gets `unit`, in a spelling that a note can store.
    """
    if isinstance(value, Decimal):
        amount: Amount | None = Amount(value)
    elif isinstance(value, str):
        amount = parse_amount(value)
    else:
        return None
    unit = " ".join(unit.split()) if isinstance(unit, str) else ""
    if amount is None or amount.unit or not unit:
        return amount
    number = format_number(amount.value)
    parsed = parse_amount(f"{number} {unit}") or parse_amount(f"{number} {storable_unit(unit)}")
    return amount._replace(value=parsed.value, unit=parsed.unit) if parsed else amount
