"""Run today's side in turn with one or more old sides, until their pairs settle every verdict."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from agmo_bench.context import Context
from agmo_bench.measure.loop import Budget, Loop, Stop
from agmo_bench.measure.narrowing import Narrower, most_urgent
from agmo_bench.measure.once import Measurement, Side
from agmo_bench.measure.sampler import (
    ByRun,
    Metrics,
    NarrowingFailed,
    Sampler,
    Selection,
    by_name,
    combined,
    common_readout,
    warn_of_gaps,
    with_samples,
)
from agmo_bench.measure.untracked import untracked_numbers
from agmo_bench.model import FINAL_ALPHA, Baseline, Comparison, Obstacle, Run, Source, Verdict
from agmo_bench.rows.matching import match_rows
from agmo_bench.settings.options import Benchmark
from agmo_bench.units import comparable, convert

_MOST_PAIRS = 60
_MOST_PAIRS_IN_A_BUDGET = 150
_TESTED_EACH_TIME = 10
_THEN_EVERY = 5
OBSTACLES: dict[Stop, Obstacle] = {"settled": "", "budget": "budget", "max-rounds": "max-pairs"}


def most_rounds(benchmark: Benchmark, budget: Budget) -> int:
    return benchmark.max_pairs or (_MOST_PAIRS_IN_A_BUDGET if budget.is_limited else _MOST_PAIRS)


def is_tested_after(rounds: int) -> bool:
    """Test after each of the first rounds, then after every fifth, to limit false alarms."""
    return rounds <= _TESTED_EACH_TIME or not rounds % _THEN_EVERY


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
        """`run` has no metrics yet. `side_of` says which old side a metric is paired with."""
        self.run = run
        self.olds = [Sampler(side, context, expected) for side in olds]
        self.new = Sampler(new, context, expected)
        self.samplers = [*self.olds, self.new]
        self.context = context
        self.side_of = side_of
        self.loop = Loop(self.samplers, budget)
        self._narrower: Narrower | None = None
        self._may_narrow = may_narrow
        self._alone: Sampler | None = None
        self._waiting: set[str] = set()  # the unsure metrics of those runs that have no pair yet
        self._state = ""

    @property
    def last(self) -> Measurement:
        """Today's last run of the whole command."""
        has_its_own = any(not sample.selections for sample in self.new.samples)
        return (self.new if has_its_own or not self._alone else self._alone).last

    def follow(
        self, alone: Sampler, unsure: Sequence[Verdict], selections: Sequence[Selection]
    ) -> None:
        """Go on from runs that today's side has made alone, and begin with these selections."""
        self._alone = alone
        self._narrower = Narrower(self.new.side.benchmark, alone.samples)
        self._waiting = {verdict.name for verdict in unsure}
        self.select(selections)

    def measure(self, judge: Callable[[Run], Comparison], until_a_regression: bool = False) -> Run:
        """Run rounds until `judge` finds every verdict settled, a limit is reached, or Ctrl-C."""
        most = most_rounds(self.new.side.benchmark, self.loop.budget)
        progress = self.context.listener.progress("Pairs", most, self.loop.budget.seconds_left)
        try:
            with progress as advance:
                stop = self._run(most, lambda: self._is_settled(judge, until_a_regression), advance)
        except KeyboardInterrupt:
            if not self.loop.rounds:
                raise
            return self.result("interrupt")
        finally:
            self._restore_result_file()
        return self.result(OBSTACLES[stop])

    def _run(
        self, most: int, is_settled: Callable[[], bool], advance: Callable[[str], None]
    ) -> Stop:
        while True:
            try:
                for sampler in () if self.loop.rounds else self.samplers:
                    sampler.warm_up()
                return self.loop.run(most, is_settled, lambda: advance(self._state))
            except NarrowingFailed as error:
                self.context.say(f"Running the whole command. {error}")
                self._may_narrow = False
                self.select([])
                for sampler in self.samplers:
                    del sampler.samples[self.loop.rounds :]

    def _is_settled(self, judge: Callable[[Run], Comparison], until_a_regression: bool) -> bool:
        self._waiting -= {metric.name for metric in self.new.samples[-1].metrics}
        if not is_tested_after(self.loop.rounds):
            return False
        comparison = judge(self.result())
        if until_a_regression and comparison.having("regression"):
            return True
        self._drop_distorted_samples({v.name for v in comparison.verdicts if v.is_settled})
        unsettled = list(filter(self._needs_pairs, comparison.verdicts))
        self._state = f"{len(unsettled)} still inconclusive"
        if unsettled and self._may_narrow:
            self._narrow_to(unsettled)
        return bool(comparison.error) or (self.loop.rounds > 1 and not unsettled)

    def _needs_pairs(self, verdict: Verdict) -> bool:
        if verdict.name in self._waiting and not verdict.untracked:
            return verdict.current is not None and bool(self.new.selections)
        return not verdict.is_settled and verdict.grounds in ("pairs", "outside")

    def _narrow_to(self, unsettled: Sequence[Verdict]) -> None:
        self._narrower = self._narrower or Narrower(self.new.side.benchmark, self.new.samples)
        names = [verdict.name for verdict in unsettled]
        if selected := sum(len(one.wanted) for one in self.new.selections):
            pair_seconds = self.loop.round_seconds / selected
            names = most_urgent(unsettled, pair_seconds, self.loop.budget.seconds_left())
        self.select(self._narrower.selections(names))

    def select(self, selections: Sequence[Selection]) -> None:
        """Narrow every side alike. An old side need only print the metrics that it is there for."""
        self.new.selections = selections
        for index, sampler in enumerate(self.olds):
            sampler.selections = [
                one.without([name for name in one.wanted if self.side_of(name) != index])
                for one in selections
            ]

    def _drop_distorted_samples(self, settled: set[str]) -> None:
        """Begin anew with the metrics that narrowed runs have settled, but with other values."""
        if self._narrower is None or not self.new.selections:
            return
        narrowed = by_name([sample.metrics for sample in self.new.samples if sample.selections])
        distorted = {}
        for selection in self.new.selections:
            for name in settled.intersection(selection.wanted, narrowed):
                if self._narrower.is_distorted(combined(narrowed[name]), selection.is_brief):
                    distorted[name] = selection.is_brief
        for sampler in self.samplers if distorted else ():
            sampler.forget_narrowed(distorted)
        if not all(distorted.values()):
            raise NarrowingFailed(f"Run by itself, {min(distorted)} has other values.")
        self._narrower.give_full_length(distorted)
        self._waiting |= distorted.keys()

    def _restore_result_file(self) -> None:
        """Write the last whole result file again.

        A narrowed run leaves only some results in --file, where a later step expects all.
        """
        benchmark = self.new.side.benchmark
        if benchmark.file and self._narrower and self.last.result_file is not None:
            ((benchmark.cwd or Path()) / benchmark.file).write_bytes(self.last.result_file)

    def result(self, obstacle: Obstacle = "") -> Run:
        """The run as the rounds that have ended give it. `obstacle` says why there are no more."""
        rounds = self.loop.rounds
        samples = self.new.samples[:rounds]
        old = by_name([self._old_metrics(index) for index in range(rounds)])
        new = by_name([sample.metrics for sample in samples])
        old, new = _aligned(old, new, self.context)
        warn_of_gaps(old, samples, self.context)

        run = with_samples(self.run, samples, self.context)
        run = replace(run, metrics=tuple(map(combined, new.values())))
        if self.context.watcher:
            whole = [index for index, sample in enumerate(samples) if not sample.selections]
            sides = (
                [side.samples[index].differences for index in whole]
                for side in (self.new, self.olds[0])
            )
            run = run.with_evidence(untracked=untracked_numbers(*sides))
        if self._alone and all(sample.selections for sample in samples):
            run = _with_runs_alone(run, self._alone)
        run = run.with_evidence(reference=self._reference(old), obstacle=obstacle)
        return run.with_evidence(alpha=FINAL_ALPHA) if obstacle else run

    def _old_metrics(self, round_index: int) -> Metrics:
        metrics = []
        for side_index, sampler in enumerate(self.olds):
            printed = sampler.samples[round_index].metrics
            metrics += [metric for metric in printed if self.side_of(metric.name) == side_index]
        return tuple(metrics)

    def _reference(self, old: dict[str, ByRun]) -> Baseline:
        first = self.olds[0]
        origins = [one.side.source or Source(one.side.commit) for one in self.olds]
        sources = {}
        if len(self.olds) > 1 or origins[0].snapshot:
            sources = {name: origins[self.side_of(name)] for name in old}
        return Baseline(
            tuple(map(combined, old.values())),
            commit=origins[0].commit,
            command=None if first.side.commit else first.side.benchmark.command,
            readout=common_readout(first.samples[: self.loop.rounds]),
            sources=sources,
        )


