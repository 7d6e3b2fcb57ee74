"""Judge a suite's rows by how far the trials of one case differ.

Where no repeats differ, the threshold decides. Otherwise a t-test on the trials does:

- a regression reaches the threshold, and is significant;
- OK is a smaller fall, where one of 25% (or the threshold, if that is larger) is ruled out.

The rows of a report share a 5% chance of a false alarm.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from statistics import NormalDist, fmean
from typing import NamedTuple

from agmo_bench.errors import listed
from agmo_bench.judge.cases import Pair, paired_cases
from agmo_bench.judge.student import chance_above, critical_t
from agmo_bench.judge.threshold import margin
from agmo_bench.model import CaseScore, Metric, Verdict

_FALSE_ALARMS = 0.05
_FALSE_OKS = 0.05
_RULED_OUT = 0.25  # the fall that an OK excludes, as a share of the baseline
_POWER = 0.8  # with which a fall counts as one that could have been seen
_MOST_FREEDOM = 200  # t is all but normal from here, and slow to work out


class Noise(NamedTuple):
    """How far the trials of one case differ."""

    variance: float  # in points, squared
    freedom: int


_WORST_NOISE = Noise(50**2, _MOST_FREEDOM)  # a coin's; one round shows none, so this is assumed


def _figures(case: CaseScore) -> list[float]:
    return [float(figure) for figure in case.trials or [case.score or 0]]


def _noise_in(cases: Iterable[CaseScore]) -> Noise:
    squares = 0.0
    freedom = 0
    for figures in map(_figures, cases):
        middle = fmean(figures)
        squares += sum((figure - middle) ** 2 for figure in figures)
        freedom += len(figures) - 1
    return Noise(round(squares / max(freedom, 1), 6), min(freedom, _MOST_FREEDOM))


def _pairs(verdict: Verdict) -> list[Pair]:
    is_judged = verdict.status in ("regression", "ok", "improved") and verdict.better == "higher"
    if not (is_judged and verdict.current and verdict.current.basis and verdict.baseline):
        return []
    return paired_cases(verdict.current, verdict.baseline)


def _trial_counts(pairs: Sequence[Pair]) -> list[int]:
    """Count each case's trials on each side. Where a baseline has none, 0 or 100 is one trial."""
    is_all_or_nothing = all(then.score in (0, 100) for then, _ in pairs)
    counts = []
    for then, now in pairs:
        today = len(_figures(now))
        counts += [len(then.trials) or (1 if is_all_or_nothing else today), today]
    return counts


class _Row:
    """One verdict by the threshold, with the trials behind it."""

    def __init__(self, verdict: Verdict, pairs: Sequence[Pair]) -> None:
        assert verdict.baseline and verdict.threshold and verdict.metric.basis
        self.verdict = verdict
        self.variant = verdict.metric.basis.variant
        self.measure = verdict.metric.basis.measure
        self.is_category = self.measure == "category"
        self.cases = len(pairs)
        self.counts = _trial_counts(pairs)
        self.noise = _noise_in(case for pair in pairs for case in pair)
        self.start = float(verdict.baseline.value)
        self.fall = self.start - float(verdict.metric.value)
        self.margin = float(margin(verdict.threshold, Fraction(self.start), verdict.metric.unit))

    def tested(self, noise: Noise, risk: float) -> Verdict:
        """Judge the row under some noise. `risk` is its chance of a false alarm."""
        error = math.sqrt(noise.variance * sum(1 / count for count in self.counts)) / self.cases
        errors_to_show = NormalDist().inv_cdf(1 - risk) + NormalDist().inv_cdf(_POWER)
        verdict = self._with_range(critical_t(noise.freedom) * error, errors_to_show * error)

        is_significant = chance_above(abs(self.fall) / error, noise.freedom) <= risk
        if verdict.status != "ok" and is_significant:
            return verdict
        excluded = max(_RULED_OUT * self.start, self.margin)
        room = max(excluded - self.fall, 0)
        is_ruled_out = chance_above(room / error, noise.freedom) <= _FALSE_OKS or not self.start
        if verdict.status != "regression" and is_ruled_out:
            return replace(verdict, status="ok")
        if self.is_category:  # its few cases can raise an alarm, and the variant's score clears
            looks_worse = verdict.status == "regression"
            return replace(verdict, status="off", threshold=None, is_settled=not looks_worse)

        distance = max(self.fall, room, 1)
        needed = math.ceil(2 * noise.variance / self.cases * (errors_to_show / distance) ** 2)
        repeats = max(needed, min(self.counts) + 1)
        return replace(verdict, status="inconclusive", repeats=repeats, is_settled=False)

    def _with_range(self, reach: float, visible: float) -> Verdict:
        """Add the 95% interval, and the smallest fall that could have been seen."""
        if not self.start:
            return self.verdict
        ends = (max(-self.fall - reach, -self.start), -self.fall + reach)
        low, high = (Fraction(end / self.start * 100) for end in ends)
        visible_fall = Fraction(max(visible, self.margin) / self.start * 100)
        return replace(self.verdict, interval=(low, high), visible_fall=visible_fall)


def _is_fit_for_a_baseline(metric: Metric, rounds: int, threshold: float) -> bool:
    """Whether a figure is steady, or its standard error is under half the threshold."""
    cases = [case for case in metric.cases if case.score is not None]
    noise = _noise_in(cases) if rounds > 1 else _WORST_NOISE
    error = math.sqrt(noise.variance * sum(1 / len(_figures(case)) for case in cases)) / len(cases)
    return error <= float(metric.value) * threshold / 100 / 2


def by_trials(verdicts: Sequence[Verdict], rounds: int, threshold: float) -> list[Verdict]:
    """Judge by their trials the rows that have a verdict by the threshold."""
    rows = {one.name: _Row(one, pairs) for one in verdicts if (pairs := _pairs(one))}
    of_variants = {row.variant: row.noise for row in rows.values() if row.measure == "score"}
    for row in rows.values():
        if row.is_category:  # its few cases may look steady by chance
            row.noise = max(row.noise, of_variants.get(row.variant, row.noise))
    # Half of the risk is for the categories, so that many of them do not blunt the other rows.
    sharing = Counter(row.is_category for row in rows.values() if row.noise.variance)

    def judged(verdict: Verdict) -> Verdict:
        row = rows.get(verdict.name)
        basis = verdict.metric.basis
        if row is None:
            if verdict.status != "new" or not basis or basis.measure == "category":
                return verdict
            is_fit = _is_fit_for_a_baseline(verdict.metric, rounds, threshold)
            return replace(verdict, is_settled=is_fit)
        risk = _FALSE_ALARMS / 2 / max(sharing[row.is_category], 1)
        if row.noise.variance:
            verdict = row.tested(row.noise, risk)
        if rounds > 1:
            return verdict
        at_worst = row.tested(_WORST_NOISE, risk)
        return replace(verdict, is_settled=verdict.is_settled and at_worst.is_settled)

    return list(map(judged, verdicts))


def single_trial_warning(verdicts: Sequence[Verdict]) -> tuple[str, ...]:
    """Name the variants whose fall rests on one trial a case, and could be chance."""
    variants = set()
    for verdict in verdicts:
        basis = verdict.metric.basis
        if (
            basis
            and verdict.status == "regression"
            and not (verdict.is_settled or verdict.interval)
        ):
            variants.add(basis.variant)
    if not variants:
        return ()
    return (
        f"With one trial a case, nothing shows that {listed(sorted(variants), 3)} is flaky, so the "
        "fall is taken as real. If the answers vary from run to run, leave out repeats.",
    )
