"""Reads the figures of tables, once `grids` or `aligned` has cut them into cells."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from agmo_bench.extract.figure import Figure, Place, Series, default_label
from agmo_bench.extract.layout.aligned import aligned_grid, is_aligned_row
from agmo_bench.extract.layout.grids import (
    Grid,
    Row,
    bar_grid,
    cell_amount,
    csv_grid,
    has_amount,
    is_bar_row,
    is_blank,
    is_rule,
)
from agmo_bench.extract.layout.headings import stated_unit
from agmo_bench.extract.layout.prefixes import without_counter, without_prefix
from agmo_bench.extract.layout.records import (
    Column,
    Purpose,
    RecordIdentity,
    identify_record,
    table_purposes,
)
from agmo_bench.extract.lexicon import Role, has_only_role, has_role, is_key
from agmo_bench.extract.naming import clean_name
from agmo_bench.extract.page import MAX_READ_IN_FULL, MAX_SHAPES, Page, shape_without_ids
from agmo_bench.extract.tokens import has_fraction, is_timing
from agmo_bench.units import (
    Amount,
    is_known,
    kind_of,
    label_unit,
    parse_amount,
    split_bracketed_unit,
    with_label_unit,
)

_TIME_INTERVAL = re.compile(r"\d+\.\d+ ?- ?\d+\.\d+(?: +sec| ?s)?")
_CSV_NUMBER = re.compile(
    r"(?:^|[,;\t])[ \"]*+[-+]?[\d.][\d.,e+-]{0,40}?(?: ?[^\s\d,;]{1,8})?[ \"]*+(?:$|[,;\t])"
)
_SIZE_TITLE = re.compile(r"\w+=\d+|[\d,.]+ ?[kKMG]?i?B?")
_DERIVED_TITLE_STARTS = ("+/-", "/-", "+-", "err%", "% total", "% of")


class _Table(NamedTuple):
    """What holds for every figure of a table."""

    start: int
    caption: str
    unit: str  # where the corner, the caption or a footnote states one
    lists_metrics: bool  # its rows name figures, and not cases
    has_mean_row: bool


def read(page: Page) -> Iterator[Figure]:
    """Yield the figures of every table on the page, and claim its lines."""
    # The shapes of a line of text and of the line below it, where those started no table.
    failed_starts: set[tuple[bytes, bytes]] = set()
    for index, line in page.lines_passing(_could_be_row):
        above = page.text(index - 1)
        shapes = (shape_without_ids(above), shape_without_ids(line))
        if shapes in failed_starts:
            continue
        grid = _find_grid(page, index)
        figures = list(_read_grid(grid, page)) if grid else []
        if grid and figures:
            page.claim(grid.start, grid.stop)
            yield from figures
        elif len(failed_starts) < MAX_SHAPES and any(map(str.isalpha, without_prefix(above))):
            failed_starts.add(shapes)


def _could_be_row(line: str) -> bool:
    return bool(_CSV_NUMBER.search(line)) or is_bar_row(line) or is_aligned_row(line)


def _find_grid(page: Page, index: int) -> Grid | None:
    """Find the table, of whatever kind, whose first row of figures is at `index`."""
    line = page.text(index)
    if is_bar_row(line) and (grid := bar_grid(page, index)):
        return grid
    for separator in ";,\t":
        if separator in line and (grid := csv_grid(page, index, separator)):
            return grid
    return aligned_grid(page, index)


def _read_grid(grid: Grid, page: Page) -> Iterator[Figure]:
    """Yield a table's figures. After the first rows of a case, only the values are kept."""
    rows = page.sampled(grid.rows)
    columns = _make_columns(grid.header, rows)
    purposes = table_purposes(columns)
    name_columns = [columns[index] for index, purpose in enumerate(purposes) if purpose == "name"]
    if any(column.is_measured for column in columns):
        cases = set(zip(*(column.cells for column in name_columns), strict=True))
        page.expect_metrics(len(cases))
    table = _describe_table(grid, page, columns, name_columns)
    places = _figure_places(columns, purposes)
    group = ""
    identity = RecordIdentity([], [])
    seen: Counter[object] = Counter()
    repeats: dict[object, list[Decimal]] = {}
    for row, (line, cells) in enumerate(rows):
        if not any(column.amounts[row] for column in columns):
            if not any(cells[1:]):
                group = clean_name(cells[0])  # a row of one cell heads those below
            continue
        identity = _complete_identity(identify_record(columns, purposes, row), above=identity)
        if len(rows) == 1:
            identity.hints.extend(_leading_parameters(columns, purposes))
        case = (group, *identity.names, *identity.hints, identity.unit)
        for index, place in places.items():
            amount = columns[index].amounts[row]
            if not amount:
                continue
            # What a comma means is settled later, and that needs the whole figure.
            has_comma = "," in amount.digits
            key = (case, index, amount.unit, has_comma)
            seen[key] += 1
            if seen[key] > MAX_READ_IN_FULL and not has_comma:
                repeats[key].append(amount.value)
                continue
            repeats[key] = []
            figure = _make_figure(table, identity, columns[index].key, amount, line)
            parameters = tuple(name for name in (group, *figure.parameters) if name)
            yield figure._replace(
                is_in_csv=grid.is_csv, place=place, parameters=parameters, repeats=repeats[key]
            )


