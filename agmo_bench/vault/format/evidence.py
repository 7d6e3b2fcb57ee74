"""The hidden comment that holds a run's evidence."""

import json
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

from agmo_bench.errors import NoteError
from agmo_bench.model import (
    Baseline,
    Doubt,
    Evidence,
    Method,
    Obstacle,
    Readout,
    Run,
    Untracked,
)
from agmo_bench.report.escape import data_comment
from agmo_bench.report.slots import Slot
from agmo_bench.units import parse_number
from agmo_bench.vault.format import upgrades as older
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.sources import DAMAGED, non_default_fields, number_in

EVIDENCE_START = "<!-- agmo-bench evidence "


def read_evidence(outline: Outline, path: Path, reference: Baseline | None) -> Evidence:
    """Read a note's evidence. `reference` is the other side in the note's Samples table."""
    for start, read in ((EVIDENCE_START, evidence_from), (older.PAIRS_START_OF_0_2, _of_0_2)):
        for line, text in outline.comments(start):
            try:
                return read(json.loads(text), reference)
            except DAMAGED:
                problem = "its record of how it was measured is damaged. Undo the edit."
                raise NoteError(path, problem, line + 1) from None
    return older.evidence_of_0_1(reference) if reference else Evidence()


def evidence_from(fields: dict[str, Any], reference: Baseline | None) -> Evidence:
    """Read what `evidence_fields` wrote."""
    default = Evidence()
    method = fields.get("method", default.method)
    if method not in get_args(Method):
        raise ValueError(method)
    is_new = bool(fields.get("is_new"))
    if method == "pairs" and reference is None and not is_new:
        method = "samples"  # a person has deleted bench_paired_commit
    if reference:
        settings = _texts(fields.get("old_settings", {}))
        work = _texts(fields.get("old_work", {}))
        reference = replace(reference, readout=Readout(settings=settings, work=work))
    obstacle = fields.get("obstacle")
    whole = fields.get("whole_values", {})
    noise = fields.get("harness_noise", {})
    return Evidence(
        method=method,
        runs=max(1, int(fields.get("runs", 1))),
        runs_by_metric={name: int(runs) for name, runs in fields.get("runs_by_metric", {}).items()},
        whole_values={name: _numbers(values) for name, values in whole.items()},
        reference=reference,
        alpha=number_in(fields.get("alpha", default.alpha)),
        harness_noise={name: number_in(percent) for name, percent in noise.items()},
        untracked=tuple(map(_untracked, fields.get("untracked", ()))),
        untracked_against=fields.get("untracked_against"),
        is_fixed_time=bool(fields.get("is_fixed_time")),
        obstacle=obstacle if obstacle in get_args(Obstacle) else "",  # type: ignore[arg-type]
        accepted=_texts(fields.get("accepted", {})),
        is_new=is_new,
        foreign_baseline=str(fields.get("foreign_baseline", "")),
        doubts=tuple(_doubt(*one) for one in fields.get("doubts", ())),
        warnings=tuple(map(str, fields.get("warnings", ()))),
        flags=tuple((str(flag), *map(str, rest)) for flag, *rest in fields.get("flags", ())),
        is_declared=bool(fields.get("is_declared")),
    )


def _doubt(reason: object, action: object, *flags: object) -> Doubt:
    return Doubt(str(reason), str(action), *map(bool, flags))


def _numbers(texts: list[str]) -> tuple[Decimal, ...]:
    numbers = tuple(number for number in map(parse_number, texts) if number is not None)
    if len(numbers) < len(texts):
        raise ValueError(texts)
    return numbers


def _untracked(fields: dict[str, Any]) -> Untracked:
    first, sample, *others = _numbers([fields["first"], *fields["samples"]])
    then, now = map(str, fields["lines"])
    return Untracked(
        name=str(fields["name"]),
        label=str(fields["label"]),
        unit=str(fields["unit"]),
        first=first,
        samples=(sample, *others),
        old_samples=_numbers(fields["old_samples"]),
        lines=(then, now),
        pooled_in=str(fields["pooled_in"]),
    )


def _texts(mapping: dict[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in mapping.items()}


def _of_0_2(fields: dict[str, Any], reference: Baseline | None) -> Evidence:
    return evidence_from(older.evidence_fields_of_0_2(fields, reference), reference)


def evidence_fields(evidence: Evidence) -> dict[str, Any]:
    """What differs from the defaults, as JSON. The other side's samples are in the Samples table."""
    found = non_default_fields(evidence._replace(reference=None))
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


def evidence_slot(run: Run) -> Slot:
    return Slot("evidence", evidence_comment(run.evidence), at_end=True)
