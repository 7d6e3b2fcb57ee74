"""Finds tables whose columns are separated only by spaces.

The rows of figures show where the columns are. The words of the header are then matched to those
columns, by their number or by their place.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from agmo_bench.extract.layout.grids import Grid, Row, are_titles, cell_amount, is_blank, is_rule
from agmo_bench.extract.layout.prefixes import without_prefix
from agmo_bench.extract.lexicon import Role, has_only_role, has_role, terms
from agmo_bench.extract.page import Page
from agmo_bench.extract.tokens import GAP, TIMESTAMP, is_timing, lex
from agmo_bench.units import is_known

_MAX_WORDS = 100  # on a line; matching titles to columns takes quadratic time
_PHRASE = re.compile(r"\S+(?: \S+)*")  # words with single spaces between them
_TITLE_WORD = re.compile(r"(?:# )?\S+(?: %(?!\S)| [(\[][^()\[\]]{1,20}[)\]])?")  # with its unit
_REMARK = re.compile(r" ?\( *[^()\s][^()]{0,20}\)|[*†]+")
_LABELLED_NUMBER = re.compile(r"[^\W\d]\d{0,3}[)\]]? ?[:=] *[-+]?\.?\d")
_LABELLED_TEXT = re.compile(r"[^:]{1,60}: +\S+(?: \S+)* *$")
_ENDS_A_SENTENCE = re.compile(r"\d+\.\d+ \w+\.")  # `0.25 sec.`
_SIZES = re.compile(r"\b(\w{1,12})=\d++(?: ++\1=\d++)++")  # `n=10  n=100` over the columns
_ORNAMENT = re.compile(r"^\s*#(?= |$)|(?<= )[|│:](?= |$)|\.{3,}|={3,}")
_TITLE_ROLES = (
    Role.FIGURE | Role.LOOSE_SPREAD | Role.ITERATIONS | Role.PARAMETER | Role.COUNT | Role.VALUE
)


class _Span(NamedTuple):
    """A stretch of a line: a word, a cell, a title or a whole column."""

    start: int
    end: int
    text: str
    is_number: bool = False

    @property
    def unit(self) -> str:
        amount = cell_amount(self.text)
        return amount.unit if amount else ""

    def overlap(self, other: "_Span") -> int:
        """Count the characters that two spans share. A negative count is their distance."""
        return min(self.end, other.end) - max(self.start, other.start)

    def is_aligned_with(self, other: "_Span") -> bool:
        """Whether two spans are flush left or flush right."""
        return self.start == other.start or self.end == other.end


_Rows = dict[int, list[_Span]]  # the cells of each row, by its line


def _clean_line(page: Page, index: int) -> str:
    """Return a line without its logger's prefix, and with spaces in place of its ornaments."""
    line = without_prefix(page.text(index)).expandtabs()
    if is_rule(line):
        return line
    if len(line.split()) > _MAX_WORDS:
        return ""
    return _ORNAMENT.sub(lambda ornament: " " * len(ornament[0]), line)


@lru_cache(maxsize=1024)  # each line is tried as a row and as a header, several times
def _split_words(line: str) -> list[_Span]:
    """Split a line at its spaces, but keep a number's unit, spread and remark with it."""
    words: list[_Span] = []
    for token in lex(line):
        if token.text == GAP or (words and token.start < words[-1].end):
            continue
        remark = _REMARK.match(line, token.end) if token.amount else None
        start = token.start
        end = remark.end() if remark else token.end
        is_number = token.kind == "amount"
        if words and words[-1].end == start:  # no space stands between them
            start = words.pop().start
            is_number = False
        words.append(_Span(start, end, line[start:end], is_number))
    return words


@lru_cache(maxsize=1024)  # as for `_split_words`
def _split_cells(line: str) -> list[_Span]:
    """Split a line into cells. Words with one space between them are one cell; numbers are not."""
    cells: list[_Span] = []
    for word in _split_words(line):
        if _starts_new_cell(word, cells):
            cells.append(word)
            continue
        last = cells[-1]
        text = line[last.start : word.end]
        is_number = last.is_number and len(cells) > 1 and cell_amount(text) is not None
        cells[-1] = _Span(last.start, word.end, text, is_number)
    return cells


def _starts_new_cell(word: _Span, cells: list[_Span]) -> bool:
    """Whether a word starts a cell, and does not continue the last of those before it."""
    if not cells or word.start - cells[-1].end > 1:
        return True
    last = cells[-1]
    if word.is_number and (last.is_number or re.search("[. /]", word.text)):
        return True
    if not last.is_number or len(cells) == 1:  # a first cell such as `10 keys` is a name
        return False
    if is_blank(word.text):
        return True
    return cell_amount(f"{last.text} {word.text}") is None and is_known(last.unit)


