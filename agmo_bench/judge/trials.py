"""Judge a suite's rows, using the variance between the trials of each case as the noise.

Where no trials differ, the threshold decides. Otherwise one-sided t-tests do:

- a regression reaches the threshold, and is significant;
- OK is a smaller fall, where one of 25% (or the threshold, if that is larger) is ruled out.

The rows of a report share a significance level of 5%, by the Bonferroni correction.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from statistics import NormalDist, fmean
from typing import NamedTuple

from agmo_bench.errors import join_names
from agmo_bench.judge.cases import CasePair, paired_cases
from agmo_bench.judge.student import critical_t, t_upper_tail
from agmo_bench.judge.threshold import margin
from agmo_bench.model import CaseScore, Metric, Verdict

_FAMILY_ALPHA = 0.05  # the chance of any false regression in a report
_NON_INFERIORITY_ALPHA = 0.05  # the chance of a false OK in one row
_NON_INFERIORITY_MARGIN = 0.25  # the fall that an OK rules out, as a share of the baseline
_POWER = 0.8  # that defines the minimum detectable fall
_MAX_DEGREES_OF_FREEDOM = 200  # beyond this, t is almost normal and slow to compute


class _Noise(NamedTuple):
    """The pooled variance between the trials of a case."""

    variance: float  # in percentage points, squared
    degrees_of_freedom: int


# The variance of a coin toss between 0 and 100. It is assumed where one round can show none.
_WORST_CASE_NOISE = _Noise(50**2, _MAX_DEGREES_OF_FREEDOM)


def _trial_scores(case: CaseScore) -> list[float]:
    """Return the score of each trial or, where those were not recorded, the case's own."""
    scores = case.trials or [case.score or 0]
    return [float(score) for score in scores]


def _pooled_noise(cases: Iterable[CaseScore]) -> _Noise:
    sum_of_squares = 0.0
    degrees_of_freedom = 0
    for case in cases:
        scores = _trial_scores(case)
        mean = fmean(scores)
        sum_of_squares += sum((score - mean) ** 2 for score in scores)
        degrees_of_freedom += len(scores) - 1
    variance = round(sum_of_squares / max(degrees_of_freedom, 1), 6)
    return _Noise(variance, min(degrees_of_freedom, _MAX_DEGREES_OF_FREEDOM))


def _standard_error(noise: _Noise, trial_counts: Iterable[int], case_count: int) -> float:
    """Return the standard error of a mean over cases, or of the difference between two.

    `trial_counts` has one entry for each case on each side.
    """
    return math.sqrt(noise.variance * sum(1 / count for count in trial_counts)) / case_count


def _testable_pairs(verdict: Verdict) -> list[CasePair]:
    """Return the paired cases of a suite's judged score, and none for any other verdict."""
    is_judged = verdict.status in ("regression", "ok", "improved") and verdict.better == "higher"
    if not (is_judged and verdict.current and verdict.current.basis and verdict.baseline):
        return []
    return paired_cases(verdict.current, verdict.baseline)


def _trial_counts(pairs: Sequence[CasePair]) -> list[int]:
    """Count the trials of each case on each side.

    A baseline that records no trials is taken to have had one if all its scores are 0 or 100, and
    otherwise as many as the run.
    """
    is_all_or_nothing = all(old.score in (0, 100) for old, _ in pairs)
    counts = []
    for old, new in pairs:
        new_count = len(_trial_scores(new))
        assumed_count = 1 if is_all_or_nothing else new_count
        counts += [len(old.trials) or assumed_count, new_count]
    return counts


