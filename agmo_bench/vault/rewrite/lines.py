"""A slot that is a callout, a list, some paragraphs or a fence."""

from collections.abc import Mapping, Sequence

from agmo_bench.report.slots import Slot
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.record import (
    LINE_START,
    Entry,
    Words,
    entries_of,
    fence_entry,
    line_entry,
)
from agmo_bench.vault.rewrite.words import Edit, flat, holds, typed_in

_NEARBY = 2  # lines: our paragraphs have a blank one between them


def _parted(line: str) -> tuple[str, str]:
    """What makes it a quote or an item, and its text."""
    text = LINE_START.sub("", line, count=1)
    return line.removesuffix(text), text


def _is_title(line: str) -> bool:
    return line.lstrip().startswith(">") and _parted(line)[1].startswith("[!")


def _is_ours(line: str, words: Words, ours: Words) -> bool:
    """Whether a line still holds our sentence.

    A remark may come before or after our sentence. One that runs through it makes it the person's.
    """
    return (
        holds(words, ours) if _is_title(line) else ours in (words[: len(ours)], words[-len(ours) :])
    )


def _find(
    lines: Sequence[str], free: Mapping[int, Words], old: Sequence[Entry], home: range
) -> dict[int, Entry]:
    """Find our lines, by their numbers. One that lost a word has become the person's."""
    found: dict[int, Entry] = {}
    previous = None
    for entry in old:
        ours = flat(entry)
        ranked = []
        for number, words in free.items():
            if number in found or not _is_ours(lines[number], words, ours):
                continue
            follows = previous is not None and 0 < number - previous <= _NEARBY
            # Far from its place, a line that merely quotes ours is not ours.
            if follows or number in home or words[:1] == ours[:1] or _is_title(lines[number]):
                ranked.append((not follows, number not in home, len(words), number))
        if ranked:
            previous = min(ranked)[-1]
            found[previous] = entry
    if old and old[0] not in found.values():
        found |= _reworded_title(lines, free, old[0], min(found, default=None), home)
    return found


def _reworded_title(
    lines: Sequence[str], free: Mapping[int, Words], entry: Entry, body: int | None, home: range
) -> dict[int, Entry]:
    """Left to the person, it would stand as a second verdict."""
    ours = flat(entry)
    for number, words in free.items():
        is_above_ours = number + 1 == body
        is_alike = len(set(words) & set(ours)) > 2 and words[:1] == ours[:1] and number in home
        if _is_title(lines[number]) and (
            is_alike or (is_above_ours and not set(words).isdisjoint(ours))
        ):
            return {number: entry}
    return {}


def edit_lines(
    outline: Outline, free: Sequence[int], slot: Slot, old: list[Entry], home: range
) -> Edit:
    """Plan the rewrite of a slot's lines.

    A line that is the same as before stays as it is. What was typed into any other gets a line of
    its own.
    """
    lines = outline.lines
    entries = entries_of(slot)
    words = (
        {
            number: flat(line_entry(lines[number]))
            for number in free
            if not lines[number].startswith("|")
        }
        if old
        else {}
    )
    found = _find(lines, words, old, home)
    intact = {entry: number for number, entry in found.items() if holds(words[number], flat(entry))}
    if entries == old and all(entry in intact for entry in entries):
        return Edit(sorted(found), None, entries)
    new = []
    changed = dict(sorted(found.items()))
    for line in slot.text.split("\n") if slot.text else ():
        if (number := intact.pop(line_entry(line), None)) is None:
            new.append(line)
        else:
            new.append(_parted(line)[0] + _parted(lines[number])[1])
            del changed[number]
    for number, entry in changed.items():
        if typed := typed_in([_parted(lines[number])[1]], flat(entry))[0]:
            start = _parted(new[-1] if new else lines[number])[0]
            new += [start + typed] if start or not new else ["", typed]
    if found and new and _is_title(new[0]) and lines[min(found) - 1].strip():
        new.insert(0, "")  # or ours would be swallowed by a callout that the person has retitled
    return Edit(sorted(found), new, entries)


def edit_fence(outline: Outline, slot: Slot, old: list[Entry], home: range) -> Edit:
    """Plan the rewrite of a fence.

    A fence that a person typed in stays, and the generated one is added again.
    """
    entries = entries_of(slot)
    fences = [fence for section in outline.sections for fence in section.fences]
    ours = [
        fence for fence in fences if fence_entry(outline.lines[fence.start : fence.stop]) in old
    ]
    found = min(ours, key=lambda fence: fence.start not in home, default=range(0))
    if entries == old:
        return Edit(found, None, entries)
    return Edit(found, slot.text.split("\n") if slot.text else [], entries)
