"""Adapt a baseline to a suite's run, so that both have the same rows and the same grading."""

from dataclasses import replace

from agmo_bench.judge.cases import FULL_SCORE, ZERO_SCORE, changed_grading, mean_score, rescored
from agmo_bench.model import Baseline, CaseScore, Metric, Rule, Run


def _passed_in_baseline(
    old_score: CaseScore, new_score: CaseScore | None, new_outcome: CaseScore | None
) -> bool:
    """Infer whether a case passed in a baseline that records only its score.

    `new_outcome` is the case in the run's pass rate. A score does not show whether the required
    checks were met, so a case with an unchanged score is taken to have an unchanged outcome.
    """
    if old_score.score is None or new_outcome is None or new_outcome.bar is None:
        return False
    if new_score and new_score.score == old_score.score:
        return new_outcome.score == FULL_SCORE
    return old_score.score >= new_outcome.bar


def _derive_rate(rate: Metric, old_score: Metric, new_score: Metric | None) -> Metric:
    """Derive the baseline's side of a run's `pass rate` or `completed` from its case scores."""
    assert rate.basis is not None
    is_pass_rate = rate.basis.measure == "pass rate"
    new_outcomes = {case.name: case for case in rate.cases}
    new_scores = {case.name: case for case in new_score.cases} if new_score else {}

    def is_success(case: CaseScore) -> bool:
        if is_pass_rate:
            return _passed_in_baseline(case, new_scores.get(case.name), new_outcomes.get(case.name))
        return case.score is not None

    cases = [
        CaseScore(case.name, case.version, FULL_SCORE if is_success(case) else ZERO_SCORE)
        for case in old_score.cases
    ]
    basis = old_score.basis if is_pass_rate else None
    value = mean_score(cases)
    return Metric(rate.name, value, rate.unit, rate.better, cases=tuple(cases), basis=basis)


def _with_regraded_cases(old: Metric, new: Metric) -> Metric:
    """Replace the case scores of a baseline's metric with those that the run has graded again."""
    assert new.basis is not None
    by_name = {case.name: case for case in old.cases}
    if changed_grading(new, old):
        # Without a version, a case that could not be graded again matches none of the run's.
        by_name = {name: case._replace(version="") for name, case in by_name.items()}
    by_name |= {case.name: case for case in new.basis.regraded if case.score is not None}
    cases = tuple(by_name.values())
    return replace(rescored(old, cases), cases=cases, basis=new.basis)


def adapt_baseline(run: Run, baseline: Baseline) -> Baseline:
    """Return the baseline as a suite's run must be compared with it.

    It gains any `pass rate` and `completed` rows that it lacks, and the scores of its answers that
    were graded again. For a run of part of the suite, it loses the other rows.
    """
    new_metrics = {metric.name: metric for metric in run.metrics}
    old_metrics = {metric.name: metric for metric in baseline.metrics}
    rules = dict(baseline.rules)
    for metric in run.metrics:
        if not metric.basis or metric.basis.measure not in ("pass rate", "completed"):
            continue
        old_score = old_metrics.get(f"{metric.basis.variant} score")
        if metric.name not in old_metrics and old_score and old_score.cases:
            new_score = new_metrics.get(old_score.name)
            old_metrics[metric.name] = _derive_rate(metric, old_score, new_score)
            rules.setdefault(metric.name, Rule(threshold=baseline.rule_for(old_score).threshold))

    started = baseline.started.isoformat() if baseline.started else None
    for name, metric in new_metrics.items():
        has_regraded_this_baseline = metric.basis and metric.basis.regraded_baseline == started
        if has_regraded_this_baseline and name in old_metrics:
            old_metrics[name] = _with_regraded_cases(old_metrics[name], metric)

    if any(metric.basis and metric.basis.is_part for metric in run.metrics):
        old_metrics = {name: metric for name, metric in old_metrics.items() if name in new_metrics}
    return replace(baseline, metrics=tuple(old_metrics.values()), rules=rules)
