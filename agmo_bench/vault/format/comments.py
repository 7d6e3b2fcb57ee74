"""Write and read the hidden comments that hold JSON, such as `<!-- agmo-bench about {...} -->`.

Each kind of comment has its opening text and a `parse` function, which turns the decoded JSON into
a value. People can edit a comment, so `parse` may get anything. It need not check shapes: any error
that a wrong shape causes is taken to mean that the comment is damaged.
"""

import json
from collections.abc import Callable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from agmo_bench.errors import NoteError
from agmo_bench.model import About, Evidence, FigureLocation, Readout
from agmo_bench.vault.format.outline import Outline

_COMMENT_ESCAPES = {ord(char): f"\\u{ord(char):04x}" for char in "<>%|"}

T = TypeVar("T")

_DAMAGE_ERRORS = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    RecursionError,
)


def write_comment(start: str, data: object) -> str:
    """Return a one-line comment that holds `data` as JSON, or "" if `data` is empty.

    No text in the data can end the comment, or make a plugin run.
    """
    if not data:
        return ""
    text = json.dumps(data, separators=(",", ":")).translate(_COMMENT_ESCAPES)
    return f"{start}{text} -->"


def non_default_fields(record: About | Evidence | Readout | FigureLocation) -> dict[str, Any]:
    """Return the fields that differ from their defaults, by name."""
    defaults = record._field_defaults
    return {name: value for name, value in record._asdict().items() if value != defaults[name]}


def read_comment(
    outline: Outline, path: Path, start: str, parse: Callable[[Any], T], if_damaged: str
) -> T | None:
    """Parse a note's first comment that opens with `start`, or return None if it has none.

    A damaged comment raises a NoteError with its line and the message `if_damaged`.
    """
    comments = outline.comments(start)
    if not comments:
        return None
    line, content = comments[0]
    value = parse_comment(content, parse)
    if value is None:
        raise NoteError(path, if_damaged, line + 1)
    return value


def parse_comment(content: str, parse: Callable[[Any], T]) -> T | None:
    """Parse a comment's JSON, or return None if it is damaged."""
    try:
        return parse(json.loads(content))
    except _DAMAGE_ERRORS:
        return None


def parse_non_negative(field: object) -> Decimal:
    """Parse a number that a comment holds as text. Raises if it is negative, huge or no number."""
    number = Decimal(str(field))
    if not 0 <= number < 10**30:
        raise ValueError(field)
    return number


def parse_strings(mapping: Mapping[str, object]) -> dict[str, str]:
    """Parse a JSON object whose values are text."""
    return {name: str(value) for name, value in mapping.items()}
