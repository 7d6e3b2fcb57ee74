"""The `list` command: a project's benchmarks and their last runs."""

from collections.abc import Sequence

from agmo_bench.history.timeline import Entry, experiment_names
from agmo_bench.model import Run
from agmo_bench.report.history import Listing
from agmo_bench.settings.place import Place
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.index import read_run_summaries


def list_benchmarks(place: Place, last: int | None) -> list[Listing]:
    """List each benchmark that has a run or a baseline, with its `last` runs or else all."""
    folders = [Folder(place)]
    if not place.name:
        folders += folders[0].named_benchmarks()

    listings = []
    for folder in folders:
        entries = folder.index()
        has_baseline = folder.place.baseline.exists()
        if not entries and not has_baseline:
            continue
        runs = _read_runs(folder, entries[-last:] if last else entries)
        experiments = experiment_names(entries)
        listings.append(Listing(folder.place.name, has_baseline, len(entries), runs, experiments))
    return listings


def _read_runs(folder: Folder, entries: Sequence[Entry]) -> list[Run]:
    """Read runs for a listing. One whose table is unreadable is listed without its metrics."""
    runs = []
    results = read_run_summaries(folder.place, entries, with_evidence=False)
    for entry, result in zip(entries, results, strict=True):
        run = result if isinstance(result, Run) else folder.run_without_metrics(entry.name)
        if run:
            runs.append(run)
    return runs
