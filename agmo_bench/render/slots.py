"""The parts of a note that are ours to rewrite. Everything else in it is a person's."""

from typing import NamedTuple


class Slot(NamedTuple):
    heading: str | None  # None: between the title and the first section
    text: str
    lines: str = ""  # a pattern for the start of each line that we may have written here
    columns: tuple[str, ...] = ()  # the titles that our table may have; the first two are always there
    fence: bool = False  # the section's first fenced block is ours
    before: tuple[str, ...] = ()  # the sections that a missing heading goes in front of
