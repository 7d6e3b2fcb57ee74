"""Which notes of a folder are runs, and what they hold.

A note is opened only if it changed since it was last read.
"""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from agmo_bench.errors import NoteError
from agmo_bench.history.timeline import Entry, entry_of
from agmo_bench.judge.samples import harness_noise
from agmo_bench.model import About, Baseline, CaseScore, Judgement, Metric, Run, Source
from agmo_bench.settings.place import Place
from agmo_bench.units import median
from agmo_bench.vault import files
from agmo_bench.vault.cache import Cache, is_settled, version_of
from agmo_bench.vault.format.evidence import evidence_fields, evidence_from
from agmo_bench.vault.format.frontmatter import Frontmatter
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.results import CONFLICT_START
from agmo_bench.vault.format.run_note import described_run, is_ticked, parse_run
from agmo_bench.vault.format.sources import read_about

_UNTITLED = re.compile(r"\d{4}-\d\d-\d\d(?:[-_ T.\dZ]*|-\d{6}-\S+)\.md")
_ROWS_FOR_A_NOTE = 500  # a large index is slower to save than a few new notes are to read again
# The indexes' keys in the cache, which no note's name can be.
ALL = "/"
RECENT = "/recent"
# A run reads its recent runs to be judged, and again for the dashboard. By folder, name and
# version.
_already_read: dict[tuple[Path, str, str | None], Run] = {}
_MOST_KEPT = 500


def run_in(path: Path) -> Run | None:
    """Read a run without its metrics.

    None for a note that is ignored or a person's own. An unreadable one is a run, and is named when
    it is wanted.
    """
    try:
        text = files.read_text(path)
    except NoteError:
        return described_run({}, path)
    front = Frontmatter(text)
    properties = front.properties
    is_run = (
        _UNTITLED.fullmatch(path.name)
        or properties.get("type") == "benchmark"
        or Outline(text).section("Results")
    )
    is_ignored = is_ticked(properties.get("bench_ignore")) and CONFLICT_START not in front.block
    if not is_run or is_ignored:
        return None
    return replace(described_run(properties, path), about=read_about(text))


def _entry(path: Path) -> Entry | None:
    run = run_in(path)
    if run is None or run.started is None:
        return None
    return entry_of(run, path.name)


def _version(path: str, kept: str | None = None) -> str | None:
    """Give a file's version, or None while it is too new to be cached.

    A version that was kept had settled.
    """
    try:
        status = os.stat(path)  # noqa: PTH116 (10,000 Path objects are slow)
    except OSError:
        return None
    version = version_of(status)
    return version if version == kept or is_settled(status) else None


def read_index(place: Place, names: Iterable[str], key: str) -> list[Entry]:
    """The runs among these notes, by their start."""
    cache = Cache(place)
    folder = place.folder
    before: dict[str, list[Any]] = cache.get([key]).get(key, {})
    after = {}
    entries = []
    prefix = f"{folder}{os.sep}"
    learned = 0
    for name in names:
        row = before.get(name)
        version = _version(prefix + name, row[0] if row else None)
        if row is None or row[0] != version:
            row = [version, *(_entry(folder / name) or ())]
            version = version if os.access(prefix + name, os.R_OK) else None
            learned += version is not None
        if version:
            after[name] = row
        if len(row) > 1:
            entries.append(Entry._make(row[1:]))
    gone = before.keys() - after.keys()
    if gone or learned * _ROWS_FOR_A_NOTE > len(after):
        cache.put({key: after}, gone=gone if key == ALL else ())
    return sorted(entries, key=lambda entry: (entry.started, len(entry.name), entry.name))


