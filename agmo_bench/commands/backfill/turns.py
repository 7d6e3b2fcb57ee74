"""Measure many commits in turn."""

import random
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.listener import Listener
from agmo_bench.measure import outside
from agmo_bench.measure.loop import Loop
from agmo_bench.measure.once import Measurement
from agmo_bench.measure.revisions import ScriptWarnings, at_commit, repository, try_out
from agmo_bench.measure.sampler import Sample, Sampler
from agmo_bench.measure.scripts import script_version
from agmo_bench.model import About
from agmo_bench.settings.options import Benchmark
from agmo_bench.system.commits import Commit
from agmo_bench.system.interpreter import interpreters_of

Item = TypeVar("Item")
MOST_AT_ONCE = 25  # checkouts on the disk
_GOLDEN = 0.6180339887
_SCRIPT_WARNINGS = ScriptWarnings(
    lacking="Commits that lack {name} are given today's.",
    differing="{name}, which the command names, was different at some commits, and those run their own. "
    "If it is the benchmark and not the code under test, give them today's with --carry {name}.",
)


def scattered(items: Sequence[Item]) -> list[Item]:
    """Reorder items so that neighbours are far apart.

    A plain shuffle can leave enough together to make a step.
    """
    start = random.random()
    return [
        items[index]
        for index in sorted(range(len(items)), key=lambda index: (start + index * _GOLDEN) % 1)
    ]


class _WithoutProgress(Listener):
    """One bar stands for the whole backfill."""

    def __init__(self, listener: Listener) -> None:
        super().__init__()
        self.listener = listener

    def warn(self, *messages: str) -> None:
        self.listener.warn(*messages)

    def say(self, message: str) -> None:
        self.listener.say(message)


class CommitRounds:
    """A commit is checked out at its first turn, and stays until it is released."""

    def __init__(
        self,
        benchmark: Benchmark,
        context: Context,
        expected: frozenset[str],
        fail: Callable[[Commit, BenchError], None],
    ) -> None:
        self.benchmark = benchmark
        self.expected = expected
        self.fail = fail
        self.context = replace(context, listener=_WithoutProgress(context.listener))
        self.repeats: dict[str, list[Sample]] = {}  # of the commits that are not finished
        self.about: dict[
            str, About
        ] = {}  # a commit has its own script, and may choose an interpreter
        self._ready: dict[str, tuple[Sampler, ExitStack]] = {}
        self._shared = (
            outside.shared_places(benchmark, repository(context)) if benchmark.setup else set()
        )

    def measure(
        self,
        commits: Sequence[Commit],
        runs: int,
        advance: Callable[[str], None],
        on_done: Callable[[Commit, Measurement], object],
    ) -> None:
        """Hand each commit to `on_done` as soon as it has all its repeats."""
        sides = [_Turn(self, commit, runs, advance, on_done) for commit in commits]
        Loop(sides, order=lambda count: scattered(range(count))).run(runs)

    def run_once(self, commit: Commit) -> Sampler | None:
        """Measure a commit once more. One that fails goes to `fail`."""
        try:
            is_ready = commit.id in self._ready
            sampler = self._ready[commit.id][0] if is_ready else self._check_out(commit.id)
            sampler.samples = self.repeats.setdefault(commit.id, [])
            sampler.run_once()
        except BenchError as error:
            self.repeats.pop(commit.id, None)
            self.release([commit.id])
            self.fail(commit, error)
            return None
        return sampler

    def _check_out(self, commit: str) -> Sampler:
        with ExitStack() as stack:
            before = outside.versions(self._shared)
            try:
                side = stack.enter_context(
                    at_commit(self.benchmark, commit, self.context, _SCRIPT_WARNINGS)
                )
            finally:
                self._after_a_setup(before)  # one that fails may have overwritten something first
            try_out(side, self.context, self.expected)
            interpreter = interpreters_of(side.command(side.benchmark.command))
            script = script_version(self.benchmark, repository(self.context), side.tree or Path())
            self.about[commit] = About(interpreter=interpreter, script=script)
            sampler = Sampler(side, self.context, self.expected)
            sampler.warm_up()
            self._ready[commit] = sampler, stack.pop_all()
        return sampler

    def _after_a_setup(self, before: outside.Versions) -> None:
        """The other commits would now run this one's code, so each is set up anew at its next turn."""
        if overwritten := outside.changed(before, outside.versions(self._shared)):
            self.release(list(self._ready))
            self.context.warn(
                f"--setup writes in {min(overwritten).parent}, which all commits share, "
                "so it is run again whenever "
                "another commit's came between. Today's is installed again at the end. "
                "It is faster to build and install inside the current folder."
            )

    def release(self, commits: Collection[str] | None = None) -> None:
        """Removes these checkouts, or all."""
        with ExitStack() as stack:
            for commit in list(self._ready):
                if commits is None or commit in commits:
                    stack.push(self._ready.pop(commit)[1])

    def release_all_but(self, commits: Sequence[Commit]) -> None:
        self.release(self._ready.keys() - {commit.id for commit in commits})


@dataclass
class _Turn:
    """One commit as a side of the loop. After a failure it takes no more turns."""

    turns: CommitRounds
    commit: Commit
    runs: int
    advance: Callable[[str], None]
    on_done: Callable[[Commit, Measurement], object]
    rounds: int = 0
    has_failed: bool = False

    def run_once(self) -> None:
        self.rounds += 1
        if len(self.turns.repeats.get(self.commit.id, ())) >= self.rounds:
            return  # it had this turn before an interrupt
        sampler = None if self.has_failed else self.turns.run_once(self.commit)
        self.has_failed = sampler is None
        self.advance(f"round {self.rounds} of {self.runs}" if self.runs > 1 else "")
        if sampler and self.rounds == self.runs:
            self.on_done(self.commit, sampler.result())
            del self.turns.repeats[self.commit.id]
