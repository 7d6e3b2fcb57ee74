"""What a backfill did with each commit."""

from collections.abc import Sequence

from agmo_bench.history.backfill import Outcome
from agmo_bench.report.figures import brief, counted, shown
from agmo_bench.report.terminal import table

_MOST_METRICS = 3
_MOST_ROWS = 60


def backfill_fields(outcomes: Sequence[Outcome]) -> list[dict[str, str | None]]:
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


def backfill_text(outcomes: Sequence[Outcome]) -> str:
    """The last commits, with the first metrics of the newest run."""
    runs = [outcome.run for outcome in outcomes if outcome.run]
    names = [metric.name for metric in runs[-1].metrics[:_MOST_METRICS]] if runs else []
    last = outcomes[-_MOST_ROWS:]
    header = ("Commit", "Date", *(brief(name, 24) for name in names), "Status")
    rows = table(
        header,
        [_row(outcome, names) for outcome in last],
        [None if each.run else "warning" for each in last],
    )
    statuses = [outcome.status for outcome in outcomes]
    counts = ", ".join(
        f"{statuses.count(each)} {each}"
        for each in ("measured", "kept", "failed")
        if each in statuses
    )
    cut = f" The last {len(last)} are shown." if len(last) < len(outcomes) else ""
    return f"{rows}\n\n{counted(len(outcomes), 'commit')}: {counts}.{cut}"


def _row(outcome: Outcome, names: Sequence[str]) -> list[str]:
    metrics = {metric.name: metric for metric in outcome.run.metrics} if outcome.run else {}
    values = [shown(metrics.get(name)) for name in names]
    return [
        f"{outcome.commit[:7]} {outcome.tag or ''}".strip(),
        str(outcome.day),
        *values,
        outcome.status,
    ]
