"""Signs that a run did other work than its baseline, which makes their metrics incomparable."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from agmo_bench.model import Metric, Run, Verdict
from agmo_bench.rows.matching import counts_in, differs_in_a_count
from agmo_bench.units import comparable, convert, parse_amount

_FAILURE_WORDS = re.compile(
    r"\b(?:errors|error (?:rate|count|ratio)|fail(?:s|ed|ures?)?"
    r"|time-?outs|timed out|non-?2xx|5xx)\b"
)
_RATE_TOLERANCE = 5  # percentage points within which a count has moved with a rate


class WorkloadChange(NamedTuple):
    """A setting or a count that differs between two runs."""

    text: str  # such as "batch size is 10 (was 1000)"
    percent: Decimal | None  # None where no percentage describes it

    def reaches(self, threshold: Decimal) -> bool:
        """Whether the change is large enough to count. One without a size always is."""
        return self.percent is None or abs(self.percent) >= threshold


def _percent_change(old: Decimal, new: Decimal) -> Decimal | None:
    return (new - old) * 100 / abs(old) if old else None


def _changes(
    old_texts: Mapping[str, str], new_texts: Mapping[str, str]
) -> Iterator[WorkloadChange]:
    """Yield a change for each name that both runs printed, with different values."""
    for name, new_text in new_texts.items():
        old_text = old_texts.get(name)
        if old_text is None or old_text == new_text:
            continue
        old = parse_amount(old_text)
        new = parse_amount(new_text)
        percent = None
        if new and old and comparable(new.unit, old.unit):
            percent = _percent_change(convert(old.value, old.unit, new.unit), new.value)
        yield WorkloadChange(f"{name} is {new_text} (was {old_text})", percent)


def changed_settings(run: Run, reference: Run) -> list[WorkloadChange]:
    """List the printed settings that differ between two runs."""
    return list(_changes(reference.readout.settings, run.readout.settings))


def changed_counts(run: Run, reference: Run, verdicts: Sequence[Verdict]) -> list[WorkloadChange]:
    """List the printed counts of work that differ, except those that moved with a judged rate."""
    rate_changes = []
    for verdict in verdicts:
        is_judged_rate = verdict.threshold and verdict.metric.kind in ("rate", "bandwidth")
        if is_judged_rate and verdict.delta_pct:
            rate_changes.append(verdict.delta_pct)

    def follows_a_rate(count: WorkloadChange) -> bool:
        if count.percent is None:
            return False
        return any(abs(float(count.percent) - rate) <= _RATE_TOLERANCE for rate in rate_changes)

    counts = _changes(reference.readout.work, run.readout.work)
    return [count for count in counts if not follows_a_rate(count)]


def changed_names(verdicts: Sequence[Verdict]) -> list[WorkloadChange]:
    """List the metrics that were compared although a count in their name changed."""
    changes = []
    for verdict in verdicts:
        old_name = verdict.baseline.name if verdict.baseline else verdict.name
        if old_name != verdict.name and differs_in_a_count(verdict.name, old_name):
            percent = _largest_count_change(old_name, verdict.name)
            changes.append(WorkloadChange(f"{verdict.name} (was {old_name})", percent))
    return changes


def _largest_count_change(old_name: str, new_name: str) -> Decimal | None:
    """Return the largest change among the counts in a name, in percent. None if one was zero."""
    largest = Decimal(0)
    for old, new in zip(counts_in(old_name), counts_in(new_name), strict=False):
        if old == new:
            continue
        percent = _percent_change(old, new)
        if percent is None:
            return None
        largest = max(largest, abs(percent))
    return largest


def counts_failures(metric: Metric) -> bool:
    """Whether a metric's name and unit say that it counts errors or timeouts."""
    if metric.basis or metric.kind not in ("number", "percent", "rate"):
        return False
    words = re.sub(r"[_.]", " ", metric.name).casefold()
    return bool(_FAILURE_WORDS.search(words))


def new_failures(verdicts: Sequence[Verdict]) -> list[str]:
    """Name the new metrics that count failures and are above zero."""
    names = []
    for verdict in verdicts:
        is_unjudged = verdict.status == "new" and not verdict.rule.limit
        if is_unjudged and verdict.metric.value > 0 and counts_failures(verdict.metric):
            names.append(verdict.name)
    return names
