"""Run the new side in turn with one or more old sides, until their pairs settle every verdict.

Once some metrics are settled, a harness is narrowed to the benchmarks of the others.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from agmo_bench.context import Context
from agmo_bench.measure.loop import Budget, Loop, Stop
from agmo_bench.measure.narrowing import Narrower, most_urgent
from agmo_bench.measure.sampler import (
    MetricByRun,
    Metrics,
    NarrowingFailed,
    Sample,
    Sampler,
    Selection,
    common_readout,
    group_by_name,
    median_metric,
    summarize,
    warn_of_gaps,
)
from agmo_bench.measure.side import Measurement, Side
from agmo_bench.measure.untracked import untracked_numbers
from agmo_bench.model import (
    FINAL_ALPHA,
    Baseline,
    Comparison,
    Obstacle,
    Run,
    Source,
    Untracked,
    Verdict,
)
from agmo_bench.rows.matching import match_rows
from agmo_bench.settings.options import Benchmark
from agmo_bench.units import comparable, convert

_MAX_PAIRS = 60
_MAX_PAIRS_WITH_BUDGET = 150
_ALWAYS_TESTED_ROUNDS = 10
_LATER_TEST_INTERVAL = 5
OBSTACLE_BY_STOP: dict[Stop, Obstacle] = {
    "settled": "",
    "budget": "budget",
    "max-rounds": "max-pairs",
}


def round_limit(benchmark: Benchmark, budget: Budget) -> int:
    """Return --max-pairs, or its default, which is higher if a budget limits the time."""
    default = _MAX_PAIRS_WITH_BUDGET if budget.is_limited else _MAX_PAIRS
    return benchmark.max_pairs or default


def is_test_due(rounds: int) -> bool:
    """Return whether to test now. Late rounds are tested less often, to limit false alarms."""
    return rounds <= _ALWAYS_TESTED_ROUNDS or rounds % _LATER_TEST_INTERVAL == 0


class Pairs:
    """The sides of a paired run, all set up already, and their samples so far."""

    def __init__(
        self,
        run: Run,
        olds: Sequence[Side],
        new: Side,
        context: Context,
        *,
        expected: frozenset[str] = frozenset(),
        budget: Budget | None = None,
        side_of: Callable[[str], int] = lambda name: 0,
        may_narrow: bool = True,
    ) -> None:
        """`run` has no metrics yet. `side_of` maps a metric's name to its index in `olds`."""
        self.run = run
        self.olds = [Sampler(side, context, expected) for side in olds]
        self.new = Sampler(new, context, expected)
        self.samplers = [*self.olds, self.new]
        self.context = context
        self.side_of = side_of
        self.loop = Loop(self.samplers, budget)
        self._narrower: Narrower | None = None
        self._may_narrow = may_narrow
        self._repeats: Sampler | None = None  # the new side's runs before the pairs, if it made any
        self._awaiting_pairs: set[str] = set()  # unsure metrics that have no pair yet
        self._progress_text = ""

    @property
    def last(self) -> Measurement:
        """The new side's last run of the whole command."""
        if self._repeats and all(sample.is_narrowed for sample in self.new.samples):
            return self._repeats.last
        return self.new.last

    def continue_from(
        self, repeats: Sampler, unsure: Sequence[Verdict], selections: Sequence[Selection]
    ) -> None:
        """Continue from the new side's runs by itself, and begin with these selections."""
        self._repeats = repeats
        self._narrower = Narrower(self.new.side.benchmark, repeats.samples)
        self._awaiting_pairs = {verdict.name for verdict in unsure}
        self.select(selections)

    def select(self, selections: Sequence[Selection]) -> None:
        """Narrow every side alike. An old side need print only the metrics paired with it."""
        self.new.selections = selections
        for index, sampler in enumerate(self.olds):
            own_selections = []
            for selection in selections:
                of_other_sides = [name for name in selection.wanted if self.side_of(name) != index]
                own_selections.append(selection.without(of_other_sides))
            sampler.selections = own_selections

    def measure(self, judge: Callable[[Run], Comparison], stop_at_regression: bool = False) -> Run:
        """Run rounds until `judge` finds every verdict settled, a limit is reached, or Ctrl-C."""

        def is_settled() -> bool:
            return self._review_round(judge, stop_at_regression)

        limit = round_limit(self.new.side.benchmark, self.loop.budget)
        progress = self.context.listener.progress("Pairs", limit, self.loop.budget.seconds_left)
        try:
            with progress as advance:
                stop = self._run_rounds(limit, is_settled, advance)
        except KeyboardInterrupt:
            if not self.loop.rounds:
                raise
            return self._result("interrupt")
        finally:
            self._restore_result_file()
        return self._result(OBSTACLE_BY_STOP[stop])

    def _run_rounds(
        self, limit: int, is_settled: Callable[[], bool], advance: Callable[[str], None]
    ) -> Stop:
        """Run the loop. If narrowing fails, continue with the whole command."""
        while True:
            try:
                if not self.loop.rounds:
                    for sampler in self.samplers:
                        sampler.warm_up()
                return self.loop.run(limit, is_settled, lambda: advance(self._progress_text))
            except NarrowingFailed as error:
                self.context.say(f"Running the whole command. {error}")
                self._may_narrow = False
                self.select([])
                for sampler in self.samplers:
                    del sampler.samples[self.loop.rounds :]  # those of the unfinished round

    def _review_round(self, judge: Callable[[Run], Comparison], stop_at_regression: bool) -> bool:
        """Judge the pairs so far, narrow the next round, and return whether to stop."""
        self._awaiting_pairs -= {metric.name for metric in self.new.samples[-1].metrics}
        if not is_test_due(self.loop.rounds):
            return False
        comparison = judge(self._result())
        if stop_at_regression and comparison.having("regression"):
            return True
        settled = {verdict.name for verdict in comparison.verdicts if verdict.is_settled}
        self._drop_distorted_samples(settled)
        unsettled = [verdict for verdict in comparison.verdicts if self._needs_pairs(verdict)]
        self._progress_text = f"{len(unsettled)} still inconclusive"
        if unsettled and self._may_narrow:
            self._narrow_to(unsettled)
        if comparison.error:
            return True
        return self.loop.rounds > 1 and not unsettled

    def _needs_pairs(self, verdict: Verdict) -> bool:
        """Return whether more pairs could settle a verdict."""
        if verdict.name in self._awaiting_pairs and not verdict.untracked:
            # Only a selection can have left it out. If the whole command did, pairs cannot help.
            return verdict.current is not None and bool(self.new.selections)
        return not verdict.is_settled and verdict.grounds in ("pairs", "outside")

    def _narrow_to(self, unsettled: Sequence[Verdict]) -> None:
        """Select the unsettled metrics, or the most urgent ones if time is short."""
        if self._narrower is None:
            self._narrower = Narrower(self.new.side.benchmark, self.new.samples)
        selected_count = sum(len(selection.wanted) for selection in self.new.selections)
        if selected_count:
            pair_seconds = self.loop.round_seconds / selected_count
            names = most_urgent(unsettled, pair_seconds, self.loop.budget.seconds_left())
        else:
            names = [verdict.name for verdict in unsettled]
        self.select(self._narrower.selections(names))

    def _drop_distorted_samples(self, settled: set[str]) -> None:
        """Start over with any settled metric whose narrowed values differ from the whole command's.

        A brief selection is tried again at full length. One at full length ends the narrowing.
        """
        if self._narrower is None or not self.new.selections:
            return
        narrowed_samples = [sample for sample in self.new.samples if sample.is_narrowed]
        narrowed = group_by_name([sample.metrics for sample in narrowed_samples])
        distorted = set()
        is_distorted_at_full_length = False
        for selection in self.new.selections:
            for name in settled.intersection(selection.wanted, narrowed):
                if self._narrower.is_distorted(median_metric(narrowed[name]), selection.is_brief):
                    distorted.add(name)
                    is_distorted_at_full_length |= not selection.is_brief
        if not distorted:
            return
        for sampler in self.samplers:
            sampler.forget_narrowed(distorted)
        if is_distorted_at_full_length:
            raise NarrowingFailed(f"{min(distorted)} changes when its benchmark runs alone.")
        self._narrower.stop_shortening(distorted)
        self._awaiting_pairs |= distorted

    def _restore_result_file(self) -> None:
        """Write the whole command's last result file again.

        A narrowed run leaves only some results in --file, where a later step expects all.
        """
        benchmark = self.new.side.benchmark
        if benchmark.file and self._narrower and self.last.result_file is not None:
            path = (benchmark.cwd or Path()) / benchmark.file
            path.write_bytes(self.last.result_file)

    def _result(self, obstacle: Obstacle = "") -> Run:
        """Return the run as of the completed rounds. `obstacle` says why there are no more."""
        rounds = self.loop.rounds
        samples = self.new.samples[:rounds]
        old = group_by_name([self._old_metrics(index) for index in range(rounds)])
        new = group_by_name([sample.metrics for sample in samples])
        if not match_rows(old, new):
            old = _rename_only_metric(old, new, self.context)
        _keep_shared_rounds(old, new)
        warn_of_gaps(old, samples, self.context)

        run = summarize(self.run, samples, self.context)
        run = replace(run, metrics=tuple(map(median_metric, new.values())))
        if self.context.watcher:
            run = run.with_evidence(untracked=self._untracked_numbers(samples))
        if self._repeats and all(sample.is_narrowed for sample in samples):
            run = _complete_from_repeats(run, self._repeats)
        run = run.with_evidence(reference=self._reference(old), obstacle=obstacle)
        return run.with_evidence(alpha=FINAL_ALPHA) if obstacle else run

    def _old_metrics(self, round_index: int) -> Metrics:
        """Return one round's old metrics, each from the old side that it is paired with."""
        metrics = []
        for side_index, sampler in enumerate(self.olds):
            printed = sampler.samples[round_index].metrics
            metrics += [metric for metric in printed if self.side_of(metric.name) == side_index]
        return tuple(metrics)

    def _untracked_numbers(self, samples: Sequence[Sample]) -> tuple[Untracked, ...]:
        """Pair the untracked numbers of the rounds in which the whole command ran."""
        whole_rounds = [index for index, sample in enumerate(samples) if not sample.is_narrowed]
        new = [samples[index].moved_numbers for index in whole_rounds]
        old = [self.olds[0].samples[index].moved_numbers for index in whole_rounds]
        return untracked_numbers(new, old)

    def _reference(self, old: dict[str, MetricByRun]) -> Baseline:
        """Return the old sides' metrics as the baseline that the new side is judged against."""
        first = self.olds[0]
        sources = [sampler.side.source or Source(sampler.side.commit) for sampler in self.olds]
        source_by_name = {}
        if len(sources) > 1 or sources[0].snapshot:
            source_by_name = {name: sources[self.side_of(name)] for name in old}
        return Baseline(
            tuple(map(median_metric, old.values())),
            commit=sources[0].commit,
            command=None if first.side.commit else first.side.benchmark.command,
            readout=common_readout(first.samples[: self.loop.rounds]),
            sources=source_by_name,
        )


