"""A project's benchmarks and their last runs."""

from agmo_bench.report.history import Listing
from agmo_bench.settings.place import Place
from agmo_bench.vault.folder import Folder


def list_benchmarks(place: Place, last: int | None) -> list[Listing]:
    """Only the `last` runs of each are opened."""
    own, listings = Folder(place), []
    for folder in [own] if place.name else [own, *own.named()]:
        index, has_baseline = folder.index(), folder.place.baseline.exists()
        runs = [run for entry in index[-(last or 0) :] if (run := folder.entry(entry.name))]
        if index or has_baseline:
            listings.append(Listing(folder.place.name, has_baseline, len(index), runs))
    return listings
