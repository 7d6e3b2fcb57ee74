"""A project's benchmarks and their last runs."""

from agmo_bench.history.timeline import experiments_among
from agmo_bench.model import Run
from agmo_bench.report.history import Listing
from agmo_bench.settings.place import Place
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.index import read_briefly


def list_benchmarks(place: Place, last: int | None) -> list[Listing]:
    """List each benchmark with its `last` runs. An unreadable run is listed without its metrics."""
    own = Folder(place)
    listings = []
    for folder in [own] if place.name else [own, *own.named()]:
        index = folder.index()
        shown = index[-(last or 0) :]
        briefs = read_briefly(folder.place, shown, with_evidence=False)
        runs = [
            brief if isinstance(brief, Run) else folder.entry(entry.name)
            for entry, brief in zip(shown, briefs, strict=True)
        ]
        has_baseline = folder.place.baseline.exists()
        if index or has_baseline:
            readable = list(filter(None, runs))
            experiments = experiments_among(index)
            listings.append(
                Listing(folder.place.name, has_baseline, len(index), readable, experiments)
            )
    return listings
