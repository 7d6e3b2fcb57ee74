"""Plan the edit of a slot that is a callout, a list, some paragraphs or a fence."""

from collections.abc import Mapping, Sequence

from agmo_bench.report.slots import Slot
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.record import (
    Digests,
    RecordEntry,
    fence_entry,
    line_entry,
    slot_entries,
    split_prefix,
)
from agmo_bench.vault.rewrite.words import Edit, contains_in_order, flatten, new_lines, typed_text

_MAX_LINE_DISTANCE = 2  # between neighbours in a slot: paragraphs have a blank line between them


def edit_lines(
    lines: Sequence[str],
    unclaimed: Sequence[int],
    slot: Slot,
    old_entries: list[RecordEntry],
    section_lines: range,
) -> Edit:
    """Plan the edit of a slot's lines.

    A line whose generated words stay the same is kept, with whatever was typed in it. What was
    typed in any other line gets a line of its own.

    `unclaimed` are the lines that no other slot has taken, and `section_lines` those under the
    slot's heading.
    """
    entries = slot_entries(slot)
    words_by_line = {}
    if old_entries:
        for number in unclaimed:
            if not lines[number].startswith("|"):
                words_by_line[number] = flatten(line_entry(lines[number]))
    entry_by_line = _find_generated_lines(lines, words_by_line, old_entries, section_lines)
    slot_lines = sorted(entry_by_line)
    intact_lines = {}
    for number, entry in entry_by_line.items():
        if contains_in_order(words_by_line[number], flatten(entry)):
            intact_lines[entry] = number
    if entries == old_entries and all(entry in intact_lines for entry in entries):
        return Edit(slot_lines, None, entries)

    replacement = []
    outdated_lines = list(slot_lines)
    for line in new_lines(slot):
        kept = intact_lines.pop(line_entry(line), None)
        if kept is None:
            replacement.append(line)
        else:
            prefix, _ = split_prefix(line)
            _, text = split_prefix(lines[kept])
            replacement.append(prefix + text)
            outdated_lines.remove(kept)
    for number in outdated_lines:
        replacement += _lines_for_typed_text(lines[number], entry_by_line[number], replacement)

    starts_with_title = bool(replacement) and _is_callout_title(replacement[0])
    if slot_lines and starts_with_title and lines[slot_lines[0] - 1].strip():
        replacement.insert(0, "")  # or it would join a callout that a person has retitled
    return Edit(slot_lines, replacement, entries)


def _lines_for_typed_text(line: str, entry: RecordEntry, lines_above: Sequence[str]) -> list[str]:
    """Return the lines that keep what was typed in an outdated line, to follow `lines_above`."""
    prefix, text = split_prefix(line)
    [typed] = typed_text([text], flatten(entry))
    if not typed:
        return []
    if not lines_above:
        return [prefix + typed]
    prefix, _ = split_prefix(lines_above[-1])
    if prefix:
        return [prefix + typed]  # it continues the callout or the list
    return ["", typed]


def _find_generated_lines(
    lines: Sequence[str],
    words_by_line: Mapping[int, Digests],
    old_entries: Sequence[RecordEntry],
    section_lines: range,
) -> dict[int, RecordEntry]:
    """Find the line of each entry. A line that lost a word has become the person's."""
    entry_by_line: dict[int, RecordEntry] = {}
    previous = None
    for entry in old_entries:
        generated = flatten(entry)
        ranks = {}  # by line; the lowest wins
        for number, words in words_by_line.items():
            if number in entry_by_line or not _still_holds(lines[number], words, generated):
                continue
            follows_previous = previous is not None and 0 < number - previous <= _MAX_LINE_DISTANCE
            is_in_section = number in section_lines
            starts_alike = words[:1] == generated[:1] or _is_callout_title(lines[number])
            # Far from its place, a line that only ends with the generated words is quoting them.
            if follows_previous or is_in_section or starts_alike:
                ranks[number] = (not follows_previous, not is_in_section, len(words), number)
        if ranks:
            previous = min(ranks, key=ranks.__getitem__)
            entry_by_line[previous] = entry

    if old_entries and old_entries[0] not in entry_by_line.values():
        title = old_entries[0]
        body_start = min(entry_by_line, default=None)
        title_line = _find_reworded_title(lines, words_by_line, title, body_start, section_lines)
        if title_line is not None:
            entry_by_line[title_line] = title
    return entry_by_line


def _still_holds(line: str, words: Digests, generated: Digests) -> bool:
    """Tell whether a line still holds a generated sentence.

    A remark may come before or after the sentence. Words typed inside it make the line the
    person's, except in a callout's title.
    """
    if _is_callout_title(line):
        return contains_in_order(words, generated)
    return generated in (words[: len(generated)], words[-len(generated) :])


def _find_reworded_title(
    lines: Sequence[str],
    words_by_line: Mapping[int, Digests],
    entry: RecordEntry,
    body_start: int | None,
    section_lines: range,
) -> int | None:
    """Find a callout's title that lost some words. If it stayed, it would be a second verdict."""
    generated = flatten(entry)
    for number, words in words_by_line.items():
        if not _is_callout_title(lines[number]):
            continue
        shared = set(words) & set(generated)
        is_similar = len(shared) > 2 and words[:1] == generated[:1] and number in section_lines
        is_above_body = number + 1 == body_start
        if is_similar or (is_above_body and shared):
            return number
    return None


def _is_callout_title(line: str) -> bool:
    _, text = split_prefix(line)
    return line.lstrip().startswith(">") and text.startswith("[!")


def edit_fence(
    outline: Outline, slot: Slot, old_entries: list[RecordEntry], section_lines: range
) -> Edit:
    """Plan the edit of a fence.

    A fence in which a person has typed stays, and the new one is added beside it.
    """
    entries = slot_entries(slot)
    unchanged = [
        fence
        for fence in outline.fences()
        if fence_entry(outline.fence_lines(fence)) in old_entries
    ]
    in_section = [fence for fence in unchanged if fence.start in section_lines]
    candidates = in_section or unchanged
    fence = candidates[0] if candidates else range(0)
    if entries == old_entries:
        return Edit(fence, None, entries)
    return Edit(fence, new_lines(slot), entries)
