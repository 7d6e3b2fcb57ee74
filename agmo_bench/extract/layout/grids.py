"""Tables whose cells are parted by a character: Markdown, box-drawn, CSV and TSV."""

import csv
import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from agmo_bench.extract.layout.prefixes import without_prefix
from agmo_bench.extract.lexicon import Role, says
from agmo_bench.extract.page import Page
from agmo_bench.extract.tokens import has_fraction, is_round, lex
from agmo_bench.units import Amount, is_known, parse_amount

BAR = re.compile(r"(?<!\\)\||[│┃║┆┊]|&(?=.*\\\\\s*$)")  # the last is LaTeX's
_RULE = re.compile(
    r"[\s#]*+(?:\w[\w ]{0,20}: (?=-{8}))?(?=.{0,9}[-=─━═~_]{2}|\|[ :]?-|- - -)[-=+|:~_\s\u2500-\u257f]++|\s*+\\(?:hline|\w+rule)"
)
_BAR_CELL = re.compile(r"[^|│┃║]++")
_TOP_CORNERS = tuple("┌┏╔╒╓╭")
_NO_VALUE = re.compile(
    r"(?i)-{0,3}|[—–?]|n/?a|nan|none|null|inf|error|fail(?:ed)?|timeout|skip(?:ped)?"
)

Row = tuple[int, list[str]]  # its line, and its cells


class Grid(NamedTuple):
    header: list[str]
    rows: list[Row]
    start: int
    stop: int
    is_csv: bool = False


def is_rule(line: str) -> bool:
    return _RULE.fullmatch(line) is not None


def is_blank(cell: str) -> bool:
    return _NO_VALUE.fullmatch(cell) is not None


@lru_cache(maxsize=16384)
def cell_amount(cell: str) -> Amount | None:
    """The amount that a cell holds or starts with; None for a name, even one such as `10 x 1KB`."""
    if not re.match(r"[-+−~≈$±<]? ?\.?\d", cell) or len(cell) > 80:
        return None
    amount = parse_amount(cell.lstrip("±< ").rstrip("*†✓✔ "))
    if amount and (is_known(amount.unit) or not re.search(r"[\d\s_-]", amount.unit)):
        return amount
    first = lex(cell)[0]
    is_followed_by_remark = re.match(r" +(?:\W|[\d.]+[x×%])", cell[first.end :])
    return (
        first.amount
        if first.amount and is_known(first.amount.unit) and is_followed_by_remark
        else None
    )


def has_amount(cells: list[str]) -> bool:
    return any(map(cell_amount, cells))


def are_titles(cells: list[str]) -> bool:
    """Words, percentiles, or sizes or years in rising order."""
    amounts = [amount for amount in map(cell_amount, cells) if amount and amount.unit != "%"]
    if any(has_fraction(amount) for amount in amounts):
        return False
    values = [amount.value for amount in amounts if not amount.unit]
    is_chosen = not values or any(
        is_round(amount.digits) or 1990 < amount.value < 2100 for amount in amounts
    )
    return is_chosen and values == sorted(set(values))


def _bare(cell: str) -> str:
    cell = cell.strip().removesuffix("\\\\").strip().replace("\\|", "|")
    while len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "*`'\"":
        cell = cell[1:-1].strip()
    return cell.replace("**", "")


def bar_cells(line: str) -> list[str]:
    line = without_prefix(line).strip()
    is_boxed = any(bar in line for bar in "│┃║")  # in a box, | is text
    cells = (
        re.split("[│┃║┆┊]", line)
        if is_boxed
        else BAR.split(re.sub(r"^([^|]+\s):(?=\s\s)", r"\1|", line))
    )
    return [_bare(cell) for cell in cells[not cells[0] : len(cells) - (not cells[-1])]]


def bar_grid(page: Page, index: int) -> Grid | None:
    """The table whose first row of figures is at `index`."""
    start, blocks = _blocks(page, index)
    if not blocks:
        return None
    is_ruled = (
        len(blocks) > 1 and len(blocks[0]) <= 3 and all(are_titles(cells) for _, cells in blocks[0])
    )
    heads = blocks[0] if is_ruled else blocks[0][:1]
    rows = [row for block in blocks for row in block][len(heads) :]
    is_only_a_title = len(heads) == 1 and not any(heads[0][1][1:])
    if is_only_a_title and rows and not has_amount(rows[0][1]):
        heads = [rows.pop(0)]
    rows = list(takewhile(lambda row: not _is_another_header(row[1], heads[-1][1]), rows))
    is_labelled = any(re.search(r"[:=] *\d+\.\d", cell) for cell in heads[-1][1])
    if not rows or is_labelled or (not is_ruled and has_amount(heads[0][1])):
        return None
    width = len(heads[-1][1])
    lowest = page.text(heads[-1][0])
    tiers = [
        cells if len(cells) == width else _spanning(page.text(line), lowest)
        for line, cells in heads
    ]
    header = _joined([tier for tier in tiers if len(tier) == width])
    if lowest.startswith("  ") and all(len(cells) == width + 1 for _, cells in rows):
        header = ["", *header]  # blanks stand over the names
    return Grid(
        header,
        [(line, _fitted(cells, len(header))) for line, cells in rows],
        start,
        rows[-1][0] + 1,
    )


def _is_another_header(cells: list[str], header: list[str]) -> bool:
    """Whether a row starts another table.

    A table that is too wide goes on below, with the same corner and other titles. A row of words
    such as `min` and `avg` heads a table of its own.
    """
    if any(header[:1]) and cells[:1] == header[:1] and cells != header and are_titles(cells):
        return True
    return not has_amount(cells) and sum(says(cell, Role.STATISTIC) for cell in cells) > 1


