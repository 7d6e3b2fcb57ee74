"""The Results table, which holds a run's values and a baseline's rules. People may edit it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import NoteError
from agmo_bench.extract.direction import guess_direction
from agmo_bench.model import NO_RULE, Baseline, Limit, Metric, Rule, Run, Threshold
from agmo_bench.report.escape import amount_cell_text, cell_text, inline
from agmo_bench.report.formatting import FIGURE_COLUMNS, format_exact, format_threshold
from agmo_bench.report.tables import COMMENT, markdown_table, split_row
from agmo_bench.rows.matching import exact_key
from agmo_bench.units import Amount, is_known, parse_amount, split_bracketed_unit, with_label_unit
from agmo_bench.units.numbers import decimal_mark, has_ambiguous_separator
from agmo_bench.vault.format.outline import NoteSection, Outline, Table, TableRow, title_key
from agmo_bench.vault.format.rules import (
    EMPTY_CELLS,
    NO_VALUE_MARKS,
    clean_rule_cell,
    marks_noise_floor,
    parse_better,
    parse_limit,
    parse_threshold,
    quoted_cell,
    split_limit,
)

RESULT_COLUMNS = ("Metric", "Value", "Better", "Threshold")
CONFLICT_START = "<" * 7
_CONFLICT_MARKER = re.compile(r"(?:<{7}|>{7})(?: |$)")
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")


class Columns(NamedTuple):
    """Where a Results table has each of its columns, and the units in their titles."""

    metric: int
    value: int
    better: int | None
    threshold: int | None
    limit: int | None
    unit: int | None
    was: int | None
    value_unit: str
    threshold_unit: str
    limit_unit: str


# Writing


def results_table(run: Run) -> str:
    """Write a run's Results table."""
    rows = [result_cells(metric, run.rule_for(metric)) for metric in run.metrics]
    return markdown_table(RESULT_COLUMNS, rows, FIGURE_COLUMNS)


def result_cells(metric: Metric, rule: Rule) -> list[str]:
    """Write one row's cells, in the order of `RESULT_COLUMNS`."""
    value = format_exact(metric.value, metric.unit)
    better = rule.better or f"{metric.better} (auto)"
    return [inline(metric.name), inline(value), better, _threshold_cell(metric, rule)]


def _threshold_cell(metric: Metric, rule: Rule) -> str:
    if isinstance(rule.threshold, Threshold):
        return format_threshold(rule.threshold)
    if rule.threshold == "off":
        return "off"
    return "off (auto)" if metric.is_below_noise_floor else ""


# Finding the tables


def is_baseline_path(path: Path) -> bool:
    """Tell whether a note is baseline.md or one of its former versions."""
    return path.name == "baseline.md" or path.parent.name == "_baselines"


def result_tables(outline: Outline, path: Path) -> list[tuple[Table, Columns]]:
    """Find a note's Results tables, each with its columns. Raises if it holds a git conflict."""
    _refuse_git_conflict(outline, path)
    tables = []
    for section in _result_sections(outline):
        tables += _with_columns(section.tables)
    # A run's long table is folded. A baseline's never is, so a quoted table there is only a quote.
    if not tables and not is_baseline_path(path):
        results = outline.section("Results")
        tables = _with_columns(outline.folded_tables(results)) if results else []
    names = {_row_name(row, columns) for _, columns, row in _all_rows(tables)}
    return [(_with_stray_rows(table, columns, names), columns) for table, columns in tables]


def _refuse_git_conflict(outline: Outline, path: Path) -> None:
    """Raise at a conflict marker, unless it is in a fence: a command may print such lines."""
    markers = {line for line, text in enumerate(outline.lines) if _CONFLICT_MARKER.match(text)}
    if markers:
        frontmatter_lines = range(outline.sections[0].start)
        markers &= {*frontmatter_lines, *outline.text_lines()}
    if markers:
        problem = "it holds a git conflict. Keep one side and delete the markers."
        raise NoteError(path, problem, min(markers) + 1)


