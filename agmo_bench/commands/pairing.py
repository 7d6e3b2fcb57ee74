"""Prepare pairs: check out and set up the old sides, and test that each runs its own code."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from agmo_bench.commands.old_code import NoOldSide, NoTime, OldCode, Plan
from agmo_bench.context import Context
from agmo_bench.measure import own_code
from agmo_bench.measure.dependencies import shared_dependency_doubts
from agmo_bench.measure.installs import restore_build_afterwards
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.narrowing import Narrower
from agmo_bench.measure.pairs import Pairs
from agmo_bench.measure.revisions import (
    require_repository,
    side_at_commit,
    side_in_checkout,
    trial_run,
)
from agmo_bench.measure.sampler import Sampler, Selection
from agmo_bench.measure.scripts import working_folder
from agmo_bench.measure.side import Side, set_up
from agmo_bench.model import Comparison, Doubt, Run, Verdict
from agmo_bench.report.formatting import format_duration
from agmo_bench.rows.matching import match_rows
from agmo_bench.settings.options import Benchmark
from agmo_bench.system import git

_MIN_PAIRS = 4  # with time for fewer, pairs are not worth starting


class PreparedPairs(NamedTuple):
    """Pairs that are ready to be measured."""

    pairs: Pairs
    files_read: set[str] | None  # by the old sides, in their checkouts; None if that is unknown


@dataclass
class Pairing:
    """Prepares the pairs of one run.

    Pairs are automatic if they follow the repeats of a plain run, which `solo_runs` then holds.
    Nobody asked for those, so they give up where requested pairs would go on.
    """

    run: Run  # without metrics yet
    benchmark: Benchmark
    context: Context
    expected: frozenset[str] = frozenset()  # the names of the baseline's metrics
    budget: Budget = field(default_factory=Budget)
    solo_runs: Sampler | None = None
    setup_seconds: float = 0.0  # how long today's --setup took
    run_seconds: float = 0.0  # how long one run of the whole command took
    _needed_seconds: float = field(default=0.0, init=False)  # the latest estimate for pairs

    @property
    def _is_automatic(self) -> bool:
        return self.solo_runs is not None

    @contextmanager
    def prepare(self, plan: Plan, unsure: Sequence[Verdict] = ()) -> Iterator[PreparedPairs]:
        """Check out, set up and try every side, and remove the checkouts afterwards.

        Automatic pairs are narrowed to the `unsure` metrics, where the harness allows it.
        """
        context = self.context
        old_count = len(plan.sides)
        selections = self._first_selections(unsure, old_count)
        # How long a narrowed run takes is not known yet.
        run_seconds = 0 if selections else self.run_seconds
        self._require_time(old_count, setups=old_count + 1, run_seconds=run_seconds)
        warnings_before = len(context.listener.warnings)

        with ExitStack() as stack:
            with restore_build_afterwards(self.benchmark, context) as installs:
                old_sides = [stack.enter_context(self._check_out(old)) for old in plan.sides]
                new_side = stack.enter_context(side_in_checkout(self.benchmark, context))
                # Today's is set up last, so that a shared environment is left pointing at it.
                overwritten = installs.overwritten_by(lambda: set_up(new_side, context))
            setup_warnings = tuple(context.listener.warnings[warnings_before:])

            doubts, files_read = self.try_old_sides(old_sides, selections)
            if not selections:
                self._require_time(old_count, setups=0, run_seconds=self.run_seconds)
            doubts += shared_install_doubts(overwritten)

            all_doubts = (*self.run.evidence.doubts, *dict.fromkeys(doubts))
            pairs = Pairs(
                self.run.with_evidence(warnings=setup_warnings, doubts=all_doubts),
                old_sides,
                new_side,
                context,
                expected=self.expected,
                budget=self.budget,
                side_of=_side_finder(plan),
            )
            if self.solo_runs:
                pairs.continue_from(self.solo_runs, unsure, selections)
            yield PreparedPairs(pairs, files_read)

    def compare_commits(
        self, old: OldCode, new_commit: str, judge: Callable[[Run], Comparison]
    ) -> Comparison:
        """Judge `new_commit`, in place of the working tree, by pairs with the old code."""
        self._require_time(1, setups=2, run_seconds=0)
        with (
            restore_build_afterwards(self.benchmark, self.context),
            self._check_out(old) as old_side,
            self._check_out(OldCode.of_commit(new_commit)) as new_side,
        ):
            for side in (new_side, old_side):
                trial_run(side, self.context, self.expected, self._timeout())
            run = Run(()).with_evidence(method="pairs")
            pairs = Pairs(
                run, [old_side], new_side, self.context, expected=self.expected, budget=self.budget
            )
            return judge(pairs.measure(judge))

    def try_old_sides(
        self, old_sides: Sequence[Side], selections: Sequence[Selection] = ()
    ) -> tuple[list[Doubt], set[str] | None]:
        """Run each old side once. Return any doubts that it runs its own code, and what it read.

        The set of files read is None if the file system does not tell.
        """
        top = require_repository(self.context)
        folder = working_folder(self.benchmark).relative_to(top)
        doubts: list[Doubt] = []
        all_files_read: set[str] | None = set()
        for old in old_sides:
            assert old.tree is not None and old.commit is not None
            doubts += shared_dependency_doubts(self.benchmark, folder, top, old.tree)
            doubts += own_code.lfs_doubts(top, old.tree)

            access_times = own_code.AccessTimes(old.tree, set(old.copied))
            trial_run(old, self.context, self.expected, self._timeout(), selections)
            files_read = access_times.files_read()
            if files_read is None or all_files_read is None:
                all_files_read = None
                continue
            all_files_read |= files_read

            changed_files = git.changed_files(top, old.commit)
            doubt = own_code.no_own_code_doubt(self.benchmark, top, files_read, changed_files)
            if doubt and self._is_automatic:
                raise NoOldSide(f"There is no old side: {doubt.reason}.")
            if doubt:
                doubts.append(doubt)
        return doubts, all_files_read

    def has_time(self) -> bool:
        """Return whether the budget still covers the latest estimate of what pairs take."""
        return self.budget.allows(max(self._needed_seconds, 0.001))

    def _require_time(self, old_count: int, setups: int, run_seconds: float) -> None:
        """Estimate the least time that pairs take, and refuse automatic ones that do not fit."""
        runs_per_side = _MIN_PAIRS + self.benchmark.warmup
        runs = (old_count + 1) * runs_per_side + old_count  # each old side is tried once first
        self._needed_seconds = setups * self.setup_seconds + runs * run_seconds
        if self._is_automatic and not self.has_time():
            needed = format_duration(self._needed_seconds)
            raise NoTime(f"Pairs would take {needed} or more, beyond the budget.")

    def _timeout(self) -> float | None:
        """Return how long an old side's command may take, so that automatic pairs never hang."""
        if self._is_automatic and self.budget.is_limited:
            return max(self.budget.seconds_left(), 0.1)
        return None

    def _first_selections(self, unsure: Sequence[Verdict], old_count: int) -> list[Selection]:
        """Choose the narrowed runs that pairs begin with. With none, the whole command runs."""
        if self.solo_runs is None:
            return []
        narrower = Narrower(self.benchmark, self.solo_runs.samples)
        seconds_left = self.budget.seconds_left() - self.setup_seconds * (old_count + 1)
        return narrower.first_selections(unsure, self.run_seconds, seconds_left)

    @contextmanager
    def _check_out(self, old: OldCode) -> Iterator[Side]:
        """Check out and set up old code in a worktree, whose build a later run may reuse."""
        with side_at_commit(
            self.benchmark,
            old.revision,
            self.context,
            setup_timeout=self._timeout(),
            may_keep_build=True,
        ) as side:
            yield side._replace(source=old.source)


def shared_install_doubts(overwritten: Iterable[Path]) -> list[Doubt]:
    """Return a doubt if an old side used a file that today's --setup had overwritten."""
    for path in overwritten:
        if own_code.was_accessed(path):
            return [own_code.shared_install_doubt(path)]
    return []


def _side_finder(plan: Plan) -> Callable[[str], int]:
    """Return a function from a metric's name to the index of its old side in `plan.sides`."""
    sides = plan.sides

    @cache  # asked for every metric in every round
    def side_of(name: str) -> int:
        row = match_rows([name], plan.by_row).get(name, "")
        return sides.index(plan.by_row.get(row, plan.default))

    return side_of
