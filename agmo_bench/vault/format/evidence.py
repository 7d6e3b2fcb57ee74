"""The hidden comment that holds a run's evidence: how it was measured."""

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

from agmo_bench.model import Baseline, Doubt, Evidence, Method, Obstacle, Readout, Run, Untracked
from agmo_bench.report.slots import Slot
from agmo_bench.units import parse_number
from agmo_bench.vault.format import upgrades
from agmo_bench.vault.format.comments import (
    non_default_fields,
    parse_non_negative,
    parse_strings,
    read_comment,
    write_comment,
)
from agmo_bench.vault.format.outline import Outline

_START = "<!-- agmo-bench evidence "
_DAMAGED = "its record of how it was measured is damaged. Undo the edit."


def evidence_slot(run: Run) -> Slot:
    """Make the slot of a run's evidence comment."""
    return Slot("evidence", write_comment(_START, evidence_fields(run.evidence)), at_end=True)


def evidence_fields(evidence: Evidence) -> dict[str, Any]:
    """Return what differs from the defaults, as JSON.

    The other side's samples are left out, since the Samples table has them.
    """
    fields = non_default_fields(evidence._replace(reference=None))
    if "alpha" in fields:
        fields["alpha"] = str(evidence.alpha)
    if evidence.harness_noise:
        noise = evidence.harness_noise
        fields["harness_noise"] = {name: str(percent) for name, percent in noise.items()}
    if evidence.whole_values:
        whole = evidence.whole_values
        fields["whole_values"] = {name: _as_strings(values) for name, values in whole.items()}
    if evidence.untracked:
        fields["untracked"] = list(map(_untracked_fields, evidence.untracked))
    readout = evidence.reference.readout if evidence.reference else Readout()
    if readout.settings:
        fields["old_settings"] = readout.settings
    if readout.work:
        fields["old_work"] = readout.work
    return fields


def _untracked_fields(number: Untracked) -> dict[str, object]:
    return number._asdict() | {
        "first": str(number.first),
        "samples": _as_strings(number.samples),
        "old_samples": _as_strings(number.old_samples),
    }


def _as_strings(numbers: Iterable[Decimal]) -> list[str]:
    return list(map(str, numbers))


def read_evidence(outline: Outline, path: Path, reference: Baseline | None) -> Evidence:
    """Read a note's evidence. `reference` is the other side in the note's Samples table."""

    def parse(fields: dict[str, Any]) -> Evidence:
        return parse_evidence(fields, reference)

    def parse_0_2(fields: dict[str, Any]) -> Evidence:
        return parse(upgrades.evidence_fields_of_0_2(fields, reference))

    if evidence := read_comment(outline, path, _START, parse, _DAMAGED):
        return evidence
    if evidence := read_comment(outline, path, upgrades.PAIRS_START_OF_0_2, parse_0_2, _DAMAGED):
        return evidence
    return upgrades.evidence_of_0_1(reference) if reference else Evidence()


def parse_evidence(fields: dict[str, Any], reference: Baseline | None) -> Evidence:
    """Parse what `evidence_fields` returned."""
    default = Evidence()
    method = fields.get("method", default.method)
    if method not in get_args(Method):
        raise ValueError(method)
    is_new = bool(fields.get("is_new"))
    if method == "pairs" and reference is None and not is_new:
        method = "samples"  # a person has deleted bench_paired_commit
    if reference:
        settings = parse_strings(fields.get("old_settings", {}))
        work = parse_strings(fields.get("old_work", {}))
        reference = replace(reference, readout=Readout(settings=settings, work=work))
    obstacle = fields.get("obstacle", "")
    run_counts = fields.get("runs_by_metric", {})
    whole = fields.get("whole_values", {})
    noise = fields.get("harness_noise", {})
    return Evidence(
        method=method,
        runs=max(1, int(fields.get("runs", 1))),
        runs_by_metric={name: int(runs) for name, runs in run_counts.items()},
        whole_values={name: _parse_numbers(values) for name, values in whole.items()},
        reference=reference,
        alpha=parse_non_negative(fields.get("alpha", default.alpha)),
        harness_noise={name: parse_non_negative(percent) for name, percent in noise.items()},
        untracked=tuple(map(_parse_untracked, fields.get("untracked", ()))),
        untracked_against=fields.get("untracked_against"),
        is_fixed_time=bool(fields.get("is_fixed_time")),
        obstacle=obstacle if obstacle in get_args(Obstacle) else "",
        accepted=parse_strings(fields.get("accepted", {})),
        is_new=is_new,
        foreign_baseline=str(fields.get("foreign_baseline", "")),
        doubts=tuple(_parse_doubt(*doubt) for doubt in fields.get("doubts", ())),
        warnings=tuple(map(str, fields.get("warnings", ()))),
        flags=tuple(_parse_flag(*flag) for flag in fields.get("flags", ())),
        is_declared=bool(fields.get("is_declared")),
    )


def _parse_doubt(reason: object, action: object, *booleans: object) -> Doubt:
    return Doubt(str(reason), str(action), *map(bool, booleans))


def _parse_flag(flag: object, *values: object) -> tuple[str, ...]:
    return (str(flag), *map(str, values))


def _parse_numbers(texts: list[str]) -> tuple[Decimal, ...]:
    numbers = tuple(number for number in map(parse_number, texts) if number is not None)
    if len(numbers) < len(texts):
        raise ValueError(texts)
    return numbers


def _parse_untracked(fields: dict[str, Any]) -> Untracked:
    first, *samples = _parse_numbers([fields["first"], *fields["samples"]])
    if not samples:
        raise ValueError(fields)
    old_line, new_line = map(str, fields["lines"])
    return Untracked(
        name=str(fields["name"]),
        label=str(fields["label"]),
        unit=str(fields["unit"]),
        first=first,
        samples=tuple(samples),
        old_samples=_parse_numbers(fields["old_samples"]),
        lines=(old_line, new_line),
        pooled_in=str(fields["pooled_in"]),
    )
