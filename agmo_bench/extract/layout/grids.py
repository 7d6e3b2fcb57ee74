"""Finds tables whose cells are separated by a character: Markdown, box-drawn, CSV and TSV.

It also holds what every kind of table shares: the `Grid`, and how a cell is read.
"""

import csv
import re
from functools import lru_cache
from itertools import chain, takewhile
from typing import NamedTuple

from agmo_bench.extract.layout.prefixes import without_prefix
from agmo_bench.extract.lexicon import Role, has_role
from agmo_bench.extract.page import Page
from agmo_bench.extract.tokens import has_fraction, is_round, lex
from agmo_bench.units import Amount, is_known, parse_amount

_BAR = re.compile(r"(?<!\\)\||[│┃║┆┊]|&(?=.*\\\\\s*$)")  # the last is LaTeX's
_RULE = re.compile(
    r"[\s#]*+(?:\w[\w ]{0,20}: (?=-{8}))?"
    r"(?=.{0,9}[-=─━═~_]{2}|\|[ :]?-|- - -)[-=+|:~_\s\u2500-\u257f]++"
    r"|\s*+\\(?:hline|\w+rule)"  # LaTeX
)
_BAR_CELL = re.compile(r"[^|│┃║]++")
_TOP_CORNERS = tuple("┌┏╔╒╓╭")
_NO_VALUE = re.compile(
    r"(?i)-{0,3}|[—–?]|n/?a|nan|none|null|inf|error|fail(?:ed)?|timeout|skip(?:ped)?"
)


class Row(NamedTuple):
    """One line of a table, cut into cells."""

    line: int
    cells: list[str]


class Grid(NamedTuple):
    """A table, cut into cells. Each row has one cell for each title in the header."""

    header: list[str]
    rows: list[Row]
    start: int  # its first line
    is_csv: bool = False

    @property
    def stop(self) -> int:
        """The line after its last row."""
        return self.rows[-1].line + 1


def is_rule(line: str) -> bool:
    """Whether a line is a horizontal rule, such as `-----` or `|---|---|`."""
    return _RULE.fullmatch(line) is not None


def is_blank(cell: str) -> bool:
    """Whether a cell is empty, or says that it has no value: `-`, `n/a`, `timeout`."""
    return _NO_VALUE.fullmatch(cell) is not None


@lru_cache(maxsize=16384)  # asked several times for each cell of a table
def cell_amount(cell: str) -> Amount | None:
    """Return the amount that a cell holds or starts with. A name such as `10 x 1KB` has none."""
    if not re.match(r"[-+−~≈$±<]? ?\.?\d", cell) or len(cell) > 80:
        return None
    amount = parse_amount(cell.lstrip("±< ").rstrip("*†✓✔ "))
    if amount and (is_known(amount.unit) or not re.search(r"[\d\s_-]", amount.unit)):
        return amount
    first = lex(cell)[0]
    is_followed_by_remark = re.match(r" +(?:\W|[\d.]+[x×%])", cell[first.end :])
    if first.amount and is_known(first.amount.unit) and is_followed_by_remark:
        return first.amount
    return None


def has_amount(cells: list[str]) -> bool:
    """Whether any of the cells holds a number."""
    return any(map(cell_amount, cells))


def are_titles(cells: list[str]) -> bool:
    """Whether cells could be a header: words, percentiles, or sizes or years in rising order."""
    amounts = [amount for amount in map(cell_amount, cells) if amount and amount.unit != "%"]
    if any(has_fraction(amount) for amount in amounts):
        return False
    values = [amount.value for amount in amounts if not amount.unit]
    if not values:
        return True
    are_chosen = any(is_round(amount.digits) or 1990 < amount.value < 2100 for amount in amounts)
    return are_chosen and values == sorted(set(values))


def _without_markup(cell: str) -> str:
    """Strip a cell of its quotes, its Markdown emphasis and LaTeX's end of row."""
    cell = cell.strip().removesuffix("\\\\").strip().replace("\\|", "|")
    while len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "*`'\"":
        cell = cell[1:-1].strip()
    return cell.replace("**", "")


def _fit_to_width(cells: list[str], width: int) -> list[str]:
    """Pad a row to the table's width. A row with too many cells has a bar in its name."""
    extra = len(cells) - width
    if extra > 0:
        return ["|".join(cells[: extra + 1]), *cells[extra + 1 :]]
    return cells + [""] * (width - len(cells))


def _join_tiers(tiers: list[list[str]]) -> list[str]:
    """Join the lines of a header into one title for each column.

    Where titles repeat in the lowest line, each title above spans the empty cells after it.
    """
    if _has_repeated_titles(tiers[-1]):
        for tier in tiers[:-1]:
            for column in range(1, len(tier)):
                tier[column] = tier[column] or tier[column - 1]
    return [" ".join(dict.fromkeys(titles)).strip() for titles in zip(*tiers, strict=True)]


