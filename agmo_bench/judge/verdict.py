"""Judge a run against a baseline. Every status that is shown anywhere comes from here.

A metric can be compared with two things: the value that the baseline stores in its row (the
"stored" value), and the old side, which is the baseline's code run in pairs with the new code.

The modules for pairs, suites and untracked numbers are imported where they are used, because a
plain run needs none of them and must start quickly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property

from agmo_bench.judge import doubts, remarks
from agmo_bench.judge.cases import case_doubts, case_remarks, lost_cases
from agmo_bench.judge.outside_cause import OutsideCause, is_machine_busier
from agmo_bench.judge.recent_runs import NO_EARLIER_RUNS, EarlierRuns, RecentRuns, is_on_another_cpu
from agmo_bench.judge.threshold import WORSE, apply_limit, by_threshold
from agmo_bench.judge.uncompared import comparison_error
from agmo_bench.judge.unpaired import UnpairedChange, across_cpus, by_samples, is_steady
from agmo_bench.model import (
    DEFAULT_THRESHOLD,
    NO_RULE,
    PASSING,
    Baseline,
    Comparison,
    Doubt,
    Metric,
    Rule,
    Run,
    Verdict,
)
from agmo_bench.rows.assign import Row, assign_rows, rows_of
from agmo_bench.rows.matching import match_rows, matches_any


def compare_runs(
    run: Run,
    baseline: Run | None,
    threshold: Decimal = DEFAULT_THRESHOLD,
    earlier: EarlierRuns = NO_EARLIER_RUNS,
) -> Comparison:
    """Judge every metric of a run, and gather the doubts and remarks on the whole."""
    baseline = Baseline.of(baseline) if baseline else None
    is_suite = any(metric.basis for metric in run.metrics)
    if is_suite:
        return _compare_suite(run, baseline, threshold)
    return Judge(run, baseline, threshold, earlier).comparison()


def _compare_suite(run: Run, baseline: Baseline | None, threshold: Decimal) -> Comparison:
    """Judge a suite's run as any other, and then refine the verdicts by its trials."""
    from agmo_bench.judge.suite_baseline import adapt_baseline
    from agmo_bench.judge.trials import by_trials, single_trial_remarks

    adapted_baseline = adapt_baseline(run, baseline) if baseline else None
    judge = Judge(run, adapted_baseline, threshold)
    comparison = replace(judge.comparison(), baseline=baseline)
    if judge.is_own_baseline:
        return comparison
    verdicts = tuple(by_trials(comparison.verdicts, run.evidence.runs, float(threshold)))
    return replace(
        comparison,
        verdicts=verdicts,
        remarks=(*comparison.remarks, *case_remarks(verdicts), *single_trial_remarks(verdicts)),
        doubts=(*comparison.doubts, *case_doubts(verdicts)),
    )