def _numbers(spans: list[_Span]) -> list[_Span]:
    return [span for span in spans if span.is_number]


def _find_spans(pattern: re.Pattern[str], line: str) -> list[_Span]:
    return [_Span(*match.span(), match[0]) for match in pattern.finditer(line)]


def _count_phrases(line: str) -> int:
    return len(_PHRASE.findall(line))


def is_aligned_row(line: str) -> bool:
    """Whether a line could be a row of a table, before any header is sought."""
    words = _split_words(line.expandtabs())
    if len(words) < 2:
        return False
    return words[-1].is_number or (bool(_numbers(words)) and "  " in line.strip())


def aligned_grid(page: Page, index: int) -> Grid | None:
    """Find the table whose first row of figures is at `index`."""
    first_line = _clean_line(page, index)
    first_row = _split_cells(first_line)
    has_pairs = len(_LABELLED_NUMBER.findall(first_line)) > 1
    if len(first_row) < 2 or has_pairs or not _numbers(first_row):
        return None
    is_all_numbers = all(cell.is_number for cell in first_row)
    if is_all_numbers and _could_be_header(first_line):
        row_below = _split_cells(_clean_line(page, index + 1))
        if len(row_below) > len(first_row):
            return None  # these numbers head the columns of a matrix
    # A title with no header above it is itself the header of the names.
    is_in_group = (
        _is_group_title(page, index - 1, first_row)
        and _count_phrases(_clean_line(page, index - 2)) > 1
    )
    top = _find_header(page, index - 1 if is_in_group else index, first_row)
    header_line = _clean_line(page, top)

    comma_titles = [title.strip() for title in header_line.split(",")]
    has_comma_header = is_all_numbers and len(comma_titles) == len(first_row)
    if has_comma_header and not any(map(cell_amount, comma_titles)):
        rows = _collect_rows(page, index, _split_cells)
        return Grid(comma_titles, _fit_to_columns(page, rows, first_row), top)

    if not _could_be_header(header_line):
        return None
    if not _titles_fit(header_line, first_row, is_ruled=is_rule(_clean_line(page, top + 1))):
        return None
    # Where the cells are flush left, one space may be all that separates two of them.
    title_starts = [title.start for title in _find_spans(_TITLE_WORD, header_line)]
    is_flush_left = title_starts == [word.start for word in _split_words(first_line)]
    rows = _collect_rows(page, index, _split_words if is_flush_left else _split_cells)
    columns = _find_columns(list(rows.values()))
    # The title above the first row is that of a group only if other groups follow.
    if is_in_group and any(len(cells) == 1 for cells in rows.values()):
        rows = {index - 1: _group_row(_clean_line(page, index - 1))} | rows
    top, header = _read_header(page, top, columns)
    return Grid(header, _fit_to_columns(page, rows, columns), top)


def _find_header(page: Page, index: int, first_row: list[_Span]) -> int:
    """Find the line above `index` where a header would be, or -1 if that is in another stream."""
    top = index - 1
    while index - top < 3 and _is_blank_or_rule(_clean_line(page, top)):
        top -= 1
    # pandas puts the titles of the names on a line of their own, below the other titles.
    width = len(_clean_line(page, top).rstrip())
    is_left_of_figures = width < _numbers(first_row)[0].start
    if is_left_of_figures and _clean_line(page, top - 1).startswith(" " * width):
        top -= 1
    is_in_other_stream = any(top < start <= index for start in page.stream_starts)
    return -1 if is_in_other_stream else top


def _is_blank_or_rule(line: str) -> bool:
    return not line.strip() or is_rule(line)


def _could_be_header(line: str) -> bool:
    """Whether a line, taken by itself, looks like titles and not like prose, pairs or a row."""
    is_prose = line.rstrip().endswith(("...", "!")) or ", " in re.sub(r"\([^()]*\)", "", line)
    is_pair = _LABELLED_NUMBER.search(_SIZES.sub("", line)) or _LABELLED_TEXT.match(line)
    if not line.strip() or is_prose or is_pair or TIMESTAMP.search(line):
        return False
    words = _split_words(line)
    if any(map(_looks_measured, words)):
        return False
    cells = _split_cells(line)
    numbers = [cell for cell in _numbers(cells) if not cell.text.endswith("%")]
    if len(numbers) == 1 and len(cells) == 2:
        return False  # one label with its value
    has_numbers_among_words = len(_numbers(words)) > len(_numbers(cells)) + 2
    has_corner = len(numbers) < len(cells) or line.startswith("   ")
    return not has_numbers_among_words and has_corner and are_titles([cell.text for cell in cells])


