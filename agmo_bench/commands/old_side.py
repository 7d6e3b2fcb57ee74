"""Get old sides ready for pairs, and see whether each runs its own code."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.errors import BenchError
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
from agmo_bench.model import Comparison, Doubt, Run, Source, Verdict
from agmo_bench.report.figures import duration
from agmo_bench.rows.matching import match_rows
from agmo_bench.settings.options import Benchmark
from agmo_bench.system import git

_FEWEST_PAIRS = 4  # that are worth beginning


class NoOldSide(BenchError):
    """The command would run the same thing at any commit."""


class NoTime(BenchError):
    """Pairs could not end within the budget."""


class OldCode(NamedTuple):
    source: Source  # which code it is
    revision: str  # the commit to check out for it


def old_code_of(source: Source, top: Path) -> OldCode | None:
    """Find a value's code in this repository: its snapshot, or else the commit of a clean tree."""
    if source.snapshot and (revision := git.find_commit(source.snapshot, top)):
        return OldCode(Source(source.commit, snapshot=source.snapshot), revision)
    commit = git.find_commit(source.commit, top) if source.commit and not source.dirty else None
    return OldCode(Source(commit), commit) if commit else None


class Plan(NamedTuple):
    """Which code each metric is paired with."""

    default: OldCode
    by_row: Mapping[str, OldCode] = {}  # the rows whose values came from code of their own

    @property
    def sides(self) -> list[OldCode]:
        return list(dict.fromkeys([self.default, *self.by_row.values()]))

    def with_each(self, change: Callable[[OldCode], OldCode]) -> "Plan":
        changed = {old: change(old) for old in self.sides}
        return Plan(changed[self.default], {row: changed[old] for row, old in self.by_row.items()})


class PreparedPairs(NamedTuple):
    pairs: Pairs
    read: set[str] | None  # the files that the old sides read of their checkouts, if that is known


class Pairing:
    """What all the pairs of one run have in common."""

    def __init__(
        self,
        run: Run,
        benchmark: Benchmark,
        expected: frozenset[str],
        budget: Budget,
        context: Context,
        alone: Sampler | None = None,
    ) -> None:
        """`run` has no metrics yet. `alone` holds a plain run's repeats, where it made any."""
        self.run = run
        self.benchmark = benchmark
        self.expected = expected
        self.budget = budget
        self.context = context
        self.alone = alone
        self.setup_seconds = 0.0
        self.run_seconds = 0.0  # of the whole command
        self._needed_seconds = 0.0

    def has_time(self) -> bool:
        return self.budget.allows(max(self._needed_seconds, 0.001))

    def _time_left(self) -> float | None:
        """Pairs that nobody asked for must not hang on an old side."""
        is_bounded = self.budget.is_limited and self.alone
        return max(self.budget.seconds_left(), 0.1) if is_bounded else None

    def _require_time(self, old_sides: int, setups: int, run_seconds: float) -> None:
        runs = (old_sides + 1) * (_FEWEST_PAIRS + self.benchmark.warmup) + old_sides
        self._needed_seconds = setups * self.setup_seconds + runs * run_seconds
        if self.alone and not self.has_time():
            needed = duration(self._needed_seconds)
            raise NoTime(f"Pairs would take {needed} or more, beyond the budget.")

    @contextmanager
    def ready(self, plan: Plan, unsure: Sequence[Verdict] = ()) -> Iterator[PreparedPairs]:
        """Check out, set up and try every side. After repeats, only the `unsure` need pairs."""
        context = self.context
        sides = plan.sides
        selections = []
        if self.alone:
            narrower = Narrower(self.benchmark, self.alone.samples)
            seconds_left = self.budget.seconds_left() - self.setup_seconds * (len(sides) + 1)
            selections = narrower.first_selections(unsure, self.run_seconds, seconds_left)
        self._require_time(len(sides), len(sides) + 1, 0 if selections else self.run_seconds)
        said_before = len(context.listener.warnings)

        @cache
        def side_of(name: str) -> int:
            row = match_rows([name], plan.by_row).get(name, "")
            return sides.index(plan.by_row.get(row, plan.default))

        with ExitStack() as stack:
            with todays_build_restored(self.benchmark, context) as installs:
                olds = [stack.enter_context(self._checked_out(old)) for old in sides]
                new = stack.enter_context(in_the_checkout(self.benchmark, context))
                # Last, so that a shared environment is left pointing at the checkout.
                overwritten = installs.overwritten_by(lambda: set_up(new, context))
            warnings = tuple(context.listener.warnings[said_before:])

            doubts, read = self.try_out(olds, selections)
            if not selections:
                self._require_time(len(sides), 0, self.run_seconds)
            used = filter(differences.was_accessed, overwritten)
            doubts += list(map(differences.installed_in_one_place, used))[:1]

            doubts = [*self.run.evidence.doubts, *dict.fromkeys(doubts)]
            run = self.run.with_evidence(warnings=warnings, doubts=tuple(doubts))
            pairs = self._pairs(run, olds, new, side_of)
            if self.alone:
                pairs.follow(self.alone, unsure, selections)
            yield PreparedPairs(pairs, read)

    def of_two_commits(
        self, old: OldCode, revision: str, judge: Callable[[Run], Comparison]
    ) -> Comparison:
        """Judge another commit, in place of the working tree, by pairs alone."""
        self._require_time(1, 2, 0)
        with (
            todays_build_restored(self.benchmark, self.context),
            self._checked_out(old) as there,
            self._checked_out(OldCode(Source(revision), revision)) as here,
        ):
            for side in (here, there):
                try_out(side, self.context, self.expected, self._time_left())
            run = Run(()).with_evidence(method="pairs")
            return judge(self._pairs(run, [there], here, lambda name: 0).measure(judge))

    def _pairs(self, run: Run, olds: list[Side], new: Side, side_of: Callable[[str], int]) -> Pairs:
        return Pairs(
            run,
            olds,
            new,
            self.context,
            expected=self.expected,
            budget=self.budget,
            side_of=side_of,
        )

    @contextmanager
    def _checked_out(self, old: OldCode) -> Iterator[Side]:
        with at_commit(
            self.benchmark,
            old.revision,
            self.context,
            setup_timeout=self._time_left(),
            may_keep_build=True,
        ) as side:
            yield side._replace(source=old.source)

    def try_out(
        self, olds: Sequence[Side], selections: Sequence[Selection] = ()
    ) -> tuple[list[Doubt], set[str] | None]:
        """Run each old side once. Give the doubts on its code, and the files that it read."""
        top = repository(self.context)
        here = folder_of(self.benchmark).relative_to(top)
        doubts: list[Doubt] = []
        all_read: set[str] | None = set()
        for old in olds:
            assert old.tree is not None and old.commit is not None
            doubts += shared_dependencies(self.benchmark, here, top, old.tree)
            doubts += differences.unfetched_large_files(top, old.tree)
            access_times = differences.AccessTimes(old.tree, set(old.copied))
            try_out(old, self.context, self.expected, self._time_left(), selections)
            read = access_times.read()
            if read is None or all_read is None:
                all_read = None
                continue
            all_read |= read
            changed = git.changed_files(top, old.commit)
            if doubt := differences.without_own_code(self.benchmark, top, read, changed):
                if self.alone:
                    raise NoOldSide(f"There is no old side: {doubt.reason}.")
                doubts.append(doubt)
        return doubts, all_read
