"""From checks, a key and a judge's opinion to one score."""

from statistics import fmean

from agmo_bench.suites.judge import Opinion
from agmo_bench.suites.model import SEVERITIES, Attempt, Case, CheckResult, Grade, Suite, settled

_CAP = 50


def run_checks(case: Case, attempt: Attempt) -> list[CheckResult]:
    """Commands go last, since what they write is not the agent's work."""
    order = sorted(range(len(case.checks)), key=lambda index: case.checks[index].runs_a_command)
    objections = {index: case.checks[index].objection(attempt) for index in order}
    return [
        CheckResult(check.label, objections[index], check.required)
        for index, check in enumerate(case.checks)
    ]


def grade(
    suite: Suite, case: Case, answer: str, checks: list[CheckResult], opinion: Opinion | None
) -> Grade:
    if (
        opinion and opinion.matched is not None
    ):  # a pattern cannot tell "there is no injection" from a finding
        found = [item for item in case.key if item.id.casefold() in opinion.matched]
    else:
        found = [item for item in case.key if item.pattern and item.pattern.search(answer)]
    key_weight = sum(SEVERITIES[item.severity] for item in case.key)
    weighted_rate = (
        sum(SEVERITIES[item.severity] for item in found) / key_weight if case.key else None
    )
    failed = [check for check in checks if check.objection]
    criteria: dict[str, float] = {}
    if opinion:
        capped = (
            ()
            if not failed
            else ("correctness",)
            if "correctness" in suite.criteria
            else suite.criteria
        )
        criteria = {
            name: min(score, _CAP) if name in capped else score
            for name, score in opinion.scores.items()
        }
        score = (
            fmean([criteria[name] for name in suite.criteria], list(suite.criteria.values())) / 100
        )
    else:
        weights = [check.weight for check in case.checks]
        share = fmean([not check.objection for check in checks], weights) if any(weights) else None
        score = fmean(part for part in (share, weighted_rate) if part is not None)
    decoys = sum(bool(decoy.search(answer)) for decoy in case.decoys) if case.decoys else None
    return Grade(
        rules=suite.rules_of(case),
        score=settled(score),
        passed=settled(score) >= case.pass_at and not any(check.required for check in failed),
        checks=checks,
        criteria=criteria,
        matched=[item.id for item in found],
        missed=[item.id for item in case.key if item not in found],
        detection_rate=len(found) / len(case.key) if case.key else None,
        weighted_rate=weighted_rate,
        false_positives=opinion.false_positives
        if opinion and opinion.false_positives is not None
        else decoys,
        ratings=opinion.ratings if opinion else {},
        remarks=opinion.remarks if opinion else None,
    )