def read_briefly(
    place: Place, entries: Sequence[Entry], with_evidence: bool = True
) -> list[Run | NoteError]:
    """Read runs through the cache: their properties and values, but not their rules.

    Without the evidence they are read faster, and cannot be judged.
    """
    if len(_already_read) > _MOST_KEPT:
        _already_read.clear()
    folder = place.folder
    keys = {e.name: (folder, e.name, _version(f"{folder}{os.sep}{e.name}")) for e in entries}
    unread = [name for name, key in keys.items() if key not in _already_read]
    cache = Cache(place)
    known = cache.get(unread) if unread else {}
    learned = {}
    runs: list[Run | NoteError] = []
    for name, key in keys.items():
        if key in _already_read:
            runs.append(_already_read[key])
            continue
        version = key[2]
        record = known.get(name)
        if record is None or record["version"] != version:
            try:
                record = _record_of(folder / name) | {"version": version}
            except NoteError as error:
                runs.append(error)
                continue
            if version:
                learned[name] = record
        run = _run_from(record, folder / name, with_evidence)
        if version and with_evidence:
            _already_read[key] = run
        runs.append(run)
    cache.put(learned)
    return runs


def _record_of(path: Path) -> dict[str, Any]:
    text = files.read_text(path)
    run = parse_run(text, path)
    record = {
        "properties": Frontmatter(text).properties,
        "about": run.about,
        "rows": list(map(_row, run.metrics)),
    }
    return record | _evidence_record(run)


def _evidence_record(run: Run) -> dict[str, Any]:
    """Give a run's evidence as the cache keeps it.

    Of a harness's own samples, which may be thousands, only their noise is kept.
    """
    evidence = run.evidence
    samples = {metric.name: _sample_text(metric) for metric in run.metrics if metric.samples}
    if evidence.runs == 1 and not run.reference:
        noise = {m.name: harness_noise(m, evidence) for m in run.metrics if m.samples}
        evidence = evidence._replace(harness_noise=noise)
        samples = {}
    record: dict[str, Any] = {"evidence": evidence_fields(evidence), "samples": samples}
    if run.judgement:
        record["judgement"] = [run.judgement.baseline, str(run.judgement.threshold)]
    if old := run.reference:
        rows = []
        for metric in old.metrics:
            source = old.source_of(metric.name)
            rows.append(
                [metric.name, metric.unit, _sample_text(metric), source.commit, source.snapshot]
            )
        record["reference"] = [old.commit, rows]
    return record


def _sample_text(metric: Metric) -> str:
    return " ".join(map(str, metric.samples))


def _samples(text: str) -> tuple[Decimal, ...]:
    return tuple(map(Decimal, text.split()))


def _run_from(record: dict[str, Any], path: Path, with_evidence: bool) -> Run:
    fields: dict[str, Any] = {"about": About(*record["about"])}
    texts = record["samples"] if with_evidence else {}
    rows = record["rows"]
    fields["metrics"] = tuple(_metric(texts.get(row[0], ""), *row) for row in rows)
    if "judgement" in record:
        baseline, threshold = record["judgement"]
        fields["judgement"] = Judgement(baseline, Decimal(threshold), "", "")
    if with_evidence and record["evidence"]:
        reference = _reference(*record["reference"]) if "reference" in record else None
        fields["evidence"] = evidence_from(record["evidence"], reference)
    return described_run(record["properties"], path, **fields)


def _reference(commit: str | None, rows: Sequence[Sequence[str]]) -> Baseline:
    metrics = []
    sources = {}
    for name, unit, text, its_commit, snapshot in rows:
        samples = _samples(text)
        metrics.append(Metric(name, median(samples), unit, samples=samples))
        sources[name] = Source(its_commit, snapshot=snapshot)
    return Baseline(tuple(metrics), commit=commit, sources=sources)


def _row(metric: Metric) -> list[object]:
    row: list[object] = [metric.name, str(metric.value), metric.unit, metric.better]
    cases = [
        [case.name, case.version, None if case.score is None else str(case.score)]
        for case in metric.cases
    ]
    return (
        [*row, cases, None if metric.floor is None else str(metric.floor)]
        if cases or metric.floor
        else row
    )


def _metric(
    samples: str,
    name: str,
    value: str,
    unit: str,
    better: Any,
    cases: Sequence[Any] = (),
    floor: str | None = None,
) -> Metric:
    if not (samples or cases or floor):
        return Metric(name, Decimal(value), unit, better)
    scores = tuple(
        CaseScore(case, version, score and Decimal(score)) for case, version, score in cases
    )
    least = Decimal(floor) if floor else None
    return Metric(name, Decimal(value), unit, better, _samples(samples), cases=scores, floor=least)