def _looks_measured(word: _Span) -> bool:
    """Whether a word is a timing or a precise number, as no title is: `90 ms`, `0.125`."""
    if word.is_number and (is_timing(word.unit) or re.fullmatch(r"\d+\.\d{3,}", word.text)):
        return True
    return _ENDS_A_SENTENCE.fullmatch(word.text) is not None


def _titles_fit(line: str, columns: list[_Span], is_ruled: bool) -> bool:
    """Whether a line gives convincing titles to the columns of numbers."""
    titled_columns = zip(_assign_titles(line, columns), columns, strict=True)
    titles = [title for title, column in titled_columns if column.is_number]
    familiar = sum(map(_is_familiar_title, titles))
    is_clearly_a_table = is_ruled or len(titles) > 1
    if _count_phrases(line) > 1:
        required = titles[1:] if columns[0].is_number else titles  # the corner may be empty
        return familiar > 0 or (all(required) and is_clearly_a_table)
    # With single spaces, a sentence must not pass for a header.
    has_word_for_each = len(_TITLE_WORD.findall(line)) in (len(columns), len(columns) - 1)
    if not has_word_for_each or line.rstrip().endswith(":") or not all(titles):
        return False
    is_flush_right = line.startswith(" ") and len(line.rstrip()) == columns[-1].end
    return familiar * 2 > len(titles) and (is_clearly_a_table or is_flush_right)


def _is_familiar_title(title: str) -> bool:
    """Whether a title has a unit in it, or a word that often heads numbers."""
    if has_role(title, _TITLE_ROLES):
        return True
    return any(is_known(term) and len(term) > 1 for term in terms(title))


def _is_group_title(page: Page, index: int, first_row: list[_Span]) -> bool:
    """Whether a line is a short title in the column of names, with a row of the table below it."""
    numbers = _numbers(first_row)
    if first_row[0].is_number or len(numbers) < 2:
        return False
    text = _clean_line(page, index)
    is_short = _count_phrases(text) == 1 and len(text.rstrip()) <= numbers[1].start + 8
    if not is_short or not any(map(str.isalpha, text)) or _LABELLED_NUMBER.search(text):
        return False
    below = _split_cells(_clean_line(page, index + 1))
    if [cell.is_number for cell in below] != [cell.is_number for cell in first_row]:
        return False
    return all(map(_Span.is_aligned_with, _numbers(below), numbers))


def _group_row(title: str) -> list[_Span]:
    return [_Span(0, 1, title.strip())]


def _collect_rows(page: Page, index: int, split: Callable[[str], list[_Span]]) -> _Rows:
    """Collect the row at `index`, and the later ones that resemble it."""
    first_line = _clean_line(page, index)
    first_row = split(first_line)
    first_numbers = _numbers(first_row)
    first_is_labelled = _LABELLED_NUMBER.search(first_line)
    rows = {index: first_row}
    blank_lines = 0
    for line in range(index + 1, len(page.lines)):
        if blank_lines == 2 or line in page.stream_starts:
            break
        text = _clean_line(page, line)
        if not text.strip():
            blank_lines += 1
            continue
        if is_rule(text):
            continue
        if _is_group_title(page, line, first_row):
            rows[line] = _group_row(text)
            blank_lines = 0
            continue
        cells = split(text)
        numbers = _numbers(cells)
        is_aligned = all(any(map(number.is_aligned_with, first_numbers)) for number in numbers)
        is_similar = len(cells) == len(first_row) and len(numbers) * 2 >= len(first_numbers)
        belongs = is_aligned or (is_similar and not blank_lines)
        has_few_numbers = len(numbers) < max(2, len(first_numbers))
        is_pair = has_few_numbers and not first_is_labelled and _LABELLED_NUMBER.search(text)
        if not numbers or len(cells) < 2 or is_pair or not belongs:
            break
        rows[line] = cells
        blank_lines = 0
    return rows


def _find_columns(rows: list[list[_Span]]) -> list[_Span]:
    """Find the columns from the rows of the usual length. Others have a remark, or lack cells."""
    lengths = Counter(len(row) for row in rows if len(row) >= len(rows[0]))
    usual_length, _ = lengths.most_common(1)[0]
    usual_rows = [row for row in rows if len(row) == usual_length]
    columns = []
    for cells in zip(*usual_rows, strict=True):
        start = min(cell.start for cell in cells)
        end = max(cell.end for cell in cells)
        is_mostly_numbers = len(_numbers(list(cells))) * 2 > len(cells)
        columns.append(_Span(start, end, "", is_mostly_numbers))
    return columns


