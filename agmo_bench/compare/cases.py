"""A suite's score is a mean over its cases, so two scores compare only on the cases that both were graded on."""

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal

from agmo_bench.errors import listed
from agmo_bench.model import CaseScore, Metric, Run

_PLACES = Decimal("0.000001")


def mean_score(cases: Iterable[CaseScore]) -> Decimal:
    scores = [case.score for case in cases if case.score is not None]
    return (sum(scores, Decimal(0)) / len(scores)).quantize(_PLACES).normalize()


def _graded(metric: Metric) -> set[tuple[str, str]]:
    return {(case.name, case.version) for case in metric.cases if case.score is not None}


def on_common_cases(current: Metric, baseline: Metric) -> tuple[Metric, Metric] | None:
    """None where they have no case in common."""
    ours, theirs = _graded(current), _graded(baseline)
    if not ours or not theirs or ours == theirs:
        return current, baseline
    common = ours & theirs

    def narrowed(metric: Metric) -> Metric:
        if metric.value != mean_score(metric.cases):
            return metric  # a value that a person edited is taken as it stands
        return replace(metric, value=mean_score(case for case in metric.cases if (case.name, case.version) in common))

    return (narrowed(current), narrowed(baseline)) if common else None


def lost_cases(current: Metric, baseline: Metric) -> list[Metric]:
    """The baseline's scores on cases that ran this time too, but could not be graded."""
    ungraded = {case.name for case in current.cases if case.score is None}
    return [
        Metric(f"{baseline.name} on {case.name}", case.score, baseline.unit, baseline.better)
        for case in baseline.cases
        if case.name in ungraded and case.score is not None
    ]


def cases_warning(run: Run, baseline: Run) -> tuple[str, ...]:
    before = {metric.name: _graded(metric) for metric in baseline.metrics if metric.cases}
    sides = [(_graded(metric), before[metric.name]) for metric in run.metrics if metric.cases and metric.name in before]
    left_out = sorted({name for ours, theirs in sides for name, _ in ours ^ theirs})
    if not left_out:
        return ()
    return (
        "The cases differ from the baseline's, so only the unchanged ones are compared. "
        f"Left out as new, changed, absent or not graded: {listed(left_out, 5)}.",
    )
