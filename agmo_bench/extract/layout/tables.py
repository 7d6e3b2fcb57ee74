"""Tables: found in any of their forms, then read row by row."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from agmo_bench.extract.figure import Figure, Place, figure_word
from agmo_bench.extract.layout.aligned import aligned_grid, is_row
from agmo_bench.extract.layout.grids import (
    BAR,
    Grid,
    bar_cells,
    bar_grid,
    cell_amount,
    has_amount,
    is_blank,
    is_rule,
    separated_grid,
)
from agmo_bench.extract.layout.headings import stated_unit
from agmo_bench.extract.layout.prefixes import without_counter, without_prefix
from agmo_bench.extract.layout.records import Column, Part, RecordIdentity, case_of, parts_of_table
from agmo_bench.extract.lexicon import Role, is_key, says, says_only
from agmo_bench.extract.naming import tidy
from agmo_bench.extract.page import MOST_SHAPES, READ_IN_FULL, Page, shape_without_ids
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

_INTERVAL = re.compile(r"\d+\.\d+ ?- ?\d+\.\d+(?: +sec| ?s)?")
_SEPARATED = re.compile(
    r"(?:^|[,;\t])[ \"]*+[-+]?[\d.][\d.,e+-]{0,40}?(?: ?[^\s\d,;]{1,8})?[ \"]*+(?:$|[,;\t])"
)


class _Table(NamedTuple):
    start: int
    caption: str
    unit: str  # where the corner, the caption or a footnote states one
    lists_metrics: bool  # its rows name figures, and not cases
    has_mean_row: bool


def _has_barred_amount(line: str) -> bool:
    return BAR.search(line) is not None and has_amount(bar_cells(line))


def read(page: Page) -> Iterator[Figure]:
    no_tables: set[tuple[bytes, bytes]] = set()  # shapes of a line of text and of the line below it
    for index, line in page.sift(
        lambda line: _SEPARATED.search(line) or _has_barred_amount(line) or is_row(line)
    ):
        above = page.text(index - 1)
        if (shapes := (shape_without_ids(above), shape_without_ids(line))) in no_tables:
            continue
        grid = _grid_at(page, index)
        if grid and (figures := list(_read_grid(grid, page))):
            page.claim(grid.start, grid.stop)
            yield from figures
        elif len(no_tables) < MOST_SHAPES and any(map(str.isalpha, without_prefix(above))):
            no_tables.add(shapes)


def _grid_at(page: Page, index: int) -> Grid | None:
    line = page.text(index)
    grid = bar_grid(page, index) if _has_barred_amount(line) else None
    for separator in ";,\t":
        grid = grid or (separated_grid(page, index, separator) if separator in line else None)
    return grid or aligned_grid(page, index)


def _caption(page: Page, start: int) -> str:
    above = (without_prefix(page.text(line)).strip() for line in range(start - 1, start - 4, -1))
    text = next((text for text in above if text and not is_rule(text)), "")[:200]
    return "" if re.search(r"[:=] *\d+\.\d", text) else text  # a result of its own


def _footnote(page: Page, stop: int) -> str:
    """Find a table's footnote, such as `All times are in microseconds.` A line with more below it
    is a heading.
    """
    line = next(
        (
            line
            for line in range(stop, stop + 3)
            if page.text(line).strip() and not is_rule(page.text(line))
        ),
        -1,
    )
    is_last = not any(
        map(str.isdigit, "".join(page.text(below) for below in range(line, line + 4)))
    )
    return page.text(line)[:200] if is_last else ""


def _column(title: str, cells: list[str]) -> Column:
    amounts = [
        None if is_key(title, Role.CASE) and cell[-1:].isalpha() else cell_amount(cell)
        for cell in cells
    ]
    is_of_names = not any(amounts)  # where `none` and `timeout` are names like any other
    cells = [
        "" if is_blank(cell) and not (is_of_names and cell.isalpha()) else cell for cell in cells
    ]
    return Column(tidy(title), cells, amounts)


def _read_grid(grid: Grid, page: Page) -> Iterator[Figure]:
    rows = page.sampled(grid.rows)
    # A remark is no part of a column.
    filled = [cells if has_amount(cells) else [""] * len(cells) for _, cells in rows]
    columns = [
        _column(title, [cells[at] for cells in filled]) for at, title in enumerate(grid.header)
    ]
    # The column that names the figures goes after those that name the case.
    if (
        len(columns) > 2
        and is_key(columns[0].key, Role.METRIC)
        and is_key(columns[1].key, Role.CASE)
    ):
        columns[:2] = columns[1], columns[0]
    parts = parts_of_table(columns)
    if any(column.measures for column in columns):
        page.expect_metrics(
            len(
                set(
                    zip(
                        *(
                            c.cells
                            for c, part in zip(columns, parts, strict=True)
                            if part == "name"
                        ),
                        strict=True,
                    )
                )
            )
        )
    table = _described(grid, page, columns, parts)
    places = _places(columns, parts)
    group = ""
    above = RecordIdentity([], [])
    seen: Counter[object] = Counter()
    repeats: dict[object, list[Decimal]] = {}
    for row, (line, cells) in enumerate(rows):
        if not any(column.amounts[row] for column in columns):
            # A row of one cell heads those below.
            group = tidy(cells[0]) if not any(cells[1:]) else group
            continue
        case = above = _continued(case_of(columns, parts, row), above)
        if len(rows) == 1:
            case = case._replace(hints=[*case.hints, *_leading_parameters(columns, parts)])
        for at, place in places.items():
            if not (amount := columns[at].amounts[row]):
                continue
            key = (
                group,
                *case.names,
                *case.hints,
                case.unit,
                at,
                amount.unit,
                "," in amount.digits,
            )
            seen[key] += 1
            if seen[key] > READ_IN_FULL and "," not in amount.digits:
                repeats[key].append(amount.value)
                continue
            figure = _figure(table, case, columns[at].key, amount, line)
            repeats[key] = []
            parameters = tuple(filter(None, (group, *figure.parameters)))
            yield figure._replace(
                is_in_csv=grid.is_csv, place=place, parameters=parameters, repeats=repeats[key]
            )


def _leading_parameters(columns: list[Column], parts: list[Part]) -> Iterator[tuple[str, str]]:
    """List the whole numbers in front of a lone row's results.

    Under a repeated header they tell its case.
    """
    for column, part in zip(columns, parts, strict=True):
        if column.measures:
            return
        is_whole = column.is_numeric and not column.unit and not has_fraction(column.numbers[0])
        is_counted = len(column.key) > 2 and says(
            column.key, Role.COUNT | Role.ITERATIONS | Role.ID
        )
        if part == "figure" and is_whole and not is_counted:
            yield column.key, f"{column.key}={column.cells[0]}"


def _described(grid: Grid, page: Page, columns: list[Column], parts: list[Part]) -> _Table:
    names = [column.key for column, part in zip(columns, parts, strict=True) if part == "name"]
    corner = "" if columns[0].is_numeric else "".join(names[:1])
    notes = [_caption(page, grid.start), _footnote(page, grid.stop)]
    unit = next(filter(is_known, (corner, *map(stated_unit, (corner, *notes)))), "")
    caption = "\n".join([corner if says(corner, Role.MEASURE) else "", *notes])
    has_mean_row = any(is_key(cell, Role.CENTRE) for cell in columns[0].cells[:100])
    return _Table(
        grid.start, caption, unit, any(is_key(key, Role.METRIC) for key in names), has_mean_row
    )


def _places(columns: list[Column], parts: list[Part]) -> dict[int, Place]:
    """The columns whose numbers are figures."""
    places: dict[int, Place] = {}
    for at, (column, part) in enumerate(zip(columns, parts, strict=True)):
        if part == "hint":
            places[at] = "parameter"
        elif part == "figure":
            places[at] = "aside" if at and _is_derived(column, columns[at - 1]) else "cell"
    return places


def _continued(case: RecordIdentity, above: RecordIdentity) -> RecordIdentity:
    """Complete a row's case from the row above.

    Empty cells at the start of a row repeat the row above, and a key such as `Run 3` makes the row
    a sample.
    """
    blank = next((index for index, name in enumerate(case.names) if name), 0)
    counted = [
        without_counter("progress" if _INTERVAL.fullmatch(name) else without_prefix(name))
        for name in case.names[blank:]
    ]
    series = next((series for _, series in counted if series != "result"), case.series)
    return case._replace(
        names=above.names[:blank] + [name.strip() for name, _ in counted], series=series
    )


def _is_derived(column: Column, before: Column) -> bool:
    """Whether a column is a spread of the one before it, or a comparison with another row."""
    if (
        column.key.startswith(("+/-", "/-", "+-", "err%", "% total", "% of"))
        or column.key == "%"
        or column.cells[0].startswith("±")
    ):
        return True
    if column.key.lower() in ("error", "err") and before.measures:
        return is_timing(column.unit) or (
            says(before.key, Role.CENTRE) and any(map(has_fraction, column.numbers))
        )
    is_unitless = not is_known(column.unit)
    return (
        is_unitless
        and says(column.key, Role.RELATIVE)
        and (any(amount.value == 1 for amount in column.numbers) or "" in column.cells)
    )


def _is_a_label(text: str) -> bool:
    return "=" not in text and (bool(label_unit(text)) or says(text, Role.FIGURE))


def _figure(table: _Table, case: RecordIdentity, title: str, amount: Amount, line: int) -> Figure:
    names = [name for name in case.names if name]
    if case.unit and not amount.unit:
        amount = amount._replace(unit=(parse_amount(f"1 {case.unit}") or amount).unit)
    if re.fullmatch(r"\w+=\d+|[\d,.]+ ?[kKMG]?i?B?", title):  # each column is a size
        names = [*names, title]
        title = ""
        label = figure_word(amount.unit or table.unit)
    else:
        amount = with_label_unit(title, amount)
        names, label = _names_and_label(
            names, split_bracketed_unit(title)[0], amount.unit or table.unit, table
        )
    amount = with_label_unit(label, amount)
    per = title.partition("/")[2]
    hints = (*case.hints, ("title", f"per {per}" if per and is_known(title) else ""))
    figure = Figure(
        split_bracketed_unit(label)[0],
        amount,
        line,
        "cell",
        tuple(names),
        hints=hints,
        series=case.series,
    )
    figure = figure._replace(caption=table.caption, block=table.start + 1, better=case.better)
    return figure.with_unit(
        label_unit("".join(names[-1:])) if says_only(label, Role.STATISTIC) else ""
    ).with_unit(table.unit)


def _names_and_label(
    names: list[str], title: str, unit: str, table: _Table
) -> tuple[list[str], str]:
    """Whether the row or the column says what is measured. The other one names the case."""
    row = "".join(names[-1:])
    is_count = table.has_mean_row and is_key(row, Role.ITERATIONS)
    row_is_label = bool(row) and (table.lists_metrics or _is_a_label(row) or is_count)
    is_untitled = not title or is_key(title, Role.VALUE)
    if is_untitled and row and (row_is_label or not unit):
        return names[:-1], row
    if row_is_label and (
        says_only(title, Role.STATISTIC | Role.COMPARISON)
        or (says_only(row, Role.STATISTIC | Role.ITERATIONS) and _is_a_label(title))
    ):
        return names[:-1], f"{row} {title}"
    if (
        row_is_label
        and not _is_a_label(title)
        and not says_only(title, Role.ITERATIONS | Role.COUNT)
    ):
        return [*names[:-1], title], row
    if is_untitled or (
        kind_of(title) in ("time", "bytes") and title.lower() != "min" and " " not in title
    ):
        return names, figure_word(unit)
    return names, title