def _result_sections(outline: Outline) -> Iterator[NoteSection]:
    """Yield Results and its subsections, or in a note without them, all above the raw output."""
    lacks_heading = outline.section("Results") is None
    results_level = 0  # of the Results heading that the section is under; 0 if it is under none
    for section in outline.sections:
        if section.title == "results":
            results_level = section.level
        elif section.title == "raw output" and (results_level or lacks_heading):
            return
        elif section.level <= results_level:
            results_level = 0
        if results_level or lacks_heading:
            yield section


def _with_columns(tables: Iterable[Table]) -> list[tuple[Table, Columns]]:
    """Pair each table with its columns, and leave out those that lack Metric or Value."""
    pairs = []
    for table in tables:
        if columns := _find_columns(table):
            pairs.append((table, columns))
    return pairs


def _find_columns(table: Table) -> Columns | None:
    indexes: dict[str, int] = {}
    units: dict[str, str] = {}
    for index, cell in enumerate(table.header.cells):
        title, unit = _split_title_and_unit(cell)
        key = title_key(title)
        indexes.setdefault(key, index)
        units.setdefault(key, unit)
    if "metric" not in indexes or "value" not in indexes:
        return None
    return Columns(
        metric=indexes["metric"],
        value=indexes["value"],
        better=indexes.get("better"),
        threshold=indexes.get("threshold"),
        limit=indexes.get("limit"),
        unit=indexes.get("unit"),
        was=indexes.get("was"),
        value_unit=units["value"],
        threshold_unit=units.get("threshold", ""),
        limit_unit=units.get("limit", ""),
    )


def _split_title_and_unit(cell: str) -> tuple[str, str]:
    """Split a column's title from its unit: `Limit (ms)`, `Limit ms` or `Limit in ms`."""
    if match := re.fullmatch(r"(\w+),? (?:in )?(\S+)", cell_text(cell)):
        title, unit = match.groups()
        if title_key(title) in ("value", "threshold", "limit") and is_known(unit):
            return title, unit
    return split_bracketed_unit(cell)


def _with_stray_rows(table: Table, columns: Columns, names: set[str]) -> Table:
    """Add the rows that a heading typed into the table has cut off, unless `names` has them."""
    lines = list(table.lines)
    rows = list(table.rows)
    for row in table.stray_rows:
        if not parse_amount(amount_cell_text(row.cell(columns.value))):
            break
        if _row_name(row, columns) not in names:
            lines.append(row.line)
            rows.append(row)
    return Table(table.header, lines, rows)


def _all_rows(tables: Iterable[tuple[Table, Columns]]) -> Iterator[tuple[Table, Columns, TableRow]]:
    for table, columns in tables:
        for row in table.rows:
            yield table, columns, row


def _row_name(row: TableRow, columns: Columns) -> str:
    return cell_text(row.cell(columns.metric))


# Reading values


def has_no_value(cell: str) -> bool:
    """Tell whether a cell is empty, or holds a dash or N/A with at most a remark in brackets."""
    text = amount_cell_text(cell).casefold()
    if text in EMPTY_CELLS:
        return True
    return text.endswith(")") and text.partition("(")[0].strip() in NO_VALUE_MARKS


