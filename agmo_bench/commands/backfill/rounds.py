"""Measure many commits in rounds, each commit once a round."""

import random
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.listener import Listener
from agmo_bench.measure import installs
from agmo_bench.measure.loop import Loop
from agmo_bench.measure.revisions import (
    ScriptWarnings,
    require_repository,
    side_at_commit,
    trial_run,
)
from agmo_bench.measure.sampler import Sample, Sampler
from agmo_bench.measure.scripts import script_version
from agmo_bench.measure.side import Measurement
from agmo_bench.model import About
from agmo_bench.settings.options import Benchmark
from agmo_bench.system.commits import Commit
from agmo_bench.system.interpreter import interpreters_of

_Item = TypeVar("_Item")
_INVERSE_GOLDEN_RATIO = 0.6180339887
_SCRIPT_WARNINGS = ScriptWarnings(
    lacking="Commits that lack {name} are given today's.",
    differing=(
        "{name}, which the command names, was different at some commits, and those run their own. "
        "If it is the benchmark and not the code under test, give them today's with --carry {name}."
    ),
)


def scatter(items: Sequence[_Item]) -> list[_Item]:
    """Reorder items at random, so that neighbours end up far apart.

    It sorts by a golden-ratio sequence, as a shuffle can leave enough together to make a step.
    """
    offset = random.random()

    def sort_key(index: int) -> float:
        return (offset + index * _INVERSE_GOLDEN_RATIO) % 1

    return [items[index] for index in sorted(range(len(items)), key=sort_key)]


class _ListenerWithoutProgress(Listener):
    """Passes on messages only, since one progress bar stands for the whole backfill."""

    def __init__(self, listener: Listener) -> None:
        super().__init__()
        self.listener = listener

    def warn(self, *messages: str) -> None:
        self.listener.warn(*messages)

    def say(self, message: str) -> None:
        self.listener.say(message)


class _Checkout(NamedTuple):
    """A commit that is ready to be measured."""

    sampler: Sampler
    cleanup: ExitStack  # removes its worktree


class CommitRounds:
    """Measures commits. Each is checked out at its first turn, and stays until it is released."""

    def __init__(
        self,
        benchmark: Benchmark,
        context: Context,
        expected: frozenset[str],
        on_failure: Callable[[Commit, BenchError], None],
    ) -> None:
        """`expected` holds the names of the baseline's metrics."""
        self.benchmark = benchmark
        self.expected = expected
        self.on_failure = on_failure
        self.context = replace(context, listener=_ListenerWithoutProgress(context.listener))
        # These three are keyed by commit id.
        self.samples: dict[str, list[Sample]] = {}  # of the commits that are not finished
        self.about: dict[str, About] = {}  # each has its own script, and may pick an interpreter
        self._checkouts: dict[str, _Checkout] = {}
        self._shared_places = set()  # where every commit's --setup may install
        if benchmark.setup:
            self._shared_places = installs.shared_places(benchmark, require_repository(context))

    def measure(
        self,
        commits: Sequence[Commit],
        runs: int,
        advance: Callable[[str], None],
        on_done: Callable[[Commit, Measurement], object],
    ) -> None:
        """Run each commit `runs` times, and hand it to `on_done` as soon as it is finished."""
        sides = [_CommitSide(self, commit, runs, advance, on_done) for commit in commits]
        Loop(sides, order=lambda count: scatter(range(count))).run(runs)

    def run_once(self, commit: Commit) -> Sampler | None:
        """Measure a commit once more, and return its sampler. Report a failure, and return None."""
        try:
            if commit.id not in self._checkouts:
                self._check_out(commit.id)
            sampler = self._checkouts[commit.id].sampler
            sampler.samples = self.samples.setdefault(commit.id, [])
            sampler.run_once()
        except BenchError as error:
            self.samples.pop(commit.id, None)
            self.release({commit.id})
            self.on_failure(commit, error)
            return None
        return sampler

    def _check_out(self, commit_id: str) -> None:
        """Check out, set up, try and warm up a commit."""
        benchmark = self.benchmark
        context = self.context
        with ExitStack() as stack:
            versions_before = installs.versions(self._shared_places)
            try:
                side = stack.enter_context(
                    side_at_commit(benchmark, commit_id, context, _SCRIPT_WARNINGS)
                )
            finally:
                # Even a setup that fails may have overwritten something first.
                self._release_if_overwritten(versions_before)
            trial_run(side, context, self.expected)
            interpreter = interpreters_of(side.command(side.benchmark.command))
            script = script_version(benchmark, require_repository(context), side.tree or Path())
            self.about[commit_id] = About(interpreter=interpreter, script=script)
            sampler = Sampler(side, context, self.expected)
            sampler.warm_up()
            self._checkouts[commit_id] = _Checkout(sampler, stack.pop_all())

    def _release_if_overwritten(self, versions_before: installs.Versions) -> None:
        """Release all checkouts if a --setup wrote to a place that they share.

        They would run that commit's code otherwise. Each is set up anew at its next turn.
        """
        overwritten = installs.changed(versions_before, installs.versions(self._shared_places))
        if not overwritten:
            return
        self.release_all()
        self.context.warn(
            f"--setup writes in {min(overwritten).parent}, which all commits share, so it is run "
            "again each time the commit changes. Today's code is installed again at the end. "
            "It is faster to build and install inside the current folder."
        )

    def release(self, commit_ids: Collection[str]) -> None:
        """Remove these commits' checkouts. A failure to remove one does not stop the others."""
        with ExitStack() as stack:
            for commit_id in list(self._checkouts):
                if commit_id in commit_ids:
                    stack.push(self._checkouts.pop(commit_id).cleanup)

    def release_all(self) -> None:
        """Remove every checkout."""
        self.release(set(self._checkouts))

    def release_all_but(self, commits: Sequence[Commit]) -> None:
        """Remove the checkouts of all other commits."""
        self.release(self._checkouts.keys() - {commit.id for commit in commits})


@dataclass
class _CommitSide:
    """One commit as a side of the measuring loop. After a failure it takes no more turns."""

    rounds: CommitRounds
    commit: Commit
    runs: int
    advance: Callable[[str], None]
    on_done: Callable[[Commit, Measurement], object]
    turn: int = 0
    has_failed: bool = False

    def run_once(self) -> None:
        self.turn += 1
        if len(self.rounds.samples.get(self.commit.id, ())) >= self.turn:
            return  # it had this turn before an interrupt
        sampler = None if self.has_failed else self.rounds.run_once(self.commit)
        self.has_failed = sampler is None
        self.advance(f"round {self.turn} of {self.runs}" if self.runs > 1 else "")
        if sampler and self.turn == self.runs:
            self.on_done(self.commit, sampler.result())
            del self.rounds.samples[self.commit.id]