class _ScoreTest:
    """The t-tests on one row that has a verdict by the threshold."""

    def __init__(self, verdict: Verdict, pairs: Sequence[CasePair]) -> None:
        assert verdict.baseline and verdict.threshold and verdict.metric.basis
        self.verdict = verdict
        self.basis = verdict.metric.basis
        self.is_category = self.basis.measure == "category"
        self.case_count = len(pairs)
        self.trial_counts = _trial_counts(pairs)
        self.noise = _pooled_noise(case for pair in pairs for case in pair)
        self.old = float(verdict.baseline.value)
        self.fall = self.old - float(verdict.metric.value)
        self.margin = float(margin(verdict.threshold, Fraction(self.old), verdict.metric.unit))

    def judge(self, alpha: float, rounds: int) -> Verdict:
        """Judge the row. After one round it is settled only if the worst noise would settle it."""
        verdict = self._judge_under(self.noise, alpha) if self.noise.variance else self.verdict
        if rounds > 1:
            return verdict
        worst_case = self._judge_under(_WORST_CASE_NOISE, alpha)
        return replace(verdict, is_settled=verdict.is_settled and worst_case.is_settled)

    def _judge_under(self, noise: _Noise, alpha: float) -> Verdict:
        """Test for a change, then for non-inferiority. If neither holds, estimate more repeats."""
        degrees_of_freedom = noise.degrees_of_freedom
        standard_error = _standard_error(noise, self.trial_counts, self.case_count)
        # The minimum detectable effect, in standard errors.
        detectable_z = NormalDist().inv_cdf(1 - alpha) + NormalDist().inv_cdf(_POWER)
        verdict = self._with_precision(
            half_width=critical_t(degrees_of_freedom) * standard_error,
            detectable_fall=detectable_z * standard_error,
        )

        p_value = t_upper_tail(abs(self.fall) / standard_error, degrees_of_freedom)
        if verdict.status != "ok" and p_value <= alpha:
            return verdict

        fall_to_rule_out = max(_NON_INFERIORITY_MARGIN * self.old, self.margin)
        headroom = max(fall_to_rule_out - self.fall, 0)
        p_value = t_upper_tail(headroom / standard_error, degrees_of_freedom)
        is_ruled_out = p_value <= _NON_INFERIORITY_ALPHA or self.old == 0
        looks_worse = verdict.status == "regression"
        if is_ruled_out and not looks_worse:
            return replace(verdict, status="ok")
        if self.is_category:
            # Its few cases can show a regression, but only the variant's score can rule one out.
            return replace(verdict, status="off", threshold=None, is_settled=not looks_worse)

        effect = max(self.fall, headroom, 1)
        needed = math.ceil(2 * noise.variance / self.case_count * (detectable_z / effect) ** 2)
        repeats = max(needed, min(self.trial_counts) + 1)
        return replace(verdict, status="inconclusive", repeats=repeats, is_settled=False)

    def _with_precision(self, half_width: float, detectable_fall: float) -> Verdict:
        """Add the 95% confidence interval and the minimum detectable fall, both in percent."""
        if self.old == 0:
            return self.verdict

        def in_percent(points: float) -> Fraction:
            return Fraction(points / self.old * 100)

        low = max(-self.fall - half_width, -self.old)  # a score cannot fall below zero
        high = -self.fall + half_width
        return replace(
            self.verdict,
            interval=(in_percent(low), in_percent(high)),
            visible_fall=in_percent(max(detectable_fall, self.margin)),
        )


def _is_precise_enough_for_baseline(metric: Metric, rounds: int, threshold: float) -> bool:
    """Whether a metric's standard error is at most half of the threshold."""
    cases = [case for case in metric.cases if case.score is not None]
    noise = _pooled_noise(cases) if rounds > 1 else _WORST_CASE_NOISE
    trial_counts = [len(_trial_scores(case)) for case in cases]
    standard_error = _standard_error(noise, trial_counts, len(cases))
    return standard_error <= float(metric.value) * threshold / 100 / 2


def _score_tests(verdicts: Sequence[Verdict]) -> dict[str, _ScoreTest]:
    """Set up a test for each row that can have one, by name."""
    tests = {}
    for verdict in verdicts:
        if pairs := _testable_pairs(verdict):
            tests[verdict.name] = _ScoreTest(verdict, pairs)

    # A category's few cases may look steady by chance, so it has at least its variant's noise.
    variant_noise = {
        test.basis.variant: test.noise for test in tests.values() if test.basis.measure == "score"
    }
    for test in tests.values():
        if test.is_category and test.basis.variant in variant_noise:
            test.noise = max(test.noise, variant_noise[test.basis.variant])
    return tests


def by_trials(verdicts: Sequence[Verdict], rounds: int, threshold: float) -> list[Verdict]:
    """Refine by their trials the verdicts that the threshold gave on a suite's rows."""
    tests = _score_tests(verdicts)
    # The categories share one half of alpha and the other rows the other half, so that a suite
    # with many categories does not lose power in its main rows.
    group_sizes = Counter(test.is_category for test in tests.values() if test.noise.variance)

    refined = []
    for verdict in verdicts:
        basis = verdict.metric.basis
        if test := tests.get(verdict.name):
            alpha = _FAMILY_ALPHA / 2 / max(group_sizes[test.is_category], 1)
            refined.append(test.judge(alpha, rounds))
        elif verdict.status == "new" and basis and basis.measure != "category":
            is_settled = _is_precise_enough_for_baseline(verdict.metric, rounds, threshold)
            refined.append(replace(verdict, is_settled=is_settled))
        else:
            refined.append(verdict)
    return refined


def single_trial_remarks(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """Warn of the variants whose regression rests on one trial a case, and could be chance."""
    variants = set()
    for verdict in verdicts:
        is_untested = not verdict.is_settled and not verdict.interval
        if verdict.metric.basis and verdict.status == "regression" and is_untested:
            variants.add(verdict.metric.basis.variant)
    if variants:
        names = join_names(sorted(variants), 3)
        yield (
            f"One trial of each case cannot show whether {names} is flaky, so the "
            "fall is taken as real. If the answers vary from run to run, do not set repeats."
        )