def read_results(outline: Outline, path: Path) -> Run:
    """Read a note's metrics and their rules, but for the limits, which only a baseline has."""
    tables = result_tables(outline, path)
    if not tables:
        raise NoteError(
            path,
            "it has no Results table. Under `## Results`, "
            "add a table with the columns Metric and Value.",
        )
    metrics: dict[str, Metric] = {}
    rules: dict[str, Rule] = {}
    digits_by_line: dict[int, str] = {}
    for table, columns, row in _all_rows(tables):
        if has_no_value(row.cell(columns.value)):
            continue
        line = row.line + 1
        try:
            metric, rule, digits = _parse_row(row, columns)
            if rule.threshold:
                _refuse_ambiguous_rule(row.cell(columns.threshold), table, columns)
        except ValueError as error:
            raise NoteError(path, str(error), line) from None
        if first := metrics.get(exact_key(metric.name)):
            problem = f"{metric.name} is listed twice (also on line {first.line}). Delete one row."
            raise NoteError(path, problem, line)
        metrics[exact_key(metric.name)] = metric
        digits_by_line[line] = digits
        if rule != NO_RULE:
            rules[metric.name] = rule

    limit_cells = (row.cell(columns.limit) for _, columns, row in _all_rows(tables))
    if not metrics and not any(limit_cells):
        first_table, _ = tables[0]
        problem = "its Results table has no values. Add a row such as | latency | 80 ms |."
        raise NoteError(path, problem, first_table.header.line + 1)
    _refuse_ambiguous_values(digits_by_line, path)
    return Run(tuple(metrics.values()), rules=rules)


def _parse_row(row: TableRow, columns: Columns) -> tuple[Metric, Rule, str]:
    """Parse a row that has a value into its metric, its rule and the value's digits as typed."""
    name = _row_name(row, columns)
    value = amount_cell_text(row.cell(columns.value))
    if not name:
        raise ValueError(
            f"the value {quoted_cell(value)} has no metric name. Name it, or delete the row."
        )
    is_typed = columns.better is None  # every generated table has that column
    amount = _parse_value(name, value, _default_unit(row, columns), is_typed)
    better, is_pinned = parse_better(row.cell(columns.better))
    if better is None:
        better = guess_direction(name, amount.unit)[0]
    threshold_cell = clean_rule_cell(row.cell(columns.threshold))
    floor = Decimal("Infinity") if marks_noise_floor(threshold_cell) else None
    metric = Metric(name, amount.value, amount.unit, better, line=row.line + 1, floor=floor)
    threshold = parse_threshold(threshold_cell, amount.unit, columns.threshold_unit)
    return metric, Rule(better if is_pinned else None, threshold), amount.digits


def _default_unit(row: TableRow, columns: Columns) -> str:
    """Return the unit of a bare number in this row: its Unit cell's, or the Value title's."""
    return cell_text(row.cell(columns.unit)) or columns.value_unit


@lru_cache(maxsize=16384)  # called for every row, and a command reads a note more than once
def _parse_value(name: str, value: str, default_unit: str, is_typed: bool) -> Amount:
    amount = parse_amount(value)
    if amount and not amount.unit and default_unit.casefold() not in EMPTY_CELLS:
        amount = parse_amount(f"{value} {default_unit}")
    if amount is None:
        raise ValueError(
            f"the value of {quoted_cell(name)} is {quoted_cell(value)}, "
            "which is not a number with a unit. "
            "Write it like 80 ms, and a | in a name as \\|."
        )
    if amount.unit and not is_typed:
        return amount  # a generated table has its units in full, so the name adds nothing
    return with_label_unit(name, amount)


def _refuse_ambiguous_values(digits_by_line: Mapping[int, str], path: Path) -> None:
    """Raise at a value such as 1,250 if the other values use a decimal comma."""
    if not any("," in digits for digits in digits_by_line.values()):
        return
    marks = {decimal_mark(digits) for digits in digits_by_line.values()}
    if marks - {None} != {","}:
        return
    for line, digits in digits_by_line.items():
        if has_ambiguous_separator(digits):
            raise NoteError(path, _ambiguity_message(digits), line)


def _refuse_ambiguous_rule(cell: str, table: Table, columns: Columns) -> None:
    """Raise at a rule such as 1,250 s in a table that uses a decimal comma.

    Read as 1250 s, it would let everything through.
    """
    for digits in _DIGITS.findall(cell):
        if not has_ambiguous_separator(digits):
            continue
        marks = _decimal_marks(table, columns)
        if "," in marks and ("," in digits or "." not in marks):
            raise ValueError(_ambiguity_message(digits))


