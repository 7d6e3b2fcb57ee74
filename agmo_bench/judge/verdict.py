"""Judge a run against a baseline. Every status that is shown anywhere comes from here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property

from agmo_bench.errors import listed
from agmo_bench.judge import doubts
from agmo_bench.judge.cases import cases_doubts, cases_warnings, lost_cases
from agmo_bench.judge.limits import held_to_limit
from agmo_bench.judge.outside import OutsideCause, is_markedly_busier
from agmo_bench.judge.threshold import by_threshold
from agmo_bench.judge.uncompared import why_not_compared
from agmo_bench.judge.unpaired import StoredChange, by_samples, is_steady, on_another_cpu
from agmo_bench.judge.usual import NO_EARLIER_RUNS, EarlierRuns, RecentRuns, is_on_another_cpu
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
    """Judge every metric of a run, and gather the doubts on the whole."""
    baseline = Baseline.of(baseline) if baseline else None
    if any(metric.basis for metric in run.metrics):
        return _compare_suite(run, baseline, threshold)
    return Judge(run, baseline, threshold, earlier).comparison()


def _compare_suite(run: Run, baseline: Baseline | None, threshold: Decimal) -> Comparison:
    """Judge a suite's run, whose noise shows in its trials."""
    from agmo_bench.judge.rates import baseline_for
    from agmo_bench.judge.trials import by_trials, single_trial_warning

    judge = Judge(run, baseline and baseline_for(run, baseline), threshold)
    plain = replace(judge.comparison(), baseline=baseline)
    if judge.is_the_baseline:
        return plain
    verdicts = tuple(by_trials(plain.verdicts, run.evidence.runs, float(threshold)))
    return replace(
        plain,
        verdicts=verdicts,
        remarks=(*plain.remarks, *cases_warnings(verdicts), *single_trial_warning(verdicts)),
        doubts=(*plain.doubts, *cases_doubts(verdicts)),
    )