def _fit_to_columns(page: Page, rows: _Rows, columns: list[_Span]) -> list[Row]:
    """Give each row one cell for each column."""
    fitted = []
    for line, cells in rows.items():
        if len(cells) in (1, len(columns)):
            texts = [cell.text for cell in cells] + [""] * (len(columns) - len(cells))
        else:
            texts = _put_in_nearest_columns(_split_words(_clean_line(page, line)), columns)
        fitted.append(Row(line, texts))
    return fitted


def _put_in_nearest_columns(spans: list[_Span], columns: list[_Span]) -> list[str]:
    """Return each column's text, made of the spans that lie nearest to it."""
    texts = [""] * len(columns)
    for span in spans:
        overlaps = [span.overlap(column) for column in columns]
        nearest = overlaps.index(max(overlaps))
        texts[nearest] = f"{texts[nearest]} {span.text}".strip()
    return texts


def _read_header(page: Page, lowest: int, columns: list[_Span]) -> tuple[int, list[str]]:
    """Read a header of up to three lines. Return its first line, and each column's title."""
    header = _assign_titles(_clean_line(page, lowest), columns)
    top = lowest
    for _ in range(2):
        upper = _clean_line(page, top - 1)
        has_titles = _could_be_header(upper) and not is_rule(upper) and _count_phrases(upper) > 1
        if not has_titles or re.search(r":|\d\.\d", upper):
            break
        header = _add_upper_titles(upper, header, columns)
        top -= 1
    return top, header


def _assign_titles(line: str, columns: list[_Span]) -> list[str]:
    """Give each column its title: in order where their numbers agree, and else by their place."""
    phrases = _find_spans(_PHRASE, line)
    words = _find_spans(_TITLE_WORD, line)
    if len(phrases) == 1 and len(words) == len(columns):
        return [word.text for word in words]
    titles = [phrase.text for phrase in phrases]
    if len(phrases) == len(columns):
        several_words = [phrase for phrase in phrases if " " in phrase.text]
        if not any(_spans_columns(phrase, columns, by=3) for phrase in several_words):
            return titles
    # The column of names may have no title.
    names, *figures = columns
    if len(phrases) == len(figures):
        overlaps = map(_Span.overlap, phrases, figures)
        if phrases[0].start >= names.end - 1 and all(overlap > -4 for overlap in overlaps):
            return ["", *titles]
    # Each title may then span several columns.
    if len(phrases) > 1 and len(words) < len(figures) and phrases[0].start > names.end:
        per_title, left_over = divmod(len(figures), len(phrases))
        if per_title > 1 and not left_over:
            return ["", *(titles[index // per_title] for index in range(len(figures)))]
    return _assign_titles_by_place(line, columns)


def _spans_columns(phrase: _Span, columns: list[_Span], by: int) -> bool:
    """Whether a phrase overlaps several columns, each by at least this many characters."""
    return sum(phrase.overlap(column) >= by for column in columns) > 1


def _assign_titles_by_place(line: str, columns: list[_Span]) -> list[str]:
    """Give each column the words above it."""
    titles: list[_Span] = []
    for phrase in _find_spans(_PHRASE, line):
        if _spans_columns(phrase, columns, by=1):
            titles += [word for word in _find_spans(_TITLE_WORD, line) if word.overlap(phrase) > 0]
        else:
            titles.append(phrase)
    if len(titles) > len(columns):  # `5 ms ± 2%` is one cell, under two titles
        titles = [title for title in titles if not _is_spread_title(title.text)]
    return _put_in_nearest_columns(titles, columns)


def _is_spread_title(title: str) -> bool:
    return has_only_role(title, Role.SPREAD) or title.lower() == "error"


def _add_upper_titles(upper: str, header: list[str], columns: list[_Span]) -> list[str]:
    """Put the titles of a line above in front of the header's.

    If titles repeat once for each of those above, as `min max min max` under `read write`, each
    repeat gets the next one. Otherwise each column gets what stands above it.
    """
    groups = _PHRASE.findall(upper)
    repeated = {title for title in header if title and header.count(title) == len(groups)}
    repeated = {title for title in repeated if not is_known(title.strip("()[]"))}
    if not repeated:
        tiers = zip(_assign_titles_by_place(upper, columns), header, strict=True)
        return [f"{above} {title}".strip() for above, title in tiers]
    titles = []
    for index, title in enumerate(header):
        if title in repeated:
            group = groups[header[:index].count(title)]
            title = f"{group} {title}"
        titles.append(title)
    return titles
