"""Budgets, which hold whatever a metric is compared with."""

import operator
from dataclasses import replace

from agmo_bench.errors import listed
from agmo_bench.model import Comparison, Limit, Metric, Run, Verdict
from agmo_bench.rows.matching import match_rows
from agmo_bench.units import comparable, convert

_WITHIN = {"≤": operator.le, "<": operator.lt, "≥": operator.ge, ">": operator.gt}


def is_within(metric: Metric, limit: Limit) -> bool | None:
    """None where the two cannot be compared."""
    if not comparable(metric.unit, limit.amount.unit):
        return None
    return bool(
        _WITHIN[limit.sign](
            metric.value, convert(limit.amount.value, limit.amount.unit, metric.unit)
        )
    )


def with_limits(comparison: Comparison, baseline: Run | None) -> Comparison:
    """A row with a Limit holds its metric to it even where the row has no value, or the other side lacks it."""
    rules = baseline.rules if baseline else {}
    limits = {name: rule.limit for name, rule in rules.items() if rule.limit}
    if not baseline or not limits:
        return comparison
    rows = match_rows(
        (verdict.name for verdict in comparison.verdicts),
        {*rules, *(m.name for m in baseline.metrics)},
    )
    verdicts = [
        _held_to(verdict, limits.get(rows.get(verdict.name, ""))) for verdict in comparison.verdicts
    ]
    unchecked = [name for name in limits if name not in rows.values()]
    verdicts += [
        Verdict("missing", None, metric, metric.better)
        for metric in baseline.metrics
        if metric.name in unchecked
    ]
    warnings = (
        [f"This run has no {listed(unchecked, 3)}, so that Limit was not checked."]
        if unchecked
        else []
    )
    return replace(comparison, verdicts=tuple(verdicts), warnings=(*comparison.warnings, *warnings))


def _held_to(verdict: Verdict, limit: Limit | None) -> Verdict:
    if limit is None or verdict.current is None:
        return verdict
    verdict = replace(verdict, rule=verdict.rule._replace(limit=limit))
    is_kept = is_within(verdict.metric, limit)
    return (
        verdict
        if is_kept
        else replace(verdict, status="incomparable" if is_kept is None else "over-limit")
    )
