"""The hidden comments that say where values were measured and how an output was read."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from agmo_bench.errors import NoteError
from agmo_bench.judge.samples import harness_noise, noise_of
from agmo_bench.model import (
    About,
    Baseline,
    Evidence,
    FigureLocation,
    Position,
    Readout,
    Run,
    Source,
)
from agmo_bench.report.escape import data_comment
from agmo_bench.report.figures import exact_amount
from agmo_bench.report.slots import Slot
from agmo_bench.vault.format.outline import Outline

SOURCES_START = "<!-- agmo-bench sources "
ABOUT_START = "<!-- agmo-bench about "
READOUT_START = "<!-- agmo-bench read "

DAMAGED = (
    ValueError,
    TypeError,
    KeyError,
    AttributeError,
    RecursionError,
    ArithmeticError,
    IndexError,
)


def number_in(field: object) -> Decimal:
    """Read a number that a comment holds as text. Raises ValueError or ArithmeticError."""
    number = Decimal(str(field))
    if not 0 <= number < 10**30:
        raise ValueError(field)
    return number


def sources_in(run: Run) -> dict[str, Source]:
    """Describe each of a run's values as a baseline records it."""
    if isinstance(run, Baseline) and run.promoted:
        return dict(run.sources)
    sources = {}
    snapshot = run.about.snapshot or None
    for metric in run.metrics:
        value = exact_amount(metric.value, metric.unit)
        noise = Decimal(f"{noise_of(metric, run.evidence):.1f}")
        of_harness = Decimal(f"{harness_noise(metric, run.evidence):.1f}")
        sources[metric.name] = Source(run.commit, run.dirty, value, noise, of_harness, snapshot)
    return sources


def as_baseline(run: Run) -> Baseline:
    """Take a saved run for the baseline, with the noise of its values."""
    return replace(Baseline.of(run), sources=sources_in(run))


def read_sources(outline: Outline, path: Path) -> dict[str, Source]:
    for line, text in outline.comments(SOURCES_START):
        try:
            return {
                name: _source(group, name) for group in json.loads(text) for name in group["rows"]
            }
        except DAMAGED:
            problem = (
                "its record of the rows' commits is damaged. Undo the edit, or delete that line."
            )
            raise NoteError(path, problem, line + 1) from None
    return {}


def _source(group: dict[str, Any], name: str) -> Source:
    commit = group["commit"] and str(group["commit"])
    snapshot = str(group["snapshot"]) if "snapshot" in group else None
    source = Source(commit, bool(group["dirty"]), str(group["rows"][name]), snapshot=snapshot)
    if "noise" not in group:
        return source
    noise, of_harness = map(number_in, group["noise"].get(name, (0, 0)))
    return source._replace(noise=noise, harness_noise=of_harness)


def read_about(text: str) -> About:
    """Read a note's `about` comment.

    No verdict rests on it, so a damaged one is only missed. The last counts, as an output may quote
    another.
    """
    with suppress(*DAMAGED):
        fields = json.loads(
            text.rpartition(ABOUT_START)[2].partition("-->")[0] if ABOUT_START in text else "{}"
        )
        return About(*(str(fields.get(key, "")) for key in About._fields))
    return About()


def read_readout(outline: Outline, path: Path, source: str | None) -> Readout:
    """Read how a note's output was read.

    `source` is the run that a baseline says it was taken from.
    """
    for line, text in outline.comments(READOUT_START):
        try:
            fields = json.loads(text)
            readout = Readout(
                int(fields.get("reader", 0)),
                {row: _position(position) for row, position in fields.get("positions", {}).items()},
                {name: str(value) for name, value in fields.get("settings", {}).items()},
                {name: str(value) for name, value in fields.get("work", {}).items()},
                fields.get("source") and str(fields["source"]),
                tuple(map(str, fields.get("apart", ()))),
            )
        except DAMAGED:
            problem = "its record of how the output was read is damaged. Undo the edit, or delete that line."
            raise NoteError(path, problem, line + 1) from None
        return (
            Readout(is_stale=True) if source and readout.source not in (None, source) else readout
        )
    return Readout()


def _position(fields: dict[str, Any]) -> Position:
    first, *others = map(_spot, fields["spots"])
    return Position((first, *others), bool(fields.get("overrides")))


def _spot(fields: dict[str, Any]) -> FigureLocation:
    spot = FigureLocation(**{key: fields[key] for key in FigureLocation._fields if key in fields})
    texts = (spot.name, spot.unit, spot.read_as or "", spot.wording, *spot.headings, *spot.parents)
    are_counts = all(
        isinstance(number, int) and 0 <= number < 10**6
        for number in (spot.column, spot.depth, spot.nth, spot.of)
    )
    if not are_counts or not all(isinstance(text, str) for text in texts):
        raise ValueError(fields)
    keys = tuple((int(at), str(key)) for at, key in spot.keys)
    return spot._replace(headings=tuple(spot.headings), parents=tuple(spot.parents), keys=keys)


def sources_comment(sources: Mapping[str, Source]) -> str:
    groups: dict[tuple[object, ...], dict[str, Any]] = {}
    for name, source in sources.items():
        empty: dict[str, Any] = {"commit": source.commit, "dirty": source.dirty, "rows": {}}
        group = groups.setdefault((source.commit, source.dirty, source.snapshot), empty)
        if source.snapshot:
            group["snapshot"] = source.snapshot
        group["rows"][name] = source.value
        if source.harness_noise is not None:
            noise = group.setdefault("noise", {})
            if source.noise or source.harness_noise:
                noise[name] = [str(source.noise), str(source.harness_noise)]
    return data_comment(SOURCES_START, list(groups.values())) if groups else ""


def non_default_fields(record: About | Evidence | Readout | FigureLocation) -> dict[str, object]:
    return {
        key: value
        for key, value in record._asdict().items()
        if value != record._field_defaults[key]
    }


def readout_comment(readout: Readout) -> str:
    positions = {
        row: {"spots": list(map(non_default_fields, position.spots))}
        | ({"overrides": True} if position.overrides else {})
        for row, position in readout.positions.items()
    }
    data = non_default_fields(readout._replace(is_stale=False)) | (
        {"positions": positions} if positions else {}
    )
    return data_comment(READOUT_START, data) if data else ""


def about_comment(about: About) -> str:
    return data_comment(ABOUT_START, non_default_fields(about)) if any(about) else ""


def sources_slot(sources: Mapping[str, Source]) -> Slot:
    """What lets each row of a baseline be paired with its own commit."""
    return Slot("sources", sources_comment(sources), at_end=True)


def readout_slot(readout: Readout) -> Slot:
    return Slot("read", readout_comment(readout), at_end=True)


def about_slot(run: Run) -> Slot:
    return Slot("about", about_comment(run.about), at_end=True)