def _decimal_marks(table: Table, columns: Columns) -> set[str | None]:
    marks: set[str | None] = set()
    for row in table.rows:
        for column in (columns.value, columns.threshold, columns.limit):
            marks.update(map(decimal_mark, _DIGITS.findall(row.cell(column))))
    return marks


def _ambiguity_message(digits: str) -> str:
    whole, fraction = re.split("[.,]", digits)
    return (
        f"other rows use a decimal comma, so {digits} can be read in two ways. "
        f"Write {whole}{fraction}, or {whole}.{fraction}0 for the fraction."
    )


# Reading what only a baseline has


def with_limits(
    baseline: Baseline, outline: Outline, path: Path, may_be_prose: Callable[[str], bool]
) -> Baseline:
    """Add the limits in its note to a baseline's rules.

    A cell that `may_be_prose` is from before the column had a meaning. If it is no limit, it gives
    a warning in place of an error.
    """
    metrics = {metric.name: metric for metric in baseline.metrics}
    rules = dict(baseline.rules)
    warnings = []
    for table, columns, row in _all_rows(result_tables(outline, path)):
        name = _row_name(row, columns)
        cell = row.cell(columns.limit)
        if has_no_value(cell) or cell_text(cell).casefold() in ("off", "none"):
            continue
        try:
            _refuse_ambiguous_rule(cell, table, columns)
            limit = _parse_row_limit(row, columns, metrics.get(name))
        except ValueError as problem:
            error = NoteError(path, str(problem), row.line + 1)
            if not may_be_prose(cell):
                raise error from None
            advice = "It is not checked. If that column is your own, rename it."
            warnings.append(f"{error.brief} {advice}")
        else:
            rules[name] = rules.get(name, NO_RULE)._replace(limit=limit)
    return replace(baseline, rules=rules, warnings=tuple(warnings[:1]))


def _parse_row_limit(row: TableRow, columns: Columns, metric: Metric | None) -> Limit:
    name = _row_name(row, columns)
    cell = clean_rule_cell(row.cell(columns.limit))
    _, amount_text = split_limit(cell)
    default_unit = columns.limit_unit or _default_unit(row, columns)
    amount = None
    with suppress(ValueError):  # `parse_limit` has the better message
        amount = _parse_value(name, amount_text, default_unit, is_typed=False)
    better, _ = parse_better(row.cell(columns.better))
    if better is None:
        better = guess_direction(name, amount.unit if amount else "")[0]
    return parse_limit(cell, amount, metric.unit if metric else None, better)


def unread_rows(run: Run, outline: Outline, path: Path) -> tuple[tuple[int, str], ...]:
    """List the lines that look like rows, but gave no metric or limit and do not say N/A.

    Each comes with its number, from 1.
    """
    understood_lines = {metric.line for metric in run.metrics}
    understood_names = set()
    for _, columns, row in _all_rows(result_tables(outline, path)):
        has_limit = run.rules.get(_row_name(row, columns), NO_RULE).limit is not None
        value = amount_cell_text(row.cell(columns.value))
        if has_limit or value.casefold().startswith(("n/a", "—")):
            understood_lines.add(row.line + 1)
            understood_names.add(row.cell(columns.metric))

    lines = _without_comments(outline.lines)
    results = outline.section("Results")
    output = outline.section("Raw Output")
    output_lines = range(output.start, output.end) if output else range(0)
    unread = []
    for index in range(results.start if results else 0, len(lines)):
        text = lines[index]
        if "|" not in text or index in output_lines or index + 1 in understood_lines:
            continue
        if understood_names.isdisjoint(split_row(text)):
            unread.append((index + 1, text))
    return tuple(unread)


def _without_comments(lines: Iterable[str]) -> list[str]:
    """Remove the comments, also those of several lines, and keep each line at its number."""

    def line_breaks(comment: re.Match[str]) -> str:
        return "\n" * comment[0].count("\n")

    return re.sub(COMMENT, line_breaks, "\n".join(lines), flags=re.DOTALL).split("\n")
