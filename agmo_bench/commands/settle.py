"""Measure a plain run until its verdict is settled.

1. Repeat the command a few times, to see how far its figures vary.
2. If a metric is still unsure, run it in pairs with the code that the baseline came from.
3. Where pairs are impossible, repeat some more instead.

Measuring also stops when the time budget runs out. The run's `obstacle` records why.
"""

from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

from agmo_bench.commands.judge import judge_run, metric_names
from agmo_bench.commands.old_code import NoOldSide, NoTime, OldCode, Plan, old_code_by_row
from agmo_bench.errors import BenchError, describe_error, join_names
from agmo_bench.judge.recent_runs import EarlierRuns
from agmo_bench.judge.samples import MIN_RUNS_FOR_NOISE
from agmo_bench.measure.loop import Stop
from agmo_bench.measure.repeats import Repeats
from agmo_bench.measure.side import Measurement
from agmo_bench.model import Baseline, Comparison, Obstacle, Run, Verdict
from agmo_bench.report.formatting import format_duration, pluralised

# The code for pairs is imported only where it is used, to keep the start-up of a run short.
if TYPE_CHECKING:
    from agmo_bench.commands.pairing import Pairing

_MAX_REPEATS = 10
_MIN_COUNTED_RUNS = 2  # a count under valgrind is slow, and two that agree are enough
_LONG_RUN_SECONDS = 10  # a harness that takes longer may skip the repeats


