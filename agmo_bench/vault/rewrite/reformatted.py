"""Find generated lines after a formatter has wrapped or joined them, or converted their links."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from agmo_bench.report.tables import out_of_quote, split_row
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.record import (
    WORD,
    RecordEntry,
    digest,
    line_entry,
    row_entry,
    split_prefix,
)
from agmo_bench.vault.rewrite.words import flatten

Span = tuple[int, int]

# The path of a generated note or chart.
_TARGET = r"(?:[^\[\]()|]*/)?(?:baseline|dashboard|\d{4}-\d\d-\d\d|chart-|parameters-)[^\[\]()|/]*"
_LINK = (
    rf"\[\[{_TARGET}\|[^\[\]]*\]\]"  # [[target|label]]
    rf"|!\[\[{_TARGET}\]\]"  # ![[target]]
    rf"|!?\[[^\[\]]*\]\({_TARGET}\)"  # [label](target)
)
_LINK_OR_WORD = re.compile(rf"(?P<link>{_LINK})|{WORD.pattern}")
_CHART_EMBED = re.compile(r"!.*_attachments/\w+-[0-9a-f]{8}\.svg")
_ONE_LINE_BLOCKS = ("|", "#", "<!--")
_MIN_WORDS = 2  # other than links, for a line to be recognised


class _Paragraph(NamedTuple):
    """Consecutive lines that Markdown shows as one block. A table's row counts as one."""

    line_numbers: list[int]
    prefix: str  # what makes its first line a quote or a list item
    text: str  # its lines, without their prefixes

    @property
    def is_table_row(self) -> bool:
        return self.text.startswith("|")


def undo_formatting(
    outline: Outline, changed: Sequence[RecordEntry]
) -> tuple[list[str], dict[RecordEntry, RecordEntry]]:
    """Look for the `changed` entries, and put each that is found on a line of its own.

    Returns the note's new lines, and for each entry that was found, the entry of its present text.
    """
    lines: list[str | None] = list(outline.lines)
    new_entries: dict[RecordEntry, RecordEntry] = {}
    wanted = set(changed)
    for paragraph in _paragraphs(outline):
        words = _words_of(paragraph)
        entry_by_span = _find_entries(words, wanted - new_entries.keys())
        first_line = paragraph.line_numbers[0]
        if paragraph.is_table_row:
            cells = split_row(out_of_quote(outline.lines[first_line]))
            for entry in entry_by_span.values():
                if len(flatten(entry)) == len(words):  # it is the whole row
                    new_entries[entry] = row_entry(cells)
            continue

        for (start, end), entry in entry_by_span.items():
            new_entries[entry] = line_entry(paragraph.text[start:end])
        text = _one_span_per_line(paragraph.text, sorted(entry_by_span))
        if text != paragraph.text:
            for number in paragraph.line_numbers:
                lines[number] = None
            indent = re.sub(r"[-*+]", " ", paragraph.prefix)
            lines[first_line] = paragraph.prefix + text.replace("\n", f"\n{indent}")
    note = "\n".join(line for line in lines if line is not None)
    return note.split("\n"), new_entries


def _paragraphs(outline: Outline) -> Iterator[_Paragraph]:
    paragraph = None
    for number in outline.text_lines():
        prefix, text = split_prefix(outline.lines[number])
        if paragraph and _continues(paragraph, number, prefix, text):
            paragraph.line_numbers.append(number)
            paragraph = paragraph._replace(text=f"{paragraph.text}\n{text.strip()}")
            continue
        if paragraph:
            yield paragraph
        paragraph = _Paragraph([number], prefix, text.strip()) if text.strip() else None
    if paragraph:
        yield paragraph


def _continues(paragraph: _Paragraph, number: int, prefix: str, text: str) -> bool:
    """Tell whether a line, given as its prefix and its text, belongs to the paragraph before it."""
    if number != paragraph.line_numbers[-1] + 1 or not text.strip():
        return False
    if text.startswith(_ONE_LINE_BLOCKS) or paragraph.text.startswith(_ONE_LINE_BLOCKS):
        return False
    starts_list_item = bool(prefix.strip("> \t"))
    return not starts_list_item and prefix.count(">") == paragraph.prefix.count(">")


def _words_of(paragraph: _Paragraph) -> list[re.Match[str]]:
    words = list(_LINK_OR_WORD.finditer(paragraph.text))
    if paragraph.is_table_row:
        return [word for word in words if word[0] != "|"]
    return words


def _find_entries(
    words: Sequence[re.Match[str]], entries: Collection[RecordEntry]
) -> dict[Span, RecordEntry]:
    """Find entries among a paragraph's words. Where two overlap, the longer wins."""
    entry_by_span: dict[Span, RecordEntry] = {}
    for entry in sorted(entries, key=lambda entry: -len(flatten(entry))):
        span = _find_entry(words, entry)
        if span and not any(_overlap(span, taken) for taken in entry_by_span):
            entry_by_span[span] = entry
    return entry_by_span


def _overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def _find_entry(words: Sequence[re.Match[str]], entry: RecordEntry) -> Span | None:
    """Find an entry as consecutive words.

    A converted link has another digest, so any link matches a generated word that is absent.
    """
    generated = flatten(entry)
    absent = set(generated) - {digest(word[0]) for word in words}

    def matches(word: re.Match[str], expected: str) -> bool:
        return digest(word[0]) == expected or (bool(word["link"]) and expected in absent)

    for start in range(len(words) - len(generated) + 1):
        window = words[start : start + len(generated)]
        if all(map(matches, window, generated)) and _is_distinctive(window):
            return window[0].start(), window[-1].end()
    return None


def _is_distinctive(words: Sequence[re.Match[str]]) -> bool:
    """Tell whether matching these words is enough to take them for generated."""
    if len(words) == 1:
        return bool(_CHART_EMBED.match(words[0][0]))
    return sum(not word["link"] for word in words) >= _MIN_WORDS


def _one_span_per_line(text: str, spans: Sequence[Span]) -> str:
    """Join the lines within each span, and break a line that two spans share."""
    result = ""
    previous_end = 0
    for start, end in spans:
        between = text[previous_end:start]
        sentence = text[start:end]
        shares_a_line = previous_end > 0 and "\n" not in between
        result += between
        if result and (shares_a_line or "\n" in sentence):
            result = f"{result.rstrip()}\n"
        result += sentence.replace("\n", " ")
        previous_end = end
    return result + text[previous_end:]
