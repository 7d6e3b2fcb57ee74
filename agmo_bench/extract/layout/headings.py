"""Headings, which go in front of the names under them, and other text, which may tell like figures
apart.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.prefixes import without_counter, without_prefix
from agmo_bench.extract.lexicon import Role, has_word, is_key, says, says_only
from agmo_bench.extract.naming import Text, title, without_counts
from agmo_bench.extract.page import Page
from agmo_bench.extract.tokens import is_round
from agmo_bench.units import is_known, label_unit, split_bracketed_unit

_MOST_LOOKED_BACK = 200
_MARKS = "-=*#~─━═■▶>_+/"
_BANNER = (
    rf"(?P<hashes>#{{1,6}}) +(?P<markdown>\S.*)|(?P<mark>[{_MARKS}])[{_MARKS}]++ *+(?P<between>[^{_MARKS} ].*)"
    r"|\[(?P<bracketed>[^\[\]]+)\]:?|[▶■█►] (?P<pointed>.+)"
)
_RULE = re.compile(rf"[{_MARKS}]{{3,}}")
_NARRATION = re.compile(r"\w+ing \w.*")  # `Loading fixtures:` comes and goes


class _Heading(NamedTuple):
    level: str | int  # the decoration of a banner, or the indentation of a plain line
    text: str
    # `Latency:` and `Test: insert` also head lines that are not indented.
    holds_its_level: bool = False


class _Outline:
    """The headings in force, as the lines go by."""

    def __init__(self) -> None:
        self.banners: list[_Heading] = []
        self.parents: list[_Heading] = []
        self.previous = ""
        self.is_used = False

    def see(self, line: str) -> tuple[str, bool]:
        """Takes in a line that measures nothing.

        Gives its words, and whether they seem to start a case.
        """
        text = line.strip()
        previous = self.previous
        self.previous = text
        if not text:
            self._end_paragraph()
        elif _RULE.fullmatch(text):
            if self.parents and self.parents[-1].text == previous and ": " not in previous:
                self._banner(f"under {text[0]}", previous)
            self.previous = ""
        elif banner := re.fullmatch(_BANNER, text):
            inner = (
                banner["markdown"] or banner["between"] or banner["bracketed"] or banner["pointed"]
            ).rstrip(_MARKS + "<◀ ")
            if banner["hashes"] != "#" or _is_short(inner):
                self._banner(banner["hashes"] or banner["mark"] or text[0], inner)
            return inner, True
        else:
            starts_paragraph = not previous or (self.is_used and not re.search(r"\d", text))
            words, names_a_case = self._plain(text, _indent(line))
            return words, names_a_case or (
                starts_paragraph and _is_short(text) and ": " not in text
            )
        return "", False

    def _end_paragraph(self) -> None:
        # A list of settings or a warm-up ends here, whatever its heading looked like.
        if self.is_used:
            self.parents = [
                parent
                for parent in self.parents
                if not (parent.holds_its_level and parent.text.endswith(":"))
            ]
            ended = Role.SETUP | Role.WARM_UP
            self.banners = [
                banner._replace(text="") if says(banner.text, ended) else banner
                for banner in self.banners
            ]

    def _banner(self, level: str, text: str) -> None:
        levels = [str(banner.level) for banner in self.banners]
        outer = [
            index
            for index, other in enumerate(levels)
            if other == level or other.startswith(level + "#")
        ]
        self.banners[min(outer, default=len(levels)) :] = [_Heading(level, text)]
        self.parents = []
        self.is_used = False

    def _plain(self, text: str, indent: int) -> tuple[str, bool]:
        key, colon, rest = text.partition(": ")
        first, _, announced = text.partition(" ")
        is_case = (
            bool(colon)
            and is_key(key.rstrip("0123456789 #"), Role.CASE)
            and not says(key, Role.MACHINE)
            and key.lower() not in ("command", "method")
        )
        is_announced = bool(announced) and is_key(first, Role.ANNOUNCES)
        if is_announced:
            text = re.sub(r"(?i)^(?:test|benchmark|case):? ", "", announced)
        elif is_case:
            text = rest
        self.parents = [
            parent
            for parent in self.parents
            if int(parent.level) < indent
            or (colon and not is_case and parent.holds_its_level and int(parent.level) == indent)
        ]
        holds = is_case or (text.endswith(":") and not _NARRATION.fullmatch(text))
        self.parents.append(_Heading(indent, text, holds))
        self.is_used = self.is_used and bool(colon) and not is_case
        return text, is_case or is_announced

    def above(self, line: str) -> list[str]:
        """The headings of a line that holds figures."""
        indent = _indent(line)
        if self.parents and int(self.parents[-1].level) < indent:
            self.parents[-1] = self.parents[-1]._replace(holds_its_level=False)
        self.parents = [
            p
            for p in self.parents
            if int(p.level) < indent or (p.holds_its_level and int(p.level) == indent)
        ]
        return [heading.text for heading in (*self.banners, *self.parents)]


def _indent(line: str) -> int:
    """Bullets and the branches of a tree indent too."""
    marked = re.match(r"[ \t│]*+(?:[├└╰]─++|[•*-]) ", line)
    return marked.end() if marked else len(line) - len(line.lstrip())


def _is_short(text: str) -> bool:
    most = 12 if text.endswith(":") else 7
    return (
        len(text.split()) <= most
        and len(text) <= 120
        and any(map(str.isalpha, text))
        and not re.search(r"[^.]\.$|!$", text)
    )


def with_headings(figures: Sequence[Figure], page: Page) -> tuple[list[Figure], list[Text]]:
    """The figures with their sections, and the lines of text among them."""
    by_line = defaultdict(list)
    for figure in figures:
        by_line[figure.line].append(figure)
    outline = _Outline()
    placed = []
    texts = []
    start = paragraph = 0
    for index, group in by_line.items():
        for number in range(max(start, index - _MOST_LOOKED_BACK), index + 1):
            outline = _Outline() if number in page.stream_starts else outline
            if number < index and not page.claimed[number]:
                line = without_prefix(page.lines[number][:200])
                texts += _texts(number, *outline.see(line))
                paragraph = paragraph if outline.previous else number
        start = index + 1
        line = without_prefix(page.lines[index][:200])
        headings = outline.above(line)
        if page.claimed[index] or any(figure.looks_measured() for figure in group):
            outline.previous = "."
            outline.is_used = True
        elif any(figure.place == "pair" for figure in group) and not re.fullmatch(
            _BANNER, line.strip()
        ):
            # A setting, which heads nothing.
            texts += _texts(index, line.strip(), starts_a_case=False)
            outline.previous = "."
            outline.is_used = True
        else:
            texts += _texts(index, *outline.see(line))
        placed += [_under(figure, headings, paragraph) for figure in group]
    return placed, texts


def _texts(number: int, printed: str, starts_a_case: bool) -> list[Text]:
    key, colon, value = re.sub(r" ?= ?", ": ", printed, count=1).partition(": ")
    is_pair = bool(colon and value) and not starts_a_case
    is_count = (
        is_pair
        and value.strip()[:1].isdigit()
        and not says(printed, Role.PARAMETER | Role.OPTION)
        and not (is_round(value.strip()) and value.endswith("00"))
    )
    words = title(without_counts(split_bracketed_unit(without_counter(printed)[0])[0]))
    is_remark = (
        is_count
        or (is_pair and is_key(key, Role.REMARK))
        or (has_word(printed, Role.COMPARISON) and not starts_a_case)
    )
    return (
        [Text(number, "" if is_remark else words, starts_a_case, key if is_pair else "")]
        if printed
        else []
    )


def stated_unit(text: str) -> str:
    """The unit in a heading or a footnote: `Latency (ms)`, `All times are in ms`, `executions per
    second`.
    """
    said = re.search(r"\bin (\w+(?:/\w+)?)\b|\b(\w+ ?(?:/| per ) ?\w+)\W*$", text)
    units = (split_bracketed_unit(text)[1], said[1] or said[2] if said else "")
    return next(filter(is_known, units), "")


def _under(figure: Figure, headings: list[str], paragraph: int) -> Figure:
    sections = []
    hints = []
    series = figure.series
    unit = ""
    for depth, heading in enumerate(headings):
        text, own_series = without_counter(heading)
        words = title(without_counts(split_bracketed_unit(text)[0]))
        if not (figure.is_given or figure.is_in_csv) and _is_short(re.sub(r"\(.*\)", "", text)):
            sections.append(words)
        else:
            hints.append((f"heading {depth}", text if text.isdecimal() else words))
        series = own_series if series == "result" and not figure.is_given else series
        unit = (
            stated_unit(text)
            or (label_unit(text) if says_only(figure.label, Role.STATISTIC) else "")
            or unit
        )
    sections = [
        text
        for text in dict.fromkeys(sections)
        if text and not figure.name.lower().startswith(text.lower() + " ")
    ]
    figure = figure._replace(sections=tuple(sections), hints=(*figure.hints, *hints), series=series)
    if figure.is_given:
        return figure
    caption = "\n".join((*headings, figure.caption))
    return figure._replace(caption=caption, block=figure.block or paragraph).with_unit(unit)
