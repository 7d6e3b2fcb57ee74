"""The two hidden comments that hold a suite's figures for each case.

`cases` has each case's version and score, and `bases` its trials and what each metric was graded
on. They let a suite's scores be compared after its cases have changed, and against their noise.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

from agmo_bench.model import CaseScore, Measure, Metric, SuiteBasis
from agmo_bench.report.slots import Slot
from agmo_bench.vault.format.comments import read_comment, write_comment
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.upgrades import pop_bases_of_0_2

_CASES_START = "<!-- agmo-bench cases "
_BASES_START = "<!-- agmo-bench bases "
_DAMAGED = "its record of the cases is damaged. Undo the edit, or delete that line."


def cases_slot(metrics: Sequence[Metric]) -> Slot:
    """Make the slot that holds both comments."""
    cases = {}
    bases = {}
    for metric in metrics:
        if metric.cases:
            cases[metric.name] = list(map(_case_row, metric.cases))
        if metric.basis:
            bases[metric.name] = _basis_fields(metric, metric.basis)
    comments = [write_comment(_CASES_START, cases), write_comment(_BASES_START, bases)]
    text = "\n\n".join(comment for comment in comments if comment)
    return Slot("cases", text, heading="Cases", before=("Raw Output",))


def _case_row(case: CaseScore) -> list[str | None]:
    score = None if case.score is None else format(case.score, "f")
    return [case.name, case.version, score]


def _basis_fields(metric: Metric, basis: SuiteBasis) -> dict[str, object]:
    # A single trial is not written, since it is the score.
    trials = [case.trials if len(case.trials) > 1 else () for case in metric.cases]
    fields: dict[str, object] = {
        "variant": basis.variant,
        "measure": basis.measure,
        "version": basis.version,
        "grading": basis.grading,
        "part": basis.is_part,
        "trials": _collapse_column([_format_percents(*percents) for percents in trials]),
        "bars": _collapse_column([_format_percents(case.bar) for case in metric.cases]),
    }
    if basis.regraded:
        fields["regraded_baseline"] = basis.regraded_baseline
        fields["regraded"] = list(map(_regraded_row, basis.regraded))
    return fields


def _regraded_row(case: CaseScore) -> list[str]:
    return [
        case.name,
        case.version,
        _format_percents(case.score),
        _format_percents(*case.trials),
        _format_percents(case.bar),
    ]


def _format_percents(*percents: Decimal | None) -> str:
    return " ".join(format(percent, "f") for percent in percents if percent is not None)


def _collapse_column(texts: list[str]) -> str | list[str]:
    """Return the text of each case, or a single text if all the cases have the same."""
    return texts[0] if len(set(texts)) == 1 else texts


def with_cases(metrics: tuple[Metric, ...], outline: Outline, path: Path) -> tuple[Metric, ...]:
    """Add to each metric the cases and the basis that its note holds."""

    def parse(rows_by_metric: dict[str, Any]) -> tuple[Metric, ...]:
        comments = outline.comments(_BASES_START)
        bases = json.loads(comments[0][1]) if comments else {}
        return _with_parsed_cases(metrics, rows_by_metric, bases)

    return read_comment(outline, path, _CASES_START, parse, _DAMAGED) or metrics


def _with_parsed_cases(
    metrics: tuple[Metric, ...], rows_by_metric: dict[str, Any], bases: dict[str, Any]
) -> tuple[Metric, ...]:
    bases = pop_bases_of_0_2(rows_by_metric) or bases
    cases = {}
    for name, rows in rows_by_metric.items():
        cases[name] = tuple(_parse_case(*row) for row in rows)
    completed = []
    for metric in metrics:
        metric = replace(metric, cases=cases.get(metric.name, ()))
        if metric.name in bases:
            metric = _with_basis(metric, bases[metric.name])
        completed.append(metric)
    return tuple(completed)


def _with_basis(metric: Metric, fields: dict[str, Any]) -> Metric:
    if fields["measure"] not in get_args(Measure):
        raise ValueError(fields)
    basis = SuiteBasis(
        variant=str(fields["variant"]),
        measure=fields["measure"],
        version=str(fields["version"]),
        grading=dict(fields["grading"]),
        is_part=bool(fields["part"]),
        regraded=tuple(_parse_regraded(*row) for row in fields.get("regraded", ())),
        regraded_baseline=str(fields.get("regraded_baseline", "")),
    )
    trials = _expand_column(fields["trials"], len(metric.cases))
    bars = _expand_column(fields["bars"], len(metric.cases))
    cases = tuple(_with_trials(*row) for row in zip(metric.cases, trials, bars, strict=True))
    return replace(metric, cases=cases, basis=basis)


def _expand_column(column: str | list[str], case_count: int) -> list[str]:
    """Undo `_collapse_column`."""
    return [column] * case_count if isinstance(column, str) else list(column)


def _parse_case(name: str, version: str, score: str | None) -> CaseScore:
    return CaseScore(str(name), str(version), _parse_percent(score) if score else None)


def _parse_regraded(name: str, version: str, score: str, trials: str, bar: str) -> CaseScore:
    return _with_trials(_parse_case(name, version, score), trials, bar)


def _with_trials(case: CaseScore, trials: str, bar: str) -> CaseScore:
    """Add its trials and its bar to a case. Where no trial is listed, the score is the only one."""
    percents = tuple(map(_parse_percent, trials.split()))
    if not percents and case.score is not None:
        percents = (case.score,)
    return case._replace(trials=percents, bar=_parse_percent(bar) if bar else None)


def _parse_percent(text: str) -> Decimal:
    percent = Decimal(text)
    if not 0 <= percent <= 100:
        raise ValueError(text)
    return percent
