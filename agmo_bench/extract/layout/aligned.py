"""Tables whose columns are held apart only by spaces."""

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from agmo_bench.extract.layout.grids import Grid, Row, are_titles, cell_amount, is_blank, is_rule
from agmo_bench.extract.layout.prefixes import without_prefix
from agmo_bench.extract.lexicon import Role, says, says_only, terms
from agmo_bench.extract.page import Page
from agmo_bench.extract.tokens import GAP, TIMESTAMP, is_timing, lex
from agmo_bench.units import is_known

_MOST_WORDS = 100  # titles are matched to columns pair by pair
_PHRASE = re.compile(r"\S+(?: \S+)*")
_TITLE = re.compile(r"(?:# )?\S+(?: %(?!\S)| [(\[][^()\[\]]{1,20}[)\]])?")
_ASIDE = re.compile(r" ?\( *[^()\s][^()]{0,20}\)|[*†]+")
_LABELLED = re.compile(r"[^\W\d]\d{0,3}[)\]]? ?[:=] *[-+]?\.?\d")
_ENDS_A_SENTENCE = re.compile(r"\d+\.\d+ \w+\.")  # `0.25 sec.`
_SIZES = re.compile(r"\b(\w{1,12})=\d++(?: ++\1=\d++)++")  # `n=10  n=100` over the columns
_ORNAMENT = re.compile(r"^\s*#(?= |$)|(?<= )[|│:](?= |$)|\.{3,}|={3,}")
_TITLE_WORDS = (
    Role.FIGURE | Role.LOOSE_SPREAD | Role.ITERATIONS | Role.PARAMETER | Role.COUNT | Role.VALUE
)


class _Span(NamedTuple):
    start: int
    end: int
    text: str
    is_number: bool = False

    def overlap(self, other: "_Span") -> int:
        """Negative for a distance."""
        return min(self.end, other.end) - max(self.start, other.start)


def _line(page: Page, index: int) -> str:
    line = without_prefix(page.text(index)).expandtabs()
    if is_rule(line):
        return line
    return (
        ""
        if len(line.split()) > _MOST_WORDS
        else _ORNAMENT.sub(lambda mark: " " * len(mark[0]), line)
    )


@lru_cache(maxsize=1024)
def _spans(line: str) -> list[_Span]:
    """What spaces set apart, with an amount's unit, spread and remark as part of it."""
    spans: list[_Span] = []
    for token in lex(line):
        if token.text == GAP or (spans and token.start < spans[-1].end):
            continue
        aside = _ASIDE.match(line, token.end) if token.amount else None
        span = _Span(token.start, aside.end() if aside else token.end, "", token.kind == "amount")
        if spans and spans[-1].end == token.start:
            span = _Span(spans.pop().start, span.end, "")
        spans.append(span._replace(text=line[span.start : span.end]))
    return spans


@lru_cache(maxsize=1024)
def _cells(line: str) -> list[_Span]:
    """Text that only one space parts is one cell; numbers next to each other are not."""
    cells: list[_Span] = []
    for span in _spans(line):
        last = cells[-1] if cells else None
        if (
            last is None
            or span.start - last.end > 1
            or (span.is_number and (last.is_number or re.search("[. /]", span.text)))
            or (
                last.is_number
                and len(cells) > 1
                and (
                    is_blank(span.text)
                    or (cell_amount(f"{last.text} {span.text}") is None and is_known(_unit(last)))
                )
            )
        ):
            cells.append(span)
        else:
            text = line[last.start : span.end]
            cells[-1] = _Span(
                last.start,
                span.end,
                text,
                last.is_number and len(cells) > 1 and cell_amount(text) is not None,
            )
    return cells


def _unit(span: _Span) -> str:
    amount = cell_amount(span.text)
    return amount.unit if amount else ""


def is_row(line: str) -> bool:
    """Whether a line could be a row of a table, before any header is sought."""
    spans = _spans(line.expandtabs())
    return len(spans) > 1 and (
        spans[-1].is_number or (any(span.is_number for span in spans) and "  " in line.strip())
    )


def _is_header(line: str) -> bool:
    is_prose = line.rstrip().endswith(("...", "!")) or ", " in re.sub(r"\([^()]*\)", "", line)
    is_pair = _LABELLED.search(_SIZES.sub("", line)) or re.match(
        r"[^:]{1,60}: +\S+(?: \S+)* *$", line
    )
    has_a_value = any(
        (span.is_number and re.fullmatch(r"\d+\.\d{3,}", span.text))
        or _ENDS_A_SENTENCE.fullmatch(span.text)
        for span in _spans(line)
    )
    if not line.strip() or is_prose or is_pair or has_a_value or TIMESTAMP.search(line):
        return False
    cells = _cells(line)
    numbers = [cell for cell in cells if cell.is_number and not cell.text.endswith("%")]
    if (len(numbers) == 1 and len(cells) == 2) or any(
        span.is_number and is_timing(_unit(span)) for span in _spans(line)
    ):
        return False  # `TBT   90 ms` belongs to a list of pairs
    in_turn = (
        sum(span.is_number for span in _spans(line)) > sum(cell.is_number for cell in cells) + 2
    )
    has_corner = len(numbers) < len(cells) or line.startswith("   ")
    return not in_turn and has_corner and are_titles([cell.text for cell in cells])