def _with_runs_alone(paired: Run, alone: Sampler) -> Run:
    """Complete a run whose pairs were all narrowed, from the whole runs before them."""
    whole = with_samples(Run(()), alone.samples, alone.context)
    in_pairs = {metric.name: metric for metric in paired.metrics}
    metrics = []
    runs = dict(paired.evidence.runs_by_metric)
    whole_values = {}
    noise = dict(paired.evidence.harness_noise)
    for metric in whole.metrics:
        metrics.append(in_pairs.get(metric.name, metric))
        if metric.name not in in_pairs:
            runs[metric.name] = whole.evidence.runs
            if metric.name in whole.evidence.harness_noise:
                noise[metric.name] = whole.evidence.harness_noise[metric.name]
        else:
            values = metric.samples if whole.evidence.runs > 1 else (metric.value,)
            unit = in_pairs[metric.name].unit
            whole_values[metric.name] = tuple(convert(one, metric.unit, unit) for one in values)
    run = replace(paired, metrics=tuple(metrics), readout=whole.readout)
    return run.with_evidence(
        runs_by_metric=runs,
        whole_values=whole_values,
        harness_noise=noise,
        untracked=whole.evidence.untracked,
    )


def _aligned(
    old: dict[str, ByRun], new: dict[str, ByRun], context: Context
) -> tuple[dict[str, ByRun], dict[str, ByRun]]:
    """Keep of each metric only the rounds in which both sides printed it."""
    if not match_rows(old, new):
        old = _under_the_only_name(old, new, context)
    for old_name, new_name in match_rows(old, new).items():
        shared = sorted(old[old_name].keys() & new[new_name].keys())
        if shared:
            old[old_name] = {index: old[old_name][index] for index in shared}
            new[new_name] = {index: new[new_name][index] for index in shared}
    return old, new


def _under_the_only_name(
    old: dict[str, ByRun], new: dict[str, ByRun], context: Context
) -> dict[str, ByRun]:
    """Pair two sides that have one metric each, as hyperfine names its own after the command."""
    if len(old) != 1 or len(new) != 1:
        return old
    (by_run,) = old.values()
    before = combined(by_run)
    after = combined(*new.values())
    if not comparable(before.unit, after.unit):
        return old
    context.warn(f"Each side has one metric, so {before.name} was compared with {after.name}.")
    return {after.name: {index: replace(one, name=after.name) for index, one in by_run.items()}}
