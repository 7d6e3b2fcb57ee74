"""The whole backfill: what is missing is measured, and then the steps are filled in."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.commands.backfill import choose
from agmo_bench.commands.backfill.choose import label, tag_of
from agmo_bench.commands.backfill.fill_in import GapSearch, gaps_with_steps
from agmo_bench.commands.backfill.notes import NoteWriter, measured_already
from agmo_bench.commands.backfill.starts import Starts
from agmo_bench.commands.backfill.turns import MOST_AT_ONCE, CommitRounds, scattered
from agmo_bench.commands.backfill.unfinished import UnfinishedSamples
from agmo_bench.commands.dashboard import refresh_dashboards
from agmo_bench.commands.judge import load_baseline, names_in
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, CommandFailed, NoteError, listed
from agmo_bench.extract.guidance import Guidance
from agmo_bench.extract.pipeline import check_guidance
from agmo_bench.history.backfill import Outcome
from agmo_bench.measure.once import Measurement, like_the_baseline
from agmo_bench.measure.outside import todays_build_restored
from agmo_bench.measure.revisions import CannotRunThere
from agmo_bench.model import DEFAULT_THRESHOLD, Baseline, Run
from agmo_bench.report.figures import brief, counted
from agmo_bench.settings.options import Options
from agmo_bench.system.commits import Commit

_MOST_IN_FULL = 3


class BackfillRequest(NamedTuple):
    revisions: str | None
    tags: Sequence[str]
    thin: int | None
    fill_in: bool


def backfill(wanted: BackfillRequest, options: Options, context: Context) -> list[Outcome]:
    """Measure the wanted commits, and give their outcomes, oldest first."""
    line = (
        choose.tagged(wanted.tags, context)
        if wanted.tags
        else choose.in_range(wanted.revisions or "", context)
    )
    context.folder.check_writable()
    check_guidance(Guidance.of(options.benchmark))
    baseline = load_baseline(context.folder)
    if isinstance(baseline, NoteError):
        raise baseline  # its rows name the figures, and notes without those names would be kept for good
    options = options._replace(benchmark=like_the_baseline(options.benchmark, baseline))
    job = _Job(line, options, baseline, bool(wanted.tags), context.following(baseline))
    try:
        with todays_build_restored(options.benchmark, context):
            job.measure(choose.thinned(line, wanted.thin))
            job.warn_of_seams()
            if wanted.fill_in:
                job.fill_in()
    except KeyboardInterrupt:
        raise KeyboardInterrupt(
            f"Interrupted, with {counted(len(job.measured), 'commit')} saved. "
            "The same command goes on from here."
        ) from None
    finally:
        job.turns.release()
        if job.measured:
            refresh_dashboards(context)
    return job.outcomes()


class _Job:
    def __init__(
        self,
        line: Sequence[Commit],
        options: Options,
        baseline: Baseline | None,
        are_releases: bool,
        context: Context,
    ) -> None:
        self.line = line
        self.options = options
        self.baseline = baseline
        self.context = context
        self.positions = {commit.id: position for position, commit in enumerate(line)}
        self.kept = measured_already(line, context)
        self.measured: dict[Commit, Run] = {}
        self.failed: dict[Commit, str] = {}
        self.turns = CommitRounds(options.benchmark, context, names_in(baseline), self._fail)
        self.starts = Starts(line, context)
        self.writer = NoteWriter(options, baseline, are_releases, context)

    def _fail(self, commit: Commit, error: BenchError) -> None:
        """Record and report a commit's failure.

        Only the first failure of a kind is shown in full.
        """
        cause = error.cause if isinstance(error, CannotRunThere) else error
        reason, *output = str(cause).splitlines()
        if isinstance(cause, CommandFailed):
            reason = ": ".join([cause.failure, *(line.strip() for line in output[-1:])])
        if reason not in self.failed.values() and len(set(self.failed.values())) < _MOST_IN_FULL:
            self.context.warn(f"Going on without {label(commit)}. {error}")
        else:
            self.context.say(f"Going on without {label(commit)}: {brief(reason, 100)}")
        self.failed[commit] = reason

    def _save(self, commit: Commit, measured: Measurement) -> None:
        about = self.turns.about[commit.id]
        self.measured[commit] = self.writer.save(commit, measured, self.starts.of(commit), about)

    def _save_and_release(self, commit: Commit, measured: Measurement) -> None:
        self._save(commit, measured)
        self.turns.release([commit.id])

    def _runs(self) -> dict[Commit, Run]:
        runs = self.kept | self.measured
        return {commit: runs[commit] for commit in self.line if commit in runs}

    def measure(self, commits: Sequence[Commit]) -> None:
        runs = self.options.benchmark.runs or 1
        unfinished = UnfinishedSamples(self.options.benchmark, self.context)
        missing = [commit for commit in commits if commit not in self.kept]
        if not missing:
            return
        begun = unfinished.take()
        self.turns.repeats = {
            commit.id: begun[commit.id][: runs - 1] for commit in missing if commit.id in begun
        }
        resumed = sum(map(len, self.turns.repeats.values()))
        self.context.say(
            f"Measuring {counted(len(missing), 'commit')}, {counted(runs, 'run')} each"
            + (
                f"; {len(commits) - len(missing)} measured already"
                if len(missing) < len(commits)
                else ""
            )
            + (
                f"; going on from {counted(resumed, 'run')} made before the interrupt."
                if resumed
                else "."
            )
        )
        try:
            with self.context.listener.progress("Runs", runs * len(missing) - resumed) as advance:
                for batch in self._batches(missing):
                    self.turns.measure(batch, runs, advance, self._save_and_release)
        except KeyboardInterrupt:
            unfinished.keep(self.turns.repeats)
            raise

    def _batches(self, commits: Sequence[Commit]) -> list[list[Commit]]:
        """Split the commits into batches.

        Each is spread over the whole line, so that a difference between batches is no step.
        """
        order = sorted(scattered(commits), key=lambda commit: commit.id not in self.turns.repeats)
        size = math.ceil(len(order) / math.ceil(len(order) / MOST_AT_ONCE))
        batches = (order[start : start + size] for start in range(0, len(order), size))
        return [sorted(batch, key=lambda commit: self.positions[commit.id]) for batch in batches]

    def _commit_of(self, run: Run) -> Commit:
        return next(commit for commit, known in self._runs().items() if known is run)

    def warn_of_seams(self) -> None:
        """Warn of steps that may come from another script, or from runs of another day."""
        for gap in gaps_with_steps(list(self._runs().values()), None, self.baseline):
            low = self._commit_of(gap.low)
            high = self._commit_of(gap.high)
            scripts = {gap.low.about.script, gap.high.about.script}
            if len(scripts - {""}) > 1:
                self.context.warn(
                    f"{listed(gap.names, 3)} steps between {label(low)} and {label(high)}, where "
                    "the benchmark's script changed too. To measure every commit with today's, "
                    f"delete their notes and add --carry {min(scripts).rpartition(' ')[0]}."
                )
            if (low in self.kept) != (high in self.kept):
                self.context.warn(
                    f"{listed(gap.names, 3)} steps between {label(low)} and {label(high)}, "
                    "which were measured at "
                    "different times, so the machine may be the cause. "
                    f"`agmo-bench bisect --good {label(low)} "
                    f"--bad {label(high)}` runs them in turn."
                )

    def fill_in(self) -> None:
        threshold = self.options.gate.threshold
        runs = list(self._runs().values())
        gaps = gaps_with_steps(
            runs, DEFAULT_THRESHOLD if threshold is None else threshold, self.baseline
        )
        if not gaps:
            self.context.say("No change stands out from the noise, so nothing is filled in.")
        for gap in gaps:
            low = self._commit_of(gap.low)
            high = self._commit_of(gap.high)
            taken = self._runs().keys() | self.failed.keys()
            between = self.line[self.positions[low.id] + 1 : self.positions[high.id]]
            if free := [commit for commit in between if commit not in taken]:
                for commit, measured in (
                    GapSearch(gap, self.turns, self.context).fill([low, *free, high]).items()
                ):
                    self._save(commit, measured)

    def outcomes(self) -> list[Outcome]:
        outcomes = []
        for commit in self.line:
            which = commit.id, tag_of(commit), commit.date.date()
            if commit in self.measured:
                outcomes.append(Outcome(*which, "measured", self.measured[commit]))
            elif commit in self.kept:
                outcomes.append(Outcome(*which, "kept", self.kept[commit]))
            elif commit in self.failed:
                outcomes.append(Outcome(*which, "failed", None, self.failed[commit]))
        return outcomes
