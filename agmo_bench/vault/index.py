"""List the runs among a folder's notes, and read their values, through the cache.

A note is opened only if it has changed since it was last read. The cache holds an index with an
`Entry` for every run, and a summary of each run that was read.
"""

import os
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from agmo_bench.errors import NoteError
from agmo_bench.history.timeline import Entry, entry_of
from agmo_bench.judge.samples import harness_noise
from agmo_bench.model import About, Baseline, CaseScore, Direction, Judgement, Metric, Run, Source
from agmo_bench.settings.place import Place
from agmo_bench.units import median
from agmo_bench.vault import files
from agmo_bench.vault.cache import Cache, is_settled, version_of
from agmo_bench.vault.format.evidence import evidence_fields, parse_evidence
from agmo_bench.vault.format.frontmatter import Frontmatter
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.results import CONFLICT_START
from agmo_bench.vault.format.run_note import is_ticked, parse_run, run_from_properties
from agmo_bench.vault.format.sources import read_about

# The indexes' keys in the cache. No note's name starts with a slash.
FULL_INDEX = "/"
RECENT_INDEX = "/recent"
# A note's name with a date or a time, and no title of a person's.
_UNTITLED_NAME = re.compile(r"\d{4}-\d\d-\d\d(?:[-_ T.\dZ]*|-\d{6}-\S+)\.md")
# An index is saved once a new note was read for this many of its rows. A large one is slower to
# save than a few notes are to read again.
_ROWS_PER_NEW_NOTE = 500
_MAX_RUNS_IN_MEMORY = 500
# By folder, name and version. The recent runs are read to judge, and again for the dashboard.
_already_read: dict[tuple[Path, str, str | None], Run] = {}


# The index


def read_run_properties(path: Path) -> Run | None:
    """Read a run without its metrics, or return None for a note that is ignored or no run.

    An unreadable note counts as a run, so that its error is reported when it is needed.
    """
    try:
        text = files.read_text(path)
    except NoteError:
        return run_from_properties({}, path)
    frontmatter = Frontmatter(text)
    properties = frontmatter.properties
    if is_ticked(properties.get("bench_ignore")) and CONFLICT_START not in frontmatter.block:
        return None
    is_marked_as_run = _UNTITLED_NAME.fullmatch(path.name) or properties.get("type") == "benchmark"
    if not is_marked_as_run and Outline(text).section("Results") is None:
        return None
    return run_from_properties(properties, path, about=read_about(text))


def read_index(place: Place, names: Iterable[str], key: str) -> list[Entry]:
    """List the runs among these notes, in the order of their start. `key` names the index."""
    cache = Cache(place)
    # A row is a note's version, followed by the fields of its entry if it is a run.
    old_rows: dict[str, list[Any]] = cache.get([key]).get(key, {})
    new_rows = {}
    entries = []
    read_count = 0
    folder = place.folder
    prefix = f"{folder}{os.sep}"
    for name in names:
        row = old_rows.get(name)
        version = _settled_version(prefix + name, row[0] if row else None)
        if row is None or row[0] != version:
            row = [version, *_entry_fields(folder / name)]
            if version and os.access(prefix + name, os.R_OK):
                new_rows[name] = row
                read_count += 1
        elif version:
            new_rows[name] = row
        if len(row) > 1:
            entries.append(Entry._make(row[1:]))

    removed = old_rows.keys() - new_rows.keys()
    is_worth_saving = read_count * _ROWS_PER_NEW_NOTE > len(new_rows)
    if removed or is_worth_saving:
        cache.put({key: new_rows}, deleted_keys=removed if key == FULL_INDEX else ())
    return sorted(entries, key=lambda entry: (entry.started, len(entry.name), entry.name))


def _entry_fields(path: Path) -> Sequence[object]:
    """Read the fields of a note's `Entry`, or none if it is no run with a date."""
    run = read_run_properties(path)
    if run is None or run.started is None:
        return ()
    return entry_of(run, path.name)


def _settled_version(path: str, cached_version: str | None = None) -> str | None:
    """Return a file's version, or None if it is missing or too new to be cached."""
    try:
        status = os.stat(path)  # noqa: PTH116 (10,000 Path objects are slow)
    except OSError:
        return None
    version = version_of(status)
    if version == cached_version or is_settled(status):  # only a settled version is ever cached
        return version
    return None


# Summaries of runs


