"""Adds to each figure the headings above it, which go in front of its name.

The other lines of text are collected too, since they may tell apart two figures of one name.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.prefixes import without_counter, without_prefix
from agmo_bench.extract.lexicon import Role, has_only_role, has_role, has_whole_word, is_key
from agmo_bench.extract.naming import TextLine, title, without_counts
from agmo_bench.extract.page import Page
from agmo_bench.extract.tokens import is_round
from agmo_bench.units import is_known, label_unit, split_bracketed_unit

_MAX_LINES_ABOVE = 200  # how far above a figure its headings are sought
_MARKS = "-=*#~─━═■▶>_+/"
# Many outputs have no line of text, so this is compiled on first use.
_BANNER = (
    r"(?P<hashes>#{1,6}) +(?P<markdown>\S.*)"
    rf"|(?P<mark>[{_MARKS}])[{_MARKS}]++ *+(?P<between>[^{_MARKS} ].*)"
    r"|\[(?P<bracketed>[^\[\]]+)\]:?"
    r"|[▶■█►] (?P<pointed>.+)"
)
_RULE = re.compile(rf"[{_MARKS}]{{3,}}")
_NARRATION = re.compile(r"\w+ing \w.*")  # `Loading fixtures:` is not printed in every run


class _Banner(NamedTuple):
    """A decorated heading, such as `## Reads` or `=== Reads ===`."""

    decoration: str
    text: str


class _PlainHeading(NamedTuple):
    """A line of text that heads the lines indented below it."""

    indent: int
    text: str
    # `Latency:` and `Test: insert` also head the lines that are indented no further.
    heads_same_indent: bool

    def heads(self, indent: int) -> bool:
        """Whether a line with this indentation falls under the heading."""
        return self.indent < indent or (self.heads_same_indent and self.indent == indent)


class _Outline:
    """Tracks which headings are in force, as it is given the lines in order."""

    def __init__(self) -> None:
        self.banners: list[_Banner] = []
        self.plain: list[_PlainHeading] = []
        self.previous = ""  # the line before; empty at the start of a paragraph
        self.has_figures = False  # whether any have come under the latest heading

    def add_text(self, line: str) -> tuple[str, bool]:
        """Take in a line that measures nothing.

        Return its words, and whether they seem to start a case.
        """
        text = line.strip()
        previous = self.previous
        self.previous = text
        if not text:
            self._end_paragraph()
            return "", False
        if _RULE.fullmatch(text):
            underlines_heading = self.plain and self.plain[-1].text == previous
            if underlines_heading and ": " not in previous:
                self._add_banner(f"under {text[0]}", previous)
            self.previous = ""
            return "", False
        if banner := re.fullmatch(_BANNER, text):
            words = (
                banner["markdown"] or banner["between"] or banner["bracketed"] or banner["pointed"]
            )
            words = words.rstrip(_MARKS + "<◀ ")
            is_comment = banner["hashes"] == "#" and not _is_short(words)
            if not is_comment:
                self._add_banner(banner["hashes"] or banner["mark"] or text[0], words)
            return words, True
        starts_paragraph = not previous or (self.has_figures and not re.search(r"\d", text))
        words, names_a_case = self._add_plain(text, _indent(line))
        is_title = starts_paragraph and _is_short(text) and ": " not in text
        return words, names_a_case or is_title

    def add_figures(self) -> None:
        """Take in a line of figures or settings, which heads nothing."""
        self.previous = "."
        self.has_figures = True

    def headings_of(self, line: str) -> list[str]:
        """Close the headings that a line of figures does not fall under, and list the others."""
        indent = _indent(line)
        if self.plain and self.plain[-1].indent < indent:
            self.plain[-1] = self.plain[-1]._replace(heads_same_indent=False)
        self.plain = [heading for heading in self.plain if heading.heads(indent)]
        return [banner.text for banner in self.banners] + [heading.text for heading in self.plain]

    def _end_paragraph(self) -> None:
        if not self.has_figures:
            return
        self.plain = [
            heading
            for heading in self.plain
            if not (heading.heads_same_indent and heading.text.endswith(":"))
        ]
        # A list of settings or a warm-up ends here, whatever its heading looked like.
        for index, banner in enumerate(self.banners):
            if has_role(banner.text, Role.SETUP | Role.WARM_UP):
                self.banners[index] = banner._replace(text="")

    def _add_banner(self, decoration: str, text: str) -> None:
        """Open a section, after closing any of the same level or a deeper one."""
        for index, banner in enumerate(self.banners):
            if banner.decoration == decoration or banner.decoration.startswith(decoration + "#"):
                del self.banners[index:]
                break
        self.banners.append(_Banner(decoration, text))
        self.plain = []
        self.has_figures = False

    def _add_plain(self, text: str, indent: int) -> tuple[str, bool]:
        """Take in an undecorated line. Return its words, and whether they name a case."""
        key, colon, value = text.partition(": ")
        first_word, _, other_words = text.partition(" ")
        is_case = bool(colon) and _is_case_key(key)
        is_other_pair = bool(colon) and not is_case
        is_announcement = bool(other_words) and is_key(first_word, Role.ANNOUNCES)
        if is_announcement:
            text = re.sub(r"(?i)^(?:test|benchmark|case):? ", "", other_words)
        elif is_case:
            text = value
        if is_other_pair:
            self.plain = [heading for heading in self.plain if heading.heads(indent)]
        else:
            self.plain = [heading for heading in self.plain if heading.indent < indent]
            self.has_figures = False
        heads_same_indent = is_case or (text.endswith(":") and not _NARRATION.fullmatch(text))
        self.plain.append(_PlainHeading(indent, text, heads_same_indent))
        return text, is_case or is_announcement


def _is_case_key(key: str) -> bool:
    """Whether the text after this key names a case, as in `Test 2: insert`."""
    return (
        is_key(key.rstrip("0123456789 #"), Role.CASE)
        and not has_role(key, Role.MACHINE)
        and key.lower() not in ("command", "method")
    )


def _indent(line: str) -> int:
    """Measure a line's indentation, which includes a bullet or the branch of a tree."""
    bullet = re.match(r"[ \t│]*+(?:[├└╰]─++|[•*-]) ", line)
    return bullet.end() if bullet else len(line) - len(line.lstrip())


