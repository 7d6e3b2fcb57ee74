"""Upgrade a baseline of version 0.1, which does not record where its values came from."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agmo_bench.errors import NoteError
from agmo_bench.model import Baseline, Run, Source
from agmo_bench.rows.assign import is_typed
from agmo_bench.rows.matching import match_rows
from agmo_bench.vault.format.run_note import read_run
from agmo_bench.vault.format.sources import sources_in

ListRuns = Callable[[], Sequence[Run]]
_MAX_RUNS_SEARCHED = 50


def with_inferred_sources(baseline: Baseline, folder: Path, list_runs: ListRuns) -> Baseline:
    """Give each row the commit of the first run that has its value."""
    rows = {metric.name: metric for metric in baseline.metrics}
    inferred: dict[str, Source] = {}
    for run in _candidate_runs(baseline, folder, list_runs):
        sources = sources_in(run)
        for row, name in match_rows(rows, sources).items():
            if not is_typed(rows[row], sources[name]):
                # The noise is left out, since version 0.1 may have pooled several cases' samples.
                inferred.setdefault(row, Source(run.commit, run.dirty, sources[name].value))
        if len(inferred) == len(rows):
            break
    return replace(baseline, sources=inferred)


def _candidate_runs(baseline: Baseline, folder: Path, list_runs: ListRuns) -> Iterator[Run]:
    """Yield the baseline's own run, then those that `update-baseline --metric` may have used."""
    if not baseline.started:
        return
    with suppress(NoteError):
        yield read_run(folder / f"{baseline.source}.md")
    later_runs = [run for run in list_runs() if run.started and run.started >= baseline.started]
    for run in later_runs[:_MAX_RUNS_SEARCHED]:
        if run.path:
            with suppress(NoteError):
                yield read_run(run.path)