def read_run_summaries(
    place: Place, entries: Sequence[Entry], with_evidence: bool = True
) -> list[Run | NoteError]:
    """Read runs through the cache: their properties and values, but not their rules.

    A note that cannot be read gives its error. Without their evidence, runs are read faster but
    cannot be judged.
    """
    if len(_already_read) > _MAX_RUNS_IN_MEMORY:
        _already_read.clear()
    folder = place.folder
    versions = {entry.name: _settled_version(f"{folder}{os.sep}{entry.name}") for entry in entries}
    unread = [name for name in versions if (folder, name, versions[name]) not in _already_read]
    cache = Cache(place)
    cached_summaries = cache.get(unread) if unread else {}
    new_summaries = {}
    runs: list[Run | NoteError] = []
    for name, version in versions.items():
        if run := _already_read.get((folder, name, version)):
            runs.append(run)
            continue
        summary = cached_summaries.get(name)
        if summary is None or summary["version"] != version:
            try:
                summary = _summarise_note(folder / name) | {"version": version}
            except NoteError as error:
                runs.append(error)
                continue
            if version:
                new_summaries[name] = summary
        run = _run_from_summary(summary, folder / name, with_evidence)
        if version and with_evidence:
            _already_read[folder, name, version] = run
        runs.append(run)
    cache.put(new_summaries)
    return runs


def _summarise_note(path: Path) -> dict[str, Any]:
    """Read a note into the JSON that the cache keeps of it."""
    text = files.read_text(path)
    run = parse_run(text, path)
    evidence = run.evidence
    sampled = [metric for metric in run.metrics if metric.samples]
    if evidence.runs == 1 and not run.reference:
        # These are a harness's own samples, which may be thousands. Only their noise is kept.
        noise = {metric.name: harness_noise(metric, evidence) for metric in sampled}
        evidence = evidence._replace(harness_noise=noise)
        sampled = []
    summary: dict[str, Any] = {
        "properties": Frontmatter(text).properties,
        "about": run.about,
        "rows": list(map(_metric_row, run.metrics)),
        "evidence": evidence_fields(evidence),
        "samples": {metric.name: _format_samples(metric) for metric in sampled},
    }
    if run.judgement:
        summary["judgement"] = [run.judgement.baseline, str(run.judgement.threshold)]
    if run.reference:
        summary["reference"] = [run.reference.commit, _reference_rows(run.reference)]
    return summary


def _metric_row(metric: Metric) -> list[object]:
    row: list[object] = [metric.name, str(metric.value), metric.unit, metric.better]
    if metric.cases or metric.floor:
        cases = [[case.name, case.version, _format_optional(case.score)] for case in metric.cases]
        row += [cases, _format_optional(metric.floor)]
    return row


def _reference_rows(reference: Baseline) -> list[list[str | None]]:
    rows = []
    for metric in reference.metrics:
        source = reference.source_of(metric.name)
        samples = _format_samples(metric)
        rows.append([metric.name, metric.unit, samples, source.commit, source.snapshot])
    return rows


def _format_samples(metric: Metric) -> str:
    return " ".join(map(str, metric.samples))


def _format_optional(number: Decimal | None) -> str | None:
    return None if number is None else str(number)


def _run_from_summary(summary: dict[str, Any], path: Path, with_evidence: bool) -> Run:
    samples = summary["samples"] if with_evidence else {}
    metrics = tuple(_parse_metric(samples.get(row[0], ""), *row) for row in summary["rows"])
    fields: dict[str, Any] = {"about": About(*summary["about"])}
    if "judgement" in summary:
        baseline, threshold = summary["judgement"]
        fields["judgement"] = Judgement(baseline, Decimal(threshold), "", "")
    if with_evidence and summary["evidence"]:
        reference = _parse_reference(*summary["reference"]) if "reference" in summary else None
        fields["evidence"] = parse_evidence(summary["evidence"], reference)
    return run_from_properties(summary["properties"], path, metrics, **fields)


def _parse_metric(
    samples: str,
    name: str,
    value: str,
    unit: str,
    better: Direction,
    cases: Sequence[Any] = (),
    floor: str | None = None,
) -> Metric:
    """Make a metric from its samples and the fields of its `_metric_row`."""
    if not (samples or cases or floor):  # a shortcut, since this runs for every row of every run
        return Metric(name, Decimal(value), unit, better)
    scores = [CaseScore(case, version, _parse_optional(score)) for case, version, score in cases]
    return Metric(
        name,
        Decimal(value),
        unit,
        better,
        samples=_parse_samples(samples),
        cases=tuple(scores),
        floor=_parse_optional(floor),
    )


def _parse_reference(commit: str | None, rows: Sequence[Sequence[str]]) -> Baseline:
    metrics = []
    sources = {}
    for name, unit, samples_text, row_commit, snapshot in rows:
        samples = _parse_samples(samples_text)
        metrics.append(Metric(name, median(samples), unit, samples=samples))
        sources[name] = Source(row_commit, snapshot=snapshot)
    return Baseline(tuple(metrics), commit=commit, sources=sources)


def _parse_samples(text: str) -> tuple[Decimal, ...]:
    return tuple(map(Decimal, text.split()))


def _parse_optional(text: str | None) -> Decimal | None:
    return Decimal(text) if text else None
