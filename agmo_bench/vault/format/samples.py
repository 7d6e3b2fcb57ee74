"""The Samples table.

For a paired run it holds both sides in the order of the pairs, so the verdict can be worked out
again.
"""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from agmo_bench.errors import NoteError
from agmo_bench.model import (
    Baseline,
    Evidence,
    Metric,
    Run,
)
from agmo_bench.report.escape import inline, plain
from agmo_bench.report.figures import counted
from agmo_bench.report.obsidian import folded
from agmo_bench.report.tables import markdown_table
from agmo_bench.units import format_number, median, parse_number
from agmo_bench.vault.format.evidence import read_evidence
from agmo_bench.vault.format.outline import Outline, Table
from agmo_bench.vault.format.sources import read_sources, sources_comment

_LONGEST_PLAIN_SAMPLES = 1000  # characters

THIS_SIDE = "this"
OTHER_SIDE = "other"
_MOST_SAMPLES = 20_000  # in a note; beyond that a tool's own samples are thinned evenly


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


def implied_samples(metric: Metric, evidence: Evidence) -> tuple[Decimal, ...]:
    """The samples of a metric that the table leaves out, as every repeat gave the same value."""
    return (metric.value,) * evidence.runs if 1 < evidence.runs <= _MOST_SAMPLES else ()


def samples_table(run: Run) -> str:
    def cells(metric: Metric, every: int = 1) -> list[str]:
        return [inline(metric.unit), " ".join(map(format_number, metric.samples[::every]))]

    if run.reference:
        sides = [(metric, THIS_SIDE) for metric in run.metrics] + [
            (metric, OTHER_SIDE) for metric in run.reference.metrics
        ]
        rows = [[inline(metric.name), side, *cells(metric)] for metric, side in sides]
        return markdown_table(("Metric", "Side", "Unit", "Samples"), rows)
    every = sum(len(metric.samples) for metric in run.metrics) // _MOST_SAMPLES + 1
    listed = [m for m in run.metrics if m.samples and m.samples != implied_samples(m, run.evidence)]
    rows = [[inline(metric.name), *cells(metric, every)] for metric in listed]
    return markdown_table(("Metric", "Unit", "Samples"), rows) if rows else ""


def samples_text(run: Run) -> str:
    table = samples_table(run)
    if len(table) > _LONGEST_PLAIN_SAMPLES:
        table = folded(
            f"The samples of {counted(sum(bool(m.samples) for m in run.metrics), 'metric')}", table
        )
    sources = sources_comment(run.reference.sources) if run.reference else ""
    return "\n\n".join(filter(None, (table, sources)))
