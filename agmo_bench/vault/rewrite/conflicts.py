"""A derived note in which git left conflict markers.

Each side is taken as a whole note and rewritten. The two then differ only in what was typed, and
are joined.
"""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from agmo_bench.report.slots import Slot
from agmo_bench.report.tables import in_quote, out_of_quote, row_line, split_row
from agmo_bench.vault.format.frontmatter import Frontmatter, with_properties_of
from agmo_bench.vault.format.outline import RULE_ROW, Outline
from agmo_bench.vault.format.record import Entry, Record, Words, record_of, words_in
from agmo_bench.vault.rewrite.note import lines_of, with_record, without_record
from agmo_bench.vault.rewrite.words import flat, holds, typed_in

_LINES = r"(?:(?!<{7}(?: |\n)).*\n)*?"  # so that of nested conflicts, the innermost is found
_CONFLICT = re.compile(
    rf"(?m)^<{{7}}(?: .*)?\n(?P<ours>{_LINES})(?:\|{{7}}(?: .*)?\n{_LINES})?={{7}}\n"
    rf"(?P<theirs>{_LINES})>{{7}}(?: .*)?(?:\n|\Z)"
)


def merged(text: str, slots: Sequence[Slot], refreshed: Callable[[str], str]) -> str:
    """Resolve git's conflicts in a note.

    `refreshed` rewrites a note that has no markers with these slots.
    """
    if not _CONFLICT.search(text):
        return refreshed(text)
    ours, theirs = (_CONFLICT.sub(rf"\g<{side}>", text) for side in ("ours", "theirs"))
    ours, theirs = _with_both_records(ours, theirs), _with_both_records(theirs, ours)
    return refreshed(
        _joined(merged(ours, slots, refreshed), merged(theirs, slots, refreshed), slots)
    )


def _with_both_records(text: str, other: str) -> str:
    """Merge another side's record into a note's.

    Where git found no conflict, this side has lines that only the other's record knows.
    """
    own = record_of(text)
    others = record_of(other)
    if others is None:
        return text
    body = without_record(text)
    present = lines_of(Outline(body))
    record: Record = dict(own or {})
    for key, entries in others.items():
        record[key] = _standing(record.get(key, []), entries, present)
    return with_record(body, record)


def _standing(own: list[Entry], others: list[Entry], present: set[Words]) -> list[Entry]:
    """Merge one slot's entries.

    A title or a header must keep its place, and a row is known by its first cell.
    """

    def stands(entry: Entry) -> bool:
        return any(holds(words, flat(entry)) for words in present)

    came = [entry for entry in others if entry not in own and stands(entry)]
    keys = {entry[0] for entry in came}
    entries = []
    for mine, other in zip_longest(own, others):
        is_replaced = (
            mine
            and flat(mine) not in present
            and (mine[0] in keys or (other in came and not stands(mine)))
        )
        entries += [mine] if mine and not is_replaced else []
        entries += [other] if other in came else []
    return entries if own else others


def _joined(ours: str, theirs: str, slots: Sequence[Slot]) -> str:
    lines = (line for slot in slots if slot.form != "fence" for line in slot.text.split("\n"))
    generated = [words_in(line) for line in lines if re.search(r"\w", line)]
    record = record_of(ours) or {}
    for key, entries in (record_of(theirs) or {}).items():
        record[key] = [
            *record.get(key, ()),
            *(entry for entry in entries if entry not in record.get(key, ())),
        ]
    ours = with_properties_of(ours, theirs)
    first, second = (
        without_record(text[Frontmatter(text).body_start :]).split("\n") for text in (ours, theirs)
    )
    body = []
    for kind, start, stop, other_start, other_stop in SequenceMatcher(
        None, first, second, False
    ).get_opcodes():
        body += _both(
            first[start:stop], [] if kind == "equal" else second[other_start:other_stop], generated
        )
    return with_record(ours[: Frontmatter(ours).body_start] + "\n".join(body), record)


def _both(first: list[str], second: list[str], generated: Sequence[Words]) -> list[str]:
    """Two versions of one passage.

    A line that we generated stands once, with what either side typed in it.
    """

    def origin(line: str) -> Words:
        return max(
            (words for words in generated if holds(words_in(line), words)), key=len, default=()
        )

    origins = list(map(origin, first))
    added = list[str]()
    rules = [
        at
        for at, line in enumerate(first)
        if "|" in line and RULE_ROW.fullmatch(out_of_quote(line))
    ]
    for line in second:
        words = origin(line)
        if words and words in origins:
            at = origins.index(words)
            first[at] = _with_remarks(first[at], line, words)
        elif rules and not added and RULE_ROW.fullmatch(out_of_quote(line)):
            first[rules[0]] = max(first[rules[0]], line, key=lambda rule: rule.count("|"))
        elif not words or words_in(line) != words:
            added.append(line)
    are_paragraphs = (
        first and added and first[-1] and added[0] and not _are_of_one_block(first[-1], added[0])
    )
    return [*first, "", *added] if are_paragraphs else [*first, *added]


def _are_of_one_block(line: str, following: str) -> bool:
    return line[0] == following[0] and line[0] in "|>-* "


def _with_remarks(line: str, other: str, generated: Words) -> str:
    if words_in(line) == generated:
        return other
    is_row = out_of_quote(line).startswith("|")
    cells, others = (split_row(out_of_quote(text)) if is_row else [text] for text in (line, other))
    remarks = typed_in(others, generated)
    cells = [
        cell if holds(words_in(cell), words_in(remark)) else f"{cell} {remark}".strip()
        for cell, remark in zip_longest(cells, remarks, fillvalue="")
    ]
    if not is_row:
        return cells[0]
    return in_quote(row_line(cells)) if line.startswith(">") else row_line(cells)