def _heads_a_group(page: Page, index: int, first: list[_Span]) -> bool:
    """Whether a line is a short title in the column of the names, above a row that is lined up with
    `first`.
    """
    starts = [cell.start for cell in first if cell.is_number]
    text = _line(page, index)
    below = _cells(_line(page, index + 1))
    is_short = (
        len(_PHRASE.findall(text)) == 1 and len(starts) > 1 and len(text.rstrip()) <= starts[1] + 8
    )
    is_over_a_row = len(below) == len(first) and all(
        cell.is_number == other.is_number
        and (not cell.is_number or cell.end == other.end or cell.start == other.start)
        for cell, other in zip(below, first, strict=False)
    )
    return (
        is_short
        and is_over_a_row
        and not first[0].is_number
        and any(map(str.isalpha, text))
        and not _LABELLED.search(text)
    )


def _rows(
    page: Page, index: int, split: Callable[[str], list[_Span]] = _cells
) -> list[tuple[int, list[_Span]]]:
    first = split(_line(page, index))
    figures = [cell for cell in first if cell.is_number]
    rows = [(index, first)]
    gap = 0
    for line in range(index + 1, len(page.lines)):
        text = _line(page, line)
        if gap == 2 or line in page.stream_starts:
            break
        if not text.strip() or is_rule(text):
            gap += not text.strip()
            continue
        if _heads_a_group(page, line, first):
            rows.append((line, [_Span(0, 1, text.strip())]))
            gap = 0
            continue
        cells = split(text)
        numbers = [cell for cell in cells if cell.is_number]
        is_lined_up = all(
            any(cell.end == other.end or cell.start == other.start for other in figures)
            for cell in numbers
        )
        is_alike = len(cells) == len(first) and not gap and len(numbers) * 2 >= len(figures)
        is_pair = (
            _LABELLED.search(text)
            and not _LABELLED.search(_line(page, index))
            and len(numbers) < max(2, len(figures))
        )
        if not numbers or len(cells) < 2 or is_pair or not (is_alike or is_lined_up):
            break
        rows.append((line, cells))
        gap = 0
    return rows


def _columns(rows: list[list[_Span]]) -> list[_Span]:
    """Find the columns from the rows of the usual length.

    Others may have a remark, or lack cells.
    """
    most = Counter(len(cells) for cells in rows if len(cells) >= len(rows[0])).most_common(1)[0][0]
    columns = zip(*(cells for cells in rows if len(cells) == most), strict=True)
    return [
        _Span(
            min(c.start for c in cells),
            max(c.end for c in cells),
            "",
            sum(c.is_number for c in cells) * 2 > len(cells),
        )
        for cells in columns
    ]


def _placed(spans: list[_Span], columns: list[_Span]) -> list[str]:
    cells = [""] * len(columns)
    for span in spans:
        nearest = max(range(len(columns)), key=lambda column: span.overlap(columns[column]))
        cells[nearest] = f"{cells[nearest]} {span.text}".strip()
    return cells


def _found(pattern: re.Pattern[str], line: str) -> list[_Span]:
    return [_Span(*match.span(), match[0]) for match in pattern.finditer(line)]


def _titles(line: str, columns: list[_Span]) -> list[str]:
    """Give each column its title: by their number where that fits, and else by their place."""
    phrases = _found(_PHRASE, line)
    words = _found(_TITLE, line)
    if len(phrases) == 1 and len(words) == len(columns):
        return [word.text for word in words]
    spans_two = any(
        sum(phrase.overlap(column) > 2 for column in columns) > 1 and " " in phrase.text
        for phrase in phrases
    )
    if len(phrases) == len(columns) and not spans_two:
        return [phrase.text for phrase in phrases]
    is_over_figures = all(
        phrase.overlap(column) > -4 for phrase, column in zip(phrases, columns[1:], strict=False)
    )
    if (
        len(phrases) == len(columns) - 1
        and phrases[0].start >= columns[0].end - 1
        and is_over_figures
    ):
        return ["", *(phrase.text for phrase in phrases)]
    each, left = divmod(len(columns) - 1, len(phrases) or 1)
    if (
        each > 1
        and not left
        and len(phrases) > 1
        and len(words) < len(columns) - 1
        and phrases[0].start > columns[0].end
    ):
        # Each title spans several columns.
        return ["", *(phrase.text for phrase in phrases for _ in range(each))]
    return _titles_by_place(line, columns)


