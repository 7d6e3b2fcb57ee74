"""Three hidden comments on where a note's values came from.

- `sources`: the commit at which each row was measured, and the noise of its value
- `read`: how the output was read (`Readout`)
- `about`: facts about the commit and the machine (`About`)
"""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from agmo_bench.judge.samples import harness_noise, noise_of
from agmo_bench.model import About, Baseline, FigureLocation, Position, Readout, Run, Source
from agmo_bench.report.formatting import format_exact
from agmo_bench.report.slots import Slot
from agmo_bench.vault.format.comments import (
    non_default_fields,
    parse_comment,
    parse_non_negative,
    parse_strings,
    read_comment,
    write_comment,
)
from agmo_bench.vault.format.outline import Outline

_SOURCES_START = "<!-- agmo-bench sources "
_READOUT_START = "<!-- agmo-bench read "
_ABOUT_START = "<!-- agmo-bench about "
_SOURCES_DAMAGED = "its record of the rows' commits is damaged. Undo the edit, or delete that line."
_READOUT_DAMAGED = (
    "its record of how the output was read is damaged. Undo the edit, or delete that line."
)


# Writing


def sources_in(run: Run) -> dict[str, Source]:
    """Describe each of a run's values as a baseline records it."""
    if isinstance(run, Baseline) and run.promoted:
        return dict(run.sources)
    sources = {}
    for metric in run.metrics:
        sources[metric.name] = Source(
            commit=run.commit,
            dirty=run.dirty,
            value=format_exact(metric.value, metric.unit),
            noise=Decimal(f"{noise_of(metric, run.evidence):.1f}"),
            harness_noise=Decimal(f"{harness_noise(metric, run.evidence):.1f}"),
            snapshot=run.about.snapshot or None,
        )
    return sources


def as_baseline(run: Run) -> Baseline:
    """Convert a saved run to a baseline, with the noise of its values."""
    return replace(Baseline.of(run), sources=sources_in(run))


def sources_slot(sources: Mapping[str, Source]) -> Slot:
    """Make the slot that lets each row of a baseline be paired with its own commit."""
    return Slot("sources", sources_comment(sources), at_end=True)


def sources_comment(sources: Mapping[str, Source]) -> str:
    """Write the `sources` comment, with the rows grouped by the code that they measured."""
    groups: dict[tuple[object, ...], dict[str, Any]] = {}
    for name, source in sources.items():
        new_group: dict[str, Any] = {"commit": source.commit, "dirty": source.dirty, "rows": {}}
        group = groups.setdefault((source.commit, source.dirty, source.snapshot), new_group)
        if source.snapshot:
            group["snapshot"] = source.snapshot
        group["rows"][name] = source.value
        if source.harness_noise is not None:
            noise = group.setdefault("noise", {})
            if source.noise or source.harness_noise:
                noise[name] = [str(source.noise), str(source.harness_noise)]
    return write_comment(_SOURCES_START, list(groups.values()))


def readout_slot(readout: Readout) -> Slot:
    """Make the slot of the `read` comment."""
    fields = non_default_fields(readout._replace(is_stale=False))
    if readout.positions:
        positions = readout.positions.items()
        fields["positions"] = {row: _position_fields(position) for row, position in positions}
    return Slot("read", write_comment(_READOUT_START, fields), at_end=True)


def _position_fields(position: Position) -> dict[str, object]:
    fields: dict[str, object] = {"spots": list(map(non_default_fields, position.spots))}
    if position.overrides:
        fields["overrides"] = True
    return fields


def about_slot(run: Run) -> Slot:
    """Make the slot of the `about` comment."""
    return Slot("about", write_comment(_ABOUT_START, non_default_fields(run.about)), at_end=True)


# Reading


def read_sources(outline: Outline, path: Path) -> dict[str, Source]:
    """Read where each row's value was measured, by the row's name."""
    return read_comment(outline, path, _SOURCES_START, _parse_sources, _SOURCES_DAMAGED) or {}


def _parse_sources(groups: list[dict[str, Any]]) -> dict[str, Source]:
    sources = {}
    for group in groups:
        for name in group["rows"]:
            sources[name] = _parse_source(group, name)
    return sources


def _parse_source(group: dict[str, Any], name: str) -> Source:
    commit = str(group["commit"]) if group["commit"] else group["commit"]
    snapshot = str(group["snapshot"]) if "snapshot" in group else None
    source = Source(commit, bool(group["dirty"]), str(group["rows"][name]), snapshot=snapshot)
    if "noise" not in group:
        return source
    noise, noise_by_harness = map(parse_non_negative, group["noise"].get(name, (0, 0)))
    return source._replace(noise=noise, harness_noise=noise_by_harness)


def read_readout(outline: Outline, path: Path, source: str | None) -> Readout:
    """Read how a note's output was read.

    `source` is the run that a baseline says it was taken from. A readout of another run is stale.
    """
    readout = read_comment(outline, path, _READOUT_START, _parse_readout, _READOUT_DAMAGED)
    if readout is None:
        return Readout()
    if source and readout.source not in (None, source):
        return Readout(is_stale=True)
    return readout


def _parse_readout(fields: dict[str, Any]) -> Readout:
    positions = fields.get("positions", {})
    source = fields.get("source")
    return Readout(
        reader=int(fields.get("reader", 0)),
        positions={row: _parse_position(position) for row, position in positions.items()},
        settings=parse_strings(fields.get("settings", {})),
        work=parse_strings(fields.get("work", {})),
        source=str(source) if source else source,
        apart=tuple(map(str, fields.get("apart", ()))),
    )


def _parse_position(fields: dict[str, Any]) -> Position:
    locations = tuple(map(_parse_location, fields["spots"]))
    if not locations:
        raise ValueError(fields)
    return Position(locations, bool(fields.get("overrides")))


def _parse_location(fields: dict[str, Any]) -> FigureLocation:
    known_fields = {name: fields[name] for name in FigureLocation._fields if name in fields}
    location = FigureLocation(**known_fields)
    counts = [location.column, location.depth, location.nth, location.of]
    if not all(isinstance(count, int) and 0 <= count < 10**6 for count in counts):
        raise ValueError(fields)
    texts = [location.name, location.unit, location.read_as or "", location.wording]
    if not all(isinstance(text, str) for text in (*texts, *location.headings, *location.parents)):
        raise ValueError(fields)
    return location._replace(
        headings=tuple(location.headings),
        parents=tuple(location.parents),
        keys=tuple((int(index), str(key)) for index, key in location.keys),
    )


def read_about(text: str) -> About:
    """Read a note's last `about` comment, since its output may quote another note's.

    No verdict rests on it, so a damaged one counts as absent.
    """
    _, start, rest = text.rpartition(_ABOUT_START)
    if not start:
        return About()
    content = rest.partition("-->")[0]
    return parse_comment(content, _parse_about) or About()


def _parse_about(fields: dict[str, Any]) -> About:
    return About._make(str(fields.get(name, "")) for name in About._fields)
