"""What a file or a folder holds for `import`, and which benchmark each run belongs to.

Nothing is written here.
"""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from agmo_bench.context import Context
from agmo_bench.errors import NoteError, listed
from agmo_bench.extract.guidance import Guidance
from agmo_bench.extract.pipeline import extract
from agmo_bench.extract.recorded import recorded_run
from agmo_bench.extract.trackers.action_history import read_action_history
from agmo_bench.extract.trackers.asv_results import (
    AsvResult,
    is_asv_result,
    read_asv_result,
    read_benchmarks,
)
from agmo_bench.model import Run
from agmo_bench.report.figures import counted
from agmo_bench.settings.names import fit_name
from agmo_bench.settings.options import MAX_OUTPUT
from agmo_bench.settings.place import Place
from agmo_bench.text import decode
from agmo_bench.vault import files

IMPORTED_NOTES = "*-import-*.md"
_ASV_CATALOGUES = ("benchmarks.json", "machine.json")
_FROM_ASV = "Imported from asv: "
_LONGEST_NAME = 80


class IncomingRun(NamedTuple):
    place: Place
    run: Run
    identity: object  # what makes it the same run, however often and wherever it is imported
    output: bytes = b""


class Overrides(NamedTuple):
    """On the command line."""

    date: datetime | None
    commit: str | None


def read_incoming(
    paths: Sequence[Path], given: Overrides, guidance: Guidance, context: Context
) -> list[IncomingRun]:
    of_asv = [file for path in paths for file in _asv_files(path, context)]
    if of_asv and any(given):
        context.warn(
            "asv's results have their own dates and commits, "
            "so --date and --commit were not used for them."
        )
    incoming = list(_from_asv(of_asv, context))
    for path in paths:
        if not (path.is_dir() or path in of_asv or (of_asv and path.name in _ASV_CATALOGUES)):
            incoming += _from_file(path, given, guidance, context)
    chosen = []
    for one in incoming:
        if metrics := tuple(metric for metric in one.run.metrics if guidance.wants(metric.name)):
            chosen.append(one._replace(run=replace(one.run, metrics=metrics)))
    machines = {one.run.cpu or one.run.host for one in chosen if one.output} - {None}
    if len(machines) > 1:
        context.warn(
            f"These files come from several machines ({listed(sorted(map(str, machines)), 3)}), "
            "and now form one "
            "history. To keep them apart, import each machine's under a --name of its own."
        )
    return chosen


def _text(data: bytes, context: Context) -> str:
    return context.secrets.mask(decode(data, "replace"))


def _from_file(
    path: Path, given: Overrides, guidance: Guidance, context: Context
) -> Iterator[IncomingRun]:
    data = files.read_bytes(path, MAX_OUTPUT)
    try:
        history = read_action_history(_text(data, context))
    except ValueError as error:
        raise NoteError(
            path, f"a damaged github-action-benchmark history ({error}). Nothing was imported."
        ) from None
    if history is None:
        yield _from_output(path, data, given, guidance, context)
        return
    context.warn(*history.warnings)
    if any(given):
        context.warn(
            f"{path.name} has its own dates and commits, "
            "so --date and --commit were not used for it."
        )
    names: list[str] = []
    for suite, runs in history.suites.items():
        name = fit_name(f"{context.place.name or ''} {suite}") or "suite"
        names.append(
            name if name.casefold() not in map(str.casefold, names) else f"{name} {len(names) + 1}"
        )
        home = replace(context.place, name=names[-1]) if len(history.suites) > 1 else context.place
        yield from (IncomingRun(home, run, (suite, str(run.started), run.commit)) for run in runs)


def _from_output(
    path: Path, data: bytes, given: Overrides, guidance: Guidance, context: Context
) -> IncomingRun:
    found = extract(data, guidance=guidance, secrets=context.secrets)
    context.warn(*found.warnings)
    if not found.metrics:
        raise NoteError(
            path,
            "no metric was found, and nothing was imported. "
            "Try it with `agmo-bench parse --verbose`.",
        )
    run = recorded_run(data, context.secrets)
    if given.commit and not (run.commit or "").startswith(given.commit):
        if run.commit:
            context.warn(
                f"{path.name} records the commit {run.commit[:12]}, "
                "and --commit was used in its place."
            )
        run = replace(run, commit=given.commit, committed=None, branch=None)
    started = given.date or run.started or datetime.fromtimestamp(path.stat().st_mtime)
    run = replace(
        run,
        metrics=found.metrics,
        started=started.astimezone(started.tzinfo),
        remark=f"Imported from {path.name}",
    )
    identity = hashlib.sha256(data).hexdigest(), given.date and given.date.isoformat(), given.commit
    return IncomingRun(context.place, run, identity, data)