class Settler:
    """Goes on measuring after the first run. No later failure loses that run."""

    def __init__(
        self,
        repeats: Repeats,
        baseline: Baseline | None,
        threshold: Decimal | None,
        earlier: EarlierRuns,
        setup_seconds: float,
    ) -> None:
        """`repeats` holds the first run, and `setup_seconds` is how long its --setup took."""
        self.repeats = repeats
        self.baseline = baseline
        self.threshold = threshold
        self.earlier = earlier
        self.setup_seconds = setup_seconds
        self.context = repeats.context
        self.benchmark = repeats.sampler.side.benchmark
        self.budget = repeats.loop.budget
        default_min_runs = _MIN_COUNTED_RUNS if self.benchmark.count else MIN_RUNS_FOR_NOISE
        self.min_runs = max(default_min_runs, self.benchmark.runs or 1)

        self.obstacle: Obstacle = ""
        self.warnings: list[str] = []
        self.paired_result: tuple[Run, Measurement] | None = None

    def settle(self) -> tuple[Run, Measurement]:
        """Measure as far as needed. Return the run with its evidence, and the last measurement."""
        try:
            self._measure()
        except KeyboardInterrupt:
            self.obstacle = "interrupt"
        except BenchError as error:
            self.obstacle = "no-repeat"
            self._warn(
                f"A repeat was left out, so this rests on {pluralised(self._run_count, 'run')}. "
                f"{error.brief} To repeat it, undo its work with --prepare CMD; "
                "to run it once, use --no-confirm."
            )

        run, last = self.paired_result or (self.repeats.result(), self.repeats.sampler.last)
        if self.obstacle:
            run = run.with_evidence(obstacle=self.obstacle)
        if self._old_code and self.obstacle != "same-thing":
            run, last = self._check_changed_scripts(run, last)
        return run.with_evidence(warnings=(*run.evidence.warnings, *self.warnings)), last

    def _measure(self) -> None:
        """Take the three steps, as far as they are needed."""
        unsure = self._unsure_if_repeats_are_wasteful()
        if not unsure:
            stop = self._repeat(self.min_runs, "Repeating, to see how far the figures vary")
            if stop == "budget":
                return
            unsure = self._unsure_verdicts()
        if not unsure:
            return

        names = join_names([verdict.name for verdict in unsure], 3)
        verb = "is" if len(unsure) == 1 else "are"
        state = f"{names} {verb} unsure after {pluralised(self._run_count, 'run')}"
        plan = self._plan_pairs(unsure)
        if plan:
            commits = ", ".join((old.source.commit or "")[:7] for old in plan.sides)
            self._announce(f"{state}; comparing with {commits}")
            self._measure_pairs(plan, unsure)
        elif self.baseline:
            self.obstacle = "no-old-code"

        if not self.paired_result:
            self._repeat(_MAX_REPEATS, f"{state}; repeating up to {_MAX_REPEATS}")

    # Repeats

    @property
    def _run_count(self) -> int:
        """How often today's code has run by itself."""
        return self.repeats.loop.rounds

    def _judge(self, run: Run) -> Comparison:
        return judge_run(run, self.baseline, self.threshold, self.earlier)

    def _unsure_verdicts(self) -> list[Verdict]:
        """Return the verdicts that the repeats so far do not settle."""
        comparison = self._judge(self.repeats.result())
        if comparison.error:
            return []
        return [verdict for verdict in comparison.verdicts if not verdict.is_settled]

    def _repeat(self, max_runs: int, announcement: str) -> Stop:
        """Repeat the command up to `max_runs` times in all, and return why that stopped."""

        def can_stop_early() -> bool:
            if not self.min_runs < self._run_count < max_runs:
                return False
            # No number of repeats settles a verdict against a baseline from another CPU.
            return all(verdict.grounds == "cpu" for verdict in self._unsure_verdicts())

        stop: Stop = "budget"
        if self.budget.allows(self.repeats.loop.round_seconds):
            self._announce(announcement)
            stop = self.repeats.measure(max_runs, can_stop_early)
        if stop == "budget" and not self.obstacle:
            self.obstacle = "budget"
        return stop

    def _unsure_if_repeats_are_wasteful(self) -> list[Verdict]:
        """Return the verdicts to pair right after the first run, or none if repeats come first.

        Repeats of a long harness waste the budget if it can be narrowed to brief runs, or if most
        of its metrics are too noisy for repeats to settle.
        """
        if self.repeats.loop.round_seconds < _LONG_RUN_SECONDS or not self._old_code:
            return []
        from agmo_bench.measure.narrowing import Narrower

        verdicts = self._judge(self.repeats.result()).verdicts
        judged = [verdict for verdict in verdicts if verdict.threshold and verdict.baseline]
        unsure = [
            verdict for verdict in judged if verdict.metric.is_timing or not verdict.is_settled
        ]
        if not all(row in self._old_code for row in _row_names(unsure)):
            return []

        narrower = Narrower(self.benchmark, self.repeats.sampler.samples)
        selections = narrower.selections([verdict.name for verdict in unsure])
        if not selections:
            return []
        can_be_brief = any(selection.is_brief for selection in selections)
        noisy = [verdict for verdict in judged if verdict.status == "inconclusive"]
        is_mostly_noisy = 2 * len(noisy) > len(judged)
        return unsure if can_be_brief or is_mostly_noisy else []

    # Pairs

    @cached_property
    def _old_code(self) -> dict[str, OldCode]:
        """The code that each baseline row's value came from, where this repository has it."""
        if self.baseline is None or self.context.top is None:
            return {}
        return old_code_by_row(self.baseline, self.context.top)

    @cached_property
    def _pairing(self) -> "Pairing":
        from agmo_bench.commands.pairing import Pairing

        return Pairing(
            self.repeats.run,
            self.benchmark,
            self.context.following(self.baseline),
            expected=metric_names(self.baseline),
            budget=self.budget,
            solo_runs=self.repeats.sampler,
            setup_seconds=self.setup_seconds,
            run_seconds=self.repeats.loop.round_seconds,
        )

    def _plan_pairs(self, unsure: Sequence[Verdict]) -> Plan | None:
        """Choose the old code to pair with, or return None if no unsure metric has any."""
        rows = _row_names(unsure)
        if any(verdict.untracked for verdict in unsure):
            # An untracked number has no row. Any row's code printed the output that it was in.
            rows.extend(self._old_code)
        for row in rows:
            if row in self._old_code:
                return Plan(self._old_code[row], self._old_code)
        return None

    def _measure_pairs(self, plan: Plan, unsure: Sequence[Verdict]) -> None:
        """Run pairs, and set `paired_result`, or else `obstacle` to say why they gave none.

        Pairs take fresh samples. The repeats are biased, since they were picked for being unsure.
        """
        try:
            with self._pairing.prepare(plan, unsure) as (pairs, _):
                run = pairs.measure(self._judge)
        except (NoOldSide, NoTime) as error:
            self.obstacle = "budget" if isinstance(error, NoTime) else "same-thing"
            self.context.say(str(error))
            return
        except OSError as error:
            self._give_up_on_pairs(describe_error(error))
            return
        except BenchError as error:
            self._give_up_on_pairs(error.brief)
            return

        was_interrupted = run.evidence.obstacle == "interrupt"
        if was_interrupted and pairs.loop.rounds < self._run_count:
            raise KeyboardInterrupt  # the repeats hold more samples, so they are saved instead
        all_grounds = {verdict.grounds for verdict in self._judge(run).verdicts}
        pairs_were_used = bool(all_grounds & {"pairs", "outside", "doubt"})
        only_untracked = all(verdict.untracked for verdict in unsure)
        if was_interrupted or pairs_were_used or only_untracked:
            self.paired_result = run, pairs.last
        else:
            self._give_up_on_pairs("It prints none of the unsure metrics.")

    def _give_up_on_pairs(self, reason: str) -> None:
        if self.budget.seconds_left():
            self.obstacle = "old-side-fails"
            self._warn(f"Pairs with the old code did not work. {reason}")
        else:
            self.obstacle = "budget"
            self.context.say("The old code was not ready within the budget.")

    def _check_changed_scripts(self, run: Run, last: Measurement) -> tuple[Run, Measurement]:
        """Make sure that an OK is not the result of a change to the benchmark's own script."""
        from agmo_bench.commands.changed_scripts import ScriptCheck

        first_code = next(iter(self._old_code.values()))
        plan = Plan(first_code, self._old_code)
        return ScriptCheck(run, last, plan, self._pairing, self._judge).check()

    # Messages

    def _announce(self, message: str) -> None:
        """Say what is measured next, and how much of the budget is left."""
        if self.budget.is_limited:
            message += f" ({format_duration(self.budget.seconds_left())} left)"
        self.context.say(f"{message}.")

    def _warn(self, message: str) -> None:
        """Show a warning now, and keep it for the note."""
        self.warnings.append(message)
        self.context.warn(message)


def _row_names(verdicts: Sequence[Verdict]) -> list[str]:
    """Return the names of the baseline rows that these verdicts were judged against."""
    return [verdict.baseline.name for verdict in verdicts if verdict.baseline]
