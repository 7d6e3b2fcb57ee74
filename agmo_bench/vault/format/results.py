"""The Results table: the truth of a run, and the configuration of a baseline."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import NoteError
from agmo_bench.extract.direction import guess_direction
from agmo_bench.model import (
    NO_RULE,
    Baseline,
    Limit,
    Metric,
    Rule,
    Run,
    Threshold,
)
from agmo_bench.report.escape import inline, plain, plain_amount
from agmo_bench.report.figures import FIGURE_COLUMNS, exact_amount, shown_threshold
from agmo_bench.report.tables import COMMENT, markdown_table, split_row
from agmo_bench.rows.matching import exact
from agmo_bench.units import Amount, is_known, parse_amount, split_bracketed_unit, with_label_unit
from agmo_bench.units.numbers import decimal_mark, reads_either_way
from agmo_bench.vault.format.outline import NoteSection, Outline, Table, TableRow, title_key
from agmo_bench.vault.format.rules import (
    EMPTY,
    is_marked_slight,
    quoted_cell,
    read_better,
    read_limit,
    read_threshold,
    rule_text,
    split_limit,
)

RESULT_COLUMNS = ("Metric", "Value", "Better", "Threshold")

CONFLICT_START = "<" * 7
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")
_CONFLICT_MARK = re.compile(r"(?:<{7}|>{7})(?: |$)")


class Columns(NamedTuple):
    metric: int
    value: int
    better: int | None
    threshold: int | None
    limit: int | None
    unit: int | None
    header_unit: str
    limit_unit: str
    was: int | None
    threshold_unit: str


def _title_and_unit(title: str) -> tuple[str, str]:
    """Split a column's title from its unit: `Limit (ms)`, `Limit ms` or `Limit in ms`."""
    bare = re.fullmatch(r"(\w+),? (?:in )?(\S+)", plain(title))
    is_ours = bare and title_key(bare[1]) in ("value", "threshold", "limit") and is_known(bare[2])
    return (bare[1], bare[2]) if bare and is_ours else split_bracketed_unit(title)


def columns_of(table: Table) -> Columns | None:
    titles = list(map(_title_and_unit, table.header.cells))
    keys = [title_key(title) for title, _ in titles]
    if "metric" not in keys or "value" not in keys:
        return None
    better, threshold, limit, unit, was = (
        keys.index(key) if key in keys else None
        for key in ("better", "threshold", "limit", "unit", "was")
    )
    value = keys.index("value")
    return Columns(
        keys.index("metric"),
        value,
        better,
        threshold,
        limit,
        unit,
        titles[value][1],
        "" if limit is None else titles[limit][1],
        was,
        "" if threshold is None else titles[threshold][1],
    )


def _result_sections(outline: Outline) -> Iterator[NoteSection]:
    """Results and its subsections; in a note with no such heading, everything above the raw output."""
    headed = outline.section("Results") is not None
    level = 0
    for section in outline.sections:
        if section.title == "results":
            level = section.level
        elif section.title == "raw output" and (level or not headed):
            return
        elif section.level <= level:
            level = 0
        if level or not headed:
            yield section


def _refuse_a_conflict(outline: Outline, path: Path) -> None:
    """Anywhere but in a code block, as a command may print such lines."""
    if marked := {line for line, text in enumerate(outline.lines) if _CONFLICT_MARK.match(text)}:
        marked &= {*range(outline.sections[0].start), *outline.open_lines()}
    if marked:
        raise NoteError(
            path, "it holds a git conflict. Keep one side and delete the markers.", min(marked) + 1
        )


def _with_columns(tables: Iterable[Table]) -> list[tuple[Table, Columns]]:
    return [(table, columns) for table in tables if (columns := columns_of(table))]


def result_tables(outline: Outline, path: Path) -> list[tuple[Table, Columns]]:
    _refuse_a_conflict(outline, path)
    tables = _with_columns(table for one in _result_sections(outline) for table in one.tables)
    # A run's long table is folded. A baseline's never is, so a quoted table there is only a quote.
    is_a_baseline = path.name == "baseline.md" or path.parent.name == "_baselines"
    if not tables and not is_a_baseline and (results := outline.section("Results")):
        tables = _with_columns(outline.folded_tables(results))
    names = {plain(row.cell(columns.metric)) for table, columns in tables for row in table.rows}
    return [(_with_strays(table, columns, names), columns) for table, columns in tables]


