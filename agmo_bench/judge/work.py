"""Signs that a run did other work than its baseline, so that their figures do not compare."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from agmo_bench.model import Metric, Run, Verdict
from agmo_bench.rows.matching import counts_in, differs_in_a_count
from agmo_bench.units import comparable, convert, parse_amount

_FAILURES = re.compile(
    r"\b(?:errors|error (?:rate|count|ratio)|fail(?:s|ed|ures?)?|time-?outs|timed out|non-?2xx|5xx)\b"
)
_LIKE_THE_RATE = 5  # percentage points


class ChangedSetting(NamedTuple):
    """A setting or a count that is not as it was."""

    text: str  # such as "batch size is 10 (was 1000)"
    percent: Decimal | None  # None where no percentage describes it

    def reaches(self, threshold: Decimal) -> bool:
        return self.percent is None or abs(self.percent) >= threshold


def _percent(then: Decimal, now: Decimal) -> Decimal | None:
    return (now - then) * 100 / abs(then) if then else None


def _differences(now: Mapping[str, str], then: Mapping[str, str]) -> Iterator[ChangedSetting]:
    for name in now:
        if name not in then or now[name] == then[name]:
            continue
        new = parse_amount(now[name])
        old = parse_amount(then[name])
        percent = None
        if new and old and comparable(new.unit, old.unit):
            percent = _percent(convert(old.value, old.unit, new.unit), new.value)
        yield ChangedSetting(f"{name} is {now[name]} (was {then[name]})", percent)


def changed_settings(run: Run, other: Run) -> list[ChangedSetting]:
    return list(_differences(run.readout.settings, other.readout.settings))


def changed_counts(run: Run, other: Run, verdicts: Sequence[Verdict]) -> list[ChangedSetting]:
    """The counts of work that moved, except those that a judged rate moved with."""
    rate_changes = [
        verdict.delta_pct
        for verdict in verdicts
        if verdict.metric.kind in ("rate", "bandwidth") and verdict.delta_pct and verdict.threshold
    ]

    def follows_a_rate(count: ChangedSetting) -> bool:
        if count.percent is None:
            return False
        return any(abs(float(count.percent) - rate) <= _LIKE_THE_RATE for rate in rate_changes)

    counts = _differences(run.readout.work, other.readout.work)
    return [count for count in counts if not follows_a_rate(count)]


def changed_names(verdicts: Sequence[Verdict]) -> list[ChangedSetting]:
    """The metrics that were compared although a count in their name changed."""
    found = []
    for verdict in verdicts:
        then = verdict.baseline.name if verdict.baseline else verdict.name
        if then == verdict.name or not differs_in_a_count(verdict.name, then):
            continue
        counts = zip(counts_in(then), counts_in(verdict.name), strict=False)
        percents = [_percent(old, new) for old, new in counts if old != new]
        sizes = [abs(percent) for percent in percents if percent is not None]
        largest = max(sizes, default=Decimal(0)) if len(sizes) == len(percents) else None
        found.append(ChangedSetting(f"{verdict.name} (was {then})", largest))
    return found


def counts_failures(metric: Metric) -> bool:
    is_a_count = metric.kind in ("number", "percent", "rate") and not metric.basis
    return is_a_count and bool(_FAILURES.search(re.sub(r"[_.]", " ", metric.name).casefold()))


def new_failures(verdicts: Sequence[Verdict]) -> list[str]:
    """The names of the new metrics that count failures, and are above zero."""
    names = []
    for verdict in verdicts:
        is_unjudged = verdict.status == "new" and not verdict.rule.limit
        if is_unjudged and verdict.metric.value > 0 and counts_failures(verdict.metric):
            names.append(verdict.name)
    return names
