"""Measure a plain run until its verdict is settled: repeats first, then pairs with the old code."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from agmo_bench.commands.judge import judge_run, names_in
from agmo_bench.errors import BenchError, NoteError, describe, listed
from agmo_bench.judge.samples import FEWEST_RUNS
from agmo_bench.judge.usual import Earlier
from agmo_bench.measure.loop import Stop
from agmo_bench.measure.once import Measurement
from agmo_bench.measure.repeats import Repeats
from agmo_bench.model import Baseline, Comparison, Obstacle, Run, Verdict
from agmo_bench.report.figures import counted, duration
from agmo_bench.rows.assign import rows_of
from agmo_bench.system import git

if TYPE_CHECKING:
    from agmo_bench.commands.pairs import Plan

_MOST_RUNS = 10  # without pairs
_FEWEST_COUNTS = 2  # a count under valgrind is slow, and two that agree are enough
_FEWEST_PAIRS = 4  # that are worth beginning


class Settler:
    """Takes over after the first run. Nothing that goes wrong from here on loses that run."""

    def __init__(
        self,
        repeats: Repeats,
        baseline: Baseline | NoteError | None,
        threshold: Decimal | None,
        earlier: Earlier,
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
                f"A repeat was left out, so this rests on {counted(self.repeats.loop.rounds, 'run')}. "
                f"{error.brief} To repeat it, undo its work with --prepare CMD; "
                "to run it once, use --no-confirm."
            )
        run, last = self.paired or (self.repeats.result(), self.repeats.sampler.last)
        warnings = (*run.evidence.warnings, *self.warnings)
        obstacle = self.obstacle or run.evidence.obstacle
        return run.with_evidence(obstacle=obstacle, warnings=warnings), last

    def _measure(self) -> None:
        if self._repeat(self.fewest_runs, "Repeating, to see how far the figures vary") == "budget":
            return
        unsure = self._unsure()
        if not unsure:
            return
        names = listed([verdict.name for verdict in unsure], 3)
        verb = "is" if len(unsure) == 1 else "are"
        doubt = f"{names} {verb} unsure after {counted(self.repeats.loop.rounds, 'run')}"
        plan = self._plan(unsure)
        if plan:
            commits = ", ".join(commit[:7] for commit in plan.commits)
            self._say(f"{doubt}; comparing with {commits}")
            self._pair(plan)
        if not self.paired:
            self._repeat(_MOST_RUNS, f"{doubt}; repeating up to {_MOST_RUNS}")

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

    def _plan(self, unsure: Sequence[Verdict]) -> Plan | None:
        """Plan pairs, if an unsure metric has old code and they can end within the budget."""
        if self.baseline is None:
            return None
        by_row = self._commits_by_row(self.baseline)
        rows = [verdict.baseline.name for verdict in unsure if verdict.baseline]
        commits = [by_row[row] for row in rows if row in by_row]
        if not commits:
            self.obstacle = "no-old-code"
            return None
        from agmo_bench.commands.pairs import Plan

        plan = Plan(commits[0], by_row)
        sides = len(plan.commits) + 1
        runs = sides * (_FEWEST_PAIRS + self.side.benchmark.warmup) + len(plan.commits)
        needed = sides * self.setup_seconds + runs * self.repeats.loop.round_seconds
        if not self.budget.allows(needed):
            self.obstacle = "budget"
            self.context.say(f"Pairs would take {duration(needed)} or more, beyond the budget.")
            return None
        return plan

    def _commits_by_row(self, baseline: Baseline) -> dict[str, str]:
        """Find the rows whose values came from a commit that this repository has."""
        top = self.context.top
        wanted = {name: row.commit for name, row in rows_of(baseline).items() if row.commit}
        known = {commit: top and git.find_commit(commit, top) for commit in set(wanted.values())}
        return {name: found for name, commit in wanted.items() if (found := known[commit])}

    def _pair(self, plan: Plan) -> None:
        """Run pairs on fresh samples, since those so far were selected by being unsure."""
        from agmo_bench.commands.pairs import NoOldSide, ready_pairs

        context = self.context.following(self.baseline)
        expected = names_in(self.baseline)
        run = self.repeats.run
        try:
            with ready_pairs(
                run, plan, self.side.benchmark, expected, self.budget, context
            ) as pairs:
                try:
                    paired = pairs.measure(self._judge)
                except (KeyboardInterrupt, BenchError):
                    if pairs.loop.rounds >= self.repeats.loop.rounds:
                        self.paired = pairs.result("interrupt"), pairs.new.last
                    raise
        except NoOldSide:
            self.obstacle = "same-thing"
            self.context.say("The command reads nothing of the checkout, so it has no old side.")
            return
        except OSError as error:
            self._do_without_old_code(BenchError(describe(error)))
            return
        except BenchError as error:
            self._do_without_old_code(error)
            return
        if any(
            verdict.grounds in ("pairs", "outside", "doubt")
            for verdict in self._judge(paired).verdicts
        ):
            self.paired = paired, pairs.new.last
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
