"""Which commit each of the baseline's values came from."""

from collections.abc import Iterator
from contextlib import suppress

from agmo_bench.errors import NoteError
from agmo_bench.model import Metric, Run, Source
from agmo_bench.report.figures import exact_amount
from agmo_bench.rows.matching import match_rows
from agmo_bench.units import comparable, convert, parse_amount
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.notes import read_run

_MOST_SEARCHED = 50


def measured_in(run: Run) -> dict[str, Source]:
    return {
        metric.name: Source(run.commit, run.dirty, exact_amount(metric.value, metric.unit))
        for metric in run.metrics
    }


def is_typed(metric: Metric, source: Source | None) -> bool:
    """Whether a row's value is a person's, and not what was measured."""
    measured = parse_amount(source.value) if source else None
    if measured is None or not comparable(measured.unit, metric.unit):
        return True
    return convert(measured.value, measured.unit, metric.unit) != metric.value


def _by_row(baseline: Run, sources: dict[str, Source]) -> dict[str, Source]:
    rows = match_rows((metric.name for metric in baseline.metrics), sources)
    return {row: sources[name] for row, name in rows.items()}


def sources_of(baseline: Run, folder: Folder) -> dict[str, Source]:
    """By row. A baseline of version 0.1 does not record them, so its values are looked for in the runs."""
    if baseline.sources:
        return _by_row(baseline, dict(baseline.sources))
    found: dict[str, Source] = {}
    for run in _runs_before(baseline, folder):
        sources = _by_row(baseline, measured_in(run))
        found |= {
            m.name: sources[m.name]
            for m in baseline.metrics
            if m.name not in found and not is_typed(m, sources.get(m.name))
        }
        if len(found) == len(baseline.metrics):
            break
    return found


def _runs_before(baseline: Run, folder: Folder) -> Iterator[Run]:
    """The run that it was taken from, then those that `update-baseline --metric` may have used since."""
    if not baseline.source or not baseline.started:
        return
    since = [
        run.path
        for run in folder.entries()
        if run.path and run.started and run.started >= baseline.started
    ]
    for path in (folder.path / f"{baseline.source}.md", *since[:_MOST_SEARCHED]):
        with suppress(NoteError):
            yield read_run(path)
