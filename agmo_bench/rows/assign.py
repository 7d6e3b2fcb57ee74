"""Assign a run's metrics to the baseline's rows."""

from collections.abc import Collection
from typing import NamedTuple

from agmo_bench.model import NO_RULE, Baseline, Metric, Rule, Source
from agmo_bench.rows.matching import match_rows
from agmo_bench.units import comparable, convert, parse_amount


class Row(NamedTuple):
    """One row of a baseline: its metric, its rule and where its value came from."""

    name: str
    metric: Metric | None  # None where the row has only a Limit
    rule: Rule
    source: Source | None  # None where its Value was typed
    is_by_former_name: bool = False  # the run's metric has a name from the row's Was cell


def is_typed(metric: Metric, source: Source | None) -> bool:
    """Whether a person typed a row's value, so that it is not what was measured."""
    measured = parse_amount(source.value) if source else None
    if measured is None or not comparable(measured.unit, metric.unit):
        return True
    return convert(measured.value, measured.unit, metric.unit) != metric.value


def rows_of(baseline: Baseline) -> dict[str, Row]:
    """Return a baseline's rows by name, those with a Value first."""
    source_names = match_rows((metric.name for metric in baseline.metrics), baseline.sources)
    rows = {}
    for metric in baseline.metrics:
        source = baseline.sources.get(source_names.get(metric.name, ""))
        if is_typed(metric, source):
            source = None
        rule = baseline.rules.get(metric.name, NO_RULE)
        rows[metric.name] = Row(metric.name, metric, rule, source)
    for name, rule in baseline.rules.items():
        rows.setdefault(name, Row(name, None, rule, None))
    return rows


def assign_rows(names: Collection[str], baseline: Baseline, rows: dict[str, Row]) -> dict[str, Row]:
    """Find the row for each of a run's names that has one. `rows` is `rows_of(baseline)`."""
    assigned = {name: rows[row] for name, row in match_rows(names, rows).items()}
    if baseline.former_names:
        # Few baselines have former names, so a plain run does not load this.
        from agmo_bench.rows.renames import rows_by_former_name

        for name, row in rows_by_former_name(names, baseline).items():
            if row in rows:
                assigned[name] = rows[row]._replace(is_by_former_name=True)
    return assigned
