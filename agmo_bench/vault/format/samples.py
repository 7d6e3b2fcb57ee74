"""The Samples table.

For a paired run it holds both sides in the order of the pairs, so that the verdict can be worked
out again.
"""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from agmo_bench.errors import NoteError
from agmo_bench.model import Baseline, Evidence, Metric, Run
from agmo_bench.report.escape import cell_text, inline
from agmo_bench.report.formatting import pluralised
from agmo_bench.report.obsidian import folded_callout
from agmo_bench.report.tables import markdown_table
from agmo_bench.units import format_number, median, parse_number
from agmo_bench.vault.format.evidence import read_evidence
from agmo_bench.vault.format.outline import Outline, Table
from agmo_bench.vault.format.sources import read_sources, sources_comment

_THIS_SIDE = "this"
_OTHER_SIDE = "other"
_MAX_UNFOLDED_CHARACTERS = 1000
_MAX_SAMPLES = 20_000  # in a note; beyond that a tool's own samples are thinned evenly


def samples_text(run: Run) -> str:
    """Write the Samples section: the table, and for pairs the sources of the other side."""
    table = _paired_table(run, run.reference) if run.reference else _unpaired_table(run)
    if len(table) > _MAX_UNFOLDED_CHARACTERS:
        sampled = [metric for metric in run.metrics if metric.samples]
        table = folded_callout(f"The samples of {pluralised(len(sampled), 'metric')}", table)
    if run.reference and run.reference.sources:
        return f"{table}\n\n{sources_comment(run.reference.sources)}"
    return table


def _paired_table(run: Run, reference: Baseline) -> str:
    rows = []
    for side, metrics in ((_THIS_SIDE, run.metrics), (_OTHER_SIDE, reference.metrics)):
        for metric in metrics:
            samples = _samples_cell(metric.samples)
            rows.append([inline(metric.name), side, inline(metric.unit), samples])
    return markdown_table(("Metric", "Side", "Unit", "Samples"), rows)


def _unpaired_table(run: Run) -> str:
    total = sum(len(metric.samples) for metric in run.metrics)
    stride = total // _MAX_SAMPLES + 1
    rows = []
    for metric in run.metrics:
        if metric.samples and metric.samples != _implied_samples(metric, run.evidence):
            samples = _samples_cell(metric.samples[::stride])
            rows.append([inline(metric.name), inline(metric.unit), samples])
    return markdown_table(("Metric", "Unit", "Samples"), rows) if rows else ""


def _samples_cell(samples: tuple[Decimal, ...]) -> str:
    return " ".join(map(format_number, samples))


def _implied_samples(metric: Metric, evidence: Evidence) -> tuple[Decimal, ...]:
    """Return the samples of a metric that the table leaves out: every repeat gave its value."""
    if 1 < evidence.runs <= _MAX_SAMPLES:
        return (metric.value,) * evidence.runs
    return ()


def with_samples(run: Run, outline: Outline, properties: dict[str, str], path: Path) -> Run:
    """Add to a run the samples, the other side and the evidence that its note holds."""
    commit = properties.get("bench_paired_commit")
    command = properties.get("bench_paired_command")
    is_paired = bool(commit or command)
    this_side, other_side = _read_sides(outline, path, is_paired)
    reference = None
    if is_paired:
        if not other_side:
            raise NoteError(
                path,
                "its Samples table has gone. "
                "Restore it, or delete bench_paired_commit to judge it as a plain run.",
            )
        other_metrics = tuple(other_side.values())
        sources = read_sources(outline, path)
        reference = Baseline(other_metrics, commit=commit, command=command, sources=sources)
    evidence = read_evidence(outline, path, reference)

    metrics = []
    for metric in run.metrics:
        listed = this_side.get(metric.name)
        samples: tuple[Decimal, ...] = ()
        if listed and listed.unit == metric.unit:
            samples = listed.samples
        elif not (listed or is_paired or run.trials):
            samples = _implied_samples(metric, evidence)
        metrics.append(replace(metric, samples=samples) if samples else metric)
    return replace(run, metrics=tuple(metrics), evidence=evidence)


def _read_sides(
    outline: Outline, path: Path, is_paired: bool
) -> tuple[dict[str, Metric], dict[str, Metric]]:
    """Read the sampled metrics of this side and of the other, by name."""
    this_side: dict[str, Metric] = {}
    other_side: dict[str, Metric] = {}
    for table in _candidate_tables(outline):
        keys = table.column_keys()
        if not _is_samples_header(keys):
            continue
        for row in table.rows:
            cells = {key: cell_text(cell) for key, cell in zip(keys, row.cells, strict=False)}
            words = cells.get("samples", "").split()
            samples = tuple(value for value in map(parse_number, words) if value is not None)
            if is_paired and len(samples) < len(words):
                raise NoteError(
                    path,
                    "a sample is not a number, and the paired verdict rests on them. "
                    "Undo the edit.",
                    row.line + 1,
                )
            if samples:
                name = cells["metric"]
                side = other_side if cells.get("side") == _OTHER_SIDE else this_side
                side[name] = Metric(name, median(samples), cells["unit"], samples=samples)
    return this_side, other_side


def _candidate_tables(outline: Outline) -> Iterator[Table]:
    """Yield all tables, but folded ones only from sections whose callouts mention samples."""
    for section in outline.sections:
        yield from section.tables
        lines = outline.lines[section.start : section.end]
        if any(line.startswith(">") and "samples" in line.lower() for line in lines):
            yield from outline.folded_tables(section)


def _is_samples_header(keys: list[str]) -> bool:
    """Recognise the table by its columns, since its heading may be renamed.

    A table with a Value column is a Results table, to which a person may have added Samples.
    """
    return {"metric", "unit", "samples"} <= set(keys) and "value" not in keys