def _complete_from_repeats(paired: Run, repeats: Sampler) -> Run:
    """Complete a run whose pairs were all narrowed, from the whole runs before them."""
    whole = summarize(Run(()), repeats.samples, repeats.context)
    paired_metrics = {metric.name: metric for metric in paired.metrics}
    runs_by_metric = dict(paired.evidence.runs_by_metric)
    harness_noise = dict(paired.evidence.harness_noise)
    whole_values = {}
    for metric in whole.metrics:
        name = metric.name
        if name in paired_metrics:
            values = metric.samples if whole.evidence.runs > 1 else (metric.value,)
            unit = paired_metrics[name].unit
            whole_values[name] = tuple(convert(value, metric.unit, unit) for value in values)
        else:
            runs_by_metric[name] = whole.evidence.runs
            if name in whole.evidence.harness_noise:
                harness_noise[name] = whole.evidence.harness_noise[name]
    metrics = tuple(paired_metrics.get(metric.name, metric) for metric in whole.metrics)
    run = replace(paired, metrics=metrics, readout=whole.readout)
    return run.with_evidence(
        runs_by_metric=runs_by_metric,
        whole_values=whole_values,
        harness_noise=harness_noise,
        untracked=whole.evidence.untracked,
    )


def _keep_shared_rounds(old: dict[str, MetricByRun], new: dict[str, MetricByRun]) -> None:
    """Reduce each metric, in place, to the rounds in which both sides printed it."""
    for old_name, new_name in match_rows(old, new).items():
        shared = sorted(old[old_name].keys() & new[new_name].keys())
        if shared:
            old[old_name] = {index: old[old_name][index] for index in shared}
            new[new_name] = {index: new[new_name][index] for index in shared}


def _rename_only_metric(
    old: dict[str, MetricByRun], new: dict[str, MetricByRun], context: Context
) -> dict[str, MetricByRun]:
    """If each side has one metric, give the old side's the name of the new side's.

    hyperfine, for one, names its metric after the command.
    """
    if len(old) != 1 or len(new) != 1:
        return old
    (old_by_run,) = old.values()
    (new_by_run,) = new.values()
    before = median_metric(old_by_run)
    after = median_metric(new_by_run)
    if not comparable(before.unit, after.unit):
        return old
    context.warn(f"Each side has one metric, so {before.name} was compared with {after.name}.")
    renamed = {index: replace(metric, name=after.name) for index, metric in old_by_run.items()}
    return {after.name: renamed}