class Judge:
    """Judges one run: a single metric with `verdict`, or the whole with `comparison`."""

    def __init__(
        self,
        run: Run,
        baseline: Baseline | None,
        threshold: Decimal,
        earlier: EarlierRuns = NO_EARLIER_RUNS,
    ) -> None:
        self.run = run
        self.evidence = run.evidence
        self.baseline = baseline
        self.threshold = threshold
        self.recent = RecentRuns(run, baseline, earlier)
        self.is_pairs_alone = run.evidence.method == "pairs"

        names = [metric.name for metric in run.metrics]
        old_metrics = run.reference.metrics if run.reference else ()
        old_by_name = {metric.name: metric for metric in old_metrics}
        self.all_rows = rows_of(baseline) if baseline else {}
        # These three are keyed by the name of the run's metric.
        self.rows = assign_rows(names, baseline, self.all_rows) if baseline else {}
        self.old_side = {
            name: old_by_name[old_name] for name, old_name in match_rows(names, old_by_name).items()
        }
        self._stored_verdicts: dict[str, Verdict] = {}

    @cached_property
    def is_own_baseline(self) -> bool:
        """Whether the baseline was taken from this very run."""
        if not (self.baseline and self.baseline.source and self.run.started and self.run.has_time):
            return False
        return self.run.started == self.baseline.started

    def verdict(self, metric: Metric) -> Verdict:
        """Judge one of the run's metrics."""
        is_paired = self._is_decided_by_pairs(metric)
        verdict = self._against_old_side(metric) if is_paired else self._against_baseline(metric)
        row = self.rows.get(metric.name)
        if row and row.is_by_former_name:
            verdict = replace(verdict, current=replace(verdict.metric, name=row.name))
        return apply_limit(verdict)

    def _rule(self, metric: Metric) -> Rule:
        """Return the rule of a metric's row in the baseline.

        Where that sets no threshold, the run's own row may, as a suite's does for its costs.
        """
        row = self.rows.get(metric.name)
        rule = row.rule if row else NO_RULE
        if rule.threshold is None:
            return rule._replace(threshold=self.run.rule_for(metric).threshold)
        return rule

    def _verdict_on_new(self, metric: Metric) -> Verdict:
        """Return the verdict on a metric that has nothing to be compared with."""
        # More runs are worthwhile only for a first baseline.
        is_settled = bool(self.baseline) or is_steady(metric, self.evidence, self.threshold)
        return Verdict(
            "new",
            current=metric,
            baseline=None,
            better=metric.better,
            rule=Rule(limit=self._rule(metric).limit),
            usual=self.recent.usual_swing(metric),
            is_settled=is_settled,
        )

    def _stored_verdict(self, metric: Metric) -> Verdict | None:
        """Judge a metric against its stored value, if it has one, by the threshold alone."""
        row = self.rows.get(metric.name)
        if row is None or row.metric is None:
            return None
        if metric.name not in self._stored_verdicts:  # several later steps ask for it again
            verdict = by_threshold(metric, row.metric, self.threshold, self._rule(metric))
            usual = self.recent.usual_swing(metric)
            self._stored_verdicts[metric.name] = replace(verdict, usual=usual)
        return self._stored_verdicts[metric.name]

    def _against_baseline(self, metric: Metric) -> Verdict:
        """Judge a metric against its stored value, allowing for its noise and its CPU."""
        verdict = self._stored_verdict(metric)
        if verdict is None:
            return self._verdict_on_new(metric)
        if verdict.threshold is None or self.is_own_baseline:
            return verdict
        row = self.rows[metric.name]
        if metric.is_timing and self._is_from_another_cpu(row):
            return across_cpus(verdict)
        if self.evidence.method == "threshold":
            return verdict
        return by_samples(verdict, self.evidence, row.source)

    def _is_from_another_cpu(self, row: Row) -> bool:
        """Whether a row's value was measured on another CPU.

        A Value that a person typed over a measured one holds on any machine.
        """
        assert self.baseline is not None
        is_typed_over = row.source is None and bool(self.baseline.sources)
        return is_on_another_cpu(self.run, self.baseline) and not is_typed_over

    def _was_paired_with_its_source(self, metric: Metric) -> bool:
        """Whether the old side ran the code that a metric's stored value came from."""
        row = self.rows.get(metric.name)
        old = self.old_side.get(metric.name)
        if not (row and row.source and old and self.run.reference) or self.is_own_baseline:
            return False
        old_code = self.run.reference.source_of(old.name)
        if old_code.snapshot:
            return old_code.snapshot == row.source.snapshot
        if row.source.dirty or not row.source.commit or not old_code.commit:
            return False
        return old_code.commit.startswith(row.source.commit.lower())

    def _is_decided_by_pairs(self, metric: Metric) -> bool:
        """Whether a metric is judged against the old side, and not against its stored value."""
        if self.is_pairs_alone:
            return True
        if not self._was_paired_with_its_source(metric):
            return False
        stored = self._stored_verdict(metric)
        if metric.is_timing or stored is None or stored.status not in WORSE:
            return True
        # Pairs may excuse only noise, and a size or a count that does not vary has none.
        change = UnpairedChange(stored, self.evidence, self.rows[metric.name].source)
        is_free_of_noise = change.is_invariant and change.noise < change.margin / 2
        return not is_free_of_noise

    def _bonferroni_alpha(self, test_count: int) -> float:
        """Divide the run's significance level among several tests."""
        return float(self.evidence.alpha) / max(test_count, 1)

    @cached_property
    def _paired_test_count(self) -> int:
        """How many of the run's metrics are tested in pairs."""
        paired = [metric for metric in self.run.metrics if metric.name in self.old_side]
        return sum(
            self._rule(metric).threshold != "off" and not metric.is_below_noise_floor
            for metric in paired
        )

    def _against_old_side(self, metric: Metric) -> Verdict:
        """Judge a metric by its pairs. If those show no regression, look for an outside cause."""
        from agmo_bench.judge.paired import by_pairs

        old = self.old_side.get(metric.name)
        if old is None:
            return self._verdict_on_new(metric)
        verdict = by_threshold(metric, old, self.threshold, self._rule(metric))
        verdict = by_pairs(verdict, self._bonferroni_alpha(self._paired_test_count))
        verdict = replace(verdict, usual=self.recent.usual_swing(metric))
        if verdict.status == "regression":
            for glob, reason in self.evidence.accepted.items():
                if matches_any(metric.name, [glob]):
                    return replace(verdict, status="accepted", reason=reason)
            return verdict

        cause = self._suspected_outside_cause(metric)
        if cause is None or self.is_pairs_alone:
            return verdict
        if cause.is_confirmed:
            return replace(cause.stored, grounds="outside", is_settled=cause.is_settled)
        return replace(verdict, is_settled=verdict.is_settled and cause.is_settled)

    def _suspected_outside_cause(self, metric: Metric) -> OutsideCause | None:
        """Return the evidence if, on the same machine, both sides are worse than the baseline."""
        stored = self._stored_verdict(metric)
        if stored is None or stored.status not in WORSE:
            return None
        assert self.baseline is not None
        is_same_machine = (self.run.host, self.run.cpu) == (self.baseline.host, self.baseline.cpu)
        if not is_same_machine or not self._was_paired_with_its_source(metric):
            return None
        old = self.old_side[metric.name]
        source = self.rows[metric.name].source
        is_busier = metric.is_timing and self._is_machine_busier
        cause = OutsideCause(stored, old, self.evidence, source, is_busier)
        return cause if cause.is_suspected else None

    @cached_property
    def _is_machine_busier(self) -> bool:
        return self.baseline is not None and is_machine_busier(self.run, self.baseline)

    def comparison(self) -> Comparison:
        """Judge the whole run."""
        measured = [self.verdict(metric) for metric in self.run.metrics]
        against = self.run.reference if self.is_pairs_alone else self.baseline

        comparability_doubts = (
            list(self._comparability_doubts(measured, against)) if against else []
        )
        # Making a run the baseline accepts all but the absolute doubts that its measuring left.
        measuring_doubts = [
            doubt for doubt in self.evidence.doubts if doubt.is_absolute or not self.is_own_baseline
        ]
        if comparability_doubts or not all(doubt.is_absolute for doubt in measuring_doubts):
            measured = [_withhold_improvement(verdict) for verdict in measured]
        verdicts = (*measured, *self._missing_verdicts(measured))
        if against is None:
            return self._without_baseline(verdicts)

        all_doubts = (*comparability_doubts, *measuring_doubts, *self._result_doubts(measured))
        return Comparison(
            self.run,
            against,
            verdicts=(*verdicts, *self._untracked_verdicts(measured)),
            threshold=self.threshold,
            remarks=tuple(self._remarks(verdicts, against, all_doubts)),
            error=comparison_error(verdicts, against),
            doubts=all_doubts,
        )

    def _without_baseline(self, verdicts: tuple[Verdict, ...]) -> Comparison:
        """Build the result of a first run. It has no OK to withhold, so its doubts are remarks."""
        warnings = list(self.evidence.warnings)
        for doubt in self.evidence.doubts:
            warnings.append(f"This result is in doubt: {doubt.reason}. {doubt.action}")
        return Comparison(self.run, None, verdicts, self.threshold, tuple(warnings))

    def _untracked_verdicts(self, measured: Sequence[Verdict]) -> list[Verdict]:
        """Judge the numbers that are not metrics, unless found against another baseline."""
        stamp = self.evidence.untracked_against
        is_against_baseline = self.baseline is not None and stamp == (self.baseline.promoted or "")
        is_against_another = stamp is not None and not is_against_baseline
        if not self.evidence.untracked or is_against_another:
            return []
        from agmo_bench.judge.untracked import judge_untracked

        # A number is tracked after all if a person has since typed a row with its value.
        typed_values = {
            row.metric.value for row in self.all_rows.values() if row.metric and not row.source
        }
        numbers = [number for number in self.evidence.untracked if number.first not in typed_values]
        alpha = self._bonferroni_alpha(len(numbers))
        return judge_untracked(numbers, measured, self.threshold, alpha, is_against_baseline)

    def _unassigned_rows(self) -> list[Row]:
        """List the baseline's rows that none of the run's metrics matches."""
        assigned = {row.name for row in self.rows.values()}
        return [row for row in self.all_rows.values() if row.name not in assigned]

    def _missing_verdicts(self, measured: Sequence[Verdict]) -> list[Verdict]:
        """Return a verdict on each metric or case that the other side has and the run lacks."""
        rows = self._unassigned_rows()
        missing: dict[str, Metric] = {}
        if self.is_pairs_alone:
            rows = [row for row in rows if row.rule.limit]
            paired = {metric.name for metric in self.old_side.values()}
            old_metrics = self.run.reference.metrics if self.run.reference else ()
            missing = {metric.name: metric for metric in old_metrics if metric.name not in paired}
        for row in rows:
            if row.metric:
                missing.setdefault(row.name, row.metric)
        for verdict in measured:
            if verdict.metric.cases and verdict.baseline:
                for case in lost_cases(verdict.metric, verdict.baseline):
                    missing[case.name] = case
        return [Verdict("missing", None, metric, metric.better) for metric in missing.values()]

    def _comparability_doubts(
        self, measured: Sequence[Verdict], against: Baseline
    ) -> Iterator[Doubt]:
        """Yield the doubts on whether the two sides measure the same thing."""
        reference = against
        # Pairs that ran only a part of the harness lack the settings and counts of the whole.
        if self.run.reference and _has_pairs(measured) and not self.evidence.whole_values:
            reference = self.run.reference
        yield from doubts.changed_workload(self.run, reference, measured, self.threshold)
        if not self.is_pairs_alone:
            yield from doubts.unsuitable_baseline(self.run, against)

    def _result_doubts(self, measured: Sequence[Verdict]) -> Iterator[Doubt]:
        """Yield the doubts on metrics that passed, and on limits that could not be checked."""
        slower_on_both_sides = []
        recent_losses = []
        for metric, verdict in zip(self.run.metrics, measured, strict=True):
            stored = self._stored_verdict(metric)
            if stored is None or verdict.status not in PASSING:
                continue
            if verdict.grounds == "pairs" and self._suspected_outside_cause(metric):
                slower_on_both_sides.append(verdict.name)
            if self.is_pairs_alone:
                continue
            if loss := self.recent.loss_from_recent_level(stored, verdict.delta):
                recent_losses.append(f"{verdict.name} (by {loss:.0f}%)")
        yield from doubts.slower_old_code(slower_on_both_sides, self._is_machine_busier)
        yield from doubts.stale_baseline(recent_losses)

        unchecked = [row.name for row in self._unassigned_rows() if row.rule.limit]
        yield from doubts.unchecked_limits(unchecked)
        yield from doubts.unreliable_values(measured, self.evidence)

    def _remarks(
        self, verdicts: Sequence[Verdict], against: Baseline, all_doubts: Sequence[Doubt]
    ) -> Iterator[str]:
        """Yield the warnings that do not affect the status, in the order of the report."""
        if self.baseline:
            yield from self.baseline.warnings
        if not _has_pairs(verdicts) and not self.is_pairs_alone:
            yield from remarks.changed_conditions(self.run, against)
        baseline = self.baseline or against
        yield from remarks.changed_workload(self.run, baseline, verdicts, all_doubts)
        yield from remarks.within_usual_swing(verdicts)
        yield from remarks.former_names(self.rows)
        yield from self.evidence.warnings
        yield from remarks.possible_renames(self.run, against, verdicts)


def _has_pairs(verdicts: Sequence[Verdict]) -> bool:
    return any(verdict.grounds == "pairs" for verdict in verdicts)


def _withhold_improvement(verdict: Verdict) -> Verdict:
    """Make an improvement inconclusive, because the two sides may not be alike."""
    if verdict.status != "improved":
        return verdict
    return replace(verdict, status="inconclusive", grounds="doubt", is_settled=True)
