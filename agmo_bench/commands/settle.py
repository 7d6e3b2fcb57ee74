"""Measure a plain run until its verdict is settled: repeats first, then pairs with the old code."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from functools import cache, cached_property
from typing import TYPE_CHECKING

from agmo_bench.commands.judge import judge_run, names_in
from agmo_bench.errors import BenchError, NoteError, describe, listed
from agmo_bench.judge.samples import FEWEST_RUNS
from agmo_bench.judge.usual import EarlierRuns
from agmo_bench.measure.loop import Stop
from agmo_bench.measure.once import Measurement
from agmo_bench.measure.repeats import Repeats
from agmo_bench.model import Baseline, Comparison, Obstacle, Run, Verdict
from agmo_bench.report.figures import counted, duration
from agmo_bench.rows.assign import rows_of

if TYPE_CHECKING:
    from agmo_bench.commands.old_side import OldCode, Pairing, Plan

_MOST_RUNS = 10  # without pairs
_FEWEST_COUNTS = 2  # a count under valgrind is slow, and two that agree are enough
_LONG_RUN = 10  # seconds; a harness that takes longer may go straight on to narrowed pairs


class Settler:
    """Takes over after the first run. Nothing that goes wrong from here on loses that run."""

    def __init__(
        self,
        repeats: Repeats,
        baseline: Baseline | NoteError | None,
        threshold: Decimal | None,
        earlier: EarlierRuns,
        setup_seconds: float,
    ) -> None:
        self.repeats = repeats
        self.baseline = baseline if isinstance(baseline, Baseline) else None
        self.threshold = threshold
        self.earlier = earlier
        self.setup_seconds = setup_seconds
        self.context = repeats.context
        self.side = repeats.sampler.side
        self.budget = repeats.loop.budget
        fewest = _FEWEST_COUNTS if self.side.benchmark.count else FEWEST_RUNS
        self.fewest_runs = max(fewest, self.side.benchmark.runs or 1)
        self.obstacle: Obstacle = ""
        self.warnings: list[str] = []
        self.paired: tuple[Run, Measurement] | None = None

    def settle(self) -> tuple[Run, Measurement]:
        """Return the run with all its evidence, and the last output."""
        try:
            self._measure()
        except KeyboardInterrupt:
            self.obstacle = "interrupt"
        except BenchError as error:
            self.obstacle = "no-repeat"
            self._warn(
                "A repeat was left out, so this rests on "
                f"{counted(self.repeats.loop.rounds, 'run')}. "
                f"{error.brief} To repeat it, undo its work with --prepare CMD; "
                "to run it once, use --no-confirm."
            )
        run, last = self.paired or (self.repeats.result(), self.repeats.sampler.last)
        run = run.with_evidence(obstacle=self.obstacle or run.evidence.obstacle)
        if self._by_row and self.obstacle != "same-thing":
            from agmo_bench.commands.changed_scripts import ScriptCheck
            from agmo_bench.commands.old_side import Plan

            plan = Plan(next(iter(self._by_row.values())), self._by_row)
            run, last = ScriptCheck(plan, self._pairing, (run, last)).checked(self._judge)
        return run.with_evidence(warnings=(*run.evidence.warnings, *self.warnings)), last

    def _measure(self) -> None:
        unsure = self._for_pairs_at_once()
        if not unsure:
            purpose = "Repeating, to see how far the figures vary"
            if self._repeat(self.fewest_runs, purpose) == "budget":
                return
            unsure = self._unsure()
        if not unsure:
            return
        names = listed([verdict.name for verdict in unsure], 3)
        verb = "is" if len(unsure) == 1 else "are"
        state = f"{names} {verb} unsure after {counted(self.repeats.loop.rounds, 'run')}"
        if plan := self._plan(unsure):
            commits = ", ".join((old.source.commit or "")[:7] for old in plan.sides)
            self._say(f"{state}; comparing with {commits}")
            self._pair(plan, unsure)
        elif self.baseline:
            self.obstacle = "no-old-code"
        if not self.paired:
            self._repeat(_MOST_RUNS, f"{state}; repeating up to {_MOST_RUNS}")

    def _for_pairs_at_once(self) -> list[Verdict]:
        """List what one long run of a harness leaves open, if repeats would only waste the budget.

        That is so where narrowed pairs are brief, or where most metrics are too noisy for repeats.
        """
        if self.repeats.loop.round_seconds < _LONG_RUN or not self._by_row:
            return []
        from agmo_bench.measure.narrowing import Narrower

        verdicts = self._judge(self.repeats.result()).verdicts
        judged = [verdict for verdict in verdicts if verdict.threshold and verdict.baseline]
        unsure = [one for one in judged if one.metric.is_timing or not one.is_settled]
        narrower = Narrower(self.side.benchmark, self.repeats.sampler.samples)
        selections = narrower.selections([verdict.name for verdict in unsure])
        is_brief = any(selection.is_brief for selection in selections)
        noisy = [verdict for verdict in judged if verdict.status == "inconclusive"]
        is_mostly_noisy = bool(selections) and 2 * len(noisy) > len(judged)
        has_old_code = all(one.baseline and one.baseline.name in self._by_row for one in unsure)
        return unsure if has_old_code and (is_brief or is_mostly_noisy) else []

    def _judge(self, run: Run) -> Comparison:
        return judge_run(run, self.baseline, self.threshold, self.earlier)

    def _unsure(self) -> list[Verdict]:
        comparison = self._judge(self.repeats.result())
        if comparison.error:
            return []
        return [verdict for verdict in comparison.verdicts if not verdict.is_settled]

    def _repeat(self, max_runs: int, purpose: str) -> Stop:
        def is_settled() -> bool:
            if not self.fewest_runs < self.repeats.loop.rounds < max_runs:
                return False
            # No number of repeats settles a baseline from another CPU.
            return all(verdict.grounds == "cpu" for verdict in self._unsure())

        stop: Stop = "budget"
        if self.budget.allows(self.repeats.loop.round_seconds):
            self._say(purpose)
            stop = self.repeats.measure(max_runs, is_settled)
        if stop == "budget":
            self.obstacle = self.obstacle or "budget"
        return stop

    @cached_property
    def _by_row(self) -> dict[str, OldCode]:
        """The code that each row's value came from, where this repository has it."""
        top = self.context.top
        if self.baseline is None or top is None:
            return {}
        from agmo_bench.commands.old_side import old_code_of

        find = cache(old_code_of)
        by_row = {}
        for name, row in rows_of(self.baseline).items():
            if row.source and (old := find(row.source.code, top)):
                by_row[name] = old
        return by_row

    def _plan(self, verdicts: Sequence[Verdict]) -> Plan | None:
        """Plan pairs, if any of these metrics has old code."""
        rows = [verdict.baseline.name for verdict in verdicts if verdict.baseline]
        if any(verdict.untracked for verdict in verdicts):
            rows += self._by_row  # any row's code printed the output that it differs from
        with_old_code = [row for row in rows if row in self._by_row]
        if not with_old_code:
            return None
        from agmo_bench.commands.old_side import Plan

        return Plan(self._by_row[with_old_code[0]], self._by_row)

    @cached_property
    def _pairing(self) -> Pairing:
        from agmo_bench.commands.old_side import Pairing

        pairing = Pairing(
            self.repeats.run,
            self.side.benchmark,
            names_in(self.baseline),
            self.budget,
            self.context.following(self.baseline),
            alone=self.repeats.sampler,
        )
        pairing.setup_seconds = self.setup_seconds
        pairing.run_seconds = self.repeats.loop.round_seconds
        return pairing

    def _pair(self, plan: Plan, unsure: Sequence[Verdict]) -> None:
        """Run pairs on fresh samples, since those so far were selected by being unsure."""
        from agmo_bench.commands.old_side import NoOldSide, NoTime

        try:
            with self._pairing.ready(plan, unsure) as (pairs, _):
                paired = pairs.measure(self._judge)
        except (NoOldSide, NoTime) as error:
            self.obstacle = "budget" if isinstance(error, NoTime) else "same-thing"
            self.context.say(str(error))
            return
        except OSError as error:
            self._do_without_old_code(BenchError(describe(error)))
            return
        except BenchError as error:
            self._do_without_old_code(error)
            return
        is_interrupted = paired.evidence.obstacle == "interrupt"
        if is_interrupted and pairs.loop.rounds < self.repeats.loop.rounds:
            raise KeyboardInterrupt
        grounds = {verdict.grounds for verdict in self._judge(paired).verdicts}
        if (
            is_interrupted
            or all(verdict.untracked for verdict in unsure)
            or grounds & {"pairs", "outside", "doubt"}
        ):
            self.paired = paired, pairs.last
        else:
            self._do_without_old_code(BenchError("It prints none of the unsure metrics."))

    def _do_without_old_code(self, error: BenchError) -> None:
        self.obstacle = "old-side-fails" if self.budget.seconds_left() else "budget"
        if self.obstacle == "budget":
            self.context.say("The old code was not ready within the budget.")
        else:
            self._warn(f"Pairs with the old code did not work. {error.brief}")

    def _say(self, message: str) -> None:
        if self.budget.is_limited:
            message += f" ({duration(self.budget.seconds_left())} left)"
        self.context.say(f"{message}.")

    def _warn(self, message: str) -> None:
        self.warnings.append(message)
        self.context.warn(message)
