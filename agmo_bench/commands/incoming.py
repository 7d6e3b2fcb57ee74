"""Read the runs in the files that `import` is given, and choose the benchmark for each.

A file is a saved output, a github-action-benchmark history or an asv result. Nothing is written.
"""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from agmo_bench.context import Context
from agmo_bench.errors import NoteError, join_names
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
from agmo_bench.report.formatting import pluralised
from agmo_bench.settings.names import to_folder_name
from agmo_bench.settings.options import MAX_OUTPUT
from agmo_bench.settings.place import Place
from agmo_bench.text import decode
from agmo_bench.vault import files
from agmo_bench.vault.folder import Folder

IMPORTED_NOTES = "*-import-*.md"
_ASV_METADATA_FILES = ("benchmarks.json", "machine.json")
_ASV_REMARK_START = "Imported from asv: "
_MAX_NAME_LENGTH = 80


class IncomingRun(NamedTuple):
    """A run that is to be imported, and the benchmark that it goes to."""

    place: Place
    run: Run
    identity: object  # what makes it the same run, however often and wherever it is imported
    output: bytes = b""  # only of a saved output


class Overrides(NamedTuple):
    """The values of --date and --commit."""

    date: datetime | None
    commit: str | None


def read_incoming(
    paths: Sequence[Path], overrides: Overrides, guidance: Guidance, context: Context
) -> list[IncomingRun]:
    """Read every run in these files and folders, with the metrics that --only and --skip leave."""
    asv_files = []
    for path in paths:
        asv_files += _find_asv_files(path, context)
    if asv_files and any(overrides):
        context.warn(
            "asv's results have their own dates and commits, "
            "so --date and --commit were not used for them."
        )
    incoming = _read_asv_runs(asv_files, context)
    for path in paths:
        is_asv_metadata = bool(asv_files) and path.name in _ASV_METADATA_FILES
        if not (path.is_dir() or path in asv_files or is_asv_metadata):
            incoming += _read_file(path, overrides, guidance, context)

    wanted = []
    for item in incoming:
        metrics = tuple(metric for metric in item.run.metrics if guidance.wants(metric.name))
        if metrics:
            wanted.append(item._replace(run=replace(item.run, metrics=metrics)))
    _warn_of_several_machines(wanted, context)
    return wanted


def _warn_of_several_machines(incoming: Sequence[IncomingRun], context: Context) -> None:
    machines = {item.run.cpu or item.run.host for item in incoming if item.output}
    names = sorted(name for name in machines if name is not None)
    if len(names) > 1:
        context.warn(
            f"These files come from several machines ({join_names(names, 3)}), and now form one "
            "history. To keep them apart, import each machine's under a --name of its own."
        )


def _masked_text(data: bytes, context: Context) -> str:
    return context.secrets.mask(decode(data, "replace"))


def _read_file(
    path: Path, overrides: Overrides, guidance: Guidance, context: Context
) -> list[IncomingRun]:
    """Read a github-action-benchmark history, or else a saved output."""
    data = files.read_bytes(path, MAX_OUTPUT)
    try:
        history = read_action_history(_masked_text(data, context))
    except ValueError as error:
        raise NoteError(
            path, f"a damaged github-action-benchmark history ({error}). Nothing was imported."
        ) from None
    if history is None:
        return [_read_saved_output(path, data, overrides, guidance, context)]

    context.warn(*history.warnings)
    if any(overrides):
        context.warn(
            f"{path.name} has its own dates and commits, "
            "so --date and --commit were not used for it."
        )
    places = _places_for_suites(list(history.suites), context.place)
    incoming = []
    for suite, runs in history.suites.items():
        for run in runs:
            identity = (suite, str(run.started), run.commit)
            incoming.append(IncomingRun(places[suite], run, identity))
    return incoming


def _places_for_suites(suites: Sequence[str], place: Place) -> dict[str, Place]:
    """Choose the benchmark for each suite of a history. Of several, each gets one of its own."""
    if len(suites) == 1:
        return {suites[0]: place}
    places = {}
    taken_names = set()
    for number, suite in enumerate(suites, start=1):
        name = to_folder_name(f"{place.name or ''} {suite}") or "suite"
        if name.casefold() in taken_names:
            name = f"{name} {number}"
        taken_names.add(name.casefold())
        places[suite] = replace(place, name=name)
    return places


def _read_saved_output(
    path: Path, data: bytes, overrides: Overrides, guidance: Guidance, context: Context
) -> IncomingRun:
    """Make a run of a benchmark's output, with the date and the commit that the output records."""
    extraction = extract(data, guidance=guidance, secrets=context.secrets)
    context.warn(*extraction.warnings)
    if not extraction.metrics:
        raise NoteError(
            path,
            "no metric was found, and nothing was imported. "
            "Try it with `agmo-bench parse --verbose`.",
        )

    run = recorded_run(data, context.secrets)
    if overrides.commit and not (run.commit or "").startswith(overrides.commit):
        if run.commit:
            context.warn(
                f"{path.name} records the commit {run.commit[:12]}, "
                "and --commit was used in its place."
            )
        run = replace(run, commit=overrides.commit, committed=None, branch=None)
    started = overrides.date or run.started or datetime.fromtimestamp(path.stat().st_mtime)
    run = replace(
        run,
        metrics=extraction.metrics,
        started=started.astimezone(started.tzinfo),  # a time without a zone is local
        remark=f"Imported from {path.name}",
    )

    given_date = overrides.date.isoformat() if overrides.date else None
    identity = (hashlib.sha256(data).hexdigest(), given_date, overrides.commit)
    return IncomingRun(context.place, run, identity, data)


