"""What `--rename OLD=NEW` asks for, checked against the baseline and the run."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from agmo_bench.errors import BenchError, NoteError, WrongUsage
from agmo_bench.model import Run
from agmo_bench.rows.matching import match_names
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format.run_note import read_run


def _among(name: str, names: Collection[str]) -> str | None:
    return match_names([name.strip()], names).get(name.strip())


def _printed_names(run: Run) -> dict[str, str]:
    """The rows that followed a figure of another name, by that name."""
    return {
        p.spots[0].name: row
        for row, p in run.readout.positions.items()
        if len(p.spots) == 1 and p.spots[0].name
    }


def _was_measured(name: str, folder: Folder) -> str | None:
    for entry in reversed(folder.entries()):
        with suppress(NoteError):
            if entry.path and (
                found := _among(name, [metric.name for metric in read_run(entry.path).metrics])
            ):
                return found
    return None


def _pair(request: str, rows: Collection[str], run: Run, folder: Folder) -> tuple[str, str]:
    """Either name may hold an = of its own. OLD may have lost its row in an earlier update."""
    splits = [(request[:at], request[at + 1 :]) for at, char in enumerate(request) if char == "="]
    splits = [(old, new) for old, new in splits if old.strip() and new.strip()]
    if not splits:
        raise WrongUsage(
            f"--rename takes OLD=NEW, such as --rename 'load=ingest', and not {request!r}."
        )
    measured = [metric.name for metric in run.metrics]
    followed = _printed_names(run)
    fitting = [(old, name) for old, new in splits if (name := _among(new, {*measured, *followed}))]
    if not fitting:
        raise BenchError(
            f"--rename {request}: the run has no metric of the new name. "
            "`agmo-bench compare` shows the names. "
            "To give a row a name that is not printed, type over its name in baseline.md."
        )
    known = [(row, new) for old, new in fitting if (row := _among(old, rows))]
    known = known or [(name, new) for old, new in fitting if (name := _was_measured(old, folder))]
    if not known:
        raise BenchError(
            f"--rename {request}: neither the baseline nor any run has a metric of the old name."
        )
    old, new = known[0]
    if old == new:
        raise WrongUsage(
            f"--rename {request}: the row has that name already. Give OLD=NEW, or leave it out."
        )
    if followed.get(new) != old and (_among(old, measured) or new not in measured):
        raise BenchError(
            f"--rename {request}: the run measures these as two metrics, "
            "so one is not the other's past."
        )
    return old, new


def requested_renames(
    requests: Sequence[str], rows: Collection[str], run: Run, folder: Folder
) -> dict[str, str]:
    """The new name for each old one."""
    pairs = dict.fromkeys(_pair(request, rows, run, folder) for request in requests)
    renames = dict(pairs.keys())
    if len(set(renames.values())) < len(pairs):
        raise WrongUsage("Each name may stand in only one --rename.")
    return renames
