"""The Samples table, read back."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agmo_bench.errors import NoteError
from agmo_bench.model import Baseline, Metric, Run
from agmo_bench.report.escape import plain
from agmo_bench.report.samples import OTHER_SIDE, implied_samples
from agmo_bench.units import median, parse_number
from agmo_bench.vault.evidence import read_evidence
from agmo_bench.vault.outline import Outline, Table
from agmo_bench.vault.sources import read_sources


def _is_of_samples(keys: list[str]) -> bool:
    """Known by its columns, as its heading may be renamed.

    A Results table may have a person's column of that name.
    """
    return {"metric", "unit", "samples"} <= set(keys) and "value" not in keys


def _tables(outline: Outline) -> Iterator[Table]:
    for section in outline.sections:
        yield from section.tables
        if any(
            "samples" in line.lower()
            for line in outline.lines[section.start : section.end]
            if line[:1] == ">"
        ):
            yield from outline.folded_tables(section)


def with_samples(run: Run, outline: Outline, properties: dict[str, str], path: Path) -> Run:
    """Give a run its samples, its other side and the rest of its evidence."""
    commit = properties.get("bench_paired_commit")
    command = properties.get("bench_paired_command")
    ours: dict[str, Metric] = {}
    theirs: dict[str, Metric] = {}
    for table in _tables(outline):
        keys = table.keys()
        for row in table.rows if _is_of_samples(keys) else ():
            cells = {key: plain(cell) for key, cell in zip(keys, row.cells, strict=False)}
            words = cells.get("samples", "").split()
            samples = tuple(value for value in map(parse_number, words) if value is not None)
            if len(samples) < len(words) and (commit or command):
                raise NoteError(
                    path,
                    "a sample is not a number, and the paired verdict rests on them. "
                    "Undo the edit.",
                    row.line + 1,
                )
            if samples:
                side = theirs if cells.get("side") == OTHER_SIDE else ours
                side[cells["metric"]] = Metric(
                    cells["metric"], median(samples), cells["unit"], samples=samples
                )
    if (commit or command) and not theirs:
        raise NoteError(
            path,
            "its Samples table has gone. "
            "Restore it, or delete bench_paired_commit to judge it as a plain run.",
        )
    reference = None
    if commit or command:
        sources = read_sources(outline, path)
        reference = Baseline(
            tuple(theirs.values()), commit=commit, command=command, sources=sources
        )
    evidence = read_evidence(outline, path, reference)

    def with_its_samples(metric: Metric) -> Metric:
        listed = ours.get(metric.name)
        if listed and listed.unit == metric.unit:
            return replace(metric, samples=listed.samples)
        implied = () if listed or reference or run.trials else implied_samples(metric, evidence)
        return replace(metric, samples=implied) if implied else metric

    return replace(run, metrics=tuple(map(with_its_samples, run.metrics)), evidence=evidence)
