"""The result of `backfill`, for a terminal and as JSON."""

from collections import Counter
from collections.abc import Sequence

from agmo_bench.history.backfill import CommitOutcome
from agmo_bench.report.formatting import format_metric, one_line, pluralised
from agmo_bench.report.terminal import table_text

_MAX_METRICS = 3
_MAX_ROWS = 60


def backfill_fields(outcomes: Sequence[CommitOutcome]) -> list[dict[str, str | None]]:
    """Return the JSON fields of each commit."""
    return [
        {
            "commit": outcome.commit,
            "tag": outcome.tag,
            "status": outcome.status,
            "note": str(outcome.run.path) if outcome.run else None,
            "reason": outcome.reason,
        }
        for outcome in outcomes
    ]


def backfill_text(outcomes: Sequence[CommitOutcome]) -> str:
    """Write a table of the last commits with the newest run's first metrics, and a total."""
    runs = [outcome.run for outcome in outcomes if outcome.run]
    names = [metric.name for metric in runs[-1].metrics[:_MAX_METRICS]] if runs else []
    latest = outcomes[-_MAX_ROWS:]
    header = ("Commit", "Date", *(one_line(name, 24) for name in names), "Status")
    rows = [_row(outcome, names) for outcome in latest]
    text = table_text(header, rows, [None if outcome.run else "warning" for outcome in latest])
    text += f"\n\n{pluralised(len(outcomes), 'commit')}: {_count_statuses(outcomes)}."
    if len(outcomes) > _MAX_ROWS:
        text += f" The last {_MAX_ROWS} are shown."
    return text


def _row(outcome: CommitOutcome, names: Sequence[str]) -> list[str]:
    commit = f"{outcome.commit[:7]} {outcome.tag or ''}".strip()
    metrics = {metric.name: metric for metric in outcome.run.metrics} if outcome.run else {}
    values = [format_metric(metrics.get(name)) for name in names]
    return [commit, str(outcome.day), *values, outcome.status]


def _count_statuses(outcomes: Sequence[CommitOutcome]) -> str:
    counts: Counter[str] = Counter(outcome.status for outcome in outcomes)
    statuses = [status for status in ("measured", "kept", "failed") if counts[status]]
    return ", ".join(f"{counts[status]} {status}" for status in statuses)
