"""The parts of a note that we generate and may rewrite. Everything else in it is a person's."""

from datetime import date
from typing import Literal, NamedTuple

PropertyValue = str | int | bool | date | None


class Slot(NamedTuple):
    """One generated block: a callout, a list or some paragraphs; a table; or a code fence.

    A slot with no text removes its block from the note.
    """

    key: str  # its name in the note's record, so it never changes
    text: str
    form: Literal["lines", "table", "folded", "fence"] = "lines"
    # Where it goes when the note lacks it; None is above the first section.
    heading: str | None = None
    before: tuple[str, ...] = ()  # the sections that a missing heading goes in front of
    at_end: bool = False  # a comment that belongs under no heading


def join_slots(*slots: Slot) -> str:
    """Join the slots' texts as paragraphs, leaving out the empty ones."""
    return "\n\n".join(slot.text for slot in slots if slot.text)
