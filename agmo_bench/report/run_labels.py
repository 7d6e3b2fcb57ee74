"""Short labels for a run: its time, its commit, and a value that tells it from other runs."""

from collections.abc import Sequence

from agmo_bench.model import Run
from agmo_bench.report.formatting import format_rounded, format_timestamp

_MAX_SUBJECT_LENGTH = 100


def note_name(run: Run) -> str:
    """Return the name of a run's note without `.md`, or nothing if the run is not saved."""
    return run.path.stem if run.path else ""


def start_label(run: Run) -> str:
    """Format a run's start in its own time zone, so that every machine writes the same."""
    if run.started and run.has_time:
        return f"{run.started:%Y-%m-%d %H:%M}"
    return run.date or ""


def start_timestamp(run: Run) -> str | None:
    """Format a run's start for other programs. It is only a date if the note gives no time."""
    return format_timestamp(run.started) if run.started and run.has_time else run.date


def day_of(run: Run) -> str:
    """Return the day of a run, or of its commit if it was backfilled."""
    if run.backfilled and run.committed:
        return run.committed.date().isoformat()
    return run.date or ""


def short_commit(run: Run) -> str:
    """Return a run's short commit id, with a + if there were uncommitted changes."""
    if not run.commit:
        return ""
    return f"{run.commit[:7]}+" if run.dirty else run.commit[:7]


def short_subject(run: Run) -> str:
    """Return the start of the subject of a run's commit."""
    return run.about.subject[:_MAX_SUBJECT_LENGTH]


def version_name(run: Run) -> str:
    """Return a run's tag, or else its short commit id."""
    return run.tag or short_commit(run)


def commit_range(before: Run | None, after: Run) -> str:
    """Name the commits between two runs."""
    old = version_name(before) if before else ""
    new = version_name(after)
    if not new:
        return ""
    if old and old != new:
        return f"commits {old}..{new}"
    return f"commit {new}"


def headline_column(runs: Sequence[Run]) -> tuple[str, list[str]]:
    """Return the name of the last run's first metric, and its value in each run."""
    if not runs or not runs[-1].metrics:
        return "", [""] * len(runs)
    name = runs[-1].metrics[0].name
    values = []
    for run in runs:
        metric = next((metric for metric in run.metrics if metric.name == name), None)
        values.append(format_rounded(metric))
    return name, values
