"""The parts of a note that are ours to rewrite. Everything else in it is a person's."""

from datetime import date
from typing import Literal, NamedTuple

PropertyValue = str | int | bool | date | None


class Slot(NamedTuple):
    """One block: a callout, a list or some paragraphs; a table, plain or folded; or a fence.

    Without text, it takes the block out.
    """

    key: str  # its name in the note's record, so it never changes
    text: str
    form: Literal["lines", "table", "folded", "fence"] = "lines"
    # Where it goes when the note lacks it; None is above the first section.
    heading: str | None = None
    before: tuple[str, ...] = ()  # the sections that a missing heading goes in front of
    at_end: bool = False  # a comment that belongs under no heading


def joined(*slots: Slot) -> str:
    return "\n\n".join(slot.text for slot in slots if slot.text)