# asv


def _find_asv_files(path: Path, context: Context) -> list[Path]:
    """List the asv results at a path: a results folder, one machine's folder, or one file."""
    if not path.is_dir():
        text = _masked_text(files.read_bytes(path, MAX_OUTPUT), context)
        return [path] if is_asv_result(text) else []

    if (path / "benchmarks.json").exists():
        machine_folders = [folder for folder in path.iterdir() if folder.is_dir()]
    else:
        machine_files = [*path.glob("machine.json"), *path.glob("*/machine.json")]
        machine_folders = [file.parent for file in machine_files]
    result_files = []
    for folder in sorted(machine_folders):
        json_files = sorted(folder.glob("[!.]*.json"))
        result_files += [file for file in json_files if file.name != "machine.json"]
    if not result_files:
        raise NoteError(
            path,
            "a folder with no asv results. "
            "Give the one that holds benchmarks.json, or name the files to import.",
        )
    return result_files


def _read_asv_runs(paths: Sequence[Path], context: Context) -> list[IncomingRun]:
    """Make runs of asv's result files, and warn of the results that are left out."""
    if not paths:
        return []
    results = _parse_asv_files(paths, context)
    failed = []
    outdated = []
    for result in results:
        failed += result.failed
        outdated += result.outdated
    for names, reason in (
        (failed, "that failed in asv"),
        (outdated, "of benchmarks whose code has changed since, as asv does"),
    ):
        if names:
            distinct_names = join_names(sorted(set(names)), 3)
            context.warn(f"Left out {pluralised(len(names), 'result')} {reason}: {distinct_names}.")

    results = [result for result in results if result.run.metrics]
    platforms = [f"{result.run.host} {result.environment}" for result in results]
    places = _places_for_platforms(list(dict.fromkeys(platforms)), context)
    incoming = []
    for result, platform in zip(results, platforms, strict=True):
        run = replace(result.run, remark=_ASV_REMARK_START + platform)
        identity = (platform, str(run.started), run.commit)
        incoming.append(IncomingRun(places[platform], run, identity))
    return incoming


def _parse_asv_files(paths: Iterable[Path], context: Context) -> list[AsvResult]:
    """Parse result files, each with the benchmarks.json of its results folder."""
    catalogues: dict[Path, dict[str, dict[str, Any]]] = {}
    results = []
    for path in paths:
        catalogue_path = path.resolve().parent.parent / "benchmarks.json"
        if catalogue_path not in catalogues and catalogue_path.exists():
            with _reporting_damage_to(catalogue_path):
                catalogues[catalogue_path] = read_benchmarks(files.read_text(catalogue_path))
        with _reporting_damage_to(path):
            text = _masked_text(files.read_bytes(path, MAX_OUTPUT), context)
            results.append(read_asv_result(text, catalogues.get(catalogue_path, {})))
    return results


@contextmanager
def _reporting_damage_to(path: Path) -> Iterator[None]:
    """Turn a parse error into one that names the asv file."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise NoteError(
            path, f"a damaged asv file ({error}). Nothing was imported. Repair it, or move it away."
        ) from None


def _places_for_platforms(platforms: Sequence[str], context: Context) -> dict[str, Place]:
    """Choose the benchmark for each platform, which is one of asv's machines with one environment.

    A benchmark holds only one platform's results, even when several are imported one by one.
    """
    place = context.place
    imported_platform = _imported_platform(context.folder)
    places = {}
    for platform in platforms:
        own_place = replace(place, name=_platform_benchmark_name(platform, place))
        is_the_only_one = (
            len(platforms) == 1 and imported_platform is None and not own_place.folder.exists()
        )
        if is_the_only_one or platform == imported_platform:
            places[platform] = place
        else:
            places[platform] = own_place
    if any(chosen != place for chosen in places.values()):
        context.warn(
            "Each machine and environment is a benchmark of its own. "
            "Give its name to `run --name` to continue it."
        )
    return places


def _imported_platform(folder: Folder) -> str | None:
    """Return the platform whose asv results a benchmark holds already, if any."""
    for path in folder.path.glob(IMPORTED_NOTES):
        run = folder.run_without_metrics(path.name)
        if run and run.remark and run.remark.startswith(_ASV_REMARK_START):
            return run.remark.removeprefix(_ASV_REMARK_START)
    return None


def _platform_benchmark_name(platform: str, place: Place) -> str:
    """Name a platform's own benchmark. A name that had to be altered ends in a checksum."""
    full_name = f"{place.name or ''} {platform}".strip()
    name = to_folder_name(full_name[:_MAX_NAME_LENGTH])
    if name == full_name:
        return name
    return f"{name} {zlib.crc32(full_name.encode()):08x}"
