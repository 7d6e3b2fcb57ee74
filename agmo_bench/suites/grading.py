"""From checks, a key and a judge's opinion to one score."""

from collections.abc import Sequence
from statistics import fmean

from agmo_bench.suites.judge import JudgeReply
from agmo_bench.suites.model import (
    SEVERITIES,
    Attempt,
    Case,
    Check,
    CheckResult,
    Grade,
    KeyItem,
    PartialCredit,
    Suite,
    settled,
)

_CAP = 50


def _result(check: Check, attempt: Attempt) -> CheckResult:
    objection = check.objection(attempt)
    if isinstance(objection, PartialCredit):
        reason = f"it scored {objection.credit:g}"
        return CheckResult(check.label, reason, check.required, objection.credit)
    return CheckResult(check.label, objection, check.required)


def run_checks(case: Case, attempt: Attempt) -> list[CheckResult]:
    """Run every check. Commands go last, since what they write is not the agent's work."""
    order = sorted(range(len(case.checks)), key=lambda index: bool(case.checks[index].command))
    results = {index: _result(case.checks[index], attempt) for index in order}
    return [results[index] for index in sorted(results)]


def _found(case: Case, answer: str, opinion: JudgeReply | None) -> list[KeyItem]:
    """The judge's word goes first: a pattern cannot tell "there is no injection" from a finding."""
    if opinion and opinion.matched is not None:
        return [item for item in case.key if item.id.casefold() in opinion.matched]
    return [item for item in case.key if item.pattern and item.pattern.search(answer)]


def _weight(items: Sequence[KeyItem]) -> float:
    return sum(SEVERITIES[item.severity] for item in items)


def _capped(opinion: JudgeReply, checks: Sequence[CheckResult]) -> dict[str, float]:
    """Hold correctness, or else every criterion, to what the worst check allows."""
    cap = max(_CAP, 100 * min((check.credit for check in checks), default=1))
    names = ["correctness"] if "correctness" in opinion.scores else opinion.scores
    return opinion.scores | {name: min(opinion.scores[name], cap) for name in names}


def _false_positives(case: Case, answer: str, opinion: JudgeReply | None) -> int | None:
    if opinion and opinion.false_positives is not None:
        return opinion.false_positives
    return sum(bool(decoy.search(answer)) for decoy in case.decoys) if case.decoys else None


def grade(
    suite: Suite, case: Case, answer: str, checks: list[CheckResult], opinion: JudgeReply | None
) -> Grade:
    found = _found(case, answer, opinion)
    weighted_rate = _weight(found) / _weight(case.key) if case.key else None
    criteria = _capped(opinion, checks) if opinion else {}
    if criteria:
        marks = [criteria[name] for name in suite.criteria]
        score = fmean(marks, list(suite.criteria.values())) / 100
    else:
        weights = [check.weight for check in case.checks]
        share = fmean([check.credit for check in checks], weights) if any(weights) else None
        score = fmean(part for part in (share, weighted_rate) if part is not None)

    fails_a_required_check = any(check.required and check.objection for check in checks)
    fails_every_check = bool(checks) and not any(check.credit for check in checks)
    is_barred = fails_a_required_check or fails_every_check
    return Grade(
        rules=suite.rules_of(case),
        score=settled(score),
        passed=settled(score) >= case.pass_at and not is_barred,
        checks=checks,
        criteria=criteria,
        matched=[item.id for item in found],
        missed=[item.id for item in case.key if item not in found],
        detection_rate=len(found) / len(case.key) if case.key else None,
        weighted_rate=weighted_rate,
        false_positives=_false_positives(case, answer, opinion),
        ratings=opinion.ratings if opinion else {},
        remarks=opinion.remarks if opinion else None,
    )
