"""The hidden comments that hold a suite's figures for each case."""

import json
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

from agmo_bench.errors import NoteError
from agmo_bench.model import (
    Basis,
    CaseScore,
    Measure,
    Metric,
)
from agmo_bench.report.escape import data_comment
from agmo_bench.report.slots import Slot
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.upgrades import take_bases_of_0_2

CASES_START = "<!-- agmo-bench cases "
BASES_START = "<!-- agmo-bench bases "


def _percent(text: str) -> Decimal:
    if not 0 <= (figure := Decimal(text)) <= 100:
        raise ValueError(text)
    return figure


def _case(name: str, version: str, score: str | None) -> CaseScore:
    return CaseScore(str(name), str(version), _percent(score) if score else None)


def _with_trials(case: CaseScore, trials: str, bar: str) -> CaseScore:
    """Give a case its trials. A single trial is not written, since it is the score."""
    only = () if case.score is None else (case.score,)
    figures = tuple(map(_percent, trials.split())) or only
    return case._replace(trials=figures, bar=_percent(bar) if bar else None)


def _with_basis(metric: Metric, fields: dict[str, Any]) -> Metric:
    def column(name: str) -> list[str]:
        """Read one field for every case. One text stands for all the cases."""
        is_one_text = isinstance(fields[name], str)
        return [fields[name]] * len(metric.cases) if is_one_text else list(fields[name])

    if fields["measure"] not in get_args(Measure):
        raise ValueError(fields)
    regraded = [_with_trials(_case(*row[:3]), *row[3:]) for row in fields.get("regraded", ())]
    basis = Basis(
        str(fields["variant"]),
        fields["measure"],
        str(fields["version"]),
        dict(fields["grading"]),
        bool(fields["part"]),
        tuple(regraded),
        str(fields.get("regraded_baseline", "")),
    )
    rows = zip(metric.cases, column("trials"), column("bars"), strict=True)
    return replace(metric, cases=tuple(_with_trials(*row) for row in rows), basis=basis)


def _from_record(
    metrics: tuple[Metric, ...], record: dict[str, Any], bases: dict[str, Any]
) -> tuple[Metric, ...]:
    bases = take_bases_of_0_2(record) or bases
    cases = {name: tuple(_case(*row) for row in rows) for name, rows in record.items()}
    plain = (replace(metric, cases=cases.get(metric.name, ())) for metric in metrics)
    return tuple(
        _with_basis(metric, bases[metric.name]) if metric.name in bases else metric
        for metric in plain
    )


def with_cases(metrics: tuple[Metric, ...], outline: Outline, path: Path) -> tuple[Metric, ...]:
    for line, text in outline.comments(CASES_START):
        try:
            bases: Any = next((json.loads(found) for _, found in outline.comments(BASES_START)), {})
            return _from_record(metrics, json.loads(text), bases)
        except (ValueError, TypeError, KeyError, AttributeError, ArithmeticError, RecursionError):
            raise NoteError(
                path,
                "its record of the cases is damaged. Undo the edit, or delete that line.",
                line + 1,
            ) from None
    return metrics


def _figures_text(figures: Sequence[Decimal | None]) -> str:
    return " ".join(format(figure, "f") for figure in figures if figure is not None)


def _basis_fields(metric: Metric, basis: Basis) -> dict[str, object]:
    def column(texts: list[str]) -> str | list[str]:
        return texts[0] if len(set(texts)) == 1 else texts

    trials = [case.trials if len(case.trials) > 1 else () for case in metric.cases]
    fields: dict[str, object] = {
        "variant": basis.variant,
        "measure": basis.measure,
        "version": basis.version,
        "grading": basis.grading,
        "part": basis.is_part,
        "trials": column(list(map(_figures_text, trials))),
        "bars": column([_figures_text([case.bar]) for case in metric.cases]),
    }
    if basis.regraded:
        fields["regraded_baseline"] = basis.regraded_baseline
        fields["regraded"] = [
            [case.name, case.version, *map(_figures_text, ([case.score], case.trials, [case.bar]))]
            for case in basis.regraded
        ]
    return fields


def cases_slot(metrics: Sequence[Metric]) -> Slot:
    """What lets a suite's scores be compared after its cases have changed, and beside their noise."""
    record: dict[str, list[list[object]]] = {
        metric.name: [
            [case.name, case.version, None if case.score is None else format(case.score, "f")]
            for case in metric.cases
        ]
        for metric in metrics
        if metric.cases
    }
    bases = {metric.name: _basis_fields(metric, metric.basis) for metric in metrics if metric.basis}
    records = ((CASES_START, record), (BASES_START, bases))
    comments = [data_comment(start, data) for start, data in records if data]
    return Slot("cases", "\n\n".join(comments), heading="Cases", before=("Raw Output",))
