"""Where values were measured, how an output was read, and what a paired verdict rests on, read back from comments."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from agmo_bench.errors import NoteError
from agmo_bench.model import About, Pairing, Position, Readout, Source, Spot
from agmo_bench.report.sources import ABOUT_START, PAIRING_START, READOUT_START, SOURCES_START
from agmo_bench.vault.outline import Outline

_DAMAGED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)


def read_sources(outline: Outline, path: Path) -> dict[str, Source]:
    for line, text in outline.comments(SOURCES_START):
        try:
            return {
                name: Source(
                    group["commit"] and str(group["commit"]), bool(group["dirty"]), str(value)
                )
                for group in json.loads(text)
                for name, value in group["rows"].items()
            }
        except _DAMAGED:
            problem = (
                "its record of the rows' commits is damaged. Undo the edit, or delete that line."
            )
            raise NoteError(path, problem, line + 1) from None
    return {}


def read_about(text: str) -> About:
    """No verdict rests on it, so a damaged one is only missed. The last counts, as an output may quote another."""
    with suppress(*_DAMAGED):
        fields = json.loads(
            text.rpartition(ABOUT_START)[2].partition("-->")[0] if ABOUT_START in text else "{}"
        )
        return About(*(str(fields.get(key, "")) for key in About._fields))
    return About()


def read_pairing(outline: Outline, path: Path) -> Pairing | None:
    for line, text in outline.comments(PAIRING_START):
        try:
            fields = json.loads(text)
            accepted = {glob: str(reason) for glob, reason in fields["accepted"].items()}
            unpaired, caveats = (tuple(map(str, fields[key])) for key in ("unpaired", "caveats"))
            return Pairing(accepted, unpaired, bool(fields["is_new"]), caveats)
        except _DAMAGED:
            raise NoteError(
                path, "its record of the pairs is damaged. Undo the edit.", line + 1
            ) from None
    return None


def read_readout(outline: Outline, path: Path, source: str | None) -> Readout:
    """`source` is the run that a baseline says it was taken from."""
    for line, text in outline.comments(READOUT_START):
        try:
            fields = json.loads(text)
            readout = Readout(
                int(fields.get("reader", 0)),
                {row: _position(position) for row, position in fields.get("positions", {}).items()},
                {name: str(value) for name, value in fields.get("settings", {}).items()},
                fields.get("source") and str(fields["source"]),
                tuple(map(str, fields.get("apart", ()))),
            )
        except (*_DAMAGED, OverflowError):
            problem = "its record of how the output was read is damaged. Undo the edit, or delete that line."
            raise NoteError(path, problem, line + 1) from None
        return (
            Readout(is_stale=True) if source and readout.source not in (None, source) else readout
        )
    return Readout()


def _position(fields: dict[str, Any]) -> Position:
    first, *others = map(_spot, fields["spots"])
    return Position((first, *others), bool(fields.get("overrides")))


def _spot(fields: dict[str, Any]) -> Spot:
    spot = Spot(**{key: fields[key] for key in Spot._fields if key in fields})
    texts = (spot.name, spot.unit, spot.read_as or "", spot.wording, *spot.headings, *spot.parents)
    are_counts = all(
        isinstance(number, int) and 0 <= number < 10**6
        for number in (spot.column, spot.depth, spot.nth, spot.of)
    )
    if not are_counts or not all(isinstance(text, str) for text in texts):
        raise ValueError(fields)
    keys = tuple((int(at), str(key)) for at, key in spot.keys)
    return spot._replace(headings=tuple(spot.headings), parents=tuple(spot.parents), keys=keys)