def _blocks(page: Page, index: int) -> tuple[int, list[list[Row]]]:
    """The table's first line, and its rows as its rules part them."""

    def in_table(line: int) -> bool:
        return bool(BAR.search(page.text(line))) or is_rule(without_prefix(page.text(line)))

    start = stop = index
    while (
        index - start < 8
        and in_table(start - 1)
        and not page.text(start).lstrip().startswith(_TOP_CORNERS)
    ):
        start -= 1
    while in_table(stop) and not page.text(stop).lstrip().startswith(_TOP_CORNERS):
        stop += 1
    is_one_column = len(bar_cells(page.text(index))) == 1
    blocks: list[list[Row]] = [[]]
    for line in range(start, stop):
        if is_rule(without_prefix(page.text(line))):
            blocks.append([])
        elif (
            len(cells := bar_cells(page.text(line))) > 1
            or is_one_column
            or (line > index and cells and not re.search(r"[:=] *\d", cells[0]))
        ):
            blocks[-1].append((line, cells))
    return start, [block for block in blocks if block]


def _joined(tiers: list[list[str]]) -> list[str]:
    """Titles in several tiers as one.

    Where the lowest repeat, a title above spans the empty cells after it.
    """
    lowest = [title for title in tiers[-1] if title]
    for tier in tiers[:-1] if len(set(lowest)) < len(lowest) else ():
        for column in range(1, len(tier)):
            tier[column] = tier[column] or tier[column - 1]
    return [" ".join(dict.fromkeys(titles)).strip() for titles in zip(*tiers, strict=True)]


def _spanning(upper: str, lower: str) -> list[str]:
    """Give each title in `lower` the wider cell above it."""
    above = list(_BAR_CELL.finditer(upper))
    middles = [
        sum(cell.span()) // 2
        for cell in _BAR_CELL.finditer(lower)
        if cell[0].strip() or cell.start()
    ]
    return [
        next((_bare(cell[0]) for cell in above if cell.start() <= at < cell.end()), "")
        for at in middles[:100]
    ]


def _fitted(cells: list[str], width: int) -> list[str]:
    """Bring a row to the table's width. A row with too many cells has a bar in its name."""
    extra = len(cells) - width
    return (
        ["|".join(cells[: extra + 1]), *cells[extra + 1 :]] if extra > 0 else cells + [""] * -extra
    )


def separated_cells(line: str, separator: str) -> list[str]:
    return [
        _bare(cell)
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]


def separated_grid(page: Page, index: int, separator: str) -> Grid | None:
    """The CSV table whose first row of figures is at `index`."""

    def cells_at(line: int) -> list[str]:
        return separated_cells(page.text(line).removeprefix("#"), separator)

    first = cells_at(index)
    above = (
        line
        for line in range(index - 1, index - 5, -1)
        if any(cells_at(line)) and not is_rule(page.text(line))
    )
    top = next(above, -1)
    header = cells_at(top)
    has_thousands = separator == "," and (
        (re.search(r"\d,\d{3}\b", page.text(top)) and header[0])
        or re.search(r"[:=] *\d+$", first[0])
    )
    is_padded = separator == "\t" and len(header) != len(first)  # tabs used to line things up
    titles = [title for title in header if title]
    # A comma between two digits, in a cell with spaces, is part of a number.
    has_thousands = has_thousands or (
        separator == "," and re.search(r"\d,\d+ +\S+  +\d", page.text(index))
    )
    if (
        len(first) < 2
        or not has_amount(first)
        or has_thousands
        or not _is_header(header, separator)
    ):
        return None
    upper = cells_at(top - 1)
    if len(upper) == len(header) and all(is_blank(cell) or is_known(cell) for cell in header):
        header = [
            title if is_blank(unit) else f"{title} ({unit})"
            for title, unit in zip(upper, header, strict=True)
        ]
        top = top - 1
    elif (
        len(upper) == len(header)
        and len(set(titles)) < len(titles)
        and _is_header(upper, separator)
    ):
        header = _joined([upper, header])
        top = top - 1
    while re.match(r"# ?[\w ]{1,40}: \D*$", page.text(top - 1)):
        top -= 1  # an exporter's remarks are no headings
    rows = _separated_rows(page, index, separator, titles if is_padded else header, is_padded)
    if not rows:
        return None
    return Grid(titles if is_padded else header, rows, top, rows[-1][0] + 1, separator != "\t")


def _is_header(cells: list[str], separator: str) -> bool:
    titles = [title for title in cells if title]
    if len(titles) < (1 if separator == "\t" else 2) or any(
        len(title) > 50 or re.search(r"[:=] *\d|:$|\d\.\d+ [^\W\d]", title) for title in titles
    ):
        return False
    return are_titles(cells) and (
        not cells[0]
        or all(amount is None or amount.unit == "%" for amount in map(cell_amount, titles))
    )


def _separated_rows(
    page: Page, index: int, separator: str, header: list[str], is_padded: bool
) -> list[Row]:
    rows: list[Row] = []
    gap = 0
    for line in range(index, len(page.lines)):
        if gap == 3 or page.claimed[line] or (line > index and line in page.stream_starts):
            break
        cells = [
            cell for cell in separated_cells(page.text(line), separator) if cell or not is_padded
        ]
        if any(cells) and cells != header and not is_rule(page.text(line)):
            is_cut_short = bool(rows) and not gap and 1 < len(cells) < len(header)
            if not has_amount(cells) or not (len(cells) == len(header) or is_cut_short):
                break
            rows.append((line, _fitted(cells, len(header))))
        gap = 0 if any(cells) else gap + 1
    return rows
