"""What several kinds of check share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from agmo_bench.suites.fields.field import Field

_MAX_LISTED = 5


class CaseFiles(NamedTuple):
    """The files that a check's settings may refer to."""

    suite_folder: Path
    files: Mapping[str, Path]  # the case's own, by their path in the workspace


def read_texts(field: Field) -> list[str]:
    """Read one text, or a list of at least one."""
    items = field.items() or [field]  # reading an empty field as text raises the error
    return [item.text() for item in items]


def short_list(texts: Sequence[str]) -> str:
    """Join the first few texts with commas."""
    shown = ", ".join(texts[:_MAX_LISTED])
    return f"{shown} and more" if len(texts) > _MAX_LISTED else shown


def failure_listing(words: str, offenders: Sequence[str]) -> str | None:
    """Return a reason for failure that lists the offenders, or None if there are none."""
    return f"{words} {short_list(offenders)}" if offenders else None