def _has_repeated_titles(header: list[str]) -> bool:
    titles = [title for title in header if title]
    return len(set(titles)) < len(titles)


def _bar_cells(line: str) -> list[str]:
    """Split a line at its bars."""
    line = without_prefix(line).strip()
    if any(bar in line for bar in "│┃║"):
        cells = re.split("[│┃║┆┊]", line)  # in a box, | is text
    else:
        # A colon that stands alone after the name serves as the first bar.
        line = re.sub(r"^([^|]+\s):(?=\s\s)", r"\1|", line)
        cells = _BAR.split(line)
    # The outer bars leave an empty cell at each end.
    start = 0 if cells[0] else 1
    stop = len(cells) if cells[-1] else -1
    return [_without_markup(cell) for cell in cells[start:stop]]


def is_bar_row(line: str) -> bool:
    """Whether a line has bars, and a number in one of the cells between them."""
    return _BAR.search(line) is not None and has_amount(_bar_cells(line))


def bar_grid(page: Page, index: int) -> Grid | None:
    """Find the table with bars whose first row of figures is at `index`."""
    lines = _bar_table_lines(page, index)
    blocks = _split_at_rules(page, lines, index)
    if not blocks:
        return None
    top_block = blocks[0]
    is_header_ruled = (
        len(blocks) > 1 and len(top_block) <= 3 and all(are_titles(row.cells) for row in top_block)
    )
    header_rows = top_block if is_header_ruled else top_block[:1]
    rows = list(chain.from_iterable(blocks))[len(header_rows) :]
    is_caption = len(header_rows) == 1 and not any(header_rows[0].cells[1:])
    if is_caption and rows and not has_amount(rows[0].cells):
        header_rows = [rows.pop(0)]
    titles = header_rows[-1].cells
    rows = list(takewhile(lambda row: not _is_another_header(row.cells, titles), rows))
    if not rows or any(re.search(r"[:=] *\d+\.\d", title) for title in titles):
        return None
    if not is_header_ruled and has_amount(header_rows[0].cells):
        return None
    header = _bar_header(page, header_rows)
    is_indented = page.text(header_rows[-1].line).startswith("  ")
    if is_indented and all(len(row.cells) == len(titles) + 1 for row in rows):
        header = ["", *header]  # the column of names has no title
    rows = [Row(line, _fit_to_width(cells, len(header))) for line, cells in rows]
    return Grid(header, rows, lines.start)


def _bar_table_lines(page: Page, index: int) -> range:
    """Find the lines around `index` that have bars or are rules. A top corner starts a table."""

    def is_in_table(line: int) -> bool:
        return bool(_BAR.search(page.text(line))) or is_rule(without_prefix(page.text(line)))

    def is_top_border(line: int) -> bool:
        return page.text(line).lstrip().startswith(_TOP_CORNERS)

    start = index
    while index - start < 8 and is_in_table(start - 1) and not is_top_border(start):
        start -= 1
    stop = index
    while is_in_table(stop) and not is_top_border(stop):
        stop += 1
    return range(start, stop)


def _split_at_rules(page: Page, lines: range, index: int) -> list[list[Row]]:
    """Cut a table's lines into cells, and group the rows that no rule separates."""
    is_one_column = len(_bar_cells(page.text(index))) == 1
    blocks: list[list[Row]] = [[]]
    for line in lines:
        text = page.text(line)
        if is_rule(without_prefix(text)):
            blocks.append([])
            continue
        cells = _bar_cells(text)
        is_group_title = line > index and len(cells) == 1 and not re.search(r"[:=] *\d", cells[0])
        if len(cells) > 1 or is_one_column or is_group_title:
            blocks[-1].append(Row(line, cells))
    return [block for block in blocks if block]


def _is_another_header(cells: list[str], header: list[str]) -> bool:
    """Whether a row starts another table.

    A table that is too wide goes on below, with the same first title and other ones after it. A
    row of words such as `min` and `avg` heads a table of its own.
    """
    has_same_corner = any(header[:1]) and cells[:1] == header[:1]
    if has_same_corner and cells != header and are_titles(cells):
        return True
    return not has_amount(cells) and sum(has_role(cell, Role.STATISTIC) for cell in cells) > 1


def _bar_header(page: Page, header_rows: list[Row]) -> list[str]:
    """Make one title for each column, from a header of one or more lines."""
    lowest = header_rows[-1]
    width = len(lowest.cells)
    tiers = []
    for line, cells in header_rows:
        if len(cells) != width:
            cells = _cells_above(page.text(line), page.text(lowest.line))
        if len(cells) == width:
            tiers.append(cells)
    return _join_tiers(tiers)


