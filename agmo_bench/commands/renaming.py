"""Parse `update-baseline --rename OLD=NEW`, and check it against the baseline and the run."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from agmo_bench.errors import BenchError, NoteError, WrongUsage
from agmo_bench.model import Run
from agmo_bench.rows.matching import match_names
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format.run_note import read_run


def requested_renames(
    requests: Sequence[str], rows: Collection[str], run: Run, folder: Folder
) -> dict[str, str]:
    """Return the new name for each old one. `rows` are the names in the baseline."""
    pairs = [_resolve_request(request, rows, run, folder) for request in requests]
    renames = dict(pairs)
    if len(set(renames.values())) < len(set(pairs)):
        raise WrongUsage("Two --rename options share a name. Use each name only once.")
    return renames


def _resolve_request(
    request: str, rows: Collection[str], run: Run, folder: Folder
) -> tuple[str, str]:
    """Return the old and the new name that one --rename means, spelled as the notes spell them."""
    measured = [metric.name for metric in run.metrics]
    row_by_printed_name = _rows_by_printed_name(run)
    candidates = []
    for typed_old, typed_new in _possible_splits(request):
        if new_name := _find_name(typed_new, {*measured, *row_by_printed_name}):
            candidates.append((typed_old, new_name))
    if not candidates:
        raise BenchError(
            f"--rename {request}: the run has no metric of the new name. "
            "`agmo-bench compare` shows the names. "
            "To give a row a name that is not printed, type over its name in baseline.md."
        )

    pair = _first_with_old_name(candidates, lambda name: _find_name(name, rows))
    if pair is None:  # OLD may have lost its row in an earlier update
        pair = _first_with_old_name(candidates, lambda name: _find_name_in_runs(name, folder))
    if pair is None:
        raise BenchError(
            f"--rename {request}: neither the baseline nor any run has a metric of the old name."
        )

    old, new = pair
    if old == new:
        raise WrongUsage(
            f"--rename {request}: the row has that name already. Give OLD=NEW, or leave it out."
        )
    old_follows_new = row_by_printed_name.get(new) == old
    new_replaces_old = new in measured and not _find_name(old, measured)
    if not (old_follows_new or new_replaces_old):
        raise BenchError(
            f"--rename {request}: the run measures these as two separate metrics, so this is no "
            "rename. Check the names with `agmo-bench compare`, or leave out --rename."
        )
    return old, new


def _possible_splits(request: str) -> list[tuple[str, str]]:
    """List every way to read OLD=NEW, since either name may hold an = of its own."""
    splits = []
    for index, char in enumerate(request):
        old = request[:index].strip()
        new = request[index + 1 :].strip()
        if char == "=" and old and new:
            splits.append((old, new))
    if not splits:
        raise WrongUsage(
            f"--rename takes OLD=NEW, such as --rename 'load=ingest', and not {request!r}."
        )
    return splits


def _first_with_old_name(
    candidates: Sequence[tuple[str, str]], find: Callable[[str], str | None]
) -> tuple[str, str] | None:
    """Return the first (old, new) pair whose old name `find` knows, in the spelling it returns."""
    for typed_old, new in candidates:
        if old := find(typed_old):
            return old, new
    return None


def _find_name(name: str, names: Collection[str]) -> str | None:
    """Return the one of `names` that a typed name matches."""
    return match_names([name], names).get(name)


def _find_name_in_runs(name: str, folder: Folder) -> str | None:
    """Look for a typed name among the metrics of all saved runs, newest first."""
    for entry in reversed(folder.runs_without_metrics()):
        if entry.path is None:
            continue
        with suppress(NoteError):
            metrics = read_run(entry.path).metrics
            if match := _find_name(name, [metric.name for metric in metrics]):
                return match
    return None


def _rows_by_printed_name(run: Run) -> dict[str, str]:
    """Return the rows that follow a figure with another name, keyed by that name."""
    rows = {}
    for row, position in run.readout.positions.items():
        if len(position.spots) == 1 and position.spots[0].name:
            rows[position.spots[0].name] = row
    return rows