def _asv_files(path: Path, context: Context) -> list[Path]:
    """List the result files of an asv folder or of one machine's folder, or the file itself if it
    is one.
    """
    if not path.is_dir():
        return [path] if is_asv_result(_text(files.read_bytes(path, MAX_OUTPUT), context)) else []
    machines = sorted(
        file.parent for pattern in ("machine.json", "*/machine.json") for file in path.glob(pattern)
    )
    if (path / "benchmarks.json").exists():
        machines = sorted(folder for folder in path.iterdir() if folder.is_dir())
    found = [
        file
        for folder in machines
        for file in sorted(folder.glob("[!.]*.json"))
        if file.name != "machine.json"
    ]
    if not found:
        raise NoteError(
            path,
            "a folder with no asv results. "
            "Give the one that holds benchmarks.json, or name the files to import.",
        )
    return found


def _read_asv(paths: Iterable[Path], context: Context) -> Iterator[AsvResult]:
    catalogues: dict[Path, dict[str, dict[str, Any]]] = {}
    for path in paths:
        reading = catalogue = path.resolve().parent.parent / "benchmarks.json"
        try:
            if catalogue not in catalogues:
                catalogues[catalogue] = (
                    read_benchmarks(files.read_text(catalogue)) if catalogue.exists() else {}
                )
            reading = path
            yield read_asv_result(
                _text(files.read_bytes(path, MAX_OUTPUT), context), catalogues[catalogue]
            )
        except (ValueError, RecursionError) as error:
            raise NoteError(
                reading,
                f"a damaged asv file ({error}). Nothing was imported. Repair it, or move it away.",
            ) from None


def _from_asv(paths: Sequence[Path], context: Context) -> Iterator[IncomingRun]:
    results = list(_read_asv(paths, context))
    if failed := [name for result in results for name in result.failed]:
        context.warn(
            f"Left out {counted(len(failed), 'result')} that failed in asv: "
            f"{listed(sorted(set(failed)), 3)}."
        )
    if outdated := [name for result in results for name in result.outdated]:
        context.warn(
            f"Left out {counted(len(outdated), 'result')} of benchmarks whose code has changed "
            "since, as asv does: "
            f"{listed(sorted(set(outdated)), 3)}."
        )
    results = [result for result in results if result.run.metrics]
    homes = _asv_homes(
        list(dict.fromkeys(f"{result.run.host} {result.environment}" for result in results)),
        context,
    )
    for run, environment, _, _ in results:
        setting = f"{run.host} {environment}"
        yield IncomingRun(
            homes[setting],
            replace(run, remark=_FROM_ASV + setting),
            (setting, str(run.started), run.commit),
        )


def _asv_homes(settings: Sequence[str], context: Context) -> dict[str, Place]:
    """Choose the benchmark for each of asv's machines and environments.

    A benchmark holds the results of one machine and environment, also when they are imported one
    after another.
    """
    place = context.place
    folder = context.folder
    earlier = (
        (folder.entry(path.name) for path in folder.path.glob(IMPORTED_NOTES)) if settings else ()
    )
    owner = next(
        (run.remark for run in earlier if run and run.remark and run.remark.startswith(_FROM_ASV)),
        None,
    )
    homes = {}
    for setting in settings:
        whole = f"{place.name or ''} {setting}".strip()
        name = fit_name(whole[:_LONGEST_NAME])
        own = replace(
            place, name=name if name == whole else f"{name} {zlib.crc32(whole.encode()):08x}"
        )
        is_alone = len(settings) == 1 and owner is None and not own.folder.exists()
        homes[setting] = place if is_alone or owner == _FROM_ASV + setting else own
    if any(home != place for home in homes.values()):
        context.warn(
            "Each machine and environment is a benchmark of its own. "
            "Give its name to `run --name` to continue it."
        )
    return homes
