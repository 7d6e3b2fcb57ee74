"""Limits, which hold whatever a metric is compared with."""

import operator
from dataclasses import replace

from agmo_bench.model import Limit, Metric, Verdict
from agmo_bench.units import comparable, convert

_WITHIN = {"≤": operator.le, "<": operator.lt, "≥": operator.ge, ">": operator.gt}


def is_within(metric: Metric, limit: Limit) -> bool | None:
    """Whether a value keeps a limit. None where the two cannot be compared."""
    if not comparable(metric.unit, limit.amount.unit):
        return None
    bound = convert(limit.amount.value, limit.amount.unit, metric.unit)
    return bool(_WITHIN[limit.sign](metric.value, bound))


def held_to_limit(verdict: Verdict) -> Verdict:
    """Let a broken limit overrule a verdict."""
    if verdict.rule.limit is None:
        return verdict
    is_kept = is_within(verdict.metric, verdict.rule.limit)
    if is_kept:
        return verdict
    return replace(verdict, status="incomparable" if is_kept is None else "over-limit")
