"""The figures by case behind a suite's metrics, read back. `cases_slot` writes them."""

import json
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

from agmo_bench.errors import NoteError
from agmo_bench.model import Basis, CaseScore, Measure, Metric
from agmo_bench.report.note import BASES_START, CASES_START
from agmo_bench.vault.older.records import take_bases_of_0_2
from agmo_bench.vault.outline import Outline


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
