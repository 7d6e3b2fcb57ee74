"""A suite's figure is a mean over its cases, so two compare only on the cases that both have, graded alike."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

from agmo_bench.errors import listed
from agmo_bench.model import Basis, CaseScore, Comparison, Metric, Run, Verdict

Pair = tuple[CaseScore, CaseScore]  # the baseline's, and this run's
ALL, NONE = Decimal(100), Decimal(0)
_PLACES = Decimal("0.000001")
_MOST_LOST = 20


def mean_score(cases: Iterable[CaseScore], basis: Basis | None = None) -> Decimal:
    """`completed` is a share of the trials, of which one case may have more than another."""
    of_trials = basis is not None and basis.measure == "completed"
    scores = [
        score
        for case in cases
        if case.score is not None
        for score in (case.trials if of_trials and case.trials else [case.score])
    ]
    return (sum(scores, NONE) / len(scores)).quantize(_PLACES).normalize()


def _graded(metric: Metric) -> dict[tuple[str, str], CaseScore]:
    return {(case.name, case.version): case for case in metric.cases if case.score is not None}


def changed_grading(current: Metric, baseline: Metric) -> list[str]:
    """Such as "judge". Empty for a baseline of version 0.1, which does not say how it was graded."""
    if not current.basis or not baseline.basis:
        return []
    now, then = current.basis.grading, baseline.basis.grading
    return [part for part in {**now, **then} if now.get(part) != then.get(part)]


def paired_cases(current: Metric, baseline: Metric) -> list[Pair]:
    before = {} if changed_grading(current, baseline) else _graded(baseline)
    pairs = [(before[key], now) for key, now in _graded(current).items() if key in before]
    return [(then, now) for then, now in pairs if then.bar is None or then.bar == now.bar]


def on_common_cases(current: Metric, baseline: Metric) -> tuple[Metric, Metric] | None:
    """None where they have no case in common."""
    if not _graded(current) or not _graded(baseline):
        return current, baseline
    if not (pairs := paired_cases(current, baseline)):
        return None

    def narrowed(metric: Metric, cases: list[CaseScore]) -> Metric:
        if metric.value != mean_score(metric.cases, metric.basis):
            return metric  # a value that a person edited is taken as it stands
        value = mean_score(cases, metric.basis)
        return metric if value == metric.value else replace(metric, value=value)

    return narrowed(current, [now for _, now in pairs]), narrowed(
        baseline, [then for then, _ in pairs]
    )


def lost_cases(current: Metric, baseline: Metric) -> list[Metric]:
    """The baseline's scores on cases that ran this time too, but could not be graded."""
    ungraded = {case.name for case in current.cases if case.score is None}
    lost = [case for case in baseline.cases if case.name in ungraded and case.score is not None]
    groups = {case.name: [case] for case in lost[:_MOST_LOST]}
    if rest := lost[_MOST_LOST:]:
        groups[f"{len(rest)} more"] = rest
    return [
        Metric(f"{baseline.name} on {name}", mean_score(cases), baseline.unit, baseline.better)
        for name, cases in groups.items()
    ]


def newly_failed(comparison: Comparison) -> dict[str, list[str]]:
    """For each variant, the cases that passed in the baseline and do not now."""
    found = {
        basis.variant: [
            now.name
            for then, now in paired_cases(verdict.current, verdict.baseline)
            if _fell(then, now)
        ]
        for verdict in comparison.verdicts
        if verdict.current
        and verdict.baseline
        and (basis := verdict.current.basis)
        and basis.measure == "pass rate"
    }
    return {variant: names for variant, names in found.items() if names}


def _fell(then: CaseScore, now: CaseScore) -> bool:
    return then.score == ALL and now.score == NONE


def cases_warnings(verdicts: Sequence[Verdict], baseline: Run) -> tuple[str, ...]:
    sides = [
        (v.current, v.baseline) for v in verdicts if v.current and v.baseline and v.current.cases
    ]
    sides = [(now, then) for now, then in sides if then.cases]
    warnings = []
    if parts := list(
        dict.fromkeys(part for now, then in sides for part in changed_grading(now, then))
    ):
        warnings.append(
            f"The {' and the '.join(parts)} changed since the baseline, so scores and pass rates are not compared. "
            "Grade the baseline's answers again with `suite run --regrade"
            f"{f' --trials {baseline.trials}' if baseline.trials else ''}`, and make that run the baseline."
        )
    if any(now.basis and now.basis.grading and not then.basis for now, then in sides):
        warnings.append(
            "The baseline does not say which judge graded it, so a change of judge or criteria goes unseen."
        )
    if left_out := sorted({name for now, then in sides for name in _left_out(now, then)}):
        warnings.append(
            "The cases differ from the baseline's, so only the unchanged ones are compared. "
            f"Left out as new, changed, absent or not graded: {listed(left_out, 5)}."
        )
    if reworded := sorted(
        {name for now, then in sides for name in _with_another_rubric(now, then)}
    ):
        warnings.append(
            f"The rubric changed for {listed(reworded, 5)}, so those scores are not compared."
        )
    return tuple(warnings)


def _left_out(current: Metric, baseline: Metric) -> set[str]:
    if changed_grading(current, baseline):
        return set()
    compared = {now.name for _, now in paired_cases(current, baseline)}
    return {name for name, _ in (*_graded(current), *_graded(baseline))} - compared


def _with_another_rubric(current: Metric, baseline: Metric) -> list[str]:
    before = {case.name: case.rubric for case in baseline.cases} if baseline.basis else {}
    return [
        case.name for case in current.cases if before.get(case.name, case.rubric) != case.rubric
    ]
