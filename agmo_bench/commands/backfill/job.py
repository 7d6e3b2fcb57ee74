"""The sequence of a backfill: measure the commits that have no run, then fill in the steps."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.commands.backfill.choose import commits_in_range, label, tagged_commits, thin_out
from agmo_bench.commands.backfill.fill_in import Gap, GapSearch, gaps_with_steps
from agmo_bench.commands.backfill.notes import NoteWriter, find_saved_runs
from agmo_bench.commands.backfill.rounds import CommitRounds, scatter
from agmo_bench.commands.backfill.start_times import StartTimes
from agmo_bench.commands.backfill.unfinished import UnfinishedSamples
from agmo_bench.commands.dashboard import refresh_dashboards
from agmo_bench.commands.judge import metric_names
from agmo_bench.commands.provenance import longest_tag
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, CommandFailed, join_names
from agmo_bench.extract.guidance import Guidance
from agmo_bench.extract.pipeline import check_guidance
from agmo_bench.history.backfill import CommitOutcome
from agmo_bench.measure.installs import restore_build_afterwards
from agmo_bench.measure.revisions import FailsAtCommit
from agmo_bench.measure.side import Measurement, count_like_baseline
from agmo_bench.model import DEFAULT_THRESHOLD, Baseline, Run
from agmo_bench.report.formatting import one_line, pluralised
from agmo_bench.settings.options import Options
from agmo_bench.system.commits import Commit

_MAX_CHECKOUTS = 25  # on the disk at once
_MAX_FAILURES_IN_FULL = 3


class BackfillRequest(NamedTuple):
    """The values of --commits, --tags, --thin and --fill-in."""

    revisions: str | None
    tags: Sequence[str]
    thin: int | None
    fill_in: bool


def backfill(request: BackfillRequest, options: Options, context: Context) -> list[CommitOutcome]:
    """Measure the requested commits, and return their outcomes, oldest first."""
    all_commits = _requested_commits(request, context)
    context.folder.check_writable()
    check_guidance(Guidance.of(options.benchmark))
    # An unreadable baseline raises here. Its rows name the figures, and notes that were saved
    # without those names would stay for good.
    baseline = context.folder.baseline()
    options = options._replace(benchmark=count_like_baseline(options.benchmark, baseline))

    job = _Job(all_commits, options, baseline, bool(request.tags), context.following(baseline))
    try:
        with restore_build_afterwards(options.benchmark, context):
            job.measure(thin_out(all_commits, request.thin))
            job.warn_of_doubtful_steps()
            if request.fill_in:
                job.fill_in()
    except KeyboardInterrupt:
        raise KeyboardInterrupt(
            f"Interrupted, with {pluralised(len(job.new_runs), 'commit')} saved. "
            "Run the same command again to resume."
        ) from None
    finally:
        job.rounds.release_all()
        if job.new_runs:
            refresh_dashboards(context)
    return job.outcomes()


def _requested_commits(request: BackfillRequest, context: Context) -> list[Commit]:
    if request.tags:
        return tagged_commits(request.tags, context)
    return commits_in_range(request.revisions or "", context)


class _Job:
    """One backfill, and what has become of each commit so far."""

    def __init__(
        self,
        all_commits: Sequence[Commit],
        options: Options,
        baseline: Baseline | None,
        are_releases: bool,
        context: Context,
    ) -> None:
        """`all_commits` are oldest first, and include those that --thin leaves out."""
        self.all_commits = all_commits
        self.options = options
        self.baseline = baseline
        self.context = context
        self.positions = {commit.id: position for position, commit in enumerate(all_commits)}
        self.old_runs = find_saved_runs(all_commits, context)
        self.new_runs: dict[Commit, Run] = {}
        self.failures: dict[Commit, str] = {}
        self.rounds = CommitRounds(
            options.benchmark, context, metric_names(baseline), self._record_failure
        )
        self.start_times = StartTimes(all_commits, context)
        self.writer = NoteWriter(options, baseline, are_releases, context)

    def measure(self, commits: Sequence[Commit]) -> None:
        """Measure and save those of the commits that have no run. Resume after an interrupt."""
        missing = [commit for commit in commits if commit not in self.old_runs]
        if not missing:
            return
        runs = self.options.benchmark.runs or 1
        unfinished = UnfinishedSamples(self.options.benchmark, self.context)
        stored_samples = unfinished.take()
        resumed_runs = 0
        for commit in missing:
            if commit.id in stored_samples:
                samples = stored_samples[commit.id][: runs - 1]  # a note needs one run's output
                self.rounds.samples[commit.id] = samples
                resumed_runs += len(samples)

        message = f"Measuring {pluralised(len(missing), 'commit')}, {pluralised(runs, 'run')} each"
        if len(missing) < len(commits):
            message += f"; {len(commits) - len(missing)} measured already"
        if resumed_runs:
            message += (
                f"; going on from {pluralised(resumed_runs, 'run')} made before the interrupt"
            )
        self.context.say(f"{message}.")

        runs_left = runs * len(missing) - resumed_runs
        try:
            with self.context.listener.progress("Runs", runs_left) as advance:
                for batch in self._batches(missing):
                    self.rounds.measure(batch, runs, advance, on_done=self._save_and_release)
        except KeyboardInterrupt:
            unfinished.keep(self.rounds.samples)
            raise

    def _batches(self, commits: Sequence[Commit]) -> list[list[Commit]]:
        """Split the commits into batches of about equal size, the unfinished commits first.

        Each is spread over the whole range, so that a difference between batches is no step.
        """
        order = sorted(scatter(commits), key=lambda commit: commit.id not in self.rounds.samples)
        batch_count = math.ceil(len(order) / _MAX_CHECKOUTS)
        size = math.ceil(len(order) / batch_count)
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        return [sorted(batch, key=lambda commit: self.positions[commit.id]) for batch in batches]

    def _save(self, commit: Commit, measurement: Measurement) -> None:
        started = self.start_times.choose(commit)
        about = self.rounds.about[commit.id]
        self.new_runs[commit] = self.writer.save(commit, measurement, started, about)

    def _save_and_release(self, commit: Commit, measurement: Measurement) -> None:
        self._save(commit, measurement)
        self.rounds.release({commit.id})

    def _record_failure(self, commit: Commit, error: BenchError) -> None:
        """Record and report a commit's failure. Only the first of each kind is shown in full."""
        cause = error.cause if isinstance(error, FailsAtCommit) else error
        reason, *output_lines = str(cause).splitlines()
        if isinstance(cause, CommandFailed):
            reason = cause.failure
            if output_lines:
                reason += f": {output_lines[-1].strip()}"

        known_reasons = set(self.failures.values())
        if reason not in known_reasons and len(known_reasons) < _MAX_FAILURES_IN_FULL:
            self.context.warn(f"Going on without {label(commit)}. {error}")
        else:
            self.context.say(f"Going on without {label(commit)}: {one_line(reason, 100)}")
        self.failures[commit] = reason

    def _all_runs(self) -> list[Run]:
        """Return the old and the new runs, in the order of their commits."""
        runs = self.old_runs | self.new_runs
        return [runs[commit] for commit in self.all_commits if commit in runs]

    def _ends_of(self, gap: Gap) -> tuple[Commit, Commit]:
        """Return the commits of a gap's two runs."""
        runs = self.old_runs | self.new_runs
        first = next(commit for commit, run in runs.items() if run is gap.before)
        last = next(commit for commit, run in runs.items() if run is gap.after)
        return first, last

    def warn_of_doubtful_steps(self) -> None:
        """Warn of steps that may come from another script, or from runs of another day."""
        for gap in gaps_with_steps(self._all_runs(), None, self.baseline):
            first, last = self._ends_of(gap)
            step = (
                f"{join_names(gap.metric_names, 3)} steps between {label(first)} and {label(last)}"
            )
            scripts = {gap.before.about.script, gap.after.about.script}
            if len(scripts - {""}) > 1:
                script_path, _, _digest = min(scripts).rpartition(" ")
                self.context.warn(
                    f"{step}, where the benchmark's script changed too. To measure every commit "
                    f"with today's, delete their notes and add --carry {script_path}."
                )
            if (first in self.old_runs) != (last in self.old_runs):
                self.context.warn(
                    f"{step}, which were measured at different times, so the machine may be the "
                    f"cause. `agmo-bench bisect --good {label(first)} --bad {label(last)}` "
                    "runs them in turn."
                )

    def fill_in(self) -> None:
        """Find and save the commits on both sides of each step."""
        threshold = self.options.gate.threshold
        if threshold is None:
            threshold = DEFAULT_THRESHOLD
        gaps = gaps_with_steps(self._all_runs(), threshold, self.baseline)
        if not gaps:
            self.context.say("No change stands out from the noise, so nothing is filled in.")
        for gap in gaps:
            first, last = self._ends_of(gap)
            between = self.all_commits[self.positions[first.id] + 1 : self.positions[last.id]]
            tried = {*self.old_runs, *self.new_runs, *self.failures}
            untried = [commit for commit in between if commit not in tried]
            if not untried:
                continue
            search = GapSearch(gap, self.rounds, self.context)
            for commit, measurement in search.fill([first, *untried, last]).items():
                self._save(commit, measurement)

    def outcomes(self) -> list[CommitOutcome]:
        """List what became of each commit, except for those that were never tried."""
        outcomes = []
        for commit in self.all_commits:
            identity = (commit.id, longest_tag(commit), commit.date.date())
            if commit in self.new_runs:
                outcomes.append(CommitOutcome(*identity, "measured", self.new_runs[commit]))
            elif commit in self.old_runs:
                outcomes.append(CommitOutcome(*identity, "kept", self.old_runs[commit]))
            elif commit in self.failures:
                outcomes.append(CommitOutcome(*identity, "failed", None, self.failures[commit]))
        return outcomes
