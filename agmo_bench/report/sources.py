"""The comments that say where each row's value was measured, how an output was read, and what a paired verdict rests on."""

from collections import defaultdict
from collections.abc import Mapping

from agmo_bench.model import About, Pairing, Readout, Source, Spot
from agmo_bench.report.escape import data_comment

SOURCES_START = "<!-- agmo-bench sources "
PAIRING_START = "<!-- agmo-bench pairs "
ABOUT_START = "<!-- agmo-bench about "
READOUT_START = "<!-- agmo-bench read "


def sources_comment(sources: Mapping[str, Source]) -> str:
    groups: dict[tuple[str | None, bool], dict[str, str]] = defaultdict(dict)
    for name, source in sources.items():
        groups[source.commit, source.dirty][name] = source.value
    data = [
        {"commit": commit, "dirty": dirty, "rows": rows} for (commit, dirty), rows in groups.items()
    ]
    return data_comment(SOURCES_START, data) if data else ""


def pairing_comment(pairing: Pairing | None) -> str:
    return data_comment(PAIRING_START, pairing._asdict()) if pairing else ""


def _set_fields(record: About | Readout | Spot) -> dict[str, object]:
    return {
        key: value
        for key, value in record._asdict().items()
        if value != record._field_defaults[key]
    }


def readout_comment(readout: Readout) -> str:
    positions = {
        row: {"spots": list(map(_set_fields, position.spots))}
        | ({"overrides": True} if position.overrides else {})
        for row, position in readout.positions.items()
    }
    data = _set_fields(readout._replace(is_stale=False)) | (
        {"positions": positions} if positions else {}
    )
    return data_comment(READOUT_START, data) if data else ""


def about_comment(about: About) -> str:
    return data_comment(ABOUT_START, _set_fields(about)) if any(about) else ""
