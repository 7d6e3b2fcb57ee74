"""A suite's noise: how far a variant's trials of one case differ, and whether a change stands out from that.

A steady variant is held to the plain threshold. For a flaky one, a fall is a regression only where a one-sided t test
finds it, with a 5% chance of a false alarm that is shared among all the rows of the report.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from statistics import NormalDist, fmean
from typing import NamedTuple

from agmo_bench.errors import listed
from agmo_bench.judge.cases import Pair, paired_cases
from agmo_bench.judge.student import chance_above, critical_t
from agmo_bench.model import NO_NOISE, CaseScore, Metric, Noise, Verdict

_FALSE_ALARMS = 0.05
_POWER = 0.8  # that the advised number of repeats has
_MOST_FREEDOM = 200  # t is all but normal from here, and slow to work out


class _Row(NamedTuple):
    """A verdict on a flaky variant."""

    pairs: Sequence[Pair]
    noise: Noise
    is_category: bool


def _figures(case: CaseScore) -> list[float]:
    return [float(figure) for figure in case.trials or [case.score or 0]]


def _between_repeats(cases: Iterable[CaseScore]) -> Noise:
    squares, freedom = 0.0, 0
    for figures in map(_figures, cases):
        middle = fmean(figures)
        squares += sum((figure - middle) ** 2 for figure in figures)
        freedom += len(figures) - 1
    return Noise(round(squares / freedom, 6), freedom) if freedom else NO_NOISE


def _moves(before: Metric, after: Metric) -> list[float]:
    """For each case. Empty across an edit, which is no noise."""
    if before.basis and after.basis and before.basis.version != after.basis.version:
        return []
    return [
        fmean(_figures(now)) - fmean(_figures(then)) for then, now in paired_cases(after, before)
    ]


def noise_in_history(metric: Metric, earlier: Sequence[Metric]) -> Noise:
    """What the runs before it, oldest first, show of the noise of a run that has no repeats.

    The code may have changed unseen between two runs. So only a run in which some cases rose while others fell is a
    sign of noise, and not even that where this run, or half of all, repeated the one before them exactly.
    """
    for other in reversed(earlier):
        if (noise := _between_repeats(other.cases)).freedom:
            return noise
    past = [moves for pair in pairwise(earlier) if (moves := _moves(*pair))]
    mixed = [moves for moves in past if min(moves) < 0 < max(moves)]
    if not mixed:
        return NO_NOISE
    latest = _moves(earlier[-1], metric)
    repeated = [not any(moves) for moves in (*past, latest) if moves]
    is_steady = (latest and not any(latest)) or sum(repeated) * 2 >= len(repeated)
    variance = 0 if is_steady else fmean(move**2 for moves in mixed for move in moves) / 2
    return Noise(round(variance, 6), sum(map(len, past)))


def _pairs(verdict: Verdict) -> list[Pair]:
    is_judged = verdict.status in ("regression", "ok", "improved") and verdict.better == "higher"
    if not (is_judged and verdict.current and verdict.current.basis and verdict.baseline):
        return []
    return paired_cases(verdict.current, verdict.baseline)


def _noise_of(verdict: Verdict, pairs: Sequence[Pair]) -> Noise:
    """Repeats tell best. Without them, the runs before this one do, or else those before the baseline."""
    earlier = [
        side.basis.earlier for side in (verdict.current, verdict.baseline) if side and side.basis
    ]
    known = (_between_repeats(case for pair in pairs for case in pair), *earlier)
    return next((noise for noise in known if noise.freedom), NO_NOISE)


def _flaky_rows(verdicts: Sequence[Verdict]) -> dict[str, _Row]:
    rows, of_variant = {}, {}
    for verdict in verdicts:
        if not (basis := verdict.metric.basis) or not (pairs := _pairs(verdict)):
            continue
        noise = _noise_of(verdict, pairs)
        if basis.measure == "score":
            of_variant[basis.variant] = noise
        elif basis.measure == "category":  # its few cases may look steady by chance
            noise = max(noise, of_variant.get(basis.variant, NO_NOISE))
        if noise.variance:
            rows[verdict.name] = _Row(pairs, noise, basis.measure == "category")
    return rows


def _baseline_repeats(pairs: Sequence[Pair]) -> list[int]:
    """Version 0.1 did not record them. Scores that are all 0 or 100 are then taken for single trials."""
    is_all_or_nothing = all(then.score in (0, 100) for then, _ in pairs)
    return [
        len(then.trials) or (1 if is_all_or_nothing else len(now.trials)) for then, now in pairs
    ]


def _weighed(verdict: Verdict, row: _Row, risk: float, margin: float) -> Verdict:
    """`risk` is this row's chance of a false alarm, and `margin` its threshold in points."""
    assert verdict.current and verdict.baseline and verdict.current.basis
    pairs, (variance, freedom) = row.pairs, row.noise
    if verdict.status == "ok" and all(then.score == now.score for then, now in pairs):
        return verdict
    start, freedom = float(verdict.baseline.value), min(freedom, _MOST_FREEDOM)
    # A pass rate counts a case as all or nothing, and the share of its trials that passed tells more.
    finer = fmean(_beyond_its_score(now) - _beyond_its_score(then) for then, now in pairs)
    change = float(verdict.current.value) - start + finer
    counts = [*_baseline_repeats(pairs), *(len(now.trials) for _, now in pairs)]
    error = math.sqrt(variance * sum(1 / max(count, 1) for count in counts)) / len(pairs)
    reach = critical_t(freedom) * error
    if start and verdict.current.basis.measure != "pass rate":
        low, high = (
            Fraction(max(end, -start) / start * 100) for end in (change - reach, change + reach)
        )
        verdict = replace(verdict, interval=(low, high))

    stands_out = chance_above(abs(change) / error, freedom) <= risk
    if verdict.status == "regression":
        if stands_out and change < 0:
            return verdict
    elif row.is_category or not start or change - reach > -margin:
        return verdict if stands_out else replace(verdict, status="ok")
    distance = NormalDist().inv_cdf(1 - risk) + NormalDist().inv_cdf(_POWER)
    needed = math.ceil(2 * variance / len(pairs) * (distance / max(-change, margin, 1)) ** 2)
    return replace(verdict, status="inconclusive", repeats=max(needed, min(counts) + 1, 2))


def _beyond_its_score(case: CaseScore) -> float:
    return fmean(_figures(case)) - float(case.score or 0)


def beside_their_noise(verdicts: Sequence[Verdict], margins: dict[str, float]) -> list[Verdict]:
    """`margins` holds each judged row's threshold in points."""
    rows = _flaky_rows(verdicts)
    # Half of the risk is for the categories, so that having many of them does not blunt the other rows.
    sizes = Counter(row.is_category for row in rows.values())
    return [
        _weighed(verdict, row, _FALSE_ALARMS / 2 / sizes[row.is_category], margins[verdict.name])
        if (row := rows.get(verdict.name))
        else verdict
        for verdict in verdicts
    ]


def single_trial_warning(verdicts: Sequence[Verdict]) -> tuple[str, ...]:
    unknown = {
        basis.variant: None
        for verdict in verdicts
        if verdict.status == "regression" and (basis := verdict.metric.basis)
        if (pairs := _pairs(verdict)) and not _noise_of(verdict, pairs).freedom
    }
    if not unknown:
        return ()
    return (
        f"With one trial a case, nothing shows that {listed(list(unknown), 3)} is flaky, so the fall is taken as real. "
        "If the answers vary from run to run, use --repeats 3.",
    )