class Judge:
    """One run, with each of its metrics assigned to its row and to its old side."""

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
        self.all_rows = rows_of(baseline) if baseline else {}
        self.rows = assign_rows(names, baseline, self.all_rows) if baseline else {}
        old = {metric.name: metric for metric in run.reference.metrics} if run.reference else {}
        self.old_side = {name: old[other] for name, other in match_rows(names, old).items()}
        self._stored_verdicts: dict[str, Verdict | None] = {}

    def verdict(self, metric: Metric) -> Verdict:
        """Judge one of the run's metrics."""
        is_paired = self._is_decided_by_pairs(metric)
        verdict = self._against_old_side(metric) if is_paired else self._against_baseline(metric)
        row = self.rows.get(metric.name)
        if row and row.is_by_former_name:
            verdict = replace(verdict, current=replace(verdict.metric, name=row.name))
        return held_to_limit(verdict)

    def _rule(self, metric: Metric) -> Rule:
        """The row's rule. A run's own row may set a threshold too, as a suite does for its costs."""
        row = self.rows.get(metric.name)
        rule = row.rule if row else NO_RULE
        if rule.threshold is None:
            return rule._replace(threshold=self.run.rule_for(metric).threshold)
        return rule

    def _new(self, metric: Metric) -> Verdict:
        # Only a first baseline is worth more runs.
        is_settled = bool(self.baseline) or is_steady(metric, self.evidence, self.threshold)
        rule = Rule(limit=self._rule(metric).limit)
        usual = self.recent.usual_swing(metric)
        return Verdict(
            "new", metric, None, metric.better, rule=rule, usual=usual, is_settled=is_settled
        )

    def _stored_verdict(self, metric: Metric) -> Verdict | None:
        """The verdict by the threshold alone, against the value in the metric's row."""
        if metric.name not in self._stored_verdicts:
            row = self.rows.get(metric.name)
            verdict = None
            if row and row.metric:
                verdict = by_threshold(metric, row.metric, self.threshold, self._rule(metric))
                verdict = replace(verdict, usual=self.recent.usual_swing(metric))
            self._stored_verdicts[metric.name] = verdict
        return self._stored_verdicts[metric.name]

    @cached_property
    def is_the_baseline(self) -> bool:
        """Whether the baseline was taken from this very run."""
        if not (self.baseline and self.baseline.source and self.run.started and self.run.has_time):
            return False
        return self.run.started == self.baseline.started

    @cached_property
    def _measuring_doubts(self) -> list[Doubt]:
        """The doubts that measuring left. Making the run the baseline accepts most of them."""
        return [one for one in self.evidence.doubts if one.is_absolute or not self.is_the_baseline]

    def _against_baseline(self, metric: Metric) -> Verdict:
        verdict = self._stored_verdict(metric)
        if verdict is None:
            return self._new(metric)
        if verdict.threshold is None or self.is_the_baseline:
            return verdict
        if metric.is_timing and self._is_from_another_cpu(self.rows[metric.name]):
            return on_another_cpu(verdict)
        if self.evidence.method == "threshold":
            return verdict
        return by_samples(verdict, self.evidence, self.rows[metric.name].source)

    def _is_from_another_cpu(self, row: Row) -> bool:
        """Whether a row's value was measured on another CPU.

        A Value that a person typed over a measured one holds on any machine.
        """
        assert self.baseline is not None
        is_typed_over = row.source is None and bool(self.baseline.sources)
        return is_on_another_cpu(self.run, self.baseline) and not is_typed_over

    def _was_paired_with_its_source(self, metric: Metric) -> bool:
        """Whether the old side ran the code that the row's Value came from."""
        row = self.rows.get(metric.name)
        old = self.old_side.get(metric.name)
        if not (row and row.source and old and self.run.reference) or self.is_the_baseline:
            return False
        ran = self.run.reference.source_of(old.name)
        if ran.snapshot:
            return ran.snapshot == row.source.snapshot
        commit = None if row.source.dirty else row.source.commit
        return bool(commit and (ran.commit or "").startswith(commit.lower()))

    def _is_decided_by_pairs(self, metric: Metric) -> bool:
        if self.is_pairs_alone:
            return True
        if not self._was_paired_with_its_source(metric):
            return False
        stored = self._stored_verdict(metric)
        if metric.is_timing or stored is None or stored.status not in ("regression", "changed"):
            return True
        # Pairs clear noise, and a size or a count that does not vary has none.
        change = StoredChange(stored, self.evidence, self.rows[metric.name].source)
        return not (change.is_invariant and change.noise < change.margin / 2)

    @cached_property
    def _alpha(self) -> float:
        """Each metric's share of the chance of a false alarm."""
        judged = [
            metric
            for metric in self.run.metrics
            if metric.name in self.old_side
            and self._rule(metric).threshold != "off"
            and not metric.is_below_noise_floor
        ]
        return float(self.evidence.alpha) / max(len(judged), 1)

    def _against_old_side(self, metric: Metric) -> Verdict:
        from agmo_bench.judge.paired import by_pairs

        old = self.old_side.get(metric.name)
        if old is None:
            return self._new(metric)
        verdict = by_threshold(metric, old, self.threshold, self._rule(metric))
        verdict = replace(by_pairs(verdict, self._alpha), usual=self.recent.usual_swing(metric))
        if verdict.status == "regression":
            for glob, reason in self.evidence.accepted.items():
                if matches_any(metric.name, [glob]):
                    return replace(verdict, status="accepted", reason=reason)
            return verdict
        cause = self._outside_cause(metric)
        if cause is None or not cause.is_suspected or self.is_pairs_alone:
            return verdict
        if cause.is_shown:
            return replace(cause.stored, grounds="outside", is_settled=cause.is_settled)
        return replace(verdict, is_settled=verdict.is_settled and cause.is_settled)

    def _outside_cause(self, metric: Metric) -> OutsideCause | None:
        """How the old side stands against its own baseline, where that tells anything."""
        stored = self._stored_verdict(metric)
        if stored is None or stored.status not in ("regression", "changed"):
            return None
        assert self.baseline is not None
        is_same_machine = (self.run.host, self.run.cpu) == (self.baseline.host, self.baseline.cpu)
        if not is_same_machine or not self._was_paired_with_its_source(metric):
            return None
        old = self.old_side[metric.name]
        source = self.rows[metric.name].source
        is_busier = metric.is_timing and self._is_busier
        return OutsideCause(stored, old, self.evidence, source, is_busier)

    @cached_property
    def _is_busier(self) -> bool:
        return self.baseline is not None and is_markedly_busier(self.run, self.baseline)

    def comparison(self) -> Comparison:
        """Judge the whole run."""
        measured = [self.verdict(metric) for metric in self.run.metrics]
        against = self.run.reference if self.is_pairs_alone else self.baseline
        unlike = tuple(self._unlike_sides(measured, against)) if against else ()
        if unlike or not all(doubt.is_absolute for doubt in self._measuring_doubts):
            measured = list(map(_without_gain, measured))
        verdicts = (*measured, *self._missing(measured))
        if against is None:
            sentences = (
                f"No OK can rest on this run: {doubt.reason}. {doubt.action}"
                for doubt in self.evidence.doubts
            )
            remarks = (*self.evidence.warnings, *sentences)
            return Comparison(self.run, None, verdicts, self.threshold, remarks)
        found = (*unlike, *self._other_doubts(measured))
        remarks = tuple(self._remarks(verdicts, against, found))
        error = why_not_compared(verdicts, against)
        verdicts += tuple(self._untracked(measured))
        return Comparison(self.run, against, verdicts, self.threshold, remarks, error, found)

    def _untracked(self, measured: Sequence[Verdict]) -> Iterator[Verdict]:
        """Judge the numbers that are no metrics, if they were laid beside this baseline's."""
        stamp = self.evidence.untracked_against
        is_for_this_one = self.baseline is not None and stamp == (self.baseline.promoted or "")
        if not self.evidence.untracked or not (stamp is None or is_for_this_one):
            return
        from agmo_bench.judge.untracked import judge_untracked

        # A row that was typed for a number since then has taken it over.
        typed = {
            row.metric.value for row in self.all_rows.values() if row.metric and not row.source
        }
        numbers = [one for one in self.evidence.untracked if one.first not in typed]
        alpha = float(self.evidence.alpha) / max(len(numbers), 1)
        yield from judge_untracked(numbers, measured, self.threshold, alpha, is_for_this_one)

    def _unassigned_rows(self) -> list[Row]:
        assigned = {row.name for row in self.rows.values()}
        return [row for row in self.all_rows.values() if row.name not in assigned]

    def _missing(self, measured: Sequence[Verdict]) -> list[Verdict]:
        """List what the other side has, and the run lacks."""
        rows = self._unassigned_rows()
        absent: dict[str, Metric] = {}
        if self.is_pairs_alone:
            rows = [row for row in rows if row.rule.limit]
            paired = {metric.name for metric in self.old_side.values()}
            old = self.run.reference.metrics if self.run.reference else ()
            absent = {metric.name: metric for metric in old if metric.name not in paired}
        for row in rows:
            if row.metric:
                absent.setdefault(row.name, row.metric)
        for verdict in measured:
            if verdict.metric.cases and verdict.baseline:
                absent |= {case.name: case for case in lost_cases(verdict.metric, verdict.baseline)}
        return [Verdict("missing", None, metric, metric.better) for metric in absent.values()]

    def _unlike_sides(self, measured: Sequence[Verdict], against: Baseline) -> Iterator[Doubt]:
        """The doubts on whether the two sides measure the same thing."""
        has_pairs = any(verdict.grounds == "pairs" for verdict in measured)
        # Narrowed pairs print no settings or counts of the whole command.
        is_whole = has_pairs and not self.evidence.whole_values
        other = self.run.reference if is_whole and self.run.reference else against
        yield from doubts.other_work(self.run, other, measured, self.threshold)
        if not self.is_pairs_alone:
            yield from doubts.unfit_baseline(self.run, against)

    def _other_doubts(self, measured: Sequence[Verdict]) -> Iterator[Doubt]:
        yield from self._measuring_doubts
        losses = []
        slower = []
        for metric, verdict in zip(self.run.metrics, measured, strict=True):
            stored = self._stored_verdict(metric)
            if stored is None or verdict.status not in PASSING:
                continue
            cause = self._outside_cause(metric) if verdict.grounds == "pairs" else None
            if cause and cause.is_suspected:
                slower.append(verdict.name)
            loss = None if self.is_pairs_alone else self.recent.loss_since(stored, verdict.delta)
            if loss:
                losses.append(f"{verdict.name} (by {loss:.0f}%)")
        yield from doubts.slower_old_code(slower, self._is_busier)
        yield from doubts.stale_baseline(losses)

        unchecked = [row.name for row in self._unassigned_rows() if row.rule.limit]
        yield from doubts.unchecked_limits(unchecked)
        yield from doubts.unsound_values(self.run, measured)

    def _remarks(
        self, verdicts: Sequence[Verdict], against: Baseline, found: Sequence[Doubt]
    ) -> Iterator[str]:
        if self.baseline:
            yield from self.baseline.warnings
        if not any(verdict.grounds == "pairs" for verdict in verdicts) and not self.is_pairs_alone:
            yield from doubts.remarks_on_conditions(self.run, against)
        yield from doubts.remarks_on_work(self.run, self.baseline or against, verdicts, found)
        yield from doubts.remarks_on_swing(verdicts)
        renamed = [
            f"{row.name} (was {name})" for name, row in self.rows.items() if row.is_by_former_name
        ]
        if renamed:
            names = listed(renamed, 3)
            yield f"Compared under a former name, as the baseline's Was column says: {names}."
        yield from self.evidence.warnings
        yield from _rename_advice(verdicts, self.run, against)


def _without_gain(verdict: Verdict) -> Verdict:
    if verdict.status != "improved":
        return verdict
    return replace(verdict, status="inconclusive", grounds="doubt", is_settled=True)


def _rename_advice(verdicts: Sequence[Verdict], run: Run, baseline: Baseline) -> tuple[str, ...]:
    """Suggest --rename for a run that might become the baseline next.

    A suite's rows are its variants, which come and go.
    """
    if baseline.path is None or baseline.path.name != "baseline.md":
        return ()
    is_older = run.started and baseline.started and run.started < baseline.started
    statuses = {verdict.status for verdict in verdicts}
    if is_older or run.backfilled or run.trials or not {"missing", "new"} <= statuses:
        return ()
    from agmo_bench.rows.renames import rename_advice

    folder = baseline.path.parent.name
    return rename_advice(verdicts, () if folder == "benchmarks" else ("--name", folder))