def _with_strays(table: Table, columns: Columns, names: set[str]) -> Table:
    """Add a table's stray rows to it.

    A heading typed into the table does not cut off the rows below it.
    """
    figures = takewhile(
        lambda row: parse_amount(plain_amount(row.cell(columns.value))), table.strays
    )
    rows = [row for row in figures if plain(row.cell(columns.metric)) not in names]
    return Table(table.header, [*table.lines, *(row.line for row in rows)], [*table.rows, *rows])


def has_no_value(cell: str) -> bool:
    text = plain_amount(cell).casefold()
    return text in EMPTY or (text.endswith(")") and text.partition("(")[0].strip() in EMPTY[1:])


def read_results(outline: Outline, path: Path) -> Run:
    """The metrics and their rules, but for the limits."""
    tables = result_tables(outline, path)
    if not tables:
        raise NoteError(
            path,
            "it has no Results table. Under `## Results`, "
            "add a table with the columns Metric and Value.",
        )
    metrics: dict[str, Metric] = {}
    rules: dict[str, Rule] = {}
    printed: dict[int, str] = {}
    for table, columns in tables:
        for row in table.rows:
            try:
                metric, rule, digits = _read_row(row, columns)
                if rule.threshold:
                    _refuse_a_doubtful_rule(row.cell(columns.threshold), table, columns)
            except ValueError as error:
                raise NoteError(path, str(error), row.line + 1) from None
            if metric is None:
                continue
            if first := metrics.get(exact(metric.name)):
                problem = (
                    f"{metric.name} is listed twice (also on line {first.line}). Delete one row."
                )
                raise NoteError(path, problem, metric.line)
            metrics[exact(metric.name)] = metric
            printed[row.line + 1] = digits
            if rule != NO_RULE:
                rules[metric.name] = rule
    if not metrics and not any(
        row.cell(columns.limit) for table, columns in tables for row in table.rows
    ):
        problem = "its Results table has no values. Add a row such as | latency | 80 ms |."
        raise NoteError(path, problem, tables[0][0].header.line + 1)
    _refuse_doubtful_separators(printed, path)
    return Run(tuple(metrics.values()), rules=rules)


def with_limits_of(
    run: Baseline, outline: Outline, path: Path, may_be_prose: Callable[[str], bool]
) -> Baseline:
    """Read a baseline's limits.

    A cell that `may_be_prose` is from before the column had a meaning, and is only warned of.
    """
    metrics = {metric.name: metric for metric in run.metrics}
    rules = dict(run.rules)
    warnings = []
    for table, columns in result_tables(outline, path):
        for row in table.rows:
            name = plain(row.cell(columns.metric))
            cell = row.cell(columns.limit)
            if has_no_value(cell) or plain(cell).casefold() in ("off", "none"):
                continue
            try:
                _refuse_a_doubtful_rule(cell, table, columns)
                rules[name] = rules.get(name, NO_RULE)._replace(
                    limit=_limit(row, columns, metrics.get(name))
                )
            except ValueError as error:
                fault = NoteError(path, str(error), row.line + 1)
                if not may_be_prose(cell):
                    raise fault from None
                warnings.append(
                    f"{fault.brief} It is not checked. If that column is your own, rename it."
                )
    return replace(run, rules=rules, warnings=tuple(warnings[:1]))


def unread_rows(run: Run, outline: Outline, path: Path) -> tuple[tuple[int, str], ...]:
    """List each line that looks like a row with a figure, but gave no metric or limit and does not
    say N/A.
    """
    meant = {metric.line for metric in run.metrics}
    left_out = set()
    for table, columns in result_tables(outline, path):
        for row in table.rows:
            has_no_limit = run.rules.get(plain(row.cell(columns.metric)), NO_RULE).limit is None
            if not has_no_limit or plain_amount(row.cell(columns.value)).casefold().startswith(
                ("n/a", "—")
            ):
                meant.add(row.line + 1)
                left_out.add(row.cell(columns.metric))
    shown = re.sub(
        COMMENT,
        lambda comment: "\n" * comment[0].count("\n"),
        "\n".join(outline.lines),
        flags=re.DOTALL,
    )
    lines = shown.split("\n")
    results = outline.section("Results")
    output = outline.section("Raw Output")
    hidden = range(output.start, output.end) if output else ()
    numbers = range(results.start if results else 0, len(lines))
    rows = (
        (n + 1, lines[n])
        for n in numbers
        if "|" in lines[n] and n + 1 not in meant and n not in hidden
    )
    return tuple((line, text) for line, text in rows if left_out.isdisjoint(split_row(text)))


