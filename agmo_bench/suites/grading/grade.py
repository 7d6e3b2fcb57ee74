"""Combine a case's checks, its answer key and the judge's reply into one grade."""

from collections.abc import Sequence
from statistics import fmean

from agmo_bench.suites.grading.judge import JudgeReply
from agmo_bench.suites.model import (
    SEVERITY_WEIGHTS,
    Case,
    Check,
    CheckInput,
    CheckResult,
    Grade,
    KeyItem,
    PartialCredit,
    Suite,
    round_off,
)

_LOWEST_CAP = 50  # of 100: a failed check holds the judge's mark to this, or to its partial credit


def _run_check(check: Check, work: CheckInput) -> CheckResult:
    result = check.evaluate(work)
    if isinstance(result, PartialCredit):
        reason = f"it scored {result.credit:g}"
        return CheckResult(check.label, reason, check.required, result.credit)
    return CheckResult(check.label, result, check.required)


def run_checks(case: Case, work: CheckInput) -> list[CheckResult]:
    """Run every check, and return the results in the case's order."""
    checks = case.checks
    # Commands run last, since the files that they write are not the agent's work.
    order = sorted(range(len(checks)), key=lambda index: bool(checks[index].command))
    results = {index: _run_check(checks[index], work) for index in order}
    return [results[index] for index in sorted(results)]


def _matched_items(case: Case, answer: str, judge: JudgeReply | None) -> list[KeyItem]:
    """Return the items of the answer key that the answer states.

    The judge overrules the patterns, which cannot tell "there is no injection" from a finding.
    """
    if judge and judge.matched is not None:
        return [item for item in case.key if item.id.casefold() in judge.matched]
    return [item for item in case.key if item.pattern and item.pattern.search(answer)]


def _total_severity(items: Sequence[KeyItem]) -> float:
    return sum(SEVERITY_WEIGHTS[item.severity] for item in items)


def _capped_marks(judge: JudgeReply, checks: Sequence[CheckResult]) -> dict[str, float]:
    """Cap the mark for correctness by the worst check. Without that criterion, cap every mark."""
    worst_credit = min((check.credit for check in checks), default=1)
    cap = max(_LOWEST_CAP, 100 * worst_credit)
    names = ["correctness"] if "correctness" in judge.scores else judge.scores
    return judge.scores | {name: min(judge.scores[name], cap) for name in names}


def _count_false_positives(case: Case, answer: str, judge: JudgeReply | None) -> int | None:
    if judge and judge.false_positives is not None:
        return judge.false_positives
    if not case.decoys:
        return None
    return sum(1 for decoy in case.decoys if decoy.search(answer))


def _score_without_judge(
    case: Case, checks: Sequence[CheckResult], weighted_rate: float | None
) -> float:
    """Return the mean of the checks' weighted score and the answer key's, where each exists."""
    parts = []
    weights = [check.weight for check in case.checks]
    if any(weights):
        parts.append(fmean([check.credit for check in checks], weights))
    if weighted_rate is not None:
        parts.append(weighted_rate)
    return fmean(parts)


def grade_answer(
    suite: Suite, case: Case, answer: str, checks: list[CheckResult], judge: JudgeReply | None
) -> Grade:
    """Score an answer and decide whether it passes."""
    matched = _matched_items(case, answer, judge)
    weighted_rate = _total_severity(matched) / _total_severity(case.key) if case.key else None
    criteria = _capped_marks(judge, checks) if judge else {}
    if criteria:
        marks = [criteria[name] for name in suite.criteria]
        score = round_off(fmean(marks, list(suite.criteria.values())) / 100)
    else:
        score = round_off(_score_without_judge(case, checks, weighted_rate))

    fails_required_check = any(check.required and check.failure for check in checks)
    fails_every_check = bool(checks) and not any(check.credit for check in checks)
    return Grade(
        rules=suite.grading_rules(case),
        score=score,
        passed=score >= case.pass_at and not fails_required_check and not fails_every_check,
        checks=checks,
        criteria=criteria,
        matched=[item.id for item in matched],
        missed=[item.id for item in case.key if item not in matched],
        detection_rate=len(matched) / len(case.key) if case.key else None,
        weighted_rate=weighted_rate,
        false_positives=_count_false_positives(case, answer, judge),
        ratings=judge.ratings if judge else {},
        remarks=judge.remarks if judge else None,
    )
