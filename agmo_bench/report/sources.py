"""The comments that say where each row's value was measured, how an output was read, and what a
paired verdict rests on.
"""

from collections.abc import Mapping
from typing import Any

from agmo_bench.model import About, Evidence, FigureLocation, Readout, Source, Untracked
from agmo_bench.report.escape import data_comment

SOURCES_START = "<!-- agmo-bench sources "
EVIDENCE_START = "<!-- agmo-bench evidence "
ABOUT_START = "<!-- agmo-bench about "
READOUT_START = "<!-- agmo-bench read "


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


def evidence_fields(evidence: Evidence) -> dict[str, Any]:
    """What differs from the defaults, as JSON. The other side's samples are in the Samples table."""
    found = _set_fields(evidence._replace(reference=None))
    if "alpha" in found:
        found["alpha"] = str(evidence.alpha)
    if evidence.harness_noise:
        found["harness_noise"] = {name: str(one) for name, one in evidence.harness_noise.items()}
    if evidence.whole_values:
        whole = evidence.whole_values
        found["whole_values"] = {name: list(map(str, values)) for name, values in whole.items()}
    if evidence.untracked:
        found["untracked"] = list(map(_untracked_fields, evidence.untracked))
    readout = evidence.reference.readout if evidence.reference else Readout()
    old_side = {"old_settings": readout.settings, "old_work": readout.work}
    return found | {name: value for name, value in old_side.items() if value}


def _untracked_fields(number: Untracked) -> dict[str, object]:
    return number._asdict() | {
        "first": str(number.first),
        "samples": list(map(str, number.samples)),
        "old_samples": list(map(str, number.old_samples)),
    }


def evidence_comment(evidence: Evidence) -> str:
    found = evidence_fields(evidence)
    return data_comment(EVIDENCE_START, found) if found else ""


def _set_fields(record: About | Evidence | Readout | FigureLocation) -> dict[str, object]:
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