def _limit(row: TableRow, columns: Columns, metric: Metric | None) -> Limit:
    name = plain(row.cell(columns.metric))
    cell = rule_text(row.cell(columns.limit))
    amount = None
    with suppress(ValueError):
        amount = _amount(
            name, split_limit(cell)[1], columns.limit_unit or _column_unit(row, columns), False
        )
    better = (
        read_better(row.cell(columns.better))[0]
        or guess_direction(name, amount.unit if amount else "")[0]
    )
    return read_limit(cell, amount, metric.unit if metric else None, better)


def _column_unit(row: TableRow, columns: Columns) -> str:
    return plain(row.cell(columns.unit)) or columns.header_unit


def _refuse_doubtful_separators(printed: dict[int, str], path: Path) -> None:
    if not any("," in digits for digits in printed.values()):
        return
    if {decimal_mark(digits) for digits in printed.values()} - {None} != {","}:
        return
    for line, digits in printed.items():
        if reads_either_way(digits):
            raise NoteError(path, _two_readings(digits), line)


def _refuse_a_doubtful_rule(cell: str, table: Table, columns: Columns) -> None:
    """Read as 1250, a limit of 1,250 s would let everything through."""
    for digits in filter(reads_either_way, _DIGITS.findall(cell)):
        cells = (
            row.cell(at)
            for row in table.rows
            for at in (columns.value, columns.threshold, columns.limit)
        )
        marks = set(map(decimal_mark, _DIGITS.findall(" ".join(cells))))
        if "," in marks and ("," in digits or "." not in marks):
            raise ValueError(_two_readings(digits))


def _two_readings(digits: str) -> str:
    whole, fraction = re.split("[.,]", digits)
    return (
        f"other rows use a decimal comma, so {digits} can be read in two ways. "
        f"Write {whole}{fraction}, or {whole}.{fraction}0 for the fraction."
    )


def _read_row(row: TableRow, columns: Columns) -> tuple[Metric | None, Rule, str]:
    name = plain(row.cell(columns.metric))
    value = plain_amount(row.cell(columns.value))
    if has_no_value(row.cell(columns.value)):
        return None, NO_RULE, ""
    if not name:
        raise ValueError(
            f"the value {quoted_cell(value)} has no metric name. Name it, or delete the row."
        )
    amount = _amount(name, value, _column_unit(row, columns), columns.better is None)
    better, pinned = read_better(row.cell(columns.better))
    if better is None:
        better = guess_direction(name, amount.unit)[0]
    threshold = rule_text(row.cell(columns.threshold))
    floor = Decimal("Infinity") if is_marked_slight(threshold) else None
    metric = Metric(name, amount.value, amount.unit, better, line=row.line + 1, floor=floor)
    rule = Rule(
        better if pinned else None, read_threshold(threshold, amount.unit, columns.threshold_unit)
    )
    return metric, rule, amount.digits


@lru_cache(maxsize=16384)
def _amount(name: str, value: str, column_unit: str, is_typed: bool) -> Amount:
    amount = parse_amount(value)
    if amount and not amount.unit and column_unit.casefold() not in EMPTY:
        amount = parse_amount(f"{value} {column_unit}")
    if amount is None:
        raise ValueError(
            f"the value of {quoted_cell(name)} is {quoted_cell(value)}, "
            "which is not a number with a unit. "
            "Write it like 80 ms, and a | in a name as \\|."
        )
    # We write units in full.
    return with_label_unit(name, amount) if is_typed or not amount.unit else amount


def result_cells(metric: Metric, rule: Rule) -> list[str]:
    better = rule.better or f"{metric.better} (auto)"
    if isinstance(rule.threshold, Threshold):
        threshold = shown_threshold(rule.threshold)
    else:
        threshold = rule.threshold or ("off (auto)" if metric.is_below_noise_floor else "")
    return [inline(metric.name), inline(exact_amount(metric.value, metric.unit)), better, threshold]


def results_table(run: Run) -> str:
    return markdown_table(
        RESULT_COLUMNS,
        [result_cells(metric, run.rule_for(metric)) for metric in run.metrics],
        FIGURE_COLUMNS,
    )
