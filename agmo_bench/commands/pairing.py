"""Prepare pairs: check out and set up the old sides, and test that each runs its own code."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from agmo_bench.commands.old_side import NoOldSide, NoTime, OldCode, Plan
from agmo_bench.context import Context
from agmo_bench.measure import differences
from agmo_bench.measure.dependencies import shared_dependencies
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.narrowing import Narrower
from agmo_bench.measure.once import Side, set_up
from agmo_bench.measure.outside import todays_build_restored
from agmo_bench.measure.pairs import Pairs
from agmo_bench.measure.revisions import at_commit, in_the_checkout, repository, try_out
from agmo_bench.measure.sampler import Sampler, Selection
from agmo_bench.measure.scripts import folder_of
from agmo_bench.model import Comparison, Doubt, Run, Verdict
from agmo_bench.report.figures import duration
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
            with todays_build_restored(self.benchmark, context) as installs:
                old_sides = [stack.enter_context(self._check_out(old)) for old in plan.sides]
                new_side = stack.enter_context(in_the_checkout(self.benchmark, context))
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
                pairs.follow(self.solo_runs, unsure, selections)
            yield PreparedPairs(pairs, files_read)

    def compare_commits(
        self, old: OldCode, new_commit: str, judge: Callable[[Run], Comparison]
    ) -> Comparison:
        """Judge `new_commit`, in place of the working tree, by pairs with the old code."""
        self._require_time(1, setups=2, run_seconds=0)
        with (
            todays_build_restored(self.benchmark, self.context),
            self._check_out(old) as old_side,
            self._check_out(OldCode.of_commit(new_commit)) as new_side,
        ):
            for side in (new_side, old_side):
                try_out(side, self.context, self.expected, self._timeout())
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
        top = repository(self.context)
        working_folder = folder_of(self.benchmark).relative_to(top)
        doubts: list[Doubt] = []
        all_files_read: set[str] | None = set()
        for old in old_sides:
            assert old.tree is not None and old.commit is not None
            doubts += shared_dependencies(self.benchmark, working_folder, top, old.tree)
            doubts += differences.unfetched_large_files(top, old.tree)

            access_times = differences.AccessTimes(old.tree, set(old.copied))
            try_out(old, self.context, self.expected, self._timeout(), selections)
            files_read = access_times.read()
            if files_read is None or all_files_read is None:
                all_files_read = None
                continue
            all_files_read |= files_read

            changed_files = git.changed_files(top, old.commit)
            doubt = differences.without_own_code(self.benchmark, top, files_read, changed_files)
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
            needed = duration(self._needed_seconds)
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
        with at_commit(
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
        if differences.was_accessed(path):
            return [differences.installed_in_one_place(path)]
    return []


def _side_finder(plan: Plan) -> Callable[[str], int]:
    """Return a function from a metric's name to the index of its old side in `plan.sides`."""
    sides = plan.sides

    @cache  # asked for every metric in every round
    def side_of(name: str) -> int:
        row = match_rows([name], plan.by_row).get(name, "")
        return sides.index(plan.by_row.get(row, plan.default))

    return side_of
