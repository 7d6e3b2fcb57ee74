"""Upgrade a baseline of version 0.1, which does not record where its values came from."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agmo_bench.errors import NoteError
from agmo_bench.model import Baseline, Run, Source
from agmo_bench.rows.assign import is_typed
from agmo_bench.rows.matching import match_rows
from agmo_bench.vault.format.sources import sources_in

ListRuns = Callable[[], Sequence[Run]]
ReadRun = Callable[[Path], Run]
_MOST_SEARCHED = 50


def with_sources(
    baseline: Baseline, folder: Path, list_runs: ListRuns, read_run: ReadRun
) -> Baseline:
    """Look for each row's value in the runs, where the baseline has no record of it."""
    rows = {metric.name: metric for metric in baseline.metrics}
    found: dict[str, Source] = {}
    for run in _possible_sources(baseline, folder, list_runs, read_run):
        sources = sources_in(run)
        for row, name in match_rows(rows, sources).items():
            if not is_typed(rows[row], sources[name]):
                # Its samples may be of cases that version 0.1 pooled, and so show no noise.
                found.setdefault(row, Source(run.commit, run.dirty, sources[name].value))
        if len(found) == len(rows):
            break
    return replace(baseline, sources=found)


def _possible_sources(
    baseline: Baseline, folder: Path, list_runs: ListRuns, read_run: ReadRun
) -> Iterator[Run]:
    """The run that it was taken from, then those that `update-baseline --metric` may have used."""
    if not baseline.started:
        return
    with suppress(NoteError):
        yield read_run(folder / f"{baseline.source}.md")
    since = [run for run in list_runs() if run.started and run.started >= baseline.started]
    for path in filter(None, (run.path for run in since[:_MOST_SEARCHED])):
        with suppress(NoteError):
            yield read_run(path)