def _make_columns(header: list[str], rows: list[Row]) -> list[Column]:
    # A row with no number is a remark or a group's title, so its text is in no column.
    cell_rows = [cells if has_amount(cells) else [""] * len(cells) for _, cells in rows]
    columns = []
    for index, title in enumerate(header):
        columns.append(_make_column(title, [cells[index] for cells in cell_rows]))
    # The column that names the figures goes after the one that names the case.
    if len(columns) > 2:
        first, second = columns[:2]
        if is_key(first.key, Role.METRIC) and is_key(second.key, Role.CASE):
            columns[:2] = [second, first]
    return columns


def _make_column(title: str, cells: list[str]) -> Column:
    names_cases = is_key(title, Role.CASE)
    amounts = [None if names_cases and cell[-1:].isalpha() else cell_amount(cell) for cell in cells]
    has_numbers = any(amounts)
    kept_cells = []
    for cell in cells:
        # Among names, `none` and `timeout` are names like any other.
        is_name = not has_numbers and cell.isalpha()
        kept_cells.append(cell if is_name or not is_blank(cell) else "")
    return Column(clean_name(title), kept_cells, amounts)


def _describe_table(
    grid: Grid, page: Page, columns: list[Column], name_columns: list[Column]
) -> _Table:
    """Read what the title of the names, the caption and the footnote say of the whole table."""
    corner = name_columns[0].key if name_columns and not columns[0].is_numeric else ""
    caption = _find_caption(page, grid.start)
    footnote = _find_footnote(page, grid.stop)
    corner_unit = corner if is_known(corner) else stated_unit(corner)
    measure = corner if has_role(corner, Role.MEASURE) else ""
    return _Table(
        start=grid.start,
        caption="\n".join([measure, caption, footnote]),
        unit=corner_unit or stated_unit(caption) or stated_unit(footnote),
        lists_metrics=any(is_key(column.key, Role.METRIC) for column in name_columns),
        has_mean_row=any(is_key(cell, Role.CENTRE) for cell in columns[0].cells[:100]),
    )


def _find_caption(page: Page, start: int) -> str:
    """Return the nearest text above a table, unless that is a result of its own."""
    for line in range(start - 1, start - 4, -1):
        text = without_prefix(page.text(line)).strip()
        if text and not is_rule(text):
            caption = text[:200]
            return "" if re.search(r"[:=] *\d+\.\d", caption) else caption
    return ""


def _find_footnote(page: Page, stop: int) -> str:
    """Return the text below a table, such as `All times are in microseconds.`

    A line with numbers on it or soon after it is no footnote: it heads or holds other results.
    """
    for line in range(stop, stop + 3):
        text = page.text(line)
        if text.strip() and not is_rule(text):
            nearby = "".join(page.text(below) for below in range(line, line + 4))
            return "" if any(map(str.isdigit, nearby)) else text[:200]
    return ""


def _figure_places(columns: list[Column], purposes: list[Purpose]) -> dict[int, Place]:
    """Choose the columns whose numbers become figures, and the place that those figures get."""
    places: dict[int, Place] = {}
    for index, purpose in enumerate(purposes):
        if purpose == "hint":
            places[index] = "parameter"
        elif purpose == "figure":
            is_derived = index > 0 and _is_derived(columns[index], columns[index - 1])
            places[index] = "aside" if is_derived else "cell"
    return places


def _is_derived(column: Column, previous: Column) -> bool:
    """Whether a column is the spread of the previous one, or a comparison with another row."""
    has_derived_title = column.key == "%" or column.key.startswith(_DERIVED_TITLE_STARTS)
    if has_derived_title or column.cells[0].startswith("±"):
        return True
    if column.key.lower() in ("error", "err") and previous.is_measured:
        follows_a_mean = has_role(previous.key, Role.CENTRE)
        return is_timing(column.unit) or (follows_a_mean and any(map(has_fraction, column.numbers)))
    if is_known(column.unit) or not has_role(column.key, Role.RELATIVE):
        return False
    # The row that the others are compared with has 1, or nothing.
    return "" in column.cells or any(amount.value == 1 for amount in column.numbers)


