"""Find our lines again after a formatter has wrapped or joined them, or converted their links."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agmo_bench.report.tables import out_of_quote, split_row
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.record import (
    LINE_START,
    WORD,
    Entry,
    digest,
    line_entry,
    row_entry,
)
from agmo_bench.vault.rewrite.words import flat

# A link with a label, or an embed, that leads to a note or a chart of ours.
_TARGET = r"(?:[^\[\]()|]*/)?(?:baseline|dashboard|\d{4}-\d\d-\d\d|chart-|parameters-)[^\[\]()|/]*"
_LINK = rf"\[\[{_TARGET}\|[^\[\]]*\]\]|!\[\[{_TARGET}\]\]|!?\[[^\[\]]*\]\({_TARGET}\)"
_LINK_OR_WORD = re.compile(rf"(?P<link>{_LINK})|{WORD.pattern}")
_STANDS_ALONE = ("|", "#", "<!--")
_FEWEST_WORDS = 2  # other than links, that tell a line as ours


class _Paragraph(NamedTuple):
    numbers: list[int]  # of its lines
    start: str  # what makes its first line a quote or an item
    text: str  # its lines, without what starts them


def _paragraphs(outline: Outline) -> Iterator[_Paragraph]:
    """Yield a note's paragraphs. A table's row counts as a paragraph too."""
    last = None
    for number in outline.open_lines():
        line = outline.lines[number]
        text = LINE_START.sub("", line, count=1)
        start = line.removesuffix(text)
        if last and _goes_on(last, number, start, text):
            last = _Paragraph([*last.numbers, number], last.start, f"{last.text}\n{text.strip()}")
            continue
        if last:
            yield last
        last = _Paragraph([number], start, text.strip()) if text.strip() else None
    if last:
        yield last


def _goes_on(paragraph: _Paragraph, number: int, start: str, text: str) -> bool:
    is_an_item = bool(start.strip("> \t"))
    stands_alone = text.startswith(_STANDS_ALONE) or paragraph.text.startswith(_STANDS_ALONE)
    is_next = number == paragraph.numbers[-1] + 1 and bool(text.strip())
    is_quoted_alike = start.count(">") == paragraph.start.count(">")
    return is_next and is_quoted_alike and not is_an_item and not stands_alone


def _span_in(words: Sequence[re.Match[str]], entry: Entry) -> tuple[int, int] | None:
    """Find an entry's words in a row among these. A link of ours may have been converted."""
    ours = flat(entry)
    gone = set(ours) - {digest(word[0]) for word in words}
    for first in range(len(words) - len(ours) + 1):
        found = words[first : first + len(ours)]
        pairs = zip(found, ours, strict=True)
        if not all(digest(word[0]) == our or (word["link"] and our in gone) for word, our in pairs):
            continue
        if sum(not word["link"] for word in found) >= _FEWEST_WORDS or _is_an_embed(found):
            return found[0].start(), found[-1].end()
    return None


def _is_an_embed(words: Sequence[re.Match[str]]) -> bool:
    return len(words) == 1 and bool(re.match(r"!.*_attachments/\w+-[0-9a-f]{8}\.svg", words[0][0]))


def _words_of(paragraph: _Paragraph) -> list[re.Match[str]]:
    words = _LINK_OR_WORD.finditer(paragraph.text)
    return [word for word in words if not (paragraph.text.startswith("|") and word[0] == "|")]


def restored(outline: Outline, lost: Sequence[Entry]) -> tuple[list[str], dict[Entry, Entry]]:
    """Put each of the `lost` entries that is found on a line of its own.

    Returns the note's lines, and for each such entry what it now is.
    """
    sought = set(lost)
    lines: list[str | None] = list(outline.lines)
    now: dict[Entry, Entry] = {}
    for paragraph in _paragraphs(outline):
        words = _words_of(paragraph)
        spans: dict[tuple[int, int], Entry] = {}
        for entry in sorted(sought - now.keys(), key=lambda entry: -len(flat(entry))):
            span = _span_in(words, entry)
            if span and not any(span[0] < end and start < span[1] for start, end in spans):
                spans[span] = entry
        if paragraph.text.startswith("|"):
            cells = split_row(out_of_quote(outline.lines[paragraph.numbers[0]]))
            whole = (entry for entry in spans.values() if len(flat(entry)) == len(words))
            now |= dict.fromkeys(whole, row_entry(cells))
        elif spans:
            now |= {
                entry: line_entry(paragraph.text[slice(*span)]) for span, entry in spans.items()
            }
            text = _one_to_a_line(paragraph.text, sorted(spans))
            if text != paragraph.text:
                indent = re.sub(r"[-*+]", " ", paragraph.start)
                for number in paragraph.numbers:
                    lines[number] = None
                lines[paragraph.numbers[0]] = paragraph.start + text.replace("\n", f"\n{indent}")
    return "\n".join(line for line in lines if line is not None).split("\n"), now


def _one_to_a_line(text: str, spans: Sequence[tuple[int, int]]) -> str:
    """Join the lines within each of our sentences, and part two that share a line."""
    result = ""
    reached = 0
    for start, end in spans:
        between = text[reached:start]
        is_wrapped = "\n" in text[start:end]
        result += between
        shares_a_line = reached and "\n" not in between
        if result and (shares_a_line or is_wrapped):
            result = f"{result.rstrip()}\n"
        result += text[start:end].replace("\n", " ")
        reached = end
    return result + text[reached:]