def _is_short(text: str) -> bool:
    """Whether a text is short enough for a heading, and does not end as a sentence does."""
    max_words = 12 if text.endswith(":") else 7
    return (
        len(text.split()) <= max_words
        and len(text) <= 120
        and any(map(str.isalpha, text))
        and not re.search(r"[^.]\.$|!$", text)
    )


def with_headings(figures: Sequence[Figure], page: Page) -> tuple[list[Figure], list[TextLine]]:
    """Return the figures with their headings, and the lines of text among them."""
    by_line = defaultdict(list)
    for figure in figures:
        by_line[figure.line].append(figure)
    outline = _Outline()
    headed = []
    texts = []
    first_unread = 0
    paragraph = 0
    for index, on_line in by_line.items():
        for earlier in range(max(first_unread, index - _MAX_LINES_ABOVE), index + 1):
            if earlier in page.stream_starts:
                outline = _Outline()
            if earlier < index and not page.claimed[earlier]:
                line = without_prefix(page.lines[earlier][:200])
                texts += _as_text(earlier, *outline.add_text(line))
                if not outline.previous:
                    paragraph = earlier
        first_unread = index + 1
        line = without_prefix(page.lines[index][:200])
        headings = outline.headings_of(line)
        if page.claimed[index] or any(figure.looks_measured() for figure in on_line):
            outline.add_figures()
        elif _is_setting(line, on_line):
            texts += _as_text(index, line.strip(), starts_a_case=False)
            outline.add_figures()
        else:
            texts += _as_text(index, *outline.add_text(line))
        headed += [_apply_headings(figure, headings, paragraph) for figure in on_line]
    return headed, texts


def _is_setting(line: str, figures: list[Figure]) -> bool:
    """Whether a line that measures nothing is a setting, such as `threads: 4`."""
    has_pair = any(figure.place == "pair" for figure in figures)
    return has_pair and not re.fullmatch(_BANNER, line.strip())


def _heading_words(text: str) -> str:
    """Reduce a heading to the words that may go into a name."""
    return title(without_counts(split_bracketed_unit(text)[0]))


def _as_text(index: int, printed: str, starts_a_case: bool) -> list[TextLine]:
    """Return a line as one `Text`, or none if it is empty.

    A line that may change from run to run keeps none of its words.
    """
    if not printed:
        return []
    key, _, value = re.sub(r" ?= ?", ": ", printed, count=1).partition(": ")
    is_pair = bool(value) and not starts_a_case
    is_changing_pair = is_pair and (_is_count(printed, value) or is_key(key, Role.REMARK))
    is_comparison = has_whole_word(printed, Role.COMPARISON) and not starts_a_case
    may_change = is_changing_pair or is_comparison
    words = "" if may_change else _heading_words(without_counter(printed)[0])
    return [TextLine(index, words, starts_a_case, key if is_pair else "")]


def _is_count(line: str, value: str) -> bool:
    """Whether the value of a `key: value` line is a number that was counted, and not set."""
    if not value.strip()[:1].isdigit() or has_role(line, Role.PARAMETER | Role.OPTION):
        return False
    return not (is_round(value.strip()) and value.endswith("00"))


def stated_unit(text: str) -> str:
    """Find the unit that a heading or a footnote states.

    For example: `Latency (ms)`, `All times are in ms`, `executions per second`.
    """
    bracketed = split_bracketed_unit(text)[1]
    if is_known(bracketed):
        return bracketed
    phrase = re.search(r"\bin (\w+(?:/\w+)?)\b|\b(\w+ ?(?:/| per ) ?\w+)\W*$", text)
    if not phrase:
        return ""
    unit = phrase[1] or phrase[2]
    return unit if is_known(unit) else ""


def _apply_headings(figure: Figure, headings: list[str], paragraph: int) -> Figure:
    """Give a figure what its headings say: its sections, its unit, and whether it is a sample."""
    takes_sections = not (figure.is_given or figure.is_in_csv)
    sections = []
    hints = list(figure.hints)
    series = figure.series
    unit = ""
    for depth, heading in enumerate(headings):
        text, heading_series = without_counter(heading)
        words = _heading_words(text)
        if takes_sections and _is_short(re.sub(r"\(.*\)", "", text)):
            is_in_name = figure.name.lower().startswith(words.lower() + " ")
            if words and words not in sections and not is_in_name:
                sections.append(words)
        else:
            hints.append((f"heading {depth}", text if text.isdecimal() else words))
        if series == "result" and not figure.is_given:
            series = heading_series
        heading_unit = stated_unit(text)
        if not heading_unit and has_only_role(figure.label, Role.STATISTIC):
            heading_unit = label_unit(text)
        unit = heading_unit or unit
    figure = figure._replace(sections=tuple(sections), hints=tuple(hints), series=series)
    if figure.is_given:
        return figure
    caption = "\n".join((*headings, figure.caption))
    return figure._replace(caption=caption, block=figure.block or paragraph).with_unit(unit)
