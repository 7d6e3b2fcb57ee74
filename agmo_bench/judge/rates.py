"""The baseline as a suite's run meets it: graded alike, with the same parts and the same rows."""

from dataclasses import replace

from agmo_bench.judge.cases import ALL, NONE, changed_grading, mean_score, with_other_cases
from agmo_bench.model import Baseline, CaseScore, Metric, Rule, Run


def _passed(then: CaseScore, now: CaseScore | None, score_now: CaseScore | None) -> bool:
    """Whether a case passed in an older baseline.

    A score does not tell of required checks, so where it has not moved, the outcome is taken not to
    have either.
    """
    if then.score is None or now is None or now.bar is None:
        return False
    return (
        now.score == ALL if score_now and score_now.score == then.score else then.score >= now.bar
    )


def _derived(rate: Metric, score_then: Metric, score_now: Metric | None) -> Metric:
    assert rate.basis is not None
    outcomes = {case.name: case for case in rate.cases}
    scores = {case.name: case for case in score_now.cases} if score_now else {}
    is_pass_rate = rate.basis.measure == "pass rate"

    def counts(case: CaseScore) -> bool:
        return (
            _passed(case, outcomes.get(case.name), scores.get(case.name))
            if is_pass_rate
            else case.score is not None
        )

    cases = [
        CaseScore(case.name, case.version, ALL if counts(case) else NONE)
        for case in score_then.cases
    ]
    basis = score_then.basis if is_pass_rate else None
    return Metric(
        rate.name, mean_score(cases), rate.unit, rate.better, cases=tuple(cases), basis=basis
    )


def _regraded(then: Metric, now: Metric) -> Metric:
    """Take the cases that today's run has graded again in place of the baseline's own."""
    assert now.basis is not None
    cases = {case.name: case for case in then.cases}
    if changed_grading(now, then):  # those that could not be graded again match no case
        cases = {name: case._replace(version="") for name, case in cases.items()}
    cases |= {case.name: case for case in now.basis.regraded if case.score is not None}
    then = with_other_cases(then, list(cases.values()))
    return replace(then, cases=tuple(cases.values()), basis=now.basis)


def baseline_for(run: Run, baseline: Baseline) -> Baseline:
    """Give the baseline the `pass rate` and `completed` that it lacks, from its cases' scores."""
    now, then = ({metric.name: metric for metric in side.metrics} for side in (run, baseline))
    rules = dict(baseline.rules)
    for rate in run.metrics:
        if (
            not rate.basis
            or rate.basis.measure not in ("pass rate", "completed")
            or rate.name in then
        ):
            continue
        score = then.get(f"{rate.basis.variant} score")
        if score and score.cases:
            then[rate.name] = _derived(rate, score, now.get(score.name))
            rules.setdefault(rate.name, Rule(threshold=baseline.rule_for(score).threshold))
    started = baseline.started.isoformat() if baseline.started else None
    for name, metric in now.items():
        if metric.basis and metric.basis.regraded_baseline == started and name in then:
            then[name] = _regraded(then[name], metric)
    is_part = any(metric.basis and metric.basis.is_part for metric in run.metrics)
    metrics = tuple(metric for name, metric in then.items() if name in now or not is_part)
    return replace(baseline, metrics=metrics, rules=rules)