def _leading_parameters(
    columns: list[Column], purposes: list[Purpose]
) -> Iterator[tuple[str, str]]:
    """Yield a hint for each whole number in front of the results of a table's only row.

    Where the header is repeated for each row, these numbers tell the cases apart.
    """
    for column, purpose in zip(columns, purposes, strict=True):
        if column.is_measured:
            return
        key = column.key
        is_whole = column.is_numeric and not column.unit and not has_fraction(column.numbers[0])
        is_counted = len(key) > 2 and has_role(key, Role.COUNT | Role.ITERATIONS | Role.ID)
        if purpose == "figure" and is_whole and not is_counted:
            yield key, f"{key}={column.cells[0]}"


def _complete_identity(identity: RecordIdentity, above: RecordIdentity) -> RecordIdentity:
    """Fill a row's leading empty names from the row above, and take the counters out of the rest.

    A name such as `Run 3` makes the row a sample.
    """
    first_filled = next((index for index, name in enumerate(identity.names) if name), 0)
    names = above.names[:first_filled]
    counted: list[Series] = []
    for name in identity.names[first_filled:]:
        if _TIME_INTERVAL.fullmatch(name):
            names.append("")
            counted.append("progress")
            continue
        name, series = without_counter(without_prefix(name))
        names.append(name.strip())
        if series != "result":
            counted.append(series)
    return identity._replace(names=names, series=counted[0] if counted else identity.series)


def _make_figure(
    table: _Table, identity: RecordIdentity, title: str, amount: Amount, line: int
) -> Figure:
    """Make the figure for one cell, from its row's identity and its column's title."""
    names = [name for name in identity.names if name]
    if identity.unit and not amount.unit:
        in_row_unit = parse_amount(f"1 {identity.unit}")
        if in_row_unit:
            amount = amount._replace(unit=in_row_unit.unit)
    per_hint = ""
    if _SIZE_TITLE.fullmatch(title):  # the column names a case
        names.append(title)
        label = default_label(amount.unit or table.unit)
    else:
        amount = with_label_unit(title, amount)
        bare_title = split_bracketed_unit(title)[0]
        names, label = _choose_label(names, bare_title, amount.unit or table.unit, table)
        denominator = title.partition("/")[2]
        if denominator and is_known(title):
            per_hint = f"per {denominator}"
    figure = Figure(
        split_bracketed_unit(label)[0],
        with_label_unit(label, amount),
        line,
        "cell",
        parameters=tuple(names),
        hints=(*identity.hints, ("title", per_hint)),
        series=identity.series,
        caption=table.caption,
        block=table.start + 1,
        better=identity.better,
    )
    if names and has_only_role(label, Role.STATISTIC):
        figure = figure.with_unit(label_unit(names[-1]))
    return figure.with_unit(table.unit)


def _is_label(text: str) -> bool:
    """Whether a title or a row's name says what is measured."""
    return "=" not in text and (bool(label_unit(text)) or has_role(text, Role.FIGURE))


def _choose_label(names: list[str], title: str, unit: str, table: _Table) -> tuple[list[str], str]:
    """Decide whether the row or the column says what is measured. The other names the case.

    Return the names of the case, and the label.
    """
    row_name = names[-1] if names else ""
    outer_names = names[:-1]
    is_count = table.has_mean_row and is_key(row_name, Role.ITERATIONS)
    row_is_label = bool(row_name) and (table.lists_metrics or _is_label(row_name) or is_count)
    is_untitled = not title or is_key(title, Role.VALUE)
    if is_untitled and row_name and (row_is_label or not unit):
        return outer_names, row_name
    if row_is_label:
        title_is_statistic = has_only_role(title, Role.STATISTIC | Role.COMPARISON)
        row_is_statistic = has_only_role(row_name, Role.STATISTIC | Role.ITERATIONS)
        if title_is_statistic or (row_is_statistic and _is_label(title)):
            return outer_names, f"{row_name} {title}"
        if not _is_label(title) and not has_only_role(title, Role.ITERATIONS | Role.COUNT):
            return [*outer_names, title], row_name
    is_only_a_unit = kind_of(title) in ("time", "bytes") and " " not in title
    if is_untitled or (is_only_a_unit and title.lower() != "min"):
        return names, default_label(unit)
    return names, title
