"""Compare a suite's metrics case by case.

A suite's metric is a mean over its cases. Two of them can be compared only on the cases that both
have, and only if those were graded in the same way.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from agmo_bench.errors import join_names
from agmo_bench.model import CaseScore, Comparison, Doubt, Metric, SuiteBasis, Verdict

CasePair = tuple[CaseScore, CaseScore]  # one case in the baseline, and in the run

FULL_SCORE = Decimal(100)  # the full score
ZERO_SCORE = Decimal(0)
_SCORE_PRECISION = Decimal("0.000001")
_MAX_LOST_CASES_NAMED = 20
_MAX_SHARE_LEFT_OUT = 0.2  # of either side's cases, before that is a doubt
_UPDATE_ADVICE = "If the suite is as it should be, make this run the baseline."


def mean_score(cases: Iterable[CaseScore], basis: SuiteBasis | None = None) -> Decimal:
    """Average the graded cases.

    `completed` is the mean of all trials, and `pass rate` the mean of each case's share of passes.
    """
    measure = basis.measure if basis else "score"
    scores: list[Decimal] = []
    for case in cases:
        if case.score is None:
            continue
        if case.trials and measure == "completed":
            scores += case.trials
        elif case.trials and measure == "pass rate":
            scores.append(_mean(case.trials))
        else:
            scores.append(case.score)
    return _mean(scores).quantize(_SCORE_PRECISION).normalize()


def _mean(scores: Sequence[Decimal]) -> Decimal:
    return sum(scores, Decimal(0)) / len(scores)


def rescored(metric: Metric, cases: Sequence[CaseScore]) -> Metric:
    """Return a metric with the mean of these cases as its value, unless a person has edited it."""
    # A pass rate may have been saved as the share of cases that mostly passed.
    unedited_values = (mean_score(metric.cases, metric.basis), mean_score(metric.cases))
    if metric.value not in unedited_values:
        return metric
    value = mean_score(cases, metric.basis)
    return metric if value == metric.value else replace(metric, value=value)


def _graded_cases(metric: Metric) -> dict[tuple[str, str], CaseScore]:
    """Return the cases that have a score, by name and version."""
    return {(case.name, case.version): case for case in metric.cases if case.score is not None}


def changed_grading(current: Metric, baseline: Metric) -> list[str]:
    """Name the parts of the grading, such as "judge", that differ from the baseline's record."""
    if not current.basis or not baseline.basis:
        return []
    new = current.basis.grading
    old = baseline.basis.grading
    shared_parts = [part for part in new if part in old and part != "judge"]
    return [part for part in ("judge", *shared_parts) if new.get(part) != old.get(part)]


def paired_cases(current: Metric, baseline: Metric) -> list[CasePair]:
    """Pair up the cases that both sides graded, with the same version, grading and pass mark."""
    if changed_grading(current, baseline):
        return []
    old_cases = _graded_cases(baseline)
    pairs = []
    for key, new in _graded_cases(current).items():
        old = old_cases.get(key)
        if old and old.bar in (None, new.bar):
            pairs.append((old, new))
    return pairs


def on_common_cases(current: Metric, baseline: Metric) -> tuple[Metric, Metric] | None:
    """Rescore both metrics on the cases that they share, or return None if they share none.

    Metrics without cases are returned as they are.
    """
    if not _graded_cases(current) or not _graded_cases(baseline):
        return current, baseline
    pairs = paired_cases(current, baseline)
    if not pairs:
        return None
    old_cases, new_cases = zip(*pairs, strict=True)
    return rescored(current, new_cases), rescored(baseline, old_cases)


def lost_cases(current: Metric, baseline: Metric) -> list[Metric]:
    """Return, as metrics, the baseline's scores on cases that ran again but could not be graded."""
    ungraded = {case.name for case in current.cases if case.score is None}
    lost = [case for case in baseline.cases if case.name in ungraded and case.score is not None]
    groups = {case.name: [case] for case in lost[:_MAX_LOST_CASES_NAMED]}
    if rest := lost[_MAX_LOST_CASES_NAMED:]:
        groups[f"{len(rest)} more"] = rest
    return [
        Metric(f"{baseline.name} on {name}", mean_score(cases), baseline.unit, baseline.better)
        for name, cases in groups.items()
    ]


def _metrics_with_cases(verdicts: Iterable[Verdict]) -> Iterator[tuple[Metric, Metric]]:
    """Yield the run's metric and the baseline's, for each verdict in which both have cases."""
    for verdict in verdicts:
        current = verdict.current
        baseline = verdict.baseline
        if current and baseline and current.cases and baseline.cases:
            yield current, baseline


def newly_failed_cases(comparison: Comparison) -> dict[str, list[str]]:
    """List for each variant the cases that passed in the baseline and fail in the run."""
    by_variant = {}
    for current, baseline in _metrics_with_cases(comparison.verdicts):
        if not current.basis or current.basis.measure != "pass rate":
            continue
        pairs = paired_cases(current, baseline)
        names = [
            new.name for old, new in pairs if old.score == FULL_SCORE and new.score == ZERO_SCORE
        ]
        if names:
            by_variant[current.basis.variant] = names
    return by_variant


def case_doubts(verdicts: Sequence[Verdict]) -> Iterator[Doubt]:
    """Doubt a run that was graded in another way, or in which too few cases were compared."""
    metrics = list(_metrics_with_cases(verdicts))
    changed_parts = []
    for current, baseline in metrics:
        changed_parts += changed_grading(current, baseline)
    if changed_parts:
        changed = " and the ".join(dict.fromkeys(changed_parts))
        reason = f"the {changed} changed, and the baseline's answers could not be graded again"
        yield Doubt(reason, _UPDATE_ADVICE, is_cleared_by_update=True)
        return

    for current, baseline in metrics:
        basis = current.basis
        if not basis or basis.measure not in ("score", "pass rate"):
            continue
        total = len(_graded_cases(current))
        if not basis.is_part:
            total = max(total, len(_graded_cases(baseline)))
        compared = len(paired_cases(current, baseline))
        if total - compared > total * _MAX_SHARE_LEFT_OUT:
            reason = f"only {compared} of {total} cases of {basis.variant} were compared"
            yield Doubt(reason, _UPDATE_ADVICE, is_cleared_by_update=True)
            return


def case_remarks(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """Warn of a baseline with an unknown judge, and of cases that were not compared."""
    is_judge_unknown = False
    left_out = set()
    for current, baseline in _metrics_with_cases(verdicts):
        if current.basis and "judge" in current.basis.grading and not baseline.basis:
            is_judge_unknown = True
        left_out |= _uncompared_case_names(current, baseline)
    if is_judge_unknown:
        yield (
            "The baseline does not say which judge graded it, "
            "so a change of judge or criteria would not be noticed."
        )
    if left_out:
        yield (
            "The cases differ from the baseline's, so only the unchanged ones are compared. "
            f"Left out as new, changed, absent or not graded: {join_names(sorted(left_out), 5)}."
        )


def _uncompared_case_names(current: Metric, baseline: Metric) -> set[str]:
    if changed_grading(current, baseline):  # that is a doubt of its own
        return set()
    graded = {name for name, _ in _graded_cases(current) | _graded_cases(baseline)}
    compared = {new.name for _, new in paired_cases(current, baseline)}
    return graded - compared
