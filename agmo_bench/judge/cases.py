"""A suite's figure is a mean over its cases, so two compare only on the cases that both have,
graded alike.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from agmo_bench.errors import listed
from agmo_bench.model import Basis, CaseScore, Comparison, Doubt, Metric, Verdict

Pair = tuple[CaseScore, CaseScore]  # the baseline's, and this run's
ALL = Decimal(100)
NONE = Decimal(0)
_PLACES = Decimal("0.000001")
_MOST_LOST = 20
_MOST_LEFT_OUT = 0.2  # of either side's cases
_UPDATE = "If the suite is as it should be, make this run the baseline."


def _mean(figures: Sequence[Decimal]) -> Decimal:
    return (sum(figures, NONE) / len(figures)).quantize(_PLACES).normalize()


def mean_score(cases: Iterable[CaseScore], basis: Basis | None = None) -> Decimal:
    """Average the cases. `completed` goes by all trials, and `pass rate` by each case's share."""
    measure = basis.measure if basis else "score"
    figures: list[Decimal] = []
    for case in cases:
        if case.score is None:
            continue
        if case.trials and measure == "completed":
            figures += case.trials
        elif case.trials and measure == "pass rate":
            figures.append(sum(case.trials, NONE) / len(case.trials))
        else:
            figures.append(case.score)
    return _mean(figures)


def with_other_cases(metric: Metric, cases: Sequence[CaseScore]) -> Metric:
    """Give a metric the value of these cases, unless a person has edited its own."""
    # A pass rate may have been saved as the share of cases that mostly passed.
    if metric.value not in (mean_score(metric.cases, metric.basis), mean_score(metric.cases)):
        return metric
    value = mean_score(cases, metric.basis)
    return metric if value == metric.value else replace(metric, value=value)


def _graded(metric: Metric) -> dict[tuple[str, str], CaseScore]:
    return {(case.name, case.version): case for case in metric.cases if case.score is not None}


def changed_grading(current: Metric, baseline: Metric) -> list[str]:
    """Name what has changed, such as "judge", as far as the baseline says how it was graded."""
    if not current.basis or not baseline.basis:
        return []
    now = current.basis.grading
    then = baseline.basis.grading
    parts = dict.fromkeys(("judge", *(part for part in now if part in then)))
    return [part for part in parts if now.get(part) != then.get(part)]


def paired_cases(current: Metric, baseline: Metric) -> list[Pair]:
    before = {} if changed_grading(current, baseline) else _graded(baseline)
    pairs = [(before[key], now) for key, now in _graded(current).items() if key in before]
    return [(then, now) for then, now in pairs if then.bar is None or then.bar == now.bar]


def on_common_cases(current: Metric, baseline: Metric) -> tuple[Metric, Metric] | None:
    """Narrow both to the cases that they share. None where there is no such case."""
    if not _graded(current) or not _graded(baseline):
        return current, baseline
    pairs = paired_cases(current, baseline)
    if not pairs:
        return None
    thens, nows = zip(*pairs, strict=True)
    return with_other_cases(current, nows), with_other_cases(baseline, thens)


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


def _sides(verdicts: Iterable[Verdict]) -> Iterator[tuple[Metric, Metric]]:
    for verdict in verdicts:
        if (
            verdict.current
            and verdict.baseline
            and verdict.current.cases
            and verdict.baseline.cases
        ):
            yield verdict.current, verdict.baseline


def newly_failed(comparison: Comparison) -> dict[str, list[str]]:
    """List for each variant the cases that passed in the baseline and do not now."""
    found = {}
    for current, baseline in _sides(comparison.verdicts):
        if current.basis and current.basis.measure == "pass rate":
            pairs = paired_cases(current, baseline)
            if names := [now.name for then, now in pairs if (then.score, now.score) == (ALL, NONE)]:
                found[current.basis.variant] = names
    return found


def cases_doubts(verdicts: Sequence[Verdict]) -> Iterator[Doubt]:
    """Doubt a run that was graded in another way, or of whose cases too few were compared."""
    sides = list(_sides(verdicts))
    parts = dict.fromkeys(part for now, then in sides for part in changed_grading(now, then))
    if parts:
        changed = " and the ".join(parts)
        reason = f"the {changed} changed, and the baseline's answers could not be graded again"
        yield Doubt(reason, _UPDATE, is_cleared_by_update=True)
        return
    for now, then in sides:
        if not now.basis or now.basis.measure not in ("score", "pass rate"):
            continue
        total = max(len(_graded(now)), 0 if now.basis.is_part else len(_graded(then)))
        compared = len(paired_cases(now, then))
        if total - compared > total * _MOST_LEFT_OUT:
            reason = f"only {compared} of {total} cases of {now.basis.variant} were compared"
            yield Doubt(reason, _UPDATE, is_cleared_by_update=True)
            return


def cases_warnings(verdicts: Sequence[Verdict]) -> Iterator[str]:
    sides = list(_sides(verdicts))
    if any(now.basis and "judge" in now.basis.grading and not then.basis for now, then in sides):
        yield "The baseline does not say which judge graded it, so a change of judge or criteria goes unseen."
    if left_out := sorted({name for now, then in sides for name in _left_out(now, then)}):
        yield (
            "The cases differ from the baseline's, so only the unchanged ones are compared. "
            f"Left out as new, changed, absent or not graded: {listed(left_out, 5)}."
        )


def _left_out(current: Metric, baseline: Metric) -> set[str]:
    if changed_grading(current, baseline):
        return set()
    compared = {now.name for _, now in paired_cases(current, baseline)}
    return {name for name, _ in (*_graded(current), *_graded(baseline))} - compared