def _titles_by_place(line: str, columns: list[_Span]) -> list[str]:
    parts: list[_Span] = []
    for phrase in _found(_PHRASE, line):
        is_shared = sum(phrase.overlap(column) > 0 for column in columns) > 1
        parts += (
            [word for word in _found(_TITLE, line) if word.overlap(phrase) > 0]
            if is_shared
            else [phrase]
        )
    if len(parts) > len(columns):  # `5 ms ± 2%` is one cell, under two titles
        parts = [
            part
            for part in parts
            if not says_only(part.text, Role.SPREAD) and part.text.lower() != "error"
        ]
    return _placed(parts, columns)


def aligned_grid(page: Page, index: int) -> Grid | None:
    """The table whose first row of figures is at `index`."""
    first = _cells(_line(page, index))
    if (
        len(first) < 2
        or len(_LABELLED.findall(_line(page, index))) > 1
        or not any(cell.is_number for cell in first)
    ):
        return None
    if (
        all(cell.is_number for cell in first)
        and _is_header(_line(page, index))
        and len(_cells(_line(page, index + 1))) > len(first)
    ):
        return None  # numbers that head the columns of a matrix
    is_in_a_group = (
        _heads_a_group(page, index - 1, first) and len(_PHRASE.findall(_line(page, index - 2))) > 1
    )
    top = _header_line(page, index - is_in_a_group, first)
    listed = [title.strip() for title in _line(page, top).split(",")]
    if (
        len(listed) == len(first)
        and all(cell.is_number for cell in first)
        and not any(map(cell_amount, listed))
    ):
        rows = _rows(page, index)
        return Grid(listed, _fitted(page, rows, _columns([first])), top, rows[-1][0] + 1)
    if not _is_header(_line(page, top)) or not _looks_like_titles(
        _line(page, top), _columns([first]), is_rule(_line(page, top + 1))
    ):
        return None
    # Where the cells are flush left, one space may be all that parts two of them.
    is_flush_left = [title.start for title in _found(_TITLE, _line(page, top))] == [
        span.start for span in _spans(_line(page, index))
    ]
    rows = _rows(page, index, _spans if is_flush_left else _cells)
    columns = _columns([cells for _, cells in rows])
    # alone, it is the title of the names.
    if is_in_a_group and any(len(cells) == 1 for _, cells in rows):
        rows.insert(0, (index - 1, [_Span(0, 1, _line(page, index - 1).strip())]))
    header = _titles(_line(page, top), columns)
    for _ in range(2):
        upper = _line(page, top - 1)
        if (
            not _is_header(upper)
            or is_rule(upper)
            or len(_PHRASE.findall(upper)) < 2
            or re.search(r":|\d\.\d", upper)
        ):
            break
        header = _under(upper, header, columns)
        top = top - 1
    return Grid(header, _fitted(page, rows, columns), top, rows[-1][0] + 1)


def _header_line(page: Page, index: int, first: list[_Span]) -> int:
    top = index - 1
    while index - top < 3 and (is_rule(_line(page, top)) or not _line(page, top).strip()):
        top -= 1
    names = _line(page, top).rstrip()
    if len(names) < min(cell.start for cell in first if cell.is_number) and _line(
        page, top - 1
    ).startswith(" " * len(names)):
        top -= 1  # pandas gives the titles of the names a line of their own
    return -1 if any(top < start <= index for start in page.stream_starts) else top


def _fitted(page: Page, rows: list[tuple[int, list[_Span]]], columns: list[_Span]) -> list[Row]:
    return [
        (
            line,
            [cell.text for cell in cells] + [""] * (len(columns) - len(cells))
            if len(cells) in (1, len(columns))
            else _placed(_spans(_line(page, line)), columns),
        )
        for line, cells in rows
    ]


def _looks_like_titles(line: str, columns: list[_Span], is_ruled: bool) -> bool:
    titles = [
        title
        for title, column in zip(_titles(line, columns), columns, strict=True)
        if column.is_number
    ]
    known = sum(
        says(title, _TITLE_WORDS) or any(is_known(word) and len(word) > 1 for word in terms(title))
        for title in titles
    )
    if len(_PHRASE.findall(line)) > 1:
        return known > 0 or (all(titles[columns[0].is_number :]) and (is_ruled or len(titles) > 1))
    # With single spaces, a sentence must not pass for a header.
    fits = len(_TITLE.findall(line)) in (
        len(columns),
        len(columns) - 1,
    ) and not line.rstrip().endswith(":")
    is_flush = line.startswith(" ") and len(line.rstrip()) == columns[-1].end
    return (
        fits
        and all(titles)
        and known * 2 > len(titles)
        and (len(titles) > 1 or is_ruled or is_flush)
    )


def _under(upper: str, header: list[str], columns: list[_Span]) -> list[str]:
    """Adds a header line from above, which either goes on each title or spans groups of like ones."""
    groups = _PHRASE.findall(upper)
    repeated = [
        title
        for title in header
        if title and header.count(title) == len(groups) and not is_known(title.strip("()[]"))
    ]
    if not repeated:
        return [
            f"{above} {title}".strip()
            for above, title in zip(_titles_by_place(upper, columns), header, strict=True)
        ]
    return [
        f"{groups[header[:column].count(title)]} {title}" if title in repeated else title
        for column, title in enumerate(header)
    ]