def _cells_above(upper: str, lower: str) -> list[str]:
    """For each cell of the line `lower`, return the wider cell that stands above its middle."""
    upper_cells = list(_BAR_CELL.finditer(upper))
    lower_cells = [cell for cell in _BAR_CELL.finditer(lower) if cell[0].strip() or cell.start()]
    titles = []
    for cell in lower_cells[:100]:
        middle = (cell.start() + cell.end()) // 2
        above = (wide[0] for wide in upper_cells if wide.start() <= middle < wide.end())
        titles.append(_without_markup(next(above, "")))
    return titles


def csv_cells(line: str, separator: str = ",") -> list[str]:
    """Split one line of CSV or TSV."""
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [_without_markup(cell) for cell in cells]


def csv_grid(page: Page, index: int, separator: str) -> Grid | None:
    """Find the CSV or TSV table whose first row of figures is at `index`."""

    def cells_at(line: int) -> list[str]:
        return csv_cells(page.text(line).removeprefix("#"), separator)

    first_row = cells_at(index)
    if len(first_row) < 2 or not has_amount(first_row):
        return None
    above = range(index - 1, index - 5, -1)
    top = next((line for line in above if any(cells_at(line)) and not is_rule(page.text(line))), -1)
    header = cells_at(top)
    if not _is_csv_header(header, separator):
        return None
    if separator == "," and _has_commas_in_numbers(page, Row(top, header), Row(index, first_row)):
        return None
    is_padded = separator == "\t" and len(header) != len(first_row)  # extra tabs line things up
    titles = [title for title in header if title]
    if joined := _join_with_line_above(cells_at(top - 1), header, separator):
        header = joined
        top -= 1
    if is_padded:
        header = titles
    while re.match(r"# ?[\w ]{1,40}: \D*$", page.text(top - 1)):
        top -= 1  # an exporter's comments belong to the table, and must not pass for headings
    rows = _csv_rows(page, index, separator, header, is_padded)
    return Grid(header, rows, top, is_csv=separator != "\t") if rows else None


def _has_commas_in_numbers(page: Page, header: Row, first_row: Row) -> bool:
    """Whether the commas of a supposed CSV table stand inside numbers."""
    header_has_thousands = header.cells[0] and re.search(r"\d,\d{3}\b", page.text(header.line))
    cuts_a_labelled_value = re.search(r"[:=] *\d+$", first_row.cells[0])
    is_in_aligned_row = re.search(r"\d,\d+ +\S+  +\d", page.text(first_row.line))
    return bool(header_has_thousands or cuts_a_labelled_value or is_in_aligned_row)


def _join_with_line_above(upper: list[str], header: list[str], separator: str) -> list[str] | None:
    """Join a header of two lines: titles over units, or groups over repeated titles."""
    if len(upper) != len(header):
        return None
    if all(is_blank(cell) or is_known(cell) for cell in header):
        return [
            title if is_blank(unit) else f"{title} ({unit})"
            for title, unit in zip(upper, header, strict=True)
        ]
    if _has_repeated_titles(header) and _is_csv_header(upper, separator):
        return _join_tiers([upper, header])
    return None


def _is_csv_header(cells: list[str], separator: str) -> bool:
    titles = [title for title in cells if title]
    min_titles = 1 if separator == "\t" else 2
    if len(titles) < min_titles:
        return False
    for title in titles:
        if len(title) > 50 or re.search(r"[:=] *\d|:$|\d\.\d+ [^\W\d]", title):
            return False
    has_numbers = any(amount and amount.unit != "%" for amount in map(cell_amount, titles))
    if has_numbers and cells[0]:
        return False  # numbers head only a matrix, whose corner is empty
    return are_titles(cells)


def _csv_rows(
    page: Page, index: int, separator: str, header: list[str], is_padded: bool
) -> list[Row]:
    """Collect the rows from `index` on. Rules, repeated headers and short gaps are skipped."""
    rows: list[Row] = []
    blank_lines = 0
    for line in range(index, len(page.lines)):
        starts_a_stream = line > index and line in page.stream_starts
        if blank_lines == 3 or page.claimed[line] or starts_a_stream:
            break
        text = page.text(line)
        cells = csv_cells(text, separator)
        if is_padded:
            cells = [cell for cell in cells if cell]
        if not any(cells):
            blank_lines += 1
            continue
        if cells != header and not is_rule(text):
            is_cut_short = bool(rows) and not blank_lines and 1 < len(cells) < len(header)
            if not has_amount(cells) or not (len(cells) == len(header) or is_cut_short):
                break
            rows.append(Row(line, _fit_to_width(cells, len(header))))
        blank_lines = 0
    return rows
